"""Read a cropping plan from any table, as people type it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from etmap.crops.catalogue import KC_COLUMNS, STAGE_COLUMNS, crops_named
from etmap.crops.decades import date_label
from etmap.crops.plan import PADDY_COLUMNS, CroppingPlan, PlannedCrop
from etmap.crops.plan_columns import PLAN_COLUMNS
from etmap.crops.plan_dates import read_days
from etmap.errors import Finding, InputError, LimitError, some_of
from etmap.settings.reading import TableOptions
from etmap.tables.files import NoRecordsError
from etmap.tables.numbers import AmbiguousNumberError, parse_numbers
from etmap.tables.read import Table, TableSource, read_tables
from etmap.tables.spelling import find_unit, is_blank, is_note, words
from etmap.variables import Unit

MOST_CROPS = 100
# Every cell is read as plain text. A plan has no gaps to pass over, so a bad cell must stop the
# run, and a first row such as `alfalfa,,20%` must not be taken for the header's units.
_AS_TEXT = {name: replace(own, kind="text", units=()) for name, own in PLAN_COLUMNS.items()}
_FIGURES = (*KC_COLUMNS, *STAGE_COLUMNS, "days", "height", *PADDY_COLUMNS)
_HECTARES_IN = {"area_ha": 1.0, "area_acres": 0.404686}
_TOTAL = re.compile(r"\b(sub)?totals?\b|\bsum\b|\bintensity\b", re.IGNORECASE)
_Rows = Mapping[int, Mapping[str, str]]  # the filled cells of each line


def read_plan(source: TableSource, date_order: str | None = None) -> CroppingPlan:
    """The plan in a file or a DataFrame. `date_order` settles dates such as `01/11`."""
    table = _plan_table(source)
    rows = _crop_rows(table)
    planting, lengths = read_days(rows, table.place, date_order)
    area = next((name for name in _HECTARES_IN if name in table.columns), None)
    if area and "share" not in table.columns:
        shares = {line: _required(table, rows, line, area) * _HECTARES_IN[area] for line in rows}
    else:
        area, shares = None, _shares(table, rows)
    if not any(shares.values()):
        raise InputError(f"{table.name}: every crop has a share of 0, so nothing is grown.")
    labels = _labels(rows, planting)
    crops = []
    for line, row in rows.items():
        figures = {name: _number(table, line, name, row[name]) for name in _FIGURES if name in row}
        if line in lengths and "days" not in figures:
            figures["days"] = lengths[line]
        crops.append(
            PlannedCrop(
                row["crop"],
                labels[line],
                planting.get(line),
                shares[line],
                figures,
                table.place(line),
            )
        )
    return CroppingPlan(table.name, tuple(crops), area is not None, _findings(table))


def _plan_table(source: TableSource) -> Table:
    wanted = "A cropping plan needs a header with crop, planting and share, and a row for each crop"
    try:
        tables = read_tables(source, _AS_TEXT, TableOptions())
        if "%" in tables[0].unused and "share" not in tables[0].columns:
            tables = read_tables(source, _AS_TEXT, TableOptions(column={"share": "%"}))
    except NoRecordsError as error:
        name = "the table" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"{name}: holds no plan. {wanted}.") from error
    plans = [table for table in tables if "crop" in table.columns]
    if not plans:
        others = f" It has {some_of(tables[0].unused, 8)}." if tables[0].unused else ""
        raise InputError(f"{tables[0].name}: has no column of crops. {wanted}.{others}")
    plans = [table for table in plans if "planting" in table.columns] or plans
    if len(plans) > 1:
        raise InputError(
            f"{some_of(table.name for table in plans)} each hold a cropping plan. "
            "Save the one that you want in a file of its own."
        )
    return plans[0]


def _crop_rows(table: Table) -> _Rows:
    """The rows that name a crop, without totals, footnotes and headings such as `Kharif`."""
    rows = {}
    for line, cells in table.frame.head(10 * MOST_CROPS).to_dict("index").items():
        row = {n: text for n, text in cells.items() if isinstance(text, str) and not is_blank(text)}
        name = row.get("crop", "")
        is_heading = row.keys() == {"crop"} and _is_heading(name)
        if _TOTAL.search(name) or is_heading or name.casefold() == "fallow":
            continue
        if name:
            rows[line] = row
        elif re.search(r"\d", row.get("planting", "")):
            raise InputError(f"{table.place(line)}: has a planting date but no crop. Name it.")
    if not rows:
        raise InputError(f"{table.name}: names no crop under its header.")
    if len(rows) > MOST_CROPS or len(table.frame) > 10 * MOST_CROPS:
        raise LimitError(f"{table.name}: a cropping plan can have at most {MOST_CROPS} crops.")
    return rows


def _is_heading(text: str) -> bool:
    said = words(text)
    names_group = not {"kharif", "rabi", "season", "crops", "perennials"}.isdisjoint(said)
    return (is_note(text) or names_group or len(said) > 4) and not crops_named(text)


def _shares(table: Table, rows: _Rows) -> dict[int, float]:
    """Each crop's part of the land. A spreadsheet's cell that shows 40% holds 0.4."""
    if "share" not in table.columns and len(rows) == 1:
        return dict.fromkeys(rows, 1.0)
    if "share" not in table.columns:
        others = f" Columns not recognised: {some_of(table.unused, 8)}." if table.unused else ""
        raise InputError(
            f"{table.name}: has no column `share`, with each crop's % of the area.{others}"
        )
    percent = {line: _required(table, rows, line, "share") for line in rows}
    bare = [line for line, row in rows.items() if "%" not in row["share"] and percent[line]]
    unit = _header_unit(table, "share")
    small = [line for line in bare if percent[line] <= 1 and (unit is None or unit.scale == 1)]
    if len(small) == sum(map(bool, percent.values())):
        return percent
    for line in small:
        if percent[line] < 1 or len(small) == len(bare):
            raise InputError(
                f"{table.place(line)}: share {rows[line]['share']} could be {percent[line]:g} % or "
                f"{100 * percent[line]:g} %. Write it with a % sign."
            )
    return {line: value / 100 for line, value in percent.items()}


def _required(table: Table, rows: _Rows, line: int, name: str) -> float:
    if name not in rows[line]:
        raise InputError(
            f"{table.place(line)}: {rows[line]['crop']} has no {PLAN_COLUMNS[name].meaning}."
        )
    return _number(table, line, name, rows[line][name])


def _number(table: Table, line: int, name: str, text: str) -> float:
    """A cell in its column's first unit, if it is a possible value."""
    variable, header = PLAN_COLUMNS[name], table.columns[name].header
    cell = f"{table.place(line)}: {header} {text!r}"
    try:
        parsed = parse_numbers([text], decimal=None, units=variable.units)
    except AmbiguousNumberError:
        thousands = name in _HECTARES_IN
        parsed = parse_numbers([text], decimal="." if thousands else ",")
    if parsed.unreadable[0]:
        raise InputError(f"{cell} is no number.")
    unit = parsed.unit or _header_unit(table, name)
    value = float(parsed.values[0]) * (unit.scale if unit else 1)
    low, high = variable.limits
    if not low <= value <= high:
        hint = " For hectares, head the column `area (ha)`." if name == "share" else ""
        raise InputError(
            f"{cell} is impossible. It should be from {low:g} to "
            f"{f'{high:g} {variable.unit}'.strip()}.{hint}"
        )
    return value


def _header_unit(table: Table, name: str) -> Unit | None:
    """The unit in a header's brackets, or in its last word: `Height (cm)`, `height_cm`."""
    header, units = table.columns[name].header, PLAN_COLUMNS[name].units
    stated = re.search(r"[(\[](.+?)[)\]]", header)
    unit = find_unit(stated[1] if stated else "".join(words(header)[-1:]), units)
    if stated and units and unit is None and "%" not in stated[1]:
        raise InputError(
            f"{table.name}: column {header!r} is in a unit that etmap does not know for the "
            f"{PLAN_COLUMNS[name].meaning}. Give it in {units[0].name}."
        )
    return unit


def _labels(rows: _Rows, planting: Mapping[int, int]) -> dict[int, str]:
    """A name for each row that no other has, even as a file's name: `maize 15 Jul`."""
    labels = {line: " ".join(row["crop"].split()) for line, row in rows.items()}
    dates = {line: date_label(day) for line, day in planting.items()}
    for suffixes in (dates, {line: f"({count})" for count, line in enumerate(rows, 1)}):
        uses = Counter(map(file_stem, labels.values()))
        for line, label in labels.items():
            if uses[file_stem(label)] > 1 and line in suffixes:
                labels[line] = f"{label} {suffixes[line]}"
    return labels


def file_stem(label: str) -> str:
    """A crop's or a place's label as part of a file's name."""
    return "_".join(words(label))[-60:] or "_"


def _findings(table: Table) -> tuple[Finding, ...]:
    """A misspelt column would quietly leave FAO-56's figure in place of the user's."""
    unused = [
        name for name in table.unused if not re.match(r"(?i)note|remark|comment|season", name)
    ]
    message = f"{table.name}: these columns of the plan were not used: {some_of(unused, 8)}."
    return (*table.findings, *([Finding("plan-column-unused", message)] if unused else []))
