"""The paper's learners: on the last three days' ET0, or on ARIMA's last three residuals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from etmap.arrays import Array
from etmap.errors import ModelError
from etmap.forecast.arima import Arima
from etmap.forecast.series import DailySeries, Days, carried, recent
from etmap.learn.base import Learner
from etmap.learn.grnn import GRNN

LAGS = 3
_FEWEST_EXAMPLES = 5
_MOST_PATTERNS = 6000  # a GRNN's cost is patterns times forecasts

# Given the values that it will learn from, a learner that is not yet fitted.
MakeLearner = Callable[[Array], Learner]


def paper_grnn(values: Array, *, spread: float) -> GRNN:
    """The GRNN whose weights are exp(-(distance / spread)²) on values scaled from 0 to 1."""
    deviation = np.nanstd(values)
    deviations_in_range = (np.nanmax(values) - np.nanmin(values)) / deviation if deviation else 0
    spread *= max(float(deviations_in_range), 1.0) / np.sqrt(2)
    return GRNN(spread=spread, max_rows=_MOST_PATTERNS)


@dataclass(frozen=True)
class Lagged:
    """A learner of the next day from the last three, fed its own forecasts for later days."""

    learner: Learner
    mean: float

    @classmethod
    def fit(cls, series: DailySeries, make: MakeLearner) -> Self:
        return cls(_learn(series.et0, make), float(np.nanmean(series.et0)))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        inputs = recent(carried(series.et0, before=self.mean), LAGS, before=self.mean)
        return _roll(self.learner, inputs[origins], days)


@dataclass(frozen=True)
class Hybrid:
    """ARIMA, corrected by a learner's forecast of its residuals."""

    arima: Arima
    learner: Learner

    @classmethod
    def fit(cls, series: DailySeries, arima: Arima, make: MakeLearner) -> Self:
        return cls(arima, _learn(arima.residuals(series), make))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        from scipy.signal import lfilter

        inputs = recent(np.nan_to_num(self.arima.residuals(series)), LAGS, before=0)
        residuals = _roll(self.learner, inputs[origins], days)
        # A residual foreseen for one day carries on into the following ones, as a real one would.
        correction = lfilter(self.arima.responses(days), [1], residuals, axis=1)
        return np.asarray(self.arima.predict(series, origins, days) + correction)


def _learn(values: Array, make: MakeLearner) -> Learner:
    """Train on unbroken runs of days only."""
    runs = recent(values, LAGS + 1, before=np.nan)
    runs = runs[np.isfinite(runs).all(axis=1)]
    if len(runs) < _FEWEST_EXAMPLES:
        raise ModelError(
            f"The record has too few runs of {LAGS + 1} days without a gap for this model. "
            "Use auto or arima."
        )
    return make(values).fit(runs[:, 1:], runs[:, 0])


def _roll(learner: Learner, inputs: Array, days: int) -> Array:
    columns = []
    for _ in range(days):
        columns.append(learner.predict(inputs))
        inputs = np.column_stack([columns[-1], inputs[:, :-1]])
    return np.column_stack(columns)
