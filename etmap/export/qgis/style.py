"""QGIS styles. QGIS draws faulty XML grey without a word, so all of it is built as a tree."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from etmap.maps.scales import Scale

QGIS_VERSION = "3.22.0"
# Each source of a station's ET0, with its marker's shape and fill.
STATION_MARKERS = {
    "measured": ("circle", "#000000"),
    "given": ("diamond", "#000000"),
    "partly estimated": ("square", "#bbbbbb"),
    "estimated": ("triangle", "#ffffff"),
}


def document(*parts: Element) -> bytes:
    """A style or project file that holds these parts."""
    root = Element("qgis", version=QGIS_VERSION)
    root.extend(parts)
    indent(root, " ")
    return bytes(tostring(root, encoding="utf-8"))


def raster_style(scale: Scale) -> Element:
    """A continuous colour ramp whose legend shows its limits and unit."""
    low, high = f"{scale.low:g}", f"{scale.high:g}"
    pipe = Element("pipe")
    renderer = SubElement(
        pipe,
        "rasterrenderer",
        type="singlebandpseudocolor",
        band="1",
        opacity="1",
        classificationMin=low,
        classificationMax=high,
    )
    shader = SubElement(
        SubElement(renderer, "rastershader"),
        "colorrampshader",
        colorRampType="INTERPOLATED",
        minimumValue=low,
        maximumValue=high,
    )
    stops = [(i / (len(scale.colours) - 1), colour) for i, colour in enumerate(scale.colours)]
    inner = ":".join(f"{share:g};{_rgba(colour)}" for share, colour in stops[1:-1])
    ramp = {"color1": _rgba(scale.colours[0]), "color2": _rgba(scale.colours[-1]), "stops": inner}
    _options(SubElement(shader, "colorramp", type="gradient", name="[source]"), ramp)
    for share, colour in stops:
        value = f"{scale.low + share * (scale.high - scale.low):g}"
        SubElement(shader, "item", value=value, color=colour, alpha="255", label=value)
    SubElement(
        shader,
        "rampLegendSettings",
        suffix=f" {scale.unit}",
        useContinuousLegend="1",
        orientation="2",
        direction="0",
    )
    return pipe


def vector_style(layer: str) -> Element:
    """The style of a layer in `stations.gpkg`: markers for the stations, outlines for the rest."""
    if layer != "stations":
        renderer = Element("renderer-v2", type="singleSymbol")
        width = "0.4" if layer == "region" else "0.2"
        outline = {"style": "no", "outline_color": _rgba("#000000"), "outline_width": width}
        _symbol(SubElement(renderer, "symbols"), "0", "fill", "SimpleFill", outline)
        return renderer
    renderer = Element("renderer-v2", type="categorizedSymbol", attr="source")
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for number, (source, (shape, fill)) in enumerate(STATION_MARKERS.items()):
        name = str(number)
        SubElement(categories, "category", value=source, label=source, symbol=name, render="true")
        edge = _rgba("#ffffff" if fill == "#000000" else "#000000")
        marker = {"name": shape, "color": _rgba(fill), "outline_color": edge, "size": "2.4"}
        _symbol(symbols, name, "marker", "SimpleMarker", marker)
    return renderer


def _symbol(symbols: Element, name: str, kind: str, shape: str, options: Mapping[str, str]) -> None:
    symbol = SubElement(symbols, "symbol", type=kind, name=name, alpha="1")
    _options(SubElement(symbol, "layer", {"class": shape, "enabled": "1"}), options)


def _options(parent: Element, options: Mapping[str, str]) -> None:
    block = SubElement(parent, "Option", type="Map")
    for name, value in options.items():
        SubElement(block, "Option", type="QString", name=name, value=value)


def _rgba(colour: str) -> str:
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), 255]))
