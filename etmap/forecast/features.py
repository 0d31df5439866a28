"""What `auto` knows on the evening of each day, in groups that it trusts to different degrees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.forecast.season import SeasonalCycle, waves
from etmap.forecast.series import DailySeries, Days, carried, fading_sum, recent
from etmap.learn.predictors.kernels import squared_distances
from etmap.physics import air
from etmap.records.humidity import vapour_pressure

WEATHER_USED = ("tmax", "tmin", "ea", "tdew", "rh", "rh_max", "rh_min", "u2", "rs", "sunshine")
MEMORIES = (4, 15, 60, 365)  # days: a spell of weather, a fortnight, a season, a drifting sensor
_LEAST_SHARE = 0.6  # of the days with ET0, for a weather variable to be worth using
_GAP_FADE = 0.6
_ANALOGUES = 200


def signals(series: DailySeries) -> dict[str, Array]:
    """ET0 and the weather, in the forms that best tell of tomorrow."""
    none = np.full(len(series), np.nan)
    given = {name: series.weather.get(name, none) for name in WEATHER_USED}
    tmax, tmin = given["tmax"], given["tmin"]
    vapour = vapour_pressure(given.__getitem__)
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
    def of(cls, series: DailySeries, climates: dict[str, SeasonalCycle]) -> Self:
        phase, values = series.phase(), signals(series)
        seen = np.array([each.anomalies(phase, values[name]) for name, each in climates.items()])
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
    """Likeness to a sample of past days: Nyström's approximation of a Gaussian kernel."""

    examples: Array
    whitening: Array

    @classmethod
    def fit(cls, situations: Array) -> Self:
        picked = np.random.default_rng(0).permutation(len(situations))[:_ANALOGUES]
        examples = situations[picked]
        sizes, directions = np.linalg.eigh(_likeness(examples, examples))
        kept = sizes > 1e-4
        return cls(examples, directions[:, kept] / np.sqrt(sizes[kept]))

    def terms(self, situations: Array) -> Array:
        return np.asarray(_likeness(situations, self.examples) @ self.whitening)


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


def _likeness(a: Array, b: Array) -> Array:
    return np.exp(-0.5 * squared_distances(a.astype(float), b.astype(float)))
