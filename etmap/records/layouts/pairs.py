"""A day's two extremes in one cell, as `39/28` under `Tmax/Tmin`."""

import re
from dataclasses import replace

import numpy as np

from etmap.errors import Question
from etmap.messages import option
from etmap.tables.cells import Cells, cell_text
from etmap.tables.headers import Lexicon, unnumbered
from etmap.tables.numbers import parse_numbers
from etmap.variables import TEMPERATURE

_TWO_WORDS = re.compile(r"([^\W\d_]+)\.? ?/ ?([^\W\d_]+)")
_TWO_PARTS = "^([^/~\uff5e]*)[/~\uff5e]([^/~\uff5e]*)$"  # the last sign is the tilde of Chinese
_ROWS_JUDGED = 50
_EXTREMES = ({"tmax", "tmin"}, {"rh_max", "rh_min"})


def with_extremes_apart(cells: Cells, lexicon: Lexicon) -> Cells:
    """The table with a column for each extreme, where a header or the options name both."""
    for at, header in enumerate(cells.headers):
        halves = _halves(header, lexicon) or _halves_by_values(cells, at, lexicon)
        if not halves:
            continue
        texts = cells.body[at].astype(object).map(cell_text).astype(str)
        parts = texts.str.extract(_TWO_PARTS)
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


def _halves_by_values(cells: Cells, at: int, lexicon: Lexicon) -> list[str]:
    """Names for the pairs under `Temperature`, once the user has said that they are extremes."""
    header = cells.headers[at]
    column = lexicon.match(header)
    if column is None or column.variable.name not in ("tmean", "tmax", "tmin"):
        return []
    texts = map(cell_text, cells.body[at].iloc[:_ROWS_JUDGED].tolist())
    pairs = [found.groups() for text in texts if (found := re.match(_TWO_PARTS, text))]
    if not pairs:
        return []
    first, second = (
        parse_numbers(list(side), decimal=cells.decimal or ".", units=TEMPERATURE).values
        for side in zip(*pairs, strict=True)
    )
    falls, rises = int(np.sum(first > second)), int(np.sum(first < second))
    if max(falls, rises) < 0.9 * min(len(cells.body), _ROWS_JUDGED):
        return []
    names = ["tmax", "tmin"] if falls > rises else ["tmin", "tmax"]
    if lexicon.given_for(header) == set(names):
        return [f"{name} ({column.unit.name})" if column.unit else name for name in names]
    if {"tmax", "tmin"} <= lexicon.positions(cells.headers).keys():
        return []
    both = dict.fromkeys(("tmax", "tmin"), unnumbered(header))
    raise Question(
        f"{cells.name}: {unnumbered(header)!r} has two temperatures in each cell.",
        f"If they are the day's highest and lowest, add {option('column', both)}.",
        [{"column": both}],
    )
