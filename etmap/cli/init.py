"""`etmap init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from etmap.cli import options
from etmap.cli.console import say


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to put the example.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Copy the Colorado example and a job file that maps it."""
    from etmap.workflow.example import init_example

    job_file = init_example(folder, overwrite=overwrite)
    say(f'Wrote the example to {folder}. Map it with: etmap batch "{job_file}"')
