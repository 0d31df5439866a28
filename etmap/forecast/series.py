"""A station's days on an unbroken calendar, ways to look back along it, and its yearly cycle.

A day without a value is NaN, so a gap keeps its length. An origin is the last day that a forecast
may see. `recent`, `carried` and the fading means use no day later than the one that they describe.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array

Days: TypeAlias = NDArray[np.intp]  # positions in a series
YEAR = 365.2425
_FEWEST_FOR_SEASONS = 300

_HARMONICS = 6
_STIFFNESS = 4.0
_MOST_SPREADS = 4.0  # anomalies are clipped here, as a larger one may be a faulty sensor


@dataclass(frozen=True, eq=False)
class DailySeries:
    """ET0 and any weather, one value for every day from `first_day`."""

    first_day: np.datetime64
    et0: Array
    weather: Mapping[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.et0)

    @property
    def known(self) -> NDArray[np.bool_]:
        """Which days have an ET0."""
        return np.isfinite(self.et0)

    @property
    def count(self) -> int:
        """How many days have an ET0."""
        return int(self.known.sum())

    @property
    def last_day(self) -> np.datetime64:
        return self.first_day + np.timedelta64(len(self) - 1, "D")

    @property
    def shows_seasons(self) -> bool:
        """Whether the record is long and full enough to show what is usual for a time of year."""
        return len(self) >= 365 and self.count >= _FEWEST_FOR_SEASONS

    def dates(self, days: Days) -> NDArray[np.datetime64]:
        """The dates at these positions, which may lie past the end."""
        return np.asarray(self.first_day + days.astype("timedelta64[D]"))

    def phase(self, days: Days | None = None) -> Array:
        """How far through the year these days (by default, all) are, from 0 to 1."""
        dates = self.dates(np.arange(len(self)) if days is None else days)
        return np.asarray(dates.astype(np.int64) / YEAR % 1)

    def head(self, days: int) -> "DailySeries":
        """The first days alone."""
        weather = {name: values[:days] for name, values in self.weather.items()}
        return DailySeries(self.first_day, self.et0[:days], weather)

    def hiding(self, hidden: NDArray[np.bool_]) -> "DailySeries":
        """The series with gaps on the hidden days."""
        weather = {name: np.where(hidden, np.nan, values) for name, values in self.weather.items()}
        return DailySeries(self.first_day, np.where(hidden, np.nan, self.et0), weather)


class Forecaster(Protocol):
    """A fitted model."""

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        """A row for each origin: the days after it, forecast from it and the days before it."""


def coming(origins: Days, days: int) -> Days:
    """A row for each origin: the positions of the days after it."""
    return origins[:, None] + np.arange(1, days + 1)


def ahead(values: Array, origins: Days, days: int) -> Array:
    """What came on the days after each origin; NaN past the end."""
    return np.concatenate([values, np.full(days, np.nan)])[coming(origins, days)]


def recent(values: Array, days: int, *, before: float) -> Array:
    """A row for each day: its value, then the earlier ones, with `before` ahead of the first."""
    padded = np.concatenate([np.full(days - 1, before), values])
    return np.lib.stride_tricks.sliding_window_view(padded, days)[:, ::-1]


def carried(values: Array, *, before: float, fade: float = 1.0) -> Array:
    """Gaps filled with the last value, times `fade` for each day since; at first with `before`."""
    days = np.arange(len(values))
    last = np.maximum.accumulate(np.where(np.isfinite(values), days, -1))
    return np.where(last >= 0, values[last] * fade ** (days - last), before)


def fading_sum(values: Array, days: float) -> Array:
    """The exponentially weighted mean over about this many days, counting gaps as zero."""
    from_zero = pd.Series(np.r_[0, np.nan_to_num(values)])
    return np.asarray(from_zero.ewm(alpha=1 / days, adjust=False).mean())[1:]


def fading_mean(values: Array, days: float, *, prior: float = 0.0, trust: float = 0.0) -> Array:
    """The exponentially weighted mean of the values that exist, drawn towards `prior`.

    The prior weighs `trust`, where an unbroken record weighs one. With neither, the mean is NaN.
    """
    weight = fading_sum(np.isfinite(values).astype(float), days) + trust
    total = fading_sum(values, days) + trust * prior
    return np.asarray(total / np.where(weight > 1e-200, weight, np.nan))


def waves(phase: Array, harmonics: int) -> Array:
    """Along a new last axis, the sine and then the cosine of each harmonic of the year."""
    angles = 2 * np.pi * phase[..., None] * np.arange(1, harmonics + 1)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)


@dataclass(frozen=True, eq=False)
class YearlyCurve:
    """A smooth function of the time of year."""

    mean: float
    amplitudes: Array

    @classmethod
    def fit(cls, phase: Array, values: Array, *, stiffness: float = _STIFFNESS) -> Self:
        """Least squares with a penalty on bending, so that a short record gives a simple curve."""
        known = np.isfinite(values)
        design = np.column_stack([np.ones(known.sum()), waves(phase[known], _HARMONICS)])
        # The first harmonic has almost no penalty.
        bending = stiffness * (np.arange(1, _HARMONICS + 1) ** 4 - 0.99)
        penalty = np.diag(np.concatenate([[0], bending, bending]))
        terms = np.linalg.solve(design.T @ design + penalty, design.T @ values[known])
        return cls(float(terms[0]), terms[1:])

    def at(self, phase: Array) -> Array:
        return np.asarray(self.mean + waves(phase, _HARMONICS) @ self.amplitudes)


@dataclass(frozen=True, eq=False)
class SeasonalCycle:
    """A variable's usual value and usual spread through the year."""

    usual: YearlyCurve
    deviation: YearlyCurve

    @classmethod
    def fit(cls, phase: Array, values: Array) -> Self:
        usual = YearlyCurve.fit(phase, values)
        departures = np.abs(values - usual.at(phase))
        return cls(usual, YearlyCurve.fit(phase, departures, stiffness=3 * _STIFFNESS))

    def mean_departure(self, phase: Array) -> Array:
        """The mean size of a departure, kept clear of zero in seasons when nothing varies."""
        return np.maximum(self.deviation.at(phase), max(self.deviation.mean / 4, 1e-6))

    def spread(self, phase: Array) -> Array:
        """The standard deviation, taking the departures to be normally distributed."""
        return np.asarray(np.sqrt(np.pi / 2) * self.mean_departure(phase))

    def anomalies(self, phase: Array, values: Array) -> Array:
        """Departures from the usual value, in spreads."""
        departures = (values - self.usual.at(phase)) / self.spread(phase)
        return np.clip(departures, -_MOST_SPREADS, _MOST_SPREADS)
