import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

# QGIS would look for updates, news and fonts.
OFFLINE = """\
[qgis]
checkVersion=false
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
[app]
news-feed\\items\\httpsfeedqgisorg\\disabled=true
[plugins]
automatically-check-for-updates=false
[fonts]
downloadMissingFonts=false
"""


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

    # With another home, the plugin finds an etmap under the real one only on the search path.
    path = [str(qgis_python.parent), sysconfig.get_path("scripts"), os.environ["PATH"]]

    def at(home):
        (home / "offline.ini").write_text(OFFLINE)
        return os.environ | {
            "QGIS_GLOBAL_SETTINGS_FILE": str(home / "offline.ini"),
            "QT_QPA_PLATFORM": "offscreen",
            "HOME": str(home),
            "QGIS_CUSTOM_CONFIG_PATH": str(home),
            "PATH": os.pathsep.join(path),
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
