"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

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
