"""Dates of any calendar as numbers such as 19900315. A month has day 0, and a normal year 0."""

from typing import Literal

import numpy as np

from etmap.arrays import Array, Indices
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES, days_in_month, mid_month_day

Dates = Indices
TimeStep = Literal["normal", "monthly", "daily"]
STEPS: tuple[TimeStep, ...] = ("normal", "monthly", "daily")
NORMALS: Dates = np.arange(1, 13) * 100


def year_of(dates: Dates) -> Indices:
    """0 for normals."""
    return dates // 10_000


def month_of(dates: Dates) -> Indices:
    """January is 1."""
    return dates // 100 % 100


def day_of(dates: Dates) -> Indices:
    """0 for months and normals."""
    return dates % 100


def coarsened(dates: Dates, step: TimeStep) -> Dates:
    """The month or normal that each date falls in."""
    return {"daily": dates, "monthly": dates // 100 * 100, "normal": month_of(dates) * 100}[step]


def months_on(months: Dates, shift: int) -> Dates:
    """Later or earlier months. Normals go round the year."""
    years, month = np.divmod(month_of(months) - 1 + shift, 12)
    year = np.where(year_of(months), year_of(months) + years, 0)
    return np.asarray(year * 10_000 + (month + 1) * 100)


def month_lengths(dates: Dates, calendar: str = "standard") -> Array:
    """The days in each date's month."""
    if calendar == "360_day":
        return np.full(len(dates), 30.0)
    leaps = (year_of(dates) > 0) & (calendar == "standard")
    return days_in_month(month_of(dates), np.where(leaps, year_of(dates), np.nan))


def solar_day(dates: Dates, calendar: str = "standard") -> Array:
    """The day of the real year whose sun stands for each date."""
    month, day = month_of(dates), day_of(dates)
    before = mid_month_day(month) - 15
    if calendar == "360_day":
        within = (day - 0.5) * DAYS_IN_MONTH[month - 1] / 30 + 0.5
    else:
        leap = month_lengths(year_of(dates) * 10_000 + 200, calendar) - 28
        within = day + leap * (month > 2)
    return np.asarray(before + np.where(day > 0, within, 15))


def date_label(date: int) -> str:
    """`March`, `1990-03` or `1990-03-15`."""
    year, month, day = date // 10_000, date // 100 % 100, date % 100
    return f"{year}-{month:02d}-{day:02d}".removesuffix("-00") if year else MONTH_NAMES[month - 1]


def span_label(dates: Dates) -> str:
    """`1990-01 to 1999-12`."""
    return " to ".join(dict.fromkeys(date_label(int(date)) for date in dates[[0, -1]]))
