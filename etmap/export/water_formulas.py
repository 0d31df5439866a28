"""A worksheet of each crop's need through the year, from which formulas give duty and flow.

Every formula is stored with its result, for programs that do not calculate.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from etmap.arrays import Array
from etmap.crops.decades import DAYS_IN_DECADE, decade_label
from etmap.crops.study import WaterStudy, of_zone
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES

# Rows count from 1, as in formulas. The periods stand to the right of the columns A to C.
_EFFICIENCY, _CONVEYANCE, _HOURS = "$B$3", "$B$4", "$B$5"
_DAYS_ROW = 8
_FIRST_PERIOD = 3
_NEGLIGIBLE_MM = 1e-3


@dataclass(frozen=True)
class _CropRow:
    """Water that is lost at one efficiency: a crop's need, or a paddy's percolation."""

    name: str
    share: float
    efficiency: float | None  # None for the scheme's
    net_mm: Array  # by period, on the crop's own land


@dataclass(frozen=True)
class ZoneRows:
    """Where a zone's results stand on the sheet."""

    area: int
    net: int
    gross: int
    duty: int


class NeedSheet:
    """A block of rows for each zone, with a column for each month or ten-day period.

    The sheet by month has the cells that a user may change. The one by ten days is given that as
    `monthly`, and takes its inputs from there.
    """

    def __init__(self, book: Any, study: WaterStudy, monthly: "NeedSheet | None" = None) -> None:
        self._book, self._study, self._monthly = book, study, monthly
        self._sheet = book.add_worksheet("By ten days" if monthly else "By month")
        self.inputs: list[str] = []  # their addresses, in the order in which they were written
        if monthly:
            self._results, self._days = study.scheme_decades, DAYS_IN_DECADE
            self._periods = [decade_label(month, n) for month in range(1, 13) for n in (1, 2, 3)]
        else:
            self._results, self._days = study.scheme, DAYS_IN_MONTH
            self._periods = [month[:3] for month in MONTH_NAMES]
        self._row = _DAYS_ROW  # the last that was written
        self._write_inputs()

    def add_zone(self, zone: str) -> ZoneRows:
        """Write a zone's crops, and its results as formulas of them."""
        study, results = self._study, of_zone(self._results, zone)
        crops = list(self._crop_rows(zone))
        area = self._start_block(zone, "Net need on the crop's land, mm")
        self._sheet.write_row(self._row - 1, 1, ["Share", "Efficiency"], self._heading)
        area_ha = self._area_of(zone)
        self._write_input(f"B{area}", area_ha if area_ha > 0 else 0, "#,##0;;")
        first = self._row + 1
        net = gross = np.zeros(len(self._days))
        for crop in crops:
            row = self._add_values(crop.name, crop.net_mm)
            self._write_input(f"B{row}", crop.share, "0.0%")
            if crop.efficiency is None:
                style = self._style("0%")
                self._sheet.write_formula(row - 1, 2, _EFFICIENCY, style, study.efficiency)
            else:
                self._write_input(f"C{row}", crop.efficiency, "0%")
            net = net + crop.share * crop.net_mm
            gross = gross + crop.share * crop.net_mm / (crop.efficiency or study.efficiency)
        shares, efficiencies = (f"${column}${first}:${column}${self._row}" for column in "BC")
        needs = f"@{first}:@{self._row}"
        formulas = (
            f"SUMPRODUCT({shares},{needs})",
            f"SUMPRODUCT({shares},{needs}/{efficiencies})/{_CONVEYANCE}",
        )
        return self._add_results(results, area, formulas, (net, gross / (study.conveyance or 1)))

    def add_total(self, total: str, zones: dict[str, ZoneRows]) -> ZoneRows:
        """Write the headworks, as formulas of the zones above it."""
        area, area_ha = self._start_block(total, "All the zones together"), self._area_of(total)
        areas = "+".join(f"$B${rows.area}" for rows in zones.values())
        self._sheet.write_formula(area - 1, 1, areas, self._style("#,##0"), area_ha)
        net = "+".join(f"$B${rows.area}*@{rows.net}" for rows in zones.values())
        gross = "+".join(f"$B${rows.area}*@{rows.gross}" for rows in zones.values())
        depths = sum(
            self._area_of(zone) * of_zone(self._results, zone)[["net_mm", "gross_mm"]].to_numpy()
            for zone in zones
        )
        formulas = (f"({net})/$B${area}", f"({gross})/$B${area}")
        means = list(np.transpose(depths) / area_ha)
        return self._add_results(of_zone(self._results, total), area, formulas, means)

    def cells(self, row: int = _DAYS_ROW - 1) -> list[object]:
        """A row's periods as a chart refers to them. By default, these are their names."""
        last = _FIRST_PERIOD + len(self._periods) - 1
        return [self._sheet.name, row - 1, _FIRST_PERIOD, row - 1, last]

    def _write_inputs(self) -> None:
        sheet, study = self._sheet, self._study
        sheet.set_column(0, 0, 36)
        sheet.set_column(1, 2, 10)
        sheet.set_column(_FIRST_PERIOD, _FIRST_PERIOD + len(self._periods), 9)
        sheet.set_landscape()
        sheet.fit_to_pages(len(self._periods) // 12, 0)
        sheet.repeat_columns(0, 0)
        sheet.freeze_panes(_DAYS_ROW - 1, 1)
        advice = "Change a yellow cell on the sheet By month, and the duty and flow follow."
        if study.dry_year:
            advice += " In a dry year the periods do not add up; Peaks has the whole year."
        sheet.write_string(0, 0, advice)
        inputs = {
            "Field efficiency" if study.conveyance else "Efficiency": (study.efficiency, "0%"),
            "Conveyance efficiency": (study.conveyance or 1, "0%"),
            "Hours of running a day": (study.hours, "General"),
        }
        for row, (name, (value, shown)) in enumerate(inputs.items(), 2):
            sheet.write_string(row, 0, name)
            self._write_input(f"B{row + 1}", value, shown)
        sheet.write_row(_DAYS_ROW - 2, _FIRST_PERIOD, self._periods, self._heading)
        sheet.write_string(_DAYS_ROW - 1, 0, "Days")
        sheet.write_row(_DAYS_ROW - 1, _FIRST_PERIOD, self._days.tolist())

    def _crop_rows(self, zone: str) -> Iterator[_CropRow]:
        decades = of_zone(self._study.decades, zone)
        for season in self._study.seasons[zone]:
            rows = decades[decades["crop"] == season.crop]
            net = rows["irrigation_mm"].to_numpy()
            period = rows["month"].to_numpy() - 1
            if len(self._periods) > 12:
                period = 3 * period + rows["decade"].to_numpy() - 1
            to_periods = np.eye(len(self._periods))[:, period] * rows["land_share"].to_numpy()
            if not (self._study.conveyance and season.paddy and season.paddy.percolation_mm_day):
                yield _CropRow(season.crop, season.share, season.efficiency, to_periods @ net)
                continue
            # Percolation is the field's loss, so the field's efficiency does not apply to it.
            percolated = rows["percolation_mm"].to_numpy()
            rest = to_periods @ (net - percolated)
            yield _CropRow(
                f"{season.crop}, less percolation", season.share, season.efficiency, rest
            )
            yield _CropRow(f"{season.crop}, percolation", season.share, 1, to_periods @ percolated)

    def _add_results(
        self, results: pd.DataFrame, area: int, formulas: tuple[str, str], sums: Sequence[Array]
    ) -> ZoneRows:
        """Write the rows that follow from the net and the gross need, given as sums of parts."""
        net, gross = formulas
        # The parts of a scheme do not all have their dry year at once.
        rest_net = results["net_mm"].to_numpy() - sums[0]
        rest_gross = results["gross_mm"].to_numpy() - sums[1]
        if np.abs([rest_net, rest_gross]).max() > _NEGLIGIBLE_MM:
            efficiency = self._study.efficiency * (self._study.conveyance or 1)
            net += f"+@{self._add_values('Dry-year adjustment, net mm', rest_net)}"
            row = self._add_values("The same for gross, before losses", rest_gross * efficiency)
            gross += f"+@{row}/{_EFFICIENCY}/{_CONVEYANCE}"
        net_row = self._add_formulas("Net need of the zone, mm", net, results["net_mm"], "0")
        gross_row = self._add_formulas("Gross need, mm", gross, results["gross_mm"], "0")
        # 1 mm on a hectare is 10,000 litres.
        duty = f"@{gross_row}*10000/(@${_DAYS_ROW}*{_HOURS}*3600)"
        duty_row = self._add_formulas("Duty, l/s/ha", duty, results["duty_l_s_ha"], "0.00")
        flow = f'IF($B${area}>0,@{duty_row}*$B${area}/1000,"")'
        self._add_formulas("Flow, m³/s", flow, results["flow_m3_s"], "0.000")
        return ZoneRows(area, net_row, gross_row, duty_row)

    def _start_block(self, zone: str, heading: str) -> int:
        """Write a zone's headings, and return the row for its area."""
        top = self._row + 1
        self._sheet.write_string(top, 0, zone, self._style("General", bold=True, font_size=13))
        self._sheet.write_string(top + 1, 0, "Area, ha")
        self._sheet.write_row(top + 2, 0, [heading, "", "", *self._periods], self._heading)
        self._sheet.write_string(top + 2, 0, heading, self._style("General", bold=True, bottom=1))
        self._row = top + 3
        return top + 2

    def _add_values(self, name: str, values: Array) -> int:
        self._sheet.write_string(self._row, 0, name)
        self._sheet.write_row(self._row, _FIRST_PERIOD, values.tolist(), self._style("0"))
        self._row += 1
        return self._row

    def _add_formulas(self, name: str, formula: str, results: pd.Series, shown: str) -> int:
        """Write a formula under each period. In it, `@` stands for that period's column."""
        style = self._style(shown, bold=True)
        self._sheet.write_string(self._row, 0, name, style)
        for column, result in enumerate(results, _FIRST_PERIOD):
            here = formula.replace("@", xl_col_to_name(column))
            stored = "" if pd.isna(result) else result
            self._sheet.write_formula(self._row, column, here, style, stored)
        self._row += 1
        return self._row

    def _area_of(self, zone: str) -> float:
        return float(of_zone(self._study.peaks, zone)["area_ha"].iloc[0])

    @property
    def _heading(self) -> Any:
        return self._style("General", bold=True, bottom=1, align="right")

    def _write_input(self, address: str, value: float, shown: str) -> None:
        if self._monthly:
            source = self._monthly.inputs[len(self.inputs)]
            self._sheet.write_formula(address, source, self._style(shown), value)
        else:
            self._sheet.write_number(address, value, self._style(shown, bg_color="#fff2cc"))
        self.inputs.append(f"'{self._sheet.name}'!{address}")

    def _style(self, shown: str, **more: object) -> Any:
        return self._book.add_format({"num_format": shown, **more})
