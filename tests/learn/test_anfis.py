from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from etmap.learn.anfis import ANFIS, SHAPES
from etmap.learn.base import Sample

each_shape = pytest.mark.parametrize("shape", SHAPES)
TRAIN, TEST = np.random.default_rng(0).uniform(-2, 2, (2, 400, 2))


def wavy(x):
    return np.sin(1.5 * x[:, 0] + 0.5) * x[:, 1]


@each_shape
def test_a_plane_is_fitted_exactly(shape):
    model = ANFIS(shape=shape).fit(TRAIN, TRAIN @ [2, -1] + 3)
    assert model.predict(TEST) == pytest.approx(TEST @ [2, -1] + 3)


@each_shape
def test_learning_the_premises_improves_on_least_squares_alone(shape):
    fixed, learned = (
        np.std(ANFIS(shape=shape, epochs=n).fit(TRAIN, wavy(TRAIN)).predict(TEST) - wavy(TEST))
        for n in (0, 30)
    )
    assert learned < min(0.8 * fixed, 0.1 * wavy(TEST).std())


@each_shape
def test_first_sets_peak_at_their_centres_and_cross_at_one_half(shape):
    rules = ANFIS(shape=shape, epochs=0).fit([[-1], [1]], [0, 1]).predictor_.core
    middle, between = rules.memberships(np.array([[0.0], [0.5]]))[:, 0]
    assert middle[1] == pytest.approx(1, abs=1e-3)
    assert between[1:] == pytest.approx([0.5, 0.5], abs=1e-3)


@each_shape
def test_gradient_matches_finite_differences(shape):
    rules = ANFIS(shape=shape, epochs=2).fit(TRAIN, wavy(TRAIN)).predictor_.core
    sample = Sample(TEST[:40] / 2, wavy(TEST[:40]), np.arange(40))

    def half_error(premises):
        moved = replace(rules, premises=premises.reshape(rules.premises.shape))
        return sample.squared_error(moved.predict(sample.x)) / 2

    numeric = approx_fprime(rules.premises.ravel(), half_error)
    assert rules.gradient(sample).ravel() == pytest.approx(numeric, abs=2e-3)


@each_shape
def test_beyond_its_data_it_neither_drops_to_zero_nor_runs_away(shape):
    x = np.linspace(1, 6, 100)[:, None]
    near, far = ANFIS(shape=shape).fit(x, 10 + np.sqrt(x[:, 0])).predict([[6.5], [600]])
    assert near == pytest.approx(10 + np.sqrt(6.5), abs=0.05)
    assert near <= far < 13


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"shape": "round"}, "triangular"), ({"sets": 1}, "at least 2"), ({"sets": 40}, "too many")],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        ANFIS(**settings).fit(TRAIN, wavy(TRAIN))
