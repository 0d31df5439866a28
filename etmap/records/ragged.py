"""Rows of delimited text whose values may not stand under their own headers."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.records.cells import Cells, Header, Row, distinct, where_text
from etmap.records.text import Text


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
