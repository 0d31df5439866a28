"""Keeping a fitted trend believable where no station supports it."""

from dataclasses import dataclass

import numpy as np

from etmap.physics.arrays import Array
from etmap.spatial.places import Observations

_MOST_EXTRAPOLATION = 1500.0  # m
_FLOOR, _CEILING = 0.4, 1.25  # times a layer's lowest and highest station


@dataclass(frozen=True)
class PhysicalLimits:
    """The range of elevation that the stations cover, and of values that a map may hold."""

    lowest: float
    highest: float
    floor: Array
    ceiling: Array

    @classmethod
    def of(cls, observations: Observations) -> "PhysicalLimits":
        """Limits for each layer of the observations."""
        heights = observations.places.elevation
        floor = _FLOOR * np.fmin.reduce(observations.values, axis=0)
        ceiling = _CEILING * np.fmax.reduce(observations.values, axis=0)
        return cls(float(heights.min()), float(heights.max()), floor, ceiling)

    def temper(self, elevation: Array) -> Array:
        """Elevations beyond the stations' range, levelling off within that range's own length."""
        within = np.clip(elevation, self.lowest, self.highest)
        reach = np.clip(self.highest - self.lowest, 1, _MOST_EXTRAPOLATION)
        return np.asarray(within + reach * np.tanh((elevation - within) / reach))

    def clip(self, values: Array) -> Array:
        """Hold values, a row for each layer, between floor and ceiling, in place."""
        return np.clip(values, self.floor[:, None], self.ceiling[:, None], out=values)
