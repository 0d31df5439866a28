"""One map on a page: colours, borders, coordinates, a scale bar, stations and labels."""

import math
import textwrap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from etmap.arrays import Array, Mask
from etmap.export.figures.canvas import INK, SOFT_INK, Box, Page, shortened, text_width
from etmap.export.figures.map_view import Backdrop, ClassedImage, MapView
from etmap.export.qgis.elements import STATION_MARKERS
from etmap.maps.scales import Scale
from etmap.spatial.grid import round_size
from etmap.spatial.region import Bounds

_MARKER_SHAPES = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D"}
_SCALE_BAR_STRIP = 0.22  # inches
_MOST_ZONES_TO_SQUARE_INCH = 120  # the borders of more would hide the colours
_MOST_ZONE_NAMES, _MOST_STATION_NAMES, _MOST_ISOLINE_LABELS = 60, 20, 14
_MOST_ISOLINE_LEVELS = 7
_SHORTEST_ISOLINE, _SHORTEST_LABELLED = 0.35, 1.0  # inches
_HALO = [withStroke(linewidth=1.6, foreground="#ffffffcc")]


def window_of(view: MapView, width: float, height: float, *, pad: float, foot: float) -> Bounds:
    """The ground that a frame shows, with `pad` inches round the region and `foot` more below."""
    left, bottom, right, top = view.bounds
    across = (right - left) * max(1 / (width - 2 * pad), view.shape / (height - 2 * pad - foot))
    up = across / view.stretch  # map units to an inch
    x, y = (left + right - width * across) / 2, (bottom + top - (height + foot) * up) / 2
    return x, y, x + width * across, y + height * up


class MapFrame:
    """A box of a page that shows a backdrop's window."""

    def __init__(self, page: Page, box: Box, backdrop: Backdrop) -> None:
        self.page, self.box, self.view, self._backdrop = page, box, backdrop.view, backdrop
        left, bottom, right, top = self.window = backdrop.window
        self.axes: Axes = page.axes(box)
        self.axes.set(xlim=(left, right), ylim=(bottom, top), aspect=self.view.stretch)
        self.axes.set_axis_off()
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_major_locator(NullLocator())

    def inches(self, points: Array) -> Array:
        """Where points of the map are on the page."""
        window, box = np.array(self.window), np.array(self.box)
        return np.asarray(box[:2] + (points - window[:2]) / (window[2:] - window[:2]) * box[2:])

    def draw(self, values: Array, scale: Scale) -> None:
        """A preview, with the borders over it."""
        self.axes.add_image(ClassedImage(self.axes, self._backdrop, values, scale))
        weight = min(min(self.box[2:]) / 5, 1) ** 0.6
        crowding = max(len(self.view.zones) / 40, 1) ** 0.35
        if len(self.view.zones) < _MOST_ZONES_TO_SQUARE_INCH * self.box[2] * self.box[3]:
            self.add_lines(self.view.zone_borders, "#3a3f45", 0.6 * weight / crowding)
        self.add_lines(self.view.borders, INK, 0.75 * weight)

    def add_lines(self, lines: list[Array], colour: str, width: float) -> None:
        """Lines in the map's units. They are drawn as one, as there may be thousands."""
        if lines:
            gap = np.full((1, 2), np.nan)
            x, y = np.concatenate([part for line in lines for part in (line, gap)]).T
            self.axes.add_artist(Line2D(x, y, color=colour, linewidth=width))

    def add_coordinates(self) -> None:
        """A line round the frame, with degrees along its left and bottom."""
        axes, to_degrees = self.axes, self.view.grid.to_degrees
        left, bottom, right, top = self.window
        x, y = np.linspace(left, right, 200), np.linspace(bottom, top, 200)
        lon = np.unwrap(to_degrees(x, np.full_like(x, bottom))[0], period=360)
        lat = to_degrees(np.full_like(y, left), y)[1]
        axes.set_axis_on()
        axes.spines[:].set(color=SOFT_INK, linewidth=0.4)
        axes.tick_params(labelsize=7, length=2.5, width=0.4, pad=2, colors=SOFT_INK)
        _mark_degrees(axes.xaxis, x, lon, self.box[2], "WE")
        _mark_degrees(axes.yaxis, y[abs(lat) <= 90], lat[abs(lat) <= 90], self.box[3], "SN")
        for label in axes.get_yticklabels():
            label.set(rotation=90, va="center")

    def add_scale_bar(self, x: float, y: float) -> None:
        """A round length, true at the middle of the map, that starts at a point of the page."""
        km_per_inch = (self.window[2] - self.window[0]) * self.view.km_across / self.box[2]
        km = round_size(km_per_inch * min(self.box[2] / 7, 0.55))
        half = km / km_per_inch / 2
        label = f"{km:,g} km"
        ground = (x - 0.03, y - 0.04, 2 * half + text_width(label, 7) + 0.08, 0.14)
        self.page.boxes([ground], [self._backdrop.colour])
        self.page.boxes([(x, y, half, 0.04), (x + half, y, half, 0.04)], [INK, "white"], INK)
        self.page.write(x + 2 * half + 0.05, y - 0.015, label, 7)

    def add_stations(self) -> pd.DataFrame:
        """Mark the stations that are in the window, and return them with their `x` and `y`."""
        sites = self.view.ground.stations
        if sites.empty:
            return sites
        x, y = (self.inches(sites[["x", "y"]].to_numpy()) - self.box[:2]).T
        framed = (x > 0.03) & (x < self.box[2] - 0.03) & (y < self.box[3] - 0.03)
        sites = sites[framed & (y > _SCALE_BAR_STRIP)]
        size = float(np.clip(7 * max(self.box[2:]) / max(len(sites), 1) ** 0.5, 1.4, 5))
        for source in STATION_MARKERS:
            chosen = sites[sites["source"] == source]
            if len(chosen):
                self.axes.add_artist(station_marks(source, chosen["x"], chosen["y"], size))
        return sites


def station_marks(
    source: str, x: "Array | pd.Series", y: "Array | pd.Series", size: float
) -> Line2D:
    """Markers that say where the stations' values came from."""
    shape, fill = STATION_MARKERS[source]
    edge = "white" if fill == "#000000" else "black"
    return Line2D(
        x, y, ls="", marker=_MARKER_SHAPES[shape], ms=size, mfc=fill, mec=edge, mew=size / 9
    )


def _mark_degrees(axis: Axis, positions: Array, degrees: Array, inches: float, sides: str) -> None:
    """Ticks where round degrees cross an edge; none on an edge that turns back, as near a pole."""
    order, steps = np.argsort(degrees), np.diff(degrees)
    if not ((steps > 0).all() or (steps < 0).all()):
        return
    low, high = float(degrees.min()), float(degrees.max())
    locator = MaxNLocator(max(round(inches * 1.3), 3), steps=[1, 2, 5, 10])
    ticks = [tick for tick in locator.tick_values(low, high) if low <= tick <= high]
    labels = [_degrees_text(tick, sides) for tick in ticks]
    axis.set_ticks(np.interp(ticks, degrees[order], positions[order]), labels)


def _degrees_text(degrees: float, sides: str) -> str:
    """`104°W`, where `sides` holds the letters for below and above zero."""
    degrees = round((degrees + 180) % 360 - 180, 6)
    text = f"{abs(degrees):.8g}°"
    if abs(degrees) in (0, 180):
        return text
    return text + (sides[1] if degrees > 0 else sides[0])


class Labeller:
    """Writes names and isolines on a map, of which the most important must come first.

    A label that would cover an earlier one is moved or left out.
    """

    def __init__(self, frame: MapFrame, stations: pd.DataFrame) -> None:
        self._frame, self._view, self._names = frame, frame.view, stations["name"]
        self._stations = frame.inches(stations[["x", "y"]].to_numpy(float))
        self._taken = np.empty((0, 4))  # middles and half-sizes, in inches

    def name_zones(self) -> None:
        """The largest zones, each where it is widest."""
        zones, names = self._view.zones, self._view.ground.zone_names
        areas = shapely.area(zones)
        for index in np.argsort(-areas)[:_MOST_ZONE_NAMES]:
            if not areas[index]:
                break
            side = math.sqrt(areas[index])
            circle = shapely.maximum_inscribed_circle(zones[index], side / 30)
            middle = shapely.get_coordinates(circle)[0]
            (x, y), (east, _) = self._frame.inches(np.array([middle, middle + side]))
            if len(zones) <= _MOST_ZONE_NAMES or east - x > text_width(names[index], 6) / 1.5:
                size = float(np.clip(5 + 2.5 * (east - x), 6, 8.5))
                name = textwrap.fill(shortened(names[index]), 14, break_long_words=False)
                self._place(name, size, [(x, y + shift, 0) for shift in (0, 0.08, -0.08, -0.16)])

    def name_stations(self) -> None:
        """Name the stations, if they are few."""
        if len(self._stations) <= _MOST_STATION_NAMES:
            for name, (x, y) in zip(map(shortened, self._names), self._stations, strict=True):
                beside = text_width(name, 6.5) / 2 + 0.05
                shifts = [(beside, 0), (-beside, 0), (0, 0.11), (0, -0.11)]
                self._place(name, 6.5, [(x + dx, y + dy, 0) for dx, dy in shifts])

    def add_isolines(self, values: Array, scale: Scale) -> None:
        """Lines along some of the breaks between classes, with their values on the longest."""
        grid = self._view.grid
        if min(values.shape) < 2:
            return
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        breaks = list(zip(scale.breaks, scale.labels, strict=True))[1:-1]
        inner = [(level, label) for level, label in breaks if low < level < high]
        if len(inner) > _MOST_ISOLINE_LEVELS and not scale.quantity.diverging:
            inner = min(inner[::2], inner[1::2], key=_mean_digits)  # the rounder half
        contours = contour_generator(grid.x, grid.y, values, line_type="Separate")
        found = []
        for level, label in inner:
            lines: list[Any] = list(contours.lines(level))
            lengths = [np.hypot(*np.diff(self._frame.inches(x), axis=0).T).sum() for x in lines]
            for rank, index in enumerate(np.argsort(lengths)[::-1]):
                if lengths[index] >= _SHORTEST_ISOLINE:
                    found.append(_Isoline(rank, lengths[index], label, lines[index]))
        self._frame.add_lines([line.points for line in found], "#30303080", 0.35)
        found.sort(key=lambda line: (line.rank, -line.inches))
        labelled = [line for line in found if line.inches >= _SHORTEST_LABELLED]
        for line in labelled[:_MOST_ISOLINE_LABELS]:
            self._label_line(line.label, shapely.LineString(self._frame.inches(line.points)))

    def _label_line(self, label: str, line: shapely.LineString) -> None:
        """Along the line, where it is straightest."""
        half = text_width(label, 6) / 2
        middles = np.linspace(0.15, 0.85, 30) * line.length
        starts, points, ends = (
            shapely.get_coordinates(shapely.line_interpolate_point(line, middles + shift))
            for shift in (-half, 0, half)
        )
        chords = ends - starts
        angles = (np.degrees(np.arctan2(chords[:, 1], chords[:, 0])) + 90) % 180 - 90
        self._place(label, 6, np.column_stack([points, angles])[np.argsort(-np.hypot(*chords.T))])

    def _place(self, text: str, size: float, choices: ArrayLike) -> None:
        """At the first free one of some positions and angles, and off the stations if it can."""
        lines, (left, bottom, width, height) = text.split("\n"), self._frame.box
        at, angles = np.split(np.asarray(choices, float), [2], axis=1)
        level = np.array([max(text_width(x, size) for x in lines), len(lines) * size / 64]) / 2
        turn = np.radians(angles)
        half = level * abs(np.cos(turn)) + level[::-1] * abs(np.sin(turn))  # of the turned text

        def covers(middles: Array, reach: Array | float) -> Mask:
            return np.asarray((abs(at[:, None] - middles) < half[:, None] + reach).all(2).any(1))

        middle = np.array([left + width / 2, bottom + height / 2])
        framed = (abs(at - middle) + half < (width / 2, height / 2)).all(axis=1)
        free = np.flatnonzero(framed & ~covers(self._taken[:, :2], self._taken[:, 2:]))
        if free.size:
            best = free[covers(self._stations, 0.03)[free].argmin()]
            self._taken = np.vstack([self._taken, [*at[best], *half[best]]])
            (x, y), angle = at[best], angles[best, 0]
            label = self._frame.page.write(x, y, text, size, ha="center", va="center")
            label.set(rotation=angle, path_effects=_HALO)


class _Isoline(NamedTuple):
    rank: int  # 0 for the longest of its level
    inches: float
    label: str
    points: Array


def _mean_digits(levels: list[tuple[float, str]]) -> float:
    """How long the labels are without their last zeros."""
    return sum(len(label.rstrip("0,")) for _, label in levels) / len(levels)
