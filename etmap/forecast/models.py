"""The forecast models by name, and all of them but `auto` and ARIMA.

These are two baselines, two models for a record too short to show the seasons, and the learners of
"Hybrid Statistical and Machine Learning Methods for Daily Evapotranspiration Modeling".
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np

from etmap.arrays import Array
from etmap.errors import ModelError
from etmap.forecast.arima import Arima
from etmap.forecast.auto import AutoForecaster
from etmap.forecast.series import (
    DailySeries,
    Days,
    Forecaster,
    YearlyCurve,
    ahead,
    carried,
    coming,
    fading_mean,
    recent,
)
from etmap.settings.forecast import ForecastSettings

if TYPE_CHECKING:  # scikit-learn is slow to import, and only the learners need it
    from etmap.learn.base import Learner
    from etmap.learn.kernels import GRNN

# What `Smoothing` chooses from.
# The ranges are narrow, as a few weeks of days would pick an extreme by chance.
_MEMORIES = (7.0, 10.0, 14.0)
_FADES = (0.2, 0.35, 0.5)
_TUNING_DAYS = 3

LAGS = 3
_FEWEST_EXAMPLES = 5
_MOST_PATTERNS = 6000  # a GRNN's cost is patterns times forecasts
# Given the values that it will learn from, a learner that is not yet fitted.
MakeLearner = Callable[[Array], "Learner"]

SHORT_RECORD_MODELS = {"auto": "smoothing", "climatology": "mean"}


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
        left = self.fade ** np.arange(1, days + 1)
        return np.asarray(level[origins, None] + np.outer(departure[origins], left))


def paper_grnn(values: Array, *, spread: float) -> "GRNN":
    """The GRNN whose weights are exp(-(distance / spread)²) on values scaled from 0 to 1."""
    from etmap.learn.kernels import GRNN

    deviation, range_in_deviations = np.nanstd(values), 1.0
    if deviation:
        range_in_deviations = max(float((np.nanmax(values) - np.nanmin(values)) / deviation), 1.0)
    spread *= range_in_deviations / np.sqrt(2)
    return GRNN(spread=spread, max_rows=_MOST_PATTERNS)


@dataclass(frozen=True)
class Lagged:
    """A learner of the next day from the last three, fed its own forecasts for later days.

    A missing input is replaced by the last known value. Inputs and forecasts may pass the training
    range by only a fifth of it.
    """

    learner: "Learner"
    mean: float

    @classmethod
    def fit(cls, series: DailySeries, make: MakeLearner) -> Self:
        return cls(_learn(series.et0, make), float(np.nanmean(series.et0)))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        inputs = recent(carried(series.et0, before=self.mean), LAGS, before=self.mean)
        return _roll(self.learner, inputs[origins], days)


@dataclass(frozen=True)
class Hybrid:
    """ARIMA, corrected by a learner's forecast of its residuals. A missing residual is zero."""

    arima: Arima
    learner: "Learner"

    @classmethod
    def fit(cls, series: DailySeries, arima: Arima, make: MakeLearner) -> Self:
        return cls(arima, _learn(arima.residuals(series), make))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        from scipy.signal import lfilter

        inputs = recent(np.nan_to_num(self.arima.residuals(series)), LAGS, before=0)
        residuals = _roll(self.learner, inputs[origins], days)
        # A predicted residual carries on into the following days, as an observed one would.
        correction = lfilter(self.arima.responses(days), [1], residuals, axis=1)
        return np.asarray(self.arima.predict(series, origins, days) + correction)


def _learn(values: Array, make: MakeLearner) -> "Learner":
    """Train on unbroken runs of days only."""
    runs = recent(values, LAGS + 1, before=np.nan)
    runs = runs[np.isfinite(runs).all(axis=1)]
    if len(runs) < _FEWEST_EXAMPLES:
        raise ModelError(
            f"The record has too few runs of {LAGS + 1} days without a gap for this model. "
            "Use auto or arima."
        )
    return make(values).fit(runs[:, 1:], runs[:, 0])


def _roll(learner: "Learner", inputs: Array, days: int) -> Array:
    columns = []
    for _ in range(days):
        columns.append(learner.predict(inputs))
        inputs = np.column_stack([columns[-1], inputs[:, :-1]])
    return np.column_stack(columns)


_SIMPLE: dict[str, Callable[[DailySeries], Forecaster]] = {
    "persistence": Persistence.fit,
    "climatology": Climatology.fit,
    "mean": Mean.fit,
    "smoothing": Smoothing.fit,
}


def model_for(name: str, series: DailySeries) -> str:
    """The model to fit for this name: a simpler one, if the record is short."""
    return name if series.shows_seasons else SHORT_RECORD_MODELS.get(name, name)


@dataclass(frozen=True)
class Fitter:
    """Fits models to one series. ARIMA is fitted once, however many hybrids stand on it."""

    series: DailySeries
    settings: ForecastSettings

    @cached_property
    def arima(self) -> Arima:
        return Arima.fit(self.series, self.settings.order)

    def fit(self, name: str) -> Forecaster:
        if name in _SIMPLE:
            return _SIMPLE[name](self.series)
        if name == "auto":
            return AutoForecaster.fit(self.series, self.settings.days)
        if name == "arima":
            return self.arima

        def make(values: Array) -> "Learner":
            return self._learner(name.removeprefix("arima-"), values)

        if name.startswith("arima-"):
            return Hybrid.fit(self.series, self.arima, make)
        return Lagged.fit(self.series, make)

    def _learner(self, name: str, values: Array) -> "Learner":
        from etmap.learn.anfis import ANFIS
        from etmap.learn.networks import LevenbergMLP

        if name == "ann":
            return LevenbergMLP(hidden=self.settings.hidden)
        if name == "anfis":
            return ANFIS(shape=self.settings.membership, sets=self.settings.sets)
        return paper_grnn(values, spread=self.settings.spread)
