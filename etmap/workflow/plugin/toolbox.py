"""The plugin's tools, with dialogs made from the options' declarations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from etmap.crops.catalogue import catalogue
from etmap.messages import field_label
from etmap.settings.area import AreaSettings
from etmap.settings.base import MAIN, REQUIRED, Declaration, InMemory, Settings
from etmap.settings.estimating import CheckSettings, Et0Settings
from etmap.settings.mapping import MapSettings
from etmap.settings.reading import ReadOptions
from etmap.settings.water import SchemeSettings, SoilSettings, WaterSettings
from etmap.variables import STATION_COLUMNS, TEMPERATURE, Variable


@dataclass(frozen=True)
class ToolboxEntry:
    """A command as the Processing Toolbox offers it."""

    name: str
    title: str
    help: str
    settings: type[Settings]
    sources: tuple[str, ...] = ("wmo",)  # the words that it takes in place of files
    files: Mapping[str, str] = field(default_factory=dict)  # outputs that a model can use
    front: tuple[str, ...] = ()  # the options that are not advanced, if not its main ones
    hidden: tuple[str, ...] = ()  # options that only models and scripts can give


TOOLS = (
    ToolboxEntry(
        "check",
        "Check stations",
        "Shows in the log how your records are read, in which units, and what looks wrong.",
        CheckSettings,
    ),
    ToolboxEntry(
        "et0",
        "ET0 at stations",
        "Gives grass-reference ET0 in mm/day for each station and month or day.",
        Et0Settings,
    ),
    ToolboxEntry(
        "map",
        "Map ET0",
        "Makes monthly and annual maps of ET0 over a region, with a report and a print layout.",
        MapSettings,
        ("wmo", "world"),
        {"ANNUAL": "et0_annual.tif", "ZONE_TABLE": "zones.csv", "REPORT": "report.html"},
    ),
    ToolboxEntry(
        "water",
        "Crop water",
        "Works out a cropping plan's irrigation need and canal duty: over a region, at your own "
        "places, or else at each station.",
        WaterSettings,
        ("wmo", "world"),
        {
            "DUTY": "duty_peak.tif",
            "SCHEME": "scheme.csv",
            "DECADES": "decades.csv",
            "BALANCE": "balance.csv",
            "SCHEDULE": "schedule.csv",
            "WORKBOOK": "water.xlsx",
            "REPORT": "report.html",
        },
        front=(
            *("stations", "at", "region", "crops", "area_ha", "efficiency"),
            *SoilSettings.model_fields,
        ),
        # These shape the maps of the climate, for which there is Map ET0.
        hidden=(
            *("climate_maps", "monthly_unit", "annual_only", "season", "variability"),
            *("colour_range", "netcdf"),
        ),
    ),
)
_SOURCES = {
    "wmo": "wmo is the WMO's station normals, downloaded once",
    "world": "world is the bundled world climate, which needs no stations",
}
# For each form that an option's metavar allows besides a file, how its field differs.
_OTHER_FORMS = {
    "COUNTRY": {
        "name": "COUNTRY",
        "kind": "text",
        "label": "Country or province",
        "help": "A name or an ISO code, such as Pakistan, PK, or Punjab, Pakistan.",
    },
    "W,S,E,N": {
        "name": "EXTENT",
        "kind": "extent",
        "label": "Extent",
        "help": "A rectangle, such as the extent of the map canvas.",
    },
    "LAT,LON": {
        "name": "POINT",
        "kind": "point",
        "label": "Point",
        "help": "One place, which you can click on the map.",
    },
}
_PROVINCES = {
    "name": "PROVINCES",
    "kind": "switch",
    "label": "Provinces as zones",
    "help": "Take the provinces or states in the region as the zones.",
    "default": False,
    "optional": False,
    "choices": ("provinces",),
}
_TYPED_PLAN = {
    "name": "PLAN",
    "kind": "plan",
    "label": "Typed plan",
    "help": "A row for each crop, with a date of planting such as 15 Nov, and its share of the "
    "area. Leave the harvest empty, and etmap estimates it.",
}
_UNITS = {"DEGREES": "degrees", "KM": "km", "METRES": "m", "M/S": "m/s", "°C": "°C"}
_UNITS |= {"MM": "mm", "PERCENT": "%", "DS_PER_M": "dS/m"}
_KINDS = {InMemory: "layer", Path: "file", bool: "switch", int: "integer", float: "number"}
_KINDS_BY_NAME = {"dem": "raster", "crs": "crs"}


def described_tools() -> dict[str, Any]:
    """What the plugin needs to know of the tools, as plain values."""
    return {
        "tools": [_described(tool) for tool in TOOLS],
        "variables": {name: _meaning(variable) for name, variable in STATION_COLUMNS.items()},
        # Those that can be typed or chosen in answer to a question about a table.
        "reading_options": [
            each.name
            for each in ReadOptions.declarations()
            if _kind(each) in ("text", "number", "choice")
        ],
    }


def _meaning(variable: Variable) -> dict[str, Any]:
    """What a column can be taken for. A unit with no period, such as mm, is each row's amount."""
    rates = [unit.name for unit in variable.units]
    amounts = [unit.name.removesuffix("/day") for unit in variable.units if unit.amounts]
    return {
        "label": variable.meaning,
        "units": list(dict.fromkeys(rates + amounts)),
        "group": "temperature" if variable.units == TEMPERATURE else variable.name,
    }


def _described(tool: ToolboxEntry) -> dict[str, Any]:
    options = {each.name: each for each in tool.settings.declarations()}
    output = options.pop("output", None)
    writes = output.metavar if output else ""
    if writes != "DIR":
        options.pop("overwrite", None)  # QGIS asks before it replaces a file
    ordered = sorted(options.values(), key=lambda each: _rank(each, tool))
    return {
        "name": tool.name,
        "title": tool.title,
        "help": tool.help,
        "writes": writes,
        "files": tool.files,
        "required": [each.name for each in ordered if each.default is REQUIRED],
        "fields": [one for each in ordered for one in _fields(each, tool)],
    }


def _rank(declared: Declaration, tool: ToolboxEntry) -> tuple[int, bool]:
    """What a tool cannot do without comes first, and the scheme before other advanced options."""
    first = tool.front or ("stations",)
    place = first.index(declared.name) if declared.name in first else len(first)
    return (
        place,
        declared.default is not REQUIRED and declared.name not in SchemeSettings.model_fields,
    )


def _shown_with(option: str, tool: ToolboxEntry) -> tuple[str, ...]:
    """The fields of which one must be filled in for an option to apply, if it needs any."""
    records = ("STATIONS", "FILES")
    if option == "wmo_source":
        return ("PUBLIC_DATA",)
    if option in ("date_order", "sheet", "encoding", "decimal"):
        return (*records, "CROPS", "AT")
    if option in ("no_screening", "strict", "interpolator", "power", "neighbors", "max_distance"):
        return (*records, "PUBLIC_DATA")
    if option in ReadOptions.model_fields:
        return records
    if tool.settings is not WaterSettings:
        return ()
    if option in AreaSettings.model_fields.keys() - {"region"} or option == "rasters_only":
        return ("REGION", "COUNTRY", "EXTENT")
    if option in SoilSettings.model_fields.keys() - {"soil", "irrigate"}:
        return ("SOIL", "CROPS", "AT", "REGION", "ZONES")  # a table can have a column of soils
    return ()


def _fields(declared: Declaration, tool: ToolboxEntry) -> Iterator[dict[str, Any]]:
    """An option's field, and one more for each other form that it takes."""
    kind = _kind(declared)
    is_plain = isinstance(declared.default, str | int | float)
    usual = {
        "name": declared.name.upper(),
        "option": declared.name,
        "kind": kind,
        "label": field_label(declared.name),
        "help": declared.help,
        "default": declared.default if is_plain else None,
        "choices": declared.choices,
        "repeats": declared.repeats,
        "optional": not is_plain,
        "advanced": declared.name not in tool.front if tool.front else declared.group != MAIN,
        "hidden": declared.name in tool.hidden,
        "shown_with": _shown_with(declared.name, tool),
    }

    def other(name: str, kind: str, text: str) -> dict[str, Any]:
        return usual | {
            "name": name.upper(),
            "kind": kind,
            "label": field_label(name),
            "help": text,
        }

    forms = [form for written, form in _OTHER_FORMS.items() if written in declared.metavar]
    if declared.name == "stations":
        yield usual | {"help": "A layer or a file of station records."}
        yield other("files", "files", "Any number of station files, zips or climate grids.")
        words = "; ".join(_SOURCES[word] for word in tool.sources)
        yield other("public_data", "choice", f"{words}.") | {"choices": tool.sources}
    elif forms:
        others = "” or “".join(form["label"] for form in forms)
        yield usual | {"help": f"A layer or a file. Leave it empty if you fill in “{others}”."}
        yield from (usual | form for form in forms)
    elif declared.name == "zones":
        yield from (usual, usual | _PROVINCES)
    elif declared.name == "crops":
        yield usual
        yield usual | _TYPED_PLAN | {"choices": sorted(crop.name for crop in catalogue())}
    elif declared.name == "overwrite":
        yield usual | {"help": "Run although you have edited earlier results.", "advanced": True}
    elif kind == "text" and declared.repeats:
        yield usual | {"help": f"{declared.help} Write one on each line."}
    elif unit := _UNITS.get(declared.metavar):
        yield usual | {"label": f"{usual['label']} ({unit})"}
    else:
        yield usual | {"optional": not is_plain and declared.default is not REQUIRED}


def _kind(declared: Declaration) -> str:
    if declared.choices:
        return "choice"
    types = set(_types_in(declared.annotation))
    # An option that also takes text, such as `80%`, needs a field that does.
    if (str in types or declared.repeats) and InMemory not in types:
        types = set()
    found = (kind for held, kind in _KINDS.items() if held in types)
    return _KINDS_BY_NAME.get(declared.name) or next(found, "text")


def _types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    for part in get_args(annotation):
        yield from _types_in(part)
