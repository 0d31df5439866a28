import numpy as np
import pytest

from etmap.learn.networks import CascadeCorrelation

X = np.random.default_rng(0).uniform(-1, 1, (300, 2))


@pytest.mark.parametrize("activation", ["sigmoid", "gaussian", "auto"])
def test_grows_units_to_recover_a_saddle(activation):
    y = X[:, 0] * X[:, 1]  # no plane explains any of it
    network = CascadeCorrelation(activation=activation, epochs=80, folds=2).fit(X[:200], y[:200])
    assert network.score(X[200:], y[200:]) > 0.95
    core = network.predictor_.core
    assert activation == "auto" or set(core.gaussian) == {activation == "gaussian"}
    from_units = core.hidden[:, 3:]
    np.testing.assert_array_equal(from_units != 0, np.tri(len(from_units), k=-1, dtype=bool))


def test_a_noisy_plane_needs_no_hidden_unit():
    y = 2 * X[:, 0] - X[:, 1] + np.random.default_rng(1).normal(0, 0.1, len(X))
    network = CascadeCorrelation().fit(X, y)
    assert network.settings_["units"] == 0
    assert network.predict([[0.5, -0.5]]) == pytest.approx(1.5, abs=0.03)
