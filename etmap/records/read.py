"""From files and frames to one checked `StationSet`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.messages import unused_option
from etmap.records.checks.positions import Terrain
from etmap.records.checks.run import check_records
from etmap.records.conventions import (
    apply_rh_mean,
    blank_rain_findings,
    stations_with_fao_humidity,
    to_gregorian_normals,
)
from etmap.records.layouts.file_names import as_filed
from etmap.records.layouts.wide import WIDE
from etmap.records.other_months import to_gregorian_months
from etmap.records.rows import Rows, gather
from etmap.records.site_lists import read_site_lists
from etmap.records.sites import (
    SiteEntry,
    as_lone_station,
    identify,
    loose_id,
    site_entries,
    site_table,
    which_sheet,
    with_zeros_restored,
)
from etmap.records.sources.services import meanings_of
from etmap.records.sources.wmo import is_wmo_table, read_wmo
from etmap.records.station_tables import (
    file_cells,
    inputs_and_side_files,
    station_tables,
)
from etmap.records.stationset import STEPS, SourceReading, StationSet
from etmap.records.steps import convert_monthly_totals, set_aside_impossible_rain, set_steps
from etmap.settings.reading import ReadOptions
from etmap.tables.cells import Cells
from etmap.tables.files import InputFile, unused_files
from etmap.tables.formats.frames import read_frame
from etmap.tables.headers import Lexicon
from etmap.tables.read import Input, TableSource, read_inputs
from etmap.tables.table import Table
from etmap.tables.timing.times import dates_from
from etmap.variables import MEASURED, STATION_COLUMNS, WEATHER


def read_stations(
    sources: Sequence[TableSource],
    options: ReadOptions,
    *,
    need_position: bool = True,
    terrain: Terrain | None = None,
    gauges: bool = False,
) -> StationSet:
    """Read, merge and check station records.

    Parameters
    ----------
    sources
        Files, folders, zips, (Geo)DataFrames and Datasets. Those that share a station complete
        each other.
    options
        What the files leave unsaid.
    need_position
        Whether each station needs a longitude too, as it does for a map.
    terrain
        Gives the ground's elevation (m) at longitudes and latitudes, to fill in and check sites.
    gauges
        Whether to keep the stations that have nothing but rain.

    Returns
    -------
    StationSet
        The records in canonical units. Its findings name what was skipped, set aside or assumed.

    Raises
    ------
    InputError
        If there are no records, or they can be read in more than one way.
    """
    inputs, side_files = inputs_and_side_files(sources)
    wmo_files = [file for file in inputs if isinstance(file, InputFile) and is_wmo_table(file)]
    others = [file for file in inputs if not (isinstance(file, InputFile) and file in wmo_files)]
    wmo, doubtful, findings = _wmo_tables(wmo_files, gauges=gauges)
    tables, site_lists, on_reading = _read_tables(others, wmo, options)
    findings += on_reading + unused_files(side_files, used=[], read_as="station records")
    if not gauges and (of_gauges := _gauge_tables(tables, options)):
        tables = [table for table in tables if table not in of_gauges]
        names = some_of(dict.fromkeys(table.name for table in of_gauges))
        message = f"Left out the rain of stations that have nothing to work out ET0 from: {names}."
        findings.append(Finding("rain-only", message, "note"))

    findings += blank_rain_findings(tables, options, needs_rain=gauges)
    rows_read = sum(len(table.frame) for table in tables)
    rows, on_joining = _joined(tables, site_lists, options)
    input_rows, is_row_by_row = None, False
    if len(inputs) == 1 and not isinstance(inputs[0], InputFile):
        input_rows = _input_rows(rows)
        is_recast = any(table.calendar or table.layout.startswith(WIDE) for table in tables)
        is_row_by_row = len(rows) == rows_read and input_rows.index.is_unique and not is_recast
    if not gauges:
        _blank_gauges(rows)
    convert_monthly_totals(rows)
    to_gregorian_months(rows)  # only rates can be shared out
    findings += on_joining + set_aside_impossible_rain(rows)
    if options.calendar and to_gregorian_normals(rows, options.calendar):
        findings = [finding for finding in findings if finding.idle_option != "calendar"]
    of_fao = stations_with_fao_humidity(rows)
    on_tables = [finding for table in (*tables, *site_lists) for finding in table.findings]
    readings = _readings([*tables, *site_lists])

    sites, usable, on_checking = check_records(
        rows, options, need_position=need_position, terrain=terrain
    )
    on_checking += apply_rh_mean(rows, options.rh_mean, of_fao)
    left_out = pd.concat([*doubtful, rows.sites.loc[~usable, ["lat", "lon"]]])
    is_kept = left_out.index.astype(object).isin(sites.index)  # Arrow's strings are far slower
    left_out = left_out[left_out.notna().all(axis="columns") & ~is_kept]
    findings = on_tables + findings + on_checking
    records = _records(rows, usable)
    return StationSet(
        sites, records, _grouped(findings), readings, left_out, input_rows, is_row_by_row
    )


def _input_rows(rows: Rows) -> pd.DataFrame:
    """It is taken before the checks, which sort the rows and merge those that are repeated."""
    station = pd.Categorical.from_codes(rows["station"], rows.sites.index.rename(None))
    times = {part: rows[part] for part in ("year", "month", "day")}
    return pd.DataFrame({"station": station, **times}, index=rows["line"] - 1)


def _from_file(file: InputFile, lexicon: Lexicon) -> list[Cells]:
    if file.kind != "series":
        return file_cells(file, lexicon)
    from etmap.records.sources.netcdf import series_file_cells

    return [series_file_cells(file, lexicon)]


def _from_memory(source: Any, lexicon: Lexicon, name: str, stem: str) -> Cells:
    if isinstance(source, pd.DataFrame):
        return read_frame(source, lexicon, name, stem)
    from etmap.records.sources.netcdf import series_cells

    return series_cells(source, lexicon, name.replace("table", "Dataset"), stem)


def _wmo_tables(
    files: list[InputFile], *, gauges: bool
) -> tuple[list[Table], list[pd.DataFrame], list[Finding]]:
    """WMO's files as one table, if there are any, with the sites that it leaves out and why."""
    if not files:
        return [], [], []
    cells, doubtful, findings = read_wmo(files, gauges=gauges)
    options = ReadOptions()  # the user's options are about the user's files
    return station_tables([cells], Lexicon(STATION_COLUMNS, options), options), [doubtful], findings


def _read_tables(
    inputs: list[Input], wmo: list[Table], options: ReadOptions
) -> tuple[list[Table], list[Table], list[Finding]]:
    """The tables of records, WMO's first, the tables of sites, and what was not used."""
    lexicon = Lexicon(STATION_COLUMNS, options, meanings_of)
    tables, findings = read_inputs(
        inputs,
        lexicon,
        lambda sheets: station_tables(sheets, lexicon, options),
        to_cells=_from_file,
        from_memory=_from_memory,
        may_find_none=bool(wmo),
    )
    tables = [*wmo, *tables]
    earlier = list(filter(_is_etmap_result, tables))
    if earlier and any("month" in table.frame and table not in earlier for table in tables):
        tables = [table for table in tables if table not in earlier]
        names = some_of(table.name for table in earlier)
        findings.append(Finding("file-skipped", f"Skipped etmap's own earlier results: {names}."))
    if options.sites is not None:
        lists, on_lists = read_site_lists(options.sites, lexicon)
        tables += lists
        findings += on_lists
    findings += lexicon.unused_options()
    records = [table for table in tables if "month" in table.frame]
    site_lists = [table for table in tables if "month" not in table.frame]
    if not records:
        name = tables[0].name if tables else "The input"
        raise InputError(f"{name}: has no records of tmax and tmin or et0, by date or month.")
    heights = {table.columns["u2"].height for table in records if "u2" in table.columns}
    if options.wind_height and options.wind_height not in heights:
        reason = "no wind column lacks a height (u2 means at 2 m)"
        findings.append(unused_option("wind_height", reason))
    return as_filed(records, site_lists, lexicon), site_lists, findings


def _gauge_tables(tables: list[Table], options: ReadOptions) -> list[Table]:
    """The tables of rain at stations that no other table has."""
    of_rain = [table for table in tables if MEASURED & {*table.frame} == {"rain"}]
    if len(of_rain) in (0, len(tables)):  # with rain alone, the checks say what is lacking
        return []

    def stations(table: Table) -> set[str]:
        is_lone = options.lat is not None
        entries = site_entries(table)[1]
        # Under `--lat`, all files that name no station are of one, which "" stands for.
        return {"" if is_lone and e.named_by == "file" else loose_id(e.station) for e in entries}

    others = set().union(*(stations(table) for table in tables if table not in of_rain))
    return [table for table in of_rain if stations(table).isdisjoint(others)]


def _blank_gauges(rows: Rows) -> None:
    """Drop the rain of stations that have nothing else, which the checks then leave out."""

    def has(name: str) -> Any:
        return name in rows and rows.per_station(~np.isnan(rows[name]))[rows["station"]] > 0

    if "rain" in rows:
        rows.blank("rain", np.logical_not((has("tmax") & has("tmin")) | has("et0") | has("tmean")))


def _is_etmap_result(table: Table) -> bool:
    """Left in a folder of records, etmap's own table would override them with stale values."""
    return table.origin.found and "et0_high" in table.columns and "tmax" not in table.columns


def _joined(
    tables: list[Table], site_lists: list[Table], options: ReadOptions
) -> tuple[Rows, list[Finding]]:
    """The rows of all tables, each with its station and time step."""
    entry_of_row, by_table = zip(*map(site_entries, tables), strict=True)
    by_list = [site_entries(table)[1] for table in site_lists]
    if options.lat is not None and not site_lists:
        _refuse_sheets_of_stations(tables, by_table)
    entries = with_zeros_restored(list(by_table), by_list)
    entries, namesakes = identify(as_lone_station(entries, options))
    listed, _ = identify([entry for site_list in by_list for entry in site_list])
    sites, on_sites = site_table(entries, listed, options)
    site_of_entry = sites.index.get_indexer([entry.station for entry in entries]).astype(np.int32)
    stations, start = [], 0
    for codes, table_entries in zip(entry_of_row, by_table, strict=True):
        stations.append(site_of_entry[start + codes])
        start += len(table_entries)
    rows = gather(tables, stations, sites, strict=options.strict)
    return rows, namesakes + on_sites + set_steps(rows, options.step)


def _refuse_sheets_of_stations(tables: list[Table], by_table: Sequence[list[SiteEntry]]) -> None:
    """One position cannot serve a workbook whose sheets each name a station of their own."""
    stations_of: dict[str, set[str]] = {}
    # Sheets that name no station are all of one, which has the first of their names.
    nameless = [e.station for entries in by_table for e in entries if e.named_by == "file"]
    for table, entries in zip(tables, by_table, strict=True):
        unplaced = {
            loose_id(min(nameless) if e.named_by == "file" else e.station)
            for e in entries
            if np.isnan(e.lat)
        }
        stations_of.setdefault(table.origin.sheet, set()).update(unplaced)
    sheets = [sheet for sheet, stations in stations_of.items() if sheet and len(stations) == 1]
    if len(set().union(*(stations_of[sheet] for sheet in sheets))) > 1:
        raise which_sheet(sheets, "do not name the same station")


def _records(rows: Rows, usable: np.ndarray) -> pd.DataFrame:
    if not usable.all():
        rows.take(usable[rows["station"]])
    codes = (np.cumsum(usable, dtype=np.int32) - 1)[rows["station"]]
    columns = {
        "station": pd.Categorical.from_codes(codes, rows.sites.index[usable].rename(None)),
        "step": pd.Categorical.from_codes(rows["step"], pd.Index(STEPS)),
        "month": rows["month"].astype(np.int64),
        "year": pd.arrays.IntegerArray(rows["year"].astype(np.int64), rows["year"] == 0),
        "date": dates_from(rows["year"], rows["month"], rows["day"]),
    }
    for name in WEATHER:
        if name in rows and not np.isnan(rows[name]).all():
            # A frame that the user passed in must not change with this one, nor the reverse.
            columns[name] = np.require(rows.columns.pop(name), requirements="W")
    if "quality" in rows:
        columns["quality"] = pd.Categorical(rows["quality"])
    return pd.DataFrame(columns, copy=False)


def _readings(tables: list[Table]) -> tuple[SourceReading, ...]:
    """One for each file or sheet, whose variables a wide table spreads over several tables."""
    readings: dict[object, SourceReading] = {}
    rows: Counter[object] = Counter()  # tables of the same variables add up
    for table in tables:
        source = (table.name, table.origin.folders)  # the sites may have the name of the records
        key = (source, *sorted(table.columns))
        rows[key] += len(table.frame)
        columns = tuple(table.columns.values())
        reading = SourceReading(
            table.name, table.layout, rows[key], columns, table.unused, table.unused_numeric
        )
        if earlier := readings.get(source):
            columns = tuple(dict.fromkeys(earlier.columns + columns))
            reading = replace(earlier, rows=max(earlier.rows, reading.rows), columns=columns)
        readings[source] = reading
    return tuple(readings.values())


def _grouped(findings: list[Finding], most: int = 6) -> tuple[Finding, ...]:
    """A hundred files with the same fault make a few findings, and a count of the rest."""
    by_code: dict[str, list[Finding]] = {}
    for finding in dict.fromkeys(findings):
        by_code.setdefault(finding.code, []).append(finding)
    grouped: list[Finding] = []
    for code, alike in by_code.items():
        # Findings that list stations stay whole, as a map narrows them to its region.
        grouped += [finding for finding in alike if finding.parts]
        plain = [finding for finding in alike if not finding.parts]
        grouped += plain[:most]
        if len(plain) > most:
            message = f"Likewise in {len(plain) - most:,} more places"
            if subjects := [finding.subject for finding in plain[most:] if finding.subject]:
                message += f": {some_of(subjects, 3)}"
            grouped.append(Finding(code, f"{message}.", plain[0].level))
    return tuple(grouped)
