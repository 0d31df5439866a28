"""Cells from the sheets of a workbook."""

import io
import warnings
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.records import limits
from etmap.records.cells import HEAD_ROWS, Cells, month_columns
from etmap.records.files import InputFile, read_any
from etmap.records.headers import Lexicon
from etmap.records.labels import Origin
from etmap.records.sheets import chosen_sheets, grid_cells, skipped_sheets
from etmap.variables import CALENDAR


def read_workbook(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    """Each sheet that has known columns."""
    sheets, hidden = _sheets(file, lexicon.options.sheet)

    def where(name: str) -> str:
        return f"{file.name} [{name}]" if len(sheets) > 1 else file.name

    def read(name: str) -> list[Cells]:
        cells = grid_cells(where(name), name, sheets[name], lexicon, above=[])
        return [replace(cells, origin=Origin(sheet=name))]

    tables = read_any(sheets, read)
    used = {cells.name for cells in tables}
    unused = [where(name) for name in sheets if where(name) not in used and _has_data(sheets[name])]
    findings = skipped_sheets(unused)
    # Hidden records are old copies or workings, but a hidden list of sites is still meant.
    drafts = [cells for cells in tables if cells.stem in hidden and _has_times(cells, lexicon)]
    if drafts and sum(_has_times(cells, lexicon) for cells in tables) > len(drafts):
        tables = [cells for cells in tables if cells not in drafts]
        message = f"Skipped {some_of(c.name for c in drafts)}: hidden. Unhide a sheet to use it."
        findings += (Finding("file-skipped", message),)
    if len(tables) == 1 and lexicon.options.sheet is None:
        tables[0] = replace(tables[0], stem=file.stem)
    return [replace(tables[0], findings=findings), *tables[1:]]


def _sheets(file: InputFile, wanted: str | None) -> tuple[dict[str, pd.DataFrame], set[str]]:
    """The cells of each sheet, and the names of those that are hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read_bytes()))
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = chosen_sheets(file, [sheet.name for sheet in listed], wanted)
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
    return sheets, {sheet.name for sheet in listed if sheet.visible != SheetVisibleEnum.Visible}


def _grid(sheet: Any, name: str) -> pd.DataFrame:
    """A sheet as wide as its first rows, as a stray cell further down has no header anyway."""
    if not sheet.height:
        return pd.DataFrame()
    rows = sheet.iter_rows()
    head = list(islice(rows, HEAD_ROWS))
    width = max((at + 1 for row in head for at, cell in enumerate(row) if cell != ""), default=0)
    limits.check_columns(name, width)
    return pd.DataFrame([row[:width] for part in (head, rows) for row in part], dtype=object)


def _has_data(sheet: pd.DataFrame) -> bool:
    """Whether a sheet is more than a cover or notes."""
    cells = sheet.head(HEAD_ROWS).to_numpy().ravel()
    return sum(isinstance(cell, int | float) for cell in cells) >= 12


def _has_times(cells: Cells, lexicon: Lexicon) -> bool:
    columns = filter(None, map(lexicon.match, cells.headers))
    return bool(month_columns(cells.headers)) or any(c.variable in CALENDAR for c in columns)
