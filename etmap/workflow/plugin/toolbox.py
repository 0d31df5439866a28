"""The plugin's tools, with dialogs made from the options' declarations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from etmap.messages import field_label
from etmap.settings.base import MAIN, REQUIRED, Declaration, InMemory, Settings
from etmap.settings.estimating import CheckSettings, Et0Settings
from etmap.settings.mapping import MapSettings
from etmap.settings.reading import ReadOptions
from etmap.settings.water import WaterSettings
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
    ),
)
_SOURCES = {
    "wmo": "wmo is the WMO's station normals, downloaded once",
    "world": "world is the bundled world climate, which needs no stations",
}
# For each form that an option's metavar allows besides a file: a field's name, kind and help.
_OTHER_FORMS = {
    "COUNTRY": ("country", "text", "A country's name or ISO code, such as Pakistan or PK."),
    "W,S,E,N": ("extent", "extent", "A rectangle, such as the extent of the map canvas."),
    "LAT,LON": ("point", "point", "One place, which you can click on the map."),
}
_UNITS = {"DEGREES": "degrees", "KM": "km", "METRES": "m", "M/S": "m/s", "°C": "°C"}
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
    # What a tool cannot do without comes first, and of that the stations.
    ordered = sorted(
        options.values(), key=lambda o: (o.name != "stations", o.default is not REQUIRED)
    )
    return {
        "name": tool.name,
        "title": tool.title,
        "help": tool.help,
        "writes": writes,
        "files": tool.files,
        "required": [each.name for each in ordered if each.default is REQUIRED],
        "fields": [one for each in ordered for one in _fields(each, tool)],
    }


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
        "advanced": declared.group != MAIN,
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
        others = "” or “".join(field_label(name) for name, _, _ in forms)
        yield usual | {"help": f"A layer or a file. Leave it empty if you fill in “{others}”."}
        yield from (other(*form) for form in forms)
    elif declared.name == "overwrite":
        yield usual | {"help": "Also replace results that you have edited.", "advanced": True}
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
