"""From raw cells to a table of named columns in canonical units."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.physics.calendar import days_in_month
from etmap.records.cells import Cells, cell_text, distinct
from etmap.records.files import NoRecordsError
from etmap.records.headers import Column, Lexicon, unit_names
from etmap.records.options import TableOptions
from etmap.records.screening import set_aside
from etmap.records.spelling import is_summary
from etmap.records.stationset import ColumnReading
from etmap.records.times import Times, read_times
from etmap.records.values import read_angles, read_numbers, read_texts, without_codes
from etmap.variables import CALENDAR

_TIMES = [variable.name for variable in CALENDAR]


@dataclass(frozen=True, eq=False)
class Table:
    """One file, sheet or frame, with the glossary's names and canonical units.

    `frame` is indexed by line number, and its text columns are categorical. If the file has any
    of `variables.CALENDAR`, the frame has `year` (0 if not given), `month` and `date` (NaT if no
    day is given) in their place.
    """

    name: str
    frame: pd.DataFrame
    columns: dict[str, ColumnReading]
    findings: tuple[Finding, ...] = ()
    stem: str = ""
    layout: str = "table"
    row_word: str = "line"
    unused: tuple[str, ...] = ()

    def place(self, line: int) -> str:
        """A row as messages name it: `log.csv, line 14`."""
        return f"{self.name}, {self.row_word} {line}"


def interpret(
    cells: Cells, lexicon: Lexicon, columns: Mapping[str, Column] | None = None, *, clock: bool
) -> Table:
    """Parse and convert the known columns, and drop rows that are not records."""
    options = lexicon.options
    if columns is None:
        columns = lexicon.columns(cells.headers, cells.name)
    timing = {name: column for name, column in columns.items() if name in _TIMES}
    others = {name: column for name, column in columns.items() if name not in _TIMES}
    cells = replace(cells, body=_without_repeated_headers(cells, columns))
    times = read_times(cells, timing, options.date_order, clock=clock)
    keep, findings = _record_rows(cells, others, timing, times, options)
    if not keep.any():
        raise NoRecordsError(f"{cells.name}: has a header but no records under it.")

    data: dict[str, Any] = {}
    if times is not None:
        data = {"year": times.year, "month": times.month, "date": times.dates()}
    if not keep.all():
        cells = replace(cells, body=cells.body[keep])
        data = {name: values[keep] for name, values in data.items()}
    read = _read_columns(cells, others, data, options, findings)
    readings = {name: ColumnReading(column.header, name) for name, column in timing.items()}
    for name, column in read.items():
        unit = column.unit.name if column.unit else column.variable.unit
        readings[name] = ColumnReading(column.header, name, unit, bool(column.unit), column.height)
    frame = pd.DataFrame(data, index=cells.body.index, copy=False)
    used = {column.position for column in columns.values()}
    unused = tuple(name for at, name in enumerate(cells.headers) if name and at not in used)
    return Table(
        cells.name,
        frame,
        readings,
        tuple(findings),
        cells.stem,
        cells.layout,
        cells.row_word,
        unused,
    )


def _read_columns(
    cells: Cells,
    columns: Mapping[str, Column],
    data: dict[str, Any],
    options: TableOptions,
    findings: list[Finding],
) -> dict[str, Column]:
    """Add each column to `data`, and give them back with any units that their cells spell out."""
    columns, numbers = dict(columns), []
    for name, column in columns.items():
        if column.variable.kind == "text":
            data[name] = read_texts(cells.body[column.position])
        elif column.variable.kind == "angle":
            data[name] = read_angles(cells, column)
        elif not column.variable.stand_in:
            data[name], columns[name] = read_numbers(cells, column, options, findings)
            numbers.append(columns[name])
    findings += without_codes(cells, numbers, data, strict=options.strict)
    filled = [column for column in numbers if not np.isnan(data[column.variable.name]).all()]
    if unitless := [column for column in filled if _lacks_unit(cells, column)]:
        raise InputError("\n".join(_unit_question(cells, column) for column in unitless))
    for column in filled:
        data[column.variable.name] = _converted(data[column.variable.name], column, data)
    return columns


def _without_repeated_headers(cells: Cells, columns: Mapping[str, Column]) -> pd.DataFrame:
    """Files that were joined end to end repeat their header, which must then be the same."""
    repeats = np.zeros(len(cells.body), dtype=int)
    for column in columns.values():
        raw = cells.body[column.position]
        if column.variable.kind == "number" and pd.api.types.is_float_dtype(raw):
            return cells.body
    names = {header.casefold() for header in cells.headers if header}
    for column in columns.values():
        codes, texts = distinct(cells.body[column.position])
        repeats += np.array([isinstance(t, str) and t.strip().casefold() in names for t in texts])[
            codes
        ]
    is_header = repeats >= 2
    for line, row in cells.body[is_header].drop_duplicates().iterrows():
        for column in columns.values():
            text = cell_text(row[column.position]).casefold()
            if text in names and text != column.header.casefold():
                raise InputError(
                    f"{cells.place(line)}: a second header has its columns in another order. "
                    "Give each table a file of its own."
                )
    return cells.body[~is_header] if is_header.any() else cells.body


def _record_rows(
    cells: Cells,
    others: Mapping[str, Column],
    timing: Mapping[str, Column],
    times: Times | None,
    options: TableOptions,
) -> tuple[NDArray[np.bool_], list[Finding]]:
    """Which rows are records. Notes, empty rows and totals go quietly; a bad date is reported."""
    numeric = [c for c in others.values() if c.variable.kind in ("number", "angle")]
    if times is None:
        return _has_numbers(cells.body, numeric), []
    keep = times.valid
    doubtful = cells.body[~keep]
    doubtful = doubtful[_has_numbers(doubtful, numeric)]
    labels = [c.position for c in (*timing.values(), *others.values()) if c not in numeric] or [0]
    for position in {0, *labels}:
        codes, texts = distinct(doubtful[position])
        doubtful = doubtful[~np.array([is_summary(cell_text(text)) for text in texts])[codes]]
    if doubtful.empty:
        return keep, []
    first = doubtful.iloc[0]
    shown = " ".join(cell_text(first[c.position]) for c in timing.values()).strip()
    what = "date" if timing.keys() - {"month", "year"} or not timing else "month"
    problem = f"{cells.place(doubtful.index[0])}: " + (
        f"{shown!r} is no {what}" if shown else f"the row has no {what}"
    )
    if len(doubtful) >= keep.sum():
        raise InputError(f"{problem}. Write a date as 2020-04-03, and a month as 4 or April.")
    return keep, [set_aside("bad-date", problem, count=len(doubtful), strict=options.strict)]


def _has_numbers(body: pd.DataFrame, columns: list[Column]) -> NDArray[np.bool_]:
    found = np.zeros(len(body), dtype=bool)
    for column in columns:
        codes, cells = distinct(body[column.position])
        starts = (re.match(r"\W*[NSEW]?\W*\d", cell_text(cell)) for cell in cells)
        found |= np.array([bool(start) for start in starts])[codes]
    return found


def _lacks_unit(cells: Cells, column: Column) -> bool:
    if column.unit or not column.variable.units:
        return False
    is_measured = column.variable.name != "elevation"
    return (
        bool(column.note) or column.variable.needs_unit or (cells.no_default_units and is_measured)
    )


def _unit_question(cells: Cells, column: Column) -> str:
    variable = column.variable
    if column.note:
        cause = f"has the unit {column.note!r}, which etmap does not know for {variable.meaning}"
    elif cells.no_default_units:
        cause = f"states no unit, and {cells.layout} comes in standard (°F, mph) or metric units"
    else:
        cause = "states no unit, and none is safe to assume"
    return (
        f"{cells.name}: column {column.header!r} {cause}. Add --unit {variable.name}=UNIT or put "
        f"the unit in the header, as in '{variable.name} ({variable.unit})'. "
        f"Units: {unit_names(variable)}."
    )


def _converted(
    values: NDArray[np.float64], column: Column, data: Mapping[str, Any]
) -> NDArray[np.float64]:
    unit = column.unit
    if unit is None or unit is column.variable.units[0]:
        return values
    values = (values + unit.offset) * unit.scale
    if unit.per == "month" and "month" in data:
        year = np.where(data["year"] > 0, data["year"], np.nan)
        values = values / days_in_month(data["month"], year)
    return values
