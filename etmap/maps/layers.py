"""What a set of maps consists of: layers, and the groups in which they are worked out."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from etmap.arrays import Array
from etmap.maps.source import Source
from etmap.maps.timeline import TimeSpan
from etmap.quantities import Quantity
from etmap.spatial.places import Places


@dataclass(frozen=True)
class Layer:
    """One raster of a set of maps.

    Attributes
    ----------
    name : str
        Its file's stem, such as ``et0_07``.
    label : str
        As a legend shows it, such as ``ET0 July``.
    quantity : Quantity
        What it shows.
    unit : str
        Of its values, which is `factor` times the quantity's.
    series : str
        The layers of a series share a colour scale, a NetCDF variable and a QGIS group.
    kind : {"step", "total", "single"}
        A month or a day, their sum or mean, or a map by itself.
    key, days : str, float
        Of a step: its month (``07``) or its day, and its length.
    start : date or None
        Its first day, if it is of one year, month or day.
    """

    name: str
    label: str
    quantity: Quantity
    unit: str
    series: str
    kind: Literal["step", "total", "single"] = "single"
    key: str = ""
    days: float = 1.0
    start: date | None = None
    factor: float = 1.0

    @classmethod
    def single(cls, quantity: Quantity, year: int | None = None) -> "Layer":
        """A quantity's only layer, or its only one in a year: `aridity`, `deficit_1995_annual`."""
        name, label = quantity.name, quantity.label
        if year is None:
            return cls(name, label, quantity, quantity.unit, name)
        first, *rest = name.split("_", 1)
        dated, start = "_".join([first, str(year), *rest]), date(year, 1, 1)
        return cls(dated, f"{label} {year}", quantity, quantity.unit, name, start=start)

    @property
    def title(self) -> str:
        """Label and unit, as a legend shows them."""
        return f"{self.label} ({self.unit})" if self.unit else self.label


@dataclass(frozen=True)
class LayerGroup:
    """Layers that are worked out together, such as a year's months and their total.

    `evaluate` gives a row for each layer, and then one for each name in `averaged`. Those
    further rows are only averaged by zone, and never written.
    """

    layers: tuple[Layer, ...]
    evaluate: Callable[[Places], Array]
    uses_elevation: bool = True
    year: int | None = None
    averaged: tuple[Hashable, ...] = ()

    @classmethod
    def of(cls, source: Source, span: TimeSpan, *, depths: bool = False) -> "LayerGroup":
        """A span's steps and their total. With `depths`, months are in mm and not in mm/day."""
        quantity, steps = source.quantity, step_layers(source.quantity, span, depths=depths)
        factors = np.array([layer.factor for layer in steps], np.float32)
        weights = span.weights(quantity) / factors
        layers = (*steps, total_layer(quantity, span)) if span.whole else steps

        def evaluate(places: Places) -> Array:
            values = np.empty((len(layers), len(places)), np.float32)
            rounded = values[: len(steps)]
            scale = factors[:, None] * quantity.levels
            np.multiply(source.values(places, span), scale, out=rounded)
            np.rint(rounded, out=rounded)
            rounded /= quantity.levels
            if span.whole:
                values[-1] = weights @ rounded
            return values

        return cls(layers, evaluate, source.uses_elevation, span.year)

    @classmethod
    def derived(
        cls,
        quantities: Sequence[Quantity],
        work_out: Callable[[Places], Sequence[Array]],
        year: int | None = None,
    ) -> "LayerGroup":
        """A layer for each quantity, from a function that draws on any sources."""
        levels = np.array([[quantity.levels] for quantity in quantities], np.float32)

        def evaluate(places: Places) -> Array:
            return np.asarray(np.rint(np.array(work_out(places)) * levels) / levels, np.float32)

        return cls(tuple(Layer.single(each, year) for each in quantities), evaluate, year=year)

    @classmethod
    def joined(cls, groups: Sequence["LayerGroup"]) -> "LayerGroup":
        """Several as one, so that the values that they have in common are worked out once."""
        if len(groups) == 1:
            return groups[0]

        def evaluate(places: Places) -> Array:
            written, averaged = [], []
            for group in groups:
                rows = group.evaluate(places)
                written.append(rows[: len(group.layers)])
                averaged.append(rows[len(group.layers) :])
            return np.concatenate(written + averaged)

        layers = tuple(layer for group in groups for layer in group.layers)
        averaged = tuple(name for group in groups for name in group.averaged)
        uses_elevation = any(group.uses_elevation for group in groups)
        return cls(layers, evaluate, uses_elevation, groups[0].year, averaged)

    def writing(self, wanted: Callable[[Layer], bool]) -> "LayerGroup":
        """The same, with the layers that are not wanted as rasters only averaged by zone."""
        rows = sorted(range(len(self.layers)), key=lambda row: not wanted(self.layers[row]))
        layers, count = [self.layers[row] for row in rows], sum(map(wanted, self.layers))
        rows += range(len(rows), len(rows) + len(self.averaged))
        return LayerGroup(
            tuple(layers[:count]),
            lambda places: self.evaluate(places)[rows],
            self.uses_elevation,
            self.year,
            (*layers[count:], *self.averaged),
        )


def step_layers(quantity: Quantity, span: TimeSpan, *, depths: bool = False) -> tuple[Layer, ...]:
    """A layer for each of a span's months or days."""
    depths = depths and not span.daily
    stem = f"{quantity.name}_{span.year}" if span.year else quantity.name
    return tuple(
        Layer(
            name=f"{stem}_{step.key}",
            label=f"{quantity.label} {step.label}",
            quantity=quantity,
            unit="mm/month" if depths else quantity.unit,
            series=quantity.name,
            kind="step",
            key=step.key,
            days=step.days,
            start=step.start,
            factor=step.days if depths else 1.0,
        )
        for step in span.steps
    )


def total_layer(quantity: Quantity, span: TimeSpan) -> Layer:
    """The layer of a span's sum or, for a quantity that is not summed, its mean."""
    word = "total" if span.daily else "annual"
    series = name = f"{quantity.name}_{word}"
    label, start = f"{quantity.label} {word}", None
    if span.daily:
        label += f", {span.steps[0].key} to {span.steps[-1].key}"
    elif span.year:
        name, label = f"{quantity.name}_{span.year}_annual", f"{label} {span.year}"
        start = date(span.year, 1, 1)
    unit = ("mm" if span.daily else "mm/year") if quantity.summed else quantity.unit
    return Layer(name, label, quantity, unit, series, "total", start=start)
