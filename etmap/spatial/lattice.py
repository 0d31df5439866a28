"""Slowly varying fields, worked out on a fixed lattice of places and heights and interpolated.

The lattice is the same for every map, so a place gets one value however it is asked for.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from etmap.arrays import Array, Indices
from etmap.spatial.places import Places, wrap_longitude

NODES_PER_DEGREE = 6
LEVEL_M = 500.0
_LOWEST_M, _LEVELS = -500.0, 32
_ROWS = 180 * NODES_PER_DEGREE + 2
# From a box's number to those of its eight corners: east, north and up, with up the fastest.
_CORNERS = np.array([(e * _ROWS + n) * _LEVELS + u for e, n, u in product((0, 1), repeat=3)])
_FEW_TO_A_BOX = 12  # with fewer places to a box, a matrix product for each box is the slower way


def on_lattice(field: Callable[[Places], Array], places: Places) -> Array:
    """`field`, which gives a row for each of its layers, at many places from few evaluations."""
    lattice = Lattice.around(places)
    return lattice.interpolate(field(lattice.nodes))


class Lattice:
    """Places sorted by the box of the lattice that holds them, with weights for its corners."""

    def __init__(self, places: Places) -> None:
        height = np.clip((places.elevation - _LOWEST_M) / LEVEL_M, 0, _LEVELS - 2)
        position = (places.lon * NODES_PER_DEGREE, (places.lat + 90) * NODES_PER_DEGREE, height)
        whole = [np.floor(axis) for axis in position]
        east, north, up = whole
        number = ((east * _ROWS + north) * _LEVELS + up).astype(np.int64)
        order = np.argsort(number, kind="stable")
        number = number[order]
        self._starts = np.flatnonzero(np.r_[True, number[1:] != number[:-1], True])
        self._rank = np.empty_like(order)
        self._rank[order] = np.arange(len(order))

        x, y, z = (
            (axis - low).astype(np.float32)[order]
            for axis, low in zip(position, whole, strict=True)
        )
        # Trilinear weights, in the order of `_CORNERS`.
        level = np.array([1 - x, x])[:, None] * np.array([1 - y, y])
        self._weights = (level.reshape(4, 1, -1) * np.array([1 - z, z])).reshape(8, -1)

        nodes, corners = np.unique(number[self._starts[:-1], None] + _CORNERS, return_inverse=True)
        self._corners = corners.reshape(-1, 8)
        vertical, storey = np.divmod(nodes, _LEVELS)
        column, row = np.divmod(vertical, _ROWS)
        self.nodes = Places.at(
            lon=wrap_longitude(column / NODES_PER_DEGREE),
            lat=np.minimum(row / NODES_PER_DEGREE - 90, 90),
            elevation=storey * LEVEL_M + _LOWEST_M,
        )

    @classmethod
    def around(cls, places: Places) -> "Lattice":
        """The lattice of some places, which they remember."""
        return places.remembered("lattice", None, lambda: cls(places))

    @cached_property
    def nearest(self) -> Indices:
        """For each place, the number of the node that has the most weight."""
        box = np.repeat(np.arange(len(self._corners)), np.diff(self._starts))
        return np.asarray(self._corners[box, self._weights.argmax(axis=0)].take(self._rank))

    def interpolate(self, at_nodes: ArrayLike) -> Array:
        """From a column for each node to one for each place."""
        at_nodes = np.asarray(at_nodes, np.float32)
        result = np.zeros((len(at_nodes), len(self._rank)), np.float32)
        if len(self._rank) < _FEW_TO_A_BOX * len(self._corners):
            corners = np.repeat(self._corners, np.diff(self._starts), axis=0)
            for corner, weights in zip(corners.T, self._weights, strict=True):
                result += at_nodes[:, corner] * weights
        else:
            by_box = np.ascontiguousarray(at_nodes[:, self._corners].swapaxes(0, 1))
            edges = self._starts.tolist()
            for values, start, stop in zip(by_box, edges, edges[1:], strict=False):
                np.matmul(values, self._weights[:, start:stop], out=result[:, start:stop])
        return result.take(self._rank, axis=1)
