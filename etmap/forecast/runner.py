"""Fitting a model together with its intervals, and running both along a series."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from etmap.arrays import Array
from etmap.errors import InputError
from etmap.forecast.catalog import Fitter, model_for
from etmap.forecast.intervals import Intervals, errors_of, with_total
from etmap.forecast.series import DailySeries, Days, Forecaster, coming
from etmap.messages import counted, option

FEWEST_DAYS = 30
_FEWEST_ERRORS = 15
_FOLDS = 4
_LONGEST_BLOCK = 30
# With more days than this, errors on the fitted days are within a few percent of honest ones.
_AMPLE_DAYS = 4 * 365


def require_enough(series: DailySeries, days: int, *, part: str = "The record") -> None:
    """Refuse a series too thin to fit a model on and to measure its errors."""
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
        # Intervals come from errors, which a model makes too small on a few days that it has seen.
        fair = paths.copy()
        if fitting.count <= _AMPLE_DAYS:
            fair[: len(fitting) - 1] = self._held_out(model)[:-1]
        intervals = Intervals.fit(fitting, fair[: len(fitting)])
        return ModelRun(model, self.series, paths, intervals.margins(self.series, fair))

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
