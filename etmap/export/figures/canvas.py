"""What all figures share: colours, a page to draw on, and saving.

Nothing here touches pyplot or needs a screen.
"""

import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from etmap.export.figures.fonts import families_for

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "*", "h", "p", "d")
GREY = "#666666"
ET0 = "ET₀"
WIDTH, HEIGHT = 7.2, 9.4  # inches: what is left of A4 or US Letter inside its margins
MARGIN = 0.14
INK, SOFT_INK, WARNING_INK = "#1b1f23", "#555d66", "#b3400b"
_LINE_SPACING = 1.38 / 72  # inches to a point of type size

Box = tuple[float, float, float, float]  # left, bottom, width and height, in inches


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, sized in inches, that lays itself out."""
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Figure, path: Path, *, dpi: int = 200) -> None:
    """Write a PNG, or the format that a path's ending names."""
    with _lettering(figure):
        figure.savefig(path, dpi=dpi, facecolor="white")


def image_of(figure: Figure, *, dpi: int) -> Image.Image:
    """A figure's pixels."""
    figure.dpi, canvas = dpi, FigureCanvasAgg(figure)
    with _lettering(figure):
        canvas.draw()  # type: ignore[no-untyped-call]
    pixels = canvas.renderer.buffer_rgba()
    return Image.frombytes("RGB", pixels.shape[1::-1], pixels, "raw", "RGBX")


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


@dataclass(frozen=True)
class Paragraph:
    """Text above or below a figure's body."""

    text: str
    size: float
    colour: str = INK
    bold: bool = False

    def lines(self, width: float) -> list[str]:
        """Broken to fit a width in inches."""
        per_letter = text_width(self.text, self.size, bold=self.bold) / max(len(self.text), 1)
        return textwrap.wrap(self.text, max(int(width / max(per_letter, 1e-3)), 1))


class Page:
    """A figure of paragraphs, a body of a given height, and more paragraphs.

    Positions are in inches from the bottom left. That is many times quicker than letting
    Matplotlib fit the parts.
    """

    def __init__(
        self, width: float, body: float, above: Sequence[Paragraph], below: Sequence[Paragraph] = ()
    ) -> None:
        head, head_height = _set_in_lines(above, width - 2 * MARGIN)
        foot, foot_height = _set_in_lines(below, width - 2 * MARGIN)
        self.width, self.bottom = width, MARGIN + foot_height
        self.top = self.bottom + body
        self.figure = Figure(figsize=(width, self.top + head_height + MARGIN), facecolor="white")
        for lines, y in ((head, self.top + head_height), (foot, self.bottom)):
            for line, part in lines:
                y -= part.size * _LINE_SPACING
                weight = "bold" if part.bold else "normal"
                self.write(
                    MARGIN, y + part.size / 200, line, part.size, c=part.colour, weight=weight
                )

    def write(self, x: float, y: float, text: str, size: float, **style: Any) -> Text:
        """Add text just as it is given."""
        usual: dict[str, Any] = {"c": INK, "family": families_for(text), "size": size, "zorder": 4}
        inches = self.figure.dpi_scale_trans
        return self.figure.text(x, y, text, transform=inches, parse_math=False, **usual | style)

    def axes(self, box: Box) -> Axes:
        """Add a pair of axes."""
        width, height = self.figure.get_size_inches()
        return self.figure.add_axes(
            (box[0] / width, box[1] / height, box[2] / width, box[3] / height)
        )

    def boxes(self, boxes: Sequence[Box], colours: Sequence[str], edge: str = "none") -> None:
        """Add filled rectangles."""
        corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in boxes]
        shapes = PolyCollection(corners, facecolors=colours, edgecolors=edge, linewidths=0.4)
        shapes.set(transform=self.figure.dpi_scale_trans, zorder=3)
        self.figure.add_artist(shapes)


def _set_in_lines(
    paragraphs: Sequence[Paragraph], width: float
) -> tuple[list[tuple[str, Paragraph]], float]:
    """Each line with its paragraph, and the height of them all in inches."""
    lines = [(line, part) for part in paragraphs for line in part.lines(width)]
    return lines, sum(part.size * _LINE_SPACING for _, part in lines)


def text_width(text: str, size: float, *, bold: bool = False) -> float:
    """In inches: a slightly generous guess, as measuring takes as long as drawing."""
    return sum(map(_ems, text)) * size / 72 * (1.13 if bold else 1)


def shortened(name: str, most: int = 40) -> str:
    """A name on one line, cut to about so many Latin letters' width."""
    name = " ".join(name.split())
    widths = accumulate(map(_ems, name))
    kept = sum(width <= 0.6 * most for width in widths)
    return name if kept == len(name) else name[: kept - 1] + "…"


def _ems(letter: str) -> float:
    if letter in " .,:;'()-fijlrtI":
        return 0.37
    if letter in "mwMW" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.74 if letter.isupper() else 0.64
