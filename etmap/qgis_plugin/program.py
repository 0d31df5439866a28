"""Running the `etmap` program, and passing on what it says. Its side is `etmap.cli.console`."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsProcessingUtils
from qgis.PyQt.QtCore import QCoreApplication, QProcess, QProcessEnvironment

from .interpreter import Program
from .setup_tool import offer_setup, private_environment, proxy_variables

# Written by `etmap plugin`: the fields of each tool, and the installation that made the zip.
MANIFEST = json.loads(Path(__file__).with_name("manifest.json").read_bytes())
PATH_SETTING = "ETMAP_PATH"
_SECONDS_TO_STOP = 15


class TableQuestionError(Exception):
    """etmap cannot read a table, and has given a `preview` of how it might."""

    def __init__(self, message: str, preview: dict[str, Any]) -> None:
        super().__init__(message)
        self.preview = preview


def run_etmap(arguments: Sequence[str], feedback: QgsProcessingFeedback) -> str:
    """Run a command and give what it prints. It raises if that fails or is cancelled."""
    found = _find_etmap(feedback)
    program = found.path
    # Windows hands a script's arguments to a shell, which would run parts of users' text.
    if not program.is_file() or program.suffix.lower() in (".bat", ".cmd"):
        raise _not_etmap(program, "there is no such program")
    # -P keeps Python from importing what lies in the current folder.
    module = ["-P", "-m", "etmap"] if program.name.lower().startswith("python") else []
    stop_file = Path(QgsProcessingUtils.generateTempFilename("stop"))
    process = QProcess()
    process.setProcessEnvironment(_environment(found, stop_file))
    process.setStandardInputFile(QProcess.nullDevice())
    process.start(str(program), [*module, *arguments])
    if not process.waitForStarted():
        raise _not_etmap(program, process.errorString())

    log = _Log(feedback)
    for line in _messages(process, feedback, stop_file):
        log.add(line)
    worked = process.exitStatus() == QProcess.ExitStatus.NormalExit and process.exitCode() == 0
    if worked and log.is_from_etmap:
        return bytes(process.readAllStandardOutput()).decode(errors="replace")
    if feedback.isCanceled():
        raise QgsProcessingException("Cancelled.")
    if not log.is_from_etmap:
        raise _not_etmap(program, "it does not answer as etmap does")
    if log.preview:
        raise TableQuestionError("\n".join(log.error), log.preview)
    raise QgsProcessingException("\n".join(log.error) or "etmap stopped before it had finished.")


def _find_etmap(feedback: QgsProcessingFeedback) -> Program:
    """The etmap of the setting, else the private one, else an installed one, else a new one."""
    if chosen := str(ProcessingConfig.getSetting(PATH_SETTING) or "").strip(' "'):
        return Program(Path(chosen), {})
    private = private_environment()
    if program := private.program():
        return program
    if not private.is_renewal() and (program := _installed_etmap()):
        return program
    return offer_setup(private, feedback)


def _installed_etmap() -> Program | None:
    """The etmap that made the zip, if it is on this computer, or one on the search path."""
    maker = MANIFEST["made_by"]
    python = Path(maker["python"]).expanduser()
    if python.is_file() and Path(maker["package"]).expanduser().is_dir():
        variables = {
            name: os.pathsep.join(map(os.path.expanduser, paths))
            for name, paths in maker["variables"].items()
        }
        return Program(python, variables)
    command = shutil.which("etmap")
    # Windows also looks in the current folder, where anyone's files may lie.
    if command and Path(command).is_absolute():
        return Program(Path(command), {})
    return None


def _not_etmap(program: Path, reason: str) -> QgsProcessingException:
    return QgsProcessingException(
        f"Cannot run etmap at {program}: {reason}. Give the path to the etmap program under "
        "Settings > Options > Processing > Providers > etmap. Or empty that setting, and run "
        "“Set up etmap” in the Processing Toolbox."
    )


def _environment(program: Program, stop_file: Path) -> QProcessEnvironment:
    environment = QProcessEnvironment()
    for name, value in {**program.environment(), **proxy_variables()}.items():
        environment.insert(name, value)
    environment.insert("ETMAP_QGIS_STOP_FILE", str(stop_file))
    return environment


def _messages(process: QProcess, feedback: QgsProcessingFeedback, stop_file: Path) -> Iterator[str]:
    """The lines of stderr until the process ends. On Cancel, it gets time to clear up."""
    process.setReadChannel(QProcess.ProcessChannel.StandardError)
    deadline = None
    while process.state() != QProcess.ProcessState.NotRunning or process.bytesAvailable():
        process.waitForFinished(100)
        QCoreApplication.processEvents()  # older QGIS runs a batch in the thread of its Cancel
        has_ended = process.state() == QProcess.ProcessState.NotRunning
        while process.canReadLine() or (has_ended and process.bytesAvailable()):
            yield bytes(process.readLine()).decode(errors="replace").rstrip()
        if deadline is None and feedback.isCanceled():
            stop_file.touch()
            deadline = time.monotonic() + _SECONDS_TO_STOP
        elif deadline is not None and time.monotonic() > deadline:
            process.kill()


class _Log:
    """Sorts etmap's messages into progress, findings and the error that ended the run."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self.feedback = feedback
        self.is_from_etmap = False
        self.error: list[str] = []
        self.preview: dict[str, Any] = {}
        self.stage = ""

    def add(self, line: str) -> None:
        kind, _, text = line.partition(": ")
        if self.error or kind.lower() == "error":
            self.error.append(line if self.error else text)
        elif kind == "etmap" and not self.is_from_etmap:
            self.is_from_etmap = True
            if text != MANIFEST["version"]:
                self.feedback.pushWarning(
                    f"This plugin was made by etmap {MANIFEST['version']}, but runs etmap {text}. "
                    "Run “Set up etmap” to get the plugin's version, or `etmap plugin` to get a "
                    "zip for the other."
                )
        elif progress := re.fullmatch(r"progress: (\d+)% (.*)", line):
            if progress[2] != self.stage:
                self.stage = progress[2]
                self.feedback.setProgressText(self.stage)
            self.feedback.setProgress(int(progress[1]))
        elif line.startswith('table: {"'):
            self.preview = json.loads(text)
        elif kind == "warning":
            self.feedback.pushWarning(text)
        elif line:
            self.feedback.pushInfo(line)
