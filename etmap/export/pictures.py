"""The PNGs of a map folder. Matplotlib is loaded only when one is drawn."""

from concurrent.futures import Future
from pathlib import Path
from weakref import WeakKeyDictionary

from etmap.maps.job import MapJob
from etmap.maps.summary import Summary

_PRINT_DPI = 300
_DRAWN: WeakKeyDictionary[Summary, dict[str, Future[bytes]]] = WeakKeyDictionary()


def picture_names(job: MapJob) -> dict[str, str]:
    """The PNG of the main quantity's total and of its steps, by series."""
    name, step = job.source.quantity.name, job.source.timeline.step
    names = {
        job.total_series: f"{job.total_series}.png",
        name: f"{name}_{'monthly' if step == 'month' else 'daily'}.png",
    }
    return {series: file for series, file in names.items() if series in job.series}


def printed(summary: Summary, series: str) -> Future[bytes]:
    """One series as a PNG for print. It is drawn once, for both its file and the report."""
    from etmap.export.figures.canvas import png_of
    from etmap.export.figures.maps import series_map

    drawn = _DRAWN.setdefault(summary, {})
    if series not in drawn:
        drawn[series] = png_of(series_map(summary, series), dpi=_PRINT_DPI)
    return drawn[series]


def write_picture(series: str, summary: Summary, path: Path) -> None:
    """Write one series' PNG."""
    path.write_bytes(printed(summary, series).result())
