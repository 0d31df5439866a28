"""Positions and distances on the globe. Longitudes may run past 180."""

import numpy as np

from etmap.arrays import Array, Values, floats

EARTH_RADIUS_KM = 6371.0088
KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180


def unit_vectors(*, lon: Values, lat: Values) -> Array:
    """Points on the unit sphere, with x, y and z along a new last axis."""
    lam, phi = np.radians(floats(lon)), np.radians(floats(lat))
    parts = np.broadcast_arrays(np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi))
    return np.stack(parts, axis=-1)


def arc_km(chord: Values) -> Array:
    """Great-circle distance for a straight-line distance between unit vectors."""
    return floats(2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(floats(chord) / 2, 1)))


def distances_km(origins: Array, targets: Array) -> Array:
    """Great-circle distance from each of one set of unit vectors to each of another."""
    squared = sum((origins[:, None, axis] - targets[None, :, axis]) ** 2 for axis in range(3))
    return arc_km(np.sqrt(squared))


def wrap_longitude(lon: Values, *, west: float = -180.0) -> Array:
    """The same longitudes, in the 360° that start at `west`."""
    return floats(lon - 360 * np.floor((floats(lon) - west) / 360))
