"""The point that was clicked on the map, as a layer with its results."""

from __future__ import annotations

import csv
import json
import math
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from qgis.core import (
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)

# A rain-fed crop has no duty, and of several zones at one point the last is their total.
_LABEL = """if(
    "peak_duty_l_s_ha" > 0 AND $id = maximum($id),
    format_number("peak_duty_l_s_ha", 2) || ' l/s/ha',
    ''
)"""


class Point(NamedTuple):
    """A position in degrees, and the tables of its results."""

    lon: float
    lat: float
    peaks: Path | None
    seasons: Path | None
    balance: Path | None  # only a study with a soil has one


def point_layer(point: Point) -> QgsVectorLayer:
    """The point with its peak duty, its yearly need, and each crop's need and any yield loss."""
    zones = {row["zone"]: row for row in _rows(point.peaks)}
    for season in _rows(point.seasons):
        zones[season["zone"]][f"{season['crop']}: irrigation_mm"] = season["irrigation_mm"]
    for (zone, crop), loss in _mean_yield_losses(point.balance).items():
        zones[zone][f"{crop}: mean_yield_loss_percent"] = loss
    geometry = {"type": "Point", "coordinates": [point.lon, point.lat]}
    features = [{"type": "Feature", "geometry": geometry, "properties": x} for x in zones.values()]
    # The text itself is the layer's source, so that a saved project keeps it, as it would not
    # keep a layer in memory. QGIS would cut a source at a `|`, and take slashes for a path's.
    text = json.dumps({"type": "FeatureCollection", "features": features})
    layer = QgsVectorLayer(text.replace("|", " ").replace("/", " "), "Point", "ogr")
    marker = {"color": "#d7301f", "outline_color": "white", "size": "3.2"}
    layer.renderer().setSymbol(QgsMarkerSymbol.createSimple(marker))
    layer.setLabeling(_labels())
    layer.setLabelsEnabled(True)
    return layer


def _mean_yield_losses(balance: Path | None) -> dict[tuple[str, str], float]:
    """Over the seasons, by zone and crop."""
    losses: dict[tuple[str, str], list[float]] = {}
    for season in _rows(balance):
        if (loss := season["yield_loss_percent"]) is not None:
            losses.setdefault((season["zone"], season["crop"]), []).append(loss)
    return {key: round(fmean(each), 1) for key, each in losses.items()}


def _labels() -> QgsVectorLayerSimpleLabeling:
    look, settings = QgsTextFormat(), QgsPalLayerSettings()
    look.buffer().setEnabled(True)
    settings.setFormat(look)
    settings.fieldName, settings.isExpression, settings.dist = _LABEL, True, 2
    return QgsVectorLayerSimpleLabeling(settings)


def _rows(path: Path | None) -> list[dict[str, Any]]:
    if path is None:
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            {name: text if name in ("zone", "crop") else _value(text) for name, text in row.items()}
            for row in csv.DictReader(file)
        ]


def _value(text: str) -> float | str | None:
    try:
        number = float(text)
    except ValueError:
        return text or None
    return number if math.isfinite(number) else None
