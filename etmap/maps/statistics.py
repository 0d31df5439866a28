"""What is kept of each layer as its strips go by: statistics, and a small copy for figures."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from etmap.arrays import Array
from etmap.maps.layers import Layer
from etmap.maps.strips import Strip
from etmap.spatial.grid import Grid

_PREVIEW_SIDE = 1200


class Spread(NamedTuple):
    """What a colour scale must hold: a series' extremes, and the half-width of its error."""

    low: float
    high: float
    error: float


@dataclass
class Statistics:
    """Of the cells that have a value."""

    count: int = 0
    minimum: float = math.inf
    maximum: float = -math.inf
    total: float = 0.0
    squares: float = 0.0

    def add(self, values: Array) -> None:
        """Take in some values, none of them NaN."""
        if values.size:
            precise = values.astype(float).ravel()
            self.count += values.size
            self.minimum = min(self.minimum, float(values.min()))
            self.maximum = max(self.maximum, float(values.max()))
            self.total += float(precise.sum())
            self.squares += float(precise @ precise)

    @property
    def mean(self) -> float:
        """The plain mean of the cells."""
        return self.total / self.count

    @property
    def deviation(self) -> float:
        """The standard deviation of the cells."""
        return math.sqrt(max(self.squares / self.count - self.mean**2, 0))


class Previews:
    """Every n-th cell of each layer, with a calendar month's years averaged into one picture."""

    def __init__(self, grid: Grid) -> None:
        self._step = math.ceil(max(grid.width, grid.height) / _PREVIEW_SIDE)
        self.grid = grid.coarsened(self._step)
        self._rows = _middles(grid.height, self._step)
        self._columns = _middles(grid.width, self._step)
        self._sums: dict[tuple[str, str], Array] = {}
        self._counts: dict[tuple[str, str], Array] = {}

    def add(self, layers: tuple[Layer, ...], strip: Strip) -> None:
        """Take in one strip."""
        wanted = slice(*np.searchsorted(self._rows, [strip.rows.start, strip.rows.stop]))
        thinned = strip.values[:, self._rows[wanted] - strip.rows.start][:, :, self._columns]
        shape = (self.grid.height, self.grid.width)
        for layer, values in zip(layers, thinned, strict=True):
            key = (layer.series, layer.key)
            if key not in self._sums:
                self._sums[key], self._counts[key] = np.zeros((2, *shape), np.float32)
            known = np.isfinite(values)
            self._sums[key][wanted] += np.where(known, values, 0)
            self._counts[key][wanted] += known

    def of(self, series: str) -> dict[str, Array]:
        """The pictures of one series, by key, in order."""
        return {
            key: self._sums[series, key] / np.where(counts > 0, counts, np.nan)
            for (its_series, key), counts in sorted(self._counts.items())
            if its_series == series
        }


def _middles(size: int, step: int) -> "np.ndarray":
    return np.minimum(np.arange(0, size, step) + step // 2, size - 1)
