"""A figure that is laid out in inches, which is many times quicker than letting it fit itself."""

import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text

from etmap.export.figures.fonts import families_for

WIDTH, HEIGHT = 7.2, 9.4  # inches: what is left of A4 or US Letter inside its margins
MARGIN = 0.14
INK, SOFT_INK, WARNING_INK = "#1b1f23", "#555d66", "#b3400b"
_LINE_SPACING = 1.38 / 72  # inches to a point of type size

Box = tuple[float, float, float, float]  # left, bottom, width and height, in inches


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
    """Paragraphs, a body of a given height, and more paragraphs. Positions count from below."""

    def __init__(
        self, width: float, body: float, above: Sequence[Paragraph], below: Sequence[Paragraph] = ()
    ) -> None:
        head, foot = (
            [(line, part) for part in parts for line in part.lines(width - 2 * MARGIN)]
            for parts in (above, below)
        )
        tall, deep = (sum(part.size * _LINE_SPACING for _, part in x) for x in (head, foot))
        self.width, self.bottom = width, MARGIN + deep
        self.top = self.bottom + body
        self.figure = Figure(figsize=(width, self.top + tall + MARGIN), facecolor="white")
        for lines, y in ((head, self.top + tall), (foot, self.bottom)):
            for line, part in lines:
                y -= part.size * _LINE_SPACING
                weight = "bold" if part.bold else "normal"
                self.write(
                    MARGIN, y + part.size / 200, line, part.size, c=part.colour, weight=weight
                )

    def write(self, x: float, y: float, text: str, size: float, **style: Any) -> Text:
        """Add text just as it is given."""
        own: dict[str, Any] = {"c": INK, "family": families_for(text), "size": size, "zorder": 4}
        inches = self.figure.dpi_scale_trans
        return self.figure.text(x, y, text, transform=inches, parse_math=False, **own | style)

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
