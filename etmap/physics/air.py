"""Pressure, humidity and wind (FAO-56 chapter 3)."""

import numpy as np

from etmap.arrays import Array, Values
from etmap.physics.labels import keeps_labels
from etmap.physics.precision import reals


@keeps_labels
def air_pressure(elevation: Values) -> Array:
    """Pressure of a standard atmosphere at 20 °C (FAO-56 eq. 7).

    Parameters
    ----------
    elevation : array_like
        Height above sea level in m.

    Returns
    -------
    ndarray
        Pressure in kPa, shaped like `elevation`.
    """
    return 101.3 * ((293 - 0.0065 * reals(elevation)) / 293) ** 5.26


@keeps_labels
def psychrometric_constant(pressure: Values) -> Array:
    """Psychrometric constant, γ (FAO-56 eq. 8).

    Parameters
    ----------
    pressure : array_like
        Atmospheric pressure in kPa.

    Returns
    -------
    ndarray
        γ in kPa/°C, shaped like `pressure`.
    """
    return 0.665e-3 * reals(pressure)


@keeps_labels
def saturation_pressure(temperature: Values) -> Array:
    """Saturation vapour pressure (FAO-56 eq. 11); at the dew point it is `ea` (eq. 14).

    Parameters
    ----------
    temperature : array_like
        Temperature in °C.

    Returns
    -------
    ndarray
        Vapour pressure in kPa, shaped like `temperature`.
    """
    temperature = reals(temperature)
    return 0.6108 * np.exp(17.27 * temperature / (temperature + 237.3))


@keeps_labels
def dew_point(vapour_pressure: Values) -> Array:
    """Temperature at which air is saturated (FAO-56 eq. 14, solved for the dew point).

    Parameters
    ----------
    vapour_pressure : array_like
        Actual vapour pressure in kPa.

    Returns
    -------
    ndarray
        Dew point in °C, shaped like `vapour_pressure`.
    """
    exponent = np.log(reals(vapour_pressure) / 0.6108)
    return reals(237.3 * exponent / (17.27 - exponent))


@keeps_labels
def mean_saturation_pressure(*, tmax: Values, tmin: Values) -> Array:
    """A day's mean saturation vapour pressure, es (FAO-56 eq. 12).

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.

    Returns
    -------
    ndarray
        es in kPa, in the shape to which the inputs broadcast.
    """
    # The curve is convex, so the pressure at the mean temperature would be too low.
    return (saturation_pressure(tmax) + saturation_pressure(tmin)) / 2


@keeps_labels
def saturation_slope(temperature: Values) -> Array:
    """Slope of the saturation vapour pressure curve, Δ (FAO-56 eq. 13).

    Parameters
    ----------
    temperature : array_like
        Temperature in °C.

    Returns
    -------
    ndarray
        Δ in kPa/°C, shaped like `temperature`.
    """
    return reals(4098 * saturation_pressure(temperature) / np.square(reals(temperature) + 237.3))


@keeps_labels
def vapour_pressure_from_psychrometer(
    *, tdry: Values, twet: Values, pressure: Values, coefficient: float = 0.000662
) -> Array:
    """Vapour pressure from wet and dry bulbs (FAO-56 eqs. 15 and 16).

    Parameters
    ----------
    tdry : array_like
        Dry-bulb temperature in °C.
    twet : array_like
        Wet-bulb temperature in °C.
    pressure : array_like
        Atmospheric pressure in kPa.
    coefficient : float
        Per °C: 0.000662 for a ventilated psychrometer, 0.0008 for a naturally ventilated one and
        0.0012 for one indoors.

    Returns
    -------
    ndarray
        Actual vapour pressure in kPa, in the shape to which the inputs broadcast.
    """
    return saturation_pressure(twet) - coefficient * reals(pressure) * (reals(tdry) - twet)


@keeps_labels
def vapour_pressure_from_rh_extremes(
    *, tmax: Values, tmin: Values, rh_max: Values, rh_min: Values
) -> Array:
    """Vapour pressure from maximum and minimum humidity (FAO-56 eq. 17).

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    rh_max : array_like
        Daily maximum relative humidity in %.
    rh_min : array_like
        Daily minimum relative humidity in %.

    Returns
    -------
    ndarray
        Actual vapour pressure in kPa, in the shape to which the inputs broadcast.
    """
    return (saturation_pressure(tmin) * rh_max + saturation_pressure(tmax) * rh_min) / 200


@keeps_labels
def vapour_pressure_from_rh_max(*, tmin: Values, rh_max: Values) -> Array:
    """Vapour pressure from maximum humidity alone (FAO-56 eq. 18).

    Parameters
    ----------
    tmin : array_like
        Daily minimum air temperature in °C.
    rh_max : array_like
        Daily maximum relative humidity in %.

    Returns
    -------
    ndarray
        Actual vapour pressure in kPa, in the shape to which the inputs broadcast.
    """
    return saturation_pressure(tmin) * rh_max / 100


@keeps_labels
def vapour_pressure_from_rh_mean(*, tmax: Values, tmin: Values, rh: Values) -> Array:
    """Vapour pressure from the average of RHmax and RHmin (FAO-56 eq. 19).

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    rh : array_like
        Average of the daily maximum and minimum relative humidity in %.

    Returns
    -------
    ndarray
        Actual vapour pressure in kPa, in the shape to which the inputs broadcast.
    """
    return mean_saturation_pressure(tmax=tmax, tmin=tmin) * rh / 100


@keeps_labels
def vapour_pressure_from_daily_rh(*, tmax: Values, tmin: Values, rh: Values) -> Array:
    """Vapour pressure from the mean humidity over a day, as RH × e°(Tmean) (ASCE-EWRI 2005).

    Parameters
    ----------
    tmax : array_like
        Daily maximum air temperature in °C.
    tmin : array_like
        Daily minimum air temperature in °C.
    rh : array_like
        Mean relative humidity in %.

    Returns
    -------
    ndarray
        Actual vapour pressure in kPa, in the shape to which the inputs broadcast.
    """
    return saturation_pressure((reals(tmax) + tmin) / 2) * rh / 100


@keeps_labels
def vapour_pressure_from_specific_humidity(humidity: Values, *, pressure: Values) -> Array:
    """Vapour pressure from specific humidity, by the ideal gas law.

    Water's molar mass is 0.622 times that of dry air.

    Parameters
    ----------
    humidity : array_like
        Specific humidity in kg of water per kg of moist air.
    pressure : array_like
        Atmospheric pressure in kPa.

    Returns
    -------
    ndarray
        Actual vapour pressure in kPa, in the shape to which the inputs broadcast.
    """
    return reals(reals(humidity) * pressure / (0.622 + 0.378 * reals(humidity)))


@keeps_labels
def wind_at_2m(speed: Values, *, height: Values) -> Array:
    """Wind at 2 m, by the logarithmic profile over short grass (FAO-56 eq. 47).

    Parameters
    ----------
    speed : array_like
        Measured wind speed in m/s.
    height : array_like
        Height of the anemometer above short grass in m.

    Returns
    -------
    ndarray
        Wind speed in m/s, in the shape to which the inputs broadcast.
    """
    # The book's rounded constants give 1.0002 at 2 m, where nothing should change.
    factor = np.where(reals(height) == 2, 1.0, 4.87 / np.log(67.8 * reals(height) - 5.42))
    return reals(reals(speed) * factor.astype(reals(speed).dtype))
