"""Three neural networks: two perceptrons, trained in different ways, and cascade correlation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from etmap.learn.base import Chosen, Learner, Sample, alternatives, choose
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.networks import Cascade, Perceptron, activate, sigmoid, with_bias

Objective = Callable[[Array], tuple[float, Array]]  # the value and the gradient at a point

_FLAT = 1e-7  # the size of a gradient at which conjugate gradients stop
_TUNING_ROWS = 2_000  # on which `MLP` chooses its settings

_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1.0, 1e-9, 1e10
# Levenberg-Marquardt training stops when this many epochs gain under this share.
_STALLED_EPOCHS, _LEAST_GAIN = 10, 1e-4

_CANDIDATE_ROWS = 2_000  # on which a cascade's candidate units are trained
_STALLED_UNITS = 4  # a cascade stops growing after this many units with no held-out gain
_DECAY = 0.005  # on a candidate's weights; covariance alone would sharpen every unit to a step


def _polak_ribiere(objective: Objective, start: Array, iterations: int) -> Array:
    """Conjugate gradients, with a line search along each direction."""
    options = {"maxiter": iterations, "gtol": _FLAT}
    return np.asarray(minimize(objective, start, jac=True, method="CG", options=options).x)


def _moller(objective: Objective, start: Array, iterations: int) -> Array:
    """Scaled conjugate gradients: a damped estimate of the curvature gives each step's length."""
    point, damping = start, 1e-6
    value, gradient = objective(point)
    direction = -gradient
    for iteration in range(1, iterations + 1):
        if np.linalg.norm(gradient) < _FLAT:
            break
        if direction @ gradient >= 0:
            direction = -gradient
        slope, length = float(direction @ gradient), float(direction @ direction)
        nudge = 1e-4 / np.sqrt(length)
        nearby = objective(point + nudge * direction)[1]
        curvature = float(direction @ (nearby - gradient) / nudge)
        step = -slope / (abs(curvature) + damping * length)

        new_value, new_gradient = objective(point + step * direction)
        agreement = 2 * (new_value - value) / (step * slope)  # 1 where the surface is a parabola
        if agreement < 0.25:
            damping = min(max(4 * damping, abs(curvature) / length), 1e12)
        elif agreement > 0.75:
            damping = max(damping / 4, 1e-12)
        if agreement > 0:
            restart = iteration % len(point) == 0
            memory = 0.0 if restart else new_gradient @ (gradient - new_gradient) / slope
            point, value, gradient = point + step * direction, new_value, new_gradient
            direction = memory * direction - gradient
    return point


SOLVERS = {"scaled": _moller, "traditional": _polak_ribiere}


@dataclass(kw_only=True, repr=False, eq=False)
class MLP(Learner):
    """One layer of sigmoid units and a linear output, with back-propagated gradients.

    Cross-validation chooses among the sizes, penalties and solvers.

    Parameters
    ----------
    hidden
        The numbers of hidden units to try.
    penalties
        The weight decays to try, each against the sum of squared errors.
    solver
        "scaled" or "traditional" conjugate gradient, or "auto" to try both.
    iterations
        The most steps in one fit.
    folds
        For the cross-validation.
    """

    hidden: tuple[int, ...] = (6, 18)
    penalties: tuple[float, ...] = (1.0, 0.1, 0.01)
    solver: str = "auto"
    iterations: int = 250
    folds: int = 3

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[Perceptron, Chosen]:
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
    """Multilayer perceptron with tanh hidden units, trained by the Levenberg-Marquardt method.

    Parameters
    ----------
    hidden
        The number of hidden units.
    epochs
        The most steps to take. Training ends sooner once the error stops falling.
    goal
        A mean squared error, as a share of the target's variance, that is good enough.
    decay
        A penalty on squared weights, without which units cancel each other with huge ones.
    """

    hidden: int = 5
    epochs: int = 5000
    goal: float = 1e-6
    decay: float = 0.01

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[TanhNetwork, Chosen]:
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
            moved_cost = self._cost(moved, sample)
            if moved_cost < cost:
                return moved, moved_cost, max(damping / 10, _LEAST_DAMPING)
            damping *= 10
        return network, cost, damping

    def _cost(self, network: TanhNetwork, sample: Sample) -> float:
        penalty = self.decay * float(network.weights @ network.weights)
        return sample.squared_error(network.predict(sample.x)) + penalty

    def _settled(self, costs: list[float], rows: int) -> bool:
        if len(costs) > _STALLED_EPOCHS:
            earlier = costs[-1 - _STALLED_EPOCHS]
            if costs[-1] > (1 - _LEAST_GAIN) * earlier:
                return True
        return costs[-1] <= self.goal * rows


@dataclass(kw_only=True, repr=False, eq=False)
class CascadeCorrelation(Learner):
    """Fahlman and Lebiere's network, which starts linear and grows one frozen unit at a time.

    A pool of candidates, each fed by the inputs and all earlier units, is trained to covary with
    the remaining error. The best joins the network, and the output weights are solved again.
    Cross-validation chooses the number of units and the penalty.

    Parameters
    ----------
    activation
        "sigmoid", "gaussian", or "auto" for a pool with both.
    max_units
        The most hidden units.
    penalties
        The ridge penalties to try on the output weights.
    candidates
        The size of the pool.
    epochs
        Training steps for each pool.
    folds
        For the cross-validation.
    """

    activation: str = "auto"
    max_units: int = 20
    penalties: tuple[float, ...] = (30.0, 1.0, 0.01)
    candidates: int = 12
    epochs: int = 200
    folds: int = 3

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[Cascade, Chosen]:
        splits = list(sample.thinned(_CANDIDATE_ROWS, rng).splits(self.folds, rng))
        trials = []
        for penalty in self.penalties:
            error, units = self._best_size(splits, penalty, rng)
            trials.append((error, units, penalty))
        _, units, penalty = min(trials)
        network = next(islice(self._grow(sample, penalty, rng), units, None))
        gaussian = int(network.gaussian.sum())
        return network, {"units": units, "gaussian_units": gaussian, "penalty": penalty}

    def _best_size(
        self, splits: list[tuple[Sample, Sample]], penalty: float, rng: np.random.Generator
    ) -> tuple[float, int]:
        """The least held-out error, and the number of units that gives it."""
        folds = [(self._grow(rest, penalty, rng), held) for rest, held in splits]
        errors: list[float] = []
        for units in range(self.max_units + 1):
            errors.append(sum(held.squared_error(next(g).predict(held.x)) for g, held in folds))
            if units - np.argmin(errors) >= _STALLED_UNITS:
                break
        return min(errors), int(np.argmin(errors))

    def _grow(self, sample: Sample, penalty: float, rng: np.random.Generator) -> Iterator[Cascade]:
        """The network with no hidden unit, then with one, and so on."""
        kinds = alternatives("activation", self.activation, ("sigmoid", "gaussian"))
        pool = np.resize(np.array(kinds) == "gaussian", self.candidates)
        signals = with_bias(sample.x)
        hidden, gaussian = np.zeros((0, signals.shape[1])), np.zeros(0, dtype=np.bool_)
        while True:
            gram = signals.T @ signals + penalty * np.eye(signals.shape[1])
            output = np.asarray(np.linalg.solve(gram, signals.T @ sample.y), dtype=np.float64)
            yield Cascade(hidden, gaussian, output)

            rows = rng.permutation(len(sample))[:_CANDIDATE_ROWS]
            remaining = sample.y[rows] - signals[rows] @ output
            start = rng.uniform(-1, 1, (signals.shape[1], self.candidates))
            weights, best = _train_pool(start, pool, signals[rows], remaining, epochs=self.epochs)
            unit = activate(signals @ weights[:, best], gaussian=pool[best])
            signals = np.column_stack([signals, unit])
            hidden = np.pad(np.vstack([hidden, weights[:, best]]), ((0, 0), (0, 1)))
            gaussian = np.append(gaussian, pool[best])


def _train_pool(
    weights: Array, gaussian: NDArray[np.bool_], signals: Array, remaining: Array, *, epochs: int
) -> tuple[Array, int]:
    """Raise each candidate's covariance with the error by resilient propagation; name the best."""
    error = (remaining - remaining.mean()) / (len(remaining) * max(remaining.std(), 1e-12))
    weighted = signals.T * error
    steps, previous = np.full(weights.shape, 0.1), np.zeros(weights.shape)
    for _ in range(epochs):
        net = signals @ weights
        values = activate(net, gaussian=gaussian)
        slopes = values * np.where(gaussian, -net, 1 - values)
        uphill = np.sign(weighted @ slopes * np.sign(error @ values) - _DECAY * weights)
        steps = np.clip(steps * np.where(uphill * previous < 0, 0.5, 1.2), 1e-6, 0.5)
        weights, previous = weights + uphill * steps, uphill
    return weights, int(np.abs(error @ activate(signals @ weights, gaussian=gaussian)).argmax())
