"""Colour scales, shared by the QGIS styles and the figures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from etmap.maps.layers import Layer
from etmap.maps.statistics import Statistics
from etmap.quantities import Quantity


@dataclass(frozen=True)
class Scale:
    """Colours spread evenly from `low` to `high`."""

    low: float
    high: float
    unit: str
    quantity: Quantity

    @property
    def colours(self) -> tuple[str, ...]:
        """From the lowest value to the highest."""
        return self.quantity.colours


def colour_scales(statistics: Mapping[Layer, Statistics]) -> dict[str, Scale]:
    """One scale for each series, so that all its months, and all its years, can be compared."""
    scales = {}
    for series, example in {layer.series: layer for layer in statistics}.items():
        cells = [x for layer, x in statistics.items() if layer.series == series and x.count]
        low = min((part.minimum for part in cells), default=0.0)
        high = max((part.maximum for part in cells), default=1.0)
        if example.quantity.diverging:
            low, high = min(low, -high), max(high, -low)
        scales[series] = Scale(*_round_outwards(low, high), example.unit, example.quantity)
    return scales


def _round_outwards(low: float, high: float) -> tuple[float, float]:
    """Round limits that hold the values and differ even on a flat map."""
    step = 10.0 ** math.floor(math.log10(max(high - low, high / 100, 0.05) / 4))
    first = math.floor(low / step)
    return round(first * step, 6), round(max(math.ceil(high / step), first + 1) * step, 6)
