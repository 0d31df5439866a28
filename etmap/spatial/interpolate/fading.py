"""Ratios to a background, which count for less the farther a place is from any station."""

from dataclasses import dataclass

import numpy as np

from etmap.arrays import Array
from etmap.spatial.interpolate.base import Interpolator, Surface
from etmap.spatial.neighbours import km_to_nearest, nearest_others
from etmap.spatial.places import Observations, Places

HALF_KM = 400.0


def trust(km: Array) -> Array:
    """The share of a ratio's departure from 1 that holds at this distance from a station."""
    return np.asarray(1 / (1 + (km / HALF_KM) ** 2), np.float32)


@dataclass
class Fading(Interpolator):
    """Another interpolator's ratios, drawn towards 1."""

    inner: Interpolator

    name = "fading"
    uses_elevation = True

    def describe(self) -> str:
        return self.inner.describe()

    def surface(self, observations: Observations) -> "FadingSurface":
        return FadingSurface(self.inner.surface(observations), observations)


class FadingSurface:
    """Each layer fades from the stations that have it."""

    def __init__(self, inner: Surface, observations: Observations) -> None:
        self._inner, self._xyz = inner, observations.places.xyz
        self._patterns = list(observations.patterns())

    def predict(self, places: Places) -> Array:
        ratios = self._inner.predict(places)
        ratios -= 1
        for stations, layers in self._patterns:
            rows = slice(None) if len(layers) == len(ratios) else layers
            ratios[rows] *= trust(km_to_nearest(places, self._xyz[stations]))
        ratios += 1
        return ratios

    def leave_one_out(self) -> Array:
        ratios = self._inner.leave_one_out() - 1
        for stations, layers in self._patterns:
            if len(stations) > 1:
                ratios[np.ix_(stations, layers)] *= trust(nearest_others(self._xyz[stations], 1)[1])
        return ratios + 1
