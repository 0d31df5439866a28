"""`etmap forecast` and its backtest as Python functions."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from etmap.errors import SettingsError, announce
from etmap.export.folder import staged_file, staged_folder
from etmap.export.tables import write_csv
from etmap.forecast import backtest, outlook
from etmap.forecast.arima import correlations
from etmap.forecast.catalog import Fitter
from etmap.forecast.network import Network
from etmap.forecast.series import DailySeries
from etmap.messages import Progress, silent
from etmap.settings.base import validated
from etmap.settings.forecast import MODELS, ForecastSettings, model_names
from etmap.settings.reading import ReadOptions
from etmap.workflow.forecast_input import read_network
from etmap.workflow.stations import Sources, files_read

ARIMA_FILES = ("arima.csv", "autocorrelation.csv", "autocorrelation.png")
BACKTEST_FILES = (
    *("predictions.csv", "scores.csv", "coverage.csv"),
    *("scatter.png", "taylor.png", "horizons.png"),
    *ARIMA_FILES,
)
_PLOT_ENDINGS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_SCORE_DECIMALS = 4


def forecast_et0(
    series: Sources,
    output: str | Path | None = None,
    *,
    days: int = 7,
    model: str = "auto",
    method: str = "auto",
    et0_model: str | Path | None = None,
    plot: str | Path | None = None,
    diagnostics: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> pd.DataFrame:
    """Each station's ET0 for the `days` after its record, and their total, with 90 % intervals.

    `method` and `et0_model` say how the record's own ET0 is found, as in `estimate_et0`.
    `options` are the fields of `ForecastSettings` and of `ReadOptions`. If given, `output` gets
    the table, `plot` a figure, and the folder `diagnostics` ARIMA's coefficients, ACF and PACF.
    """
    settings, reading = _settings(days=days, **options)
    name = _one_model(model, diagnostics=diagnostics is not None)
    files = {kind: Path(path) for kind, path in {"table": output, "plot": plot}.items() if path}
    _check_files(files)
    inputs = files_read(series, options, et0_model)
    with ExitStack() as stack:
        staged = {
            kind: stack.enter_context(staged_file(path, overwrite=overwrite, inputs=inputs))
            for kind, path in files.items()
        }
        if diagnostics is not None:
            folder = staged_folder(
                Path(diagnostics), overwrite=overwrite, names=ARIMA_FILES, inputs=inputs
            )
            staged["diagnostics"] = stack.enter_context(folder)
        network = read_network(series, reading, method=method, model=et0_model)
        outlooks = _look_ahead(network, name, settings, progress)
        table = outlook.outlook_table(network, outlooks)
        if "table" in staged:
            write_csv(table, staged["table"])
        if "plot" in staged:
            _write_plot(network, outlooks, staged["plot"])
        if "diagnostics" in staged:
            _write_arima({id_: o.fitter for id_, o in outlooks.items()}, staged["diagnostics"])
    return table


def backtest_forecasts(
    series: Sources,
    output: str | Path | None = None,
    *,
    days: int = 7,
    models: str | Iterable[str] = MODELS,
    method: str = "auto",
    et0_model: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> backtest.Backtest:
    """Fit on the first 70 % of each record, and score forecasts of the rest.

    The tables and figures are written to the folder `output`, if it is given. The other arguments
    are those of `forecast_et0`.
    """
    settings, reading = _settings(days=days, **options)
    names = model_names(models)
    with ExitStack() as stack:
        if output is not None:
            inputs = files_read(series, options, et0_model)
            folder = staged_folder(
                Path(output), overwrite=overwrite, names=BACKTEST_FILES, inputs=inputs
            )
            stage = stack.enter_context(folder)
        network = read_network(series, reading, method=method, model=et0_model, causal=True)
        tests = _test(network, names, settings, progress)
        result = backtest.combined(tests)
        if output is not None:
            _write_backtest(result, stage)
            if any(name.startswith("arima") for name in names):
                fitted = {id_: t.fitter for id_, t in tests.items() if "arima" not in t.failures}
                _write_arima(fitted, stage)
    return result


def _settings(**given: Any) -> tuple[ForecastSettings, ReadOptions]:
    own = {name: given.pop(name) for name in ForecastSettings.model_fields if name in given}
    return validated(ForecastSettings, own), validated(ReadOptions, given)


def _one_model(model: str, *, diagnostics: bool) -> str:
    name, *others = model_names(model)
    if others:
        raise SettingsError("A forecast takes one model. To compare several, add --backtest.")
    if diagnostics and not name.startswith("arima"):
        raise SettingsError("--diagnostics describes ARIMA. Add --model arima, or a hybrid.")
    return name


def _check_files(files: Mapping[str, Path]) -> None:
    if "plot" in files and files["plot"].suffix.lower() not in _PLOT_ENDINGS:
        raise SettingsError(f"--plot: end the name in one of {', '.join(_PLOT_ENDINGS)}.")
    if len({path.resolve() for path in files.values()}) < len(files):
        raise SettingsError(f"{files['plot']} cannot be both the table and the plot.")


def _look_ahead(
    network: Network, model: str, settings: ForecastSettings, progress: Progress
) -> dict[str, outlook.Outlook]:
    done = count()

    def job(station: str, series: DailySeries) -> outlook.Outlook:
        progress(f"Forecasting {station}", next(done), len(network.series))
        return outlook.look_ahead(series, model, settings)

    outlooks, refusals = network.each(job)
    announce([*refusals, *outlook.caveats(network, outlooks, model)])
    return outlooks


def _test(
    network: Network, models: list[str], settings: ForecastSettings, progress: Progress
) -> dict[str, backtest.StationTest]:
    done, steps = count(), len(network.series) * len(backtest.with_references(models))

    def job(station: str, series: DailySeries) -> backtest.StationTest:
        return backtest.backtest_series(
            series, models, settings, lambda name: progress(f"{station}: {name}", next(done), steps)
        )

    tests, refusals = network.each(job)
    announce([*refusals, *backtest.caveats(network, tests)])
    return tests


def _write_plot(network: Network, outlooks: Mapping[str, outlook.Outlook], path: Path) -> None:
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
