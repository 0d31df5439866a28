"""Text files whose header is no plain row of names: which reader takes each, and archives."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice

import pandas as pd

from etmap.errors import Finding, InputError
from etmap.records.sources import crop_models, summaries, swat
from etmap.records.sources.adjustments import open_meteo_models
from etmap.records.sources.services import GHCN
from etmap.tables.cells import Cells, Clock, cell_text
from etmap.tables.files import InputFile, NoRecordsError, Text
from etmap.tables.formats.delimited import read_delimited
from etmap.tables.headers import Lexicon, Meanings

_GHCN_VALUE = re.compile(
    r"[A-Z]{2}\w{9},\d{8},[A-Z]\w{3},|id,date,element,data_value", re.IGNORECASE
)
_GHCN_MONTH = re.compile(r"[A-Z]{2}\w{9}\d{6}[A-Z]\w{3}(?:[ \d-]{4}\d[A-Za-z\d ]{3}){28}")
_BOM_SITE = {
    "station": "Bureau of Meteorology station number",
    "name": "Station name",
    "lat": "Latitude",
    "lon": "Longitude",
    "elevation (m)": "Height of station",
}
# In the older files of Mexico's SMN, the date's name is among the units, and values are unaligned.
_SMN_HEADER = re.compile(r"(?m)^ +PRECIP +EVAP +TMAX +TMIN *\n *FECHA .*")
# Meteostat's bulk files with no header: days, hours and months. A station's id names each.
_METEOSTAT_ID = re.compile(r"(?<![^\W_])(?=[A-Z]*\d)[0-9A-Z]{5}(?![^\W_])")
_METEOSTAT_HEADERS = (
    "date,tavg,tmin,tmax,prcp,snow,wdir,wspd,wpgt,pres,tsun",
    "date,hour,temp,dwpt,rhum,prcp,snow,wdir,wspd,wpgt,pres,tsun,coco",
    "year,month,tavg,tmin,tmax,prcp,wspd,pres,tsun",
)
_METEOSTAT_FIELDS = {
    "date": r"\d{4}-\d\d-\d\d",
    "year": r"\d{4}",
    **dict.fromkeys(["month", "hour"], r"\d\d?"),
    "pres": r"(?:(?:9|10)\d\d(?:\.\d)?)?",  # hPa at sea level
    **dict.fromkeys(["snow", "wdir", "tsun", "coco"], r"(?:\d+(?:\.0)?)?"),
}
_OPEN_METEO_HEADER = re.compile(r'"?(?:location_id"?[,;]"?)?time"?[,;]')


def read_any_text(file: InputFile, text: Text, lexicon: Lexicon) -> Cells:
    """The table in a text file, by the format that its ending or first lines show."""
    start = text.open().read(2000)
    if crop_models.is_dssat(start):
        return crop_models.read_dssat(file, text)
    if file.suffix in crop_models.AQUACROP_FIELDS and "=====" in start:
        return crop_models.read_aquacrop(file, text)
    if "pyfao56: FAO-56 Evapotranspiration" in start:
        return crop_models.read_pyfao56(file, text)
    if summaries.is_summary_report(start):
        return summaries.read_summary_report(file, text, lexicon)
    if cells := swat.read_swat(file, text, start):
        return cells
    if header := _meteostat_header(file, start):
        return _meteostat_bulk(file, text, header, lexicon)
    if file.stem.startswith("IDCJAC") and file.stem.endswith("_Note"):
        return _bom_site(file, text)
    is_dly = file.suffix == ".dly" or bool(_GHCN_MONTH.match(start))
    if is_dly or _GHCN_VALUE.match(start):
        return _ghcn_archive(file, text, is_dly=is_dly)
    if file.suffix == ".met":
        text = crop_models.without_apsim_comments(text)
    if _SMN_HEADER.search(start):
        plain = _SMN_HEADER.sub("\nFECHA PRECIP EVAP TMAX TMIN", text.open().read())
        text = Text(plain.encode(), "utf-8")
    if re.search("Max Temperature[CF],|TemperatureHigh[CF],", start):
        text = _without_wunderground_markup(text)
    if "utc_offset_seconds" in start.partition("\n")[0]:
        return _open_meteo(file, text, lexicon)
    return read_delimited(file, text, lexicon)


def _bom_site(file: InputFile, text: Text) -> Cells:
    """The station's position, from the note that BoM puts in the zip of each variable."""
    note = text.open().read()
    site = {}
    for name, label in _BOM_SITE.items():
        if found := re.search(rf"(?mi)^ *{label}[^:\n]*: *(\S.*)", note):
            site[name] = found[1].strip()
    if not {"station", "lat", "lon"} <= site.keys():
        raise NoRecordsError(f"{file.label}: is a note with no station's position in it.")
    site["station"] = site["station"].zfill(6)  # as in the records
    return crop_models.named_cells(file, pd.DataFrame(site, index=[1], dtype=object), "BoM")


def _meteostat_header(file: InputFile, start: str) -> str | None:
    """The header that a file lacks, if its name and all its first lines are Meteostat's."""
    lines = start.split("\n")[:-1]
    if file.suffix != ".csv" or not lines or not _METEOSTAT_ID.search(file.stem):
        return None
    for header in _METEOSTAT_HEADERS:
        fields = (_METEOSTAT_FIELDS.get(name, r"(?:-?\d+\.?\d?)?") for name in header.split(","))
        if all(map(re.compile(",".join(fields)).fullmatch, lines)):
            return header
    return None


def _meteostat_bulk(file: InputFile, text: Text, header: str, lexicon: Lexicon) -> Cells:
    headed = Text(f"{header}\n{text.open().read()}".encode(), "utf-8")
    cells = read_delimited(file, headed, lexicon)
    body = cells.body.set_axis(cells.body.index - 1)  # the file's own line numbers
    return replace(cells, body=body, clock=Clock(in_utc=True))


def _without_wunderground_markup(text: Text) -> Text:
    """Its lines end in HTML, and a time zone such as +0430 would pass for a value."""
    plain = re.sub(r"<br */?>|<!--.*?-->", "", text.open().read())
    return Text(re.sub(r"(?m)^[^,\n]*(?=,Max Temperature[CF],)", "Date", plain).encode(), "utf-8")


def _ghcn_archive(file: InputFile, text: Text, *, is_dly: bool) -> Cells:
    """GHCN-Daily as NOAA keeps it: a line for each value, or in `.dly` for each month of them."""
    meanings = GHCN.meanings(())[-1]
    stream = _dly_as_csv(text, meanings) if is_dly else text.open()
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
        crop_models.named_cells(file, body, GHCN.name),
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
    header = next(islice(text.open(), starts[-1], None))
    lexicon = lexicon.with_meanings(open_meteo_models(re.split("[,;]", header.strip())))
    cells = read_delimited(file, text, lexicon, skip=starts[-1])
    above = list(islice(text.open(), starts[0]))
    places = csv.reader(above, delimiter=max(",;", key=above[0].count))
    if len(starts) > 1:
        message = (
            f"{file.label}: only its last table is read, which starts at line {starts[-1] + 1}."
        )
        cells = replace(cells, findings=(*cells.findings, Finding("file-skipped", message, "note")))
    return replace(cells, preamble=[list(map(cell_text, row)) for row in places])
