"""The zip of the QGIS plugin."""

import json
import os
import sys
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from etmap import __version__
from etmap.export.folder import staged_file
from etmap.qgis_plugin.interpreter import spare_pip_wheel
from etmap.settings.base import with_keywords
from etmap.settings.plugin import PluginSettings
from etmap.workflow.plugin.toolbox import described_tools
from etmap.workflow.plugin.wheel import WHEEL_NAME, own_wheel, unpublished_wheels, zipped

_PACKAGE = "etmap_qgis"  # not etmap, which QGIS's own Python may also hold
_CODE = Path(__file__).parents[2] / "qgis_plugin"
# The plugin clears QGIS's values of these, and an installation may need its own.
_KEPT_VARIABLES = ("PYTHONPATH", "PROJ_DATA", "PROJ_LIB", "GDAL_DATA", "LD_LIBRARY_PATH")
_METADATA = f"""\
[general]
name=etmap
version={__version__}
description=Reference evapotranspiration (ET0) and crop water from weather-station records
about=Adds etmap's tools to the Processing Toolbox. At first use it offers to download the Python
    packages that etmap needs (NumPy, pandas, rasterio and others) into the QGIS profile.
author=The etmap developers
qgisMinimumVersion=3.22
qgisMaximumVersion=4.99
hasProcessingProvider=yes
category=Analysis
tags=evapotranspiration,irrigation,FAO-56,climate,interpolation
icon=icon.svg
"""


@with_keywords(PluginSettings, "output")
def write_plugin(settings: PluginSettings) -> Path:
    """Write the QGIS plugin, which carries etmap to any computer, and give the zip's path."""
    manifest = {"version": __version__, "made_by": _this_installation(), **described_tools()}
    files = {
        **{path.name: path.read_bytes() for path in _CODE.glob("[!.]*.*")},
        "manifest.json": json.dumps(manifest, indent=1).encode(),
        "metadata.txt": _METADATA.encode(),
        "LICENSE": (
            distribution("etmap").read_text("licenses/LICENSE") or "MIT License\n"
        ).encode(),
        WHEEL_NAME: own_wheel(),
        **unpublished_wheels(),
    }
    if pip := spare_pip_wheel():  # for a QGIS whose Python has none, as on Debian
        files[pip.name] = pip.read_bytes()
    with staged_file(settings.output, overwrite=settings.overwrite, inputs=()) as path:
        path.write_bytes(zipped({f"{_PACKAGE}/{name}": data for name, data in files.items()}))
    return settings.output


def _this_installation() -> dict[str, Any]:
    """Where this etmap is. The plugin uses it if it is there, and then needs no setup."""
    return {
        "python": _without_home(sys.executable),
        "package": _without_home(str(_CODE.parent)),
        "variables": {
            name: [_without_home(path) for path in os.environ[name].split(os.pathsep)]
            for name in _KEPT_VARIABLES
            if name in os.environ
        },
    }


def _without_home(path: str) -> str:
    """The path with ~ for the home folder, whose name is the user's."""
    if Path(path).is_relative_to(Path.home()):
        return str("~" / Path(path).relative_to(Path.home()))
    return path
