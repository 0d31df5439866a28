"""Names and isolines on a map. A label that would cover another is moved or left out."""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd
import shapely
from contourpy import contour_generator
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from etmap.arrays import Array, Mask
from etmap.export.figures.map_frame import MapFrame
from etmap.export.figures.page import shortened, text_width
from etmap.maps.scales import Scale

_MOST_ZONE_NAMES, _MOST_STATION_NAMES, _MOST_ISOLINE_LABELS = 60, 20, 14
_MOST_ISOLINE_LEVELS = 7
_SHORTEST_ISOLINE, _SHORTEST_LABELLED = 0.35, 1.0  # inches
_HALO = [withStroke(linewidth=1.6, foreground="#ffffffcc")]


class Labeller:
    """Call it for the most important labels first."""

    def __init__(self, frame: MapFrame, stations: pd.DataFrame) -> None:
        self._frame, self._view, self._names = frame, frame.view, stations["name"]
        self._stations = frame.inches(stations[["x", "y"]].to_numpy(float))
        self._taken = np.empty((0, 4))  # middles and half-sizes, in inches

    def name_zones(self) -> None:
        """The largest zones, each where it is widest."""
        zones, names = self._view.zones, self._view.job.area.zone_names[1:]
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
        """If they are few."""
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
            halves = inner[::2], inner[1::2]
            inner = min(
                halves, key=lambda half: sum(len(x.rstrip("0,")) for _, x in half) / len(half)
            )
        contours = contour_generator(grid.x, grid.y, values, line_type="Separate")
        found = []
        for level, label in inner:
            lines: list[Any] = list(contours.lines(level))
            lengths = [np.hypot(*np.diff(self._frame.inches(x), axis=0).T).sum() for x in lines]
            for rank, index in enumerate(np.argsort(lengths)[::-1]):
                if lengths[index] >= _SHORTEST_ISOLINE:
                    found.append((rank, lengths[index], label, lines[index]))
        self._frame.add_lines([line for *_, line in found], "#30303080", 0.35)
        found.sort(key=lambda each: (each[0], -each[1]))
        labelled = [each[2:] for each in found if each[1] >= _SHORTEST_LABELLED]
        for label, line in labelled[:_MOST_ISOLINE_LABELS]:
            self._label_line(label, shapely.LineString(self._frame.inches(line)))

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
        half = level * abs(np.cos(np.radians(angles))) + level[::-1] * abs(
            np.sin(np.radians(angles))
        )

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
