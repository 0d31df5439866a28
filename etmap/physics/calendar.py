"""Months as the equations need them. January is 1."""

import numpy as np

from etmap.arrays import Array, Values, floats
from etmap.physics.labels import keeps_labels

# Spelled out because the standard library's names follow the locale.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
DAYS_IN_MONTH = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], dtype=float)


@keeps_labels
def mid_month_day(month: Values) -> Array:
    """A month's 15th, which stands for the whole month, as in FAO-56 annex 2.

    Parameters
    ----------
    month : array_like
        Month from 1 to 12.

    Returns
    -------
    ndarray
        Day of a year of 365 days, shaped like `month`.
    """
    days_before = np.cumsum(DAYS_IN_MONTH) - DAYS_IN_MONTH
    return floats(days_before[np.asarray(month, dtype=int) - 1] + 15)


@keeps_labels
def days_in_month(month: Values, year: Values = np.nan) -> Array:
    """Length of a month in the Gregorian calendar.

    Parameters
    ----------
    month : array_like
        Month from 1 to 12.
    year : array_like
        Calendar year. With NaN, as for normals, February has 28 days.

    Returns
    -------
    ndarray
        Days, in the shape to which the inputs broadcast.
    """
    year = floats(year)
    leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    leap_day = np.where(leap & (floats(month) == 2), 1, 0)
    return floats(DAYS_IN_MONTH[np.asarray(month, dtype=int) - 1] + leap_day)
