"""The `boosted` predictor: the world climate's drivers, corrected by trees and a smooth model."""

import json
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from etmap.arrays import Array
from etmap.errors import ModelError
from etmap.estimate import drivers
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.features import Features
from etmap.estimate.model.smooth import Trend, Waves
from etmap.learn.predictors.trees import TreeSum
from etmap.threads import one_thread

TREE_SHARE = 1 / 3  # the smooth model is better near its data, the trees far from it
# XGBoost forks at values of the data, such as a range of 15.1 °C. Each fork is moved off its value
# by this much, so that a grid's single precision cannot take another branch than a station's.
_ROUNDING = 2e-5
_START = tuple(f"world_{name}" for name in drivers.NAMES)
_TREE_SETTINGS = {
    "subsample": 0.7,
    "colsample_bynode": 0.3,
    "max_bin": 64,
    "nthread": 1,  # the same trees on any machine
}


@dataclass(frozen=True)
class Recipe:
    """How much goes into a fit."""

    rounds: int
    learning_rate: float
    depth: int
    wave_blocks: int
    tree_groups: tuple[str, ...] = ("monthly", "annual", "position", "diagonals", "terrain")


FULL = Recipe(rounds=120, learning_rate=0.08, depth=5, wave_blocks=16)
QUICK = Recipe(rounds=30, learning_rate=0.25, depth=4, wave_blocks=4)
# Its stations are in the world climate already, so it needs to know nothing of places.
# Larger trees and more inputs did no better at unseen stations.
BUNDLED = Recipe(rounds=10, learning_rate=0.45, depth=3, wave_blocks=0, tree_groups=())


@dataclass(frozen=True)
class Boosted:
    """Estimates humidity, wind and radiation from temperatures, rain and place."""

    name: ClassVar[str] = "boosted"
    inputs: dict[str, tuple[str, ...]]  # the features of its `start`, `trees` and `trend`
    trees: tuple[TreeSum, ...]  # for each driver
    trend: Trend
    waves: Waves | None
    levelled: bool = True  # as `Features.levelled`; models of formats 1 and 2 were not

    def view(self, features: Features) -> Features:
        """The stations as it sees them."""
        return features.levelled() if self.levelled else features

    def predict(self, features: Features) -> tuple[Array, Array]:
        """Drivers by station and month, and the ET0 to add to what they give: here, none."""
        features = self.view(features)
        # Rows go month by month here, which keeps each month of each driver in one piece.
        stacks = {names: features.stacked(names) for names in set(self.inputs.values())}
        for_trend, for_trees = (
            stacks[self.inputs[part]].reshape(len(self.inputs[part]), -1).T
            for part in ("trend", "trees")
        )
        smooth = self.trend.predict(for_trend).T.reshape(3, 12, -1)
        if self.waves:
            smooth = smooth + self.waves.predict(features).T
        steps = np.array([trees.predict(for_trees) for trees in self.trees], for_trees.dtype)
        blend = TREE_SHARE * steps.reshape(3, 12, -1) + (1 - TREE_SHARE) * smooth
        if self.inputs["start"]:
            blend += stacks[self.inputs["start"]]
        return blend.T, np.broadcast_to(blend.dtype.type(0), blend.T.shape[:2])


def fit_boosted(examples: Examples, *, seed: int = 0, recipe: Recipe = FULL) -> Boosted:
    """Fit the predictor to how the stations' drivers depart from the world climate's."""

    features = examples.features.levelled()
    unused = ("world_shelter", "annual_extra_warmth")
    simple = tuple(name for name in features.names("world") if name not in unused)
    inputs = {
        "start": _START,
        "trees": simple + features.names(*recipe.tree_groups),
        "trend": simple,
    }
    start = features.table(_START).reshape(examples.drivers.shape)
    departures = np.where(np.isnan(examples.et0)[..., None], np.nan, examples.drivers - start)
    # An error in a driver costs more where ET0 is sensitive to it.
    costs = np.abs(drivers.sensitivities(examples.normals.weather, start))
    costs = (costs / (costs.mean(axis=(0, 1)) + 1e-9) + 0.2) * examples.weights[:, None, None]
    targets, weights = departures.reshape(-1, 3), (costs * ~np.isnan(departures)).reshape(-1, 3)

    table = features.table(inputs["trees"])
    trees = tuple(
        _fit_trees(table[weight > 0], target[weight > 0], weight[weight > 0], recipe, seed)
        for target, weight in zip(targets.T, weights.T, strict=True)
    )
    with one_thread():
        table = features.table(inputs["trend"])
        trend, waves = Trend.fit(table, targets, weights), None
        if blocks := min(recipe.wave_blocks, 1 + len(examples) // 25):
            rest = departures - trend.predict(table).reshape(departures.shape)
            waves = Waves.fit(features, rest, weights=examples.weights, blocks=blocks, seed=seed)
    return Boosted(inputs, trees, trend, waves)


def trees_from_ubj(data: bytes) -> TreeSum:
    """Trees from XGBoost's own format."""
    if not data.startswith(b"{"):  # on empty data XGBoost would abort the process
        raise ValueError("not UBJ")
    return _as_arrays(_xgboost().Booster({"nthread": 1}, model_file=bytearray(data)))


def _fit_trees(table: Array, target: Array, weights: Array, recipe: Recipe, seed: int) -> TreeSum:
    xgboost = _xgboost()
    data = xgboost.QuantileDMatrix(
        table, target, weight=weights / weights.mean(), max_bin=_TREE_SETTINGS["max_bin"], nthread=1
    )
    settings = _TREE_SETTINGS | {
        "eta": recipe.learning_rate,
        "max_depth": recipe.depth,
        "min_child_weight": min(100, len(table) / 20),
        "seed": seed,
    }
    trees = _as_arrays(xgboost.train(settings, data, recipe.rounds))
    return replace(trees, threshold=trees.threshold - _ROUNDING)


def _as_arrays(booster: Any) -> TreeSum:
    """So that using a model does not wait a second for XGBoost to load."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = []
    for tree in learner["gradient_booster"]["model"]["trees"]:
        # At a fork, the value below which a row goes left; at a leaf, the prediction.
        numbers = np.array(tree["split_conditions"], np.float32)
        at_most = np.nextafter(numbers, np.float32(-np.inf))
        links = (tree[part] for part in ("left_children", "right_children", "split_indices"))
        trees.append((*links, at_most, numbers.astype(float)))
    intercept = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return TreeSum.of(trees, intercept=intercept)


def _xgboost() -> Any:
    try:
        import xgboost
    except ValueError as error:  # its own error when the compiled library cannot load
        raise ModelError(
            "XGBoost cannot load its library. On macOS, run `brew install libomp`. "
            "The bundled model works without it."
        ) from error
    return xgboost
