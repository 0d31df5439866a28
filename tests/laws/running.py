"""Running any command from any front end. A new command joins with a line in `COMMANDS`."""

import json
import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import etmap

# Centres of cells of 0.3° and of 0.02°. The first is also a station, and a grid cell's centre.
PLACES = pd.DataFrame(
    {
        "station": ["corner", "west", "middle", "east"],
        "lat": [38.25, 38.55, 38.85, 39.15],
        "lon": [-104.25, -103.95, -103.35, -102.75],
    }
)
REGION = "-104.4,38.1,-103.2,39"
EVERY_CASE = os.environ.get("ETMAP_LAWS") == "all"


@dataclass(frozen=True)
class Command:
    function: Callable
    settings: type
    needs: dict  # the options without which it does not run
    numbers: Callable  # from its result to a list of tables or arrays
    takes: tuple[str, ...] = ("stations", "grids", "world", "wmo", "mixed")


COMMANDS = {
    "et0": Command(etmap.estimate_et0, etmap.Et0Settings, {}, lambda x: [x], ("stations", "wmo")),
    "check": Command(
        etmap.check_stations,
        etmap.CheckSettings,
        {},
        lambda x: [x.stations, x.grids, [repr(x.sources)]],
        ("stations", "grids", "wmo", "mixed"),
    ),
    "interpolate": Command(
        etmap.interpolate_at, etmap.InterpolateSettings, {"at": PLACES}, lambda x: [x]
    ),
    "map": Command(
        etmap.make_maps,
        etmap.MapSettings,
        {"region": REGION, "resolution": "0.3"},
        lambda x: [*x.arrays.values(), x.zones, [x.grid.crs.name]],
    ),
    "water": Command(
        etmap.estimate_irrigation,
        etmap.WaterSettings,
        {"crops": "plan.csv", "at": PLACES},
        lambda x: [x.scheme, x.crops, x.climate],
    ),
}


def takes(command, source):
    return source.split("-")[0] in COMMANDS[command].takes


def call(command, names, **options):
    """From Python. Grids are passed as Datasets, which is quicker than as files."""
    sources = [_dataset(name) if str(name).endswith(".nc") else name for name in names]
    return COMMANDS[command].function(stations=sources, **COMMANDS[command].needs | options)


@cache
def _dataset(name):
    return xr.load_dataset(name)


def findings_of(result):
    return result.attrs["findings"] if isinstance(result, pd.DataFrame) else result.findings


def flag_of(option):
    return f"--{option.replace('_', '-')}"


def as_flags(options):
    return [
        flag_of(x) if value is True else f"{flag_of(x)}={value}" for x, value in options.items()
    ]


def write_job(path, names, options):
    keys = {"stations": [_in_full(name) for name in names]}
    keys |= {name: _in_full(value) for name, value in options.items()}
    lines = [f"{name} = {json.dumps(value)}" for name, value in keys.items()]
    path.write_text("\n".join(["[[job]]", *lines]))
    return path


def _in_full(value):
    """A job file's paths start at its folder, and not at the district."""
    if isinstance(value, Path) or (isinstance(value, str) and Path(value).is_file()):
        return str(Path(value).resolve())
    return value


def cases(*axes, allowed=lambda *case: True):
    """The fewest combinations, roughly, in which each value of each axis occurs; or all of them."""
    every = [case for case in product(*axes) if allowed(*case)]
    if EVERY_CASE:
        return every
    # Seeded case by case, so that a new value leaves most of the sample as it is.
    every.sort(key=lambda case: random.Random(repr(case)).random())
    unseen, chosen = {value for case in every for value in enumerate(case)}, []
    while unseen:
        chosen.append(max(every, key=lambda case: len(unseen.intersection(enumerate(case)))))
        unseen.difference_update(enumerate(chosen[-1]))
    return sorted(chosen)


def some(values, *sample):
    """The sample, unless every case is to run."""
    return list(values if EVERY_CASE else sample)


def assert_same(found, expected, *, rounded_to=0.0):
    """Equal but for single precision, and for half the step to which one side is rounded.

    Single precision has seven digits, and a hundred operations may spoil the last two. A small
    ET0 is a difference of terms of up to 10 mm/day, so it has their absolute error.
    """
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4 + rounded_to / 2)
