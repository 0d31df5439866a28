"""Find a cropping plan's table in a file, and the rows of crops in that table."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from etmap.crops.catalogue import crops_named
from etmap.crops.plan_tables.columns import (
    PLAN_COLUMNS,
    SIZE_COLUMNS,
)
from etmap.crops.plan_tables.dates import is_date, with_whole_dates
from etmap.errors import Finding, InputError, LimitError, some_of
from etmap.settings.reading import TableOptions
from etmap.spatial.boundaries import read_layer
from etmap.tables.files import WORKBOOKS, NoRecordsError, find_files
from etmap.tables.read import Table, TableSource, read_tables
from etmap.tables.spelling import is_blank, is_note, words

MOST_CROPS = 100
# Every cell is read as plain text. A plan has no gaps to pass over, so a bad cell must stop the
# run, and a first row such as `alfalfa,,20%` must not be taken for the header's units.
_AS_TEXT = {name: replace(column, kind="text", units=()) for name, column in PLAN_COLUMNS.items()}
_TOTAL = re.compile(r"\b(sub)?totals?\b|\bsum\b|\bintensity\b", re.IGNORECASE)
_TOTAL_WORDS = frozenset(
    words("total totals subtotal subtotals sub grand sum cropping cropped intensity area annual")
    + words("of all crops season kharif rabi")
)
_PLANTING = frozenset({"planting", "planting_month", "planting_day"})
_LAYERS = (".geojson", ".gpkg", ".shp")
Rows = Mapping[int, Mapping[str, str]]  # the filled cells of each line


def table_as_told(source: TableSource, reading: TableOptions) -> tuple[Table, set[str]]:
    """The plan's table, and the names of the options that it was read by."""
    options: dict[str, Any] = {}
    if reading.encoding and not _is_utf8(source):
        options["encoding"] = reading.encoding
    table = None
    if reading.sheet:
        with suppress(InputError):  # no plan is on that sheet, so it is the records'
            table = _plan_table(source, TableOptions(sheet=reading.sheet, **options))
            options["sheet"] = reading.sheet
    table = table or _plan_table(source, TableOptions(**options))
    idle = {finding.idle_option for finding in table.findings}
    findings = tuple(finding for finding in table.findings if not finding.idle_option)
    return replace(table, findings=findings), options.keys() - idle


def _is_utf8(source: TableSource) -> bool:
    """Whether all its text is valid UTF-8, which text in another encoding hardly ever is."""
    if isinstance(source, pd.DataFrame):
        return True
    try:
        for file in find_files(source):
            if file.suffix not in WORKBOOKS:
                file.read_bytes().decode()
    except UnicodeError:
        return False
    return True


def _plan_table(source: TableSource, options: TableOptions) -> Table:
    wanted = "A cropping plan needs a header with crop, planting and share, and a row for each crop"
    is_layer = False
    if not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() in _LAYERS:
        source, is_layer = read_layer(Path(source), None, None).fields, True
    try:
        tables = read_tables(source, _AS_TEXT, options)
        columns = {"share": _share_by_another_name(tables[0])}
        columns["zone"] = _zone_by_another_name(tables[0], is_layer=is_layer)
        if named := {name: header for name, header in columns.items() if header}:
            options = options.model_copy(update={"column": named})
            tables = read_tables(source, _AS_TEXT, options)
    except NoRecordsError as error:
        name = "the table" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"{name}: holds no plan. {wanted}.") from error
    plans = [table for table in tables if "crop" in table.columns]
    if not plans:
        others = f" It has {some_of(tables[0].unused, 8)}." if tables[0].unused else ""
        raise InputError(f"{tables[0].name}: has no column of crops. {wanted}.{others}")
    plans = [table for table in plans if not _PLANTING.isdisjoint(table.columns)] or plans
    if len(plans) > 1:
        raise InputError(
            f"{some_of(table.name for table in plans)} each hold a cropping plan. "
            "Save the one that you want in a file of its own."
        )
    plan = plans[0]
    beside = [table for table in tables if table is not plan]
    if not beside:
        return plan
    names = ", ".join(table.name for table in beside)
    message = f"The plan is {plan.name}. These tables beside it were not used: {names}."
    of_others = [finding for table in beside for finding in table.findings]
    return plan.with_findings([Finding("plan-table-unused", message), *of_others])


def _share_by_another_name(table: Table) -> str | None:
    """The header `%`; or `cover`, where nothing else shares the land among several crops."""
    if "%" in table.unused and "share" not in table.columns:
        return "%"
    if "cover" in table.columns and table.columns.keys().isdisjoint(SIZE_COLUMNS):
        return table.columns["cover"].header if len(table.frame) > 1 else None
    return None


def _zone_by_another_name(table: Table, *, is_layer: bool) -> str | None:
    """The names of polygons or places that have their crops in their own fields."""
    unused = {"".join(words(header)): header for header in table.unused}
    if "zone" in table.columns or not (is_layer or unused.keys() & {"lat", "latitude"}):
        return None
    return unused.get("name") or unused.get("station")


def crop_rows(table: Table) -> tuple[Rows, list[Finding]]:
    """The rows of crops, and findings that name the rest: totals, footnotes and headings."""
    rows, findings = {}, []
    filled = {
        line: {
            name: text
            for name, text in cells.items()
            if isinstance(text, str) and not is_blank(text)
        }
        for line, cells in table.frame.head(10 * MOST_CROPS).to_dict("index").items()
    }
    for line, row in with_whole_dates(filled).items():
        if not row:
            continue
        if "crop" not in row and is_date(row.get("planting", "")):
            raise InputError(f"{table.place(line)}: has a planting date but no crop. Name it.")
        if skipped := _not_a_crop(row, table.place(line)):
            findings.append(skipped)
        else:
            rows[line] = row
    if not rows:
        raise InputError(f"{table.name}: names no crop under its header.")
    in_one_zone = max(Counter(row.get("zone") for row in rows.values()).values())
    if in_one_zone > MOST_CROPS or len(table.frame) > 10 * MOST_CROPS:
        raise LimitError(
            f"{table.name}: a cropping plan can have at most {MOST_CROPS} crops in a zone, "
            f"and {10 * MOST_CROPS:,} rows."
        )
    return rows, findings


def _not_a_crop(row: Mapping[str, str], place: str) -> Finding | None:
    """Why a row is passed over, if it is. It is a warning if the row may yet be meant as a crop."""
    name = row.get("crop", "")
    if not name:
        why = "it names no crop"
        is_doubtful = any(re.search(r"\d", text) for text in row.values())
    elif name.casefold() == "fallow":
        why, is_doubtful = "fallow land takes no water", False
    elif crops_named(name) or "planting" in row:
        return None
    elif _TOTAL.search(name):
        why = "it was taken for a total"
        # What else the label says may be a crop: `citrus total`, `choy sum`.
        is_doubtful = not _TOTAL_WORDS.issuperset(words(name))
    elif row.keys() == {"crop"} and _is_heading(name):
        why, is_doubtful = "it was taken for a heading or a footnote", False
    else:
        return None
    message = f"{place}: the row {', '.join(row.values())!r} was not used, as {why}."
    return Finding("plan-row-unused", message, "warning" if is_doubtful else "note")


def _is_heading(text: str) -> bool:
    said = words(text)
    names_group = not {"kharif", "rabi", "season", "crops", "perennials"}.isdisjoint(said)
    return is_note(text) or names_group or len(said) > 4
