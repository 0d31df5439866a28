"""A QGIS project that opens styled and zoomed wherever its folder is moved."""

import zipfile
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from pyproj import CRS

from etmap.export.qgis.geopackage import GEOPACKAGE, vector_layers
from etmap.export.qgis.style import document, raster_style, vector_style
from etmap.maps.summary import Summary
from etmap.spatial.grid import WGS84, Grid

_MARGIN = 0.04  # of the map's longer side


def write_project(summary: Summary, path: Path) -> None:
    """Write a `.qgz` with the first total showing, under groups that can be switched on."""
    job, grid = summary.job, summary.job.area.grid
    tree, sources = Element("layer-tree-group"), Element("projectlayers")
    for name in vector_layers(job):
        source = f"./{GEOPACKAGE}|layername={name}"
        entry = _add_layer(tree, sources, name, name.capitalize(), source, WGS84, shown=True)
        entry.set("geometry", "Point" if name == "stations" else "Polygon")
        entry.append(vector_style(name))
    opening = job.total_series if job.total_series in job.series else job.source.quantity.name
    groups: dict[str, Element] = {}
    for layer in sorted(
        job.layers, key=lambda layer: ("single", "step", "total").index(layer.kind)
    ):
        label = layer.quantity.label
        title = {"step": f"{label} by {job.source.timeline.step}", "total": f"{label} totals"}.get(
            layer.kind, label if layer.quantity.zonal else "How far to trust it"
        )
        if title not in groups:
            groups[title] = _add_group(tree, title, shown=layer.series == opening)
        group, source = groups[title], f"./{layer.name}.tif"
        entry = _add_layer(
            group, sources, layer.name, layer.label, source, grid.crs, shown=not len(group)
        )
        # A project ignores the styles beside its rasters.
        entry.append(raster_style(summary.scales[layer.series]))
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
