"""Days to months and months to normals, under a completeness rule.

A month's mean needs all but 10 of its days, with no 5 missing in a row. One storm can be a month's
whole rain, so rain needs every day. A normal needs 5 years, or half of the years on offer if that
is fewer. These rules hold for each variable on its own. Every float column of the records is
averaged, so a caller may add its own.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.messages import counted, option
from etmap.records.stationset import STEPS, StationSet
from etmap.spatial.anomalies import Anomalies, Ratio
from etmap.spatial.sphere import unit_vectors

MOST_MISSING_DAYS = 10
LONGEST_GAP_DAYS = 4
YEARS_FOR_A_NORMAL = 5


def to_monthly(stations: StationSet) -> StationSet:
    """Average daily records into months. Monthly records and normals pass through."""
    is_daily = (stations.records["step"] == "daily").to_numpy()
    if not is_daily.any():
        return stations
    months = _monthly_means(stations.records[is_daily])
    complete = months[_averaged(months)].notna().any(axis="columns")
    result = _joined(stations, given=stations.records[~is_daily], derived=months[complete])
    rule = f"more than {MOST_MISSING_DAYS} missing days, or {LONGEST_GAP_DAYS + 1} in a row"
    if set(_averaged(months)) == {"rain"}:
        rule = "a missing day"
    if result.records.empty:
        raise InputError(f"No month can be averaged: each has {rule}. Give a longer record.")
    if complete.all():
        return result
    before = f"Left out {counted(int((~complete).sum()), 'month')} with {rule}: "
    names = _labels(stations, months.loc[~complete, "station"].unique())
    return result.with_findings([Finding.listing("incomplete-month", before, names)])


def to_normals(
    stations: StationSet, period: tuple[int, int] | None = None, *, common_period: bool = False
) -> StationSet:
    """Average series into one record for each calendar month. Normals pass through.

    With `common_period`, ET0 and rain are brought from each station's own years to those of all.
    """
    stations = to_monthly(within_period(stations, period))
    is_normal = (stations.records["step"] == "normal").to_numpy()
    series = stations.records[~is_normal]
    findings = _period_findings(series, period, has_normals=bool(is_normal.any()))
    if series.empty:
        return stations.with_findings(findings)

    on_offer = series.groupby("month")["year"].nunique()
    needed = np.ceil(on_offer / 2).clip(upper=YEARS_FOR_A_NORMAL)
    groups = series.groupby(["station", "month"], observed=True)
    values = groups[_averaged(series)]
    enough = values.count().ge(needed, axis="index", level="month")
    means = values.mean().where(enough)
    for name in means.columns.intersection(["et0", "rain"]) if common_period else ():
        means[name] = (
            _in_common_period(stations, series, name).reindex(means.index).where(enough[name])
        )
    if "quality" in series:
        means["quality"] = groups["quality"].first()
    normals = means.reset_index().assign(step="normal")
    complete = enough.any(axis="columns").to_numpy()
    if not complete.all():
        before = f"Left out monthly normals with fewer than {needed.max():.0f} years of records: "
        names = _labels(stations, normals.loc[~complete, "station"].unique())
        findings.append(Finding.listing("short-record", before, names))
    result = _joined(stations, given=stations.records[is_normal], derived=normals[complete])
    if result.records.empty:
        raise InputError(
            f"No station has the {needed.max():.0f} years that a normal needs here. "
            f"Choose years that the stations share with {option('period')}, or use "
            f"{option('each_year', True)}."
        )
    return result.with_findings(findings)


def within_period(stations: StationSet, period: tuple[int, int] | None) -> StationSet:
    """Only the dated records of these years, and any normals."""
    if period is None:
        return stations
    year = stations.values("year")
    keep = np.isnan(year) | ((year >= period[0]) & (year <= period[1]))
    if not keep.any():
        raise InputError(
            f"No record falls in {period[0]}-{period[1]}: the records run from "
            f"{year.min():.0f} to {year.max():.0f}. Change {option('period')}."
        )
    kept = stations.where(keep)
    lost = stations.sites.index.difference(kept.sites.index)
    if lost.empty:
        return kept
    before = f"Left out the stations with no record in {period[0]}-{period[1]}: "
    return kept.with_findings([Finding.listing("outside-period", before, _labels(stations, lost))])


def _labels(stations: StationSet, ids: Iterable[str]) -> dict[str, str]:
    return {station: stations.label(station) for station in ids}


def _in_common_period(stations: StationSet, series: pd.DataFrame, name: str) -> pd.Series:
    """Normals by station and month, as if every station had reported in every year."""
    table = series.pivot(index="station", columns=["month", "year"], values=name)
    table = table.dropna(axis="columns", how="all")
    groups, months = pd.factorize(table.columns.get_level_values("month"))
    sites = stations.sites.loc[table.index]
    if table.isna().any(axis=None) and sites[["lat", "lon"]].notna().all(axis=None):
        xyz = unit_vectors(lon=sites["lon"].to_numpy(), lat=sites["lat"].to_numpy())
        normals = Anomalies.of(xyz, table.to_numpy(), groups, Ratio()).normals
        return pd.DataFrame(normals, table.index, months.rename("month")).stack()
    return series.groupby(["station", "month"], observed=True)[name].mean()


def _averaged(records: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in records.dtypes.items() if dtype.kind == "f"]


def _monthly_means(days: pd.DataFrame) -> pd.DataFrame:
    month = days["date"].to_numpy().astype("datetime64[M]")
    station = days["station"].cat.codes.to_numpy()
    starts = np.flatnonzero(np.r_[True, (month[1:] != month[:-1]) | (station[1:] != station[:-1])])
    months = days.iloc[starts].reset_index(drop=True)
    length = months["date"].dt.days_in_month.to_numpy(dtype=np.int64)
    day_bit = np.int64(1) << (days["date"].dt.day.to_numpy(dtype=np.int64) - 1)
    for name in _averaged(days):
        values = days[name].to_numpy()
        present = ~np.isnan(values)
        count = np.add.reduceat(present, starts, dtype=np.int64)
        missing_days = ((1 << length) - 1) & ~np.bitwise_or.reduceat(day_bit * present, starts)
        spare = 0 if name == "rain" else MOST_MISSING_DAYS
        complete = (length - count <= spare) & ~_has_long_run(missing_days)
        total = np.add.reduceat(np.where(present, values, 0), starts)
        months[name] = np.where(complete, total / np.maximum(count, 1), np.nan)
    return months.assign(step="monthly").drop(columns="date")


def _has_long_run(bits: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether more than `LONGEST_GAP_DAYS` neighbouring bits are set."""
    for _ in range(LONGEST_GAP_DAYS):
        bits = bits & (bits >> 1)
    return np.not_equal(bits, 0)


def _joined(stations: StationSet, *, given: pd.DataFrame, derived: pd.DataFrame) -> StationSet:
    """Both kinds of record; where both cover one time, the user's own stands."""
    keys = ["station", "step", "year", "month"]
    derived = derived.reindex(columns=given.columns)
    derived["step"] = pd.Categorical(derived["step"], categories=STEPS)
    derived["date"] = pd.Series(pd.NaT, index=derived.index, dtype=given["date"].dtype)
    records = pd.concat([given, derived.astype(given.dtypes.to_dict())], ignore_index=True)
    return stations.with_records(records.drop_duplicates(keys).sort_values(keys))


def _period_findings(
    series: pd.DataFrame, period: tuple[int, int] | None, *, has_normals: bool
) -> list[Finding]:
    if period is None:
        return []
    span, findings = f"{period[0]}-{period[1]}", []
    if has_normals:
        message = f"Normals have no years to choose from, so they are used as given for {span}."
        findings.append(Finding("period", message))
    years = series["year"].nunique()
    if 0 < years < 0.8 * (period[1] - period[0] + 1):
        findings.append(Finding("period", f"The records cover {counted(years, 'year')} of {span}."))
    return findings
