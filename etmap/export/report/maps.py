"""One offline HTML page that explains a set of maps to a client."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from etmap.arrays import Array
from etmap.export.figures.curves import YearlyChart, seasonal_curves, yearly_series
from etmap.export.figures.maps import series_map
from etmap.export.pictures import picture_names, printed
from etmap.export.report.page import Embedded, embedded, number, write_page
from etmap.export.report.zones import Zones
from etmap.maps import captions
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer
from etmap.maps.stations.review import FAR_KM
from etmap.maps.summary import Summary
from etmap.messages import percent

MOST_ROWS = 250  # of a table; the CSV files have them all
MOST_CURVES, MOST_YEARLY_CHARTS = 10, 11
_OF_WORLD_CLIMATE = ("world-climate", "far-from-stations")  # codes of findings
_WEATHER_USED = ("ea_used", "u2_used", "rs_used")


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
    shown = {
        series: Shown(
            first,
            captions.subtitle(job, series),
            Embedded(printed(summary, series))
            if series in files
            else embedded(series_map(summary, series, captioned=False)),
            _decimals(summary.scales[series].breaks),
        )
        for series, (first, *_) in sorted(job.series.items(), key=lambda x: x[0] not in files)
    }
    further = {series: each for series, each in shown.items() if series not in files}
    of_trust = [series for series, each in further.items() if each.layer.quantity.about_trust]
    write_page(
        path,
        "maps.html.jinja",
        job=job,
        quantity=quantity,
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
    if summary.job.world_share > 0.5 and any(x.code in _OF_WORLD_CLIMATE for x in serious):
        on_pictures = on_pictures[1:]  # the first says the same in fewer words
    return [finding.message for finding in serious] + on_pictures


def _curves(summary: Summary, zones: Zones) -> Embedded | None:
    quantity = summary.job.source.quantity
    rates = zones.rates
    if len(rates.columns) < 2:
        return None
    means = {name: rates.loc[at].to_numpy() for name, at in zones.largest(MOST_CURVES).items()}
    factors = {layer.key: layer.factor for layer in zones.series[quantity.name]}
    ranges = [_extremes(x) / factors[key] for key, x in summary.previews.of(quantity.name).items()]
    extremes = np.transpose(ranges) if ranges else None
    return embedded(seasonal_curves(list(rates), means, extremes, quantity.unit))


def _years(zones: Zones) -> Embedded | None:
    job, by_year, charts = zones.summary.job, zones.years, []
    if len(by_year.columns) < 2:
        return None
    unit = zones.series[job.total_series][0].unit
    years = np.arange(by_year.columns[0], by_year.columns[-1] + 1)  # a missing one breaks the line
    for name, at in zones.largest(MOST_YEARLY_CHARTS).items():
        totals = by_year.loc[at].reindex(years).to_numpy()
        chart = YearlyChart(name, totals, unit)
        if job.trend_years and np.isfinite(trend := zones.variability["trend"][at]):
            p = _p_value(zones.variability["p"][at])
            words = f"{number(trend, 1, '+')} {unit} a decade, p {'= ' * p[0].isdigit()}{p}"
            chart = YearlyChart(name, totals, words, trend / 10)
        charts += [chart] if np.isfinite(totals).any() else []
    return embedded(yearly_series(years, charts)) if charts else None


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 3 if p < 0.1 else 2)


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
        "outside the ring of outermost stations": beyond.outside_network * (len(sites) > 2),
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
