"""The year in 36 ten-day periods (decades), and monthly values spread over them.

As in CROPWAT, a month's decades are its days 1-10, 11-20 and the rest. Days of the year count
from 0, and February has 28 days.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array, Values
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES

YEAR = 365
_MONTH_DAYS = DAYS_IN_MONTH.astype(int)
_MONTH_START = np.cumsum(_MONTH_DAYS) - _MONTH_DAYS
DAYS_IN_DECADE = np.array([(10, 10, days - 20) for days in _MONTH_DAYS]).ravel()
DECADE_OF_DAY = np.repeat(np.arange(36), DAYS_IN_DECADE)
MONTH_OF_DAY = DECADE_OF_DAY // 3

# Matrices of 36 decades by 12 months. The weights 2/7, 3/7 and 2/7 reproduce CROPWAT 8's tables.
_MONTH = np.arange(36) // 3
_IN_MONTH = np.eye(12)[_MONTH]
_NEIGHBOUR = np.eye(12)[(_MONTH + np.tile([-1, 0, 1], 12)) % 12]
_SMOOTH = (2 * _IN_MONTH + _NEIGHBOUR) / 3
_LOST_BY_SMOOTHING = np.eye(12) - _IN_MONTH.T @ _SMOOTH / 3
_SPLIT = _SMOOTH / 3 + np.tile([2 / 7, 3 / 7, 2 / 7], 12)[:, None] * _LOST_BY_SMOOTHING[_MONTH]


def monthly_means(values: Array) -> Array:
    """Values of (year, 12 months or 365 days, place) as (year, month, place)."""
    if values.shape[1] == 12:
        return values
    if values.shape[1] != YEAR:
        raise ValueError(f"A year has 12 months or {YEAR} days, and not {values.shape[1]}.")
    sums = np.add.reduceat(values, _MONTH_START, axis=1)
    return np.asarray(sums / _MONTH_DAYS.astype(values.dtype)[:, None])


def decade_rates(monthly: Array) -> Array:
    """Daily rates of (year, month, place) as (year, decade, place).

    The middle decade has the month's rate. The outer ones move a third of the way to the
    neighbouring month's.
    """
    return np.asarray(_SMOOTH.astype(monthly.dtype) @ monthly)


def decade_totals(monthly: Array) -> Array:
    """Totals of (year, month, place), split into (year, decade, place) that add up to them."""
    years, _, places = monthly.shape
    # Beside a wet month, CROPWAT's split of a nearly dry one goes below 0.
    split = np.maximum(_SPLIT.astype(monthly.dtype) @ monthly, 0).reshape(years, 12, 3, places)
    split *= (monthly / np.maximum(split.sum(axis=2), 1e-9))[:, :, None]
    return np.asarray(split.reshape(years, 36, places))


def monthly_totals(by_decade: Array) -> Array:
    """Totals of (year, decade, place), added up to (year, month, place)."""
    years, _, places = by_decade.shape
    return np.asarray(by_decade.reshape(years, 12, 3, places).sum(axis=2))


def day_of_year(month: int, day: int) -> int:
    """The day of the mean year, from 0. The 29th of February counts as the 28th."""
    return int(_MONTH_START[month - 1] + min(day, _MONTH_DAYS[month - 1]) - 1)


def days_after(day: Values, other: Values) -> NDArray[Any]:
    """How far the other day lies after this one, the short way round the year."""
    return np.asarray((other - day + YEAR // 2) % YEAR - YEAR // 2)


def decade_label(month: int, decade: int) -> str:
    """A month's decade, each counted from 1, as people write it: `11-20 Jul`."""
    last = _MONTH_DAYS[month - 1] if decade == 3 else 10 * decade
    return f"{10 * decade - 9}-{last} {MONTH_NAMES[month - 1][:3]}"


def month_and_day(day: int) -> tuple[int, int]:
    """The date of a day of the year, each part counted from 1."""
    month = int(MONTH_OF_DAY[day % YEAR])
    return month + 1, int(day % YEAR - _MONTH_START[month] + 1)


def date_label(day: int) -> str:
    """A day of the year as people write it: `15 Nov`."""
    month, day_of_month = month_and_day(day)
    return f"{day_of_month} {MONTH_NAMES[month - 1][:3]}"
