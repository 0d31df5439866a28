"""Potential evapotranspiration by hydrologists' formulas, in mm/day and never negative.

None of them is grass-reference ET0, so FAO-56's crop coefficients do not apply to them. The mean
temperature is that of `tmax` and `tmin`. A missing input gives NaN.
"""

import numpy as np

from etmap.arrays import Array, Values
from etmap.physics import air, radiation
from etmap.physics.labels import keeps_labels
from etmap.physics.precision import reals

PRIESTLEY_TAYLOR_ALPHA = 1.26  # Priestley and Taylor (1972), for a wide wet surface
MAKKINK_COEFFICIENT = 0.65  # de Bruin (1987), as the Dutch weather service uses it


@keeps_labels
def priestley_taylor(
    *,
    tmax: Values,
    tmin: Values,
    ea: Values,
    rs: Values,
    ra: Values,
    elevation: Values,
    soil_heat: Values = 0.0,
) -> Array:
    """Priestley and Taylor (1972), with FAO-56's net radiation at an albedo of 0.23.

    Parameters
    ----------
    tmax, tmin : array_like
        Daily maximum and minimum air temperature in °C.
    ea : array_like
        Actual vapour pressure in kPa.
    rs, ra : array_like
        Incoming solar and extraterrestrial radiation in MJ/m²/day.
    elevation : array_like
        Height above sea level in m.
    soil_heat : array_like
        Soil heat flux in MJ/m²/day, which is 0 for a day.

    Returns
    -------
    ndarray
        In mm/day, in the shape to which the inputs broadcast.
    """
    rso = radiation.clear_sky_radiation(ra=ra, elevation=elevation)
    energy = radiation.net_radiation(tmax=tmax, tmin=tmin, ea=ea, rs=rs, rso=rso) - soil_heat
    return PRIESTLEY_TAYLOR_ALPHA * _equilibrium(energy, _mean(tmax, tmin), elevation)


@keeps_labels
def makkink(*, tmax: Values, tmin: Values, rs: Values, elevation: Values) -> Array:
    """Makkink's formula in the form of de Bruin (1987).

    Parameters
    ----------
    tmax, tmin : array_like
        Daily maximum and minimum air temperature in °C.
    rs : array_like
        Incoming solar radiation in MJ/m²/day.
    elevation : array_like
        Height above sea level in m.

    Returns
    -------
    ndarray
        In mm/day, in the shape to which the inputs broadcast.
    """
    return MAKKINK_COEFFICIENT * _equilibrium(rs, _mean(tmax, tmin), elevation)


@keeps_labels
def oudin(*, tmax: Values, tmin: Values, ra: Values) -> Array:
    """The formula of Oudin and others (2005) for rainfall-runoff models. It is 0 below -5 °C.

    Parameters
    ----------
    tmax, tmin : array_like
        Daily maximum and minimum air temperature in °C.
    ra : array_like
        Extraterrestrial radiation in MJ/m²/day.

    Returns
    -------
    ndarray
        In mm/day, in the shape to which the inputs broadcast.
    """
    tmean = _mean(tmax, tmin)
    return reals(ra / _latent_heat(tmean) * np.maximum(tmean + 5, 0) / 100)


@keeps_labels
def thornthwaite(*, tmax: Values, tmin: Values, daylight: Values, heat_index: Values) -> Array:
    """Thornthwaite's (1948) power law, at every temperature above 0 °C.

    Parameters
    ----------
    tmax, tmin : array_like
        Daily maximum and minimum air temperature in °C. The formula is meant for monthly means.
    daylight : array_like
        Length of the day in hours.
    heat_index : array_like
        The place's `annual_heat_index`. Where it is 0, so is the result.

    Returns
    -------
    ndarray
        In mm/day, in the shape to which the inputs broadcast.
    """
    index = reals(heat_index)
    exponent = 6.75e-7 * index**3 - 7.71e-5 * index**2 + 1.792e-2 * index + 0.49239
    warmth = 10 * np.maximum(_mean(tmax, tmin), 0) / np.where(index == 0, np.inf, index)
    return reals(16 * warmth**exponent / 30 * daylight / 12)  # 16 mm in 30 days of 12 hours


def annual_heat_index(tmean: Values, *, axis: int = 0) -> Array:
    """Thornthwaite's heat index.

    Parameters
    ----------
    tmean : array_like
        Mean temperature in °C of the twelve months of a mean year, which lie along `axis`.

    Returns
    -------
    ndarray
        The index, in the shape of `tmean` without that axis.
    """
    return reals(((np.maximum(reals(tmean), 0) / 5) ** 1.514).sum(axis=axis))


def _mean(tmax: Values, tmin: Values) -> Array:
    return (reals(tmax) + tmin) / 2


def _latent_heat(tmean: Array) -> Array:
    """Of vaporisation, in MJ/kg (FAO-56 eq. 3-1)."""
    return 2.501 - 0.002361 * tmean


def _equilibrium(energy: Values, tmean: Array, elevation: Values) -> Array:
    """The water in mm that some MJ/m² evaporate into saturated air."""
    slope = air.saturation_slope(tmean)
    gamma = air.psychrometric_constant(air.air_pressure(elevation))
    return reals(np.maximum(slope / (slope + gamma) * energy / _latent_heat(tmean), 0))
