"""What each column of a table is, and in which unit: from its header, or from the options."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from etmap.errors import Finding, InputError, SettingsError, did_you_mean
from etmap.messages import option, unused_option
from etmap.settings.reading import TableOptions
from etmap.tables.spelling import PERIOD, find_unit, meaning, plain, split_list, squashed
from etmap.variables import FOOT, TEMPERATURE, Glossary, Unit, Variable

_BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_HEIGHT = re.compile(
    r"(?<![^\W_])(?<!\.)(\d{1,3}(?:[.,]\d+)?)[ _]?(?:m(?:et(?:er|re)s?)?|(ft|feet))(?![^\W_]|/)"
)
_HEIGHT_IN_NAME = re.compile(r"^(u|ws|wind)_?(\d{1,2})m?(?![^\W_]|[.,]\d)", re.IGNORECASE)
_LONGEST_HEADER = 120
# The ranks of columns that the user or a service has named. Those of the glossary start at 0.
BY_OPTION, BY_SERVICE = -2, -1
_IGNORE = "none"
_WINDS = {"u2", "wind"}
# Options that only some inputs need, and why one may have had nothing to act on.
_IDLE_BECAUSE = {
    "calendar": "no table has dates or months of that calendar",
    "sheet": "no file of records has such a sheet or layer",
    "date_order": "no column of dates is written as text or numbers",
    "decimal": "no number in the records is text with that mark",
    "encoding": "no file of records is a text file",
}
_GROUPS = ("temperature", "humidity", "wind")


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


# What a service means by its headers, by `header_key`: `{"txk": "tmax (°C)"}`. "" is nothing.
Meanings = Mapping[str, str]


class Lexicon:
    """What headers mean in one run: by the user's options, else by a known service, else by name.

    It also remembers which options have been used, and the date orders that files have shown.
    The copies that its methods give share that memory.

    Parameters
    ----------
    glossary
        The variables to look for, by canonical name.
    options
        The user's reading options.
    services
        Gives the meanings of a row of headers that it recognises, and otherwise none.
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
        self._used_options: set[tuple[str, str]] = set()

    def for_headers(self, headers: Sequence[str]) -> "Lexicon":
        """The lexicon for a table with these headers, which may be a known service's."""
        return self.with_meanings(self._services(headers))

    def with_meanings(self, meanings: Meanings) -> "Lexicon":
        """The lexicon for one service's table."""
        if not meanings:
            return self
        other = copy(self)
        other._meanings, other._matches, other._services = meanings, {}, lambda _: {}
        return other

    def with_any_sheet(self) -> "Lexicon":
        """The lexicon for a file that `--sheet` is not about."""
        other = copy(self)
        other.options = self.options.model_copy(update={"sheet": None})
        return other

    def match(self, header: str) -> Column | None:
        """The variable that a header names, if any."""
        if header not in self._matches:
            usable = header and len(header) <= _LONGEST_HEADER
            self._matches[header] = self._match(header) if usable else None
        return self._matches[header]

    def matches(self, headers: Sequence[str]) -> dict[int, Column]:
        """The headers that name a variable, by their position."""
        columns = enumerate(map(self.match, headers))
        return {position: column for position, column in columns if column}

    def positions(self, headers: Sequence[str]) -> dict[str, int]:
        """The variables that some headers name, each with the position of its last header."""
        return {column.variable.name: at for at, column in self.matches(headers).items()}

    def knows(self, header: str) -> bool:
        """Whether a header has a known meaning, or one that the service or the user ruled out."""
        is_named = header_key(header) in self._meanings or any(self._column_options(header))
        return is_named or self.match_alias(header) is not None

    def match_alias(self, header: str) -> Column | None:
        """The variable that a header names by the glossary alone, whatever the options say."""
        return self._names.match(header)

    def columns(
        self, headers: Sequence[str], where: str, only: Container[str] | None = None
    ) -> dict[str, Column]:
        """For each variable in a row of headers, or `only` some, its column."""
        self._headers_seen.update(headers)
        candidates: dict[str, list[Column]] = {}
        for position, header in enumerate(headers):
            self._used_options.update(("column", key) for key, _ in self._column_options(header))
            column = self.match(header)
            if column and (only is None or column.variable.name in only):
                column = self._with_unit_option(column, headers)
                column = replace(column, position=position, unit=column.unit or column.implied)
                candidates.setdefault(column.variable.name, []).append(column)
        for name in {"time", "day"} & candidates.keys():
            # A `Time` beside each of Tmax and Tmin says when the extreme fell, not the row's time.
            if len({squashed(rival.header) for rival in candidates[name]}) < len(candidates[name]):
                del candidates[name]
        return {name: _preferred(rivals, where) for name, rivals in candidates.items()}

    def note_used(self, name: str) -> None:
        """Remember that an option such as `sheet` had something to act on."""
        self._used_options.add((name, ""))

    def unused_options(self) -> list[Finding]:
        """Refuse an option that names nothing, and report those that had nothing to act on."""
        findings = []
        for key, value in self.options.column.items():
            if ("column", key) in self._used_options:
                continue
            given = option("column", {key: value})
            if value.lower() == _IGNORE:
                hint = did_you_mean(key, self._headers_seen)
                message = f"{given} was not used: no file has that column.{hint}"
                findings.append(Finding("unused-option", message))
            elif self._names.variable(key) or self._names.variable(value):
                hint = did_you_mean(value, self._headers_seen)
                raise InputError(f"{given}: no file has that column.{hint}")
            else:
                raise self._unknown_variable("column", key)
        for key, value in self.options.unit.items():
            if ("unit", key) in self._used_options:
                continue
            if self._names.variable(key) is None:
                raise self._unknown_variable("unit", key)
            findings.append(unused_option("unit", "no such column lacks a unit", {key: value}))
        for name, reason in _IDLE_BECAUSE.items():
            value = getattr(self.options, name)
            if value is not None and (name, "") not in self._used_options:
                findings.append(unused_option(name, reason, value))
        return findings

    def _unknown_variable(self, name: str, key: str) -> SettingsError:
        hint = did_you_mean(key, self.glossary) or f" Choose from {', '.join(self.glossary)}."
        return SettingsError(f"{option(name)}: {key!r} is neither a variable nor a column.{hint}")

    def _match(self, header: str) -> Column | None:
        meant = self._meanings.get(header_key(header))
        column = self.match_alias(header) if meant is None else self._as_meant(header, meant)
        named = [variable for _, variable in self._column_options(header)]
        if named and named[0]:
            return _as_variable(header, named[0], column)
        # Noted here and not in `columns`, as an ignored label of a wide table never gets there.
        is_ignored = False
        for key, value in self.options.column.items():
            names_variable = column and self._names.variable(key) is column.variable
            if value.lower() == _IGNORE and (names_variable or _is_header(key, header)):
                self._used_options.add(("column", key))
                is_ignored = True
        return None if is_ignored else column

    def _as_meant(self, header: str, meant: str) -> Column | None:
        """A service's column. A unit in the header's brackets comes before the service's own."""
        if (column := self.match_alias(meant)) is None:
            return None
        column = replace(column, header=header, rank=BY_SERVICE, unit=None, implied=column.unit)
        if column.variable.kind != "number":
            return column
        for text in _BRACKETS.findall(header):
            if unit := find_unit(text, column.variable.units):
                return replace(column, unit=unit)
            if "/" in text or (meaning(text) and not column.implied):  # a unit, but not a known one
                return replace(column, note=text, implied=None)
        return column

    def _column_options(self, header: str) -> Iterator[tuple[str, Variable | None]]:
        """The key of each `--column` that names a header, and its variable (None to ignore it)."""
        # The exact spelling comes first, for tables that have both TM and Tm.
        for key, value in sorted(self.options.column.items(), key=lambda pair: header not in pair):
            if value.lower() == _IGNORE:
                if _is_header(key, header):
                    yield key, None
                continue
            name, wanted = name_and_header(key, value, self.glossary, self._names.variable)
            if _is_header(wanted, header) and (variable := self._names.variable(name)):
                yield key, variable

    def _with_unit_option(self, column: Column, headers: Sequence[str]) -> Column:
        """Apply `--unit`. A unit in the header yields only to a key that names that header."""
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
        self._used_options.update(("unit", key) for key in keys)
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
        named = self._names.variable(key)
        # The unit of one file's bare `wind` must not reach another's `u2`, which is in m/s.
        is_either_wind = (
            named and {named.name, variable.name} == _WINDS and column.header.lower() != "u2"
        )
        return named is variable or bool(is_either_wind)


def name_and_header(
    key: str, value: str, canonical: Container[str], knows: Callable[[str], object]
) -> tuple[str, str]:
    """The two sides of a `--column`, which may be written as NAME=HEADER or as HEADER=NAME.

    A `canonical` name of a variable outweighs any other name that the reader `knows`.
    """
    if key.lower() not in canonical and (value.lower() in canonical or not knows(key)):
        return value, key
    return key, value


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

    def variable(self, name: str) -> Variable | None:
        """The variable of that name."""
        return self._find(name)[0]

    def _find(self, name: str) -> tuple[Variable | None, int]:
        """The variable of that name, and the name's rank among its aliases."""
        return self._ranked.get(squashed(name)) or self._ranked.get(meaning(name)) or (None, 0)

    def _match(self, header: str) -> Column | None:
        text, height = _without_height(header)
        for name, unit_text, note in _splits(text):
            variable, rank = self._find(name)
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
    lowered = re.sub(r"(?<=\d)( ?)M", r"\1m", header)  # WS_10M
    if found := _HEIGHT.search(lowered):
        rest = f"{lowered[: found.start()]} {lowered[found.end() :]}"
        return rest, float(found[1].replace(",", ".")) * (FOOT if found[2] else 1)
    return header, None


def _splits(text: str) -> Iterator[tuple[str, str, str]]:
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


def _as_variable(header: str, variable: Variable, by_name: Column | None) -> Column:
    """A column that the user has named; its header may still declare a unit and a height."""
    text, height = _without_height(header)
    units = (find_unit(unit, variable.units) for _, unit, _ in _splits(text) if unit)
    unit = next(filter(None, units), None)
    note = "" if unit else ", ".join(filter(meaning, _BRACKETS.findall(text)))
    if by_name and not by_name.note and not by_name.unit:
        note = ""
    implied = by_name.implied if by_name and by_name.variable.units == variable.units else None
    return Column(header, variable, BY_OPTION, unit, note, height, implied=implied)


def _preferred(rivals: list[Column], where: str) -> Column:
    """Of several columns for one variable, the one to read. A real tie is the user's to settle."""
    best = max(map(_merits, rivals))
    first, *tied = (column for column in rivals if _merits(column) == best)
    variable = first.variable
    if not tied or variable.optional:
        return first
    remedy = f"Choose one with {option('column', {variable.name: first.header})}."
    if squashed(first.header) == squashed(tied[0].header):
        remedy = "Rename or remove one of them."
    raise InputError(
        f"{where}: both {first.header!r} and {tied[0].header!r} could be the {variable.meaning}. "
        f"{remedy}"
    )


def _merits(column: Column) -> tuple[int, ...]:
    """What speaks for reading a column rather than a rival, the weightiest first."""
    variable = column.variable
    if variable.kind != "number":
        return (-column.rank,)
    named = (column.rank == BY_OPTION, column.rank == BY_SERVICE)
    if variable.optional:
        return (
            *named,
            not column.note,
            "rain" not in meaning(column.header),  # precipitation holds the snow too
            bool(column.unit and column.unit.per),  # a month's total is rounded less than its mean
        )
    return (
        *named,
        squashed(column.header) == squashed(variable.name),
        column.unit is not None,
        column.unit in variable.units[:1],
        column.height == 2,
        column.height == 10,
        "run" not in column.header.lower(),
    )
