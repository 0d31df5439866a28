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
        self._means: dict[tuple[str, str], Array] = {}
        self._years: dict[tuple[str, str], Array] = {}

    def add(self, layers: tuple[Layer, ...], strip: Strip) -> None:
        """Take in one strip."""
        wanted = slice(*np.searchsorted(self._rows, [strip.rows.start, strip.rows.stop]))
        thinned = strip.values[:, self._rows[wanted] - strip.rows.start][:, :, self._columns]
        shape = (self.grid.height, self.grid.width)
        for layer, values in zip(layers, thinned, strict=True):
            key = (layer.series, layer.key)
            if key not in self._means:
                self._means[key] = np.full(shape, np.nan, np.float32)
                self._years[key] = np.zeros(shape, np.uint8)
            means, years, known = (
                self._means[key][wanted],
                self._years[key][wanted],
                ~np.isnan(values),
            )
            years += known
            np.copyto(means, values, where=known & (years == 1))
            if years.max(initial=0) > 1:
                np.add(means, (values - means) / np.maximum(years, 1), out=means, where=known)

    def of(self, series: str) -> dict[str, Array]:
        """The pictures of one series, by key, in order. Do not change them."""
        return {key: x for (its, key), x in sorted(self._means.items()) if its == series}


def _middles(size: int, step: int) -> "np.ndarray":
    return np.minimum(np.arange(0, size, step) + step // 2, size - 1)
