"""Predictions from stored patterns: the GRNN, the RBF network and the support vector machine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from etmap.learn.predictors.frame import Array

_PAIRS_PER_BLOCK = 100_000  # under 1 MB, so that a block stays in the processor's cache


def blocks(rows: int, *, patterns: int) -> Iterator[slice]:
    """Runs of rows short enough to be set against every pattern at once."""
    step = max(8, _PAIRS_PER_BLOCK // max(1, patterns))
    return (slice(start, start + step) for start in range(0, rows, step))


def squared_distances(a: Array, b: Array) -> Array:
    """From each row of `a` to each row of `b`."""
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(a, b, "sqeuclidean"))


def _gaussian(squared: Array) -> Array:
    # Measured from the nearest pattern, so that the weights can never all vanish. The floor keeps
    # clear of subnormal numbers, which are many times slower.
    exponent = 0.5 * (squared.min(axis=1, keepdims=True) - squared)
    return np.asarray(np.exp(np.maximum(exponent, -60.0)))


def _reciprocal(squared: Array) -> Array:
    return 1.0 / (1.0 + squared)


WEIGHTS: dict[str, Callable[[Array], Array]] = {"gaussian": _gaussian, "reciprocal": _reciprocal}
"""A pattern's relative weight, from its squared distance in spreads."""


@dataclass(frozen=True)
class KernelAverage:
    """The mean of the stored targets, weighted by the nearness of their patterns."""

    kernel: str
    spreads: Array
    patterns: Array
    targets: Array

    def predict(self, x: Array) -> Array:
        patterns = self.patterns / self.spreads
        result = np.empty(len(x))
        for rows in blocks(len(x), patterns=len(patterns)):
            weights = WEIGHTS[self.kernel](squared_distances(x[rows] / self.spreads, patterns))
            result[rows] = weights @ self.targets / weights.sum(axis=1)
        return result


KERNELS: dict[str, Callable[[Array, Array, float], Array]] = {
    "linear": lambda a, b, gamma: a @ b.T,
    "rbf": lambda a, b, gamma: np.exp(-gamma * squared_distances(a, b)),
    "polynomial": lambda a, b, gamma: (gamma * a @ b.T + 1.0) ** 3,
    "sigmoid": lambda a, b, gamma: np.tanh(gamma * a @ b.T),
}


@dataclass(frozen=True)
class KernelSum:
    """A weighted sum of kernels, each centred on a stored pattern."""

    kernel: str
    gamma: float
    centres: Array
    weights: Array
    intercept: float

    def predict(self, x: Array) -> Array:
        result = np.empty(len(x))
        for rows in blocks(len(x), patterns=len(self.centres)):
            result[rows] = KERNELS[self.kernel](x[rows], self.centres, self.gamma) @ self.weights
        return result + self.intercept
