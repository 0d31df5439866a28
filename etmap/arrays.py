"""The array types of the equations, which all broadcast and accept plain numbers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Values: TypeAlias = NDArray[Any] | float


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
