"""Area-weighted statistics of polygons, gathered strip by strip."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from etmap.arrays import Array, floats
from etmap.maps.strips import Strip
from etmap.spatial.grid import Grid

_FINE_SIDE = 256  # a small zone is cut into about this many slices, to weigh its edge cells
_MOST_SLICES = 32  # of one cell


class ZonalStatistics:
    """Mean, minimum and maximum, each with a row for each zone and a column for each layer."""

    def __init__(self, zones: Sequence[shapely.Geometry], grid: Grid, layers: int) -> None:
        self._grid = grid
        self._outlines = [grid.project(zone) for zone in zones]
        self._spans = [_cell_span(grid, outline) for outline in self._outlines]
        shape = (len(zones), layers)
        self._sums = np.zeros(shape)
        self._valued = np.zeros(shape)  # km² where the layer has a value
        self._covered = np.zeros(len(zones))  # km² in the region's cells
        self.minimum, self.maximum = np.full(shape, np.nan), np.full(shape, np.nan)

    @property
    def mean(self) -> Array:
        """NaN for a zone that covers no cell with a value."""
        return self._sums / np.where(self._valued > 0, self._valued, np.nan)

    @property
    def valued_share(self) -> Array:
        """Of each zone's cells, the share that has a value in its emptiest layer; 1 if none."""
        covered = np.where(self._covered > 0, self._covered, np.nan)
        return floats(np.nan_to_num(self._valued.min(axis=1) / covered, nan=1))

    def add(self, strip: Strip) -> None:
        """Take in one strip."""
        areas = self._grid.window(strip.rows).cell_areas()
        areas = np.broadcast_to(areas, strip.values.shape[1:])
        for zone, (rows, columns) in enumerate(self._spans):
            slices = int(np.clip(_FINE_SIDE // max(len(rows), len(columns), 1), 1, _MOST_SLICES))
            rows = range(max(rows.start, strip.rows.start), min(rows.stop, strip.rows.stop))
            if not (rows and columns):
                continue
            cover = _cover(self._grid.window(rows, columns), self._outlines[zone], slices)
            top = rows.start - strip.rows.start
            block = np.s_[top : top + len(rows), columns.start : columns.stop]
            inside = (cover > 0) & strip.mask[block]
            weights = (cover * areas[block])[inside]
            self._covered[zone] += weights.sum()
            for layer, values in enumerate(strip.values if len(weights) else ()):
                self._take(zone, layer, values[block][inside], weights)

    def _take(self, zone: int, layer: int, values: Array, weights: Array) -> None:
        known = np.isfinite(values)
        if not known.all():
            values, weights = values[known], weights[known]
        if len(values):
            self._sums[zone, layer] += np.sum(values * weights)
            self._valued[zone, layer] += weights.sum()
            self.minimum[zone, layer] = np.fmin(self.minimum[zone, layer], values.min())
            self.maximum[zone, layer] = np.fmax(self.maximum[zone, layer], values.max())


def area_km2(outline: shapely.Geometry) -> float:
    """The area on the ellipsoid of polygons in longitude and latitude."""
    from pyproj import Geod

    dense = shapely.orient_polygons(shapely.segmentize(outline, 0.05))
    return abs(Geod(ellps="WGS84").geometry_area_perimeter(dense)[0]) / 1e6


def _cell_span(grid: Grid, outline: shapely.Geometry) -> tuple[range, range]:
    left, bottom, right, top = outline.bounds
    if not np.isfinite(outline.bounds).all():
        return range(0), range(0)

    def span(start: float, stop: float, size: int) -> range:
        return range(max(math.floor(start / grid.cell), 0), min(math.ceil(stop / grid.cell), size))

    rows = span(grid.top - top, grid.top - bottom, grid.height)
    return rows, span(left - grid.left, right - grid.left, grid.width)


def _cover(window: Grid, outline: shapely.Geometry, slices: int) -> Array:
    """The share of each cell that lies in the outline."""
    height, width = window.height, window.width
    fine = replace(window, cell=window.cell / slices, width=width * slices, height=height * slices)
    return np.asarray(fine.burn(outline).reshape(height, slices, width, slices).mean(axis=(1, 3)))
