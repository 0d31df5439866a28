"""The PNGs of a map folder. Matplotlib is loaded only when one is drawn."""

from pathlib import Path

from etmap.maps.job import MapJob
from etmap.maps.summary import Summary

PRINT_DPI = 300


def picture_names(job: MapJob) -> dict[str, str]:
    """The PNG of the main quantity's total and of its steps, by series."""
    name, step = job.source.quantity.name, job.source.timeline.step
    names = {
        job.total_series: f"{job.total_series}.png",
        name: f"{name}_{'monthly' if step == 'month' else 'daily'}.png",
    }
    return {series: file for series, file in names.items() if series in job.series}


def write_picture(series: str, summary: Summary, path: Path) -> None:
    """Draw one series for print."""
    from etmap.export.figures.canvas import save_figure
    from etmap.export.figures.maps import series_map

    save_figure(series_map(summary, series), path, dpi=PRINT_DPI)
