"""The QGIS plugin, which `etmap plugin` packs into a zip.

It runs in QGIS's own Python (3.9 or later), whose GDAL and pandas must never meet etmap's.
So it imports nothing of etmap, and runs the command line in another process.
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    """What QGIS calls to load the plugin. `qgis_process` has no `iface`, and none is needed."""
    from .provider import Plugin

    return Plugin()
