"""The pages of an irrigation study: its report, and a printable sheet for one place."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from weakref import WeakKeyDictionary

import pandas as pd

from etmap.crops.decades import decade_label
from etmap.crops.soil.tables import FAILED_CROP_PERCENT
from etmap.crops.study import WaterStudy, of_zone
from etmap.crops.supply import supply_verdict
from etmap.export.figures.drawing import drawn
from etmap.export.pictures import PAGE_DPI, report_png
from etmap.export.report.page import Embedded, write_page
from etmap.export.water_client import client_notes, delivery_in_words, headline_zones
from etmap.maps.irrigation.cells import IrrigationMaps
from etmap.maps.summary import Summary
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES

MOST_ZONES = 250  # in the report's table; the workbook has them all
MOST_MAPS = 12
MOST_PLANS = 20  # zones whose crops the report lists
MOST_IRRIGATIONS = 60  # of a season, in the report's schedule
_CALENDAR, _DEPLETION = "water.calendar_and_duty", "soil.depletion_curves"
_DRAWN: WeakKeyDictionary[WaterStudy, dict[str, Future[bytes]]] = WeakKeyDictionary()


def start_pictures(study: WaterStudy) -> None:
    """Have them drawn while the tables are written."""
    _drawn(study, _CALENDAR)
    if study.soil:
        _drawn(study, _DEPLETION)


def write_calendar(study: WaterStudy, path: Path) -> None:
    """Write the crop calendar and the duty curve as a PNG."""
    path.write_bytes(_drawn(study, _CALENDAR).result())


def write_depletion(study: WaterStudy, path: Path) -> None:
    """Write each crop's depletion curve as a PNG."""
    path.write_bytes(_drawn(study, _DEPLETION).result())


def write_region_report(
    study: WaterStudy, summary: Summary, maps: IrrigationMaps, path: Path
) -> None:
    """Write the report, with the first maps."""
    shown = maps.worth_showing
    pictures = {
        f"{each.label} ({each.unit})": Embedded(report_png(summary, each.name))
        for each in shown[:MOST_MAPS]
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
        calendar=Embedded(_drawn(study, _CALENDAR)),
        soil=_soil(study, parts_shown),
        maps=maps,
        month_names=MONTH_NAMES,
        decade_label=decade_label,
        supply_verdict=supply_verdict,
    )


def _soil(study: WaterStudy, zones: Sequence[str]) -> dict[str, object] | None:
    """What the report shows of some zones' soil. The schedule is of the seasons in the picture."""
    if study.soil is None:
        return None
    summary, course = study.soil.summary, study.soil.course
    summary = summary[summary["zone"].isin(zones)]
    if summary.empty:
        return None
    shown = course.loc[course["zone"].isin(zones), ["zone", "crop", "year"]].drop_duplicates()
    schedule = study.soil.schedule.merge(shown)
    return {
        "crops": summary.to_dict("records"),
        "has_years": bool(summary["seasons"].any()),
        "has_leaching": bool(summary["leaching_mm"].any()),
        "failed_percent": FAILED_CROP_PERCENT,
        "picture": Embedded(_drawn(study, _DEPLETION)),
        "schedules": [
            (zone, crop, rows.head(MOST_IRRIGATIONS).to_dict("records"), len(rows))
            for (zone, crop), rows in schedule.groupby(["zone", "crop"], sort=False)
        ],
    }


def _drawn(study: WaterStudy, figure: str) -> Future[bytes]:
    """It is drawn once, for both its file and the report."""
    pictures = _DRAWN.setdefault(study, {})
    if figure not in pictures:
        pictures[figure] = drawn(figure, study, dpi=200)
    return pictures[figure]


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
        chart=Embedded(drawn("water.climate_by_month", months, dpi=PAGE_DPI)),
    )
