"""A QGIS project that opens styled and zoomed wherever its folder is moved."""

import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from textwrap import fill
from xml.etree.ElementTree import Element

from pyproj import CRS

from etmap.export.qgis.elements import (
    document,
    element,
    layer_id,
    options,
    raster_style,
    reference_system,
)
from etmap.export.qgis.geopackage import GEOPACKAGE, vector_crs, vector_styles, write_geopackage
from etmap.export.qgis.layout import print_layout
from etmap.export.qgis.series import Series
from etmap.maps.job import MapJob
from etmap.maps.summary import Summary
from etmap.spatial.grid import Grid

_MARGIN = 0.04  # of the map's longer side
_LEGEND_LETTERS = 28  # in a line of a printed legend's title
_NO_TITLE = {"legend/title-style": "hidden"}


def qgis_writers(job: MapJob) -> dict[str, Callable[[Summary, Path], None]]:
    """What writes each of a job's files for QGIS."""
    stacks = {each.stack_file: each.write_stack for each in Series.all_of(job) if each.is_stacked}
    return {
        GEOPACKAGE: write_geopackage,
        **stacks,
        f"{job.source.quantity.name}.qgz": write_project,
    }


def write_project(summary: Summary, path: Path) -> None:
    """Write a `.qgz` that shows one map at a time, with a layout to print it."""
    job, grid, layers = summary.job, summary.job.area.grid, Element("projectlayers")
    every_series = Series.all_of(job)
    maps: list[Element] = []
    trust: list[Element] = []
    for series in every_series:
        node = _series_node(layers, series, summary)
        if series.layers[0].quantity.about_trust:
            trust.append(node)
        else:
            maps.append(node)
    if trust:
        maps.append(_group("How far to trust it", trust, only=trust[0]))
    shown = maps[0]
    if every_series[0].is_dated:
        maps = [*maps[1:], shown]  # its many rows would push the other maps out of sight
    all_maps = _group("Maps", maps, only=shown)
    for node in (all_maps, shown, next(shown.iter("layer-tree-layer"))):
        node.set("expanded", "1")  # down to its legend
    vectors = list(_vector_nodes(layers, job))
    tree = element("layer-tree-group", *vectors, all_maps)
    # The panel has the order of drawing, but a printed legend starts with what is mapped.
    legend = element("layer-tree-group", *all_maps.iter("layer-tree-layer"), *vectors)

    properties = element(
        "properties",
        element("Paths", element("Absolute", "false", type="bool")),
        element("SpatialRefSys", element("ProjectionsEnabled", "1", type="int")),
    )
    dated = [series for series in every_series if series.is_dated]
    parts = [element("title", job.title), reference_system("projectCrs", grid.crs), tree]
    parts += [
        _canvas(grid),
        layers,
        properties,
        element("Layouts", print_layout(summary, every_series, legend)),
    ]
    if dated:
        time_settings, controller = dated[0].clock()
        parts.append(time_settings)
        properties.append(controller)
    with zipfile.ZipFile(path, "w") as archive:
        name = zipfile.ZipInfo(f"{path.stem}.qgs")
        archive.writestr(name, document(*parts), zipfile.ZIP_DEFLATED)


def _vector_nodes(layers: Element, job: MapJob) -> Iterator[Element]:
    for name, style in vector_styles(job).items():
        source = f"{GEOPACKAGE}|layername={name}"
        node = _add_layer(layers, name, name.capitalize(), source, vector_crs(job), *style)
        layers[-1].set("geometry", "Point" if name == "stations" else "Polygon")
        layers[-1].set("labelsEnabled", "0" if name == "region" else "1")
        yield node


def _series_node(layers: Element, series: Series, summary: Summary) -> Element:
    """A series as one layer, or as a group of layers."""
    scale, crs = summary.scales[series.name], summary.job.area.grid.crs
    style = raster_style(scale)  # a project ignores the styles beside its rasters
    # The legend's first row names the band, which the layer's name says already.
    rows = ",".join(str(row + 1) for row in range(len(scale.classes)))

    def classes(title: str) -> dict[str, str]:
        return {"legend/node-order": rows, "legend/title-label": fill(title, _LEGEND_LETTERS)}

    if series.is_stacked:
        name, bands = series.layers[0].name, series.band_times()
        node = _add_layer(layers, name, series.title, series.stack_file, crs, style, bands)
        return _with_legend(node, classes(series.title))
    nodes: list[Element] = []
    for layer in series.layers:
        times = [series.layer_times(layer)] if series.is_dated else []
        node = _add_layer(layers, layer.name, layer.label, f"{layer.name}.tif", crs, style, *times)
        if not series.is_dated:
            legend = classes(layer.label)
        elif not nodes:
            legend = classes(series.title)
        else:  # dated layers are all switched on, and the first one's legend serves them all
            legend = _NO_TITLE | {"legend/node-order": "empty"}
        nodes.append(_with_legend(node, legend))
    if len(nodes) == 1:
        return nodes[0]
    return _group(series.title, nodes, only=None if series.is_dated else nodes[0])


def _group(title: str, nodes: list[Element], *, only: Element | None) -> Element:
    """With `only`, a group that shows one node at a time, and that one at first."""
    group = element("layer-tree-group", *nodes, name=title, checked="Qt::Checked", expanded=0)
    if only is not None:
        group.set("mutually-exclusive", "1")
        group.set("mutually-exclusive-child", str(nodes.index(only)))
        for node in nodes:
            node.set("checked", "Qt::Checked" if node is only else "Qt::Unchecked")
    return _with_legend(group, _NO_TITLE)


def _with_legend(node: Element, settings: dict[str, str]) -> Element:
    node.append(element("customproperties", options(**settings)))
    return node


def _add_layer(
    layers: Element, name: str, label: str, file: str, crs: CRS, *details: Element
) -> Element:
    """Add a layer to the project's list, and give its node for the layer tree."""
    kind, provider = ("vector", "ogr") if file.startswith(GEOPACKAGE) else ("raster", "gdal")
    facts = {"id": layer_id(name), "datasource": f"./{file}", "layername": label}
    texts = (element(tag, text) for tag, text in (facts | {"provider": provider}).items())
    layers.append(element("maplayer", *texts, reference_system("srs", crs), *details, type=kind))
    return element(
        "layer-tree-layer",
        id=layer_id(name),
        name=label,
        source=f"./{file}",
        providerKey=provider,
        checked="Qt::Checked",
        expanded=0,
    )


def _canvas(grid: Grid) -> Element:
    left, bottom, right, top = grid.bounds
    pad = _MARGIN * max(right - left, top - bottom)
    edges = {"xmin": left - pad, "ymin": bottom - pad, "xmax": right + pad, "ymax": top + pad}
    return element(
        "mapcanvas",
        element("units", "degrees" if grid.crs.is_geographic else "meters"),
        element("extent", *(element(tag, str(edge)) for tag, edge in edges.items())),
        reference_system("destinationsrs", grid.crs),
        name="theMapCanvas",
    )
