"""Each crop's depletion curve, with its rain and irrigations."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from etmap.crops.decades import month_and_day
from etmap.crops.study import WaterStudy
from etmap.export.figures.canvas import COLOURS, GREY, new_figure, plain, shortened
from etmap.export.water_client import headline_zones
from etmap.physics.calendar import MONTH_NAMES

MOST_CURVES = 6
_RAIN, _STRESS = "#7fbfe6", "#f6d9c4"


def depletion_curves(study: WaterStudy) -> Figure:
    """One season of each crop of the zones that stand for the study."""
    assert study.soil
    course = study.soil.course
    if (in_headline := course["zone"].isin(headline_zones(study)[1])).any():
        course = course[in_headline]
    seasons = [days for _, days in course.groupby(["zone", "crop"], sort=False)]
    shown = seasons[:MOST_CURVES]
    figure = new_figure(8, 0.9 + 1.75 * len(shown))
    title = "Water in the root zone"
    if len(shown) < len(seasons):
        title += f" (the first {len(shown)} of {len(seasons)} crops)"
    figure.suptitle(title, weight="bold", size=11)
    panels = figure.subplots(len(shown), squeeze=False)[:, 0]
    for axes, days in zip(panels, shown, strict=True):
        _draw_season(axes, days)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    return figure


def _draw_season(axes: Axes, days: pd.DataFrame) -> None:
    """Depletion hangs below the line of field capacity, and added water stands on it."""
    day, first = days["day"], days.iloc[0]
    axes.plot(day, -days["depletion_mm"], color="#222222", linewidth=1.3, label="depletion")
    axes.plot(day, -days["raw_mm"], color=COLOURS[1], linewidth=0.8, label="readily available")
    axes.fill_between(
        day, -days["raw_mm"], -days["taw_mm"], color=_STRESS, linewidth=0, label="stress"
    )
    for name, colour, width in (("irrigation", COLOURS[2], 3), ("rain", _RAIN, 1.5)):
        wet = days[days[f"{name}_mm"] > 0]
        axes.vlines(wet["day"], 0, wet[f"{name}_mm"], colour, linewidth=width, label=name)
    axes.axhline(0, color=GREY, linewidth=0.6)
    dates = np.array([month_and_day(each) for each in days["day_of_year"]])
    starts = np.flatnonzero(dates[:, 1] == 1)
    axes.set_xticks(
        starts, [f"1 {MONTH_NAMES[month - 1][:3]}" for month in dates[starts, 0]], size=8
    )
    axes.set_xlim(-1, len(days))
    axes.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    axes.set_ylabel("mm")
    year = "a typical year" if pd.isna(first["year"]) else f"the season of {first['year']}"
    name = f"{shortened(first['crop'], 30)} in {shortened(first['zone'], 30)}, {year}"
    axes.set_title(plain(name), loc="left", size=9.5)
    axes.spines[["top", "right"]].set_visible(False)
