"""The pictures of a set of maps with their legends, sized for a printed page."""

import math
import textwrap
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from matplotlib.figure import Figure

from etmap.arrays import Array
from etmap.export.figures.canvas import (
    HEIGHT,
    MARGIN,
    SOFT_INK,
    WARNING_INK,
    WIDTH,
    Page,
    Paragraph,
    text_width,
)
from etmap.export.figures.contents import Ground, MapPicture
from etmap.export.figures.map_frame import Labeller, MapFrame, station_marks, window_of
from etmap.export.figures.map_view import NO_VALUE, Backdrop, MapView
from etmap.export.qgis.elements import STATION_MARKERS
from etmap.maps.scales import Scale
from etmap.maps.statistics import Spread
from etmap.maps.timeline import step_name

_TALLEST_BODY = HEIGHT - 2.0
_SMALL_WIDTH, _SMALL_HEIGHT = 4.4, 4.6  # of the maps that a report shows two abreast
_PAD, _FOOT = 0.12, 0.17  # round the region, and more below it for the scale bar
_AXIS, _PANEL_TITLE, _PANEL_LEGEND = 0.2, 0.2, 0.85
_SWATCH, _GAP, _ROW, _LEGEND_POINTS = 0.2, 0.07, 0.17, 7.5


def series_map(picture: MapPicture) -> Figure:
    """A series as one map, or as a panel for each step."""
    return _panels(picture) if picture.steps else _single(picture)


def _single(picture: MapPicture) -> Figure:
    view, scale = _view(picture.ground), picture.scale
    values = next(iter(picture.previews.values()))
    if picture.caption:
        axis, widest, tallest, lowest = _AXIS, WIDTH, _TALLEST_BODY, 2.9
        below, above_and_below = _AXIS + 0.08, _AXIS + 0.16
    else:
        axis, widest, tallest, lowest = 0.0, _SMALL_WIDTH, _SMALL_HEIGHT, 2.2
        below = above_and_below = 0.0
    beside = 2 * MARGIN + axis + 0.15 + _legend_width(scale)
    across = min(widest - beside - 2 * _PAD, (tallest - 2 * _PAD - _FOOT) / view.shape)
    width = max(across + 2 * _PAD, 0.75 * widest - beside)
    height = max(across * view.shape + 2 * _PAD + _FOOT, lowest)
    page = _page(picture, width + beside, height + above_and_below)
    box = (MARGIN + axis, page.bottom + below, width, height)
    window = window_of(view, width, height, pad=_PAD, foot=_FOOT)
    # Shadows would be taken for values among pale or grey classes.
    plain = scale.quantity.classes or scale.quantity.diverging or scale.quantity.about_trust
    frame = MapFrame(page, box, Backdrop(view, window, shaded=not plain))
    frame.draw(values, scale)
    frame.add_scale_bar(box[0] + _PAD, box[1] + 0.09)
    sources: set[str] = set()
    if picture.caption:
        frame.add_coordinates()
        stations = frame.add_stations()
        labeller, sources = Labeller(frame, stations), set(stations["source"])
        labeller.name_zones()
        labeller.name_stations()
        if not picture.is_flat:
            labeller.add_isolines(values, scale)
    marker_rows = len(sources) + 1 if sources else 0  # with their heading
    if picture.has_blanks:
        marker_rows += 1
    x, room = box[0] + width + 0.15, height - 0.2 * marker_rows
    end = _legend_column(page, x, box[1] + height, room, scale, picture.spread)
    _legend_markers(page, x, end, sources, blanks=picture.has_blanks)
    return page.figure


def _panels(picture: MapPicture) -> Figure:
    """Every month, or the first month's worth of days, on one colour scale."""
    view, scale, shown = _view(picture.ground), picture.scale, picture.previews
    shape = float(np.clip(view.shape, 0.3, 4))
    rows, columns, width = _panel_layout(len(shown), shape)
    height = width * shape
    body = rows * (height + _PANEL_TITLE) + _PANEL_LEGEND
    notes = []
    if picture.steps > len(shown):
        notes.append(f"The first {len(shown)} of {picture.steps} days.")
    if picture.has_blanks:
        notes.append("Grey ground has no value.")
    page = _page(picture, max(columns * width + 2 * MARGIN, 5.6), body, *notes)
    backdrop = Backdrop(view, window_of(view, width, height, pad=0.04, foot=0), shaded=False)
    left = (page.width - columns * width) / 2
    for index, (key, values) in enumerate(shown.items()):
        row, column = divmod(index, columns)
        x, y = left + column * width, page.top - (row + 1) * (height + _PANEL_TITLE)
        frame = MapFrame(page, (x, y, width, height), backdrop)
        frame.draw(_levelled(values, scale) if picture.is_flat else values, scale)
        name = step_name(key) if width > 0.9 or key.isdigit() else key[5:]
        page.write(x + 0.04, y + height + 0.01, name, 8 if width > 0.9 else 7, weight="bold")
        if width > 1.5:
            span = _range_of(values, scale.high)
            after = 0.1 + text_width(name, 8, bold=True)
            page.write(x + after, y + height + 0.01, span, 7, c=SOFT_INK)
    frame.add_scale_bar(left + 0.04, page.bottom + _PANEL_LEGEND - 0.12)
    _legend_row(page, page.bottom + 0.26, scale, picture.spread)
    return page.figure


def _page(picture: MapPicture, width: float, body: float, *notes: str) -> Page:
    if not (caption := picture.caption):
        return Page(width, body, [Paragraph(note, 8, SOFT_INK) for note in notes])
    above = [Paragraph(caption.title, 14, bold=True), Paragraph(caption.subtitle, 10)]
    above += [Paragraph(text, 8, WARNING_INK) for text in caption.cautions]
    if _view(picture.ground).cropped:
        notes += ("Remote islands are in the rasters but not shown.",)
    footer = " ".join([*notes, caption.source_line])
    return Page(width, body, above, [Paragraph(footer, 6.5, SOFT_INK)])


@lru_cache(maxsize=1)
def _view(ground: Ground) -> MapView:
    return MapView(ground)


def _levelled(values: Array, scale: Scale) -> Array:
    """One value for a month that varies by much less than a class, which a break could split."""
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if high - low < np.median(np.diff(scale.breaks)) / 2:
        return np.where(np.isnan(values), values, (low + high) / 2)
    return values


def _range_of(values: Array, size: float) -> str:
    ends = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    decimals = 1 if size < 30 else 0
    texts = (f"{end:z,.{decimals}f}".replace("-", "−") for end in ends if np.isfinite(end))
    return " to ".join(dict.fromkeys(texts))


def _panel_layout(count: int, shape: float) -> tuple[int, int, float]:
    """The rows and columns that make the panels largest on a page, and a panel's width."""

    def width(columns: int) -> float:
        height = (_TALLEST_BODY - 0.2) / math.ceil(count / columns) - _PANEL_TITLE
        return min((WIDTH - 2 * MARGIN) / columns, height / shape)

    choices = (1, 2, 3, 4, 6, 12) if count == 12 else range(1, count + 1)  # months fill their rows
    columns = max(choices, key=width)
    return math.ceil(count / columns), columns, width(columns)


def _legend_width(scale: Scale) -> float:
    """What `_legend_column` needs, in inches."""
    names = [name for _, name in scale.quantity.classes]
    widest = max((text_width(name, _LEGEND_POINTS) + 0.45 for name in names), default=0)
    return (
        _SWATCH
        + _GAP
        + max(widest, 0.68, text_width(scale.unit.split(" per")[0], _LEGEND_POINTS) - 0.2)
    )


def _legend_column(
    page: Page, x: float, top: float, height: float, scale: Scale, spread: Spread
) -> float:
    """The classes from the highest down, under their unit. It returns where it ends."""
    heading = textwrap.wrap(scale.unit, 12, break_long_words=False)
    for number, line in enumerate(heading):
        page.write(x, top - 0.09 - 0.13 * number, line, _LEGEND_POINTS, weight="bold")
    top -= 0.13 * len(heading) + 0.1
    count = len(scale.colours)
    row = min((height - 0.4) / count, 0.26)
    edges = top - row * np.arange(count, -1, -1)
    page.boxes([(x, y, _SWATCH, row) for y in edges[:-1]], scale.colours, "white")
    labels, every = _break_labels(scale, spread), 1 if row >= 0.11 else 2
    for y, label in list(zip(edges, labels, strict=True))[::every]:
        page.write(x + _SWATCH + _GAP, y, label, _LEGEND_POINTS - 0.5, va="center_baseline")
    indent = 0.35 if any(labels) else 0
    for y, (_, name) in zip(edges + row / 2, scale.quantity.classes, strict=False):
        page.write(x + _SWATCH + _GAP + indent, y, name, _LEGEND_POINTS, va="center_baseline")
    return float(edges[0])


def _legend_row(page: Page, y: float, scale: Scale, spread: Spread) -> None:
    """The classes from left to right across the page, with their unit above them."""
    labels, count = _break_labels(scale, spread), len(scale.colours)
    width = min((page.width - 0.7) / count, 0.5)
    edges = (page.width - width * count) / 2 + width * np.arange(count + 1)
    page.boxes([(x, y, width, 0.14) for x in edges[:-1]], scale.colours, "white")
    every = 1 if max(text_width(label, 7) for label in labels) < 1.1 * width else 2
    for x, label in list(zip(edges, labels, strict=True))[::every]:
        page.write(x, y - 0.13, label, 7, ha="center")
    page.write(edges[0], y + 0.2, scale.unit, _LEGEND_POINTS, weight="bold")


def _legend_markers(
    page: Page, x: float, top: float, sources: Collection[str], *, blanks: bool
) -> None:
    """The kinds of station, and the colour of ground that has no value."""
    y = top - 0.25
    if blanks:
        page.boxes([(x, y - 0.02, _SWATCH, 0.11)], [NO_VALUE])
        page.write(x + _SWATCH + _GAP, y, "no value", 7)
        y -= _ROW + 0.08
    if sources:
        page.write(x, y, "Stations", _LEGEND_POINTS, weight="bold")
    for source in STATION_MARKERS:
        if source not in sources:
            continue
        y -= _ROW
        mark = station_marks(source, np.array([x + 0.06]), np.array([y + 0.035]), 5)
        page.figure.add_artist(mark).set_transform(page.figure.dpi_scale_trans)
        page.write(x + 0.17, y, source.replace("partly estimated", "partly est."), 7, c=SOFT_INK)


def _break_labels(scale: Scale, spread: Spread) -> list[str]:
    """An end has no number if values lie beyond it, or if its class has a name."""
    first, *inner, last = scale.labels
    named = [name for _, name in scale.quantity.classes]
    if any(map(str.isdigit, "".join(named))):  # the names give the limits themselves
        return [""] * len(scale.labels)
    if named or spread.low < scale.low:
        first = ""
    if named or spread.high > scale.high:
        last = ""
    return [first, *inner, last]
