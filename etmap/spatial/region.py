"""The area to map: named polygons in longitude and latitude, in one piece across the date line."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from etmap.arrays import Array
from etmap.errors import Finding
from etmap.spatial.places import wrap_longitude

Bounds = tuple[float, float, float, float]  # west, south, east, north


@dataclass(frozen=True)
class Feature:
    """One named polygon or set of polygons."""

    name: str
    outline: shapely.Geometry


@dataclass(frozen=True)
class Region:
    """Valid polygons whose longitudes run past 180 if that keeps them together.

    `findings` name what the boundary file held that was left out or repaired.
    """

    name: str
    features: tuple[Feature, ...]
    findings: tuple[Finding, ...] = field(default=(), compare=False)

    @classmethod
    def from_features(cls, name: str, features: Sequence[Feature]) -> "Region":
        """A region from polygons in longitude and latitude, repaired where they are invalid."""
        pieces = [_valid_polygons(feature.outline) for feature in features]
        west = _western_edge(np.concatenate(pieces))
        gathered = (
            Feature(feature.name, _gather(polygons, west))
            for feature, polygons in zip(features, pieces, strict=True)
            if len(polygons)
        )
        return cls(name, tuple(gathered))

    @cached_property
    def outline(self) -> shapely.Geometry:
        """All features as one geometry."""
        return shapely.union_all([feature.outline for feature in self.features])

    @property
    def bounds(self) -> Bounds:
        """West, south, east and north edges in degrees."""
        west, south, east, north = map(float, self.outline.bounds)
        return west, south, east, north

    def nearby_longitudes(self, lon: Array) -> Array:
        """Longitudes written on this region's side of the date line."""
        west, _, east, _ = self.bounds
        return wrap_longitude(lon, west=(west + east) / 2 - 180)

    def beside(self, other: "Region") -> "Region":
        """The same region with longitudes written as the other writes them."""
        west, _, east, _ = other.bounds
        moved = (
            Feature(part.name, _gather(shapely.get_parts(part.outline), (west + east) / 2 - 180))
            for part in self.features
        )
        return replace(self, features=tuple(moved))


def _valid_polygons(geometry: shapely.Geometry) -> Array:
    """The polygons in a geometry. Closed lines count, as CAD and GPS boundaries are drawn so."""
    parts = shapely.get_parts(shapely.get_parts(shapely.force_2d(geometry)))
    whole = [_across_date_line(part) for part in parts]
    areas = [part for part in whole if isinstance(part, shapely.Polygon)]
    if not areas:
        areas = [shapely.build_area(shapely.GeometryCollection(whole))]
    repaired = shapely.make_valid(areas, method="structure", keep_collapsed=False)
    polygons: Array = shapely.get_parts(repaired)
    return np.asarray(polygons[shapely.area(polygons) > 0])


def _across_date_line(part: shapely.Geometry) -> shapely.Geometry:
    """Read a step from 179 to -179 as two degrees east, but a box from -170 to 170 as it is."""
    lon, lat = shapely.get_coordinates(part).T
    if len(lon) and 179.99 < np.abs(lon).max() <= 180:
        part = shapely.transform(part, _onto_date_line)
    steps = np.abs(np.diff(lon))
    jumps = steps[(steps > 300) & (steps < 360)]
    if not len(jumps):
        return part
    across = shapely.transform(part, lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]]))
    if part.is_valid != across.is_valid:
        return part if part.is_valid else across
    # Either could be meant. It crosses if it is close to the line and is squarer that way.
    is_squarer = np.ptp(lat) ** 2 < np.ptp(lon % 360) * np.ptp(lon)
    return across if jumps.min() >= 350 and is_squarer else part


def _onto_date_line(xy: Array) -> Array:
    """Land that is cut at the date line often stops just short, which would leave a crack."""
    x = np.where(np.abs(xy[:, 0]) > 179.998, np.sign(xy[:, 0]) * 180, xy[:, 0])
    return np.column_stack([x, xy[:, 1]])


def _western_edge(polygons: Array) -> float:
    """A meridian in the widest stretch of longitude that no polygon covers."""
    if not len(polygons):
        return -180.0
    bounds = shapely.bounds(polygons)
    starts = wrap_longitude(bounds[:, 0])
    order = np.argsort(starts)
    reached = np.maximum.accumulate((starts + bounds[:, 2] - bounds[:, 0])[order])
    gaps = starts[order] - np.append(reached[-1] - 360, reached[:-1])
    widest = int(np.argmax(gaps))
    # A region that all but circles the globe is best left as maps usually show it.
    if gaps[widest] <= 30:
        return -180.0
    return float(starts[order][widest] - gaps[widest] / 2)


def _gather(polygons: Array, west: float) -> shapely.Geometry:
    """Join polygons after moving each by whole turns to lie east of a meridian."""
    starts = shapely.bounds(polygons)[:, 0]
    turns = np.round((wrap_longitude(starts, west=west) - starts) / 360)
    moved = [
        shapely.transform(polygon, lambda xy, turn=turn: xy + np.array([360 * turn, 0]))
        for polygon, turn in zip(polygons, turns, strict=True)
    ]
    return shapely.union_all(moved) if len(moved) > 1 else moved[0]
