"""Read any table against a glossary of columns."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError
from etmap.settings.reading import TableOptions
from etmap.tables import frames
from etmap.tables.bounds import Bounded, set_aside, wrong_column
from etmap.tables.cells import Cells
from etmap.tables.delimited import read_delimited
from etmap.tables.files import LAYERS, WORKBOOKS, InputFile, NoRecordsError, find_files, read_text
from etmap.tables.headers import Lexicon
from etmap.tables.table import Table, interpret
from etmap.tables.workbooks import read_workbook
from etmap.variables import Glossary

__all__ = ["Source", "Table", "read_tables"]

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
_Read = TypeVar("_Read")
_NO_TABLES = {
    ".zip": "is a zip inside a zip. Unzip the outer one first.",
    ".dbf": "is a dBase table. Give the .shp beside it, or save it as CSV.",
}


def read_tables(source: Source, glossary: Glossary, options: TableOptions) -> list[Table]:
    """Read a file, folder, zip or frame: a table for each file or sheet that has such columns.

    Times of day are kept. Values outside a variable's limits are NaN, and are in `findings`.
    """
    lexicon = Lexicon(glossary, options)
    findings: list[Finding] = []
    if isinstance(source, pd.DataFrame):
        found = [frames.read_frame(source, lexicon, name="the table", stem="table")]
    else:
        found = read_each(find_files(source), lambda file: read_cells(file, lexicon), findings)
    tables = [interpret(cells, lexicon, clock=True) for cells in found]
    findings += lexicon.unapplied_options()
    tables[0] = replace(tables[0], findings=(*findings, *tables[0].findings))
    return [_screened(table, glossary, strict=options.strict) for table in tables]


def read_cells(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    """The tables in a file, whether it is text, a workbook or a point layer."""
    if file.suffix in WORKBOOKS:
        return read_workbook(file, lexicon)
    if file.suffix in LAYERS:
        return frames.read_layers(file, lexicon)
    if file.suffix in _NO_TABLES:
        raise NoRecordsError(f"{file.name}: {_NO_TABLES[file.suffix]}")
    return [read_delimited(file, read_text(file, lexicon.options.encoding), lexicon)]


def read_each(
    files: list[InputFile],
    read: Callable[[InputFile], list[_Read]],
    findings: list[Finding],
    *,
    may_find_none: bool = False,
) -> list[_Read]:
    """Read files. One from a folder or zip that holds no records only adds to `findings`."""
    results: list[_Read] = []
    passed_over = []
    for file in files:
        try:
            results += read(file)
        except NoRecordsError as error:
            if not file.found:
                raise
            passed_over.append(error)
    if passed_over:
        more = f" So were {len(passed_over) - 1:,} more files." if passed_over[1:] else ""
        if not results and not may_find_none:
            raise passed_over[0]
        findings.append(Finding("file-skipped", f"{passed_over[0]} It was skipped.{more}"))
    return results


def _screened(table: Table, glossary: Glossary, *, strict: bool) -> Table:
    frame, findings = table.frame.copy(deep=False), list(table.findings)
    for name, reading in table.columns.items():
        variable = glossary[name]
        if variable.kind != "number" or name not in frame:
            continue
        data = Bounded(frame[name].to_numpy(), *variable.limits)
        if problem := wrong_column(table.name, variable, reading, data):
            raise InputError(problem)
        if (rows := np.flatnonzero(data.impossible)).size:
            problem = (
                f"{table.place(frame.index[rows[0]])}: {name} {data.values[rows[0]]:.6g} "
                f"{variable.unit} is impossible"
            )
            findings.append(set_aside("impossible-value", problem, count=rows.size, strict=strict))
            frame[name] = np.where(data.impossible, np.nan, data.values)
    return replace(table, frame=frame, findings=tuple(findings))
