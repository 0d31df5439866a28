"""One map on a page: its colours and borders, with coordinates, a scale bar and stations."""

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from etmap.arrays import Array
from etmap.export.figures.map_image import Backdrop, ClassedImage
from etmap.export.figures.map_view import MapView
from etmap.export.figures.page import INK, SOFT_INK, Box, Page, text_width
from etmap.export.qgis.style import STATION_MARKERS
from etmap.maps.scales import Scale
from etmap.spatial.grid import round_size
from etmap.spatial.region import Bounds

_MARKER_SHAPES = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D"}
_SCALE_BAR_STRIP = 0.22  # inches
_MOST_ZONES_TO_SQUARE_INCH = 120  # the borders of more would hide the colours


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
        axes, to_degrees, (left, bottom, right, top) = (
            self.axes,
            self.view.grid.to_degrees,
            self.window,
        )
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
        if not (review := self.view.job.stations):
            return pd.DataFrame(columns=["source", "name", "x", "y"])
        lon = self.view.job.area.region.nearby_longitudes(review.sites["lon"].to_numpy())
        points = self.view.grid.project(shapely.points(lon, review.sites["lat"]))
        sites = review.sites.assign(x=shapely.get_x(points), y=shapely.get_y(points))
        x, y = (self.inches(sites[["x", "y"]].to_numpy()) - self.box[:2]).T
        framed = (x > 0.03) & (x < self.box[2] - 0.03) & (y < self.box[3] - 0.03)
        sites = sites[framed & (y > _SCALE_BAR_STRIP)]
        size = float(np.clip(7 * max(self.box[2:]) / max(len(sites), 1) ** 0.5, 1.4, 5))
        for source in STATION_MARKERS:
            if len(chosen := sites[sites["source"] == source]):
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
    values = (round((tick + 180) % 360 - 180, 6) for tick in ticks)
    labels = [f"{abs(x):.8g}°{'' if abs(x) in (0, 180) else sides[int(x > 0)]}" for x in values]
    axis.set_ticks(np.interp(ticks, degrees[order], positions[order]), labels)
