"""The zones' figures as a report shows them: one row a zone, with any years averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from etmap.arrays import Array, mean_known
from etmap.maps.layers import Layer
from etmap.maps.summary import Summary
from etmap.maps.zone_table import peaks


@dataclass(frozen=True)
class Zones:
    """The region comes first. Zones that have no value are left out."""

    summary: Summary

    @cached_property
    def series(self) -> dict[str, list[Layer]]:
        """Every layer that has means by zone, whether or not it is a raster."""
        series: dict[str, list[Layer]] = {}
        for sheet in self.summary.job.sheets:
            for row in (*sheet.layers, *sheet.averaged):
                if isinstance(row, Layer) and row.quantity.zonal:
                    series.setdefault(row.series, []).append(row)
        return series

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each zone's name, area and peak, by its place among all the zones."""
        job, quantity = self.summary.job, self.summary.job.source.quantity
        names = ["Whole region" if job.area.zones else job.title, *job.area.zone_names[1:]]
        if names[0] in names[1:]:
            names[0] += " (all)"
        by_year = self.summary.zone_table[["area_km2", "mapped_percent"]].to_numpy(float)
        areas, mapped = by_year.reshape(-1, len(names), 2).mean(axis=0).T
        rates = self.by_step(quantity.name)
        peak = peaks(rates.to_numpy(), list(rates), "step", quantity).values()
        columns = dict(zip(("peak_step", "peak", "flow"), peak, strict=False))
        table = pd.DataFrame({"name": names, "area": areas, "mapped": mapped, **columns})
        return table[rates.notna().any(axis=1) | (table.index == 0)]

    def largest(self, count: int) -> dict[str, int]:
        """The places of the region and of its largest zones, by name."""
        table = self.table
        chosen = (table["area"] * table["mapped"]).iloc[1:].nlargest(count).index
        return {table["name"][index]: index for index in (0, *chosen)}

    def means(self, layers: Sequence[Layer]) -> Array:
        """A column for each layer, in its quantity's own unit."""
        values = self.summary.zone_values.mean
        return np.column_stack([values[layer.name] / layer.factor for layer in layers])

    def mean(self, series: str) -> Array:
        """Of a series that has no steps."""
        return mean_known(self.means(self.series[series]), axis=1)

    def by_step(self, series: str) -> pd.DataFrame:
        """A column for each calendar month or day, by its key."""
        layers = self.series[series]
        means = pd.DataFrame(self.means(layers), columns=[layer.key for layer in layers])
        return means.T.groupby(level=0).mean().T
