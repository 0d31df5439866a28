"""One offline HTML page that explains a set of maps to a client."""

from base64 import b64encode
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from etmap import __version__
from etmap.export.figures.canvas import save_figure
from etmap.export.figures.maps import MOST_CURVES, seasonal_curves, single_map
from etmap.maps.atlas import Atlas, step_name
from etmap.maps.coverage import FAR_KM, percent
from etmap.maps.zone_table import peaks

MOST_ROWS = 250  # of a table; the CSV files have them all


def write_report(path: Path, atlas: Atlas, maps: Mapping[str, Path]) -> None:
    """Write the page, with the PNGs `maps["total"]` and `maps["step"]` and its own inside it."""
    images = {kind: _data_address(png.read_bytes()) for kind, png in maps.items()}
    images["curves"] = _embedded(seasonal_curves(atlas))
    for kind in ("uncertainty", "distance"):
        if kind in atlas.scales:
            images[kind] = _embedded(single_map(atlas, kind))
    pages = Environment(
        loader=PackageLoader("etmap.export.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": _number, "percent": _percent, "step_name": _step_label}
    doubt = [
        values[np.isfinite(values)] for values in atlas.previews.of_kind("uncertainty").values()
    ]
    page = pages.get_template("maps.html.jinja").render(
        atlas=atlas,
        images=images,
        zones=_zone_rows(atlas),
        keys=list(atlas.previews.of_kind("step")),
        sources=atlas.sites["source"].value_counts().to_dict(),
        methods={part for text in atlas.sites["method"].unique() for part in text.split(", ")},
        typical_doubt=np.median(doubt[0]) if doubt and doubt[0].size else None,
        total="annual_mm" if atlas.step == "month" else "total_mm",
        version=__version__,
        far_km=FAR_KM,
        most_rows=MOST_ROWS,
        most_curves=MOST_CURVES,
    )
    path.write_text(page, encoding="utf-8")


def _zone_rows(atlas: Atlas) -> list[dict[str, object]]:
    """Each zone's mean over the years, with the peak of that mean."""
    means = atlas.zone_means
    if atlas.averaged:
        # The mean of each year's lowest cell is lower than any cell of the mean map.
        for cells in atlas.previews.of_kind("total").values():
            extremes = [np.fmin.reduce(cells, axis=None), np.fmax.reduce(cells, axis=None)]
            means.loc[means.index[0], ["annual_min_mm", "annual_max_mm"]] = extremes
    keys = list(atlas.previews.of_kind("step"))
    rates = means[[f"mean_{key}_mm_day" for key in keys]].to_numpy()
    return list(means.assign(**peaks(rates, keys, "step")).reset_index().to_dict("records"))


def _embedded(figure: Figure) -> str:
    png = BytesIO()
    save_figure(figure, png, dpi=150)
    return _data_address(png.getvalue())


def _data_address(png: bytes) -> str:
    return "data:image/png;base64," + b64encode(png).decode()


def _number(value: float | None, decimals: int = 0, sign: str = "") -> str:
    if value is None or pd.isna(value):
        return "–"
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def _percent(share: float) -> str:
    return percent(share).replace(" %", "\N{NO-BREAK SPACE}%")


def _step_label(step: object) -> str:
    return "–" if pd.isna(step) else step_name(str(step))
