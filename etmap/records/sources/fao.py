"""FAO's fixed layouts: CLIMWAT `.pen` and `.cli`, and CROPWAT `.PEM`, `.PMM` and `.CRM`."""

import csv
import re
from itertools import dropwhile

import pandas as pd

from etmap.errors import InputError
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
# Fields have fixed widths, so a wide negative number touches the one before it.
_FIELD = re.compile(r"-?[^\s-]+")
_Line = tuple[int, str]


def rain_file_of(file: InputFile) -> InputFile | None:
    """The rain file that these programs save beside a station's, under the same name."""
    if file.suffix not in _RAIN_ENDINGS:
        return None
    return file.beside(file.stem + _RAIN_ENDINGS[file.suffix])


def read_fao_file(file: InputFile, encoding: str | None) -> Cells:
    """One station's twelve months. CROPWAT also saves its own layout under `.pen`."""
    text = read_text(file, encoding).open().read(100_000).replace("\x1a", "")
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
