"""A multilayer perceptron trained by conjugate gradients."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from etmap.learn.base import Learner, Settings, alternatives
from etmap.learn.conjugate import SOLVERS
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.networks import Perceptron, sigmoid, with_bias
from etmap.learn.sample import Sample, choose

_TUNING_ROWS = 2_000


@dataclass(kw_only=True, repr=False, eq=False)
class MLP(Learner):
    """One layer of sigmoid units and a linear output, with back-propagated gradients.

    Cross-validation chooses among the sizes, penalties and solvers.

    Args:
        hidden: The numbers of hidden units to try.
        penalties: The weight decays to try, each against the sum of squared errors.
        solver: "scaled" or "traditional" conjugate gradient, or "auto" to try both.
        iterations: The most steps in one fit.
        folds: For the cross-validation.
    """

    hidden: tuple[int, ...] = (6, 18)
    penalties: tuple[float, ...] = (1.0, 0.1, 0.01)
    solver: str = "auto"
    iterations: int = 250
    folds: int = 3

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[Perceptron, Settings]:
        def fit(rows: Sample, setting: tuple[int, float, str]) -> Perceptron:
            units, penalty, solver = setting
            start = rng.normal(size=(rows.width + 2) * units + 1) / np.sqrt(rows.width + 1)
            start[-units - 1 :] *= 0.1
            objective = partial(loss_and_gradient, x=with_bias(rows.x), y=rows.y, penalty=penalty)
            return _unpack(SOLVERS[solver](objective, start, self.iterations), rows.width)

        solvers = alternatives("solver", self.solver, SOLVERS)
        settings = list(product(self.hidden, self.penalties, solvers))
        best = choose(settings, fit, sample.thinned(_TUNING_ROWS, rng), folds=self.folds, rng=rng)
        return fit(sample, best), dict(zip(("hidden", "penalty", "solver"), best, strict=True))


def _unpack(weights: Array, inputs: int) -> Perceptron:
    units = (len(weights) - 1) // (inputs + 2)
    return Perceptron(weights[: -units - 1].reshape(inputs + 1, units), weights[-units - 1 :])


def loss_and_gradient(weights: Array, *, x: Array, y: Array, penalty: float) -> tuple[float, Array]:
    """Half the mean penalised squared error, and its gradient. `x` includes the bias column."""
    network = _unpack(weights, x.shape[1] - 1)
    hidden = sigmoid(x @ network.hidden)
    miss = hidden @ network.output[1:] + network.output[0] - y
    to_hidden = (x.T * miss) @ (hidden * (1 - hidden)) * network.output[1:]
    gradient = np.concatenate([to_hidden.ravel(), [miss.sum()], miss @ hidden]) + penalty * weights
    return float(miss @ miss + penalty * weights @ weights) / (2 * len(y)), gradient / len(y)
