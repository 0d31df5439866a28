"""`etmap forecast`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, echo

from etmap.cli.console import progress_bar, say, show_table
from etmap.cli.flags import with_flags
from etmap.errors import SettingsError
from etmap.settings.base import MAIN
from etmap.settings.forecast import MODELS, OutlookSettings

if TYPE_CHECKING:
    import pandas as pd

_MOST_TOTALS_SAID = 15


@with_flags(OutlookSettings, "series")
def command(
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            "--models",
            metavar="NAME",
            help=f"One of {', '.join(MODELS)}. A backtest takes a list, a,b, and by default runs "
            "all. A file from `etmap train` is used for the record's ET0.",
            rich_help_panel=MAIN,
        ),
    ] = None,
    backtest: Annotated[
        bool,
        Option(
            "--backtest",
            help="Fit on the first 70 % and score forecasts of the rest. The output is a folder.",
        ),
    ] = False,
    **given: Any,
) -> None:
    """Forecast daily ET0 and its total, with 90 % intervals, from each record's last day."""
    if backtest and given.keys() & {"plot", "diagnostics"}:
        raise SettingsError("A backtest puts its plots and diagnostics in the -o folder.")
    from etmap.cli.readable import forecast_lines
    from etmap.workflow.forecast import backtest_forecasts, forecast_et0

    words = model or []
    names = ",".join(word for word in words if not _is_file(word)) or None
    files = [word for word in words if _is_file(word)]
    if "et0_model" in given:
        files.append(given["et0_model"])
    if len(files) > 1:
        raise SettingsError(f"--model: give one file from `etmap train`, not {len(files)}.")
    if files:
        given["et0_model"] = files[0]
    with progress_bar() as progress:
        if backtest:
            table = backtest_forecasts(**given, models=names, progress=progress).scores
        else:
            table = forecast_et0(**given, model=names, progress=progress)
    if "output" not in given:
        show_table(table, None, _error_lines if backtest else forecast_lines)
    elif backtest:
        echo("\n".join(_error_lines(table)))
    if not backtest:
        _say_totals(table)
    for name in ("output", "plot", "diagnostics"):
        if name in given:
            say(f"Wrote {given[name]}")


def _is_file(word: str) -> bool:
    """Whether a value of `--model` is a file from `etmap train`, and not a forecast model."""
    return word not in MODELS and (bool(Path(word).suffix) or Path(word).is_file())


def _error_lines(scores: "pd.DataFrame") -> Iterator[str]:
    errors = scores.pivot_table("rmse", "model", "horizon", sort=False)
    stations = scores["station"].nunique()
    mean = f", mean of {stations} stations" if stations > 1 else ""
    yield f"RMSE in mm/day on the test days, by days ahead{mean}"
    yield errors.rename_axis(index=None, columns=None).to_string(float_format="%.3f")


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
