"""The zones' figures as a report shows them: one row a zone, with any years averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from etmap.arrays import Array, mean_known
from etmap.maps.layers import Layer
from etmap.maps.summary import Summary, peaks, variability_columns


@dataclass(frozen=True)
class Zones:
    """The region comes first. Zones that have no value are left out."""

    summary: Summary

    @cached_property
    def series(self) -> dict[str, list[Layer]]:
        """Every layer that has means by zone, whether or not it is a raster."""
        series: dict[str, list[Layer]] = {}
        job = self.summary.job
        years = {None, *(span.year for span in job.source.timeline.spans)}
        for group in (group for group in job.groups if group.year in years):
            for row in (*group.layers, *group.averaged):
                if isinstance(row, Layer) and row.quantity.zonal:
                    series.setdefault(row.series, []).append(row)
        return series

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each zone's name, area and peak, by its place among all the zones."""
        job, quantity = self.summary.job, self.summary.job.source.quantity
        named = not (job.area.zones or job.presentation.title)
        names = [job.title if named else "Whole region", *job.area.zone_names[1:]]
        if names[0] in names[1:]:
            names[0] += " (all)"
        by_year = self.summary.zone_table[["area_km2", "mapped_percent"]].to_numpy(float)
        areas, mapped = by_year.reshape(-1, len(names), 2).mean(axis=0).T
        rates = self.rates
        peak = peaks(rates.to_numpy(), list(rates), "step", quantity).values()
        columns = dict(zip(("peak_step", "peak", "flow"), peak, strict=False))
        table = pd.DataFrame({"name": names, "area": areas, "mapped": mapped, **columns})
        return table[rates.notna().any(axis=1) | (table.index == 0)]

    def largest(self, count: int) -> dict[str, int]:
        """The places of the region and of its largest zones, by name."""
        table = self.table
        chosen = (table["area"] * table["mapped"]).iloc[1:].nlargest(count).index
        return {table["name"][index]: index for index in (0, *chosen)}

    def mean(self, series: str) -> Array:
        """Of a series that has no steps."""
        return mean_known(self._means(self.series[series]), axis=1)

    def by_step(self, series: str, *, as_rates: bool = False) -> pd.DataFrame:
        """A column for each calendar month or day, by its key."""
        layers = self.series[series]
        means = self._means(layers) / [layer.factor if as_rates else 1 for layer in layers]
        return pd.DataFrame(means.T, [layer.key for layer in layers]).groupby(level=0).mean().T

    @cached_property
    def rates(self) -> pd.DataFrame:
        """The main quantity by step, in its own unit whatever that of the rasters."""
        return self.by_step(self.summary.job.source.quantity.name, as_rates=True)

    @cached_property
    def years(self) -> pd.DataFrame:
        """The main quantity's totals, with a column for each year that is worked out."""
        job = self.summary.job
        rows = (row for group in job.groups for row in (*group.layers, *group.averaged))
        totals = (row for row in rows if isinstance(row, Layer) and row.series == job.total_series)
        by_year = {layer.start.year: self._means([layer])[:, 0] for layer in totals if layer.start}
        return pd.DataFrame(by_year).sort_index(axis=1)

    @cached_property
    def variability(self) -> pd.DataFrame:
        """With trends: each zone's `trend`, its `p` and its `dry_year`, as in `zones.csv`."""
        job = self.summary.job
        columns = variability_columns(
            job.source.quantity, job.trend_years, self.summary.zone_values
        )
        return pd.DataFrame(dict(zip(("trend", "p", "dry_year"), columns.values(), strict=False)))

    def _means(self, layers: Sequence[Layer]) -> Array:
        return np.column_stack([self.summary.zone_values.mean[layer.name] for layer in layers])
