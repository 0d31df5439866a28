"""Reading a region from a vector file, a GeoDataFrame, a country's name or a box."""

import re
import warnings
from collections import Counter
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import shapely

from etmap.companions import with_companions
from etmap.errors import InputError, did_you_mean, some_of
from etmap.messages import option
from etmap.settings.box import Box
from etmap.spatial.countries import countries, find_country
from etmap.spatial.region import Feature, Region

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pandas import Index

Boundary: TypeAlias = "str | Path | GeoDataFrame"
LAYER_MARK = "|layername="  # as QGIS writes a layer's source
# FIELD=VALUE, quoted in any way. A bare value may have an apostrophe, as Murang'a does.
_SIMPLE_FILTER = re.compile(
    r"""\s*"?(?P<field>\w+)"?\s*==?\s*(?P<quote>['"]?)"""
    r"""(?P<value>(?:[^'"=<>]|\b'\b)+?)(?P=quote)\s*"""
)
_NAME_FIELD = re.compile("name|nom|zone|label|^adm\\d_[a-z]{2}$", re.IGNORECASE)


def read_region(source: Boundary, *, where: str | None = None, label: str | None = None) -> Region:
    """Read polygons. `where` picks features, and `label` is the field that names them."""
    if not isinstance(source, str | Path):
        table = source.to_frame("geometry") if hasattr(source, "to_frame") else source
        return _from_frame(table, "Region", "the boundary table", where=where or None, label=label)
    if named := named_region(source):
        if where:
            raise InputError(f"{option('where')} needs a boundary file, and {source} is none.")
        return named
    path, layer = split_layer(source)
    if not path.exists():
        hint = did_you_mean(path.name, (country.name for country in countries()))
        raise InputError(f"{path}: no such boundary file, and no country of that name.{hint}")
    sql = where if where and not _SIMPLE_FILTER.fullmatch(where) else None
    frame, selected = _read_file(path, layer, sql)
    return _from_frame(
        frame, path.stem, str(path), where=selected if sql else where or None, label=label
    )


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


def _read_file(path: Path, layer: str | None, sql: str | None) -> "tuple[GeoDataFrame, Index]":
    """All features, as only all can show which field names them, and the ids that `sql` picks."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    # GDAL remarks on unclosed rings and the like, all of which are repaired afterwards.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        try:
            layer = layer or _only_polygon_layer(path, dict(pyogrio.list_layers(path)))
            read = partial(pyogrio.read_dataframe, path, layer=layer, on_invalid="fix")
            frame = read(fid_as_index=bool(sql))
        except (DataSourceError, DataLayerError, ValueError) as error:
            raise InputError(
                f"{path}: cannot be read as a boundary. Give a GeoPackage, GeoJSON, KML, or a "
                f"shapefile with its .shx and .dbf beside it. ({str(error).split(';')[0]})"
            ) from error
        try:
            selected = read(where=sql, fid_as_index=True).index if sql else frame.index
        except (DataLayerError, ValueError) as error:
            fields = some_of((field for field in frame if field != "geometry"), 12)
            raise InputError(
                f"{path}: cannot apply {option('where', sql)}. Write FIELD=VALUE or "
                f"\"FIELD IN ('a', 'b')\", with one of the fields {fields}."
            ) from error
    if sql and selected.empty:
        raise InputError(f"{path}: no feature matches {option('where', sql)}.")
    return frame, selected


def _only_polygon_layer(path: Path, kinds: dict[str, str | None]) -> str | None:
    layers = [name for name, kind in kinds.items() if kind and "Point" not in kind]
    layers = [name for name in layers if "Polygon" in str(kinds[name])] or layers
    if len(layers) > 1:
        raise InputError(
            f"{path} has several layers ({some_of(layers)}). "
            f'Name one, as in "{path}{LAYER_MARK}{layers[0]}".'
        )
    return layers[0] if layers else None


def _from_frame(
    frame: "GeoDataFrame", name: str, origin: str, *, where: "str | Index | None", label: str | None
) -> Region:
    if not hasattr(frame, "geometry") or not hasattr(frame, "columns"):
        raise InputError(f"{origin} has no geometry. A boundary needs polygons.")
    frame = frame[~(shapely.is_missing(frame.geometry.array) | frame.geometry.is_empty)]
    ids, frame = frame.index, frame.reset_index(drop=True)
    names = np.array(_feature_names(frame, origin, label), dtype=object)
    if where is not None:
        chosen = _matches(frame, origin, where) if isinstance(where, str) else ids.isin(where)
        frame, names = frame[chosen], names[chosen]
        name = name if chosen.all() else _selection_name(name, where, list(names))
    features = [Feature(*pair) for pair in zip(names, _in_degrees(frame, origin), strict=True)]
    region = Region.from_features(name, features) if features else None
    if region is None or not region.features:
        raise InputError(
            f"{origin} holds no polygons. A boundary needs areas, not points or lines."
        )
    lone = len(region.features) == 1 and not region.features[0].name.isdigit()
    return Region(region.features[0].name, region.features) if lone else region


def _selection_name(whole: str, where: object, names: list[str]) -> str:
    """A title for some of a file's features, which must not pass for all of them."""
    simple = _SIMPLE_FILTER.fullmatch(where) if isinstance(where, str) else None
    if simple and not simple["value"].isdigit():
        return simple["value"]
    return " and ".join(names) if len(names) == 2 else f"{len(names)} areas of {whole}"


def _matches(frame: "GeoDataFrame", origin: str, where: str) -> "np.ndarray":
    simple = _SIMPLE_FILTER.fullmatch(where)
    if not simple:
        raise InputError(f"{origin}: write where as FIELD=VALUE, or filter the table yourself.")
    values = frame[_field(frame, origin, simple["field"])].astype(str).dropna()
    texts = values.str.strip().str.removesuffix(".0").str.casefold()
    chosen = frame.index.isin(texts.index[texts == simple["value"].removesuffix(".0").casefold()])
    if not chosen.any():
        hint = did_you_mean(simple["value"], values) or f" It has {some_of(values.unique())}."
        raise InputError(f"{origin}: no feature matches {option('where', where)}.{hint}")
    return np.asarray(chosen)


def _field(frame: "GeoDataFrame", origin: str, wanted: str) -> str:
    fields = [str(column) for column in frame.columns if column != frame.geometry.name]
    for field in sorted(fields, key=lambda field: field != wanted):
        if field.casefold() == wanted.casefold():
            return field
    raise InputError(f"{origin} has no field {wanted}. Its fields are {some_of(fields, 12)}.")


def _naming_field(frame: "GeoDataFrame") -> str | None:
    """The text field that best tells features apart, favouring one that is called a name."""

    def merit(field: str) -> int:
        distinct = len({value for value in frame[field] if isinstance(value, str) and value})
        return distinct * (2 if _NAME_FIELD.search(str(field)) else 1)

    return max(filter(merit, frame.columns), key=merit, default=None)


def _feature_names(frame: "GeoDataFrame", origin: str, label: str | None) -> list[str]:
    """A distinct name for each feature, or its number where it has none."""
    field = _field(frame, origin, label) if label else _naming_field(frame)
    given = [""] * len(frame) if field is None else frame[field].astype(str).fillna("")
    names = [text.strip() or str(number) for number, text in enumerate(given, start=1)]
    # The first of a name is numbered too, or an islet could pass for its whole province.
    counts, seen = Counter(name.casefold() for name in names), Counter[str]()
    for index, name in enumerate(names):
        seen[name.casefold()] += 1
        if counts[name.casefold()] > 1:
            names[index] = f"{name} ({seen[name.casefold()]})"
    return names


def _in_degrees(frame: "GeoDataFrame", origin: str) -> list[shapely.Geometry]:
    from pyproj.exceptions import ProjError

    outlines = frame.geometry
    if len(frame) and frame.crs is not None and frame.crs != "EPSG:4326":
        west, south, east, north = frame.total_bounds
        # Long straight edges bend when reprojected, so they need points along them.
        step = max(east - west, north - south, 1e-6) / 200
        try:
            outlines = outlines.make_valid().segmentize(step).to_crs(4326)
        except ProjError as error:
            raise InputError(
                f"{origin}: its CRS, {frame.crs.name}, is not tied to the Earth. Assign the "
                "right one in QGIS and save the layer again."
            ) from error
    lon, lat = shapely.get_coordinates(outlines.array).T
    if not ((np.abs(lon) <= 360.001).all() and (np.abs(lat) <= 90.001).all()):
        cause = (
            "has no CRS, and its coordinates are not longitude and latitude"
            if frame.crs is None
            else f"is marked as {frame.crs.name}, which its coordinates do not fit"
        )
        raise InputError(
            f"{origin} {cause}. "
            "Assign the right CRS in QGIS and save it again; a shapefile needs its .prj."
        )
    return list(outlines)
