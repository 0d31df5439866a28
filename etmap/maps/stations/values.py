"""ET0, rain and weather at the stations, at the step that is to be mapped."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError
from etmap.estimate.methods import estimate
from etmap.estimate.monthly import estimate_monthly
from etmap.estimate.results import USED
from etmap.maps.stations.period import Cut, about_years
from etmap.messages import between, counted, option
from etmap.records.aggregate import to_monthly, to_normals, within_period
from etmap.records.sources.wmo import WMO_LAYOUT, WMO_PERIOD
from etmap.records.stationset import StationSet
from etmap.settings.mapping import SourceSettings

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
    # For `et0` and `rain`, the table with the months or days around the period, if there are any.
    widened: dict[str, pd.DataFrame] = field(default_factory=dict)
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
    series = station_values(dated, yearly)
    doubts = about_years(series.table, studied=True)
    others = [x for x in values.findings if x.code not in {doubt.code for doubt in doubts}]
    return replace(values, series=series, findings=(*others, *doubts))


def wants_days(stations: StationSet, settings: SourceSettings) -> bool:
    """Whether each day is to be mapped, and not each month."""
    records, span = stations.records, settings.span
    short = (records["step"] == "daily").all() and records["date"].nunique() <= SHORT_RECORD_DAYS
    return bool(settings.each_day or (span and span.of_days) or (short and not settings.each_year))


def _months(stations: StationSet, weather: StationSet, settings: SourceSettings) -> StationValues:
    years, common = settings.years, settings.interpolator != "idw"
    # A series is cut to the period last, so that the years around it can fill its gaps.
    cut_last = common and settings.each_year
    chosen = None if cut_last else years
    table, findings = pd.DataFrame(), list(stations.findings)
    if len(weather.records):
        estimates = estimate_monthly(
            weather, settings, period=chosen, each_year=settings.each_year, common_period=common
        )
        table, findings = estimates.table, list(estimates.findings)

    def averaged(*names: str, each_year: bool) -> pd.DataFrame:
        own = _only(stations, names)
        with suppress(InputError):  # too few records of these must not cost the map of ET0
            if len(own.records):
                if each_year:
                    own = to_monthly(within_period(own, chosen))
                else:
                    own = to_normals(own, years, common_period=common)
                findings.extend(_about(names[0], own.findings))
                return _table(own.where(own.records["year"].notna() == each_year))
        return pd.DataFrame()

    rain, widened = averaged("rain", each_year=settings.each_year), {}
    if cut_last:
        (table, widened["et0"]), (rain, widened["rain"]) = (
            Cut.of(each, settings.span, daily=False) for each in (table, rain)
        )
        if len(weather.records):
            outside = within_period(replace(weather, findings=()), years).findings
            idle = set(weather.sites.index).difference(widened["et0"].get("station", ()))
            findings += filter(None, (finding.among(idle) for finding in outside))
    if settings.each_year:
        findings += about_years(table, studied=False)
    means = pd.DataFrame()
    if settings.wants_weather and len(means := averaged("tmax", "tmin", "u2", each_year=False)):
        means = _with_inputs_of_et0(means, table, weather, settings)
    dated = (table if settings.each_year and len(table) else weather.records)["year"].dropna()
    dated = dated[dated.between(*years)] if years else dated
    period = between(dated.min(), dated.max()) if len(dated) else ""
    if {source.layout for source in stations.sources} == {WMO_LAYOUT}:
        period = WMO_PERIOD
    if not common:
        findings += _unequal_years(weather, years)
    return StationValues(table, rain, means, _sites(stations), tuple(findings), period, widened)


def _with_inputs_of_et0(
    means: pd.DataFrame, table: pd.DataFrame, weather: StationSet, settings: SourceSettings
) -> pd.DataFrame:
    """Measured temperatures and wind, with the weather that Penman-Monteith takes for them."""
    if table.reindex(columns=USED).isna().any(axis=None):  # ET0 was given, or is Hargreaves's
        bare = replace(weather, records=weather.records.assign(et0=np.nan))
        auto = settings.model_copy(update={"method": "auto"})
        with suppress(InputError):  # no station has temperatures
            years, common = settings.years, settings.interpolator != "idw"
            table = estimate_monthly(bare, auto, period=years, common_period=common).table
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
    et0 = Cut.of(estimates.table, settings.span, daily=True)
    dates = (et0.inside if len(et0.inside) else estimates.table)["date"]
    period = between(dates.min().date(), dates.max().date(), " to ")
    if et0.inside.empty:
        raise InputError(f"No record falls in {settings.period}; they run from {period}.")
    gauges = _only(stations, ["rain"])
    gauges = gauges.where(gauges.records["date"].isin(estimates.table["date"]))
    rain = Cut.of(_table(gauges), settings.span, daily=True)
    widened = {} if settings.interpolator == "idw" else {"et0": et0.widened, "rain": rain.widened}
    sites, findings = _sites(stations), estimates.findings
    return StationValues(et0.inside, rain.inside, pd.DataFrame(), sites, findings, period, widened)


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
