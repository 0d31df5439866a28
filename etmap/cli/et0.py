"""`etmap et0`."""

from typing import Any

from etmap.cli.console import emit_table
from etmap.cli.options import Method, Model, OutputFile, Overwrite, Stations
from etmap.cli.reading import with_reading_options


@with_reading_options
def command(
    stations: Stations,
    method: Method = "auto",
    model: Model = None,
    output: OutputFile = None,
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Grass-reference ET0 in mm/day for each station and month or day, as CSV."""
    from etmap.workflow.et0 import estimate_et0
    from etmap.workflow.stations import files_read

    table = estimate_et0(stations, method=method, model=model, **reading)
    emit_table(table, output, overwrite=overwrite, inputs=files_read(stations, reading, model))
