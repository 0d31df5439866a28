"""An irrigation study as one Excel workbook."""

import textwrap
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from etmap import __version__
from etmap.crops.study import WaterStudy, of_zone
from etmap.crops.supply import supply_verdict
from etmap.export.water_client import client_notes, headline_zones
from etmap.export.water_formulas import NeedSheet, ZoneRows

MOST_ROWS = 100_000  # of a sheet; a longer table is in its CSV file alone
MOST_BLOCKS = 20  # of separate zones; of more, only the main one gets formulas
MOST_COMMANDS = 400  # with more, their total passes Excel's limit on a formula's length
_TEXT_WIDTH = 80
_FORMATS = {
    "#,##0": ("volume_m3", "elevation", "area_ha", "served_ha"),
    "0.00": (
        "kc",
        "_used",
        "duty_l_s_ha",
        "et0_mm_day",
        "efficiency",
        "height",
        "_share",
        "root_m",
        "depletion",
        "ky",
    ),
    "0.000": ("_m3_s", "lat", "lon"),
}


def write_water_workbook(study: WaterStudy, path: Path) -> None:
    """Write a summary, the need with its formulas, and each of the study's tables on a sheet."""
    tables = {
        "Peaks": study.peaks,
        "Scheme": study.scheme.assign(efficiency=study.efficiency),
        "Scheme decades": study.scheme_decades,
        "Supply": pd.DataFrame(study.supply),
        "Members": pd.DataFrame(study.members),
        "Crops": study.crops,
        "Decades": study.decades,
        "Soil": study.soil.summary.drop(columns=["is_usual_ky", "years"])
        if study.soil
        else pd.DataFrame(),
        "Balance": pd.DataFrame(study.balance),
        "Schedule": pd.DataFrame(study.schedule),
        "Climate": study.climate,
        "Places": study.places,
    }
    kept = {name: table for name, table in tables.items() if 0 < len(table) <= MOST_ROWS}
    too_long = [name for name, table in tables.items() if len(table) > MOST_ROWS]
    as_text = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, as_text) as book:
        # A fixed date, so that equal input gives equal bytes.
        book.set_properties({"author": study.author or "", "created": datetime(1980, 1, 1)})
        summary = book.add_worksheet("Summary")
        chart = None
        if len(headline_zones(study)[1]) <= MOST_COMMANDS:
            chart = _write_formulas(book, study)
        else:
            too_long += ["By month", "By ten days"]
        _write_summary(book, summary, study, chart, too_long)
        for name, table in kept.items():
            _write_table(book, name, table)


def _write_formulas(book: Any, study: WaterStudy) -> Any:
    """Write the sheets by month and by ten days, and return a chart of the duty."""
    monthly = NeedSheet(book, study)
    _write_zones(monthly, study)
    ten_day = NeedSheet(book, study, monthly)
    duty = ten_day.cells(_write_zones(ten_day, study).duty)
    chart = book.add_chart({"type": "column"})
    chart.add_series({"categories": ten_day.cells(), "values": duty, "gap": 30})
    chart.set_title({"name": "Duty in l/s/ha, by ten days", "name_font": {"size": 11}})
    chart.set_legend({"none": True})
    return chart


def _write_zones(sheet: NeedSheet, study: WaterStudy) -> ZoneRows:
    """Write the zones' blocks, and return that of the zone that stands for the study."""
    main, parts = headline_zones(study)
    if not study.has_total:
        rows = sheet.add_zone(main)
        if len(study.peaks) <= MOST_BLOCKS:
            for zone in study.peaks["zone"][study.peaks["zone"] != main]:
                sheet.add_zone(zone)
        return rows
    return sheet.add_total(main, {zone: sheet.add_zone(zone) for zone in parts})


def _write_summary(
    book: Any, sheet: Any, study: WaterStudy, chart: Any, too_long: list[str]
) -> None:
    bold = book.add_format({"bold": True, "valign": "top"})
    sheet.set_column(0, 0, 28)
    sheet.set_column(1, 1, _TEXT_WIDTH, book.add_format({"text_wrap": True, "valign": "top"}))
    sheet.fit_to_pages(1, 0)
    title = book.add_format({"bold": True, "font_size": 14})
    sheet.write_string(0, 0, f"Irrigation need: {study.subject}", title)
    zone, _ = headline_zones(study)
    peak = of_zone(study.peaks, zone).iloc[0]
    facts = {"Zone shown here": zone}
    for name, column in {"Ten-day peak": "peak_decade", "Monthly peak": "peak"}.items():
        facts[name] = f"{peak[f'{column}_duty_l_s_ha']:.2f} l/s/ha"
        if peak["area_ha"] > 0:
            facts[name] += f", or {peak[f'{column}_flow_m3_s']:,.3f} m³/s"
    if study.supply is not None:
        facts["Supply"] = supply_verdict(study.supply)
    facts |= study.assumptions
    for row, (name, text) in enumerate(facts.items(), 2):
        sheet.write_string(row, 0, name, bold)
        _write_wrapped(sheet, row, text)

    top = len(facts) + 3
    if chart:
        sheet.insert_chart(top, 0, chart, {"x_scale": 1.55})
    notes = [finding.message for finding in client_notes(study.findings)]
    notes += [f"The table {name} is too long for this workbook." for name in too_long]
    notes.append(f"Made with etmap {__version__}. The figures above the chart are not formulas.")
    sheet.write_string(top + 16, 0, "Notes", bold)
    for row, note in enumerate(notes, top + 16):
        _write_wrapped(sheet, row, note)


def _write_wrapped(sheet: Any, row: int, text: str) -> None:
    """LibreOffice does not make a row higher for its text as it opens a file."""
    sheet.write_string(row, 1, text)
    sheet.set_row(row, 15 * max(len(textwrap.wrap(text, _TEXT_WIDTH)), 1))


def _write_table(book: Any, name: str, table: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    sheet.write_row(0, 0, table.columns, book.add_format({"bold": True, "bottom": 1}))
    for at, (header, column) in enumerate(table.items()):
        width, style = len(header), None
        if pd.api.types.is_float_dtype(column):
            shown = next((form for form, ends in _FORMATS.items() if header.endswith(ends)), "0.0")
            column, style = column.astype(float).round(5), book.add_format({"num_format": shown})
        write = sheet.write_number
        if not pd.api.types.is_numeric_dtype(column):
            width, write = max(width, min(column.str.len().max(), 40)), sheet.write_string
        sheet.set_column(at, at, max(width, 6) + 3, style)
        for row, value in enumerate(column.tolist(), 1):
            if not pd.isna(value):
                write(row, at, value)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
