"""From a job file's tables to single jobs: one for each feature and period."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from etmap.settings.mapping import MapSettings
from etmap.spatial.boundaries import read_region
from etmap.spatial.region import Region
from etmap.workflow.batch.job_file import JobTable

_UNSAFE = re.compile(r'[<>:"/\\|?*{}\x00-\x1f]+')
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Job:
    """One folder of results."""

    name: str
    output: Path
    settings: MapSettings
    feature: Region | None = None  # in place of the region, where each feature gets a folder
    # For each of the table's periods, the map of the whole region. Together they set the colours.
    wholes: tuple[MapSettings, ...] = ()

    @property
    def part(self) -> dict[str, object]:
        """What `run.json` must say, beside the settings, of this job's place in its table."""
        part: dict[str, object] = {}
        if self.feature:
            part["feature"] = self.feature.name
        if len(self.wholes) > 1:
            part["periods"] = [whole.period for whole in self.wholes]
        return part


def expand(table: JobTable) -> Iterator[Job]:
    """A table's jobs. It reads the region file if there is to be one for each feature."""
    template = table.output.as_posix()
    for key, repeated in (("{feature}", table.each_feature), ("{period}", table.periods)):
        if repeated and key not in template:
            template += f"/{key}"
    features = _features(table)
    wholes = tuple(map(table.settings_for, table.periods or [table.period]))
    shares_colours = len(features) * len(wholes) > 1 and table.runs is MapSettings
    for (folder, feature), whole in product(features.items(), wholes):
        period = whole.period or ""
        output = Path(
            template.replace("{period}", folder_name(period)).replace("{feature}", folder)
        )
        name = str(table.name)
        if feature:
            name += f" / {feature.name}"
        if table.periods:
            name += f" / {period}"
        settings = whole.model_copy(update={"output": output})
        yield Job(name, output, settings, feature, wholes if shares_colours else ())


def folder_name(text: str) -> str:
    """A name as one folder that is legal on Windows, macOS and Linux."""
    name = _UNSAFE.sub("_", text)[:_LONGEST_NAME].strip(" .") or "_"
    return f"_{name}" if _WINDOWS_DEVICES.match(name) else name


def _features(table: JobTable) -> dict[str, Region | None]:
    """Each feature as a region, by the name of its folder."""
    if not table.each_feature:
        return {"": None}
    label = table.each_feature if isinstance(table.each_feature, str) else None
    regions: dict[str, Region | None] = {}
    taken: set[str] = set()
    whole = read_region(table.region, where=table.where, label=label)
    for feature in whole.features:
        folder = folder_name(feature.name)
        while folder.casefold() in taken:
            folder += "_"
        taken.add(folder.casefold())
        part = Region.from_features(feature.name, [feature])
        regions[folder] = replace(part, findings=whole.findings)
    return regions
