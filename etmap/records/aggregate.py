"""Days to months and months to normals, under a completeness rule.

A month's mean needs all but 10 of its days, with no 5 missing in a row. One storm can be a month's
whole rain, so rain needs every day. A normal needs 5 years, or half of the years on offer if that
is fewer. These rules hold for each variable on its own. Every float column of the records is
averaged, so a caller may add its own.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.messages import between, counted, option
from etmap.records.stationset import STEPS, StationSet
from etmap.spatial.anomalies import Anomalies, Ratio
from etmap.spatial.places import unit_vectors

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

    With `common_period`, ET0 and rain are brought from each station's own years to those of all,
    and a station with too few years in the period is brought to it from its other years.
    """
    inside = to_monthly(_during(stations, period))
    series = inside.records[inside.records["step"] != "normal"]
    given = stations.records[stations.records["step"] == "normal"]
    findings = [*inside.findings, *_period_findings(series, period, has_normals=len(given) > 0)]
    if series.empty:
        return replace(inside, findings=(*findings, *_outside(stations, period)))

    needed = np.ceil(series.groupby("month")["year"].nunique() / 2).clip(upper=YEARS_FOR_A_NORMAL)
    placed = common_period and stations.sites[["lat", "lon"]].notna().all(axis=None)
    means = _means(series, needed, stations.sites if placed else None)
    if placed and period and not stations.records["year"].dropna().between(*period).all():
        others = _from_other_years(stations, series, needed)
        if len(new := others.index.difference(means.index).unique("station")):
            before = (
                f"These stations have too few years in {between(*period)}, so their other years "
                "are adjusted to it through their neighbours: "
            )
            findings.append(Finding.listing("other-years", before, _labels(stations, new)))
        means = means.combine_first(others)
    own = pd.MultiIndex.from_frame(series[["station", "month"]].drop_duplicates())
    if len(short := own.difference(means.index).unique("station")):
        before = f"Left out monthly normals with fewer than {needed.max():.0f} years of records: "
        findings.append(Finding.listing("short-record", before, _labels(stations, short)))
    result = _joined(stations, given=given, derived=means.reset_index().assign(step="normal"))
    if result.records.empty:
        raise InputError(
            f"No station has the {needed.max():.0f} years that a normal needs here. "
            f"Choose years that the stations share with {option('period')}, or use "
            f"{option('each_year', True)}."
        )
    unused = stations.select(stations.sites.index.difference(result.sites.index))
    return replace(result, findings=(*_outside(unused, period), *findings))


def within_period(stations: StationSet, period: tuple[int, int] | None) -> StationSet:
    """Only the dated records of these years, and any normals."""
    return _during(stations, period).with_findings(_outside(stations, period))


def linked_groups(table: pd.DataFrame, time: str) -> NDArray[np.int32]:
    """A number for each row. Rows share it if a chain of stations and shared times joins them.

    `time` is `date` or `year`. Years are compared within each calendar month.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    month = [] if time == "date" else ["month"]
    stations, times = (
        table.groupby([x, *month], observed=True).ngroup() for x in ("station", time)
    )
    times += stations.max() + 1
    links = coo_array((np.ones(len(table)), (stations, times)), shape=(times.max() + 1,) * 2)
    return np.asarray(connected_components(links, directed=False)[1][stations])


def _during(stations: StationSet, period: tuple[int, int] | None) -> StationSet:
    if period is None:
        return stations
    if not (keep := _in_period(stations, period)).any():
        year = stations.values("year")
        raise InputError(
            f"No record falls in {between(*period)}: the records run from "
            f"{year.min():.0f} to {year.max():.0f}. Change {option('period')}."
        )
    return stations.where(keep)


def _in_period(stations: StationSet, period: tuple[int, int]) -> NDArray[np.bool_]:
    year = stations.values("year")
    return np.isnan(year) | ((year >= period[0]) & (year <= period[1]))


def _outside(stations: StationSet, period: tuple[int, int] | None) -> list[Finding]:
    if period is None:
        return []
    present = stations.records["station"][_in_period(stations, period)].unique()
    names = _labels(stations, stations.sites.index.difference(list(present)))
    before = f"Left out the stations with no record in {between(*period)}: "
    return [Finding.listing("outside-period", before, names)] if names else []


def _labels(stations: StationSet, ids: Iterable[str]) -> dict[str, str]:
    return {station: stations.label(station) for station in ids}


def _means(
    series: pd.DataFrame,
    needed: pd.Series,
    sites: pd.DataFrame | None,
    years: "pd.Series[int] | None" = None,
) -> pd.DataFrame:
    """By station and month, where there are enough years.

    Given the `sites`, ET0 and rain are as if every station had reported in all `years`.
    """
    groups = series.groupby(["station", "month"], observed=True)
    values = groups[_averaged(series)]
    means, counts = values.mean(), values.count()
    if sites is not None:
        for name in means.columns[counts.any()].intersection(["et0", "rain"]):
            table = _gaps_filled(series, name, sites)
            table = table if years is None else table[table.index.isin(years, level="year")]
            means[name] = table.groupby(level="month").mean().T.stack()
    means = means.where(counts.ge(needed, axis="index", level="month")).dropna(how="all")
    return means.assign(quality=groups["quality"].first()) if "quality" in series else means


def _from_other_years(
    stations: StationSet, inside: pd.DataFrame, needed: pd.Series
) -> pd.DataFrame:
    """Means for the years of `inside`, from all records that shared years link to those."""
    series = to_monthly(stations.where(stations.records["step"] != "normal")).records
    groups, years = linked_groups(series, "year"), inside["year"].drop_duplicates()
    linked = np.isin(groups, groups[series["year"].isin(years).to_numpy()])
    return _means(series[linked], needed, stations.sites, years)


def _gaps_filled(series: pd.DataFrame, name: str, sites: pd.DataFrame) -> pd.DataFrame:
    """A row for each month of each year, and a column for each station."""
    table = series.pivot(index=["month", "year"], columns="station", values=name).dropna(how="all")
    if not table.isna().any(axis=None):
        return table
    lon, lat = sites.loc[table.columns, ["lon", "lat"]].to_numpy(float).T
    months, ratio = pd.factorize(table.index.get_level_values("month"))[0], Ratio()
    anomalies = Anomalies.of(unit_vectors(lon=lon, lat=lat), table.to_numpy().T, months, ratio)
    return table.where(
        table.notna(), ratio.applied(anomalies.ratios, anomalies.normals[:, months]).T
    )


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
    span, findings = between(*period), []
    if has_normals:
        message = f"Normals have no years to choose from, so they are used as given for {span}."
        findings.append(Finding("period", message))
    years = series["year"].nunique()
    if 0 < years < 0.8 * (period[1] - period[0] + 1):
        findings.append(Finding("period", f"The records cover {counted(years, 'year')} of {span}."))
    return findings
