"""`etmap forecast` and its backtest as Python functions."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from etmap.errors import announce, most_serious_first
from etmap.export.folder import staged_file, staged_folder, staged_results
from etmap.export.tables import write_csv
from etmap.forecast import backtest, outlook
from etmap.forecast.arima import correlations
from etmap.forecast.catalog import Fitter
from etmap.forecast.network import DailyRecords
from etmap.forecast.series import DailySeries
from etmap.messages import Progress, silent
from etmap.settings.base import with_keywords
from etmap.settings.forecast import BacktestSettings, OutlookSettings
from etmap.workflow.forecast_input import read_network
from etmap.workflow.stations import files_read

ARIMA_FILES = ("arima.csv", "autocorrelation.csv", "autocorrelation.png")
BACKTEST_FILES = (
    *("predictions.csv", "scores.csv", "coverage.csv"),
    *("scatter.png", "taylor.png", "horizons.png"),
    *ARIMA_FILES,
)
_SCORE_DECIMALS = 4


@with_keywords(OutlookSettings, "series", "output")
def forecast_et0(settings: OutlookSettings, *, progress: Progress = silent) -> pd.DataFrame:
    """Each station's ET0 for the days after its record, and their total, with 90 % intervals.

    The table's `attrs["findings"]` holds the warnings.
    """
    inputs = files_read(settings.series, settings, settings.et0_model)
    staging: dict[str, Any] = {"overwrite": settings.overwrite, "inputs": inputs}
    with ExitStack() as stack:
        table_path, plot_path = (
            path and stack.enter_context(staged_file(path, **staging))
            for path in (settings.output, settings.plot)
        )
        folder = settings.diagnostics and stack.enter_context(
            staged_folder(settings.diagnostics, names=ARIMA_FILES, **staging)
        )
        network, findings = read_network(settings)
        done = count()

        def job(station: str, series: DailySeries) -> outlook.Outlook:
            progress(f"Forecasting {station}", next(done), len(network.series))
            return outlook.look_ahead(series, settings.model, settings)

        outlooks, refusals = network.each(job)
        caveats = [*refusals, *outlook.caveats(network, outlooks, settings.model)]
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
    """Fit on the first 70 % of each record, and score forecasts of the rest."""
    inputs, models = files_read(settings.series, settings, settings.et0_model), settings.models
    with staged_results(settings, BACKTEST_FILES, inputs) as stage:
        network, findings = read_network(settings, causal=True)
        done, steps = count(), len(network.series) * len(backtest.with_references(models))

        def job(station: str, series: DailySeries) -> backtest.StationTest:
            def report(model: str) -> None:
                progress(f"{station}: {model}", next(done), steps)

            return backtest.backtest_series(series, models, settings, report)

        tests, refusals = network.each(job)
        caveats = [*refusals, *backtest.caveats(network, tests)]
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
