"""`etmap init`: the Colorado example, ready to run."""

import shutil
from pathlib import Path

from etmap.export.folder import staged_folder
from etmap.settings.keywords import with_keywords
from etmap.settings.mapping import InitSettings

JOB_FILE = "jobs.toml"
_FILES = ("colorado_1961_1990.csv", "colorado.geojson", "plan.csv", JOB_FILE)
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the example inside the package; a checkout has it alongside.
_HOMES = (_PACKAGE / "data" / "example", _PACKAGE.parent / "stations")


@with_keywords(InitSettings, "folder")
def init_example(settings: InitSettings) -> Path:
    """Copy the example's stations, boundary, plan and job file to a folder; give the job file."""
    home = next(home for home in _HOMES if home.is_dir())
    with staged_folder(
        settings.folder, overwrite=settings.overwrite, names=_FILES, inputs=()
    ) as stage:
        for name in _FILES:
            shutil.copyfile(home / name, stage / name)
    return settings.folder / JOB_FILE
