"""`etmap map`."""

from pathlib import Path
from typing import Any

from etmap.cli.console import progress_bar, say
from etmap.cli.flags import with_flags
from etmap.messages import counted
from etmap.settings.mapping import MapSettings


@with_flags(MapSettings, "stations", output="rasters")
def command(**given: Any) -> None:
    """Make monthly and annual ET0 maps."""
    from etmap.workflow.maps import make_maps

    with progress_bar() as progress:
        result = make_maps(**given, progress=progress)
    grid, output = result.grid, Path(given["output"])
    rasters = counted(len(result.layers), "raster")
    say(f"Wrote {rasters} of {grid.width} x {grid.height} cells to {output}")
    if "rasters_only" not in given:
        if result.accuracy and result.accuracy.stations:
            say(f"Leave-one-out error: {result.accuracy.rmse:.2f} mm/day (RMSE)")
        say(f"Open {output / 'et0.qgz'} in QGIS, or {output / 'report.html'} in a browser.")
