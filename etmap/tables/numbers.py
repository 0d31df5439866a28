"""Numbers as people write them: `1,250.5`, `21,5`, `12 mm`, `8:30`."""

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

# Codes for a missing value that are never weather.
MISSING_CODES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, 999.9, 9999.9)
DECIMAL_MARKS = {"point": ".", "comma": ","}
_NUMBER = re.compile(r"([-+]?)\s*((?:\d[\d.,' ]*)?[.,]?\d+[.,]?)(e[-+]?\d+)?\s*\*?(.*)", re.DOTALL)
_COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH_DECIMALS = re.compile(r"[-+]?((?:\d+[.,]\d{3}|\d*)([.,])\d+)")
_GROUPED = re.compile(r"\d{1,3}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_DECIMAL = re.compile(r"\d*([.,]?)\d*")
# When an extreme was reached, as in `80 °F at 4:34 PM`, `a las 16:34` or `(16:34)`.
_TIME_OF_EXTREME = re.compile(
    r"(?: (?:at|as?|a las?|um|alle) | ?[@(] ?| )\d\d?:\d\d(?::\d\d)? ?(?:[ap]\.?m?\.?|h)?\)?$"
)
_CONVERSION = re.compile(r"(?<=\S) ?\(-?[\d.,]+ ?[^\d\s)][^)]*\)$")  # `30 °C (86 °F)`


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
        return DECIMAL_MARKS[lexicon.options.decimal]
    columns = lexicon.matches(headers)
    numeric = [
        at
        for at in range(len(headers))
        if at not in columns or columns[at].variable.kind in ("number", "angle")
    ]
    return shown_mark([row[at] for row in rows[:50] for at in numeric if at < len(row) and row[at]])


def depends_on_mark(text: str, decimal: str) -> bool:
    """Whether a number has this decimal mark, or has the other where it could part thousands."""
    found = _NUMBER.fullmatch(tidy_number(text))
    return bool(found and (decimal in found[2] or _COULD_BE_THOUSANDS.fullmatch(found[2])))


def without_doubt(text: str, decimal: str) -> str:
    """A number such as `1,250` as `1.250` or `1250`, whichever the decimal mark makes it."""
    found = _NUMBER.fullmatch(tidy_number(text))
    if not (found and _COULD_BE_THOUSANDS.fullmatch(digits := found[2])):
        return text
    return text.replace(digits, _plain_digits(digits, decimal, text) or digits)


def parse_numbers(cells: list[Any], *, decimal: str | None, units: tuple[Unit, ...] = ()) -> Parsed:
    """Read distinct cells. `decimal` settles `1,250` where the other cells do not."""
    texts = [tidy_number(cell) for cell in cells if isinstance(cell, str)]
    decimal = shown_mark(texts) or decimal
    values, unreadable = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
    suffixes: dict[int, Unit | None] = {}
    for index, cell in enumerate(cells):
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            values[index] = cell
        elif found := _NUMBER.fullmatch(text := tidy_number(str(cell))):
            sign, digits, exponent, suffix = found.groups("")
            suffix = _CONVERSION.sub("", suffix)
            if suffix not in ("", "°"):
                suffixes[index] = find_unit(suffix, units)
            plain_digits = _plain_digits(digits, decimal, cell)
            unreadable[index] = plain_digits is None
            values[index] = float(f"{sign}{plain_digits}{exponent}") if plain_digits else np.nan
        else:
            unreadable[index] = not is_blank(text)
    unit = next((unit for unit, _ in Counter(suffixes.values()).most_common() if unit), None)
    for index, written_unit in suffixes.items():
        if written_unit is None or written_unit != unit:
            values[index], unreadable[index] = np.nan, True
    return Parsed(values, unreadable, unit)


def clock_as_hours(cell: Any) -> Any:
    """A duration such as `8:30` in hours. Any other cell comes back as it is."""
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds() / 3600
    found = re.fullmatch(r"(\d{1,3}):([0-5]\d)(?::\d\d)?", str(cell).strip())
    return int(found[1]) + int(found[2]) / 60 if found else cell


def tidy_number(text: str) -> str:
    """Plain signs and spaces, less a time of day and the apostrophe that keeps a cell as text."""
    text = plain(text).strip().removeprefix("'")
    if text.startswith('="'):  # another way to keep it as text
        text = text[1:].strip('"')
    if not text.isascii():
        text = re.sub("[−–—\u2010]", "-", text).replace("’", "'")
    if ":" in text:
        text = _TIME_OF_EXTREME.sub("", text)
    if text.endswith("-") and text[0].isdigit():  # 5- is how some programs print -5
        return f"-{text[:-1]}"
    return text


def shown_mark(texts: list[str]) -> str | None:
    """The commonest decimal mark among the numbers that leave no doubt about theirs."""
    marks: Counter[str] = Counter()
    for found in filter(None, map(_WITH_DECIMALS.fullmatch, texts)):
        digits, mark = found.groups()
        if digits.count(mark) == 1 and not _COULD_BE_THOUSANDS.fullmatch(digits):
            marks[mark] += 1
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
