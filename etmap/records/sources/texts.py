"""Text files whose header is no plain row of names: crop models' and archives'."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError
from etmap.records.sources.services import GHCN
from etmap.tables.cells import Cells, cell_text
from etmap.tables.files import InputFile, NoRecordsError, Text
from etmap.tables.formats.delimited import read_delimited
from etmap.tables.headers import Lexicon, Meanings

_DSSAT_FIELDS = {
    "date": "date (yyddd)",
    "srad": "rs (MJ/m²)",
    "tmax": "tmax (°C)",
    "tmin": "tmin (°C)",
    "rain": "rain (mm)",
    "dewp": "tdew (°C)",
    "tdew": "tdew (°C)",
    "wind": "wind (km/day)",
    "rhum": "rh (%)",
    "rh2m": "rh (%)",
    "vapr": "ea (kPa)",
    "sunh": "sunshine (%)",
    **dict.fromkeys(["par", "evap", "yyyy", "mm", "dd"], ""),
}
_DSSAT_SITE = {
    "INSI": "name",
    **dict.fromkeys(["LAT", "LATITUDE", "WTHLAT"], "lat"),
    **dict.fromkeys(["LONG", "LONGITUD", "WTHLONG"], "lon"),
    **dict.fromkeys(["ELEV", "WELEV"], "elevation"),
}
_CALMEST_RUN = 25  # km/day: a whole file of less is in another unit
_DSSAT_MISSING = re.compile(r"-99+(?:\.0*)?")
_AQUACROP_FIELDS = {
    ".tnx": ["tmin (°C)", "tmax (°C)"],
    ".tmp": ["tmin (°C)", "tmax (°C)"],
    ".eto": ["et0 (mm/day)"],
    ".plu": ["rain (mm)"],
}
_GHCN_VALUE = re.compile(
    r"[A-Z]{2}\w{9},\d{8},[A-Z]\w{3},|id,date,element,data_value", re.IGNORECASE
)
_OPEN_METEO_HEADER = re.compile(r'"?(?:location_id"?[,;]"?)?time"?[,;]')


def read_any_text(file: InputFile, text: Text, lexicon: Lexicon) -> Cells:
    """The table in a text file, by the format that its ending or first lines show."""
    start = text.open().read(2000)
    if re.search(r"^@ *(?:INSI|DATE|Latitude)\b", start, re.MULTILINE | re.IGNORECASE):
        return _dssat(file, text)
    if file.suffix in _AQUACROP_FIELDS and "=====" in start:
        return _aquacrop(file, text)
    if file.suffix == ".dly" or _GHCN_VALUE.match(start):
        return _ghcn_archive(file, text)
    if file.suffix == ".met":
        text = _without_apsim_comments(text)
    if "utc_offset_seconds" in start.partition("\n")[0]:
        return _open_meteo(file, text, lexicon)
    return read_delimited(file, text, lexicon)


def _cells(file: InputFile, named: pd.DataFrame, layout: str) -> Cells:
    body = named.set_axis(range(named.shape[1]), axis="columns")
    return Cells(file.label, file.stem, list(named.columns), body, decimal=".", layout=layout)


def _without_apsim_comments(text: Text) -> Text:
    """APSIM parts values by any mix of tabs and spaces, and allows `!` comments among the days."""
    whole = text.open().read().replace("\t", " ")
    first_day = re.search(r"(?m)^ *\d", whole)
    days = first_day.start() if first_day else len(whole)
    return Text((whole[:days] + re.sub("!.*", "", whole[days:])).encode(), "utf-8")


def _dssat(file: InputFile, text: Text) -> Cells:
    """Sections under `@` headers: the site, and then the days."""
    site: dict[str, str] = {}
    days: dict[int, dict[str, str]] = {}
    ends: dict[str, int] = {}
    for number, whole in enumerate(text.open(), 1):
        line = whole.partition("!")[0].rstrip(" \t\n\x1a")
        if line.startswith("@"):
            ends = {name[0].upper(): name.end() for name in re.finditer(r"[^\s@]+", line)}
        elif line and ends and not line.startswith(("*", "$")):
            fields = _dssat_fields(line, ends, f"{file.label}, line {number}")
            if "DATE" in ends:
                days[number] = fields
            else:
                site |= fields
    if not days:
        raise NoRecordsError(f"{file.label}: has no days under an @DATE header.")
    body = pd.DataFrame.from_dict(days, orient="index", dtype=object)
    highest = body.reindex(columns=["WIND", "SUNH"]).apply(pd.to_numeric, errors="coerce").max()
    meanings = dict(_DSSAT_FIELDS)
    if 0 < highest["WIND"] < _CALMEST_RUN:
        # NASA POWER and AgMIP write m/s in this layout. Of any other file, the user must say.
        meanings["wind"] = "wind (m/s)" if "WTHLAT" in site or "YYYY" in body else "wind"
    if highest["SUNH"] <= 24:  # DSSAT defines a percentage, but its name invites hours
        meanings["sunh"] = "sunshine (h)"
    height = pd.to_numeric(site.get("WNDHT", "0"), errors="coerce")
    height = float(height) if height > 0 else 2.0
    cells = replace(_cells(file, body, "DSSAT"), meanings=meanings, wind_height=height)
    return cells.with_columns({name: site[key] for key, name in _DSSAT_SITE.items() if key in site})


def _dssat_fields(line: str, ends: dict[str, int], place: str) -> dict[str, str]:
    """A line's values by name. With some left blank, each is under the name that ends nearest."""
    values = list(re.finditer(r"-?[^\s-]+", line))
    names = list(ends)
    if len(values) < len(names):
        names = [min(ends, key=lambda name: abs(ends[name] - value.end())) for value in values]
    if len(set(names)) < len(values) and "DATE" in ends:
        raise InputError(f"{place}: its values do not stand under the names of the header.")
    # A letter after a number is a flag, such as E for estimated.
    texts = (re.sub(r"^([-\d.]+)[A-Za-z]$", r"\1", value[0]) for value in values)
    pairs = zip(names, texts, strict=False)
    return {name: text for name, text in pairs if not _DSSAT_MISSING.fullmatch(text)}


def _aquacrop(file: InputFile, text: Text) -> Cells:
    """A title; the step, and the first day, month and year; then values with no dates."""
    lines = text.open().read().replace("\x1a", "").rstrip().split("\n")
    first = next(at for at, line in enumerate(lines, 1) if "=====" in line)
    rows, names = [line.split() for line in lines[first:]], _AQUACROP_FIELDS[file.suffix]
    try:
        step, day, month, year = (int(line.split()[0].rstrip(":")) for line in lines[1:5])
        times = pd.period_range(
            pd.Timestamp(year, month, day), periods=len(rows), freq={1: "D", 3: "M"}[step]
        )
        body = pd.DataFrame(rows, columns=names, dtype=object)
    except (ValueError, LookupError):
        raise InputError(
            f"{file.label}: etmap reads AquaCrop's daily and monthly records, not 10-day ones. "
            "Its rows have no dates, so lines 2 to 5 must give the step and the first date."
        ) from None
    body.index += first + 1
    # 1901 stands for no year in particular.
    dates = {"month": times.month} if (year, step) == (1901, 3) else {"date": times.astype(str)}
    cells = _cells(file, body, "AquaCrop")
    return cells.with_columns({name: np.asarray(values) for name, values in dates.items()})


def _ghcn_archive(file: InputFile, text: Text) -> Cells:
    """GHCN-Daily as NOAA keeps it: a line for each value, or in `.dly` for each month of them."""
    meanings = GHCN.meanings(())[-1]
    stream = _dly_as_csv(text, meanings) if file.suffix == ".dly" else text.open()
    names = ["station", "date", "element", "value", "measurement", "failed"]
    try:
        values = pd.read_csv(stream, header=None, names=names, usecols=range(6), dtype=str)
        wanted = values["element"].str.lower().map(meanings).fillna("") != ""
        values = values[wanted & values["failed"].isna()].drop_duplicates(names[:3])
        body = values.pivot(index=names[:2], columns="element", values="value").reset_index()
    except ValueError as error:
        raise InputError(
            f"{file.label}: is not in GHCN-Daily's layout. Download it again."
        ) from error
    body = body.set_axis(pd.RangeIndex(1, len(body) + 1))
    return replace(
        _cells(file, body, GHCN.name),
        row_word="day",
        meanings=meanings,
        missing=GHCN.missing,
        wind_height=GHCN.wind_height,
    )


def _dly_as_csv(text: Text, meanings: Meanings) -> io.StringIO:
    """A `.dly` line has the station, month and element, and then 8 characters for each day."""
    lines = []
    for line in text.open():
        station, month, element = line[:11], line[11:17], line[17:21]
        if not meanings.get(element.lower()):
            continue
        for day in range(31):
            field = line[21 + 8 * day : 29 + 8 * day]
            value, failed = field[:5], field[6:7].strip()
            if field.strip() and value != "-9999":
                lines.append(f"{station},{month}{day + 1:02},{element},{value},,{failed}\n")
    return io.StringIO("".join(lines))


def _open_meteo(file: InputFile, text: Text, lexicon: Lexicon) -> Cells:
    """The places, then a section for each time step. The last is the longest step."""
    starts = [at for at, line in enumerate(text.open()) if _OPEN_METEO_HEADER.match(line)]
    if not starts:
        return read_delimited(file, text, lexicon)
    cells = read_delimited(file, text, lexicon, skip=starts[-1])
    above = list(islice(text.open(), starts[0]))
    places = csv.reader(above, delimiter=max(",;", key=above[0].count))
    if len(starts) > 1:
        message = (
            f"{file.label}: only its last table is read, which starts at line {starts[-1] + 1}."
        )
        cells = replace(cells, findings=(*cells.findings, Finding("file-skipped", message, "note")))
    return replace(cells, preamble=[list(map(cell_text, row)) for row in places])
