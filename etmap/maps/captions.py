"""The words around a map, which the pictures, the report and the QGIS layout share."""

import re

from etmap import __version__
from etmap.maps.job import MapJob
from etmap.maps.summary import Summary
from etmap.messages import counted, percent, sentence, subscripted
from etmap.methods import Method, potential_method
from etmap.quantities import ET0


def potential_formula(job: MapJob) -> Method | None:
    """The job's method, if that gives no grass-reference ET0."""
    return potential_method(job.notes.get("METHOD", ""))


def named_truly(job: MapJob, text: str) -> str:
    """A quantity's meaning, with what the job's method gives in the place of ET0's."""
    formula = potential_formula(job)
    return text.replace(ET0.meaning, formula.meaning) if formula else text


def subtitle(job: MapJob, series: str) -> str:
    """What a series shows, and for when: `Annual grass reference evapotranspiration, 1991-2020`."""
    first, timeline = job.series[series][0], job.source.timeline
    what = first.quantity.meaning
    if first.kind == "total":
        what = f"{timeline.total_name} {what}"
    elif first.kind == "step":
        what += f" by {timeline.step}"
    if first.kind != "single" and first.quantity.label.lower() not in what.lower():
        what = what.replace(
            first.quantity.meaning, f"{first.quantity.meaning} ({first.quantity.label})"
        )
    what = named_truly(job, what)
    years = {layer.start.year for layer in job.series[series] if layer.start}
    mean = "mean of " if len(years) > 1 and timeline.step == "month" else ""
    dated = job.period and not first.quantity.about_trust and not re.search(r"\d{4}", what)
    return subscripted(sentence(f"{what}, {mean}{job.period}" if dated else what))


def source_line(job: MapJob) -> str:
    """Where the values come from and how, in what cells, and who made the map."""
    count = len(job.stations.network.stations) if job.stations else 0
    origin = f"{counted(count, 'station')}; " if count else ""
    author = f" by {job.presentation.author}" if job.presentation.author else ""
    method = job.source.summary
    return (
        f"Source: {origin}{method}. Cells of {cell_size(job)}. "
        f"Made{author} with etmap {__version__}."
    )


def cell_size(job: MapJob) -> str:
    """`0.01°` or `2 km`."""
    grid = job.area.grid
    return f"{grid.cell:.4g}°" if grid.crs.is_geographic else f"{grid.cell_km:.4g} km"


def cautions(summary: Summary) -> dict[str, str]:
    """What a reader of the main map must know, though they see nothing else, by its subject."""
    job, said = summary.job, {}
    share = job.review.world_share
    if share > 0.5 and job.stations:
        said["world"] = (
            f"{percent(share)} of this map is far from any station, so it depends on the world "
            "climate."
        )
    elif share > 0.5:
        said["world"] = "This map rests on the world climate, and on no local station."
    if formula := potential_formula(job):
        said["method"] = formula.caution
    if warming := job.notes.get("WARMING"):
        said["warming"] = f"This is a scenario: the air's temperature is changed by {warming}."
    if summary.is_flat and summary.total_spread:
        low, high, error = summary.total_spread
        unit = summary.scales[job.total_series].unit
        digits = int(error < 5) + int(error < 0.5)
        said["flat"] = f"The map is flat: about {(low + high) / 2:,.{digits}f} {unit} everywhere."
        if gap := round(high - low, digits):
            said["flat"] += f" It varies by {gap:,.{digits}f} {unit}, far less than its error."
    return said
