"""What each column of a table is, and in which unit: from its header, or from the options."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain

from etmap.errors import Finding, InputError, Question, SettingsError, did_you_mean
from etmap.messages import option, unused_option
from etmap.settings.reading import TableOptions
from etmap.tables.names import (
    BRACKETS,
    Column,
    header_key,
    index_of,
    unit_in,
    without_height,
)
from etmap.tables.spelling import find_unit, meaning, plain, squashed
from etmap.variables import TEMPERATURE, Glossary, Variable

_LONGEST_HEADER = 120
# The ranks of columns that the user or a service has named. Those of the glossary start at 0.
BY_OPTION, BY_SERVICE = -2, -1
_IGNORE = "none"
_NUMBERED = re.compile(r" ?\[column (\d+)\]$")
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
    any_header
        Whether to take a table whose header is unknown or absent, as a preview must. It is also
        taken where the options give columns by number.
    """

    def __init__(
        self,
        glossary: Glossary,
        options: TableOptions,
        services: Callable[[Sequence[str]], Meanings] = lambda _: {},
        *,
        any_header: bool = False,
    ) -> None:
        self.glossary, self.options, self._services = glossary, options, services
        self.date_orders: dict[tuple[str, ...], set[str]] = defaultdict(set)  # by row of headers
        self._names = index_of(tuple(glossary.values()))
        self._numbers = {
            int(text)
            for text in (*chain(*options.column_pairs), *options.unit)
            if text.isascii() and text.isdecimal() and len(text) < 5
        }
        self.reads_every_column = any_header
        self.takes_any_header = any_header or bool(self._numbers)
        self._meanings: Meanings = {}
        self._matches: dict[str, Column | None] = {}
        self._headers_seen: set[str] = set()
        self._used_options: set[tuple[str, object]] = set()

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

    def for_site_list(self, *, numbered: bool) -> "Lexicon":
        """The lexicon for a file that `--sheet` is not about, nor perhaps the columns' numbers."""
        other = copy(self)
        other.options = self.options.model_copy(update={"sheet": None})
        if not numbered:
            other._numbers, other.takes_any_header = set(), False
        return other

    def numbered(self, headers: Sequence[str]) -> list[str]:
        """The headers, with a mark on each that an option gives by its number.

        The mark stays with the column wherever it is moved. A header that is itself that number
        comes first.
        """
        return [
            f"{header} [column {number}]".lstrip()
            if number in self._numbers and str(number) not in headers
            else header
            for number, header in enumerate(headers, 1)
        ]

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

    def given_for(self, header: str) -> set[str]:
        """The variables that `--column` gives a header for. Those options then count as used."""
        given = {pair: variable for pair, variable in self._column_options(header) if variable}
        self._used_options.update(("column", pair) for pair in given)
        return {variable.name for variable in given.values()}

    def match_alias(self, header: str) -> Column | None:
        """The variable that a header names by the glossary alone, whatever the options say."""
        column = self._names.match(unnumbered(header))
        return column and replace(column, header=header)

    def columns(
        self, headers: Sequence[str], where: str, only: Container[str] | None = None
    ) -> dict[str, Column]:
        """For each variable in a row of headers, or `only` some, its column."""
        return {name: _lone(best, where) for name, best in self.candidates(headers, only).items()}

    def candidates(
        self, headers: Sequence[str], only: Container[str] | None = None
    ) -> dict[str, list[Column]]:
        """For each variable, the columns that have the best claim to it."""
        self._headers_seen.update(headers)
        candidates: dict[str, list[Column]] = {}
        for position, header in enumerate(headers):
            self._used_options.update(("column", pair) for pair, _ in self._column_options(header))
            column = self.match(header)
            if column and (only is None or column.variable.name in only):
                column = self._with_unit_option(column, headers)
                column = replace(column, position=position, unit=column.unit or column.implied)
                candidates.setdefault(column.variable.name, []).append(column)
        for name in {"time", "day"} & candidates.keys():
            # A `Time` beside each of Tmax and Tmin says when the extreme fell, not the row's time.
            if len({squashed(rival.header) for rival in candidates[name]}) < len(candidates[name]):
                del candidates[name]
        best = {name: _best(rivals) for name, rivals in candidates.items()}
        for name, tied in best.items():
            # The temperature of a logger's readings gives the extremes, and is no mere extra.
            is_needed = name == "tmean" and "tmax" not in best
            if self.glossary[name].optional and not is_needed:
                del tied[1:]
        return best

    def note_used(self, name: str) -> None:
        """Remember that an option such as `sheet` had something to act on."""
        self._used_options.add((name, ""))

    def unused_options(self) -> list[Finding]:
        """Refuse an option that names nothing, and report those that had nothing to act on."""
        findings = []
        for key, value in self.options.column_pairs:
            if ("column", (key, value)) in self._used_options:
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
        if variable := next(filter(None, named), None):  # naming a column outweighs `none`
            return _as_variable(header, variable, column)
        # Noted here and not in `columns`, as an ignored label of a wide table never gets there.
        is_ignored = False
        for key, value in self.options.column_pairs:
            names_variable = column and self._names.variable(key) is column.variable
            if value.lower() == _IGNORE and (names_variable or _is_header(key, header)):
                self._used_options.add(("column", (key, value)))
                is_ignored = True
        return None if is_ignored else column

    def _as_meant(self, header: str, meant: str) -> Column | None:
        """A service's column. A unit in the header's brackets comes before the service's own."""
        if (column := self.match_alias(meant)) is None:
            return None
        column = replace(column, header=header, rank=BY_SERVICE, unit=None, implied=column.unit)
        if column.variable.kind != "number":
            return column
        for text in BRACKETS.findall(unnumbered(header)):
            if unit := find_unit(text, column.variable.units):
                return replace(column, unit=unit)
            if "/" in text or (meaning(text) and not column.implied):  # a unit, but not a known one
                return replace(column, note=text, implied=None)
        return column

    def _column_options(self, header: str) -> Iterator[tuple[tuple[str, str], Variable | None]]:
        """Each `--column` that names a header, and its variable (None to ignore it)."""
        # The exact spelling comes first, for tables that have both TM and Tm.
        for key, value in sorted(self.options.column_pairs, key=lambda pair: header not in pair):
            if value.lower() == _IGNORE:
                if _is_header(key, header):
                    yield (key, value), None
                continue
            name, wanted = name_and_header(key, value, self.glossary, self._names.variable)
            if _is_header(wanted, header) and (variable := self._names.variable(name)):
                yield (key, value), variable

    def _with_unit_option(self, column: Column, headers: Sequence[str]) -> Column:
        """Apply `--unit`. A unit in the header yields only to a key that names that header."""
        variable = column.variable
        keys = [key for key in self.options.unit if _is_whole_header(key, column.header)]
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
        rest, height = without_height(text)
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
    return _is_whole_header(text, header) or squashed(text) == header_key(header)


def _is_whole_header(text: str, header: str) -> bool:
    """Whether an option's text is all of a header, or the number that it is marked with."""
    mark = _NUMBERED.search(header)
    return squashed(text) == squashed(unnumbered(header)) or bool(mark and mark[1] == text)


def unnumbered(header: str) -> str:
    """A header as it was written, without the mark of `Lexicon.numbered`."""
    return _NUMBERED.sub("", header)


def _as_variable(header: str, variable: Variable, by_name: Column | None) -> Column:
    """A column that the user has named; its header may still declare a unit and a height."""
    text, height = without_height(unnumbered(header))
    unit = unit_in(text, variable.units)
    if by_name and by_name.variable.units == variable.units:
        unit = unit or by_name.unit
    note = "" if unit else ", ".join(filter(meaning, BRACKETS.findall(text)))
    if by_name and not by_name.note and not by_name.unit:
        note = ""
    implied = by_name.implied if by_name and by_name.variable.units == variable.units else None
    return Column(header, variable, BY_OPTION, unit, note, height, implied=implied)


def _best(rivals: list[Column]) -> list[Column]:
    """Of several columns for one variable, those that are tied for the first place."""
    best = max(_merits(column, rivals) for column in rivals)
    return [column for column in rivals if _merits(column, rivals) == best]


def _lone(tied: list[Column], where: str) -> Column:
    """The one column. A real tie is the user's to settle."""
    first, variable = tied[0], tied[0].variable
    if len(tied) == 1:
        return first
    twins = " and ".join(f"{column.header!r} (column {column.position + 1})" for column in tied[:2])
    by_number = option("column", {variable.name: str(first.position + 1)})
    raise Question(
        f"{where}: both {twins} could be the {variable.meaning}.", f"Choose one with {by_number}."
    )


def _may_be_a_suffix(column: Column, rivals: list[Column]) -> bool:
    """Beside `hum`, `hum_percent` may as well be the share of its readings that are there."""
    key = header_key(column.header)
    bare = [header_key(rival.header) for rival in rivals if rival.unit is None]
    return any(key != name and key.startswith(name) for name in bare)


def _merits(column: Column, rivals: list[Column]) -> tuple[int, ...]:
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
        squashed(unnumbered(column.header)) == squashed(variable.name),
        column.unit is not None and not _may_be_a_suffix(column, rivals),
        column.unit in variable.units[:1] and not _may_be_a_suffix(column, rivals),
        column.height == 2,
        column.height == 10,
        "run" not in column.header.lower(),
    )
