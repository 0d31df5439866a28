"""Fahlman and Lebiere's cascade-correlation network."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from etmap.learn.base import Learner, Settings, alternatives
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.networks import Cascade, activate, with_bias
from etmap.learn.sample import Sample

_CANDIDATE_ROWS = 2_000
_PATIENCE = 4  # units added with no held-out gain before the search for a size ends
_DECAY = 0.005  # on a candidate's weights; covariance alone would sharpen every unit to a step


@dataclass(kw_only=True, repr=False, eq=False)
class CascadeCorrelation(Learner):
    """A network that starts linear and grows one frozen unit at a time.

    A pool of candidates, each fed by the inputs and all earlier units, is trained to covary with
    the remaining error. The best joins the network, and the output weights are solved again.
    Cross-validation chooses the number of units and the penalty.

    Args:
        activation: "sigmoid", "gaussian", or "auto" for a pool with both.
        max_units: The most hidden units.
        penalties: The ridge penalties to try on the output weights.
        candidates: The size of the pool.
        epochs: Training steps for each pool.
        folds: For the cross-validation.
    """

    activation: str = "auto"
    max_units: int = 20
    penalties: tuple[float, ...] = (30.0, 1.0, 0.01)
    candidates: int = 12
    epochs: int = 200
    folds: int = 3

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[Cascade, Settings]:
        splits = list(sample.thinned(_CANDIDATE_ROWS, rng).splits(self.folds, rng))
        _, units, penalty = min((*self._best_size(splits, p, rng), p) for p in self.penalties)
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
            if units - np.argmin(errors) >= _PATIENCE:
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
