"""What a station's scraps of records say, where they are too few or too indirect to be a mean."""

import numpy as np

from etmap.arrays import Array, floats
from etmap.estimate import drivers
from etmap.estimate.normals import Normals
from etmap.estimate.weather import Weather

_DAYS_LIKE_THE_MODEL = 2.0  # so many days of wind are about as sure as the model's estimate
_GIVEN_NOISE = 0.15  # mm/day


def towards_given(expected: Array, weather: Weather, given: Array) -> Array:
    """The drivers, all moved by one step a station towards the ET0 that some months state."""
    if np.isnan(given).all():
        return expected
    et0 = drivers.et0_from(weather, expected)
    slopes = drivers.et0_from(weather, expected + drivers.TYPICAL_STEP) - et0
    slopes = np.where(np.isnan(given), 0, slopes)
    steps = np.nansum(slopes * (given - et0), axis=1) / ((slopes**2).sum(axis=1) + _GIVEN_NOISE**2)
    return floats(expected + steps[:, None, None] * drivers.TYPICAL_STEP)


def towards_odd_days(expected: Array, normals: Normals) -> Array:
    """The drivers, with their wind drawn to that of the few days that have one."""
    days = normals.odd_days
    if not days.any():
        return expected
    surprise = np.nansum(days * (normals.odd_root_wind - expected[..., drivers.WIND]), axis=1)
    moved = expected.copy()
    moved[..., drivers.WIND] += (surprise / (days.sum(axis=1) + _DAYS_LIKE_THE_MODEL))[:, None]
    return moved
