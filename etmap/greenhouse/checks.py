"""What can be wrong with one zone's days."""

import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.greenhouse.days import FEWEST_DAYS
from etmap.messages import counted, option
from etmap.physics.air import saturation_pressure
from etmap.settings.greenhouse import BRIGHTEST_DAY

_STUCK_DAYS = 4
_SATURATED = 99.5  # %, as a day's mean
_SPIKE = 4  # times the uptake of the days around
_DRIEST = 4.0  # kPa, as a day's mean, where no temperature sets a limit
_FAR = pd.Timedelta(days=90)


def check_days(
    days: pd.DataFrame, *, where: str, strict: bool
) -> tuple[pd.DataFrame, list[Finding]]:
    """The days with uptake worked out and impossible values blanked, and what was found."""
    days, findings = days.copy(), []

    def report(code: str, wrong: pd.Series, fault: str, note: str, blank: str = "") -> None:
        if not wrong.any():
            return
        dates = some_of(days.loc[wrong, "date"].dt.date, 3)
        message = f"{where}: {fault} on {counted(int(wrong.sum()), 'day')} ({dates}). {note}"
        if blank and (strict or wrong.sum() > days[blank].count() / 2):
            raise InputError(message)
        findings.append(Finding(code, message + (" Set aside." if blank else "")))
        if blank:
            days.loc[wrong, blank] = float("nan")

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
    # With hardly a sound day to prefer, the log still tells how uptake follows radiation.
    spare = (~stuck & days["vpd"].notna()).sum() >= max(FEWEST_DAYS, stuck.sum())
    report(
        "stuck-humidity",
        stuck,
        "the humidity sensor looks stuck",
        "Check it: VPD is wrong while it is.",
        blank="vpd" if spare or strict else "",
    )
    return days, findings


def _refuse_meter_readings(days: pd.DataFrame, where: str) -> None:
    """A young crop's uptake can rise day after day too, but not through dull days."""
    measured = days.dropna(subset="uptake")
    dull = measured["radiation"] < 0.9 * measured["radiation"].shift()
    rising = (measured["uptake"].diff()[1:] > 0).all()
    if rising and dull.sum() >= 2 and not (measured["drainage"].diff() < 0).any():
        raise InputError(
            f"{where}: the volumes rise every day, whatever the weather, like a meter's running "
            "total. Give each day's own amount."
        )


def _stray(days: pd.DataFrame) -> pd.Series:
    """Days far from all others, in a log that is mostly not so."""
    dates = days["date"]
    alone = ~(dates.diff() <= _FAR) & ~(dates.diff(-1) >= -_FAR) & days["uptake"].notna()
    return alone & (2 * alone.sum() < days["uptake"].count())


def _stuck_humidity(days: pd.DataFrame) -> pd.Series:
    """Saturated or unmoving all day, or the same for days on end."""
    stuck = (days["rh"] >= _SATURATED) | (days["vpd"] == 0) | (days["flat_rh"] == 1)
    # For days to come, one guess at the humidity may well serve all week.
    reading = days["rh"].fillna(days["vpd"])[days["uptake"].notna()].dropna().round(6)
    run = reading.groupby((reading != reading.shift()).cumsum()).transform("size")
    return (stuck | (run.reindex(days.index) >= _STUCK_DAYS)) & days["vpd"].notna()
