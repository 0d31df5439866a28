"""Values that cannot be weather, alone or beside each other."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.messages import counted, option
from etmap.physics.air import saturation_pressure
from etmap.physics.radiation import daylight_hours, extraterrestrial_radiation
from etmap.records.checks.expected import RADIATION, Expected
from etmap.records.checks.naming import named
from etmap.records.checks.units import columns_of
from etmap.records.rows import DAILY, Rows, refuse_monthly_units_on_days
from etmap.settings.reading import ReadOptions
from etmap.tables.bounds import SUSPICIOUS_SHARE, Bounded, set_aside, wrong_column
from etmap.tables.headers import ColumnReading
from etmap.variables import STATION_COLUMNS, WEATHER, Unit

# Twilight and refraction add a little to what geometry allows.
EXTRA_RADIATION, EXTRA_SUNSHINE = 1.5, 1.0
DARKEST_DAY = 0.005  # of the radiation above the atmosphere; less is a dead sensor
WINDIEST_MONTH = 20.0  # m/s
FAILING_DAYS = 3  # in a month
_Mask = NDArray[np.bool_]


def screen_values(rows: Rows, climate: Expected, options: ReadOptions) -> list[Finding]:
    """Set impossible values aside, and refuse columns in a wrong unit.

    The rows must still be in the order of their tables.
    """
    refuse_monthly_units_on_days(rows, dict(_headers_per(rows, "month")))
    _sunshine_to_hours(rows)
    problems: list[str] = []
    impossible, findings = {}, []
    for name in filter(rows.__contains__, WEATHER):
        data = _bounded(rows, name, climate)
        impossible[name] = data.impossible
        for column in columns_of(rows, name, data, climate):
            variable = STATION_COLUMNS[column.reading.variable]
            question = None if options.no_screening else column.question()
            if name == "rain":  # which must not stop a run that needs only ET0
                findings += column.set_aside(question)
                continue
            refusal = wrong_column(
                column.table, variable, column.reading, column.data, column.misfit
            )
            problems += filter(None, [refusal or question])
    if problems:
        raise InputError("\n".join(problems[:8]))
    for name, bad in impossible.items():
        if bad.any():
            first = int(np.argmax(bad))
            problem = f"{name} {rows[name][first]:.6g} {STATION_COLUMNS[name].unit} is impossible"
            problem += " there at that season" if name in RADIATION else ""
            findings += _set_aside(
                rows, [name], bad, "impossible-value", problem, "", strict=options.strict
            )
    if "rs" in rows and not options.no_screening:
        findings += _failing_pyranometers(rows, impossible["rs"])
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


def _failing_pyranometers(rows: Rows, impossible: _Mask) -> list[Finding]:
    """Blank months with several impossible days: such a sensor is wrong on the other days too."""
    if impossible.sum() < FAILING_DAYS:
        return []
    month = (rows["station"].astype(np.int64) * 2400 + rows["year"]) * 13 + rows["month"]
    months, days = np.unique(month[impossible], return_counts=True)
    rest = np.isin(month, months[days >= FAILING_DAYS]) & ~np.isnan(rows["rs"])
    if not rest.any():
        return []
    rows.blank("rs", rest)
    counts = rows.per_station(rest)
    listed = named(rows.sites, counts > 0, lambda at: f" ({counted(int(counts[at]), 'value')})")
    before = "Set aside the rest of rs in months in which it is impossible on several days: "
    return [Finding.listing("failing-sensor", before, listed)]


def _bounded(rows: Rows, name: str, climate: Expected) -> Bounded:
    low: Any
    high: Any
    low, high = STATION_COLUMNS[name].limits
    daylight: Any = np.nan
    if name in RADIATION:
        # The sun sets no bounds at stations whose latitude is in doubt.
        lat, day = climate.lat[rows["station"]], rows.day_of_year()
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
