import numpy as np
import pytest

from etmap.learn.gmdh import GMDH

X = np.random.default_rng(0).uniform([10, -5, 0], [40, 25, 1], (300, 3))
A, B, C = X.T


def test_recovers_a_quadratic_and_ignores_an_idle_input():
    y = 1 + 0.2 * A - 0.1 * B + 0.01 * A * B - 0.003 * B**2
    network = GMDH().fit(X[:200], y[:200])
    assert network.predict(X[200:]) == pytest.approx(y[200:], abs=1e-3)
    assert network.settings_ == {"layers": 1, "order": 2}
    assert "idle" not in network.formula(["a", "b", "idle"])


def test_grows_layers_for_a_product_of_three_inputs():
    y = A * B * C
    network = GMDH().fit(X[:200], y[:200])
    assert network.settings_["layers"] > 1
    assert network.score(X[200:], y[200:]) > 0.999


@pytest.mark.parametrize("order", [1, 2, 4])
def test_the_order_stays_within_its_limit(order):
    x = np.linspace(-1, 1, 100)[:, None]
    predicted = GMDH(max_order=order).fit(x, np.exp(2 * x[:, 0])).predict(x)
    inside = predicted > predicted.min()  # where the bound on predictions has not cut in
    coefficients = np.polynomial.polynomial.polyfit(x[inside, 0], predicted[inside], 8)
    assert np.flatnonzero(np.abs(coefficients) > 1e-6).max() == order


def test_the_printed_polynomial_is_the_model():
    network = GMDH(neurons=4).fit(X, np.sqrt(A) * C + np.sin(B / 10))
    values = {"a": A, "b": B, "c": C}
    exec(network.formula(["a", "b", "c"], target="et0"), {}, values)
    assert values["et0"] == pytest.approx(network.predict(X), abs=1e-4)
