"""Cells from CSV and other delimited text."""

import csv
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from etmap.errors import Finding, InputError
from etmap.tables import limits
from etmap.tables.cells import Cells, cell_text, distinct, is_number, where_text
from etmap.tables.files import InputFile, NoRecordsError, Text
from etmap.tables.formats.aligned import with_tabs
from etmap.tables.header_row import (
    HEAD_ROWS,
    Header,
    is_rule,
    locate_header,
    no_header_error,
    record_lines,
)
from etmap.tables.headers import Lexicon
from etmap.tables.numbers import decimal_mark, depends_on_mark
from etmap.tables.shifts import over_their_values, unclear_columns
from etmap.tables.spelling import MISSING_WORDS
from etmap.tables.titles import Row

_HEAD_CHARACTERS = 2_000_000
_CHUNK_CELLS = 4_000_000
# A column of decimals that names no variable is only listed as unused. It is read as one byte a
# cell, which is the cheapest, and each of its numbers is then kept as `_UNREAD`.
_FIRST_BYTE = "S1"
_UNREAD = "0.0"
_QUOTED_LINE = re.compile(r'^"((?:[^"\n]|"")*+)"[,;]*$', re.MULTILINE)
_PLAIN_NUMBER = re.compile(r"-?\d*[.,]\d+")
# In this order, as a comma may be a decimal mark, and any of the others may be padded.
_BETWEEN_CELLS = {
    "\t": re.compile(r"[^,;|\s] *\t+ *[^,;|\s]"),
    ";": re.compile(r";[^;]"),
    "|": re.compile(r"\|"),
    ",": re.compile(r",(?!\d+(\s|$))|^\S*,\S*$"),
    " ": re.compile(r"\S +\S"),
}


class _GapError(InputError):
    """A row lacks a cell, and has only spaces between the others."""


class _Dialect(NamedTuple):
    delimiter: str
    rows: list[Row]  # the first lines, split at it
    header: Header


def read_delimited(file: InputFile, text: Text, lexicon: Lexicon, *, skip: int = 0) -> Cells:
    """The table in a text, with whichever delimiter shows the most known columns.

    A file of several sections may `skip` the lines above one.
    """
    stream = text.open()
    lines = "".join(islice(stream, skip, skip + 1)) + stream.read(_HEAD_CHARACTERS)
    head = lines.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    delimiter = _delimiter_of_records(head)
    dialect = _find_dialect(head, delimiter, lexicon)
    if delimiter == " " and (dialect is None or dialect.delimiter == " "):
        if dialect and _is_regular(dialect, head):
            with suppress(_GapError):
                return _read(file, text, lexicon, dialect, skip)
        if tabbed := with_tabs(text.open().read().split("\n")[skip:]):
            head, delimiter = tabbed[:HEAD_ROWS], "\t"
            if aligned := _split_at(delimiter, head, lexicon):
                text = Text(("\n" * skip + "\n".join(tabbed)).encode(), "utf-8")
                dialect = aligned
    if dialect is None and (unquoted := _out_of_one_column(text, head)):
        return read_delimited(file, unquoted, lexicon, skip=skip)
    if dialect is None:
        raise no_header_error(file.label, _split(head, delimiter or ","), lexicon)
    return _read(file, text, lexicon, dialect, skip)


def _out_of_one_column(text: Text, head: list[str]) -> Text | None:
    """The text of a CSV file that a spreadsheet took for one column, and saved in quotes."""
    quoted = [line for line in head if _QUOTED_LINE.fullmatch(line)]
    if 2 * len(quoted) <= len(head):
        return None
    lines = _QUOTED_LINE.sub(lambda line: line[1].replace('""', '"'), text.open().read())
    return Text(lines.encode(), "utf-8")


def _read(file: InputFile, text: Text, lexicon: Lexicon, dialect: _Dialect, skip: int) -> Cells:
    delimiter, rows, header = dialect
    limits.check_columns(file.label, max(map(len, rows)))
    start = header.body_start
    sample = rows[start:]
    if not any(map(any, sample)) and len(rows) < HEAD_ROWS:
        raise NoRecordsError(f"{file.label}: has a header but no records under it.")
    # Spaces do not part the words of a title.
    title = [[" ".join(row)] if delimiter == " " else row for row in rows[: header.first]]
    try:
        place = f"{file.label}, line {skip + start + 1}"
        names = lexicon.numbered(over_their_values(place, header.names, sample, lexicon))
        header = replace(header, names=names, body_start=start + skip)
        cells = _cells(file, text, lexicon.for_headers(names), header, sample, delimiter)
    except InputError as error:
        if header.score.is_complete or (lexicon.takes_any_header and not file.found):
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
        raise _parser_error(file.label, str(error), header) from error
    if lexicon.options.decimal and decimal and _shows_mark(body, sample, decimal):
        lexicon.note_used("decimal")
    cells = Cells(file.label, file.stem, header.names, body, decimal=decimal)
    _check_row_lengths(cells, delimiter)
    return replace(cells, findings=_short_rows(cells, text, delimiter, lexicon))


def _shows_mark(body: pd.DataFrame, sample: list[Row], decimal: str) -> bool:
    """Whether a column that was parsed as numbers has the decimal mark in the text."""
    parsed = [at for at, kind in enumerate(body.dtypes) if kind.kind == "f"]
    first_cells = (row[at] for row in sample for at in parsed if at < len(row))
    if any(depends_on_mark(cell, decimal) for cell in first_cells):
        return True
    return any((body[at] % 1 > 0).any() for at in parsed)


def _delimiter_of_records(lines: list[str]) -> str | None:
    """The delimiter in most of the lines that are rich in digits."""
    unquoted = (re.sub(r'"[^"]*"', "0", line) for line in lines[-60:] if not _is_comment(line))
    records = [
        line for line in unquoted if 2 * sum(map(str.isdigit, line)) > sum(map(str.isalpha, line))
    ]
    for delimiter, pattern in _BETWEEN_CELLS.items():
        if 2 * sum(bool(pattern.search(line)) for line in records) > len(records):
            return delimiter
    return None


def _find_dialect(lines: list[str], likeliest: str | None, lexicon: Lexicon) -> _Dialect | None:
    """The delimiter of the records, unless another gives a better header."""
    first = _split_at(likeliest, lines, lexicon) if likeliest else None
    if first and first.header.score.is_complete and (likeliest != " " or _has_full_row(first)):
        return first
    found = [
        _split_at(delimiter, lines, lexicon) for delimiter in ",;\t|" if delimiter != likeliest
    ]
    if likeliest != " ":
        found.insert(0, first)
    best = max(filter(None, found), key=lambda dialect: dialect.header.score, default=None)
    if best and best.header.score.is_complete:
        return best
    if first and lexicon.takes_any_header:
        return first
    # Spaces also stand inside headers and titles, so they are the last resort.
    if sum(map(_has_delimiter, lines)) <= len(lines) / 2:
        spaced = first if likeliest == " " else _split_at(" ", lines, lexicon)
        if spaced and _has_full_row(spaced) and (not best or spaced.header.score.is_complete):
            return spaced
    return best


def _split_at(delimiter: str, lines: list[str], lexicon: Lexicon) -> _Dialect | None:
    if not any(delimiter in line for line in lines):
        return None
    rows = _split(lines, delimiter)
    _split_odd_header(rows, lines, delimiter)
    # A header may start with `#`, as KNMI's does, but `!` starts only comments.
    uncommented = [[] if row and row[0].startswith("!") else row for row in rows]
    header = locate_header(uncommented, lexicon)
    return _Dialect(delimiter, rows, header) if header else None


def _split_odd_header(rows: list[Row], lines: list[str], delimiter: str) -> None:
    """Split the line above the records at another delimiter, if that gives each column a name."""
    start = next((at for at, row in enumerate(rows) if record_lines([row])), 0)
    if not start or (delimiter != " " and len(rows[start - 1]) != 1):
        return
    if delimiter != " " and any(len(row) == len(rows[start]) for row in rows[:start]):
        return  # it is a note under the header
    for other in ",;\t|" if delimiter == " " else ",;\t| ":
        for names in _split(lines[start - 1 : start], other):
            if len(names) == len(rows[start]) > 2:
                rows[start - 1] = names
                return


def _is_regular(dialect: _Dialect, lines: list[str]) -> bool:
    """Whether spaces alone part the cells: the header and the records have as many words."""
    _, rows, header = dialect
    # A line with wide gaps right above may hold the first words of the names.
    if header.first and "  " in lines[header.first - 1] and not is_rule(rows[header.first - 1]):
        return False
    table = [*range(header.first, header.body_start), *record_lines(rows)]
    return len({len(rows[at]) for at in table if at >= header.first and not is_rule(rows[at])}) == 1


def _has_full_row(dialect: _Dialect) -> bool:
    """Whether rows of numbers are as wide as the header, or nearly, as none is in prose."""
    width, below = len(dialect.header.names), dialect.rows[dialect.header.body_start :]
    gaps = [abs(len(row) - width) for row in below if sum(map(is_number, row)) > 1]
    return 0 in gaps or gaps.count(1) > 2


def _has_delimiter(line: str) -> bool:
    return not _is_comment(line) and bool(re.search(r"[;|]|,(?!\d+(\s|$))", line))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("!", "#"))


def _split(lines: list[str], delimiter: str) -> list[Row]:
    """A row for each line. A quoted cell that spans lines adds empty rows, to keep the count."""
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
    columns = lexicon.matches(headers)
    for position, column in columns.items():
        if column.variable.kind == "number" and column.variable.name != "elevation":
            types[position] = float
        if column.variable.name == "rain":
            types[position] = object  # as a float, NA could not be told from a blank
    has_dates = any(column.variable.kind == "date" for column in columns.values())
    if has_dates and float in types.values() and not lexicon.reads_every_column:
        first_row = next(filter(any, sample), [])
        for position, cell in enumerate(first_row[: len(headers) - 1]):
            if position not in columns and _PLAIN_NUMBER.fullmatch(cell):
                types[position] = _FIRST_BYTE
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
    columns = {}
    for at, kind in types.items():
        pieces = [chunk.pop(at) for chunk in chunks]
        columns[at] = np.concatenate(pieces) if kind is float else union_categoricals(pieces)
    lines = pd.RangeIndex(len(columns[len(types) - 1])) + start + 1
    return pd.DataFrame(columns, index=lines, copy=False)


def _packed(column: pd.Series, kind: Any) -> Any:
    if kind is float:
        return column.to_numpy()
    if kind == _FIRST_BYTE:
        is_filled = np.isin(
            column.to_numpy().astype(_FIRST_BYTE), list(map(str.encode, "-.,0123456789"))
        )
        return pd.Categorical.from_codes(is_filled.astype(np.int8) - 1, pd.Index([_UNREAD]))
    codes, cells = pd.factorize(column.to_numpy())
    return pd.Categorical.from_codes(codes, pd.Index(cells, dtype=object))


def _parser_error(name: str, error: str, header: Header) -> InputError:
    """What pandas could not split, in the user's terms."""
    if found := re.search(r"fields in line (\d+)", error):
        return _long_row_error(f"{name}, line {int(found[1]) + header.body_start}", header.names)
    if found := re.search(r"starting at row (\d+)", error):
        return _open_quote_error(f"{name}, line {int(found[1]) + header.body_start + 1}")
    return InputError(f"{name}: cannot be read as a table ({error.strip()}). Save it again as CSV.")


def _check_row_lengths(cells: Cells, delimiter: str) -> None:
    """Refuse rows whose values would land under the wrong headers."""
    width, body = len(cells.headers), cells.body
    for position in body.columns[width:]:
        # A long sentence under the table is no such row.
        extra = _has_digits(body, where_text(body[position], bool))
        if extra.any():
            raise _long_row_error(cells.first_place(extra), cells.headers)
    if delimiter == " ":
        short = _has_digits(body, ~where_text(body[width - 1], bool))
        if short.any():
            raise _GapError(
                f"{cells.first_place(short)}: has fewer values than the header's {width}, "
                "and with only spaces between them there is no telling which is missing. "
                "Write NA in each gap."
            )
    for _, column in body.select_dtypes("category").items():
        codes, texts = distinct(column)
        for code, cell in enumerate(texts):
            if "\n" in cell and cell.count(delimiter) >= width - 1:
                raise _open_quote_error(cells.first_place(codes == code))


def _short_rows(cells: Cells, text: Text, delimiter: str, lexicon: Lexicon) -> tuple[Finding, ...]:
    """Report rows that end early: the cell that they lack may be one in the middle."""
    width, body = len(cells.headers), cells.body
    last = body[width - 1]
    ends_blank = last.isna().to_numpy() if last.dtype == float else ~where_text(last, bool)
    if delimiter == " " or not ends_blank.any():
        return ()
    counts = np.fromiter((line.count(delimiter) + 1 for line in text.open()), dtype=np.int32)
    counts = counts[body.index - 1]
    names_last = lexicon.match(cells.headers[-1]) and not lexicon.takes_any_header
    if names_last and counts.max() < width and _has_digits(body, ends_blank).any():
        raise unclear_columns(f"{cells.name}: every row has fewer values than the header's {width}")
    short = _has_digits(body, ends_blank & (counts < min(width, np.median(counts))))
    if not short.any():
        return ()
    more = f", as in {short.sum() - 1:,} more rows" if short.sum() > 1 else ""
    message = (
        f"{cells.first_place(short)}: has fewer values than the other rows, and its last "
        f"are taken as missing{more}. Check that none slipped a column, and that the file is whole."
    )
    return (Finding("short-row", message, subject=cells.name),)


def _has_digits(body: pd.DataFrame, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the given rows hold two or more numbers."""
    if not rows.any():
        return rows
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
