"""Ground elevation from the bundled world model or the user's raster."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from etmap.arrays import Array, Indices, Mask, Values, floats
from etmap.errors import Finding, InputError
from etmap.spatial.places import KM_PER_DEGREE, wrap_longitude
from etmap.variables import FOOT

BUNDLED_PATH = Path(__file__).parents[1] / "data" / "elevation_5min.tif"
# The bundled raster is out of place by up to 10 km, in proportion to longitude and latitude. A
# place's height is found at its coordinates times these, which were fitted to stations' heights.
BUNDLED_STRETCH = {"lon": 1 - 1 / 1740, "lat": 1 + 1 / 2280}
LOWEST_LAND, HIGHEST_LAND = -500.0, 9000.0  # anything beyond is a void, tagged or not
SUSPECT_GAP_M = 1000.0  # a narrow valley or a peak is seldom this far from the bundled model
_PICTURE_GAP_M = 100.0
_CHUNK = 512  # cells read at a time along each side, which bounds memory on any raster
_MANY_CHUNKS = 20  # about half of the bundled raster, which is then unpacked whole and kept
_MARGIN = 16  # cells read around the points, and the widest gap that is filled from its rim
_SUBSAMPLES = 4  # pixels along each side that are averaged into a coarser cell
_SEA_CELLS_PER_DEGREE = 4
_SEA_REACH_DEGREES = 1 / 3  # about 35 km, the reach of a sea breeze


@dataclass(frozen=True)
class Dem:
    """An elevation raster in any CRS. Where it has no value, `fallback` or sea level answers."""

    path: Path
    fallback: "Dem | None" = None
    corrected: bool = False  # for the bundled raster: undo its stretch and level its shores

    def sample(self, *, lon: Values, lat: Values, cell_km: float = 0.0) -> Array:
        """Elevation in m, averaged over about `cell_km` where the raster is finer than that."""
        heights = self._sample_raster(lon=floats(lon), lat=floats(lat), cell_km=cell_km)
        void = np.isnan(heights)
        if self.fallback and void.any():
            lon, lat = np.broadcast_arrays(lon, lat)
            heights[void] = self.fallback.sample(lon=lon[void], lat=lat[void])
        return heights

    def _sample_raster(self, *, lon: Array, lat: Array, cell_km: float = 0.0) -> Array:
        """Like `sample`, but NaN where this raster has nothing."""
        if self.corrected:
            lon = wrap_longitude(lon) * BUNDLED_STRETCH["lon"]
            lat = np.clip(lat * BUNDLED_STRETCH["lat"], -90, 90)
        with self._open() as raster:
            columns, rows = _pixel_positions(raster, lon=lon, lat=lat)
            across, down = raster.width, raster.height
            inside = (columns >= 0) & (columns <= across) & ((rows >= 0) & (rows <= down))
            step = int(np.clip(cell_km / _pixel_km(raster), 1, min(across, down)))
            span = _CHUNK * step

            def from_one_window(rows: Array, columns: Array, *, kept: bool = False) -> Array:
                window = Window.from_slices(
                    _around(rows, step, down), _around(columns, step, across)
                )
                if kept:
                    metres = _bundled_pixels()[window.toslices()].astype(np.float32)
                else:
                    metres = _read_metres(raster, window, step)
                cells = self._cells(metres, min(step, _SUBSAMPLES))
                return _bilinear(
                    cells,
                    rows=(rows - window.row_off) * cells.shape[0] / window.height,
                    columns=(columns - window.col_off) * cells.shape[1] / window.width,
                )

            if inside.size and inside.all() and np.ptp(rows) * np.ptp(columns) < span**2:
                return from_one_window(rows, columns)  # quick, as nothing is broadcast
            heights = np.full(inside.shape, np.nan)
            rows, columns = np.broadcast_arrays(rows, columns)
            chunks = np.where(inside, rows // span * across + columns // span, -1)
            wanted = np.unique(chunks[inside])
            bundled = self.path == BUNDLED_PATH and self.fallback is None
            kept = bundled and step == 1 and len(wanted) >= _MANY_CHUNKS
            for chunk in wanted:
                points = chunks == chunk
                heights[points] = from_one_window(rows[points], columns[points], kept=kept)
        return heights

    def plausible_heights(self, *, lon: Array, lat: Array) -> tuple[Array, Array]:
        """The heights in m between which nine places in ten lie, judged by the cells around.

        The weights are quantile regressions, at 5 % and 95 %, on the stated heights of 2,775
        stations worldwide. They are lopsided: in a valley, people live below their cell's mean.
        """
        here, around = self.sample(lon=lon, lat=lat), self._neighbourhood(lon=lon, lat=lat)
        middle = around[:, 4]
        drop, rise = middle - around.min(axis=1), around.max(axis=1) - middle
        low = here - 0.75 * drop - 0.55 * rise - 5
        lowest_land = np.minimum(here - drop, 0)
        return np.maximum(low, lowest_land), here + 1.5 * drop + 20

    def _neighbourhood(self, *, lon: Array, lat: Array) -> Array:
        """Three by three heights a cell apart, (point, 9), from the finest raster at each point."""
        north, east = np.mgrid[-1:2, -1:2].reshape(2, 9) * self._cell_km / KM_PER_DEGREE
        lats = np.clip(lat[:, None] + north, -90, 90)
        lons = lon[:, None] + east / np.maximum(np.cos(np.radians(lats)), 0.1)
        around = self._sample_raster(lon=lons, lat=lats)
        if self.fallback:
            poorer = np.isnan(around[:, 4]) | (self._cell_km > self.fallback._cell_km)
            around[poorer] = self.fallback._neighbourhood(lon=lon, lat=lat)[poorer]
        return np.where(np.isnan(around), around[:, 4:5], around)

    @property
    def _cell_km(self) -> float:
        with self._open() as raster:
            return _pixel_km(raster)

    def check(self, *, lon: Array, lat: Array, cell_km: float = 0.0) -> tuple[Mask, list[Finding]]:
        """Compare a user's raster with the bundled one at some points, and say which it covers."""
        heights = self._sample_raster(lon=lon, lat=lat, cell_km=cell_km)
        known = np.isfinite(heights)
        if not known.any():
            raise InputError(f"{self.path}: holds no elevations in the region. Check its CRS.")
        heights, world = heights[known], open_dem(None).sample(lon=lon[known], lat=lat[known])
        usual, gap = np.median(world), np.median(np.abs(heights - world))
        if usual > 100 and np.median(np.abs(heights * FOOT - world)) < 0.1 * usual:
            raise InputError(
                f"{self.path}: its elevations look like feet. Multiply them by {FOOT} in QGIS's "
                "raster calculator, or set the band's unit to ft."
            )
        with self._open() as raster:
            picture = raster.dtypes[0] == "uint8" and heights.max() <= 255
        if picture and gap > _PICTURE_GAP_M:
            raise InputError(
                f"{self.path}: holds shades from 0 to 255, where the ground is about {usual:,.0f} "
                "m high. Give the elevations themselves, not a hillshade or a rendered image."
            )
        if gap <= SUSPECT_GAP_M:
            return known, []
        message = (
            f"{self.path.name} puts the ground at about {np.median(heights):,.0f} m, and the "
            f"bundled DEM at {usual:,.0f} m. Check that it holds elevations in metres."
        )
        return known, [Finding("dem-differs", message)]

    @contextmanager
    def _open(self) -> Iterator[rasterio.DatasetReader]:
        try:
            with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                raster = rasterio.open(self.path)
            with raster:
                if not raster.crs:
                    raise InputError(
                        f"{self.path}: the elevation raster has no CRS. Assign one in QGIS "
                        "(Raster > Projections > Assign Projection)."
                    )
                yield raster
        except RasterioError as error:
            raise InputError(f"{self.path}: cannot be read as a raster ({error}).") from error

    def _cells(self, metres: Array, fine: int) -> Array:
        """The means of `fine` by `fine` pixels, with small voids filled."""
        valid = (metres > LOWEST_LAND) & (metres < HIGHEST_LAND)
        if self.corrected:
            _level_shores(metres, sea=~valid)
        if self.fallback:
            # Clipping leaves untagged zeros. True ones are by the sea, and fill with about zero.
            valid &= metres != 0
        counts: Mask | Indices = valid
        cells = np.where(valid, metres, 0)
        if fine > 1:
            blocks = (len(metres) // fine, fine, -1, fine)
            counts = valid.reshape(blocks).sum(axis=(1, 3))
            cells = cells.reshape(blocks).sum(axis=(1, 3)) / np.maximum(counts, 1)
        if self.fallback is None or counts.all():
            return floats(cells)
        from rasterio.fill import fillnodata

        holed = np.where(counts > 0, cells, np.nan).astype(np.float32)
        return floats(fillnodata(holed, mask=counts > 0, max_search_distance=_MARGIN))


def bundled_dem() -> Dem:
    """The world at 5 arc-minutes (about 9 km), just as it is stored, for models' features."""
    return Dem(BUNDLED_PATH)


def open_dem(path: Path | None) -> Dem:
    """The user's raster backed by the bundled one, or that alone, whose sea is at 0 m."""
    world = Dem(BUNDLED_PATH, corrected=True)
    if path is None:
        return world
    if not path.exists():
        raise InputError(f"{path}: no such elevation raster.")
    return Dem(path, fallback=world)


def raster_files(path: Path) -> list[Path]:
    """All the files that hold a raster: a VRT's tiles too, and theirs."""
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(path) as raster:
            parts, is_mosaic = [Path(name) for name in raster.files[1:]], raster.driver == "VRT"
    except RasterioError:
        return [path]
    files = [path]
    for part in parts:
        files += raster_files(part) if is_mosaic else [part]
    return files


def _read_metres(raster: rasterio.DatasetReader, window: Window, step: int) -> Array:
    """A window's heights, a few along each side of every cell of about `step` pixels."""
    fine = min(step, _SUBSAMPLES)
    down, across = max(window.height // step, 1), max(window.width // step, 1)
    # Not averaged by GDAL, which would mix in voids that carry no nodata tag.
    pixels = raster.read(1, window=window, out_shape=(down * fine, across * fine), masked=True)
    metres: Array = pixels.astype(np.float32).filled(np.nan) * raster.scales[0] + raster.offsets[0]
    if any(foot in (raster.units[0] or "").lower() for foot in ("ft", "foot", "feet")):
        metres *= FOOT
    return metres


@cache
def _bundled_pixels() -> Array:
    """Whole metres, with the sea far below any land."""
    with rasterio.open(BUNDLED_PATH) as raster:
        return np.asarray(raster.read(1))


def _level_shores(metres: Array, *, sea: Mask) -> None:
    """Raise to sea level the coastal cells into which the bundled model averages the sea floor."""
    sunken = metres < 0
    if sunken.any():
        around = np.lib.stride_tricks.sliding_window_view(np.pad(sea, 3), (7, 7))
        by_the_sea = around[sunken].any(axis=(1, 2))
        metres[sunken] = np.where(by_the_sea, 0, metres[sunken])


def _pixel_positions(
    raster: rasterio.DatasetReader, *, lon: Array, lat: Array
) -> tuple[Array, Array]:
    x, y = lon, lat
    if raster.crs.to_epsg(confidence_threshold=100) != 4326:
        from pyproj import Transformer

        x, y = Transformer.from_crs(4326, raster.crs.to_wkt(), always_xy=True).transform(lon, lat)
        x, y = (np.where(np.isfinite(part), part, np.nan) for part in (x, y))
    if raster.crs.is_geographic:
        x = wrap_longitude(x, west=raster.bounds.left)
    a, b, c, d, e, f = (~raster.transform)[:6]
    if b or d:  # a rotated raster
        return a * x + b * y + c, d * x + e * y + f
    return a * x + c, e * y + f


def _around(positions: Array, step: int, size: int) -> tuple[int, int]:
    """The pixels that hold some positions and a margin, in whole cells of `step` pixels."""
    first, last = int(positions.min()) // step, int(positions.max()) // step
    return max(first - _MARGIN, 0) * step, min((last + 1 + _MARGIN) * step, size)


def _pixel_km(raster: rasterio.DatasetReader) -> float:
    if raster.crs.is_geographic:
        return float(max(raster.res) * KM_PER_DEGREE)
    return float(max(raster.res) * raster.crs.linear_units_factor[1] / 1000)


def _bilinear(cells: Array, *, rows: Array, columns: Array) -> Array:
    """Values between cell centres; positions count from the array's corner."""
    last_row, last_column = cells.shape[0] - 1, cells.shape[1] - 1
    rows, columns = np.clip(rows - 0.5, 0, last_row), np.clip(columns - 0.5, 0, last_column)
    top, left = rows.astype(int), columns.astype(int)
    bottom, right = np.minimum(top + 1, last_row), np.minimum(left + 1, last_column)
    down, across = rows - top, columns - left
    top, bottom = top * cells.shape[1], bottom * cells.shape[1]
    upper, lower = (
        cells.take(row + left) * (1 - across) + cells.take(row + right) * across
        for row in (top, bottom)
    )
    return floats(upper * (1 - down) + lower * down)


def sea_share(xyz: Array) -> Array:
    """How much of the surroundings of some unit vectors is sea, by the bundled model.

    It is 0 inland, about 0.5 on a straight coast, and near 1 on a small island.
    """
    from scipy.ndimage import map_coordinates

    lon = np.degrees(np.arctan2(xyz[:, 1], xyz[:, 0]))
    lat = np.degrees(np.arcsin(np.clip(xyz[:, 2], -1, 1)))
    positions = np.array([90 - lat, lon + 180]) * _SEA_CELLS_PER_DEGREE - 0.5
    return floats(map_coordinates(_smoothed_sea(), positions, order=1, mode="nearest"))


@cache
def _smoothed_sea() -> Array:
    from scipy.ndimage import gaussian_filter

    sea = _bundled_pixels() <= LOWEST_LAND
    step = sea.shape[0] // (180 * _SEA_CELLS_PER_DEGREE)
    parts = (sea[row::step, column::step] for row in range(step) for column in range(step))
    shares = sum(parts, start=np.float32(0)) / step**2
    spread = _SEA_REACH_DEGREES * _SEA_CELLS_PER_DEGREE
    return floats(gaussian_filter(shares, spread, mode=("nearest", "wrap")))
