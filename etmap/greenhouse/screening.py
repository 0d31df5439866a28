"""One zone's rows reduced to days, and the checks of those days."""

from collections.abc import Callable

import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.greenhouse.days import FEWEST_DAYS
from etmap.messages import counted, option
from etmap.physics.air import saturation_pressure
from etmap.settings.greenhouse import BRIGHTEST_DAY, VOLUMES
from etmap.tables.timing.subdaily import (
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

_STUCK_DAYS = 4
_SATURATED = 99.5  # %, as a day's mean
_SPIKE = 4  # times the uptake of the days around
_DRIEST = 4.0  # kPa, as a day's mean, where no temperature sets a limit
_FAR = pd.Timedelta(days=90)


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
            findings.append(Finding("radiation-summed", message, subject=where))
    summed = [name for name in VOLUMES if is_amount(name) is not False]
    if is_amount("irrigation") is False and is_amount("drainage") is None:
        summed.remove("drainage")
    _refuse_repeated_totals(values[summed].reindex(columns=VOLUMES), where)
    if radiation_is_amount:
        summed.append("radiation")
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
        findings.append(Finding("partial-day", message, subject=where))
    return days.reset_index(drop=True), findings


def _refuse_repeated_totals(volumes: pd.DataFrame, where: str) -> None:
    """Stop at a day's total that is copied onto each row. Real uptake is lower at night."""
    uptake = volumes["uptake"].fillna(volumes["irrigation"] - volumes["drainage"])
    days = by_day(uptake)
    on_every_row = days.count().eq(days.size()) & (days.size() >= 4)
    if (on_every_row & (days.nunique() == 1) & (days.max() > 0)).mean() > 0.5:
        raise InputError(
            f"{where}: the volumes are the same on every row of a day. If they are the day's "
            "totals, say so in the headers, as in 'irrigation (L/day)', or give them once a day."
        )


def _must_be_amounts(radiation: pd.Series, where: str) -> bool:
    """Whether radiation with no unit is amounts and not a rate. Asks if it could be either."""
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


def check_days(
    days: pd.DataFrame, *, where: str, strict: bool
) -> tuple[pd.DataFrame, list[Finding]]:
    """The days with uptake worked out and impossible values blanked, and what was found."""
    days, findings = days.copy(), []

    def report(code: str, wrong: pd.Series, fault: str, note: str, blank: str = "") -> None:
        """Name the wrong days, and empty their column `blank`. Stop if that is most of it."""
        if not wrong.any():
            return
        dates = some_of(days.loc[wrong, "date"].dt.date, 3)
        message = f"{where}: {fault} on {counted(int(wrong.sum()), 'day')} ({dates}). {note}"
        if blank and (strict or wrong.sum() > days[blank].count() / 2):
            raise InputError(message)
        if blank:
            days.loc[wrong, blank] = float("nan")
            message += " Set aside."
        findings.append(Finding(code, message, subject=where))

    logged = days[["uptake", "irrigation", "radiation", "vpd"]].notna()
    report(
        "conditions-missing",
        logged.any(axis=1) & ~(logged["radiation"] & logged["vpd"]),
        "radiation or VPD is missing",
        "Such days are skipped.",
    )
    report(
        "impossible-radiation",
        days["radiation"] > BRIGHTEST_DAY,
        f"radiation is above {BRIGHTEST_DAY:g} MJ/m²",
        f"If it is in another unit, say so: {option('unit', {'radiation': 'W/m2'})}.",
        blank="radiation",
    )
    report(
        "no-radiation",
        (days["radiation"] == 0) & (logged["uptake"] | logged["irrigation"]),
        "radiation is zero",
        "Check the sensor, and count the light of any lamps.",
        blank="radiation",
    )
    driest = pd.Series(saturation_pressure(days["temperature"]), days.index).fillna(_DRIEST)
    report(
        "impossible-vpd",
        days["vpd"] > driest,
        "VPD is too high to be in kPa",
        f"If it is in another unit, say so: {option('unit', {'vpd': 'hPa'})}.",
        blank="vpd",
    )
    report(
        "volume-missing",
        days["uptake"].isna() & (days["irrigation"].isna() != days["drainage"].isna()),
        "irrigation or drainage is blank",
        "Such days are not calibrated on. Write 0 if nothing drained.",
    )
    report(
        "drainage-above-irrigation",
        days["uptake"].isna() & (days["drainage"] > days["irrigation"]),
        "drainage is above irrigation",
        f"Are the two swapped, or is drainage a percentage ({option('unit', {'drainage': '%'})})?",
        blank="drainage",
    )
    report(
        "no-drainage",
        days["uptake"].isna() & (days["drainage"] == 0) & (days["irrigation"] > 0),
        "nothing drained",
        "The crop may have wanted more than it was given.",
    )
    days["uptake"] = days["uptake"].fillna(days["irrigation"] - days["drainage"])
    _refuse_meter_readings(days, where)
    report(
        "no-uptake",
        days["uptake"] == 0,
        "uptake is zero",
        "Leave the volumes blank on a day that was not measured.",
        blank="uptake",
    )
    report(
        "stray-date",
        _stray(days),
        f"no other day lies within {_FAR.days} days of the uptake",
        "Check the year.",
        blank="uptake",
    )
    around = days["uptake"].dropna().rolling(7, center=True, min_periods=3).median()
    report(
        "uptake-spike",
        days["uptake"] > _SPIKE * around.reindex(days.index),
        f"uptake is over {_SPIKE} times that of the days around",
        "Look for a leak or a typing slip.",
    )
    stuck = _stuck_humidity(days)
    # If few days are sound, the stuck ones are kept: they still show the effect of radiation.
    enough_left = (~stuck & days["vpd"].notna()).sum() >= max(FEWEST_DAYS, stuck.sum())
    report(
        "stuck-humidity",
        stuck,
        "the humidity sensor looks stuck",
        "Check it: VPD is wrong while it is.",
        blank="vpd" if enough_left or strict else "",
    )
    return days, findings


def _refuse_meter_readings(days: pd.DataFrame, where: str) -> None:
    """Stop at volumes that rise daily. A young crop's can too, but not through dull days."""
    measured = days.dropna(subset="uptake")
    dull = measured["radiation"] < 0.9 * measured["radiation"].shift()
    rising = (measured["uptake"].diff()[1:] > 0).all()
    if rising and dull.sum() >= 2 and not (measured["drainage"].diff() < 0).any():
        raise InputError(
            f"{where}: the volumes rise every day, whatever the weather, like a meter's running "
            "total. Give each day's own amount."
        )


def _stray(days: pd.DataFrame) -> pd.Series:
    """Days far from all others, unless half of the log's days or more are like that."""
    dates = days["date"]
    alone = ~(dates.diff() <= _FAR) & ~(dates.diff(-1) >= -_FAR) & days["uptake"].notna()
    return alone & (2 * alone.sum() < days["uptake"].count())


def _stuck_humidity(days: pd.DataFrame) -> pd.Series:
    """Saturated or unmoving all day, or the same for days on end."""
    stuck = (days["rh"] >= _SATURATED) | (days["vpd"] == 0) | (days["flat_rh"] == 1)
    # Only days with uptake count, as expected conditions may well repeat one humidity.
    reading = days["rh"].fillna(days["vpd"])[days["uptake"].notna()].dropna().round(6)
    run = reading.groupby((reading != reading.shift()).cumsum()).transform("size")
    return (stuck | (run.reindex(days.index) >= _STUCK_DAYS)) & days["vpd"].notna()
