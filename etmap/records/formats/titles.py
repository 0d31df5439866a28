"""A lone station's name and position, where they are written above the table."""

import re

from etmap.records.cells import Cells, Row, cell_text, distinct
from etmap.records.headers import Lexicon

_PART = r"\d+(?:[.,]\d+)?"
_MARKS = "°º'\"′″’”"
_DEGREES = rf"[-−]?{_PART}(?:[{_MARKS}: ]+{_PART}(?= ?[{_MARKS}:NSEWO]))*[{_MARKS}]*"
# What may stand between a number and its unit: `10.2 °S`, `10.2 degrees south`, `900 (ft)`.
_BEFORE_UNIT = r"[ \t(°º]*(?:(?:deg|gra)[a-z]*\.? *)?"


def _labelled(label: str, number: str, units: str) -> re.Pattern[str]:
    """A number after its label, with its unit on either side. Cells are joined by tabs."""
    return re.compile(
        rf"(?>\b(?:{label})\b\.?(?: *\([°º]?(?:({units})|[°º]|deg\w*)\))?[\s:=]*(?:({units}) ?)?"
        rf"({number})(?:{_BEFORE_UNIT}({units})\b)?)"
        r"(?![ \t/–-]*\d)",  # more digits mean that the value was not understood whole
        re.IGNORECASE,
    )


_POSITION = {
    "lat": _labelled("lat|latitude?", _DEGREES, "N|S|north|south|sur|sud|sul"),
    "lon": _labelled("long?|longitude?", _DEGREES, "E|W|O|east|west|oeste|ouest"),
    "elevation": _labelled(
        "elev|elevation|alt|altitude?|height above (?:mean )?sea level",
        r"-?\d[\d.,]*(?<![.,])",
        "m|ft|feet",
    ),
}
_NAME = re.compile(
    r"\b(?:station(?: name)?|estaci[oó]n|esta[cç][aã]o)(?: *:\s*|\t+)([^\t\n:]+?)"
    r"(?= *(?:$|[\t\n]|[,;]? +\S+ *:))",
    re.IGNORECASE,
)


def with_position_from_title(cells: Cells, lexicon: Lexicon) -> Cells:
    """Add `Latitude: 30.2 N` and the like as columns, to one station's table that lacks them."""
    if not cells.preamble:
        return cells
    columns = {c.variable.name: at for at, c in enumerate(map(lexicon.match, cells.headers)) if c}
    for name in {"station", "name"} & columns.keys():
        if len(set(map(cell_text, distinct(cells.body[columns[name]])[1])) - {""}) > 1:
            return cells
    site = {name: text for name, text in position_in(cells.preamble).items() if name not in columns}
    return cells.with_columns(site) if {"lat", "lon"} <= site.keys() else cells


def position_in(title: list[Row]) -> dict[str, str]:
    """The `lat`, `lon` and `elevation` that a title gives once each, with their units."""
    site = {}
    for name, pattern in _POSITION.items():
        if len(hits := pattern.findall(_text(title))) == 1:
            in_label, before, number, after = hits[0]
            site[name] = f"{number} {after or before or in_label}".strip()
    return site


def name_in(title: list[Row]) -> str | None:
    """What follows `Station:` in a title."""
    found = _NAME.search(_text(title))
    return found[1] if found else None


def _text(title: list[Row]) -> str:
    return "\n".join("\t".join(row)[:500] for row in title)
