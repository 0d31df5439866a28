"""ET0 for each record with what must be known about it, and the table that shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array, Indices, Mask
from etmap.errors import Finding
from etmap.estimate.records import is_daily
from etmap.estimate.solution import Solution
from etmap.methods import BOOSTED, GIVEN, INPUT_WORDS, INPUTS, METHODS, Method
from etmap.records.stationset import StationSet

Codes = NDArray[np.uint16]

MEASURES = ("temperature", *INPUT_WORDS.values())  # the bits of `inputs`, lowest first
USED = tuple(f"{name}_used" for name in INPUTS)


class Flag(IntFlag):
    """Remarks on a value."""

    OUTSIDE_TRAINING_RANGE = auto()
    FAR_FROM_TRAINING = auto()
    PART_YEAR = auto()
    LOCAL_CORRECTION = auto()
    DAILY_ESTIMATE = auto()
    NO_SOIL_HEAT = auto()
    MIXED_METHODS = auto()
    NOT_GRASS_REFERENCE = auto()
    MEAN_TEMPERATURE = auto()

    @property
    def spelled(self) -> str:
        """As the output has it: in lower case, with hyphens."""
        return str(self.name).lower().replace("_", "-")


@dataclass(frozen=True, eq=False)
class Estimates:
    """A row for each record that has a value, and all findings so far, the reading's included."""

    table: pd.DataFrame
    findings: tuple[Finding, ...]


@dataclass
class Results:
    """Arrays with an entry for each record. `et0` is NaN until a method has given it a value."""

    et0: Array
    half_width: Array
    method: Codes  # its position in `METHODS`
    inputs: Codes
    flags: Codes
    used: Array  # by `USED` and record: what went into Penman-Monteith, measured or not
    model_name: str = BOOSTED.name

    @classmethod
    def empty(cls, size: int) -> "Results":
        """For so many records."""
        et0, half_width = np.full((2, size), np.nan)
        method, inputs, flags = np.zeros((3, size), dtype=np.uint16)
        return cls(et0, half_width, method, inputs, flags, np.full((3, size), np.nan))

    def open(self) -> Mask:
        """The records that have no value yet."""
        return np.isnan(self.et0)

    @property
    def method_names(self) -> list[str]:
        """As tables show them: a model of the user's goes by its learner."""
        return [self.model_name if name == BOOSTED.name else name for name in METHODS]

    def by(self, *methods: Method) -> Mask:
        """The records that got their value by one of these methods."""
        is_wanted = np.array([method in methods for method in METHODS.values()])
        return np.asarray(~self.open() & is_wanted[self.method])

    def flagged(self, flag: Flag) -> Mask:
        """The records that carry a flag."""
        return (self.flags & flag.value).astype(bool)

    def flag(self, which: Indices | Mask, flag: Flag) -> None:
        """Set a flag on some records."""
        self.flags[which] |= flag.value

    def put(self, rows: slice, solution: Solution, steps: Indices) -> None:
        """Take in the solution of some records, whose half-widths are for these `steps`."""
        self.et0[rows], self.half_width[rows] = solution.et0, solution.half_widths(steps)
        self.method[rows] = solution.method_numbers()
        inputs = np.ones(len(solution.et0), np.uint8)
        for number, name in enumerate(INPUTS):
            self.used[number, rows] = solution.used(name)
            inputs[~np.isnan(getattr(solution.measured, name))] |= 2 << number
        self.inputs[rows] = np.where(solution.by(GIVEN), 0, inputs)


def table_of(stations: StationSet, results: Results) -> pd.DataFrame:
    """The output table, without the records that have no value."""
    records, sites, site = stations.records, stations.sites, stations.site_rows()
    daily = is_daily(stations)
    times = {
        "month": not daily.all(),
        "year": not daily.all() and records["year"].notna().any(),
        "date": daily.any(),
    }
    kept = ~results.open() if results.open().any() else slice(None)
    site, et0, half_width = site[kept], results.et0[kept], results.half_width[kept]
    name_codes, names = pd.factorize(sites["name"], sort=True)
    methods = results.method_names
    columns = {
        "station": _labels(site, sites.index.rename(None).take),
        **{name: sites[name].to_numpy(dtype=float)[site] for name in ("lat", "lon", "elevation")},
        **{name: records[name].array[kept] for name, wanted in times.items() if wanted},
        "et0": et0,
        "method": _labels(results.method[kept], lambda codes: [methods[code] for code in codes]),
        "et0_low": np.maximum(et0 - half_width, 0),
        "et0_high": et0 + half_width,
        "name": _labels(name_codes[site], names.take),
        "inputs": _labels(results.inputs[kept], partial(_sets_of, MEASURES)),
        "flags": _labels(results.flags[kept], partial(_sets_of, [flag.spelled for flag in Flag])),
        **dict(zip(USED, results.used[:, kept], strict=True)),
    }
    return pd.DataFrame(columns, copy=False)


def _labels(codes: Indices | Codes, spell: Callable[[Indices], Any]) -> pd.Categorical:
    """Codes as text, with only those that occur spelled out."""
    occurs = np.bincount(codes) > 0
    renumbered = (np.cumsum(occurs) - 1).astype(np.min_scalar_type(-len(occurs)))
    return pd.Categorical.from_codes(
        renumbered[codes], spell(np.flatnonzero(occurs)), validate=False
    )


def _sets_of(names: Sequence[str], codes: Indices) -> list[str]:
    """The names whose bits each code has: `temperature+wind`."""
    return ["+".join(name for bit, name in enumerate(names) if code >> bit & 1) for code in codes]
