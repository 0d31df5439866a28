"""The three tree models: a pruned tree, boosted trees and a random forest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from etmap.learn.base import Chosen, Learner, Sample, choose
from etmap.learn.predictors.trees import LEAF, TreeSum

_TUNING_ROWS = 2_000
# The squared error, in variances of the target, that a leaf must remove to survive pruning.
_LEAF_COSTS = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.0)
_MOST_INPUTS_PER_SPLIT = 6  # drawn at random, which keeps wide tables quick
_TREES_PER_STEP = 10
_PATIENCE = 40  # trees added with no held-out gain before the search for their number ends


@dataclass(kw_only=True, repr=False, eq=False)
class PrunedTree(Learner):
    """One regression tree, cut back by cost-complexity to its least cross-validated error."""

    max_depth: int = 10
    min_leaf: int = 5
    folds: int = 5

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[TreeSum, Chosen]:
        def fit(rows: Sample, leaf_cost: float) -> TreeSum:
            tree = DecisionTreeRegressor(
                max_depth=self.max_depth,
                min_samples_leaf=self.min_leaf,
                ccp_alpha=leaf_cost / len(rows),
                random_state=self.random_state,
            )
            return tree_sum([tree.fit(rows.x, rows.y)])

        tuning = sample.thinned(_TUNING_ROWS, rng)
        core = fit(sample, choose(_LEAF_COSTS, fit, tuning, folds=self.folds, rng=rng))
        return core, {"leaves": int(np.sum(core.left == LEAF))}


@dataclass(kw_only=True, repr=False, eq=False)
class TreeBoost(Learner):
    """Friedman's stochastic gradient boosting with the Huber loss.

    The number of trees, from `min_trees` to `max_trees`, is chosen by cross-validation.
    """

    min_trees: int = 10
    max_trees: int = 400
    max_depth: int = 5
    learning_rate: float = 0.05
    folds: int = 3

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[TreeSum, Chosen]:
        count = self._count_trees(sample.thinned(_TUNING_ROWS, rng), rng)
        booster = self._grow(self._booster(sample), sample, count)
        start = float(booster.init_.predict(sample.x[:1])[0])
        core = tree_sum(booster.estimators_[:, 0], weight=self.learning_rate, intercept=start)
        return core, {"trees": count}

    def _booster(self, sample: Sample) -> GradientBoostingRegressor:
        return GradientBoostingRegressor(
            loss="huber",
            learning_rate=self.learning_rate,
            max_depth=self.max_depth,
            min_samples_leaf=5,
            subsample=0.5 if len(sample) >= 20 else 1.0,
            max_features=min(sample.width, _MOST_INPUTS_PER_SPLIT),
            warm_start=True,
            random_state=self.random_state,
        )

    @staticmethod
    def _grow(
        booster: GradientBoostingRegressor, sample: Sample, trees: int
    ) -> GradientBoostingRegressor:
        return booster.set_params(n_estimators=trees).fit(sample.x, sample.y)

    def _count_trees(self, sample: Sample, rng: np.random.Generator) -> int:
        """Grow every fold's series in steps, until the held-out error has stopped falling."""
        folds = [(self._booster(rest), rest, held) for rest, held in sample.splits(self.folds, rng)]
        best, least = self.min_trees, np.inf
        for trees in range(self.min_trees, self.max_trees + 1, _TREES_PER_STEP):
            # Absolute errors, so that the outliers which the loss resists do not pick the count.
            error = sum(
                np.abs(self._grow(booster, rest, trees).predict(held.x) - held.y).sum()
                for booster, rest, held in folds
            )
            if error < least:
                best, least = trees, error
            elif trees - best >= _PATIENCE:
                break
        return best


@dataclass(kw_only=True, repr=False, eq=False)
class Forest(Learner):
    """Breiman's random forest: the mean of trees grown on random rows and random inputs."""

    trees: int = 200
    max_depth: int = 16
    min_leaf: int = 3

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[TreeSum, Chosen]:
        forest = RandomForestRegressor(
            n_estimators=self.trees,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_leaf,
            max_leaf_nodes=500,  # keeps a saved forest to a few megabytes
            max_features=min((sample.width + 1) // 2, _MOST_INPUTS_PER_SPLIT),
            max_samples=5_000 if len(sample) > 5_000 else None,
            random_state=self.random_state,
        ).fit(sample.x, sample.y)
        return tree_sum(forest.estimators_, weight=1 / self.trees), {"trees": self.trees}


def tree_sum(
    fitted: Sequence[DecisionTreeRegressor], *, weight: float = 1.0, intercept: float = 0.0
) -> TreeSum:
    """scikit-learn's trees as plain arrays."""
    trees = [
        (t.children_left, t.children_right, t.feature, t.threshold, weight * t.value[:, 0, 0])
        for t in (tree.tree_ for tree in fitted)
    ]
    return TreeSum.of(trees, intercept=intercept)
