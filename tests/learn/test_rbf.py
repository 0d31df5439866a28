import numpy as np
import pytest

from etmap.learn.kernels import RBFNetwork


def test_finds_the_centres_and_the_radius_of_two_bumps():
    x = np.linspace(-10, 10, 201)[:, None]

    def bumps(at):
        return np.exp(-0.5 * ((at - [-7, 7]) / (0.25 * x.std())) ** 2) @ [2, -2]

    network = RBFNetwork(max_neurons=2).fit(x, bumps(x))
    assert network.settings_["radius"] == 0.25
    assert sorted(network.predictor_.core.centres[:, 0] * x.std()) == pytest.approx(
        [-7, 7], abs=0.11
    )
    assert network.predict(x + 0.05) == pytest.approx(bumps(x + 0.05), abs=0.1)


def test_recovers_a_wavy_surface():
    x = np.random.default_rng(0).uniform(-2, 2, (300, 2))
    y = np.sin(2 * x[:, 0]) * np.cos(x[:, 1])
    assert RBFNetwork(folds=2).fit(x[:200], y[:200]).score(x[200:], y[200:]) > 0.99
