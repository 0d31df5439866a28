"""`etmap init`: the Colorado example, ready to run."""

import shutil
from pathlib import Path

from etmap.export.folder import staged_folder
from etmap.settings.base import with_keywords
from etmap.settings.batch import InitSettings

JOB_FILE = "jobs.toml"
MADE_UP_FILES = ("made_up_years.csv", "made_up_days.csv")
FILES = ("colorado_1961_1990.csv", "colorado.geojson", "plan.csv", JOB_FILE)
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the example inside the package; a checkout has it alongside.
EXAMPLE_FOLDERS = (_PACKAGE / "data" / "example", _PACKAGE.parent / "stations")


@with_keywords(InitSettings, "folder")
def init_example(settings: InitSettings) -> Path:
    """Copy the example's stations, boundary, plan and job file to a folder; give the job file.

    With `made_up`, write invented series of years and of days, and give the folder.
    """
    example = next(folder for folder in EXAMPLE_FOLDERS if folder.is_dir())
    names = MADE_UP_FILES if settings.made_up else FILES
    with staged_folder(
        settings.folder, overwrite=settings.overwrite, names=names, inputs=()
    ) as stage:
        if settings.made_up:
            _write_made_up(example / FILES[0], stage)
            return settings.folder
        for name in FILES:
            shutil.copyfile(example / name, stage / name)
    return settings.folder / JOB_FILE


def _write_made_up(normals: Path, folder: Path) -> None:
    import pandas as pd

    from etmap.records.made_up import made_up_days, made_up_years

    tables = made_up_years(pd.read_csv(normals)), made_up_days()
    for name, table in zip(MADE_UP_FILES, tables, strict=True):
        table.to_csv(folder / name, index=False)
