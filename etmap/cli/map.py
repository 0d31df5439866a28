"""`etmap map`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from etmap.cli.console import progress_bar, say
from etmap.cli.flags import with_flags
from etmap.messages import counted
from etmap.settings.mapping import MapSettings

if TYPE_CHECKING:
    from etmap.maps.job import MapJob
    from etmap.maps.source import Source


@with_flags(MapSettings, "stations", output="rasters")
def command(**given: Any) -> None:
    """Make monthly and annual ET0 maps, with rain and its balance where there is rain."""
    from etmap.workflow.maps import make_maps

    with progress_bar() as progress:
        result = make_maps(**given, progress=progress)
    grid, output = result.grid, Path(given["output"])
    rasters = counted(len(result.layers), "raster")
    say(f"Wrote {rasters} of {grid.width} x {grid.height} cells to {output}")
    if "rasters_only" not in given:
        for source in filter(None, (result.job.source, result.job.rain)):
            say(_level(result.job, source))
        project = next(file for file in result.files if file.suffix == ".qgz")
        say(f"Open {project} in QGIS, or {output / 'report.html'} in a browser.")


def _level(job: "MapJob", source: "Source") -> str:
    """A source's typical total, with the whole of its error."""
    total, half_width = job.typical(source)
    unit = "mm/year" if source.timeline.has_whole_year else "mm in all"
    text = f"{source.quantity.label} at a typical place: {total:,.0f} {unit}"
    if not (half_width >= 0 and total):
        return f"{text}."
    return f"{text}, within {half_width:,.0f} mm ({half_width / total:.0%}) nine times in ten."
