"""Bilinear splines over the whole globe, stored in tiles so that one place loads in no time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array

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
        side = self.nodes.shape[1] // _TILES_ACROSS
        for down, across in product(range(_TILES_DOWN), range(_TILES_ACROSS)):
            end = None if down == _TILES_DOWN - 1 else (down + 1) * side
            rows = slice(down * side, end)
            yield (down, across), self.nodes[rows, across * side : (across + 1) * side]

    def corners(
        self, *, lon: Array, lat: Array
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], Array]:
        """The rows, columns and weights of the four nodes round each place."""
        width = self.nodes.shape[1]
        y, x = (lat[:, None] + 90) * width / 360, (lon[:, None] + 180) * width / 360
        rows = np.clip(np.floor(y), 0, len(self.nodes) - 2) + np.array([0, 0, 1, 1])
        columns = np.floor(x) + np.array([0, 1, 0, 1])
        weights = (1 - np.abs(y - rows)) * (1 - np.abs(x - columns))
        return rows.astype(np.intp), columns.astype(np.intp) % width, weights.astype(np.float32)

    def at(self, *, lon: Array, lat: Array) -> Array:
        """Values by place and channel."""
        rows, columns, weights = self.corners(lon=lon, lat=lat)
        if self.unread:
            self._read(rows, columns)
        return np.asarray(np.einsum("pk,pkc->pc", weights, self.nodes[rows, columns]))

    def read_all(self) -> None:
        """Unpack every tile, so that `nodes` is whole."""
        self._read(*np.indices(self.nodes.shape[:2]))

    def _read(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> None:
        side = self.nodes.shape[1] // _TILES_ACROSS
        wanted = np.zeros((_TILES_DOWN, _TILES_ACROSS), bool)
        wanted[np.minimum(rows // side, _TILES_DOWN - 1), columns // side] = True
        for tile, nodes in self.tiles():
            read = self.unread.get(tile)
            if read and wanted[tile]:
                nodes[:] = read()
                self.unread.pop(tile, None)  # last, so that no other thread finds it half read
