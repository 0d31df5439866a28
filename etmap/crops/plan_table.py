"""Read a cropping plan from any table, as people type it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from etmap.crops.catalogue import KC_COLUMNS, STAGE_COLUMNS, crops_named, shortest_season
from etmap.crops.decades import YEAR, date_label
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
_IDLE_HEADER = re.compile(r"(?i)note|remark|comment|season|(s[rl]?\W*)?(no|#)\W*$")
_BARE_AREA = re.compile(r"(?i)((crop|cropped|planted).)?(area|superficie|surface|land)")
_FLOODING = ("layer_mm", "percolation_mm_day")
_LONG_SEASON = 200  # days; sugarcane, banana and cassava are never ripe sooner
_HALF_A_MONTH = 16  # days, by which a harvest that is given as a month alone may be out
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
    crops, findings = [], [*table.findings, *_header_findings(table, rows, shares)]
    for line, row in rows.items():
        figures = {name: _number(table, line, name, row[name]) for name in _FIGURES if name in row}
        idle = _idle_cells(row, figures, is_dated=line in lengths)
        figures = {name: figure for name, figure in figures.items() if name not in idle}
        for name, why in idle.items():
            message = f"{table.place(line)}: {table.columns[name].header} was not used, as {why}."
            findings.append(Finding("plan-cell-unused", message))
        if line in lengths and "harvest" not in idle:
            figures["days"] = _season_days(row, lengths[line], figures, table.place(line))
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
    return CroppingPlan(table.name, tuple(crops), area is not None, tuple(findings))


def _idle_cells(
    row: Mapping[str, str], figures: Mapping[str, float], *, is_dated: bool
) -> dict[str, str]:
    """The cells that do not apply to a row's crop, as when a column was filled down, and why."""
    crop, idle = row["crop"], {}
    if not (entries := crops_named(crop)):
        return {}
    if entries[0].growth != "paddy":
        idle = {name: f"{crop} is not flooded" for name in _FLOODING if figures.get(name)}
    if re.search(r"\d", row.get("harvest", "")) or is_dated:
        if entries[0].growth == "evergreen":
            idle["harvest"] = f"{crop} needs water all year"
        elif not is_dated:
            idle["harvest"] = f"{crop} has no date in the planting column to start its season"
    return idle


def _season_days(
    row: Mapping[str, str], to_harvest: int, figures: Mapping[str, float], place: str
) -> float:
    """A season's length, given the days until its harvest date comes round."""
    if "days" in figures:
        if _HALF_A_MONTH < (figures["days"] - to_harvest) % YEAR < YEAR - _HALF_A_MONTH:
            raise InputError(
                f"{place}: the season has {figures['days']:g} days, but harvest "
                f"{row['harvest']!r} gives it {to_harvest}. Correct or remove one of them."
            )
        return figures["days"]
    # Cane that is planted in February and cut in March has stood for thirteen months.
    entries, tabled = crops_named(row["crop"]), shortest_season(row["crop"])
    is_slow = tabled > _LONG_SEASON and not entries[0].is_perennial
    return to_harvest + YEAR * (is_slow and to_harvest < min(_LONG_SEASON, 0.7 * tabled))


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


def _header_findings(table: Table, rows: _Rows, shares: Mapping[int, float]) -> Iterator[Finding]:
    """A misspelt column would quietly leave FAO-56's figure, and hectares would pass for %."""
    if unused := [name for name in table.unused if not _IDLE_HEADER.match(name)]:
        message = f"{table.name}: these columns of the plan were not used: {some_of(unused, 8)}."
        yield Finding("plan-column-unused", message)
    header = table.columns["share"].header if "share" in table.columns else ""
    is_marked = any("%" in row.get("share", "") for row in rows.values())
    is_whole = round(sum(shares.values()), 2) == 1
    if _BARE_AREA.fullmatch(header) and not (is_marked or is_whole):
        yield Finding(
            "plan-area-unit",
            f"{table.name}: {header!r} was read as each crop's share of the scheme. Head it "
            "`area (ha)` if it is in hectares, or else `area (%)`.",
        )
