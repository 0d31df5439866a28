"""The tables of station records, or of station positions, in a file or frame."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from etmap.errors import Finding, InputError, Question
from etmap.messages import missing_temperatures, option, unused_option
from etmap.methods import potential_method
from etmap.records.conventions import with_blank_rain_settled
from etmap.records.fixed_hours import (
    Reading,
    of_use,
    readings_at_hours,
    with_calms_as_zero,
    with_means_of_hours,
)
from etmap.records.layouts.buddhist_years import with_gregorian_years
from etmap.records.layouts.pairs import with_extremes_apart
from etmap.records.layouts.titles import (
    side_notes_at,
    split_at_titles,
    with_side_notes_as_title,
    with_site_from_title,
    with_time_from_labels,
)
from etmap.records.layouts.wide import unstack, variable_in, without_impossible_days
from etmap.records.mean_temperature import ask_about_unread_extremes, lacks_extremes
from etmap.records.site_lists import site_list, with_hemispheres
from etmap.records.sources.fao import partner_of, read_fao_file
from etmap.records.sources.recognition import as_published
from etmap.records.sources.services import meanings_of
from etmap.records.sources.texts import read_any_text
from etmap.records.sources.wmo import WMO_LAYOUT
from etmap.records.wind import (
    has_u2,
    is_mean_wind,
    wind_components,
    with_speed_from_components,
    with_wind_at_2m,
)
from etmap.settings.reading import ReadOptions
from etmap.tables.cells import Cells, cell_text
from etmap.tables.files import FAO_FILES, InputFile, NoRecordsError
from etmap.tables.header_row import day_columns, hour_columns
from etmap.tables.headers import BY_OPTION, Lexicon
from etmap.tables.names import Column
from etmap.tables.parts import read_each, skipped
from etmap.tables.read import Input, TableSource, inputs_of, read_cells
from etmap.tables.table import Table, interpret
from etmap.tables.timing.dates import split_clock
from etmap.tables.timing.times import UnclearDatesError, holds_dates
from etmap.variables import TIMING, WEATHER

_USED = frozenset({*WEATHER, "wind"}) - {"tmean"}  # which only some tables need
_LIST_OF_FILES = re.compile(rb"AquaCrop|\A.*\n\s*(?i:filename)\s")  # the second is that of SWAT+
_ALFALFA = re.compile(r"alfalfa|lucerne|\btall\b|(?<![a-z])etrs?(?![a-z])", re.IGNORECASE)
_GRASS = re.compile(r"grass|\bshort\b|\bfao|(?<![a-z])et[o0]s?(?![a-z])", re.IGNORECASE)


def station_inputs(sources: Sequence[TableSource]) -> list[Input]:
    """The frames and files to read, with the files that complete them."""
    return inputs_and_side_files(sources)[0]


def inputs_and_side_files(sources: Sequence[TableSource]) -> tuple[list[Input], list[InputFile]]:
    """The same, and the files that a service ships beside its records, which are not read."""
    inputs: list[Input] = []
    side_files = []
    for source in inputs_of(sources, _partners):
        if isinstance(source, InputFile) and _is_side_file(source):
            side_files.append(source)
        else:
            inputs.append(source)
    return inputs, side_files


def _partners(file: InputFile) -> list[InputFile]:
    """FAO's programs keep a station's rain in a second file, and DWD its position."""
    partner = partner_of(file)
    if file.stem.startswith("produkt_"):
        partner = file.beside(f"Metadaten_Geographie_{file.stem.rpartition('_')[2]}.txt")
    return [partner] if partner else []


def _is_side_file(file: InputFile) -> bool:
    """DWD's lists of a station's instruments, gaps and owners, and models' lists of their files."""
    is_dwds = file.stem.startswith("Metadaten_") and "Geographie" not in file.stem
    is_list = file.suffix == ".cli" and _LIST_OF_FILES.search(file.read_bytes())
    return file.found and bool(is_dwds or is_list)


def file_cells(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    """The tables in a file of any layout that station records come in."""
    if file.suffix in FAO_FILES:
        lexicon.note_used("encoding")
        return [read_fao_file(file, lexicon.options.encoding)]
    sheets = read_cells(file, lexicon, read_any_text)
    if not lexicon.reads_every_column and any(_has_parts(sheet, lexicon) for sheet in sheets):
        # For speed, the first reading skipped the numbers under headers that name no variable.
        thorough = copy(lexicon)
        thorough.reads_every_column = True
        sheets = read_cells(file, thorough, read_any_text)
    return [with_side_notes_as_title(sheet, lexicon) for sheet in sheets]


def _has_parts(cells: Cells, lexicon: Lexicon) -> bool:
    """Whether some columns may give a variable only between them, or under unknown headers."""
    if cells.origin.sheet:
        return False  # a workbook is always read whole
    is_split = wind_components(cells, lexicon) or readings_at_hours(cells, lexicon)
    known = lexicon.positions(cells.headers).keys()
    may_hide_extremes = "tmean" in known and not {"tmax", "tmin"} <= known
    is_wide = day_columns(cells.headers) or hour_columns(cells.headers)
    return bool(is_split or may_hide_extremes or is_wide or side_notes_at(cells, lexicon))


def station_tables(sheets: list[Cells], lexicon: Lexicon, options: ReadOptions) -> list[Table]:
    """One file's tables. Those of positions alone have no `month`; wind is `u2`, at 2 m."""
    blocks = []
    for sheet in sheets:
        stacked = _with_site_carried(split_at_titles(sheet, lexicon), lexicon)
        if len(stacked) == 1:
            blocks.append((sheet.name, stacked[0]))
        else:
            blocks += [(f"the table at {b.place(b.body.index[0])}", b) for b in stacked]
    tables, refusals = read_each(blocks, lambda block: _block_tables(block, lexicon, options))
    return [tables[0].with_findings(skipped(refusals)), *tables[1:]]


def _with_site_carried(blocks: list[Cells], lexicon: Lexicon) -> list[Cells]:
    """A table whose title tells of no station is of the station that the last title told of."""
    if len(blocks) == 1:
        return blocks
    carried, title = [], blocks[0].preamble
    for block in blocks:
        sited = with_site_from_title(block, lexicon)
        if sited.origin.station or sited.headers != block.headers:
            title = block.preamble
            carried.append(block)
        else:
            sited = with_site_from_title(replace(block, preamble=title), lexicon)
            carried.append(replace(sited, preamble=block.preamble))
    return carried


def _block_tables(block: Cells, lexicon: Lexicon, options: ReadOptions) -> list[Table]:
    """The table under one header or, if it is wide, one for each of its variables."""

    def read(part: Cells) -> list[Table]:
        return [_station_table(*completed(part, lexicon, options), options)]

    names = lexicon.with_meanings(block.meanings or meanings_of(block.headers))
    parts = [(variable_in(part.headers, names) or "", part) for part in unstack(block, names)]
    tables, refusals = read_each(parts, read)
    first = tables[0]
    for label, error in refusals.items():
        first = replace(first, unused=(*first.unused, label))
        column = names.match(label)
        if not (column and column.variable.stand_in):  # a mean temperature is no loss
            first = first.with_findings(skipped({repr(label): error}))
    return [first, *tables[1:]]


def completed(cells: Cells, lexicon: Lexicon, options: ReadOptions) -> tuple[Cells, Lexicon]:
    """A long table with all that its service and its title add, and the lexicon for it."""
    cells = as_published(cells, lexicon, options)
    lexicon = lexicon.with_meanings(cells.meanings)
    cells = with_gregorian_years(with_extremes_apart(cells, lexicon), lexicon)
    cells = with_site_from_title(cells, lexicon, is_placed=None not in (options.lat, options.lon))
    return with_time_from_labels(cells, lexicon), lexicon


def station_columns(
    cells: Cells, lexicon: Lexicon
) -> tuple[dict[str, Column], dict[str, Column], list[Reading]]:
    """The column for each variable, the wind's u and v, and the readings at fixed hours.

    The last two are given only where they make up for a variable that has no column.
    """
    components, readings = wind_components(cells, lexicon), readings_at_hours(cells, lexicon)
    if readings and _is_through_the_day(cells, lexicon):
        readings = []  # their numbers are those of a logger's sensors
    taken = {column.position for column in components.values()}
    taken |= {reading.column.position for reading in readings}
    headers = ["" if at in taken else header for at, header in enumerate(cells.headers)]
    only = lexicon.glossary.keys() - {"wind"} if has_u2(headers, lexicon) else None
    columns = _without_lone_axis(lexicon.columns(headers, cells.name, only=only))
    if columns.keys() & {"u2", "wind"}:
        components = {}
    return columns, components, of_use(readings, columns)


def _is_through_the_day(cells: Cells, lexicon: Lexicon) -> bool:
    known = lexicon.positions(cells.headers)
    for at in (known[name] for name in known.keys() & {"date", "time"}):
        texts = {cell_text(cell) for cell in cells.body[at].iloc[:24]}
        clocks = {split_clock(text)[1] for text in texts}
        are_hours = at == known.get("time") and not holds_dates(cells, at)
        if len(texts if are_hours else clocks) > 3:
            return True
    return False


def _station_table(cells: Cells, lexicon: Lexicon, options: ReadOptions) -> Table:
    cells = without_impossible_days(cells, lexicon)
    columns, components, readings = station_columns(cells, lexicon)
    parts = components | {reading.key: reading.column for reading in readings}
    cells = with_calms_as_zero(cells, readings)
    findings = _drop_alfalfa(cells, columns) + _drop_potential(cells, columns)
    used = _USED & {column.variable.name for column in (columns | parts).values()}
    if used <= {"rain"} and {"lat", "lon"} <= columns.keys() and TIMING.isdisjoint(columns):
        return site_list(cells, lexicon)
    if not used and "tmean" not in columns:
        raise _no_weather_error(cells, columns, findings)
    if "wind" in columns:
        columns.pop("u2", None)
    for name in {"u2", "wind"} & columns.keys():
        if not is_mean_wind(cells, columns[name]):
            del columns[name]
    try:
        table = with_hemispheres(_interpreted(cells, lexicon, columns, parts))
        if "month" not in table.frame:
            raise Question(
                f"{cells.name}: has no date or month column.",
                f"Add one, or say which it is with {option('column', {'date': 'HEADER'})} or "
                f"{option('column', {'month': 'HEADER'})}.",
            )
    except InputError as error:
        if used <= {"rain"} and not isinstance(error, UnclearDatesError):
            raise NoRecordsError(str(error)) from error  # ET0 does not depend on this table
        raise
    mean = columns.get("tmean")
    if mean and mean.rank != BY_OPTION and _rests_on_mean(table) and not cells.meanings:
        ask_about_unread_extremes(cells, table, mean)
    if not used and "tmean" not in table.frame:
        raise _no_weather_error(cells, columns, findings)
    if used == {"rain"} and {"rain", "tmean"}.isdisjoint(table.frame):
        raise NoRecordsError(table.findings[-1].message)
    # A service's blanks are documented as missing.
    may_ask = not cells.meanings and cells.layout != WMO_LAYOUT
    table = with_blank_rain_settled(table, options.blank_rain, may_ask=may_ask)
    table = with_means_of_hours(with_speed_from_components(table), readings)
    table = with_wind_at_2m(_without_doubtful_rain(table), cells, options)
    return table.with_findings([*findings, *_named_in_vain(table, lexicon)])


def _interpreted(
    cells: Cells, lexicon: Lexicon, columns: dict[str, Column], parts: dict[str, Column]
) -> Table:
    """The table, with its mean temperature if a station has need of that."""
    table = interpret(cells, lexicon, columns, parts)
    if "tmean" not in columns or "tmean" in table.frame or not lacks_extremes(table):
        return table
    mean = replace(columns["tmean"], variable=replace(columns["tmean"].variable, stand_in=False))
    return interpret(cells, lexicon, columns | {"tmean": mean}, parts)


def _rests_on_mean(table: Table) -> bool:
    """Whether its ET0 would come from the means of days or months, rather than from readings."""
    frame = table.frame
    if "tmean" not in frame or "et0" in frame or "time" in frame:
        return False
    return not frame["date"].dt.hour.any()


def _named_in_vain(table: Table, lexicon: Lexicon) -> list[Finding]:
    """Report each column that `--column` names, but that gave way to another of its kind."""
    findings = []
    for column in lexicon.matches(table.unused).values():
        name = column.variable.name
        rival = table.columns.get("u2" if name == "wind" else name)
        if rival and column.rank == BY_OPTION:
            reason = f"{table.name} is read from {rival.header!r}"
            findings.append(unused_option("column", reason, {name: column.header}))
    return findings


def _drop_alfalfa(cells: Cells, columns: dict[str, Column]) -> list[Finding]:
    """Take out a reference ET that is not of grass. It would be a fifth to a third too high."""
    column = columns.get("et0")
    if column is None or (column.rank == BY_OPTION and not _ALFALFA.search(column.header)):
        return []
    said = " ".join(cell for row in (*cells.preamble, *cells.notes) for cell in row)
    by_title = _ALFALFA.search(said) and re.search("(?i)referen|\\bet", said)
    is_grass = _GRASS.search(column.header) or _GRASS.search(said)
    if not (_ALFALFA.search(column.header) or (by_title and not is_grass)):
        return []
    del columns["et0"]
    message = (
        f"{cells.name}: {column.header!r} is said to be for alfalfa, the tall reference. etmap "
        "works with grass, which uses less, so that column is not used."
    )
    return [Finding("alfalfa", message, subject=cells.name)]


def _drop_potential(cells: Cells, columns: dict[str, Column]) -> list[Finding]:
    """Take out the `et0` of etmap's own table of a potential formula, which is no ET0."""
    methods = cells.column("method") if "et0" in columns else None
    if methods is None:
        return []
    for name in methods.unique():
        if method := potential_method(cell_text(name)):
            header = columns["et0"].header
            for variable in ("et0", "et0_low", "et0_high"):
                columns.pop(variable, None)
            message = f"{cells.name}: {header!r} is not used. {method.caution}"
            return [Finding("not-grass-reference", message, subject=cells.name)]
    return []


def _without_doubtful_rain(table: Table) -> Table:
    """Beside °F or tenths, rain that states no unit is unlikely to be in mm."""
    rain, tmax = table.columns.get("rain"), table.columns.get("tmax")
    if not rain or not tmax or rain.declared or tmax.unit in ("°C", "K"):
        return table
    unit = option("unit", {"rain": "in" if tmax.unit == "°F" else "0.1 mm"})
    message = (
        f"{table.name}: {rain.header!r} states no unit beside temperatures in {tmax.unit}, so it "
        f"is not used. Add {unit}, or {option('unit', {'rain': 'mm'})}."
    )
    return table.without("rain").with_findings(
        [Finding("rain-column", message, subject=table.name)]
    )


def _without_lone_axis(columns: dict[str, Column]) -> dict[str, Column]:
    """X and Y are coordinates only as a pair: alone, Y is more likely a year."""
    lettered = [
        name
        for name, column in columns.items()
        if column.header.lower() in ("x", "y") and column.rank > 0
    ]
    if len(lettered) != 1:
        return columns
    return {name: column for name, column in columns.items() if name not in lettered}


def _no_weather_error(
    cells: Cells, columns: dict[str, Column], findings: list[Finding]
) -> NoRecordsError:
    known = {"", *(column.header for column in columns.values())}
    unused = [header for header in cells.headers if header not in known]
    message = missing_temperatures(cells.name, ["tmax", "tmin"], unused=unused)
    return NoRecordsError(findings[0].message if findings else message)
