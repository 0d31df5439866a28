"""Running any model along a series, with 90 % intervals from its past errors.

Each error is taken relative to the size expected of it, given the season and the errors of the
weeks before it. The bounds are quantiles of those ratios at the same time of year.

`paths` has a row for every day of a series as origin and a column for each horizon. Errors and
margins have one more column, for the total.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from etmap.arrays import Array
from etmap.errors import InputError
from etmap.forecast.models import Fitter, model_for
from etmap.forecast.series import (
    DailySeries,
    Days,
    Forecaster,
    SeasonalCycle,
    ahead,
    coming,
    fading_mean,
)
from etmap.messages import counted, option
from etmap.metrics import INTERVAL_LEVEL

_PARTS_OF_YEAR = 36
_WINDOW_SHARE, _WINDOW_LEAST = 1 / 6, 400  # of all errors, those nearest in the calendar
_RECENT_DAYS = 20
_TRUST_IN_USUAL = 0.5  # the weight of the season's usual error, if the recent errors weigh 1
_WIDENING = 1.5  # of the quantiles, for each share of the window that one forecast spans

FEWEST_DAYS = 30
_FEWEST_ERRORS = 15
_FOLDS = 4
_LONGEST_BLOCK = 30
# With more days than this, errors on the fitted days are within a few percent of held-out ones.
_AMPLE_DAYS = 4 * 365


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
    cycle: SeasonalCycle | None

    @classmethod
    def fit(cls, series: DailySeries, errors: Array) -> Self:
        cycle = None
        if series.shows_seasons:
            cycle = SeasonalCycle.fit(series.phase(), errors[:, 0])
        return cls(max(float(np.nanmean(np.abs(errors[:, 0]))), 1e-6), cycle)

    def along(self, series: DailySeries, errors: Array) -> Array:
        # The error of yesterday's forecast is the latest that is known today.
        latest = np.abs(np.r_[np.nan, errors[:-1, 0]])
        usual = self.cycle.mean_departure(series.phase()) if self.cycle else self.mean
        return usual * fading_mean(latest / usual, _RECENT_DAYS, prior=1, trust=_TRUST_IN_USUAL)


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


def require_enough(series: DailySeries, days: int, *, part: str = "The record") -> None:
    """Refuse a series too short to fit a model on and to measure its errors."""
    if series.count < FEWEST_DAYS:
        raise InputError(
            f"{part} is too short: it has ET0 for {counted(series.count, 'day')} from "
            f"{series.first_day} to {series.last_day}, and a model needs at least {FEWEST_DAYS}. "
            "Give a longer record, at best a year or more."
        )
    errors = errors_of(np.zeros((len(series), days)), series)[series.known]
    if np.isfinite(errors).sum(axis=0).min() < _FEWEST_ERRORS:
        raise InputError(
            f"{part} is too short or has too many gaps to show the errors of a {days}-day "
            f"forecast. Ask for fewer {option('days')}, or give a longer run of daily values."
        )


@dataclass(frozen=True, eq=False)
class ModelRun:
    """A model's forecasts from every day of a series, and the margins of their intervals."""

    model: str
    series: DailySeries
    paths: Array
    margins: Array

    def bounds(self, origins: Days) -> tuple[Array, Array]:
        """Low and high, for each horizon and the total: round the forecast, never negative."""
        centre = with_total(self.paths[origins])
        low, high = centre + self.margins[:, origins]
        return np.clip(low, 0, centre), np.maximum(high, centre)


@dataclass(frozen=True)
class Runner:
    """Fits on the days that `fitter` holds, and forecasts along `series`, which may go on."""

    fitter: Fitter
    series: DailySeries

    def run(self, name: str) -> ModelRun:
        fitting = self.fitter.series
        model = model_for(name, fitting)
        paths = self._paths(self.fitter.fit(model), self.series)
        # On a short record, a model's errors on the days that it was fitted to are too small.
        held_out = paths.copy()
        if fitting.count <= _AMPLE_DAYS:
            held_out[: len(fitting) - 1] = self._held_out(model)[:-1]
        intervals = Intervals.fit(fitting, held_out[: len(fitting)])
        return ModelRun(model, self.series, paths, intervals.margins(self.series, held_out))

    def _paths(self, forecaster: Forecaster, series: DailySeries) -> Array:
        origins = np.arange(len(series))
        return np.maximum(forecaster.predict(series, origins, self.fitter.settings.days), 0)

    def _held_out(self, model: str) -> Array:
        """Each fitting day's forecasts by a model that was fitted without that day's block."""
        fitting, days = self.fitter.series, self.fitter.settings.days
        folds = self._fold_of(coming(np.arange(len(fitting)), days))
        paths = [self._paths(fitter.fit(model), fitting) for fitter in self._fold_fitters]
        return np.asarray(np.choose(folds, paths))

    @cached_property
    def _fold_fitters(self) -> list[Fitter]:
        fitting, settings = self.fitter.series, self.fitter.settings
        folds = self._fold_of(np.arange(len(fitting)))
        return [Fitter(fitting.hiding(folds == fold), settings) for fold in range(_FOLDS)]

    def _fold_of(self, days: Days) -> Days:
        fitting = self.fitter.series
        block = min(fitting.count // (2 * _FOLDS), _LONGEST_BLOCK)
        values_before = np.searchsorted(np.flatnonzero(fitting.known), days)
        return values_before // block % _FOLDS
