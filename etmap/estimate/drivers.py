"""Humidity, wind and radiation on the scales on which they are learned.

The model estimates these three drivers and leaves ET0 to Penman-Monteith, so whichever of them a
station has measured simply takes the place of its estimate. They lie along an array's last axis:
ea/es, the square root of u2, and about Rs/Ra.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from etmap.arrays import Array, Values, first_known
from etmap.physics import air, radiation, reference
from etmap.weather.arrays import Weather

NAMES = ("humidity", "wind", "radiation")
WIND = NAMES.index("wind")
_LOWEST, _HIGHEST = np.array([0.03, 0.3, 0.1]), np.array([1.0, 3.5, 0.85])
# One typical step towards more ET0 (drier, windier, sunnier), by how much each varies unforeseen.
TYPICAL_STEP = np.array([-0.04, 0.2, 0.025])
_FARTHEST_STEPS = 12.0


def drivers_of(weather: Weather) -> Array:
    """The drivers that were measured, and NaN for the others."""
    saturated = air.mean_saturation_pressure(tmax=weather.tmax, tmin=weather.tmin)
    # The added terms give polar night a middling value in place of 0/0.
    clearness = (weather.rs + 0.5) / (weather.ra + 1)
    return stacked([weather.ea / saturated, np.sqrt(weather.u2), clearness])


def stacked(parts: Sequence[Array]) -> Array:
    """Along a new last axis. Each part stays in one piece in memory, which is much quicker."""
    return np.moveaxis(np.stack(parts), 0, -1)


def completed(weather: Weather, drivers: Array) -> Weather:
    """The weather with what it lacks taken from `drivers`, held to what is possible."""
    humidity, wind, clearness = (
        np.clip(drivers[..., number], float(_LOWEST[number]), float(_HIGHEST[number]))
        for number in range(len(NAMES))
    )
    saturated = air.mean_saturation_pressure(tmax=weather.tmax, tmin=weather.tmin)
    return filled(
        weather, ea=humidity * saturated, u2=wind**2, rs=clearness * (weather.ra + 1) - 0.5
    )


def filled(weather: Weather, *, ea: Array, u2: Values, rs: Array) -> Weather:
    """The weather with its gaps filled; a filled-in Rs never passes that of a clear sky."""
    clear_sky = radiation.clear_sky_radiation(ra=weather.ra, elevation=weather.elevation)
    return replace(
        weather,
        ea=first_known(weather.ea, ea),
        u2=first_known(weather.u2, u2),
        rs=first_known(weather.rs, np.minimum(np.maximum(rs, 0), clear_sky)),
    )


def with_stand_ins(weather: Weather) -> Weather:
    """The weather with FAO-56's stand-ins for what it lacks (eqs. 48 and 50, and 2 m/s)."""
    return filled(
        weather,
        ea=air.saturation_pressure(weather.tmin),
        u2=reference.DEFAULT_WIND,
        rs=radiation.radiation_from_temperature(
            tmax=weather.tmax, tmin=weather.tmin, ra=weather.ra
        ),
    )


def et0_from(weather: Weather, drivers: Array) -> Array:
    """Penman-Monteith on the completed weather."""
    return completed(weather, drivers).penman_monteith()


def matching(weather: Weather, et0: Array, *, start: Array) -> Array:
    """The measured drivers, with the others moved from `start` until they give `et0`.

    This lets records that state ET0, but not all that went into it, train a model too.
    """
    measured = drivers_of(weather)
    if not (np.isnan(measured).any(axis=-1) & ~np.isnan(et0)).any():
        return measured
    steps, stride = np.zeros_like(et0), _FARTHEST_STEPS
    for _ in range(24):
        stride /= 2
        short = et0 - et0_from(weather, start + steps[..., None] * TYPICAL_STEP)
        steps = steps + stride * np.sign(short)
    return first_known(
        measured, np.clip(start + steps[..., None] * TYPICAL_STEP, _LOWEST, _HIGHEST)
    )


def bare_year(weather: Weather) -> Weather:
    """Temperatures by station and month. A station's one height saves a pressure for each month."""
    return replace(weather.temperatures_only(), elevation=weather.elevation[:, :1])


def sensitivities(weather: Weather, drivers: Array) -> Array:
    """How a mean year's ET0 changes with each driver, in mm/day for each unit of it."""
    bare, slopes = bare_year(weather), []
    for number, step in enumerate(TYPICAL_STEP.tolist()):
        rise = et0_from(bare, nudged(drivers, number, step))
        rise -= et0_from(bare, nudged(drivers, number, -step))
        slopes.append(rise / (2 * step))
    return stacked(slopes)


def nudged(drivers: Array, number: int, step: float) -> Array:
    """A copy with one of the drivers moved."""
    moved = drivers.copy(order="K")
    moved[..., number] += step
    return moved
