"""The tables of station records, or of station positions, in a file or frame."""

from dataclasses import replace

from etmap.errors import Finding, InputError
from etmap.messages import missing_temperatures, option
from etmap.physics.air import wind_at_2m
from etmap.records.layouts.stacked import split_at_titles
from etmap.records.layouts.titles import with_position_from_title, with_time_from_labels
from etmap.records.layouts.wide import unstack
from etmap.records.site_lists import site_list, with_hemispheres
from etmap.records.sources.fao import read_fao_file, refuse_rain_file
from etmap.records.sources.services import as_plain_table
from etmap.settings.reading import ReadOptions
from etmap.tables.cells import Cells
from etmap.tables.files import FAO_FILES, InputFile, NoRecordsError, read_any, read_text
from etmap.tables.frames import skipped_sheets
from etmap.tables.headers import Column, Lexicon
from etmap.tables.read import read_cells
from etmap.tables.spelling import meaning
from etmap.tables.table import Table, interpret
from etmap.tables.title_units import wind_height_in
from etmap.variables import WEATHER

_USED = frozenset({*WEATHER, "wind"})


def file_cells(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    """The tables in a file of any layout that station records come in."""
    refuse_rain_file(file)
    if file.suffix in FAO_FILES:
        return [read_fao_file(file, read_text(file, lexicon.options.encoding))]
    return read_cells(file, lexicon)


def station_tables(found: list[Cells], lexicon: Lexicon, options: ReadOptions) -> list[Table]:
    """One file's tables. Those of positions alone have no `month`; wind is `u2`, at 2 m."""

    def read(part: Cells) -> list[Table]:
        cells = with_position_from_title(as_plain_table(part), lexicon)
        return [_station_table(with_time_from_labels(cells, lexicon), lexicon, options)]

    def read_block(block: Cells) -> list[Table]:
        tables = read_any(unstack(block, lexicon), read)
        del unread[block]
        return tables

    unread = {}
    for sheet in found:
        blocks = split_at_titles(sheet, lexicon)
        for block in blocks:
            where = f"the table at {sheet.place(block.body.index[0])}" if blocks[1:] else sheet.name
            unread[block] = where
    tables = read_any(list(unread), read_block)
    skipped = skipped_sheets(list(unread.values()))
    return [tables[0].with_findings(skipped), *tables[1:]]


def _station_table(cells: Cells, lexicon: Lexicon, options: ReadOptions) -> Table:
    only = lexicon.glossary.keys() - {"wind"} if _has_u2(cells, lexicon) else None
    columns = _without_lone_axis(lexicon.columns(cells.headers, cells.name, only=only))
    if _USED.isdisjoint(columns):
        if {"lat", "lon"} <= columns.keys() and {"month", "date", "year"}.isdisjoint(columns):
            return site_list(cells, lexicon)
        raise _without_weather(cells, columns)
    if "wind" in columns:
        columns.pop("u2", None)
    for name in {"u2", "wind"} & columns.keys():
        _refuse_maximum_wind(cells, columns[name])
    table = with_hemispheres(interpret(cells, lexicon, columns, clock=False))
    if "month" not in table.frame:
        raise InputError(
            f"{cells.name}: has no date or month column. Add one, or say which it is with "
            f"{option('column', {'date': 'HEADER'})} or {option('column', {'month': 'HEADER'})}."
        )
    height = options.wind_height or wind_height_in([*cells.preamble, *cells.notes])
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
            f"which is far lower. Drop that {option('column')}, and etmap estimates the wind."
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
            f"(weather services use 10 m), add {option('wind_height')}."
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
