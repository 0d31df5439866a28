"""What the user chooses for the columns of a table, and the options that say the same to etmap."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

Options = dict[str, list[str]]  # by option, the text of each time that it is given
Pair = tuple[str, str]
_IGNORE = "none"


@dataclass(eq=False)
class ColumnChoice:
    """A column as etmap previews it (see `etmap.proposals.preview`), and the user's choice."""

    number: int | None
    header: str
    values: Sequence[str]
    reference: str = ""  # how an option names it
    variable: str = ""
    unit: str = ""
    typed_unit: str = ""
    meaning_is_proposed: bool = False
    rival_unit: str = ""
    is_doubtful: bool = False

    def __post_init__(self) -> None:
        self.offered = ("", "") if self.is_doubtful else (self.variable, self.unit)
        self.chosen_variable, self.chosen_unit = self.offered
        self.reference = self.reference or self.header or str(self.number)  # for an older etmap

    @classmethod
    def from_preview(cls, facts: Mapping[str, Any]) -> ColumnChoice:
        """Another version of etmap may tell more than the plugin knows."""
        return cls(**{each.name: facts[each.name] for each in fields(cls) if each.name in facts})

    @property
    def chosen(self) -> Pair:
        return self.chosen_variable, self.chosen_unit

    @property
    def is_changed(self) -> bool:
        return self.chosen != self.offered

    @property
    def has_new_meaning(self) -> bool:
        return self.chosen_variable != self.offered[0]

    def is_named_by(self, text: str) -> bool:
        return text == str(self.number) or text.casefold() == self.header.casefold()


class TableChoices:
    """How some tables are to be read: the given options, etmap's proposal and the user's changes.

    Parameters
    ----------
    preview
        What etmap says of the tables that it could not read.
    given
        The reading options of that run.
    variables
        The manifest's list of what a column can mean.
    """

    def __init__(
        self, preview: Mapping[str, Any], given: Options, variables: Mapping[str, Any]
    ) -> None:
        self.variables = variables
        self.tables = [
            (table["name"], [ColumnChoice.from_preview(column) for column in table["columns"]])
            for table in preview["tables"]
        ]
        self.columns = [column for _, columns in self.tables for column in columns]
        self.proposed = {name: _texts(value) for name, value in preview["options"].items()}
        self.offered = {
            name: [*given.get(name, []), *self.proposed.get(name, [])]
            for name in {**given, **self.proposed}
        }

    def options(self, others: Options) -> Options:
        """All reading options for the next run, given those that are not about a column."""
        options = self.offered | others
        options["column"] = [f"{key}={value}" for key, value in self._column_pairs()]
        options["unit"] = [f"{key}={value}" for key, value in self._unit_pairs()]
        return {name: texts for name, texts in options.items() if texts}

    def conflict(self) -> str:
        """Why options cannot give these choices, if so. An option holds for every file."""
        for column in self.columns:
            if not column.is_changed:
                continue
            for name, others in self.tables:
                for other in others:
                    is_reached = column not in others and other.is_named_by(column.reference)
                    if is_reached and other.chosen != column.chosen:
                        return (
                            f"A choice for column {column.reference} holds for every file. "
                            f"Choose the same in {name}, or give the columns different headers."
                        )
        return ""

    def _column_pairs(self) -> list[Pair]:
        """The offered pairs that no choice overrules, and then one for each new meaning."""
        offered = _pairs(self.offered.get("column", []))
        changed = [column for column in self.columns if column.has_new_meaning]
        pairs = [pair for pair in offered if not any(_overrules(one, pair) for one in changed)]
        for column in changed:
            if column.chosen_variable:
                pairs.append((column.chosen_variable, column.reference))
            else:
                pairs += self._pairs_to_ignore(column, offered)
        return list(dict.fromkeys(pairs))

    def _pairs_to_ignore(self, column: ColumnChoice, offered: Sequence[Pair]) -> list[Pair]:
        """Those that leave one column out, and no other."""
        by_itself = (column.reference, _IGNORE)
        has_meaning_from_option = any(_is_about(pair, column) for pair in offered)
        if has_meaning_from_option:
            return [by_itself]
        alike = [other for other in self.columns if other.chosen_variable == column.variable]
        if not alike:
            return [(column.variable, _IGNORE)]
        # `Humidity=none` clears every humidity, so a column that stays one must be named.
        return [by_itself, *((other.chosen_variable, other.reference) for other in alike)]

    def _unit_pairs(self) -> list[Pair]:
        """A column's own unit comes first, as etmap takes the first that fits."""
        units = {}
        for column in self.columns:
            if column.is_changed and column.chosen_unit:
                is_as_proposed = column.typed_unit and column.chosen_unit == column.unit
                units[column.reference] = (
                    column.typed_unit if is_as_proposed else column.chosen_unit
                )
        for key, unit in _pairs(self.offered.get("unit", [])):
            reached = [column for column in self.columns if self._reaches(key, column)]
            if not reached or not all(column.is_changed for column in reached):
                units.setdefault(key, unit)
        return list(units.items())

    def _reaches(self, key: str, column: ColumnChoice) -> bool:
        """Whether a key of `unit` is about a column."""
        group = self.variables.get(column.variable, {}).get("group")
        return key in (column.variable, group) or column.is_named_by(key)


def _is_about(pair: Pair, column: ColumnChoice) -> bool:
    """Whether a pair of `column` names this column, on whichever side it is written."""
    key, value = pair
    if column.variable and key == column.variable:
        return column.is_named_by(value)
    if value in (column.variable, _IGNORE):
        return column.is_named_by(key)
    return column.is_named_by(value)


def _overrules(column: ColumnChoice, pair: Pair) -> bool:
    """Whether a column's new meaning makes a pair of `column` untrue."""
    return _is_about(pair, column) or pair == (column.chosen_variable, _IGNORE)


def _pairs(texts: Sequence[str]) -> list[Pair]:
    parts = (text.partition("=") for text in texts)
    return [(key.strip(), value.strip()) for key, _, value in parts]


def _texts(value: Any) -> list[str]:
    """A proposed option as it is typed, once for each of its values."""
    if isinstance(value, Mapping):
        return [f"{key}={text}" for key, values in value.items() for text in _texts(values)]
    return [str(one) for one in value] if isinstance(value, list) else [str(value)]
