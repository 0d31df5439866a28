"""Reading a TOML job file. Every mistake in it is reported at once, before any work."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import ValidationError, ValidationInfo, field_validator, model_validator

from etmap.errors import InputError, SettingsError, did_you_mean
from etmap.messages import as_job_key, spelling
from etmap.settings.area import numbers_in
from etmap.settings.interpolating import is_typed_place
from etmap.settings.mapping import MapSettings
from etmap.settings.water import WaterSettings
from etmap.settings.years import Period
from etmap.spatial.boundaries import is_boundary_path, named_place
from etmap.spatial.provinces import PROVINCES
from etmap.tables.files import decode
from etmap.workflow.provenance import BOUNDARIES

FORMAT_VERSION = 1
_TOP_KEYS = ("version", "defaults", "job")
_ESCAPED = re.compile(r"[\b\t\n\f\r]")  # what TOML makes of the backslash in "maps\new"
_WATER_KEYS = WaterSettings.model_fields.keys() - MapSettings.model_fields.keys()
_WORDS = ("wmo", "world")


class JobTable(MapSettings):
    """A `[[job]]` table: a command's settings, and how to repeat it."""

    runs: ClassVar[type[MapSettings]] = MapSettings

    output: Path
    name: str | None = None
    each_feature: bool | str = False  # true, or the field that names the features
    periods: tuple[str, ...] = ()

    @field_validator("*", mode="before")
    @classmethod
    def _no_escapes(cls, given: Any, info: ValidationInfo) -> Any:
        texts = map(str, given if isinstance(given, list) else [given])
        if info.field_name in cls.path_options() and any(map(_ESCAPED.search, texts)):
            raise ValueError("write a Windows path in single quotes or with forward slashes")
        return given

    @field_validator("name", mode="before")
    @classmethod
    def _any_name(cls, given: Any) -> Any:
        return str(given) if isinstance(given, int) else given

    @field_validator("periods", mode="before")
    @classmethod
    def _readable_periods(cls, given: Any) -> list[str]:
        periods = [str(period) for period in (given if isinstance(given, list) else [given])]
        if len({Period.parse(period) for period in periods}) < len(periods):
            raise ValueError("a period is listed twice")
        return periods

    @model_validator(mode="after")
    def _fillable(self) -> Self:
        if self.period and self.periods:
            raise ValueError("give period or periods, not both")
        if self.each_feature and self.region is None:
            raise ValueError("each_feature needs a region")
        for period in self.periods:
            try:
                self.settings_for(period)
            except SettingsError as error:
                raise ValueError(f"for the period {period}: {error}") from None
        rest = self.output.as_posix()
        for key, given in (("feature", self.each_feature), ("period", self.periods or self.period)):
            rest = rest.replace(f"{{{key}}}", "") if given else rest
        if "{" in rest:
            raise ValueError(
                "output may hold {feature} with each_feature, and {period} with periods"
            )
        return self

    def settings_for(self, period: str | None) -> MapSettings:
        """What the table's command is given for one period."""
        given = {key: getattr(self, key) for key in self.runs.model_fields}
        return self.runs.checked(given | {"period": period})


class WaterJobTable(WaterSettings, JobTable):
    """A table with a cropping plan."""

    runs: ClassVar[type[MapSettings]] = WaterSettings

    output: Path


def read_job_file(path: Path) -> list[JobTable]:
    """The file's jobs, named, with their paths made absolute."""
    contents = _parse(path)
    problems = [
        f"{key} is not a section of a job file.{did_you_mean(key, _TOP_KEYS)}"
        for key in contents
        if key not in _TOP_KEYS
    ]
    defaults, jobs = contents.get("defaults", {}), contents.get("job", [])
    if not isinstance(defaults, dict):
        defaults = {}
        problems.append("write the defaults once, under [defaults].")
    if not (jobs and isinstance(jobs, list) and all(isinstance(job, dict) for job in jobs)):
        jobs = []
        problems.append("write each job under a [[job]] heading, with two pairs of brackets.")
    tables = []
    for number, job in enumerate(jobs, start=1):
        label = f"job {number}" + (f" ({job['name']})" if "name" in job else "")
        inherited = _keys(defaults).keys() - _keys(job).keys()
        given = _keys(defaults) | _keys(job)
        kind = WaterJobTable if given.keys() & _WATER_KEYS else JobTable
        table, lines = _validate(kind, given, stand_in=f"job {number}")
        for key, line in lines.items():
            where = "[defaults]" if key in inherited else label
            problems.append(f"{where}: {line}")
        if table:
            tables.append(_anchored(table, path.resolve().parent))
    single = (
        table for table in tables if not (table.each_feature or table.periods or table.period)
    )
    refuse_mistakes(path, problems + shared_outputs([(str(t.name), t.output) for t in single]))
    return tables


def refuse_mistakes(path: Path, problems: list[str]) -> None:
    """Raise one error that lists them all."""
    if problems:
        listed = "".join(f"\n  - {problem}" for problem in dict.fromkeys(problems))
        raise InputError(f"{path} has mistakes, so no job was run:{listed}")


def _parse(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: no such job file. `etmap init DIR` writes one to start from.")
    try:
        contents = tomllib.loads(decode(path.read_bytes()))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text and periods go in straight quotes, true "
            "and false in lower case, and a Windows path in single quotes or with forward slashes."
        ) from None
    if contents.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{path} has version {contents['version']!r}, and this etmap reads version "
            f"{FORMAT_VERSION}. Upgrade etmap, or correct the version."
        )
    return contents


def _validate(
    kind: type[JobTable], given: dict[str, Any], stand_in: str
) -> tuple[JobTable | None, dict[str, str]]:
    """As much of a table as is right, and its mistakes."""
    with spelling(as_job_key):
        try:
            return kind.model_validate(given), {}
        except ValidationError as error:
            wrong = kind.mistakes(error)
    if "" in wrong:
        return None, wrong
    # Settings are checked against each other only once each is right by itself. So try again
    # without the wrong ones, and with a stand-in for those that cannot be left out.
    rest = dict.fromkeys(wrong.keys() & {"stations", "region", "crops", "output"}, stand_in)
    rest |= {key: value for key, value in given.items() if key not in wrong}
    table, more = _validate(kind, rest, stand_in)
    return table, wrong | more


def _keys(table: dict[str, Any]) -> dict[str, Any]:
    """Keys may be written as the flags are, with hyphens, and in any case."""
    return {key.replace("-", "_").lower(): value for key, value in table.items()}


def _anchored(table: JobTable, base: Path) -> JobTable:
    """The table with every path starting at `base`, and with a name."""

    def anchor(key: str, given: Any) -> Any:
        if isinstance(given, tuple):
            return tuple(anchor(key, one) for one in given)
        # A job file written on Windows should run on a Linux cluster.
        path = base / os.path.expanduser(str(given).replace("\\", "/"))  # noqa: PTH111
        if isinstance(given, Path):
            return path
        is_there = is_boundary_path(path) if key in BOUNDARIES else path.is_file()
        return str(path) if is_there or not _is_no_path(key, given) else given

    paths = {key: getattr(table, key) for key in table.path_options()}
    changes = {key: anchor(key, given) for key, given in paths.items() if given}
    stem = table.output.as_posix().partition("{")[0].rstrip("/\\_- ")
    return table.model_copy(update=changes | {"name": table.name or stem or "job"})


def _is_no_path(key: str, text: str) -> bool:
    """Whether a text is a source's name, a URL, coordinates or, for a boundary, a place's name."""
    if text.lower() in _WORDS or "://" in text or numbers_in(text):
        return True
    if key == "at":
        return is_typed_place(text)
    if key == "zones" and text.lower() == PROVINCES:
        return True
    return key in BOUNDARIES and bool(named_place(text))


def shared_outputs(jobs: list[tuple[str, Path]]) -> list[str]:
    """A sentence for each job whose folder an earlier one has, on any kind of file system."""
    owners: dict[str, int] = {}
    problems = []
    for index, (name, output) in enumerate(jobs):
        first = owners.setdefault(str(output.resolve()).casefold(), index)
        if first != index:
            problems.append(f"jobs {jobs[first][0]} and {name} have the same output, {output}.")
    return problems
