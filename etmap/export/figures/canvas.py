"""The look that all figures share. Nothing here touches pyplot or needs a screen."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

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


def save_figure(figure: Figure, path: Path, *, dpi: int = 200) -> None:
    """Write a PNG, or the format that a path's ending names."""
    with _lettering(figure):
        figure.savefig(path, dpi=dpi, facecolor="white")


def png_of(figure: Figure, *, dpi: int) -> Future[bytes]:
    """Draw a figure now, and compress it on another core while the next one is drawn."""
    figure.dpi, canvas = dpi, FigureCanvasAgg(figure)
    with _lettering(figure):
        canvas.draw()  # type: ignore[no-untyped-call]
    pixels = canvas.renderer.buffer_rgba()

    def compress() -> bytes:
        image = Image.frombytes("RGB", pixels.shape[1::-1], pixels, "raw", "RGBX")
        image.save(png := BytesIO(), "png", dpi=(dpi, dpi), compress_level=2)
        return png.getvalue()

    thread = ThreadPoolExecutor(1)
    compressed = thread.submit(compress)
    thread.shutdown(wait=False)
    return compressed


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
