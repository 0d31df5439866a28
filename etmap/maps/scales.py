"""Colour scales: classes between round numbers, shared by the QGIS styles and the figures."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from etmap.maps.job import MapJob
from etmap.maps.layers import Layer
from etmap.maps.statistics import Spread, Statistics
from etmap.quantities import Quantity
from etmap.spatial.grid import round_size

_MOST_EVEN_CLASSES = 13
_MOST_GROWING_CLASSES = 21
_LEAST_ERROR = 0.025  # of its values: no map of a climate is known better than this
# A crop's need and a canal's duty also carry the errors of Kc and of the season's dates.
_LEAST_ERROR_OF_NEED = 0.2
_UNITS_OF_NEED = ("mm/season", "l/s/ha")
_SAMPLE_SIDE = 150


@dataclass(frozen=True)
class ColourClass:
    """The values above the class before it, up to and including `upper`."""

    upper: float  # infinite for the last
    colour: str
    label: str  # with its unit


@dataclass(frozen=True)
class Scale:
    """A class between each two `breaks`. The first and the last also take what lies beyond."""

    breaks: tuple[float, ...]
    unit: str
    quantity: Quantity

    @property
    def low(self) -> float:
        """Where the legend starts."""
        return self.breaks[0]

    @property
    def high(self) -> float:
        """Where the legend ends."""
        return self.breaks[-1]

    @property
    def colours(self) -> tuple[str, ...]:
        """One for each class, from the lowest, spread evenly over the quantity's ramp."""
        stops = np.array([list(bytes.fromhex(stop[1:])) for stop in self.quantity.colours])
        at = np.linspace(0, len(stops) - 1, len(self.breaks) - 1)
        mixed = np.column_stack([np.interp(at, range(len(stops)), part) for part in stops.T])
        return tuple("#" + bytes(colour).hex() for colour in mixed.round().astype(np.uint8))

    @property
    def labels(self) -> list[str]:
        """Each break as it is printed."""
        return [f"{value:z,.10g}".replace("-", "−") for value in self.breaks]

    @property
    def classes(self) -> list[ColourClass]:
        """What a legend lists: `1,200 to 1,300 mm/year`, or `Arid (0.05 to 0.2)`."""
        inner = self.labels[1:-1]
        spans = [f"up to {inner[0]}", *map(" to ".join, pairwise(inner)), f"over {inner[-1]}"]
        labels = [f"{span} {self.unit}".strip() for span in spans]
        if named := self.quantity.classes:
            labels = [
                name if re.search(r"\d", name) else f"{name} ({span})"
                for (_, name), span in zip(named, labels, strict=True)
            ]
        return list(map(ColourClass, (*self.breaks[1:-1], math.inf), self.colours, labels))


def colour_scales(job: MapJob, statistics: Mapping[Layer, Statistics]) -> dict[str, Scale]:
    """One scale for each series, so that all its months, and all its years, can be compared."""
    spreads = spreads_of(job, statistics) | dict(job.shared_spreads)
    breaks = {
        series: class_breaks(layers[0], spreads[series]) for series, layers in job.series.items()
    }
    if limits := job.presentation.colour_limits:
        main = [
            series for series in (job.total_series, job.source.quantity.name) if series in breaks
        ]
        meant = min(main, key=lambda series: _unlikeness(limits, breaks[series]))
        breaks[meant] = _tidy(_between(*limits))
    return {
        series: Scale(breaks[series], first.unit, first.quantity)
        for series, (first, *_) in job.series.items()
    }


def spreads_of(job: MapJob, statistics: Mapping[Layer, Statistics]) -> dict[str, Spread]:
    """Each series' lowest and highest value, and its error."""
    spreads = {}
    for series, layers in job.series.items():
        cells = [statistics[layer] for layer in layers if statistics[layer].count]
        low = min((part.minimum for part in cells), default=0.0)
        high = max((part.maximum for part in cells), default=0.0)
        spreads[series] = Spread(low, high, _error(job, layers[0], (abs(low) + abs(high)) / 2))
    return spreads


def sampled_spreads(job: MapJob) -> dict[str, Spread]:
    """The same from a quick sample: the `shared_spreads` of jobs that map parts of the region."""
    places, statistics = job.area.sample(job.dem, _SAMPLE_SIDE), {}
    for group in job.groups:
        for layer, values in zip(group.layers, group.evaluate(places), strict=False):
            statistics[layer] = Statistics()
            statistics[layer].add(values[np.isfinite(values)])
    return spreads_of(job, statistics)


def _error(job: MapJob, layer: Layer, size: float) -> float:
    """The map's own half-width where it is known, and otherwise the least that it can be."""
    if layer.unit in _UNITS_OF_NEED:
        return _LEAST_ERROR_OF_NEED * size
    source = job.reviews.get(layer.quantity, job.review).source
    level, half_width = job.typical(source)
    if layer.quantity.diverging:  # a difference, which has no size of its own to go by
        return _LEAST_ERROR / 5 * level if layer.unit.startswith("mm") and level > 0 else 0.0
    if layer.kind == "total" and layer.quantity == source.quantity:
        return float(np.fmax(half_width, _LEAST_ERROR * size))
    if layer.quantity.summed or layer.unit.startswith("mm"):
        return float(np.fmax(half_width / level if level else 0, _LEAST_ERROR) * size)
    return _LEAST_ERROR * size


def class_breaks(layer: Layer, spread: Spread) -> tuple[float, ...]:
    """Round limits of classes that hold a series' values, and span at least its error each way."""
    return _tidy(_breaks(layer, spread))


def _tidy(breaks: Sequence[float]) -> tuple[float, ...]:
    return tuple(round(float(value), 9) for value in breaks)


def _breaks(layer: Layer, spread: Spread) -> Sequence[float]:
    quantity, (low, high, error) = layer.quantity, spread
    if quantity.classes:
        limits = [limit for limit, _ in quantity.classes[:-1]]
        return [min(0, 2 * limits[0]), *limits, 2 * abs(limits[-1])]
    error = max(error, 4 / quantity.levels)
    if quantity.diverging:
        return _around_zero(max(-low, high, error))
    wide = high > (5 if layer.kind == "step" else 10) * low and high - low > 2 * error
    if quantity.summed and low >= 0 and wide:
        return _growing(low, high)
    middle, reach = (low + high) / 2, max((high - low) / 2, error)
    bottom = middle - reach if quantity.signed else max(middle - reach, 0)
    step = round_size(2 * reach / (_MOST_EVEN_CLASSES - 1))
    # A break through a flat map would draw a pattern where there is none.
    flat = high - low < step / 2 and low // step != high // step and bottom >= step
    shift = step / 2 if flat else 0
    first = math.floor((bottom - shift) / step + 1e-6)
    last = math.ceil((bottom + 2 * reach - shift) / step - 1e-6)
    return [shift + step * number for number in range(first, last + 1)]


def _around_zero(reach: float) -> list[float]:
    """The neutral colour holds the small values of either sign."""
    step = round_size(reach / 6)
    above = [step / 2, *(step * number for number in range(1, math.ceil(reach / step) + 1))]
    return [*(-value for value in reversed(above)), *above]


def _growing(low: float, high: float) -> list[float]:
    """Classes that widen with the value, so that winter gets as many colours as summer."""
    root_step = (math.sqrt(high) - math.sqrt(low)) / _MOST_GROWING_CLASSES

    def step_at(value: float) -> float:
        least = max((math.sqrt(value) + root_step) ** 2 - value, high / 100)
        step = round_size(least)
        return step / 2 if f"{step:e}"[0] == "5" and least <= step / 2 else step

    breaks = [math.floor(low / step_at(low)) * step_at(low)]
    while breaks[-1] < high:
        step = step_at(breaks[-1])
        breaks.append(math.ceil(breaks[-1] / step + 0.45) * step)
    return breaks


def _between(low: float, high: float) -> list[float]:
    """Round breaks between two ends that are kept as they are."""
    step = round_size((high - low) / _MOST_EVEN_CLASSES)
    inner = range(math.ceil(low / step + 0.3), math.floor(high / step - 0.3) + 1)
    return [low, *(step * number for number in inner), high]


def _unlikeness(limits: Sequence[float], breaks: Sequence[float]) -> float:
    """How many times larger or smaller one range is than the other, on a scale of logarithms."""
    return abs(math.log(max(map(abs, limits)) / max(map(abs, breaks))))
