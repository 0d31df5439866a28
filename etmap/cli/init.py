"""`etmap init`."""

from typing import Any

from etmap.cli.console import say
from etmap.cli.flags import with_flags
from etmap.settings.batch import InitSettings


@with_flags(InitSettings, "folder")
def command(**given: Any) -> None:
    """Copy the Colorado example and a job file that maps it."""
    from etmap.workflow.example import MADE_UP_FILES, init_example

    written = init_example(**given)
    if given.get("made_up"):
        say(f"Wrote {' and '.join(MADE_UP_FILES)} to {written}. They are only for practice.")
    else:
        say(
            f'Wrote the example to {written.parent.resolve()}. Map it with: etmap batch "{written}"'
        )
