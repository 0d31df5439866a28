"""A QGIS project that opens styled and zoomed wherever its folder is moved."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from pyproj import CRS

from etmap.export.qgis.geopackage import GEOPACKAGE
from etmap.export.qgis.style import document, raster_style, vector_style
from etmap.maps.layers import Kind, Layer
from etmap.maps.scales import Scale
from etmap.spatial.grid import WGS84, Grid

_MARGIN = 0.04  # of the map's longer side
_GROUPS: dict[Kind, str] = {
    "uncertainty": "How far to trust it",
    "distance": "How far to trust it",
    "step": "ET0 by {step}",
    "total": "ET0 totals",
}


def write_project(
    path: Path,
    *,
    grid: Grid,
    layers: Sequence[Layer],
    scales: Mapping[Kind, Scale],
    vectors: Sequence[str],
    step: str,
) -> None:
    """Write a `.qgz` with the first total showing, under groups that can be switched on."""
    tree, sources = Element("layer-tree-group"), Element("projectlayers")
    for name in vectors:
        source = f"./{GEOPACKAGE}|layername={name}"
        entry = _add_layer(tree, sources, name, name.capitalize(), source, WGS84, shown=True)
        entry.set("geometry", "Point" if name == "stations" else "Polygon")
        entry.append(vector_style(name))
    opening = "total" if "total" in scales else "step"
    groups: dict[str, Element] = {}
    for layer in sorted(layers, key=lambda layer: list(_GROUPS).index(layer.kind)):
        title = _GROUPS[layer.kind].format(step=step)
        if title not in groups:
            groups[title] = _add_group(tree, title, shown=layer.kind == opening)
        group, source = groups[title], f"./{layer.name}.tif"
        entry = _add_layer(
            group, sources, layer.name, layer.label, source, grid.crs, shown=not len(group)
        )
        # A project ignores the styles beside its rasters.
        entry.append(raster_style(scales[layer.kind]))
    project_crs = Element("projectCrs")
    project_crs.append(_reference_system(grid.crs))
    contents = document(project_crs, tree, _canvas(grid), sources, _properties())
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(f"{path.stem}.qgs"), contents, zipfile.ZIP_DEFLATED)


def _add_group(tree: Element, title: str, *, shown: bool) -> Element:
    """A group that shows one layer at a time."""
    exclusive = {"mutually-exclusive": "1", "mutually-exclusive-child": "0"}
    return SubElement(tree, "layer-tree-group", exclusive, name=title, **_state(shown))


def _add_layer(
    group: Element, sources: Element, name: str, label: str, source: str, crs: CRS, *, shown: bool
) -> Element:
    kind, provider = ("raster", "gdal") if source.endswith(".tif") else ("vector", "ogr")
    identity = f"etmap_layer_{name}"  # QGIS replaces an id of ten letters or fewer
    SubElement(
        group,
        "layer-tree-layer",
        {"id": identity, "name": label, "source": source, "providerKey": provider},
        **_state(shown),
    )
    entry = SubElement(sources, "maplayer", type=kind)
    for tag, text in {"id": identity, "datasource": source, "layername": label}.items():
        SubElement(entry, tag).text = text
    SubElement(entry, "srs").append(_reference_system(crs))
    SubElement(entry, "provider").text = provider
    return entry


def _state(shown: bool) -> dict[str, str]:
    return {"checked": "Qt::Checked" if shown else "Qt::Unchecked", "expanded": f"{shown:d}"}


def _reference_system(crs: CRS) -> Element:
    system = Element("spatialrefsys")
    SubElement(system, "wkt").text = crs.to_wkt()
    code = crs.to_json_dict().get("id")
    SubElement(system, "authid").text = f"{code['authority']}:{code['code']}" if code else ""
    return system


def _canvas(grid: Grid) -> Element:
    canvas = Element("mapcanvas", name="theMapCanvas")
    SubElement(canvas, "units").text = "degrees" if grid.crs.is_geographic else "meters"
    left, bottom, right, top = grid.bounds
    pad = _MARGIN * max(right - left, top - bottom)
    extent = SubElement(canvas, "extent")
    edges = {"xmin": left - pad, "ymin": bottom - pad, "xmax": right + pad, "ymax": top + pad}
    for tag, edge in edges.items():
        SubElement(extent, tag).text = str(edge)
    SubElement(canvas, "destinationsrs").append(_reference_system(grid.crs))
    return canvas


def _properties() -> Element:
    properties = Element("properties")
    SubElement(SubElement(properties, "Paths"), "Absolute", type="bool").text = "false"
    SubElement(SubElement(properties, "SpatialRefSys"), "ProjectionsEnabled", type="int").text = "1"
    return properties
