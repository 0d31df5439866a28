"""`etmap:setup`, which makes the private environment, and its offer at a tool's first use."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from qgis import utils
from qgis.core import (
    QgsApplication,
    QgsNetworkAccessManager,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
)
from qgis.PyQt.QtCore import QCoreApplication, QLockFile, Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtNetwork import QNetworkProxy
from qgis.PyQt.QtWidgets import QMessageBox, QProgressDialog

from .environment import Environment
from .failures import OTHER_WAY, SetupError, explained
from .interpreter import Program
from .main_thread import in_main_thread, is_in_background

_TITLE = "Set up etmap"


class SetupTool(QgsProcessingAlgorithm):
    """Installs the etmap that the plugin carries."""

    def createInstance(self) -> SetupTool:
        return SetupTool()

    def name(self) -> str:
        return "setup"

    def displayName(self) -> str:
        return _TITLE

    def shortDescription(self) -> str:
        return "Download what etmap needs into this QGIS profile."

    def shortHelpString(self) -> str:
        return escape(private_environment().notice())

    def icon(self) -> QIcon:
        return self.provider().icon()

    def initAlgorithm(self, configuration: Mapping[str, Any] | None = None) -> None:
        self.addOutput(QgsProcessingOutputFile("PYTHON", "The Python that has etmap"))

    def processAlgorithm(
        self,
        parameters: Mapping[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, str]:
        environment = private_environment()
        program = environment.program()
        if program is None or not program.answer("import etmap.cli.main; print('starts')"):
            program = _set_up(environment, feedback)
        ready = "etmap is set up. Its tools are ready in the Processing Toolbox."
        feedback.pushInfo(ready)
        if utils.iface is not None:
            in_main_thread(lambda: utils.iface.messageBar().pushSuccess("etmap", ready))
        return {"PYTHON": str(program.path)}


def private_environment() -> Environment:
    """The environment for this plugin. It lies outside the plugin, which an upgrade deletes."""
    wheel = max(Path(__file__).parent.glob("etmap-*.whl"), key=lambda path: path.stat().st_mtime)
    return Environment(Path(QgsApplication.qgisSettingsDirPath()).resolve() / "etmap", wheel)


def offer_setup(environment: Environment, feedback: QgsProcessingFeedback) -> Program:
    """Set etmap up if the user agrees. Where nobody can be asked, say how it is done."""
    if utils.iface is not None:
        return _set_up(environment, feedback)
    state = "must be renewed" if environment.is_renewal() else "is not set up yet"
    raise QgsProcessingException(
        f"etmap {state} in this QGIS profile. Run “{_TITLE}” in the Processing Toolbox, or "
        f"`qgis_process run etmap:setup`. {OTHER_WAY}\n\n{environment.notice()}"
    )


def proxy_variables() -> dict[str, str]:
    """QGIS's proxy, as Python's libraries take it. They find the system's proxy by themselves."""
    network = QgsNetworkAccessManager.instance()
    proxy, kinds = network.fallbackProxy(), QNetworkProxy.ProxyType
    if proxy.type() not in (kinds.HttpProxy, kinds.HttpCachingProxy) or not proxy.hostName():
        return {}
    login = ""
    if proxy.user():
        login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@"
    address = f"http://{login}{proxy.hostName()}:{proxy.port()}"
    variables = {"http_proxy": address, "https_proxy": address}
    if direct := [urlsplit(url).hostname or url for url in network.noProxyList() if url]:
        variables["no_proxy"] = ",".join(direct)
    return variables


def _set_up(environment: Environment, feedback: QgsProcessingFeedback) -> Program:
    try:
        environment.check_python()
        feedback.pushInfo(environment.notice())
        if utils.iface is not None and not in_main_thread(lambda: _agrees(environment)):
            raise SetupError(f"Nothing was downloaded. Run “{_TITLE}” when you are ready.")
        if utils.iface is None or is_in_background():
            return _make(environment, feedback)
        window = _ProgressWindow(feedback)
        try:
            return _make(environment, window)
        finally:
            window.reset()
            window.deleteLater()
    except SetupError as error:
        raise QgsProcessingException(str(error)) from None


def _make(environment: Environment, feedback: Any) -> Program:
    try:
        environment.home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise explained(str(error)) from None
    lock = QLockFile(str(environment.home / "setup.lock"))
    lock.setStaleLockTime(0)  # it holds for as long as its process lives
    # Any other failure to lock is a fault of the disk, which `make` explains.
    if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
        raise SetupError("etmap is being set up in another window. Wait until that has finished.")
    try:
        return environment.make(feedback, proxy_variables())
    finally:
        lock.unlock()


def _agrees(environment: Environment) -> bool:
    question = "Renew etmap now?" if environment.is_renewal() else "Download and set up etmap now?"
    box = QMessageBox(utils.iface.mainWindow())
    box.setWindowTitle(_TITLE)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{environment.notice()}\n\n{question}")
    box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.No)
    agrees = box.exec() == QMessageBox.StandardButton.Yes
    box.deleteLater()
    return bool(agrees)


class _ProgressWindow(QProgressDialog):
    """Feedback with a Cancel button.

    The Toolbox opens no dialog for a tool without parameters, and runs it in the main thread.
    """

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        super().__init__("", "Cancel", 0, 100, utils.iface.mainWindow())
        self.feedback = feedback
        self.setWindowTitle(_TITLE)
        self.setWindowModality(Qt.WindowModality.ApplicationModal)
        self.setMinimumWidth(400)
        self.show()

    def pushInfo(self, text: str) -> None:
        self.feedback.pushInfo(text)

    def setProgressText(self, text: str) -> None:
        self.setLabelText(text)

    def setProgress(self, percent: float) -> None:
        self.setValue(int(percent))

    def isCanceled(self) -> bool:
        QCoreApplication.processEvents()
        return bool(self.wasCanceled() or self.feedback.isCanceled())
