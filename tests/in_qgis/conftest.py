import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def qgis_python(require):
    """The Python that QGIS is installed for."""
    python = os.environ.get("ETMAP_QGIS_PYTHON", "/usr/bin/python3")
    probe = [python, "-c", "import importlib.util as u; exit(not u.find_spec('qgis'))"]
    found = shutil.which(python) and subprocess.run(probe).returncode == 0
    require(found, "needs QGIS's Python bindings (set ETMAP_QGIS_PYTHON)")
    return Path(shutil.which(python))


@pytest.fixture(scope="session")
def qgis_environment(qgis_python):
    """The variables of a QGIS with no screen, and with its profile in a folder of ours."""

    def at(home):
        return os.environ | {
            "QT_QPA_PLATFORM": "offscreen",
            "HOME": str(home),
            "QGIS_CUSTOM_CONFIG_PATH": str(home),
            "PATH": f"{qgis_python.parent}{os.pathsep}{os.environ['PATH']}",
        }

    return at


@pytest.fixture(scope="session")
def run_in_qgis(qgis_python, qgis_environment):
    """Run a script of this folder in QGIS, and give what it saw."""

    def run(script, folder):
        command = [qgis_python, Path(__file__).with_name(script)]
        done = subprocess.run(
            command, cwd=folder, env=qgis_environment(folder), capture_output=True, timeout=280
        )
        assert (folder / "seen.json").exists(), done.stderr.decode()
        return json.loads((folder / "seen.json").read_bytes())

    return run
