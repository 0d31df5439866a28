"""How much of a place's surroundings is sea, by the bundled elevation model."""

from functools import cache

import numpy as np
import rasterio

from etmap.arrays import Array, floats
from etmap.spatial.elevation import BUNDLED_PATH

_CELLS_PER_DEGREE = 4
_REACH_DEGREES = 1 / 3  # about 35 km, the reach of a sea breeze


def sea_share(xyz: Array) -> Array:
    """For unit vectors: 0 inland, about 0.5 on a straight coast, and near 1 on a small island."""
    from scipy.ndimage import map_coordinates

    lon = np.degrees(np.arctan2(xyz[:, 1], xyz[:, 0]))
    lat = np.degrees(np.arcsin(np.clip(xyz[:, 2], -1, 1)))
    positions = np.array([90 - lat, lon + 180]) * _CELLS_PER_DEGREE - 0.5
    return floats(map_coordinates(_smoothed_sea(), positions, order=1, mode="nearest"))


@cache
def _smoothed_sea() -> Array:
    from scipy.ndimage import gaussian_filter

    with rasterio.open(BUNDLED_PATH) as raster:
        sea = raster.read(1) == raster.nodata
    step = sea.shape[0] // (180 * _CELLS_PER_DEGREE)
    parts = (sea[row::step, column::step] for row in range(step) for column in range(step))
    shares = sum(parts, start=np.float32(0)) / step**2
    spread = _REACH_DEGREES * _CELLS_PER_DEGREE
    return floats(gaussian_filter(shares, spread, mode=("nearest", "wrap")))
