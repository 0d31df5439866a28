"""Cells from the sheets of a workbook."""

import io
import re
import warnings
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.tables import limits
from etmap.tables.cells import Cells, is_number, text_rows
from etmap.tables.files import InputFile
from etmap.tables.frames import chosen_sheets, grid_cells
from etmap.tables.header_row import HEAD_ROWS, has_times
from etmap.tables.headers import Lexicon
from etmap.tables.parts import read_each, skipped
from etmap.tables.titles import Origin, Row

_FEWEST_NUMBERS = 12  # in a sheet of data
# Sheets whose units hold even where `--sheet` picks another.
_NOTES_NAME = re.compile(r"not[ae]|info|read.?me|uni[td]|meta|legend|about|cover", re.IGNORECASE)


def read_workbook(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    """Each sheet that has known columns."""
    sheets, chosen, hidden = _sheets(file, lexicon)

    def where(name: str) -> str:
        return f"{file.name} [{name}]" if len(chosen) > 1 else file.name

    def read(name: str) -> list[Cells]:
        cells = grid_cells(where(name), name, sheets[name], lexicon, above=[])
        return [replace(cells, origin=Origin(sheet=name))]

    tables, refusals = read_each(((where(name), name) for name in chosen), read)
    used = {cells.stem for cells in tables}
    for name in chosen:
        if name not in used and not _has_data(sheets[name], or_as_text=True):
            del refusals[where(name)]  # it is read as notes
    findings = skipped(refusals)
    notes = tuple(
        row
        for name, sheet in sheets.items()
        if name not in hidden
        for row in _notes(sheet, has_header=name in used)
    )
    tables = [replace(cells, notes=notes) for cells in tables]
    # Hidden records are old copies or workings, but a hidden list of sites is still meant.
    drafts = [cells for cells in tables if cells.stem in hidden and has_times(cells, lexicon)]
    if drafts and sum(has_times(cells, lexicon) for cells in tables) > len(drafts):
        tables = [cells for cells in tables if cells not in drafts]
        message = f"Skipped {some_of(c.name for c in drafts)}: hidden. Unhide a sheet to use it."
        findings.append(Finding("file-skipped", message))
    if len(tables) == 1 and lexicon.options.sheet is None:
        tables[0] = replace(tables[0], stem=file.stem)
    return [replace(tables[0], findings=tuple(findings)), *tables[1:]]


def _sheets(
    file: InputFile, lexicon: Lexicon
) -> tuple[dict[str, pd.DataFrame], list[str], set[str]]:
    """The cells of the chosen sheets and of notes, the names chosen, and those that are hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read_bytes()))
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        chosen = chosen_sheets(file, [sheet.name for sheet in listed], lexicon)
        names = [s.name for s in listed if s.name in chosen or _NOTES_NAME.match(s.name)]
        # It warns of a coming change to merged cells, whose ranges are not used here.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            sheets = {name: _grid(book.get_sheet_by_name(name), file.name) for name in names}
    except (CalamineError, ValueError) as error:
        remedy = (
            "A stray cell lies far from the table: press Ctrl+End to find it, and delete it."
            if "Cell limit" in str(error)
            else "If it has a password or another program wrote it, open it in a spreadsheet and "
            "save it again."
        )
        raise InputError(
            f"{file.name}: cannot be read as a workbook ({error}). {remedy}"
        ) from error
    hidden = {sheet.name for sheet in listed if sheet.visible != SheetVisibleEnum.Visible}
    return sheets, chosen, hidden


def _grid(sheet: Any, name: str) -> pd.DataFrame:
    """A sheet as wide as its first rows, as a stray cell further down has no header anyway."""
    if not sheet.height:
        return pd.DataFrame()
    rows = sheet.iter_rows()
    head = list(islice(rows, HEAD_ROWS))
    width = max((at + 1 for row in head for at, cell in enumerate(row) if cell != ""), default=0)
    limits.check_columns(name, width)
    return pd.DataFrame([row[:width] for part in (head, rows) for row in part], dtype=object)


def _has_data(sheet: pd.DataFrame, *, or_as_text: bool = False) -> bool:
    """Whether a sheet is more than a cover or notes. Numbers typed as text may be either."""
    cells = sheet.head(HEAD_ROWS).to_numpy().ravel()
    numbers = sum(isinstance(cell, int | float) for cell in cells)
    if or_as_text:
        numbers += sum(isinstance(cell, str) and is_number(cell) for cell in cells)
    return numbers >= _FEWEST_NUMBERS


def _notes(sheet: pd.DataFrame, *, has_header: bool) -> list[Row]:
    """A sheet's text, unless it is a table. A key to the columns has a header but no numbers."""
    if _has_data(sheet):
        return []
    rows = text_rows(sheet.head(HEAD_ROWS))
    if has_header and any(is_number(text) for row in rows for text in row):
        return []
    return rows
