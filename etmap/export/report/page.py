"""What the offline HTML pages share: their frame, embedded pictures and figures as text."""

import math
from base64 import b64encode
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from etmap import __version__
from etmap.maps.timeline import step_name
from etmap.messages import counted, sentence, station_label, subscripted


def write_page(path: Path, template: str, **values: object) -> None:
    """Fill one of this folder's templates. Users' text in it is escaped."""
    page = _templates().get_template(template).render(version=__version__, **values)
    path.write_text(page, encoding="utf-8")


@dataclass(frozen=True)
class Embedded:
    """A PNG that a template writes as an address for `<img src>`."""

    png: Future[bytes]

    def __html__(self) -> str:
        return "data:image/png;base64," + b64encode(self.png.result()).decode()


def number(value: float | None, decimals: int = 0, sign: str = "") -> str:
    """A figure with thousands marked and a true minus sign, or a dash where there is none."""
    if value is None or pd.isna(value):
        return "–"
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def significant(value: float | None, figures: int = 3) -> str:
    """A figure with no more digits than it deserves: `12,300`, `7.31` or `0.0415`."""
    if not value or pd.isna(value):
        return number(value)
    rounded = float(f"{value:.{figures}g}")
    decimals = figures - 1 - math.floor(math.log10(abs(rounded)))
    return number(rounded, min(max(decimals, 0), 4))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("etmap.export.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "counted": counted,
        "number": number,
        "sentence": sentence,
        "significant": significant,
        "station_label": station_label,
        "step_name": lambda key: "–" if pd.isna(key) else step_name(str(key)),
        "subscripted": subscripted,
    }
    templates.tests["finite"] = math.isfinite
    return templates
