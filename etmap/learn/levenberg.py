"""A network of one tanh layer, trained by the Levenberg-Marquardt method."""

from dataclasses import dataclass

import numpy as np

from etmap.learn.base import Learner, Settings
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.networks import with_bias
from etmap.learn.sample import Sample

_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1.0, 1e-9, 1e10
_PATIENCE, _LEAST_GAIN = 10, 1e-4  # training stops when this many epochs gain under this share


@dataclass(frozen=True)
class TanhNetwork:
    """`weights` holds the bias and input weights of each hidden unit, then the output's."""

    hidden: int
    weights: Array

    def predict(self, x: Array) -> Array:
        return np.asarray(with_bias(self._activations(x)) @ self.weights[-self.hidden - 1 :])

    def jacobian(self, x: Array) -> Array:
        """The slope of each row's prediction along each weight."""
        activations = self._activations(x)
        slopes = (1 - activations**2) * self.weights[-self.hidden :]
        inner = slopes[:, :, None] * with_bias(x)[:, None, :]
        return np.hstack([inner.reshape(len(x), -1), with_bias(activations)])

    def _activations(self, x: Array) -> Array:
        inner = self.weights[: -self.hidden - 1].reshape(self.hidden, -1)
        return np.asarray(np.tanh(with_bias(x) @ inner.T))


@dataclass(kw_only=True, repr=False, eq=False)
class LevenbergMLP(Learner):
    """Multilayer perceptron with tanh hidden units and a linear output.

    Args:
        hidden: The number of hidden units.
        epochs: The most steps to take. Training ends sooner once the error stops falling.
        goal: A mean squared error, as a share of the target's variance, that is good enough.
        decay: A penalty on squared weights, without which units cancel each other with huge ones.
    """

    hidden: int = 5
    epochs: int = 5000
    goal: float = 1e-6
    decay: float = 0.01

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[TanhNetwork, Settings]:
        if self.hidden < 1:
            raise ValueError(f"hidden must be at least 1, not {self.hidden}.")
        size = self.hidden * (sample.width + 2) + 1
        network = TanhNetwork(self.hidden, rng.normal(scale=0.5, size=size))
        costs, damping = [self._cost(network, sample)], _FIRST_DAMPING
        while len(costs) <= self.epochs and not self._settled(costs, len(sample)):
            network, cost, damping = self._step(network, sample, costs[-1], damping)
            costs.append(cost)
        return network, {"epochs": len(costs) - 1}

    def _step(
        self, network: TanhNetwork, sample: Sample, cost: float, damping: float
    ) -> tuple[TanhNetwork, float, float]:
        """A Gauss-Newton step, damped until it lowers the cost; the new cost and damping."""
        jacobian = network.jacobian(sample.x)
        curvature = jacobian.T @ jacobian
        pull = jacobian.T @ (sample.y - network.predict(sample.x)) - self.decay * network.weights
        while damping < _MOST_DAMPING:
            move = np.linalg.solve(curvature + (damping + self.decay) * np.eye(len(pull)), pull)
            moved = TanhNetwork(self.hidden, network.weights + move)
            if (lower := self._cost(moved, sample)) < cost:
                return moved, lower, max(damping / 10, _LEAST_DAMPING)
            damping *= 10
        return network, cost, damping

    def _cost(self, network: TanhNetwork, sample: Sample) -> float:
        penalty = self.decay * float(network.weights @ network.weights)
        return sample.squared_error(network.predict(sample.x)) + penalty

    def _settled(self, costs: list[float], rows: int) -> bool:
        stalled = len(costs) > _PATIENCE and costs[-1] > (1 - _LEAST_GAIN) * costs[-1 - _PATIENCE]
        return stalled or costs[-1] <= self.goal * rows
