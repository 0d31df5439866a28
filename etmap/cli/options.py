"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Stations = Annotated[
    list[str],
    Argument(metavar="STATIONS...", help="Station files, folders or zips.", show_default=False),
]
Method = Annotated[
    str, Option(help="auto, penman-monteith, boosted, hargreaves, pmt or given.", metavar="NAME")
]
Model = Annotated[
    Path | None, Option(help="A model from `etmap train`, in place of the bundled one.")
]
OutputFile = Annotated[
    Path | None, Option("--output", "-o", help="Write the CSV here instead of to stdout.")
]
OutputFolder = Annotated[Path, Option("--output", "-o", help="Folder for the results.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Period = Annotated[
    str | None,
    Option(metavar="SPAN", help="Years of a series (1991-2020), or days (2024-07-01/2024-07-07)."),
]
EachYear = Annotated[bool, Option("--each-year", help="Every month of every year, not normals.")]
EachDay = Annotated[bool, Option("--each-day", help="Every day of a daily record, not normals.")]
Interpolator = Annotated[str, Option(metavar="NAME", help="idw, idw-elevation, kriging or auto.")]
Power = Annotated[float, Option(help="IDW's power of distance.")]
Neighbors = Annotated[int, Option(help="How many of the nearest stations IDW uses.")]
Dem = Annotated[
    Path | None, Option(metavar="FILE", help="An elevation raster, in place of the bundled one.")
]
MaxDistance = Annotated[
    str | None, Option(metavar="KM", help="Give no value farther than this from a station.")
]
DEFAULT_MAP_FOLDER = Path("rasters")


def passed_on(arguments: dict[str, Any]) -> dict[str, Any]:
    """A command's arguments as keywords for its workflow function, which has the same names."""
    return {name: value for name, value in arguments.items() if name != "reading"} | dict(
        arguments["reading"]
    )
