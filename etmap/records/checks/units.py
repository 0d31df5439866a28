"""Wrong units that leave every single value possible, and show only in the whole column."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.errors import Finding
from etmap.messages import option
from etmap.physics.air import saturation_pressure
from etmap.physics.radiation import daylight_hours, extraterrestrial_radiation
from etmap.records.checks.naming import named
from etmap.records.rows import DAILY, Rows
from etmap.tables.bounds import unit_option
from etmap.tables.spelling import squashed
from etmap.tables.table import Table
from etmap.variables import STATION_COLUMNS

# A column whose best value stays under this share of what the sun allows is in a larger unit.
# The dullest months on earth get 0.17 of the radiation, but no whole record is that dull.
_FAINT = {"rs": (0.22, "kWh/m²/day"), "sunshine": (0.1, "fraction"), "et0": (0.05, "in/day")}
_FAINTEST = {"rs": 0.1, "sunshine": 0.035, "et0": 0.04, "ea": 0.16}  # for a declared unit
_MM_PER_MJ = 0.408
USUAL_WIND = (0.2, 8.0)  # m/s at 2 m, as a station's long-term mean
_WARMEST_MIDWINTER = ((25, 35, 45, 60), (45, 27, 18, 12))  # latitudes, and mean tmax there
_Mask = NDArray[np.bool_]


def faint_columns(rows: Rows, doubtful_lat: _Mask) -> Iterator[str]:
    """Messages for radiation in kWh, sunshine as a fraction or ET0 in inches, all undeclared."""
    for name, (share, likely) in _FAINT.items():
        variable = STATION_COLUMNS[name]
        for table, own in _columns(rows, name, doubtful_lat):
            reading = table.columns[name]
            if not reading.declared and _best_share(rows, name, own) < share:
                yield (
                    f"{table.name}: column {reading.header!r} never passes "
                    f"{rows[name][own].max():.3g}, which is too low for {variable.meaning} in "
                    f"{variable.unit}. Is it in {likely}? Then add {unit_option(reading, likely)}; "
                    f"if not, {unit_option(reading, variable.unit)}."
                )


def hours_as_humidity(rows: Rows, doubtful_lat: _Mask) -> Iterator[str]:
    """Messages for `Hr`, which is humidity in Spanish and French, and the hour in English."""
    for table, own in _columns(rows, "rh", doubtful_lat):
        reading = table.columns["rh"]
        is_bare = squashed(reading.header) == "hr" and not reading.declared
        if is_bare and rows["rh"][own].max() <= 24:
            yield (
                f"{table.name}: column {reading.header!r} never passes 24, so it may be hours. If "
                f"it is relative humidity, add {option('unit', {'rh': '%'})}; if not, "
                f"{option('column', {'rh': 'none'})}."
            )


def needless_conversions(rows: Rows, doubtful_lat: _Mask) -> Iterator[str]:
    """Messages for columns that were in the canonical unit already.

    That happens when a `--unit` meant for one file reaches another.
    """
    for name in ("tmax", *_FAINTEST):
        variable = STATION_COLUMNS[name]
        for table, own in _columns(rows, name, doubtful_lat):
            reading = table.columns[name]
            if reading.unit == variable.unit:
                continue
            if name == "tmax":
                is_low = _is_summer_cold(rows, own)
            else:
                is_low = _best_share(rows, name, own) < _FAINTEST[name]
            if is_low:
                yield (
                    f"{table.name}: column {reading.header!r} is far too low for "
                    f"{variable.meaning} in {reading.unit}. If it is in {variable.unit}, write "
                    f"that in its header, as '{name} ({variable.unit})': {option('unit')} "
                    "applies to every file whose header has no unit."
                )


def fahrenheit_in_the_cold(rows: Rows, doubtful_lat: _Mask) -> Iterator[str]:
    """Messages for a winter, or an Arctic year, whose °F would pass for a hot summer in °C."""
    for table, own in _columns(rows, "tmax", doubtful_lat):
        tmax, lat = rows["tmax"][own], rows.lat(own)
        if table.columns["tmax"].declared or tmax.max() <= 38:
            continue
        ra = extraterrestrial_radiation(lat=lat, day=rows.day_of_year(own))
        is_winter = (ra < 22).all() and np.median(tmax) > 30
        is_arctic = (np.abs(lat) > 60).all() and tmax.max() > 40 and tmax.min() < 10
        if is_winter or is_arctic:
            yield (
                f"{table.name}: column {table.columns['tmax'].header!r} reaches {tmax.max():.3g}, "
                f"which is too hot for °C at latitude {lat[0]:.3g} in that season. Is it in °F? "
                f"Then add {option('unit', {'temperature': 'F'})}; if not, "
                f"{option('unit', {'temperature': 'C'})}."
            )


def unusual_levels(rows: Rows) -> list[Finding]:
    """Warn of stations whose means are possible, but more likely a mistake."""
    findings = []

    def report(code: str, means: NDArray[Any], odd: _Mask, message: str) -> None:
        if odd.any():
            before, after = message.split("{}")
            listed = named(rows.sites, odd, lambda at: f" {means[at]:.3g}")
            findings.append(Finding.listing(code, before, listed, after))

    if "u2" in rows:
        wind = _means(rows, rows["u2"])
        message = (
            "The mean wind in m/s is unusual at {}. Check its unit, and that it is no maximum."
        )
        report("unusual-wind", wind, (wind < USUAL_WIND[0]) | (wind > USUAL_WIND[1]), message)
    if "tmax" in rows and "tmin" in rows:
        spread = _means(rows, rows["tmax"] - rows["tmin"])
        message = (
            "The mean daily range in °C is very wide at {}. Are tmax and tmin in °F, or the "
            "month's extremes rather than the means of its days?"
        )
        report("wide-range", spread, spread > 23, message)
    if "tmax" in rows:
        warmest = np.interp(np.abs(rows.sites["lat"]), *_WARMEST_MIDWINTER)
        midwinter = np.where(rows.sites["lat"] > 0, 1, 7).astype(np.int8)[rows["station"]]
        in_winter = (rows["month"] - midwinter + 1) % 12 <= 1
        winter = _means(rows, np.where(in_winter, rows["tmax"], np.nan))
        message = "Midwinter's tmax in °C is very high for the latitude at {}. Is it in °F?"
        report("warm-winter", winter, winter > warmest, message)
    return findings


def _means(rows: Rows, values: NDArray[Any]) -> NDArray[Any]:
    """Each station's mean, or NaN if it rests on less than a month."""
    present = ~np.isnan(values)
    days = rows.per_station(np.where(rows["step"] == DAILY, 1, 30) * present)
    total = rows.per_station(np.where(present, values, 0))
    means: NDArray[Any] = total / np.maximum(rows.per_station(present), 1)
    means[days < 28] = np.nan
    return means


def _best_share(rows: Rows, name: str, own: NDArray[np.intp]) -> float:
    """The highest value as a share of what nature allows; NaN if the rows are too few to tell."""
    lat, day = rows.lat(own), rows.day_of_year(own)
    ra = extraterrestrial_radiation(lat=lat, day=day)
    if name == "ea":
        most = saturation_pressure(rows["tmin"][own] if "tmin" in rows else ra * np.nan)
    elif name == "sunshine":
        most = daylight_hours(lat=lat, day=day)
    else:
        most = ra * (_MM_PER_MJ if name == "et0" else 1)
    telling = (ra > 15) & (most > 0)
    if _days(rows, own[telling]) < 14:
        return np.nan
    return float(np.max(rows[name][own][telling] / most[telling])) or np.nan


def _is_summer_cold(rows: Rows, own: NDArray[np.intp]) -> bool:
    """Read as °F, even 45 °C is only 7: no summer below 50° latitude is that cold at sea level."""
    lat = rows.lat(own)
    own = own[(np.abs(lat) < 50) & ((rows["month"][own] - np.where(lat > 0, 6, 0)) % 12 <= 2)]
    elevation = np.nan_to_num(rows.sites["elevation"].to_numpy()[rows["station"][own]])
    return _days(rows, own) >= 14 and bool(np.mean(rows["tmax"][own] + 0.005 * elevation) < 10)


def _days(rows: Rows, own: NDArray[np.intp]) -> int:
    return int(np.where(rows["step"][own] == DAILY, 1, 30).sum())


def _columns(
    rows: Rows, name: str, doubtful_lat: _Mask
) -> Iterator[tuple[Table, NDArray[np.intp]]]:
    """Each table that has a variable, and its rows with a value and a trusted latitude."""
    edges = np.searchsorted(rows["source"], np.arange(len(rows.tables) + 1))
    for source, table in enumerate(rows.tables):
        if name in table.columns:
            start, end = edges[source : source + 2]
            own = start + np.flatnonzero(~np.isnan(rows[name][start:end]))
            own = own[:: len(own) // 5000 + 1]  # a few thousand tell as much as millions
            if (own := own[~doubtful_lat[rows["station"][own]]]).size:
                yield table, own
