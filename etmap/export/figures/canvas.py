"""The look that all figures share. Nothing here touches pyplot or needs a screen."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from etmap.export.figures.fonts import families_for

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "*", "h", "p", "d")
GREY = "#666666"
ET0 = "ET₀"


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, sized in inches, that lays itself out."""
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Figure, target: Path | BinaryIO, *, dpi: int = 200) -> None:
    """Write a PNG, or the format that a path's ending names."""
    if isinstance(target, Path) and target.suffix.lower() != ".png":
        with _lettering(figure):
            figure.savefig(target, dpi=dpi, facecolor="white")
    else:
        write_png(pixels_of(figure, dpi), target, dpi=dpi)


def pixels_of(figure: Figure, dpi: int) -> Image.Image:
    """Draw a figure, once."""
    own_dpi, figure.dpi = figure.dpi, dpi
    canvas = FigureCanvasAgg(figure)
    with _lettering(figure):
        canvas.draw()
    figure.dpi = own_dpi
    pixels = canvas.renderer.buffer_rgba()
    return Image.frombytes("RGB", pixels.shape[1::-1], pixels, "raw", "RGBX")


def write_png(pixels: Image.Image, target: Path | BinaryIO, *, dpi: int) -> None:
    """Compress lightly, as that takes longer than drawing. Other threads can work meanwhile."""
    pixels.save(target, "png", dpi=(dpi, dpi), compress_level=2)


@contextmanager
def _lettering(figure: Figure) -> Iterator[None]:
    """Give each text a font that has its letters."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(families_for(text.get_text()))
    with warnings.catch_warnings():
        # What no installed font has is drawn as boxes; the tables have it whole.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def plain(text: object) -> str:
    """Users' text for a label, where a pair of dollar signs would start a formula."""
    return str(text).replace("$", r"\$")
