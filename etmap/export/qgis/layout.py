"""The print layout: an A4 page with whichever map is switched on. Lengths are in millimetres."""

import base64
import math
import re
import uuid
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import shapely
from pyproj import CRS, Transformer

from etmap.export.qgis.elements import element, layer_id, moment, options, reference_system
from etmap.export.qgis.series import FIRST_TO_STEP_BANDS, Series
from etmap.maps.area import Area
from etmap.maps.captions import cautions, named_truly, source_line, subtitle
from etmap.maps.job import MapJob
from etmap.maps.summary import Summary
from etmap.messages import sentence
from etmap.spatial.grid import WGS84

_MARGIN, _TITLE_HEIGHT, _SOURCE_HEIGHT, _LEGEND_WIDTH = 12, 17, 14, 54
_PAGES = ((297, 210), (210, 297))
_COORDINATES = 4  # the room for them, to the left of the map and below it
_MOST_GRID_LINES = 7
_WIDEST_PROJECTED = 100  # degrees; a wider map stays in longitude and latitude
# QGIS's numbers for the kinds of item.
_PAGE, _MAP, _PICTURE, _LABEL, _LEGEND, _SCALE_BAR = 65638, 65639, 65640, 65641, 65642, 65646
_NORTH_ARROW = (
    b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 40" stroke="#000">'
    b'<path d="M7 10V1l6 9V1M10 13l7 26-7-7z" fill="none"/><path d="M10 13 3 39l7-7z"/></svg>'
)


class _Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def print_layout(summary: Summary, every_series: Sequence[Series], legend: Element) -> Element:
    """A page with a title, map, legend, scale bar, north arrow and a line on source and method.

    `legend` is a layer tree. Those of its layers that are switched on are listed, in its order.
    """
    job = summary.job
    crs, (left, bottom, right, top) = _view(job.area)

    def units_per_mm(page: tuple[int, int]) -> float:
        frame = _map_frame(*page)
        return max((right - left) / frame.width, (top - bottom) / frame.height)

    width, height = min(_PAGES, key=units_per_mm)  # the way up that shows the region larger
    inner, frame = width - 2 * _MARGIN, _map_frame(width, height)
    beside, foot = frame.left + frame.width + 3, frame.top + frame.height
    # The extent has the frame's shape, with a little room around the region.
    per_mm = 0.53 * units_per_mm((width, height))
    x, y = (left + right) / 2, (bottom + top) / 2
    dx, dy = per_mm * frame.width, per_mm * frame.height
    extent = element("Extent", xmin=x - dx, xmax=x + dx, ymin=y - dy, ymax=y + dy)
    grid = _coordinate_grid(job.area, frame)
    the_map = _item(_MAP, "map", frame, extent, reference_system("crs", crs), grid, frame="true")
    said = cautions(summary)
    if job.featured:
        said.pop("flat", None)  # that is about another map than the one on the page
    source = " ".join([*said.values(), source_line(job)])
    below = _Box(_MARGIN, foot + _COORDINATES + 2, inner, _SOURCE_HEIGHT)
    title_size = min(16, round(4.2 * inner / len(job.title), 1))  # a long one still fits its line
    items = [
        the_map,
        _label(
            "title", _as_text(job.title), _Box(_MARGIN, _MARGIN, inner, 9), title_size, bold=True
        ),
        _label("subtitle", _subtitle(job, every_series), _Box(_MARGIN, _MARGIN + 9, inner, 7), 11),
        _label("source", _as_text(source), below, 7.5),
        _legend(_Box(beside, frame.top, _LEGEND_WIDTH - 3, 100), legend),
        _scale_bar(_Box(beside, foot - 10, 40, 10)),
        _north_arrow(_Box(beside + 1, foot - 28, 8, 16)),
    ]
    if dated := next((series for series in every_series if series.is_dated), None):
        first_day = dated.layers[0].start
        assert first_day
        the_map.set("isTemporal", "1")
        the_map.set("temporalRangeBegin", moment(first_day))
        the_map.set("temporalRangeEnd", moment(first_day, "12:00:00"))
    for depth, item in enumerate(items, start=1):
        item.set("zValue", str(depth))
    page = element("PageCollection", _item(_PAGE, "page", _Box(0, 0, width, height)))
    return element("Layout", page, *items, name="Map", units="mm", printResolution=300)


def _map_frame(page_width: float, page_height: float) -> _Box:
    left, top = _MARGIN + _COORDINATES, _MARGIN + _TITLE_HEIGHT
    right = page_width - _MARGIN - _LEGEND_WIDTH
    bottom = page_height - _MARGIN - _SOURCE_HEIGHT - _COORDINATES
    return _Box(left, top, right - left, bottom - top)


def _coordinate_grid(area: Area, frame: _Box) -> Element:
    """Faint meridians and parallels at round degrees, with their numbers outside the frame."""
    west, south, east, north = area.region.bounds
    narrowing = math.cos(math.radians((south + north) / 2))  # of a degree of longitude
    per_mm = max((east - west) * narrowing / frame.width, (north - south) / frame.height)
    least = per_mm * max(frame.width, frame.height) / _MOST_GRID_LINES
    lon_step, lat_step = _round_degrees(least / narrowing), _round_degrees(least)
    line = options(line_color="90,90,90,110", line_width=0.1, line_width_unit="MM")
    symbol = element("symbol", element("layer", line, **{"class": "SimpleLine"}), type="line")
    return element(
        "ComposerMapGrid",
        element("lineStyle", symbol),
        *reference_system("crs", WGS84),
        element("text-style", fontSize=7, fontWeight=50, fontSizeUnit="Point"),
        name="Degrees",
        uuid=_uuid("grid"),
        show=1,
        intervalX=lon_step,
        intervalY=lat_step,
        showAnnotation=1,
        annotationFormat=3,  # decimal, with the hemisphere's letter
        annotationPrecision=max(0, -math.floor(math.log10(lat_step))),
        frameAnnotationDistance=1,
        leftAnnotationDisplay=1,  # latitudes
        leftAnnotationPosition=1,  # outside
        leftAnnotationDirection=1,  # upright
        bottomAnnotationDisplay=2,  # longitudes
        bottomAnnotationPosition=1,
        topAnnotationDisplay=3,  # none
        rightAnnotationDisplay=3,
    )


def _round_degrees(least: float) -> float:
    """The smallest round step of at least so many degrees. Each divides 180."""
    small = [round(digit * 10.0**power, 4) for power in range(-4, 1) for digit in (1, 2, 5)]
    return next((step for step in (*small, 10, 20, 30) if step >= least), 60)


def _view(area: Area) -> tuple[CRS, Sequence[float]]:
    """A CRS in which one scale bar holds in all directions, and the region's bounds in it."""
    crs, (west, south, east, north) = area.grid.crs, area.region.bounds
    if not crs.is_geographic or east - west > _WIDEST_PROJECTED:
        return crs, area.grid.bounds
    centre = f"+lat_0={(south + north) / 2:.1f} +lon_0={(west + east) / 2:.1f}"
    definition = f"+proj=laea {centre} +datum=WGS84 +units=m"
    if east > 180:
        definition += " +over"  # so that cells beyond 180° are still found
    crs = CRS.from_proj4(definition)
    lon, lat = shapely.get_coordinates(area.region.outline.segmentize(0.5)).T
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    return crs, (x.min(), y.min(), x.max(), y.max())


def _subtitle(job: MapJob, every_series: Sequence[Series]) -> str:
    """An expression that says what the map shows and for when, whichever layer is switched on."""
    facts, cases = "item_variables('map')", []
    for series in every_series:
        text = _quoted(subtitle(job, series.name))
        if series.is_dated:
            what = _quoted(sentence(named_truly(job, f"{series.layers[0].quantity.meaning}, ")))
            text = f"{what} || format_date({facts}['map_start_time'], '{series.date_format}')"
            if series.is_stacked:
                text = f"if(@qgis_version_no < {FIRST_TO_STEP_BANDS}, '', {text})"
        # The layers of a dated series are switched on together.
        layers = series.layers[:1] if series.is_dated else series.layers
        ids = ", ".join(_quoted(layer_id(layer.name)) for layer in layers)
        cases.append(f"WHEN array_intersect({facts}['map_layer_ids'], array({ids})) THEN {text}")
    return f"[% CASE {' '.join(cases)} END %]"


def _quoted(text: str) -> str:
    """Text inside an expression, which `%]` would end."""
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("%]", "%' || ']") + "'"


def _as_text(text: str) -> str:
    """Keep QGIS from taking part of a user's title for an expression."""
    return re.sub(r"\[(?=%)|\$(?=CURRENT_DATE)", r"[% '\g<0>' %]", text)


def _label(name: str, text: str, box: _Box, size: float, *, bold: bool = False) -> Element:
    font = _font("LabelFont", size, bold=bold)
    return _item(_LABEL, name, box, font, labelText=text, marginX=0, marginY=0, valign=32)


def _legend(box: _Box, layers: Element) -> Element:
    styles = element(
        "styles",
        element("style", _font("styleFont", 9, bold=True), name="subgroup", marginTop=3),
        element("style", _font("styleFont", 8), name="symbol", marginTop=1),
        element("style", _font("styleFont", 8), name="symbolLabel", marginTop=1, marginLeft=2),
    )
    return _item(
        _LEGEND,
        "legend",
        box,
        styles,
        layers,
        map_uuid=_uuid("map"),
        legendFilterByMap=1,
        resizeToContents=1,
        boxSpace=0,
        symbolWidth=7,
        symbolHeight=4,
        rasterBorder=0,
    )


def _scale_bar(box: _Box) -> Element:
    return _item(
        _SCALE_BAR,
        "scale bar",
        box,
        element("text-style", fontSize=8, fontWeight=50, fontSizeUnit="Point"),
        mapUuid=_uuid("map"),
        style="Single Box",
        unitType="km",
        unitLabel="km",
        numMapUnitsPerScaleBarUnit=1,
        numSegments=2,
        numSegmentsLeft=0,
        segmentSizeMode=1,  # round lengths that fit between these widths
        minBarWidth=15,
        maxBarWidth=38,
        height=1.5,
        labelBarSpace=1.5,
    )


def _north_arrow(box: _Box) -> Element:
    picture = f"base64:{base64.b64encode(_NORTH_ARROW).decode()}"
    true_north = {"mapUuid": _uuid("map"), "northMode": 1}
    return _item(_PICTURE, "north arrow", box, file=picture, mode=0, resizeMode=0, **true_north)


def _item(kind: int, name: str, box: _Box, *parts: Element, **details: object) -> Element:
    place = {"position": f"{box.left},{box.top},mm", "size": f"{box.width},{box.height},mm"}
    identity = {"type": kind, "id": name, "uuid": _uuid(name)}
    look = {"visibility": 1, "background": "false", "outlineWidthM": "0.2,mm"}
    return element("LayoutItem", *parts, **identity, **place, **look, **details)


def _font(tag: str, size: float, *, bold: bool = False) -> Element:
    # This form needs a family, and every QGIS reads it. Without Arial, a similar font is used.
    return element(tag, description=f"Arial,{size},-1,5,{75 if bold else 50},0,0,0,0,0", style="")


def _uuid(name: str) -> str:
    return f"{{{uuid.uuid5(uuid.NAMESPACE_OID, name)}}}"
