"""What every interpolator offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from etmap.arrays import Array
from etmap.spatial.places import Observations, Places


class Surface(Protocol):
    """An interpolator fitted to observations. A layer with no observation is NaN."""

    def predict(self, places: Places) -> Array:
        """Values at any places, a row for each layer."""

    def leave_one_out(self) -> Array:
        """Each observation as the other places predict it, shaped like the observations."""


class Interpolator(Protocol):
    """A method with all its settings fixed."""

    @property
    def name(self) -> str:
        """Its name as an option."""

    @property
    def uses_elevation(self) -> bool:
        """Whether places need an elevation."""

    def describe(self) -> str:
        """The method and its settings in words."""

    def fit(self, observations: Observations) -> Surface:
        """The surface through or near the observations."""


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
