"""Numbers and coordinates as people write them."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.tables.headers import Lexicon
from etmap.tables.spelling import find_unit, is_blank, plain
from etmap.variables import Unit

_NUMBER = re.compile(r"([-+]?)\s*((?:\d[\d.,' ]*)?[.,]?\d+[.,]?)(e[-+]?\d+)?\s*\*?(.*)", re.DOTALL)
_COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"\d{1,3}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_DECIMAL = re.compile(r"\d*([.,]?)\d*")
_NOT_IN_AN_ANGLE = re.compile(r"\.\d+\.|[^\w\s.:+°'\"′″”`˚-]")
_HEMISPHERES = {
    **dict.fromkeys(["n", "north", "norte", "nord", "nl"], ("lat", 1)),
    **dict.fromkeys(["s", "south", "sur", "sud", "sul", "sl"], ("lat", -1)),
    **dict.fromkeys(["e", "east", "este", "est", "l", "leste", "el"], ("lon", 1)),
    **dict.fromkeys(["w", "west", "o", "oeste", "ouest", "wl"], ("lon", -1)),
}


class AmbiguousNumberError(ValueError):
    """A cell such as `1,250`, with nothing to show which mark is the decimal one."""


@dataclass(frozen=True)
class Parsed:
    """The numbers in a list of cells."""

    values: NDArray[np.float64]
    unreadable: NDArray[np.bool_]  # neither a number nor blank
    unit: Unit | None = None  # written after the numbers


def decimal_mark(headers: list[str], rows: Sequence[list[str]], lexicon: Lexicon) -> str | None:
    """The decimal mark that the options give, or that most of these rows' numbers show."""
    if lexicon.options.decimal:
        return {"point": ".", "comma": ","}[lexicon.options.decimal]
    columns = [lexicon.match(header) for header in headers]
    numeric = [not column or column.variable.kind in ("number", "angle") for column in columns]
    return _shown_mark(
        [cell for row in rows[:50] for cell, ok in zip(row, numeric, strict=False) if ok and cell]
    )


def parse_numbers(cells: list[Any], *, decimal: str | None, units: tuple[Unit, ...] = ()) -> Parsed:
    """Read distinct cells. `decimal` settles `1,250` where the other cells do not."""
    texts = [_tidy(cell) for cell in cells if isinstance(cell, str)]
    decimal = _shown_mark(texts) or decimal
    values, unreadable = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
    suffixes: dict[int, Unit | None] = {}
    for index, cell in enumerate(cells):
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            values[index] = cell
        elif found := _NUMBER.fullmatch(text := _tidy(str(cell))):
            sign, digits, exponent, suffix = found.groups("")
            if suffix:
                suffixes[index] = find_unit(suffix, units)
            plain_digits = _plain_digits(digits, decimal, cell)
            unreadable[index] = plain_digits is None
            values[index] = float(f"{sign}{plain_digits}{exponent}") if plain_digits else np.nan
        else:
            unreadable[index] = not is_blank(text)
    unit = next((unit for unit, _ in Counter(suffixes.values()).most_common() if unit), None)
    for index, own in suffixes.items():
        if own is None or own != unit:
            values[index], unreadable[index] = np.nan, True
    return Parsed(values, unreadable, unit)


def clock_as_hours(cell: Any) -> Any:
    """A duration such as `8:30` in hours. Any other cell comes back as it is."""
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds() / 3600
    found = re.fullmatch(r"(\d{1,3}):([0-5]\d)(?::\d\d)?", str(cell).strip())
    return int(found[1]) + int(found[2]) / 60 if found else cell


def parse_angle(cell: Any, axis: str) -> float:
    """Degrees from `-30.2`, `30,2 S` or `30°12'S`. NaN if blank, `ValueError` if wrong."""
    if isinstance(cell, int | float):
        return float(cell)
    text = _tidy(str(cell)).replace(",", ".")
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
        raise ValueError("is no coordinate. Write it as 30.2, -30.2 or 30°12'S.")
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
    own_axis, sign = _HEMISPHERES.get(re.sub("[^a-z]", "", plain(text)), (None, 0))
    if own_axis is None:
        raise ValueError("is no coordinate. Write it as 30.2, -30.2 or 30°12'S.")
    if own_axis != axis:
        raise ValueError("belongs to the other axis. Are lat and lon swapped?")
    return sign


def _tidy(text: str) -> str:
    """Plain signs and spaces, without the apostrophe that keeps a spreadsheet's cell as text."""
    text = plain(text).strip().removeprefix("'")
    if not text.isascii():
        text = re.sub("[−–—\u2010]", "-", text).replace("’", "'")
    return f"-{text[:-1]}" if text.endswith("-") and text[0].isdigit() else text


def _shown_mark(texts: list[str]) -> str | None:
    marks = Counter(
        found[2]
        for text in texts
        if (found := re.fullmatch(r"[-+]?((?:\d+[.,]\d{3}|\d*)([.,])\d+)", text))
        and not _COULD_BE_THOUSANDS.fullmatch(found[1])
        and found[1].count(found[2]) == 1
    )
    return marks.most_common(1)[0][0] if marks else None


def _plain_digits(digits: str, decimal: str | None, cell: str) -> str | None:
    if _COULD_BE_THOUSANDS.fullmatch(digits):
        mark = digits[-4]
        if decimal is None and mark == ",":
            raise AmbiguousNumberError(cell)
        return digits.replace(mark, "." if mark == (decimal or ".") else "")
    if _DECIMAL.fullmatch(digits):
        return digits.replace(",", ".")
    if re.fullmatch(r"\d+'\d\d?", digits):  # 21'5, as Spain writes by hand
        return digits.replace("'", ".")
    if found := _GROUPED.fullmatch(digits):
        return digits.replace(found[1], "").replace(",", ".")
    return None
