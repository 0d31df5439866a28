"""`etmap init`."""

from typing import Any

from etmap.cli.console import say
from etmap.cli.flags import with_flags
from etmap.settings.mapping import InitSettings


@with_flags(InitSettings, "folder")
def command(**given: Any) -> None:
    """Copy the Colorado example and a job file that maps it."""
    from etmap.workflow.example import init_example

    job_file = init_example(**given)
    say(f'Wrote the example to {job_file.parent}. Map it with: etmap batch "{job_file}"')
