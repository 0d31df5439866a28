"""Run etmap's example, tests or checks, after installing what they need in a private venv.

python run.py example    map Colorado into rasters/
python run.py test       run the tests; further arguments go to pytest
python run.py apps       run the tests that start QGIS or Jupyter, or stop running jobs
python run.py manual     run the commands that the README and the guides show
python run.py lint       run ruff, mypy and import-linter
python run.py stub       write etmap/__init__.pyi again, after a change to the options
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / f".venv-{sys.version_info.major}.{sys.version_info.minor}"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
EXAMPLE = (
    "etmap map stations/colorado_1961_1990.csv --region stations/colorado.geojson "
    "-o rasters --overwrite"
)
STUB = "etmap/__init__.pyi"
PYTEST = "pytest --numprocesses auto --maxprocesses 8 --dist loadfile"
APPS = ("tests/in_qgis", "tests/test_notebooks.py", "tests/workflow/test_faults.py")
# Each task's extras and commands.
TASKS = {
    "example": ("", [EXAMPLE]),
    "test": ("[test]", [f"{PYTEST} --ignore {' --ignore '.join(APPS)}"]),
    "apps": ("[test]", [f"{PYTEST} {' '.join(APPS)}"]),
    "manual": ("[test]", ["pytest --numprocesses auto --maxprocesses 8 tests/manual.py"]),
    "stub": (
        "[lint,test]",
        ["python tests/stub.py", f"ruff format {STUB}", f"ruff check --fix {STUB}"],
    ),
    "lint": ("[lint,test]", ["ruff check", "ruff format --check", "mypy", "lint-imports"]),
}


def call(*command: object) -> None:
    """Run a program in the checkout, and stop if it fails."""
    if code := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(code)


def install(extras: str) -> None:
    """Install etmap, unless that was done for this checkout's present requirements."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT}{extras}".encode()
    stamp = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {VENV.name}, which takes a minute or two the first time.", flush=True)
    call(sys.executable, "-m", "venv", VENV)
    # The newest release of a library may have no wheel for an older macOS.
    options = ("--quiet", "--prefer-binary", "--editable")
    call(SCRIPTS / "python", "-m", "pip", "install", *options, f".{extras}")
    stamp.touch()


def main() -> None:
    """Do the task named on the command line."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this script may be the first thing they run)
        sys.exit("etmap needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    extras, commands = TASKS[sys.argv[1]]
    install(extras)
    for command in commands:
        program, *arguments = command.split()
        print(">", command, *sys.argv[2:], flush=True)
        call(SCRIPTS / program, *arguments, *sys.argv[2:])


if __name__ == "__main__":
    main()
