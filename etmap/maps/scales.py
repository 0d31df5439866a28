"""Colour scales, shared by the QGIS styles and the figures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from etmap.maps.layers import Kind, Layer
from etmap.maps.statistics import Statistics

# Stops of viridis and of magma reversed (both CC0): perceptually uniform and colour-blind safe.
ET0_COLOURS = (
    *("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c"),
    *("#28ae80", "#5ec962", "#addc30", "#fde725"),
)
DOUBT_COLOURS = (
    *("#fcfdbf", "#fecc8f", "#fd9a6a", "#f4675c", "#d5446d"),
    *("#aa337d", "#7c2382", "#52137c", "#251255"),
)


@dataclass(frozen=True)
class Scale:
    """Colours spread evenly from `low` to `high`."""

    low: float
    high: float
    unit: str
    colours: tuple[str, ...]


def colour_scales(statistics: Mapping[Layer, Statistics]) -> dict[Kind, Scale]:
    """One scale for each kind of layer, so that all months, and all years, can be compared."""
    scales = {}
    for kind, unit in {layer.kind: layer.unit for layer in statistics}.items():
        cells = [cells for layer, cells in statistics.items() if layer.kind == kind and cells.count]
        low = min((part.minimum for part in cells), default=0.0)
        high = max((part.maximum for part in cells), default=1.0)
        colours = ET0_COLOURS if kind in ("step", "total") else DOUBT_COLOURS
        scales[kind] = Scale(*_round_outwards(low, high), unit, colours)
    return scales


def _round_outwards(low: float, high: float) -> tuple[float, float]:
    """Round limits that hold the values and differ even on a flat map."""
    step = 10.0 ** math.floor(math.log10(max(high - low, high / 100, 0.05) / 4))
    first = math.floor(low / step)
    return round(first * step, 6), round(max(math.ceil(high / step), first + 1) * step, 6)
