"""Cells from CSV and other delimited text."""

import csv
import re
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from etmap.errors import Finding, InputError
from etmap.tables import limits
from etmap.tables.cells import (
    HEAD_ROWS,
    Cells,
    Header,
    Row,
    cell_text,
    distinct,
    find_header,
    is_number,
    no_header_error,
    where_text,
)
from etmap.tables.files import InputFile, NoRecordsError, Text
from etmap.tables.headers import Lexicon
from etmap.tables.numbers import decimal_mark
from etmap.tables.spelling import MISSING_WORDS

_DELIMITERS = (",", ";", "\t", "|", " ")
_HEAD_CHARACTERS = 2_000_000
_CHUNK_CELLS = 4_000_000
_UNREAD = "0.0"  # stands for each number in a column of decimals that is not kept
_PLAIN_NUMBER = re.compile(r"-?\d*[.,]\d+")


def read_delimited(file: InputFile, text: Text, lexicon: Lexicon, *, skip: int = 0) -> Cells:
    """The table in a text, with whichever delimiter shows the most known columns.

    A file of several sections may `skip` the lines above one.
    """
    stream = text.open()
    lines = "".join(islice(stream, skip, skip + 1)) + stream.read(_HEAD_CHARACTERS)
    head = lines.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    delimiter, rows, header = _find_dialect(file.name, head, lexicon)
    limits.check_columns(file.name, max(map(len, rows)))
    sample = rows[header.body_start :]
    if not any(map(any, sample)) and len(head) < HEAD_ROWS:
        raise NoRecordsError(f"{file.name}: has a header but no records under it.")
    # Spaces do not part the words of a title.
    title = [[" ".join(row)] if delimiter == " " else row for row in rows[: header.first]]
    header = replace(header, body_start=header.body_start + skip)
    try:
        cells = _cells(file, text, lexicon.for_headers(header.names), header, sample, delimiter)
    except InputError as error:
        if header.score[0]:
            raise
        raise NoRecordsError(str(error)) from error  # it may be a note beside the records
    return replace(cells, preamble=title)


def _cells(
    file: InputFile, text: Text, lexicon: Lexicon, header: Header, sample: list[Row], delimiter: str
) -> Cells:
    decimal = decimal_mark(header.names, sample, lexicon)
    read = partial(_read_body, text, header.body_start, delimiter=delimiter, decimal=decimal)
    types = _column_types(header.names, sample, lexicon)
    try:
        try:
            body = read(types=types)
        except pd.errors.ParserError:
            raise
        except ValueError:  # some cell is no plain number, so each needs a closer look
            body = read(types={at: object if kind is float else kind for at, kind in types.items()})
    except pd.errors.ParserError as error:
        raise parser_error(file.name, str(error), header) from error
    cells = Cells(file.name, file.stem, header.names, body, decimal=decimal)
    check_row_lengths(cells, delimiter)
    return replace(cells, findings=short_rows(cells, text, delimiter))


def _find_dialect(name: str, lines: list[str], lexicon: Lexicon) -> tuple[str, list[Row], Header]:
    best: tuple[str, list[Row], Header] | None = None
    for delimiter in _DELIMITERS:
        # Spaces also stand inside headers and titles, so they are the last resort.
        is_settled = best and best[2].score[0]
        if delimiter == " " and (is_settled or sum(map(_has_delimiter, lines)) > len(lines) / 2):
            break
        if any(delimiter in line for line in lines):
            rows = _split(lines, delimiter)
            # A header may start with `#`, as KNMI's does, but `!` starts only comments.
            header = find_header(
                [[] if row and row[0][:1] == "!" else row for row in rows], lexicon
            )
            if delimiter == " " and header and not _has_full_row(rows, header):
                break  # prose
            if header and (
                not best or (header.score > best[2].score and (delimiter != " " or header.score[0]))
            ):
                best = delimiter, rows, header
    if best is None:
        raise no_header_error(name, [[line.strip()] for line in lines], lexicon)
    return best


def _has_full_row(rows: list[Row], header: Header) -> bool:
    below = rows[header.body_start :]
    return any(len(row) == len(header.names) and sum(map(is_number, row)) > 1 for row in below)


def _has_delimiter(line: str) -> bool:
    return not _is_comment(line) and bool(re.search(r"[;|]|,(?!\d+(\s|$))", line))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("!", "#"))


def _split(lines: list[str], delimiter: str) -> list[Row]:
    """A row for each line. A quoted cell that spans lines leaves empty rows after its own."""
    # A quotation mark in a comment opens no cell.
    lines = [
        line.replace('"', "") if _is_comment(line) and line.count('"') % 2 else line
        for line in lines
    ]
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
            if not column and position < len(headers) - 1 and _PLAIN_NUMBER.fullmatch(cell):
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
        at: (np.concatenate if kind is float else union_categoricals)([c.pop(at) for c in chunks])
        for at, kind in types.items()
    }
    lines = pd.RangeIndex(len(columns[len(types) - 1])) + start + 1
    return pd.DataFrame(columns, index=lines, copy=False)


def _packed(column: pd.Series, kind: Any) -> Any:
    if kind is float:
        return column.to_numpy()
    if kind == "S1":
        is_filled = np.isin(column.to_numpy().astype("S1"), list(map(str.encode, "-.,0123456789")))
        return pd.Categorical.from_codes(is_filled.astype(np.int8) - 1, pd.Index([_UNREAD]))
    codes, cells = pd.factorize(column.to_numpy())
    return pd.Categorical.from_codes(codes, pd.Index(cells, dtype=object))


def parser_error(name: str, error: str, header: Header) -> InputError:
    """What pandas could not split, in the user's terms."""
    if found := re.search(r"fields in line (\d+)", error):
        return _long_row_error(f"{name}, line {int(found[1]) + header.body_start}", header.names)
    if found := re.search(r"starting at row (\d+)", error):
        return _open_quote_error(f"{name}, line {int(found[1]) + header.body_start + 1}")
    return InputError(f"{name}: cannot be read as a table ({error.strip()}). Save it again as CSV.")


def check_row_lengths(cells: Cells, delimiter: str) -> None:
    """Refuse rows whose values would land under the wrong headers."""
    width, body = len(cells.headers), cells.body
    for position in body.columns[width:]:
        extra = where_text(body[position], bool)
        # A long sentence under the table is no such row.
        if extra.any() and (extra := _has_digits(body, extra)).any():
            raise _long_row_error(cells.place(body.index[extra][0]), cells.headers)
    if delimiter == " ":
        short = _has_digits(body, ~where_text(body[width - 1], bool))
        if short.any():
            raise InputError(
                f"{cells.place(body.index[short][0])}: has fewer values than the header's {width}, "
                "and with only spaces between them there is no telling which is missing. "
                "Write NA in each gap."
            )
    for _, column in body.select_dtypes("category").items():
        codes, texts = distinct(column)
        for code, cell in enumerate(texts):
            if "\n" in cell and cell.count(delimiter) >= width - 1:
                raise _open_quote_error(cells.place(body.index[codes == code][0]))


def short_rows(cells: Cells, text: Text, delimiter: str) -> tuple[Finding, ...]:
    """A row may leave out its last cells, but then it may as well have lost one in the middle."""
    width, body = len(cells.headers), cells.body
    last = body[width - 1]
    is_open = last.isna().to_numpy() if last.dtype == float else ~where_text(last, bool)
    if delimiter == " " or not is_open.any():
        return ()
    counts = np.fromiter((line.count(delimiter) + 1 for line in text.open()), dtype=np.int32)
    counts = counts[body.index - 1]
    short = is_open & (counts < min(width, np.median(counts)))
    if not (short := _has_digits(body, short)).any():
        return ()
    more = f", as in {short.sum() - 1:,} more rows" if short.sum() > 1 else ""
    message = (
        f"{cells.place(body.index[short][0])}: has fewer values than the other rows, and its last "
        f"are taken as missing{more}. Check that none slipped a column, and that the file is whole."
    )
    return (Finding("short-row", message),)


def _has_digits(body: pd.DataFrame, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the given rows hold two or more numbers."""
    numbers = np.zeros(len(body), dtype=int)
    for _, column in body[rows].items():
        numbers[rows] += where_text(column, lambda text: text.lstrip("-")[:1].isdigit())
    return numbers >= 2


def _long_row_error(place: str, headers: Row) -> InputError:
    return InputError(
        f"{place}: has more values than the header's {len(headers)} columns. If a name or a "
        "decimal holds the separator, put it in quotes, or save the file with semicolons."
    )


def _open_quote_error(place: str) -> InputError:
    return InputError(f'{place}: a quotation mark (") opens here and is not closed. Remove it.')
