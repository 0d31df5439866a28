"""Figures of forecasts, of backtests and of ARIMA's correlations."""

from collections.abc import Iterator, Mapping
from itertools import cycle, islice
from math import ceil
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from etmap.export.figures.canvas import COLOURS, ET0, GREY, MARKERS, new_figure, plain
from etmap.export.figures.skill import scatter_panels, taylor_diagram
from etmap.forecast.backtest import Backtest
from etmap.forecast.outlook import Outlook

MOST_STATIONS = 24
_MOST_CORRELATION_ROWS = 6
_DAYS_SHOWN = 30
_Item = TypeVar("_Item")


def outlook_figure(outlooks: Mapping[str, Outlook]) -> Figure:
    """Each station's last weeks and coming days. The keys are the panels' titles."""
    shown, remark = _first(outlooks, MOST_STATIONS)
    columns = min(ceil(len(shown) / 3), 3)
    rows = ceil(len(shown) / columns)
    figure = new_figure(3.5 + 4.5 * columns, 1.8 + 2.4 * rows)
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for panel, (label, outlook) in zip(panels, shown.items(), strict=False):
        _draw_outlook(panel, label, outlook)
    for panel in panels[len(shown) :]:
        panel.remove()
    figure.suptitle(f"{ET0} forecast{remark}")
    figure.supylabel(f"{ET0} (mm/day)", fontsize=10)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return figure


def backtest_figures(backtest: Backtest) -> Iterator[tuple[str, Figure]]:
    """The figures of a backtest, by file name."""
    next_day = backtest.predictions[backtest.predictions["horizon"] == 1]
    pairs = {
        str(model): (rows["observed"], rows["predicted"])
        for model, rows in next_day.groupby("model", sort=False)
    }
    stations = next_day["station"].unique()
    where = stations[0] if len(stations) == 1 else f"{len(stations)} stations"
    title = f"{ET0} one day ahead, on the test days: {where}"
    yield "scatter.png", scatter_panels(pairs, title=title, unit="mm/day")
    yield "taylor.png", taylor_diagram(pairs, title=title)
    yield "horizons.png", _error_by_horizon(backtest.scores, f"Error on the test days: {where}")


def correlation_figure(correlations: Mapping[str, pd.DataFrame]) -> Figure:
    """ACF and PACF of ET0 and of ARIMA's residuals, a row for each station."""
    shown, remark = _first(correlations, _MOST_CORRELATION_ROWS)
    figure = new_figure(12, 0.9 + 2.3 * len(shown))
    grid = figure.subplots(len(shown), 4, squeeze=False, sharey=True)
    titles = {
        "acf": f"ACF of {ET0}",
        "pacf": f"PACF of {ET0}",
        "residual_acf": "ACF of residuals",
        "residual_pacf": "PACF of residuals",
    }
    for panels, (label, table) in zip(grid, shown.items(), strict=True):
        bound = table["bound"].iloc[0]
        for panel, (column, title) in zip(panels, titles.items(), strict=True):
            panel.axhspan(-bound, bound, color=GREY, alpha=0.25, lw=0)
            panel.bar(table["lag"], table[column], width=0.6, color=COLOURS[0])
            panel.set_title(title, fontsize=10)
        panels[0].set_ylabel(plain(label))
    figure.suptitle(f"Autocorrelation{remark}")
    figure.supxlabel("Lag (days). Pure noise stays in the grey band 95 % of the time.", fontsize=10)
    return figure


def _first(items: Mapping[str, _Item], most: int) -> tuple[dict[str, _Item], str]:
    """As many as a figure can hold, and words for its title if that is not all."""
    remark = f": the first {most} of {len(items)} stations" if len(items) > most else ""
    return dict(islice(items.items(), most)), remark


def _draw_outlook(panel: Any, label: str, outlook: Outlook) -> None:
    series, table = outlook.series, outlook.table
    past = np.arange(len(series))[-max(_DAYS_SHOWN, 2 * len(table)) :]
    panel.plot(series.dates(past), series.et0[past], ".-", color=GREY, lw=1, label="observed")
    dates, first = table["date"], table.iloc[0]
    panel.plot(dates, table["et0"], "o-", color=COLOURS[0], markersize=4, label="forecast")
    height = table["et0_high"] - table["et0_low"]
    panel.bar(
        dates, height, 1, table["et0_low"], color=COLOURS[0], alpha=0.2, label="90 % interval"
    )
    panel.set_title(
        f"{plain(label)}: {first['model']}, after {series.last_day}\n{len(table)}-day total "
        f"{first['total']:.1f} mm ({first['total_low']:.1f} to {first['total_high']:.1f})",
        fontsize=10,
    )
    # Ticks fall whole weeks before and after the record's last day.
    step = 7 * ceil((len(past) + len(table)) / 42)
    ticks = np.arange(past[0], past[-1] + len(table) + 1)
    days = pd.DatetimeIndex(series.dates(ticks[(ticks - past[-1]) % step == 0]))
    panel.set_xticks(days, [f"{day.day} {day:%b}" for day in days])
    panel.use_sticky_edges = False
    panel.set_ylim(bottom=0)
    panel.grid(alpha=0.3)


def _error_by_horizon(scores: pd.DataFrame, title: str) -> Figure:
    figure = new_figure(8, 5)
    axes = figure.subplots()
    by_model = scores.groupby("model", sort=False)
    for (model, rows), colour, marker in zip(by_model, cycle(COLOURS), cycle(MARKERS)):
        errors = rows.groupby("horizon")["rmse"].mean()
        axes.plot(errors, marker=marker, color=colour, lw=1.2, markersize=5, label=model)
    axes.set(xlabel="Days ahead", ylabel="RMSE (mm/day)", title=plain(title))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    return figure
