"""A day's two extremes in one cell, as `39/28` under `Tmax/Tmin`."""

import re
from dataclasses import replace

from etmap.tables.cells import Cells, cell_text
from etmap.tables.headers import Lexicon

_TWO_WORDS = re.compile(r"([^\W\d_]+)\.? ?/ ?([^\W\d_]+)")
_EXTREMES = ({"tmax", "tmin"}, {"rh_max", "rh_min"})


def with_extremes_apart(cells: Cells, lexicon: Lexicon) -> Cells:
    """The table with a column for each extreme, where a header names both."""
    for at, header in enumerate(cells.headers):
        halves = _halves(header, lexicon)
        if not halves:
            continue
        texts = cells.body[at].astype(object).map(cell_text).astype(str)
        parts = texts.str.extract(r"^([^/]*)/([^/]*)$")
        if 2 * parts[0].count() <= (texts != "").sum():
            continue
        # A cell that is no pair stays whole behind its slash, to be named as no number.
        unpaired = texts.where(texts == "", "/" + texts)
        first, second = (parts[side].fillna(unpaired).to_numpy(object) for side in (0, 1))
        body = cells.body.copy(deep=False)
        body[at] = first
        headers = [*cells.headers[:at], halves[0], *cells.headers[at + 1 :]]
        cells = replace(cells, headers=headers, body=body).with_columns({halves[1]: second})
    return cells


def _halves(header: str, lexicon: Lexicon) -> list[str]:
    """`Max Temp (°F)` and `Min Temp (°F)`, from `Max/Min Temp (°F)`."""
    found = _TWO_WORDS.search(header)
    if not found:
        return []
    halves = [header[: found.start()] + word + header[found.end() :] for word in found.groups()]
    return halves if lexicon.positions(halves).keys() in _EXTREMES else []
