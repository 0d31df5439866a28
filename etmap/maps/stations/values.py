"""Each quantity at the stations, at the step that is to be mapped."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.estimate.monthly import Et0Records
from etmap.estimate.results import USED
from etmap.estimate.stations import estimate
from etmap.estimate.variation import unseen_share
from etmap.maps.timeline import wants_days
from etmap.messages import between, counted, option
from etmap.methods import EXACT_METHODS, GIVEN, INPUT_WORDS
from etmap.quantities import ET0, MEASURED, WEATHER, Quantity
from etmap.records.aggregate import (
    linked_groups,
    linked_to,
    rows_in,
    to_monthly,
    to_normals,
    within_period,
)
from etmap.records.sources.wmo import WMO_LAYOUT, WMO_PERIOD
from etmap.records.stationset import StationSet
from etmap.settings.mapping import SourceSettings
from etmap.settings.years import Period
from etmap.weather.completeness import leap_day_factor

_TIMES = ["station", "step", "month", "year", "date"]


@dataclass(frozen=True, eq=False)
class StationTable:
    """One quantity, with a row for each station and step. ET0's are as `etmap et0` prints them.

    The `whole_record` is there if it runs beyond the period. It tells what the stations that miss
    the period would have read. Without it, maps of two periods would differ wherever a station
    opened or closed in between.
    """

    mapped: pd.DataFrame
    period: str = ""
    whole_record: pd.DataFrame | None = None
    years: tuple[int, int] | None = None  # the first and the last, if all its records have one
    days: pd.DataFrame | None = None  # any daily records, if the settings want them


@dataclass(frozen=True, eq=False)
class StationValues:
    """A table for each quantity that the stations have, and what was found on the way to them."""

    tables: Mapping[Quantity, StationTable]
    sites: pd.DataFrame  # the position of every station that was read, used or not
    findings: tuple[Finding, ...]
    series: "StationValues | None" = None  # year by year, if the settings want that too

    def table(self, quantity: Quantity) -> pd.DataFrame:
        """The rows that are mapped, if there are any."""
        return self.tables[quantity].mapped if quantity in self.tables else pd.DataFrame()


def unseen_shares(table: pd.DataFrame) -> "pd.Series[float]":
    """By station: how much of the years' variation its estimates miss."""
    if "inputs" not in table:
        return pd.Series(dtype=float)
    shares = {
        text: float(
            unseen_share({name: word in text.split("+") for name, word in INPUT_WORDS.items()})
        )
        for text in table["inputs"].unique()
    }
    by_row = table["inputs"].map(shares).astype(float).mask(table["method"].isin(EXACT_METHODS), 0)
    return by_row.groupby(table["station"].astype(str)).mean()


def station_values(stations: StationSet, settings: SourceSettings) -> StationValues:
    """Normals, each year's months, or days, as the settings ask."""
    for_et0 = _has_any(stations, "tmax", "tmin", "et0")
    # All their records are kept, since the model also learns from rain on days with nothing else.
    weather = stations.select(stations.records["station"][for_et0].unique())
    records = stations.records[for_et0] if for_et0.any() else stations.records
    days_held = records["date"].nunique() if (records["step"] == "daily").all() else None
    if wants_days(settings, days_held):
        tables, findings = _days(stations, weather, settings)
    else:
        tables, findings = _months(stations, weather, settings)
    sites = pd.concat([stations.sites[["lat", "lon"]], stations.set_aside])

    series, dated = None, stations.where(stations.records["step"] != "normal")
    if settings.year_by_year and len(dated.records):
        series = station_values(dated, settings.year_by_year)
        doubts = _about_years(series.table(ET0), studied=True)
        codes = {doubt.code for doubt in doubts}
        findings = [*(finding for finding in findings if finding.code not in codes), *doubts]
    return StationValues(tables, sites, tuple(findings), series)


_Tables = tuple[dict[Quantity, StationTable], list[Finding]]


def _months(stations: StationSet, weather: StationSet, settings: SourceSettings) -> _Tables:
    tables, findings = {}, list(stations.findings)
    if len(weather.records):
        et0 = Et0Records.of(weather, settings, step="monthly" if settings.each_year else "normal")
        if settings.each_year and (et0.stations.records["step"] == "normal").any():
            raise InputError(
                f"{option('each_year', True)} needs a year or a date on every record, but some "
                "are normals. Leave those out, or drop it."
            )
        tables[ET0], findings = _averaged(et0.stations, settings, et0.table)
        tables[ET0] = _with_days(tables[ET0], et0.stations, ET0, settings)
        if settings.each_year:
            findings += _about_years(tables[ET0].mapped, studied=False)
        if not settings.fills_gaps:
            findings += _unequal_years(et0.stations, settings.span)
    for quantity in MEASURED:
        records = _only(stations, [quantity.name])
        if settings.each_year:
            records = records.where(records.records["step"] != "normal")
        if not records.records.empty:
            try:
                tables[quantity], found = _averaged(records, settings, _plain_table)
            except InputError as error:  # too few records of it must not cost the map of ET0
                message = f"The stations' {quantity.short_name} is not used. {error}"
                findings.append(Finding(f"no-{quantity.name}", message))
            else:
                tables[quantity] = _with_days(tables[quantity], records, quantity, settings)
                findings += [finding.prefixed(f"{quantity.label}: ", "note") for finding in found]
    if settings.wants_weather and ET0 in tables:
        tables |= _weather_tables(tables[ET0].mapped, weather, settings)
    return tables, findings


def _with_days(
    table: StationTable, stations: StationSet, quantity: Quantity, settings: SourceSettings
) -> StationTable:
    is_daily = stations.records["step"] == "daily"
    if not settings.wants_real_days or not is_daily.any():
        return table
    return replace(table, days=stations.records.loc[is_daily, ["station", "date", quantity.name]])


def _averaged(
    stations: StationSet, settings: SourceSettings, table_of: Callable[[StationSet], pd.DataFrame]
) -> tuple[StationTable, list[Finding]]:
    """One quantity's months or normals in the period, and the series that they are a part of."""
    span, fills_gaps = settings.span, settings.fills_gaps
    if settings.each_year:
        means = to_monthly(within_period(stations, span))
    else:
        means = to_normals(_with_leap_days(stations), span, common_period=fills_gaps)
    mapped, findings = table_of(means), list(means.findings)

    year = stations.records["year"]
    whole_record = None
    if fills_gaps and span and year.notna().all() and not rows_in(stations.records, span).all():
        series = table_of(to_monthly(stations))
        if not settings.each_year:  # only what has a normal for the period
            series = series.merge(mapped[["station", "month"]])
        linked = series[linked_to(series, "year", rows_in(series, span))]
        idle = set(stations.sites.index).difference(linked["station"])
        findings = _only_about(idle, "outside-period", findings)
        whole_record = None if rows_in(linked, span).all() else linked

    all_dated = year.notna().all()
    dated = (mapped if settings.each_year else stations.records)[["year", "month"]].dropna()
    dated = dated[rows_in(dated, span)] if span else dated
    year = dated["year"]
    period = between(year.min(), year.max()) if len(year) else ""
    if span and span.splits_years and len(year):
        months = pd.to_datetime(dated.drop_duplicates().assign(day=1))
        period = Period(months.min(), months.max(), of_days=False).label
    if {source.layout for source in stations.sources} == {WMO_LAYOUT}:
        period = WMO_PERIOD
    held = (int(year.min()), int(year.max())) if all_dated and len(year) else None
    return StationTable(mapped, period, whole_record, held), findings


def _with_leap_days(stations: StationSet) -> StationSet:
    """The records with each rate that is summed, such as rain, as it goes into a normal."""
    names = [each.name for each in MEASURED if each.summed and each.name in stations.records]
    if not names:
        return stations
    factor = leap_day_factor(stations.values("month"), stations.values("year"))
    scaled = {name: stations.values(name) * factor for name in names}
    return replace(stations, records=stations.records.assign(**scaled))


def _only_about(stations: set[str], code: str, findings: list[Finding]) -> list[Finding]:
    """The findings, with those of one code narrowed to some stations."""
    narrowed = (
        finding.among(stations) if finding.code == code else finding for finding in findings
    )
    return [finding for finding in narrowed if finding]


def _weather_tables(
    et0: pd.DataFrame, weather: StationSet, settings: SourceSettings
) -> dict[Quantity, StationTable]:
    """The mean year's measured temperatures and wind, and the inputs of Penman-Monteith."""
    span, fills_gaps = settings.span, settings.fills_gaps
    measured = _only(weather, ["tmax", "tmin", "u2"])
    if measured.records.empty:
        return {}
    try:
        means = _plain_table(to_normals(measured, span, common_period=fills_gaps))
    except InputError:  # the findings of ET0 have told what the records lack
        return {}
    if et0[list(USED)].isna().any(axis=None):  # ET0 was given, or came from another equation
        bare = replace(weather, records=weather.records.assign(et0=np.nan))
        auto = settings.model_copy(update={"method": "auto"})
        with suppress(InputError):  # no station has temperatures
            records = Et0Records.of(bare, auto, step="normal")
            et0 = records.table(to_normals(records.stations, span, common_period=fills_gaps))
    means = means.merge(
        et0[["station", "month", "inputs", *USED]], on=["station", "month"], how="left"
    )
    tmax, tmin, u2 = means.reindex(columns=["tmax", "tmin", "u2"]).to_numpy(float).T
    means = means.assign(
        tmax=tmax + settings.warming,
        tmin=tmin + settings.warming,
        ea=means["ea_used"],
        u2=np.where(means["u2_used"].isna(), u2, means["u2_used"]),
        rs=means["rs_used"],
        measured_ea=means["ea_used"].where(means["inputs"].astype(str).str.contains("humidity")),
    )
    tables = {quantity: means.dropna(subset=quantity.name) for quantity in WEATHER}
    return {q: StationTable(table) for q, table in tables.items() if table["month"].nunique() == 12}


def _days(stations: StationSet, weather: StationSet, settings: SourceSettings) -> _Tables:
    daily = weather.where(weather.records["step"] == "daily")
    if daily.records.empty:
        raise InputError("Days can be mapped only from daily records of weather or of ET0.")
    estimates = estimate(daily, settings)
    tables = {ET0: _days_in_period(estimates.table, settings)}
    if tables[ET0].mapped.empty:
        held = _days_label(estimates.table)
        raise InputError(f"No record falls in {settings.period}; they run from {held}.")
    for quantity in MEASURED:
        records = _only(stations, [quantity.name])
        if settings.gives_series:
            records = records.where(records.records["step"] == "daily")
        else:  # maps are of the days that have ET0
            records = records.where(records.records["date"].isin(estimates.table["date"]))
        if len(records.records):
            table = _days_in_period(_plain_table(records), settings)
            if len(table.mapped):
                tables[quantity] = table
    return tables, list(estimates.findings)


def _days_in_period(table: pd.DataFrame, settings: SourceSettings) -> StationTable:
    if settings.span is None:
        return StationTable(table, _days_label(table))
    first, last = pd.Timestamp(settings.span.first), pd.Timestamp(settings.span.last)
    inside = table["date"].between(first, last)
    if not inside.any():
        return StationTable(table[inside])
    whole_record = None
    if settings.fills_gaps and not inside.all():
        whole_record = table[linked_to(table, "date", inside)]
    return StationTable(table[inside], _days_label(table[inside]), whole_record)


def _days_label(table: pd.DataFrame) -> str:
    return between(table["date"].min().date(), table["date"].max().date(), " to ")


def _has_any(stations: StationSet, *names: str) -> "pd.Series[bool]":
    return stations.records.reindex(columns=names).notna().any(axis="columns")


def _only(stations: StationSet, names: list[str]) -> StationSet:
    """The records that have these variables, with no others and no findings."""
    chosen = stations.where(_has_any(stations, *names))
    return replace(chosen, records=chosen.records.reindex(columns=[*_TIMES, *names]), findings=())


def _plain_table(stations: StationSet) -> pd.DataFrame:
    records = stations.records.drop(columns="step").dropna(axis="columns", how="all")
    sites = stations.sites[["name", "lat", "lon", "elevation"]]
    return records.join(sites, on="station").assign(method=GIVEN.name)


def _about_years(table: pd.DataFrame, *, studied: bool) -> list[Finding]:
    """What keeps a monthly series from showing how its years differ."""
    if table.empty:
        return []
    found = []
    groups = linked_groups(table.assign(month=1), "year")
    if groups.max() > 0:
        years = table["year"].groupby(groups).agg(["min", "max"]).sort_values("min").to_numpy()
        message = (
            f"No station's record links these years: {some_of(between(*x) for x in years)}. The "
            "maps cannot show how they differ, so a trend or a change across them means nothing."
        )
        found.append(Finding("unlinked-years", message, "serious" if studied else "warning"))
    return found


def _unequal_years(stations: StationSet, period: Period | None) -> list[Finding]:
    """Plain IDW takes each station as it is, whichever years it has."""
    dated = stations.records[rows_in(stations.records, period)] if period else stations.records
    dated = dated[["station", "year"]].dropna().drop_duplicates()
    held, every = dated.groupby("station", observed=True).size(), dated["year"].nunique()
    if not (short := int(np.sum(held < 0.8 * every))):
        return []
    message = (
        f"{counted(short, 'station')} of {len(held):,} lack many of the {every} years. Plain IDW "
        "then mixes different years, and shows false changes where stations open or close. Drop "
        f"{option('interpolator', 'idw')} to allow for that."
    )
    return [Finding("unequal-years", message)]
