"""Box and Jenkins' ARIMA, fitted by maximum likelihood. Its Kalman filter steps over gaps."""

import warnings
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import ModelError
from etmap.forecast.series import DailySeries, Days

Order: TypeAlias = tuple[int, int, int]
# Likelihoods of differenced and plain series cannot be compared, so the search keeps d at 0.
_SEARCHED = [(p, 0, q) for p, q in product(range(4), range(3)) if p or q]
_CORRELATION_LAGS = 30


@dataclass(frozen=True, eq=False)
class Arima:
    """`terms` are the AR and then the MA coefficients; `coefficients` is `arima.csv`.

    The signs are those of statsmodels. `mean` is the series' mean, and not an intercept.
    """

    order: Order
    mean: float
    terms: Array
    coefficients: pd.DataFrame

    @classmethod
    def fit(cls, series: DailySeries, order: Order | Literal["aic"] = (1, 0, 1)) -> Self:
        if order == "aic":
            order = _best_order(series.et0)
        result = _estimate(series.et0, order)
        if result is None:
            raise ModelError("ARIMA cannot be fitted to this record. Try another order or model.")
        estimates = dict(zip(result.param_names, result.params, strict=True))
        terms = np.concatenate([result.arparams, result.maparams])
        return cls(result.model.order, estimates.get("const", 0.0), terms, _table(result))

    def predict(self, series: DailySeries, origins: Days, days: int) -> Array:
        run = self._filtered(series)
        states = run.predicted_state[:, origins + 1]
        columns = []
        for _ in range(days):
            columns.append(run.design[0, :, 0] @ states)
            states = run.transition[:, :, 0] @ states
        return np.asarray(self.mean + np.column_stack(columns))

    def residuals(self, series: DailySeries) -> Array:
        """Each day's ET0 less its forecast from the day before; NaN in gaps."""
        residuals = series.et0 - self.mean - self._filtered(series).forecasts[0]
        # A differenced model has no forecast for its first days.
        residuals[np.flatnonzero(series.known)[: self.order[1]]] = np.nan
        return np.asarray(residuals)

    def responses(self, days: int) -> Array:
        """The impulse response: the share of a residual that is left on its day and after."""
        from scipy.signal import lfilter

        p, d, _ = self.order
        left = lfilter(np.r_[1, self.terms[p:]], np.r_[1, -self.terms[:p]], np.eye(days)[0])
        for _ in range(d):
            left = np.cumsum(left)
        return np.asarray(left)

    def _filtered(self, series: DailySeries) -> Any:
        from statsmodels.tsa.arima.model import ARIMA

        model = ARIMA(series.et0 - self.mean, order=self.order, trend="n")
        return model.filter(np.r_[self.terms, 1.0], return_ssm=True)


def correlations(model: Arima, series: DailySeries) -> pd.DataFrame:
    """ACF and PACF of ET0 and of the model's residuals, and the 95 % bound for pure noise."""
    from statsmodels.tsa.stattools import acf, levinson_durbin

    lags = min(_CORRELATION_LAGS, series.count // 3)
    table = pd.DataFrame({"lag": np.arange(1, lags + 1)})
    for prefix, values in {"": series.et0, "residual_": model.residuals(series)}.items():
        with np.errstate(invalid="ignore", divide="ignore"):  # a constant has no correlation
            plain = acf(values, nlags=lags, missing="conservative")
            table[f"{prefix}acf"] = plain[1:]
            table[f"{prefix}pacf"] = levinson_durbin(plain, lags, isacov=True)[2][1:]
    return table.assign(bound=1.96 / np.sqrt(series.count))


def _best_order(values: Array) -> Order:
    """The order with the least AIC. Taking out the mean and variance first makes it quicker."""
    centred = values - np.nanmean(values)

    def aic(order: Order) -> float:
        result = _estimate(centred, order, trend="n", concentrate_scale=True)
        return np.inf if result is None else float(result.aic)

    return min(_SEARCHED, key=aic)


def _estimate(values: Array, order: Order, **form: Any) -> Any:
    """statsmodels' fit, or None where it fails."""
    from statsmodels.tsa.arima.model import ARIMA

    with warnings.catch_warnings():
        # It warns of poor starting values and slow convergence, and still gives a usable model.
        warnings.simplefilter("ignore")
        try:
            result = ARIMA(values, order=order, **form).fit()
        except np.linalg.LinAlgError:
            return None
    return result if np.isfinite(result.aic) else None


def _table(result: Any) -> pd.DataFrame:
    names = {"const": "mean", "sigma2": "variance"}
    with np.errstate(invalid="ignore", divide="ignore"):
        return pd.DataFrame(
            {
                "order": ",".join(map(str, result.model.order)),
                "term": [names.get(name, name.replace(".L", "")) for name in result.param_names],
                "coefficient": result.params,
                "standard_error": result.bse,
                "z": result.zvalues,
                "p_value": result.pvalues,
                "aic": result.aic,
            }
        )
