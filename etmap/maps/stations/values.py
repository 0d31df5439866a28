"""ET0, rain and weather at the stations, at the step that is to be mapped."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError
from etmap.estimate.methods import estimate
from etmap.estimate.monthly import estimate_monthly
from etmap.estimate.results import USED
from etmap.messages import counted, option
from etmap.records.aggregate import to_monthly, to_normals, within_period
from etmap.records.sources.wmo import WMO_LAYOUT, WMO_PERIOD
from etmap.records.stationset import StationSet
from etmap.settings.mapping import Period, SourceSettings

# Daily records this short, such as a forecast, hold no month, so their days are what is wanted.
SHORT_RECORD_DAYS = 21
_TIMES = ["station", "step", "month", "year", "date"]


@dataclass(frozen=True, eq=False)
class StationValues:
    """Tables with a row for each station and step, and what was found on the way to them."""

    table: pd.DataFrame  # as `etmap et0` prints it; empty if the stations are all rain gauges
    rain: pd.DataFrame  # in mm/day; empty if there is none
    weather: pd.DataFrame  # the mean year's tmax, tmin, ea, u2 and rs, if the settings want them
    sites: pd.DataFrame  # the position of every station that was read, used or not
    findings: tuple[Finding, ...]
    period: str
    series: "StationValues | None" = None  # year by year, if the settings want that too


def station_values(stations: StationSet, settings: SourceSettings) -> StationValues:
    """Normals, each year's months, or days, as the settings ask."""
    weather = stations.where(_has_any(stations, "tmax", "tmin", "et0"))
    if wants_days(weather if len(weather.records) else stations, settings):
        values = _days(stations, weather, settings)
    else:
        values = _months(stations, weather, settings)
    if not (yearly := settings.year_by_year):
        return values
    dated = stations.where(stations.records["step"] != "normal")
    if not _has_any(dated, "tmax", "et0").any():
        raise InputError(
            f"{settings.why_year_by_year} needs records with their years, and these are normals: "
            "a mean year says nothing of how years differ."
        )
    return replace(values, series=station_values(dated, yearly))


def wants_days(stations: StationSet, settings: SourceSettings) -> bool:
    """Whether each day is to be mapped, and not each month."""
    records, span = stations.records, settings.span
    short = (records["step"] == "daily").all() and records["date"].nunique() <= SHORT_RECORD_DAYS
    return bool(settings.each_day or (span and span.of_days) or (short and not settings.each_year))


def _months(stations: StationSet, weather: StationSet, settings: SourceSettings) -> StationValues:
    years, common = settings.span and settings.span.years, settings.interpolator != "idw"
    table, findings = pd.DataFrame(), list(stations.findings)
    if len(weather.records):
        estimates = estimate_monthly(
            weather, settings, period=years, each_year=settings.each_year, common_period=common
        )
        table, findings = estimates.table, list(estimates.findings)

    def averaged(*names: str, each_year: bool) -> pd.DataFrame:
        own = _only(stations, names)
        with suppress(InputError):  # too few records of these must not cost the map of ET0
            if len(own.records):
                own = within_period(own, years)
                own = to_monthly(own) if each_year else to_normals(own, common_period=common)
                findings.extend(_about(names[0], own.findings))
                return _table(own.where(own.records["year"].notna() == each_year))
        return pd.DataFrame()

    rain = averaged("rain", each_year=settings.each_year)
    means = pd.DataFrame()
    if settings.wants_weather and len(means := averaged("tmax", "tmin", "u2", each_year=False)):
        means = _with_inputs_of_et0(means, table, weather, settings)
    dated = (table if settings.each_year and len(table) else weather.records)["year"].dropna()
    dated = dated[dated.between(*years)] if years else dated
    period = _between(dated.min(), dated.max(), "-") if len(dated) else ""
    if {source.layout for source in stations.sources} == {WMO_LAYOUT}:
        period = WMO_PERIOD
    if not common:
        findings += _unequal_years(weather, years)
    return StationValues(table, rain, means, _sites(stations), tuple(findings), period)


def _with_inputs_of_et0(
    means: pd.DataFrame, table: pd.DataFrame, weather: StationSet, settings: SourceSettings
) -> pd.DataFrame:
    """Measured temperatures and wind, with the weather that Penman-Monteith takes for them."""
    if table.reindex(columns=USED).isna().any(axis=None):  # ET0 was given, or is Hargreaves's
        bare = replace(weather, records=weather.records.assign(et0=np.nan))
        auto = settings.model_copy(update={"method": "auto"})
        with suppress(InputError):  # no station has temperatures
            years = settings.span.years if settings.span else None
            table = estimate_monthly(bare, auto, period=years).table
    keys = ["station", "month"]
    means = means.merge(table.reindex(columns=[*keys, *USED]), on=keys, how="left")
    tmax, tmin, u2 = means.reindex(columns=["tmax", "tmin", "u2"]).to_numpy(float).T
    return means.assign(
        tmax=tmax + settings.warming,
        tmin=tmin + settings.warming,
        ea=means["ea_used"],
        u2=np.where(means["u2_used"].isna(), u2, means["u2_used"]),
        rs=means["rs_used"],
    )


def _days(stations: StationSet, weather: StationSet, settings: SourceSettings) -> StationValues:
    daily = weather.where(weather.records["step"] == "daily")
    if daily.records.empty:
        raise InputError("Days can be mapped only from daily records of weather or of ET0.")
    estimates = estimate(daily, settings)
    table = _within(estimates.table, settings.span)
    dates = (table if len(table) else estimates.table)["date"]
    period = _between(dates.min().date(), dates.max().date(), " to ")
    if table.empty:
        raise InputError(f"No record falls in {settings.period}; they run from {period}.")
    gauges = _only(stations, ["rain"])
    rain = _table(gauges.where(gauges.records["date"].isin(dates)))
    return StationValues(table, rain, pd.DataFrame(), _sites(stations), estimates.findings, period)


def _within(table: pd.DataFrame, span: Period | None) -> pd.DataFrame:
    return (
        table[table["date"].between(*map(pd.Timestamp, (span.first, span.last)))] if span else table
    )


def _has_any(stations: StationSet, *names: str) -> "pd.Series[bool]":
    return stations.records.reindex(columns=names).notna().any(axis="columns")


def _only(stations: StationSet, names: "tuple[str, ...] | list[str]") -> StationSet:
    """The records that have these variables, with no others and no findings."""
    own = stations.where(_has_any(stations, *names))
    return replace(own, records=own.records.reindex(columns=[*_TIMES, *names]), findings=())


def _table(stations: StationSet) -> pd.DataFrame:
    records = stations.records.drop(columns="step").dropna(axis="columns", how="all")
    sites = stations.sites[["name", "lat", "lon", "elevation"]]
    return records.join(sites, on="station").assign(method="given") if len(records) else records


def _sites(stations: StationSet) -> pd.DataFrame:
    return pd.concat([stations.sites[["lat", "lon"]], stations.set_aside])


def _about(name: str, findings: tuple[Finding, ...]) -> list[Finding]:
    """What averaging left out of the rain. Of the temperatures, ET0's findings have told."""
    return [each.prefixed("Rain: ", "note") for each in findings if name == "rain"]


def _unequal_years(stations: StationSet, years: tuple[int, int] | None) -> list[Finding]:
    """Plain IDW takes each station as it is, whichever years it has."""
    dated = stations.records[["station", "year"]].dropna().drop_duplicates()
    dated = dated[dated["year"].between(*years)] if years else dated
    own, every = dated.groupby("station", observed=True).size(), dated["year"].nunique()
    if not (short := int(np.sum(own < 0.8 * every))):
        return []
    message = (
        f"{counted(short, 'station')} of {len(own):,} lack many of the {every} years. Plain IDW "
        "then mixes different years, and shows false changes where stations open or close. Drop "
        f"{option('interpolator', 'idw')} to allow for that."
    )
    return [Finding("unequal-years", message)]


def _between(first: object, last: object, link: str) -> str:
    return str(first) if first == last else f"{first}{link}{last}"
