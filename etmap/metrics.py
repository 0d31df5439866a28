"""Scores of predictions against observations. Pairs with a missing side are left out."""

import numpy as np
from numpy.typing import ArrayLike

from etmap.arrays import Array, mean_known

INTERVAL_LEVEL = 0.9  # the share of true values that every interval of etmap is to hold
SCORE_NAMES = ("rmse", "mae", "bias", "r", "r2", "nse")


def scores(*, observed: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """RMSE, MAE, bias (predicted less observed), Pearson's r, its square, and Nash-Sutcliffe.

    Papers call both of the last two R². A score that is undefined is NaN.
    """
    truth, guess = np.ravel(observed).astype(float), np.ravel(predicted).astype(float)
    paired = np.isfinite(truth) & np.isfinite(guess)
    if not paired.any():
        return dict.fromkeys(SCORE_NAMES, np.nan)
    truth, guess = truth[paired], guess[paired]
    errors = {name: float(x) for name, x in error_scores(guess - truth).items()}
    r = float(np.corrcoef(truth, guess)[0, 1]) if np.ptp(truth) and np.ptp(guess) else np.nan
    return errors | {
        "r": r,
        "r2": r**2,
        "nse": 1 - errors["rmse"] ** 2 / float(truth.var()) if np.ptp(truth) else np.nan,
    }


def error_scores(errors: Array, axis: int | None = None) -> dict[str, Array]:
    """RMSE, MAE and bias of the errors that are known, in all or along an axis."""
    return {
        "rmse": np.sqrt(mean_known(errors**2, axis)),
        "mae": mean_known(np.abs(errors), axis),
        "bias": mean_known(errors, axis),
    }


def rmse(*, observed: ArrayLike, predicted: ArrayLike) -> float:
    """Root mean squared error."""
    return scores(observed=observed, predicted=predicted)["rmse"]
