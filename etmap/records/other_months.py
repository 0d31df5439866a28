"""A series of Solar Hijri or Ethiopian months as Gregorian ones, by the days that they share.

Until then, each such month is filed under the Gregorian month in which it begins.
"""

import datetime
from functools import cache

import numpy as np
import pandas as pd

from etmap.physics.other_calendars import COMMON_YEARS, to_gregorian
from etmap.records.rows import MONTHLY, Rows
from etmap.variables import STATION_COLUMNS, WEATHER


def to_gregorian_months(rows: Rows) -> None:
    """Give each month the mean of the two that overlap it. One that lacks either is dropped."""
    calendars = np.array([table.calendar for table in rows.tables])
    if not any(calendars):
        return
    at = np.flatnonzero((rows["step"] == MONTHLY) & (calendars != "")[rows["source"]])
    if not at.size:
        return
    source, calendar = rows["source"][at], max(calendars)
    count = rows["year"][at].astype(int) * 12 + rows["month"][at] - 1
    first_day, length = np.array([_month_from(calendar, int(month)) for month in count]).T
    month_days = rows.month_days()[at]
    own_days = month_days - first_day + 1
    is_whole = np.zeros(len(at), dtype=bool)
    for name in filter(rows.__contains__, WEATHER):
        # A month's total was spread over the days of the month that it is filed under.
        units = [table.columns[name].unit if name in table.columns else "" for table in rows.tables]
        is_total = np.char.endswith(units, "/month")[source]
        own = rows[name][at] * np.where(is_total, month_days / length, 1)
        by_month = pd.Series(own).groupby([rows["station"][at], count]).first()
        months_before = pd.MultiIndex.from_arrays([rows["station"][at], count - 1])
        before = by_month.reindex(months_before).to_numpy()
        means = (own * own_days + before * (month_days - own_days)) / month_days
        # An impossible value must reach the checks, and not hide in a mean.
        low, high = STATION_COLUMNS[name].limits
        means = np.where((before < low) | (before > high), np.nan, means)
        means = np.where((own < low) | (own > high), own, means)
        rows.columns[name] = rows[name].copy()
        rows[name][at] = means
        is_whole |= ~np.isnan(means)
    if is_whole.any():
        rows.take(np.setdiff1d(np.arange(len(rows)), at[~is_whole]))


@cache
def _month_from(calendar: str, count: int) -> tuple[int, int]:
    """The first day and length of the month that begins `count` Gregorian months after year 0."""
    year, month = count // 12, count % 12 + 1
    new_year = to_gregorian(calendar, COMMON_YEARS[calendar], 1, 1) or datetime.date.min
    years_on, own_month = divmod((year - new_year.year) * 12 + month - new_year.month, 12)
    own_year = COMMON_YEARS[calendar] + years_on
    days = [to_gregorian(calendar, own_year, own_month + 1, day) for day in range(1, 32)]
    existing = list(filter(None, days))
    return existing[0].day, len(existing)
