"""Finding the header among the titles, units and notes at the top of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

from etmap.messages import option
from etmap.tables.cells import Cells, is_number
from etmap.tables.files import NoRecordsError
from etmap.tables.headers import Lexicon
from etmap.tables.spelling import is_blank, month_named, squashed
from etmap.tables.stacked import holds_units, is_hour, is_not_of_air, is_statistic, stacked
from etmap.tables.timing.month_names import months_among
from etmap.tables.titles import Row
from etmap.variables import SITE, TIMING

HEAD_ROWS = 200  # the header must be among these
HEADER_HEIGHT = 4  # the most rows that it takes
# Twelve headers in a row that are months: numbers, initials and Roman numerals. `month_columns`
# drops a leading M, so that `M01` is 1, which leaves March and May with no initial.
_MONTH_RUNS = (
    [str(month) for month in range(1, 13)],
    ["j", "f", "", "a", "", "j", "j", "a", "s", "o", "n", "d"],
    ["e", "f", "", "a", "", "j", "j", "a", "s", "o", "n", "d"],
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"],
)
_DAYS = list(range(1, 32))
_WHOLE_HOUR = re.compile(r"([01]?\d|2[0-4])(?::?00(?::00)?)?(?: ?h)?", re.IGNORECASE)
_FEWEST_HOURS = 8  # that show a day's highest and lowest temperature
_NUMBERED_DAY = re.compile(r"([^\W\d_]*)[ _.-]?(\d\d?)")
# A number, date or time, perhaps with a unit or flag after it.
_VALUE = re.compile(r"[-+−<>]?[.,]?\d[\d\s.,:/T+-]*+\S{0,4}")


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
    """The header among some rows, with the columns marked that options give by number."""
    header = locate_header(rows, lexicon)
    return header and replace(header, names=lexicon.numbered(header.names))


def locate_header(rows: Sequence[Row], lexicon: Lexicon) -> Header | None:
    """The header among a table's first rows.

    It is the row that names the most known columns, with those above and below that belong to it.
    If no row names both times and values, it is the text right above the records. A lexicon that
    takes any header takes that whatever it says, and gets blank names if there is none.
    """
    header = _by_names(rows, lexicon)
    if header and header.score.is_complete:
        header = _with_upper_rows(rows, header, lexicon)
    elif above := _above_records(rows, lexicon):
        is_wanted = lexicon.takes_any_header and (any(above.names) or not header)
        is_corrected = header and _has_row_not_of_air(rows, header, lexicon)
        if above.score.is_complete or is_wanted or is_corrected:
            header = above
    if header is None:
        return None
    start = header.body_start
    for at in range(start, len(rows)):
        if not _is_decoration(rows[at]):
            break
        if any(rows[at]):
            start = at + 1
    return replace(header, body_start=start)


def _is_decoration(row: Row) -> bool:
    """Whether a row is a rule, or counts the columns as yearbooks do: (1), (2), (3)."""
    numbers = [cell.strip("().") for cell in row if cell]
    is_count = numbers == [str(number) for number in range(1, len(numbers) + 1)]
    return is_rule(row) or (is_count and len(numbers) > 3 and not times_across(row))


def is_value(cell: str) -> bool:
    """Whether a cell is a number, date or time, with or without a unit."""
    return bool(_VALUE.fullmatch(cell))


def is_rule(row: Row) -> bool:
    """Whether a row is empty, or a line drawn with dashes or the like."""
    return not "".join(row).strip(" -=_+|*:~#─═")


def record_lines(rows: Sequence[Row]) -> list[int]:
    """The rows that look like records, whatever their header says."""
    return [at for at, row in enumerate(rows) if _is_mostly_values(row)]


def _is_mostly_values(row: Row) -> bool:
    values = sum(map(is_value, row))
    return values >= 2 and 4 * values >= sum(map(bool, row)) and not times_across(row)


def first_record(rows: Sequence[Row]) -> int | None:
    """Where the first run of rows starts that have their numbers in the same columns."""
    records = [rows[at] for at in record_lines(rows)]
    counts = Counter(at for row in records for at, cell in enumerate(row) if is_value(cell))
    numeric = {at for at, count in counts.items() if 2 * count > len(records)}

    def balance(at: int) -> int:
        """The values less the words that a row has in those columns."""
        cells = [cell for position, cell in enumerate(rows[at]) if position in numeric]
        return sum(1 if is_value(cell) else -1 for cell in cells if not is_blank(cell))

    filled = [at for at, row in enumerate(rows) if len(row) > 1 and not _is_decoration(row)]
    groups = groupby(filled, lambda at: balance(at) > 0 and not times_across(rows[at]))
    runs = [list(run) for are_records, run in groups if are_records]
    # A title may have numbers too, but few of them, or on few lines.
    runs = [run for run in runs if 2 * max(map(balance, run)) > len(numeric)]
    if not runs:
        return None
    start = max(runs, key=lambda run: min(len(run), 3))[0]
    # The first records may have a date, and only words for their missing values.
    at = min(numeric)
    while start and len(rows[start - 1]) == len(rows[start]) > at:
        if not is_value(rows[start - 1][at]) or times_across(rows[start - 1]):
            break
        start -= 1
    return start


def _above_records(rows: Sequence[Row], lexicon: Lexicon) -> Header | None:
    """The rows of text right above the records. With none, the names are blank."""
    start = first_record(rows)
    if start is None:
        return None
    widths = Counter(len(row) for row in rows[start:] if _is_mostly_values(row))
    width = max(widths, key=widths.__getitem__, default=len(rows[start]))
    filled = max(sum(map(bool, row)) for row in rows[start : start + 3])
    # A cell alone in its row is a title, such as the name of the first station.
    texts = [at for at in range(start) if sum(map(bool, rows[at])) > 1]
    texts = [at for at in texts if not _is_decoration(rows[at])]
    if texts:
        names = rows[texts[-1]]
        header = Header(names, texts[-1], texts[-1] + 1, _score(names, lexicon))
        header = _with_upper_rows(rows, header, lexicon)
        if 2 * sum(map(bool, header.names)) > filled and not _is_title(names):
            return header
    return Header([""] * width, start, start, Score(False, 0))


def _is_title(row: Row) -> bool:
    """Whether a row has labels and their values, as in `Station:`, `Multan`, `Height`, `122`."""
    if times_across(row):
        return False
    numbers = sum(is_number(cell) and not is_hour(cell) for cell in row)
    return 4 * numbers > sum(map(bool, row)) or any(cell.endswith((":", "=")) for cell in row)


def _with_upper_rows(rows: Sequence[Row], header: Header, lexicon: Lexicon) -> Header:
    """The header with the rows above it that complete its names, or tell its twins apart."""
    lowest = [row for row in rows[header.first : header.body_start] if any(row)]
    best = header
    for first in reversed(range(header.first)[1 - HEADER_HEIGHT :]):
        upper = rows[first]
        if is_rule(upper) or _is_title(upper) or times_across(header.names):
            break
        is_alone = sum(map(bool, upper)) == 1
        is_in_columns = len(upper) == len(header.names) or "" in upper
        if not is_in_columns or (is_alone and upper[0]):
            break
        names = stacked([*rows[first : header.first], *lowest], lexicon)
        score = _score(names, lexicon.for_headers(names))
        if best.score.is_complete:
            # A title takes the meaning from the names under it, and leaves the other twins.
            parts_twins = _twins(names, lexicon) == 0 < _twins(best.names, lexicon)
            known = lexicon.matches(names)
            extends_names = sum(at in known for at, cell in enumerate(upper) if cell) > 1
            is_better = score > best.score or (score.is_complete and (parts_twins or extends_names))
        else:
            top = rows[best.first]
            names_units = holds_units(top, lexicon) and _variety(upper) >= _variety(top)
            is_better = score > best.score or names_units or _variety(names) > _variety(best.names)
        if is_better or _has_row_not_of_air(rows, best, lexicon):
            best = Header(names, first, header.body_start, score)
    return best


def _has_row_not_of_air(rows: Sequence[Row], header: Header, lexicon: Lexicon) -> bool:
    """Whether the row above a header says that a column is of the soil, or from indoors."""
    if header.first == 0:
        return False
    pairs = zip(rows[header.first - 1], header.names, strict=False)
    return any(is_not_of_air(above, name, lexicon) for above, name in pairs)


def _twins(names: Row, lexicon: Lexicon) -> int:
    """How many known names repeat an earlier one."""
    known = [names[at] for at in lexicon.matches(names)]
    return len(known) - len(set(known))


def _variety(names: Row) -> int:
    return len(set(names) - {""})


def _by_names(rows: Sequence[Row], lexicon: Lexicon) -> Header | None:
    """The row that names the most known columns, joined with any rows of units under it."""
    best = None
    for index, row in enumerate(rows):
        if _is_record(row) and not _is_mostly_names(row, lexicon):
            if best and best.score.is_complete:
                break
            continue
        if _is_labelled_values(row):
            continue
        row_lexicon = lexicon.for_headers(row)
        if row_lexicon.matches(row) or times_across(row):
            header = _with_lower_rows(rows, index, row_lexicon)
            if not best or header.score > best.score:
                best = header
    if best is None or best.score.known_columns < 2:
        return None
    return best


def _is_labelled_values(row: Row) -> bool:
    """Whether labels and values take turns, as in `Latitude:`, `5°25'`, `Longitude:`, `78°26'`."""
    pairs = list(zip(row[::2], row[1::2], strict=False))
    return sum(label.endswith(":") and cell[:1].isdigit() for label, cell in pairs) > 1


def no_header_error(name: str, rows: Sequence[Row], lexicon: Lexicon) -> NoRecordsError:
    """Say whether a table has unknown names, no names, or no records at all."""
    if not any(map(any, rows)):
        return NoRecordsError(f"{name}: is empty.")
    header = _above_records(rows, lexicon)
    remedy = f"Say what each column is with {option('column', {'NAME': 'NUMBER'})}."
    if header and not any(header.names):
        return NoRecordsError(f"{name}: has no header row. {remedy}")
    names = header.names if header else max(rows[:20], key=_variety)
    shown = ", ".join(filter(None, names))[:100]
    problem = f"{name}: has no header row with names that etmap knows"
    if header is None:
        return NoRecordsError(f"{problem}, and no rows of numbers; it has {shown!r}.")
    return NoRecordsError(f"{problem}; it has {shown!r}. {remedy}")


def month_columns(headers: Row) -> dict[int, int]:
    """For a table with months across, the month of each such column."""
    keys = [squashed(text).removeprefix("m").lstrip("0") for text in headers]
    for run in _MONTH_RUNS:
        starts = [start for start in range(len(keys) - 11) if keys[start : start + 12] == run]
        if starts and "13" not in keys:  # or they are days
            return {start + month - 1: month for start in starts for month in range(1, 13)}
    named = months_among((text for text in headers if len(text) > 2), fewest=10)
    months = {position: named[text] for position, text in enumerate(headers) if text in named}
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


def hour_columns(headers: Row) -> dict[int, int]:
    """For a table with hours across, at even steps round the clock, each such column's hour."""
    if len(headers) <= _FEWEST_HOURS:
        return {}
    found = {at: _WHOLE_HOUR.fullmatch(text) for at, text in enumerate(headers)}
    hours = {at: int(match[1]) for at, match in found.items() if match}
    # The other cells of a record, such as its date, have digits too.
    if len(hours) < _FEWEST_HOURS or any(is_number(headers[at]) for at in found.keys() - hours):
        return {}
    steps = {(later - hour) % 24 for hour, later in pairwise(hours.values())}
    return hours if steps == {24 / len(hours)} else {}


def times_across(row: Row) -> dict[int, int]:
    """The day, hour or month of each column that one heads."""
    return day_columns(row) or hour_columns(row) or month_columns(row)


def _is_record(row: Row) -> bool:
    numbers = sum(map(is_number, row))
    return numbers > 0 and numbers != len(times_across(row))


def _is_mostly_names(row: Row, lexicon: Lexicon) -> bool:
    """Whether a row is a header in spite of a column or two that a number heads."""
    numbers = sum(map(is_number, row))
    if numbers > 2:
        return False
    score = _score(row, lexicon)
    return score.is_complete and score.known_columns > 2 * numbers


def _with_lower_rows(rows: Sequence[Row], first: int, lexicon: Lexicon) -> Header:
    names, end = rows[first], first + 1
    for index in range(first + 1, min(first + HEADER_HEIGHT, len(rows))):
        if _is_decoration(rows[index]):
            continue
        if not _continues(names, rows[index], lexicon):
            break
        names, end = stacked([names, rows[index]], lexicon), index + 1
    return Header(names, first, end, _score(names, lexicon))


def _continues(names: Row, lower: Row, lexicon: Lexicon) -> bool:
    """Whether a row holds the header's units, or the Max and Min under a merged cell."""
    if times_across(names) or times_across(lower):
        return False
    if _is_record(lower) and not _holds_hours(names, lower, lexicon):
        return False
    pairs = [(name, cell) for name, cell in zip(names, lower, strict=False) if name]
    if any(name == cell for name, cell in pairs):
        return False
    # A cell alone in its row is a title, unless it stands right over a Max or Min.
    if sum(map(bool, names)) == 1 and not any(is_statistic(cell) for _, cell in pairs):
        return False
    adds_unit = False
    for name, cell in pairs:
        if column := lexicon.match(name):
            if _marks_record(cell, column.variable.kind):
                return False
            # Elsewhere `%` and `m` would be blanks: punctuation, and M for missing.
            if column.variable.units and (cell in ("%", "m") or not is_blank(cell)):
                adds_unit = True
    return adds_unit and _score(stacked([names, lower], lexicon), lexicon) >= _score(lower, lexicon)


def _holds_hours(names: Row, lower: Row, lexicon: Lexicon) -> bool:
    """Whether a row's numbers are hours of observation, under a merged cell such as `Humidity`."""
    times = [at for name, at in lexicon.positions(names).items() if name in TIMING]
    numbers = list(filter(is_number, lower))
    is_undated = bool(times) and not any(lower[at] for at in times if at < len(lower))
    return is_undated and len(numbers) > 1 and all(map(is_hour, numbers))


def _marks_record(cell: str, kind: str) -> bool:
    """Whether a cell that is no plain number still marks a record: `May`, `30°12'N`, `3 May`."""
    if kind == "month" and month_named(cell):
        return True
    # Brackets hold a note: `(1-12)`, `(WGS 84)`.
    has_digits = bool(re.match(r"[^(\[]*\d", cell)) and "wgs" not in cell.lower()
    return kind in ("angle", "date", "month") and has_digits


def _score(names: Row, lexicon: Lexicon) -> Score:
    known = set(lexicon.positions(names))
    across = len(times_across(names))
    has_times = bool(known & TIMING)
    has_values = bool(known.difference(TIMING, SITE))
    return Score(across > 0 or (has_times and has_values), len(known) + across)


def has_times(cells: Cells, lexicon: Lexicon) -> bool:
    """Whether a table has a column of times, or has them across."""
    known = lexicon.for_headers(cells.headers).positions(cells.headers)
    return bool(times_across(cells.headers)) or not TIMING.isdisjoint(known)
