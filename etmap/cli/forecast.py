"""`etmap forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

from etmap.cli.console import print_table, progress_bar, say
from etmap.cli.options import Method, Overwrite
from etmap.cli.reading import with_reading_options
from etmap.errors import SettingsError

if TYPE_CHECKING:
    import pandas as pd

_MOST_TOTALS_SAID = 15


@with_reading_options
def command(
    series: Annotated[
        list[str], Argument(metavar="SERIES...", help="Daily records: weather, or ET0 alone.")
    ],
    days: Annotated[int, Option(metavar="N", help="How many days ahead, up to 60.")] = 7,
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            "--models",
            metavar="NAME",
            help="auto (the default), arima, ann, grnn, anfis, arima-ann, arima-grnn, arima-anfis, "
            "persistence or climatology. A backtest takes a list, a,b, and by default runs all. "
            "A file from `etmap train` is used for the record's own ET0.",
        ),
    ] = None,
    backtest: Annotated[
        bool, Option("--backtest", help="Fit on the first 70 % and score forecasts of the rest.")
    ] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The CSV, instead of stdout; for a backtest, a folder."),
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the forecast: .png, .pdf or .svg.")
    ] = None,
    diagnostics: Annotated[
        Path | None, Option(metavar="DIR", help="Write ARIMA's coefficients, ACF and PACF here.")
    ] = None,
    order: Annotated[
        str, Option(metavar="P,D,Q|aic", help="ARIMA's order, or aic to choose it.")
    ] = "1,0,1",
    hidden: Annotated[int, Option(metavar="N", help="The ANN's hidden units.")] = 5,
    spread: Annotated[float, Option(help="The GRNN's spread, on values scaled 0 to 1.")] = 0.1,
    membership: Annotated[
        str, Option(metavar="SHAPE", help="For ANFIS: triangular, trapezoidal, gaussian or bell.")
    ] = "triangular",
    sets: Annotated[int, Option(metavar="N", help="ANFIS's membership functions per input.")] = 3,
    method: Method = "auto",
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Forecast daily ET0 and its total, with 90 % intervals, from each record's last day."""
    if backtest and (plot or diagnostics):
        raise SettingsError("A backtest puts its plots and diagnostics in the -o folder.")
    from etmap.workflow.forecast import backtest_forecasts, forecast_et0

    names, et0_model = _names_and_file(model or [])
    with progress_bar() as progress:
        shared: dict[str, Any] = {
            "days": days,
            "method": method,
            "et0_model": et0_model,
            "order": order,
            "hidden": hidden,
            "spread": spread,
            "membership": membership,
            "sets": sets,
            "overwrite": overwrite,
            "progress": progress,
            **reading,
        }
        if backtest:
            table = backtest_forecasts(series, output, models=names or "all", **shared).scores
        else:
            shared |= {"plot": plot, "diagnostics": diagnostics}
            table = forecast_et0(series, output, model=names or "auto", **shared)
    if output is None:
        print_table(table)
    elif backtest:
        _show_errors(table)
    if not backtest:
        _say_totals(table)
    for written in filter(None, (output, plot, diagnostics)):
        say(f"Wrote {written}")


def _names_and_file(given: list[str]) -> tuple[str, str | None]:
    """Tell forecast models' names from a trained model's file, which `--model` means elsewhere."""
    from etmap.settings.forecast import MODELS

    files = [w for w in given if w not in MODELS and (Path(w).suffix or Path(w).is_file())]
    if len(files) > 1:
        raise SettingsError(f"--model: give one file from `etmap train`, not {len(files)}.")
    return ",".join(word for word in given if word not in files), next(iter(files), None)


def _show_errors(scores: "pd.DataFrame") -> None:
    errors = scores.pivot_table("rmse", "model", "horizon", sort=False)
    stations = scores["station"].nunique()
    mean = f", mean of {stations} stations" if stations > 1 else ""
    echo(f"RMSE in mm/day on the test days, by days ahead{mean}")
    echo(errors.rename_axis(index=None, columns=None).to_string(float_format="%.3f"))


def _say_totals(table: "pd.DataFrame") -> None:
    totals = table.drop_duplicates("station", keep="last")
    for row in totals.head(_MOST_TOTALS_SAID).itertuples():
        say(
            f"{row.station}: {row.horizon}-day total after {row.last_observed:%Y-%m-%d}, the "
            f"record's last day: {row.total:.1f} mm (90 %: {row.total_low:.1f} to "
            f"{row.total_high:.1f})"
        )
    if len(totals) > _MOST_TOTALS_SAID:
        say(f"The table has {len(totals) - _MOST_TOTALS_SAID} more stations.")
