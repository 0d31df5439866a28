"""The figures of `etmap greenhouse compare`."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from etmap.export.figures.canvas import COLOURS, GREY, MARKERS, new_figure, plain, save_figure
from etmap.export.figures.skill import scatter_panels
from etmap.greenhouse.comparison import GreenhouseComparison
from etmap.greenhouse.statistics import STATUSES
from etmap.settings.greenhouse import MODELS

_MODEL_COLOURS = {
    "auto": COLOURS[0],
    "tvpd": COLOURS[1],
    "forest": COLOURS[2],
    "knn": COLOURS[3],
    "yesterday": GREY,
}
_STATUS_COLOURS = (COLOURS[4], COLOURS[2], COLOURS[0])
_DRIVER_LABELS = {
    "radiation": "Radiation (MJ/m²/day)",
    "vpd": "VPD (kPa)",
    "temperature": "Temperature (°C)",
    "rh": "Humidity (%)",
    "day": "Date",
}
_MOST_ZONES = 12  # panels in one figure


def errors_figure(comparison: GreenhouseComparison) -> Figure:
    """RMSE by scheme and model. A very tall bar is cut short, and its label gives its value."""
    rmse = comparison.rmse
    figure = new_figure(11, 4.5)
    axes = figure.subplots()
    top = 1.15 * min(rmse.max(axis=None), 6 * rmse.median(axis=None)) or 1
    width = 0.84 / len(rmse.columns)
    for place, (model, errors) in enumerate(rmse.items()):
        x = np.arange(len(rmse)) + (place - (len(rmse.columns) - 1) / 2) * width
        bars = axes.bar(x, errors.clip(upper=top), width, color=_MODEL_COLOURS[model], label=model)
        axes.bar_label(bars, [f"{error:.2f}" for error in errors], fontsize=7)
    axes.set_xticks(range(len(rmse)), rmse.index)
    axes.set(ylim=(0, 1.08 * top), ylabel=f"RMSE ({comparison.unit})")
    axes.set_title("Error of daily uptake on held-out days")
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


def scatter_figure(comparison: GreenhouseComparison) -> Figure:
    """Each model against the 1:1 line."""
    scheme, rows = _main_scheme(comparison.predictions)
    pairs = {
        model: (part["observed"], part["predicted"])
        for model, part in rows.groupby("model", sort=False)
    }
    return scatter_panels(pairs, title=f"Daily uptake, held out ({scheme})", unit=comparison.unit)


def series_figure(comparison: GreenhouseComparison) -> Figure:
    """Observed and predicted uptake through time, a panel for each zone."""
    scheme, rows = _main_scheme(comparison.predictions)
    zones = list(rows.groupby("zone"))
    shown = zones[:_MOST_ZONES]
    figure = new_figure(10, 1.2 + 2 * len(shown))
    panels = figure.subplots(len(shown), squeeze=False, sharex=True).ravel()
    for axes, (zone, part) in zip(panels, shown, strict=True):
        # Skipped days break the lines.
        daily = part.pivot(index="date", columns="model", values="predicted").asfreq("D")
        for model in MODELS:
            if model not in daily:
                continue
            weight = 1.8 if model == "auto" else 0.8
            axes.plot(daily[model], ".-", color=_MODEL_COLOURS[model], lw=weight, ms=2, label=model)
        axes.plot(part["date"], part["observed"], "k.", ms=5, label="observed")
        axes.set_ylim(0.7 * part["observed"].min(), 1.2 * part["observed"].max() or 1)
        axes.set_title(plain(zone), fontsize=10, loc="left")
    _date_axis(panels[-1])
    rest = f"; the first {len(shown)} of {len(zones)} zones" if len(zones) > len(shown) else ""
    figure.suptitle(f"Daily uptake, held out ({scheme}{rest})")
    figure.supylabel(f"Uptake ({comparison.unit})", fontsize=10)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure


def drivers_figure(comparison: GreenhouseComparison) -> Figure:
    """Uptake against each driver, with Pearson's r within zones."""
    by_driver = comparison.correlations.groupby("driver", sort=False)["r"]
    figure = new_figure(1 + 2.4 * by_driver.ngroups, 3.6)
    panels = figure.subplots(1, by_driver.ngroups, sharey=True)
    for axes, (driver, r) in zip(panels, by_driver, strict=True):
        for days, colour, marker in zip(comparison.days.values(), cycle(COLOURS), cycle(MARKERS)):
            x = days.dates if driver == "day" else getattr(days, driver)
            axes.scatter(x, days.uptake, s=10, color=colour, marker=marker, alpha=0.7, lw=0)
        span = f"{r.min():.2f} to {r.max():.2f}" if len(r) > 1 else f"{r.min():.2f}"
        axes.set_title(f"r = {span}" if r.count() else "constant", fontsize=10)
        axes.set_xlabel(_DRIVER_LABELS[driver])
    _date_axis(panels[-1])
    panels[0].set_ylabel(f"Uptake ({comparison.unit})")
    if 1 < len(comparison.days) <= _MOST_ZONES:
        names = [plain(zone) for zone in comparison.days]
        figure.legend(panels[0].collections, names, loc="outside lower center", ncols=6)
    return figure


def importance_figure(comparison: GreenhouseComparison) -> Figure:
    """How much the forest leans on each driver: the mean over zones, and each zone as a dot."""
    rises = comparison.importance
    mean = rises.groupby("driver")["rmse_rise"].mean().sort_values()
    figure = new_figure(7, 1.4 + 0.45 * len(mean))
    axes = figure.subplots()
    axes.barh(mean.index, mean, color=_MODEL_COLOURS["forest"])
    if len(comparison.days) > 1:
        axes.plot(rises["rmse_rise"], rises["driver"], "k.", label="a zone")
        figure.legend(loc="outside right upper", frameon=False)
    axes.set_xlabel(f"Rise in out-of-bag RMSE when shuffled ({comparison.unit})")
    axes.set_title("Importance of the drivers to the forest")
    return figure


def watering_figure(comparison: GreenhouseComparison) -> Figure:
    """The share of days that each model's advice would have under- and over-watered."""
    scheme, rows = _main_scheme(comparison.watering)
    shares = 100 * pd.crosstab(rows["model"], rows["status"], normalize="index")
    shares = shares.reindex(index=rows["model"].unique()[::-1], columns=STATUSES, fill_value=0)
    figure = new_figure(7, 1.6 + 0.45 * len(shares))
    axes = figure.subplots()
    starts = shares.cumsum(axis=1) - shares
    for status, colour in zip(STATUSES, _STATUS_COLOURS, strict=True):
        share = shares[status]
        bars = axes.barh(shares.index, share, left=starts[status], color=colour, label=status)
        labels = [f"{value:.0f}" if value >= 3 else "" for value in share]
        axes.bar_label(bars, labels, label_type="center", fontsize=8)
    axes.set(xlim=(0, 100), xlabel="Days (%)", title=f"Had the advice been followed ({scheme})")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


PLOTS = {
    "errors.png": errors_figure,
    "scatter.png": scatter_figure,
    "series.png": series_figure,
    "drivers.png": drivers_figure,
    "importance.png": importance_figure,
    "watering.png": watering_figure,
}


def write_plots(comparison: GreenhouseComparison, folder: Path) -> None:
    """Save every figure."""
    for name, draw in PLOTS.items():
        save_figure(draw(comparison), folder / name, dpi=150)


def _main_scheme(table: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """The rows of `rolling`, which is how a grower works, or else of the first scheme."""
    scheme = "rolling" if (table["scheme"] == "rolling").any() else table["scheme"].iloc[0]
    return scheme, table[table["scheme"] == scheme]


def _date_axis(axes: Axes) -> None:
    locator = AutoDateLocator(minticks=2, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
