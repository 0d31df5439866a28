"""Which rows under a header are records, and which are totals, notes or headers again."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, Question, some_of
from etmap.tables.bounds import set_aside
from etmap.tables.cells import Cells, cell_text, label_text, text_rows, where_text
from etmap.tables.header_row import HEAD_ROWS
from etmap.tables.headers import Lexicon
from etmap.tables.names import Column
from etmap.tables.spelling import is_note, is_summary, is_total
from etmap.tables.timing.times import Times
from etmap.variables import SITE, TIMING

_STARTS_AS_NUMBER = re.compile(r"\W*[NSEW]?\W*\d")


def without_repeated_headers(cells: Cells, columns: Mapping[str, Column]) -> pd.DataFrame:
    """The rows less the header, which files that were joined end to end repeat."""
    raw = [cells.body[column.position] for column in columns.values()]
    if any(map(pd.api.types.is_float_dtype, raw)):
        return cells.body
    names = {header.casefold() for header in cells.headers if header}
    is_name = [where_text(column, lambda text: text.casefold() in names) for column in raw]
    is_header = np.sum(is_name, axis=0) > 1
    for line, row in cells.body[is_header].drop_duplicates().iterrows():
        for column in columns.values():
            text = cell_text(row[column.position]).casefold()
            if text in names and text != column.header.casefold():
                raise InputError(
                    f"{cells.place(line)}: a second header has its columns in another order. "
                    "Give each table a file of its own."
                )
    return cells.body[~is_header] if is_header.any() else cells.body


def record_rows(
    cells: Cells,
    others: Mapping[str, Column],
    timing: Mapping[str, Column],
    times: Times | None,
    *,
    strict: bool,
) -> tuple[NDArray[np.bool_], list[Finding]]:
    """Which rows are records. Only notes, empty rows and totals at either end go quietly."""
    numeric = [c for c in others.values() if c.variable.kind in ("number", "angle")]
    if times is not None:
        keep = times.valid
    elif numeric:
        keep = _has_numbers(cells.body, numeric)
    else:
        keep = np.any([where_text(cells.body[c.position], bool) for c in others.values()], axis=0)
    for name in {"station", "name"} & others.keys():
        keep &= ~where_text(cells.body[others[name].position], is_total)
    if times is None or keep.all():
        return keep, []
    doubtful, summaries = _undated_records(cells.body, others, timing, times.valid)
    notes = _among_records(cells, summaries, keep)
    if doubtful.empty:
        return keep, notes
    shown = " ".join(cell_text(doubtful[c.position].iloc[0]) for c in timing.values()).strip()
    what = "date" if timing.keys() - {"month", "year"} else "month"
    problem = f"{shown!r} is no {what}" if shown else f"the row has no {what}"
    problem = f"{cells.place(doubtful.index[0])}: {problem}"
    if len(doubtful) >= keep.sum():
        # `dd` is also the wind's direction.
        answers = [{"column": {"day": "none"}}] if "day" in timing else []
        remedy = "Write a date as 2020-04-03, and a month as 4 or April."
        raise Question(f"{problem}.", remedy, answers)
    return keep, [
        set_aside("bad-date", problem, count=len(doubtful), strict=strict, subject=cells.name),
        *notes,
    ]


def _among_records(cells: Cells, summaries: pd.Index, keep: NDArray[np.bool_]) -> list[Finding]:
    """A note on the totals and means between records, which may be mislabelled records."""
    records = cells.body.index[keep]
    lines = summaries[(summaries > records.min()) & (summaries < records.max())].unique()
    if lines.empty:
        return []
    message = (
        f"{cells.name}: left out the totals or means among the records "
        f"({cells.row_word} {some_of(lines)})."
    )
    return [Finding("summary-row", message, "note", subject=cells.name)]


def _undated_records(
    body: pd.DataFrame,
    others: Mapping[str, Column],
    timing: Mapping[str, Column],
    is_dated: NDArray[np.bool_],
) -> tuple[pd.DataFrame, pd.Index]:
    """The rows that have weather but no valid time and, apart, the lines of labelled summaries."""
    numeric = [column for column in others.values() if column.variable.kind in ("number", "angle")]
    weather = [column for column in numeric if column.variable.name not in SITE]
    required = [column for column in weather if not column.variable.optional]
    rows = body[~is_dated]
    # With no time and only rain, a row is the total of those above it.
    has_time = np.any([where_text(rows[c.position], bool) for c in timing.values()], axis=0)
    rows = rows[_has_numbers(rows, required or weather) | (has_time & _has_numbers(rows, weather))]
    undated = rows.index
    labels = {c.position for c in (*timing.values(), *others.values()) if c not in numeric}
    for position in {0, *labels}:
        is_marked = where_text(rows[position], is_summary)
        if is_marked.any():
            # A word that records have too is a name, as in the station Media Luna.
            is_marked &= ~rows[position].isin(body[position][is_dated].unique()).to_numpy()
        rows = rows[~is_marked]
    return rows, undated.difference(rows.index)


def refuse_other_headers(
    cells: Cells, columns: Mapping[str, Column], keep: NDArray[np.bool_], lexicon: Lexicon
) -> None:
    """Refuse a header among the records that gives their columns other variables."""
    if keep.all() or not keep.any():
        return
    numbers = [column for column in columns.values() if column.variable.kind == "number"]
    is_above_records = np.arange(len(keep)) < np.flatnonzero(keep)[-1]
    between = cells.body[~keep & is_above_records].drop_duplicates().head(HEAD_ROWS)
    for line, row in zip(between.index, text_rows(between), strict=True):
        later = lexicon.matches(row)
        if not any(column.variable.name in TIMING for column in later.values()):
            continue
        for column in numbers:
            other = later.get(column.position)
            if other and other.variable is not column.variable:
                raise InputError(
                    f"{cells.place(line)}: a second header has {other.header!r} where the first "
                    f"has {column.header!r}. Give each table a file of its own."
                )


def with_headings_carried(
    body: pd.DataFrame, columns: Mapping[str, Column], keep: NDArray[np.bool_]
) -> pd.DataFrame:
    """A station that is named and placed on a row of its own heads the unnamed records below."""
    site = [columns[name].position for name in SITE if name in columns]
    if {"station", "name"}.isdisjoint(columns):
        return body
    is_named = where_text(body[site[0]], label_text)
    is_aside = where_text(body[site[0]], lambda text: is_summary(text) or is_note(text))
    is_heading = is_named & ~keep & ~is_aside
    marks = np.flatnonzero(keep | is_heading)
    leads = is_heading[marks[:-1]] & ~is_named[marks[1:]]
    if not leads.any():
        return body
    body = body.copy(deep=False)
    headings, records = marks[:-1][leads], marks[1:][leads]
    for position in site:
        cells = body[position].to_numpy(dtype=object, copy=True)
        is_blank = ~where_text(body[position].iloc[records], label_text)
        cells[records[is_blank]] = cells[headings[is_blank]]
        body[position] = cells
    return body


def _has_numbers(body: pd.DataFrame, columns: list[Column]) -> NDArray[np.bool_]:
    found = np.zeros(len(body), dtype=bool)
    for column in columns:
        raw = body[column.position]
        is_numeric = pd.api.types.is_numeric_dtype(raw)
        found |= raw.notna().to_numpy() if is_numeric else where_text(raw, _STARTS_AS_NUMBER.match)
    return found
