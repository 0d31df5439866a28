"""Predictions from the perceptron, the cascade-correlation network and GMDH's polynomials."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Indices
from etmap.learn.predictors.frame import Array

TERMS = ("1", "{a}", "{b}", "{a}*{b}", "{a}**2", "{b}**2")


def with_bias(x: Array) -> Array:
    """`x` after a first column of ones."""
    return np.column_stack([np.ones(len(x)), x])


def sigmoid(net: Array) -> Array:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * net)


def activate(net: Array, *, gaussian: NDArray[np.bool_]) -> Array:
    """The output of units that are Gaussian where marked, and sigmoid elsewhere."""
    return np.where(gaussian, np.exp(-0.5 * np.minimum(net**2, 200.0)), sigmoid(net))


@dataclass(frozen=True)
class Perceptron:
    """A layer of sigmoid units and a linear output. The first row of weights is the bias."""

    hidden: Array
    output: Array

    def predict(self, x: Array) -> Array:
        return np.asarray(with_bias(sigmoid(with_bias(x) @ self.hidden)) @ self.output)


@dataclass(frozen=True)
class Cascade:
    """Units that each see the bias, the inputs and all earlier units, as does the output.

    `hidden` has a row for each unit, padded with zeros.
    """

    hidden: Array
    gaussian: NDArray[np.bool_]
    output: Array

    def signals(self, x: Array) -> Array:
        """The bias, the inputs and the output of every unit, side by side."""
        signals = np.column_stack([with_bias(x), np.zeros((len(x), len(self.hidden)))])
        for unit, weights in enumerate(self.hidden):
            net = signals @ weights
            signals[:, 1 + x.shape[1] + unit] = activate(net, gaussian=self.gaussian[unit])
        return signals

    def predict(self, x: Array) -> Array:
        return np.asarray(self.signals(x) @ self.output)


def terms(a: Array, b: Array) -> Array:
    """The values of `TERMS`, along a new last axis."""
    return np.stack([np.ones_like(a), a, b, a * b, a * a, b * b], axis=-1)


@dataclass(frozen=True)
class PolynomialNetwork:
    """Neurons that are each a quadratic in two signals; the last one is the prediction.

    Signals are numbered from the inputs on through the neurons.
    """

    sources: Indices
    coefficients: Array

    def predict(self, x: Array) -> Array:
        signals = list(x.T)
        for (a, b), coefficients in zip(self.sources, self.coefficients, strict=True):
            signals.append(terms(signals[a], signals[b]) @ coefficients)
        return np.asarray(signals[-1])
