"""The Solar Hijri and Ethiopian calendars, in which some weather services keep their records."""

import datetime
from functools import cache

import numpy as np

from etmap.arrays import Array

# By calendar: the year that begins in 2017. It is a common year, like the Gregorian one.
COMMON_YEARS = {"solar-hijri": 1396, "ethiopian": 2010}
_MONTHS = {"solar-hijri": 12, "ethiopian": 13}
_COPTIC_LAG = 276  # years; the Ethiopian calendar is otherwise the Coptic one
_YEARS_BACK, _YEARS_AHEAD = 300, 280  # from the common year, within which a year is one of its own


def to_gregorian(calendar: str, year: int, month: int, day: int) -> datetime.date | None:
    """The Gregorian date of a day in another calendar, or None if it has no such day."""
    if not (is_year_of(calendar, year) and 1 <= month <= _MONTHS[calendar]):
        return None
    days = _days_of(calendar, year, month)
    return days[day - 1] if 1 <= day <= len(days) else None


def is_year_of(calendar: str, year: int) -> bool:
    """Whether weather records can have this year in that calendar."""
    return -_YEARS_BACK <= year - COMMON_YEARS[calendar] <= _YEARS_AHEAD


def shared_days(calendar: str) -> Array:
    """The days that each Gregorian month (rows) shares with each of a calendar's first twelve."""
    shared = np.zeros((12, 12))
    for month in range(12):
        for day in _days_of(calendar, COMMON_YEARS[calendar], month + 1):
            shared[day.month - 1, month] += 1
    return shared


@cache
def _days_of(calendar: str, year: int, month: int) -> list[datetime.date]:
    first = _first_day(calendar, year, month)
    years_on, months_before = divmod(month, _MONTHS[calendar])
    length = (_first_day(calendar, year + years_on, months_before + 1) - first).days
    return [first + datetime.timedelta(days=day) for day in range(length)]


@cache
def _first_day(calendar: str, year: int, month: int) -> datetime.date:
    from convertdate import coptic, persian

    if calendar == "ethiopian":
        return datetime.date(*coptic.to_gregorian(year - _COPTIC_LAG, month, 1))
    if month > 1:  # the library works out the equinox anew for each date, which is slow
        days = 31 if month <= 7 else 30
        return _first_day(calendar, year, month - 1) + datetime.timedelta(days)
    return datetime.date(*persian.to_gregorian(year, month, 1))
