"""`etmap interpolate`."""

from typing import Any

from etmap.cli.console import show_table
from etmap.cli.flags import with_flags
from etmap.settings.mapping import InterpolateSettings


@with_flags(InterpolateSettings, "stations")
def command(**given: Any) -> None:
    """ET0 at your own places, such as farms and canal heads."""
    from etmap.cli.readable import et0_lines
    from etmap.workflow.interpolate import interpolate_at

    show_table(interpolate_at(**given), given.get("output"), et0_lines)
