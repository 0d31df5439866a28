"""The zip of the QGIS plugin."""

import json
import os
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from etmap import __version__
from etmap.export.folder import staged_file
from etmap.settings.base import with_keywords
from etmap.settings.plugin import PluginSettings
from etmap.workflow.plugin.toolbox import described_tools

_PACKAGE = "etmap_qgis"  # not etmap, which QGIS's own Python may also hold
_CODE = Path(__file__).parents[2] / "qgis_plugin"
# The plugin clears QGIS's values of these, and an installation may need its own.
_KEPT_VARIABLES = ("PYTHONPATH", "PROJ_DATA", "PROJ_LIB", "GDAL_DATA", "LD_LIBRARY_PATH")
_METADATA = f"""\
[general]
name=etmap
version={__version__}
description=Reference evapotranspiration (ET0) and crop water from weather-station records
about=Adds etmap's tools to the Processing Toolbox. It runs the etmap program, which is installed
    outside QGIS and which made this plugin.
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
    """Write a QGIS plugin that runs this installation of etmap, and give the zip's path."""
    manifest = {
        "version": __version__,
        "python": sys.executable,
        "environment": {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ},
        **described_tools(),
    }
    contents = {
        **{path.name: path.read_text("utf-8") for path in sorted(_CODE.glob("[!.]*.*"))},
        "manifest.json": json.dumps(manifest, indent=1),
        "metadata.txt": _METADATA,
        "LICENSE": distribution("etmap").read_text("licenses/LICENSE") or "MIT License\n",
    }
    with (
        staged_file(settings.output, overwrite=settings.overwrite, inputs=()) as path,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, text in contents.items():
            archive.writestr(f"{_PACKAGE}/{name}", text)
    return settings.output
