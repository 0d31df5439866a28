"""The units and bounds that every learner works in."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

MARGIN = 0.2
"""How far a learner may extrapolate, as a share of the range that it was trained on."""


class Core(Protocol):
    """A fitted function from scaled inputs to the scaled target."""

    def predict(self, x: Array) -> Array: ...


@dataclass(frozen=True)
class Frame:
    """The centre, scale and bounds of each column of a table, or of one series.

    Outside their data, polynomials explode and radial functions sink to the mean, so inputs and
    predictions alike are held between `low` and `high`.
    """

    centre: Array
    scale: Array
    low: Array
    high: Array

    @classmethod
    def around(cls, values: Array) -> Self:
        """The frame that gives `values` zero mean and unit variance."""
        low, high = values.min(axis=0), values.max(axis=0)
        margin = MARGIN * (high - low)
        deviation = values.std(axis=0)
        varies = (high > low) & (deviation > 0)
        return cls(
            values.mean(axis=0), np.where(varies, deviation, 1.0), low - margin, high + margin
        )

    def scaled(self, values: Array) -> Array:
        return np.asarray((np.clip(values, self.low, self.high) - self.centre) / self.scale)

    def unscaled(self, values: Array) -> Array:
        return np.clip(values * self.scale + self.centre, self.low, self.high)


@dataclass(frozen=True)
class Predictor:
    """A fitted learner, in the caller's units."""

    inputs: Frame
    target: Frame
    core: Core

    def predict(self, x: ArrayLike) -> Array:
        """One prediction for each row of `x`."""
        table = np.asarray(x, dtype=np.float64)
        width = len(self.inputs.centre)
        if table.ndim != 2 or table.shape[1] != width:
            raise ValueError(f"Expected a table of {width} inputs, got the shape {table.shape}.")
        if not np.isfinite(table).all():
            raise ValueError("The inputs contain NaN or infinity.")
        return self.target.unscaled(self.core.predict(self.inputs.scaled(table)))
