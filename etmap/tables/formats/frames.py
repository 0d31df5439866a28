"""Cells from point layers and DataFrames, and from any other grid of typed cells."""

import io
import json
import re
import warnings
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from etmap.companions import plain_path
from etmap.errors import Finding, InputError, did_you_mean, some_of
from etmap.messages import option
from etmap.tables import limits
from etmap.tables.cells import Cells, cell_text, is_number, text_rows
from etmap.tables.files import InputFile, NoRecordsError, read_text
from etmap.tables.formats.delimited import read_delimited
from etmap.tables.formats.web_page import page_grid
from etmap.tables.header_row import HEAD_ROWS, has_times, locate_header, no_header_error
from etmap.tables.headers import Lexicon
from etmap.tables.numbers import decimal_mark
from etmap.tables.parts import read_each, skipped
from etmap.tables.shifts import over_their_values
from etmap.tables.timing.dates import YEARS
from etmap.tables.titles import Origin, Row
from etmap.variables import DATE

_QGIS_STYLES = "layer_styles"


def read_layers(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    """Each layer of points, with its positions in degrees."""
    import geopandas
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        # GDAL's remarks on a file's conformance mean nothing to someone who only wants its rows.
        with warnings.catch_warnings(action="ignore"), plain_path(file.path) as plain:
            path = f"/vsizip/{plain.resolve().as_posix()}/{file.member}" if file.member else plain
            kinds = geopandas.list_layers(path).set_index("name")["geometry_type"].fillna("")
            points = kinds.index[kinds.str.contains("Point|Unknown")].tolist()
            names = chosen_sheets(file, points, lexicon)
            layers = {
                name: geopandas.read_file(path, layer=name, rows=limits.MOST_ROWS + 1)
                for name in names
            }
    except (DataSourceError, DataLayerError, UnicodeError) as error:
        raise NoRecordsError(
            f"{file.label}: cannot be read as a point layer. Export it again from QGIS, as UTF-8."
        ) from error
    if not layers:
        raise NoRecordsError(
            f"{file.label}: holds no points. A boundary is for {option('region')}."
        )
    if len(layers) == 1:
        tables = [read_frame(layers[names[0]], lexicon, name=file.label, stem=file.stem)]
    else:
        tables = [
            read_frame(layer, lexicon, name=f"{file.label} [{name}]", stem=name)
            for name, layer in layers.items()
        ]
    others = kinds.drop([*points, _QGIS_STYLES], errors="ignore")
    if len(others) and lexicon.options.sheet is None:
        message = f"{file.label}: skipped the layers that have no points: {some_of(others.index)}."
        # Lines and polygons are seldom meant as records, but a plain table may well be.
        finding = Finding("file-skipped", message, "warning" if (others == "").any() else "note")
        tables[0] = replace(tables[0], findings=(finding,))
    return tables


def read_json_rows(file: InputFile, lexicon: Lexicon) -> Cells | None:
    """A JSON list with an object for each row, as AEMET gives. Other JSON may be a point layer."""
    text = read_text(file, lexicon.options.encoding)
    if not re.match(r"\s*\[\s*\{", text.open().read(200)):
        return None
    lexicon.note_used("encoding")
    try:
        frame = pd.DataFrame.from_records(json.load(text.open(), parse_int=str, parse_float=str))
    except (ValueError, TypeError, RecursionError) as error:
        raise NoRecordsError(f"{file.label}: is no list of rows in JSON ({error}).") from error
    frame = frame.map(lambda cell: cell if isinstance(cell, str) else "")
    return read_frame(frame, lexicon, name=file.label, stem=file.stem)


def read_frame(frame: pd.DataFrame, lexicon: Lexicon, name: str, stem: str) -> Cells:
    """A DataFrame, or a GeoDataFrame of points. Its rows are counted from 1."""
    if hasattr(frame, "active_geometry_name") and frame.active_geometry_name:
        frame = _with_degrees(frame, name, lexicon)
    frame = _with_index_as_columns(frame, lexicon)
    headers = [
        " ".join(map(cell_text, label)) if isinstance(label, tuple) else cell_text(label)
        for label in frame.columns
    ]
    # Without a copy, pandas 2 would let changes to the records reach the caller's own table.
    return grid_cells(name, stem, frame.copy(), lexicon, above=[headers])


def chosen_sheets(file: InputFile, names: list[str], lexicon: Lexicon) -> list[str]:
    """The sheets or layers that `--sheet` leaves."""
    wanted = lexicon.options.sheet
    if wanted is None:
        return names
    chosen = [name for name in names if name.casefold().strip() == wanted.casefold().strip()]
    if not chosen and (len(names) > 1 or file.suffix not in (".shp", ".geojson", ".gpkg")):
        hint = did_you_mean(wanted, names) or f" It has {', '.join(names)}."
        raise NoRecordsError(f"{file.label}: has no sheet or layer {wanted!r}.{hint}")
    if chosen:
        lexicon.note_used("sheet")
    return chosen or names


def grid_cells(
    name: str, stem: str, frame: pd.DataFrame, lexicon: Lexicon, *, above: list[Row]
) -> Cells:
    """The table in a grid, whose header may be among its rows or `above` them."""
    limits.check_rows(name, len(frame))
    limits.check_columns(name, frame.shape[1])
    text_columns = [at for at, dtype in enumerate(frame.dtypes) if dtype.kind not in "fiuM"]
    rows, header = above, None
    # A header among the rows would have made text of the columns of numbers.
    if frame.shape[1] - len(text_columns) > 1:
        header = locate_header(above, lexicon)
    if header is None or not header.score.is_complete:
        rows = above + text_rows(frame.head(HEAD_ROWS))
        header = locate_header(rows, lexicon)
    if header is None:
        raise no_header_error(name, rows, lexicon)
    if header.body_start < len(above):  # labels that are numbers, as pandas gives by default
        header = replace(header, names=[""] * frame.shape[1], body_start=len(above))
    names = header.names
    if not above:
        names = over_their_values(name, names, rows[header.body_start :], lexicon)
    names = lexicon.numbered(names[: frame.shape[1]])
    body = frame.copy(deep=False)
    body.columns, body.index = pd.RangeIndex(frame.shape[1]), pd.RangeIndex(1, len(frame) + 1)
    if start := header.body_start - len(above):
        body = body.iloc[start:]
    # Only numbers that were typed as text show a decimal mark.
    sample = [[""] * frame.shape[1] for _ in range(min(len(body), 50))]
    for at in text_columns:
        for row, cell in zip(sample, body[at].array[:50], strict=True):
            row[at] = cell if isinstance(cell, str) else ""
    decimal = decimal_mark(names, sample, lexicon)
    return Cells(name, stem, names, body, rows[: header.first], decimal, row_word="row")


def _with_index_as_columns(frame: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
    """The frame with a column for each level of its index that has a name, or holds dates."""
    levels = {}
    for at, name in enumerate(frame.index.names):
        level, known = frame.index.get_level_values(at), lexicon.match(cell_text(name))
        if isinstance(level, pd.DatetimeIndex | pd.PeriodIndex):
            name = name if known else "date"
        elif known and known.variable is DATE and level.dtype.kind == "i":
            # Grouping by `dates.year` and `dates.month` leaves both with the name of the dates.
            if level.isin(YEARS).all():
                name = "year"
            elif level.isin(range(1, 13)).all() and "month" not in levels:
                name = "month"
        elif name is None and frame.index.nlevels > 1 and level.inferred_type == "string":
            name = "name"  # as `pd.concat` leaves the keys of a dict
        if name and name not in frame.columns:
            levels[name] = level
    if not levels:
        return frame
    index = pd.MultiIndex.from_arrays(list(levels.values()), names=list(levels))
    return frame.set_axis(index).reset_index()


def _with_degrees(layer: Any, name: str, lexicon: Lexicon) -> pd.DataFrame:
    """The attributes, with `lat` and `lon` from the points in place of any such columns."""
    points = layer.geometry
    kinds = set(points.geom_type.dropna())
    if not kinds <= {"Point", "MultiPoint"} or (points.count_geometries() > 1).any():
        raise NoRecordsError(
            f"{name}: holds {', '.join(sorted(kinds))} shapes, where each station must be one "
            f"point. A boundary is for {option('region')}."
        )
    if points.crs is not None:
        points = points.to_crs(4326)
    bounds = points.bounds
    if (bounds["miny"].abs() > 90).any() or (bounds["minx"].abs() > 360).any():
        raise InputError(
            f"{name}: its points are not in degrees, and its CRS is missing or wrong. "
            "Assign the right one in QGIS (Assign Projection), or restore the .prj file."
        )
    attributes = pd.DataFrame(layer.drop(columns=layer.active_geometry_name))
    if not kinds:
        return attributes
    keep = np.ones(attributes.shape[1], dtype=bool)
    for position, column in lexicon.matches(list(map(str, attributes.columns))).items():
        keep[position] = column.variable.name not in ("lat", "lon")
    return attributes.loc[:, keep].assign(lat=bounds["miny"].array, lon=bounds["minx"].array)


WEB_PAGES = (".htm", ".html")
_WORKBOOK_SIGNATURES = (b"PK", b"\xd0\xcf\x11\xe0")  # a zip, and Excel 97
_FEWEST_NUMBERS = 12  # in a sheet of data
# Sheets whose units hold even where `--sheet` picks another.
_NOTES_NAME = re.compile(r"not[ae]|info|read.?me|uni[td]|meta|legend|about|cover", re.IGNORECASE)


def read_workbook(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    """Each sheet that has known columns."""
    data = file.read_bytes()
    if file.suffix in (".xls", *WEB_PAGES) and not data.startswith(_WORKBOOK_SIGNATURES):
        return [_misnamed_text(file, lexicon)]
    sheets, chosen, hidden = _sheets(file, data, lexicon)

    def where(name: str) -> str:
        return f"{file.label} [{name}]" if len(chosen) > 1 else file.label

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


def _misnamed_text(file: InputFile, lexicon: Lexicon) -> Cells:
    """Loggers and web sites name a text or a web page .xls, so that a spreadsheet opens it."""
    text = read_text(file, lexicon.options.encoding)
    lexicon.note_used("encoding")
    if not text.open().read(200).lstrip("\ufeff \t\n").startswith("<"):
        return read_delimited(file, text, lexicon)
    grid = page_grid(file.label, text.open().read())
    if grid.empty:
        raise InputError(
            f"{file.label}: is XML, or a web page with no table. Open it in a spreadsheet, and "
            "save it as .xlsx."
        )
    return grid_cells(file.label, file.stem, grid, lexicon, above=[])


def _sheets(
    file: InputFile, data: bytes, lexicon: Lexicon
) -> tuple[dict[str, pd.DataFrame], list[str], set[str]]:
    """The cells of the chosen sheets and of notes, the names chosen, and those that are hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        chosen = chosen_sheets(file, [sheet.name for sheet in listed], lexicon)
        names = [s.name for s in listed if s.name in chosen or _NOTES_NAME.match(s.name)]
        # It warns of a coming change to merged cells, whose ranges are not used here.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            sheets = {name: _grid(book.get_sheet_by_name(name), file.label) for name in names}
    except (CalamineError, ValueError) as error:
        remedy = (
            "A stray cell lies far from the table: press Ctrl+End to find it, and delete it."
            if "Cell limit" in str(error)
            else "If it has a password or another program wrote it, open it in a spreadsheet and "
            "save it again."
        )
        raise InputError(
            f"{file.label}: cannot be read as a workbook ({error}). {remedy}"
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
