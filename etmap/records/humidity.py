"""Vapour pressure from whichever kind of humidity a record holds."""

from collections.abc import Callable

import numpy as np

from etmap.arrays import Array
from etmap.physics import air


def vapour_pressure(values: Callable[[str], Array]) -> Array:
    """In kPa, by FAO-56's routes in its order of preference: eqs. 14, 17, 18 and 19.

    `values` gives a variable by its name, with NaN where it is missing.
    """
    tmax, tmin, ea = values("tmax"), values("tmin"), values("ea")

    def humidity(name: str) -> Array:
        return np.minimum(values(name), 100)  # sensors read a little over saturation

    routes: tuple[tuple[str, Callable[[], Array]], ...] = (
        ("tdew", lambda: air.saturation_pressure(values("tdew"))),
        (
            "rh_min",
            lambda: air.vapour_pressure_from_rh_extremes(
                tmax=tmax, tmin=tmin, rh_max=humidity("rh_max"), rh_min=humidity("rh_min")
            ),
        ),
        ("rh_max", lambda: air.vapour_pressure_from_rh_max(tmin=tmin, rh_max=humidity("rh_max"))),
        ("rh", lambda: air.vapour_pressure_from_rh_mean(tmax=tmax, tmin=tmin, rh=humidity("rh"))),
    )
    for needed, route in routes:
        if (np.isnan(ea) & ~np.isnan(values(needed))).any():
            ea = np.where(np.isnan(ea), route(), ea)
    return ea
