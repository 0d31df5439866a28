"""A rectangle in any CRS as west, south, east and north, also where it lies across 180°."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointXY,
    QgsProcessingContext,
    QgsProcessingException,
    QgsRectangle,
)

_STEPS = 72  # along each side
_WIDEST_STEP = 10  # degrees; a narrower gap in longitude lies between two samples of one belt


def in_degrees(
    box: QgsRectangle, crs: QgsCoordinateReferenceSystem, context: QgsProcessingContext
) -> tuple[float, float, float, float]:
    """The edges that enclose a rectangle. Across the date line, the east is over 180°."""
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    if crs == degrees or not crs.isValid():
        west, east = box.xMinimum(), box.xMaximum()
        south, north = box.yMinimum(), box.yMaximum()
    else:
        # QGIS's own bounds are the least and the greatest longitude: a belt, across 180°.
        points = _samples(box, QgsCoordinateTransform(crs, degrees, context.transformContext()))
        if not points:
            raise QgsProcessingException("The extent lies off the globe. Check its CRS.")
        west, east = _narrowest_span([point.x() for point in points])
        latitudes = [point.y() for point in points]
        back = QgsCoordinateTransform(degrees, crs, context.transformContext())
        for pole in (-90, 90):
            at = _transformed(back, 0, pole)
            if at is not None and box.contains(at):
                latitudes.append(pole)
        south, north = min(latitudes), max(latitudes)
    # A canvas can show more than the globe, and be panned round it.
    width = min(east - west, 360)
    west = -180 if width == 360 else (west + 180) % 360 - 180
    if west + width > 360:  # etmap's longitudes end there
        west, width = -180, 360
    return west, max(south, -90), west + width, min(north, 90)


def _samples(box: QgsRectangle, transform: QgsCoordinateTransform) -> list[QgsPointXY]:
    """Points all over a rectangle, transformed, less those that lie off the globe."""
    shares = [step / _STEPS for step in range(_STEPS + 1)]
    xs = [box.xMinimum() + share * box.width() for share in shares]
    ys = [box.yMinimum() + share * box.height() for share in shares]
    points = (_transformed(transform, x, y) for x in xs for y in ys)
    return [point for point in points if point is not None]


def _transformed(transform: QgsCoordinateTransform, x: float, y: float) -> QgsPointXY | None:
    try:
        point = transform.transform(QgsPointXY(x, y))
    except QgsCsException:
        return None
    return point if math.isfinite(point.x() + point.y()) else None


def _narrowest_span(longitudes: Sequence[float]) -> tuple[float, float]:
    """The west and the east of all of them: the circle, less the widest gap between two."""
    ordered = sorted(longitude % 360 for longitude in longitudes)
    ordered.append(ordered[0] + 360)
    after = max(range(1, len(ordered)), key=lambda at: ordered[at] - ordered[at - 1])
    if ordered[after] - ordered[after - 1] < _WIDEST_STEP:
        return -180, 180
    return ordered[after], ordered[after - 1] + 360
