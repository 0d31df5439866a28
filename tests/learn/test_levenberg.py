import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.utils.estimator_checks import check_estimator

from etmap.learn.networks import LevenbergMLP, TanhNetwork


def two_units(x):
    return 2 * np.tanh(x[:, 0] - x[:, 1]) - np.tanh(1.5 * x[:, 2] + 0.3)


def test_recovers_a_function_that_tanh_units_can_express():
    train, test = np.random.default_rng(0).uniform(-2, 2, (2, 400, 3))
    network = LevenbergMLP().fit(train, two_units(train))
    assert np.abs(network.predict(test) - two_units(test)).max() < 0.05
    assert network.predictor_.core.weights.size == 26  # 3-5-1


def test_jacobian_matches_finite_differences():
    rng = np.random.default_rng(1)
    x, weights = rng.normal(size=(6, 3)), rng.normal(size=26)
    numeric = approx_fprime(weights, lambda w: TanhNetwork(5, w).predict(x))
    assert TanhNetwork(5, weights).jacobian(x) == pytest.approx(numeric, abs=1e-5)


def test_stops_at_the_goal_or_the_last_epoch():
    x = np.random.default_rng(0).uniform(-2, 2, (200, 3))
    loose, tight, cut = (
        LevenbergMLP(**settings).fit(x, two_units(x)).settings_["epochs"]
        for settings in ({"goal": 0.01}, {}, {"epochs": 2})
    )
    assert cut == 2 < loose < tight


def test_is_a_scikit_learn_regressor():
    check_estimator(LevenbergMLP(epochs=20), on_skip=None)
