"""`etmap water`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etmap.cli.console import progress_bar, say
from etmap.cli.flags import with_flags
from etmap.messages import aligned, counted, option
from etmap.settings.water import WaterSettings

if TYPE_CHECKING:
    from etmap.crops.study import WaterStudy

_MOST_ZONES = 12


@with_flags(WaterSettings, "stations", output="water")
def command(**given: Any) -> None:
    """Work out a cropping plan's irrigation need and canal duty.

    It does so over a region, at your own places, or else at each station.
    """
    from etmap.maps.irrigation.region import MOST_SITES
    from etmap.workflow.water import estimate_irrigation

    with progress_bar() as progress:
        study = estimate_irrigation(**given, progress=progress)
    lines = [*_crops(study), *_soil(study)]
    if not study.is_rainfed:
        lines += ["", *_peaks(study)]
    sys.stdout.write("\n".join(lines) + "\n")
    output = Path(given["output"])
    has_report = any(file.name == "report.html" for file in study.files)
    start = f" Open {output / 'report.html'} in a browser." if has_report else ""
    say(f"Wrote {counted(len(study.files), 'file')} to {output}.{start}")
    if len(study.places) > MOST_SITES:
        say(f"For site sheets, pick up to {MOST_SITES} places with {option('at')}.")


def _crops(study: "WaterStudy") -> Iterator[str]:
    """What was chosen for each crop, for the user to check."""
    where = study.subject if study.places.empty or study.has_total else study.main_zone
    yield f"Crops in {where}, in a {'dry' if study.dry_year else 'mean'} year:"
    crops = study.crops[study.crops["zone"] == study.main_zone]
    if study.has_total:
        crops = study.crops[study.crops["zone"].isin(study.peaks["zone"][:_MOST_ZONES])]
        crops = crops.assign(crop=crops["zone"] + ": " + crops["crop"])
    rows = [
        (
            crop.crop,
            f"{crop.share_percent:.3g} %",
            f"{crop.planting} - {crop.harvest}",
            f"{crop.days_ini}/{crop.days_dev}/{crop.days_mid}/{crop.days_late}",
            f"{crop.irrigation_mm:,.0f} mm",
            f"{crop.fao56_entry or 'none'} ({crop.stages_from})",
        )
        for crop in crops.itertuples()
    ]
    header = ("crop", "share", "season", "stage days", "net need", "FAO-56 entry (stages from)")
    yield from aligned([header, *rows])
    if height := study.assumptions.get("Height"):
        yield f"  The height was {height}."
    for crop in crops[crops["paddy_mm"] > 0].itertuples():
        yield (
            f"  {crop.crop} takes {crop.preparation_mm:g} mm for land preparation, "
            f"{crop.layer_mm:g} mm for the water layer and {crop.percolation_mm_day:g} mm/day for "
            "percolation."
        )


def _soil(study: "WaterStudy") -> Iterator[str]:
    """The balance of the zones whose crops were listed."""
    from etmap.export.water_client import headline_zones

    if study.soil is None:
        return
    crops = study.soil.summary
    crops = crops[crops["zone"].isin(headline_zones(study)[1][:_MOST_ZONES])]
    yield from ("", f"The soil, in the mean season. Irrigation: {study.watering}.")
    rows = [
        (
            f"{crop.zone}: {crop.crop}" if study.has_total else crop.crop,
            f"{crop.taw_mm:.0f} mm in {crop.root_m:g} m",
            f"{crop.irrigation_mm:,.0f} mm",
            f"{crop.irrigations:.3g}",
            f"{crop.drainage_mm:,.0f} mm",
            f"{crop.yield_loss_percent:.0f} %",
        )
        for crop in crops.itertuples()
    ]
    header = ("crop", "available water", "irrigation", "times", "drainage", "yield loss")
    yield from aligned([header, *rows])


def _peaks(study: "WaterStudy") -> Iterator[str]:
    from etmap.crops.decades import decade_label
    from etmap.crops.supply import supply_verdict
    from etmap.physics.calendar import MONTH_NAMES

    peaks, area = study.peaks, study.area_ha
    scheme = f", for {area:,.10g} ha" if area else ""
    delivery = f"an efficiency of {study.assumptions['Irrigation efficiency']}"
    if own := study.assumptions.get("Efficiency by crop"):
        delivery += f" ({own})"
    if study.conveyance:
        delivery += f" in the field and {study.assumptions['Conveyance efficiency']} in the canals"
    if hours := study.assumptions.get("Running time"):
        delivery += f", running {hours}"
    yield f"Peak duty at {delivery}{scheme}:"
    size = "peak_flow_m3_s" if study.has_total else "peak_duty_l_s_ha"
    shown = peaks.nlargest(_MOST_ZONES, size) if len(peaks) > _MOST_ZONES else peaks
    rows = []
    for peak in shown.itertuples():
        month = [f"{peak.peak_duty_l_s_ha:.2f} l/s/ha in {MONTH_NAMES[peak.peak_month - 1]}"]
        when = decade_label(peak.peak_decade_month, peak.peak_decade)
        decade = [f"ten-day peak {peak.peak_decade_duty_l_s_ha:.2f} l/s/ha, {when}"]
        if area:
            month.append(f"{peak.peak_flow_m3_s:,.3f} m³/s")
            decade.append(f"{peak.peak_decade_flow_m3_s:,.3f} m³/s")
        rows.append((peak.zone, *month, *decade, f"gross need {peak.annual_gross_mm:,.0f} mm/year"))
    yield from aligned(rows)
    if len(peaks) > len(shown):
        yield f"  These are the highest. peaks.csv has all {len(peaks):,}."
    if study.supply is not None:
        yield supply_verdict(study.supply)
    if not area:
        yield f"Add {option('area_ha')} for the flow and the volume."
