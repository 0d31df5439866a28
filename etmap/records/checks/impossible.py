"""Values that cannot be weather, alone or beside each other."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.messages import option
from etmap.physics.air import saturation_pressure
from etmap.physics.radiation import daylight_hours, extraterrestrial_radiation
from etmap.records.checks.naming import named
from etmap.records.checks.units import (
    fahrenheit_in_the_cold,
    faint_columns,
    hours_as_humidity,
    needless_conversions,
)
from etmap.records.rows import DAILY, Rows, refuse_monthly_units_on_days
from etmap.tables.bounds import SUSPICIOUS_SHARE, Bounded, set_aside, wrong_column
from etmap.tables.headers import ColumnReading
from etmap.variables import STATION_COLUMNS, WEATHER, Unit

# Twilight and refraction add a little to what geometry allows.
EXTRA_RADIATION, EXTRA_SUNSHINE = 1.5, 1.0
DARKEST_DAY = 0.005  # of the radiation above the atmosphere; less is a dead sensor
WINDIEST_MONTH = 20.0  # m/s
_Mask = NDArray[np.bool_]


def screen_values(rows: Rows, *, doubtful_lat: _Mask, strict: bool) -> list[Finding]:
    """Set impossible values aside, and refuse columns in a wrong unit.

    The rows must still be in the order of their tables. The sun sets no bounds at stations whose
    latitude is in doubt.
    """
    refuse_monthly_units_on_days(rows, dict(_headers_per(rows, "month")))
    _sunshine_to_hours(rows)
    edges = np.searchsorted(rows["source"], np.arange(len(rows.tables) + 1))
    problems, impossible = [], {}
    for name in filter(rows.__contains__, WEATHER):
        data = _bounded(rows, name, doubtful_lat)
        impossible[name] = data.impossible
        for source in np.unique(rows["source"][impossible[name]]):
            table, part = rows.tables[source], data.part(slice(*edges[source : source + 2]))
            reading = table.columns[name]
            variable = STATION_COLUMNS[reading.variable]
            problems.append(wrong_column(table.name, variable, reading, part))
    if not any(problems):
        problems = [
            *fahrenheit_in_the_cold(rows, doubtful_lat),
            *needless_conversions(rows, doubtful_lat),
        ]
    problems += [*faint_columns(rows, doubtful_lat), *hours_as_humidity(rows, doubtful_lat)]
    if stops := list(filter(None, problems)):
        raise InputError("\n".join(stops[:8]))
    findings = []
    for name, bad in impossible.items():
        if bad.any():
            first = int(np.argmax(bad))
            problem = f"{name} {rows[name][first]:.6g} {STATION_COLUMNS[name].unit} is impossible"
            problem += " there at that season" if name in ("rs", "sunshine") else ""
            findings += _set_aside(
                rows, [name], bad, "impossible-value", problem, "", strict=strict
            )
    for name in filter(rows.__contains__, ("rh", "rh_max", "rh_min")):
        rows.columns[name] = np.minimum(rows[name], 100)  # sensors overshoot in fog
    return findings


def screen_pairs(rows: Rows, *, strict: bool) -> list[Finding]:
    """Set aside values that contradict another of the same record."""
    findings = []
    for names, other, bad, relation, question in _contradictions(rows):
        if not bad.any():
            continue
        name = names[0]
        present = ~np.isnan(rows[name] + rows[other])
        mostly = 2 * np.bincount(rows["source"], bad) > np.bincount(rows["source"], present)
        first = int(np.argmax(bad & mostly[rows["source"]] if mostly.any() else bad))
        problem = f"{name} {rows[name][first]:.6g} {relation} {other} {rows[other][first]:.6g}"
        if mostly.any():
            raise InputError(f"{rows.describe(first)}: {problem}, as in most rows. {question}")
        findings += _set_aside(rows, names, bad, "contradiction", problem, question, strict=strict)
    return findings


def _contradictions(rows: Rows) -> Iterator[tuple[list[str], str, _Mask, str, str]]:
    """What to set aside, what it contradicts, where, how, and the likely cause."""
    swapped = "Are the columns swapped?"
    if "tmax" in rows and "tmin" in rows:
        yield ["tmax", "tmin"], "tmin", rows["tmax"] < rows["tmin"], "is below", swapped
        zeros = (rows["tmax"] == 0) & (rows["tmin"] == 0)
        yield ["tmax", "tmin"], "tmin", zeros, "equals", "Do zeros stand for missing values?"
    if "rh_max" in rows and "rh_min" in rows:
        yield ["rh_max", "rh_min"], "rh_min", rows["rh_max"] < rows["rh_min"], "is below", swapped
    if "tmax" in rows and "tdew" in rows:
        question = f"Is the dew point in °F? Then add {option('unit', {'tdew': 'F'})}."
        yield ["tdew"], "tmax", rows["tdew"] > rows["tmax"] + 2, "is above", question
    if "tmax" in rows and "ea" in rows:
        too_moist = rows["ea"] > 1.2 * saturation_pressure(rows["tmax"]) + 0.05
        question = f"Is it in hPa? Then add {option('unit', {'ea': 'hPa'})}."
        yield ["ea"], "tmax", too_moist, "kPa is more than air can hold at", question


def _set_aside(
    rows: Rows, names: list[str], bad: _Mask, code: str, problem: str, remedy: str, *, strict: bool
) -> list[Finding]:
    """Blank the bad values. A station that is full of them loses the rest of the column too."""
    first, count = int(np.argmax(bad)), int(bad.sum())
    problem = f"{rows.describe(first)}: {problem}"
    findings = [set_aside(code, problem, count=count, strict=strict, remedy=remedy)]
    present = ~np.isnan(rows[names[0]])
    wrong, total = rows.per_station(bad), rows.per_station(present)
    # One station in another unit also has values that are wrong but possible.
    is_mixed = np.count_nonzero(total) > 1
    unreliable = is_mixed & (wrong >= 3) & (wrong > SUSPICIOUS_SHARE * total) & (wrong < total)
    if unreliable.any():
        before = f"So much of {' and '.join(names)} is impossible at "
        after = " that the rest is set aside too. Is it in another unit or column there?"
        findings.append(
            Finding.listing("station-column", before, named(rows.sites, unreliable), after)
        )
    for name in names:
        rows.blank(name, bad | unreliable[rows["station"]])
    return findings


def _bounded(rows: Rows, name: str, doubtful_lat: _Mask) -> Bounded:
    low: Any
    high: Any
    low, high = STATION_COLUMNS[name].limits
    daylight: Any = np.nan
    if name in ("rs", "sunshine"):
        lat, day = np.where(doubtful_lat[rows["station"]], np.nan, rows.lat()), rows.day_of_year()
        if name == "rs":
            ra = extraterrestrial_radiation(lat=lat, day=day)
            low, high = np.where(ra > 5, DARKEST_DAY * ra, low), np.fmin(ra + EXTRA_RADIATION, high)
        else:
            daylight = daylight_hours(lat=lat, day=day)
            high = np.fmin(daylight + EXTRA_SUNSHINE, high)
    elif name == "u2":
        high = np.where(rows["step"] == DAILY, high, WINDIEST_MONTH)
    by_month = any(unit.per == "month" for unit in STATION_COLUMNS[name].units)
    return Bounded(rows[name], low, high, rows.month_days() if by_month else np.nan, daylight)


def _sunshine_to_hours(rows: Rows) -> None:
    """Sunshine as a share of the day had to wait for the latitude."""
    headers = dict(_headers_per(rows, "daylight"))
    if not headers:
        return
    is_share = np.isin(rows["source"], list(headers))
    daylight = daylight_hours(lat=rows.lat(), day=rows.day_of_year())
    rows.columns["sunshine"] = rows["sunshine"] * np.where(is_share, daylight, 1)


def _headers_per(rows: Rows, per: str) -> Iterator[tuple[int, str]]:
    for source, table in enumerate(rows.tables):
        for reading in table.columns.values():
            if reading.variable in WEATHER and _unit_of(reading).per == per:
                yield source, reading.header


def _unit_of(reading: ColumnReading) -> Unit:
    return next(u for u in STATION_COLUMNS[reading.variable].units if u.name == reading.unit)
