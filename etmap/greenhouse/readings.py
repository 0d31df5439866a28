"""Reducing a logger's readings to days."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.messages import counted, option
from etmap.settings.greenhouse import BRIGHTEST_DAY, VOLUMES

_COVERED = 0.95  # of a day; one lost hour, or a change of the clocks, still passes
_LONGEST_STEP = 0.25  # days; sparser readings do not show the course of a day
_DARKEST_CROP = 1.0  # MJ/m²/day, on the brightest day of a log
_BRIGHTEST_NOON = 90.0  # MJ/m²/day, or 1,040 W/m², which no roof lets through
_LOGGER_ROWS = 12  # in a day


def to_days(
    rows: pd.DataFrame, is_amount: Callable[[str], bool | None], *, where: str
) -> tuple[pd.DataFrame, list[Finding]]:
    """One zone's rows, in time order, as days: volumes added up and conditions averaged.

    `is_amount` tells a column of amounts from one of rates, and gives None if it has no unit.
    """
    day = rows["date"].dt.normalize()
    if day.is_unique:
        return rows.assign(date=day), []
    values = rows.drop(columns="date").set_axis(pd.DatetimeIndex(rows["date"]))
    findings, radiation_is_amount = [], is_amount("radiation")
    if radiation_is_amount is None:
        radiation_is_amount = _must_be_amounts(values["radiation"].dropna(), where)
        if radiation_is_amount:
            message = f"{where}: radiation is too low to be a rate, so each day's was added up."
            findings.append(Finding("radiation-summed", message))
    summed = [name for name in VOLUMES if is_amount(name) is not False]
    if is_amount("irrigation") is False and is_amount("drainage") is None:
        summed.remove("drainage")
    _refuse_repeated_totals(values[summed].reindex(columns=VOLUMES), where)
    summed += ["radiation"] if radiation_is_amount else []
    days = pd.DataFrame(index=pd.DatetimeIndex(day.unique(), name="date"))
    partial = pd.Series(False, index=days.index)
    for name in values:
        readings = values[name].dropna()
        if name in (*VOLUMES, "radiation"):
            _refuse_running_total(readings, f"{where}: {name}")
        by_day = readings.groupby(readings.index.normalize())
        daily = by_day.sum() if name in summed else _mean(readings)
        # Volumes noted only when water flows are judged by the logger's other readings.
        share = values[name].notna().groupby(values.index.normalize()).mean()
        sparse = name in VOLUMES and name in summed and share[share > 0].median() < 0.75
        whole = _whole_days(values.index if sparse else readings.index)
        days[name] = daily[daily.index.isin(whole)]
        partial |= days.index.isin(daily.index) & days[name].isna()
    if "rh" in values:
        humidity = values["rh"].groupby(values.index.normalize())
        days["flat_rh"] = (humidity.count() >= _LOGGER_ROWS) & (humidity.nunique() == 1)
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


def _refuse_running_total(readings: pd.Series, what: str) -> None:
    by_day = readings.groupby(readings.index.normalize())
    changes = by_day.diff().dropna()
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    # A counter falls once a day at most, when it is reset; amounts fall as often as they rise.
    climbs = rises >= max(3 * falls, 3 * by_day.ngroups, 1)
    # With few waterings it rises seldom, but it stays up until midnight.
    stays_up = (
        by_day.size().median() >= _LOGGER_ROWS
        and falls < rises
        and falls <= by_day.ngroups
        and by_day.nth(-2).median() > by_day.max().median() / 2
    )
    if climbs or stays_up:
        raise InputError(
            f"{what} keeps rising through the day, like a running total. "
            "Give the amount in each row's own interval, or one total a day."
        )


def _refuse_repeated_totals(volumes: pd.DataFrame, where: str) -> None:
    """No crop takes up the same by night as by day."""
    uptake = volumes["uptake"].fillna(volumes["irrigation"] - volumes["drainage"])
    by_day = uptake.groupby(uptake.index.normalize())
    on_every_row = by_day.count().eq(by_day.size()) & (by_day.size() >= 4)
    if (on_every_row & (by_day.nunique() == 1) & (by_day.max() > 0)).mean() > 0.5:
        raise InputError(
            f"{where}: the volumes are the same on every row of a day. If they are the day's "
            "totals, say so in the headers, as in 'irrigation (L/day)', or give them once a day."
        )


def _must_be_amounts(radiation: pd.Series, where: str) -> bool:
    """Settle unlabelled radiation where only one reading of it is possible."""
    by_day = radiation.groupby(radiation.index.normalize())
    if radiation.empty or by_day.size().max() == 1:
        return False
    if radiation.quantile(0.98) > _BRIGHTEST_NOON:
        raise InputError(
            f"{where}: radiation is too high to be in MJ/m². Give its unit: "
            f"{option('unit', {'radiation': 'W/m2'})}."
        )
    if by_day.sum().max() > BRIGHTEST_DAY:
        return False
    if by_day.mean().median() < _DARKEST_CROP:
        return True
    raise InputError(
        f"{where}: radiation could be each row's amount or a rate. Say which, with "
        f"{option('unit', {'radiation': 'MJ/m2'})} (added up) or "
        f"{option('unit', {'radiation': 'MJ/m2/day'})} (averaged)."
    )
