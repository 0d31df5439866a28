"""A stored ET0 is no better than the inputs that it was worked out from."""

from collections.abc import Mapping

import numpy as np

from etmap.arrays import Array, Indices, Mask, first_known
from etmap.physics import radiation
from etmap.physics.reference import penman_monteith
from etmap.records.rows import Rows
from etmap.weather.humidity import ROUTES, vapour_pressure

# The ways to each input of ET0, best first.
_INPUTS: list[list[tuple[str, ...]]] = [
    [("tmax", "tmin")],
    list(ROUTES),
    [("u2",)],
    [("rs",), ("sunshine",)],
]
_LOST_INPUT = "an input of ET0 is set aside"  # a column of the rows
_SAME_SHARE, _SAME_MM = 0.1, 0.2  # by which two programs' Penman-Monteith may differ


def mark_lost_input(rows: Rows, name: str, wrong: Mask | Indices) -> None:
    """Note the rows in which a variable is set aside, unless a better one made it needless."""
    if "et0" not in rows:
        return
    lost = np.zeros(len(rows), bool)
    lost[wrong] = True
    for routes in _INPUTS:
        if not any(name in route for route in routes):
            continue
        for route in routes:
            if name in route:
                break
            if all(other in rows for other in route):
                lost &= np.isnan(sum(rows[other] for other in route))
        rows.columns[_LOST_INPUT] = lost | rows.columns.get(_LOST_INPUT, False)


def spoilt_et0(rows: Rows, false_rows: Mapping[tuple[str, str], Indices]) -> Indices:
    """The rows that lose an input, unless their stored ET0 was clearly not made from it.

    `false_rows` is by variable and kind of fault. Their values must not have been blanked yet.
    """
    for (name, _), wrong in false_rows.items():
        mark_lost_input(rows, name, wrong)
    if _LOST_INPUT not in rows:
        return np.zeros(0, np.intp)
    at = np.flatnonzero(rows[_LOST_INPUT])
    as_given = _from_inputs(rows, at)
    differs = np.abs(rows["et0"][at] - as_given) > _SAME_SHARE * np.abs(as_given) + _SAME_MM
    return np.asarray(at[~differs])


def _from_inputs(rows: Rows, at: Indices) -> Array:
    """Some rows' ET0, and NaN where they lack an input."""

    def given(name: str) -> Array:
        return rows[name][at] if name in rows else np.full(len(at), np.nan)

    lat, day = rows.lat(at), rows.day_of_year(at)
    ra = radiation.extraterrestrial_radiation(lat=lat, day=day)
    daylight = radiation.daylight_hours(lat=lat, day=day)
    sunny = radiation.radiation_from_sunshine(sunshine=given("sunshine"), daylight=daylight, ra=ra)
    return penman_monteith(
        tmax=given("tmax"),
        tmin=given("tmin"),
        ea=vapour_pressure(given),
        u2=given("u2"),
        rs=first_known(given("rs"), sunny),
        ra=ra,
        elevation=np.nan_to_num(rows.sites["elevation"].to_numpy(float))[rows["station"][at]],
    )
