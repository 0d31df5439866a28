"""Months as the equations need them. January is 1."""

import numpy as np

from etmap.arrays import Array, Values, floats

# Spelled out because the standard library's names follow the locale.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
DAYS_IN_MONTH = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], dtype=float)


def mid_month_day(month: Values) -> Array:
    """Day of the year of a month's 15th, which stands for the whole month."""
    return floats((np.cumsum(DAYS_IN_MONTH) - DAYS_IN_MONTH + 15)[np.asarray(month, dtype=int) - 1])


def days_in_month(month: Values, year: Values = np.nan) -> Array:
    """Length of a month. With no year (NaN), as for normals, February has 28 days."""
    year = floats(year)
    leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    return floats(DAYS_IN_MONTH[np.asarray(month, dtype=int) - 1] + (leap & (floats(month) == 2)))
