"""Layers that follow from sources: seasons, water balance, change, trend and the dry year."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from etmap import quantities
from etmap.arrays import Array, mean_known
from etmap.crops.rain import effective_rain
from etmap.errors import InputError
from etmap.maps.inputs import Inputs
from etmap.maps.layers import LayerGroup
from etmap.maps.scenario import Scenario, member_stem
from etmap.maps.source import Source
from etmap.maps.timeline import TimeSpan
from etmap.maps.trends import FEWEST_YEARS, dependable_total, trend
from etmap.messages import between, counted
from etmap.physics.calendar import MONTH_NAMES
from etmap.settings.years import Season
from etmap.spatial.places import Places
from etmap.weather.completeness import years_needed

_LEAST_ET0_MM = 1.0  # for a ratio to it, on an ice sheet


def season_groups(source: Source, name: str, season: Season) -> list[LayerGroup]:
    """A season's total in each year that has it whole. It is named for the year of its start."""
    quantity, by_year = source.quantity, {span.year: span for span in source.timeline.spans}
    months = between(MONTH_NAMES[season.first - 1], MONTH_NAMES[season.last - 1])
    total = replace(
        quantity,
        name=f"{quantity.name}_{name.lower()}",
        label=f"{quantity.label} {name} ({months})",
        meaning=f"{quantity.meaning} in {name} ({months})",
        unit="mm" if quantity.summed else quantity.unit,
        levels=16 if quantity.summed else quantity.levels,
    )
    groups = []
    for year in by_year:
        parts: dict[TimeSpan, Array] = {}
        for month in season.months:
            span = by_year.get(year + 1 if year and month < season.first else year)
            if span is None or month - 1 not in span.months:
                break
            at = span.months.index(month - 1)
            parts.setdefault(span, np.zeros_like(span.days))[at] = span.days[at]
        else:
            group = LayerGroup.derived([total], _WeightedSum(source, parts), year)
            if year and len(parts) > 1:
                label = f"{total.label} {year}/{year + 1}"
                group = replace(group, layers=(replace(group.layers[0], label=label),))
            groups.append(group)
    return groups


class _WeightedSum:
    def __init__(self, source: Source, days: dict[TimeSpan, Array]) -> None:
        self._source, self._days = source, days
        self._divisor = 1 if source.quantity.summed else sum(x.sum() for x in days.values())

    def __call__(self, places: Places) -> list[Array]:
        parts = (
            days[days > 0] @ self._source.values(places, span)[days > 0]
            for span, days in self._days.items()
        )
        return [np.asarray(sum(parts) / self._divisor)]


def balance_group(et0: Source, rain: Source, year: TimeSpan) -> LayerGroup:
    """What rain leaves of the demand, month by month, and the ratio of the two over the year."""

    def work_out(places: Places) -> list[Array]:
        demand, supply = (x.values(places, year) * year.days[:, None] for x in (et0, rain))
        deficit = np.maximum(demand - effective_rain(supply), 0).sum(axis=0)
        return [deficit, supply.sum(axis=0) / np.maximum(demand.sum(axis=0), _LEAST_ET0_MM)]

    return LayerGroup.derived([quantities.DEFICIT, quantities.ARIDITY], work_out, year.year)


def variability_group(series: Source, years: list[TimeSpan], *, estimated: bool) -> LayerGroup:
    """The trend of the annual total, its significance, and the total of a dry year."""
    numbers = np.array([span.year for span in years], float)

    def work_out(places: Places) -> list[Array]:
        totals = annual_totals(series, years, places)
        slope, p = trend(numbers, totals)
        return [10 * slope, p, dependable_total(totals, series.unseen_share(places))]

    of = series.quantity
    slope = of.trend().from_temperatures() if estimated else of.trend()
    return LayerGroup.derived([slope, of.trend_p(), of.dependable()], work_out)


def change_group(
    series: Source, years: list[TimeSpan], baseline: list[TimeSpan], *, estimated: bool
) -> LayerGroup:
    """The mean annual total of some years, less that of others."""

    def mean_total(spans: list[TimeSpan], places: Places) -> Array:
        totals = annual_totals(series, spans, places)
        enough = np.isfinite(totals).sum(axis=0) >= years_needed(np.array(len(spans)))
        return np.where(enough, mean_known(totals, axis=0), np.nan)

    def work_out(places: Places) -> list[Array]:
        return [mean_total(years, places) - mean_total(baseline, places)]

    change = series.quantity.change(_named(years), _named(baseline))
    return LayerGroup.derived([change.from_temperatures() if estimated else change], work_out)


def scenario_groups(inputs: Inputs) -> list[LayerGroup]:
    """The change of the annual totals and, of several members, each one's and their spread."""
    assert inputs.scenario
    groups = []
    for quantity in (quantities.ET0, *quantities.MEASURED):
        today, changed = inputs.today(quantity), inputs.source(quantity)
        if today and changed and today is not changed and today.timeline.has_whole_year:
            members = {name: each.changed(today) for name, each in inputs.members.items()}
            groups.append(_scenario_group(today, changed, members, inputs.scenario))
    return groups


def _scenario_group(
    today: Source, changed: Source, members: Mapping[str, Source], scenario: Scenario
) -> LayerGroup:
    years = [span for span in today.timeline.spans if span.whole]

    def work_out(places: Places) -> list[Array]:
        sources = today, changed, *members.values()
        now, then, *each = (mean_known(annual_totals(x, years, places), axis=0) for x in sources)
        if not each:
            return [then - now]
        return [then - now, np.ptp(each, axis=0), *(total - now for total in each)]

    change = today.quantity.change(scenario.period, scenario.baseline)
    shown = [change]
    if members:
        shown.append(
            replace(
                change,
                name=f"{change.name}_spread",
                label=f"{today.quantity.label}, spread of {len(members)} runs",
                meaning=f"highest less lowest annual {today.quantity.label} of the runs",
                colours=quantities.MAGMA,
                signed=False,
                diverging=False,
            )
        )
    for name in members:
        label, meaning = f"{change.label}: {name}", f"{change.meaning}, in {name}"
        stem = member_stem(name)
        shown.append(replace(change, name=f"{change.name}_{stem}", label=label, meaning=meaning))
    return LayerGroup.derived(shown, work_out)


def annual_totals(series: Source, years: list[TimeSpan], places: Places) -> Array:
    """A row for each year. Unrounded, a steady series would show trends in its noise."""
    totals = [span.weights(series.quantity) @ series.values(places, span) for span in years]
    return np.asarray(np.round(np.array(totals, float), 2))


def whole_years(
    series: Source, within: tuple[int, int] | None, *, purpose: str, fewest: int = FEWEST_YEARS
) -> list[TimeSpan]:
    """The years of a period that have every month, if they are enough."""
    first, last = within or (0, 9999)
    spans = series.timeline.spans
    years = [span for span in spans if span.whole and first <= (span.year or -1) <= last]
    if len(years) < fewest:
        during = f" in {between(*within)}" if within else ""
        raise InputError(
            f"{purpose} needs at least {counted(fewest, 'year')} of {series.quantity.label} with "
            f"all twelve months, and the records have {len(years) or 'none'}{during}."
        )
    return years


def _named(years: list[TimeSpan]) -> str:
    return between(years[0].year, years[-1].year)
