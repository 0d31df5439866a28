"""`etmap batch`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from etmap.cli.console import progress_bar, say


def command(
    jobs: Annotated[Path, Argument(metavar="JOBS.toml", help="The job file.")],
    workers: Annotated[int | None, Option(metavar="N", help="Run in N local processes.")] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on a Dask cluster that sees the same files."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Also replace results that were edited since.")
    ] = False,
) -> None:
    """Run many map jobs, skipping those that are up to date. Prints a JSON summary."""
    from etmap.workflow.batch.run import run_batch

    with progress_bar() as progress:
        summary = run_batch(
            jobs, workers=workers, scheduler=scheduler, overwrite=overwrite, progress=progress
        )
    echo(json.dumps(summary.to_json(), indent=2))
    say(", ".join(f"{count} {status}" for status, count in summary.counts.items()))
    for job in summary.jobs:
        if job.error:
            say(f"error: {job.name}: {job.error}")
    raise Exit(1 if summary.counts["failed"] else 0)
