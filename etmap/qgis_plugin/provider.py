"""The `etmap` entry in the Processing Toolbox."""

from __future__ import annotations

from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithms import algorithm_for
from .program import MANIFEST, PATH_SETTING
from .setup_tool import SetupTool


class Plugin:
    """Adds the provider to QGIS, and takes it away again."""

    def __init__(self) -> None:
        self.provider: Provider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("etmap")
            self.provider = None


class Provider(QgsProcessingProvider):
    """The tools of the manifest, and the setting that says where etmap is."""

    def id(self) -> str:
        return "etmap"

    def name(self) -> str:
        return "etmap"

    def versionInfo(self) -> str:
        return str(MANIFEST["version"])

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(Path(__file__).with_name("icon.svg"))

    def load(self) -> bool:
        # Empty by default: QGIS stores what it shows, and that would outlive a new installation.
        label = "Path to an installed etmap (leave it empty to let the plugin choose)"
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        ProcessingConfig.addSetting(
            Setting(self.name(), PATH_SETTING, label, "", valuetype=Setting.FILE)
        )
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(PATH_SETTING)

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(SetupTool())
        for tool in MANIFEST["tools"]:
            self.addAlgorithm(algorithm_for(tool))
