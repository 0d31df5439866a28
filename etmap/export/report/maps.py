"""One offline HTML page that explains a set of maps to a client."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from etmap.arrays import Array, mean_known
from etmap.export.figures.contents import YearlyChart
from etmap.export.figures.drawing import drawn
from etmap.export.pictures import PAGE_DPI, picture_names, print_png, report_png
from etmap.export.report.page import Embedded, number, write_page
from etmap.maps import captions
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer
from etmap.maps.stations.review import FAR_KM
from etmap.maps.summary import Summary, peaks, variability_columns
from etmap.messages import percent
from etmap.methods import METHODS
from etmap.quantities import RAIN

MOST_ROWS = 250  # of a table; the CSV files have them all
MOST_CURVES, MOST_YEARLY_CHARTS = 10, 11
_OF_WORLD_CLIMATE = ("world-climate", "far-from-stations")  # codes of findings
_WEATHER_USED = ("ea_used", "u2_used", "rs_used")


@dataclass(frozen=True)
class Zones:
    """The figures of the region and then of each zone that has values, with any years averaged."""

    summary: Summary

    @cached_property
    def series(self) -> dict[str, list[Layer]]:
        """Every layer that has means by zone, whether or not it is a raster."""
        series: dict[str, list[Layer]] = {}
        job = self.summary.job
        years = {None, *(span.year for span in job.source.timeline.spans)}
        for group in job.groups:
            if group.year not in years:
                continue
            for row in (*group.layers, *group.averaged):
                if isinstance(row, Layer) and row.quantity.zonal:
                    series.setdefault(row.series, []).append(row)
        return series

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each zone's name, area and peak, indexed by its number among all the zones."""
        job, quantity = self.summary.job, self.summary.job.source.quantity
        region = "Whole region" if job.area.zones or job.presentation.title else job.title
        names = [region, *job.area.zone_names[1:]]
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
        """The numbers of the region and of its largest zones, by name."""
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
        """The main quantity by step, in its usual unit, whatever that of the rasters."""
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
        columns = variability_columns(job, self.summary.zone_values)
        return pd.DataFrame(dict(zip(("trend", "p", "dry_year"), columns.values(), strict=False)))

    def _means(self, layers: Sequence[Layer]) -> Array:
        return np.column_stack([self.summary.zone_values.mean[layer.name] for layer in layers])


@dataclass(frozen=True)
class Shown:
    """A series as the page shows it."""

    layer: Layer  # its first
    caption: str
    image: Embedded
    decimals: int


def write_report(summary: Summary, path: Path) -> None:
    """Write the page, with a picture of every series inside it."""
    job, zones, files = summary.job, Zones(summary), picture_names(summary.job)
    quantity = job.source.quantity
    shown, layers = {}, job.series
    # The large pictures come first, so that they are compressed while the others are drawn.
    for series in sorted(layers, key=lambda name: name not in files):
        png_of = print_png if series in files else report_png
        image = Embedded(png_of(summary, series))
        caption, decimals = captions.subtitle(job, series), _decimals(summary.scales[series].breaks)
        shown[series] = Shown(layers[series][0], caption, image, decimals)
    further = {series: each for series, each in shown.items() if series not in files}
    of_trust = [series for series, each in further.items() if each.layer.quantity.about_trust]
    write_page(
        path,
        "maps.html.jinja",
        job=job,
        quantity=quantity,
        rain_review=job.reviews.get(RAIN),
        known_methods=METHODS,
        formula=captions.potential_formula(job),
        cautions=_cautions(summary),
        source_line=captions.source_line(job),
        total=shown.get(job.total_series),
        total_range=summary.total_spread,
        steps=shown.get(quantity.name),
        trust_maps=[further.pop(series) for series in of_trust],
        further=list(further.values()),
        zones=zones,
        rows=zones.table.head(MOST_ROWS).to_dict("index"),
        curves=_curves(summary, zones),
        years=_years(zones),
        p_value=_p_value,
        **_stations(job),
        most_rows=MOST_ROWS,
        most_curves=MOST_CURVES,
        most_yearly_charts=MOST_YEARLY_CHARTS,
    )


def _cautions(summary: Summary) -> list[str]:
    """The serious findings, and what the pictures say that those do not."""
    serious = [finding for finding in summary.job.findings if finding.level == "serious"]
    on_pictures = captions.cautions(summary)
    if any(finding.code in _OF_WORLD_CLIMATE for finding in serious):
        on_pictures.pop("world", None)  # which says the same in fewer words
    return [*(finding.message for finding in serious), *on_pictures.values()]


def _curves(summary: Summary, zones: Zones) -> Embedded | None:
    quantity = summary.job.source.quantity
    rates = zones.rates
    if len(rates.columns) < 2:
        return None
    means = {name: rates.loc[at].to_numpy() for name, at in zones.largest(MOST_CURVES).items()}
    factors = {layer.key: layer.factor for layer in zones.series[quantity.name]}
    ranges = [_extremes(x) / factors[key] for key, x in summary.previews.of(quantity.name).items()]
    extremes = np.transpose(ranges) if ranges else None
    png = drawn("curves.seasonal_curves", list(rates), means, extremes, quantity.unit, dpi=PAGE_DPI)
    return Embedded(png)


def _years(zones: Zones) -> Embedded | None:
    job, by_year, charts = zones.summary.job, zones.years, []
    if len(by_year.columns) < 2:
        return None
    unit = zones.series[job.total_series][0].unit
    years = np.arange(by_year.columns[0], by_year.columns[-1] + 1)  # a missing one breaks the line
    for name, at in zones.largest(MOST_YEARLY_CHARTS).items():
        totals = by_year.loc[at].reindex(years).to_numpy()
        if not np.isfinite(totals).any():
            continue
        trend = zones.variability["trend"][at] if job.trend_years else np.nan
        if np.isfinite(trend):
            p = _p_value(zones.variability["p"][at])
            chance = f"p = {p}" if p[0].isdigit() else f"p {p}"
            words = f"{number(trend, 1, '+')} {unit} a decade, {chance}"
            charts.append(YearlyChart(name, totals, words, trend / 10))
        else:
            charts.append(YearlyChart(name, totals, unit))
    return Embedded(drawn("curves.yearly_series", years, charts, dpi=PAGE_DPI)) if charts else None


def _p_value(p: float) -> str:
    if p < 0.001:
        return "< 0.001"
    return number(p, 3 if p < 0.1 else 2)


def _stations(job: MapJob) -> dict[str, Any]:
    """What the page says of the stations, if there are any."""
    if not (review := job.stations):
        return {"methods": set()}
    sites, beyond = review.sites, review.extrapolation
    used = review.table.filter(_WEATHER_USED).dropna(axis=1, how="all")
    means = used.groupby(review.table["station"].astype(str)).mean()
    shares = {
        f"above the highest station ({beyond.highest_station:,.0f} m)": beyond.above_highest,
        f"well below the lowest station ({beyond.lowest_station:,.0f} m)": beyond.below_lowest,
        "outside the ring of outermost stations": beyond.outside_network if len(sites) > 2 else 0,
        f"over {FAR_KM:.0f} km from any station": beyond.far_from_stations,
    }
    return {
        "sites": sites.head(MOST_ROWS).join(means, on="station").to_dict("records"),
        "station_count": len(sites),
        "weather_used": list(used),
        "sources": sites["source"].value_counts().to_dict(),
        "methods": {part for text in sites["method"].unique() for part in text.split(", ")},
        "unbracketed": [f"{percent(x)} lies {where}" for where, x in shares.items() if x >= 0.01],
    }


def _extremes(cells: Array) -> Array:
    return np.array([np.fmin.reduce(cells, axis=None), np.fmax.reduce(cells, axis=None)])


def _decimals(breaks: tuple[float, ...]) -> int:
    """Enough for a figure to be about ten times finer than the map's classes."""
    return int(np.clip(np.ceil(-np.log10(np.median(np.diff(breaks)) / 5)), 0, 3))
