"""The members of an ensemble, whether they lie on an axis or in files of their own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.cube import Cube
from etmap.climate.grids.read import grids_of, read_cubes
from etmap.errors import InputError
from etmap.settings.reading import ReadOptions
from etmap.spatial.region import Bounds

_VARIANT = re.compile(r"r\d+i\d+p\d+(f\d+)?")  # as CMIP names a run


def open_members(
    sources: Sequence[Any], options: ReadOptions, bounds: Bounds
) -> dict[str, ClimateGrids]:
    """The grids of each run, by a name for it. They are read as beside stations."""
    cubes, unread, findings = read_cubes(sources, options, with_stations=True, every_member=True)
    if len(scenarios := sorted({cube.scenario for cube in cubes if cube.scenario})) > 1:
        raise InputError(
            f"The grids are of {' and '.join(scenarios)}, whose mean is no scenario. Give the "
            "files of one at a time, with the historical ones."
        )
    shared = [cube for cube in cubes if cube.variable in (None, "elevation")]
    runs = _by_run([cube for cube in cubes if cube not in shared]) or {"": []}
    return {
        name: grids_of([*own, *shared], unread, findings, options, bounds, with_stations=True)
        for name, own in runs.items()
    }


def _by_run(cubes: list[Cube]) -> dict[str, list[Cube]]:
    """By model and variant. Where dates still repeat, by folder, or else by file."""
    runs: dict[str, list[Cube]] = {}
    for source_of in (lambda _: "", _folder, _stem):
        runs = defaultdict(list)
        for cube in cubes:
            variant = _VARIANT.search(cube.about)
            words = cube.climate_model, variant[0] if variant else "", source_of(cube), cube.member
            runs[" ".join(filter(None, words))].append(cube)
        if not any(map(_repeats, runs.values())):
            break
    return runs


def _folder(cube: Cube) -> str:
    return PurePath(cube.file).parent.name


def _stem(cube: Cube) -> str:
    return PurePath(cube.file).stem


def _repeats(cubes: list[Cube]) -> bool:
    """Whether two of some cubes have one variable for the same date."""
    seen: dict[str | None, set[int]] = defaultdict(set)
    for cube in cubes:
        dates = set(np.unique(cube.dates).tolist())
        if dates & seen[cube.variable]:
            return True
        seen[cube.variable] |= dates
    return False
