"""From raw cells to a table of named columns in canonical units."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from etmap.arrays import Mask
from etmap.errors import Finding, InputError
from etmap.tables.cells import Cells, Clock, distinct, holds_numbers, where_text
from etmap.tables.files import NoRecordsError
from etmap.tables.headers import Lexicon
from etmap.tables.names import Column, ColumnReading, names_something_else
from etmap.tables.numbers import DECIMAL_MARKS, depends_on_mark
from etmap.tables.record_rows import (
    record_rows,
    refuse_other_headers,
    with_headings_carried,
    without_repeated_headers,
)
from etmap.tables.timing.subdaily import DAY
from etmap.tables.timing.times import Times, read_clock, read_times, time_columns
from etmap.tables.titles import Origin, with_units_from
from etmap.tables.values import Values, read_values, refuse_lists
from etmap.variables import TIMING

# Flags and counters.
_NO_MEASUREMENT = re.compile(
    r"(?<![a-z])(?:attributes|flags?|qc|qn|code|id|fid|index|record|unnamed)(?![a-z])"
    r"|^(?:#|no\.?)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Table:
    """One file, sheet or frame, under the glossary's names and in canonical units.

    Attributes
    ----------
    name
        The file, and any sheet, as messages name it.
    frame
        A row for each record, indexed by its line number, and a column for each variable. Text is
        categorical, and a missing number is NaN. Whichever of `variables.CALENDAR` the file has,
        the frame has `year` (0 if not given), `month` and `date` (NaT if no day is given), and
        `time` if a column gives the time of day.
    columns
        The header and unit that each variable was read from, in the file's order.
    findings
        What was set aside or assumed.
    stem
        The name of its station, where no column gives one.
    layout
        The service or arrangement that was recognised.
    row_word
        What messages call a row: a `line` of text, or a `row` of a sheet.
    unused, unused_numeric
        The headers that were not read, and those of them that may be measurements.
    origin
        Its title, and the names of its sheet, file and folders.
    clock
        What its times of day stand for.
    blank_rain
        The rows whose cell for rain is empty or a dash, until the frame is reduced to days.
    calendar
        The calendar of its months, if not the Gregorian. Each has the month in which it begins.
    """

    name: str
    frame: pd.DataFrame
    columns: dict[str, ColumnReading]
    findings: tuple[Finding, ...] = ()
    stem: str = ""
    layout: str = "table"
    row_word: str = "line"
    unused: tuple[str, ...] = ()
    unused_numeric: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)
    clock: Clock = field(default_factory=Clock)
    blank_rain: Mask | None = None
    calendar: str = ""

    def place(self, line: int) -> str:
        """A row as messages name it: `log.csv, line 14`."""
        return f"{self.name}, {self.row_word} {line}"

    def without(self, name: str) -> "Table":
        """The same table less a variable."""
        columns = {key: reading for key, reading in self.columns.items() if key != name}
        return replace(self, frame=self.frame.drop(columns=name, errors="ignore"), columns=columns)

    def with_merged(self, parts: Sequence[str], name: str, values: Any) -> "Table":
        """The same table with a variable in place of the columns that it was worked out from."""
        headers = ", ".join(self.columns[part].header for part in parts)
        reading = replace(self.columns[parts[0]], header=headers, variable=name)
        columns = {key: other for key, other in self.columns.items() if key not in parts}
        frame = self.frame.drop(columns=list(parts), errors="ignore").assign(**{name: values})
        return replace(self, frame=frame, columns=columns | {name: reading})

    def with_findings(self, findings: Iterable[Finding]) -> "Table":
        """The same table with more findings."""
        return replace(self, findings=(*self.findings, *findings))


def interpret(
    cells: Cells,
    lexicon: Lexicon,
    columns: Mapping[str, Column] | None = None,
    parts: Mapping[str, Column] | None = None,
) -> Table:
    """Read the known columns of the rows that are records.

    Parameters
    ----------
    cells
        The table as written.
    lexicon
        What its headers mean, and the user's options.
    columns
        The column to read for each variable. By default, all that the lexicon finds.
    parts
        More columns to read, under names of the caller's choice. Several may be of one variable.
    """
    if columns is None:
        columns = lexicon.columns(cells.headers, cells.name)
    for title in (cells.preamble, cells.notes):
        columns = with_units_from(title, columns, lexicon)
    cells = replace(cells, body=without_repeated_headers(cells, columns))
    timing = time_columns(cells, columns)
    others = {name: column for name, column in columns.items() if name not in TIMING}
    refuse_lists(cells, others)

    times = read_times(cells, timing, lexicon)
    keep, bad_dates = record_rows(cells, others, timing, times, strict=lexicon.options.strict)
    refuse_other_headers(cells, columns, keep, lexicon)
    if not keep.any():
        raise NoRecordsError(f"{cells.name}: has a header but no records under it.")
    when: dict[str, Any] = {}
    if times is not None:
        when = {"year": times.year, "month": times.month, "date": times.dates()}
    if not keep.all():
        cells = replace(cells, body=with_headings_carried(cells.body, others, keep)[keep])
        when = {name: part[keep] for name, part in when.items()}
    if "time" in timing:
        when |= _time_of_day(cells, timing["time"])

    # A stand-in, such as the mean temperature, is of use only as the readings through a day.
    stand_ins = {name: column for name, column in others.items() if column.variable.stand_in}
    if "time" not in when and not (times and np.any(times.seconds)):
        others = {name: column for name, column in others.items() if name not in stand_ins}
    for column in others.values():
        if column.variable.kind != "text" and _has_decimal_mark(cells, column, lexicon):
            lexicon.note_used("decimal")
    values = read_values(cells, others, when, lexicon.options)
    for key, column in (parts or {}).items():
        values.update(_read_part(cells, key, column, when, lexicon))

    read = sorted((stand_ins | timing | values.columns).items(), key=lambda pair: pair[1].position)
    unused, unused_numeric = _unused(cells, {column.position for _, column in read}, lexicon)
    return Table(
        name=cells.name,
        frame=pd.DataFrame(when | values.arrays, index=cells.body.index, copy=False),
        columns={name: column.reading for name, column in read},
        findings=(*cells.findings, *bad_dates, *values.findings, *_on_calendar(cells, times)),
        stem=cells.stem,
        layout=cells.layout,
        row_word=cells.row_word,
        unused=tuple(dict.fromkeys([*unused, *cells.unused])),
        unused_numeric=(*unused_numeric, *cells.unused),
        origin=cells.origin,
        clock=_clock(cells.clock, times),
        blank_rain=_blanks(cells, others["rain"], lexicon) if "rain" in others else None,
        calendar=times.calendar if times else "",
    )


def _read_part(
    cells: Cells, key: str, column: Column, when: Mapping[str, Any], lexicon: Lexicon
) -> Values:
    alone: Mapping[str, Column] = {column.variable.name: column}
    for title in (cells.preamble, cells.notes):
        alone = with_units_from(title, alone, lexicon)
    found = read_values(cells, alone, when, lexicon.options)
    name = column.variable.name
    if name not in found.arrays:
        return found
    return Values({key: found.arrays[name]}, {key: found.columns[name]}, found.findings)


def _on_calendar(cells: Cells, times: Times | None) -> list[Finding]:
    if times is None or not times.calendar:
        return []
    message = (
        f"{cells.name}: each Gregorian month is the mean of the two months that share its days. "
        "One that lacks either, as at the ends of the record, is left out."
    )
    return [Finding("other-calendar", message, "note", subject=cells.name)]


def _blanks(cells: Cells, column: Column, lexicon: Lexicon) -> Mask:
    """The cells that are empty or hold only dashes, unless `--missing` names those."""
    values, declared = cells.body[column.position], lexicon.options.missing
    if pd.api.types.is_numeric_dtype(values):
        return np.asarray(values.isna())
    return where_text(values, lambda text: not text.strip("-–—") and text not in declared)


def _time_of_day(cells: Cells, column: Column) -> dict[str, Any]:
    try:
        return {"time": read_clock(cells, cells.body[column.position])}
    except InputError:
        if column.variable.optional:
            return {}
        raise


def _has_decimal_mark(cells: Cells, column: Column, lexicon: Lexicon) -> bool:
    """Whether the user has named a decimal mark, and a column of text depends on it."""
    values, decimal = cells.body[column.position], lexicon.options.decimal
    if decimal is None or values.dtype.kind != "O":
        return False
    texts = (cell for cell in distinct(values)[1] if isinstance(cell, str))
    return any(depends_on_mark(text, DECIMAL_MARKS[decimal]) for text in texts)


def _unused(cells: Cells, used: set[int], lexicon: Lexicon) -> tuple[list[str], list[str]]:
    """The headers that were not read, and those of them that may be unknown measurements."""
    unused = {at: header for at, header in enumerate(cells.headers) if header and at not in used}
    numeric = [
        header
        for at, header in unused.items()
        if not (
            _NO_MEASUREMENT.search(header) or lexicon.knows(header) or names_something_else(header)
        )
        and holds_numbers(cells.body[at])
    ]
    names = list(unused.values())
    headed = {at for at, header in enumerate(cells.headers) if header}
    for at in sorted(set(range(cells.body.shape[1])) - headed - used):
        if where_text(cells.body[at], bool).any():
            names.append(f"column {at + 1} (no header)")
            if at > 0 and holds_numbers(cells.body[at]):  # the first often numbers the rows
                numeric.append(names[-1])
    return names, numeric


def _clock(known: Clock, times: Times | None) -> Clock:
    """What the format says of its time stamps, with what a `Z` or `24:00` among them shows."""
    if times is None:
        return known
    has_24 = bool(np.any(times.seconds == DAY))
    return Clock(known.in_utc or times.in_utc, known.marks_end or has_24)
