"""What a header says by its own words: a variable, a unit and the height of a sensor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from etmap.tables.spelling import PERIOD, find_unit, meaning, plain, split_list, squashed
from etmap.variables import FOOT, Unit, Variable

BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_HEIGHT = re.compile(
    r"(?<![^\W_])(?<!\.)(\d{1,3}(?:[.,]\d+)?)[ _]?(?:m(?:et(?:er|re)s?)?|(ft|feet))(?![^\W_]|/)"
)
_HEIGHT_IN_NAME = re.compile(r"^(u|ws|wind)_?(\d{1,2})m?(?![^\W_]|[.,]\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A header that names a variable."""

    header: str
    variable: Variable
    rank: int  # of two columns the lower is preferred: 0 by canonical name, then its aliases
    unit: Unit | None = None
    note: str = ""  # what its brackets hold, if that is no unit
    height: float | None = None  # of the sensor, in m
    position: int = 0  # in its table, from 0
    rival_units: tuple[str, ...] = ()  # that a title names, without saying which is this one's
    implied: Unit | None = None  # the service's unit, which holds unless another is declared

    @property
    def reading(self) -> "ColumnReading":
        """What it was taken to be."""
        unit = self.unit or Unit(self.variable.unit)
        return ColumnReading(
            self.header, self.variable.name, unit.name, bool(self.unit), self.height, unit.is_amount
        )


@dataclass(frozen=True)
class ColumnReading:
    """What one column of a file was taken to be."""

    header: str
    variable: str
    unit: str = ""
    declared: bool = False  # by the header, the format or an option, rather than assumed
    height: float | None = None  # of the sensor, in m
    is_amount: bool = False  # of the row's own interval, rather than a rate


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """A header's letters and digits, less what its brackets hold."""
    return squashed(BRACKETS.sub("", plain(header)))


class NameIndex:
    """A glossary's variables under the spelling and the meaning of each of their names."""

    def __init__(self, variables: tuple[Variable, ...]) -> None:
        self._ranked: dict[str, tuple[Variable, int]] = {}
        for variable in variables:
            for rank, alias in enumerate([variable.name, *split_list(variable.aliases)]):
                for key in filter(None, (squashed(alias), meaning(alias))):
                    self._ranked.setdefault(key, (variable, rank))
        self.match = lru_cache(maxsize=4096)(self._match)

    def variable(self, name: str) -> Variable | None:
        """The variable of that name."""
        return self._find(name)[0]

    def _find(self, name: str) -> tuple[Variable | None, int]:
        """The variable of that name, and the name's rank among its aliases."""
        return self._ranked.get(squashed(name)) or self._ranked.get(meaning(name)) or (None, 0)

    def _match(self, header: str) -> Column | None:
        text, height = without_height(header)
        for name, unit_text, note in _splits(text):
            variable, rank = self._find(name)
            unit = find_unit(unit_text, variable.units) if variable and unit_text else None
            if variable and (unit or not unit_text):
                return Column(header, variable, rank, unit, note, height)
        return None


index_of = cache(NameIndex)


def unit_in(header: str, units: tuple[Unit, ...]) -> Unit | None:
    """The one of some units that a header states, whether or not its name is known."""
    found = (find_unit(unit, units) for _, unit, _ in _splits(without_height(header)[0]) if unit)
    return next(filter(None, found), None)


def without_height(header: str) -> tuple[str, float | None]:
    """The header as it is, or with a sensor's height taken out of it."""
    if found := _HEIGHT_IN_NAME.match(header):
        name = "u2" if found[2] == "2" and found[1].lower() != "wind" else "wind"
        return name + header[found.end() :], float(found[2])
    lowered = re.sub(r"(?<=\d)( ?)M", r"\1m", header)  # WS_10M
    if found := _HEIGHT.search(lowered):
        rest = f"{lowered[: found.start()]} {lowered[found.end() :]}"
        return rest, float(found[1].replace(",", ".")) * (FOOT if found[2] else 1)
    return header, None


def _splits(text: str) -> Iterator[tuple[str, str, str]]:
    """The ways to cut a header into name, unit and note, the likeliest first."""
    outside = BRACKETS.sub(" ", text)
    parts = [part.strip() for inside in BRACKETS.findall(text) for part in inside.split(",")]
    parts = [part for part in parts if not PERIOD.fullmatch(part)]
    parts = [part for part in dict.fromkeys(parts) if meaning(part) or "%" in part or "°" in part]
    for index, part in enumerate(parts):
        yield " ".join([outside, *parts[:index], *parts[index + 1 :]]), part, ""
    # `Tmax %` must not lose its unit as if that were punctuation.
    for cut in re.finditer(r"(?=[%°º])", outside):
        yield " ".join([outside[: cut.start()], *parts]), outside[cut.start() :], ""
    yield " ".join([outside, *parts]), "", ""
    for cut in re.finditer(r"[\s_,/.-]+(?=\S)", outside):
        yield " ".join([outside[: cut.start()], *parts]), outside[cut.end() :], ""
    if parts:
        yield outside, "", ", ".join(parts)
