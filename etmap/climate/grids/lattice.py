"""Where a climate grid's cells are, and values between them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from pyproj import CRS, Transformer

from etmap.arrays import Array, Indices, Mask
from etmap.spatial.grid import WGS84
from etmap.spatial.places import KM_PER_DEGREE, wrap_longitude
from etmap.spatial.region import Bounds

SAME_PLACE = 0.02  # of a cell; coordinates stored as float32 are this rough
FILL_CELLS = 2  # how far values are spread into the sea, so that coasts have no holes


class Block(NamedTuple):
    """Some rows and columns of a lattice. On a whole globe, columns may run round past its ends."""

    rows: range
    columns: range

    @property
    def shape(self) -> tuple[int, int]:
        """Rows by columns."""
        return len(self.rows), len(self.columns)


@dataclass(frozen=True, eq=False)
class GridLattice:
    """Cell centres from west to east and from south to north, and their order in the file."""

    crs: CRS
    x: Array
    y: Array
    file_columns: Indices
    file_rows: Indices

    @staticmethod
    def of(crs: CRS, *, x: Array, y: Array) -> "GridLattice":
        """From a file's coordinates. Thousands of daily files share one."""
        return _shared_lattice(crs, np.asarray(x, float).tobytes(), np.asarray(y, float).tobytes())

    @cached_property
    def spacing(self) -> tuple[float, float]:
        """A cell's mean width and height. A single row or column is taken to have square cells."""
        across, down = (np.ptp(axis) / max(len(axis) - 1, 1) for axis in (self.x, self.y))
        return float(across or down), float(down or across)

    @property
    def cell_km(self) -> float:
        """A cell's nominal side on the ground."""
        metres = self.crs.axis_info[0].unit_conversion_factor
        return min(self.spacing) * (KM_PER_DEGREE if self.crs.is_geographic else metres / 1000)

    @cached_property
    def wraps(self) -> bool:
        """Whether the columns go round the globe."""
        return self.crs.is_geographic and len(self.x) * self.spacing[0] > 360 - self.spacing[0] / 2

    @property
    def whole(self) -> Block:
        """Every cell."""
        return Block(range(len(self.y)), range(len(self.x)))

    @property
    def bounds(self) -> Bounds:
        """West, south, east and north of the corner cells' centres, in degrees."""
        rows, columns = (range(0, len(axis), max(len(axis) - 1, 1)) for axis in (self.y, self.x))
        lon, lat = self.centres(Block(rows, columns))
        west, east = float(lon[:, 0].min()), float(lon[:, -1].max())
        if east < west:  # across the date line
            east += 360
        return west, float(lat.min()), east, float(lat.max())

    @property
    def cell_size(self) -> str:
        """`0.25°` or `1 km`."""
        return f"{min(self.spacing):.4g}°" if self.crs.is_geographic else f"{self.cell_km:.3g} km"

    def same_as(self, other: "GridLattice") -> bool:
        """Whether both have the same cells."""
        slack = SAME_PLACE * min(self.spacing)
        return self is other or all(
            ours.shape == theirs.shape and np.abs(ours - theirs).max() <= slack
            for ours, theirs in ((self.x, other.x), (self.y, other.y))
        )

    def own_cells(self) -> tuple[CRS, float, tuple[float, float]]:
        """The CRS, side and a corner of the square cells that are most like these."""
        cell = min(self.spacing)
        # Stored coordinates are rough: 0.08333 stands for 1/12 of a degree.
        plain = float(Fraction(cell).limit_denominator(3600))
        if abs(plain - cell) * max(len(self.x), len(self.y)) < SAME_PLACE * cell:
            cell = plain
        if self.crs.is_geographic and self.crs.is_derived:  # GeoTIFF cannot hold a rotated pole
            return WGS84, cell, (0.0, 0.0)
        x = float(wrap_longitude(self.x[0]) if self.crs.is_geographic else self.x[0])
        # The first centre, in half cells from the origin, which is nearly always a whole number.
        halves = np.array([x, self.y[0]]) / cell * 2
        halves = np.where(np.abs(halves - halves.round()) < SAME_PLACE / 4, halves.round(), halves)
        left, bottom = (halves - 1) * cell / 2
        return self.crs, cell, (float(left), float(bottom))

    def positions(self, *, lon: Array, lat: Array) -> tuple[Array, Array]:
        """Each place's row and column, whole at a cell's centre, and beyond the ends if outside."""
        x, y = self._from_degrees.transform(lon, lat) if self.crs is not WGS84 else (lon, lat)
        x, y = (np.where(np.isfinite(part), part, -1e12) for part in (x, y))
        if self.crs.is_geographic:
            x = wrap_longitude(x, west=(self.x[0] + self.x[-1]) / 2 - 180)
        return _along(self.y, y, self.spacing[1]), _along(self.x, x, self.spacing[0])

    def centres(self, block: Block) -> tuple[Array, Array]:
        """Longitude and latitude of each cell of a block."""
        x, y = np.meshgrid(self.x.take(block.columns, mode="wrap"), self.y[block.rows])
        if self.crs is not WGS84:
            x, y = self._from_degrees.transform(x, y, direction="INVERSE")
        return wrap_longitude(x), y

    def reaches(self, rows: Array, columns: Array) -> Mask:
        """Which positions are less than a cell from the outermost centres."""
        inside = (rows > -1) & (rows < len(self.y))
        return inside if self.wraps else inside & (columns > -1) & (columns < len(self.x))

    def around(self, rows: Array, columns: Array, margin: int = 0) -> Block:
        """The cells between which some positions lie, and a margin."""
        top, bottom = math.floor(rows.min()) - margin, math.ceil(rows.max()) + margin + 1
        left, right = math.floor(columns.min()) - margin, math.ceil(columns.max()) + margin + 1
        if not self.wraps:
            left, right = max(left, 0), min(right, len(self.x))
        return Block(range(max(top, 0), min(bottom, len(self.y))), range(left, right))

    def gathered(self, columns: Array) -> Array:
        """Columns of a whole globe, renumbered so that those on either side of its seam adjoin."""
        count = len(self.x)
        if not self.wraps or np.ptp(columns) < count / 2:
            return columns
        shifted = np.where(columns > count / 2, columns - count, columns)
        return shifted if np.ptp(shifted) < count / 2 else columns

    def covering(self, bounds: Bounds | None, margin: int = 0) -> Block | None:
        """The cells in a box of degrees (west, south, east, north), or None if it is elsewhere."""
        if bounds is None:
            return self.whole
        west, south, east, north = bounds
        lon, lat = np.meshgrid(np.linspace(west, east, 65), np.linspace(south, north, 65))
        rows, columns = self.positions(lon=lon.ravel(), lat=lat.ravel())
        block = self.around(rows, self.gathered(columns), margin)
        return block if all(block.shape) else None

    @cached_property
    def _from_degrees(self) -> Transformer:
        return Transformer.from_crs(WGS84, self.crs, always_xy=True)


@lru_cache(maxsize=32)
def _shared_lattice(crs: CRS, x_bytes: bytes, y_bytes: bytes) -> GridLattice:
    x, y = np.frombuffer(x_bytes), np.frombuffer(y_bytes)
    if crs.is_geographic and not crs.is_derived:
        crs = WGS84  # datums differ by far less than a climate cell
    if crs.is_geographic and len(x) > 1:
        # A region that straddles the file's seam is stored in two parts, with a gap between.
        ordered = np.sort(x)
        gaps = np.diff(ordered)
        if gaps.max() > 1.5 * max(360 - np.ptp(x), np.median(gaps)):
            x = np.where(x > ordered[gaps.argmax()], x - 360, x)
        x = np.where(x > x.min() + 360 - np.median(gaps) / 2, x.min(), x)  # a repeated column
    (x, columns), (y, rows) = (np.unique(axis, return_index=True) for axis in (x, y))
    return GridLattice(crs, x, y, columns, rows)


def _along(axis: Array, coordinates: Array, spacing: float) -> Array:
    beyond = (coordinates - np.clip(coordinates, axis[0], axis[-1])) / spacing
    positions: Array = np.interp(coordinates, axis, np.arange(len(axis))) + beyond
    nearest = positions.round()
    return np.where(np.abs(positions - nearest) < SAME_PLACE, nearest, positions)


class Sampler:
    """Bilinear values at fixed positions, from any arrays of one block. Edges are held level."""

    def __init__(self, block: Block, *, rows: Array, columns: Array) -> None:
        down, across = block.shape
        rows = np.clip(rows - block.rows.start, 0, down - 1)
        columns = np.clip(columns - block.columns.start, 0, across - 1)
        top, left = rows.astype(np.intp), columns.astype(np.intp)
        below, beside = (rows - top).astype(np.float32), (columns - left).astype(np.float32)
        # A neighbour with no weight is not looked at, so a cell beside the sea keeps its value.
        bottom, right = top + (below > 0), left + (beside > 0)
        self.on_centres = not (below.any() or beside.any())
        self._corners = [
            (top * across + left, (1 - below) * (1 - beside)),
            (top * across + right, (1 - below) * beside),
            (bottom * across + left, below * (1 - beside)),
            (bottom * across + right, below * beside),
        ]

    def __call__(self, cells: Array) -> Array:
        """From (..., rows, columns) to (..., positions)."""
        flat = cells.reshape(*cells.shape[:-2], -1)
        (first, weight), *others = self._corners
        values: Array = flat.take(first, axis=-1)
        if not self.on_centres:
            values *= weight
            for corner, weight in others:
                values += flat.take(corner, axis=-1) * weight
        return values


def spread(cells: Array) -> Array:
    """Arrays of (..., rows, columns), with empty cells near full ones given their mean."""
    for _ in range(FILL_CELLS):
        empty = np.isnan(cells)
        if not empty.any():
            break
        total = _with_neighbours(np.nan_to_num(cells))
        count = _with_neighbours((~empty).astype(np.int8))
        cells = np.where(empty & (count > 0), total / np.maximum(count, 1), cells)
    return cells


def _with_neighbours(cells: Array) -> Array:
    """The sum of each cell and the eight around it."""
    padded = np.pad(cells, [(0, 0)] * (cells.ndim - 2) + [(1, 1), (1, 1)])
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    return rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
