"""Working through a grid a strip at a time, on all cores and in bounded memory."""

import os
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.errors import NotGeoreferencedWarning
from threadpoolctl import threadpool_limits

from etmap.arrays import Array
from etmap.maps.layers import Sheet
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid
from etmap.spatial.places import Mask, Places
from etmap.spatial.region import Region

STRIP_ROWS = 64
_PIECE_CELLS = 2**16  # cells evaluated at a time
_BYTES_IN_FLIGHT = 250_000_000


@dataclass(frozen=True)
class Strip:
    """Whole rows of every layer of a sheet, NaN outside the region."""

    rows: range
    mask: Mask  # the region's cells
    values: Array  # float32, shaped (layers, rows, columns)


class Footprint:
    """The cells that a region covers: those whose centre it holds.

    A part too thin to be sure of holding a centre takes every cell that it touches.
    """

    def __init__(self, region: Region, grid: Grid) -> None:
        self.grid = grid
        self.outline = grid.project(region.outline)
        parts = shapely.get_parts(self.outline)
        thin = shapely.area(parts) < shapely.length(parts) * grid.cell / 2
        self._thin = shapely.multipolygons(parts[thin]) if thin.any() else None

    def mask(self, rows: range) -> Mask:
        """The covered cells of some rows."""
        window = self.grid.window(rows)
        mask = window.burn(self.outline)
        return mask if self._thin is None else mask | window.burn(self._thin, touching=True)


def available_cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def strips(sheet: Sheet, footprint: Footprint, dem: Dem, *, threads: int) -> Iterator[Strip]:
    """A sheet's strips from north to south. The values do not depend on the number of threads."""
    grid = footprint.grid
    strip_bytes = 4 * len(sheet.layers) * STRIP_ROWS * grid.width
    ahead = int(np.clip(_BYTES_IN_FLIGHT // strip_bytes, 1, threads))
    pending: deque[Future[Strip]] = deque()
    with (
        threadpool_limits(1, user_api="blas"),
        # rasterio hides this for its own scratch rasters, but in a way that threads undo.
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        ThreadPoolExecutor(ahead) as pool,
    ):
        for top in range(0, grid.height, STRIP_ROWS):
            rows = range(top, min(top + STRIP_ROWS, grid.height))
            pending.append(pool.submit(_strip, sheet, grid, dem, rows, footprint.mask(rows)))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def cell_places(grid: Grid, mask: Mask, dem: Dem | None) -> Places:
    """The centres of the masked cells, column by column, so that runs of them are compact."""
    lon, lat = grid.to_degrees(grid.x[:, None], grid.y[None, :])
    chosen = slice(None) if mask.all() else np.flatnonzero(mask.T)
    xyz = Places.at(lon=lon, lat=lat).xyz[chosen]
    if dem is None:
        return Places(xyz, np.broadcast_to(np.nan, len(xyz)))
    lon, lat = (part.ravel()[chosen] for part in np.broadcast_arrays(lon, lat))
    return Places(xyz, dem.sample(lon=lon, lat=lat, cell_km=grid.cell_km))


def _strip(sheet: Sheet, grid: Grid, dem: Dem, rows: range, mask: Mask) -> Strip:
    values = np.full((len(sheet.layers), *mask.shape), np.nan, np.float32)
    width = _PIECE_CELLS // STRIP_ROWS
    for left in range(0, grid.width, width):
        columns = slice(left, min(left + width, grid.width))
        covered = mask[:, columns]
        if not covered.any():
            continue
        window = grid.window(rows, range(columns.start, columns.stop))
        results = sheet.evaluate(
            cell_places(window, covered, dem if sheet.uses_elevation else None)
        )
        piece = values[:, :, columns].swapaxes(1, 2)  # column by column, like the places
        if covered.all():
            piece[...] = results.reshape(piece.shape)
        else:
            for layer, result in zip(piece, results, strict=True):
                layer[covered.T] = result
    return Strip(rows, mask, values)
