"""From station files to the daily series that forecasts stand on."""

import pandas as pd

from etmap.errors import Finding, InputError, announce, some_of
from etmap.estimate.methods import estimate
from etmap.estimate.results import Estimates
from etmap.forecast.network import DailyRecords
from etmap.messages import counted, option
from etmap.records.stationset import StationSet
from etmap.settings.estimating import MethodSettings
from etmap.settings.forecast import SeriesSettings
from etmap.workflow.stations import load_stations

_FROM_THE_DAY_ALONE = ("penman-monteith", "given", "hargreaves", "pmt")


def read_network(
    settings: SeriesSettings, *, causal: bool = False
) -> tuple[DailyRecords, list[Finding]]:
    """Each station's daily ET0 and weather. If `causal`, no day's ET0 rests on a later day."""
    how = settings.estimating
    daily = _daily(load_stations(settings.series, settings, need_position=False))
    announce(daily.findings)
    estimates = estimate(daily, how)
    if causal:
        estimates = _without_hindsight(daily, estimates, how)
    later = [finding for finding in estimates.findings if finding not in daily.findings]
    later += _estimated(daily, estimates.table)
    announce(later)
    return DailyRecords.of(daily, estimates.table), [*daily.findings, *later]


def _estimated(daily: StationSet, table: pd.DataFrame) -> list[Finding]:
    """Intervals come from errors against the record, so they know nothing of the record's own."""
    guessed = ~table["method"].isin(("penman-monteith", "given"))
    share = guessed.groupby(table["station"], observed=True).mean()
    labels = [daily.label(station) for station in share.index[share > 0.5]]
    message = (
        f"ET0 is itself an estimate on most days at {some_of(labels)}. The intervals leave that "
        "estimate's error out, so the true ET0 falls outside them more often than 1 day in 10."
    )
    return [Finding("estimated-record", message)] if labels else []


def _daily(stations: StationSet) -> StationSet:
    daily = stations.by_step().get("daily")
    if daily is None:
        raise InputError("A forecast needs daily records with a date, but these are by month.")
    others = [stations.label(id_) for id_ in stations.sites.index.difference(daily.sites.index)]
    note = Finding("station-left-out", f"Left out, for lack of daily records: {some_of(others)}.")
    return daily.with_findings([note] if others else [])


def _without_hindsight(daily: StationSet, estimates: Estimates, how: MethodSettings) -> Estimates:
    """A trained model works from a station's mean year, which the test days have a share in."""
    modelled = ~estimates.table["method"].isin(_FROM_THE_DAY_ALONE)
    if not modelled.any():
        return estimates
    days = counted(int(modelled.sum()), "day")
    if how.method != "auto" or how.model:
        message = (
            f"ET0 on {days} comes from a model that sees the whole record's monthly means, so this "
            f"backtest is not strictly causal. Without {option('method')} and a model file, it is."
        )
        return Estimates(estimates.table, (*estimates.findings, Finding("hindsight", message)))
    plain = estimate(daily, how.model_copy(update={"method": "pmt", "model": None})).table
    plain = plain.merge(estimates.table.loc[modelled, ["station", "date"]])
    message = (
        f"An input of Penman-Monteith is missing on {days}. The backtest uses FAO-56's stand-ins "
        "(pmt) there, as the boosted model would draw on later days."
    )
    gaps = (finding for finding in estimates.findings if finding.code == "no-et0")
    parts = (part.dropna(axis="columns", how="all") for part in (estimates.table[~modelled], plain))
    table = pd.concat(parts).reindex(columns=plain.columns)
    return Estimates(table, (*gaps, Finding("fallback", message)))
