"""A layer in its colour classes over shaded relief, worked out at the size that it is drawn."""

from typing import Any

import numpy as np
from affine import Affine
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap, to_rgba_array
from matplotlib.image import AxesImage
from matplotlib.transforms import IdentityTransform
from numpy.typing import NDArray
from PIL import Image
from rasterio.features import rasterize

from etmap.arrays import Array, Mask
from etmap.export.figures.map_view import MapView
from etmap.maps.scales import Scale
from etmap.spatial.region import Bounds

NO_VALUE = "#cccccc"
_SHADES = 41
_SHADOW, _LIGHT = 0.24, 0.14  # the most that relief changes a colour, so that its class stays plain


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
    """Matplotlib would colour the cells and then resample them: slowly, and with ragged classes."""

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
        (across, columns), (up, rows) = (self._overlap(axis, size[axis]) for axis in (0, 1))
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
