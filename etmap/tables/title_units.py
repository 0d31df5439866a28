"""Units that are stated only above, under or beside a table: `Temperatures in °F`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from etmap.tables.cells import Cells, Row, cell_text, is_number
from etmap.tables.headers import Column, Lexicon
from etmap.tables.spelling import find_unit, plain
from etmap.variables import FOOT, RADIATION, SPEED, TEMPERATURE, Unit

# These tell by themselves what they measure, as inches (rain) and hPa (air pressure) do not.
_TELLING = (TEMPERATURE, SPEED, RADIATION)
_UNIT = re.compile(
    r"(?<![\w.])(?<!\d )(?:0[.,]1 ?)?"  # `over 90 °F` is a quantity
    r"(?:(?:°|deg[a-z]*\.?|grados) ?(?:fahrenheit|celsius|[cf]\b)|fahrenheit|celsius"
    r"|(?:knots|nudos|mph|kph|kmph|langleys)\b|[a-z]+(?: ?/ ?| per )[a-z\d/^]+)"
)
_MESSRS = re.compile(r"M/[sS]\.? (?=[A-Z][a-z])")
_WIND_HEIGHT = re.compile(
    r"\b(?:wind|anemometer|viento|vento?)\b[^,;\n]{0,40}?\b(?:at|a|height:?) "
    r"(\d{1,2}(?:\.\d+)?) ?(?:m|met(?:er|re)s|(ft|feet))\b(?!/)"
)
# Directly after the wind's height, so that `not converted` and other variables do not count.
_BROUGHT_TO_2M = re.compile(
    r"(?:[\s,;.(]|\b(?:height|above|the|ground|and|but|then|it|is|was|has|been|already)\b)*"
    r"(?:converted|adjusted|corrected|reduced) to 2(?:\.0)? ?m(?:et(?:er|re)s)?\b(?!/)"
)


def with_footnotes(cells: Cells) -> Cells:
    """The table with its title, and the text under its last numbers, among its `notes`."""
    notes = [*cells.preamble, *cells.notes]
    columns = [column.array for _, column in cells.body.items()]
    for at in range(len(cells.body))[:-13:-1]:
        if any(map(is_number, texts := [cell_text(column[at]) for column in columns])):
            break
        notes.append(texts)
    return replace(cells, notes=tuple(notes))


def states_units(title: Sequence[Row]) -> bool:
    """Whether a title names a unit of temperature, speed or radiation."""
    return any(_units_in(_text(title), units) for units in _TELLING)


def with_units_from(
    title: Sequence[Row], columns: Mapping[str, Column], lexicon: Lexicon
) -> dict[str, Column]:
    """The columns, with the title's unit for each that neither header nor option gave one."""
    if not (text := _text(title)):
        return dict(columns)
    clauses = re.split(r"[;,\n]|\. | and |\bunits?:|\bnotes?:", text)
    named = [lexicon.match_alias(clause.strip(" .*#")) for clause in clauses if len(clause) < 80]
    found = {}
    for name, column in columns.items():
        units = column.variable.units
        if column.unit is None and not column.note and column.variable.kind == "number":
            stated = {c.unit for c in named if c and c.unit and c.variable is column.variable}
            if not stated and units in _TELLING:
                kindred = {c.unit for c in named if c and c.unit and c.variable.units == units}
                stated = kindred | _units_in(text, units)
            column = replace(column, rival_units=tuple(sorted(unit.name for unit in stated)))
            if len(stated) == 1:
                column = replace(column, unit=stated.pop(), rival_units=())
        found[name] = column
    return found


def wind_height_in(title: Sequence[Row]) -> float | None:
    """The height in `Wind in km/h at 10 m`."""
    text = _text(title)
    if not (found := _WIND_HEIGHT.search(text)):
        return None
    if _BROUGHT_TO_2M.match(text, found.end()):
        return 2.0
    return float(found[1]) * (FOOT if found[2] else 1)


def _units_in(text: str, units: tuple[Unit, ...]) -> set[Unit]:
    return set(filter(None, (find_unit(spelling, units) for spelling in _UNIT.findall(text))))


def _text(title: Sequence[Row]) -> str:
    lines = ("; ".join(filter(None, row))[:500] for row in title)
    return plain(_MESSRS.sub("", "\n".join(filter(None, lines))))
