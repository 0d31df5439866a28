"""One column of raw cells as text, numbers or coordinates."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, some_of
from etmap.messages import option
from etmap.settings.reading import TableOptions
from etmap.tables.bounds import set_aside
from etmap.tables.cells import Cells, cell_text, distinct, is_number, label_text, where_text
from etmap.tables.headers import Column
from etmap.tables.numbers import (
    AmbiguousNumberError,
    clock_as_hours,
    hemisphere_sign,
    parse_angle,
    parse_numbers,
)
from etmap.tables.spelling import squashed
from etmap.variables import DEGREES_DOT_MINUTES

# Never weather. The doubtful ones can be (99.9 % humidity), and count only where impossible.
MISSING_CODES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, 999.9, 9999.9)
DOUBTFUL_CODES = (
    99,
    99.9,
    99.99,
    999,
    999.99,
    9999,
    99999,
    -9.9,
    -9.99,
    -888,
    -6999,
    32767,
    -32768,
)
_ESCAPED_FORMULA = re.compile(r"'(?=\s*[=+\-@]|[\t\r])")
_TRACE = re.compile(r"t\.?|tr\.?|traces?|traz[ao]s?|traço|ip|< ?[01](?:[.,]\d+)?", re.IGNORECASE)
_Floats = NDArray[np.float64]


def read_texts(column: pd.Series) -> pd.Categorical:
    """Trimmed text, with NaN for blanks. `007` and `NA` stay as they are."""
    codes, cells = distinct(column)
    texts = [label_text(cell) for cell in cells]
    # Undoes the apostrophe with which etmap keeps a spreadsheet from running a name.
    texts = [text[1:] if _ESCAPED_FORMULA.match(text) else text for text in texts]
    merged, names = pd.factorize(np.array([text or None for text in texts], dtype=object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(names, dtype=str))


def read_angles(cells: Cells, column: Column) -> _Floats:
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
            place = cells.place(raw.index[codes == code][0])
            raise InputError(f"{place}: {column.header} {distinct_cells[code]!r} {error}") from None
    _refuse_hidden_minutes(cells, column, degrees, distinct_cells)
    is_code = np.isin(degrees, [*MISSING_CODES, 999, 9999])
    degrees[is_code & (np.abs(degrees) > (180 if column.variable.name == "lon" else 90))] = np.nan
    if column.unit == DEGREES_DOT_MINUTES and _are_plain(distinct_cells):
        minutes = np.fmod(degrees, 1).round(8) * 100
        if (wrong := (np.abs(minutes) >= 60)[codes]).any():
            raise InputError(
                f"{cells.place(raw.index[wrong][0])}: {column.header} {raw[wrong].iloc[0]} has 60 "
                "minutes or more, so it is not in degrees and minutes."
            )
        degrees = np.trunc(degrees) + minutes / 60
    scale = column.unit.scale if column.unit else 1
    # Under "Longitude (W)", 105 and -105 both mean west, unless the column has both signs.
    if scale < 0 and not (degrees > 0).any():
        scale = 1
    angles = np.take(degrees * scale, codes)
    return np.where(_negative_by_next_column(cells, column), -np.abs(angles), angles)


def _negative_by_next_column(cells: Cells, column: Column) -> NDArray[np.bool_] | bool:
    """The rows with an S or W in the cell after the coordinate, whatever heads that column."""
    beside = cells.body.get(column.position + 1)
    if beside is None or pd.api.types.is_numeric_dtype(beside):
        return False
    codes, letters = distinct(beside)
    try:
        signs = [
            hemisphere_sign(text, column.variable.name) if text else 1
            for text in map(cell_text, _in_use(codes, letters))
        ]
    except ValueError:
        return False
    return np.asarray(np.take(np.less(signs, 0), codes))


def _in_use(codes: NDArray[Any], texts: list[Any]) -> list[Any]:
    """Distinct cells, with a blank for each that stood only in rows that were dropped."""
    is_used = np.zeros(len(texts), dtype=bool)
    is_used[codes] = True
    return [text if used else "" for text, used in zip(texts, is_used, strict=True)]


def _refuse_hidden_minutes(
    cells: Cells, column: Column, degrees: _Floats, texts: list[object]
) -> None:
    """Minutes in a column of their own, or after a decimal point, would move a station far."""
    minutes = re.compile(rf"{column.variable.name}[a-z]*?(min|minutes?|minutos?|m)")
    has_own_column = any(minutes.fullmatch(squashed(header)) for header in cells.headers)
    if cells.headers[column.position + 1 : column.position + 2] == [""]:  # under a merged cell
        has_own_column |= bool(where_text(cells.body[column.position + 1], is_number).all())
    if (has_own_column and not np.nansum(degrees % 1)) or (
        re.search("min|mm", column.note.lower()) and _are_plain(texts)
    ):
        raise InputError(
            f"{cells.name}: the minutes of {column.header!r} cannot be told from its degrees. "
            "Put each coordinate in one cell, as 30°45' or 30.75."
        )


def _are_plain(angles: list[object]) -> bool:
    """Whether no cell marks its minutes, as `30°45'` and `30 45` do."""
    return all(re.fullmatch(r"(?i)[-\d.,]*°? ?[NSEWO]?", cell_text(text)) for text in angles)


def read_numbers(
    cells: Cells, column: Column, options: TableOptions, findings: list[Finding]
) -> tuple[_Floats, Column]:
    """The numbers as written, and the column with any unit that its cells spell out."""
    raw = cells.body[column.position]
    if pd.api.types.is_numeric_dtype(raw) and not pd.api.types.is_bool_dtype(raw):
        values = raw.to_numpy(dtype=np.float64, na_value=np.nan)
        if raw.dtype == np.float32:
            values = values.round(4)  # or -99.9 would not be known for a code
    else:
        values, column = _parsed(cells, column, options, findings)
    declared = [*cells.missing, *parse_numbers(list(options.missing), decimal=".").values]
    if declared:
        values = np.where(np.isin(values, declared), np.nan, values)
    return values, column


def without_codes(
    cells: Cells, columns: list[Column], data: dict[str, _Floats], *, strict: bool
) -> list[Finding]:
    """Blank the usual codes for a missing value in `data`, with one finding for them all."""
    coded = {column: _coded(data[column.variable.name], column) for column in columns}
    coded = {column: rows for column, rows in coded.items() if rows.size}
    if not coded:
        return []
    first = min(coded, key=lambda column: coded[column][0])
    code = f"{data[first.variable.name][coded[first][0]]:g}"
    for column, rows in coded.items():
        data[column.variable.name] = data[column.variable.name].copy()
        data[column.variable.name][rows] = np.nan
    problem = (
        f"{cells.place(cells.body.index[coded[first][0]])}: {first.header} {code} is taken as a "
        f"code for a missing value ({option('missing', code)} declares it)"
    )
    also = f"Codes stand in {some_of((c.header for c in coded), 8)}." if len(coded) > 1 else ""
    count = sum(rows.size for rows in coded.values())
    return [set_aside("missing-code", problem, count=count, strict=strict, remedy=also)]


def _parsed(
    cells: Cells, column: Column, options: TableOptions, findings: list[Finding]
) -> tuple[_Floats, Column]:
    raw = cells.body[column.position]
    codes, texts = distinct(raw)
    declared = {code.casefold() for code in options.missing}
    texts = [
        "" if isinstance(text, str) and text.strip().casefold() in declared else text
        for text in _in_use(codes, texts)
    ]
    if column.variable.name == "rain":
        texts = [0.0 if _TRACE.fullmatch(cell_text(text)) else text for text in texts]
    if column.variable.name == "sunshine" and (not column.unit or column.unit.name[:2] == "h/"):
        texts = list(map(clock_as_hours, texts))
    try:
        parsed = parse_numbers(texts, decimal=cells.decimal, units=column.variable.units)
    except AmbiguousNumberError as error:
        line = raw.index[codes == texts.index(error.args[0])][0]
        raise InputError(
            f"{cells.place(line)}: the comma in {column.header} {error.args[0]} could mark "
            f"decimals or thousands. Add {option('decimal', 'comma')}, or "
            f"{option('decimal', 'point')} for thousands."
        ) from None
    if parsed.unit and column.unit and parsed.unit != column.unit:
        raise InputError(
            f"{cells.name}: column {column.header!r} is declared in {column.unit.name}, but its "
            f"cells say {parsed.unit.name}. Correct one of them."
        )
    values, unreadable = parsed.values[codes], np.flatnonzero(parsed.unreadable[codes])
    if unreadable.size:
        text = cell_text(texts[codes[unreadable[0]]])[:40]
        problem = f"{cells.place(raw.index[unreadable[0]])}: {column.header} {text!r} is no number"
        if unreadable.size > np.count_nonzero(~np.isnan(values)):
            raise InputError(
                f"{problem}, nor is most of its column. If it marks a missing value, add "
                f"{option('missing', text)}; to go on without it, "
                f"{option('column', {column.variable.name: 'none'})}."
            )
        findings.append(
            set_aside("not-a-number", problem, count=unreadable.size, strict=options.strict)
        )
    return values, replace(column, unit=column.unit or parsed.unit)


def _coded(values: _Floats, column: Column) -> NDArray[np.intp]:
    """The rows that hold one of the usual codes for a missing value."""
    rows = np.flatnonzero((values <= -9.9) | (values >= 99))
    written, unit = values[rows], column.unit
    converted = (written + unit.offset) * unit.scale if unit else written
    if unit and unit.per:
        converted = converted / 31 if unit.per == "month" else converted * 12
    low, high = column.variable.limits
    impossible = (converted < low) | (converted > high)
    certain = np.isin(written, MISSING_CODES)
    if unit and unit.scale == 0.1:
        certain &= written != -99  # -9.9 °C
    if column.variable.name == "rain" and not (unit and unit.scale == 0.1):
        # A month can bring that much, but not among others that are all far drier.
        nines = np.isin(written, (999, 999.9, 999.99))
        is_wet = (written[~nines & ~certain & ~impossible] > 600).any()
        certain = (certain & ~nines) | (nines & ~is_wet)
    if column.variable.name == "elevation":
        certain &= written != 999.9
    # Among others like it, as in a column of km/day or °F, 99 is a value and no code.
    if np.unique(written[impossible & ~certain & ~np.isin(written, DOUBTFUL_CODES)]).size > 2:
        impossible &= np.abs(written) > 999
    return rows[certain | (impossible & np.isin(written, DOUBTFUL_CODES))]
