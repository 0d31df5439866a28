"""Rows with a time of day as the station's own days: hours reduced, and stamps put right."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, some_of
from etmap.messages import counted, option
from etmap.physics.air import saturation_pressure
from etmap.tables.bounds import SUSPICIOUS_SHARE
from etmap.tables.subdaily import DAY, RULE, Statistic, as_seconds, by_day, daily, is_running_total
from etmap.tables.table import Table
from etmap.tables.times import times_of
from etmap.variables import STATION_COLUMNS, WEATHER

_FEWEST_READINGS = 4  # in a usual day; fewer are a daily record spread over its observations
_FEWEST_FOR_EXTREMES = 8  # temperatures in a day
_HOUR = 3600
_ZONE_FROM_SUN = 3.1 * _HOUR  # as in western China, or Spain in summer
_SPLITS_DAYLIGHT = 5 * _HOUR  # further than this from Greenwich, UTC's midnight can be sunlit
_APART = 1_000_000 * DAY  # between the stations of one series
_EXTREMES: dict[str, Statistic] = {"tmax": "max", "tmin": "min", "rh_max": "max", "rh_min": "min"}
# What a single reading can be, where that is more than a day's mean can.
_READING_LIMITS = {"tmax": (-90, 57), "tmin": (-90, 57), "rs": (-3, 140), "et0": (-5, 50)}
_Stations = NDArray[np.int32]


def as_days(table: Table, station: _Stations, lon: NDArray[Any]) -> tuple[Table, _Stations]:
    """A table with a row for each station and day, and those rows' stations.

    `station` counts into `lon`.
    """
    frame = table.frame
    dates = frame["date"].to_numpy()
    if np.isnat(dates).any():
        return table, station
    stamps = as_seconds(dates)
    timed = (
        stamps // DAY * DAY + frame["time"].to_numpy().astype("m8[s]").astype(np.int64)
        if "time" in frame
        else stamps
    )
    if not (timed % DAY).any() and not table.clock.marks_end:
        return table, station
    ahead = lon[station] / 15 * _HOUR
    key = timed + station.astype(np.int64) * _APART
    if len(pd.unique(key)) >= _FEWEST_READINGS * len(pd.unique(key // DAY)):
        if table.clock.marks_end or (timed - stamps // DAY * DAY == DAY).any():  # hours 1 to 24
            key -= 1
        if table.clock.in_utc:
            key += (
                np.where(np.abs(ahead) > _SPLITS_DAYLIGHT, np.round(ahead / _HOUR), 0).astype(
                    np.int64
                )
                * _HOUR
            )
        return _reduced(table, key)
    if table.clock.in_utc:
        stamps = stamps + DAY * _is_local_midnight(stamps, ahead)
    elif table.clock.marks_end:
        stamps = stamps - DAY // 2  # most of the day that ends at midnight, or at 9, is yesterday
    return replace(table, frame=frame.assign(**_calendar(stamps // DAY))), station


def _is_local_midnight(stamps: NDArray[np.int64], ahead: NDArray[Any]) -> NDArray[np.bool_]:
    """East of Greenwich, exports in UTC turn local midnight into the evening of the day before."""
    clock = stamps % DAY
    could_be = (clock % 900 == 0) & (clock >= 10 * _HOUR)  # time zones go by quarters of an hour
    end_months = (times_of((stamps[could_be] + DAY).astype("datetime64[s]")).day == 1).all()
    is_likely = (np.isnan(ahead) | end_months) & (clock != 12 * _HOUR)
    return np.asarray(could_be & (is_likely | (np.abs(clock + ahead - DAY) <= _ZONE_FROM_SUN)))


def _calendar(days: NDArray[np.int64]) -> dict[str, Any]:
    dates = days.astype("datetime64[D]").astype("datetime64[us]")
    times = times_of(dates)
    return {"year": times.year, "month": times.month, "date": dates}


def _reduced(table: Table, key: NDArray[np.int64]) -> tuple[Table, _Stations]:
    names = [name for name in (*WEATHER, "tmean") if name in table.frame]
    # Rows of one time may repeat or complete each other.
    rows = table.frame[names].assign(line=table.frame.index).groupby(key).first()
    lines, columns, findings = by_day(rows.pop("line")).first(), dict(table.columns), []
    for name in names:
        wrong = ~rows[name].between(*_READING_LIMITS.get(name, STATION_COLUMNS[name].limits))
        # Many wrong readings mean a wrong unit, which the checks of the days will name.
        if (wrong & rows[name].notna()).sum() <= SUSPICIOUS_SHARE * rows[name].count():
            rows[name] = rows[name].mask(wrong)
    if {"tmean", "rh"} <= {*names} and {"ea", "tdew"}.isdisjoint(names):
        rows["ea"] = (
            saturation_pressure(rows["tmean"].to_numpy()) * rows["rh"].clip(upper=100) / 100
        )
        columns["ea"] = replace(columns["rh"], variable="ea", unit="kPa", declared=True)
    days = pd.DataFrame(index=lines.index)
    for name in rows.columns.drop("tmean", errors="ignore"):
        if name in ("rs", "sunshine", "et0", "rain") and _adds_up(table, name):
            if is_running_total(rows[name]) or _repeats_all_day(rows[name]):
                message = (
                    f"{table.name}: {columns.pop(name).header!r} is the total of the day or of "
                    "the day so far, not the amount of each row, and is not used."
                )
                findings.append(Finding(f"{name}-column", message))
                continue
            days[name] = daily(_dark_by_night(rows[name], name), "sum")
        else:
            days[name] = daily(_dark_by_night(rows[name], name), _EXTREMES.get(name, "mean"))
    if "tmean" in rows:
        enough = by_day(rows["tmean"]).count() >= _FEWEST_FOR_EXTREMES
        for name in ("tmax", "tmin"):
            sampled = daily(rows["tmean"], _EXTREMES[name]).where(enough)
            days[name] = days[name].fillna(sampled) if name in days else sampled
            columns.setdefault(name, replace(columns["tmean"], variable=name))
        del columns["tmean"]
    station, day = np.divmod(days.index.to_numpy() + _APART // DAY // 2, _APART // DAY)
    calendar = _calendar(day - _APART // DAY // 2)
    whole = days.notna().any(axis="columns").to_numpy()
    if not whole.any():
        raise InputError(f"{table.name}: its readings cover no whole day. {RULE}")
    if not whole.all():
        dates = some_of(np.unique(calendar["date"][~whole]).astype("datetime64[D]"), 3)
        message = (
            f"{table.name}: left out {counted(int((~whole).sum()), 'day')} that the readings "
            f"cover only in part ({dates}). {RULE}"
        )
        findings.append(Finding("partial-day", message))
    frame = days.assign(**calendar).set_axis(lines.to_numpy())[whole]
    table = replace(table, frame=frame, columns=columns, layout=f"{table.layout}, reduced to days")
    return table.with_findings(findings), station[whole].astype(np.int32)


def _adds_up(table: Table, name: str) -> bool:
    """Whether readings are each row's own amount, rather than a rate to average."""
    reading = table.columns[name]
    if name == "rs" and not reading.declared:
        raise InputError(
            f"{table.name}: column {reading.header!r} could be a rate or each row's amount. Say "
            f"which, as with {option('unit', {name: 'W/m2'})} or {option('unit', {name: 'MJ/m2'})}."
        )
    return reading.is_amount or not reading.declared


def _repeats_all_day(amounts: pd.Series) -> bool:
    days = by_day(amounts.dropna())
    wet = (days.max() > 0) & (days.size() >= _FEWEST_READINGS)
    return bool((days.max() == days.min())[wet].mean() > 0.5)


def _dark_by_night(readings: pd.Series, name: str) -> pd.Series:
    """Some stations leave the sun's readings blank, or a little below zero, at night."""
    if name not in ("rs", "sunshine"):
        return readings
    readings = readings.clip(lower=0)
    weeks, hour = readings.index // (30 * DAY), readings.index % DAY // _HOUR
    lit = (
        readings.groupby([weeks, hour]).transform("max")
        > readings.groupby(weeks).transform("max") / 10
    )
    # A single daily value, or a sensor that is out, lights fewer hours than a short day has.
    has_daylight = (
        pd.Series(hour, readings.index).where(lit).groupby(weeks).transform("nunique") >= 5
    )
    return readings.mask(readings.isna() & ~lit & has_daylight, 0)
