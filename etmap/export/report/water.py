"""The pages of an irrigation study: its report, and a printable sheet for one place."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from etmap.crops.study import WaterStudy, of_zone
from etmap.export.figures.maps import series_map
from etmap.export.figures.water import calendar_and_duty, climate_by_month
from etmap.export.report.page import Embedded, embedded, write_page
from etmap.maps.irrigation.region import IrrigationMaps
from etmap.maps.summary import Summary
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES

MOST_ZONES = 250  # in the report's table; the workbook has them all
MOST_MAPS = 12


def write_region_report(
    study: WaterStudy, summary: Summary, maps: IrrigationMaps, path: Path
) -> None:
    """Write the report, with the maps of the peak duty and of the first crops."""
    pictures = {
        f"{each.label} ({each.unit})": embedded(series_map(summary, each.name, captioned=False))
        for each in maps.quantities[:MOST_MAPS]
    }
    write_water_report(study, path, pictures)


def write_water_report(
    study: WaterStudy, path: Path, maps: Mapping[str, Embedded] | None = None
) -> None:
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
