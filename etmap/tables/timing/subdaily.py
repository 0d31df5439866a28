"""Reducing hourly and logger readings to days, under one rule of completeness.

Readings are a Series of values, indexed by their times as whole seconds, in order. A result is
indexed by the day's number. Several stations may share a Series if their times are set far apart.
"""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DAY = 86_400  # seconds
COVERED = 0.95  # of a day; one lost hour, or a change of the clocks, still passes
LONGEST_STEP = 6  # hours; sparser readings do not show the course of a day
LOGGER_ROWS = 12  # in a day
RULE = (
    f"A day needs readings round the clock, at most {LONGEST_STEP} hours apart, or a single daily "
    "value."
)
Statistic = Literal["mean", "sum", "max", "min"]


def as_seconds(times: Any) -> NDArray[np.int64]:
    """Time stamps as seconds since 1970."""
    return np.asarray(times).astype("datetime64[s]").astype(np.int64)


def by_day(readings: pd.Series) -> Any:
    """The readings in groups, one for each day."""
    return readings.groupby(readings.index // DAY)


def daily(
    readings: pd.Series, statistic: Statistic, *, timed_by: pd.Index | None = None
) -> pd.Series:
    """A value for each day with readings, or NaN if they (or `timed_by`) do not cover it."""
    readings = readings.dropna()
    spans = _spans(readings.index)
    covered = by_day(spans if timed_by is None else _spans(timed_by)).sum()
    if statistic == "mean":
        values = by_day(readings * spans).sum() / by_day(spans).sum()
    else:
        values = by_day(readings).agg(statistic)
    return values.where(covered.reindex(values.index) >= COVERED)


def is_running_total(readings: pd.Series) -> bool:
    """Whether amounts keep rising through the day, as a counter's do."""
    days = by_day(readings.dropna())
    changes = days.diff()
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    # A counter falls once a day at most, when it is reset; amounts fall as often as they rise.
    climbs = rises >= max(3 * falls, 3 * days.ngroups, 1)
    # With few showers or waterings it rises seldom, but it stays up until midnight.
    peaks = days.max()
    late = by_day(days.nth(-2)).first().reindex(peaks.index)
    stays_up = (
        days.size().median() >= LOGGER_ROWS
        and falls < rises
        and falls <= days.ngroups
        and late[peaks > 0].median() > peaks[peaks > 0].median() / 2
    )
    return bool(climbs or stays_up)


def _spans(times: pd.Index) -> pd.Series:
    """The share of a day that each reading stands for; it is not stretched over a gap."""
    lone = pd.Series(~(times // DAY).duplicated(keep=False))
    if lone.all():
        return pd.Series(1.0, index=times)
    gaps = np.diff(times.to_numpy()) / DAY
    steps = np.minimum(gaps, LONGEST_STEP / 24)
    # The usual step is taken locally, as a logger's interval can be changed mid-season.
    usual = pd.Series(steps).rolling(9, center=True, min_periods=1).median().to_numpy()
    spans = np.append(np.where(gaps < 1.9 * usual, steps, usual), usual[-1])
    # A day's only reading is a daily value if a day beside it also has just one.
    is_daily = lone & (lone.shift(1, fill_value=False) | lone.shift(-1, fill_value=False))
    return pd.Series(np.where(is_daily, 1.0, spans), index=times)
