"""A lone station's name, position and time, where they are written above the table."""

import re
from dataclasses import replace
from itertools import pairwise

from etmap.tables.cells import Cells, Row, cell_text, is_number, where_text
from etmap.tables.headers import Lexicon
from etmap.tables.labels import time_in
from etmap.tables.times import holds_dates
from etmap.variables import TIMING

_PART = r"\d+(?:[.,]\d+)?"
_MARKS = "°º'\"′″’”"
_DEGREES = rf"[-−]?{_PART}(?:[{_MARKS}: ]+{_PART}(?= ?[{_MARKS}:NSEWO]))*[{_MARKS}]*"
# What may stand between a number and its unit: `10.2 °S`, `10.2 degrees south`, `900 (ft)`.
_BEFORE_UNIT = r"[ \t(°º]*(?:(?:deg|gra)[a-z]*\.? *)?"


def _labelled(label: str, number: str, units: str) -> re.Pattern[str]:
    """A number after its label, with its unit on either side. Cells are joined by tabs."""
    return re.compile(
        rf"(?>\b(?:{label})\b\.?(?: *\([°º]?(?:({units})|[°º]|(?:deg|gra|dec|met)[\w ]*)\))?"
        rf"[\s:=]*(?:({units}) ?)?"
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
    r"(?:\b(?:station(?:[ _]name)?|estaci[oó]n|(?<!digo )esta[cç][aã]o)|^nome)"
    r"(?: *[:=]\s*|\t+)([^\t\n:=]+?)(?= *(?:$|[\t\n]|[,;]? +\S+ *:))",
    re.IGNORECASE,
)
_LABELS = re.compile(r"(?:lat|latitude?|long?|longitude?)\b", re.IGNORECASE)


def with_site_from_title(cells: Cells, lexicon: Lexicon) -> Cells:
    """Add `Latitude: 30.2 N` and the like as columns, to one station's table that lacks them."""
    if not cells.preamble:
        return cells
    columns = {c.variable.name: at for at, c in enumerate(map(lexicon.match, cells.headers)) if c}
    for at in (columns[name] for name in {"station", "name"} & columns.keys()):
        names = cells.body[at]
        if timing := [columns[name] for name in TIMING & columns.keys()]:
            names = names[where_text(cells.body[max(timing)], bool)]  # a footnote has no time
        if len({cell_text(name) for name in names.unique()} - {""}) > 1:
            return cells
    site = {name: text for name, text in position_in(cells.preamble).items() if name not in columns}
    # A latitude may stand alone, but not beside a longitude that was not understood.
    if "lat" not in site or (
        "lon" not in site and re.search(r"(?i)\blong?(?:itude?)?\b", cells.title)
    ):
        site = {}
    if (station := name_in(cells.preamble)) and "name" not in columns:
        if "station" in columns:
            site["name"] = station
        cells = replace(cells, origin=replace(cells.origin, station=station))
    return cells.with_columns(site)


def with_time_from_labels(cells: Cells, lexicon: Lexicon) -> Cells:
    """Give days their month and year from the title, or the name of the sheet or file."""
    cells = replace(cells, origin=replace(cells.origin, title=time_in(cells.preamble)))
    columns = enumerate(map(lexicon.match, cells.headers))
    known = {c.variable.name: at for at, c in columns if c and c.variable.name in TIMING}
    lacking = [part for part in ("year", "month") if part not in known]
    if not lacking or {"date", "day", "doy"}.isdisjoint(known):
        return cells
    if any(holds_dates(cells, at) for at in known.values()):
        return cells
    days = known.get("day", known.get("date"))
    if "month" in lacking and (days is None or where_text(cells.body[days], "32".__eq__).any()):
        lacking.remove("month")  # they are days of the year
    parts = {part: cells.origin.time(part, cells.name) for part in lacking}
    if not all(parts.values()):
        return cells
    return cells.with_columns({part: str(number) for part, number in parts.items()})


def position_in(title: list[Row]) -> dict[str, str]:
    """The `lat`, `lon` and `elevation` that a title gives once each, with their units."""
    site = {}
    for name, pattern in _POSITION.items():
        if len(hits := set(pattern.findall(_text(title)))) == 1:
            in_label, before, number, after = hits.pop()
            site[name] = f"{number} {after or before or in_label}".strip()
    return site


def name_in(title: list[Row]) -> str | None:
    """What follows `Station:` in a title."""
    found = _NAME.search(_text(title))
    return found[1] if found else None


def _text(title: list[Row]) -> str:
    """The title with tabs between its cells. A row of labels is paired with the values below."""
    rows = list(title)
    for at, (labels, values) in enumerate(pairwise(title)):
        if _are_bare_labels(labels):
            pairs = zip(labels, values, strict=False)
            rows[at : at + 2] = [[f"{label}: {value}\n" for label, value in pairs], []]
    return "\n".join("\t".join(row)[:500] for row in rows)


def _are_bare_labels(row: Row) -> bool:
    """Whether a row names the latitude and longitude, and gives no values of its own."""
    has_values = any(map(is_number, row)) or _POSITION["lat"].search("\t".join(row)[:500])
    return sum(bool(_LABELS.match(cell)) for cell in row) == 2 and not has_values
