"""FAO's fixed layouts.

CLIMWAT has `.pen` and `.cli`, CROPWAT `.PEM`, `.PMM` and `.CRM`, and the ETo Calculator `.DSC`
with `.DTA`.
"""

import csv
import re
from dataclasses import replace
from itertools import dropwhile

import pandas as pd

from etmap.errors import InputError
from etmap.records.sources.crop_models import counted_times, is_dssat, named_cells, read_dssat
from etmap.tables.cells import Cells
from etmap.tables.files import InputFile, NoRecordsError, read_text

_AFTER_TEMPERATURES = ["rh (%)", "u2 (km/day)", "sunshine (h)", "rs (MJ/m²/day)", "et0 (mm/day)"]
_CLIMWAT_COLUMNS = ["tmax (°C)", "tmin (°C)", *_AFTER_TEMPERATURES]
_CROPWAT_COLUMNS = ["tmin (°C)", "tmax (°C)", *_AFTER_TEMPERATURES]
_CROPWAT_MISSING = -99.9
_CROPWAT_KINDS = (3, 6)  # monthly weather, and monthly ET0 alone
_RAIN_COLUMNS = {  # "" is not read: a copy of ET0, unused fields, and effective rain
    "CLIMWAT": ["", "rain (mm/month)", ""],
    "CROPWAT": ["", "", "", "", "", "", "rain (mm/month)", ""],
}
_RAIN_ENDINGS = {".pen": ".cli", ".pem": ".crm", ".pmm": ".crm"}  # by that of a station's file
_PARTNER_ENDINGS = {**_RAIN_ENDINGS, ".dsc": ".dta", ".dta": ".dsc"}
# fmt: off
_CALCULATOR_CODES = {
    "101": "tmax (°C)", "102": "tmean (°C)", "103": "tmin (°C)",
    "111": "tmax (°F)", "112": "tmean (°F)", "113": "tmin (°F)",
    "201": "rh_max (%)", "202": "rh (%)", "203": "rh_min (%)",
    "210": "tdew (°C)", "211": "tdew (°F)",
    "221": "ea (kPa)", "222": "ea (hPa)", "225": "ea (mmHg)",
    "301": "wind (m/s)", "302": "wind (km/day)", "303": "wind (knots)", "304": "wind (ft/s)",
    "401": "sunshine (h/day)", "402": "sunshine (fraction)",
    "421": "rs (MJ/m²/day)", "422": "rs (W/m²)", "423": "rs (J/cm²/day)", "425": "rs (langley/day)",
    "501": "et0 (mm/day)",
}
# fmt: on
# Fields have fixed widths, so a wide negative number touches the one before it.
_FIELD = re.compile(r"-?[^\s-]+")
_Line = tuple[int, str]


def partner_of(file: InputFile) -> InputFile | None:
    """The second file that these programs save for a station, under the same name."""
    if file.suffix not in _PARTNER_ENDINGS:
        return None
    return file.beside(file.stem + _PARTNER_ENDINGS[file.suffix])


def read_fao_file(file: InputFile, encoding: str | None) -> Cells:
    """One station's records. CROPWAT also saves under `.pen`, and DSSAT under `.cli`."""
    if file.suffix in (".dsc", ".dta"):
        return _calculator(file, encoding)
    whole = read_text(file, encoding)
    text = whole.open().read(100_000).replace("\x1a", "")
    if is_dssat(text):
        return read_dssat(file, whole)
    lines = list(dropwhile(lambda line: not line[1].strip(), enumerate(text.split("\n"), 1)))
    if not lines:
        raise NoRecordsError(f"{file.label}: is empty.")
    if "AquaCrop Version" in text:
        raise NoRecordsError(f"{file.label}: only lists AquaCrop's files. Give their folder.")
    title = lines[0][1].strip().upper()
    if file.suffix in _RAIN_ENDINGS.values() or (title.startswith("CROPWAT") and "RAIN" in title):
        try:
            return _rain(file, lines, encoding)
        except InputError as error:
            raise NoRecordsError(str(error)) from error
    return _cropwat(file, lines) if title.startswith("CROPWAT") else _climwat(file, lines)


def _rain(file: InputFile, lines: list[_Line], encoding: str | None) -> Cells:
    """It has no position, and takes the site of the station's file beside it."""
    if lines[0][1].strip().upper().startswith("CROPWAT"):
        layout, name, months = "CROPWAT", "".join(text for _, text in lines[1:2]), lines[4:]
    else:
        layout, name, months = "CLIMWAT", lines[0][1].partition('",')[0].strip(' "'), lines[1:]
    site = {"name": name.strip() or file.stem}
    endings = (ending for ending, rain in _RAIN_ENDINGS.items() if rain == file.suffix)
    if station := next(filter(None, (file.beside(file.stem + ending) for ending in endings)), None):
        cells = read_fao_file(station, encoding)
        site = dict(zip(cells.headers[:4], cells.body.iloc[0], strict=False))
    return _cells(file, layout, site, _RAIN_COLUMNS[layout], months)


def _climwat(file: InputFile, lines: list[_Line]) -> Cells:
    number, first = lines[0]
    fields = [field.strip() for field in next(csv.reader([first], skipinitialspace=True))]
    if len(fields) not in (6, 7) or not re.search(r"\d", fields[3]):
        raise InputError(
            f"{file.label}, line {number}: a CLIMWAT file starts with a label, name, altitude, "
            "latitude, N.L. or S.L., and longitude. Export it again."
        )
    _, name, elevation, lat, tag, lon = fields[:6]
    if tag.upper().startswith("S") and not lat.startswith("-"):
        lat = f"-{lat}"
    site = {"name": name or file.stem, "lat": lat, "lon": lon, "elevation (m)": elevation}
    return _cells(file, "CLIMWAT", site, _CLIMWAT_COLUMNS, lines[1:])


def _cropwat(file: InputFile, lines: list[_Line]) -> Cells:
    texts = [text.strip() for _, text in lines]
    position = _FIELD.findall(texts[5]) if len(texts) > 5 else []
    if len(position) != 2:
        raise InputError(
            f"{file.label}, line 6: should hold latitude and longitude. Save it again in CROPWAT."
        )
    if texts[1].split() not in [["0", str(kind)] for kind in _CROPWAT_KINDS]:
        raise InputError(
            f"{file.label}, line 2: etmap reads CROPWAT's monthly climate ('0 3') and ET0 ('0 6') "
            f"files, not {texts[1]!r}. Copy the table into a spreadsheet, and save that."
        )
    if position[0].startswith("-99.9"):
        position = ["", ""]
    name = texts[3] or file.stem
    site = {"name": name, "lat": position[0], "lon": position[1], "elevation (m)": texts[4]}
    return _cells(file, "CROPWAT", site, _CROPWAT_COLUMNS, lines[6:])


def _calculator(file: InputFile, encoding: str | None) -> Cells:
    """The site in a `.DSC`, or the numbered rows of a `.DTA`, which that file dates."""
    partner = partner_of(file)
    if partner is None:
        raise NoRecordsError(
            f"{file.label}: FAO's ETo Calculator keeps a station in a .DSC and a .DTA of the same "
            "name. Put both in one folder. If this is another program's file, save it as CSV."
        )
    description = file if file.suffix == ".dsc" else partner
    lines = read_text(description, encoding).open().read().split("\n")
    values = [line.partition(":")[0].strip() for line in lines]
    try:
        name, _country, lat, lon, elevation, step, first, _last, _psychrometer, mast = values[:10]
        day, month, year = map(int, first.split())
        start, height = pd.Timestamp(year, month, day), float(mast)
    except ValueError:
        raise InputError(
            f"{description.label}: is not in the ETo Calculator's layout. Save it there again."
        ) from None
    site = {"name": name or file.stem, "lat": lat, "lon": lon, "elevation (m)": elevation}
    if file is description:
        return named_cells(file, pd.DataFrame(site, index=[1], dtype=object), "ETo Calculator")
    body = _calculator_rows(file, encoding)
    try:
        times = counted_times(step=int(step), first=start, offsets=body.pop("Nr").astype(int) - 1)
    except (ValueError, KeyError):
        raise InputError(
            f"{file.label}: etmap reads the ETo Calculator's numbered days and months, not its "
            "10-day records."
        ) from None
    cells = named_cells(file, body, "ETo Calculator").with_columns(site | times)
    return replace(cells, meanings=_CALCULATOR_CODES, missing=(-999,), wind_height=height)


def _calculator_rows(file: InputFile, encoding: str | None) -> pd.DataFrame:
    lines = enumerate(read_text(file, encoding).open(), 1)
    rows = {number: line.split() for number, line in lines if line.strip(" \n\x1a")}
    codes = rows.pop(min(rows)) if rows else []
    if codes[:1] != ["Nr"]:
        raise InputError(f"{file.label}: should start with Nr and the codes of its columns.")
    for number, fields in rows.items():
        if len(fields) != len(codes):
            raise InputError(
                f"{file.label}, line {number}: has {len(fields)} values under {len(codes)} codes. "
                "Write -999 for a missing one."
            )
    return pd.DataFrame.from_dict(rows, orient="index", columns=codes, dtype=object)


def _cells(
    file: InputFile, layout: str, site: dict[str, str], columns: list[str], lines: list[_Line]
) -> Cells:
    months = {number: _FIELD.findall(text) for number, text in lines if text.strip()}
    for number, fields in months.items():
        if len(fields) != len(columns):
            raise InputError(
                f"{file.label}, line {number}: has {len(fields)} values, where a {layout} month "
                f"has {len(columns)}. Write -99.9 for a missing one, or export the file again."
            )
    if len(months) != 12:
        raise InputError(
            f"{file.label}: has {len(months)} months, where a {layout} file has 12. "
            "Export it again."
        )
    rows = [[*site.values(), month, *fields] for month, fields in enumerate(months.values(), 1)]
    body = pd.DataFrame(rows, index=list(months), dtype=object)
    headers = [*site, "month", *columns]
    return Cells(
        file.label,
        file.stem,
        headers,
        body,
        decimal=".",
        layout=layout,
        missing=(_CROPWAT_MISSING,),
    )
