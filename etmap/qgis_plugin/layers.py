"""Layers of the project as files that etmap can read."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
)


def as_file(value: Any, context: QgsProcessingContext) -> str:
    """A file with what `value` stands for. Other text, such as `wmo`, is left for etmap."""
    if isinstance(value, (str, os.PathLike)):
        value = os.fspath(value)
        # Not through QGIS, which reads an untidy table less well than etmap does.
        if os.path.exists(value):  # noqa: PTH110 (Path's raises on a long layer address)
            return str(Path(value).absolute())
    is_part = isinstance(value, QgsProcessingFeatureSourceDefinition)
    layer = value.source.valueAsString(context.expressionContext())[0] if is_part else value
    if not isinstance(layer, QgsMapLayer):
        name, layer = str(layer), QgsProcessingUtils.mapLayerFromString(str(layer), context)
        if layer is None:
            return name
    path = file_of(layer)
    if isinstance(layer, QgsVectorLayer):
        if is_part or path is None or not _is_as_on_disk(layer):
            return _saved(value if is_part else layer, layer.name(), context)
    elif path is None:
        raise QgsProcessingException(f"The layer {layer.name()} is not a file. Export it first.")
    return str(path)


def file_of(layer: QgsMapLayer) -> Path | None:
    """The file that a layer reads, if it reads one."""
    path = _address(layer).get("path")
    return Path(path).resolve() if path and os.path.isfile(path) else None  # noqa: PTH113


def _address(layer: QgsMapLayer) -> dict[str, Any]:
    return dict(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()))


def _is_as_on_disk(layer: QgsVectorLayer) -> bool:
    """Whether the layer shows its whole file and nothing else."""
    provider = layer.dataProvider()
    return (
        # Where a text file has points, only QGIS knows which columns and CRS were chosen.
        (provider.name() == "ogr" or not layer.isSpatial())
        and len(provider.subLayers()) <= 1
        and "|" not in layer.source()
        and not (layer.isModified() or layer.subsetString())
        and layer.fields().names() == provider.fields().names()
        and (layer.crs() == provider.crs() or not layer.isSpatial())
    )


def _saved(features: Any, name: str, context: QgsProcessingContext) -> str:
    """A temporary GeoPackage, named after the layer because etmap's messages name the file."""
    source = QgsProcessingUtils.variantToSource(features, context)
    stem = re.sub(r"[^\w -]", "_", name)[:60].strip() or "layer"
    path = str(Path(QgsProcessingUtils.generateTempFilename("layer")).with_name(f"{stem}.gpkg"))
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", "layer"
    options.layerOptions = ["FID=etmap_fid"]  # a merged layer's own fid repeats
    writer = QgsVectorFileWriter.create(
        path,
        source.fields(),
        source.wkbType(),
        source.sourceCrs(),
        context.transformContext(),
        options,
    )
    # etmap mends a polygon that crosses itself; Processing would stop, or leave it out.
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    written = [writer.addFeature(one) for one in source.getFeatures(QgsFeatureRequest(), unchecked)]
    problem = writer.errorMessage()
    del writer  # the only way to close the file
    if not written:
        raise QgsProcessingException(f"The layer {name} has no features, or none is selected.")
    if not all(written):
        raise QgsProcessingException(f"Cannot hand the layer {name} to etmap: {problem}")
    return path
