"""Tables of positions alone: the sites of stations, or the user's own places."""

from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.messages import option
from etmap.records.sites import site_entries
from etmap.settings.reading import TableOptions
from etmap.tables.cells import Cells, label_text
from etmap.tables.files import NoRecordsError
from etmap.tables.header_row import has_times
from etmap.tables.headers import Lexicon
from etmap.tables.names import Column
from etmap.tables.parts import read_each, skipped
from etmap.tables.read import TableSource, inputs_of, read_inputs
from etmap.tables.spelling import is_note, is_total
from etmap.tables.table import Table, interpret
from etmap.tables.values import hemisphere_sign
from etmap.variables import SITE, STATION_COLUMNS

_HEMISPHERE_COLUMNS = {"lat": "north_south", "lon": "east_west"}


def read_site_lists(source: TableSource, lexicon: Lexicon) -> tuple[list[Table], list[Finding]]:
    """The tables of positions in a file, folder or frame.

    Columns that are given by number are those of the records, unless the list needs them.
    """
    try:
        return _site_lists(source, lexicon.for_site_list(numbered=False))
    except NoRecordsError:
        if not lexicon.takes_any_header:
            raise
    return _site_lists(source, lexicon.for_site_list(numbered=True))


def _site_lists(source: TableSource, lexicon: Lexicon) -> tuple[list[Table], list[Finding]]:
    def to_tables(sheets: list[Cells]) -> list[Table]:
        tables, refusals = read_each(
            [(cells.name, cells) for cells in sheets], lambda cells: [site_list(cells, lexicon)]
        )
        for cells in sheets:
            if has_times(cells, lexicon):  # one workbook may serve for both records and sites
                refusals.pop(cells.name, None)
        return [tables[0].with_findings(skipped(refusals)), *tables[1:]]

    return read_inputs(inputs_of([source]), lexicon, to_tables, row_is="place")


def read_places(
    source: TableSource, options: TableOptions, *, alone: bool = False
) -> tuple[pd.DataFrame, list[Finding]]:
    """`station`, `name`, `lat`, `lon` and `elevation` (NaN if not given), in the source's order.

    The findings name anything that is skipped or set aside and, if this table is read `alone`,
    the options that had nothing to act on.
    """
    lexicon = Lexicon(STATION_COLUMNS, options)
    tables, findings = read_site_lists(source, lexicon)
    findings += [finding for table in tables for finding in table.findings]
    if alone:
        findings += lexicon.unused_options()
    places = [entry for table in tables for entry in site_entries(table)[1]]
    low, high = STATION_COLUMNS["elevation"].limits
    for place in places:
        if not place.is_placed:
            raise InputError(f"{place.where}: {place.station} has no lat and lon. Fill them in.")
        if place.elevation < low or place.elevation > high:
            raise InputError(f"{place.where}: an elevation of {place.elevation:g} m is impossible.")
    table = pd.DataFrame(
        [(p.station, p.name or p.station, p.lat, p.lon, p.elevation) for p in places],
        columns=["station", "name", "lat", "lon", "elevation"],
    )
    return table, findings


def site_list(cells: Cells, lexicon: Lexicon) -> Table:
    """The ids, names and positions in a table, whatever else it holds."""
    wanted = {*SITE, *_HEMISPHERE_COLUMNS.values()}
    lexicon = lexicon.for_headers(cells.headers)
    columns = lexicon.columns(cells.headers, cells.name, only=wanted)
    if not ({"lat", "lon"} <= columns.keys() or "elevation" in columns):
        raise NoRecordsError(
            f"{cells.name}: has no lat and lon columns. Add them, or say which they are with "
            f"{option('column', {'lat': 'HEADER', 'lon': 'HEADER'})}."
        )
    table = with_hemispheres(interpret(cells, lexicon, columns))
    return table.with_findings(_without_position(cells, columns, table))


def _without_position(cells: Cells, columns: dict[str, Column], table: Table) -> list[Finding]:
    """Name the rows that have only a name. Those that read as notes or totals go quietly."""
    key = next((name for name in ("station", "name") if name in columns), None)
    if key is None or len(table.frame) == len(cells.body):
        return []
    written = map(label_text, cells.body[columns[key].position].drop(table.frame.index).unique())
    known = {"", columns[key].header, *table.frame[key]}
    names = [name for name in written if not (name in known or is_note(name) or is_total(name))]
    if not names:
        return []
    message = f"{cells.name}: left out the rows that have no position: {some_of(names)}."
    return [Finding("row-skipped", message, subject=cells.name)]


def with_hemispheres(table: Table) -> Table:
    """Apply columns of N, S, E and W that stand beside the coordinates."""
    if table.columns.keys().isdisjoint(_HEMISPHERE_COLUMNS.values()):
        return table
    frame = table.frame.copy(deep=False)
    for axis, column in _HEMISPHERE_COLUMNS.items():
        if axis in frame and column in frame:
            letters = frame[column].cat
            try:
                signs = np.array([*(hemisphere_sign(text, axis) for text in letters.categories), 1])
            except ValueError:
                header = table.columns[column].header
                raise InputError(
                    f"{table.name}: column {header!r} should hold the hemisphere of {axis}, as "
                    f"one letter. Correct it, or add {option('column', {header: 'none'})}."
                ) from None
            frame[axis] = frame[axis].where(signs[letters.codes] > 0, -frame[axis].abs())
    return replace(table, frame=frame)
