"""The default model: the season's usual ET0, plus an anomaly predicted from recent weather.

An anomaly is the departure from the seasonal mean, divided by the seasonal spread. The inputs are:

- ET0's anomaly today and yesterday, and its means over `MEMORIES`, which follow a slow drift;
- the weather's anomalies today, yesterday and over the last week;
- all of those times the sine and the cosine of the time of year;
- for effects that are not linear, the size of today's anomalies and its similarity to past days.

Each horizon has its own ridge regression. It is shrunk not towards zero but towards the
persistence that ET0 anomalies show at most stations, so a short record falls back on that.
Later days are shrunk more. The constants were tuned on the stations that docs/accuracy.md names.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.forecast.series import (
    DailySeries,
    Days,
    SeasonalCycle,
    ahead,
    carried,
    coming,
    fading_sum,
    recent,
    waves,
)
from etmap.learn.predictors.kernels import squared_distances
from etmap.physics import air
from etmap.weather.humidity import vapour_pressure

WEATHER_USED = ("tmax", "tmin", "ea", "tdew", "rh", "rh_max", "rh_min", "u2", "rs", "sunshine")
MEMORIES = (4, 15, 60, 365)  # days: a spell of weather, a fortnight, a season, a drifting sensor
_LEAST_SHARE = 0.6  # of the days with ET0, for a weather variable to be worth using
_GAP_FADE = 0.6
_ANALOGUES = 200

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


def signals(series: DailySeries) -> dict[str, Array]:
    """ET0 and the weather, in the forms that best predict the next day."""
    none = np.full(len(series), np.nan)
    given = {name: series.weather.get(name, none) for name in WEATHER_USED}
    tmax, tmin = given["tmax"], given["tmin"]
    vapour = vapour_pressure(given.__getitem__, WEATHER_USED)
    return {
        "et0": series.et0,
        "tmax": tmax,
        "tmin": tmin,
        "range": tmax - tmin,
        "vapour": vapour,
        "humidity": vapour / air.mean_saturation_pressure(tmax=tmax, tmin=tmin),
        "wind": np.sqrt(given["u2"]),
        "rs": given["rs"],
        "sunshine": given["sunshine"],
    }


def well_recorded(series: DailySeries) -> list[str]:
    """The signals that most days have, ET0 first."""
    return [
        name
        for name, values in signals(series).items()
        if np.isfinite(values[series.known]).mean() >= _LEAST_SHARE
    ]


@dataclass(frozen=True, eq=False)
class History:
    """The anomalies of some signals: a row for each day, with ET0 in the first column."""

    today: Array
    complete: NDArray[np.bool_]  # the days on which every signal was measured
    season: Array

    @classmethod
    def of(cls, series: DailySeries, cycles: dict[str, SeasonalCycle]) -> Self:
        phase, values = series.phase(), signals(series)
        seen = np.array([each.anomalies(phase, values[name]) for name, each in cycles.items()])
        today = np.column_stack([carried(each, before=0, fade=_GAP_FADE) for each in seen])
        return cls(today, np.asarray(np.isfinite(seen).all(axis=0)), waves(phase, 1))

    @property
    def yesterday(self) -> Array:
        return np.vstack([np.zeros_like(self.today[:1]), self.today[:-1]])

    def et0_terms(self) -> Array:
        """ET0's anomaly today and yesterday, and its mean over each of `MEMORIES`."""
        et0 = self.today[:, 0]
        means = [fading_sum(et0, days) for days in MEMORIES]
        return np.column_stack([recent(et0, 2, before=0), *means])

    def weather_terms(self) -> Array:
        """The weather's anomalies today, yesterday and over the last week."""
        week = [fading_sum(values, 7) for values in self.today.T[1:]]
        return np.column_stack([self.today[:, 1:], self.yesterday[:, 1:], *week])

    def situations(self) -> Array:
        """Each day as a point, so that days with similar weather in a similar season lie close."""
        fortnight = fading_sum(self.today[:, 0], 15)
        points = np.column_stack(
            [self.today, self.yesterday / 2, 1.5 * fortnight, 1.5 * self.season]
        )
        # More signals put days farther apart, so the unit of distance grows with them.
        return np.asarray(points / np.sqrt(3.7 + 0.75 * self.today.shape[1]))


@dataclass(frozen=True, eq=False)
class Analogues:
    """Similarity to a sample of past days: Nyström's approximation of a Gaussian kernel."""

    examples: Array
    whitening: Array

    @classmethod
    def fit(cls, situations: Array) -> Self:
        picked = np.random.default_rng(0).permutation(len(situations))[:_ANALOGUES]
        examples = situations[picked]
        sizes, directions = np.linalg.eigh(_similarity(examples, examples))
        kept = sizes > 1e-4
        return cls(examples, directions[:, kept] / np.sqrt(sizes[kept]))

    def terms(self, situations: Array) -> Array:
        return np.asarray(_similarity(situations, self.examples) @ self.whitening)


def feature_groups(history: History, analogues: Analogues, origins: Days) -> dict[str, Array]:
    """Each group's features, with a row for each origin."""
    et0, weather = history.et0_terms()[origins], history.weather_terms()[origins]
    linear = np.hstack([et0, weather])
    return {
        "et0": et0,
        "weather": weather,
        # The same anomaly means one thing in summer and another in winter.
        "by season": np.hstack([linear * wave[origins, None] for wave in history.season.T]),
        # A dull day is forgotten sooner than a bright one.
        "size": np.abs(history.today[origins]),
        "analogues": analogues.terms(history.situations()[origins]),
    }


def _similarity(a: Array, b: Array) -> Array:
    return np.exp(-0.5 * squared_distances(a.astype(float), b.astype(float)))


@dataclass(frozen=True, eq=False)
class AnomalyRegression:
    """ET0's coming anomalies from the recent ones of the signals in `cycles`."""

    cycles: dict[str, SeasonalCycle]
    analogues: Analogues
    centre: Array
    weights: Array  # by feature and horizon

    @classmethod
    def fit(cls, series: DailySeries, cycles: dict[str, SeasonalCycle], days: int) -> Self:
        history = History.of(series, cycles)
        origins = np.flatnonzero(history.complete)
        analogues = Analogues.fit(history.situations()[origins])
        groups = feature_groups(history, analogues, origins)
        features = np.hstack(list(groups.values()))
        centre = features.mean(axis=0)
        widths = [group.shape[1] for group in groups.values()]
        penalty, growth = np.repeat([_PENALTIES[name] for name in groups], widths, axis=0).T

        cycle, phase = cycles["et0"], series.phase()
        departures = ahead(series.et0 - cycle.usual.at(phase), origins, days)
        spreads = ahead(cycle.spread(phase), origins, days)
        weights = []
        for column in range(days):
            horizon = column + 1
            prior = _USUAL_WEIGHTS * _USUAL_FADES**horizon
            departure, spread = departures[:, column], spreads[:, column]
            weights.append(
                _ridge(features - centre, departure, spread, penalty * horizon**growth, prior)
            )
        return cls(cycles, analogues, centre, np.column_stack(weights))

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
        cycles = {name: SeasonalCycle.fit(phase, values[name]) for name in well_recorded(series)}
        alone = AnomalyRegression.fit(series, {"et0": cycles["et0"]}, days)
        complete = np.isfinite(np.array([values[name] for name in cycles])).all(axis=0)
        if len(cycles) == 1 or complete.sum() < _FEWEST_COMPLETE_DAYS:
            return cls(alone, None)
        return cls(alone, AnomalyRegression.fit(series, cycles, days))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        anomalies = self.alone.anomalies(History.of(series, self.alone.cycles), origins)
        if self.with_weather:
            history = History.of(series, self.with_weather.cycles)
            informed = self.with_weather.anomalies(history, origins)
            anomalies = np.where(history.complete[origins, None], informed, anomalies)
        cycle, targets = self.alone.cycles["et0"], coming(origins, days)
        phase = series.phase(np.arange(len(series) + days))
        usual, spread = cycle.usual.at(phase)[targets], cycle.spread(phase)[targets]
        return np.asarray(usual + spread * anomalies[:, :days])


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
