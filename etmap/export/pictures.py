"""The PNGs of a map folder. Matplotlib is loaded only when one is drawn."""

from concurrent.futures import Future
from itertools import islice
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import shapely

from etmap.export.figures.contents import Caption, Ground, MapPicture
from etmap.export.figures.drawing import drawn
from etmap.maps import captions
from etmap.maps.job import MapJob
from etmap.maps.statistics import Previews
from etmap.maps.summary import Summary
from etmap.spatial.grid import Grid

PRINT_DPI, PAGE_DPI = 300, 150
_MOST_PANELS = 31
# By previews, which a study's report shares with that of its climate.
_GROUNDS: WeakKeyDictionary[Previews, Ground] = WeakKeyDictionary()
_DRAWN: WeakKeyDictionary[Previews, dict[str, Future[bytes]]] = WeakKeyDictionary()


def picture_names(job: MapJob) -> dict[str, str]:
    """The PNG of the main quantity's total and of its steps, by series."""
    name, step = job.source.quantity.name, job.source.timeline.step
    names = {
        job.total_series: f"{job.total_series}.png",
        name: f"{name}_{'monthly' if step == 'month' else 'daily'}.png",
    }
    return {series: file for series, file in names.items() if series in job.series}


def print_png(summary: Summary, series: str) -> Future[bytes]:
    """One series as a PNG for print. It is drawn once, for both its file and the report."""
    pictures = _DRAWN.setdefault(summary.previews, {})
    if series not in pictures:
        pictures[series] = drawn("maps.series_map", picture_of(summary, series), dpi=PRINT_DPI)
    return pictures[series]


def report_png(summary: Summary, series: str) -> Future[bytes]:
    """One series as a PNG with no caption, for a report."""
    return drawn("maps.series_map", picture_of(summary, series, captioned=False), dpi=PAGE_DPI)


def start_pictures(summary: Summary) -> None:
    """Have those for print drawn while the tables are written."""
    for series in picture_names(summary.job):
        print_png(summary, series)


def write_picture(series: str, summary: Summary, path: Path) -> None:
    """Write one series' PNG."""
    path.write_bytes(print_png(summary, series).result())


def picture_of(summary: Summary, series: str, *, captioned: bool = True) -> MapPicture:
    """All that the picture of a series shows."""
    job, caption = summary.job, None
    if summary.previews not in _GROUNDS:
        _GROUNDS[summary.previews] = _ground(job, summary.previews.grid)
    if captioned:
        cautions = list(captions.cautions(summary).values())
        subtitle = captions.subtitle(job, series)
        caption = Caption(job.title, subtitle, cautions, captions.source_line(job))
    layers, previews = job.series[series], summary.previews.of(series)
    shares = summary.zone_values.mapped_share
    return MapPicture(
        ground=_GROUNDS[summary.previews],
        previews=dict(islice(previews.items(), _MOST_PANELS)),
        steps=len(previews) if layers[0].kind == "step" else 0,
        scale=summary.scales[series],
        spread=summary.spreads[series],
        is_flat=summary.is_flat,
        has_blanks=any(shares[layer.name][0] < 0.995 for layer in layers),
        caption=caption,
    )


def _ground(job: MapJob, grid: Grid) -> Ground:
    area, stations = job.area, pd.DataFrame(columns=["source", "name", "x", "y"])
    if job.stations:
        sites = job.stations.sites
        lon = area.region.nearby_longitudes(sites["lon"].to_numpy())
        points = grid.project(shapely.points(lon, sites["lat"]))
        stations = sites[["source", "name"]].assign(
            x=shapely.get_x(points), y=shapely.get_y(points)
        )
    parts = np.array(area.zone_parts[1:], object)
    return Ground(grid, job.dem, area.outline, parts, list(area.zone_names[1:]), stations)
