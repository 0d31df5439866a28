"""What a full run learns from the strips as they go by: pictures, zones and ranges."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely

from etmap.arrays import Array
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer, LayerGroup, step_layers, total_layer
from etmap.maps.scales import Scale, colour_scales, spreads_of
from etmap.maps.statistics import Previews, Spread, Statistics
from etmap.maps.strips import Strip
from etmap.maps.timeline import TimeSpan
from etmap.maps.trends import dependable_months, dependable_total, trend
from etmap.maps.zonal import ZonalStatistics, area_km2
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


def span_columns(quantity: Quantity, span: TimeSpan, values: ZoneValues) -> dict[str, Any]:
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


def variability_columns(job: MapJob, values: ZoneValues) -> dict[str, Any]:
    """The trend and the dependable values of each zone's own series, and not of its cells."""
    quantity, years = job.source.quantity, job.trend_years
    if job.yearly is None:
        return {}
    unseen = job.yearly.unseen_share(job.area.zone_middles(job.dem))
    totals = [total_layer(quantity, span) for span in years]
    series = np.round([values.mean[layer.name] for layer in totals], 2)
    slope, p = trend(np.array([span.year for span in years], float), series)
    columns = {
        column_name("trend", unit=totals[0].unit) + "_decade": 10 * slope,
        "trend_p": p,
        column_name("annual_p80", unit=totals[0].unit): _rounded(
            dependable_total(series, unseen), totals[0]
        ),
    }
    for month in zip(*(step_layers(quantity, span) for span in years), strict=True):
        rates = np.array([values.mean[layer.name] / values.factor[layer.name] for layer in month])
        columns[column_name("p80", month[0].key, unit=quantity.unit)] = dependable_months(
            rates, unseen
        )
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


@dataclass(frozen=True, eq=False)
class Summary:
    """A finished set of maps, less the rasters themselves: all that figures and reports need."""

    job: MapJob
    previews: Previews
    scales: Mapping[str, Scale]  # by series
    spreads: Mapping[str, Spread]  # by series
    zone_values: ZoneValues  # in the order of `job.area.zone_names`

    @cached_property
    def total_spread(self) -> Spread | None:
        """Of the main quantity's total as it is pictured, which is the mean of any years."""
        series = self.job.total_series
        spread = self.spreads.get(series)
        if spread is None or len(self.job.series[series]) == 1:
            return spread
        (cells,) = self.previews.of(series).values()
        low, high = np.fmin.reduce(cells, axis=None), np.fmax.reduce(cells, axis=None)
        return Spread(float(low), float(high), spread.error)

    @property
    def is_flat(self) -> bool:
        """Whether the main quantity's total varies little, and by much less than its own error."""
        spread = self.total_spread
        return bool(
            spread and spread.high - spread.low < min(spread.error / 2, abs(spread.high) / 10)
        )

    @cached_property
    def zone_table(self) -> pd.DataFrame:
        """As in `zones.csv`: a row for each zone, and for each year if they are mapped apart."""
        job, values = self.job, self.zone_values
        area, quantity = job.area, job.source.quantity
        if "METHOD" in job.notes:  # potential evapotranspiration is no ground for a flow
            quantity = replace(quantity, flow_column="")
        areas = [area_km2(zone) for zone in (area.region.outline, *(z.outline for z in area.zones))]
        by_year: dict[int | None, dict[str, Layer]] = {}
        for group in job.groups:
            for row in (*group.layers, *group.averaged):
                if isinstance(row, Layer):
                    by_year.setdefault(group.year, {})[row.name] = row
        tables, variability = [], variability_columns(job, values)
        for span in job.source.timeline.spans:
            layers = by_year[span.year] | by_year.get(None, {})
            others = [layer for layer in layers.values() if layer.quantity != quantity]
            columns = {"zone": area.zone_names, **({"year": span.year} if span.year else {})}
            columns |= {"area_km2": areas, **span_columns(quantity, span, values)}
            tables.append(pd.DataFrame(columns | layer_columns(others, values) | variability))
        return pd.concat(tables, ignore_index=True)


class Summariser:
    """Give it every strip of every group, in order."""

    def __init__(self, job: MapJob) -> None:
        self._job, self._previews = job, Previews(job.area.grid)
        self._values = ZoneValues({}, {}, {}, {}, {})

    def add(self, group: LayerGroup, strip: Strip) -> None:
        """Take in one strip."""
        self._previews.add(group.layers, strip)
        if strip.rows.start == 0:
            zones, layers = len(self._job.area.zone_names), len(group.layers)
            self._zonal = ZonalStatistics(zones, layers=layers, averaged=len(group.averaged))
        self._zonal.add(strip.zones)
        if strip.rows.stop == self._job.area.grid.height:
            self._finish_group(group)

    def summary(self, statistics: Mapping[Layer, Statistics]) -> Summary:
        """The finished description of the maps."""
        job = self._job
        scales, spreads = colour_scales(job, statistics), spreads_of(job, statistics)
        return Summary(job, self._previews, scales, spreads, self._values)

    def _finish_group(self, group: LayerGroup) -> None:
        area, zonal = self._job.area, self._zonal
        mean, minimum, maximum = zonal.mean, zonal.minimum, zonal.maximum
        # A zone too small to be seen among the cells takes the value at its own middle.
        tiny = np.flatnonzero(np.isnan(mean).all(axis=1) & (shapely.area(area.zone_parts) > 0))
        if len(tiny):
            mean[tiny] = group.evaluate(area.zone_middles(self._job.dem)[tiny]).T
            minimum[tiny] = maximum[tiny] = mean[tiny, : len(group.layers)]
        mapped = area.zone_shares[:, None] * np.where(np.isfinite(mean), zonal.valued_share, 0)
        rows, values = (*group.layers, *group.averaged), self._values
        names = [row.name if isinstance(row, Layer) else row for row in rows]
        values.factor.update((row.name, row.factor) for row in rows if isinstance(row, Layer))
        values.mean.update(zip(names, mean.T, strict=True))
        values.mapped_share.update(zip(names, mapped.T, strict=True))
        values.minimum.update(zip(names, minimum.T, strict=False))
        values.maximum.update(zip(names, maximum.T, strict=False))
