"""The private Python environment in the QGIS profile, with etmap and the packages that it needs."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .failures import OTHER_WAY, SetupError, explained
from .interpreter import NO_WINDOW, Program, pip_script, qgis_python

_OLDEST_PYTHON = (3, 11)
# Measured on Linux, and rounded up. pip cannot tell before it has downloaded.
_DOWNLOAD_MB = 310
_INSTALLED_MB = 1090
_READY = "ready.json"  # written last: a folder without it is never used
_PIP_FLAGS = ("--only-binary=:all:", "--no-cache-dir", "--no-input", "--disable-pip-version-check")


class Environment:
    """The environment for one wheel of etmap and for the Python of this QGIS.

    Parameters
    ----------
    home : Path
        The plugin's folder in the profile. Nothing outside it is written.
    wheel : Path
        The wheel of etmap.
    """

    def __init__(self, home: Path, wheel: Path) -> None:
        self.home, self.wheel = home, wheel
        python = f"{sys.base_prefix} {sys.version_info[:2]}"
        digest = hashlib.sha256(wheel.read_bytes() + os.fsencode(python)).hexdigest()
        self.folder = home / f"env-{digest[:8]}"  # short, for Windows' limit on paths
        self.downloads = home / "downloads"  # kept, for a later attempt or a newer zip
        self.work = home / "work"

    def program(self) -> Program | None:
        """Its Python, if the environment is whole."""
        record = _record(self.folder)
        if record and Path(record["base"]).is_file() and self._python().is_file():
            return Program(self._python(), record["variables"])
        return None

    def is_renewal(self) -> bool:
        """Whether the profile has been set up before."""
        return any(self.home.glob(f"env-*/{_READY}"))

    def notice(self) -> str:
        """What `make` will download, and how large that is."""
        text = (
            f"etmap needs about {_DOWNLOAD_MB} MB of Python packages from pypi.org, or from the "
            f"index that pip is set up to use. They take about {_DOWNLOAD_MB + _INSTALLED_MB} MB "
            f"in {self.home}. QGIS's own packages are not changed.\n\n"
            f"They are {', '.join(_required_packages(self.wheel))}, and those that these need."
        )
        if at_hand := round(_megabytes(self.downloads)):
            text += f"\n\n{at_hand} MB are here from an earlier time, and are not downloaded again."
        return text

    def check_python(self) -> None:
        """Raise a SetupError if QGIS's Python is too old for etmap."""
        if sys.version_info[:2] < _OLDEST_PYTHON:
            raise SetupError(
                f"This QGIS has Python {sys.version_info[0]}.{sys.version_info[1]}, and etmap "
                f"needs 3.11 or later. Install a current QGIS from qgis.org. {OTHER_WAY}"
            )

    def make(self, feedback: Any, proxy: Mapping[str, str]) -> Program:
        """Download and install everything, or raise a SetupError and leave only whole downloads.

        `feedback` has the methods of a QgsProcessingFeedback, and `proxy` holds variables for pip.
        """
        self.check_python()
        base, pip = qgis_python(), pip_script(self.wheel.parent)
        if base is None or pip is None:
            raise SetupError(
                "QGIS's Python cannot be started by itself, or has no pip. On Debian or Ubuntu, "
                f"install python3-venv, and with OSGeo4W, python3-pip. {OTHER_WAY}"
            )
        try:
            self._prepare()
            steps = _Steps(feedback, self.work)
            python = self._create(base, steps)
            self._download(Program(python.path, {**python.variables, **proxy}), pip, steps)
            installed = self._install(python, pip, steps)
            steps.begin("Checking that etmap starts", 97)
            steps.run(python, ["-m", "etmap", "--version"])
            record = {"base": str(base.path), "variables": base.variables}
            (self.folder / _READY).write_text(json.dumps(record), "utf-8")
        except OSError as error:
            raise explained(str(error)) from None
        finally:
            shutil.rmtree(self.work, ignore_errors=True)
            if self.program() is None:
                _remove(self.folder)
            self._drop_downloads(keep=_is_whole)
        self._drop_downloads(keep=lambda wheel: wheel.name in installed)
        self._drop_outdated(base)
        feedback.setProgress(100)
        return python

    def _python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def _prepare(self) -> None:
        """Clear away what a crash has left, and check that there is room."""
        for folder in (self.folder, self.work, *self.home.glob("env-*")):
            if folder == self.folder or not _record(folder):
                _remove(folder)
        self._drop_downloads(keep=_is_whole)
        self.work.mkdir(parents=True, exist_ok=True)
        self.downloads.mkdir(exist_ok=True)
        needed = _INSTALLED_MB + max(_DOWNLOAD_MB - _megabytes(self.downloads), 0)
        free = shutil.disk_usage(self.home).free / 1e6
        if free < needed:
            raise SetupError(
                f"The disk is too full: etmap needs {needed:.0f} MB in {self.home}, and "
                f"{free:.0f} MB are free. Make room, and run “Set up etmap” again."
            )

    def _create(self, base: Program, steps: _Steps) -> Program:
        steps.begin("Making a private Python environment", 0)
        steps.run(base, ["-m", "venv", "--without-pip", str(self.folder)])
        if os.name == "nt":
            # OSGeo4W keeps the libraries of Python's ssl and sqlite3 beside QGIS.
            libraries = ascii(str(Path(sys.executable).parent))
            line = f"import os; os.path.isdir({libraries}) and os.add_dll_directory({libraries})\n"
            (self.folder / "Lib/site-packages/qgis_libraries.pth").write_text(line, "ascii")
        python = Program(self._python(), base.variables)
        # pip installs under the prefix, so this keeps it away from QGIS's packages.
        prefix = python.answer("import sys; print(sys.prefix)")
        if not prefix or Path(prefix).resolve() != self.folder.resolve():
            raise SetupError(f"QGIS's Python cannot make a private environment. {OTHER_WAY}")
        return python

    def _download(self, python: Program, pip: Path, steps: _Steps) -> None:
        steps.begin("Downloading the packages", 2)
        command = [str(pip), "download", *_PIP_FLAGS, f"--dest={self.downloads}", str(self.wheel)]
        command.append(f"--find-links={self.wheel.parent}")  # the zip carries what PyPI lacks
        (self.downloads / self.wheel.name).unlink(missing_ok=True)  # that of an earlier zip
        if any(self.downloads.iterdir()):
            with suppress(SetupError):  # if all is here, no network is needed
                steps.run(python, [*command, *self._offline()])
                return

        def watch() -> None:
            # pip saves nothing until it has everything, so take each wheel when it is whole.
            arriving = 0.0
            with suppress(OSError):
                for wheel in self.work.glob("*/*.whl"):
                    kept = self.downloads / wheel.name
                    if kept.exists():
                        continue
                    if _is_whole(wheel):
                        shutil.copyfile(wheel, self.work / "copy").replace(kept)
                        steps.feedback.pushInfo(f"{kept.name}: {kept.stat().st_size / 1e6:.1f} MB")
                    else:
                        arriving += wheel.stat().st_size / 1e6
                share = (_megabytes(self.downloads) + arriving) / _DOWNLOAD_MB
                steps.feedback.setProgress(2 + 68 * min(share, 1))

        steps.run(python, [*command, f"--log={steps.pip_log}"], watch)

    def _install(self, python: Program, pip: Path, steps: _Steps) -> set[str]:
        """Install from the downloads, and give the names of the wheels that were used."""
        steps.begin("Installing the packages", 70)
        total = len(list(self.downloads.glob("*.whl")))
        packages = Path(python.answer("import sysconfig; print(sysconfig.get_path('purelib'))"))

        def watch() -> None:
            done = len(list(packages.glob("*.dist-info")))
            steps.feedback.setProgress(70 + 27 * done / max(total, 1))

        report = self.work / "report.json"
        # The user's settings for pip could name another folder to install in.
        isolated = Program(python.path, {**python.variables, "PIP_CONFIG_FILE": os.devnull})
        flags = ["--isolated", "--no-compile", f"--report={report}", *_PIP_FLAGS, *self._offline()]
        steps.run(isolated, [str(pip), "install", *flags, str(self.wheel)], watch)
        installed = json.loads(report.read_bytes())["install"]
        return {unquote(one["download_info"]["url"]).rpartition("/")[2] for one in installed}

    def _offline(self) -> list[str]:
        return ["--no-index", f"--find-links={self.downloads}"]

    def _drop_downloads(self, keep: Callable[[Path], bool]) -> None:
        for wheel in self.downloads.glob("*.whl"):
            if not keep(wheel):
                with suppress(OSError):
                    wheel.unlink()

    def _drop_outdated(self, base: Program) -> None:
        """Remove earlier environments, but not that of another QGIS with the same profile."""
        for folder in self.home.glob("env-*"):
            its_base = Path(_record(folder).get("base", base.path))
            if folder != self.folder and (its_base == base.path or not its_base.is_file()):
                _remove(folder)


class _Steps:
    """Runs Python for each step of the setup, until it ends or the user cancels."""

    def __init__(self, feedback: Any, work: Path) -> None:
        self.feedback, self.work = feedback, work
        self.pip_log = work / "pip.log"

    def begin(self, stage: str, percent: int) -> None:
        self.feedback.setProgressText(stage)
        self.feedback.setProgress(percent)

    def run(
        self, python: Program, arguments: Sequence[str], watch: Callable[[], None] = lambda: None
    ) -> None:
        """Raise a SetupError unless the step works. `watch` is called often while it runs."""
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.work))
        printed = self.work / "printed.txt"
        with printed.open("wb") as output:
            process = subprocess.Popen(
                [str(python.path), "-P", *arguments],
                env={**python.environment(), **temporary},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                creationflags=NO_WINDOW,
            )
        try:
            while process.poll() is None and not self.feedback.isCanceled():
                time.sleep(0.05)
                watch()
        finally:
            process.kill()
            process.wait()
        if self.feedback.isCanceled():
            watch()
            raise SetupError("Cancelled. Run “Set up etmap” again to go on from here.")
        if process.returncode:
            raise explained(self._complaints(printed))

    def _complaints(self, printed: Path) -> str:
        lines = printed.read_text("utf-8", "replace").splitlines()
        if shutil.disk_usage(self.work).free < 1e6:  # then the step could not even say so
            lines.append("No space left on device")
        if self.pip_log.exists():  # only there does pip tell that an index refused it
            logged = self.pip_log.read_text("utf-8", "replace").splitlines()
            lines = [line for line in logged if "Could not fetch URL http" in line] + lines
        return re.sub(r"(?<=://)[^/\s]*@", "", "\n".join(lines))  # without passwords


def _record(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _READY).read_bytes()))
    except (OSError, ValueError):
        return {}


def _remove(folder: Path) -> None:
    # The record goes first: Windows may keep some files, and the rest must not pass for whole.
    with suppress(OSError):
        (folder / _READY).unlink()
    shutil.rmtree(folder, ignore_errors=True)


def _is_whole(wheel: Path) -> bool:
    """A zip's list of contents is at its end, so one that is cut short has none."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            return any(name.endswith(".dist-info/WHEEL") for name in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def _megabytes(folder: Path) -> float:
    return sum(wheel.stat().st_size for wheel in folder.glob("*.whl")) / 1e6


def _required_packages(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        name = next(name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        metadata = archive.read(name).decode()
    return re.findall(r"^Requires-Dist: (?!.*extra ==)([\w.-]+)", metadata, re.MULTILINE)
