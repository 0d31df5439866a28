"""Held-out predictions: each model under each way of splitting a zone's days.

The TVPD study's two learners are here too. Each chooses its setting inside the calibration days,
whereas the study tunes on the days that it scores. A negative prediction counts as 0.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.greenhouse.advice import limit_uptake
from etmap.greenhouse.auto import RECENT_DAYS, fit_auto
from etmap.greenhouse.calibration import CalibrationRange
from etmap.greenhouse.days import Days, KcCurve
from etmap.greenhouse.tvpd import fit_tvpd

TWO_DRIVERS = ("radiation", "vpd")
FIVE_DRIVERS = (*TWO_DRIVERS, "temperature", "rh", "day")
SEED = 123
_TREES = 60
_MOST_NEIGHBOURS = 9

WINDOW = 10
_FOLDS = 10
Rows = NDArray[np.int_]


def drivers_of(days: Days, names: Sequence[str]) -> Array:
    """The drivers as columns. `day` is the day of the year, counted on past New Year."""
    return np.column_stack([getattr(days, name) for name in names])


def logged_drivers(days: Days) -> list[str]:
    """Those of the five that no day lacks."""
    return [name for name in FIVE_DRIVERS if np.isfinite(getattr(days, name)).all()]


def predict_knn(known: Array, uptake: Array, wanted: Array) -> Array:
    """The mean of the k nearest days on standardised drivers; k by leave-one-out error."""
    from scipy.spatial import KDTree

    scale = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), np.inf)
    tree = KDTree(known / scale)
    most = min(_MOST_NEIGHBOURS, len(known) - 1)
    nearest = tree.query(known / scale, k=most + 1)[1]
    # Among identical days a day need not come first in its own list.
    itself = nearest == np.arange(len(known))[:, None]
    others = np.take_along_axis(nearest, np.argsort(itself, axis=1, kind="stable"), axis=1)[:, :-1]
    left_out = np.cumsum(uptake[others], axis=1) / np.arange(1, most + 1)
    k = 1 + int(np.argmin(np.sum((left_out - uptake[:, None]) ** 2, axis=0)))
    return np.asarray(uptake[tree.query(wanted / scale, k=range(1, k + 1))[1]].mean(axis=1))


@dataclass(frozen=True)
class BaggedTrees:
    """A random forest of scikit-learn's trees, which keeps each tree's out-of-bag days.

    `RandomForestRegressor` spends most of its time on overhead with ten days of data, and a
    rolling comparison fits hundreds of forests.
    """

    trees: list[Any]
    out_of_bag: NDArray[np.bool_]

    def votes(self, drivers: Array) -> Array:
        """A row of predictions for each tree."""
        drivers = np.ascontiguousarray(drivers, dtype=np.float32)
        return np.array([tree.predict(drivers, check_input=False) for tree in self.trees])

    def predict(self, drivers: Array) -> Array:
        return np.asarray(self.votes(drivers).mean(axis=0))

    def out_of_bag_error(self, drivers: Array, uptake: Array) -> float:
        """Mean squared error, each day being predicted by the trees that did not see it."""
        voters = self.out_of_bag.sum(axis=0)
        predicted = (self.votes(drivers) * self.out_of_bag).sum(axis=0) / np.maximum(voters, 1)
        return float(np.mean((predicted - uptake)[voters > 0] ** 2))


def fit_forest(drivers: Array, uptake: Array, *, trees: int = _TREES) -> BaggedTrees:
    """Try half the drivers at each split, and all of them; keep the lower out-of-bag error."""
    count = drivers.shape[1]
    forests = [_grow(drivers, uptake, tried, trees) for tried in (count // 2, count)]
    return min(forests, key=lambda forest: forest.out_of_bag_error(drivers, uptake))


def forest_importance(drivers: Array, uptake: Array) -> Array:
    """The rise in out-of-bag RMSE when each driver in turn is shuffled."""
    forest, random = fit_forest(drivers, uptake, trees=300), np.random.default_rng(SEED)

    def shuffled_error(column: int) -> float:
        shuffled = drivers.copy()
        shuffled[:, column] = random.permutation(drivers[:, column])
        return forest.out_of_bag_error(shuffled, uptake)

    errors = [[shuffled_error(column) for _ in range(10)] for column in range(drivers.shape[1])]
    intact = forest.out_of_bag_error(drivers, uptake)
    return np.asarray(np.sqrt(np.mean(errors, axis=1)) - np.sqrt(intact))


def _grow(drivers: Array, uptake: Array, tried: int, trees: int) -> BaggedTrees:
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    random, days = np.random.RandomState(SEED), len(uptake)
    draws = random.multinomial(days, np.full(days, 1 / days), size=trees)
    drivers = drivers.astype(np.float32)
    grown = []
    with config_context(skip_parameter_validation=True):
        for counts in draws:
            drawn = np.repeat(np.arange(days), counts)
            tree = DecisionTreeRegressor(max_features=tried, random_state=random)
            grown.append(tree.fit(drivers[drawn], uptake[drawn], check_input=False))
    return BaggedTrees(grown, draws == 0)


def days_needed(scheme: str) -> int:
    """The fewest days that leave something to predict."""
    if scheme == "rolling":
        return WINDOW + 1
    if scheme == "10-fold":
        return _FOLDS
    return _first(scheme) + 1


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
        limited[wanted] = limit_uptake(guess, days[wanted], CalibrationRange.of(days[known]))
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
