"""Stations' days as months, and their months as normals, by the rules of `weather.completeness`.

Every float column of the records is averaged, so a caller may add its own.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Mask
from etmap.errors import Finding, InputError
from etmap.messages import counted, option
from etmap.quantities import ET0, MEASURED
from etmap.records.stationset import STEPS, StationSet
from etmap.settings.years import Period
from etmap.spatial.anomalies import Anomalies, Ratio
from etmap.spatial.places import unit_vectors
from etmap.weather.completeness import broken_month_words, monthly_means, thin_period, years_needed


def to_monthly(stations: StationSet) -> StationSet:
    """Average daily records into months. Monthly records and normals pass through."""
    is_daily = (stations.records["step"] == "daily").to_numpy()
    if not is_daily.any():
        return stations
    months = _monthly_means(stations.records[is_daily])
    complete = months[_averaged(months)].notna().any(axis="columns")
    result = _joined(stations, given=stations.records[~is_daily], derived=months[complete])
    rule = broken_month_words(_averaged(months)[0] if len(_averaged(months)) == 1 else "")
    if result.records.empty:
        raise InputError(f"No month can be averaged: each has {rule}. Give a longer record.")
    if complete.all():
        return result
    before = f"Left out {counted(int((~complete).sum()), 'month')} with {rule}: "
    names = _labels(stations, months.loc[~complete, "station"].unique())
    return result.with_findings([Finding.listing("incomplete-month", before, names)])


def to_normals(
    stations: StationSet,
    period: Period | tuple[int, int] | None = None,
    *,
    common_period: bool = False,
) -> StationSet:
    """Average series into one record for each calendar month. Normals pass through.

    With `common_period`, ET0 and rain are brought from each station's own years to those of all,
    and a station with too few years in the period is brought to it from its other years.
    """
    if isinstance(period, tuple):
        period = Period.of_years(*period)
    inside = to_monthly(_during(stations, period))
    series = inside.records[inside.records["step"] != "normal"]
    given = stations.records[stations.records["step"] == "normal"]
    findings = [*inside.findings, *_period_findings(series, period, has_normals=len(given) > 0)]
    if series.empty:
        return replace(inside, findings=(*findings, *_outside(stations, period)))

    needed = series.groupby("month")["year"].nunique().transform(years_needed)
    means = _means(series, needed)
    if common_period and stations.sites[["lat", "lon"]].notna().all(axis=None):
        years = series["year"].drop_duplicates()
        means = _brought_to_years(means, series, stations.sites, years)
        if period and not _in_period(stations, period).all():
            linked = to_monthly(stations.where(stations.records["step"] != "normal")).records
            linked = linked[linked_to(linked, "year", rows_in(linked, period))]
            others = _means(linked, needed.reindex(range(1, 13)))
            others = _brought_to_years(others, linked, stations.sites, years, period)
            if len(new := others.index.difference(means.index).unique("station")):
                before = (
                    f"These stations have too few years in {period.label}, so their other "
                    "years are adjusted to it through their neighbours: "
                )
                findings.append(Finding.listing("other-years", before, _labels(stations, new)))
            means = means.combine_first(others)
    held = pd.MultiIndex.from_frame(series[["station", "month"]].drop_duplicates())
    if len(short := held.difference(means.index).unique("station")):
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


def within_period(stations: StationSet, period: Period | None) -> StationSet:
    """Only the dated records of the period, and any normals."""
    return _during(stations, period).with_findings(_outside(stations, period))


def rows_in(table: pd.DataFrame, period: Period) -> "pd.Series[bool]":
    """Which rows of a table have a `year` and `month` in the period."""
    inside: pd.Series[bool] = period.holds(
        table["year"].astype(float), table["month"].astype(float)
    )
    return inside


def linked_to(table: pd.DataFrame, time: str, chosen: "pd.Series[bool]") -> Mask:
    """The rows that are in the same `linked_groups` as any of those chosen."""
    groups = linked_groups(table, time)
    return np.isin(groups, groups[chosen.to_numpy(bool)])


def linked_groups(table: pd.DataFrame, time: str) -> NDArray[np.int32]:
    """A number for each row. Rows share it if a chain of stations and shared times joins them.

    `time` is `date` or `year`. Times are compared within each calendar month.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    month = table["date"].dt.month if time == "date" else table["month"]
    stations = table.groupby(["station", month], observed=True).ngroup()
    times = table.groupby([time, month], observed=True).ngroup() + stations.max() + 1
    links = coo_array((np.ones(len(table)), (stations, times)), shape=(times.max() + 1,) * 2)
    return np.asarray(connected_components(links, directed=False)[1][stations])


def _during(stations: StationSet, period: Period | None) -> StationSet:
    if period is None:
        return stations
    if not (keep := _in_period(stations, period)).any():
        year = stations.values("year")
        raise InputError(
            f"No record falls in {period.label}: the records run from "
            f"{year.min():.0f} to {year.max():.0f}. Change {option('period')}."
        )
    return stations.where(keep)


def _in_period(stations: StationSet, period: Period) -> Mask:
    year = stations.values("year")
    return np.asarray(np.isnan(year) | period.holds(year, stations.values("month")))


def _outside(stations: StationSet, period: Period | None) -> list[Finding]:
    if period is None:
        return []
    present = stations.records["station"][_in_period(stations, period)].unique()
    names = _labels(stations, stations.sites.index.difference(list(present)))
    before = f"Left out the stations with no record in {period.label}: "
    return [Finding.listing("outside-period", before, names)] if names else []


def _labels(stations: StationSet, ids: Iterable[str]) -> dict[str, str]:
    return {station: stations.label(station) for station in ids}


def _means(series: pd.DataFrame, needed: pd.Series) -> pd.DataFrame:
    """By station and month, where there are as many years as each month needs."""
    groups = series.groupby(["station", "month"], observed=True)
    values = groups[_averaged(series)]
    enough = values.count().ge(needed, axis="index", level="month")
    means = values.mean().where(enough).dropna(how="all")
    return means.assign(quality=groups["quality"].first()) if "quality" in series else means


def _brought_to_years(
    means: pd.DataFrame,
    series: pd.DataFrame,
    sites: pd.DataFrame,
    years: "pd.Series[int]",
    period: Period | None = None,
) -> pd.DataFrame:
    """The means, with what is mapped as if every station had reported in all these years."""
    for name in means.columns.intersection([quantity.name for quantity in (ET0, *MEASURED)]):
        if means[name].notna().any():
            table = _gaps_filled(series, name, sites)
            table = table[table.index.isin(years, level="year")]
            if period:
                table = table[rows_in(table.index.to_frame(), period)]
            adjusted = table.groupby(level="month").mean().T.stack().reindex(means.index)
            means = means.assign(**{name: adjusted.where(means[name].notna())})
    return means.dropna(how="all")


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
    lengths = months["date"].dt.days_in_month.to_numpy(dtype=np.intp)
    day = days["date"].dt.day.to_numpy(dtype=np.intp)
    for name in _averaged(days):
        values = days[name].to_numpy()
        months[name] = monthly_means(name, values, day=day, starts=starts, lengths=lengths)
    return months.assign(step="monthly").drop(columns="date")


def _joined(stations: StationSet, *, given: pd.DataFrame, derived: pd.DataFrame) -> StationSet:
    """Both kinds of record; where both cover one time, the user's stands."""
    keys = ["station", "step", "year", "month"]
    derived = derived.reindex(columns=given.columns)
    derived["step"] = pd.Categorical(derived["step"], categories=STEPS)
    derived["date"] = pd.Series(pd.NaT, index=derived.index, dtype=given["date"].dtype)
    records = pd.concat([given, derived.astype(given.dtypes.to_dict())], ignore_index=True)
    return stations.with_records(records.drop_duplicates(keys).sort_values(keys))


def _period_findings(
    series: pd.DataFrame, period: Period | None, *, has_normals: bool
) -> list[Finding]:
    if period is None:
        return []
    span, findings = period.label, []
    if has_normals:
        message = f"Normals have no years to choose from, so they are used as given for {span}."
        findings.append(Finding("period", message))
    if len(series):
        findings += thin_period("The records", series["year"].nunique(), period.years)
    return findings
