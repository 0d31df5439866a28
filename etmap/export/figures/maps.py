"""The pictures of a set of maps, sized for a printed page."""

import math
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.figure import Figure

from etmap.arrays import Array
from etmap.export.figures import legend
from etmap.export.figures.map_frame import MapFrame, window_of
from etmap.export.figures.map_image import Backdrop
from etmap.export.figures.map_labels import Labeller
from etmap.export.figures.map_view import MapView
from etmap.export.figures.page import (
    HEIGHT,
    MARGIN,
    SOFT_INK,
    WARNING_INK,
    WIDTH,
    Page,
    Paragraph,
    text_width,
)
from etmap.maps import captions
from etmap.maps.scales import Scale
from etmap.maps.summary import Summary
from etmap.maps.timeline import step_name

_MOST_PANELS = 31
_TALLEST_BODY = HEIGHT - 2.0
_SMALL_WIDTH, _SMALL_HEIGHT = 4.4, 4.6  # of the maps that a report shows two abreast
_PAD, _FOOT = 0.12, 0.17  # round the region, and more below it for the scale bar
_AXIS, _PANEL_TITLE, _PANEL_LEGEND = 0.2, 0.2, 0.85
_VIEWS: WeakKeyDictionary[Summary, MapView] = WeakKeyDictionary()


def series_map(summary: Summary, series: str, *, captioned: bool = True) -> Figure:
    """Any series. Unless it is `captioned`, it is for a page that says what and where it is."""
    pictures = summary.previews.of(series)
    if summary.job.series[series][0].kind == "step":
        return _panels(summary, series, pictures, captioned)
    return _single(summary, series, next(iter(pictures.values())), captioned)


def _single(summary: Summary, series: str, values: Array, captioned: bool) -> Figure:
    view, scale = _view(summary), summary.scales[series]
    axis = _AXIS * captioned
    beside = 2 * MARGIN + axis + 0.15 + legend.column_width(scale)
    widest, tallest = (WIDTH, _TALLEST_BODY) if captioned else (_SMALL_WIDTH, _SMALL_HEIGHT)
    across = min(widest - beside - 2 * _PAD, (tallest - 2 * _PAD - _FOOT) / view.shape)
    width = max(across + 2 * _PAD, 0.75 * widest - beside)
    height = max(across * view.shape + 2 * _PAD + _FOOT, 2.9 if captioned else 2.2)
    page = _page(summary, series, width + beside, height + (axis + 0.16) * captioned, captioned)
    box = (MARGIN + axis, page.bottom + (axis + 0.08) * captioned, width, height)
    window = window_of(view, width, height, pad=_PAD, foot=_FOOT)
    # Shadows would be taken for values among pale or grey classes.
    plain = scale.quantity.classes or scale.quantity.diverging or scale.quantity.about_trust
    frame = MapFrame(page, box, Backdrop(view, window, shaded=not plain))
    frame.draw(values, scale)
    frame.add_scale_bar(box[0] + _PAD, box[1] + 0.09)
    sources: set[str] = set()
    if captioned:
        frame.add_coordinates()
        stations = frame.add_stations()
        labeller, sources = Labeller(frame, stations), set(stations["source"])
        labeller.name_zones()
        labeller.name_stations()
        if not summary.is_flat:
            labeller.add_isolines(values, scale)
    blanks = _has_blanks(summary, series)
    x, room = box[0] + width + 0.15, height - 0.2 * (len(sources) + bool(sources) + blanks)
    end = legend.draw_column(page, x, box[1] + height, room, scale, summary.spreads[series])
    legend.draw_markers(page, x, end, sources, blanks=blanks)
    return page.figure


def _panels(summary: Summary, series: str, pictures: dict[str, Array], captioned: bool) -> Figure:
    """Every month, or the first month's worth of days, on one colour scale."""
    view, scale, shown = _view(summary), summary.scales[series], list(pictures)[:_MOST_PANELS]
    shape = float(np.clip(view.shape, 0.3, 4))
    rows, columns, width = _panel_layout(len(shown), shape)
    height = width * shape
    body = rows * (height + _PANEL_TITLE) + _PANEL_LEGEND
    notes = [f"The first {len(shown)} of {len(pictures)} days."] * (len(pictures) > len(shown))
    notes += ["Grey ground has no value."] * _has_blanks(summary, series)
    page = _page(summary, series, max(columns * width + 2 * MARGIN, 5.6), body, captioned, *notes)
    backdrop = Backdrop(view, window_of(view, width, height, pad=0.04, foot=0), shaded=False)
    left = (page.width - columns * width) / 2
    for index, key in enumerate(shown):
        row, column = divmod(index, columns)
        x, y = left + column * width, page.top - (row + 1) * (height + _PANEL_TITLE)
        frame = MapFrame(page, (x, y, width, height), backdrop)
        frame.draw(_levelled(pictures[key], scale) if summary.is_flat else pictures[key], scale)
        name = step_name(key) if width > 0.9 or key.isdigit() else key[5:]
        page.write(x + 0.04, y + height + 0.01, name, 8 if width > 0.9 else 7, weight="bold")
        if width > 1.5:
            span = _range_of(pictures[key], scale.high)
            after = 0.1 + text_width(name, 8, bold=True)
            page.write(x + after, y + height + 0.01, span, 7, c=SOFT_INK)
    frame.add_scale_bar(left + 0.04, page.bottom + _PANEL_LEGEND - 0.12)
    legend.draw_row(page, page.bottom + 0.26, scale, summary.spreads[series])
    return page.figure


def _page(
    summary: Summary, series: str, width: float, body: float, captioned: bool, *notes: str
) -> Page:
    job = summary.job
    if not captioned:
        return Page(width, body, [Paragraph(note, 8, SOFT_INK) for note in notes])
    above = [Paragraph(job.title, 14, bold=True), Paragraph(captions.subtitle(job, series), 10)]
    above += [Paragraph(text, 8, WARNING_INK) for text in captions.cautions(summary)]
    notes += ("Remote islands are in the rasters but not shown.",) * _view(summary).cropped
    footer = " ".join([*notes, captions.source_line(job)])
    return Page(width, body, above, [Paragraph(footer, 6.5, SOFT_INK)])


def _view(summary: Summary) -> MapView:
    if summary not in _VIEWS:
        _VIEWS[summary] = MapView(summary.job, summary.previews.grid)
    return _VIEWS[summary]


def _has_blanks(summary: Summary, series: str) -> bool:
    """Whether enough of the region has no value for that to be seen."""
    shares = summary.zone_values.mapped_share
    return any(shares[layer.name][0] < 0.995 for layer in summary.job.series[series])


def _levelled(values: Array, scale: Scale) -> Array:
    """One value for a month that varies by much less than a class, which a break could split."""
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    slight = high - low < np.median(np.diff(scale.breaks)) / 2
    return 0 * values + (low + high) / 2 if slight else values


def _range_of(values: Array, size: float) -> str:
    ends = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    texts = (f"{end:z,.{int(size < 30)}f}".replace("-", "−") for end in ends if np.isfinite(end))
    return " to ".join(dict.fromkeys(texts))


def _panel_layout(count: int, shape: float) -> tuple[int, int, float]:
    """The rows and columns that make the panels largest on a page, and a panel's width."""

    def width(columns: int) -> float:
        height = (_TALLEST_BODY - 0.2) / math.ceil(count / columns) - _PANEL_TITLE
        return min((WIDTH - 2 * MARGIN) / columns, height / shape)

    columns = max((n for n in range(1, count + 1) if count != 12 or 12 % n == 0), key=width)
    return math.ceil(count / columns), columns, width(columns)
