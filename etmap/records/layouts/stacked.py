"""Tables that stand one under another, each with its own title and the same header."""

from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.records.layouts.titles import name_in, position_in
from etmap.records.layouts.wide import variable_in
from etmap.tables.cells import (
    HEAD_ROWS,
    Cells,
    Row,
    cell_text,
    distinct,
    find_header,
    is_number,
    month_columns,
)
from etmap.tables.headers import Lexicon
from etmap.tables.labels import Label, time_in
from etmap.tables.spelling import is_note
from etmap.tables.title_units import states_units
from etmap.variables import MEASURED


def split_at_titles(cells: Cells, lexicon: Lexicon) -> list[Cells]:
    """A table for each title or header that tells of another station, time, variable or unit."""
    blocks, block, start = [], cells, 0
    for at in _repeated_headers(cells):
        title = _title_above(cells, cells.body.iloc[max(start, at - HEAD_ROWS) : at], lexicon)
        headers, height = _header_at(cells, at, lexicon)
        if headers != block.headers or _starts_a_table(title, headers, lexicon):
            blocks.append(replace(block, body=cells.body.iloc[start : at - len(title)]))
            title = title if any(map(any, title)) else block.preamble
            block, start = replace(cells, headers=headers, preamble=title), at + height
    if not blocks:
        return [cells]
    blocks.append(replace(block, body=cells.body.iloc[start:]))
    blocks = [block for block in blocks if len(block.body)] or [cells]
    titles = [cell for block in blocks for row in block.preamble for cell in row]
    if variable_in([cells.stem], lexicon) and variable_in(titles, lexicon):
        # The rain under a title of its own is not what the file is named after.
        blocks = [replace(block, stem="station") for block in blocks]
    return _with_stations(blocks, lexicon)


def _repeated_headers(cells: Cells) -> list[int]:
    named = {at: name for at, name in enumerate(cells.headers) if name}
    if any(pd.api.types.is_float_dtype(cells.body[at]) for at in named):
        return []
    same = np.zeros(len(cells.body), dtype=np.int16)
    for at, name in named.items():
        if pd.api.types.is_datetime64_any_dtype(cells.body[at]):
            return []
        codes, texts = distinct(cells.body[at])
        same += np.take([_bare(cell_text(text)) == _bare(name) for text in texts], codes)
    return np.flatnonzero(same > max(1, len(named) / 2)).tolist()


def _bare(header: str) -> str:
    return header.partition("(")[0].strip().casefold()


def _header_at(cells: Cells, at: int, lexicon: Lexicon) -> tuple[Row, int]:
    """The header that starts in a row, and its height. What it leaves unsaid is as in the first."""
    header = find_header(_rows(cells.body.iloc[at : at + 4]), lexicon)
    if header is None or header.first:
        return cells.headers, 1
    names = [
        first if own.casefold() in ("", first.casefold(), _bare(first)) else own
        for first, own in zip(cells.headers, header.names, strict=False)
    ]
    return names, header.body_start


def _title_above(cells: Cells, body: pd.DataFrame, lexicon: Lexicon) -> list[Row]:
    """The rows between a header and the records of the table before it."""
    columns = enumerate(map(lexicon.match, cells.headers))
    values = [at for at, column in columns if column and column.variable.name in MEASURED]
    values += month_columns(cells.headers)
    title: list[Row] = []
    for row in reversed(_rows(body)):
        if any(is_number(row[at]) for at in values) and not position_in([row]):
            break
        title.insert(0, row)
    return title


def _starts_a_table(title: list[Row], headers: Row, lexicon: Lexicon) -> bool:
    """A header after a page break does not. Over months, any other title may name a variable."""
    if name_in(title) or position_in(title) or time_in(title) != Label("") or states_units(title):
        return True
    texts = [cell for row in title for cell in row if cell]
    is_wide = bool(month_columns(headers))
    return is_wide and bool(variable_in(texts, lexicon) or not all(map(is_note, texts)))


def _rows(body: pd.DataFrame) -> list[Row]:
    return [[cell_text(cell) for cell in row] for row in body.to_numpy(dtype=object)]


def _with_stations(blocks: list[Cells], lexicon: Lexicon) -> list[Cells]:
    """Name each table's station. One whose title tells of none continues the one before it."""
    known = {column.variable.name for column in map(lexicon.match, blocks[0].headers) if column}
    names = [name_in(block.preamble) for block in blocks]
    if known & {"station", "name"} or len(set(names) - {None}) < 2:
        return blocks
    named, name = [], None
    for block, own in zip(blocks, names, strict=True):
        name = own or (None if position_in(block.preamble) else name)
        named.append(block.with_columns({"name": name}) if name else block)
    return named
