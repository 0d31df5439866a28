"""The user's own places, from a table or as typed, or their polygons."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from etmap.errors import Finding, InputError, SettingsError, some_of
from etmap.messages import option
from etmap.records.site_lists import read_places
from etmap.settings.base import InMemory
from etmap.settings.interpolating import is_typed_place
from etmap.settings.mapping import SourceSettings
from etmap.settings.reading import TableOptions
from etmap.spatial.boundaries import read_layer, split_layer
from etmap.spatial.countries import countries
from etmap.spatial.elevation import SUSPECT_GAP_M, Dem
from etmap.spatial.places import wrap_longitude
from etmap.workflow.stations import is_word

_LAYERS = (".gpkg", ".shp", ".geojson", ".kml", ".kmz", ".fgb", ".gdb", ".mif")
_LAYERS_OR_TABLES = (".zip", ".json", ".tab")
_UPLAND_M = 200.0
_COAST_DEGREES = 0.08  # by which the bundled coastline may be out


def holds_polygons(at: str | InMemory) -> bool:
    """Whether `at` stands for areas. A file that also has a layer of points stands for those."""
    if not isinstance(at, str):
        shapes = at.geometry.array if hasattr(at, "geometry") and hasattr(at, "crs") else []
        return _any_of_dimension(shapes, 2)
    path, name = split_layer(at)
    ending = path.suffix.lower()
    if ending not in (*_LAYERS, *_LAYERS_OR_TABLES) or not path.exists():
        return False
    try:
        layer = read_layer(path, name, None)
    except InputError:
        if ending in _LAYERS_OR_TABLES or _has_point_layer(path):
            return False
        raise
    others = (read_layer(path, other, None).shapes for other in layer.other_layers)
    has_points = any(_any_of_dimension(shapes, 0) for shapes in others)
    return _any_of_dimension(layer.shapes, 2) and not has_points


def _any_of_dimension(shapes: Any, dimension: int) -> bool:
    return bool((shapely.get_dimensions(np.asarray(shapes, object)) == dimension).any())


def _has_point_layer(path: Path) -> bool:
    import pyogrio

    try:
        return any("Point" in str(kind) for _, kind in pyogrio.list_layers(path))
    except pyogrio.errors.DataSourceError:
        return False


def places_at(
    at: str | InMemory, settings: SourceSettings, dem: Dem
) -> tuple[pd.DataFrame, list[Finding]]:
    """`station`, `name`, `lat`, `lon` and `elevation`, from a table or from `LAT,LON`.

    `elevation_source` is ``given``, or ``dem`` for a place that states no height.
    """
    is_only_file = all(is_word(source, "world") for source in settings.stations)
    if isinstance(at, str) and is_typed_place(at):
        sites, findings = read_places(_typed(at), TableOptions())
    else:
        sites, findings = read_places(at, settings, alone=is_only_file)
    ground = dem.sample(lon=sites["lon"].to_numpy(float), lat=sites["lat"].to_numpy(float))
    stated = sites["elevation"].astype(float)
    # Phones and map exports write 0 for a height that they do not know.
    stated = stated.mask((stated == 0) & (ground > _UPLAND_M))
    sites["elevation"] = stated.fillna(pd.Series(ground))
    sites["elevation_source"] = np.where(stated.isna(), "dem", "given")
    findings += _at_sea(sites[ground == 0])
    if settings.interpolator != "idw":
        findings += _odd_heights(sites.assign(ground=ground))
    return sites, findings


def _typed(at: str) -> pd.DataFrame:
    parts = _parts(at.strip())
    if len(parts) not in (2, 3):
        raise SettingsError(f"{option('at', at)}: write LAT,LON or LAT,LON,ELEVATION.")
    if re.search("[EWO]", parts[0], re.IGNORECASE):
        parts[:2] = parts[1::-1]
    place = dict(zip(("lat", "lon", "elevation"), parts, strict=False))
    return pd.DataFrame([place | {"name": ", ".join(parts[:2])}])


def _parts(at: str) -> list[str]:
    """Cut at the separators, or else at the hemispheres, as an angle may have spaces in it."""
    at = re.sub(r"(?<=[°'′]\d\d),(?=\d+['′\"″])", ".", at)  # a decimal comma in 53,5'
    if separator := next((mark for mark in ";," if mark in at), None):
        return [part.strip() for part in at.split(separator)]
    if len(re.findall("[NSEWO]", at.upper())) != 2:
        return at.split()
    if at[0].isalpha():
        # The height follows the last mark of an angle, or the only number of a plain one.
        at = re.sub(r"(?i)(['\"′″]|[NSEWO] ?\d+\.\d+°?) +(?=[-\d.]+m?$)", r"\1,", at)
        return [part.strip() for part in re.split(r"(?i),|(?=[NSEWO])", at) if part.strip()]
    return [part.strip() for part in re.split(r"(?i)(?<=[NSEWO])", at) if part.strip()]


def _at_sea(sites: pd.DataFrame) -> list[Finding]:
    """An island may be too small for the bundled outlines, so this is no error."""
    if sites.empty:
        return []
    points = shapely.points(
        wrap_longitude(sites["lon"].to_numpy(float)), sites["lat"].to_numpy(float)
    )
    land = shapely.STRtree([country.outline for country in countries()])
    is_near = np.isin(np.arange(len(points)), land.query(points, "dwithin", _COAST_DEGREES)[0])
    names = some_of(sites["name"][~is_near])
    message = (
        f"These places are in the sea, or on a very small island: {names}. The latitude comes "
        "first, and south and west are negative."
    )
    return [Finding("place-at-sea", message, "serious")] if names else []


def _odd_heights(sites: pd.DataFrame) -> list[Finding]:
    odd = sites[(sites["elevation"] - sites["ground"]).abs() > SUSPECT_GAP_M]
    wording = "{} ({:,.0f} m against {:,.0f} m)".format
    names = some_of(map(wording, odd["name"], odd["elevation"], odd["ground"]))
    message = f"These places' elevations are far from the DEM's: {names}. Are they in feet?"
    return [Finding("place-elevation", message)] if len(odd) else []
