"""Predictions from a network of two-input polynomials."""

from dataclasses import dataclass

import numpy as np

from etmap.arrays import Indices
from etmap.learn.predictors.frame import Array

TERMS = ("1", "{a}", "{b}", "{a}*{b}", "{a}**2", "{b}**2")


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
