"""Radiation and soil heat (FAO-56 chapter 3), in MJ/m²/day. Latitudes are in degrees."""

import numpy as np

from etmap.arrays import Array, Values
from etmap.physics.precision import reals

SOLAR_CONSTANT = 0.0820  # MJ/m²/minute
STEFAN_BOLTZMANN = 4.903e-9  # MJ/K⁴/m²/day
GRASS_ALBEDO = 0.23
# With no sun, Rs/Rso says nothing of cloud; this is mid-way in the book's night-time range.
POLAR_NIGHT_CLEARNESS = 0.6


def inverse_sun_distance(day: Values) -> Array:
    """Inverse relative distance from Earth to Sun on a day of the year (FAO-56 eq. 23)."""
    return 1 + 0.033 * np.cos(2 * np.pi * reals(day) / 365)


def declination(day: Values) -> Array:
    """Solar declination in radians (FAO-56 eq. 24)."""
    return 0.409 * np.sin(2 * np.pi * reals(day) / 365 - 1.39)


def sunset_angle(*, lat: Values, day: Values) -> Array:
    """Sunset hour angle in radians (FAO-56 eq. 25): 0 in polar night and π in polar day."""
    cosine = -np.tan(np.radians(reals(lat))) * np.tan(declination(day))
    return reals(np.arccos(np.clip(cosine, -1, 1)))


def extraterrestrial_radiation(*, lat: Values, day: Values) -> Array:
    """Radiation at the top of the atmosphere, Ra (FAO-56 eq. 21)."""
    phi, delta, omega = np.radians(reals(lat)), declination(day), sunset_angle(lat=lat, day=day)
    exposure = omega * np.sin(phi) * np.sin(delta) + np.cos(phi) * np.cos(delta) * np.sin(omega)
    return reals(24 * 60 / np.pi * SOLAR_CONSTANT * inverse_sun_distance(day) * exposure)


def daylight_hours(*, lat: Values, day: Values) -> Array:
    """Hours from sunrise to sunset, N (FAO-56 eq. 34)."""
    return 24 / np.pi * sunset_angle(lat=lat, day=day)


def radiation_from_sunshine(*, sunshine: Values, daylight: Values, ra: Values) -> Array:
    """Solar radiation from hours of sunshine, by Ångström's 0.25 and 0.50 (FAO-56 eq. 35)."""
    sunny_share = np.minimum(reals(sunshine) / np.maximum(daylight, 1e-9), 1)
    return reals((0.25 + 0.50 * sunny_share) * ra)


def radiation_from_temperature(
    *, tmax: Values, tmin: Values, ra: Values, krs: Values = 0.16
) -> Array:
    """Solar radiation from the temperature range; `krs` is 0.19 on coasts (FAO-56 eq. 50)."""
    return reals(krs * root_range(tmax=tmax, tmin=tmin) * ra)


def radiation_on_islands(ra: Values) -> Array:
    """Monthly solar radiation on a low island under 20 km wide (FAO-56 eq. 51)."""
    return reals(np.maximum(0.7 * reals(ra) - 4, 0))


def root_range(*, tmax: Values, tmin: Values) -> Array:
    """Square root of the temperature range, and NaN where `tmax` is below `tmin`."""
    spread = reals(tmax) - tmin
    return reals(np.sqrt(np.where(spread >= 0, spread, np.nan)))


def clear_sky_radiation(*, ra: Values, elevation: Values) -> Array:
    """Solar radiation under a clear sky, Rso (FAO-56 eq. 37)."""
    return (0.75 + 2e-5 * reals(elevation)) * ra


def net_shortwave(rs: Values) -> Array:
    """Solar radiation that reference grass absorbs, Rns (FAO-56 eq. 38)."""
    return (1 - GRASS_ALBEDO) * reals(rs)


def net_longwave(*, tmax: Values, tmin: Values, ea: Values, rs: Values, rso: Values) -> Array:
    """Net outgoing long-wave radiation, Rnl, with Rs/Rso held to 0.3-1 (FAO-56 eq. 39)."""
    if (dark := reals(rso) <= 0).any():
        rs, rso = np.where(dark, POLAR_NIGHT_CLEARNESS, rs), np.where(dark, 1, rso)
    clearness = np.clip(reals(rs) / rso, 0.3, 1)
    # Squaring twice is many times faster than a fourth power.
    warmest, coldest = np.square(reals(tmax) + 273.16), np.square(reals(tmin) + 273.16)
    emitted = STEFAN_BOLTZMANN / 2 * (warmest * warmest + coldest * coldest)
    return reals(emitted * (0.34 - 0.14 * np.sqrt(ea)) * (1.35 * clearness - 0.35))


def net_radiation(*, tmax: Values, tmin: Values, ea: Values, rs: Values, rso: Values) -> Array:
    """Net radiation at the grass, Rn (FAO-56 eq. 40)."""
    return net_shortwave(rs) - net_longwave(tmax=tmax, tmin=tmin, ea=ea, rs=rs, rso=rso)


def monthly_soil_heat(*, previous: Values, current: Values, following: Values) -> Array:
    """Soil heat flux G from three months' mean temperatures (FAO-56 eqs. 43 and 44).

    With one neighbour NaN the other gives a one-sided difference; with both, G is 0.
    """
    before, after = reals(current) - previous, reals(following) - current
    centred = 0.07 * (reals(following) - previous)
    one_sided = 0.14 * np.nan_to_num(np.where(np.isnan(before), after, before))
    return np.where(np.isnan(centred), one_sided, centred)
