"""`etmap forecast` and its backtest as Python functions."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from etmap.errors import Finding, InputError, announce, most_serious_first, some_of
from etmap.estimate.results import Estimates
from etmap.estimate.stations import estimate
from etmap.export.folder import staged_file, staged_folder, staged_results
from etmap.export.tables import write_csv
from etmap.forecast import backtest, outlook
from etmap.forecast.arima import correlations
from etmap.forecast.models import Fitter
from etmap.forecast.network import DailyRecords
from etmap.forecast.series import DailySeries
from etmap.messages import Progress, counted, option, silent
from etmap.methods import BOOSTED, EXACT_METHODS, METHODS, PMT
from etmap.records.stationset import StationSet
from etmap.settings.base import with_keywords
from etmap.settings.estimating import MethodSettings
from etmap.settings.forecast import BacktestSettings, OutlookSettings, SeriesSettings
from etmap.workflow.stations import files_read, load_stations

ARIMA_FILES = ("arima.csv", "autocorrelation.csv", "autocorrelation.png")
BACKTEST_FILES = (
    "predictions.csv",
    "scores.csv",
    "coverage.csv",
    "scatter.png",
    "taylor.png",
    "horizons.png",
    *ARIMA_FILES,
)
_SCORE_DECIMALS = 4

_FROM_THE_DAY_ALONE = [name for name, method in METHODS.items() if method is not BOOSTED]


@with_keywords(OutlookSettings, "series", "output")
def forecast_et0(settings: OutlookSettings, *, progress: Progress = silent) -> pd.DataFrame:
    """Each station's ET0 for the days after its record, and their total, with 90 % intervals.

    Returns
    -------
    DataFrame
        A row for each station and coming day. `et0`, `et0_low` and `et0_high` are in mm/day.
        `total`, `total_low` and `total_high` are in mm over all the days, and `horizon` counts the
        days after `last_observed`. `attrs["findings"]` holds the warnings.
    """
    inputs = files_read(settings.series, settings, settings.et0_model)
    staging: dict[str, Any] = {"overwrite": settings.overwrite, "inputs": inputs}
    with ExitStack() as stack:
        table_path = plot_path = folder = None
        if settings.output:
            table_path = stack.enter_context(staged_file(settings.output, **staging))
        if settings.plot:
            plot_path = stack.enter_context(staged_file(settings.plot, **staging))
        if settings.diagnostics:
            staged = staged_folder(settings.diagnostics, names=ARIMA_FILES, **staging)
            folder = stack.enter_context(staged)
        network, findings = _read_network(settings)
        done = count()

        def job(station: str, series: DailySeries) -> outlook.Outlook:
            progress(f"Forecasting {station}", next(done), len(network.series))
            return outlook.look_ahead(series, settings.model, settings)

        outlooks, refusals = network.each(job)
        caveats = [*refusals, *outlook.caveats(network, outlooks, settings.model)]
        caveats += settings.unused_by([settings.model])
        announce(caveats)
        table = outlook.outlook_table(network, outlooks)
        if table_path:
            write_csv(table, table_path)
        if plot_path:
            _write_plot(network, outlooks, plot_path)
        if folder:
            _write_arima({id_: each.fitter for id_, each in outlooks.items()}, folder)
    table.attrs["findings"] = most_serious_first([*findings, *caveats])
    return table


@with_keywords(BacktestSettings, "series", "output")
def backtest_forecasts(
    settings: BacktestSettings, *, progress: Progress = silent
) -> backtest.Backtest:
    """Fit on the first 70 % of each record, and score forecasts of the rest.

    Each forecast sees only the days before it, and no model is fitted again on the test days.

    Returns
    -------
    Backtest
        The forecasts and their errors in mm/day, by station, model and days ahead.
    """
    inputs, models = files_read(settings.series, settings, settings.et0_model), settings.models
    with staged_results(settings, BACKTEST_FILES, inputs) as stage:
        network, findings = _read_network(settings, causal=True)
        done, steps = count(), len(network.series) * len(backtest.with_references(models))

        def job(station: str, series: DailySeries) -> backtest.StationTest:
            def report(model: str) -> None:
                progress(f"{station}: {model}", next(done), steps)

            return backtest.backtest_series(series, models, settings, report)

        tests, refusals = network.each(job)
        caveats = [*refusals, *backtest.caveats(network, tests)]
        caveats += settings.unused_by(backtest.with_references(models))
        announce(caveats)
        result = backtest.combined(tests)
        if stage:
            _write_backtest(result, stage)
            if any(name.startswith("arima") for name in models):
                fitted = {id_: t.fitter for id_, t in tests.items() if "arima" not in t.failures}
                _write_arima(fitted, stage)
    return replace(result, findings=most_serious_first([*findings, *caveats]))


def _write_plot(network: DailyRecords, outlooks: Mapping[str, outlook.Outlook], path: Path) -> None:
    from etmap.export.figures.canvas import save_figure
    from etmap.export.figures.forecast import outlook_figure

    labelled = {network.stations.label(id_): each for id_, each in outlooks.items()}
    save_figure(outlook_figure(labelled), path, dpi=150)


def _write_backtest(result: backtest.Backtest, folder: Path) -> None:
    from etmap.export.figures.canvas import save_figure
    from etmap.export.figures.forecast import backtest_figures

    write_csv(result.predictions, folder / "predictions.csv")
    write_csv(result.scores, folder / "scores.csv", decimals=_SCORE_DECIMALS)
    write_csv(result.coverage, folder / "coverage.csv")
    for name, figure in backtest_figures(result):
        save_figure(figure, folder / name, dpi=150)


def _write_arima(fitters: Mapping[str, Fitter], folder: Path) -> None:
    from etmap.export.figures.canvas import save_figure
    from etmap.export.figures.forecast import correlation_figure

    if not fitters:
        return
    terms = {station: fitter.arima.coefficients for station, fitter in fitters.items()}
    lags = {id_: correlations(fitter.arima, fitter.series) for id_, fitter in fitters.items()}
    write_csv(backtest.stacked("station", terms), folder / "arima.csv", decimals=5)
    write_csv(backtest.stacked("station", lags), folder / "autocorrelation.csv", decimals=5)
    save_figure(correlation_figure(lags), folder / "autocorrelation.png", dpi=150)


def _read_network(
    settings: SeriesSettings, *, causal: bool = False
) -> tuple[DailyRecords, list[Finding]]:
    """Each station's daily ET0 and weather. If `causal`, no day's ET0 depends on a later day."""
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
    """Name the stations whose ET0 is mostly estimated: the intervals leave that error out."""
    guessed = ~table["method"].isin(EXACT_METHODS)
    share = guessed.groupby(table["station"], observed=True).mean()
    labels = [daily.label(station) for station in share.index[share > 0.5]]
    message = (
        f"ET0 is itself an estimate on most days at {some_of(labels)}. The intervals leave that "
        "estimate's error out, so the true ET0 falls outside them more often than 1 day in 10."
    )
    return [Finding("estimated-record", message)] if labels else []


def _daily(stations: StationSet) -> StationSet:
    """The daily records, with findings that name all others."""
    steps = stations.by_step()
    daily = steps.pop("daily", None)
    if daily is None:
        raise InputError("A forecast needs daily records with a date, but these are by month.")
    findings = []
    left_out = stations.sites.index.difference(daily.sites.index)
    if len(left_out):
        message = f"Left out, for lack of daily records: {some_of(map(stations.label, left_out))}."
        findings.append(Finding("station-left-out", message))
    by_month = {station for records in steps.values() for station in records.sites.index}
    mixed = sorted(by_month.intersection(daily.sites.index))
    if mixed:
        message = (
            "A forecast uses daily records alone, and not the monthly ones of "
            f"{some_of(map(stations.label, mixed))}."
        )
        findings.append(Finding("months-not-used", message))
    return daily.with_findings(findings)


def _without_hindsight(daily: StationSet, estimates: Estimates, how: MethodSettings) -> Estimates:
    """Put pmt in the place of a trained model, whose monthly means include the test days."""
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
    by_pmt = estimate(daily, how.model_copy(update={"method": PMT.name, "model": None}))
    plain = by_pmt.table.merge(estimates.table.loc[modelled, ["station", "date"]])
    message = (
        f"An input of Penman-Monteith is missing on {days}. The backtest uses FAO-56's stand-ins "
        "(pmt) there, as the boosted model would draw on later days."
    )
    # The other findings are about the model, which is not used here.
    codes = ("no-et0", "unread-columns", "own-et0")
    kept = [each for each in estimates.findings if each.code in codes]
    kept += [each for each in by_pmt.findings if each.code == "unused-option"]
    parts = (part.dropna(axis="columns", how="all") for part in (estimates.table[~modelled], plain))
    table = pd.concat(parts).reindex(columns=plain.columns)
    return Estimates(table, (*kept, Finding("fallback", message)))
