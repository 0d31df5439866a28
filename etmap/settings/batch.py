"""The options of job files: running one, and writing the example's."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from etmap.messages import option
from etmap.settings.base import REQUIRED, Settings, declare


class BatchSettings(Settings):
    """The options of `run_batch`."""

    job_file: Path = declare(REQUIRED, "The job file.", metavar="JOBS.toml", main=True)
    workers: int | None = declare(None, "Run in N local processes.", metavar="N", main=True, ge=1)
    scheduler: str | None = declare(
        None, "Run on a Dask cluster that sees the same files.", metavar="ADDRESS", main=True
    )
    overwrite: bool = declare(False, "Also replace results that were edited since.", main=True)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.workers and self.scheduler:
            raise ValueError(f"Give {option('workers')} or {option('scheduler')}, not both")
        return self


class InitSettings(Settings):
    """The options of `init_example`."""

    folder: Path = declare(REQUIRED, "Where to put the example.", metavar="DIR", main=True)
    made_up: bool = declare(
        False, "In its place, write invented years and days to practise on.", main=True
    )
    overwrite: bool = declare(False, "Replace an earlier copy.", main=True)
