"""Dates of any calendar as numbers such as 19900315. A month has day 0, and a normal year 0."""

import re
from typing import Literal

import numpy as np

from etmap.arrays import Array, Indices
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES, days_in_month, mid_month_day
from etmap.tables.spelling import month_named

Dates = Indices
GridStep = Literal["normal", "monthly", "daily"]
STEPS: tuple[GridStep, ...] = ("normal", "monthly", "daily")
NORMALS: Dates = np.arange(1, 13) * 100
# Versions and cell sizes: wc2.1, V.2.1, 2.5m, 30s.
_NOT_A_DATE = re.compile(r"(?<![a-z])(?:v\.?|wc|cru_?ts)\d+(?:\.\d+)?|\d+\.\d+(?:m|deg)")
_YEAR = r"(?:1[89]|2[0-2])\d\d"
_PERIOD = re.compile(rf"(?<!\d)({_YEAR})[-_]?({_YEAR})(?!\d)")


def year_of(dates: Dates) -> Indices:
    """0 for normals."""
    return dates // 10_000


def month_of(dates: Dates) -> Indices:
    """January is 1."""
    return dates // 100 % 100


def day_of(dates: Dates) -> Indices:
    """0 for months and normals."""
    return dates % 100


def coarsened(dates: Dates, step: GridStep) -> Dates:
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


def period_in(name: str) -> tuple[int, int] | None:
    """The span of years in a name such as `tasmax_01_1981-2010`."""
    spans = ((int(first), int(last)) for first, last in _PERIOD.findall(name))
    return next(((first, last) for first, last in spans if first < last), None)


def date_in(name: str) -> int | None:
    """The date in the name of a file or a band, with 0 for the parts that it leaves out."""
    name = _NOT_A_DATE.sub("_", name.lower())
    if is_normal := period_in(name):
        name = _PERIOD.sub("_", name)
    parts = re.findall(r"[a-z\d]+", name)
    numbers = [part for part in parts if part.isdigit()]
    numbers += [str(month) for part in parts if len(part) > 2 and (month := _month_word(part))]
    # A number joined to a word is the month in tmax7, but not in CHELSA's tmax10_07.
    joined = [match[1] for part in parts if (match := re.fullmatch(r"[a-z]{2,}(\d+)", part))]
    # A normal has only a month, which comes after any numbers of a model, such as MPI-ESM1-2.
    if is_normal and all(len(number) < 3 for number in numbers):
        numbers = numbers[-1:]
    text = "-".join(numbers or joined[-1:])
    if "chirps" in name and re.fullmatch(rf"{_YEAR}-\d\d-\d", text):
        return None  # a third or a sixth of a month; its days have two digits
    for pattern in (
        rf"(?P<y>{_YEAR})(?:-?(?P<m>\d\d?)(?:-?(?P<d>\d\d?))??)?",
        rf"(?:(?P<d>\d\d?)-)?(?P<m>\d\d?)(?:-(?P<y>{_YEAR}))?",
    ):
        if match := re.fullmatch(pattern, text):
            year, month, day = (int(match[part] or 0) for part in "ymd")
            if month <= 12 and day <= 31 and (year or (month and not day)):
                return year * 10_000 + month * 100 + day
    return None


def _month_word(word: str) -> int | None:
    return None if set(word) <= set("ivx") else month_named(word)
