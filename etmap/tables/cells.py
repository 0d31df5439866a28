"""A table as it was written, before anything is made of its cells."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding
from etmap.tables.headers import Meanings
from etmap.tables.names import header_key
from etmap.tables.spelling import is_blank
from etmap.tables.titles import Origin, Row

_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d\s.,:/T+-]*")
_PLAIN_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+")
_DITTOS = frozenset({"-do-", "- do -", "ditto", "idem", "ídem", '"', "''", "〃", "”"})


@dataclass(frozen=True)
class Clock:
    """What the time of day on a row stands for."""

    in_utc: bool = False
    marks_end: bool = False  # of the row's interval, so that midnight closes the day before


@dataclass(frozen=True, eq=False)
class Cells:
    """The headers and raw cells of one file, sheet or stacked table.

    The columns of `body` are numbered from 0, as `headers` is. Its index holds the line numbers.
    """

    name: str  # as messages show it
    stem: str  # names the station where no column does
    headers: Row
    body: pd.DataFrame
    preamble: list[Row] = field(default_factory=list)  # the rows above the header
    decimal: str | None = None  # the mark that its numbers show
    row_word: str = "line"  # what messages call a row
    notes: tuple[Row, ...] = ()  # titles, footnotes, and its workbook's sheets of notes
    origin: Origin = field(default_factory=Origin)
    findings: tuple[Finding, ...] = ()
    unused: tuple[str, ...] = ()  # labels of values that were left out, as they name no variable

    # What a known format or service leaves unsaid.
    layout: str = "table"
    meanings: Meanings = field(default_factory=dict)
    missing: tuple[float, ...] = ()  # its codes for a missing value
    no_default_units: bool = False  # it comes in several systems of units
    wind_height: float | None = None  # m
    clock: Clock = Clock()

    @property
    def title(self) -> str:
        """The rows above the header as text."""
        return "\n".join(" ".join(row) for row in self.preamble)

    def place(self, line: int) -> str:
        """A row as messages name it."""
        return f"{self.name}, {self.row_word} {line}"

    def first_place(self, rows: NDArray[np.bool_]) -> str:
        """The first row of a mask as messages name it."""
        return self.place(self.body.index[rows][0])

    def position(self, header: str) -> int | None:
        """Where a header stands, in any letter case and with or without its brackets."""
        keys = list(map(header_key, self.headers))
        return keys.index(header_key(header)) if header_key(header) in keys else None

    def column(self, header: str) -> pd.Series | None:
        """The cells under that header."""
        position = self.position(header)
        return None if position is None else self.body[position]

    def with_columns(self, added: Mapping[str, Any]) -> "Cells":
        """The table with more columns, each from an array or from one text for every row."""
        body = self.body.iloc[:, : len(self.headers)].copy(deep=False)
        for position, cells in enumerate(added.values(), len(self.headers)):
            if isinstance(cells, str):
                cells = pd.Categorical.from_codes(np.zeros(len(body), dtype=np.int8), [cells])
            body[position] = cells
        return replace(self, headers=[*self.headers, *added], body=body)


def cell_text(cell: Any) -> str:
    """Any cell as trimmed text. A workbook holds the id 41675 as 41675.0."""
    if isinstance(cell, str):
        return cell.strip().strip("\ufeff\u200b\x1a\0")
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def text_rows(body: pd.DataFrame) -> list[Row]:
    """Some rows of cells as text."""
    return [[cell_text(cell) for cell in row] for row in body.to_numpy(dtype=object)]


def distinct(column: pd.Series) -> tuple[NDArray[np.signedinteger[Any]], list[Any]]:
    """A column as codes into a list of its distinct cells, so that each is parsed only once.

    The list ends with "", which is what the code -1 of an empty cell picks.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories, codes = column.dtype.categories, column.array.codes
        if len(categories) > len(column):  # a small part of a large file
            used, places = np.unique(codes, return_inverse=True)
            return places, [*(categories[code] if code >= 0 else "" for code in used), ""]
        return codes, [*categories.tolist(), ""]
    try:
        codes, cells = column.array.factorize()
    except TypeError:  # a DataFrame's cell may hold a list
        codes, cells = column.map(cell_text).array.factorize()
    return codes, [*cells.tolist(), ""]


def label_text(cell: Any) -> str:
    """A name in one spelling of its accents. A ditto mark is as good as a blank."""
    text = cell_text(cell)
    return "" if text.lower() in _DITTOS else unicodedata.normalize("NFC", text)


def where_text(column: pd.Series, test: Callable[[str], object]) -> NDArray[np.bool_]:
    """Which cells pass a test of their text."""
    codes, cells = distinct(column)
    return np.asarray(np.take([bool(test(cell_text(cell))) for cell in cells], codes))


def holds_numbers(column: pd.Series) -> bool:
    """Whether most of a column's first cells that are filled are plain numbers."""
    if pd.api.types.is_numeric_dtype(column):
        return not pd.api.types.is_bool_dtype(column) and bool(column.notna().any())
    texts = [text for text in map(cell_text, distinct(column.iloc[:400])[1]) if not is_blank(text)]
    return 2 * sum(bool(_PLAIN_NUMBER.fullmatch(text)) for text in texts) > len(texts)


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, date or time."""
    return bool(_NUMERIC.fullmatch(cell))


def cells_in_use(codes: NDArray[Any], texts: list[Any]) -> list[Any]:
    """The distinct cells, with a blank for each that stood only in rows that were dropped."""
    is_used = np.zeros(len(texts), dtype=bool)
    is_used[codes] = True
    return [text if used else "" for text, used in zip(texts, is_used, strict=True)]
