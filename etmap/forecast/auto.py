"""The default model: the season's usual ET0, plus an anomaly foreseen from recent weather.

Each horizon has its own ridge regression. It is shrunk not towards zero but towards the
persistence that ET0 anomalies show at most stations, so a thin record falls back on that.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from etmap.arrays import Array
from etmap.forecast.features import Analogues, History, feature_groups, signals, well_recorded
from etmap.forecast.season import SeasonalCycle
from etmap.forecast.series import DailySeries, Days, ahead, coming

# Each group's ridge penalty one day ahead, and the power of the horizon by which it grows.
_PENALTIES = {
    "et0": (300, 1),
    "weather": (250, 2),
    "by season": (1000, 2),
    "size": (200, 2),
    "analogues": (12, 2),
}
# The usual weight of each of `History.et0_terms`, and the share of it left after each day.
_USUAL_WEIGHTS = np.array([1.0, 0.0, 0.0, 0.3, 0.1, 0.15])
_USUAL_FADES = np.array([0.35, 0.0, 0.0, 0.9, 0.98, 1.0])
_FEWEST_COMPLETE_DAYS = 150


@dataclass(frozen=True, eq=False)
class AnomalyRegression:
    """ET0's coming anomalies from the recent ones of the signals in `climates`."""

    climates: dict[str, SeasonalCycle]
    analogues: Analogues
    centre: Array
    weights: Array  # by feature and horizon

    @classmethod
    def fit(cls, series: DailySeries, climates: dict[str, SeasonalCycle], days: int) -> Self:
        history = History.of(series, climates)
        origins = np.flatnonzero(history.complete)
        analogues = Analogues.fit(history.situations()[origins])
        groups = feature_groups(history, analogues, origins)
        features = np.hstack(list(groups.values()))
        centre = features.mean(axis=0)
        penalty, growth = np.repeat(
            [_PENALTIES[name] for name in groups], [g.shape[1] for g in groups.values()], axis=0
        ).T

        climate, phase = climates["et0"], series.phase()
        departures = ahead(series.et0 - climate.usual.at(phase), origins, days)
        spreads = ahead(climate.spread(phase), origins, days)
        weights = [
            _ridge(features - centre, departure, spread, penalty * day**growth, _usual(day))
            for day, (departure, spread) in enumerate(zip(departures.T, spreads.T, strict=True), 1)
        ]
        return cls(climates, analogues, centre, np.column_stack(weights))

    def anomalies(self, history: History, origins: Days) -> Array:
        features = np.hstack(list(feature_groups(history, self.analogues, origins).values()))
        return np.asarray((features - self.centre) @ self.weights)


@dataclass(frozen=True)
class AutoForecaster:
    """A regression on ET0 alone, and one with the weather for the days that have all of it."""

    alone: AnomalyRegression
    with_weather: AnomalyRegression | None

    @classmethod
    def fit(cls, series: DailySeries, days: int) -> Self:
        phase, values = series.phase(), signals(series)
        climates = {name: SeasonalCycle.fit(phase, values[name]) for name in well_recorded(series)}
        alone = AnomalyRegression.fit(series, {"et0": climates["et0"]}, days)
        complete = np.isfinite(np.array([values[name] for name in climates])).all(axis=0)
        if len(climates) == 1 or complete.sum() < _FEWEST_COMPLETE_DAYS:
            return cls(alone, None)
        return cls(alone, AnomalyRegression.fit(series, climates, days))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        anomalies = self.alone.anomalies(History.of(series, self.alone.climates), origins)
        if self.with_weather:
            history = History.of(series, self.with_weather.climates)
            informed = self.with_weather.anomalies(history, origins)
            anomalies = np.where(history.complete[origins, None], informed, anomalies)
        climate, targets = self.alone.climates["et0"], coming(origins, days)
        phase = series.phase(np.arange(len(series) + days))
        usual, spread = climate.usual.at(phase)[targets], climate.spread(phase)[targets]
        return np.asarray(usual + spread * anomalies[:, :days])


def _usual(horizon: int) -> Array:
    return np.asarray(_USUAL_WEIGHTS * _USUAL_FADES**horizon)


def _ridge(features: Array, departure: Array, spread: Array, penalty: Array, usual: Array) -> Array:
    """Weights of the anomaly that minimise the error in mm/day. The first ones tend to `usual`."""
    prior = np.pad(usual, (0, len(penalty) - len(usual)))
    known = np.isfinite(departure)
    if not known.any():
        return prior
    unit = np.sqrt(np.mean(spread[known] ** 2))
    design = features[known] * (spread[known, None] / unit)
    rest = departure[known] / unit - design @ prior
    return np.asarray(
        prior + np.linalg.solve(design.T @ design + np.diag(penalty), design.T @ rest)
    )
