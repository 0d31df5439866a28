"""QGIS's own Python as a program that can be started, and a pip for it to run."""

from __future__ import annotations

import os
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
# With these, etmap would load QGIS's libraries and data in place of its own.
_SET_BY_QGIS = (
    "PYTHONPATH PYTHONHOME PYTHONEXECUTABLE __PYVENV_LAUNCHER__ VIRTUAL_ENV QGIS_PREFIX_PATH "
    "QGIS_PLUGINPATH PROJ_DATA PROJ_LIB GDAL_DATA GDAL_DRIVER_PATH LD_LIBRARY_PATH "
    "DYLD_LIBRARY_PATH"
)


class Program(NamedTuple):
    """A program, and the environment variables without which it does not start."""

    path: Path
    variables: Mapping[str, str]

    def environment(self) -> dict[str, str]:
        """All the variables to start it with."""
        cleared = _SET_BY_QGIS.split()
        kept = {name: value for name, value in os.environ.items() if name not in cleared}
        return {**kept, "PYTHONIOENCODING": "utf-8", **self.variables}

    def answer(self, code: str) -> str:
        """What this Python prints for some code, or nothing if it fails."""
        try:
            done = subprocess.run(
                [str(self.path), "-P", "-c", code],
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
                check=True,
                creationflags=NO_WINDOW,
            )
        except (OSError, subprocess.SubprocessError):
            return ""
        return done.stdout.decode(errors="replace").strip()


def python_candidates(executable: Path, prefix: Path, version: Sequence[int]) -> list[Path]:
    """The programs that may be the Python inside QGIS, the likeliest first.

    `executable` is often QGIS itself, which must not be started. OSGeo4W has Python in `prefix`,
    Linux and conda in its `bin`, and a macOS bundle beside QGIS or in a `bin` there.
    """
    folders = (prefix, prefix / "bin", executable.parent, executable.parent / "bin")
    names = ("python.exe", f"python{version[0]}.{version[1]}", "python3", "python")
    paths = dict.fromkeys(folder / name for folder in folders for name in names)
    return [path for path in paths if path.is_file()]


def qgis_python() -> Program | None:
    """The Python that QGIS runs on, if it can be started by itself."""
    probe = "import sys, venv; print(sys.hexversion)"
    for path in python_candidates(
        Path(sys.executable), Path(sys.base_prefix), sys.version_info[:2]
    ):
        # A Python that was moved into a bundle must be told where its library is.
        for variables in ({}, {"PYTHONHOME": sys.base_prefix}):
            if Program(path, variables).answer(probe) == str(sys.hexversion):
                return Program(path, variables)
    return None


def spare_pip_wheel() -> Path | None:
    """The wheel from which this Python installs pip. Debian leaves it out by default."""
    folders = [Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")]
    if system_wheels := sysconfig.get_config_var("WHEEL_PKG_DIR"):
        folders.append(Path(system_wheels))
    return next((wheel for folder in folders for wheel in folder.glob("pip-*.whl")), None)


def pip_script(plugin_folder: Path) -> Path | None:
    """A script that runs pip in whichever Python starts it, without QGIS's other packages."""
    installed = find_spec("pip")
    if installed and installed.origin:
        runner = Path(installed.origin).with_name("__pip-runner__.py")
        if runner.is_file():
            return runner
    wheel = spare_pip_wheel() or next(plugin_folder.glob("pip-*.whl"), None)
    return wheel / "pip" if wheel else None
