"""Run by QGIS's Python: first use on a computer without etmap, behind a proxy that refuses."""

import json
import os
import sys
from pathlib import Path
from unittest.mock import Mock

from qgis import utils
from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsProcessingException, QgsSettings
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QMessageBox


def failure(tool, **parameters):
    try:
        processing.run(tool, parameters, feedback=None)
    except QgsProcessingException as error:
        return str(error)


def press(button):
    def answer():
        box = application.activeModalWidget()
        if not isinstance(box, QMessageBox):
            QTimer.singleShot(10, answer)
            return
        seen["question"] = box.text()
        box.button(button).click()

    QTimer.singleShot(0, answer)


if __name__ == "__main__":
    application = QgsApplication([], True)
    application.initQgis()
    proxy = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "User": "me"}
    for name, value in (proxy | {"Port": Path("port").read_text(), "Password": "p@ss/"}).items():
        QgsSettings().setValue(f"proxy/proxy{name}", value)
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    sys.path += [f"{QgsApplication.pkgDataPath()}/python/plugins", "plugins"]
    os.environ["PATH"] = str(Path("nothing").resolve())
    import etmap_qgis
    import processing

    plugin = etmap_qgis.classFactory(None)
    plugin.initProcessing()
    seen = {"script": failure("etmap:check", STATIONS="world")}
    utils.iface = Mock(mainWindow=lambda: None)
    press(QMessageBox.StandardButton.No)
    seen["declined"] = failure("etmap:check", STATIONS="world")
    press(QMessageBox.StandardButton.Yes)
    seen["agreed"] = failure("etmap:setup")
    seen["left"] = [path.name for path in Path(application.qgisSettingsDirPath()).glob("etmap/*")]
    Path("seen.json").write_text(json.dumps(seen))
