"""Wrong units that leave every single value possible, and show only in the whole column."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.errors import Finding, some_of
from etmap.physics.radiation import daylight_hours, extraterrestrial_radiation
from etmap.records.rows import DAILY, Rows
from etmap.records.screening import unit_option
from etmap.variables import STATION_COLUMNS

# A column whose best value stays under this share of what the sun allows is in a larger unit.
# The dullest months on earth get 0.17 of the radiation, but no whole record is that dull.
_FAINT = {"rs": (0.22, "kWh/m²/day"), "sunshine": (0.1, "fraction"), "et0": (0.05, "in/day")}
_MM_PER_MJ = 0.408
USUAL_WIND = (0.2, 8.0)  # m/s at 2 m, as a station's long-term mean
_WARMEST_MIDWINTER = ((25, 35, 45, 60), (45, 27, 18, 12))  # latitudes, and mean tmax there
_Mask = NDArray[np.bool_]


def faint_columns(rows: Rows, doubtful_lat: _Mask) -> Iterator[str]:
    """Messages for radiation in kWh, sunshine as a fraction or ET0 in inches, all undeclared."""
    for name, (share, likely) in _FAINT.items():
        for source, own in _undeclared(rows, name):
            # A few thousand rows tell as much as millions.
            own = own[:: len(own) // 5000 + 1]
            own = own[~doubtful_lat[rows["station"][own]]]
            lat, day, values = rows.lat(own), rows.day_of_year(own), rows[name][own]
            most = extraterrestrial_radiation(lat=lat, day=day)
            sunlit = most > 15
            if name == "sunshine":
                most = daylight_hours(lat=lat, day=day)
            ratio = values[sunlit] / most[sunlit] / (_MM_PER_MJ if name == "et0" else 1)
            days = np.where(rows["step"][own][sunlit] == DAILY, 1, 30).sum()
            if days >= 14 and 0 < ratio.max() < share:
                table, variable = rows.tables[source], STATION_COLUMNS[name]
                reading = table.columns[name]
                yield (
                    f"{table.name}: column {reading.header!r} never passes {values.max():.3g}, "
                    f"which is too low for {variable.meaning} in {variable.unit}. Is it in "
                    f"{likely}? Then add {unit_option(reading, likely)}; if not, "
                    f"{unit_option(reading, variable.unit)}."
                )


def fahrenheit_in_the_cold(rows: Rows, doubtful_lat: _Mask) -> Iterator[str]:
    """Messages for a winter, or an Arctic year, whose °F would pass for a hot summer in °C."""
    for source, own in _undeclared(rows, "tmax"):
        tmax = rows["tmax"][own]
        if tmax.max() <= 38:
            continue
        own = own[:: len(own) // 5000 + 1]
        tmax, lat = rows["tmax"][own], rows.lat(own)
        ra = extraterrestrial_radiation(lat=lat, day=rows.day_of_year(own))
        is_winter = (ra < 22).all() and tmax.mean() > 30 and tmax.max() > 38
        is_arctic = (np.abs(lat) > 60).all() and tmax.max() > 40 and tmax.min() < 10
        if (is_winter or is_arctic) and not doubtful_lat[rows["station"][own]].all():
            table = rows.tables[source]
            yield (
                f"{table.name}: column {table.columns['tmax'].header!r} reaches {tmax.max():.3g}, "
                f"which is too hot for °C at latitude {lat[0]:.3g} in that season. Is it in °F? "
                "Then add --unit temperature=F; if not, --unit temperature=C."
            )


def unusual_levels(rows: Rows) -> list[Finding]:
    """Warn of stations whose means are possible, but more likely a mistake."""
    findings = []

    def report(code: str, means: NDArray[Any], odd: _Mask, message: str) -> None:
        if odd.any():
            listed = some_of(f"{rows.label(at)} {means[at]:.3g}" for at in np.flatnonzero(odd))
            findings.append(Finding(code, message.format(listed)))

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
    return np.where(days >= 28, total / np.maximum(rows.per_station(present), 1), np.nan)


def _undeclared(rows: Rows, name: str) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """For each table in which a variable's unit is assumed, the rows that have a value."""
    edges = np.searchsorted(rows["source"], np.arange(len(rows.tables) + 1))
    for source, table in enumerate(rows.tables):
        if name in table.columns and not table.columns[name].declared:
            start, end = edges[source : source + 2]
            if (own := start + np.flatnonzero(~np.isnan(rows[name][start:end]))).size:
                yield source, own
