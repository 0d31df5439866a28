"""Keys to the colours and markers of a map."""

import textwrap
from collections.abc import Collection

import numpy as np

from etmap.export.figures.map_frame import station_marks
from etmap.export.figures.map_image import NO_VALUE
from etmap.export.figures.page import SOFT_INK, Page, text_width
from etmap.export.qgis.style import STATION_MARKERS
from etmap.maps.scales import Scale
from etmap.maps.statistics import Spread

_SWATCH, _GAP, _ROW, _SIZE = 0.2, 0.07, 0.17, 7.5


def column_width(scale: Scale) -> float:
    """What `draw_column` needs, in inches."""
    names = [name for _, name in scale.quantity.classes]
    widest = max((text_width(name, _SIZE) + 0.45 for name in names), default=0)
    return _SWATCH + _GAP + max(widest, 0.68, text_width(scale.unit.split(" per")[0], _SIZE) - 0.2)


def draw_column(
    page: Page, x: float, top: float, height: float, scale: Scale, spread: Spread
) -> float:
    """The classes from the highest down, under their unit. It returns where it ends."""
    heading = textwrap.wrap(scale.unit, 12, break_long_words=False)
    for number, line in enumerate(heading):
        page.write(x, top - 0.09 - 0.13 * number, line, _SIZE, weight="bold")
    top -= 0.13 * len(heading) + 0.1
    count = len(scale.colours)
    row = min((height - 0.4) / count, 0.26)
    edges = top - row * np.arange(count, -1, -1)
    page.boxes([(x, y, _SWATCH, row) for y in edges[:-1]], scale.colours, "white")
    labels, every = _labels(scale, spread), 1 if row >= 0.11 else 2
    for y, label in list(zip(edges, labels, strict=True))[::every]:
        page.write(x + _SWATCH + _GAP, y, label, _SIZE - 0.5, va="center_baseline")
    for y, (_, name) in zip(edges + row / 2, scale.quantity.classes, strict=False):
        page.write(x + _SWATCH + _GAP + 0.35 * any(labels), y, name, _SIZE, va="center_baseline")
    return float(edges[0])


def draw_row(page: Page, y: float, scale: Scale, spread: Spread) -> None:
    """The classes from left to right across the page, with their unit above them."""
    labels, count = _labels(scale, spread), len(scale.colours)
    width = min((page.width - 0.7) / count, 0.5)
    edges = (page.width - width * count) / 2 + width * np.arange(count + 1)
    page.boxes([(x, y, width, 0.14) for x in edges[:-1]], scale.colours, "white")
    every = 1 if max(text_width(label, 7) for label in labels) < 1.1 * width else 2
    for x, label in list(zip(edges, labels, strict=True))[::every]:
        page.write(x, y - 0.13, label, 7, ha="center")
    page.write(edges[0], y + 0.2, scale.unit, _SIZE, weight="bold")


def draw_markers(
    page: Page, x: float, top: float, sources: Collection[str], *, blanks: bool
) -> None:
    """The kinds of station, and the colour of ground that has no value."""
    y = top - 0.25
    if blanks:
        page.boxes([(x, y - 0.02, _SWATCH, 0.11)], [NO_VALUE])
        page.write(x + _SWATCH + _GAP, y, "no value", 7)
        y -= _ROW + 0.08
    if sources:
        page.write(x, y, "Stations", _SIZE, weight="bold")
    for source in filter(sources.__contains__, STATION_MARKERS):
        y -= _ROW
        mark = station_marks(source, np.array([x + 0.06]), np.array([y + 0.035]), 5)
        page.figure.add_artist(mark).set_transform(page.figure.dpi_scale_trans)
        page.write(x + 0.17, y, source.replace("estimated", "est.", " " in source), 7, c=SOFT_INK)


def _labels(scale: Scale, spread: Spread) -> list[str]:
    """An end has no number if values lie beyond it, or if its class has a name."""
    first, *inner, last = scale.labels
    named = [name for _, name in scale.quantity.classes]
    if any(map(str.isdigit, "".join(named))):  # the names give the limits themselves
        return [""] * len(scale.labels)
    below, above = named or spread.low < scale.low, named or spread.high > scale.high
    return ["" if below else first, *inner, "" if above else last]
