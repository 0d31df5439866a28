"""Putting each name of a header over its values, where the header and the rows differ in length."""

import re
from collections.abc import Sequence

from etmap.errors import Question
from etmap.messages import option
from etmap.tables.header_row import record_lines
from etmap.tables.headers import Lexicon, unnumbered
from etmap.tables.spelling import month_named
from etmap.tables.stacked import is_statistic
from etmap.tables.titles import Row

_DATE = re.compile(r"\d+[-/. ]\w+[-/. ]\d+|\d{4}[-/]\d\d?$|\d{6,}")
_RANGES = {"year": range(1000, 2200), "month": range(1, 13), "day": range(1, 32)}


def over_their_values(where: str, names: Row, rows: Sequence[Row], lexicon: Lexicon) -> Row:
    """The names of a header, each at the position of its values in these first rows.

    Where there is no telling, a lexicon that takes any header gets blanks, so that the columns can
    be given by number.

    Raises
    ------
    Question
        If the values may be under the wrong names, and nothing shows which way they moved.
    """
    named = [at for at, name in enumerate(names) if name.strip("#")]
    records = [rows[at] for at in record_lines(rows)]
    if not named or not records:
        return names
    width = max(map(len, records))
    filled = [at for at in range(width) if any(_column(records, at))]
    if filled[-1] == named[-1]:
        return names
    is_long = filled[-1] >= len(names)
    if is_long and len(set(map(len, records))) > 1:
        return names  # the fault is in single rows, which are refused by their line

    # A spare separator in the header, as where tabs line it up with a wide first column.
    if len(named) == len(filled) == width and not is_long:
        return [names[at] for at in named]
    # A name too few or too many at the start, as R writes none over the names of its rows.
    shift = filled[-1] - named[-1]
    moved = [""] * shift + names if shift > 0 else names[1:]
    keeps_its_names = shift > 0 or not lexicon.match(names[0])
    if (
        abs(shift) == 1
        and keeps_its_names
        and _fits(moved, records, lexicon)
        and not _fits(names, records, lexicon)
    ):
        return moved

    if is_long:
        # The Max and Min under a web page's merged cells are saved without the blanks before them.
        is_lower_row = is_statistic(unnumbered(names[0]))
        is_doubtful = shift == 1 or len(named) == len(filled) or is_lower_row
    else:
        lacks_values = shift < 0 and lexicon.match(names[named[-1]])
        nameless = [at for at in filled if at > named[0] and at not in named]
        has_numbers = any(
            re.search(r"\d", cell) for at in nameless for cell in _column(records, at)
        )
        is_doubtful = bool(lacks_values and has_numbers and len(named) == len(filled))
    if not is_doubtful:
        return names
    if lexicon.takes_any_header:
        return [""] * width
    if is_long:
        problem = f"has more values than the header's {len(names)} columns"
    else:
        problem = f"has values under no name, and none under {names[named[-1]]!r}"
    raise unclear_columns(f"{where}: {problem}")


def unclear_columns(problem: str) -> Question:
    """Ask which values belong to which name."""
    return Question(
        f"{problem}, so it is unclear which value belongs to which name.",
        f"Correct the header, or give the columns with {option('column', {'NAME': 'NUMBER'})}.",
    )


def _column(records: Sequence[Row], at: int) -> list[str]:
    return [row[at] for row in records if at < len(row)]


def _fits(names: Row, records: Sequence[Row], lexicon: Lexicon) -> bool:
    """Whether times stand under the names of times, and no dates under the names of values."""
    for at, column in lexicon.matches(names).items():
        cells = list(filter(None, _column(records, at)))
        misfits = sum(not _may_be(column.variable.name, column.variable.kind, c) for c in cells)
        if 4 * misfits > len(cells):
            return False
    return True


def _may_be(name: str, kind: str, cell: str) -> bool:
    is_date = bool(_DATE.match(cell))
    if name in _RANGES:
        is_in_range = cell.isdecimal() and len(cell) < 5 and int(cell) in _RANGES[name]
        return is_in_range or is_date or bool(month_named(cell))
    if kind == "date":
        return is_date
    return not is_date or kind not in ("number", "angle")
