"""What some services' tables need beyond a map of their columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, some_of
from etmap.messages import counted
from etmap.physics.air import wind_at_2m
from etmap.records.layouts.wide import WIDE
from etmap.tables.cells import Cells, Clock, cell_text, distinct, where_text
from etmap.tables.headers import Meanings
from etmap.tables.names import header_key
from etmap.tables.numbers import parse_numbers
from etmap.tables.timing.dates import split_clock

_GHCN_ID = re.compile(r"(?:GHCND:)?[A-Z]{2}[A-Z0-9]{8}\d")
_KNMI_SITE = re.compile(r"^#? *(\d+):? +(-?[\d.]+) +(-?[\d.]+) +(-?[\d.]+) +(.+)$", re.MULTILINE)
# A day's value that the logger's program worked out itself, and fields that are never read.
_MAY_BE_SAMPLED = re.compile("(?i)max|min|avg|mean|tot|day|daily|rain|^et|batt|ptemp|dir|bp")
_OPEN_METEO_MODEL = re.compile(
    r"_(?:CMCC|FGOALS|HiRAM|MRI|EC_Earth|MPI|NICAM|era5|ecmwf|cerra|best_match|gfs|icon)\w*"
)
_METEO_FRANCE_READ = re.compile("T[XND]?|U[XN]?|UMM?|TSVM?|FF2?M?|INST?|GLOT?|RR1?")
_AQUASTAT_POSITION = re.compile(
    r"coordinates:\s*(-?[\d.,]+)\s*-\s*(-?[\d.,]*\d).*?elevation:\s*(-?[\d.]+)", re.IGNORECASE
)


def nasa_power(cells: Cells) -> Cells:
    """Its title gives the units and the elevation."""
    if cells.layout == WIDE and {"T2M_MAX", "T2M_MIN"} & set(map(str.upper, cells.headers)):
        raise InputError(
            f"{cells.name}: by month, NASA POWER's T2M_MAX and T2M_MIN can be the month's "
            "extremes, not the means of its days. Download the daily data instead."
        )
    units = dict(re.findall(r"^(\w+) .*\(([^()]+)\)\s*$", cells.title, re.MULTILINE))
    headers = [f"{name} ({units[name]})" if name in units else name for name in cells.headers]
    cells = replace(cells, headers=headers, clock=Clock(in_utc="in UTC" in cells.title))
    found = re.search(r"elevation.*= *(-?[\d.]+) *meters", cells.title, re.IGNORECASE)
    return cells.with_columns({"elevation": found[1]}) if found else cells


def open_meteo(cells: Cells) -> Cells:
    """A table of its places stands above the records."""
    cells = replace(cells, meanings=open_meteo_models(cells.headers))
    rows = [[cell.lower() for cell in row] for row in cells.preamble]
    names = next((row for row in rows if "utc_offset_seconds" in row), [])
    below = (dict(zip(names, row, strict=False)) for row in rows)
    places = [place for place in below if re.fullmatch(r"[-\d.,]+", place.get("longitude", ""))]
    ids = cells.column("location_id")
    if not places or (ids is None and len(places) > 1):
        return cells
    by_id = {place.get("location_id", ""): place for place in places}
    in_utc = all(place["utc_offset_seconds"] == "0" for place in places)
    stamps = cells.body[0 if ids is None else 1]
    is_hourly = where_text(stamps.iloc[:2], lambda stamp: ":" in stamp).any()
    cells = replace(cells, clock=Clock(in_utc=in_utc and bool(is_hourly)))
    return _with_sites(cells, "location_id", by_id, ("latitude", "longitude", "elevation"))


def open_meteo_models(headers: Sequence[str]) -> Meanings:
    """What the headers mean that end in a model's name."""
    return {
        header_key(header): _OPEN_METEO_MODEL.sub("", header)
        for header in headers
        if _OPEN_METEO_MODEL.search(header)
    }


def aquastat(cells: Cells) -> Cells:
    """Twelve unnumbered months, under a position whose hyphen is a separator: 20.59-78.96."""
    found = _AQUASTAT_POSITION.search(" ".join(",".join(row) for row in cells.preamble))
    if not found:
        return cells
    months = cells.body[where_text(cells.body[len(cells.headers) // 2], bool)]
    cells = cells.with_columns(dict(zip(("lat", "lon", "elevation"), found.groups(), strict=True)))
    if cells.column("month") is not None:
        return cells
    if len(months) not in (12, 13):  # a last row may hold the year's totals
        raise InputError(f"{cells.name}: an AQUASTAT export has 12 months, not {len(months)}.")
    cells = replace(cells, body=cells.body.loc[months.index[:12]])
    return cells.with_columns({"month": np.arange(1, 13)})


def gsod(cells: Cells) -> Cells:
    """Rain flagged H or I is a zero that stands for no report.

    In the older files, the flag is a letter at the end of the value.
    """
    flags, rain = cells.column("prcp_attributes"), cells.column("prcp")
    if flags is None:
        if rain is None or pd.api.types.is_numeric_dtype(rain):
            return cells
        texts = rain.astype(object).map(cell_text)
        flags = texts.str[-1:]
        body = cells.body.copy(deep=False)
        body[rain.name] = texts.str.replace(r"(?<=\d)[A-I]$", "", regex=True).astype(object)
        cells = replace(cells, body=body)
    return _with_value(cells, "prcp", where_text(flags, lambda flag: flag in ("H", "I")))


def has_ghcn_ids(cells: Cells) -> bool:
    """Whether a table that has NOAA's names also has its station ids."""
    ids = cells.column("station")
    ids = cells.column("id") if ids is None else ids
    return ids is not None and bool(where_text(ids.iloc[:100], _GHCN_ID.fullmatch).any())


def ghcn(cells: Cells) -> Cells:
    """A letter among a value's attributes says that it failed one of NOAA's checks."""
    dates = cells.column("date")
    by_month = dates is not None and where_text(dates, re.compile(r"\d{4}-\d\d").fullmatch).any()
    # A day has measurement, quality and source. A month has its missing days before those.
    failed = re.compile("[^,]*,[^,]*,[A-Z]," if by_month else "[^,]*,[A-Z],")
    for name in cells.headers:
        if (flags := cells.column(f"{name}_attributes")) is not None:
            cells = _with_value(cells, name, where_text(flags, failed.match))
    return cells


def daymet(cells: Cells) -> Cells:
    """Its radiation is the mean of the daylight hours, about twice that of the whole day."""
    flux, seconds = numbers_under(cells, "srad"), numbers_under(cells, "dayl")
    if flux is None or seconds is None:
        return cells
    return cells.with_columns({"rs (J/m²/day)": flux * seconds})


def knmi(cells: Cells) -> Cells:
    """-1 is a trace of rain or sunshine, and the title may list the stations."""
    for name in ("RH", "SQ"):
        if (values := numbers_under(cells, name)) is not None:
            cells = _with_value(cells, name, values == -1, 0)
    fields = ("lon", "lat", "elevation", "name")
    listed = _KNMI_SITE.findall(cells.title)
    by_id = {number: dict(zip(fields, site, strict=True)) for number, *site in listed}
    return _with_sites(cells, "stn", by_id, fields) if by_id else cells


def dwd(cells: Cells) -> Cells:
    """Its hours of radiation are those of true solar time, each stamped at its end."""
    if (solar_time := cells.column("MESS_DATUM_WOZ")) is None:
        return cells
    hours = solar_time.map(lambda stamp: cell_text(stamp).partition(":")[0])
    cells = replace(cells, meanings={header_key("MESS_DATUM"): ""}, clock=Clock(marks_end=True))
    return cells.with_columns({"date": hours})


def dwd_positions(cells: Cells) -> Cells:
    """A station has a row for each place where it has stood. The last is its present one."""
    ids = cells.body[0].map(cell_text).astype(str)
    return replace(cells, body=cells.body[(ids != "") & ~ids.duplicated(keep="last")])


def inmet(cells: Cells) -> Cells:
    """A town may have two stations, which only the code in the title tells apart."""
    found = re.search(r"c[oó]digo (?:esta[cç][aã]o|\(wmo\))[:\s]+(\w+)", cells.title, re.IGNORECASE)
    return cells.with_columns({"station": found[1]}) if found else cells


def meteo_france(cells: Cells) -> Cells:
    """A file holds a département, whose stations measure the wind at 10 m, at 2 m, or at both."""
    doubted = {}
    for name in filter(_METEO_FRANCE_READ.fullmatch, cells.headers):
        if (codes := cells.column(f"Q{name}")) is not None:
            doubted[name] = where_text(codes, lambda code: code == "2")
    cells = _without_flagged(cells, doubted, "Météo-France marks as doubtful")
    names = ("FFM", "FF2M") if cells.column("FFM") is not None else ("FF", "FF2")
    high, low = (numbers_under(cells, name) for name in names)
    if high is None or low is None:
        return cells
    if np.isnan(high[~np.isnan(low)]).any():
        wind = np.where(np.isnan(low), wind_at_2m(high, height=10), low)
        cells = cells.with_columns({"u2 (m/s)": wind})
    return replace(cells, meanings={header_key(names[1]): ""})


def cimis(cells: Cells) -> Cells:
    """S is a sensor out of service. Flags such as R and Y also mark true extremes, which stay."""
    failed = {
        cells.headers[at - 1]: where_text(cells.body[at], lambda flag: flag == "S")
        for at, header in enumerate(cells.headers)
        if at and header.lower().startswith("qc")
    }
    return _without_flagged(cells, failed, "CIMIS marks as from a failed sensor")


def bmkg(cells: Cells) -> Cells:
    """8888 is "not measurable", which for rain is a trace."""
    for name in ("RR", "Curah Hujan"):
        if (rain := numbers_under(cells, name)) is not None:
            cells = _with_value(cells, name, rain == 8888, 0)
    return cells


def tutiempo(cells: Cells) -> Cells:
    """Only the letter case tells its maximum from its minimum."""
    names = {"TM": "tmax", "Tm": "tmin"}
    return replace(cells, headers=[names.get(header, header) for header in cells.headers])


def smn(cells: Cells) -> Cells:
    """NULO is a missing value, and a comma in the title's altitude marks thousands."""
    cells = replace(cells, decimal=cells.decimal or ".")
    for name in ("PRECIP", "TMAX", "TMIN"):
        if (column := cells.column(name)) is not None:
            cells = _with_value(cells, name, where_text(column, lambda t: t.upper() == "NULO"))
    return cells


def bom_observations(cells: Cells) -> Cells:
    """No wind is written as Calm, and the title names the place between two `for`s."""
    for name in ("9am wind speed", "3pm wind speed"):
        if (column := cells.column(name)) is not None:
            cells = _with_value(cells, name, where_text(column, lambda text: text == "Calm"), 0)
    found = re.search(r"Daily Weather Observations for (.+?)(?:,| for )", cells.title)
    return cells.with_columns({"name": found[1]}) if found else cells


def bom_variable(cells: Cells) -> Cells:
    """After days with no reading, a value covers them all."""
    cells = replace(cells, headers=[header.replace("m*m", "m²") for header in cells.headers])
    several = {}
    for name in ("Maximum temperature", "Minimum temperature"):
        if (days := numbers_under(cells, f"Days of accumulation of {name}")) is not None:
            several[name] = days > 1
    cells = _without_flagged(cells, several, "are the extreme of several days")
    rain = numbers_under(cells, "Rainfall amount")
    days = numbers_under(cells, "Period over which rainfall was measured")
    if rain is None or days is None or not (days > 1).any():
        return cells
    for last in np.flatnonzero(days > 1):
        first = last + 1 - int(days[last])
        if first >= 0 and np.isnan(rain[first:last]).all():
            rain[first : last + 1] = rain[last] / days[last]
    message = f"{cells.name}: rain that was measured over several days is shared equally by them."
    cells = replace(cells, findings=(*cells.findings, Finding("rain-shared", message, "note")))
    return with_numbers(cells, "Rainfall amount", rain)


def has_humidity_as_fraction(cells: Cells) -> bool:
    """Whether a table with the headers of SWAT's weather site is also in its units."""
    humidity = numbers_under(cells, "Relative Humidity")
    return humidity is not None and not (humidity > 1.05).any()


def aemet(cells: Cells) -> Cells:
    """Its month 13 is the whole year."""
    dates = cells.body[cells.position("fecha")]
    return replace(cells, body=cells.body[~where_text(dates, re.compile(r"\d{4}-13").fullmatch)])


def silo(cells: Cells) -> Cells:
    """What is a title elsewhere runs down the first rows of its last column."""
    if (notes := cells.column("metadata")) is None:
        return cells
    title = [[re.sub("^name", "station", cell_text(note))] for note in notes.iloc[:10]]
    return replace(cells, preamble=title)


def is_from_logger(cells: Cells) -> bool:
    """Whether a table with a time stamp and a record number is in Campbell's own spelling."""
    names = {name.partition(" ")[0] for name in cells.headers}
    return "TOA5" in cells.title or {"TIMESTAMP", "RECORD"} <= names


def toa5(cells: Cells) -> Cells:
    """Its first row names the station. In a table of days, a sample is only midnight's reading."""
    name = next((row[1] for row in cells.preamble if row[1:] and row[0] == "TOA5"), "")
    cells = replace(cells, origin=replace(cells.origin, station=name))
    stamps = distinct(cells.body[cells.position("timestamp") or 0].iloc[:50])[1]
    is_daily = len({split_clock(text)[1] for text in map(cell_text, stamps) if text}) == 1
    samples = [
        header
        for header in cells.headers
        if "(Smp)" in header and not _MAY_BE_SAMPLED.search(header)
    ]
    if not (is_daily and samples):
        return cells
    message = (
        f"{cells.name}: did not use {some_of(map(repr, samples))}: one reading at the time stamp "
        "is not the day's mean. Give the logger's hourly table instead."
    )
    findings = (*cells.findings, Finding("sampled-column", message, subject=cells.name))
    return replace(
        cells, findings=findings, meanings={header_key(header): "" for header in samples}
    )


def numbers_under(cells: Cells, name: str) -> NDArray[np.float64] | None:
    """The numbers under a header, if the table has it."""
    if (column := cells.column(name)) is None:
        return None
    codes, texts = distinct(column)
    return np.asarray(np.take(parse_numbers(texts, decimal=cells.decimal or ".").values, codes))


def with_numbers(cells: Cells, name: str, numbers: NDArray[np.float64]) -> Cells:
    """The table with other numbers under one of its headers."""
    body = cells.body.copy(deep=False)
    body[cells.position(name)] = numbers
    return replace(cells, body=body)


def _without_flagged(cells: Cells, flagged: Mapping[str, NDArray[np.bool_]], why: str) -> Cells:
    """The table with some rows of some columns left blank, and a note that says so."""
    flagged = {name: rows for name, rows in flagged.items() if rows.any()}
    if not flagged:
        return cells
    for name, rows in flagged.items():
        cells = _with_value(cells, name, rows)
    count = counted(sum(int(rows.sum()) for rows in flagged.values()), "value")
    message = f"{cells.name}: left out {count} of {some_of(flagged)}: those that {why}."
    return replace(cells, findings=(*cells.findings, Finding("flagged-value", message, "note")))


def _with_value(cells: Cells, name: str, rows: NDArray[np.bool_], value: float = np.nan) -> Cells:
    """The table with a value put in some rows of a column."""
    if (position := cells.position(name)) is None or not rows.any():
        return cells
    body = cells.body.copy(deep=False)
    column = body[position]
    body[position] = (column if column.dtype == float else column.astype(object)).mask(rows, value)
    return replace(cells, body=body)


def _with_sites(
    cells: Cells, key: str, by_id: dict[str, dict[str, Any]], fields: tuple[str, ...]
) -> Cells:
    """The table with each row's site, looked up by the id in its `key` column, if it has one."""
    column = cells.column(key)
    if column is None:
        column = pd.Series("", index=cells.body.index)
    codes, ids = distinct(column)
    sites = [by_id.get(cell_text(cell), {}) for cell in ids]
    return cells.with_columns(
        {
            name: np.array([site.get(name, "") for site in sites], dtype=object)[codes]
            for name in fields
        }
    )
