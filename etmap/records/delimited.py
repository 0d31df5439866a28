"""Cells from CSV and other delimited text."""

import csv
import re
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from etmap.records import limits
from etmap.records.cells import (
    HEAD_ROWS,
    Cells,
    Header,
    Row,
    cell_text,
    find_header,
    no_header_error,
)
from etmap.records.files import InputFile, NoRecordsError
from etmap.records.headers import Lexicon
from etmap.records.numbers import decimal_mark
from etmap.records.ragged import check_row_lengths, parser_error, short_rows
from etmap.records.spelling import MISSING_WORDS
from etmap.records.text import Text

_DELIMITERS = (",", ";", "\t", "|", " ")
_HEAD_CHARACTERS = 2_000_000
_CHUNK_CELLS = 4_000_000
_PLAIN_NUMBER = re.compile(r"-?\d*[.,]\d+")


def read_delimited(file: InputFile, text: Text, lexicon: Lexicon) -> Cells:
    """The table in a text, with whichever delimiter shows the most known columns."""
    lines = text.open().read(_HEAD_CHARACTERS).split("\n")[:HEAD_ROWS]
    delimiter, rows, header = _find_dialect(lines, lexicon)
    if header is None:
        raise no_header_error(file.name, rows, lexicon)
    limits.check_columns(file.name, max(map(len, rows)))
    sample = rows[header.body_start :]
    decimal = decimal_mark(header.names, sample, lexicon)
    read = partial(_read_body, text, header.body_start, delimiter=delimiter, decimal=decimal)
    types = _column_types(header.names, sample, lexicon)
    if not any(map(any, sample)) and len(lines) < HEAD_ROWS:
        raise NoRecordsError(f"{file.name}: has a header but no records under it.")
    try:
        try:
            body = read(types=types)
        except pd.errors.ParserError:
            raise
        except ValueError:  # some cell is no plain number, so each needs a closer look
            body = read(types={at: object if kind is float else kind for at, kind in types.items()})
    except pd.errors.ParserError as error:
        raise parser_error(file.name, str(error), header) from error
    cells = Cells(file.name, file.stem, header.names, body, rows[: header.first], decimal)
    check_row_lengths(cells, delimiter)
    return replace(cells, findings=short_rows(cells, text, delimiter))


def _find_dialect(lines: list[str], lexicon: Lexicon) -> tuple[str, list[Row], Header | None]:
    best: tuple[str, list[Row], Header | None] = (",", [[line.strip()] for line in lines], None)
    for delimiter in _DELIMITERS:
        # Spaces also stand inside headers and titles, so they are the last resort.
        if delimiter == " " and (best[2] or sum(map(_has_delimiter, lines)) > len(lines) / 2):
            break
        if any(delimiter in line for line in lines):
            rows = _split(lines, delimiter)
            header = find_header(rows, lexicon)
            if delimiter == " " and header and not _has_full_row(rows, header):
                break  # prose
            if header and (not best[2] or header.score > best[2].score):
                best = delimiter, rows, header
    return best


def _has_full_row(rows: list[Row], header: Header) -> bool:
    below = rows[header.body_start :]
    return any(len(row) == len(header.names) and re.search(r"\d", row[-1]) for row in below)


def _has_delimiter(line: str) -> bool:
    return bool(re.search(r"[;|]|,(?!\d+(\s|$))", line))


def _split(lines: list[str], delimiter: str) -> list[Row]:
    """A row for each line. A quoted cell that spans lines leaves empty rows after its own."""
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    try:
        for row in reader:
            rows += [[] for _ in range(reader.line_num - len(rows) - 1)]
            rows.append([cell_text(cell) for cell in row])
    except csv.Error:
        pass  # a cell too long for any table: the rows so far are all there is to go by
    return rows


def _column_types(headers: Row, sample: list[Row], lexicon: Lexicon) -> dict[int, Any]:
    """Floats for the weather, and text for the rest, which pandas must not guess at: `007`."""
    # One column more than any row should need, to catch those that are too long.
    types: dict[int, Any] = dict.fromkeys(range(max(map(len, [headers, *sample])) + 1), object)
    columns = [lexicon.match(name) for name in headers]
    for position, column in enumerate(columns):
        if column and column.variable.kind == "number" and column.variable.name != "elevation":
            types[position] = float
    if float in types.values() and any(c and c.variable.kind == "date" for c in columns):
        # Other columns of decimals are never read; one byte of each is the cheapest to keep.
        first = next(filter(any, sample), [])
        for position, (column, cell) in enumerate(zip(columns, first, strict=False)):
            if not column and _PLAIN_NUMBER.fullmatch(cell):
                types[position] = "S1"
    return types


def _read_body(
    text: Text, start: int, *, delimiter: str, decimal: str | None, types: dict[int, Any]
) -> pd.DataFrame:
    stream = text.open()
    for _ in islice(stream, start):
        pass
    with pd.read_csv(
        stream,
        sep=r"\s+" if delimiter == " " else delimiter,
        header=None,
        names=list(types),
        dtype=types,
        decimal=decimal or ".",
        keep_default_na=False,
        na_values={at: ["", *MISSING_WORDS] for at, kind in types.items() if kind is float},
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=_CHUNK_CELLS // len(types),
        low_memory=False,
    ) as reader:
        chunks = [{at: _packed(chunk[at], types[at]) for at in types} for chunk in reader]
    columns = {
        at: (union_categoricals if kind is object else np.concatenate)([c.pop(at) for c in chunks])
        for at, kind in types.items()
        if kind != "S1"
    }
    lines = pd.RangeIndex(len(columns[len(types) - 1])) + start + 1
    unread = pd.Categorical.from_codes(np.full(len(lines), -1, dtype=np.int8), [])
    return pd.DataFrame({at: columns.get(at, unread) for at in types}, index=lines, copy=False)


def _packed(column: pd.Series, kind: Any) -> Any:
    if kind is not object:
        return column.to_numpy()
    codes, cells = pd.factorize(column.to_numpy())
    return pd.Categorical.from_codes(codes, pd.Index(cells, dtype=object))
