"""The crop calendar with the duty curve, and a place's climate by month."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from etmap.crops.decades import DAYS_IN_DECADE, YEAR
from etmap.crops.season import STAGES, CropSeason
from etmap.crops.study import WaterStudy, of_zone
from etmap.export.figures.canvas import COLOURS, ET0, GREY, new_figure, plain, shortened
from etmap.export.water_client import delivery_in_words, headline_zones
from etmap.physics.calendar import DAYS_IN_MONTH, MONTH_NAMES

MOST_CALENDAR_ROWS = 100
_DECADE_EDGES = np.concatenate([[0], np.cumsum(DAYS_IN_DECADE)])
_EDGES = np.concatenate([[0], np.cumsum(DAYS_IN_MONTH)])
_MIDDLES = _EDGES[1:] - DAYS_IN_MONTH / 2
_STAGE_COLOURS = dict(zip(STAGES, ("#d3ebb4", "#8cc665", "#2e7d32", "#e0b040"), strict=True))
_STAGE_COLOURS = {"land preparation": "#a6d3ef", **_STAGE_COLOURS}


def calendar_and_duty(study: WaterStudy) -> Figure:
    """Each crop's stages through the year, above the scheme's duty in the same months."""
    zone, parts = headline_zones(study)
    rows = {}
    for part in parts:
        for season in study.seasons[part]:
            label = f"{shortened(season.crop, 30)}, {100 * season.share:.3g} %"
            if part != zone:
                label = f"{shortened(part, 20)}: {label}"
            rows[part, season.crop] = (plain(label), season)
    shown = list(rows.values())[:MOST_CALENDAR_ROWS]
    rows_height = 0.26 * len(shown) + 0.2
    figure = new_figure(8, rows_height + 3.7)
    title = f"{shortened(zone)}: crop calendar and duty"
    if len(shown) < len(rows):
        title += f" (the first {len(shown)} of {len(rows)} crops)"
    figure.suptitle(plain(title), weight="bold", size=11)
    year = "A dry year" if study.dry_year else "The mean year"
    figure.supxlabel(f"{year}, at {delivery_in_words(study)}", size=8.5, color=GREY)
    calendar, curve = figure.subplots(2, height_ratios=(rows_height, 2.4), sharex=True)
    _draw_calendar(calendar, [season for _, season in shown], [label for label, _ in shown])
    _draw_duty(curve, study, zone)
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


def _draw_duty(axes: Axes, study: WaterStudy, zone: str) -> None:
    monthly = of_zone(study.scheme, zone)["duty_l_s_ha"]
    ten_day = of_zone(study.scheme_decades, zone)["duty_l_s_ha"]
    area_ha = of_zone(study.peaks, zone)["area_ha"].iloc[0]
    axes.stairs(monthly, _EDGES, fill=True, color=COLOURS[0], alpha=0.25, label="by month")
    axes.stairs(ten_day, _DECADE_EDGES, color=COLOURS[0], linewidth=1.6, label="by ten days")
    highest = ten_day.max()
    for middle, value in zip(_MIDDLES, monthly, strict=True):
        axes.annotate(
            f"{value:.2f}", (middle, 0), (0, 3), textcoords="offset points", ha="center", size=8.5,
            path_effects=[withStroke(linewidth=2, foreground="white")],
        )  # fmt: skip
    if study.supply is not None and area_ha > 0:
        supply = 1000 * study.supply["supply_m3_s"] / area_ha
        edges = _DECADE_EDGES if "decade" in study.supply else _EDGES
        axes.stairs(supply, edges, baseline=None, color=COLOURS[1], linewidth=1.6, label="supply")
        # A river in flood runs off the top, or it would flatten the duty.
        highest = np.clip(supply.max(), highest, 2 * highest)
    axes.set_ylim(0, max(1.08 * highest, 0.1))
    axes.set_ylabel("Duty (l/s/ha)")
    if area_ha > 0:
        to_flow = area_ha / 1000
        flow = axes.secondary_yaxis("right", (lambda x: x * to_flow, lambda x: x / to_flow))
        flow.set_ylabel(f"Flow for {area_ha:,.10g} ha (m³/s)")
    _legend_above(axes, axes.get_legend_handles_labels()[0])


def _draw_calendar(axes: Axes, seasons: Sequence[CropSeason], labels: Sequence[str]) -> None:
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
        if season.planting_days > 1:  # a thin line runs on to the last planting's harvest
            end = (season.planting + season.days) % YEAR
            spans = [(end - shift, season.planting_days - 1) for shift in (0, YEAR)]
            axes.broken_barh(spans, (row - 0.08, 0.16), color=_STAGE_COLOURS["late"], linewidth=0)
    axes.set_yticks(range(len(seasons)), labels, size=9)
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
