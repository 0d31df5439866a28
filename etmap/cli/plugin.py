"""`etmap plugin`."""

from typing import Any

from etmap.cli.console import say
from etmap.cli.flags import with_flags
from etmap.settings.plugin import PluginSettings


@with_flags(PluginSettings, output="etmap_qgis.zip")
def command(**given: Any) -> None:
    """Write a QGIS plugin that runs this installation of etmap."""
    from etmap.workflow.plugin import write_plugin

    say(f"Wrote {write_plugin(**given)}")
    say("In QGIS, choose Plugins > Manage and Install Plugins > Install from ZIP.")
