"""The months or days that have values."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, LimitError, some_of
from etmap.messages import option
from etmap.physics.calendar import MONTH_NAMES, days_in_month
from etmap.quantities import Quantity
from etmap.settings.years import TimeSettings

MAX_MONTHS, MAX_DAYS = 2400, 366  # of maps
MAX_SERIES_YEARS = 400
# Daily records this short, such as a forecast, hold no month, so their days are what is wanted.
_SHORT_RECORD_DAYS = 21


@dataclass(frozen=True)
class Step:
    """A month or a day."""

    key: str  # the same for a calendar month in every year: "07", or an ISO day
    month: int
    days: float
    start: date | None  # None for a month of the mean year

    @property
    def label(self) -> str:
        """`July`, `July 1995` or the day."""
        year = f" {self.start.year}" if self.start and self.key.isdigit() else ""
        return step_name(self.key) + year


@dataclass(frozen=True)
class TimeSpan:
    """Steps that are mapped together: a year's months, the mean year's, or some days."""

    steps: tuple[Step, ...]
    whole: bool  # no step is missing, so they have a total
    year: int | None = None
    in_series: bool = False  # one year of more days than can be mapped

    @classmethod
    def of_months(cls, months: "range | list[int]", year: int | None = None) -> "TimeSpan":
        """Some months of a year, or of the mean year."""
        lengths = days_in_month(np.array(months), year or np.nan).tolist()
        steps = tuple(
            Step(f"{month:02d}", month, days, date(year, month, 1) if year else None)
            for month, days in zip(months, lengths, strict=True)
        )
        return cls(steps, len(steps) == 12, year)

    @classmethod
    def of_days(cls, days: list[date]) -> "TimeSpan":
        """Days in order."""
        consecutive = len(days) > 1 and (days[-1] - days[0]).days == len(days) - 1
        return cls(tuple(Step(str(day), day.month, 1.0, day) for day in days), consecutive)

    @property
    def daily(self) -> bool:
        """Whether the steps are days."""
        return not self.steps[0].key.isdigit()

    @property
    def days(self) -> Array:
        """Each step's length."""
        return np.array([step.days for step in self.steps], np.float32)

    @property
    def months(self) -> list[int]:
        """Each step's calendar month, from 0 for January."""
        return [step.month - 1 for step in self.steps]

    def weights(self, quantity: Quantity) -> Array:
        """What each step counts for in the total: its days, or its share of them."""
        return self.days if quantity.summed else self.days / self.days.sum()


@dataclass(frozen=True, eq=False)
class Timeline:
    """`times` has a row for each step: its `month`, its `year` and `month`, or its `date`."""

    times: pd.DataFrame
    spans: tuple[TimeSpan, ...]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Timeline":
        """The steps that occur in a table."""
        dated = "year" in table and table["year"].notna().all()
        daily = "date" in table and table["date"].notna().all()
        keys = ["date"] if daily else ["year", "month"] if dated else ["month"]
        times = table[keys].drop_duplicates().sort_values(keys, ignore_index=True)
        if daily:
            return cls(times, _spans_of_days(list(times["date"].dt.date)))
        years = times.groupby("year") if dated else [(0, times)]
        spans = (
            TimeSpan.of_months(rows["month"].tolist(), int(year) or None) for year, rows in years
        )
        return cls(times, tuple(spans))

    def within_limits(self, settings: TimeSettings) -> "Timeline":
        """Itself, unless it has more steps than one run takes."""
        limit = MAX_DAYS if self.step == "day" else MAX_MONTHS
        if settings.gives_series:
            limit = MAX_SERIES_YEARS * (366 if self.step == "day" else 12)
        if len(self.times) > limit:
            raise LimitError(
                f"That is {len(self.times):,} {self.step}s, and one run takes {limit:,}. "
                f"Narrow it with {option('period')}."
            )
        return self

    def lacking(self, other: "Timeline") -> str:
        """The steps that only the other has, to end a sentence: `: June, July`."""
        labels = [step.label for step in other.steps if step not in self._columns]
        return f": {some_of(labels, 6)}" if labels else ""

    @property
    def step(self) -> str:
        """`month` or `day`."""
        return "day" if "date" in self.times else "month"

    @property
    def total_name(self) -> str:
        """What the steps together are called in the names of files and columns."""
        return "annual" if self.step == "month" else "total"

    @property
    def steps(self) -> list[Step]:
        """Every step, in order."""
        return [step for span in self.spans for step in span.steps]

    @property
    def has_whole_year(self) -> bool:
        """Whether some year has all its twelve months."""
        return self.step == "month" and any(span.whole for span in self.spans)

    def columns(self, span: TimeSpan) -> list[int]:
        """Where each of a span's steps stands among all."""
        return [self._columns[step] for step in span.steps]

    @cached_property
    def _columns(self) -> dict[Step, int]:
        return {step: column for column, step in enumerate(self.steps)}

    def totals(self, values: Array, quantity: Quantity) -> Array:
        """From a column for each step, a column for each span that has a total."""
        whole = (span for span in self.spans if span.whole)
        sums = [values[:, self.columns(span)] @ span.weights(quantity) for span in whole]
        return np.column_stack(sums) if sums else np.empty((len(values), 0))

    def findings(self) -> list[Finding]:
        """Why a total is missing."""
        short = [span for span in self.spans if not span.whole]
        if not short or (len(self.times) == 1 and self.step == "day"):
            return []
        if self.step == "day":
            why = "The days are not consecutive, so there is no total map."
        elif short[0].year is None:
            absent = (name for n, name in enumerate(MONTH_NAMES) if n not in short[0].months)
            why = f"Nothing has a value for {some_of(absent, 11)}, so there is no annual map."
        else:
            years = some_of(span.year for span in short)
            why = f"There is no annual map for {years}, where some month has no value."
        return [Finding("no-total", why)]


def _spans_of_days(days: list[date]) -> tuple[TimeSpan, ...]:
    """A long series comes a year at a time, which bounds the memory that a span takes."""
    if len(days) <= MAX_DAYS:
        return (TimeSpan.of_days(days),)
    years = (list(year) for _, year in groupby(days, key=lambda day: day.year))
    return tuple(replace(TimeSpan.of_days(year), in_series=True) for year in years)


def wants_days(settings: TimeSettings, days_held: int | None) -> bool:
    """Whether each day is to be mapped, given how many days the records have if they are daily."""
    if settings.each_day or (settings.span and settings.span.of_days):
        return True
    return days_held is not None and days_held <= _SHORT_RECORD_DAYS and not settings.each_year


def step_name(key: str) -> str:
    """`July` for the key `07`; a day's key is its own name."""
    return MONTH_NAMES[int(key) - 1] if key.isdigit() else key


MEAN_YEAR = TimeSpan.of_months(range(1, 13))
NORMALS = Timeline(pd.DataFrame({"month": range(1, 13)}), (MEAN_YEAR,))
