"""Reducing a logger's readings to days."""

from collections.abc import Callable

import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.messages import counted, option
from etmap.settings.greenhouse import BRIGHTEST_DAY, VOLUMES
from etmap.tables.subdaily import (
    DAY,
    LOGGER_ROWS,
    RULE,
    Statistic,
    as_seconds,
    by_day,
    daily,
    is_running_total,
)

_DARKEST_CROP = 1.0  # MJ/m²/day, on the brightest day of a log
_BRIGHTEST_NOON = 90.0  # MJ/m²/day, or 1,040 W/m², which no roof lets through


def to_days(
    rows: pd.DataFrame, is_amount: Callable[[str], bool | None], *, where: str
) -> tuple[pd.DataFrame, list[Finding]]:
    """One zone's rows, in time order, as days: volumes added up and conditions averaged.

    `is_amount` tells a column of amounts from one of rates, and gives None if it has no unit.
    """
    day = rows["date"].dt.normalize()
    if day.is_unique:
        return rows.assign(date=day), []
    values = rows.drop(columns="date").set_axis(as_seconds(rows["date"]))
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
    days = pd.DataFrame({"date": day.unique()}, index=as_seconds(day.unique()) // DAY)
    partial = pd.Series(False, index=days.index)
    for name in values:
        if name in (*VOLUMES, "radiation") and is_running_total(values[name]):
            raise InputError(
                f"{where}: {name} keeps rising through the day, like a running total. "
                "Give the amount in each row's own interval, or one total a day."
            )
        # Volumes noted only when water flows are judged by the logger's other readings.
        share = by_day(values[name].notna()).mean()
        sparse = name in VOLUMES and name in summed and share[share > 0].median() < 0.75
        statistic: Statistic = "sum" if name in summed else "mean"
        days[name] = daily(values[name], statistic, timed_by=values.index if sparse else None)
        partial |= (share > 0) & days[name].isna()
    humidity = by_day(values["rh"])
    days["flat_rh"] = (humidity.count() >= LOGGER_ROWS) & (humidity.nunique() == 1)
    if partial.any():
        message = (
            f"{where}: readings cover only part of {counted(int(partial.sum()), 'day')} "
            f"({some_of(days['date'][partial].dt.date, 3)}), and were set aside. {RULE}"
        )
        findings.append(Finding("partial-day", message))
    return days.reset_index(drop=True), findings


def _refuse_repeated_totals(volumes: pd.DataFrame, where: str) -> None:
    """No crop takes up the same by night as by day."""
    uptake = volumes["uptake"].fillna(volumes["irrigation"] - volumes["drainage"])
    days = by_day(uptake)
    on_every_row = days.count().eq(days.size()) & (days.size() >= 4)
    if (on_every_row & (days.nunique() == 1) & (days.max() > 0)).mean() > 0.5:
        raise InputError(
            f"{where}: the volumes are the same on every row of a day. If they are the day's "
            "totals, say so in the headers, as in 'irrigation (L/day)', or give them once a day."
        )


def _must_be_amounts(radiation: pd.Series, where: str) -> bool:
    """Settle unlabelled radiation where only one reading of it is possible."""
    days = by_day(radiation)
    if radiation.empty or days.size().max() == 1:
        return False
    if radiation.quantile(0.98) > _BRIGHTEST_NOON:
        raise InputError(
            f"{where}: radiation is too high to be in MJ/m². Give its unit: "
            f"{option('unit', {'radiation': 'W/m2'})}."
        )
    if days.sum().max() > BRIGHTEST_DAY:
        return False
    if days.mean().median() < _DARKEST_CROP:
        return True
    raise InputError(
        f"{where}: radiation could be each row's amount or a rate. Say which, with "
        f"{option('unit', {'radiation': 'MJ/m2'})} (added up) or "
        f"{option('unit', {'radiation': 'MJ/m2/day'})} (averaged)."
    )
