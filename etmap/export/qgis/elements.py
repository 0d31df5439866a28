"""QGIS's XML: common elements, and the styles of rasters, stations and zones.

QGIS reports no error in faulty XML and only draws the layer grey, so all is built as a tree.
"""

import re
from collections.abc import Collection
from datetime import date
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pyproj import CRS

from etmap.maps.scales import Scale

QGIS_VERSION = "3.22.0"
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_BLACK, _WHITE = "#000000", "#ffffff"
# Each source of a station's ET0, with its marker's shape and fill.
STATION_MARKERS = {
    "measured": ("circle", _BLACK),
    "given": ("diamond", _BLACK),
    "partly estimated": ("square", "#bbbbbb"),
    "estimated": ("triangle", _WHITE),
}


def document(*parts: Element) -> bytes:
    """A style or project file that holds these parts."""
    root = element("qgis", *parts, version=QGIS_VERSION)
    if root.find("labeling") is not None:
        root.set("labelsEnabled", "1")
    indent(root, " ")
    return _NOT_IN_XML.sub(b" ", tostring(root, encoding="utf-8", xml_declaration=False))


def element(tag: str, /, *contents: Element | str, **attributes: object) -> Element:
    """An element with its children or its text."""
    made = Element(tag, {name: str(value) for name, value in attributes.items()})
    for part in contents:
        if isinstance(part, str):
            made.text = part
        else:
            made.append(part)
    return made


def options(**values: object) -> Element:
    """The settings of a symbol, a ramp or a node of the layer tree."""
    block = Element("Option", type="Map")
    for name, value in values.items():
        SubElement(block, "Option", type="QString", name=name, value=str(value))
    return block


def reference_system(tag: str, crs: CRS) -> Element:
    """A CRS under `tag`. Its code alone would not be enough."""
    code = crs.to_json_dict().get("id")
    authid = element("authid", f"{code['authority']}:{code['code']}" if code else "")
    return element(tag, element("spatialrefsys", element("wkt", crs.to_wkt()), authid))


def rgba(colour: str) -> str:
    """`#ff0000` as `255,0,0,255`."""
    return ",".join(map(str, [*bytes.fromhex(colour[1:]), 255]))


def moment(day: date, time: str = "00:00:00") -> str:
    """A time of a day in UTC, which QGIS's clock runs on."""
    return f"{day}T{time}Z"


def layer_id(name: str) -> str:
    """A layer's id. The plugin looks for this prefix, and QGIS would replace a short id."""
    return f"etmap_layer_{name}"


def raster_style(scale: Scale) -> Element:
    """Classes of colour, each labelled with its limits and unit."""
    stops = [f"{n / (len(scale.colours) - 1):g};{rgba(c)}" for n, c in enumerate(scale.colours)]
    ends = {"color1": rgba(scale.colours[0]), "color2": rgba(scale.colours[-1])}
    low, high = scale.low, scale.high
    shader = element(
        "colorrampshader",
        # Without the ramp, the Symbology panel would show another.
        element(
            "colorramp",
            options(**ends, stops=":".join(stops[1:-1])),
            type="gradient",
            name="[source]",
        ),
        *(
            element("item", value=each.upper, color=each.colour, alpha=255, label=each.label)
            for each in scale.classes
        ),
        element("rampLegendSettings", suffix=f" {scale.unit}", useContinuousLegend=0),
        colorRampType="DISCRETE",
        minimumValue=low,
        maximumValue=high,
    )
    renderer = element(
        "rasterrenderer",
        element("rastershader", shader),
        type="singlebandpseudocolor",
        band=1,
        opacity=1,
        classificationMin=low,
        classificationMax=high,
    )
    return element("pipe", renderer)


def station_style(sources: Collection[str]) -> list[Element]:
    """A marker for each of these sources of ET0, and the stations' names."""
    categories, symbols = Element("categories"), Element("symbols")
    for number, (source, (shape, fill)) in enumerate(STATION_MARKERS.items()):
        if source in sources:
            label = f"ET0 {source}"
            categories.append(
                element("category", value=source, label=label, symbol=number, render="true")
            )
            edge = rgba(_WHITE if fill == _BLACK else _BLACK)
            marker = options(name=shape, color=rgba(fill), outline_color=edge, size=2)
            symbols.append(_symbol("marker", marker, number))
    renderer = element("renderer-v2", categories, symbols, type="categorizedSymbol", attr="source")
    around_the_marker = element("placement", placement=6, dist=0.3, offsetType=1, priority=3)
    name = "coalesce(nullif(name, ''), station)"
    return [renderer, _labels(name, around_the_marker, fontSize=6.5, fontWeight=50)]


def area_style(*, is_zone: bool) -> list[Element]:
    """An outline. Zones have a thinner one than the region, and their names."""
    outline = options(style="no", outline_color=rgba(_BLACK), outline_width=0.2 if is_zone else 0.4)
    symbols = element("symbols", _symbol("fill", outline))
    renderer = element("renderer-v2", symbols, type="singleSymbol")
    level_inside = element("placement", placement=4, priority=8)
    names = _labels("name", level_inside, fontSize=9, fontWeight=75, namedStyle="Bold")
    return [renderer, names] if is_zone else [renderer]


def _symbol(kind: str, settings: Element, number: int = 0) -> Element:
    layer = element("layer", settings, enabled=1, **{"class": f"Simple{kind.capitalize()}"})
    return element("symbol", layer, type=kind, name=number, alpha=1)


def _labels(expression: str, placement: Element, **font: object) -> Element:
    halo = element(
        "text-buffer",
        bufferDraw=1,
        bufferSize=0.6,
        bufferSizeUnits="MM",
        bufferColor=rgba(_WHITE),
        bufferOpacity=0.8,
        bufferJoinStyle=128,
    )
    text = element(
        "text-style",
        halo,
        fieldName=expression,
        isExpression=1,
        fontSizeUnit="Point",
        textColor=rgba(_BLACK),
        textOpacity=1,
        **font,
    )
    # More names would hide the map. The others appear as one zooms in.
    rendering = element("rendering", drawLabels=1, obstacle=0, limitNumLabels=1, maxNumLabels=100)
    return element("labeling", element("settings", text, placement, rendering), type="simple")
