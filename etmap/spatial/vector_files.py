"""The shapes and fields of a boundary file, as they are stored."""

import json
import warnings
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from shapely.errors import ShapelyError
from shapely.geometry import shape

from etmap.companions import plain_path
from etmap.errors import InputError, some_of
from etmap.messages import option
from etmap.spatial.places import Mask

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from pyproj import CRS

LAYER_MARK = "|layername="  # as QGIS writes a layer's source
_VECTOR_ENDINGS = {".shp", ".gpkg", ".geojson", ".kml", ".tab", ".mif", ".fgb"}


@dataclass(frozen=True)
class VectorLayer:
    """Features by row. `picked` marks those that an SQL filter chose, if there was one."""

    shapes: NDArray[Any]
    fields: pd.DataFrame
    crs: "CRS | None" = None
    picked: Mask | None = None

    @classmethod
    def of(cls, table: "GeoDataFrame", origin: str) -> "VectorLayer":
        """The features of a GeoDataFrame or a GeoSeries."""
        table = table.to_frame("geometry") if hasattr(table, "to_frame") else table
        if not hasattr(table, "geometry") or not hasattr(table, "crs"):
            raise InputError(f"{origin} has no geometry. A boundary needs polygons.")
        fields = pd.DataFrame(table.drop(columns=table.geometry.name))
        return cls(np.asarray(table.geometry.array), fields.reset_index(drop=True), table.crs)

    def __getitem__(self, rows: Mask) -> "VectorLayer":
        picked = None if self.picked is None else self.picked[rows]
        return VectorLayer(self.shapes[rows], self.fields[rows], self.crs, picked)


def read_layer(path: Path, name: str | None, sql: str | None) -> VectorLayer:
    """All of a layer's features, as only all can show which field names them."""
    if not (name or sql) and (layer := _plain_geojson(path)):
        return layer
    from pyogrio.errors import DataLayerError, DataSourceError

    # GDAL remarks on unclosed rings, measures and the like, which are repaired or dropped later.
    with warnings.catch_warnings(action="ignore"):
        try:
            with plain_path(path) as readable:
                return _read(*_chosen_layer(readable, name, path), sql, path)
        except (DataSourceError, DataLayerError, ValueError, OSError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path}: cannot be read as a boundary. Give a GeoPackage, GeoJSON, KML, or a "
                f"shapefile with its .shx and .dbf beside it. ({str(error).split(';')[0]})"
            ) from error


def _plain_geojson(path: Path) -> VectorLayer | None:
    """A well-formed collection in longitude and latitude, which needs no GDAL and no geopandas."""
    if path.suffix.lower() not in (".geojson", ".json"):
        return None
    try:
        collection = json.loads(path.read_bytes())
        if "CRS84" not in str(collection.get("crs", "CRS84")):
            return None
        features = collection["features"]
        shapes = np.array([shape(feature["geometry"]) for feature in features], dtype=object)
        rows = [
            ({"id": each["id"]} if "id" in each else {}) | (each.get("properties") or {})
            for each in features
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, ShapelyError):
        return None
    return VectorLayer(shapes, pd.DataFrame(rows, index=range(len(rows))))


def _chosen_layer(path: Path, name: str | None, shown: Path) -> tuple[str, str | None]:
    """The data set and the layer to read: the one that is named, or the only one with polygons."""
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
        shapes = pyogrio.read_dataframe(dataset, layer=layer, columns=[], on_invalid="fix").geometry
        return bool((shapely.get_dimensions(shapes.array) == 2).any())

    layers = [key for key, kind in kinds.items() if kind != "None" and "Point" not in kind]
    if len(layers) > 1:
        layers = [key for key in layers if has_polygons(*key)] or layers
    if len(layers) > 1:
        raise InputError(
            f"{shown} has several layers ({some_of(layer for _, layer in layers)}). "
            f'Name one, as in "{shown}{LAYER_MARK}{layers[0][1]}".'
        )
    return next(iter([*layers, *kinds]), (str(path), None))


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
