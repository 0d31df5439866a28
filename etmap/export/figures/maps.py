"""The figures of a set of maps, sized for a journal's page."""

import math
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from etmap.export.figures.canvas import COLOURS, MARKERS, new_figure, plain, save_figure
from etmap.export.figures.map_frame import MapFrame
from etmap.maps.job import MapJob
from etmap.maps.summary import Summary
from etmap.maps.timeline import step_name
from etmap.maps.zone_table import column_name

PAGE_WIDTH, PAGE_HEIGHT = 7.2, 8.2  # inches
MOST_CURVES = 10
_MOST_PANELS = 31
_CROPPED = "Remote islands are in the rasters but not shown."


def picture_names(job: MapJob) -> dict[str, str]:
    """The PNG of the main quantity's total and of its steps, by series."""
    name, step = job.source.quantity.name, job.source.timeline.step
    names = {
        job.total_series: f"{job.total_series}.png",
        name: f"{name}_{'monthly' if step == 'month' else 'daily'}.png",
    }
    return {series: file for series, file in names.items() if series in job.series}


def picture_writers(job: MapJob) -> dict[str, Callable[[Summary, Path], None]]:
    """What draws each PNG of a map folder, by its name."""

    def write(series: str, summary: Summary, path: Path) -> None:
        figure = single_map(summary, series) if series == job.total_series else panel_maps(summary)
        save_figure(figure, path, dpi=300)

    return {file: partial(write, series) for series, file in picture_names(job).items()}


def single_map(summary: Summary, series: str) -> Figure:
    """A series that has no steps, with the stations marked."""
    frame, scale = MapFrame(summary), summary.scales[series]
    (values,) = summary.previews.of(series).values()
    total = f"{summary.job.source.timeline.total_name} " * (
        summary.job.series[series][0].kind == "total"
    )
    title, quantity = _sentence(total + scale.quantity.meaning), scale.quantity.label
    width = min(PAGE_WIDTH - 1.5, (PAGE_HEIGHT - 1.2) / frame.shape)
    figure = new_figure(max(width + 1.5, 4.2), max(width * frame.shape + 1.2, 2.8))
    figure.set_layout_engine("compressed", h_pad=0.08, w_pad=0.08)
    axes = figure.subplots()
    image = frame.draw(axes, values, scale)
    frame.label_axes(axes)
    frame.add_scale_bar(axes)
    frame.add_stations(axes)
    bar = figure.colorbar(image, ax=axes, shrink=0.85, aspect=28, pad=0.03)
    bar.set_label(f"{quantity} ({scale.unit})", size=9)
    bar.ax.tick_params(labelsize=8)
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=3,
        frameon=False,
        fontsize=8,
        handletextpad=0.1,
        columnspacing=0.8,
        title=_CROPPED if frame.cropped else None,
        title_fontsize=7,
    )
    figure.suptitle(f"{title}\n{plain(summary.job.subject)}", fontsize=11)
    return figure


def panel_maps(summary: Summary) -> Figure:
    """Every month, or the first month's worth of days, on one colour scale."""
    frame, scale = MapFrame(summary, foot=4), summary.scales[summary.job.source.quantity.name]
    every = summary.previews.of(summary.job.source.quantity.name)
    pictures = dict(list(every.items())[:_MOST_PANELS])
    rows, columns, width = _panel_layout(len(pictures), frame.shape)
    figure = new_figure(max(columns * width + 0.2, 5.2), rows * (width * frame.shape + 0.25) + 1.2)
    figure.set_layout_engine("compressed")
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(len(pictures))]
    for axes, (key, values) in zip(panels, pictures.items(), strict=True):
        image = frame.draw(axes, values, scale)
        axes.set_title(step_name(key), fontsize=8, pad=3)
    frame.add_scale_bar(panels[(rows - 1) * columns])
    bar = figure.colorbar(image, ax=panels, location="bottom", shrink=0.6, aspect=35, pad=0.02)
    bar.set_label(
        f"{scale.quantity.label} ({scale.unit})" + f"\n{_CROPPED}" * frame.cropped, size=9
    )
    bar.ax.tick_params(labelsize=8)
    shown = f" (the first {_MOST_PANELS})" * (len(every) > len(pictures))
    title = _sentence(f"{scale.quantity.meaning} by {summary.job.source.timeline.step}{shown}")
    title += f"\n{plain(summary.job.subject)}"
    figure.suptitle(title, fontsize=11)
    return figure


def seasonal_curves(summary: Summary) -> Figure:
    """The mean of the region and of its largest zones, with the region's range behind them."""
    keys = list(summary.previews.of(summary.job.source.quantity.name))
    zones, quantity = summary.zone_means, summary.job.source.quantity

    def curve(row: pd.Series, statistic: str) -> list[float]:
        return [row[column_name(statistic, key, unit=quantity.unit)] for key in keys]

    figure = new_figure(PAGE_WIDTH, 3.4)
    axes = figure.subplots()
    region, x = zones.iloc[0], np.arange(len(keys))
    spread = axes.fill_between(x, curve(region, "min"), curve(region, "max"), color="#e6e6e6", lw=0)
    lines = axes.plot(x, curve(region, "mean"), "k.-", linewidth=2.2, zorder=3)
    mapped = (zones["area_km2"] * zones["mapped_percent"]).iloc[1:]
    largest = zones.loc[mapped.nlargest(MOST_CURVES).index]
    for (_, zone), colour, marker in zip(largest.iterrows(), cycle(COLOURS[:-1]), MARKERS):
        lines += axes.plot(x, curve(zone, "mean"), color=colour, marker=marker, ms=3.5, lw=1)
    names = [
        "Lowest to highest cell",
        *(plain(name[:32]) for name in [region.name, *largest.index]),
    ]
    figure.legend([spread, *lines], names, loc="outside right center", frameon=False, fontsize=8)
    every = math.ceil(len(keys) / 12)
    labels = [
        step_name(key)[:3] if summary.job.source.timeline.step == "month" else key[5:]
        for key in keys
    ]
    axes.set_xticks(x[::every], labels[::every])
    axes.set(
        ylabel=f"{quantity.label} ({quantity.unit})", ylim=(None if quantity.signed else 0, None)
    )
    axes.tick_params(labelsize=8)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _panel_layout(count: int, shape: float) -> tuple[int, int, float]:
    """The rows and columns that make the panels largest on a page, and a panel's width."""

    def width(columns: int) -> float:
        height = (PAGE_HEIGHT - 1.2) / math.ceil(count / columns) - 0.25
        return min((PAGE_WIDTH - 0.2) / columns, height / shape)

    columns = max((n for n in range(1, count + 1) if count != 12 or 12 % n == 0), key=width)
    return math.ceil(count / columns), columns, width(columns)
