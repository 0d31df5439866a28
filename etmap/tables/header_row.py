"""Finding the header among the titles, units and notes at the top of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from statistics import median
from typing import NamedTuple

from etmap.messages import option
from etmap.tables.cells import Cells, is_number
from etmap.tables.files import NoRecordsError
from etmap.tables.headers import Lexicon
from etmap.tables.names import header_key
from etmap.tables.spelling import is_blank, meaning, month_named, squashed
from etmap.tables.titles import Row
from etmap.variables import SITE, TIMING

HEAD_ROWS = 200  # the header must be among these
# Twelve headers in a row that are months: numbers, initials and Roman numerals. `month_columns`
# drops a leading M, so that `M01` is 1, which leaves March and May with no initial.
_MONTH_RUNS = (
    [str(month) for month in range(1, 13)],
    ["j", "f", "", "a", "", "j", "j", "a", "s", "o", "n", "d"],
    ["e", "f", "", "a", "", "j", "j", "a", "s", "o", "n", "d"],
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"],
)
_DAYS = list(range(1, 32))
_NUMBERED_DAY = re.compile(r"([^\W\d_]*)[ _.-]?(\d\d?)")
_STATISTICS = ("max", "min", "")  # as `meaning` gives max, min and mean


class Score(NamedTuple):
    """How well a row would do as the header. Of two scores, the greater is the better."""

    is_complete: bool  # it names both times and values
    known_columns: int


@dataclass(frozen=True)
class Header:
    """A table's header, and where it stands among the first rows, which count from 0."""

    names: Row
    first: int
    body_start: int
    score: Score


def find_header(rows: Sequence[Row], lexicon: Lexicon) -> Header | None:
    """The header among a table's first rows, with the columns marked that options give by number.

    It is the row that names the most known columns. If the lexicon takes any header, it may be
    whatever stands above the numbers, or nothing.
    """
    header = _by_names(rows, lexicon)
    if lexicon.takes_any_header and not (header and header.score.is_complete):
        header = _by_shape(rows, lexicon) or header
    return header and replace(header, names=lexicon.numbered(header.names))


def _by_shape(rows: Sequence[Row], lexicon: Lexicon) -> Header | None:
    """The rows of text right above the first rows of numbers. With none, the names are blank."""
    filled = [at for at, row in enumerate(rows) if any(map(squashed, row))]
    records = [at for at in filled if _is_mostly_numbers(rows[at])]
    if not records:
        return None
    width = Counter(len(rows[at]) for at in records).most_common(1)[0][0]
    cells = median(sum(map(bool, rows[at])) for at in records)
    start = next(at for at in records if 2 * sum(map(bool, rows[at])) > cells)
    names, first = [""] * width, start
    for at in [at for at in filled if at < start][:-3:-1]:
        # A row of units has few blanks, and a title has many.
        if 2 * sum(map(bool, rows[at])) <= cells or _is_mostly_numbers(rows[at]):
            break
        if first < start and (first > at + 1 or len(rows[at]) < len(rows[first])):
            break
        names, first = _joined(rows[at], names), at
    # One that is found by its shape ranks by its width, and so picks the delimiter.
    return Header(names, first, start, Score(True, int(cells)))


def _is_mostly_numbers(row: Row) -> bool:
    numbers = sum(map(is_number, row))
    return numbers >= 2 and 3 * numbers >= sum(map(bool, row)) and not _times_across(row)


def _by_names(rows: Sequence[Row], lexicon: Lexicon) -> Header | None:
    """The row that names the most known columns, joined with any rows of units under it."""
    best = None
    for index, row in enumerate(rows):
        if _is_record(row) and not _is_mostly_names(row, lexicon):
            if best and best.score.is_complete:
                break
            continue
        row_lexicon = lexicon.for_headers(row)
        if row_lexicon.matches(row) or _times_across(row):
            header = _with_lower_rows(rows, index, row_lexicon)
            if not best or header.score > best.score:
                best = header
    if best is None or best.score.known_columns < 2:
        return None
    return best


def no_header_error(name: str, rows: Sequence[Row], lexicon: Lexicon) -> NoRecordsError:
    """Say that no header was found, and how to name the columns."""
    filled = [[cell for cell in row if cell] for row in rows if any(row)]
    if not filled:
        return NoRecordsError(f"{name}: is empty.")
    widest = max((", ".join(row) for row in filled[:20]), key=lambda text: text.count(","))[:100]
    wanted = [v.name for v in lexicon.glossary.values() if v.kind == "number" and not v.stand_in]
    wanted = [name for name in wanted if name not in SITE] or list(lexicon.glossary)
    return NoRecordsError(
        f"{name}: found no header row with columns that etmap knows, such as date, "
        f"{', '.join(wanted[:4])}; it has {widest!r}. Add a header, or name the columns "
        f"with {option('column', {wanted[0]: 'HEADER'})}."
    )


def month_columns(headers: Row) -> dict[int, int]:
    """For a table with months across, the month of each such column."""
    keys = [squashed(text).removeprefix("m").lstrip("0") for text in headers]
    for run in _MONTH_RUNS:
        starts = [start for start in range(len(keys) - 11) if keys[start : start + 12] == run]
        if starts and "13" not in keys:  # or they are days
            return {start + month - 1: month for start in starts for month in range(1, 13)}
    named = {position: month_named(text) for position, text in enumerate(headers) if len(text) > 2}
    months = {position: month for position, month in named.items() if month}
    return months if len(months) >= 3 else {}


def day_columns(headers: Row) -> dict[int, int]:
    """For a table with the days 1 to 31 across, the day of each such column.

    The numbers may follow one word, as in `Day 1` and `VAL01`, and may have flags between them.
    """
    if len(headers) < len(_DAYS):
        return {}
    by_word: dict[str, dict[int, int]] = {}
    for position, text in enumerate(headers):
        if found := _NUMBERED_DAY.fullmatch(text):
            by_word.setdefault(found[1].casefold(), {})[position] = int(found[2])
    return next((days for days in by_word.values() if list(days.values()) == _DAYS), {})


def _times_across(row: Row) -> dict[int, int]:
    return day_columns(row) or month_columns(row)


def _is_record(row: Row) -> bool:
    numbers = sum(map(is_number, row))
    return numbers > 0 and numbers != len(_times_across(row))


def _is_mostly_names(row: Row, lexicon: Lexicon) -> bool:
    """Whether a row is a header in spite of a column or two that a number heads."""
    numbers = sum(map(is_number, row))
    if numbers > 2:
        return False
    score = _score(row, lexicon)
    return score.is_complete and score.known_columns > 2 * numbers


def _with_lower_rows(rows: Sequence[Row], first: int, lexicon: Lexicon) -> Header:
    names, end = rows[first], first + 1
    for index in range(first + 1, min(first + 4, len(rows))):
        if not any(rows[index]):
            continue
        if not _continues(names, rows[index], lexicon):
            break
        names, end = _joined(names, rows[index]), index + 1
    return Header(names, first, end, _score(names, lexicon))


def _continues(names: Row, lower: Row, lexicon: Lexicon) -> bool:
    """Whether a row holds the header's units, or the Max and Min under a merged cell."""
    if _is_record(lower) or _times_across(names) or _times_across(lower):
        return False
    pairs = [(name, cell) for name, cell in zip(names, lower, strict=False) if name]
    if any(name == cell for name, cell in pairs):
        return False
    # A cell alone in its row is a title, unless it stands right over a Max or Min.
    if sum(map(bool, names)) == 1 and not any(_is_statistic(cell) for _, cell in pairs):
        return False
    adds_unit = False
    for name, cell in pairs:
        if column := lexicon.match(name):
            if _is_value(cell, column.variable.kind):
                return False
            # Elsewhere `%` and `m` would be blanks: punctuation, and M for missing.
            if column.variable.units and (cell in ("%", "m") or not is_blank(cell)):
                adds_unit = True
    return adds_unit and _score(_joined(names, lower), lexicon) >= _score(lower, lexicon)


def _is_value(cell: str, kind: str) -> bool:
    """Whether a cell that is no plain number still marks a record: `May`, `30°12'N`, `3 May`."""
    if kind == "month" and month_named(cell):
        return True
    # Brackets hold a note: `(1-12)`, `(WGS 84)`.
    has_digits = bool(re.match(r"[^(\[]*\d", cell)) and "wgs" not in cell.lower()
    return kind in ("angle", "date", "month") and has_digits


def _joined(names: Row, lower: Row) -> Row:
    """Two rows of a header as one: `Tmax` over `°C`, or a merged `Temp` over `Max` and `Min`."""
    joined, merged_name = [], ""
    for name, cell in zip_longest(names, lower, fillvalue=""):
        merged_name = name or merged_name
        cell = cell.strip("()[] ")
        is_repeat = _is_statistic(cell) and header_key(name).endswith(squashed(cell))
        if cell in ("", "-") or is_repeat:
            joined.append(name)
        elif _is_statistic(cell):
            joined.append(f"{merged_name} {cell}")
        else:
            joined.append(f"{name} ({cell})" if name else cell)
    return joined


def _is_statistic(cell: str) -> bool:
    return meaning(cell) in _STATISTICS and len(squashed(cell)) > 2


def _score(names: Row, lexicon: Lexicon) -> Score:
    known = set(lexicon.positions(names))
    across = len(_times_across(names))
    has_times = bool(known & TIMING)
    has_values = bool(known.difference(TIMING, SITE))
    return Score(across > 0 or (has_times and has_values), len(known) + across)


def has_times(cells: Cells, lexicon: Lexicon) -> bool:
    """Whether a table has a column of times, or months or days across."""
    known = lexicon.for_headers(cells.headers).positions(cells.headers)
    return bool(_times_across(cells.headers)) or not TIMING.isdisjoint(known)
