"""Sorted rows seen as station-months, which is the scale at which a climate can judge them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.records.rows import DAILY, NORMAL, Rows

MONTH_DAYS = 30
NORMAL_DAYS = 120  # a normal may be the mean of only a few years
_LARGEST = 1e3  # of the values that a median is taken of


@dataclass(frozen=True)
class Months:
    """Each month's first row and number of rows. A monthly row is a month by itself."""

    starts: NDArray[np.intp]
    sizes: NDArray[np.intp]
    station: NDArray[np.intp]
    month: NDArray[Any]
    time: NDArray[np.int64]  # the same number for the same month and year at any station
    row_days: NDArray[Any]  # the days of weather behind each of its rows
    stations: int

    @classmethod
    def of(cls, rows: Rows) -> "Months":
        """Group rows that are sorted by station, step and time."""
        starts = group_starts(*(rows[part] for part in ("station", "step", "year", "month")))
        step, month = rows["step"][starts], rows["month"][starts]
        return cls(
            starts,
            sizes=np.diff(starts, append=len(rows)),
            station=rows["station"][starts].astype(np.intp),
            month=month,
            time=rows["year"][starts].astype(np.int64) * 12 + month,
            row_days=np.select([step == DAILY, step == NORMAL], [1, NORMAL_DAYS], MONTH_DAYS),
            stations=len(rows.sites),
        )

    @cached_property
    def by_year(self) -> "Months":
        """The same, with each year of a station as if it were a station of its own."""
        starts = group_starts(self.station, (self.time - 1) // 12)
        years = np.arange(len(starts)).repeat(np.diff(starts, append=len(self.station)))
        return replace(self, station=years, stations=len(starts))

    def count(self, values: Array) -> NDArray[Any]:
        """How many of each month's rows have a value."""
        if len(values) == len(self.starts):
            return (~np.isnan(values)).astype(np.int32)
        return np.add.reduceat(~np.isnan(values), self.starts, dtype=np.int32)

    def mean(self, values: Array) -> Array:
        """Each month's mean, and NaN if it has no value."""
        if len(values) == len(self.starts):
            return values
        total, count = np.add.reduceat(np.nan_to_num(values), self.starts), self.count(values)
        return np.asarray(total / np.where(count, count, np.nan))

    def on_rows(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each month's value on all its rows."""
        return values.repeat(self.sizes)

    def total(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each station's sum over its months."""
        return np.bincount(self.station, values, self.stations)

    def median(self, values: Array) -> Array:
        """Each station's median over its months, and NaN if it has none."""
        known = ~np.isnan(values)
        station = self.station[known]
        counts = np.bincount(station, minlength=self.stations)
        # One plain sort, with each station's values moved to a range of their own.
        shift = station * 4 * _LARGEST
        ordered = np.r_[np.sort(np.clip(values[known], -_LARGEST, _LARGEST) + shift) - shift, 0]
        first = np.cumsum(counts) - counts
        middle = (ordered[first + (counts - 1) // 2] + ordered[first + counts // 2]) / 2
        return np.asarray(np.where(counts > 0, middle, np.nan))

    def never_changes(self, values: Array) -> NDArray[np.bool_]:
        """The stations with one value in all of several rows: an assumption, not a measurement."""
        first = group_starts(self.station)
        starts, same = self.starts[first], np.zeros(self.stations, dtype=bool)
        spread = np.fmax.reduceat(values, starts) - np.fmin.reduceat(values, starts)
        several = np.add.reduceat(~np.isnan(values), starts, dtype=np.int32) > 1
        same[self.station[first]] = several & (spread < 1e-9)
        return same


def group_starts(*keys: NDArray[Any]) -> NDArray[np.intp]:
    """The positions at which any of the keys differs from the one before, and the first."""
    is_start = np.zeros(len(keys[0]), dtype=bool)
    is_start[:1] = True
    for key in keys:
        is_start[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(is_start)
