"""Bilinear splines over the whole globe, stored in tiles so that one place loads in no time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from etmap.arrays import Array, Indices

_TILES_DOWN, _TILES_ACROSS = 6, 12
Tile = tuple[int, int]


@dataclass
class NodeGrid:
    """Coefficients by row (pole to pole, northwards), column (eastwards from 180°) and channel."""

    nodes: Array
    unread: dict[Tile, Callable[[], Array]] = field(default_factory=dict)

    @classmethod
    def zeros(cls, *, per_degree: float, channels: int) -> "NodeGrid":
        """With so many nodes to a degree."""
        rows = round(180 * per_degree)
        return cls(np.zeros((rows + 1, 2 * rows, channels), np.float32))

    def positions(self) -> tuple[Array, Array]:
        """The longitude and latitude of every node."""
        rows, columns = np.indices(self.nodes.shape[:2]) * 360 / self.nodes.shape[1]
        return columns - 180, rows - 90

    def tiles(self) -> Iterator[tuple[Tile, Array]]:
        """Views of the nodes, 30° a side. The North Pole belongs to the last row of tiles."""
        for down, across in product(range(_TILES_DOWN), range(_TILES_ACROSS)):
            yield (down, across), self._tile(down, across)

    def corners(self, *, lon: Array, lat: Array) -> tuple[Indices, Array]:
        """The numbers and weights of the four nodes round each place. Nodes count row by row."""
        width = self.nodes.shape[1]
        y, x = (lat + 90) * width / 360, (lon + 180) * width / 360
        row, column = np.clip(np.floor(y), 0, len(self.nodes) - 2), np.floor(x)
        north, east = (y - row).astype(np.float32), (x - column).astype(np.float32)
        south, west = 1 - north, 1 - east
        start, left = row.astype(np.intp) * width, column.astype(np.intp) % width
        right = np.where(left == width - 1, 0, left + 1)
        numbers = [start + left, start + right, start + width + left, start + width + right]
        weights = [south * west, south * east, north * west, north * east]
        return np.stack(numbers, axis=1), np.stack(weights, axis=1)

    def at(self, *, lon: Array, lat: Array) -> Array:
        """Values by place and channel."""
        numbers, weights = self.corners(lon=lon, lat=lat)
        return np.asarray(np.einsum("pk,pkc->pc", weights, self.at_nodes(numbers)))

    def at_nodes(self, numbers: Indices) -> Array:
        """The coefficients of some nodes, with their channels along a new last axis."""
        if self.unread and numbers.size:
            self._read(numbers)
        return self.nodes.reshape(-1, self.nodes.shape[2]).take(numbers, axis=0)

    def read_all(self) -> None:
        """Unpack every tile, so that `nodes` is whole."""
        self._read(np.arange(self.nodes.shape[0] * self.nodes.shape[1]))

    def _read(self, numbers: Indices) -> None:
        side = self.nodes.shape[1] // _TILES_ACROSS
        rows, columns = np.divmod(numbers, self.nodes.shape[1])
        wanted = np.zeros((_TILES_DOWN, _TILES_ACROSS), bool)
        wanted[np.minimum(rows // side, _TILES_DOWN - 1), columns // side] = True
        for down, across in np.argwhere(wanted).tolist():
            if read := self.unread.get((down, across)):
                self._tile(down, across)[:] = read()
                self.unread.pop((down, across), None)  # only now, as another thread may want it too

    def _tile(self, down: int, across: int) -> Array:
        side = self.nodes.shape[1] // _TILES_ACROSS
        rows = slice(down * side, (down + 1) * side + (down == _TILES_DOWN - 1))
        return self.nodes[rows, across * side : (across + 1) * side]
