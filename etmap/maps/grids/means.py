"""A series of grids as the steps of a map, streamed, under the stations' rule of completeness."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices, Mask
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.series import batches
from etmap.errors import Finding, InputError, some_of
from etmap.maps.grids.tiles import Fields
from etmap.maps.stations.values import SHORT_RECORD_DAYS
from etmap.maps.timeline import Timeline, TimeSpan
from etmap.messages import counted, option
from etmap.physics.calendar import MONTH_NAMES
from etmap.records.aggregate import LONGEST_GAP_DAYS, MOST_MISSING_DAYS, YEARS_FOR_A_NORMAL
from etmap.settings.years import Period, TimeSettings
from etmap.weather import dates
from etmap.weather.dates import Dates, TimeStep

_RULE = f"more than {MOST_MISSING_DAYS} missing days, or {LONGEST_GAP_DAYS + 1} in a row"


class Steps(NamedTuple):
    """Days, a year's months or normals, few enough to be held for a whole tile."""

    dates: tuple[int, ...]
    step: TimeStep

    @classmethod
    def of(cls, span: TimeSpan) -> list["Steps"]:
        """A span's steps, in parts."""
        kind: TimeStep = "daily" if span.daily else "monthly" if span.year else "normal"
        starts = (step.start or date(2001, step.month, 1) for step in span.steps)
        own = dates.coarsened(np.array([int(f"{start:%Y%m%d}") for start in starts]), kind).tolist()
        return [cls(tuple(own[at : at + 16]), kind) for at in range(0, len(own), 16)]

    @property
    def months(self) -> Indices:
        """Each step's calendar month, from 0."""
        return dates.month_of(np.array(self.dates)) - 1


TWELVE_NORMALS = Steps(tuple(dates.NORMALS.tolist()), "normal")


@dataclass(frozen=True, eq=False)
class GridRecords:
    """The dates that a job takes from some grids."""

    dates: Dates
    step: TimeStep
    calendar: str

    def mapped(self, settings: TimeSettings) -> tuple["GridRecords", Timeline, list[Finding]]:
        """Those that the settings ask for, the steps that they make, and what is left out."""
        span, kept = settings.span, self.within(settings.span)
        if not kept.dates.size:
            raise InputError(
                f"No grid falls in {settings.period}, only in {dates.span_label(self.dates)}. "
                f"Change {option('period')}."
            )
        is_short = self.step == "daily" and len(self.dates) <= SHORT_RECORD_DAYS
        if settings.each_day or (span and span.of_days) or (is_short and not settings.each_year):
            return self, *kept._days()  # the model still learns the mean year from every day
        if settings.each_year and self.step == "normal":
            raise InputError(
                f"{option('each_year', True)} needs grids of single years, and these are normals."
            )
        months, short = kept._complete_months()
        if not months.size:
            raise InputError(
                f"No month can be averaged: each has {_RULE}. Map the days with "
                f"{option('each_day', True)}, or download whole months."
            )
        table = pd.DataFrame({"year": dates.year_of(months), "month": dates.month_of(months)})
        message = f"Left out {counted(len(short), 'month')} with {_RULE}: {some_of(short)}."
        findings = [Finding("incomplete-month", message)] if short else []
        if span:
            findings += kept._period_findings(span)
        return kept, Timeline.of(table if settings.each_year else table[["month"]]), findings

    def as_guide(self, settings: TimeSettings, months: Collection[int]) -> "GridRecords":
        """Those that guide stations in some calendar months: the period's, or else any years'."""
        for records in (self.within(settings.span), self):
            whole = records._complete_months()[0]
            lacking = set(months) - set(dates.month_of(whole if whole.size else records.dates))
            if not lacking:
                return records
        raise InputError(
            f"The stations have {some_of((MONTH_NAMES[m - 1] for m in sorted(lacking)), 12)}, and "
            "the grids do not. Download those months too, or leave the grids out."
        )

    def within(self, period: Period | None) -> "GridRecords":
        """Those of a period. Normals have no years to choose from."""
        if self.step == "normal" or not period:
            return self
        ends = np.array([int(f"{end:%Y%m%d}") for end in (period.first, period.last)])
        first, last = dates.coarsened(ends, self.step)
        return replace(self, dates=self.dates[(self.dates >= first) & (self.dates <= last)])

    def covers(self, span: TimeSpan) -> bool:
        """Whether there are records for each of a span's steps."""
        parts = Steps.of(span)
        own = dates.coarsened(self.dates, parts[0].step)
        return all(np.isin(steps.dates, own).all() for steps in parts)

    def label(self, timeline: Timeline) -> str:
        """The years or days that are mapped, and nothing for normals."""
        if timeline.step == "day":
            return " to ".join(dict.fromkeys(timeline.steps[end].key for end in (0, -1)))
        years = dates.year_of(self._complete_months()[0])
        return "-".join(dict.fromkeys(map(str, years[[0, -1]]))) if years.any() else ""

    def means(self, steps: Steps, block: Block, read: Callable[[Dates], Fields]) -> Fields:
        """What `read` gives for single records, averaged over each step."""
        wanted, step = np.array(steps.dates), steps.step
        chosen = self.dates[np.isin(dates.coarsened(self.dates, step), wanted)]
        if step == self.step and len(chosen) == len(wanted):
            return read(chosen)
        months, owners = np.unique(dates.coarsened(chosen, "monthly"), return_inverse=True)
        slots = np.searchsorted(wanted, dates.coarsened(months, step))
        totals: Fields = {}
        counts: Fields = {}
        for some in batches(np.arange(len(months)), block, each=31 if self.step == "daily" else 4):
            days = chosen[np.isin(owners, some)]
            for name, values in (read(days) if days.size else {}).items():
                if name not in totals:
                    totals[name], counts[name] = np.zeros((2, len(wanted), *block.shape), "f4")
                if self.step == "daily":
                    values = self._monthly(days, values)
                for slot, layer in zip(slots[some], values, strict=True):
                    known = ~np.isnan(layer)
                    np.add(totals[name][slot], layer, out=totals[name][slot], where=known)
                    counts[name][slot] += known
        on_offer = np.bincount(slots, minlength=len(wanted))
        needed = np.clip(np.ceil(on_offer / 2), 1, YEARS_FOR_A_NORMAL)[:, None, None]
        return {
            name: totals[name] / np.where(counts[name] >= needed, counts[name], np.nan)
            for name in totals
        }

    def _monthly(self, days: Dates, values: Array) -> Array:
        starts = np.flatnonzero(np.diff(dates.coarsened(days, "monthly"))) + 1
        means = []
        for own, layers in zip(np.split(days, starts), np.split(values, starts), strict=True):
            total, empty = layers.sum(axis=0), np.isnan(layers)
            count = len(own) - empty.sum(axis=0, dtype=np.int8)
            complete = self._is_complete(own, np.ones(len(own), bool)) & (count > 0)
            # Few cells have only some days, so only those are looked at closely.
            if (partial := (count > 0) & (count < len(own))).any():
                total[partial] = np.nansum(layers[:, partial], axis=0)
                complete[partial] = self._is_complete(own, ~empty[:, partial])
            means.append(total / np.where(complete, count, np.nan).astype(np.float32))
        return np.stack(means)

    def _is_complete(self, days: Dates, known: Mask) -> Mask:
        """Whether a month has enough of its days, from whether each of those given is known."""
        length = int(dates.month_lengths(days[:1], self.calendar)[0])
        missing = np.ones((length, *known.shape[1:]), bool)
        missing[dates.day_of(days) - 1] = ~known
        runs = np.lib.stride_tricks.sliding_window_view(missing, LONGEST_GAP_DAYS + 1, axis=0)
        has_long_gap = runs.all(axis=-1).any(axis=0)
        return np.asarray((missing.sum(axis=0) <= MOST_MISSING_DAYS) & ~has_long_gap)

    def _complete_months(self) -> tuple[Dates, list[str]]:
        if self.step != "daily" or not self.dates.size:
            return self.dates, []
        months, starts = np.unique(dates.coarsened(self.dates, "monthly"), return_index=True)
        parts = np.split(self.dates, starts[1:])
        whole = np.array([self._is_complete(days, np.ones(len(days), bool)) for days in parts])
        return months[whole], [dates.date_label(int(month)) for month in months[~whole]]

    def _days(self) -> tuple[Timeline, list[Finding]]:
        if self.step != "daily":
            raise InputError("Days can be mapped only from daily grids, and these are monthly.")
        days = pd.to_datetime(self.dates.astype(str), format="%Y%m%d", errors="coerce")
        message = (
            "The grids' months all have 30 days. Days that the real calendar lacks are not mapped, "
            "and there is no map for the 31st of a month."
        )
        findings = [Finding("grid-calendar", message)] if self.calendar == "360_day" else []
        return Timeline.of(pd.DataFrame({"date": days.dropna()})), findings

    def _period_findings(self, period: Period) -> list[Finding]:
        first, last = period.years
        years = len(set(dates.year_of(self.dates)))
        if self.step == "normal":
            message = "The grids are normals, with no years to choose from, and are used as given."
        else:
            message = f"The grids cover {counted(years, 'year')} of {first}-{last}."
        is_short = self.step == "normal" or years < 0.8 * (last - first + 1)
        return [Finding("period", message)] if is_short else []
