"""Where a model was trained: the range of its inputs, and a coarse map of its stations."""

from dataclasses import dataclass

import numpy as np

from etmap.arrays import Array, Mask
from etmap.estimate.normals import Normals
from etmap.spatial.neighbours import nearest_km
from etmap.spatial.places import unit_vectors

CELL_DEGREES = 2
FAR_KM = 500.0
_SLACK = np.array([1.0, 1.0, 0.5, 1.0, 100.0])  # past the extremes, in the order of `_inputs`


@dataclass(frozen=True)
class Domain:
    """The extremes of the training inputs, and which cells of the globe held any station."""

    low: Array
    high: Array
    occupied: Mask  # south to north, and east from Greenwich

    @classmethod
    def around(cls, normals: Normals) -> "Domain":
        """The domain of these stations."""
        inputs = _inputs(normals)[normals.recorded]
        occupied = np.zeros((180 // CELL_DEGREES, 360 // CELL_DEGREES), dtype=bool)
        rows = np.minimum((normals.lat + 90) // CELL_DEGREES, len(occupied) - 1).astype(int)
        occupied[rows, (normals.lon // CELL_DEGREES).astype(int) % occupied.shape[1]] = True
        # Rounded outwards, so that no station's own reading is given away.
        return cls(np.floor(inputs.min(axis=0)), np.ceil(inputs.max(axis=0)), occupied)

    def outside(self, normals: Normals) -> Mask:
        """The months in which an input is beyond anything that the model has seen."""
        inputs = _inputs(normals)
        beyond = (inputs < self.low - _SLACK) | (inputs > self.high + _SLACK)
        return np.asarray(beyond.any(axis=-1))

    def distance_km(self, normals: Normals) -> Array:
        """From each station to the middle of the nearest cell that held training data."""
        lat, lon = (np.argwhere(self.occupied).T + 0.5) * CELL_DEGREES
        return nearest_km(normals.xyz, unit_vectors(lon=lon, lat=lat - 90))


def _inputs(normals: Normals) -> Array:
    year = normals.weather
    return np.stack([year.tmax, year.tmin, year.tmax - year.tmin, year.ra, year.elevation], axis=-1)
