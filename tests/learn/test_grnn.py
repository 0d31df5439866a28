import numpy as np
import pytest

from etmap.learn.kernels import GRNN


def noisy_sine(rows, inputs=1):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 6, (rows, inputs))
    return x, np.sin(x[:, 0]) + rng.normal(0, 0.2, rows)


@pytest.mark.parametrize(("kernel", "far_weight"), [("gaussian", np.exp(-2)), ("reciprocal", 0.2)])
def test_the_prediction_is_the_weighted_mean(kernel, far_weight):
    network = GRNN(kernel=kernel, spread=1.0).fit([[-1], [1]], [0, 10])
    assert network.predict([[1], [0]]) == pytest.approx([10 / (1 + far_weight), 5])


def test_a_tiny_spread_gives_the_nearest_pattern():
    network = GRNN(spread=1e-4).fit([[0], [1], [2]], [5, 7, 3])
    assert network.predict([[0.6], [1.7]]) == pytest.approx([7, 3])


@pytest.mark.parametrize("kernel", ["gaussian", "reciprocal"])
def test_recovers_a_sine_from_noise(kernel):
    grid = np.linspace(0.5, 5.5, 500)  # several blocks of rows
    predicted = GRNN(kernel=kernel).fit(*noisy_sine(900)).predict(grid[:, None])
    assert np.sqrt(np.mean((predicted - np.sin(grid)) ** 2)) < 0.08


@pytest.mark.parametrize("kernel", ["gaussian", "reciprocal"])
def test_the_spreads_minimise_the_leave_one_out_error(kernel):
    x, y = noisy_sine(120, inputs=2)
    y += 0.3 * x[:, 1]

    def error(spreads):
        squared = (((x[:, None] - x) / x.std(axis=0) / spreads) ** 2).sum(axis=2)
        weights = np.exp(-squared / 2) if kernel == "gaussian" else 1 / (1 + squared)
        np.fill_diagonal(weights, 0)
        return np.mean((weights @ y / weights.sum(axis=1) - y) ** 2)

    best = GRNN(kernel=kernel, per_input=True).fit(x, y).spreads_
    for change in ([1.2, 1], [0.8, 1], [1, 1.2], [1, 0.8]):
        assert error(best) < error(best * change)


def test_an_idle_input_gets_a_wide_spread():
    useful, idle = GRNN(kernel="auto", per_input=True).fit(*noisy_sine(300, inputs=2)).spreads_
    assert idle > 5 * useful


def test_whole_groups_are_left_out():
    x, y = (np.repeat(values, 3, axis=0) for values in noisy_sine(100))
    assert GRNN().fit(x, y).spreads_ < 0.002  # each row is predicted by its copies
    assert GRNN().fit(x, y, groups=np.arange(300) // 3).spreads_ > 0.03


def test_a_spread_of_zero_is_refused():
    with pytest.raises(ValueError, match="positive"):
        GRNN(spread=0).fit(*noisy_sine(5))
