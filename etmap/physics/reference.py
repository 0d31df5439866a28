"""Grass-reference evapotranspiration in mm/day, never negative. A missing input gives NaN."""

import numpy as np

from etmap.arrays import Array, Values
from etmap.physics import air, radiation
from etmap.physics.labels import keeps_labels
from etmap.physics.precision import in_blocks, reals

MM_PER_MJ = 0.408  # water evaporated by 1 MJ/m² (FAO-56 eq. 20)
DEFAULT_WIND = 2.0  # m/s, the book's stand-in where none is measured


@keeps_labels
def penman_monteith(
    *,
    tmax: Values,
    tmin: Values,
    ea: Values,
    u2: Values,
    rs: Values,
    ra: Values,
    elevation: Values,
    soil_heat: Values = 0.0,
) -> Array:
    """FAO Penman-Monteith ET0 (FAO-56 eq. 6), which for days is also ASCE's short reference.

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    ea : array_like
        Actual vapour pressure in kPa.
    u2 : array_like
        Wind speed at 2 m in m/s.
    rs : array_like
        Incoming solar radiation in MJ/m²/day.
    ra : array_like
        Extraterrestrial radiation in MJ/m²/day.
    elevation : array_like
        Height above sea level in m.
    soil_heat : array_like
        Soil heat flux in MJ/m²/day, which is 0 for a day.

    Returns
    -------
    ndarray
        ET0 in mm/day, in the shape to which the inputs broadcast.
    """
    # The pressure's power is taken once for each place, and not again for each day.
    gamma = air.psychrometric_constant(air.air_pressure(elevation))
    return in_blocks(_penman_monteith, tmax, tmin, ea, u2, rs, ra, elevation, soil_heat, gamma)


def _penman_monteith(*inputs: Array) -> Array:
    tmax, tmin, ea, u2, rs, ra, elevation, soil_heat, gamma = inputs
    tmean = (tmax + tmin) / 2
    slope = air.saturation_slope(tmean)
    rso = radiation.clear_sky_radiation(ra=ra, elevation=elevation)
    energy = radiation.net_radiation(tmax=tmax, tmin=tmin, ea=ea, rs=rs, rso=rso) - soil_heat
    deficit = np.maximum(air.mean_saturation_pressure(tmax=tmax, tmin=tmin) - ea, 0)
    supply = MM_PER_MJ * slope * energy + gamma * 900 / (tmean + 273) * u2 * deficit
    return reals(np.maximum(supply / (slope + gamma * (1 + 0.34 * u2)), 0))


@keeps_labels
def hargreaves(*, tmax: Values, tmin: Values, ra: Values) -> Array:
    """Hargreaves ET0 from temperatures alone (FAO-56 eq. 52).

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    ra : array_like
        Extraterrestrial radiation in MJ/m²/day.

    Returns
    -------
    ndarray
        ET0 in mm/day, in the shape to which the inputs broadcast.
    """
    warmth = (reals(tmax) + tmin) / 2 + 17.8
    et0 = 0.0023 * warmth * radiation.root_range(tmax=tmax, tmin=tmin) * MM_PER_MJ * ra
    return reals(np.maximum(et0, 0))


@keeps_labels
def pmt(
    *,
    tmax: Values,
    tmin: Values,
    ra: Values,
    elevation: Values,
    soil_heat: Values = 0.0,
    u2: Values = DEFAULT_WIND,
) -> Array:
    """Penman-Monteith with the book's stand-ins for missing data (FAO-56 eqs. 48 and 50).

    The dew point is taken to be `tmin`, and radiation follows from the temperature range.

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    ra : array_like
        Extraterrestrial radiation in MJ/m²/day.
    elevation : array_like
        Height above sea level in m.
    soil_heat : array_like
        Soil heat flux in MJ/m²/day, which is 0 for a day.
    u2 : array_like
        Wind speed at 2 m in m/s.

    Returns
    -------
    ndarray
        ET0 in mm/day, in the shape to which the inputs broadcast.
    """
    rs = np.minimum(
        radiation.radiation_from_temperature(tmax=tmax, tmin=tmin, ra=ra),
        radiation.clear_sky_radiation(ra=ra, elevation=elevation),
    )
    ea = air.saturation_pressure(tmin)
    return penman_monteith(
        tmax=tmax, tmin=tmin, ea=ea, u2=u2, rs=rs, ra=ra, elevation=elevation, soil_heat=soil_heat
    )
