"""Reducing a logger's readings to days."""

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.greenhouse.columns import BRIGHTEST_DAY
from etmap.records.wording import counted

VOLUMES = ("uptake", "irrigation", "drainage")
_COVERED = 0.95  # of a day; one lost hour, or a change of the clocks, still passes
_LONGEST_STEP = 0.25  # days; sparser readings do not show the course of a day
_DARKEST_CROP = 1.0  # MJ/m²/day, on the brightest day of a log


def to_days(
    rows: pd.DataFrame, *, radiation_is_amount: bool | None, where: str
) -> tuple[pd.DataFrame, list[Finding]]:
    """One zone's rows, in time order, as days: volumes added up and conditions averaged.

    `radiation_is_amount` is None where the header gives no unit.
    """
    day = rows["date"].dt.normalize()
    if day.is_unique:
        return rows.assign(date=day), []
    values = rows.drop(columns="date").set_axis(pd.DatetimeIndex(rows["date"]))
    findings = []
    if radiation_is_amount is None:
        radiation_is_amount = _must_be_amounts(values["radiation"].dropna(), where)
        if radiation_is_amount:
            message = f"{where}: radiation is too low to be a rate, so each day's was added up."
            findings.append(Finding("radiation-summed", message))
    summed = {*VOLUMES, "radiation"} if radiation_is_amount else set(VOLUMES)
    days = pd.DataFrame(index=pd.DatetimeIndex(day.unique(), name="date"))
    partial = pd.Series(False, index=days.index)
    for name in values:
        readings = values[name].dropna()
        daily = _total(readings, f"{where}: {name}") if name in summed else _mean(readings)
        # Volumes noted only when water flows are judged by the logger's other readings.
        sparse = name in VOLUMES and len(readings) < 0.75 * len(values)
        whole = _whole_days(values.index if sparse else readings.index)
        days[name] = daily[daily.index.isin(whole)]
        partial |= days.index.isin(daily.index) & days[name].isna()
    if "rh" in values:
        humidity = values["rh"].groupby(values.index.normalize())
        days["flat_rh"] = (humidity.count() >= 12) & (humidity.nunique() == 1)
    if partial.any():
        message = (
            f"{where}: readings cover only part of {counted(int(partial.sum()), 'day')} "
            f"({some_of(days.index[partial].date, 3)}), and were set aside. A day needs "
            "readings round the clock, at most 6 hours apart, or a single daily value."
        )
        findings.append(Finding("partial-day", message))
    return days.reset_index(), findings


def _spans(times: pd.DatetimeIndex) -> pd.Series:
    """The share of a day that each reading stands for; it is not stretched over a gap."""
    if times.normalize().is_unique:
        return pd.Series(1.0, index=times)
    gaps = np.diff(times.to_numpy()) / np.timedelta64(1, "D")
    steps = np.minimum(gaps, _LONGEST_STEP)
    # The usual step is taken locally, as a logger's interval can be changed mid-season.
    usual = pd.Series(steps).rolling(9, center=True, min_periods=1).median().to_numpy()
    spans = np.append(np.where(gaps < 1.9 * usual, steps, usual), usual[-1])
    # A lone reading is a daily value among others like it; by itself it is a logger's scrap.
    lone = pd.Series(~times.normalize().duplicated(keep=False))
    daily = lone & (lone.shift(1, fill_value=False) | lone.shift(-1, fill_value=False))
    return pd.Series(np.where(daily, 1.0, spans), index=times)


def _whole_days(times: pd.DatetimeIndex) -> pd.Index:
    covered = _spans(times).groupby(times.normalize()).sum()
    return covered.index[covered >= _COVERED]


def _mean(readings: pd.Series) -> pd.Series:
    spans, day = _spans(readings.index), readings.index.normalize()
    return (readings * spans).groupby(day).sum() / spans.groupby(day).sum()


def _total(readings: pd.Series, what: str) -> pd.Series:
    by_day = readings.groupby(readings.index.normalize())
    changes = by_day.diff().dropna()
    # A counter falls once a day at most, when it is reset; amounts fall as often as they rise.
    if (changes > 0).sum() >= max(3 * (changes < 0).sum(), 3 * by_day.ngroups, 1):
        raise InputError(
            f"{what} keeps rising through the day, like a running total. "
            "Give the amount in each row's own interval, or one total a day."
        )
    return by_day.sum()


def _must_be_amounts(radiation: pd.Series, where: str) -> bool:
    """Settle unlabelled radiation where only one reading of it is possible."""
    by_day = radiation.groupby(radiation.index.normalize())
    if radiation.empty or by_day.size().max() == 1 or by_day.sum().max() > BRIGHTEST_DAY:
        return False
    if by_day.mean().median() < _DARKEST_CROP:
        return True
    raise InputError(
        f"{where}: radiation could be each row's amount or a rate. Say which, with "
        "--unit radiation=MJ/m2 (added up) or --unit radiation=MJ/m2/day (averaged)."
    )
