"""`etmap et0`."""

from typing import Any

from etmap.cli.console import show_table
from etmap.cli.flags import with_flags
from etmap.settings.estimating import Et0Settings


@with_flags(Et0Settings, "stations")
def command(**given: Any) -> None:
    """Grass-reference ET0 in mm/day for each station and month or day."""
    from etmap.cli.readable import et0_lines
    from etmap.workflow.et0 import estimate_et0

    show_table(estimate_et0(**given), given.get("output"), et0_lines)
