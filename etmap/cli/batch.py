"""`etmap batch`."""

import json
from typing import Any

from typer import Exit, echo

from etmap.cli.console import progress_bar, say
from etmap.cli.flags import with_flags
from etmap.settings.batch import BatchSettings


@with_flags(BatchSettings, "job_file")
def command(**given: Any) -> None:
    """Run many map jobs, skipping those that are up to date. Prints a JSON summary."""
    from etmap.workflow.batch.run import run_batch

    with progress_bar() as progress:
        summary = run_batch(**given, progress=progress)
    echo(json.dumps(summary.to_json(), indent=2))
    say(", ".join(f"{count} {status}" for status, count in summary.counts.items()))
    for job in summary.jobs:
        if job.error:
            say(f"error: {job.name}: {job.error}")
    raise Exit(1 if summary.counts["failed"] else 0)
