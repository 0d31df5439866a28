"""From a model's name to a fitted forecaster."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from etmap.arrays import Array
from etmap.forecast.arima import Arima
from etmap.forecast.auto import AutoForecaster
from etmap.forecast.series import DailySeries, Forecaster
from etmap.forecast.simple import Climatology, Mean, Persistence, Smoothing
from etmap.settings.forecast import ForecastSettings

if TYPE_CHECKING:
    from etmap.learn.base import Learner

SHORT_RECORD_MODELS = {"auto": "smoothing", "climatology": "mean"}
_SIMPLE: dict[str, Callable[[DailySeries], Forecaster]] = {
    "persistence": Persistence.fit,
    "climatology": Climatology.fit,
    "mean": Mean.fit,
    "smoothing": Smoothing.fit,
}


def model_for(name: str, series: DailySeries) -> str:
    """The model that stands behind a name: a simpler one, if the record is short."""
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
        # Only these models pay for importing scikit-learn.
        from etmap.forecast.lagged import Hybrid, Lagged

        def make(values: Array) -> "Learner":
            return self._learner(name.removeprefix("arima-"), values)

        if name.startswith("arima-"):
            return Hybrid.fit(self.series, self.arima, make)
        return Lagged.fit(self.series, make)

    def _learner(self, name: str, values: Array) -> "Learner":
        from etmap.forecast.lagged import paper_grnn
        from etmap.learn.anfis import ANFIS
        from etmap.learn.levenberg import LevenbergMLP

        if name == "ann":
            return LevenbergMLP(hidden=self.settings.hidden)
        if name == "anfis":
            return ANFIS(shape=self.settings.membership, sets=self.settings.sets)
        return paper_grnn(values, spread=self.settings.spread)
