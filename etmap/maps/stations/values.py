"""ET0 at the stations, at the step that is to be mapped."""

from dataclasses import dataclass

import pandas as pd

from etmap.errors import Finding, InputError
from etmap.estimate.methods import estimate
from etmap.estimate.monthly import estimate_monthly
from etmap.records.sources.wmo import WMO_LAYOUT, WMO_PERIOD
from etmap.records.stationset import StationSet
from etmap.settings.mapping import SourceSettings

# Daily records this short, such as a forecast, hold no month, so their days are what is wanted.
SHORT_RECORD_DAYS = 21


@dataclass(frozen=True)
class StationValues:
    """A table as `etmap et0` prints it, with what was found on the way and the time it spans."""

    table: pd.DataFrame
    findings: tuple[Finding, ...]
    period: str


def station_values(stations: StationSet, settings: SourceSettings) -> StationValues:
    """Normals, each year's months, or days, as the settings ask."""
    records, span = stations.records, settings.span
    daily = (records["step"] == "daily").to_numpy()
    short = daily.all() and records["date"].nunique() <= SHORT_RECORD_DAYS
    if settings.each_day or (span and span.of_days) or (short and not settings.each_year):
        if not daily.any():
            raise InputError("Days can be mapped only from daily records, and these are monthly.")
        return _days(stations.where(daily), settings)
    years = (span.first.year, span.last.year) if span else None
    estimates = estimate_monthly(
        stations,
        settings,
        period=years,
        each_year=settings.each_year,
    )
    dated = (estimates.table if settings.each_year else records)["year"].dropna()
    dated = dated[dated.between(*years)] if years else dated
    period = _between(dated.min(), dated.max(), "-") if len(dated) else ""
    if {source.layout for source in stations.sources} == {WMO_LAYOUT}:
        period = WMO_PERIOD
    return StationValues(estimates.table, _joined(stations.findings, estimates.findings), period)


def _days(stations: StationSet, settings: SourceSettings) -> StationValues:
    estimates = estimate(stations, settings)
    table, span = estimates.table, settings.span
    if span:
        table = table[table["date"].between(pd.Timestamp(span.first), pd.Timestamp(span.last))]
    dates = (table if len(table) else estimates.table)["date"]
    period = _between(dates.min().date(), dates.max().date(), " to ")
    if table.empty:
        raise InputError(f"No record falls in {settings.period}; they run from {period}.")
    return StationValues(table, _joined(stations.findings, estimates.findings), period)


def _between(first: object, last: object, link: str) -> str:
    return str(first) if first == last else f"{first}{link}{last}"


def _joined(*groups: "tuple[Finding, ...] | list[Finding]") -> tuple[Finding, ...]:
    return tuple(dict.fromkeys(finding for group in groups for finding in group))
