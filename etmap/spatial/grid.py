"""The cells of a map: square, north up, on a lattice that neighbouring maps share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from pyproj import CRS, Transformer

from etmap.arrays import Array, Mask, floats
from etmap.errors import LimitError, SettingsError
from etmap.messages import option
from etmap.settings.area import Resolution
from etmap.spatial.places import EARTH_RADIUS_KM, KM_PER_DEGREE, unit_vectors
from etmap.spatial.region import Bounds, Region

MAX_CELLS = 500_000_000
MAX_SIDE = 50_000
DEFAULT_SIDE = 1000  # the default resolution gives at most this many cells along the longer side
WGS84 = CRS.from_epsg(4326)


@dataclass(frozen=True)
class Grid:
    """The cells of a map. Its arrays are shaped (height, width), with the north-west cell first.

    Parameters
    ----------
    crs : pyproj.CRS
        The coordinate system. Its unit is degrees, metres or feet.
    left, top : float
        The outer corner of the north-west cell, in the CRS's unit.
    cell : float
        The side of a cell, in the CRS's unit.
    width, height : int
        The number of columns and of rows.
    """

    crs: CRS
    left: float
    top: float
    cell: float
    width: int
    height: int

    @classmethod
    def covering(
        cls,
        region: Region,
        resolution: Resolution | None = None,
        crs: CRS | None = None,
        *,
        origin: tuple[float, float] = (0.0, 0.0),
    ) -> "Grid":
        """The smallest grid over a region whose edges are whole cells from an origin.

        Parameters
        ----------
        region : Region
            The polygons to cover.
        resolution : Resolution, optional
            The side of a cell, in degrees or metres. The default is a round size that gives at
            most 1,000 cells along the longer side.
        crs : pyproj.CRS, optional
            By default WGS 84, or a local equal-area projection if the resolution is in metres.
        origin : tuple of float
            The x and y of any cell's corner, in the CRS's unit.
        """
        if crs is None:
            crs = _local_equal_area(region) if resolution and resolution.metric else WGS84
        bounds = _project(region.outline, crs).bounds
        west, south, east, north = bounds
        if not np.isfinite(bounds).all():
            raise SettingsError(f"{crs.name} cannot show {region.name}. Choose another crs.")
        if resolution is None:
            cell = round_size(max(east - west, north - south) / DEFAULT_SIDE)
        elif resolution.metric:
            cell = resolution.size / _metres_per_unit(crs)
        else:
            cell = resolution.size
        x, y = origin
        west, east, south, north = west - x, east - x, south - y, north - y
        # The slack keeps 0.3 / 0.1 from counting as just under three cells.
        column, row = math.floor(west / cell + 1e-6), math.ceil(north / cell - 1e-6)
        width = max(math.ceil(east / cell - 1e-6) - column, 1)
        height = max(row - math.floor(south / cell + 1e-6), 1)
        if width * height > MAX_CELLS or max(width, height) > MAX_SIDE:
            raise LimitError(
                f"{region.name} would need {width:,} × {height:,} cells; the limit is "
                f"{MAX_CELLS:,} in all and {MAX_SIDE:,} a side. Use a coarser "
                f"{option('resolution')}."
            )
        left, top = round(x + column * cell, 10), round(y + row * cell, 10)
        return cls(crs, left, top, cell, width, height)

    @property
    def transform(self) -> Affine:
        """From (column, row) to the CRS's coordinates."""
        return Affine(self.cell, 0, self.left, 0, -self.cell, self.top)

    @property
    def bounds(self) -> Bounds:
        """Left, bottom, right and top edges, in the CRS's unit."""
        right, bottom = self.left + self.width * self.cell, self.top - self.height * self.cell
        return self.left, bottom, right, self.top

    @property
    def x(self) -> Array:
        """Each column's centre in the CRS's unit, west to east, shaped (width,)."""
        return floats(self.left + (np.arange(self.width) + 0.5) * self.cell)

    @property
    def y(self) -> Array:
        """Each row's centre in the CRS's unit, north to south, shaped (height,)."""
        return floats(self.top - (np.arange(self.height) + 0.5) * self.cell)

    @cached_property
    def cell_km(self) -> float:
        """A cell's nominal side on the ground, in km."""
        km = KM_PER_DEGREE if self.crs.is_geographic else _metres_per_unit(self.crs) / 1000
        return self.cell * km

    def window(self, rows: range, columns: range | None = None) -> "Grid":
        """A rectangle of this grid's cells."""
        columns = range(self.width) if columns is None else columns
        left, top = self.left + columns.start * self.cell, self.top - rows.start * self.cell
        return replace(self, left=left, top=top, width=len(columns), height=len(rows))

    def coarsened(self, factor: int) -> "Grid":
        """The same corner with cells a whole number of times larger."""
        width, height = math.ceil(self.width / factor), math.ceil(self.height / factor)
        return replace(self, cell=self.cell * factor, width=width, height=height)

    def project(self, geometry: shapely.Geometry) -> shapely.Geometry:
        """A geometry in longitude and latitude, in this grid's CRS."""
        return _project(geometry, self.crs)

    def to_degrees(self, x: Array, y: Array) -> tuple[Array, Array]:
        """Longitude and latitude of coordinates in this grid's CRS.

        Parameters
        ----------
        x, y : ndarray
            In the CRS's unit, and of shapes that broadcast.

        Returns
        -------
        lon, lat : ndarray
            In degrees, and of shapes that broadcast as those of `x` and `y` do.
        """
        if self.crs.is_exact_same(WGS84):
            return x, y
        x, y = np.broadcast_arrays(x, y)
        lon, lat = _transformer(self.crs, WGS84).transform(x, y)
        # Corners of a wide grid can lie off the globe.
        return np.nan_to_num(lon, posinf=0, neginf=0), np.nan_to_num(lat, posinf=0, neginf=0)

    def cell_areas(self) -> Array:
        """Each cell's true area in km², as an array that broadcasts to the grid's shape."""
        x = self.x[None, :1] if self.crs.is_geographic else self.x[None, :]

        def edge(east: int, north: int) -> Array:
            half = self.cell / 2
            lon, lat = self.to_degrees(x + east * half, self.y[:, None] + north * half)
            return EARTH_RADIUS_KM * unit_vectors(lon=lon, lat=lat)

        sides = np.cross(edge(1, 0) - edge(-1, 0), edge(0, 1) - edge(0, -1))
        return floats(np.linalg.norm(sides, axis=-1))

    def burn(self, geometry: shapely.Geometry, *, touching: bool = False) -> Mask:
        """The cells whose centre is in a geometry.

        Parameters
        ----------
        geometry : shapely.Geometry
            In this grid's CRS.
        touching : bool
            Take every cell that the geometry touches.

        Returns
        -------
        ndarray of bool, shape (height, width)
        """
        from rasterio.features import rasterize

        left, bottom, right, top = self.bounds
        pad = self.cell
        nearby = shapely.clip_by_rect(geometry, left - pad, bottom - pad, right + pad, top + pad)
        if nearby.is_empty:
            return np.zeros((self.height, self.width), dtype=bool)
        shape = (self.height, self.width)
        burnt: NDArray[np.uint8] = rasterize(
            [nearby], shape, transform=self.transform, all_touched=touching, dtype="uint8"
        )
        return burnt.view(bool)


@lru_cache(maxsize=16)
def _transformer(source: CRS, target: CRS) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def _project(geometry: shapely.Geometry, crs: CRS) -> shapely.Geometry:
    if crs.is_exact_same(WGS84):
        return geometry

    def move(points: Array) -> Array:
        x, y = _transformer(WGS84, crs).transform(points[:, 0], points[:, 1])
        if crs.is_geographic:
            x += 360 * np.round((points[:, 0] - x) / 360)  # stay in one piece past the date line
        return np.column_stack([x, y])

    return shapely.transform(shapely.segmentize(geometry, 0.05), move)


def _local_equal_area(region: Region) -> CRS:
    """Lambert's azimuthal projection, centred to the nearest 5° so that neighbours share it."""
    middle = region.outline.centroid  # a remote island would move the middle of the bounds
    lon, lat = 5 * round(middle.x / 5), 5 * round(middle.y / 5)
    lon = (lon + 180) % 360 - 180
    crs = CRS.from_proj4(f"+proj=laea +lat_0={lat} +lon_0={lon} +datum=WGS84 +units=m")
    name = f"WGS 84 / Lambert equal-area at {lat}, {lon}"
    return CRS.from_json_dict(crs.to_json_dict() | {"name": name})


def _metres_per_unit(crs: CRS) -> float:
    return float(crs.axis_info[0].unit_conversion_factor)


def round_size(at_least: float) -> float:
    """The next of 1, 2, 5, 10, 20, ... in any decade."""
    decade = math.floor(math.log10(at_least))
    sizes = (float(f"{digit}e{decade}") for digit in (1, 2, 5, 10))
    return next(size for size in sizes if size >= at_least * (1 - 1e-9))
