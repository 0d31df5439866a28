"""The tables of station records, or of station positions, in a file or frame."""

from dataclasses import replace
from functools import partial

import numpy as np

from etmap.errors import Finding, InputError
from etmap.messages import missing_temperatures
from etmap.physics.air import wind_at_2m
from etmap.records.layouts.stacked import split_at_titles
from etmap.records.layouts.titles import with_position_from_title, with_time_from_labels
from etmap.records.layouts.wide import unstack
from etmap.records.sources.fao import read_fao_file, refuse_rain_file
from etmap.records.sources.services import as_plain_table
from etmap.settings.reading import ReadOptions
from etmap.tables.cells import Cells, Row
from etmap.tables.files import FAO_FILES, InputFile, NoRecordsError, read_any, read_text
from etmap.tables.frames import skipped_sheets
from etmap.tables.headers import Column, Lexicon
from etmap.tables.numbers import hemisphere_sign
from etmap.tables.read import read_cells
from etmap.tables.spelling import meaning
from etmap.tables.table import Table, interpret
from etmap.tables.title_units import notes_around, wind_height_in, with_units_from
from etmap.variables import SITE, WEATHER

_HEMISPHERE_COLUMNS = {"lat": "north_south", "lon": "east_west"}
_USED = frozenset({*WEATHER, "wind"})


def file_cells(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    """The tables in a file of any layout that station records come in."""
    refuse_rain_file(file)
    if file.suffix in FAO_FILES:
        return [read_fao_file(file, read_text(file, lexicon.options.encoding))]
    return [
        replace(cells, origin=replace(cells.origin, file=file.stem, folders=file.folders))
        for cells in read_cells(file, lexicon)
    ]


def station_tables(found: list[Cells], lexicon: Lexicon, options: ReadOptions) -> list[Table]:
    """One file's tables. Those of positions alone have no `month`; wind is `u2`, at 2 m."""

    def read(part: Cells, notes: list[Row]) -> list[Table]:
        cells = with_position_from_title(as_plain_table(part), lexicon)
        return [_station_table(with_time_from_labels(cells, lexicon), notes, lexicon, options)]

    def read_block(block: Cells) -> list[Table]:
        tables = read_any(unstack(block, lexicon), partial(read, notes=notes[block]))
        del unread[block]
        return tables

    unread, notes = {}, {}
    for sheet in found:
        blocks, around = split_at_titles(sheet, lexicon), notes_around(sheet)
        for block in blocks:
            where = f"the table at {sheet.place(block.body.index[0])}" if blocks[1:] else sheet.name
            unread[block], notes[block] = where, around
    tables = read_any(list(unread), read_block)
    skipped = skipped_sheets(list(unread.values()))
    return [replace(tables[0], findings=tables[0].findings + skipped), *tables[1:]]


def site_tables(file: InputFile, lexicon: Lexicon) -> list[Table]:
    """The ids, names and positions in a file, whatever else it holds."""
    lexicon = lexicon.with_any_sheet()
    return read_any(read_cells(file, lexicon), lambda cells: [sites_table(cells, lexicon)])


def sites_table(cells: Cells, lexicon: Lexicon) -> Table:
    """The same for one table."""
    wanted = {*SITE, *_HEMISPHERE_COLUMNS.values()}
    columns = lexicon.columns(cells.headers, cells.name, only=wanted)
    if not ({"lat", "lon"} <= columns.keys() or "elevation" in columns):
        raise NoRecordsError(
            f"{cells.name}: has no lat and lon columns. Add them, or say which they are with "
            "--column lat=HEADER --column lon=HEADER."
        )
    return _signed(interpret(cells, lexicon, columns, clock=False))


def _station_table(cells: Cells, notes: list[Row], lexicon: Lexicon, options: ReadOptions) -> Table:
    only = lexicon.glossary.keys() - {"wind"} if _has_u2(cells, lexicon) else None
    columns = _without_lone_axis(lexicon.columns(cells.headers, cells.name, only=only))
    if _USED.isdisjoint(columns):
        if {"lat", "lon"} <= columns.keys() and {"month", "date", "year"}.isdisjoint(columns):
            return sites_table(cells, lexicon)
        raise _without_weather(cells, columns)
    if "wind" in columns:
        columns.pop("u2", None)
    for name in {"u2", "wind"} & columns.keys():
        _refuse_maximum_wind(cells, columns[name])
    for title in (cells.preamble, notes):
        columns = with_units_from(title, columns, lexicon)
    table = _signed(interpret(cells, lexicon, columns, clock=False))
    if "month" not in table.frame:
        raise InputError(
            f"{cells.name}: has no date or month column. Add one, or say which it is with "
            "--column date=HEADER or --column month=HEADER."
        )
    height = options.wind_height or wind_height_in([*cells.preamble, *notes])
    return _with_wind_at_2m(table, height)


def _without_lone_axis(columns: dict[str, Column]) -> dict[str, Column]:
    """X and Y are coordinates only as a pair: alone, Y is more likely a year."""
    lettered = [
        name for name, own in columns.items() if own.header.lower() in ("x", "y") and own.rank > 0
    ]
    return {name: own for name, own in columns.items() if lettered != [name]}


def _without_weather(cells: Cells, columns: dict[str, Column]) -> NoRecordsError:
    mean = columns["tmean"].header if "tmean" in columns else None
    known = {"", *(column.header for column in columns.values())}
    unused = [header for header in cells.headers if header not in known]
    message = missing_temperatures(cells.name, ["tmax", "tmin"], mean=mean, unused=unused)
    return NoRecordsError(message)


def _has_u2(cells: Cells, lexicon: Lexicon) -> bool:
    """Whether wind at 2 m is there, and no other wind was asked for."""
    columns = [column for column in map(lexicon.match, cells.headers) if column]
    asked = any(column.variable.name == "wind" and column.rank < 0 for column in columns)
    return not asked and any(column.variable.name == "u2" for column in columns)


def _refuse_maximum_wind(cells: Cells, column: Column) -> None:
    if {"max", "gust", "gusts", "mxspd", "wpgt", "vvmax"} & set(meaning(column.header).split()):
        raise InputError(
            f"{cells.name}: {column.header!r} is a maximum wind, and ET0 needs the day's mean, "
            "which is far lower. Drop that --column, and etmap estimates ET0 without wind."
        )


def _with_wind_at_2m(table: Table, given_height: float | None) -> Table:
    name = next((name for name in ("u2", "wind") if name in table.frame), None)
    if name is None:
        if "wind_max" not in table.columns:
            return table
        message = (
            f"{table.name}: {table.columns['wind_max'].header!r} is a daily maximum, not the mean "
            "wind that ET0 needs, so it is not used. Download the mean wind speed too."
        )
        return replace(table, findings=(*table.findings, Finding("maximum-wind", message)))
    reading, findings = table.columns[name], table.findings
    height = reading.height or given_height
    if height is None and name == "wind" and table.frame[name].notna().any():
        message = (
            f"{table.name}: {reading.header!r} is taken as measured at 2 m. If it was not "
            "(weather services use 10 m), add --wind-height."
        )
        findings = (*findings, Finding("wind-height", message))
    height = height or 2.0
    if not 0.5 <= height <= 100:
        raise InputError(f"{table.name}: {reading.header!r}: wind must be from 0.5 to 100 m up.")
    frame = table.frame.drop(columns=name)
    frame["u2"] = wind_at_2m(table.frame[name].to_numpy(), height=height)
    columns = {"u2" if key == name else key: other for key, other in table.columns.items()}
    columns["u2"] = replace(reading, height=height)
    return replace(table, frame=frame, columns=columns, findings=findings)


def _signed(table: Table) -> Table:
    """Apply columns of N, S, E and W that stand beside the coordinates."""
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
                    f'one letter. Correct it, or add --column "{header}=none".'
                ) from None
            frame[axis] = frame[axis].where(signs[letters.codes] > 0, -frame[axis].abs())
    return replace(table, frame=frame)
