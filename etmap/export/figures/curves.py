"""Charts of the region and its zones: through the year, and from year to year."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from etmap.arrays import Array
from etmap.export.figures.canvas import (
    COLOURS,
    INK,
    MARGIN,
    MARKERS,
    SOFT_INK,
    WIDTH,
    Box,
    Page,
    shortened,
)
from etmap.export.figures.contents import YearlyChart
from etmap.maps.timeline import step_name

_BAND = "#e6e9ec"
_AXIS, _NAMES = 0.6, 1.7  # inches


def seasonal_curves(
    keys: Sequence[str], means: dict[str, Array], extremes: Array | None, unit: str
) -> Figure:
    """The region's means, which come first, and its zones'; behind them, the region's range."""
    page = Page(WIDTH, 2.9, ())
    named = len(means) > 1
    right = page.width - (_NAMES if named else MARGIN)
    axes = _chart(page, (_AXIS, page.bottom + 0.2, right - _AXIS, 2.5), unit)
    x = np.arange(len(keys))
    if extremes is not None:
        axes.fill_between(x, *extremes, color=_BAND, linewidth=0)
    styles = [{"c": INK, "marker": "o", "lw": 2, "ms": 3.5, "zorder": 3}] + [
        {"c": colour, "marker": marker, "lw": 1, "ms": 3}
        for colour, marker in zip(cycle(COLOURS[:-1]), MARKERS)
    ]
    for number, ((name, values), style) in enumerate(zip(means.items(), styles, strict=False)):
        axes.plot(x, values, **style)  # type: ignore[arg-type]
        if named:
            y = page.top - 0.35 - 0.2 * number
            key = Line2D([right + 0.12, right + 0.36], [y, y], **style)  # type: ignore[arg-type]
            page.figure.add_artist(key).set_transform(page.figure.dpi_scale_trans)
            page.write(right + 0.44, y, shortened(name, 19), 7.5, va="center_baseline")
    every = math.ceil(len(keys) / 12)
    labels = [step_name(key)[:3] if key.isdigit() else key[5:] for key in keys]
    axes.set_xticks(x[::every], labels[::every])
    axes.set_ylim(bottom=min(0, axes.dataLim.y0 * 1.1))
    return page.figure


def yearly_series(years: Array, charts: Sequence[YearlyChart]) -> Figure:
    """A chart of each zone's years, with its trend line if it has one."""
    columns = 2 if len(charts) > 1 else 1
    rows, height = math.ceil(len(charts) / columns), 2.6 if columns == 1 else 1.55
    page, width = Page(WIDTH, rows * height, ()), (WIDTH - MARGIN) / columns
    # Every chart has the same range of values, so that their slopes can be compared.
    reach = 0.6 * max(float(np.nanmax(x.totals) - np.nanmin(x.totals)) for x in charts) or 1
    for index, (name, values, words, slope) in enumerate(charts):
        row, column = divmod(index, columns)
        x, y = column * width + _AXIS, page.top - (row + 1) * height + 0.25
        axes = _chart(page, (x, y, width - _AXIS, height - 0.62), "")
        axes.plot(years, values, c=COLOURS[0], marker="o", ms=2, lw=0.8)
        if slope is not None:
            line = slope * years + np.nanmedian(values - slope * years)
            axes.plot(years, line, c=COLOURS[1], lw=1.6)
        middle = float(np.nanmax(values) + np.nanmin(values)) / 2
        axes.set_ylim(middle - reach, middle + reach)
        axes.xaxis.set_major_locator(MaxNLocator(12 // columns, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter("{x:.0f}")
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        page.write(x, y + height - 0.43, shortened(name, 60 // columns), 8, weight="bold")
        page.write(x, y + height - 0.57, words, 7, c=SOFT_INK)
    return page.figure


def _chart(page: Page, box: Box, unit: str) -> Axes:
    axes = page.axes(box)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(SOFT_INK)
    axes.tick_params(labelsize=7.5, length=0, labelcolor=SOFT_INK)
    axes.grid(axis="y", color="#d5d9de", linewidth=0.5)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:z,.6g}".replace("-", "−"))
    page.write(MARGIN, box[1] + box[3] + 0.1, unit, 7.5, weight="bold")
    return axes
