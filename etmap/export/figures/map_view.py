"""The ground in a job's pictures: its extent, borders and relief, and a layer's colours on it."""

import math
from functools import cached_property, reduce
from typing import Any

import numpy as np
import shapely
from affine import Affine
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap, to_rgba_array
from matplotlib.image import AxesImage
from matplotlib.transforms import IdentityTransform
from numpy.typing import NDArray
from PIL import Image
from rasterio.features import rasterize

from etmap.arrays import Array, Mask
from etmap.export.figures.contents import Ground
from etmap.maps.scales import Scale
from etmap.spatial.places import distances_km, unit_vectors
from etmap.spatial.region import Bounds

_MAINLAND_SHARE = 0.99
_FINEST_DETAIL = 1 / 3000  # of the region's longer side
_RELIEF_SIDE = 420
_BUNDLED_RELIEF_KM = 6.0  # sampled more finely, the bundled DEM shows its own cells
_FEWEST_RELIEF_CELLS = 25
NO_VALUE = "#cccccc"
_SHADES = 41
_SHADOW, _LIGHT = 0.24, 0.14  # the most that relief changes a colour, so that its class stays plain


class MapView:
    """What all of a job's pictures share. Positions are in the CRS of the previews' `grid`."""

    def __init__(self, ground: Ground) -> None:
        self.ground, self.grid = ground, ground.grid
        self.bounds, self.cropped = _main_bounds(ground.outline)
        left, bottom, right, top = self.bounds
        side, x, y = max(right - left, top - bottom), (left + right) / 2, (bottom + top) / 2
        self.km_across = self._km_per_unit(x, y, side / 25, 0)
        self.stretch = self._km_per_unit(x, y, 0, side / 25) / self.km_across
        self._detail = side * _FINEST_DETAIL
        outline = self._simplified(ground.outline)
        # Scattered fields can be smaller than the finest detail.
        self.outline = outline if outline.area > ground.outline.area / 2 else ground.outline
        self._outside = ~self.grid.burn(self.outline)
        self.borders = _rings(self.outline)
        self._reliefs: dict[tuple[float, ...], Array | None] = {}
        self._fillings: dict[bytes, NDArray[np.intp]] = {}

    @property
    def shape(self) -> float:
        """The region's height over its width, on the page."""
        left, bottom, right, top = self.bounds
        return (top - bottom) * self.stretch / (right - left)

    @cached_property
    def zones(self) -> Array:
        """Each zone's part of the region."""
        return np.asarray(self._simplified(self.grid.project(self.ground.zone_parts)))

    @cached_property
    def zone_borders(self) -> list[Array]:
        """The zones' rings."""
        return _rings(self.zones)

    def filled(self, values: Array) -> Array:
        """A preview with its edge cells carried outwards, so that colour reaches the border."""
        known = np.isfinite(values)
        key = np.packbits(known).tobytes()
        if key not in self._fillings:
            # Each cell's `source` is the cell whose value it takes. They spread one cell in all
            # directions, and then two more outside the region.
            source = np.where(known, np.arange(known.size).reshape(known.shape), -1)
            for may_fill in (True, self._outside, self._outside):
                around = np.pad(source, 1, constant_values=-1)
                around = reduce(np.maximum, (around[:-2], around[1:-1], around[2:]))
                around = reduce(np.maximum, (around[:, :-2], around[:, 1:-1], around[:, 2:]))
                source = np.where((source < 0) & may_fill, around, source)
            self._fillings[key] = np.where(source < 0, np.argmin(known), source)
        return np.asarray(values.ravel()[self._fillings[key]])

    def relief(self, window: Bounds) -> Array | None:
        """Light from the north-west, from -1 to 1, or None if the DEM is too coarse to show any."""
        key = tuple(float(f"{edge:.9g}") for edge in window)
        if key not in self._reliefs:
            self._reliefs[key] = self._relief(window)
        return self._reliefs[key]

    def _relief(self, window: Bounds) -> Array | None:
        left, bottom, right, top = window
        sides = np.array([right - left, (top - bottom) * self.stretch]) * self.km_across
        dem = self.ground.dem
        km = max(sides.max() / _RELIEF_SIDE, 0.03 if dem.fallback else _BUNDLED_RELIEF_KM)
        if sides.min() / km < _FEWEST_RELIEF_CELLS:
            return None
        across, down = ((np.arange(count) + 0.5) / count for count in (sides / km).astype(int))
        x, y = left + (right - left) * across[None, :], top - (top - bottom) * down[:, None]
        lon, lat = self.grid.to_degrees(x, y)
        to_south, to_east = np.gradient(dem.sample(lon=lon, lat=lat, cell_km=km), 1000 * km)
        # Coarse cells flatten slopes, so they are exaggerated more.
        return np.asarray(np.tanh((to_east + to_south) * (2 + 4 * math.sqrt(km))))

    def _simplified(self, geometry: shapely.Geometry) -> shapely.Geometry:
        return shapely.simplify(geometry, self._detail, preserve_topology=False)

    def _km_per_unit(self, x: float, y: float, dx: float, dy: float) -> float:
        lon, lat = self.grid.to_degrees(np.array([x, x + dx]), np.array([y, y + dy]))
        ends = unit_vectors(lon=lon, lat=lat)
        return float(distances_km(ends[:1], ends[1:])[0, 0]) / math.hypot(dx, dy)


def _main_bounds(outline: shapely.Geometry) -> tuple[Bounds, bool]:
    """The bounds, and whether they leave out remote islets that would halve the rest's size."""
    parts = shapely.get_parts(outline)
    areas, boxes = shapely.area(parts), shapely.envelope(parts)
    order = np.argsort(-areas)
    count = np.searchsorted(np.cumsum(areas[order]), _MAINLAND_SHARE * outline.area) + 1
    main = shapely.envelope(shapely.geometrycollections(boxes[order[:count]]))
    beside = shapely.geometrycollections(boxes[shapely.distance(boxes, main) < main.length / 40])
    if shapely.envelope(outline).area < 2 * shapely.envelope(beside).area:
        return outline.bounds, False
    return beside.bounds, True


def _rings(outlines: shapely.Geometry) -> list[Array]:
    rings = shapely.get_rings(shapely.get_parts(shapely.get_parts(outlines)))
    return [shapely.get_coordinates(ring) for ring in rings]


class Backdrop:
    """The region's pixels and the relief in one window, which the panels of a figure share."""

    def __init__(self, view: MapView, window: Bounds, *, shaded: bool) -> None:
        self.view, self.window = view, window
        self.colour = "#f7f7f5" if shaded else "#ffffff"  # outside the region
        self._relief = view.relief(window) if shaded else None
        self._pixels: dict[tuple[int, int], tuple[Mask, NDArray[np.uint8]]] = {}

    def at(self, size: tuple[int, int]) -> tuple[Mask, NDArray[np.uint8]]:
        """Whether each pixel is outside the region, and its shade. Rows count from below."""
        if size not in self._pixels:
            left, bottom, right, top = self.window
            to_map = Affine((right - left) / size[0], 0, left, 0, (top - bottom) / size[1], bottom)
            inside = rasterize([self.view.outline], size[::-1], transform=to_map, dtype="uint8")
            shades: Any = np.uint8(_SHADES // 2)
            if self._relief is not None:
                levels = ((self._relief[::-1] + 1) * 127.5).astype(np.uint8)
                smooth = Image.fromarray(levels).resize(size, Image.Resampling.BICUBIC)
                shades = np.asarray(smooth.point([x * _SHADES // 256 for x in range(256)]))
            self._pixels[size] = inside == 0, shades
        return self._pixels[size]


class ClassedImage(AxesImage):
    """A layer in its colour classes over shaded relief, worked out at the size that it is drawn.

    Matplotlib would colour the cells and then resample them, which is slow and leaves ragged edges.
    """

    def __init__(self, axes: Axes, backdrop: Backdrop, values: Array, scale: Scale) -> None:
        left, bottom, right, top = backdrop.view.grid.bounds
        colours, classes = ListedColormap(scale.colours), len(scale.colours)
        norm = BoundaryNorm(scale.breaks, classes, clip=True)
        super().__init__(axes, cmap=colours, norm=norm, extent=(left, right, bottom, top))
        self._backdrop, self._values, self._scale = backdrop, values, scale
        self.set_data(values)

    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        """The pixels that fill the axes, and where they start."""
        box, breaks = self.axes.bbox, self._scale.breaks
        size = round(box.width * magnification), round(box.height * magnification)
        outside, shades = self._backdrop.at(size)
        classes = np.zeros(size[::-1], np.uint8)
        across, columns = self._overlap(0, size[0])
        up, rows = self._overlap(1, size[1])
        cells = Image.fromarray(self._backdrop.view.filled(self._values)[::-1].astype(np.float32))
        part = classes[up, across]
        crop = (columns[0], rows[0], columns[1], rows[1])
        values = np.asarray(cells.resize(part.shape[::-1], Image.Resampling.BILINEAR, crop))
        part += ~np.isnan(values)  # class 0 is for no value
        for upper in breaks[1:-1]:
            part += values > upper
        classes[outside] = len(breaks)
        colours = _palette((NO_VALUE, *self._scale.colours, self._backdrop.colour))
        pixels = colours.take(classes * np.uint16(_SHADES) + shades)
        rgba = pixels.view(np.uint8).reshape(*pixels.shape, 4)
        return rgba, *np.round(box.p0 * magnification) / magnification, IdentityTransform()

    def _overlap(self, axis: int, pixels: int) -> tuple[slice, Array]:
        """Along one axis, the pixels that the grid covers, and their span in cells."""
        grid = self._backdrop.view.grid
        (start, stop), (first, last) = self._backdrop.window[axis::2], grid.bounds[axis::2]
        pixel = (stop - start) / pixels
        ends = np.clip(np.round((np.array([first, last]) - start) / pixel), 0, pixels).astype(int)
        cells = (start + ends * pixel - first) / grid.cell
        return slice(*ends), np.clip(cells, 0, (grid.width, grid.height)[axis])


def _palette(colours: tuple[str, ...]) -> NDArray[np.uint32]:
    """Each colour in each shade, with a pixel's four bytes as one number."""
    light, flat = np.linspace(-1, 1, _SHADES)[:, None], to_rgba_array(colours)[:, None]
    shaded = flat + np.where(light < 0, _SHADOW * flat, _LIGHT * (1 - flat)) * light
    shaded[-1] = (shaded[-1] + flat[-1]) / 2  # what is outside stays in the background
    shaded[..., 3] = 1
    return np.asarray(np.round(255 * shaded), np.uint8).view(np.uint32).ravel()
