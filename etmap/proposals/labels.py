"""A wide table with unknown labels, turned into one that has a column for each label."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from etmap.errors import InputError
from etmap.records.layouts.wide import group_labels, unstack, without_impossible_days
from etmap.tables.cells import Cells, cell_text, holds_numbers
from etmap.tables.header_row import times_across
from etmap.tables.headers import Lexicon, Meanings
from etmap.tables.names import header_key
from etmap.variables import MEASURED

_MOST_LABELS = 40
_ANY_VARIABLE = "rain"  # a label must mean some variable for its values to be unstacked
_TIMES = {"year": (1800, 2200), "month": (1, 12)}


def labels_as_columns(alike: Sequence[Cells], lexicon: Lexicon) -> Iterator[Cells]:
    """A long table for each place where unknown labels may stand, the likeliest first.

    `alike` are sheets or files with one header, which may each hold a variable.
    """
    cells = alike[0]
    for labels, tables in _places_of_labels(alike, lexicon):
        unknown = [label for label in labels if label and not lexicon.knows(label)]
        if not unknown or len(labels) > _MOST_LABELS:
            continue
        meanings = dict.fromkeys(map(header_key, unknown), _ANY_VARIABLE)
        lenient = lexicon.with_meanings({**meanings, **_unknown_times(cells, lexicon)})
        with suppress(InputError):
            parts = [part for table in tables for part in unstack(table, lenient)]
            if joined := _joined(parts, lenient):
                yield joined


def _places_of_labels(
    alike: Sequence[Cells], lexicon: Lexicon
) -> Iterator[tuple[list[str], Sequence[Cells]]]:
    """Labels stand over groups of columns, in a column, or in the names of sheets and files."""
    cells = alike[0]
    yield group_labels(cells), [cells]
    across = times_across(cells.headers)
    if not across:
        return
    for at in reversed(range(min(across))):
        if not lexicon.match(cells.headers[at]) and not holds_numbers(cells.body[at]):
            yield list(dict.fromkeys(map(cell_text, cells.body[at]))), [cells]
    yield [table.stem for table in alike], alike


def _unknown_times(cells: Cells, lexicon: Lexicon) -> Meanings:
    """The unknown headers of years and months, without which the rows could not be told apart."""
    across = times_across(cells.headers)
    meanings = {}
    for at, header in enumerate(cells.headers[: min(across, default=0)]):
        numbers = pd.to_numeric(cells.body[at].map(cell_text), errors="coerce").dropna()
        if header and len(numbers) and not lexicon.match(header):
            for name, bounds in _TIMES.items():
                if numbers.between(*bounds).all():
                    meanings[header_key(header)] = name
    return meanings


def _joined(parts: list[Cells], lexicon: Lexicon) -> Cells | None:
    """Tables of one variable each, side by side."""
    columns = {}
    for part in parts:
        dated = without_impossible_days(part, lexicon)
        headed = dated.body.iloc[:, : len(dated.headers)]
        frame = headed.map(cell_text).set_axis(dated.headers, axis="columns")
        named = lexicon.matches(dated.headers).values()
        labels = [column.header for column in named if column.variable.name in MEASURED]
        # A column that gives way to a rival, as `Code` does to `Station ID`, may be the variable's.
        best = lexicon.candidates(dated.headers).values()
        keys = [column.header for tied in best for column in tied if column.header not in labels]
        if len(labels) != 1 or not keys or not frame.columns.is_unique:
            return None
        columns[labels[0]] = frame.drop_duplicates(keys).set_index(keys)[labels[0]]
    if len({tuple(column.index.names) for column in columns.values()}) != 1:
        return None
    table = pd.concat(columns, axis="columns", sort=False).reset_index().astype(object)
    body = table.set_axis(range(table.shape[1]), axis="columns")
    return replace(parts[0], headers=list(table.columns), body=body, layout="table")
