"""What the fit knows of a place: its height, its coast and the land around it."""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from scipy import ndimage

from etmap.arrays import Array, floats
from etmap.climate.world.lattice import NodeGrid
from etmap.spatial.elevation import BUNDLED_PATH, BUNDLED_STRETCH
from etmap.spatial.places import KM_PER_DEGREE


@dataclass(frozen=True)
class Points:
    """Places with what is known of their surroundings."""

    lon: Array
    lat: Array
    height: Array  # km
    coast: Array
    upland: Array  # the mean height of the district, in km
    relief: Array
    sea: Array  # its share of the wider region
    past: Array  # 1 for a record of 1961-1990, and 0 for today
    record: Array  # 1 for a station's record, with its local quirks, and 0 for a place

    @classmethod
    def at(cls, *, lon: Array, lat: Array, elevation: Array | None = None) -> "Points":
        """Today's points, at their districts' mean height unless one is given."""
        coast, upland, relief, sea = floats(surroundings().at(lon=lon, lat=lat).T)
        height = upland if elevation is None else elevation / 1000
        return cls(lon, lat, height, coast, upland, relief, sea, *np.zeros((2, len(lon))))

    def __getitem__(self, which: Any) -> "Points":
        return Points(*(getattr(self, field.name)[which] for field in fields(self)))

    def today(self) -> "Points":
        """The places where these records were made."""
        return replace(self, past=0 * self.past, record=0 * self.record)

    def covariate(self, name: str) -> Array:
        """A field of this class, `level`, `rise` above the district, or `zone1` to `zone4`."""
        if name.startswith("zone"):
            return floats(np.sin(np.radians(self.lat)) ** int(name[-1]))
        derived = {"level": np.ones(len(self.lon)), "rise": self.height - self.upland}
        return (vars(self) | derived)[name]


@cache
def surroundings() -> NodeGrid:
    """The coast, upland, relief and sea of `Points`, from the bundled DEM."""
    heights = _heights() / 1000
    land, heights = np.isfinite(heights), np.nan_to_num(heights)
    share = np.maximum(_blurred(land, 30), 1e-3)
    upland = _blurred(heights, 30) / share
    spread = np.sqrt(np.maximum(_blurred(heights**2, 30) / share - upland**2, 0))
    layers = [1 - _blurred(land, 20) ** 3, upland, np.log1p(10 * spread), 1 - _blurred(land, 120)]
    padded = np.pad(np.stack(layers, axis=-1), [(1, 1), (0, 0), (0, 0)], mode="edge")
    between_rows = (padded[::2] + padded[1::2]) / 2
    return NodeGrid((between_rows + np.roll(between_rows, 1, axis=1))[:, ::2] / 2)


def cell_heights(*, lon: Array, lat: Array) -> Array:
    """The mean height in m of the land in the 10′ cell round each place."""
    rows, columns = (2 * np.floor(6 * angle).astype(int) for angle in (lat + 90, lon + 180))
    cell = _heights()[rows[:, None] + [0, 0, 1, 1], columns[:, None] + [0, 1, 0, 1]]
    return floats(np.nansum(cell, axis=1) / np.maximum(np.isfinite(cell).sum(axis=1), 1))


@cache
def _heights() -> Array:
    """From south to north, and NaN at sea."""
    with rasterio.open(BUNDLED_PATH) as raster:
        heights: Array = raster.read(1, masked=True)[::-1].astype(np.float32).filled(np.nan)
    scale = np.array([BUNDLED_STRETCH["lat"], BUNDLED_STRETCH["lon"]])
    middle = (np.array(heights.shape) - 1) / 2

    def moved(image: NDArray[Any]) -> Array:
        offset = middle * (1 - scale)
        return np.asarray(ndimage.affine_transform(image, scale, offset, order=1, mode="nearest"))

    land = moved(np.isfinite(heights).astype(np.float32))
    above_sea = moved(np.fmax(heights, 0))  # coastal cells take in some of the sea floor
    return np.where(land >= 0.5, above_sea / np.maximum(land, 0.5), np.nan)


def _blurred(image: NDArray[Any], km: float) -> Array:
    """Smoothed by a Gaussian that is as wide on the ground at every latitude."""
    cells = km / KM_PER_DEGREE * len(image) / 180
    across = cells / np.sin((np.arange(len(image)) + 0.5) * np.pi / len(image))
    damping = np.exp(-2 * (np.pi * np.outer(across, np.fft.rfftfreq(image.shape[1]))) ** 2)
    rows = np.fft.irfft(np.fft.rfft(image) * damping).astype(np.float32)
    return np.asarray(ndimage.gaussian_filter1d(rows, cells, axis=0))
