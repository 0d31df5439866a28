"""Reading a region from a vector file, a GeoDataFrame, a country's name or a box."""

import re
from collections import Counter
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
import shapely

from etmap.companions import with_companions
from etmap.errors import InputError, did_you_mean, some_of
from etmap.messages import option
from etmap.settings.box import Box
from etmap.spatial.countries import countries, find_country
from etmap.spatial.places import Mask
from etmap.spatial.region import Feature, Region
from etmap.spatial.vector_files import LAYER_MARK, VectorLayer, read_layer

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

Boundary: TypeAlias = "str | Path | GeoDataFrame"
# FIELD=VALUE, quoted in any way. A bare value may have an apostrophe, as Murang'a does.
_SIMPLE_FILTER = re.compile(
    r"""\s*"?(?P<field>\w+)"?\s*==?\s*(?P<quote>['"]?)"""
    r"""(?P<value>(?:[^'"=<>]|\b'\b)+?)(?P=quote)\s*"""
)
_CONTROLS = re.compile(r"[\x00-\x1f]+")  # XML cannot hold them, and a title should not
_NAME_FIELD = re.compile("name|nom|zone|label|^adm\\d_[a-z]{2}$", re.IGNORECASE)


def read_region(source: Boundary, *, where: str | None = None, label: str | None = None) -> Region:
    """Read polygons. `where` picks features, and `label` is the field that names them."""
    if not isinstance(source, str | Path):
        origin = "the boundary table"
        return _region(VectorLayer.of(source, origin), "Region", origin, where=where, label=label)
    if named := named_region(source):
        if where:
            raise InputError(f"{option('where')} needs a boundary file, and {source} is none.")
        return named
    path, layer = split_layer(source)
    if not path.exists():
        hint = did_you_mean(path.name, (country.name for country in countries()))
        raise InputError(f"{path}: no such boundary file, and no country of that name.{hint}")
    sql = where if where and not _SIMPLE_FILTER.fullmatch(where) else None
    return _region(read_layer(path, layer, sql), path.stem, str(path), where=where, label=label)


def named_region(source: str | Path) -> Region | None:
    """The box or the country that a text stands for, unless a file has that name."""
    if split_layer(source)[0].is_file():
        return None
    if box := Box.parse(str(source)):
        return Region(box.name, (Feature(box.name, shapely.box(*astuple(box))),))
    if country := find_country(str(source)):
        return Region.from_features(country.name, [Feature(country.name, country.outline)])
    return None


def split_layer(source: str | Path) -> tuple[Path, str | None]:
    """The file and the layer in `districts.gpkg|layername=north`."""
    path, _, layer = str(source).partition(LAYER_MARK)
    return Path(path), layer or None


def boundary_files(source: str | Path) -> list[Path]:
    """The files that hold a boundary: a shapefile's companions too, and none for a country."""
    path, _ = split_layer(source)
    if path.is_dir():
        return [] if find_country(str(source)) else sorted(p for p in path.iterdir() if p.is_file())
    return with_companions(path) if path.is_file() else []


def _region(
    layer: VectorLayer, name: str, origin: str, *, where: str | None, label: str | None
) -> Region:
    layer = layer[~(shapely.is_missing(layer.shapes) | shapely.is_empty(layer.shapes))]
    names = np.array(_feature_names(layer.fields, origin, label), dtype=object)
    if where:
        chosen = _matches(layer.fields, origin, where) if layer.picked is None else layer.picked
        layer, names = layer[chosen], names[chosen]
        name = name if chosen.all() else _selection_name(name, where, list(names))
    features = [Feature(*pair) for pair in zip(names, _in_degrees(layer, origin), strict=True)]
    region = Region.from_features(name, features) if features else None
    if region is None or not region.features:
        raise InputError(
            f"{origin} holds no polygons. A boundary needs areas, not points or lines."
        )
    lone = len(region.features) == 1 and not region.features[0].name.isdigit()
    return Region(region.features[0].name, region.features) if lone else region


def _selection_name(whole: str, where: str, names: list[str]) -> str:
    """A title for some of a file's features, which must not pass for all of them."""
    simple = _SIMPLE_FILTER.fullmatch(where)
    if simple and not simple["value"].isdigit():
        return simple["value"]
    return " and ".join(names) if len(names) == 2 else f"{len(names)} areas of {whole}"


def _matches(frame: pd.DataFrame, origin: str, where: str) -> Mask:
    simple = _SIMPLE_FILTER.fullmatch(where)
    if not simple:
        raise InputError(f"{origin}: write where as FIELD=VALUE, or filter the table yourself.")
    values = frame[_field(frame, origin, simple["field"])].dropna().astype(str)
    texts = values.str.strip().str.removesuffix(".0").str.casefold()
    chosen = frame.index.isin(texts.index[texts == simple["value"].removesuffix(".0").casefold()])
    if not chosen.any():
        hint = did_you_mean(simple["value"], values) or f" It has {some_of(values.unique())}."
        raise InputError(f"{origin}: no feature matches {option('where', where)}.{hint}")
    return np.asarray(chosen)


def _field(frame: pd.DataFrame, origin: str, wanted: str) -> str:
    fields = [str(column) for column in frame.columns]
    for field in sorted(fields, key=lambda field: field != wanted):
        if field.casefold() == wanted.casefold():
            return field
    raise InputError(f"{origin} has no field {wanted}. Its fields are {some_of(fields, 12)}.")


def _naming_field(frame: pd.DataFrame) -> str | None:
    """The text field that best tells features apart, favouring one that is called a name."""

    def merit(field: str) -> int:
        distinct = len({value for value in frame[field] if isinstance(value, str) and value})
        return distinct * (2 if _NAME_FIELD.search(str(field)) else 1)

    return max(filter(merit, frame.columns), key=merit, default=None)


def _feature_names(frame: pd.DataFrame, origin: str, label: str | None) -> list[str]:
    """A distinct name for each feature, or its number where it has none."""
    field = _field(frame, origin, label) if label else _naming_field(frame)
    given = [""] * len(frame) if field is None else frame[field].astype("string").fillna("")
    names = [
        _CONTROLS.sub(" ", text).strip() or str(number)
        for number, text in enumerate(given, start=1)
    ]
    # The first of a name is numbered too, or an islet could pass for its whole province.
    counts, seen = Counter(name.casefold() for name in names), Counter[str]()
    for index, name in enumerate(names):
        seen[name.casefold()] += 1
        if counts[name.casefold()] > 1:
            names[index] = f"{name} ({seen[name.casefold()]})"
    return names


def _in_degrees(layer: VectorLayer, origin: str) -> list[shapely.Geometry]:
    outlines, crs = layer.shapes, layer.crs
    if len(outlines) and crs is not None and crs != "EPSG:4326":
        from pyproj import Transformer
        from pyproj.exceptions import ProjError

        west, south, east, north = shapely.total_bounds(outlines)
        # Long straight edges bend when reprojected, so they need points along them.
        step = max(east - west, north - south, 1e-6) / 200
        try:
            to_degrees = Transformer.from_crs(crs, 4326, always_xy=True).transform
        except ProjError as error:
            raise InputError(
                f"{origin}: its CRS, {crs.name}, is not tied to the Earth. Assign the "
                "right one in QGIS and save the layer again."
            ) from error
        dense = shapely.segmentize(shapely.make_valid(outlines), step)
        outlines = shapely.transform(dense, to_degrees, interleaved=False)
    lon, lat = shapely.get_coordinates(outlines).T
    if not ((np.abs(lon) <= 360.001).all() and (np.abs(lat) <= 90.001).all()):
        cause = (
            "has no CRS, and its coordinates are not longitude and latitude"
            if crs is None
            else f"is marked as {crs.name}, which its coordinates do not fit"
        )
        raise InputError(
            f"{origin} {cause}. "
            "Assign the right CRS in QGIS and save it again; a shapefile needs its .prj."
        )
    return list(outlines)
