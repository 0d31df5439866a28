"""What all of a job's pictures have in common: the part of the ground, its lines and its relief."""

import math
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.maps.job import MapJob
from etmap.spatial.grid import Grid
from etmap.spatial.places import distances_km, unit_vectors
from etmap.spatial.region import Bounds

_MAINLAND_SHARE = 0.99
_FINEST_DETAIL = 1 / 3000  # of the region's longer side
_RELIEF_SIDE = 420
_BUNDLED_RELIEF_KM = 6.0  # sampled more finely, the bundled DEM shows its own cells
_FEWEST_RELIEF_CELLS = 25


class MapView:
    """Positions are in the CRS of `grid`, which is that of the previews."""

    def __init__(self, job: MapJob, grid: Grid) -> None:
        self.job, self.grid = job, grid
        self.bounds, self.cropped = _main_bounds(job.area.outline)
        left, bottom, right, top = self.bounds
        side, x, y = max(right - left, top - bottom), (left + right) / 2, (bottom + top) / 2
        self.km_across = self._km_per_unit(x, y, side / 25, 0)
        self.stretch = self._km_per_unit(x, y, 0, side / 25) / self.km_across
        self._detail = side * _FINEST_DETAIL
        outline = self._simplified(job.area.outline)
        # Scattered fields can be smaller than the finest detail.
        self.outline = outline if outline.area > job.area.outline.area / 2 else job.area.outline
        self._outside = ~grid.burn(self.outline)
        self.borders = _rings(self.outline)
        self._reliefs: dict[tuple[float, ...], Array | None] = {}
        self._fillings: dict[bytes, NDArray[np.intp]] = {}

    @property
    def shape(self) -> float:
        """The region's height over its width, on the page."""
        left, bottom, right, top = self.bounds
        return (top - bottom) * self.stretch / (right - left)

    @cached_property
    def zones(self) -> Array:
        """Each zone's part of the region."""
        parts = np.array(self.job.area.zone_parts[1:], object)
        return np.asarray(self._simplified(self.grid.project(parts)))

    @cached_property
    def zone_borders(self) -> list[Array]:
        """The zones' rings."""
        return _rings(self.zones)

    def filled(self, values: Array) -> Array:
        """A preview with its edge cells carried outwards, so that colour reaches the border."""
        known = np.isfinite(values)
        if (key := np.packbits(known).tobytes()) not in self._fillings:
            source = np.where(known, np.arange(known.size).reshape(known.shape), -1)
            for may_fill in (True, self._outside, self._outside):
                around = np.pad(source, 1, constant_values=-1)
                around = np.maximum(np.maximum(around[:-2], around[2:]), around[1:-1])
                around = np.maximum(np.maximum(around[:, :-2], around[:, 2:]), around[:, 1:-1])
                source = np.where((source < 0) & may_fill, around, source)
            self._fillings[key] = np.where(source < 0, np.argmin(known), source)
        return np.asarray(values.ravel()[self._fillings[key]])

    def relief(self, window: Bounds) -> Array | None:
        """Light from the north-west, from -1 to 1, or None if the DEM is too coarse to show any."""
        if (key := tuple(float(f"{edge:.9g}") for edge in window)) not in self._reliefs:
            self._reliefs[key] = self._relief(window)
        return self._reliefs[key]

    def _relief(self, window: Bounds) -> Array | None:
        left, bottom, right, top = window
        sides = np.array([right - left, (top - bottom) * self.stretch]) * self.km_across
        dem = self.job.dem
        km = max(sides.max() / _RELIEF_SIDE, 0.03 if dem.fallback else _BUNDLED_RELIEF_KM)
        if sides.min() / km < _FEWEST_RELIEF_CELLS:
            return None
        across, down = ((np.arange(count) + 0.5) / count for count in (sides / km).astype(int))
        x, y = left + (right - left) * across[None, :], top - (top - bottom) * down[:, None]
        lon, lat = self.grid.to_degrees(x, y)
        to_south, to_east = np.gradient(dem.sample(lon=lon, lat=lat, cell_km=km), 1000 * km)
        # Coarse cells flatten slopes, so they are exaggerated more.
        return np.asarray(np.tanh((to_east + to_south) * (2 + 4 * math.sqrt(km))))

    def _simplified(self, geometry: shapely.Geometry) -> shapely.Geometry:
        return shapely.simplify(geometry, self._detail, preserve_topology=False)

    def _km_per_unit(self, x: float, y: float, dx: float, dy: float) -> float:
        lon, lat = self.grid.to_degrees(np.array([x, x + dx]), np.array([y, y + dy]))
        ends = unit_vectors(lon=lon, lat=lat)
        return float(distances_km(ends[:1], ends[1:])[0, 0]) / math.hypot(dx, dy)


def _main_bounds(outline: shapely.Geometry) -> tuple[Bounds, bool]:
    """The bounds less any specks of land so remote that they would shrink the rest by half."""
    parts = shapely.get_parts(outline)
    areas, boxes = shapely.area(parts), shapely.envelope(parts)
    order = np.argsort(-areas)
    count = np.searchsorted(np.cumsum(areas[order]), _MAINLAND_SHARE * outline.area) + 1
    main = shapely.envelope(shapely.geometrycollections(boxes[order[:count]]))
    beside = shapely.geometrycollections(boxes[shapely.distance(boxes, main) < main.length / 40])
    if shapely.envelope(outline).area < 2 * shapely.envelope(beside).area:
        return outline.bounds, False
    return beside.bounds, True


def _rings(outlines: shapely.Geometry) -> list[Array]:
    rings = shapely.get_rings(shapely.get_parts(shapely.get_parts(outlines)))
    return [shapely.get_coordinates(ring) for ring in rings]
