"""The look that all figures share. Nothing here touches pyplot or needs a screen."""

import warnings
from pathlib import Path
from typing import BinaryIO

from matplotlib.figure import Figure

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
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the tables have it whole.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(target, dpi=dpi, facecolor="white")


def plain(text: object) -> str:
    """Users' text for a label, where a pair of dollar signs would start a formula."""
    return str(text).replace("$", r"\$")
