"""From raw cells to a table of named columns in canonical units."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.messages import option
from etmap.physics.calendar import days_in_month
from etmap.settings.reading import TableOptions
from etmap.tables.bounds import set_aside
from etmap.tables.cells import Cells, Clock, cell_text, holds_numbers, label_text, where_text
from etmap.tables.files import NoRecordsError
from etmap.tables.headers import Column, ColumnReading, Lexicon, unit_names
from etmap.tables.labels import Origin
from etmap.tables.spelling import is_note, is_summary, is_total
from etmap.tables.subdaily import DAY
from etmap.tables.times import Times, read_clock, read_times, time_columns
from etmap.tables.title_units import with_units_from
from etmap.tables.values import read_angles, read_numbers, read_texts, without_codes
from etmap.variables import SITE, TIMING

_STARTS_AS_NUMBER = re.compile(r"\W*[NSEW]?\W*\d")
# Flags and counters, and the inputs that etmap itself reports having used.
_NO_MEASUREMENT = re.compile(
    r"(?<![a-z])(?:used|attributes|flags?|qc|qn|code|id|fid|index|record|unnamed)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Table:
    """One file, sheet or frame, with the glossary's names and canonical units.

    `frame` is indexed by line number, and its text columns are categorical. If the file has any
    of `variables.CALENDAR`, the frame has `year` (0 if not given), `month` and `date` (NaT if no
    day is given) in their place, and `time` if a column gives the time of day.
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

    def place(self, line: int) -> str:
        """A row as messages name it: `log.csv, line 14`."""
        return f"{self.name}, {self.row_word} {line}"

    def without(self, name: str) -> "Table":
        """The same table less a variable."""
        columns = {key: own for key, own in self.columns.items() if key != name}
        return replace(self, frame=self.frame.drop(columns=name, errors="ignore"), columns=columns)

    def with_findings(self, findings: Iterable[Finding]) -> "Table":
        """The same table with more findings."""
        return replace(self, findings=(*self.findings, *findings))


def interpret(cells: Cells, lexicon: Lexicon, columns: Mapping[str, Column] | None = None) -> Table:
    """Parse and convert the known columns, and drop rows that are not records."""
    options = lexicon.options
    if columns is None:
        columns = lexicon.columns(cells.headers, cells.name)
    for title in (cells.preamble, cells.notes):
        columns = with_units_from(title, columns, lexicon)
    cells = replace(cells, body=without_repeated_headers(cells, columns))
    timing = time_columns(cells, columns)
    others = {name: column for name, column in columns.items() if name not in TIMING}
    times = read_times(cells, timing, lexicon)
    keep, findings = record_rows(cells, others, timing, times, strict=options.strict)
    if not keep.any():
        raise NoRecordsError(f"{cells.name}: has a header but no records under it.")

    data: dict[str, Any] = {}
    if times is not None:
        data = {"year": times.year, "month": times.month, "date": times.dates()}
    if not keep.all():
        cells = replace(cells, body=with_headings_carried(cells.body, others, keep)[keep])
        data = {name: values[keep] for name, values in data.items()}
    if "time" in timing:
        with suppress(*([InputError] if timing["time"].variable.optional else [])):
            data["time"] = read_clock(cells, cells.body[timing["time"].position])
    # A mean temperature is of use only as the readings of a day.
    is_timed = "time" in data or bool(times and np.any(times.seconds))
    wanted = {name: own for name, own in others.items() if is_timed or not own.variable.stand_in}
    read = {name: own for name, own in others.items() if own.variable.stand_in} | timing
    read |= _read_columns(cells, wanted, data, options, findings)
    used = {column.position for column in read.values()}
    unused = {at: name for at, name in enumerate(cells.headers) if name and at not in used}
    numeric = (
        name
        for at, name in unused.items()
        if not (_NO_MEASUREMENT.search(name) or lexicon.knows(name))
        and holds_numbers(cells.body[at])
    )
    return Table(
        cells.name,
        pd.DataFrame(data, index=cells.body.index, copy=False),
        {name: read[name].reading for name in sorted(read, key=lambda name: read[name].position)},
        (*cells.findings, *findings),
        cells.stem,
        cells.layout,
        cells.row_word,
        tuple(dict.fromkeys([*unused.values(), *cells.unused])),
        (*numeric, *cells.unused),
        cells.origin,
        _clock(cells.clock, times),
    )


def _clock(known: Clock, times: Times | None) -> Clock:
    """What the format says of its time stamps, and what they show themselves: `Z`, or `24:00`."""
    if times is None:
        return known
    has_24 = bool(np.any(times.seconds == DAY))
    return Clock(known.in_utc or times.in_utc, known.marks_end or has_24)


def _read_columns(
    cells: Cells,
    columns: Mapping[str, Column],
    data: dict[str, Any],
    options: TableOptions,
    findings: list[Finding],
) -> dict[str, Column]:
    """Add each column to `data`, and give them back with any units that their cells spell out."""
    read, numbers = dict(columns), {}
    for name, column in columns.items():
        if column.variable.kind == "text":
            data[name] = read_texts(cells.body[column.position])
        elif column.variable.kind == "angle":
            data[name] = read_angles(cells, column)
        elif not column.variable.optional:
            numbers[name] = column
    read |= _read_numbers(cells, numbers, data, options, findings)
    for name, column in columns.items():
        if column.variable.optional:
            said: list[Finding] = []
            try:
                lenient = options.model_copy(update={"strict": False})
                read |= _read_numbers(cells, {name: column}, data, lenient, said)
            except InputError as error:
                data.pop(name, None)
                said = [Finding("", f"{error} Until then, that column is not used.")]
            if not column.variable.stand_in:
                findings += [Finding(f"{name}-column", finding.message) for finding in said]
                read = {key: own for key, own in read.items() if key != name or name in data}
    return read


def _read_numbers(
    cells: Cells,
    columns: Mapping[str, Column],
    data: dict[str, Any],
    options: TableOptions,
    findings: list[Finding],
) -> dict[str, Column]:
    read = {}
    for name, column in columns.items():
        data[name], read[name] = read_numbers(cells, column, options, findings)
    findings += without_codes(cells, list(read.values()), data, strict=options.strict)
    filled = [column for name, column in read.items() if not np.isnan(data[name]).all()]
    if unitless := [column for column in filled if _lacks_unit(cells, column)]:
        raise InputError("\n".join(_unit_question(cells, column) for column in unitless))
    for column in filled:
        name = column.variable.name
        if cells.origin.sheet:
            read[name] = _as_fraction_if_formatted(column, data[name])
        data[name] = _converted(data[name], read[name], data)
    return read


def _as_fraction_if_formatted(column: Column, values: NDArray[np.float64]) -> Column:
    """A spreadsheet's cell that shows 55% holds 0.55."""
    units = {unit.name: unit for unit in column.variable.units}
    is_percent = (column.unit.name if column.unit else column.variable.unit) == "%"
    if is_percent and "fraction" in units and 0 < np.nanquantile(values, 0.9) <= 1.05:
        return replace(column, unit=units["fraction"])
    return column


def _lacks_unit(cells: Cells, column: Column) -> bool:
    if column.unit or not column.variable.units:
        return False
    is_measured = column.variable.units[0].name not in ("m", "%")
    is_in_doubt = bool(column.note or column.rival_units)
    return is_in_doubt or column.variable.needs_unit or (cells.no_default_units and is_measured)


def _unit_question(cells: Cells, column: Column) -> str:
    variable = column.variable
    if column.note:
        cause = f"has the unit {column.note!r}, which etmap does not know for {variable.meaning}"
    elif column.rival_units:
        cause = f"states no unit, and the table's notes name {' and '.join(column.rival_units)}"
    elif cells.no_default_units:
        cause = f"states no unit, and {cells.layout} comes in standard or metric units"
    else:
        cause = "states no unit, and none is safe to assume"
    return (
        f"{cells.name}: column {column.header!r} {cause}. Add "
        f"{option('unit', {variable.name: 'UNIT'})} or put the unit in the header, as in "
        f"'{variable.name} ({variable.unit})'. Units: {unit_names(variable)}."
    )


def _converted(
    values: NDArray[np.float64], column: Column, data: Mapping[str, Any]
) -> NDArray[np.float64]:
    unit = column.unit
    if unit is None or unit == column.variable.units[0]:
        return values
    values = (values + unit.offset) * unit.scale
    if unit.per == "month" and "month" in data:
        year = np.where(data["year"] > 0, data["year"], np.nan)
        values = values / days_in_month(data["month"], year)
    return values


def without_repeated_headers(cells: Cells, columns: Mapping[str, Column]) -> pd.DataFrame:
    """Files that were joined end to end repeat their header, which must then be the same."""
    raw = [cells.body[column.position] for column in columns.values()]
    if any(map(pd.api.types.is_float_dtype, raw)):
        return cells.body
    names = {header.casefold() for header in cells.headers if header}
    is_header = (
        np.sum([where_text(own, lambda text: text.casefold() in names) for own in raw], 0) > 1
    )
    for line, row in cells.body[is_header].drop_duplicates().iterrows():
        for column in columns.values():
            text = cell_text(row[column.position]).casefold()
            if text in names and text != column.header.casefold():
                raise InputError(
                    f"{cells.place(line)}: a second header has its columns in another order. "
                    "Give each table a file of its own."
                )
    return cells.body[~is_header] if is_header.any() else cells.body


def record_rows(
    cells: Cells,
    others: Mapping[str, Column],
    timing: Mapping[str, Column],
    times: Times | None,
    *,
    strict: bool,
) -> tuple[NDArray[np.bool_], list[Finding]]:
    """Which rows are records. Notes, empty rows and totals go quietly; a bad date is reported."""
    numeric = [c for c in others.values() if c.variable.kind in ("number", "angle")]
    if times is not None:
        keep = times.valid
    elif numeric:
        keep = _has_numbers(cells.body, numeric)
    else:
        keep = np.any([where_text(cells.body[own.position], bool) for own in others.values()], 0)
    for name in {"station", "name"} & others.keys():
        keep &= ~where_text(cells.body[others[name].position], is_total)
    if times is None or keep.all():
        return keep, []
    doubtful = cells.body[~times.valid]
    weather = [column for column in numeric if column.variable.name not in SITE]
    needed = [column for column in weather if not column.variable.optional]
    doubtful = doubtful[_has_numbers(doubtful, needed or weather)]
    labels = [c.position for c in (*timing.values(), *others.values()) if c not in numeric]
    for position in {0, *labels}:
        doubtful = doubtful[~where_text(doubtful[position], is_summary)]
    if doubtful.empty:
        return keep, []
    shown = " ".join(cell_text(doubtful[c.position].iloc[0]) for c in timing.values()).strip()
    what = "date" if timing.keys() - {"month", "year"} else "month"
    problem = f"{shown!r} is no {what}" if shown else f"the row has no {what}"
    problem = f"{cells.place(doubtful.index[0])}: {problem}"
    if len(doubtful) >= keep.sum():
        raise InputError(f"{problem}. Write a date as 2020-04-03, and a month as 4 or April.")
    return keep, [set_aside("bad-date", problem, count=len(doubtful), strict=strict)]


def with_headings_carried(
    body: pd.DataFrame, columns: Mapping[str, Column], keep: NDArray[np.bool_]
) -> pd.DataFrame:
    """A station that is named and placed on a row of its own heads the unnamed records below."""
    site = [columns[name].position for name in SITE if name in columns]
    if {"station", "name"}.isdisjoint(columns):
        return body
    is_named = where_text(body[site[0]], label_text)
    is_aside = where_text(body[site[0]], lambda text: is_summary(text) or is_note(text))
    is_heading = is_named & ~keep & ~is_aside
    marks = np.flatnonzero(keep | is_heading)
    leads = is_heading[marks[:-1]] & ~is_named[marks[1:]]
    if not leads.any():
        return body
    body = body.copy(deep=False)
    headings, records = marks[:-1][leads], marks[1:][leads]
    for position in site:
        cells = body[position].to_numpy(dtype=object, copy=True)
        is_open = ~where_text(body[position].iloc[records], label_text)
        cells[records[is_open]] = cells[headings[is_open]]
        body[position] = cells
    return body


def _has_numbers(body: pd.DataFrame, columns: list[Column]) -> NDArray[np.bool_]:
    found = np.zeros(len(body), dtype=bool)
    for column in columns:
        raw = body[column.position]
        is_numeric = pd.api.types.is_numeric_dtype(raw)
        found |= raw.notna().to_numpy() if is_numeric else where_text(raw, _STARTS_AS_NUMBER.match)
    return found
