"""A lone station's position, where it is written above the table."""

import re

from etmap.records.cells import Cells, cell_text, distinct
from etmap.records.headers import Lexicon

# Cells are joined by tabs, so a value may stand in the cell after its label.
_GAP = r"\b\.?[\s:=]*"
_PART = r"\d+(?:[.,]\d+)?"
_DEGREES = rf"""[-−]?{_PART}(?:[°º'"′″: ]+{_PART}(?= ?['"′″:NSEWO]))*[°º'"′″]*"""
_NORTH_SOUTH = r"(?:\s*(?:N|S|north|south|sur|sud|sul)\b)?"
_EAST_WEST = r"(?:\s*(?:E|W|O|east|west|oeste|ouest)\b)?"
_METRES = r"-?\d[\d.,]*(?<![.,])(?:\s*(?:m|ft|feet)\b)?"
_PATTERNS = {
    "lat": rf"\blat(?:itude?)?{_GAP}((?:[NS] ?)?{_DEGREES}{_NORTH_SOUTH})",
    "lon": rf"\blon(?:g|gitude?)?{_GAP}((?:[EWO] ?)?{_DEGREES}{_EAST_WEST})",
    "elevation": rf"\b(?:elev(?:ation)?|alt(?:itude?)?){_GAP}({_METRES})",
}
_ENDS = r"(?![ \t/–-]+\d)"  # more digits mean that the value was not understood whole


def with_position_from_title(cells: Cells, lexicon: Lexicon) -> Cells:
    """Add `Latitude: 30.2 N` and the like as columns, to one station's table that lacks them."""
    if not cells.preamble:
        return cells
    columns = {c.variable.name: at for at, c in enumerate(map(lexicon.match, cells.headers)) if c}
    for name in {"station", "name"} & columns.keys():
        if len(set(map(cell_text, distinct(cells.body[columns[name]])[1])) - {""}) > 1:
            return cells
    text = "\n".join("\t".join(row)[:500] for row in cells.preamble)
    found = {
        name: re.findall(f"(?>{p}){_ENDS}", text, re.IGNORECASE) for name, p in _PATTERNS.items()
    }
    site = {name: hits[0] for name, hits in found.items() if len(hits) == 1 and name not in columns}
    return cells.with_columns(site) if {"lat", "lon"} <= site.keys() else cells
