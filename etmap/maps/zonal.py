"""Area-weighted statistics of polygons, gathered piece by piece."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from etmap.arrays import Array, Mask, floats
from etmap.spatial.grid import Grid

_FINE_SIDE = 256  # a small zone is cut into about this many slices, to weigh its edge cells
_MOST_SLICES = 32  # of one cell
_FEW_VERTICES = 10_000  # of a region, times the zones that it is cut by
_EQUATOR_KM, _ECCENTRICITY = 6378.137, 0.0818191908426


@dataclass(frozen=True)
class ZoneShare:
    """What one zone holds of one piece of a grid. Areas are in km²; arrays are by layer."""

    zone: int
    area: float
    sums: Array
    valued: Array | float  # the area that has a value
    minimum: Array
    maximum: Array


@dataclass(frozen=True)
class ZoneCells:
    """A run of a piece's places, and the km² of each that lie in a zone."""

    zone: int
    run: slice
    areas: Array

    def share(self, values: Array, ranged: int) -> ZoneShare:
        """Sums of all rows, and the extremes of the first `ranged`."""
        values, areas = values[:, self.run], self.areas
        area = float(areas.sum(dtype=float))
        inside = values[:ranged] if areas.all() else values[:ranged].take(areas.nonzero()[0], 1)
        extremes = np.fmin.reduce(inside, axis=1), np.fmax.reduce(inside, axis=1)
        if not np.isnan(sums := values @ areas).any():
            return ZoneShare(self.zone, area, sums, area, *extremes)
        known = np.isfinite(values)
        return ZoneShare(
            self.zone, area, np.where(known, values, 0) @ areas, known @ areas, *extremes
        )


class ZoneIndex:
    """Finds the cells of each zone."""

    def __init__(self, zones: Sequence[shapely.Geometry], grid: Grid) -> None:
        self._outlines = grid.project(np.array(zones))
        self._bounds = shapely.bounds(self._outlines)

    def cells(self, window: Grid, covered: Mask) -> list[ZoneCells]:
        """For the covered cells of a window, taken column by column."""
        left, bottom, right, top = ((self._bounds - [window.left, window.top] * 2) / window.cell).T
        edges = np.nan_to_num([np.floor(-top), np.ceil(-bottom), np.floor(left), np.ceil(right)])
        sides = np.maximum(np.maximum(edges[1] - edges[0], edges[3] - edges[2]), 1)
        slices = np.clip(_FINE_SIDE // sides, 1, _MOST_SLICES).astype(int)
        edges = np.clip(edges.T, 0, [window.height] * 2 + [window.width] * 2).astype(int)
        areas = np.where(covered, window.cell_areas(), 0).T
        position = np.cumsum(covered.T).reshape(areas.shape) - 1
        found = []
        for zone in np.flatnonzero((edges[:, 1] > edges[:, 0]) & (edges[:, 3] > edges[:, 2])):
            rows, columns = range(*edges[zone, :2]), range(*edges[zone, 2:])
            block = np.s_[columns.start : columns.stop, rows.start : rows.stop]
            cover = _cover(window.window(rows, columns), self._outlines[zone], slices[zone])
            if (inside := (weights := cover.T * areas[block]) > 0).any():
                places = position[block][inside]
                run = np.zeros(places[-1] + 1 - places[0], np.float32)
                run[places - places[0]] = weights[inside]
                found.append(ZoneCells(int(zone), slice(places[0], places[-1] + 1), run))
        return found


class ZonalStatistics:
    """Mean, minimum and maximum, each with a row for each zone and a column for each layer."""

    def __init__(self, zones: int, *, layers: int, averaged: int) -> None:
        self._sums, self._valued = np.zeros((2, zones, layers + averaged))
        self._covered = np.zeros(zones)
        self.minimum, self.maximum = np.full((2, zones, layers), np.nan)

    def add(self, shares: Iterable[ZoneShare]) -> None:
        """Take in one strip's."""
        for share in shares:
            zone = share.zone
            self._covered[zone] += share.area
            self._sums[zone] += share.sums
            self._valued[zone] += share.valued
            np.fmin(self.minimum[zone], share.minimum, out=self.minimum[zone])
            np.fmax(self.maximum[zone], share.maximum, out=self.maximum[zone])

    @property
    def mean(self) -> Array:
        """NaN for a zone that covers no cell with a value."""
        return floats(self._sums / np.where(self._valued > 0, self._valued, np.nan))

    @property
    def valued_share(self) -> Array:
        """Of each zone's cells, the share that has a value in each layer; 1 if it has no cell."""
        covered = np.where(self._covered > 0, self._covered, np.nan)
        return floats(np.nan_to_num(self._valued / covered[:, None], nan=1))


def parts_in(whole: shapely.Geometry, zones: NDArray[Any]) -> NDArray[Any]:
    """The part of each zone that lies in the whole.

    An intersection takes time for each vertex of the whole, however small the zone. So the zones
    are halved again and again, and each half meets only the piece of the whole that is around it.
    """
    if len(zones) * shapely.get_num_coordinates(whole) < _FEW_VERTICES or len(zones) == 1:
        return np.where(shapely.covers(whole, zones), zones, shapely.intersection(zones, whole))
    corners = shapely.bounds(zones)[:, :2]
    order = np.argsort(corners[:, np.ptp(corners, axis=0).argmax()])
    parts = np.empty_like(zones)
    for half in np.array_split(order, 2):
        # Not `clip_by_rect`, which is quicker but can lose a hole.
        pieces = shapely.get_parts(whole & shapely.box(*shapely.total_bounds(zones[half])))
        parts[half] = parts_in(
            shapely.MultiPolygon(list(pieces[shapely.area(pieces) > 0])), zones[half]
        )
    return parts


def area_km2(outline: shapely.Geometry) -> float:
    """The area on the WGS 84 ellipsoid of polygons in longitude and latitude."""
    return float(shapely.transform(shapely.segmentize(outline, 0.05), _equal_area).area)


def _equal_area(degrees: Array) -> Array:
    """Km on the cylindrical equal-area map (Snyder 1987, eqs. 3-12 and 10-15)."""
    sine, e = np.sin(np.radians(degrees[:, 1])), _ECCENTRICITY
    q = (1 - e**2) * (sine / (1 - (e * sine) ** 2) + np.arctanh(e * sine) / e)
    return floats(_EQUATOR_KM * np.column_stack([np.radians(degrees[:, 0]), q / 2]))


def _cover(window: Grid, outline: shapely.Geometry, slices: int) -> Array:
    """The share of each cell that lies in the outline."""
    height, width = window.height, window.width
    fine = replace(window, cell=window.cell / slices, width=width * slices, height=height * slices)
    return np.asarray(fine.burn(outline).reshape(height, slices, width, slices).mean(axis=(1, 3)))
