"""ET0 for each record with what must be known about it, and the table that shows it."""

from dataclasses import dataclass
from enum import IntFlag, auto

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.errors import Finding
from etmap.estimate import drivers
from etmap.estimate.weather import INPUT_FIELDS, Indices, Mask, Weather, is_daily
from etmap.records.stationset import StationSet

Codes = NDArray[np.uint8]

# A record's method is a position in this, and the last stands for the model's own name.
SOURCES = ("penman-monteith", "given", "hargreaves", "pmt", "boosted")
MODEL = len(SOURCES) - 1
INPUTS = ("temperature", *drivers.NAMES)  # each is a bit of a record's inputs, lowest first
USED = tuple(f"{name}_used" for name in INPUT_FIELDS)


class Flag(IntFlag):
    """Remarks on a value."""

    OUTSIDE_TRAINING_RANGE = auto()
    FAR_FROM_TRAINING = auto()
    PART_YEAR = auto()
    LOCAL_CORRECTION = auto()
    DAILY_ESTIMATE = auto()
    NO_SOIL_HEAT = auto()
    MIXED_METHODS = auto()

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
    method: Codes
    inputs: Codes
    flags: Codes
    used: Array  # by `USED` and record: what went into Penman-Monteith, measured or not
    model_name: str = SOURCES[MODEL]

    @classmethod
    def empty(cls, size: int) -> "Results":
        """For so many records."""
        et0, half_width = np.full((2, size), np.nan)
        return cls(
            et0, half_width, *np.zeros((3, size), dtype=np.uint8), np.full((3, size), np.nan)
        )

    def open(self) -> Mask:
        """The records that have no value yet."""
        return np.isnan(self.et0)

    def by(self, *methods: str) -> Mask:
        """The records that got their value by one of these methods."""
        return ~self.open() & np.isin(self.method, [SOURCES.index(name) for name in methods])

    def flagged(self, flag: Flag) -> Mask:
        """The records that carry a flag."""
        return (self.flags & flag.value).astype(bool)

    def flag(self, which: Indices | Mask, flag: Flag) -> None:
        """Set a flag on some records."""
        self.flags[which] |= flag.value

    def put(self, rows: Indices, et0: Array, *, method: str, measured: Mask | None = None) -> None:
        """Give records their value. `measured` says which drivers went in, beside temperature."""
        self.et0[rows], self.method[rows] = et0, SOURCES.index(method)
        if measured is not None:
            self.inputs[rows] = 1 + 2 * np.packbits(measured, axis=-1, bitorder="little")[..., 0]

    def record_inputs(self, rows: Indices, weather: Weather) -> None:
        """Keep the humidity, wind and radiation behind some records' values."""
        for used, name in zip(self.used, INPUT_FIELDS, strict=True):
            used[rows] = getattr(weather, name)


def table_of(stations: StationSet, results: Results) -> pd.DataFrame:
    """The output table, without the records that have no value."""
    records, sites, site = stations.records, stations.sites, stations.site_rows()
    daily = is_daily(stations)
    times = {
        "month": not daily.all(),
        "year": not daily.all() and records["year"].notna().any(),
        "date": daily.any(),
    }
    flag_names = tuple(flag.spelled for flag in Flag)
    methods = pd.Index([*SOURCES[:MODEL], results.model_name])
    columns = {
        "station": records["station"].array,
        **{name: stations.site_values(name) for name in ("lat", "lon", "elevation")},
        **{name: records[name].array for name, wanted in times.items() if wanted},
        "et0": results.et0,
        "method": pd.Categorical.from_codes(results.method, methods),
        "et0_low": np.maximum(results.et0 - results.half_width, 0),
        "et0_high": results.et0 + results.half_width,
        "name": pd.Categorical(sites["name"]).take(site),
        "inputs": _spelled(results.inputs, INPUTS),
        "flags": _spelled(results.flags, flag_names),
        **dict(zip(USED, results.used, strict=True)),
    }
    table = pd.DataFrame(columns, copy=False)
    if results.open().any():
        table = table[~results.open()].reset_index(drop=True)
    labels = table.select_dtypes("category")
    return table.assign(**{name: _only_used(column) for name, column in labels.items()})


def _spelled(bits: Codes, names: tuple[str, ...]) -> pd.Categorical:
    """Sets of names as text: `temperature+wind`."""
    spellings = [
        "+".join(name for bit, name in enumerate(names) if code >> bit & 1)
        for code in range(2 ** len(names))
    ]
    return pd.Categorical.from_codes(bits, pd.Index(spellings))


def _only_used(column: pd.Series) -> pd.Series:
    # As remove_unused_categories, which sorts all the rows to find them.
    used = np.bincount(column.cat.codes, minlength=len(column.cat.categories)) > 0
    return column.cat.set_categories(column.cat.categories[used])
