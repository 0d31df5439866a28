"""The crop calendar with the duty curve, and a place's climate by month."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from etmap.crops.decades import YEAR
from etmap.crops.season import STAGES, CropSeason
from etmap.export.figures.canvas import COLOURS, ET0, GREY, new_figure, plain
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES

_EDGES = np.concatenate([[0], np.cumsum(DAYS_IN_MONTH)])
_MIDDLES = _EDGES[1:] - DAYS_IN_MONTH / 2
_STAGE_COLOURS = dict(zip(STAGES, ("#d3ebb4", "#8cc665", "#2e7d32", "#e0b040"), strict=True))
_STAGE_COLOURS = {"land preparation": "#a6d3ef", **_STAGE_COLOURS}


def calendar_and_duty(seasons: Sequence[CropSeason], duty: pd.Series, efficiency: float) -> Figure:
    """Each crop's stages through the year, above the scheme's duty in the same months."""
    rows_height = 0.3 * len(seasons) + 0.2
    figure = new_figure(8, rows_height + 3.3)
    calendar, curve = figure.subplots(2, height_ratios=(rows_height, 2.4), sharex=True)
    _draw_calendar(calendar, seasons)
    curve.stairs(duty, _EDGES, fill=True, color=COLOURS[0], alpha=0.25)
    curve.stairs(duty, _EDGES, color=COLOURS[0], linewidth=1.8)
    for middle, value in zip(_MIDDLES, duty, strict=True):
        weight = "bold" if 0 < value == duty.max() else "normal"
        curve.annotate(
            f"{value:.2f}", (middle, value), (0, 3), textcoords="offset points",
            ha="center", size=9, weight=weight,
        )  # fmt: skip
    curve.set_ylim(0, max(1.15 * duty.max(), 0.1))
    curve.set_ylabel(f"Duty (l/s/ha)\nat {100 * efficiency:.4g} % efficiency")
    for axes in (calendar, curve):
        _months_across(axes)
    return figure


def climate_by_month(months: pd.DataFrame) -> Figure:
    """A place's ET0 against its rain, beside its temperatures."""
    figure = new_figure(8, 2.9)
    water, air = figure.subplots(1, 2, width_ratios=(3, 2))
    water.bar(_MIDDLES, months["rain_mm"], 22, color="#a6d3ef", label="rain")
    water.bar(_MIDDLES, months["effective_rain_mm"], 22, color=COLOURS[0], label="effective rain")
    water.plot(_MIDDLES, months["et0_mm"], "o-", color=COLOURS[1], markersize=4, label=ET0)
    water.set_ylabel("mm/month")
    air.plot(_MIDDLES, months["tmax"], "o-", color=COLOURS[1], markersize=4, label="Tmax")
    air.plot(_MIDDLES, months["tmin"], "s-", color=COLOURS[0], markersize=4, label="Tmin")
    air.set_ylabel("°C")
    for axes, letters in ((water, 3), (air, 1)):
        _months_across(axes, letters)
        _legend_above(axes, axes.get_legend_handles_labels()[0])
    return figure


def _draw_calendar(axes: Axes, seasons: Sequence[CropSeason]) -> None:
    for row, season in enumerate(seasons):
        lengths = (season.preparation_days, *season.stage_days)
        starts = season.planting - season.preparation_days + np.cumsum([0, *lengths[:-1]])
        # A season of over a year gets a lane for each of its years.
        lanes = math.ceil(season.days / YEAR)
        for start, days, colour in zip(starts, lengths, _STAGE_COLOURS.values(), strict=True):
            for lane in range(lanes):
                first = max(start, season.planting + lane * YEAR) if lane else start
                last = min(start + days, season.planting + (lane + 1) * YEAR)
                spans = [(first % YEAR - shift, max(last - first, 0)) for shift in (0, YEAR)]
                top = row - 0.35 + 0.7 * lane / lanes
                axes.broken_barh(spans, (top, 0.7 / lanes), color=colour, linewidth=0, zorder=2)
    labels = [f"{plain(season.crop[:30])}, {100 * season.share:.3g} %" for season in seasons]
    axes.set_yticks(range(len(seasons)), labels)
    axes.set_ylim(len(seasons) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    has_preparation = any(season.preparation_days for season in seasons)
    stages = list(_STAGE_COLOURS if has_preparation else STAGES)
    _legend_above(axes, [Patch(color=_STAGE_COLOURS[stage], label=stage) for stage in stages])


def _months_across(axes: Axes, letters: int = 3) -> None:
    axes.set_xlim(0, YEAR)
    axes.set_xticks(_MIDDLES, [name[:letters] for name in MONTH_NAMES])
    axes.tick_params(axis="x", length=0)
    axes.vlines(_EDGES, 0, 1, GREY, alpha=0.15, linewidth=0.8, transform=axes.get_xaxis_transform())
    axes.spines[["top", "right"]].set_visible(False)


def _legend_above(axes: Axes, handles: Sequence[object]) -> None:
    axes.legend(
        handles=handles, ncols=len(handles), loc="lower center", bbox_to_anchor=(0.5, 1),
        frameon=False, fontsize=9, borderaxespad=0, columnspacing=1.4, handlelength=1.4,
    )  # fmt: skip
