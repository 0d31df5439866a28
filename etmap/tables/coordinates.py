"""Latitudes and longitudes as people write them: `-30.2`, `30,2 S`, `30°12'S`."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import InputError
from etmap.tables.cells import Cells, cell_text, cells_in_use, distinct, is_number, where_text
from etmap.tables.headers import Column
from etmap.tables.numbers import MISSING_CODES, tidy_number
from etmap.tables.spelling import is_blank, plain, squashed
from etmap.variables import DEGREES_DOT_MINUTES

_NOT_IN_AN_ANGLE = re.compile(r"\.\d+\.|[^\w\s.:+°'\"′″”`˚-]")
_NO_COORDINATE = "is no coordinate. Write it as 30.2, -30.2 or 30°12'S."
_HEMISPHERES = {
    **dict.fromkeys(["n", "north", "norte", "nord", "nl"], ("lat", 1)),
    **dict.fromkeys(["s", "south", "sur", "sud", "sul", "sl"], ("lat", -1)),
    **dict.fromkeys(["e", "east", "este", "est", "l", "leste", "el"], ("lon", 1)),
    **dict.fromkeys(["w", "west", "o", "oeste", "ouest", "wl"], ("lon", -1)),
}


def read_angles(cells: Cells, column: Column) -> NDArray[np.float64]:
    """Latitudes or longitudes in degrees, north and east positive."""
    raw = cells.body[column.position]
    codes, distinct_cells = distinct(raw)
    degrees = np.array(
        pd.to_numeric(np.array(distinct_cells, dtype=object), errors="coerce"), float
    )
    for code in pd.unique(codes[~np.isfinite(degrees[codes])]):
        try:
            degrees[code] = parse_angle(distinct_cells[code], column.variable.name)
        except ValueError as error:
            place = cells.first_place(codes == code)
            raise InputError(f"{place}: {column.header} {distinct_cells[code]!r} {error}") from None
    _refuse_hidden_minutes(cells, column, degrees, distinct_cells)
    is_code = np.isin(degrees, [*MISSING_CODES, 999, 9999])
    degrees[is_code & (np.abs(degrees) > (180 if column.variable.name == "lon" else 90))] = np.nan
    if column.unit == DEGREES_DOT_MINUTES and _are_plain(distinct_cells):
        minutes = np.fmod(degrees, 1).round(8) * 100
        wrong = np.abs(minutes[codes]) >= 60
        if wrong.any():
            raise InputError(
                f"{cells.first_place(wrong)}: {column.header} {raw[wrong].iloc[0]} has 60 "
                "minutes or more, so it is not in degrees and minutes."
            )
        degrees = np.trunc(degrees) + minutes / 60
    scale = column.unit.scale if column.unit else 1
    # Under "Longitude (W)", 105 and -105 both mean west, unless the column has both signs.
    if scale < 0 and not (degrees > 0).any():
        scale = 1
    angles = np.take(degrees * scale, codes)
    return np.where(_negative_by_next_column(cells, column), -np.abs(angles), angles)


def parse_angle(cell: Any, axis: str) -> float:
    """Degrees from `-30.2`, `30,2 S` or `30°12'S`. NaN if blank, `ValueError` if wrong."""
    if isinstance(cell, int | float):
        return float(cell)
    text = tidy_number(str(cell)).replace(",", ".")
    if re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]\d+)?", text):
        return float(text)
    if is_blank(text):
        return np.nan
    # In 30d12m30s the last letter means seconds, not south.
    text = re.sub(r"(\d)\s*d\s*([\d.]+)\s*m(?:\s*([\d.]+)\s*s)?", r"\1 \2 \3 ", text)
    text = re.sub(r"degrees?|deg|(?<=\d)o(?=\s*\d)", " ", text)
    letters = "".join(re.findall(r"[a-z]", text))
    parts = re.findall(r"\d+(?:\.\d+)?", text)
    if len(parts) == 1 and letters and re.fullmatch(r"\d{6,7}", parts[0]):
        parts = [parts[0][:-4], parts[0][-4:-2], parts[0][-2:]]
    is_sexagesimal = all(float(p) <= 60 for p in parts[1:]) and "." not in "".join(parts[:-1])
    if not (1 <= len(parts) <= 3 and is_sexagesimal) or _NOT_IN_AN_ANGLE.search(text):
        raise ValueError(_NO_COORDINATE)
    degrees = sum(float(part) / 60**order for order, part in enumerate(parts))
    negative = bool(re.match(r"[a-z\s]*-", text))
    if not letters:
        return -degrees if negative else degrees
    sign = hemisphere_sign(letters, axis)
    if negative and sign > 0:
        raise ValueError("has a minus sign that contradicts its letter. Keep one of them.")
    return sign * degrees


def hemisphere_sign(text: str, axis: str) -> int:
    """1 for north or east, -1 for south or west."""
    letters_axis, sign = _HEMISPHERES.get(re.sub("[^a-z]", "", plain(text)), (None, 0))
    if letters_axis is None:
        raise ValueError(_NO_COORDINATE)
    if letters_axis != axis:
        raise ValueError("belongs to the other axis. Are lat and lon swapped?")
    return sign


def _negative_by_next_column(cells: Cells, column: Column) -> NDArray[np.bool_] | bool:
    """The rows with an S or W in the cell after the coordinate, whatever heads that column."""
    beside = cells.body.get(column.position + 1)
    if beside is None or pd.api.types.is_numeric_dtype(beside):
        return False
    codes, letters = distinct(beside)
    try:
        signs = [
            hemisphere_sign(text, column.variable.name) if text else 1
            for text in map(cell_text, cells_in_use(codes, letters))
        ]
    except ValueError:
        return False
    return np.asarray(np.take(np.less(signs, 0), codes))


def _refuse_hidden_minutes(
    cells: Cells, column: Column, degrees: NDArray[np.float64], texts: list[object]
) -> None:
    """Minutes in a column of their own, or after a decimal point, would move a station far."""
    minutes = re.compile(rf"{column.variable.name}[a-z]*?(min|minutes?|minutos?|m)")
    has_minutes_column = any(minutes.fullmatch(squashed(header)) for header in cells.headers)
    if cells.headers[column.position + 1 : column.position + 2] == [""]:  # under a merged cell
        has_minutes_column |= bool(where_text(cells.body[column.position + 1], is_number).all())
    are_whole_degrees = not np.nansum(degrees % 1)
    header_says_minutes = re.search("min|mm", column.note.lower())
    if (has_minutes_column and are_whole_degrees) or (header_says_minutes and _are_plain(texts)):
        raise InputError(
            f"{cells.name}: the minutes of {column.header!r} cannot be told from its degrees. "
            "Put each coordinate in one cell, as 30°45' or 30.75."
        )


def _are_plain(angles: list[object]) -> bool:
    """Whether no cell marks its minutes, as `30°45'` and `30 45` do."""
    return all(re.fullmatch(r"(?i)[-\d.,]*°? ?[NSEWO]?", cell_text(text)) for text in angles)
