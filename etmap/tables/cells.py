"""A table as it was written, and how to find its header among titles and notes."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding
from etmap.messages import option
from etmap.tables.files import NoRecordsError
from etmap.tables.headers import Lexicon, Meanings, header_key
from etmap.tables.labels import Origin
from etmap.tables.spelling import is_blank, meaning, month_named, squashed
from etmap.variables import SITE, TIMING

HEAD_ROWS = 200  # the header must be among these
Row = list[str]

_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d\s.,:/T+-]*")
_PLAIN_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+")
_PLACES = frozenset(SITE)
# Twelve headers in a row that are months, as `month_columns` reduces them (`M01` to `1`).
_MONTH_RUNS = (
    [str(month) for month in range(1, 13)],
    ["j", "f", "", "a", "", "j", "j", "a", "s", "o", "n", "d"],
    ["e", "f", "", "a", "", "j", "j", "a", "s", "o", "n", "d"],
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"],
)
_DITTOS = frozenset({"-do-", "- do -", "ditto", "idem", "ídem", '"', "''", "〃", "”"})
_STATISTICS = ("max", "min", "")  # as `meaning` gives them; a mean says nothing


@dataclass(frozen=True)
class Clock:
    """What the time of day on a row stands for."""

    in_utc: bool = False
    marks_end: bool = False  # of the row's interval, so that midnight closes the day before


@dataclass(frozen=True, eq=False)
class Cells:
    """Headers and raw cells. The body's columns are numbered, and its index counts lines."""

    name: str
    stem: str  # names the station where no column does
    headers: Row
    body: pd.DataFrame
    preamble: list[Row] = field(default_factory=list)  # the rows above the header
    decimal: str | None = None  # the mark that its numbers show
    row_word: str = "line"
    layout: str = "table"
    missing: tuple[float, ...] = ()  # codes that the format defines
    meanings: Meanings = field(default_factory=dict)  # of a service's headers
    no_default_units: bool = False
    wind_height: float | None = None  # where the format has or implies one
    clock: Clock = Clock()
    findings: tuple[Finding, ...] = ()
    unused: tuple[str, ...] = ()  # labels of rows that name no known variable
    origin: Origin = field(default_factory=Origin)
    notes: tuple[Row, ...] = ()  # titles, footnotes, and its workbook's cover and notes sheets

    @property
    def title(self) -> str:
        """The rows above the header as text."""
        return "\n".join(" ".join(row) for row in self.preamble)

    def place(self, line: int) -> str:
        """A row as messages name it."""
        return f"{self.name}, {self.row_word} {line}"

    def position(self, header: str) -> int | None:
        """Where a header stands, in any letter case and with or without its brackets."""
        keys = list(map(header_key, self.headers))
        return keys.index(header_key(header)) if header_key(header) in keys else None

    def column(self, header: str) -> pd.Series | None:
        """The cells under that header."""
        return None if (position := self.position(header)) is None else self.body[position]

    def with_columns(self, added: Mapping[str, Any]) -> "Cells":
        """The table with more columns, each from an array or from one text for every row."""
        body = self.body.iloc[:, : len(self.headers)].copy(deep=False)
        for position, cells in enumerate(added.values(), len(self.headers)):
            if isinstance(cells, str):
                cells = pd.Categorical.from_codes(np.zeros(len(body), dtype=np.int8), [cells])
            body[position] = cells
        return replace(self, headers=[*self.headers, *added], body=body)


@dataclass(frozen=True)
class Header:
    """Where a table's header stands among its first rows."""

    names: Row
    first: int
    body_start: int
    score: tuple[bool, int]  # whether it has both times and values, and how many known columns


def find_header(rows: Sequence[Row], lexicon: Lexicon) -> Header | None:
    """The row that names the most known columns, joined with any rows of units under it."""
    best = None
    for index, row in enumerate(rows):
        if _is_record(row) and not _is_mostly_names(row, lexicon):
            if best and best.score[0]:
                break
        elif any(map((own := lexicon.for_headers(row)).match, row)) or month_columns(row):
            header = _with_lower_rows(rows, index, own)
            if not best or header.score > best.score:
                best = header
    return best if best and best.score[1] >= 2 else None


def no_header_error(name: str, rows: Sequence[Row], lexicon: Lexicon) -> NoRecordsError:
    """Say that no header was found, and how to name the columns."""
    filled = [[cell for cell in row if cell] for row in rows if any(row)]
    if not filled:
        return NoRecordsError(f"{name}: is empty.")
    if any(",1,2,3," in (text := ",".join(row)) and ",27,28,29," in text for row in filled):
        return NoRecordsError(
            f"{name}: has the days of the month across. Rearrange it with a row for each day, "
            "under columns such as date, tmax and tmin."
        )
    widest = max((", ".join(row) for row in filled[:20]), key=lambda text: text.count(","))[:100]
    wanted = [v.name for v in lexicon.glossary.values() if v.kind == "number" and not v.stand_in]
    wanted = [name for name in wanted if name not in _PLACES] or list(lexicon.glossary)
    return NoRecordsError(
        f"{name}: found no header row with columns that etmap knows, such as date, "
        f"{', '.join(wanted[:4])}; it has {widest!r}. Add a header, or name the columns "
        f"with {option('column', {wanted[0]: 'HEADER'})}."
    )


def month_columns(headers: Row) -> dict[int, int]:
    """For a table with months across, the month of each such column."""
    keys = [squashed(text).removeprefix("m").lstrip("0") for text in headers]
    for run in _MONTH_RUNS:
        starts = [start for start in range(len(keys) - 11) if keys[start : start + 12] == run]
        if starts and "13" not in keys:  # or they are days
            return {start + month - 1: month for start in starts for month in range(1, 13)}
    named = {position: month_named(text) for position, text in enumerate(headers) if len(text) > 2}
    months = {position: month for position, month in named.items() if month}
    return months if len(months) >= 3 else {}


def cell_text(cell: Any) -> str:
    """Any cell as trimmed text. A workbook holds the id 41675 as 41675.0."""
    if isinstance(cell, str):
        return cell.strip().strip("\ufeff\u200b\x1a\0")
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def distinct(column: pd.Series) -> tuple[NDArray[np.signedinteger[Any]], list[Any]]:
    """A column as codes into its distinct cells, so that each is parsed once. The last is ""."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories, codes = column.dtype.categories, column.array.codes
        if len(categories) > len(column):  # a small part of a large file
            used, places = np.unique(codes, return_inverse=True)
            return places, [*(categories[code] if code >= 0 else "" for code in used), ""]
        return codes, [*categories.tolist(), ""]
    codes, cells = column.array.factorize()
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


def _is_record(row: Row) -> bool:
    numbers = sum(map(is_number, row))
    return numbers > 0 and numbers != len(month_columns(row))


def _is_mostly_names(row: Row, lexicon: Lexicon) -> bool:
    """Whether a row is a header in spite of a column or two that a number heads."""
    numbers = sum(map(is_number, row))
    return numbers <= 2 and _score(row, lexicon) > (True, 2 * numbers)


def _with_lower_rows(rows: Sequence[Row], first: int, lexicon: Lexicon) -> Header:
    names, end = rows[first], first + 1
    for index in range(first + 1, min(first + 4, len(rows))):
        if not any(rows[index]):
            continue
        if not _continues(names, rows[index], lexicon):
            break
        names, end = _joined(names, rows[index]), index + 1
    return Header(names, first, end, _score(names, lexicon))


def _continues(names: Row, lower: Row, lexicon: Lexicon) -> bool:
    """Whether a row holds the header's units, or the Max and Min under a merged cell."""
    if _is_record(lower) or month_columns(names) or month_columns(lower):
        return False
    columns = [(lexicon.match(name), cell) for name, cell in zip(names, lower, strict=False)]
    if any(column and _is_value(cell, column.variable.kind) for column, cell in columns):
        return False
    says_more = any(
        column and column.variable.units and (not is_blank(cell) or cell in ("%", "m"))
        for column, cell in columns
    )
    repeats = any(name and name == cell for name, cell in zip(names, lower, strict=False))
    joined, own = _score(_joined(names, lower), lexicon), _score(lower, lexicon)
    # A cell alone in its row is a title, unless it stands right over a Max or Min.
    over = [cell for name, cell in zip(names, lower, strict=False) if name]
    is_title = sum(map(bool, names)) == 1 and not any(map(_is_statistic, over))
    return says_more and not repeats and joined >= own and not is_title


def _is_value(cell: str, kind: str) -> bool:
    """Whether a cell that is no plain number still marks a record: `May`, `30°12'N`, `3 May`."""
    if kind == "month" and month_named(cell):
        return True
    # Brackets hold a note: `(1-12)`, `(WGS 84)`.
    has_digits = bool(re.match(r"[^(\[]*\d", cell)) and "wgs" not in cell.lower()
    return kind in ("angle", "date", "month") and has_digits


def _joined(names: Row, lower: Row) -> Row:
    joined, group = [], ""
    for name, cell in zip_longest(names, lower, fillvalue=""):
        group, cell = name or group, cell.strip("()[] ")
        if (
            not cell
            or cell == "-"
            or (_is_statistic(cell) and header_key(name).endswith(squashed(cell)))
        ):
            joined.append(name)
        elif _is_statistic(cell):
            joined.append(f"{group} {cell}")
        else:
            joined.append(f"{name} ({cell})" if name else cell)
    return joined


def _is_statistic(cell: str) -> bool:
    return meaning(cell) in _STATISTICS and len(squashed(cell)) > 2


def _score(names: Row, lexicon: Lexicon) -> tuple[bool, int]:
    known = {column.variable.name for column in map(lexicon.match, names) if column}
    months = len(month_columns(names))
    return bool(months or (known & TIMING and known - TIMING - _PLACES)), len(known) + months
