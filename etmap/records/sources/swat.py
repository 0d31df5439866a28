"""SWAT's weather files, each of which holds one variable at one station."""

import re
from dataclasses import replace

import pandas as pd

from etmap.errors import InputError
from etmap.records.sources.crop_models import named_cells
from etmap.tables.cells import Cells
from etmap.tables.files import InputFile, NoRecordsError, Text

_TEMPERATURES = ("tmax (°C)", "tmin (°C)")
# By the ending of a file of SWAT+, or by a word in the name of one of SWAT 2012.
_HEADERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["tmp", "temp", "tem"], _TEMPERATURES),
    **dict.fromkeys(["pcp", "precip", "rain"], ("rain (mm)",)),
    **dict.fromkeys(["hmd", "rh"], ("rh (fraction)",)),
    **dict.fromkeys(["slr", "solar"], ("rs (MJ/m²)",)),
    **dict.fromkeys(["wnd", "wind"], ("wind (m/s)",)),
}
_WORD = re.compile(rf"(?<![a-z])({'|'.join(_HEADERS)})(?![a-z])", re.IGNORECASE)
# SWAT's weather site names a file by a letter and a number, and its list by the whole word.
_WORD_OF_LETTER = {"t": "tmp", "p": "pcp", "r": "rh", "s": "solar", "w": "wind"}
_VALUE = r" *-?\d{1,4}(?:\.\d*)? *"
_START_DATE = re.compile(rf" *[12]\d{{7}}[ ,]*\n{_VALUE}(?:,{_VALUE})?\n")
_PLUS_SITE = re.compile(r".*\n\s*nbyr\s+tstep\s+lat\s+lon\s+elev", re.IGNORECASE)
_LIST = re.compile(r"ID,NAME,LAT,LONG,ELEVATION *\n[^,\n]*, *([\w .+-]+?) *,", re.IGNORECASE)
_MISSING = (-99,)


def read_swat(file: InputFile, text: Text, start: str) -> Cells | None:
    """The table in a text that `start`s as one of SWAT's weather files or lists does."""
    if _PLUS_SITE.match(start):
        return _swat_plus(file, text)
    if _START_DATE.match(start):
        return _swat_2012(file, text)
    if found := _LIST.match(start):
        first = file.beside(f"{found[1]}.txt")
        if first and re.match(rb"[12]\d{7}[ ,]*[\r\n]", first.read_bytes()):
            return _station_list(file, text)
    return None


def _swat_plus(file: InputFile, text: Text) -> Cells:
    """A comment, the site under its header, and then the year, its day and the values."""
    lines = text.open().read().rstrip().split("\n")
    headers, site = _HEADERS.get(file.suffix[1:]), "".join(lines[2:3]).split()
    if headers is None or len(site) < 5 or site[1] != "0":
        raise NoRecordsError(
            f"{file.label}: of the weather of SWAT+, etmap reads daily files (tstep 0) that end in "
            ".tmp, .tem, .pcp, .hmd, .slr or .wnd."
        )
    rows = {number: line.split() for number, line in enumerate(lines[3:], 4) if line.strip()}
    lat, lon, elevation = site[2:5]
    # Only the position ties the files of one station together, as their names are free.
    station = ", ".join(f"{pd.to_numeric(angle, errors='coerce'):g}" for angle in (lat, lon))
    added = {"station": station, "lat": lat, "lon": lon, "elevation (m)": elevation}
    return _cells(file, rows, ("year", "doy", *headers)).with_columns(added)


def _swat_2012(file: InputFile, text: Text) -> Cells:
    """The first date, and then a line for each day."""
    first, *lines = text.open().read().rstrip().split("\n")
    start = pd.to_datetime(first.strip(" ,"), format="%Y%m%d", errors="coerce")
    if pd.isna(start):
        raise InputError(f"{file.label}, line 1: must be the first date, as in 20010131.")
    rows = {number: line.split(",") for number, line in enumerate(lines, 2) if line.strip()}
    if len(rows) < len(lines):
        raise InputError(
            f"{file.label}: has a blank line, which leaves the later dates in doubt. Remove it or, "
            "if it is a missing day, write -99."
        )
    word, station = _word_and_station(file, file.stem)
    # Values that no name explains are headed by the file's name, which `--column` can point to.
    headers = _TEMPERATURES if len(rows[2]) == 2 else _HEADERS.get(word, (file.stem,))
    dates = pd.period_range(start, periods=len(rows), freq="D").astype(str).to_numpy()
    cells = _cells(file, rows, headers).with_columns({"date": dates})
    return replace(cells, layout="table" if headers == (file.stem,) else cells.layout, stem=station)


def _station_list(file: InputFile, text: Text) -> Cells:
    """Each variable has its own list, whose names are those of files and whose ids only count."""
    lines = text.open().read().split("\n")
    rows = {number: line.split(",") for number, line in enumerate(lines[1:], 2) if line.strip()}
    for row in rows.values():
        row[:2] = [_word_and_station(file, name.strip())[1] for name in row[1:2]]
    return _cells(file, rows, ("station", "lat", "lon", "elevation (m)"))


def _word_and_station(file: InputFile, name: str) -> tuple[str, str]:
    """The word for a variable in a name such as `tmp_Multan`, if it has one, and the rest."""
    if found := _WORD.search(name):
        rest = name[: found.start()] + name[found.end() :]
        return found[1].lower(), rest.strip(" _-") or "station"
    word = _WORD_OF_LETTER.get(name[:1])
    if word and re.fullmatch(r"[\d-]+", name[1:]) and file.beside(f"{word}.txt"):
        return word, name[1:]
    return "", name


def _cells(file: InputFile, rows: dict[int, list[str]], headers: tuple[str, ...]) -> Cells:
    """Rows of values, by their line numbers."""
    if not rows:
        raise NoRecordsError(f"{file.label}: has a header but no records under it.")
    for number, row in rows.items():
        if len(row) != len(headers):
            raise InputError(
                f"{file.label}, line {number}: should have {', '.join(headers)}, and no more. "
                "Write -99 for a missing value."
            )
    body = pd.DataFrame(list(rows.values()), list(rows), list(headers), dtype=object)
    return replace(named_cells(file, body, "SWAT"), missing=_MISSING)
