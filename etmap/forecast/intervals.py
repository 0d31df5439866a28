"""90 % intervals from a model's past errors, for any model.

Each error is taken relative to the size expected of it, given the season and how unsettled the
weeks before it were. The bounds are quantiles of those ratios at the same time of year.

`paths` has a row for every day of a series as origin and a column for each horizon. Errors and
margins have one more column, for the total.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from etmap.arrays import Array
from etmap.forecast.season import SeasonalCycle
from etmap.forecast.series import DailySeries, ahead, fading_mean
from etmap.metrics import INTERVAL_LEVEL

_PARTS_OF_YEAR = 36
_WINDOW_SHARE, _WINDOW_LEAST = 1 / 6, 400  # of all errors, those nearest in the calendar
_UNREST_DAYS = 20
_TRUST_IN_USUAL = 0.5  # where the latest weeks' errors weigh one
_WIDENING = 1.5


def with_total(daily: Array) -> Array:
    """Each row's days, followed by their sum."""
    return np.column_stack([daily, daily.sum(axis=1)])


def errors_of(paths: Array, series: DailySeries) -> Array:
    """Observed less forecast. A total's error is scaled up from half of its days or more."""
    days = paths.shape[1]
    errors = ahead(series.et0, np.arange(len(series)), days) - paths
    known = np.isfinite(errors).sum(axis=1)
    total = np.nansum(errors, axis=1) * days / np.where(2 * known >= days, known, np.nan)
    return np.column_stack([errors, total])


@dataclass(frozen=True, eq=False)
class ErrorSize:
    """The size of a one-day error that is to be expected on each day."""

    mean: float
    climate: SeasonalCycle | None

    @classmethod
    def fit(cls, series: DailySeries, errors: Array) -> Self:
        climate = SeasonalCycle.fit(series.phase(), errors[:, 0]) if series.shows_seasons else None
        return cls(max(float(np.nanmean(np.abs(errors[:, 0]))), 1e-6), climate)

    def along(self, series: DailySeries, errors: Array) -> Array:
        # The error of yesterday's forecast is the latest that is known today.
        latest = np.abs(np.r_[np.nan, errors[:-1, 0]])
        usual = self.climate.mean_departure(series.phase()) if self.climate else self.mean
        return usual * fading_mean(latest / usual, _UNREST_DAYS, prior=1, trust=_TRUST_IN_USUAL)


@dataclass(frozen=True, eq=False)
class Intervals:
    """`quantiles` is indexed by bound, part of the year and column."""

    size: ErrorSize
    quantiles: Array

    @classmethod
    def fit(cls, series: DailySeries, paths: Array) -> Self:
        errors, days = errors_of(paths, series), paths.shape[1]
        size = ErrorSize.fit(series, errors)
        ratios = (errors / size.along(series, errors)[:, None])[series.known]
        phase = series.phase()[series.known]
        columns = [
            _quantiles(phase, column, overlap=overlap)
            for column, overlap in zip(ratios.T, [*range(1, days + 1), days], strict=True)
        ]
        return cls(size, np.stack(columns, axis=-1))

    def margins(self, series: DailySeries, paths: Array) -> Array:
        """What to add to a forecast for each bound: by bound, origin and column."""
        size = self.size.along(series, errors_of(paths, series))
        part = (series.phase() * _PARTS_OF_YEAR).astype(int)
        return size[:, None] * self.quantiles[:, part]


def _quantiles(phase: Array, ratios: Array, *, overlap: int) -> Array:
    """Both tails' quantiles in each part of the year."""
    known = np.isfinite(ratios)
    phase, ratios = phase[known], ratios[known]
    window = min(max(_WINDOW_LEAST, int(_WINDOW_SHARE * len(ratios))), len(ratios))
    middles = (np.arange(_PARTS_OF_YEAR) + 0.5) / _PARTS_OF_YEAR
    distance = np.abs((phase - middles[:, None] + 0.5) % 1 - 0.5)
    nearest = np.argpartition(distance, window - 1, axis=1)[:, :window]
    tail = (1 - INTERVAL_LEVEL) / 2
    found = np.quantile(ratios[nearest], [tail, 1 - tail], axis=1, method="weibull")
    # Forecasts that overlap share their errors, so the window holds fewer cases than it seems to.
    return np.asarray(found * (1 + _WIDENING * overlap / window))
