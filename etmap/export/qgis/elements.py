"""Pieces of QGIS's XML. It draws faulty XML grey without a word, so all is built as a tree."""

import re
from datetime import date
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pyproj import CRS

QGIS_VERSION = "3.22.0"
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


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
    """The plugin knows ids by this beginning, and QGIS replaces one of ten letters or fewer."""
    return f"etmap_layer_{name}"
