"""The way from any source to its tables: open, find the header, interpret the columns."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from etmap.companions import COMPANIONS
from etmap.errors import Finding
from etmap.settings.reading import TableOptions
from etmap.tables import limits
from etmap.tables.bounds import Bounded, set_aside, wrong_column
from etmap.tables.cells import Cells, cell_text, is_number
from etmap.tables.files import (
    LAYERS,
    WORKBOOKS,
    InputFile,
    NoRecordsError,
    Text,
    find_files,
    read_text,
    told_apart,
)
from etmap.tables.formats import frames
from etmap.tables.formats.delimited import read_delimited
from etmap.tables.formats.frames import read_workbook
from etmap.tables.headers import Lexicon
from etmap.tables.parts import Refusals, skipped
from etmap.tables.table import Table, interpret
from etmap.tables.timing.times import UnclearDatesError
from etmap.variables import Glossary

__all__ = ["Table", "TableSource", "read_tables"]

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Input: TypeAlias = InputFile | pd.DataFrame
_SHAPEFILE_PARTS = (*COMPANIONS[".shp"], ".qix", ".qmd", ".sbn", ".sbx")  # and its indexes
_FOOTNOTE_ROWS = 12
_NO_TABLES = {
    ".zip": "is a zip inside a zip. Unzip the outer one first.",
    ".dbf": "is a dBase table. Give the .shp beside it, or save it as CSV.",
}


def read_tables(source: TableSource, glossary: Glossary, options: TableOptions) -> list[Table]:
    """Read the tables in a source, whatever they are about.

    Parameters
    ----------
    source
        A file, folder, zip or (Geo)DataFrame.
    glossary
        The variables to look for, with their names, units and limits.
    options
        What settles an ambiguous table.

    Returns
    -------
    list of Table
        One for each file or sheet that has such columns, and at least one. `date` includes the time
        of day. Values outside a variable's limits are NaN, and are named in `findings`. The first
        table also has the findings on skipped files and unused options.

    Raises
    ------
    InputError
        If there are no records, or a table can be read in more than one way.
    """
    lexicon = Lexicon(glossary, options)
    tables, findings = read_inputs(
        inputs_of([source]),
        lexicon,
        lambda sheets: [interpret(cells, lexicon) for cells in sheets],
    )
    findings += lexicon.unused_options()
    tables[0] = tables[0].with_findings(findings)
    return [_finished(table, glossary, strict=options.strict) for table in tables]


def inputs_of(
    sources: Sequence[TableSource], partners: Callable[[InputFile], list[InputFile]] = lambda _: []
) -> list[Input]:
    """The frames among the sources, then their files with any that belong to them, each once."""
    paths = (source for source in sources if isinstance(source, str | os.PathLike))
    named = [file for path in paths for file in find_files(path)]
    files: dict[tuple[object, ...], InputFile] = {}
    for file in [*named, *(other for first in named for other in partners(first))]:
        files.setdefault((file.path.resolve(), file.member), file)
    # `etmap check *` also names a shapefile's other parts.
    shapefiles = {file.path.with_suffix("") for file in named if file.suffix == ".shp"}
    return [
        *(source for source in sources if not isinstance(source, str | os.PathLike)),
        *(
            file
            for file in told_apart(files.values())
            if file.suffix not in _SHAPEFILE_PARTS or file.path.with_suffix("") not in shapefiles
        ),
    ]


def read_cells(
    file: InputFile,
    lexicon: Lexicon,
    from_text: Callable[[InputFile, Text, Lexicon], Cells] = read_delimited,
) -> list[Cells]:
    """The tables in a file, whether it is text, a workbook or a point layer."""
    if file.kind == "series":
        raise NoRecordsError(f"{file.label}: is NetCDF, and this needs a table. Save it as CSV.")
    if file.suffix in WORKBOOKS or file.suffix in frames.WEB_PAGES:
        return read_workbook(file, lexicon)
    if file.suffix == ".json" and (cells := frames.read_json_rows(file, lexicon)):
        return [cells]
    if file.suffix in LAYERS:
        return frames.read_layers(file, lexicon)
    if file.suffix in _NO_TABLES:
        raise NoRecordsError(f"{file.label}: {_NO_TABLES[file.suffix]}")
    lexicon.note_used("encoding")
    return [from_text(file, read_text(file, lexicon.options.encoding), lexicon)]


def read_inputs(
    inputs: Sequence[Input],
    lexicon: Lexicon,
    to_tables: Callable[[list[Cells]], list[Table]],
    *,
    to_cells: Callable[[InputFile, Lexicon], list[Cells]] = read_cells,
    from_memory: Callable[[pd.DataFrame, Lexicon, str, str], Cells] = frames.read_frame,
    row_is: str = "station",
    may_find_none: bool = False,
) -> tuple[list[Table], list[Finding]]:
    """Each input's tables. A file from a folder or zip that holds no records is only reported.

    `to_cells` opens a file, `from_memory` a frame, and `to_tables` interprets all their sheets. A
    frame has no file name to name its station or place after, and gets `row_is` instead.
    """
    frame_count = sum(not isinstance(source, InputFile) for source in inputs)

    def sheets(number: int, source: Input) -> list[Cells]:
        if isinstance(source, InputFile):
            return [_with_origin(cells, source) for cells in to_cells(source, lexicon)]
        if frame_count > 1:
            return [from_memory(source, lexicon, f"table {number}", f"{row_is} {number}")]
        return [from_memory(source, lexicon, "the table", row_is)]

    by_input: dict[int, list[Table]] = {}
    refusals: Refusals = {}
    queue, rows = list(enumerate(inputs, 1)), 0
    for turn, (number, source) in enumerate(queue, 1):
        try:
            written = [_with_footnotes(cells) for cells in sheets(number, source)]
            found = to_tables(written)
        except UnclearDatesError:
            is_second_try = turn > len(inputs)
            if is_second_try or len(inputs) == 1:
                raise
            queue.append((number, source))  # again, when the others have shown their order
        except NoRecordsError as error:
            if not isinstance(source, InputFile) or not source.found:
                raise
            refusals[source.label] = error
        else:
            # What was found on opening the file holds even if that sheet gave no table.
            on_opening = [finding for cells in written for finding in cells.findings]
            lost = [finding for finding in on_opening if finding not in found[0].findings]
            by_input[number] = [found[0].with_findings(lost), *found[1:]]
            rows += sum(len(table.frame) for table in found)
            limits.check_rows(f"{found[0].name}, with the files before it", rows)
    if refusals and not by_input and not may_find_none:
        raise next(iter(refusals.values()))
    return [table for number in sorted(by_input) for table in by_input[number]], skipped(refusals)


def _with_origin(cells: Cells, file: InputFile) -> Cells:
    origin = replace(cells.origin, file=file.stem, folders=file.folders, found=file.found)
    return replace(cells, origin=origin)


def _finished(table: Table, glossary: Glossary, *, strict: bool) -> Table:
    """The table with its times of day in its dates, and without impossible values."""
    frame, findings = table.frame.copy(deep=False), list(table.findings)
    if "time" in frame and "date" in frame:
        frame["date"] = frame["date"].dt.normalize() + frame.pop("time")
    for name, reading in table.columns.items():
        variable = glossary[name]
        if variable.kind != "number" or name not in frame:
            continue
        data = Bounded(frame[name].to_numpy(), *variable.limits)
        if question := wrong_column(table.name, variable, reading, data):
            raise question
        if (rows := np.flatnonzero(data.impossible)).size:
            place = table.place(frame.index[rows[0]])
            problem = f"{place}: {name} {data.values[rows[0]]:.6g} {variable.unit} is impossible"
            findings.append(
                set_aside(
                    "impossible-value",
                    problem,
                    count=rows.size,
                    strict=strict,
                    subject=f"{place}, {name}",
                )
            )
            frame[name] = np.where(data.impossible, np.nan, data.values)
    return replace(table, frame=frame, findings=tuple(findings))


def _with_footnotes(cells: Cells) -> Cells:
    """The table with its title, and the text under its last numbers, among its `notes`."""
    notes = [*cells.preamble, *cells.notes]
    columns = [column.array for _, column in cells.body.items()]
    for at in reversed(range(len(cells.body))[-_FOOTNOTE_ROWS:]):
        texts = [cell_text(column[at]) for column in columns]
        if any(map(is_number, texts)):
            break
        notes.append(texts)
    return replace(cells, notes=tuple(notes))
