import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor

from etmap.learn.predictors.trees import TreeSum
from etmap.learn.trees import Forest, PrunedTree, TreeBoost, tree_sum

QUADRANTS = [[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]]


@pytest.fixture
def steps():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (400, 2))
    return x, np.where(x[:, 0] < 0, 1, np.where(x[:, 1] < 0, 3, 6)) + rng.normal(0, 0.2, 400)


def test_pruning_leaves_the_three_true_steps(steps):
    tree = PrunedTree().fit(*steps)
    assert tree.settings_ == {"leaves": 3}
    assert tree.predict(QUADRANTS) == pytest.approx([1, 1, 3, 6], abs=0.06)


def test_the_forest_recovers_the_steps(steps):
    assert Forest(trees=40).fit(*steps).predict(QUADRANTS) == pytest.approx([1, 1, 3, 6], abs=0.25)


def test_the_huber_loss_recovers_the_steps_despite_wild_values(steps):
    x, y = steps
    y[::25] += 100  # least squares would be too high by 4 everywhere
    booster = TreeBoost(learning_rate=0.2, max_depth=2).fit(x, y)
    assert booster.predict(QUADRANTS) == pytest.approx([1, 1, 3, 6], abs=0.4)
    assert 10 <= booster.settings_["trees"] < 400


@given(st.integers(0, 999))
def test_plain_arrays_predict_as_scikit_learn_does(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(6, size=(30, 3)) / 10, rng.normal(size=30)
    forest = RandomForestRegressor(3, random_state=seed).fit(x, y)
    on_thresholds = rng.integers(12, size=(50, 3)) / 20
    predicted = tree_sum(forest.estimators_, weight=1 / 3).predict(on_thresholds)
    assert predicted == pytest.approx(forest.predict(on_thresholds))


def test_shallow_trees_give_the_same_for_many_rows_as_for_few():
    x = np.random.default_rng(0).normal(size=(3000, 2)).astype(np.float32)
    cuts = [float(x[0, 0]), np.nextafter(float(x[1, 1]), -np.inf), 0, 0, 0]
    tree = ([1, 3, -1, -1, -1], [2, 4, -1, -1, -1], [0, 1, 0, 0, 0], cuts, [0, 0, 1.0, 2.0, 4.0])
    trees = TreeSum.of([tree, ([-1], [-1], [0], [0.0], [8.0]), tree], intercept=0.5)
    x[1, 0] = -9
    few = np.concatenate([trees.predict(part) for part in np.split(x, 3)])
    np.testing.assert_array_equal(trees.predict(x), few)
    assert set(few) == {10.5, 12.5, 16.5}
