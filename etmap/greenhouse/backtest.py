"""Held-out predictions: each model under each way of splitting a zone's days."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.greenhouse.advice import within_reason
from etmap.greenhouse.auto import RECENT_DAYS, fit_auto
from etmap.greenhouse.base import KcCurve
from etmap.greenhouse.calibration import CalibrationRange
from etmap.greenhouse.days import Days
from etmap.greenhouse.learners import SEED, TWO_DRIVERS, drivers_of, fit_forest, predict_knn
from etmap.greenhouse.tvpd import fit_tvpd

WINDOW = 10
_FOLDS = 10
Rows = NDArray[np.int_]


def days_needed(scheme: str) -> int:
    """The fewest days that leave something to predict."""
    return {"rolling": WINDOW + 1, "10-fold": _FOLDS}.get(scheme) or _first(scheme) + 1


def splits(scheme: str, days: int, *, window: int = WINDOW) -> Iterator[tuple[Rows, Rows]]:
    """Pairs of rows to calibrate on and rows to predict."""
    rows = np.arange(days)
    if scheme == "rolling":
        for row in rows[WINDOW:]:
            yield rows[max(row - window, 0) : row], rows[row : row + 1]
    elif scheme == "10-fold":
        folds = np.random.default_rng(SEED).permutation(days) % _FOLDS
        for fold in range(_FOLDS):
            yield rows[folds != fold], rows[folds == fold]
    else:
        yield rows[: _first(scheme)], rows[_first(scheme) :]


def backtest(
    days: Days, *, model: str, scheme: str, crop: KcCurve, drivers: Sequence[str] = TWO_DRIVERS
) -> pd.DataFrame:
    """date, observed, predicted, and `limited`: the prediction as advice would have held it."""
    predicted, limited = np.full((2, len(days)), np.nan)
    # Choosing how far back to look is part of `auto`.
    window = RECENT_DAYS if model == "auto" else WINDOW
    for known, wanted in splits(scheme, len(days), window=window):
        guess = _predict(model, days[known], days[wanted], crop, drivers)
        predicted[wanted] = np.maximum(guess, 0)
        limited[wanted] = within_reason(guess, days[wanted], CalibrationRange.of(days[known]))
    columns = {"observed": days.uptake, "predicted": predicted, "limited": limited}
    return pd.DataFrame({"date": days.dates, **columns}).dropna()


def _first(scheme: str) -> int:
    return int(scheme.removeprefix("first-"))


def _predict(model: str, known: Days, wanted: Days, crop: KcCurve, drivers: Sequence[str]) -> Array:
    if model == "tvpd":
        return fit_tvpd(known, crop).predict(wanted, crop)
    if model == "auto":
        return _predict_auto(known, wanted, crop)
    if model == "yesterday":
        # The latest calibration day before; the very first day has only a later one to copy.
        return known.uptake[np.maximum(np.searchsorted(known.day, wanted.day) - 1, 0)]
    seen, new = drivers_of(known, drivers), drivers_of(wanted, drivers)
    if model == "knn":
        return predict_knn(seen, known.uptake, new)
    return fit_forest(seen, known.uptake).predict(new)


def _predict_auto(known: Days, wanted: Days, crop: KcCurve) -> Array:
    if known.day[-1] < wanted.day[0]:
        return fit_auto(known, crop).predict(wanted, crop)
    return np.concatenate(
        [
            fit_auto(known, crop, around=day).predict(wanted[row : row + 1], crop)
            for row, day in enumerate(wanted.day)
        ]
    )
