"""Thailand's years, which are counted from 543 BC. Its months and days are the Gregorian ones."""

import re
from dataclasses import replace

import numpy as np

from etmap.errors import Finding
from etmap.tables.cells import Cells, cell_text, distinct
from etmap.tables.headers import Lexicon

_AHEAD = 543  # years
# From 2484 (1941), when the year first began in January, to 2599 (2056).
_BUDDHIST_YEAR = re.compile(r"(?<![\d:])(?:248[4-9]|249\d|25\d\d)(?![\d:])")
_ROWS_SHOWN_FIRST = 5


def with_gregorian_years(cells: Cells, lexicon: Lexicon) -> Cells:
    """The table with Gregorian years, if most of its years or dates are of the Buddhist era."""
    known = lexicon.positions(cells.headers)
    for at in [known[name] for name in ("date", "year") if name in known]:
        column = cells.body[at]
        if not any(_BUDDHIST_YEAR.search(cell_text(x)) for x in column.iloc[:_ROWS_SHOWN_FIRST]):
            continue
        codes, written = distinct(column)
        texts = np.array([cell_text(cell) for cell in written], dtype=object)
        gregorian = np.array([_BUDDHIST_YEAR.sub(_less_era, text) for text in texts], dtype=object)
        if 2 * (gregorian != texts)[codes].sum() <= (texts != "")[codes].sum():
            continue
        body = cells.body.copy(deep=False)
        body[at] = gregorian[codes]
        message = f"{cells.name}: its years are of the Buddhist era, so {_AHEAD} is taken off."
        finding = Finding("buddhist-years", message, "note", subject=cells.name)
        cells = replace(cells, body=body, findings=(*cells.findings, finding))
    return cells


def _less_era(year: re.Match[str]) -> str:
    return str(int(year[0]) - _AHEAD)
