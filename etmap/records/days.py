"""Rows with a time of day as the station's own days: hours reduced, and stamps put right."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, Question, some_of
from etmap.messages import counted, option
from etmap.physics.air import saturation_pressure
from etmap.records.fixed_hours import daily_curve_note, dries_by_day, temperature_at
from etmap.tables.bounds import SUSPICIOUS_SHARE, set_aside
from etmap.tables.table import Table
from etmap.tables.timing.subdaily import (
    DAY,
    RULE,
    Statistic,
    as_seconds,
    by_day,
    daily,
    is_running_total,
)
from etmap.tables.timing.times import times_of
from etmap.variables import STATION_COLUMNS, TOTALS, WEATHER

_FEWEST_READINGS = 4  # in a usual day; fewer are a daily record spread over its observations
_SEVERAL_READINGS = 1.2  # in a usual day; fewer are a daily record with some days repeated
_FEWEST_FOR_EXTREMES = 8  # temperatures in a day
# How far a day's mean usually lies from midway between its extremes, as a share of their range,
# is under 0.1. A reading at night or in the afternoon lies further.
_OFF_MIDWAY = 0.17
_FEWEST_DAYS = 5  # to judge that by
_OWN_INTERVAL = 1.0  # °C; an extreme that stays this near its row's reading is that row's own
_OF_THE_DAY = re.compile(r"mean|av(?:g|e)|m[eé]di|moy|daily|total|run", re.IGNORECASE)
_HOUR = 3600
_ZONE_FROM_SUN = 3.1 * _HOUR  # as in western China, or Spain in summer
_SPLITS_DAYLIGHT = 5 * _HOUR  # further than this from Greenwich, UTC's midnight can be sunlit
# All stations are reduced as one series, in which each one's times are moved on by this much.
_STATION_DAYS = 1_000_000
_EXTREMES: dict[str, Statistic] = {"tmax": "max", "tmin": "min", "rh_max": "max", "rh_min": "min"}
# What a single reading can be, where that is more than a day's mean can.
_READING_LIMITS = {"tmax": (-90, 57), "tmin": (-90, 57), "rs": (-3, 140), "et0": (-5, 50)}
_Stations = NDArray[np.int32]


def as_days(
    table: Table, station: _Stations, lon: NDArray[Any], *, strict: bool
) -> tuple[Table, _Stations]:
    """A table with a row for each station and day, and those rows' stations.

    `station` has a number for each row of the table, and `lon` the longitude for each number.
    """
    frame = table.frame
    dates = frame["date"].to_numpy()
    if np.isnat(dates).any():
        return table, station
    stamps = as_seconds(dates)
    clock = frame["time"].dt.total_seconds().to_numpy(np.int64) if "time" in frame else stamps % DAY
    if not clock.any() and not table.clock.marks_end:
        return table, station
    ahead = lon[station] / 15 * _HOUR  # of Greenwich, by the sun
    midnight = station.astype(np.int64) * _STATION_DAYS * DAY + stamps // DAY * DAY
    if (full_clock := _from_twelve_hours(clock, midnight)) is not None:
        message = f"{table.name}: its clock has no AM or PM, so the order of the rows gives them."
        table = table.with_findings([Finding("twelve-hour-clock", message, "note")])
        clock = full_clock
    key = midnight + clock
    if len(pd.unique(key)) >= _FEWEST_READINGS * len(pd.unique(key // DAY)):
        if table.clock.marks_end or clock.max() == DAY:  # hours 1 to 24
            key -= 1
        if table.clock.in_utc:
            hours = np.where(np.abs(ahead) > _SPLITS_DAYLIGHT, np.round(ahead / _HOUR), 0)
            key += hours.astype(np.int64) * _HOUR
        return _reduced(table, key, strict=strict)
    if table.clock.in_utc:
        stamps = stamps + DAY * _is_local_midnight(stamps, ahead)
    elif table.clock.marks_end:
        stamps = stamps - DAY // 2  # most of the day that ends at midnight, or at 9, is yesterday
    table = replace(table, frame=frame.assign(**_calendar(stamps // DAY)))
    return _with_few_readings_joined(table, station, key, strict=strict)


def _from_twelve_hours(
    clock: NDArray[np.int64], day: NDArray[np.int64]
) -> NDArray[np.int64] | None:
    """The times of day, if the clock goes round twice in a day. Each day's rows are in order."""
    if not 9 * _HOUR <= clock.max() < 13 * _HOUR:
        return None
    dial = pd.Series(clock % (DAY // 2))
    steps = dial.groupby(day).diff()
    if (steps < 0).sum() > (steps > 0).sum():  # the latest row is first
        dial, day = dial[::-1], day[::-1]
    turns = (dial.groupby(day).diff() < 0).groupby(day).cumsum()
    full = (dial + turns * (DAY // 2)).sort_index().to_numpy(np.int64)
    # A third turn is another station's readings. A lone 12:00 is the noon of a morning's record.
    if full.max() > DAY or (full >= 13 * _HOUR).mean() < 0.25:
        return None
    return np.asarray(full)


def _with_few_readings_joined(
    table: Table, station: _Stations, key: NDArray[np.int64], *, strict: bool
) -> tuple[Table, _Stations]:
    """Two or three readings a day give its humidity and wind, as columns at fixed hours do."""
    frame, day = table.frame, key // DAY
    if len(pd.unique(key)) < _SEVERAL_READINGS * len(pd.unique(day)):
        return _with_true_mean_only(_without_snapshots(table)), station
    names = [name for name in WEATHER if name in frame]
    days = frame[names].groupby(day)
    differs = (days.max() > days.min()).sum() > (days.count() > 0).sum() / 10
    varying = set(differs.index[differs])
    if not varying:
        return _one_row_a_day(_with_true_mean_only(table), station, day)
    has_extremes = {"tmax", "tmin"} <= {*names} - varying
    if not has_extremes and not {"tmax", "tmin", "tmean"}.isdisjoint(varying):
        raise InputError(
            f"{table.name}: has fewer than {_FEWEST_READINGS} readings in most days, which do not "
            f"show a day's highest and lowest temperature. Give one tmax and one tmin for each "
            f"day, or at least {_FEWEST_FOR_EXTREMES} readings."
        )
    readings = frame[names].assign(line=frame.index)
    findings = _set_aside_impossible(readings, table, strict=strict)  # or a mean would hide them
    table = replace(table, frame=frame.assign(**readings[names])).with_findings(findings)
    table = _with_vapour_pressure(_with_daily_curve(table, key) if has_extremes else table)
    frame, columns = table.frame, table.columns
    averaged = list(frame.columns.intersection(["ea", "tdew", "u2"]))
    has_vapour = not {"ea", "tdew"}.isdisjoint(averaged)
    if "rh" in varying and not has_vapour:
        averaged.append("rh")
    means = {name: frame[name].groupby(day).transform("mean") for name in averaged}
    if "rh" in means:  # it swings too much for one reading to stand for the day
        means["rh"] = means["rh"].where(frame["rh"].groupby(day).transform("count") > 1)
    lost = sorted(varying - {*averaged, "tmean"})
    message = f"{table.name}: has fewer than {_FEWEST_READINGS} readings in most days."
    if averaged:
        used = some_of(columns[name].header for name in averaged)
        message += f" Their mean stands for the day in {used}."
    if unused := [columns[name].header for name in lost if name != "rh" or "ea" not in frame]:
        message += f" They are too few for a day's {some_of(unused)}, which is not used."
    table = replace(table, frame=frame.assign(**means))
    for name in {*lost, "tmean"}:
        table = table.without(name)
    table = table.with_findings([Finding("few-readings", message, subject=table.name)])
    return _one_row_a_day(table, station, day)


def _with_daily_curve(table: Table, key: NDArray[np.int64]) -> Table:
    """Give readings of humidity that lack a temperature the one that is usual at their hour."""
    frame = table.frame
    if "rh" not in frame or {"tmean", "ea", "tdew"} & {*frame} or table.clock.in_utc:
        return table
    hours = key % DAY / _HOUR
    mean_rh = frame["rh"].groupby(hours.round()).mean().dropna()
    if mean_rh.empty or not dries_by_day(dict(zip(mean_rh.index, mean_rh, strict=True))):
        return table
    extremes = frame[["tmax", "tmin"]].groupby(key // DAY).transform("first")
    tmean = temperature_at(hours, tmax=extremes["tmax"], tmin=extremes["tmin"])
    table = replace(table, frame=frame.assign(tmean=tmean))
    return table.with_findings([daily_curve_note(table.name)])


def _one_row_a_day(
    table: Table, station: _Stations, day: NDArray[np.int64]
) -> tuple[Table, _Stations]:
    """A day's rows complete each other. One that is in conflict stays, for the checks to name."""
    values = table.frame[table.frame.columns.intersection(list(WEATHER))]
    firsts = values.groupby(day).transform("first")
    values = values.where(values.notna(), firsts.to_numpy())
    is_new = ~values.assign(day=day, date=table.frame["date"]).duplicated().to_numpy()
    return replace(table, frame=table.frame.assign(**values)[is_new]), station[is_new]


def _with_true_mean_only(table: Table) -> Table:
    """A temperature with a time of day is that hour's, unless its header calls it the mean."""
    if "tmean" not in table.frame:
        return table
    header = table.columns["tmean"].header
    if {"tmax", "tmin"} <= {*table.frame}:
        return replace(table, frame=table.frame.drop(columns="tmean"))
    if _OF_THE_DAY.search(header) or header.lower() in ("tas", "tg", "tm"):
        return table
    message = (
        f"{table.name}: {header!r} is one reading a day, and is not used. If it is the day's mean, "
        "put 'mean' in its header."
    )
    return table.without("tmean").with_findings(
        [Finding("one-reading", message, subject=table.name)]
    )


def _without_snapshots(table: Table) -> Table:
    """One reading a day, beside the day's extremes, gives the humidity but no wind or radiation."""
    if not _holds_snapshots(table):
        return table
    momentary = [
        name
        for name in ("rh", "tdew", "ea", "u2", "rs")
        if name in table.frame
        and not (table.columns[name].is_amount or _OF_THE_DAY.search(table.columns[name].header))
    ]
    if not momentary:
        return table
    message = (
        f"{table.name}: by the values of {table.columns['tmean'].header!r}, each row is a reading "
        "at one time of day, and not the day's mean."
    )
    if humid := [table.columns[name].header for name in momentary if name not in ("u2", "rs")]:
        message += f" Its vapour pressure stands for the day's, from {some_of(map(repr, humid))}."
    if lost := [table.columns[name].header for name in momentary if name in ("u2", "rs")]:
        message += (
            f" One reading does not give a day's {some_of(map(repr, lost))}, which is not used. If "
            "that is a daily mean, put 'mean' in its header."
        )
    if "rh" in momentary:
        table = _with_vapour_pressure(table)
    for name in {"rh", "u2", "rs"}.intersection(momentary):
        table = table.without(name)
    return table.with_findings([Finding("one-reading", message, subject=table.name)])


def _holds_snapshots(table: Table) -> bool:
    """Whether the temperature beside the extremes is too far from midway to be the day's mean."""
    frame = table.frame
    if not {"tmax", "tmin", "tmean"} <= {*frame}:
        return False
    spread = frame["tmax"] - frame["tmin"]
    share = ((frame["tmean"] - frame["tmin"]) / spread.where(spread > 0)).dropna()
    # Far outside the extremes, it is in another unit or is no air temperature.
    if len(share) < _FEWEST_DAYS or not -0.1 <= share.median() <= 1.1:
        return False
    is_off_midway = (share - 0.5).abs().median() > _OFF_MIDWAY
    return bool(is_off_midway) and not _OF_THE_DAY.search(table.columns["tmean"].header)


def _with_vapour_pressure(table: Table) -> Table:
    """The readings with `ea` from each one's own temperature and humidity."""
    frame = table.frame
    if not {"tmean", "rh"} <= {*frame} or {"ea", "tdew"} & {*frame}:
        return table
    ea = saturation_pressure(frame["tmean"].to_numpy()) * frame["rh"].clip(upper=100) / 100
    column = replace(table.columns["rh"], variable="ea", unit="kPa", declared=True)
    return replace(table, frame=frame.assign(ea=ea), columns=table.columns | {"ea": column})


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


def _reduced(table: Table, key: NDArray[np.int64], *, strict: bool) -> tuple[Table, _Stations]:
    readings, findings = _by_time(table, key)
    findings += _set_aside_impossible(readings, table, strict=strict)
    for name in readings.columns.intersection(["rs", "sunshine"]):
        readings[name] = _dark_by_night(readings[name])
    lines = by_day(readings.pop("line")).first()
    humid = _with_vapour_pressure(replace(table, frame=readings))
    readings, columns = humid.frame, dict(humid.columns)
    for name in ("tmax", "tmin"):
        if _looks_back(readings, name):
            message = (
                f"{table.name}: {columns.pop(name).header!r} reaches back into the day before, so "
                f"{name} is taken from the readings of {columns['tmean'].header!r}."
            )
            findings.append(Finding("carried-extreme", message, "note", subject=table.name))
            readings = readings.drop(columns=name)
    days = pd.DataFrame(index=lines.index)
    for name in readings.columns.drop("tmean", errors="ignore"):
        values = readings[name]
        if not _adds_up(table, name):
            days[name] = daily(values, _EXTREMES.get(name, "mean"))
        elif not (is_running_total(values) or _repeats_all_day(values)):
            days[name] = daily(values, "sum")
        else:
            message = (
                f"{table.name}: {columns.pop(name).header!r} is the total of the day or of "
                "the day so far, not the amount of each row, and is not used."
            )
            findings.append(Finding(f"{name}-column", message, subject=table.name))
    if "tmean" in readings:
        enough = by_day(readings["tmean"]).count() >= _FEWEST_FOR_EXTREMES
        for name in ("tmax", "tmin"):
            sampled = daily(readings["tmean"], _EXTREMES[name]).where(enough)
            days[name] = days[name].fillna(sampled) if name in days else sampled
            columns.setdefault(name, replace(columns["tmean"], variable=name))
        del columns["tmean"]
    station = np.round(days.index.to_numpy() / _STATION_DAYS).astype(np.int64)
    calendar = _calendar(days.index.to_numpy() - station * _STATION_DAYS)
    whole = days.notna().any(axis="columns").to_numpy()
    if not whole.all():
        dates = some_of(np.unique(calendar["date"][~whole]).astype("datetime64[D]"), 3)
        message = (
            f"{table.name}: left out {counted(int((~whole).sum()), 'day')} that the readings "
            f"cover only in part ({dates}). {RULE}"
        )
        findings.append(Finding("partial-day", message, subject=table.name))
    frame = days.assign(**calendar).set_axis(lines.to_numpy())[whole]
    table = replace(table, frame=frame, columns=columns, layout=f"{table.layout}, reduced to days")
    return table.with_findings(findings), station[whole].astype(np.int32)


def _looks_back(readings: pd.DataFrame, name: str) -> bool:
    """Whether a day's first tmax or tmin is yesterday's, as one of the last 12 or 24 hours is."""
    if not {name, "tmean"} <= {*readings}:
        return False
    paired = readings[[name, "tmean"]].dropna()
    first = paired[~(paired.index // DAY).duplicated()]
    first.index //= DAY
    off_reading = (first[name] - first["tmean"]).abs().median()
    if len(first) < _FEWEST_DAYS or off_reading < _OWN_INTERVAL:
        return False
    days = by_day(readings["tmean"])
    if days.count().median() < _FEWEST_FOR_EXTREMES:
        return False
    sampled = days.agg(_EXTREMES[name])
    # A true extreme passes the sampled one by a steady amount, so the scatter is compared.
    yesterday, today = (first[name] - sampled.shift(lag) for lag in (1, 0))
    scatter = [(gap - gap.median()).abs().median() for gap in (yesterday, today)]
    return bool(scatter[0] < scatter[1] / 2)


def _by_time(table: Table, key: NDArray[np.int64]) -> tuple[pd.DataFrame, list[Finding]]:
    """The values and line of each station and time. Rows may repeat or complete each other."""
    names = [name for name in WEATHER if name in table.frame]
    by_time = table.frame[names].assign(line=table.frame.index).groupby(key)
    readings = by_time.first()
    clashes = (by_time[names].max() > by_time[names].min()).any(axis="columns")
    if not clashes.any():
        return readings, []
    place = table.place(readings["line"][clashes].iloc[0])
    if clashes.mean() > 0.05:
        raise Question(
            f"{place}: its time comes again with other values, as many do.",
            "If there are several stations, add a column that names them.",
        )
    message = (
        f"{place}: its time comes again with other values, as when the clocks go back. The first "
        f"reading is used, at {counted(int(clashes.sum()), 'such time')}."
    )
    return readings, [Finding("repeated-time", message, "note")]


def _set_aside_impossible(readings: pd.DataFrame, table: Table, *, strict: bool) -> list[Finding]:
    findings = []
    for name in readings.columns.drop("line"):
        values, variable = readings[name], STATION_COLUMNS[name]
        wrong = values.notna() & ~values.between(*_READING_LIMITS.get(name, variable.limits))
        count = int(wrong.sum())
        # Many wrong readings mean a wrong unit, which the checks of the days will name.
        if not 0 < count <= SUSPICIOUS_SHARE * values.count():
            continue
        place = table.place(readings["line"][wrong].iloc[0])
        problem = f"{place}: {table.columns[name].header} is impossible"
        stops = strict and name != "rain"  # ET0 can do without rain
        findings.append(
            set_aside(
                "impossible-value", problem, count=count, strict=stops, subject=f"{place}, {name}"
            )
        )
        readings[name] = values.mask(wrong)
    return findings


def _adds_up(table: Table, name: str) -> bool:
    """Whether readings are each row's own amount, rather than a rate to average."""
    if (reading := table.columns.get(name)) is None:
        return False
    if name == "rs" and not reading.declared:
        answers = [{"unit": {name: unit}} for unit in ("W/m2", "MJ/m2")]
        rate, amount = (option("unit", answer["unit"]) for answer in answers)
        raise Question(
            f"{table.name}: column {reading.header!r} could be a rate or each row's amount.",
            f"Say which, as with {rate} or {amount}.",
            answers,
        )
    return reading.is_amount or (name in ("sunshine", "et0", *TOTALS) and not reading.declared)


def _repeats_all_day(amounts: pd.Series) -> bool:
    days = by_day(amounts.dropna())
    wet = (days.max() > 0) & (days.size() >= _FEWEST_READINGS)
    return bool((days.max() == days.min())[wet].mean() > 0.5)


def _dark_by_night(readings: pd.Series) -> pd.Series:
    """Some stations leave the sun's readings blank, or a little below zero, at night."""
    readings = readings.clip(lower=0)
    month, hour = readings.index // (30 * DAY), readings.index % DAY // _HOUR
    brightest = readings.groupby(month).transform("max")
    is_lit = readings.groupby([month, hour]).transform("max") > brightest / 10
    # A single daily value, or a sensor that is out, lights fewer hours than a short day has.
    hours_lit = pd.Series(hour, readings.index).where(is_lit).groupby(month).transform("nunique")
    return readings.mask(readings.isna() & ~is_lit & (hours_lit >= 5), 0)
