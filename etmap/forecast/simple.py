"""The two baselines, and the models for a record too short to show the seasons."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from etmap.arrays import Array
from etmap.forecast.season import YearlyCurve
from etmap.forecast.series import DailySeries, Days, ahead, carried, coming, fading_mean

# Narrow ranges, as a few weeks of days would pick an extreme by chance.
_MEMORIES = (7.0, 10.0, 14.0)
_FADES = (0.2, 0.35, 0.5)
_TUNING_DAYS = 3


@dataclass(frozen=True)
class Persistence:
    """Every coming day is like the last one known."""

    @classmethod
    def fit(cls, series: DailySeries) -> Self:
        return cls()

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        return np.repeat(carried(series.et0, before=np.nan)[origins, None], days, axis=1)


@dataclass(frozen=True)
class Climatology:
    """Every day is usual for its time of year."""

    curve: YearlyCurve

    @classmethod
    def fit(cls, series: DailySeries) -> Self:
        return cls(YearlyCurve.fit(series.phase(), series.et0))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        return self.curve.at(series.phase(np.arange(len(series) + days)))[coming(origins, days)]


@dataclass(frozen=True)
class Mean:
    """Every day is the record's mean."""

    mean: float

    @classmethod
    def fit(cls, series: DailySeries) -> Self:
        return cls(float(np.nanmean(series.et0)))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        return np.full((len(origins), days), self.mean)


@dataclass(frozen=True)
class Smoothing:
    """The mean of about the last `memory` days, plus the last day's departure, fading daily."""

    memory: float
    fade: float

    @classmethod
    def fit(cls, series: DailySeries) -> Self:
        origins = np.flatnonzero(series.known)
        observed = ahead(series.et0, origins, _TUNING_DAYS)

        def error(model: Self) -> float:
            return float(np.nansum((model.predict(series, origins, _TUNING_DAYS) - observed) ** 2))

        return min((cls(*pair) for pair in product(_MEMORIES, _FADES)), key=error)

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        level = carried(fading_mean(series.et0, self.memory), before=np.nan)
        departure = carried(series.et0 - level, before=0, fade=self.fade)
        return level[origins, None] + np.outer(departure[origins], self.fade ** np.r_[1 : days + 1])
