"""Options of the QGIS plugin's zip."""

from pathlib import Path

from pydantic import field_validator

from etmap.settings.base import REQUIRED, Settings, declare


class PluginSettings(Settings):
    """The options of `write_plugin`."""

    output: Path = declare(REQUIRED, "The zip to write.", metavar="FILE", main=True)
    overwrite: bool = declare(False, "Replace an earlier zip.", main=True)

    @field_validator("output")
    @classmethod
    def _installable(cls, path: Path) -> Path:
        if path.suffix.lower() != ".zip":
            raise ValueError("QGIS installs only a file whose name ends in .zip")
        return path
