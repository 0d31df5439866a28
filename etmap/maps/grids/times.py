"""The dates of some grids as the steps of a map, averaged a few at a time in bounded memory."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.series import batches
from etmap.errors import Finding, InputError, some_of
from etmap.estimate.normals import DAYS_FOR_A_MEAN
from etmap.maps.grids.tiles import Fields
from etmap.maps.timeline import Timeline, TimeSpan, wants_days
from etmap.messages import counted, option
from etmap.physics.calendar import MONTH_NAMES
from etmap.settings.years import Period, TimeSettings
from etmap.weather import dates
from etmap.weather.completeness import broken_month_words, monthly_means, thin_period, years_needed
from etmap.weather.dates import Dates, TimeStep

STEPS_AT_ONCE = 16
# Gives each variable's name and values for some dates, by date, row and column.
FieldReader = Callable[[Dates], Iterable[tuple[str, Array]]]


class Steps(NamedTuple):
    """Days, a year's months or normals, few enough to be held for a whole tile."""

    dates: tuple[int, ...]
    step: TimeStep
    of_all_years: bool = False  # for normals: and not of the period alone

    @classmethod
    def of(cls, span: TimeSpan, at_once: int = STEPS_AT_ONCE) -> list["Steps"]:
        """A span's steps, in parts."""
        step: TimeStep = "monthly" if span.year else "normal"
        if span.daily:
            step = "daily"
        starts = [each.start or date(2001, each.month, 1) for each in span.steps]
        days = np.array([day.year * 10_000 + day.month * 100 + day.day for day in starts])
        every = dates.coarsened(days, step).tolist()
        firsts = range(0, len(every), at_once)
        return [cls(tuple(every[first : first + at_once]), step) for first in firsts]

    @property
    def months(self) -> Indices:
        """Each step's calendar month, from 0."""
        return dates.month_of(np.array(self.dates)) - 1


PERIOD_NORMALS = Steps(tuple(dates.NORMALS.tolist()), "normal")
RECORD_NORMALS = PERIOD_NORMALS._replace(of_all_years=True)


@dataclass(frozen=True, eq=False)
class GridTimes:
    """The `dates` that some grids of a `variable` have, and those that are `in_period`."""

    variable: str
    dates: Dates
    in_period: Dates
    step: TimeStep
    calendar: str
    period: Period | None = None

    @classmethod
    def of(
        cls, variable: str, held: Dates, step: TimeStep, calendar: str, period: Period | None
    ) -> "GridTimes":
        """Normals have no years to choose from."""
        in_period = held
        if period and step != "normal":
            ends = np.array([int(f"{end:%Y%m%d}") for end in (period.first, period.last)])
            first, last = dates.coarsened(ends, step)
            in_period = held[(held >= first) & (held <= last)]
        return cls(variable, held, in_period, step, calendar, period)

    def timeline(self, settings: TimeSettings) -> tuple[Timeline, list[Finding]]:
        """The steps that the settings ask for, and what is left out of them."""
        if not self.in_period.size:
            raise InputError(
                f"No grid falls in {settings.period}, only in {dates.span_label(self.dates)}. "
                f"Change {option('period')}."
            )
        if wants_days(settings, len(self.dates) if self.step == "daily" else None):
            return self._days(settings)
        if settings.each_year and self.step == "normal":
            raise InputError(
                f"{option('each_year', True)} needs grids of single years, and these are normals."
            )
        months, broken = self._whole_and_broken_months()
        rule = broken_month_words(self.variable)
        if not months.size:
            raise InputError(
                f"No month can be averaged: each has {rule}. Map the days with "
                f"{option('each_day', True)}, or download whole months."
            )
        findings = self._period_findings(settings.span) if settings.span else []
        if broken.size:
            names = some_of(dates.date_label(int(month)) for month in broken)
            message = f"Left out {counted(len(broken), 'month')} with {rule}: {names}."
            findings.append(Finding("incomplete-month", message))
        table = pd.DataFrame({"year": dates.year_of(months), "month": dates.month_of(months)})
        timeline = Timeline.of(table if settings.each_year else table[["month"]])
        return timeline.within_limits(settings), findings

    def as_background(self, months: Collection[int]) -> "GridTimes":
        """For stations that have some calendar months: the period's dates, or else any years'."""
        for times in (self, replace(self, in_period=self.dates)):
            whole = times._whole_and_broken_months()[0]
            lacking = set(months) - set(dates.month_of(whole if whole.size else times.in_period))
            if not lacking:
                return times
        raise InputError(
            f"The stations have {some_of((MONTH_NAMES[m - 1] for m in sorted(lacking)), 12)}, and "
            "the grids do not. Download those months too, or leave the grids out."
        )

    def behind(self, steps: Steps) -> Dates:
        """The dates that go into some steps."""
        held = self.in_period if steps.step == "normal" and not steps.of_all_years else self.dates
        return held[np.isin(dates.coarsened(held, steps.step), steps.dates)]

    def held(self, steps: Steps) -> Steps:
        """Those of some steps that have any date behind them."""
        held = np.unique(dates.coarsened(self.behind(steps), steps.step))
        return steps._replace(dates=tuple(held.tolist()))

    def label(self, timeline: Timeline) -> str:
        """The years or days that are mapped, and nothing for normals."""
        if timeline.step == "day":
            return " to ".join(dict.fromkeys(timeline.steps[end].key for end in (0, -1)))
        months = self._whole_and_broken_months()[0]
        years = dates.year_of(months)
        if self.period and self.period.splits_years and years.any():
            return dates.span_label(months)
        return "-".join(dict.fromkeys(map(str, years[[0, -1]]))) if years.any() else ""

    def means(self, steps: Steps, block: Block, read: FieldReader) -> Fields:
        """Each step's mean, where it has enough days and years by `weather.completeness`."""
        chosen = self.behind(steps)
        if steps.step == self.step and len(chosen) == len(steps.dates):
            return dict(read(chosen))
        sums, years = _Sums(len(steps.dates), block), np.zeros(len(steps.dates), int)
        for days in self._by_whole_months(chosen, block):
            months = np.unique(dates.coarsened(days, "monthly"))
            slots = np.searchsorted(steps.dates, dates.coarsened(months, steps.step))
            np.add.at(years, slots, self._is_whole(days))
            for name, values in read(days):
                sums.add(name, slots, self._monthly(name, days, values))
        return sums.means(fewest=years_needed(years))

    def calendar_means(self, block: Block, read: FieldReader) -> Fields:
        """Each calendar month's mean of all records, as the model takes a station's."""
        sums = _Sums(12, block)
        for days in self._by_whole_months(self.dates, block):
            for name, values in read(days):
                sums.add(name, dates.month_of(days) - 1, values)
        return sums.means(fewest=np.full(12, DAYS_FOR_A_MEAN if self.step == "daily" else 1))

    def _by_whole_months(self, chosen: Dates, block: Block) -> list[Dates]:
        months, owners = np.unique(dates.coarsened(chosen, "monthly"), return_inverse=True)
        runs = batches(np.arange(len(months)), block, each=31 if self.step == "daily" else 4)
        return [chosen[np.isin(owners, run)] for run in runs if len(run)]

    def _monthly(self, name: str, days: Dates, values: Array) -> Array:
        if self.step != "daily":
            return values
        months, starts = np.unique(dates.coarsened(days, "monthly"), return_index=True)
        lengths = dates.month_lengths(months, self.calendar)
        return monthly_means(name, values, day=dates.day_of(days), starts=starts, lengths=lengths)

    def _is_whole(self, days: Dates) -> Array:
        """For each month of some dates, 1 if the files have enough of its days."""
        return np.nan_to_num(self._monthly(self.variable, days, np.ones(len(days)))).astype(int)

    def _whole_and_broken_months(self) -> tuple[Dates, Dates]:
        months = np.unique(dates.coarsened(self.in_period, "monthly"))
        whole = self._is_whole(self.in_period) > 0 if months.size else np.zeros(0, bool)
        return months[whole], months[~whole]

    def _days(self, settings: TimeSettings) -> tuple[Timeline, list[Finding]]:
        if self.step != "daily":
            raise InputError("Days can be mapped only from daily grids, and these are monthly.")
        days = pd.to_datetime(self.in_period.astype(str), format="%Y%m%d", errors="coerce")
        message = (
            "The grids' months all have 30 days. Days that the real calendar lacks are left out, "
            "and there is no value for the 31st of a month."
        )
        findings = [Finding("grid-calendar", message)] if self.calendar == "360_day" else []
        if self.calendar == "365_day" and _passes_leap_day(days.dropna()):
            message = "The grids' calendar has no 29 February, so that day has no value."
            findings.append(Finding("grid-calendar", message))
        return Timeline.of(pd.DataFrame({"date": days.dropna()})).within_limits(settings), findings

    def _period_findings(self, period: Period) -> list[Finding]:
        if self.step == "normal":
            message = "The grids are normals, with no years to choose from, and are used as given."
            return [Finding("period", message)]
        return thin_period("The grids", len(set(dates.year_of(self.in_period))), period.years)


def _passes_leap_day(days: pd.DatetimeIndex) -> bool:
    every = pd.date_range(days.min(), days.max())
    return bool(((every.month == 2) & (every.day == 29)).any())


class _Sums:
    """Running totals and counts of what is known, by variable, step, row and column."""

    def __init__(self, steps: int, block: Block) -> None:
        self._shape = (steps, *block.shape)
        self._totals: Fields = {}
        self._counts: Fields = {}

    def add(self, name: str, slots: Indices, values: Array) -> None:
        if name not in self._totals:
            self._totals[name], self._counts[name] = np.zeros((2, *self._shape), np.float32)
        totals, counts = self._totals[name], self._counts[name]
        for slot, layer in zip(slots, values, strict=True):
            known = ~np.isnan(layer)
            np.add(totals[slot], layer, out=totals[slot], where=known)
            counts[slot] += known

    def means(self, *, fewest: Array | Indices) -> Fields:
        return {
            name: self._totals[name] / np.where(counts >= fewest[:, None, None], counts, np.nan)
            for name, counts in self._counts.items()
        }
