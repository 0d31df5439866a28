"""One offline HTML page that explains a set of maps to a client."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from etmap import __version__
from etmap.export.figures.canvas import save_figure
from etmap.export.figures.maps import MOST_CURVES, picture_names, seasonal_curves, single_map
from etmap.maps.layers import total_layer
from etmap.maps.stations.review import FAR_KM
from etmap.maps.summary import Summary
from etmap.maps.timeline import step_name
from etmap.maps.zone_table import column_name, peaks
from etmap.messages import percent
from etmap.quantities import DISTANCE

MOST_ROWS = 250  # of a table; the CSV files have them all


def write_report(summary: Summary, path: Path) -> None:
    """Write the page, with the PNGs that stand beside it, and its own, inside it."""
    job, quantity = summary.job, summary.job.source.quantity
    images = {
        "total" if series == job.total_series else "step": _data_address(
            path.with_name(name).read_bytes()
        )
        for series, name in picture_names(job).items()
    }
    images["curves"] = _embedded(seasonal_curves(summary))
    for kind, series in {"uncertainty": "uncertainty_annual", "distance": DISTANCE.name}.items():
        if series in summary.scales:
            images[kind] = _embedded(single_map(summary, series))
    pages = Environment(
        loader=PackageLoader("etmap.export.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": _number, "percent": _percent, "step_name": _step_label}
    doubt = [x[np.isfinite(x)] for x in summary.previews.of("uncertainty_annual").values()]
    sites = job.stations.sites if job.stations else pd.DataFrame(columns=["source", "method"])
    grid, total = job.area.grid, total_layer(quantity, job.source.timeline.spans[0])
    page = pages.get_template("maps.html.jinja").render(
        job=job,
        quantity=quantity,
        step=job.source.timeline.step,
        resolution=f"{grid.cell:g}°" if grid.crs.is_geographic else f"{grid.cell_km:g} km",
        column=column_name,
        images=images,
        zones=_zone_rows(summary),
        keys=list(summary.previews.of(quantity.name)),
        sites=sites,
        sources=sites["source"].value_counts().to_dict(),
        methods={part for text in sites["method"].unique() for part in text.split(", ")},
        typical_doubt=np.median(doubt[0]) if doubt and doubt[0].size else None,
        total_unit=total.unit,
        version=__version__,
        far_km=FAR_KM,
        most_rows=MOST_ROWS,
        most_curves=MOST_CURVES,
    )
    path.write_text(page, encoding="utf-8")


def _zone_rows(summary: Summary) -> list[dict[str, object]]:
    """Each zone's mean over the years, with the peak of that mean."""
    means, job, quantity = summary.zone_means, summary.job, summary.job.source.quantity
    if len(job.source.timeline.spans) > 1:
        # The mean of each year's lowest cell is lower than any cell of the mean map.
        for cells in summary.previews.of(job.total_series).values():
            extremes = [np.fmin.reduce(cells, axis=None), np.fmax.reduce(cells, axis=None)]
            means.loc[means.index[0], means.filter(regex="^annual_m(in|ax)_").columns] = extremes
    keys = list(summary.previews.of(quantity.name))
    rates = means[[column_name("mean", key, unit=quantity.unit) for key in keys]].to_numpy()
    return list(
        means.assign(**peaks(rates, keys, "step", quantity)).reset_index().to_dict("records")
    )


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
