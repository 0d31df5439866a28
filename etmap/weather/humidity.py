"""Vapour pressure from whichever kind of humidity a station or a grid has."""

from collections.abc import Callable, Collection

import numpy as np

from etmap.arrays import Array, first_known
from etmap.physics import air
from etmap.variables import WEATHER

Reader = Callable[[str], Array]  # gives a variable by its name, with NaN where it is missing


def _percent(values: Reader, name: str) -> Array:
    return np.minimum(values(name), 100)  # sensors read a little over saturation


def _as_given(values: Reader) -> Array:
    return values("ea")


def _from_dew_point(values: Reader) -> Array:
    return air.saturation_pressure(values("tdew"))


def _from_rh_extremes(values: Reader) -> Array:
    return air.vapour_pressure_from_rh_extremes(
        tmax=values("tmax"),
        tmin=values("tmin"),
        rh_max=_percent(values, "rh_max"),
        rh_min=_percent(values, "rh_min"),
    )


def _from_specific_humidity(values: Reader) -> Array:
    pressure = air.air_pressure(values("elevation"))
    humidity = values("specific_humidity")
    return air.vapour_pressure_from_specific_humidity(humidity, pressure=pressure)


def _from_rh_max(values: Reader) -> Array:
    return air.vapour_pressure_from_rh_max(tmin=values("tmin"), rh_max=_percent(values, "rh_max"))


def _from_daily_rh(values: Reader) -> Array:
    return air.vapour_pressure_from_daily_rh(
        tmax=values("tmax"), tmin=values("tmin"), rh=_percent(values, "rh")
    )


def _from_rh_mean(values: Reader) -> Array:
    return air.vapour_pressure_from_rh_mean(
        tmax=values("tmax"), tmin=values("tmin"), rh=_percent(values, "rh")
    )


def _from_deficit(values: Reader) -> Array:
    saturated = air.mean_saturation_pressure(tmax=values("tmax"), tmin=values("tmin"))
    return np.maximum(saturated - values("vpd"), 0)


# The kinds of humidity that each route needs, best first. FAO-56 sets the order of those it has.
ROUTES: dict[tuple[str, ...], Callable[[Reader], Array]] = {
    ("ea",): _as_given,
    ("tdew",): _from_dew_point,  # eq. 14
    ("rh_max", "rh_min"): _from_rh_extremes,  # eq. 17
    ("specific_humidity",): _from_specific_humidity,
    ("rh_max",): _from_rh_max,  # eq. 18
    ("rh",): _from_daily_rh,
    ("vpd",): _from_deficit,
}
# Eq. 19 is for the average of RHmax and RHmin. Given a mean over the day, it makes air too moist.
_ROUTES_BY_RH_MEAN = {"asce": ROUTES, "fao56": ROUTES | {("rh",): _from_rh_mean}}


def routes_among(variables: Collection[str]) -> list[tuple[str, ...]]:
    """The routes that some variables allow, best first."""
    return [kinds for kinds in ROUTES if all(name in variables for name in kinds)]


def vapour_pressure(
    values: Reader, variables: Collection[str] = WEATHER, *, rh_mean: str = "asce"
) -> Array:
    """Work out each value's vapour pressure by the best route that it has.

    Parameters
    ----------
    values
        Gives a variable by its name, in etmap's units, with NaN where it is missing. It is asked
        for `tmax`, `tmin` and the kinds of humidity, and for `elevation` with specific humidity.
    variables
        The variables that `values` can give. They must allow at least one route.
    rh_mean
        How `rh` is read: `asce` for RH × e°(Tmean), or `fao56` for eq. 19.

    Returns
    -------
    The vapour pressure in kPa, in the shape of the variables, and NaN where no route gives one.
    """
    best, *others = routes_among(variables)
    routes = _ROUTES_BY_RH_MEAN[rh_mean]
    ea = routes[best](values)
    for kinds in others:
        lacking = np.isnan(ea)
        if not lacking.any():
            break
        if (lacking & ~np.isnan(values(kinds[-1]))).any():
            ea = first_known(ea, routes[kinds](values))
    return ea
