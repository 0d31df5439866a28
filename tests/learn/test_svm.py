import numpy as np
import pytest

from etmap.learn.kernels import SVM

X = np.random.default_rng(0).uniform(-1, 1, (180, 2))
PROBLEMS = {
    "linear": 2 * X[:, 0] - X[:, 1],
    "polynomial": X[:, 0] ** 3 + X[:, 0] * X[:, 1],
    "rbf": np.sin(4 * X[:, 0]) + X[:, 1],
    "sigmoid": np.tanh(0.5 * X[:, 0] + 0.2 * X[:, 1]),
}


@pytest.mark.parametrize("kind", ["epsilon", "nu"])
@pytest.mark.parametrize("kernel", PROBLEMS)
def test_each_kernel_recovers_its_own_kind_of_surface(kind, kernel):
    y = PROBLEMS[kernel]
    assert SVM(kind=kind, kernel=kernel).fit(X[:130], y[:130]).score(X[130:], y[130:]) > 0.98


def test_the_search_picks_the_kernel_that_can_follow_a_wave():
    assert SVM(folds=2).fit(X[:100], np.sin(6 * X[:100, 0])).settings_["kernel"] == "rbf"


def test_nu_sets_the_share_of_support_vectors():
    y = PROBLEMS["linear"] + np.random.default_rng(1).normal(0, 0.3, len(X))
    machine = SVM(kind="nu", kernel="linear", nu=0.3).fit(X, y)
    assert len(machine.predictor_.core.centres) / len(X) == pytest.approx(0.3, abs=0.03)
