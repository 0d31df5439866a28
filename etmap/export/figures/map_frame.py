"""Drawing one map on a pair of axes: true aspect, outlines, graticule labels and a scale bar."""

import math
from collections.abc import Iterable

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from etmap.arrays import Array
from etmap.export.qgis.style import STATION_MARKERS
from etmap.maps.scales import Scale
from etmap.maps.summary import Summary
from etmap.spatial.grid import round_size
from etmap.spatial.region import Bounds
from etmap.spatial.sphere import distances_km, unit_vectors

_MARKER_SHAPES = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D"}
_MARGIN = 0.04
_MAINLAND_SHARE = 0.99


class MapFrame:
    """The view that all of a job's maps share, with `foot` margins below for a scale bar."""

    def __init__(self, summary: Summary, foot: float = 2.2) -> None:
        self._job, self._grid, area = summary.job, summary.previews.grid, summary.job.area
        self._outline = self._grid.project(area.region.outline)
        (left, bottom, right, top), self.cropped = _main_bounds(self._outline)
        pad = _MARGIN * max(right - left, top - bottom)
        self._view = (left - pad, bottom - foot * pad, right + pad, top + pad)
        x, y = (left + right) / 2, (bottom + top) / 2
        self._km_across = self._km_per_unit(x, y, pad, 0)
        self._stretch = self._km_per_unit(x, y, 0, pad) / self._km_across
        self._borders = _rings([self._outline], pad / 80)
        self._zone_borders = _rings([self._grid.project(z.outline) for z in area.zones], pad / 80)

    @property
    def shape(self) -> float:
        """Height over width, on the page."""
        left, bottom, right, top = self._view
        return (top - bottom) * self._stretch / (right - left)

    def draw(self, axes: Axes, values: Array, scale: Scale) -> AxesImage:
        """Draw a preview with the outlines over it."""
        left, bottom, right, top = self._grid.bounds
        image = axes.imshow(
            values,
            extent=(left, right, bottom, top),
            cmap=LinearSegmentedColormap.from_list("scale", scale.colours),
            vmin=scale.low,
            vmax=scale.high,
            interpolation="nearest",
            interpolation_stage="data",
        )
        axes.add_collection(LineCollection(self._zone_borders, colors="white", linewidths=0.5))
        axes.add_collection(LineCollection(self._borders, colors="#222222", linewidths=0.4))
        left, bottom, right, top = self._view
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect=self._stretch, xticks=[], yticks=[])
        for spine in axes.spines.values():
            spine.set(color="#999999", linewidth=0.5)
        return image

    def label_axes(self, axes: Axes) -> None:
        """Add coordinates along the left and bottom."""
        across = int(np.clip(6 / self.shape, 2, 6))
        left, bottom, right, top = self._view
        x, y = np.linspace(left, right, 200), np.linspace(bottom, top, 200)
        lon = np.unwrap(self._grid.to_degrees(x, np.full_like(x, bottom))[0], period=360)
        lat = self._grid.to_degrees(np.full_like(y, left), y)[1]
        _mark_degrees(axes.xaxis, x, lon, across, "WE")
        _mark_degrees(axes.yaxis, y, lat, 6, "SN")
        axes.tick_params(labelsize=8, length=2, color="#999999")

    def add_scale_bar(self, axes: Axes) -> None:
        """A round length, true at the middle of the map."""
        km = round_size((self._view[2] - self._view[0]) * self._km_across / 8)
        bar = AnchoredSizeBar(
            axes.transData,
            km / self._km_across,
            f"{km:g} km",
            "lower left",
            frameon=False,
            size_vertical=(self._view[3] - self._view[1]) / 250,
            label_top=True,
            sep=1,
            borderpad=0.6,
            fontproperties=FontProperties(size=7),
        )
        axes.add_artist(bar)

    def add_stations(self, axes: Axes) -> None:
        """Markers, labelled for a legend by where their values came from."""
        if not self._job.stations:
            return
        sites = self._job.stations.sites
        size = float(np.clip(3000 / len(sites), 3, 22))
        for source, (shape, fill) in STATION_MARKERS.items():
            chosen = sites[sites["source"] == source]
            if len(chosen):
                lon = self._job.area.region.nearby_longitudes(chosen["lon"].to_numpy())
                points = self._grid.project(shapely.points(lon, chosen["lat"]))
                axes.scatter(
                    shapely.get_x(points),
                    shapely.get_y(points),
                    s=size,
                    marker=_MARKER_SHAPES[shape],
                    c=fill,
                    edgecolors="white" if fill == "#000000" else "black",
                    linewidths=0.4,
                    zorder=3,
                    label=f"Station, {source}",
                )

    def _km_per_unit(self, x: float, y: float, dx: float, dy: float) -> float:
        lon, lat = self._grid.to_degrees(np.array([x, x + dx]), np.array([y, y + dy]))
        ends = unit_vectors(lon=lon, lat=lat)
        return float(distances_km(ends[:1], ends[1:])[0, 0]) / math.hypot(dx, dy)


def _mark_degrees(axis: Axis, positions: Array, degrees: Array, count: int, sides: str) -> None:
    """Ticks where round degrees cross an edge; none on an edge that turns back, as near a pole."""
    order, steps = np.argsort(degrees), np.diff(degrees)
    if not ((steps > 0).all() or (steps < 0).all()):
        return
    low, high = float(degrees.min()), float(degrees.max())
    rounded = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high)
    ticks = [tick for tick in rounded if low <= tick <= high]
    values = (round((tick + 180) % 360 - 180, 6) for tick in ticks)
    labels = [f"{abs(x):.8g}°{'' if abs(x) in (0, 180) else sides[int(x > 0)]}" for x in values]
    axis.set_ticks(np.interp(ticks, degrees[order], positions[order]), labels)


def _main_bounds(outline: shapely.Geometry) -> tuple[Bounds, bool]:
    """The bounds less any specks of land so remote that they would shrink the rest by half."""
    parts = shapely.get_parts(outline)
    parts = parts[np.argsort(-shapely.area(parts))]
    count = np.searchsorted(np.cumsum(shapely.area(parts)), _MAINLAND_SHARE * outline.area) + 1
    main = shapely.envelope(shapely.multipolygons(parts[:count]))
    beside = shapely.multipolygons(parts[shapely.distance(parts, main) < main.length / 40])
    if shapely.envelope(outline).area < 2 * shapely.envelope(beside).area:
        return outline.bounds, False
    return beside.bounds, True


def _rings(outlines: Iterable[shapely.Geometry], tolerance: float) -> list[Array]:
    polygons = shapely.get_parts(shapely.simplify(np.array(list(outlines), object), tolerance))
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygons)]
