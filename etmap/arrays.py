"""The array types of the equations, which all broadcast and accept plain numbers."""

from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Values: TypeAlias = NDArray[Any] | float
GOLDEN_STEP = 0.6180339887  # its multiples never fall into a rhythm, so they put things in no order


def floats(values: Values) -> Array:
    """Numbers of any kind as a float array."""
    return np.asarray(values, dtype=float)


def first_known(preferred: Array, fallback: Values) -> Array:
    """`preferred`, with its gaps taken from `fallback`."""
    return np.where(np.isnan(preferred), fallback, preferred)


def mean_known(values: Array, axis: int | None = None) -> Array:
    """The mean of the values that are not NaN, and quietly NaN if all are."""
    count = np.isfinite(values).sum(axis=axis)
    mean: Array = np.nansum(values, axis=axis) / np.where(count, count, np.nan)
    return mean


def quantile_known(values: Array, share: float) -> Array:
    """A quantile over the first axis, which is kept. It equals `np.nanquantile`, but is quick."""
    ranked = np.sort(values, axis=0)  # which puts NaN last
    position = share * np.maximum(np.isfinite(values).sum(axis=0, keepdims=True) - 1, 0)
    below = np.take_along_axis(ranked, np.floor(position).astype(int), axis=0)
    above = np.take_along_axis(ranked, np.ceil(position).astype(int), axis=0)
    return np.asarray(below + (above - below) * (position % 1))


def normal_scores(keys: Array) -> Array:
    """Along the first axis, the quantiles of a normal law in the order of the keys' fractions."""
    count = len(keys)
    scores = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
    return np.asarray(scores[np.argsort(np.argsort(keys % 1, axis=0), axis=0)] / scores.std())
