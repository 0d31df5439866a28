"""The layout of `zones.csv`."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.maps.layers import Layer, step_layers, total_layer
from etmap.maps.timeline import Span
from etmap.maps.trends import dependable, trend
from etmap.quantities import Quantity

LITRES_PER_SECOND_HECTARE = 10_000 / 86_400  # of 1 mm/day


@dataclass(frozen=True)
class ZoneValues:
    """By the name of a layer, or of a row that is only averaged: an entry for each zone."""

    mean: dict[Hashable, Array]
    minimum: dict[Hashable, Array]
    maximum: dict[Hashable, Array]
    mapped_share: dict[Hashable, Array]  # of the zone's area
    factor: dict[Hashable, float]  # of a layer, from its quantity's unit to its own


def span_columns(quantity: Quantity, span: Span, values: ZoneValues) -> dict[str, Any]:
    """The main quantity's total, peak and steps. Steps are rates whatever the rasters' unit."""
    steps = step_layers(quantity, span)
    total, keys = total_layer(quantity, span), [step.key for step in span.steps]
    statistics = {"mean": values.mean, "min": values.minimum, "max": values.maximum}
    mapped = np.min([values.mapped_share[layer.name] for layer in steps], axis=0)
    columns: dict[str, Any] = {"mapped_percent": np.round(100 * mapped)}
    for statistic, table in statistics.items():
        name = column_name(
            total.series.rpartition("_")[2], statistic.removesuffix("mean"), unit=total.unit
        )
        columns[name] = _rounded(table.get(total.name, np.nan), total)
    rates = np.column_stack(
        [values.mean[layer.name] / values.factor[layer.name] for layer in steps]
    )
    columns |= peaks(rates, keys, "day" if span.daily else "month", quantity)
    for statistic, table in statistics.items():
        for layer in (layer for layer in steps if layer.name in table):
            name = column_name(statistic, layer.key, unit=quantity.unit)
            columns[name] = table[layer.name] / values.factor[layer.name]
    return columns


def layer_columns(layers: Sequence[Layer], values: ZoneValues) -> dict[str, Any]:
    """The mean of each further layer: `rain_07_mm`, `deficit_annual_mm`, `aridity`."""
    return {
        column_name(layer.series, layer.key, unit=layer.unit): _rounded(
            values.mean[layer.name], layer
        )
        for layer in layers
        if layer.quantity.zonal
    }


def variability_columns(
    quantity: Quantity, years: Sequence[Span], values: ZoneValues
) -> dict[str, Any]:
    """The trend and the dependable values of each zone's own series, and not of its cells."""
    if not years:
        return {}
    totals = [total_layer(quantity, span) for span in years]
    series = np.round([values.mean[layer.name] for layer in totals], 2)
    slope, p = trend(np.array([span.year for span in years], float), series)
    columns = {
        column_name("trend", unit=totals[0].unit) + "_decade": 10 * slope,
        "trend_p": p,
        column_name("annual_p80", unit=totals[0].unit): _rounded(dependable(series), totals[0]),
    }
    for month in zip(*(step_layers(quantity, span) for span in years), strict=True):
        rates = np.array([values.mean[layer.name] / values.factor[layer.name] for layer in month])
        columns[column_name("p80", month[0].key, unit=quantity.unit)] = dependable(rates)
    return columns


def column_name(*words: str, unit: str) -> str:
    """A column's name, which ends in its unit. A depth is in `mm`, whatever time it took."""
    unit = re.sub(r"/(year|month|season)$", "", unit)
    return "_".join([*filter(None, words), *re.findall(r"[a-z0-9]+", unit.lower())])


def peaks(rates: Array, keys: Sequence[str], step: str, quantity: Quantity) -> dict[str, Any]:
    """Columns for each zone's highest mean rate. A year with a month missing has no known peak."""
    months = keys[0].isdigit()
    highest = rates.max(axis=1) if len(keys) == 12 or not months else np.full(len(rates), np.nan)
    when = pd.Series(np.array(keys)[rates.argmax(axis=1)]).where(np.isfinite(highest))
    columns = {
        f"peak_{step}": (when.astype("Int64") if months else when).array,
        column_name("peak", unit=quantity.unit): highest,
    }
    flow = {quantity.flow_column: highest * LITRES_PER_SECOND_HECTARE}
    return columns | flow if quantity.flow_column else columns


def _rounded(values: Any, layer: Layer) -> Any:
    return np.round(values, 1) if column_name(unit=layer.unit) == "mm" else values
