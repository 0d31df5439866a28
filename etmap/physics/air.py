"""Pressure, humidity and wind (FAO-56 chapter 3). Temperatures are in °C, humidity in %."""

import numpy as np

from etmap.arrays import Array, Values
from etmap.physics.precision import reals


def air_pressure(elevation: Values) -> Array:
    """Atmospheric pressure in kPa at an elevation in m (FAO-56 eq. 7)."""
    return 101.3 * ((293 - 0.0065 * reals(elevation)) / 293) ** 5.26


def psychrometric_constant(pressure: Values) -> Array:
    """Psychrometric constant in kPa/°C (FAO-56 eq. 8)."""
    return 0.665e-3 * reals(pressure)


def saturation_pressure(temperature: Values) -> Array:
    """Saturation vapour pressure in kPa (FAO-56 eq. 11); at the dew point it is `ea` (eq. 14)."""
    temperature = reals(temperature)
    return 0.6108 * np.exp(17.27 * temperature / (temperature + 237.3))


def mean_saturation_pressure(*, tmax: Values, tmin: Values) -> Array:
    """Mean saturation vapour pressure in kPa (FAO-56 eq. 12)."""
    # The curve is convex, so the pressure at the mean temperature would be too low.
    return (saturation_pressure(tmax) + saturation_pressure(tmin)) / 2


def saturation_slope(temperature: Values) -> Array:
    """Slope of the saturation vapour pressure curve in kPa/°C (FAO-56 eq. 13)."""
    return reals(4098 * saturation_pressure(temperature) / np.square(reals(temperature) + 237.3))


def vapour_pressure_from_psychrometer(
    *, tdry: Values, twet: Values, pressure: Values, coefficient: float = 0.000662
) -> Array:
    """Actual vapour pressure in kPa from wet and dry bulbs (FAO-56 eqs. 15 and 16).

    The coefficient is 0.000662 for a ventilated psychrometer, 0.0008 for a naturally
    ventilated one and 0.0012 for one indoors.
    """
    return saturation_pressure(twet) - coefficient * reals(pressure) * (reals(tdry) - twet)


def vapour_pressure_from_rh_extremes(
    *, tmax: Values, tmin: Values, rh_max: Values, rh_min: Values
) -> Array:
    """Actual vapour pressure in kPa from maximum and minimum humidity (FAO-56 eq. 17)."""
    return (saturation_pressure(tmin) * rh_max + saturation_pressure(tmax) * rh_min) / 200


def vapour_pressure_from_rh_max(*, tmin: Values, rh_max: Values) -> Array:
    """Actual vapour pressure in kPa from maximum humidity alone (FAO-56 eq. 18)."""
    return saturation_pressure(tmin) * rh_max / 100


def vapour_pressure_from_rh_mean(*, tmax: Values, tmin: Values, rh: Values) -> Array:
    """Actual vapour pressure in kPa from mean humidity (FAO-56 eq. 19)."""
    return mean_saturation_pressure(tmax=tmax, tmin=tmin) * rh / 100


def vapour_pressure_from_specific_humidity(humidity: Values, *, pressure: Values) -> Array:
    """Actual vapour pressure in kPa from kg of water in a kg of moist air."""
    return reals(reals(humidity) * pressure / (0.622 + 0.378 * reals(humidity)))


def wind_at_2m(speed: Values, *, height: Values) -> Array:
    """Wind speed at 2 m from one measured at a height in m over short grass (FAO-56 eq. 47)."""
    # The book's rounded constants give 1.0002 at 2 m, where nothing should change.
    factor = np.where(reals(height) == 2, 1.0, 4.87 / np.log(67.8 * reals(height) - 5.42))
    return reals(reals(speed) * factor.astype(reals(speed).dtype))
