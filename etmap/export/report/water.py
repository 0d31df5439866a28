"""The pages of an irrigation study: its report, and a printable sheet for one place."""

from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path
from weakref import WeakKeyDictionary

import pandas as pd

from etmap.crops.decades import decade_label
from etmap.crops.study import WaterStudy, of_zone
from etmap.crops.supply import supply_verdict
from etmap.export.figures.canvas import png_of
from etmap.export.figures.maps import series_map
from etmap.export.figures.water import calendar_and_duty, climate_by_month
from etmap.export.report.page import Embedded, embedded, write_page
from etmap.export.water_client import client_notes, delivery_in_words, headline_zones
from etmap.maps.irrigation.cells import IrrigationMaps
from etmap.maps.summary import Summary
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES

MOST_ZONES = 250  # in the report's table; the workbook has them all
MOST_MAPS = 12
MOST_PLANS = 20  # zones whose crops the report lists
_CALENDARS: WeakKeyDictionary[WaterStudy, Future[bytes]] = WeakKeyDictionary()


def write_calendar(study: WaterStudy, path: Path) -> None:
    """Write the crop calendar and the duty curve as a PNG."""
    path.write_bytes(_calendar(study).result())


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
    zone, parts = headline_zones(study)
    parts_shown = parts[:MOST_PLANS]
    months = of_zone(study.scheme, zone).merge(study.climate, on=["zone", "month"])
    ten_day = of_zone(study.scheme_decades, zone).groupby("month")[["duty_l_s_ha", "flow_m3_s"]]
    months = months.join(ten_day.max().add_prefix("decade_"), on="month")
    write_page(
        path,
        "water.html.jinja",
        study=study,
        parts=parts,
        parts_shown=parts_shown,
        delivery=delivery_in_words(study),
        findings=client_notes(study.findings),
        peak=of_zone(study.peaks, zone).iloc[0],
        peaks=study.peaks.head(MOST_ZONES).to_dict("records"),
        crops=study.crops[study.crops["zone"].isin(parts_shown)].to_dict("records"),
        decades=study.decades[study.decades["zone"].isin(parts_shown)].to_dict("records"),
        months=months.to_dict("records"),
        calendar=Embedded(_calendar(study)),
        maps=maps,
        month_names=MONTH_NAMES,
        decade_label=decade_label,
        supply_verdict=supply_verdict,
    )


def _calendar(study: WaterStudy) -> Future[bytes]:
    """It is drawn once, for both its file and the report."""
    if study not in _CALENDARS:
        _CALENDARS[study] = png_of(calendar_and_duty(study), dpi=200)
    return _CALENDARS[study]


def write_site_sheet(place: pd.Series, study: WaterStudy, path: Path) -> None:
    """Write one page with a place's climate, ET0 and rain by month."""
    months = of_zone(study.climate, place["zone"])
    months = months.assign(deficit_mm=(months["et0_mm"] - months["effective_rain_mm"]).clip(0))
    values = months.drop(columns=["zone", "month"])
    totals = [name for name in values if name.endswith("_mm")]
    year = values.mul(DAYS_IN_MONTH, axis=0).sum(min_count=12) / DAYS_IN_MONTH.sum()
    year[totals] = values[totals].sum()
    if study.dry_year:  # no real year is dry in all its months
        year[[*totals, "et0_mm_day"]] = float("nan")
    write_page(
        path,
        "site.html.jinja",
        study=study,
        place=place,
        rows=dict(zip(MONTH_NAMES, values.to_dict("records"), strict=True)) | {"Year": year},
        chart=embedded(climate_by_month(months)),
    )
