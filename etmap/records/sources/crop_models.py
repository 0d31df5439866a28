"""The weather files of crop models: DSSAT, APSIM, AquaCrop and pyfao56."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from etmap.errors import InputError
from etmap.tables.cells import Cells
from etmap.tables.files import InputFile, NoRecordsError, Text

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
    # The monthly averages of a `.CLI`.
    "mth": "month",
    "month": "month",
    "samn": "rs (MJ/m²/day)",
    "xamn": "tmax (°C)",
    "namn": "tmin (°C)",
    "rtot": "rain (mm/month)",
    **dict.fromkeys(["rnum", "shmn", "amth", "bmth"], ""),
}
_DSSAT_SITE = {
    "INSI": "name",
    **dict.fromkeys(["LAT", "LATITUDE", "WTHLAT"], "lat"),
    **dict.fromkeys(["LONG", "LONGITUD", "WTHLONG"], "lon"),
    **dict.fromkeys(["ELEV", "WELEV"], "elevation"),
}
_CALMEST_RUN = 25  # km/day: a whole file of less is in another unit
_DSSAT_VALUE = re.compile(r"-?[^\s-]+")
_DSSAT_MISSING = re.compile(r"-99+(?:\.0*)?")
AQUACROP_FIELDS = {
    ".tnx": ["tmin (°C)", "tmax (°C)"],
    ".tmp": ["tmin (°C)", "tmax (°C)"],
    ".eto": ["et0 (mm/day)"],
    ".plu": ["rain (mm)"],
}
_PYFAO56_FIELDS = {
    "yeardoy": "date (yyddd)",
    "srad": "rs (MJ/m²)",
    "tmax": "tmax (°C)",
    "tmin": "tmin (°C)",
    "vapr": "ea (kPa)",
    "tdew": "tdew (°C)",
    "rhmax": "rh_max (%)",
    "rhmin": "rh_min (%)",
    "wndsp": "wind (m/s)",
    "rain": "rain (mm)",
    "etref": "et0 (mm)",
    "morp": "",
}


def named_cells(file: InputFile, named: pd.DataFrame, layout: str) -> Cells:
    """A file's cells, from a frame whose columns have their headers."""
    body = named.set_axis(range(named.shape[1]), axis="columns")
    return Cells(file.label, file.stem, list(named.columns), body, decimal=".", layout=layout)


def without_apsim_comments(text: Text) -> Text:
    """APSIM parts values by any mix of tabs and spaces, and allows `!` comments among the days."""
    whole = text.open().read().replace("\t", " ")
    first_day = re.search(r"(?m)^ *\d", whole)
    days = first_day.start() if first_day else len(whole)
    return Text((whole[:days] + re.sub("!.*", "", whole[days:])).encode(), "utf-8")


def is_dssat(start: str) -> bool:
    """Whether a text starts as DSSAT's weather and climate files do."""
    return bool(re.search(r"^@ *(?:INSI|DATE|Latitude)\b", start, re.MULTILINE | re.IGNORECASE))


def read_dssat(file: InputFile, text: Text) -> Cells:
    """Sections under `@` headers: the site, and then the days or, in a `.CLI`, the mean months."""
    site: dict[str, str] = {}
    records: dict[int, dict[str, str]] = {}
    ends: dict[str, int] = {}
    for number, whole in enumerate(text.open(), 1):
        line = whole.partition("!")[0].rstrip(" \t\n\x1a")
        if line.startswith("@"):
            ends = {name[0].upper(): name.end() for name in re.finditer(r"[^\s@]+", line)}
        elif line and ends and not line.startswith(("*", "$")):
            fields = _dssat_fields(line, ends, f"{file.label}, line {number}")
            if "DATE" in ends or "XAMN" in ends:
                records[number] = fields
            else:
                site |= fields
    if not records:
        raise NoRecordsError(f"{file.label}: has no days under @DATE, nor monthly averages.")
    body = pd.DataFrame.from_dict(records, orient="index", dtype=object)
    highest = body.reindex(columns=["WIND", "SUNH"]).apply(pd.to_numeric, errors="coerce").max()
    meanings = dict(_DSSAT_FIELDS)
    if 0 < highest["WIND"] < _CALMEST_RUN:
        # NASA POWER and AgMIP write m/s in this layout. Of any other file, the user must say.
        meanings["wind"] = "wind (m/s)" if "WTHLAT" in site or "YYYY" in body else "wind"
    if highest["SUNH"] <= 24:  # DSSAT defines a percentage, but its name invites hours
        meanings["sunh"] = "sunshine (h)"
    height = pd.to_numeric(site.get("WNDHT", "0"), errors="coerce")
    height = float(height) if height > 0 else 2.0
    cells = replace(named_cells(file, body, "DSSAT"), meanings=meanings, wind_height=height)
    return cells.with_columns({name: site[key] for key, name in _DSSAT_SITE.items() if key in site})


def _dssat_fields(line: str, ends: dict[str, int], place: str) -> dict[str, str]:
    """A line's values by name. With some left blank, each is under the name that ends nearest."""
    if "DATE" in ends:
        line = _without_remark(line, ends)
    values = list(_DSSAT_VALUE.finditer(line))
    names = list(ends)
    if len(values) < len(names):
        names = [min(ends, key=lambda name: abs(ends[name] - value.end())) for value in values]
    if len(set(names)) < len(values) and "DATE" in ends:
        raise InputError(f"{place}: its values do not stand under the names of the header.")
    # A letter after a number is a flag, such as E for estimated.
    texts = (re.sub(r"^([-\d.]+)[A-Za-z]$", r"\1", value[0]) for value in values)
    pairs = zip(names, texts, strict=False)
    return {name: text for name, text in pairs if not _DSSAT_MISSING.fullmatch(text)}


def _without_remark(line: str, ends: dict[str, int]) -> str:
    """A day's line less any words after its last column, or whatever follows a full row."""
    last_end = max(ends.values())
    if len(line) <= last_end:
        return line
    if line[last_end].isspace() and len(_DSSAT_VALUE.findall(line[:last_end])) == len(ends):
        return line[:last_end]
    remark = re.compile(r"(?<=\s)[^-+.\d\s]").search(line, last_end)
    return line[: remark.start()] if remark else line


def counted_times(*, step: int, first: pd.Timestamp, offsets: Any) -> dict[str, Any]:
    """The column of times for FAO's undated rows. Step 1 is a day, and 3 a month.

    Raises `KeyError` for any other step.
    """
    start = first.to_period({1: "D", 3: "M"}[step])
    times = pd.PeriodIndex.from_ordinals(start.ordinal + np.asarray(offsets), freq=start.freq)
    if (first.year, step) == (1901, 3):  # 1901 stands for no year in particular
        return {"month": np.asarray(times.month)}
    return {"date": np.asarray(times.astype(str))}


def read_aquacrop(file: InputFile, text: Text) -> Cells:
    """A title; the step, and the first day, month and year; then values with no dates."""
    lines = text.open().read().replace("\x1a", "").rstrip().split("\n")
    first = next(at for at, line in enumerate(lines, 1) if "=====" in line)
    rows, names = [line.split() for line in lines[first:]], AQUACROP_FIELDS[file.suffix]
    try:
        step, day, month, year = (int(line.split()[0].rstrip(":")) for line in lines[1:5])
        start = pd.Timestamp(year, month, day)
        times = counted_times(step=step, first=start, offsets=np.arange(len(rows)))
        body = pd.DataFrame(rows, columns=names, dtype=object)
    except (ValueError, LookupError):
        raise InputError(
            f"{file.label}: etmap reads AquaCrop's daily and monthly records, not 10-day ones. "
            "Its rows have no dates, so lines 2 to 5 must give the step and the first date."
        ) from None
    body.index += first + 1
    return named_cells(file, body, "AquaCrop").with_columns(times)


def read_pyfao56(file: InputFile, text: Text) -> Cells:
    """Settings that each stand before their label, and then the days."""
    lines = text.open().read().split("\n")
    header = next((at for at, line in enumerate(lines) if line.startswith("Year-DOY")), None)
    if header is None:
        raise NoRecordsError(f"{file.label}: is not one of pyfao56's files of daily weather.")
    names = lines[header].split()
    days = {}
    for number, line in enumerate(lines[header + 1 :], header + 2):
        values = line.split()
        if len(values) == len(names):
            days[number] = [values[0].replace("-", ""), *values[1:]]
        elif values:
            raise InputError(
                f"{file.label}, line {number}: has {len(values)} values under {len(names)} names. "
                "Write NaN for a missing one."
            )

    def setting(label: str) -> str:
        found = re.search(rf"(?m)^ *(?!nan)(\S+) {label}", "\n".join(lines[:header]))
        return found[1] if found else ""

    if setting("Reference crop") == "T":
        names = ["ETref (tall)" if name == "ETref" else name for name in names]
    body = pd.DataFrame.from_dict(days, orient="index", columns=names, dtype=object)
    height = pd.to_numeric(setting("Wind speed measurement height"), errors="coerce")
    cells = replace(
        named_cells(file, body, "pyfao56"),
        meanings=_PYFAO56_FIELDS,
        wind_height=float(height) if height > 0 else None,
    )
    site = {
        "lat": setting("Weather station latitude"),
        "elevation (m)": setting("Weather station elevation"),
    }
    return cells.with_columns({name: value for name, value in site.items() if value})
