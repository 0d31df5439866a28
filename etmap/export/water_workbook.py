"""An irrigation study as one Excel workbook."""

from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from etmap import __version__
from etmap.crops.study import WaterStudy, of_zone
from etmap.physics.calendar import MONTH_NAMES

MOST_ROWS = 100_000  # of a sheet; a longer table is in its CSV file alone
_FORMATS = {
    "#,##0": ("volume_m3", "elevation"),
    "0.00": ("kc", "_used", "duty_l_s_ha", "et0_mm_day", "efficiency", "height"),
    "0.000": ("flow_m3_s", "lat", "lon"),
}


def write_water_workbook(study: WaterStudy, path: Path) -> None:
    """Write a summary with the duty curve, and each of the study's tables on a sheet."""
    tables = {
        "Peaks": study.peaks,
        "Scheme": study.scheme.assign(efficiency=study.efficiency),
        "Crops": study.crops,
        "Decades": study.decades,
        "Climate": study.climate,
        "Places": study.places,
    }
    kept = {name: table for name, table in tables.items() if 0 < len(table) <= MOST_ROWS}
    too_long = [name for name, table in tables.items() if len(table) > MOST_ROWS]
    as_text = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with path.open("wb") as file, xlsxwriter.Workbook(file, as_text) as book:
        # A fixed date, so that equal input gives equal bytes.
        book.set_properties({"author": study.author or "", "created": datetime(1980, 1, 1)})
        _write_summary(book, study, too_long)
        for name, table in kept.items():
            _write_table(book, name, table)


def _write_summary(book: Any, study: WaterStudy, too_long: list[str]) -> None:
    sheet, bold = book.add_worksheet("Summary"), book.add_format({"bold": True})
    sheet.set_column(0, 0, 22)
    sheet.set_column(1, 2, 14, book.add_format({"num_format": "#,##0"}))
    sheet.set_column(3, 3, 14, book.add_format({"num_format": "0.00"}))
    title = book.add_format({"bold": True, "font_size": 14})
    sheet.write_string(0, 0, f"Irrigation need: {study.subject}", title)
    facts = {"Zone shown here": study.main_zone, **study.assumptions}
    for row, (name, text) in enumerate(facts.items(), 2):
        sheet.write_string(row, 0, name, bold)
        sheet.write_string(row, 1, text)

    top = len(facts) + 3
    months = of_zone(study.scheme, study.main_zone)
    sheet.write_row(top, 0, ["Month", "Net mm", "Gross mm", "Duty l/s/ha"], bold)
    sheet.write_column(top + 1, 0, [name[:3] for name in MONTH_NAMES])
    for column, name in enumerate(("net_mm", "gross_mm", "duty_l_s_ha"), 1):
        sheet.write_column(top + 1, column, months[name])
    chart = book.add_chart({"type": "column"})
    labels, duty = (["Summary", top + 1, column, top + 12, column] for column in (0, 3))
    chart.add_series({"categories": labels, "values": duty, "gap": 30})
    heading = f"Duty in l/s/ha at {study.assumptions['Irrigation efficiency']} efficiency"
    chart.set_title({"name": heading, "name_font": {"size": 11}})
    chart.set_legend({"none": True})
    sheet.insert_chart(top, 5, chart, {"y_scale": 0.9})

    notes = [finding.message for finding in study.findings]
    notes += [f"The table {name} is too long for this workbook." for name in too_long]
    for row, note in enumerate([*notes, f"Made with etmap {__version__}."], top + 14):
        sheet.write_string(row, 0, note)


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
