"""Downloads from data services. Each is a plain table once its unwritten units are spelled out."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from etmap.errors import InputError
from etmap.records.layouts.wide import WIDE
from etmap.tables.cells import Cells, cell_text, distinct, where_text
from etmap.tables.numbers import parse_numbers
from etmap.tables.spelling import squashed

# Synoptic stations measure wind at 10 m.
_GSOD_UNITS = {"max": "°F", "min": "°F", "dewp": "°F", "wdsp": "knots, 10 m"}
_GSOD_MISSING = (9999.9, 999.9, -999.9)
_METEOSTAT_UNITS = {"wspd": "km/h, 10 m", "tsun": "min"}
_GHCN_ID = re.compile(r"[A-Z]{2}[A-Z0-9]{9}")
_AQUASTAT_POSITION = re.compile(
    r"coordinates:\s*(-?[\d.,]+)\s*-\s*(-?[\d.,]*\d).*?elevation:\s*(-?[\d.]+)", re.IGNORECASE
)


def as_plain_table(cells: Cells) -> Cells:
    """A service's table with its units in the headers. Any other comes back as it is."""
    for adapt in (_nasa_power, _open_meteo, _aquastat, _gsod, _meteostat, _ghcn, _daymet):
        if adapted := adapt(cells):
            return adapted
    return cells


def _nasa_power(cells: Cells) -> Cells | None:
    text = "\n".join(" ".join(row) for row in cells.preamble)
    if "NASA/POWER" not in text.upper():
        return None
    if cells.layout == WIDE and {"T2M_MAX", "T2M_MIN"} & set(cells.headers):
        raise InputError(
            f"{cells.name}: by month, NASA POWER's T2M_MAX and T2M_MIN can be the month's "
            "extremes, not the means of its days. Download the daily data instead."
        )
    described = re.findall(r"^(\w+) .*\(([^()]+)\)\s*$", text, re.MULTILINE)
    cells = _with_units(cells, {squashed(name): unit for name, unit in described})
    if found := re.search(r"elevation.*= *(-?[\d.]+) *meters", text, re.IGNORECASE):
        cells = cells.with_columns({"elevation": found[1]})
    return replace(cells, layout="NASA POWER", missing=(-999,))


def _open_meteo(cells: Cells) -> Cells | None:
    rows = [[cell.lower() for cell in row] for row in cells.preamble]
    names = next((row for row in rows if "utc_offset_seconds" in row), [])
    below = [dict(zip(names, row, strict=False)) for row in rows]
    places = [place for place in below if re.fullmatch(r"[-\d.,]+", place.get("longitude", ""))]
    ids = cells.column("location_id")
    if not places or (ids is None and len(places) > 1):
        return None
    codes, texts = (np.zeros(len(cells.body), dtype=int), [""]) if ids is None else distinct(ids)
    by_id = {place.get("location_id", ""): place for place in places}
    site = {
        name: np.array([by_id.get(cell_text(text), {}).get(name, "") for text in texts])[codes]
        for name in ("latitude", "longitude", "elevation")
    }
    # Every download numbers its places from 0, so the number is no id.
    headers = ["" if name.lower() == "location_id" else name for name in cells.headers]
    return replace(cells, headers=headers, layout="Open-Meteo").with_columns(site)


def _aquastat(cells: Cells) -> Cells | None:
    # The hyphen between the coordinates is a separator: 20.59-78.96 is in India.
    found = _AQUASTAT_POSITION.search(" ".join(",".join(row) for row in cells.preamble))
    if not found:
        return None
    months = cells.body[where_text(cells.body[len(cells.headers) // 2], bool)]
    site = dict(zip(("lat", "lon", "elevation"), found.groups(), strict=True))
    cells = replace(cells, layout="AQUASTAT").with_columns(site)
    if cells.column("month") is not None:
        return cells
    if len(months) not in (12, 13):  # a last row may hold the year's totals
        raise InputError(f"{cells.name}: an AQUASTAT export has 12 months, not {len(months)}.")
    cells = replace(cells, body=cells.body.loc[months.index[:12]])
    return cells.with_columns({"month": np.arange(1, 13)})


def _gsod(cells: Cells) -> Cells | None:
    if not set(_GSOD_UNITS) <= set(map(squashed, cells.headers)):
        return None
    return replace(_with_units(cells, _GSOD_UNITS), layout="NOAA GSOD", missing=_GSOD_MISSING)


def _meteostat(cells: Cells) -> Cells | None:
    if not {"wspd", "wpgt", "tsun"} <= set(map(squashed, cells.headers)):
        return None
    return replace(_with_units(cells, _METEOSTAT_UNITS), layout="Meteostat")


def _ghcn(cells: Cells) -> Cells | None:
    ids, names = cells.column("station"), {name.lower() for name in cells.headers}
    is_as_delivered = {"STATION", "DATE"} <= set(cells.headers) or names & {"prcp", "awnd"}
    if ids is None or not is_as_delivered or names.isdisjoint({"tmax", "tmin"}):
        return None
    texts = [text for text in map(cell_text, distinct(ids)[1]) if text]
    if not any(_GHCN_ID.fullmatch(text) and text[-1].isdigit() for text in texts):
        return None
    body = cells.body.copy(deep=False)
    for position, name in enumerate(cells.headers):
        if name.lower() in ("tmax", "tmin", "awnd"):
            body[position] = body[position].mask(_failed_by_noaa(cells, name))
    cells = _with_units(replace(cells, body=body), {"awnd": "10 m", "tsun": "min"})
    return replace(cells, layout="GHCN-Daily", missing=(-9999,), no_default_units=True)


def _daymet(cells: Cells) -> Cells | None:
    """Its radiation is the mean of the daylight hours, about twice that of the whole day."""
    names = list(map(squashed, cells.headers))
    has_title = any("daymet" in cell.lower() for row in cells.preamble for cell in row)
    if "sradwm2" not in names or not (has_title or "dayls" in names):
        return None
    at = names.index("sradwm2")
    headers = [*cells.headers[:at], "srad over daylight", *cells.headers[at + 1 :]]
    cells = replace(cells, headers=headers, layout="Daymet")
    if "dayls" not in names:
        return cells
    flux, seconds = (_numbers(cells, position) for position in (at, names.index("dayls")))
    return cells.with_columns({"rs (J/m²/day)": flux * seconds})


def _numbers(cells: Cells, position: int) -> np.ndarray:
    codes, texts = distinct(cells.body[position])
    return np.asarray(np.take(parse_numbers(texts, decimal=cells.decimal or ".").values, codes))


def _failed_by_noaa(cells: Cells, name: str) -> np.ndarray:
    """The second of a value's attributes is a letter if it failed one of NOAA's checks."""
    attributes = cells.column(f"{name}_attributes")
    if attributes is None:
        return np.zeros(len(cells.body), dtype=bool)
    return where_text(attributes, re.compile("[^,]*,[A-Z]").match)


def _with_units(cells: Cells, units: Mapping[str, str]) -> Cells:
    keys = map(squashed, cells.headers)
    headers = [
        f"{name} ({units[key]})" if key in units else name
        for name, key in zip(cells.headers, keys, strict=True)
    ]
    return replace(cells, headers=headers)
