"""The pages of an irrigation study: its report, and a printable sheet for one place."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from etmap.crops.study import WaterStudy, of_zone
from etmap.export.figures.water import calendar_and_duty, climate_by_month
from etmap.export.report.page import embedded, write_page
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES

MOST_ZONES = 250  # in the report's table; the workbook has them all


def write_water_report(maps: Mapping[str, str], study: WaterStudy, path: Path) -> None:
    """Write the report. `maps` holds any maps to show, as embedded pictures by their caption."""
    zone = study.main_zone
    scheme = of_zone(study.scheme, zone)
    calendar = calendar_and_duty(study.seasons[zone], scheme["duty_l_s_ha"], study.efficiency)
    write_page(
        path,
        "water.html.jinja",
        study=study,
        peak=of_zone(study.peaks, zone).iloc[0],
        peaks=study.peaks.head(MOST_ZONES).to_dict("records"),
        crops=of_zone(study.crops, zone).to_dict("records"),
        decades=of_zone(study.decades, zone).to_dict("records"),
        months=scheme.merge(study.climate, on=["zone", "month"]).to_dict("records"),
        calendar=embedded(calendar),
        maps=maps,
        month_names=MONTH_NAMES,
    )


def write_site_sheet(place: pd.Series, study: WaterStudy, path: Path) -> None:
    """Write one page with a place's climate, ET0 and rain by month."""
    months = of_zone(study.climate, place["zone"])
    months = months.assign(deficit_mm=(months["et0_mm"] - months["effective_rain_mm"]).clip(0))
    values = months.drop(columns=["zone", "month"])
    totals = [name for name in values if name.endswith("_mm")]
    year = values.mul(DAYS_IN_MONTH, axis=0).sum(min_count=12) / DAYS_IN_MONTH.sum()
    year[totals] = values[totals].sum()
    write_page(
        path,
        "site.html.jinja",
        study=study,
        place=place,
        rows=dict(zip(MONTH_NAMES, values.to_dict("records"), strict=True)) | {"Year": year},
        chart=embedded(climate_by_month(months)),
    )
