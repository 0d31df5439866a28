"""`etmap interpolate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from etmap.cli import options
from etmap.cli.console import emit_table
from etmap.cli.reading import with_reading_options


@with_reading_options
def command(
    stations: options.Stations,
    at: Annotated[Path, Option(metavar="POINTS", help="A table or point layer of places.")],
    output: options.OutputFile = None,
    method: options.Method = "auto",
    model: options.Model = None,
    period: options.Period = None,
    each_year: options.EachYear = False,
    each_day: options.EachDay = False,
    interpolator: options.Interpolator = "idw",
    power: options.Power = 2,
    neighbors: options.Neighbors = 12,
    dem: options.Dem = None,
    max_distance: options.MaxDistance = None,
    overwrite: options.Overwrite = False,
    **reading: Any,
) -> None:
    """Print ET0 at your own places, such as farms and canal heads, as CSV."""
    settings = options.passed_on(locals())
    from etmap.workflow.interpolate import interpolate_at
    from etmap.workflow.stations import files_read

    del settings["output"], settings["overwrite"]
    inputs = files_read(stations, reading, at, model, dem)
    emit_table(interpolate_at(**settings), output, overwrite=overwrite, inputs=inputs)
