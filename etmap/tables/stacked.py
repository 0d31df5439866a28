"""A header that is written on several rows, as one row of names."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest

from etmap.tables.headers import Lexicon
from etmap.tables.names import BRACKETS, header_key
from etmap.tables.spelling import find_unit, meaning, squashed
from etmap.tables.titles import Row
from etmap.variables import HUMIDITY, TEMPERATURE, TIMING, vocabulary

_STATISTICS = ("max", "min", "")  # as `meaning` gives max, min and mean
_SIGN_OF_UNIT = re.compile(r"^[(\[]|^[^\s(\[]*[%°º/]")
_HOUR = re.compile(
    r"([01]?\d|2[0-4])(:\d\d(:00)?|[03]0|(?= ?[a-z])) ?([ap]\.?m\.?|h|hrs?|utc|gmt|z)?",
    re.IGNORECASE,
)


def stacked(rows: Sequence[Row], lexicon: Lexicon) -> Row:
    """The rows of a header as one, from the top down."""
    return reduce(lambda names, lower: _joined(names, lower, lexicon), rows)


def is_statistic(cell: str) -> bool:
    """Whether a cell says Max, Min or Mean."""
    return meaning(cell) in _STATISTICS and len(squashed(cell)) > 2


def is_hour(cell: str) -> bool:
    """Whether a cell is an hour of observation: `9am`, `07:00` or `0300 UTC`."""
    return len(cell) > 2 and bool(_HOUR.fullmatch(cell))


def is_not_of_air(above: str, name: str, lexicon: Lexicon) -> bool:
    """Whether a cell such as `Soil` or `Indoor` stands over a temperature or a humidity.

    A title such as `Soil Research Farm` says more than that, and does not count.
    """
    if not above:
        return False
    said = set(meaning(re.sub(r"\d+ ?(?:cm|in)?", " ", BRACKETS.sub(" ", above))).split())
    places = {squashed(word) for kind in ("soil", "indoors") for word in vocabulary("other")[kind]}
    if said.isdisjoint(places) or said - places - {"temperature", "humidity", "surface", "depth"}:
        return False
    column = lexicon.match(name)
    return column is not None and column.variable.units in (TEMPERATURE, HUMIDITY)


def holds_units(row: Row, lexicon: Lexicon) -> bool:
    """Whether a row gives units, and no more names than units."""
    names = lexicon.matches(row)
    others = [cell for at, cell in enumerate(row) if cell and at not in names]
    units = sum(_is_unit(cell, lexicon) for cell in others)
    return units > 0 and units >= len(names)


def _is_unit(cell: str, lexicon: Lexicon) -> bool:
    if _SIGN_OF_UNIT.search(cell):
        return True
    measured = (variable for variable in lexicon.glossary.values() if variable.kind == "number")
    return any(find_unit(cell, variable.units) for variable in measured)


def _lined_up(names: Row, units: Row, lexicon: Lexicon) -> tuple[Row, Row]:
    """Names and a shorter row of units, with each unit under its name."""
    lacking = len(names) - len(units)
    if lacking <= 0 or not names[0] or not names[-1] or any(map(is_statistic, units)):
        return names, units
    if names.count("") == lacking:  # spare separators
        return list(filter(None, names)), units
    # Spaces leave no blank under the date.
    leading = [lexicon.match(name) for name in names[:lacking]]
    are_times = all(column and column.variable.name in TIMING for column in leading)
    if are_times and all(units) and lexicon.match(f"{names[lacking]} {units[0]}"):
        return names, [""] * lacking + units
    return names, units


def _joined(names: Row, lower: Row, lexicon: Lexicon) -> Row:
    """Two rows as one: `Tmax` over `°C`, `Wind` over `Speed`, or `Temp` over `Max` and `Min`."""
    # In any other row, a word may be a unit that is not known, which brackets keep in view.
    holds_words = bool(lexicon.matches(lower))
    if holds_units(lower, lexicon):
        holds_words = False
        names, lower = _lined_up(names, lower, lexicon)
    joined, merged_name = [], ""  # a merged cell has its text in the first of its columns
    for name, written in zip_longest(names, lower, fillvalue=""):
        merged_name = name or merged_name
        cell = written.strip("()[] ")
        is_repeat = is_statistic(cell) and header_key(name).endswith(squashed(cell))
        if not cell.strip("-=_") or is_repeat or cell == name:
            joined.append(name)
        elif is_statistic(cell) or is_hour(cell):
            joined.append(f"{merged_name} {cell}".lstrip())
        elif is_not_of_air(merged_name, written, lexicon):
            joined.append(f"{merged_name} {written}")
        elif not name:
            whole = f"{merged_name} {written}"
            is_twin = merged_name and lower.count(written) > 1
            is_part = is_twin or (lexicon.match(whole) and not lexicon.match(written))
            joined.append(whole if is_part and not _is_unit(written, lexicon) else written)
        elif "(" in cell or (holds_words and ")" not in name and not _is_unit(written, lexicon)):
            joined.append(f"{name} {written}")
        else:
            joined.append(f"{name} ({cell})")
    return joined
