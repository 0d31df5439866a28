"""Values at any places from a lattice that is worked out a tile at a time, in bounded memory."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from threading import RLock
from typing import Any

import numpy as np

from etmap.arrays import Array, Indices
from etmap.climate.grids.lattice import FILL_CELLS, Block, GridLattice, Sampler, spread
from etmap.spatial.places import Places
from etmap.spatial.region import Bounds
from etmap.weather.dates import TimeStep

Fields = dict[str, Array]

_ROWS, _COLUMNS = 128, 512  # wide, as both files and maps go row by row
_SURROUNDINGS = 0.2  # degrees; crops sample the weather a little beyond the region
# Normals are quickly read again, but the mean of a series takes a pass over all of it.
_BYTES_FOR_NORMALS, _BYTES_FOR_SERIES = 60_000_000, 250_000_000


class TileCache:
    """The tiles that all of a job's sources used last, since a map's strips come back to them."""

    def __init__(self, step: TimeStep) -> None:
        self._most_bytes = _BYTES_FOR_NORMALS if step == "normal" else _BYTES_FOR_SERIES
        self._kept: OrderedDict[Hashable, Fields] = OrderedDict()
        self._lock = RLock()

    def get(self, key: Hashable, work_out: Callable[[], Fields]) -> Fields:
        """One thread at a time works a tile out, so none is read twice at once."""
        with self._lock:
            if key not in self._kept:
                self._kept[key] = work_out()
                while len(self._kept) > 1 and self._bytes() > self._most_bytes:
                    self._kept.popitem(last=False)
            self._kept.move_to_end(key)
            return self._kept[key]

    def forget(self, unwanted: Callable[[Any], bool]) -> None:
        """Drop the tiles whose keys are of no more use."""
        with self._lock:
            for key in list(filter(unwanted, self._kept)):
                del self._kept[key]

    def _bytes(self) -> int:
        arrays = {id(cells): cells for fields in self._kept.values() for cells in fields.values()}
        return sum(cells.nbytes for cells in arrays.values())


class Tiles:
    """One source's tiles. They start at the region's corner, and end at its other side."""

    def __init__(
        self,
        lattice: GridLattice,
        bounds: Bounds | None,
        cache: TileCache,
        has_record: Callable[[Block], Any],
        *,
        own_cells: bool,
    ) -> None:
        self._has_record = has_record
        self.lattice, self._cache, self._key = lattice, cache, object()
        self.own_cells = own_cells  # whether the map's cells are the lattice's
        self._region = lattice.covering(_padded(bounds), margin=1) if bounds else None

    @property
    def most_cells(self) -> int:
        """In any one tile."""
        rows, columns = (self._region or self.lattice.whole).shape
        return (min(rows, _ROWS) + 2 * FILL_CELLS) * (min(columns, _COLUMNS) + 2 * FILL_CELLS)

    def sample(self, places: Places, key: Hashable, work_out: Callable[[Block], Fields]) -> Fields:
        """Fields of (steps, rows, columns) as (steps, places); none if no place is in reach.

        Between the centres, cells with no record at all are first filled from those beside them.
        """

        def filled(block: Block) -> Fields:
            fields = self.kept(block, key, work_out)
            if not any(np.isnan(cells).any() for cells in fields.values()):
                return fields
            on_land = self.kept(block, "land", lambda block: {"": self._has_record(block)})[""]
            return {name: np.where(on_land, x, spread(x)) for name, x in fields.items()}

        sampled: Fields = {}
        for chosen, block, sampler in self._groups(places):
            if self.own_cells and sampler.on_centres:
                cells = self.kept(block, key, work_out)
            else:
                cells = self.kept(block, (key, "filled"), filled)
            for name, values in cells.items():
                if len(chosen) == len(places):
                    sampled[name] = sampler(values)
                    continue
                if name not in sampled:
                    sampled[name] = np.full((len(values), len(places)), np.nan, np.float32)
                sampled[name][:, chosen] = sampler(values)
        return sampled

    def forget(self, key: Hashable) -> None:
        """Free what `sample` keeps under a key."""
        self._cache.forget(lambda kept: kept[0] is self._key and kept[2] in (key, (key, "filled")))

    def are_cells(self, places: Places) -> bool:
        """Whether the places are cells of a map on the lattice's own."""
        return self.own_cells and all(sampler.on_centres for *_, sampler in self._groups(places))

    def kept(self, block: Block, name: Hashable, work_out: Callable[[Block], Fields]) -> Fields:
        """What is remembered of a block under a name, or else worked out."""
        return self._cache.get((self._key, block, name), lambda: work_out(block))

    def _groups(self, places: Places) -> Iterator[tuple[Indices, Block, Sampler]]:
        lattice, region = self.lattice, self._region or Block(range(0), range(0))
        rows, columns = lattice.positions(lon=places.lon, lat=places.lat)
        reached = lattice.reaches(rows, columns)
        if lattice.wraps:
            columns = (columns - region.columns.start) % len(lattice.x) + region.columns.start
        else:
            columns = np.clip(columns, 0, len(lattice.x) - 1)
        rows = np.clip(rows, 0, len(lattice.y) - 1)
        down, across = rows - region.rows.start, columns - region.columns.start
        inside = (down >= 0) & (down <= len(region.rows) - 1)
        inside &= (across >= 0) & (across <= len(region.columns) - 1)
        tiles = (down // _ROWS * 100_000 + across // _COLUMNS) * 2 + inside
        for tile in np.unique(tiles[reached]):
            chosen = np.flatnonzero(reached & (tiles == tile))
            sides = rows[chosen], columns[chosen]
            if inside[chosen[0]]:  # the whole tile, which other places will share
                first = chosen[0]
                sides = (
                    _ends(region.rows, down[first], _ROWS),
                    _ends(region.columns, across[first], _COLUMNS),
                )
            block = lattice.around(*sides, FILL_CELLS)
            yield chosen, block, Sampler(block, rows=rows[chosen], columns=columns[chosen])


def _padded(bounds: Bounds) -> Bounds:
    (west, south, east, north), by = bounds, _SURROUNDINGS
    return west - by, max(south - by, -90), east + by, min(north + by, 90)


def _ends(cells: range, offset: float, size: int) -> Array:
    """The first and last cell of the tile that holds an offset into some cells."""
    first = cells.start + offset // size * size
    return np.array([first, min(first + size, cells.stop - 1)])
