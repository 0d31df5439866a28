"""The columns of a table as text, coordinates and numbers in canonical units."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, Question, some_of
from etmap.messages import option
from etmap.physics.calendar import days_in_month
from etmap.settings.reading import TableOptions
from etmap.tables.bounds import set_aside
from etmap.tables.cells import (
    Cells,
    cell_text,
    cells_in_use,
    distinct,
    is_number,
    label_text,
    where_text,
)
from etmap.tables.headers import unit_names
from etmap.tables.names import Column, header_key
from etmap.tables.numbers import (
    MISSING_CODES,
    AmbiguousNumberError,
    clock_as_hours,
    parse_numbers,
    tidy_number,
)
from etmap.tables.spelling import is_blank, plain, squashed
from etmap.variables import DEGREES_DOT_MINUTES, TEMPERATURE, Unit, vocabulary

# These can be weather, as 99.9 % humidity is, so they count as codes only where impossible.
_DOUBTFUL_CODES = (
    99, 99.9, 99.99, 999, 999.99, 9999, 99999, -9.9, -9.99, -888, -6999, 32767, -32768,
)  # fmt: skip
_ESCAPED_FORMULA = re.compile(r"'(?=\s*[=+\-@]|[\t\r])")
_TRACE = re.compile(r"t\.?|tr\.?|traces?|traz[ao]s?|traço|ip|< ?[01](?:[.,]\d+)?", re.IGNORECASE)
_LIST = re.compile(
    r"[\[(]?N(?: ?(?:[;/|]|, ) ?N)+[\])]?|\[N(?:[, ]+N)+\]".replace("N", r"-?[\d.]+")
)


@dataclass
class Values:
    """Some columns of a table, by variable: their values, how each was read, and what was wrong."""

    arrays: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)  # with any unit that the cells state
    findings: list[Finding] = field(default_factory=list)

    def update(self, other: "Values") -> None:
        """Take in more columns."""
        self.arrays |= other.arrays
        self.columns |= other.columns
        self.findings += other.findings


def read_values(
    cells: Cells, columns: Mapping[str, Column], times: Mapping[str, Any], options: TableOptions
) -> Values:
    """Read all but the calendar's columns. `times` has each row's `year` and `month`, if any.

    A fault in an optional column, such as rain, leaves that column out and never stops the run.
    """
    values, required, optional = Values(), {}, {}
    for name, column in columns.items():
        if column.variable.kind == "text":
            values.update(Values({name: _texts(cells.body[column.position])}, {name: column}))
        elif column.variable.kind == "angle":
            values.update(Values({name: read_angles(cells, column)}, {name: column}))
        elif column.variable.optional:
            optional[name] = column
        else:
            required[name] = column
    values.update(_measurements(cells, required, times, options))
    for name, column in optional.items():
        lenient = options.model_copy(update={"strict": False})
        try:
            found = _measurements(cells, {name: column}, times, lenient)
            problems = [finding.message for finding in found.findings]
        except InputError as error:
            found, problems = Values(), [f"{error} Until then, that column is not used."]
        found.findings = [Finding(f"{name}-column", problem) for problem in problems]
        values.update(found)
    return values


def refuse_lists(cells: Cells, columns: Mapping[str, Column]) -> None:
    """Refuse a needed column with several numbers in each cell: `[39, 33, 28]` or `39/28`."""
    for name, column in columns.items():
        variable, first = column.variable, cells.body[column.position].iloc[:20]
        is_spare = variable.optional or variable.stand_in
        if name == "tmean":
            is_spare = "tmax" in columns or "et0" in columns
        if variable.kind != "number" or is_spare or pd.api.types.is_numeric_dtype(first):
            continue
        are_lists = where_text(first, _LIST.fullmatch)
        if 2 * are_lists.sum() > len(first):
            raise Question(
                f"{cells.place(first.index[are_lists][0])}: {column.header!r} has several numbers "
                f"in each cell, as in {cell_text(first[are_lists].iloc[0])!r}.",
                "Give each a column of its own, as a spreadsheet's Text to Columns does.",
                [] if variable.units == TEMPERATURE else [{"column": {name: "none"}}],
            )


def _texts(column: pd.Series) -> pd.Categorical:
    """Trimmed text, with NaN for blanks. `007` and `NA` stay as they are."""
    codes, cells = distinct(column)
    texts = [label_text(cell) for cell in cells]
    # Undoes the apostrophe with which etmap keeps a spreadsheet from running a name.
    texts = [text[1:] if _ESCAPED_FORMULA.match(text) else text for text in texts]
    merged, names = pd.factorize(np.array([text or None for text in texts], dtype=object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(names, dtype=str))


def _measurements(
    cells: Cells, columns: Mapping[str, Column], times: Mapping[str, Any], options: TableOptions
) -> Values:
    """Columns of numbers: parsed, less the codes for missing values, and converted."""
    values = Values()
    for column in columns.values():
        values.update(_as_written(cells, column, options))
    _blank_declared_codes(values, cells, options)
    _blank_usual_codes(values, cells, strict=options.strict)
    filled = {
        name: column
        for name, column in values.columns.items()
        if not np.isnan(values.arrays[name]).all()
    }
    if unitless := [column for column in filled.values() if _lacks_unit(cells, column)]:
        questions = [_unit_question(cells, column) for column in unitless]
        raise Question.of_all(questions)
    for name, column in filled.items():
        if cells.origin.sheet:
            values.columns[name] = _as_fraction_if_formatted(column, values.arrays[name])
        values.arrays[name] = _converted(values.arrays[name], values.columns[name], times)
    return values


def _as_written(cells: Cells, column: Column, options: TableOptions) -> Values:
    raw, name = cells.body[column.position], column.variable.name
    if not pd.api.types.is_numeric_dtype(raw) or pd.api.types.is_bool_dtype(raw):
        return _parsed(cells, column, options)
    numbers = raw.to_numpy(dtype=np.float64, na_value=np.nan)
    if raw.dtype == np.float32:
        numbers = numbers.round(4)  # or -99.9 would not be known for a code
    return Values({name: numbers}, {name: column})


def _parsed(cells: Cells, column: Column, options: TableOptions) -> Values:
    """The numbers in a column of text."""
    name = column.variable.name
    codes, texts = distinct(cells.body[column.position])
    declared = {code.casefold() for code in options.missing}
    texts = [
        "" if isinstance(text, str) and text.strip().casefold() in declared else text
        for text in cells_in_use(codes, texts)
    ]
    if name == "rain":
        texts = [0.0 if _TRACE.fullmatch(cell_text(text)) else text for text in texts]
    if name == "sunshine" and (not column.unit or column.unit.name.startswith("h/")):
        texts = list(map(clock_as_hours, texts))
    try:
        parsed = parse_numbers(texts, decimal=cells.decimal, units=column.variable.units)
    except AmbiguousNumberError as error:
        cell = error.args[0]
        raise Question(
            f"{cells.first_place(codes == texts.index(cell))}: the comma in {column.header} {cell} "
            "could mark decimals or thousands.",
            f"Add {option('decimal', 'comma')}, or {option('decimal', 'point')} for thousands.",
            [{"decimal": "comma"}, {"decimal": "point"}],
        ) from None
    if parsed.unit and column.unit and parsed.unit != column.unit:
        raise InputError(
            f"{cells.name}: column {column.header!r} is declared in {column.unit.name}, but its "
            f"cells say {parsed.unit.name}. Correct one of them."
        )
    numbers, unreadable = parsed.values[codes], parsed.unreadable[codes]
    findings = []
    if count := int(unreadable.sum()):
        text = cell_text(texts[codes[unreadable][0]])[:40]
        problem = f"{cells.first_place(unreadable)}: {column.header} {text!r} is no number"
        if count > np.count_nonzero(~np.isnan(numbers)):
            raise Question(
                f"{problem}, nor is most of its column.",
                f"If it marks a missing value, add {option('missing', text)}; to go on without "
                f"it, {option('column', {name: 'none'})}.",
                [] if name in ("tmax", "tmin") else [{"column": {name: "none"}}],
            )
        findings.append(
            set_aside(
                "not-a-number",
                problem,
                count=count,
                strict=options.strict,
                subject=f"{cells.name}, {column.header}",
            )
        )
    return Values(
        {name: numbers}, {name: replace(column, unit=column.unit or parsed.unit)}, findings
    )


def _blank_declared_codes(values: Values, cells: Cells, options: TableOptions) -> None:
    """Blank the codes for a missing value that the format or `--missing` defines."""
    codes = [*cells.missing, *parse_numbers(list(options.missing), decimal=".").values]
    if codes:
        for name, numbers in values.arrays.items():
            values.arrays[name] = np.where(np.isin(numbers, codes), np.nan, numbers)


def _blank_usual_codes(values: Values, cells: Cells, *, strict: bool) -> None:
    """Blank codes such as -999 that nobody declared, with one finding for them all."""
    coded = {name: _coded(values.arrays[name], column) for name, column in values.columns.items()}
    coded = {name: rows for name, rows in coded.items() if rows.size}
    if not coded:
        return
    first = min(coded, key=lambda name: coded[name][0])
    row = coded[first][0]
    code = f"{values.arrays[first][row]:g}"
    problem = (
        f"{cells.place(cells.body.index[row])}: {values.columns[first].header} {code} is taken as "
        f"a code for a missing value ({option('missing', code)} declares it)"
    )
    headers = [values.columns[name].header for name in coded]
    also = f"Codes stand in {some_of(headers, 8)}." if len(headers) > 1 else ""
    count = sum(rows.size for rows in coded.values())
    values.findings.append(
        set_aside(
            "missing-code", problem, count=count, strict=strict, remedy=also, subject=cells.name
        )
    )
    for name, rows in coded.items():
        values.arrays[name] = values.arrays[name].copy()
        values.arrays[name][rows] = np.nan


def _coded(values: NDArray[np.float64], column: Column) -> NDArray[np.intp]:
    """The rows that hold one of the usual codes for a missing value."""
    rows = np.flatnonzero((values <= -9.9) | (values >= 99))  # every code is in this range
    written, unit = values[rows], column.unit or Unit("")
    converted = (written + unit.offset) * unit.scale
    if unit.per == "month":
        converted = converted / 31
    elif unit.per == "daylight":
        converted = converted * 12
    low, high = column.variable.limits
    impossible = (converted < low) | (converted > high)
    certain, doubtful = np.isin(written, MISSING_CODES), np.isin(written, _DOUBTFUL_CODES)
    if unit.scale == 0.1:
        certain &= written != -99  # -9.9 °C
    elif column.variable.name == "rain":
        # A month can bring 999 mm, but not among others that are all far drier.
        nines = np.isin(written, (999, 999.9, 999.99))
        is_wet = (written[~nines & ~certain & ~impossible] > 600).any()
        certain[nines] = not is_wet
    if column.variable.name == "elevation":
        certain &= written != 999.9
    # Among others like it, as in a column of km/day or °F, 99 is a value and no code.
    if np.unique(written[impossible & ~certain & ~doubtful]).size > 2:
        impossible &= np.abs(written) > 999
    return rows[certain | (impossible & doubtful)]


def _as_fraction_if_formatted(column: Column, values: NDArray[np.float64]) -> Column:
    """A spreadsheet's cell that shows 55% holds 0.55."""
    units = {unit.name: unit for unit in column.variable.units}
    is_percent = (column.unit.name if column.unit else column.variable.unit) == "%"
    if is_percent and "fraction" in units and 0 < np.nanquantile(values, 0.9) <= 1.05:
        return replace(column, unit=units["fraction"])
    return column


def _lacks_unit(cells: Cells, column: Column) -> bool:
    if column.unit or not column.variable.units:
        return False
    if column.note or column.rival_units or column.variable.needs_unit:
        return True
    # Services give heights and humidities alike in all their systems of units.
    return cells.no_default_units and column.variable.units[0].name not in ("m", "%")


def _unit_question(cells: Cells, column: Column) -> Question:
    variable = column.variable
    if column.note:
        cause = f"has the unit {column.note!r}, which etmap does not know for {variable.meaning}"
    elif column.rival_units:
        cause = f"states no unit, and the table's notes name {' and '.join(column.rival_units)}"
    elif cells.no_default_units:
        cause = f"states no unit, and {cells.layout} comes in several systems of units"
    else:
        cause = "states no unit, and none is safe to assume"
    return Question(
        f"{cells.name}: column {column.header!r} {cause}.",
        f"Add {option('unit', {variable.name: 'UNIT'})} or put the unit in the header, as in "
        f"'{variable.name} ({variable.unit})'. Units: {unit_names(variable)}.",
        [] if variable.units == TEMPERATURE else [{"column": {variable.name: "none"}}],
    )


def _converted(
    values: NDArray[np.float64], column: Column, times: Mapping[str, Any]
) -> NDArray[np.float64]:
    unit = column.unit
    if unit is None or unit == column.variable.units[0]:
        return values
    values = (values + unit.offset) * unit.scale
    if unit.per == "month" and "month" in times:
        year = np.where(times["year"] > 0, times["year"], np.nan)
        values = values / days_in_month(times["month"], year)
    return values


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
    if header_key(column.header) in map(squashed, vocabulary("column", "de")["lon"]):
        # O is Ost here, and Oeste or Ouest anywhere else.
        distinct_cells = [re.sub("[Oo](?:st)?", "E", cell_text(cell)) for cell in distinct_cells]
        if re.search(r"[(°\[ ]O\b", column.header):
            column = replace(column, unit=None)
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
