"""The region that is mapped, its zones and its cells."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import field_validator, model_validator

from etmap.settings.base import REQUIRED, Geometry, InMemory, Settings, declare

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_NUMBERS = re.compile(rf"[\s(\[]*{_NUMBER}(?:[\s,;°]+{_NUMBER})+[\s)\]°]*")


@dataclass(frozen=True)
class Box:
    """Edges in degrees. `east` is always the larger, and passes 180 across the date line."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def parse(cls, text: str) -> "Box | None":
        """Read `-109,37,-102,41`. Text that is not a list of numbers gives None."""
        if not (edges := numbers_in(text)):
            return None
        if len(edges) != 4:
            raise ValueError("write four numbers, W,S,E,N, with a point as the decimal mark")
        west, south, east, north = edges
        if max(abs(south), abs(north)) > 90 or min(west, east) < -180 or max(west, east) > 360:
            raise ValueError(
                "write W,S,E,N in degrees: the longitude comes first, and a latitude is at most 90"
            )
        if south >= north or west == east:
            raise ValueError("in W,S,E,N the south must be below the north, and the sides apart")
        width = east - west if west < east else (east - west) % 360
        if west > east and not 0 < width <= 180:
            raise ValueError(
                "the west is east of the east. Swap the two or, for a box that crosses the date "
                f"line and is so wide, write the east as {east + 360:g}"
            )
        if width >= 360:
            return cls(-180.0, south, 180.0, north)
        turn = 360 * (west >= 180)
        return cls(west - turn, south, (east if west < east else west + width) - turn, north)

    @property
    def name(self) -> str:
        """For titles: `109°W to 102°W, 37°N to 41°N`."""
        east = self.east - 360 * (self.east > 180)
        sides = (f"{abs(lon):g}°{'EW'[lon < 0]}" for lon in (self.west, east))
        ends = (f"{abs(lat):g}°{'NS'[lat < 0]}" for lat in (self.south, self.north))
        return f"{' to '.join(sides)}, {' to '.join(ends)}"


def numbers_in(text: str) -> list[float]:
    """The numbers of a box or a point, or none if the text is anything else."""
    text = text.replace("−", "-")
    return list(map(float, re.findall(_NUMBER, text))) if _NUMBERS.fullmatch(text) else []


def readable_size(given: Any) -> str | None:
    """A cell size as text, once it is known to be one."""
    if given is None:
        return None
    Resolution.parse(str(given))
    return str(given)


def as_layer(given: Any) -> Any:
    """A shapely polygon, a list of them, or a dict of them by name, as a GeoDataFrame.

    Anything else comes back as it is.
    """
    names = None
    if isinstance(given, Mapping):
        names, shapes = {"name": list(map(str, given))}, list(given.values())
    else:
        shapes = list(given) if isinstance(given, list | tuple) else [given]
    if not shapes or any(isinstance(x, InMemory) or not isinstance(x, Geometry) for x in shapes):
        return given
    from geopandas import GeoDataFrame

    layer = GeoDataFrame(names, geometry=shapes)
    west, south, east, north = layer.total_bounds
    if max(abs(west), abs(east)) > 360 or max(abs(south), abs(north)) > 90:
        raise ValueError(
            "a shapely polygon must be in longitude and latitude, in that order. For any other "
            "CRS, give geopandas.GeoSeries([polygon], crs=...)"
        )
    return layer


_SIZE = re.compile(r"\s*(\d*[.,]?\d+(?:e[+-]?\d+)?)\s*(km|m|°|deg(?:rees?)?|)\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Resolution:
    """The side of a cell, in metres or in degrees."""

    size: float
    metric: bool

    @classmethod
    def parse(cls, text: str) -> "Resolution":
        """Read `0.01`, `1km` or `250m`."""
        match = _SIZE.fullmatch(text)
        # In 1,000m the comma could be either mark.
        if not match or re.match(r"[1-9]\d*,\d{3}$", match[1]):
            raise ValueError("it is neither degrees (0.01) nor a length (1km)")
        size, unit = float(match[1].replace(",", ".")), match[2].lower()
        if not 1e-9 <= size <= 1e9:
            raise ValueError("it must be above zero, and a size that a cell can have")
        if unit not in ("km", "m") and size > 10:
            raise ValueError(f"that means degrees. For metres, write {text}m")
        return cls(size * 1000 if unit == "km" else size, metric=unit in ("km", "m"))


class AreaSettings(Settings):
    """The region, its zones and its cells."""

    heading = "Region and cells"

    region: str | InMemory | Geometry = declare(
        REQUIRED,
        "A boundary file, a country or a province (Punjab, Pakistan), or a box in degrees.",
        metavar="FILE|COUNTRY|W,S,E,N",
        main=True,
    )
    resolution: str | None = declare(
        None, "Cell size, in degrees (0.01) or as 1km or 250m.", metavar="SIZE", main=True
    )
    crs: str | None = declare(None, "The maps' CRS, such as EPSG:32643.", metavar="CRS")
    where: str | None = declare(
        None, "Pick the region's features: name=Punjab, or SQL.", metavar="FILTER"
    )
    zones: str | InMemory | Geometry | None = declare(
        None, "Polygons to summarise in zones.csv, or the word provinces.", metavar="FILE"
    )
    zone_field: str | None = declare(None, "The field that names the zones.", metavar="FIELD")

    @field_validator("zones", mode="before")
    @classmethod
    def _shapes_as_layer(cls, given: Any) -> Any:
        return as_layer(given)

    @field_validator("region", mode="before")
    @classmethod
    def _readable_box(cls, given: Any) -> Any:
        given = as_layer(given)
        if isinstance(given, Collection) and not isinstance(given, str | InMemory):
            given = ",".join(map(str, given))
        if isinstance(given, str):
            Box.parse(given)
        return given

    _readable_size = field_validator("resolution", mode="before")(readable_size)

    @field_validator("crs", mode="before")
    @classmethod
    def _known_crs(cls, given: Any) -> str | None:
        if given is None:
            return None
        from pyproj import CRS
        from pyproj.exceptions import CRSError

        try:
            crs = CRS.from_user_input(str(given))
        except CRSError:
            raise ValueError("it is not known. Write it like EPSG:32643") from None
        if not (crs.is_geographic or crs.is_projected):
            raise ValueError("it is neither geographic nor projected")
        return str(given)

    @model_validator(mode="after")
    def _exact_cells(self) -> Self:
        if self.resolution and self.crs:
            from pyproj import CRS

            crs = CRS.from_user_input(self.crs)
            if Resolution.parse(self.resolution).metric == crs.is_geographic:
                unit, example = ("degrees", "0.01") if crs.is_geographic else ("lengths", "1km")
                raise ValueError(f"{crs.name} is in {unit}, so give a resolution such as {example}")
        return self
