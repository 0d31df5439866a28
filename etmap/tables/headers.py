"""What each column of a table is, and in which unit: from its header, or from the options."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from etmap.errors import Finding, InputError, SettingsError, did_you_mean
from etmap.messages import option
from etmap.settings.reading import TableOptions
from etmap.tables.spelling import PERIOD, find_unit, meaning, plain, split_list, squashed
from etmap.variables import FOOT, TEMPERATURE, Glossary, Unit, Variable

_BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_HEIGHT = re.compile(
    r"(?<![^\W_])(?<!\.)(\d{1,3}(?:[.,]\d+)?)[ _]?(?:m(?:et(?:er|re)s?)?|(ft|feet))(?![^\W_]|/)"
)
_HEIGHT_IN_NAME = re.compile(r"^(u|ws|wind)_?(\d{1,2})m?(?![^\W_]|[.,]\d)", re.IGNORECASE)
_LONGEST_HEADER = 120
BY_OPTION, BY_SERVICE = -2, -1  # ranks ahead of the glossary's own names
_IGNORE = "none"
_WINDS = {"u2", "wind"}
_GROUPS = ("temperature", "humidity", "wind")


@dataclass(frozen=True)
class Column:
    """A header that names a variable."""

    header: str
    variable: Variable
    rank: int  # which of two columns to prefer: 0 by canonical name, then its aliases
    unit: Unit | None = None
    note: str = ""  # what its brackets hold, if that is no unit
    height: float | None = None
    position: int = 0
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


# What a service means by its headers, by `header_key`: `{"txk": "tmax (°C)"}`. "" is nothing.
Meanings = Mapping[str, str]


class Lexicon:
    """A glossary with the user's `column` and `unit` options, and what a run's files have shown.

    `services` gives the meanings of a row of headers that it recognises.
    """

    def __init__(
        self,
        glossary: Glossary,
        options: TableOptions,
        services: Callable[[Sequence[str]], Meanings] = lambda _: {},
    ) -> None:
        self.glossary, self.options, self._services = glossary, options, services
        self.date_orders: dict[tuple[str, ...], set[str]] = defaultdict(set)  # by row of headers
        self._names = _index_of(tuple(glossary.values()))
        self._meanings: Meanings = {}
        self._matches: dict[str, Column | None] = {}
        self._headers_seen: set[str] = set()
        self._applied: set[tuple[str, str]] = set()

    def for_headers(self, headers: Sequence[str]) -> "Lexicon":
        """The same for a table with these headers, which may be a known service's."""
        return self.with_meanings(self._services(headers))

    def with_meanings(self, meanings: Meanings) -> "Lexicon":
        """The same for one service's table."""
        if not meanings:
            return self
        other = copy(self)
        other._meanings, other._matches, other._services = meanings, {}, lambda _: {}
        return other

    def with_any_sheet(self) -> "Lexicon":
        """The same for a file that `--sheet` is not about. Both remember what either applied."""
        other = copy(self)
        other.options = self.options.model_copy(update={"sheet": None})
        return other

    def match(self, header: str) -> Column | None:
        """The variable that a header names, if any."""
        if header not in self._matches:
            usable = header and len(header) <= _LONGEST_HEADER
            self._matches[header] = self._match(header) if usable else None
        return self._matches[header]

    def knows(self, header: str) -> bool:
        """Whether a header has a known meaning, or one that the service or the user ruled out."""
        is_named = header_key(header) in self._meanings or any(self._mappings(header))
        return is_named or self.match_alias(header) is not None

    def match_alias(self, header: str) -> Column | None:
        """The same by the glossary alone, whatever the options say."""
        return self._names.match(header)

    def columns(
        self, headers: Sequence[str], where: str, only: Container[str] | None = None
    ) -> dict[str, Column]:
        """For each variable in a row of headers, or `only` some, its column."""
        self._headers_seen.update(headers)
        candidates: dict[str, list[Column]] = {}
        for position, header in enumerate(headers):
            self._applied.update(("column", key) for key, _ in self._mappings(header))
            column = self.match(header)
            if column and (only is None or column.variable.name in only):
                column = self._with_unit_option(column, headers)
                column = replace(column, position=position, unit=column.unit or column.implied)
                candidates.setdefault(column.variable.name, []).append(column)
        for name in {"time", "day"} & candidates.keys():
            # Repeated beside each extreme, they only say when that fell.
            if len({squashed(own.header) for own in candidates[name]}) < len(candidates[name]):
                del candidates[name]
        return {name: _preferred(rivals, where) for name, rivals in candidates.items()}

    def unapplied_options(self) -> list[Finding]:
        """Refuse an option that names nothing; report one that had nothing to act on."""
        findings = []
        for key, value in self.options.column.items():
            if ("column", key) not in self._applied and value.lower() != _IGNORE:
                if self._names.find(key)[0] is None and self._names.find(value)[0] is None:
                    raise self._unknown_variable("column", key)
                hint = did_you_mean(value, self._headers_seen)
                raise InputError(
                    f"{option('column', {key: value})}: no file has that column.{hint}"
                )
        for key, value in self.options.unit.items():
            if ("unit", key) not in self._applied:
                if self._names.find(key)[0] is None:
                    raise self._unknown_variable("unit", key)
                given = option("unit", {key: value})
                message = f"{given} was not used: no such column lacks a unit."
                findings.append(Finding("unused-option", message))
        return findings

    def _unknown_variable(self, name: str, key: str) -> SettingsError:
        hint = did_you_mean(key, self.glossary) or f" Choose from {', '.join(self.glossary)}."
        return SettingsError(f"{option(name)}: {key!r} is neither a variable nor a column.{hint}")

    def _match(self, header: str) -> Column | None:
        meant = self._meanings.get(header_key(header))
        own = self.match_alias(header) if meant is None else self._as_meant(header, meant)
        for _, variable in self._mappings(header):
            return None if variable is None else _as_variable(header, variable, own)
        ignored = (key for key, value in self.options.column.items() if value.lower() == _IGNORE)
        if own and any(self._names.find(key)[0] is own.variable for key in ignored):
            return None
        return own

    def _as_meant(self, header: str, meant: str) -> Column | None:
        """A service's column. A unit in the header's brackets comes before the service's own."""
        if (column := self.match_alias(meant)) is None:
            return None
        column = replace(column, header=header, rank=BY_SERVICE, unit=None, implied=column.unit)
        for text in _BRACKETS.findall(header) if column.variable.kind == "number" else ():
            if unit := find_unit(text, column.variable.units):
                return replace(column, unit=unit)
            if "/" in text or (meaning(text) and not column.implied):  # a unit, but not a known one
                return replace(column, note=text, implied=None)
        return column

    def _mappings(self, header: str) -> Iterator[tuple[str, Variable | None]]:
        """Each `--column` that names a header, written either way round, and its variable."""
        # The exact spelling comes first, for tables that have both TM and Tm.
        for key, value in sorted(self.options.column.items(), key=lambda pair: header not in pair):
            if value.lower() == _IGNORE:
                if _is_header(key, header):
                    yield key, None
                continue
            name, wanted = (key, value)
            if key.lower() not in self.glossary and (
                value.lower() in self.glossary or self._names.find(key)[0] is None
            ):
                name, wanted = value, key
            if _is_header(wanted, header) and (variable := self._names.find(name)[0]):
                yield key, variable

    def _with_unit_option(self, column: Column, headers: Sequence[str]) -> Column:
        """Apply `--unit`. Only one that names the whole header overrules the header's own."""
        variable = column.variable
        keys = [key for key in self.options.unit if squashed(key) == squashed(column.header)]
        if column.unit is None:
            keys += [key for key in self.options.unit if _is_header(key, column.header)]
            keys += [key for key in self.options.unit if key.lower() == variable.name]
            keys += [
                key
                for key in self.options.unit
                if self._covers(key, column) and not _names_rival(key, headers)
            ]
        if not keys or not variable.units:
            return column
        self._applied.update(("unit", key) for key in keys)
        text = self.options.unit[keys[0]]
        rest, height = _without_height(text)
        unit = find_unit(re.sub(r"(\bat|@)\s*$", "", rest.strip()), variable.units)
        if unit is None:
            given = option("unit", {keys[0]: text})
            raise SettingsError(f"{given}: unknown unit. Choose from {unit_names(variable)}.")
        return replace(column, unit=unit, note="", height=height or column.height)

    def _covers(self, key: str, column: Column) -> bool:
        """Whether a `--unit` key stands for a variable: `temperature` does for all of them."""
        variable = column.variable
        if meaning(key) == "temperature" and variable.units == TEMPERATURE:
            return True
        if meaning(key) == "humidity" and variable.name.startswith("rh") and key.lower() != "rh":
            return True
        named = self._names.find(key)[0]
        # The unit of one file's bare `wind` must not reach another's `u2`, which is in m/s.
        is_either_wind = (
            named and {named.name, variable.name} == _WINDS and column.header.lower() != "u2"
        )
        return named is variable or bool(is_either_wind)


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """A header's letters and digits, less what its brackets hold."""
    return squashed(_BRACKETS.sub("", plain(header)))


class _NameIndex:
    """A glossary's variables under the spelling and the meaning of each of their names."""

    def __init__(self, variables: tuple[Variable, ...]) -> None:
        self._ranked: dict[str, tuple[Variable, int]] = {}
        for variable in variables:
            for rank, alias in enumerate([variable.name, *split_list(variable.aliases)]):
                for key in filter(None, (squashed(alias), meaning(alias))):
                    self._ranked.setdefault(key, (variable, rank))
        self.match = lru_cache(maxsize=4096)(self._match)

    def find(self, name: str) -> tuple[Variable | None, int]:
        """The variable of that name, and the name's rank among its own."""
        return self._ranked.get(squashed(name)) or self._ranked.get(meaning(name)) or (None, 0)

    def _match(self, header: str) -> Column | None:
        text, height = _without_height(header)
        for name, unit_text, note in _readings(text):
            variable, rank = self.find(name)
            unit = find_unit(unit_text, variable.units) if variable and unit_text else None
            if variable and (unit or not unit_text):
                return Column(header, variable, rank, unit, note, height)
        return None


_index_of = cache(_NameIndex)


def unit_names(variable: Variable) -> str:
    """The units that a variable may have, for a message."""
    return ", ".join(unit.name for unit in variable.units)


def _names_rival(key: str, headers: Sequence[str]) -> bool:
    """Whether a `--unit` key is another column's header, and so is about that column alone."""
    return meaning(key) not in _GROUPS and any(_is_header(key, header) for header in headers)


def _is_header(text: str, header: str) -> bool:
    """Whether an option's text is a header, with or without the header's brackets."""
    if not squashed(text):
        return plain(text).strip() == plain(header).strip()
    return squashed(text) in (squashed(header), header_key(header))


def _without_height(header: str) -> tuple[str, float | None]:
    """The header as it is, or with a sensor's height taken out of it."""
    if found := _HEIGHT_IN_NAME.match(header):
        name = "u2" if found[2] == "2" and found[1].lower() != "wind" else "wind"
        return name + header[found.end() :], float(found[2])
    if found := _HEIGHT.search(lowered := re.sub(r"(?<=\d)( ?)M", r"\1m", header)):
        rest = f"{lowered[: found.start()]} {lowered[found.end() :]}"
        return rest, float(found[1].replace(",", ".")) * (FOOT if found[2] else 1)
    return header, None


def _readings(text: str) -> Iterator[tuple[str, str, str]]:
    """The ways to cut a header into name, unit and note, the likeliest first."""
    outside = _BRACKETS.sub(" ", text)
    parts = [part.strip() for inside in _BRACKETS.findall(text) for part in inside.split(",")]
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


def _as_variable(header: str, variable: Variable, own: Column | None) -> Column:
    """A column that the user has named; its header may still declare a unit and a height."""
    text, height = _without_height(header)
    units = (find_unit(unit, variable.units) for _, unit, _ in _readings(text) if unit)
    unit = next(filter(None, units), None)
    note = "" if unit else ", ".join(filter(meaning, _BRACKETS.findall(text)))
    if own and not own.note and not own.unit:
        note = ""
    implied = own.implied if own and own.variable.units == variable.units else None
    return Column(header, variable, BY_OPTION, unit, note, height, implied=implied)


def _preferred(rivals: list[Column], where: str) -> Column:
    """Of several columns for one variable, the one to read. A real tie is the user's to settle."""
    variable = rivals[0].variable
    best = min(column.rank for column in rivals)
    if variable.kind != "number":
        tests = [lambda column: column.rank == best]
    elif variable.optional:
        tests = [
            lambda column: column.rank == best < 0,
            lambda column: not column.note,
            # Precipitation holds the snow too, and a month's total is rounded less than its mean.
            lambda column: "rain" not in meaning(column.header),
            lambda column: column.unit and column.unit.per,
        ]
    else:
        tests = [
            lambda column: column.rank == best < 0,
            lambda column: squashed(column.header) == squashed(variable.name),
            lambda column: column.unit is not None,
            lambda column: column.unit in variable.units[:1],
            lambda column: column.height == 2,
            lambda column: column.height == 10,
            lambda column: "run" not in column.header.lower(),
        ]
    for test in tests:
        rivals = list(filter(test, rivals)) or rivals
    if len(rivals) > 1 and not variable.optional:
        first, second = rivals[0].header, rivals[1].header
        remedy = (
            "Rename or remove one of them."
            if squashed(first) == squashed(second)
            else f"Choose one with {option('column', {variable.name: first})}."
        )
        raise InputError(
            f"{where}: both {first!r} and {second!r} could be the {variable.meaning}. {remedy}"
        )
    return rivals[0]
