import numpy as np
import pytest
from scipy.optimize import approx_fprime, rosen, rosen_der

from etmap.learn.networks import MLP, SOLVERS, loss_and_gradient


@pytest.mark.parametrize("solver", SOLVERS)
def test_conjugate_gradients_find_the_foot_of_rosenbrocks_valley(solver):
    found = SOLVERS[solver](lambda p: (rosen(p), rosen_der(p)), np.array([-1.2, 1.0]), 200)
    assert found == pytest.approx([1, 1], abs=1e-4)


def test_scaled_conjugate_gradient_solves_a_quadratic_in_as_many_steps_as_unknowns():
    curvatures = np.array([1.0, 5.0, 20.0, 100.0])
    found = SOLVERS["scaled"](lambda p: (curvatures @ p**2 / 2, curvatures * p), np.ones(4), 4)
    assert found == pytest.approx(np.zeros(4), abs=1e-3)


def test_back_propagation_matches_finite_differences():
    rng = np.random.default_rng(0)
    data = {"x": rng.normal(size=(20, 3)), "y": rng.normal(size=20), "penalty": 0.3}
    weights = rng.normal(size=13)
    expected = approx_fprime(weights, lambda w: loss_and_gradient(w, **data)[0])
    assert loss_and_gradient(weights, **data)[1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_recovers_a_saddle_with_the_size_that_it_needs(solver):
    x = np.random.default_rng(0).uniform(-1, 1, (300, 2))
    y = x[:, 0] * x[:, 1]
    network = MLP(hidden=(1, 6), penalties=(0.001,), solver=solver).fit(x[:200], y[:200])
    assert network.settings_["hidden"] == 6
    assert network.score(x[200:], y[200:]) > 0.995
