"""Working through a grid a strip at a time, on all cores and in bounded memory."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from rasterio.errors import NotGeoreferencedWarning

from etmap.arrays import Array, Indices, Mask
from etmap.maps.area import Area
from etmap.maps.layers import LayerGroup
from etmap.maps.zonal import ZoneCells, ZoneShare
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid
from etmap.spatial.places import Places
from etmap.threads import one_thread

STRIP_ROWS = 64
_PIECE_COLUMNS = 1024
_MOST_CELLS_KEPT = 1_000_000
_BYTES_IN_FLIGHT = 250_000_000


@dataclass(frozen=True)
class Strip:
    """Whole rows of every layer of a group, NaN outside the region, and what zones hold of them."""

    rows: range
    mask: Mask  # the region's cells
    values: Array  # float32, shaped (layers, rows, columns)
    zones: list[ZoneShare]


class AreaCells:
    """An area's cells. Those of a small grid are kept, with their places, from group to group."""

    def __init__(self, area: Area, dem: Dem, *, threads: int, by_zone: bool, groups: int) -> None:
        self._area, self._dem, self._threads, self._by_zone = area, dem, threads, by_zone
        self._keeps = groups > 1 and area.grid.width * area.grid.height <= _MOST_CELLS_KEPT
        self._kept: dict[range, tuple[Mask, list[_Piece]]] = {}

    def strips(self, group: LayerGroup) -> Iterator[Strip]:
        """From north to south. The values do not depend on the number of threads."""
        grid = self._area.grid
        columns = len(group.layers) * grid.width + 2 * len(group.averaged) * _PIECE_COLUMNS
        strip_bytes = 4 * STRIP_ROWS * max(columns, 1)
        ahead = int(np.clip(_BYTES_IN_FLIGHT // strip_bytes, 1, self._threads))
        pending: deque[Future[Strip]] = deque()
        with (
            one_thread("blas"),
            # rasterio hides this for its own scratch rasters, but in a way that threads undo.
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            ThreadPoolExecutor(ahead) as pool,
        ):
            for top in range(0, grid.height, STRIP_ROWS):
                rows = range(top, min(top + STRIP_ROWS, grid.height))
                pending.append(pool.submit(copy_context().run, self._strip, group, rows))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _strip(self, group: LayerGroup, rows: range) -> Strip:
        mask, pieces = self._pieces(rows)
        values = np.full((len(group.layers), *mask.shape), np.nan, np.float32)
        zones = []
        while pieces:
            piece = pieces.pop(0)  # what it remembers goes with it, unless the grid is kept
            results = group.evaluate(piece.places if group.uses_elevation else piece.flat_places)
            if self._by_zone:
                zones += [cells.share(results, len(values)) for cells in piece.zones]
            target = values[:, :, piece.columns].swapaxes(1, 2)  # column by column, like the places
            if piece.covered.all():
                target[...] = results[: len(values)].reshape(target.shape)
            else:
                for layer, result in zip(target, results, strict=False):
                    layer[piece.covered.T] = result
        return Strip(rows, mask, values, zones)

    def _pieces(self, rows: range) -> tuple[Mask, list["_Piece"]]:
        grid = self._area.grid
        mask, pieces = self._kept.get(rows) or (self._area.mask(rows), [])
        if rows not in self._kept:
            for left in range(0, grid.width, _PIECE_COLUMNS):
                columns = slice(left, min(left + _PIECE_COLUMNS, grid.width))
                window = grid.window(rows, range(columns.start, columns.stop))
                if (covered := mask[:, columns]).any():
                    pieces.append(
                        _Piece(window, columns, covered, self._dem, self._area.zone_cells)
                    )
            if self._keeps:
                self._kept[rows] = mask, pieces
        return mask, list(pieces)


@dataclass(frozen=True)
class _Piece:
    """The cells that are evaluated at a time."""

    window: Grid
    columns: slice
    covered: Mask
    dem: Dem
    zones_in: Callable[[Grid, Mask], list[ZoneCells]]

    @cached_property
    def flat_places(self) -> Places:
        """The covered cells' centres, column by column, so that runs of them are compact."""
        return Places.at(**self._centres)[self._chosen]

    @cached_property
    def places(self) -> Places:
        """The same with their elevations."""
        heights = self.dem.sample(**self._centres, cell_km=self.window.cell_km)
        return replace(self.flat_places, elevation=heights.ravel()[self._chosen])

    @cached_property
    def _centres(self) -> dict[str, Array]:
        lon, lat = self.window.to_degrees(self.window.x[:, None], self.window.y[None, :])
        return {"lon": lon, "lat": lat}

    @cached_property
    def _chosen(self) -> slice | Indices:
        return slice(None) if self.covered.all() else np.flatnonzero(self.covered.T)

    @cached_property
    def zones(self) -> list[ZoneCells]:
        return self.zones_in(self.window, self.covered)
