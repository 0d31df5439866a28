"""The input's tables as they were written, each column with what it is taken for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from etmap.errors import InputError
from etmap.proposals.columns import Meaning, read_columns
from etmap.proposals.labels import labels_as_columns
from etmap.proposals.samples import Place
from etmap.records.layouts.titles import split_at_titles
from etmap.records.layouts.wide import unstack
from etmap.records.site_lists import site_list
from etmap.records.sites import loose_id
from etmap.records.sources.services import meanings_of
from etmap.records.sources.wmo import is_wmo_table
from etmap.records.station_tables import completed, file_cells, station_inputs
from etmap.settings.reading import ReadOptions
from etmap.tables.cells import Cells, cell_text, holds_numbers
from etmap.tables.files import InputFile
from etmap.tables.formats.frames import read_frame
from etmap.tables.header_row import has_times, hour_columns, times_across
from etmap.tables.headers import Lexicon, unnumbered
from etmap.tables.names import unit_in
from etmap.tables.read import TableSource
from etmap.variables import MEASURED, STATION_COLUMNS, TEMPERATURE

_MOST_FILES, _MOST_TABLES = 200, 12  # that are opened, and that are looked into
_MOST_SITES = 5000
_VALUES_SHOWN = 3
_ColumnReader = Callable[[Cells, Lexicon], dict[int, Meaning]]


@dataclass(frozen=True)
class ColumnPreview:
    """One column. A variable that a wide table names in its cells has no `number`."""

    number: int | None
    header: str
    values: tuple[str, ...]
    reading: Meaning | None


@dataclass(frozen=True)
class TablePreview:
    """One file or sheet, which stands for all that have the same header."""

    name: str
    columns: tuple[ColumnPreview, ...] = field(repr=False)

    @property
    def readings(self) -> Iterator[tuple[ColumnPreview, Meaning]]:
        """The columns that are taken for something."""
        for column in self.columns:
            if column.reading and not column.reading.is_doubtful:
                yield column, column.reading

    @property
    def weather(self) -> set[str]:
        """The measured variables that it is taken to hold."""
        return {reading.variable for _, reading in self.readings} & MEASURED


def preview_tables(sources: Sequence[TableSource], options: ReadOptions) -> list[TablePreview]:
    """A preview of each kind of table in the sources. Files that cannot be opened have none."""
    lexicon = Lexicon(STATION_COLUMNS, options, meanings_of, any_header=True)
    kinds = _kinds_of_table(sources, lexicon)
    written = [alike[0] for alike in kinds]
    lists = _site_lists(written, lexicon, options)
    sites = {key: place for cells in lists for key, place in _places(cells, lexicon).items()}
    given = Place(*np.array([options.lat, options.lon, options.elevation], dtype=float))
    read = partial(read_columns, given=given, sites=sites, needs_id=len(written) + len(lists) > 1)
    previews = []
    for alike in kinds:
        if alike[0] not in lists:
            first = _best_preview(alike, lexicon, options, read)
            previews += [first, *_other_variables(alike, first, lexicon, options, read)]
    for cells in lists:
        if (position := _unnamed_ids(cells, lexicon)) is not None:
            named = lexicon.matches(cells.headers).items()
            readings = {at: Meaning(column.variable.name) for at, column in named}
            readings[position] = Meaning("station", meaning_is_proposed=True)
            previews.append(TablePreview(cells.name, _columns(cells, readings)))
    return previews


def _best_preview(
    alike: list[Cells], lexicon: Lexicon, options: ReadOptions, read: _ColumnReader
) -> TablePreview:
    """That of the table as it is, unless unknown labels give the temperatures, or more."""
    cells = alike[0]
    best = _preview(cells, _long_tables(cells, lexicon, options), read)
    if cells.meanings or meanings_of(cells.headers):
        return best
    for long in labels_as_columns(alike, lexicon):
        other = _preview(cells, _long_tables(long, lexicon, options), read)
        needed = {"tmean"} if hour_columns(cells.headers) else {"tmax", "tmin"}
        if other.weather >= needed and len(other.weather) > len(best.weather):
            best = other
    return best


def _other_variables(
    alike: list[Cells],
    first: TablePreview,
    lexicon: Lexicon,
    options: ReadOptions,
    read: _ColumnReader,
) -> Iterator[TablePreview]:
    """Wide tables with one header may each hold another variable. These need a unit for theirs."""
    if not times_across(alike[0].headers):
        return
    seen = first.weather
    for cells in alike[1:]:
        other = _preview(cells, _long_tables(cells, lexicon, options), read)
        if any(meant.typed_unit and meant.variable not in seen for _, meant in other.readings):
            seen |= other.weather
            yield other


def _long_tables(
    cells: Cells, lexicon: Lexicon, options: ReadOptions
) -> Iterator[tuple[Cells, Lexicon]]:
    """The first table under a header or, if it is wide, one for each of its variables."""
    block = split_at_titles(cells, lexicon)[0]
    for part in unstack(block, lexicon.with_meanings(block.meanings or meanings_of(block.headers))):
        yield completed(part, lexicon, options)


def _preview(
    cells: Cells, parts: Iterator[tuple[Cells, Lexicon]], read: _ColumnReader
) -> TablePreview:
    readings, labelled = {}, []
    with suppress(InputError):  # the trial meets the same fault, and names it
        for part, lexicon in parts:
            for at, reading in read(part, lexicon).items():
                header = part.headers[at]
                if header in cells.headers[at : at + 1]:
                    readings[at] = reading
                elif header in cells.headers:
                    readings[cells.headers.index(header)] = reading
                elif reading.variable in MEASURED:
                    labelled.append(ColumnPreview(None, header, _values(part, at), reading))
    is_named = any(reading.variable in ("station", "name") for reading in readings.values())
    if labelled and not is_named and (ids := _ids_of_positions(cells, readings)) is not None:
        readings[ids] = Meaning("station", meaning_is_proposed=True)
    return TablePreview(cells.name, (*_columns(cells, readings), *labelled))


def _ids_of_positions(cells: Cells, readings: Mapping[int, Meaning]) -> int | None:
    """In a wide table, the first column of texts that each have a position of their own."""
    axes = [at for at, reading in readings.items() if reading.variable in ("lat", "lon")]
    if not axes or len(cells.body[axes].drop_duplicates()) < 2:
        return None
    for at in range(len(cells.headers)):
        is_text = at not in readings and not holds_numbers(cells.body[at])
        if is_text and cells.body[[at, *axes]].drop_duplicates()[at].is_unique:
            return at
    return None


def _columns(cells: Cells, readings: Mapping[int, Meaning]) -> tuple[ColumnPreview, ...]:
    return tuple(
        ColumnPreview(at + 1, unnumbered(header), _values(cells, at), readings.get(at))
        for at, header in enumerate(cells.headers)
    )


def proposed_options(tables: Sequence[TablePreview]) -> dict[str, Any]:
    """The `column` and `unit` that give the proposed readings."""
    of_weather = [t for t in tables if any(r.variable in {*MEASURED, "lat"} for _, r in t.readings)]
    columns: dict[str, dict[str, None]] = {}
    units = {}
    for table in of_weather:
        for column, reading in table.readings:
            if reading.meaning_is_proposed:
                columns.setdefault(reading.variable, {})[column_key(column, table, tables)] = None
            if reading.typed_unit:
                units[_unit_key(column, reading, of_weather)] = reading.typed_unit
    proposed = {"column": {name: list(texts) for name, texts in columns.items()}, "unit": units}
    return {name: value for name, value in proposed.items() if value}


def column_key(column: ColumnPreview, table: TablePreview, tables: Sequence[TablePreview]) -> str:
    """What `--column` should call a column.

    A number is the surest way, but it holds for every file. So where files differ, it is a header.
    """
    headers = [other.header for other in table.columns]
    is_named = column.header and "=" not in column.header and headers.count(column.header) == 1
    is_taken = str(column.number) in headers  # as by days across
    if column.number is None or (is_named and (len(tables) > 1 or is_taken)):
        return column.header
    return str(column.number)


def as_plain(tables: Sequence[TablePreview]) -> list[dict[str, Any]]:
    """The previews as plain data, for a dialog."""
    return [
        {
            "name": table.name,
            "columns": [
                {
                    "number": column.number,
                    "header": column.header,
                    "values": list(column.values),
                    "reference": column_key(column, table, tables),
                    **(vars(column.reading) if column.reading else {}),
                }
                for column in table.columns
            ],
        }
        for table in tables
    ]


def _unit_key(column: ColumnPreview, reading: Meaning, tables: Sequence[TablePreview]) -> str:
    """The variable's name, or the column's header if that or another table has another unit."""
    if unit_in(column.header, STATION_COLUMNS[reading.variable].units):
        return column.header
    alike = [
        other
        for table in tables
        for _, other in table.readings
        if unit_group(other.variable) == unit_group(reading.variable)
    ]
    if len(tables) > 1 and column.header and any(other.unit != reading.unit for other in alike):
        return column.header
    return unit_group(reading.variable)


def unit_group(name: str) -> str:
    """What `--unit` calls a variable. All temperatures share one unit."""
    return "temperature" if STATION_COLUMNS[name].units == TEMPERATURE else name


def _kinds_of_table(sources: Sequence[TableSource], lexicon: Lexicon) -> list[list[Cells]]:
    """For each header, the first tables that have it."""
    inputs = station_inputs(sources)
    kinds: dict[tuple[str, ...], list[Cells]] = {}
    for source in inputs[:: len(inputs) // _MOST_FILES + 1]:
        sheets = []
        with suppress(InputError):
            if not isinstance(source, InputFile):
                sheets = [read_frame(source, lexicon, "the table", "station")]
            elif not is_wmo_table(source):
                sheets = file_cells(source, lexicon)
        for cells in sheets:
            alike = kinds.setdefault(tuple(cells.headers), [])
            if len(cells.body) and len(alike) < _MOST_TABLES:
                alike.append(cells)
    return [alike for alike in kinds.values() if alike][:_MOST_TABLES]


def _site_lists(written: list[Cells], lexicon: Lexicon, options: ReadOptions) -> list[Cells]:
    """The tables of positions alone, in `--sites` or among the records."""
    tables = list(written)
    if options.sites is not None:
        with suppress(InputError):
            kinds = _kinds_of_table([options.sites], lexicon.for_site_list(numbered=False))
            tables += [alike[0] for alike in kinds]
    lists = []
    for cells in tables:
        named = lexicon.positions(cells.headers).keys()
        is_short = cells not in written or len(cells.headers) - len(named) < 3
        if {"lat", "lon"} <= named and is_short and not has_times(cells, lexicon):
            lists.append(cells)
    return lists


def _unnamed_ids(cells: Cells, lexicon: Lexicon) -> int | None:
    """In a list with no column of ids or names, the first that has no value twice."""
    if {"station", "name"}.isdisjoint(lexicon.positions(cells.headers)):
        for at, header in enumerate(cells.headers):
            if header and not lexicon.match(header) and cells.body[at].dropna().is_unique:
                return at
    return None


def _places(cells: Cells, lexicon: Lexicon) -> dict[str, Place]:
    """A list's positions, under the `loose_id` of each text in their rows."""
    try:
        frame = site_list(cells, lexicon).frame.reindex(columns=Place._fields)
    except InputError:
        return {}
    places: dict[str, Place] = {}
    for line, place in frame.dropna(subset=["lat", "lon"]).head(_MOST_SITES).iterrows():
        for cell in cells.body.loc[line]:
            places.setdefault(loose_id(cell_text(cell)), Place(*place))
    return {key: place for key, place in places.items() if key}


def _values(cells: Cells, position: int) -> tuple[str, ...]:
    """A column's first few values, without repeats."""
    texts = dict.fromkeys(map(cell_text, cells.body[position].iloc[:200]))
    return tuple(text for text in texts if text)[:_VALUES_SHOWN]
