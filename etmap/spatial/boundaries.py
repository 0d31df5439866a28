"""Reading a region from a vector file, a GeoDataFrame, a place's name or a box."""

import json
import re
import warnings
import zipfile
from collections import Counter
from dataclasses import astuple, dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from shapely.errors import ShapelyError
from shapely.geometry import shape

from etmap.arrays import Mask
from etmap.companions import plain_path, with_companions
from etmap.errors import Finding, InputError, did_you_mean, some_of
from etmap.messages import option
from etmap.settings.area import Box
from etmap.spatial.countries import Country, countries, find_country
from etmap.spatial.provinces import PROVINCES, Province, find_province, provinces_in
from etmap.spatial.region import Feature, Region

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pyproj import CRS

LAYER_MARK = "|layername="  # as QGIS writes a layer's source
_VECTOR_ENDINGS = {".shp", ".gpkg", ".geojson", ".kml", ".tab", ".mif", ".fgb"}
# FIELD=VALUE, quoted in any way. A bare value may have an apostrophe, as Murang'a does.
_SIMPLE_FILTER = re.compile(
    r"""\s*"?(?P<field>\w+)"?\s*==?\s*(?P<quote>['"]?)"""
    r"""(?P<value>(?:[^'"=<>]|\b'\b)+?)(?P=quote)\s*"""
)
_CONTROLS = re.compile(r"[\x00-\x1f]+")  # XML cannot hold them, and a title should not
_NAME_FIELD = re.compile("name|nom|zone|label|^adm\\d_[a-z]{2}$", re.IGNORECASE)

Boundary: TypeAlias = "str | Path | GeoDataFrame"


@dataclass(frozen=True)
class VectorLayer:
    """Features by row. `picked` marks those that an SQL filter chose, if there was one."""

    shapes: NDArray[Any]
    fields: pd.DataFrame
    crs: "CRS | None" = None
    picked: Mask | None = None
    other_layers: tuple[str, ...] = ()  # of the same file, passed over for having no polygons

    @classmethod
    def of(cls, table: "GeoDataFrame", origin: str) -> "VectorLayer":
        """The features of a GeoDataFrame or a GeoSeries."""
        if hasattr(table, "to_frame"):
            table = table.to_frame("geometry")
        if not hasattr(table, "geometry") or not hasattr(table, "crs"):
            raise InputError(f"{origin} has no geometry. A boundary needs polygons.")
        fields = pd.DataFrame(table.drop(columns=table.geometry.name))
        return cls(np.asarray(table.geometry.array), fields.reset_index(drop=True), table.crs)

    def __getitem__(self, rows: Mask) -> "VectorLayer":
        picked = None if self.picked is None else self.picked[rows]
        return replace(self, shapes=self.shapes[rows], fields=self.fields[rows], picked=picked)


def read_layer(path: Path, name: str | None, sql: str | None) -> VectorLayer:
    """All of a layer's features, even with a filter, as their names are chosen from them all."""
    if not (name or sql) and (layer := _plain_geojson(path)):
        return layer
    from pyogrio.errors import DataLayerError, DataSourceError

    # GDAL remarks on unclosed rings, measures and the like, which are repaired or dropped later.
    with warnings.catch_warnings(action="ignore"):
        try:
            with plain_path(path) as readable:
                dataset, chosen, others = _chosen_layer(readable, name, path)
                return replace(_read(dataset, chosen, sql, path), other_layers=others)
        except (DataSourceError, DataLayerError, ValueError, OSError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path}: cannot be read as a boundary. Give a GeoPackage, GeoJSON, KML, or a "
                f"shapefile with its .shx and .dbf beside it. ({str(error).split(';')[0]})"
            ) from error


def _plain_geojson(path: Path) -> VectorLayer | None:
    """A well-formed collection in longitude and latitude, or None for any other file.

    This shortcut spares a small map the loading of pyogrio, which loads geopandas too.
    """
    if path.suffix.lower() not in (".geojson", ".json"):
        return None
    try:
        collection = json.loads(path.read_bytes())
        if "CRS84" not in str(collection.get("crs", "CRS84")):
            return None
        features = collection["features"]
        shapes = np.array([shape(feature["geometry"]) for feature in features], dtype=object)
        rows = []
        for feature in features:
            row = {"id": feature["id"]} if "id" in feature else {}
            rows.append(row | (feature.get("properties") or {}))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ShapelyError):
        return None
    return VectorLayer(shapes, pd.DataFrame(rows, index=range(len(rows))))


def _chosen_layer(
    path: Path, name: str | None, shown: Path
) -> tuple[str, str | None, tuple[str, ...]]:
    """The data set and layer that is named, or the only one with polygons, and the other layers."""
    import pyogrio

    kinds = {
        (dataset, str(layer)): kind or "None"
        for dataset in _datasets(path)
        for layer, kind in pyogrio.list_layers(dataset)
        if name is None or layer.casefold() == name.casefold()
    }
    if name and not kinds:
        raise InputError(f"{shown} has no layer {name}.")

    def has_polygons(dataset: str, layer: str) -> bool:
        if not kinds[dataset, layer].startswith(("Unknown", "GeometryCollection")):
            return "Polygon" in kinds[dataset, layer]
        # KML's folders do not say what they hold.
        shapes = _read(dataset, layer, None, shown).shapes
        return bool((shapely.get_dimensions(shapes) == 2).any())

    layers = [key for key, kind in kinds.items() if kind != "None" and "Point" not in kind]
    if len(layers) > 1:
        layers = [key for key in layers if has_polygons(*key)] or layers
    if len(layers) > 1:
        raise InputError(
            f"{shown} has several layers ({some_of(layer for _, layer in layers)}). "
            f'Name one, as in "{shown}{LAYER_MARK}{layers[0][1]}".'
        )
    if not kinds:
        return str(path), None, ()
    chosen = layers[0] if layers else next(iter(kinds))
    # A layer of the kind None is a plain table, such as the styles that QGIS saves.
    others = tuple(key[1] for key, kind in kinds.items() if key != chosen and kind != "None")
    return *chosen, others


def _datasets(path: Path) -> list[str]:
    """The file itself, or the vector files in any folder of a zip."""
    if path.suffix.lower() != ".zip" or path.is_dir():
        return [str(path)]
    with zipfile.ZipFile(path) as archive:
        members = [PurePosixPath(name) for name in sorted(archive.namelist())]
    inside = [m for m in members if m.suffix.lower() in _VECTOR_ENDINGS and m.name[0] != "."]
    return [f"/vsizip/{{{path}}}/{member}" for member in inside] or [str(path)]


def _read(dataset: str, name: str | None, sql: str | None, shown: Path) -> VectorLayer:
    from pyogrio import read_dataframe
    from pyogrio.errors import DataLayerError

    how = {"layer": name, "on_invalid": "fix", "fid_as_index": bool(sql)}
    table = read_dataframe(dataset, **how)
    layer = VectorLayer.of(table, str(shown))
    if not sql:
        return layer
    try:
        picked = table.index.isin(read_dataframe(dataset, where=sql, **how).index)
    except (DataLayerError, ValueError) as error:
        raise InputError(
            f"{shown}: cannot apply {option('where', sql)}. Write FIELD=VALUE or "
            f"\"FIELD IN ('a', 'b')\", with one of the fields {some_of(layer.fields, 12)}."
        ) from error
    if not picked.any():
        raise InputError(f"{shown}: no feature matches {option('where', sql)}.")
    return replace(layer, picked=picked)


def read_region(source: Boundary, *, where: str | None = None, label: str | None = None) -> Region:
    """Read polygons, in longitude and latitude.

    Parameters
    ----------
    source : str, Path or GeoDataFrame
        A vector file in any CRS, a country or a province, or a box as W,S,E,N in degrees.
    where : str, optional
        Picks features, as FIELD=VALUE or in SQL.
    label : str, optional
        The field that names the features. The default is the one that best tells them apart.

    Returns
    -------
    Region
        Its `findings` name the chosen features that have no area, and those that were repaired.
    """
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
        raise InputError(
            f"{path}: no such boundary file, and no country or province of that name.{hint}"
        )
    sql = where if where and not _SIMPLE_FILTER.fullmatch(where) else None
    return _region(read_layer(path, layer, sql), path.stem, str(path), where=where, label=label)


def named_region(source: str | Path) -> Region | None:
    """The box, the country or the province that a text stands for, unless a file has that name."""
    if is_boundary_path(split_layer(source)[0]):
        return None
    if box := Box.parse(str(source)):
        return Region(box.name, (Feature(box.name, shapely.box(*astuple(box))),))
    if place := named_place(str(source)):
        return Region.from_features(place.name, [Feature(place.name, place.outline)])
    return None


def is_boundary_path(path: Path) -> bool:
    """Whether it is a file, or a folder of layers. A country's name beats a folder's."""
    if not path.is_dir():
        return path.is_file()
    has_layers = any(file.suffix.lower() in _VECTOR_ENDINGS for file in path.iterdir())
    return has_layers and not find_country(path.name)


def named_place(text: str) -> Country | Province | None:
    """The country, or else the province, of a name or a code."""
    if re.search(r"[/\\|]|\.[a-z]{3,}$", text, re.IGNORECASE):  # a path, which is quicker to tell
        return None
    return find_country(text) or find_province(text)


def read_zones(source: Boundary, region: Region, *, label: str | None) -> Region:
    """A region's zones: any boundary, or the word `provinces`."""
    zones = provinces_in(region) if means_provinces(source) else read_region(source, label=label)
    return zones.beside(region)


def means_provinces(source: object) -> bool:
    """Whether it is that word, and no boundary has that name."""
    is_word = isinstance(source, str) and source.lower() == PROVINCES
    return is_word and not is_boundary_path(Path(str(source)))


def split_layer(source: str | Path) -> tuple[Path, str | None]:
    """The file and the layer in `districts.gpkg|layername=north`."""
    path, _, layer = str(source).partition(LAYER_MARK)
    return Path(path), layer or None


def boundary_files(source: str | Path) -> list[Path]:
    """The files that hold a boundary: a shapefile's companions too, and none for a country."""
    path, _ = split_layer(source)
    if path.is_dir():
        if means_provinces(source) or named_region(source):
            return []
        return sorted(file for file in path.iterdir() if file.is_file())
    return with_companions(path) if path.is_file() else []


def _region(
    layer: VectorLayer, name: str, origin: str, *, where: str | None, label: str | None
) -> Region:
    names = np.array(_feature_names(layer.fields, origin, label), dtype=object)
    if where:
        chosen = _matches(layer.fields, origin, where) if layer.picked is None else layer.picked
        layer, names = layer[chosen], names[chosen]
        if not chosen.all():
            name = _selection_name(name, where, list(names))
    drawn = ~(shapely.is_missing(layer.shapes) | shapely.is_empty(layer.shapes))
    outlines = _in_degrees(layer[drawn], origin)
    features = [Feature(*pair) for pair in zip(names[drawn], outlines, strict=True)]
    region = Region.from_features(name, features) if features else None
    if region is None or not region.features:
        raise InputError(
            f"{origin} holds no polygons. A boundary needs areas, not points or lines."
        )
    if len(region.features) == 1 and not region.features[0].name.isdigit():
        name = region.features[0].name
    findings = _findings(layer, list(names), region, Path(origin).name)
    return Region(name, region.features, tuple(findings))


def _findings(layer: VectorLayer, names: list[str], region: Region, origin: str) -> list[Finding]:
    """Name the features that are not in the region, or not as they were drawn."""
    kept = {feature.name for feature in region.features}
    left_out, repaired = [], []
    for name, outline in zip(names, layer.shapes, strict=True):
        if name not in kept:
            left_out.append(f"{name} ({_why_no_area(outline)})")
        elif not outline.is_valid:
            repaired.append(name)
    findings = []
    if left_out:
        message = f"{origin}: these features have no area, and are left out: {some_of(left_out)}."
        findings.append(Finding("features-left-out", message))
    if repaired:
        message = f"{origin}: these outlines are invalid, and were repaired: {some_of(repaired)}."
        findings.append(Finding("features-repaired", message, "note"))
    if layer.other_layers:
        others = some_of(layer.other_layers)
        message = f"{origin}: these layers have no polygons, and are left out: {others}."
        findings.append(Finding("layers-left-out", message, "note"))
    return findings


def _why_no_area(outline: shapely.Geometry | None) -> str:
    if outline is None or outline.is_empty:
        return "no shape"
    return ("a point", "an open line", "a collapsed polygon")[shapely.get_dimensions(outline)]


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
    if field is None:
        return [str(number) for number in range(1, len(frame) + 1)]
    given = frame[field].astype("string").fillna("")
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
        if crs is None:
            cause = "has no CRS, and its coordinates are not longitude and latitude"
        else:
            cause = f"is marked as {crs.name}, which its coordinates do not fit"
        raise InputError(
            f"{origin} {cause}. "
            "Assign the right CRS in QGIS and save it again; a shapefile needs its .prj."
        )
    return list(outlines)
