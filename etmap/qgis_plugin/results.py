"""Results in the open project: loading them, and letting go of them while they are replaced."""

from __future__ import annotations

import hashlib
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from itertools import chain, count
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import (
    QgsDataProvider,
    QgsInterval,
    QgsLayerTreeGroup,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsPathResolver,
    QgsPrintLayout,
    QgsProcessingException,
    QgsProject,
    QgsProjectTimeSettings,
    QgsRasterLayer,
    QgsReadWriteContext,
    QgsTemporalNavigationObject,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument, QDomElement

from .layers import file_of
from .main_thread import in_main_thread
from .point import Point, point_layer

_MADE_FROM = "etmap/results"  # marks the groups, layers and layouts that were loaded here
_LAYER_ID = "etmap_layer_"  # how the ids in etmap's projects begin


def _on_project(function: Callable[..., Any]) -> Callable[..., Any]:
    """Run in the main thread and wait for it. Without a project there is nothing to do."""

    @wraps(function)
    def call(project: QgsProject | None, *arguments: Any) -> Any:
        if project is None:
            return None
        return in_main_thread(lambda: function(project, *arguments))

    return call


@contextmanager
def released(project: QgsProject | None, files: Collection[Path]) -> Iterator[None]:
    """Have the project's layers close these files for a time: Windows replaces no open file."""
    sources = _disconnect(project, files)
    try:
        yield
    finally:
        _connect(project, sources)


@_on_project
def _disconnect(project: QgsProject, files: Collection[Path]) -> dict[str, str]:
    layers = [layer for layer in project.mapLayers().values() if file_of(layer) in files]
    for layer in layers:
        if layer.isEditable():
            raise QgsProcessingException(f"Stop editing the layer {layer.name()} first.")
    sources = {layer.id(): layer.source() for layer in layers}
    for layer in layers:
        _set_source(layer, "")
    return sources


@_on_project
def _connect(project: QgsProject, sources: dict[str, str]) -> None:
    for identity, source in sources.items():
        if (layer := project.mapLayer(identity)) is not None:
            _set_source(layer, source)


def _set_source(layer: QgsMapLayer, source: str) -> None:
    options = QgsDataProvider.ProviderOptions()
    layer.setDataSource(source, layer.name(), layer.providerType(), options)
    layer.triggerRepaint()


@_on_project
def load_results(
    project: QgsProject,
    output: Path,
    files: Sequence[Path],
    main_raster: str = "",
    point: Point | None = None,
) -> None:
    """Show the tables, and the maps as their own project does, in the group for `output`."""
    group = _empty_group(project, output)
    layers = [_table(path) for path in files if path.suffix == ".csv" or path == output]
    if point:
        layers.insert(0, point_layer(point))
    if qgz := next((path for path in files if path.suffix == ".qgz"), None):
        _copy_project(project, qgz, group)
    else:
        layers += [QgsRasterLayer(str(path), path.stem) for path in files if path.suffix == ".tif"]
    _add(project, layers)
    for layer in layers:
        node = group.addLayer(layer)
        is_shown = isinstance(layer, QgsVectorLayer) or f"{layer.name()}.tif" == main_raster
        node.setItemVisibilityChecked(is_shown)
        node.setExpanded(is_shown)


def _table(path: Path) -> QgsVectorLayer:
    """A CSV file as a layer, of points if it has positions."""
    address = f"{path.as_uri()}?type=csv&"
    layer = QgsVectorLayer(address + "geomType=none", path.stem, "delimitedtext")
    if any(field.name() == "lon" and field.isNumeric() for field in layer.fields()):
        points = "xField=lon&yField=lat&crs=EPSG:4326"
        layer = QgsVectorLayer(address + points, path.stem, "delimitedtext")
        marker = {"color": "black", "outline_color": "white", "size": "2.4"}
        layer.renderer().setSymbol(QgsMarkerSymbol.createSimple(marker))
    return layer


def _empty_group(project: QgsProject, path: Path) -> QgsLayerTreeGroup:
    """The group for the results at `path`, cleared of those of an earlier run."""
    root = project.layerTreeRoot()
    for group in root.findGroups(True):
        if group.customProperty(_MADE_FROM) == str(path):
            # What the user has dragged into the group stays.
            layers = (node.layer() for node in group.findLayers())
            project.removeMapLayers(
                [
                    layer.id()
                    for layer in layers
                    if layer is not None and layer.customProperty(_MADE_FROM)
                ]
            )
            group.removeChildrenGroupWithoutLayers()
            return group
    group = root.insertGroup(0, f"etmap: {path.name}")
    group.setCustomProperty(_MADE_FROM, str(path))
    group.setCustomProperty("legend/title-style", "hidden")  # a folder's name heads no legend
    return group


def _copy_project(project: QgsProject, path: Path, group: QgsLayerTreeGroup) -> None:
    """Add another project's layers under `group`, and its layouts."""
    with zipfile.ZipFile(path) as archive:
        text = archive.read(f"{path.stem}.qgs")
    document = QDomDocument()
    prefix = _id_prefix(project, path)
    document.setContent(text.replace(_LAYER_ID.encode(), prefix.encode()))
    root, context = document.documentElement(), QgsReadWriteContext()
    context.setPathResolver(QgsPathResolver(str(path)))
    context.setProjectTranslator(project)
    layers = []
    for element in _children(root.firstChildElement("projectlayers")):
        layer = QgsRasterLayer() if element.attribute("type") == "raster" else QgsVectorLayer()
        layer.readLayerXml(element, context)
        layers.append(layer)
    _add(project, layers)
    group.readChildrenFromXml(root.firstChildElement("layer-tree-group"), context)
    group.resolveReferences(project)

    for element in _children(root.firstChildElement("Layouts")):
        layout = QgsPrintLayout(project)
        layout.readXml(element, document, context)
        for earlier in project.layoutManager().printLayouts():
            _bring_up_to_date(earlier, layout, prefix)
        _add_layout(project, layout, path.parent)
    clock = QgsProjectTimeSettings()
    clock.readXml(root.firstChildElement("ProjectTimeSettings"), context)
    _set_clock(clock)


def _id_prefix(project: QgsProject, path: Path) -> str:
    """Results that are loaded side by side need ids apart, and a second run those of the first."""
    prefix = _LAYER_ID + hashlib.sha256(bytes(path.parent)).hexdigest()[:16]
    while any(identity.startswith(prefix) for identity in project.mapLayers()):
        prefix += "_"  # the user has taken an earlier layer out of the group
    return prefix


def _bring_up_to_date(earlier: QgsPrintLayout, new: QgsPrintLayout, prefix: str) -> None:
    """A layout that the user has worked on draws the new maps, so it needs their captions."""
    legend = earlier.itemById("legend")
    if not isinstance(legend, QgsLayoutItemLegend):
        return
    rows = legend.model().rootGroup()
    stale = [node for node in rows.findLayers() if node.layerId().startswith(prefix)]
    if not stale:
        return
    if not legend.autoUpdateModel():  # or else these rows are the project's own
        for node in stale:
            node.parent().removeChildNode(node)
        for at, node in enumerate(new.itemById("legend").model().rootGroup().children()):
            rows.insertChildNode(at, node.clone())
    for name, sign_of_ours in {"subtitle": prefix, "source": "with etmap"}.items():
        label = earlier.itemById(name)
        if isinstance(label, QgsLayoutItemLabel) and sign_of_ours in label.text():
            label.setText(new.itemById(name).text())


def _add_layout(project: QgsProject, layout: QgsPrintLayout, folder: Path) -> None:
    """It replaces the layout of an earlier run, unless the user may have worked on that."""
    layouts = project.layoutManager()
    for earlier in layouts.printLayouts():
        # Qt's properties are not saved, and neither is the record of edits.
        if earlier.property(_MADE_FROM) == str(folder) and not earlier.undoStack().stack().count():
            layouts.removeLayout(earlier)
    name = f"etmap: {folder.name}"
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    layout.setName(next(name for name in names if layouts.layoutByName(name) is None))
    layout.setProperty(_MADE_FROM, str(folder))
    layout.undoStack().stack().clear()
    layouts.addLayout(layout)


def _set_clock(clock: QgsProjectTimeSettings) -> None:
    """Have the canvas step through the years or days of the results."""
    if utils.iface is None or clock.temporalRange().isInfinite():
        return
    controller = utils.iface.mapCanvas().temporalController()
    controller.setNavigationMode(QgsTemporalNavigationObject.NavigationMode.Animated)
    controller.setTemporalExtents(clock.temporalRange())
    controller.setFrameDuration(QgsInterval(clock.timeStep(), clock.timeStepUnit()))
    controller.rewindToStart()


def _add(project: QgsProject, layers: Sequence[QgsMapLayer]) -> None:
    for layer in layers:
        layer.setCustomProperty(_MADE_FROM, True)
    project.addMapLayers(layers, False)


def _children(parent: QDomElement) -> list[QDomElement]:
    nodes = parent.childNodes()
    return [nodes.at(number).toElement() for number in range(nodes.count())]
