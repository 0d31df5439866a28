"""Radiation and soil heat (FAO-56 chapter 3)."""

import numpy as np

from etmap.arrays import Array, Values
from etmap.physics.labels import keeps_labels
from etmap.physics.precision import reals

SOLAR_CONSTANT = 0.0820  # MJ/m²/minute
STEFAN_BOLTZMANN = 4.903e-9  # MJ/K⁴/m²/day
GRASS_ALBEDO = 0.23
# With no sun, Rs/Rso says nothing of cloud; this is mid-way in the book's night-time range.
POLAR_NIGHT_CLEARNESS = 0.6


@keeps_labels
def inverse_sun_distance(day: Values) -> Array:
    """Inverse relative distance from Earth to Sun, dr (FAO-56 eq. 23).

    Parameters
    ----------
    day : array_like
        Day of the year, from 1 on 1 January.

    Returns
    -------
    ndarray
        dr, a ratio near 1, shaped like `day`.
    """
    return 1 + 0.033 * np.cos(2 * np.pi * reals(day) / 365)


@keeps_labels
def declination(day: Values) -> Array:
    """Solar declination, δ (FAO-56 eq. 24).

    Parameters
    ----------
    day : array_like
        Day of the year, from 1 on 1 January.

    Returns
    -------
    ndarray
        δ in radians, shaped like `day`.
    """
    return 0.409 * np.sin(2 * np.pi * reals(day) / 365 - 1.39)


@keeps_labels
def sunset_angle(*, lat: Values, day: Values) -> Array:
    """Sunset hour angle, ωs (FAO-56 eq. 25): 0 in polar night and π in polar day.

    Parameters
    ----------
    lat : array_like
        Latitude in degrees, north positive.
    day : array_like
        Day of the year, from 1 on 1 January.

    Returns
    -------
    ndarray
        ωs in radians, in the shape to which the inputs broadcast.
    """
    cosine = -np.tan(np.radians(reals(lat))) * np.tan(declination(day))
    return reals(np.arccos(np.clip(cosine, -1, 1)))


@keeps_labels
def extraterrestrial_radiation(*, lat: Values, day: Values) -> Array:
    """Radiation at the top of the atmosphere, Ra (FAO-56 eq. 21).

    Parameters
    ----------
    lat : array_like
        Latitude in degrees, north positive.
    day : array_like
        Day of the year, from 1 on 1 January.

    Returns
    -------
    ndarray
        Ra in MJ/m²/day, in the shape to which the inputs broadcast.
    """
    phi, delta, omega = np.radians(reals(lat)), declination(day), sunset_angle(lat=lat, day=day)
    exposure = omega * np.sin(phi) * np.sin(delta) + np.cos(phi) * np.cos(delta) * np.sin(omega)
    return reals(24 * 60 / np.pi * SOLAR_CONSTANT * inverse_sun_distance(day) * exposure)


@keeps_labels
def daylight_hours(*, lat: Values, day: Values) -> Array:
    """Time from sunrise to sunset, N (FAO-56 eq. 34).

    Parameters
    ----------
    lat : array_like
        Latitude in degrees, north positive.
    day : array_like
        Day of the year, from 1 on 1 January.

    Returns
    -------
    ndarray
        N in hours, in the shape to which the inputs broadcast.
    """
    return 24 / np.pi * sunset_angle(lat=lat, day=day)


@keeps_labels
def radiation_from_sunshine(*, sunshine: Values, daylight: Values, ra: Values) -> Array:
    """Solar radiation from sunshine, by Ångström's 0.25 and 0.50 (FAO-56 eq. 35).

    Parameters
    ----------
    sunshine : array_like
        Bright sunshine in hours a day.
    daylight : array_like
        Day length in hours.
    ra : array_like
        Extraterrestrial radiation in MJ/m²/day.

    Returns
    -------
    ndarray
        Solar radiation in MJ/m²/day, in the shape to which the inputs broadcast.
    """
    sunny_share = np.minimum(reals(sunshine) / np.maximum(daylight, 1e-9), 1)
    return reals((0.25 + 0.50 * sunny_share) * ra)


@keeps_labels
def radiation_from_temperature(
    *, tmax: Values, tmin: Values, ra: Values, krs: Values = 0.16
) -> Array:
    """Solar radiation from the temperature range (FAO-56 eq. 50).

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    ra : array_like
        Extraterrestrial radiation in MJ/m²/day.
    krs : array_like
        Adjustment coefficient per √°C: 0.16 inland and 0.19 on coasts.

    Returns
    -------
    ndarray
        Solar radiation in MJ/m²/day, in the shape to which the inputs broadcast.
    """
    return reals(krs * root_range(tmax=tmax, tmin=tmin) * ra)


@keeps_labels
def radiation_on_islands(ra: Values) -> Array:
    """Monthly solar radiation on a low island under 20 km wide (FAO-56 eq. 51).

    Parameters
    ----------
    ra : array_like
        Extraterrestrial radiation in MJ/m²/day.

    Returns
    -------
    ndarray
        Solar radiation in MJ/m²/day, shaped like `ra`.
    """
    return reals(np.maximum(0.7 * reals(ra) - 4, 0))


@keeps_labels
def root_range(*, tmax: Values, tmin: Values) -> Array:
    """Square root of the temperature range, as in FAO-56 eqs. 50 and 52.

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.

    Returns
    -------
    ndarray
        √°C, and NaN where `tmax` is below `tmin`, in the shape to which the inputs broadcast.
    """
    spread = reals(tmax) - tmin
    return reals(np.sqrt(np.where(spread >= 0, spread, np.nan)))


@keeps_labels
def clear_sky_radiation(*, ra: Values, elevation: Values) -> Array:
    """Solar radiation under a clear sky, Rso (FAO-56 eq. 37).

    Parameters
    ----------
    ra : array_like
        Extraterrestrial radiation in MJ/m²/day.
    elevation : array_like
        Height above sea level in m.

    Returns
    -------
    ndarray
        Rso in MJ/m²/day, in the shape to which the inputs broadcast.
    """
    return (0.75 + 2e-5 * reals(elevation)) * ra


@keeps_labels
def net_shortwave(rs: Values) -> Array:
    """Solar radiation that reference grass absorbs, Rns (FAO-56 eq. 38).

    Parameters
    ----------
    rs : array_like
        Incoming solar radiation in MJ/m²/day.

    Returns
    -------
    ndarray
        Rns in MJ/m²/day, shaped like `rs`.
    """
    return (1 - GRASS_ALBEDO) * reals(rs)


@keeps_labels
def net_longwave(*, tmax: Values, tmin: Values, ea: Values, rs: Values, rso: Values) -> Array:
    """Net outgoing long-wave radiation, Rnl, with Rs/Rso held to 0.3-1 (FAO-56 eq. 39).

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    ea : array_like
        Actual vapour pressure in kPa.
    rs : array_like
        Incoming solar radiation in MJ/m²/day.
    rso : array_like
        Clear-sky solar radiation in MJ/m²/day.

    Returns
    -------
    ndarray
        Rnl in MJ/m²/day, in the shape to which the inputs broadcast.
    """
    dark = reals(rso) <= 0
    if dark.any():
        rs, rso = np.where(dark, POLAR_NIGHT_CLEARNESS, rs), np.where(dark, 1, rso)
    clearness = np.clip(reals(rs) / rso, 0.3, 1)
    # Squaring twice is many times faster than a fourth power.
    warmest, coldest = np.square(reals(tmax) + 273.16), np.square(reals(tmin) + 273.16)
    emitted = STEFAN_BOLTZMANN / 2 * (warmest * warmest + coldest * coldest)
    return reals(emitted * (0.34 - 0.14 * np.sqrt(ea)) * (1.35 * clearness - 0.35))


@keeps_labels
def net_radiation(*, tmax: Values, tmin: Values, ea: Values, rs: Values, rso: Values) -> Array:
    """Net radiation at the grass, Rn (FAO-56 eq. 40).

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    ea : array_like
        Actual vapour pressure in kPa.
    rs : array_like
        Incoming solar radiation in MJ/m²/day.
    rso : array_like
        Clear-sky solar radiation in MJ/m²/day.

    Returns
    -------
    ndarray
        Rn in MJ/m²/day, in the shape to which the inputs broadcast.
    """
    return net_shortwave(rs) - net_longwave(tmax=tmax, tmin=tmin, ea=ea, rs=rs, rso=rso)


@keeps_labels
def monthly_soil_heat(*, previous: Values, current: Values, following: Values) -> Array:
    """A month's soil heat flux, G (FAO-56 eqs. 43 and 44).

    With one neighbour NaN the other gives a one-sided difference; with both, G is 0.

    Parameters
    ----------
    previous : array_like
        Mean air temperature of the month before in °C, or NaN.
    current : array_like
        Mean air temperature of the month in °C.
    following : array_like
        Mean air temperature of the month after in °C, or NaN.

    Returns
    -------
    ndarray
        G in MJ/m²/day, in the shape to which the inputs broadcast.
    """
    before, after = reals(current) - previous, reals(following) - current
    centred = 0.07 * (reals(following) - previous)
    one_sided = 0.14 * np.nan_to_num(np.where(np.isnan(before), after, before))
    return np.where(np.isnan(centred), one_sided, centred)
