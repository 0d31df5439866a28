"""The months or days that have values, and the layers that they become."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, LimitError, some_of
from etmap.maps.layers import Layer
from etmap.physics.calendar import MONTH_NAMES, days_in_month

MAX_MONTHS, MAX_DAYS = 2400, 366


@dataclass(frozen=True)
class Run:
    """Steps that are mapped together, and their total if none is missing."""

    columns: slice
    steps: tuple[Layer, ...]
    total: Layer | None
    year: int | None = None

    @property
    def layers(self) -> tuple[Layer, ...]:
        """The steps, then the total."""
        return (*self.steps, self.total) if self.total else self.steps

    @property
    def days(self) -> Array:
        """Each step's length."""
        return np.array([layer.days for layer in self.steps])


@dataclass(frozen=True)
class Timeline:
    """`times` has a row for each step: its `month`, its `year` and `month`, or its `date`."""

    times: pd.DataFrame
    runs: tuple[Run, ...]

    @classmethod
    def of(cls, table: pd.DataFrame, monthly_unit: str = "mm/day") -> "Timeline":
        """The steps that occur in a table of estimates."""
        dated = "year" in table and table["year"].notna().all()
        daily = "date" in table and table["date"].notna().all()
        keys = ["date"] if daily else ["year", "month"] if dated else ["month"]
        times = table[keys].drop_duplicates().sort_values(keys, ignore_index=True)
        if len(times) > (limit := MAX_DAYS if daily else MAX_MONTHS):
            raise LimitError(
                f"That is {len(times):,} {'days' if daily else 'months'}, and one run takes "
                f"{limit:,}. Narrow it with --period."
            )
        if daily:
            return cls(times, (_days(list(times["date"].dt.date)),))
        years = times.groupby("year") if dated else [(None, times)]
        return cls(times, tuple(_months(year, rows, monthly_unit) for year, rows in years))

    @property
    def step(self) -> str:
        """`month` or `day`."""
        return "day" if "date" in self.times else "month"

    @property
    def steps(self) -> list[Layer]:
        """The layer of each step, in order."""
        return [layer for run in self.runs for layer in run.steps]

    def totals(self, values: Array) -> Array:
        """From a column for each step in mm/day, a column for each run that has a total."""
        sums = [values[:, run.columns] @ run.days for run in self.runs if run.total]
        return np.column_stack(sums) if sums else np.empty((len(values), 0))

    def findings(self) -> list[Finding]:
        """Why a total is missing."""
        short = [run for run in self.runs if not run.total]
        if not short or (len(self.times) == 1 and self.step == "day"):
            return []
        if self.step == "day":
            why = "The days are not consecutive, so there is no total map."
        elif short[0].year is None:
            absent = (
                name for n, name in enumerate(MONTH_NAMES, 1) if n not in set(self.times["month"])
            )
            why = f"No station has a value for {some_of(absent, 11)}, so there is no annual map."
        else:
            years = some_of(run.year for run in short)
            why = f"There is no annual map for {years}, where some month has no station value."
        return [Finding("no-total", why)]


def _months(year: int | None, rows: pd.DataFrame, unit: str) -> Run:
    year = None if year is None else int(year)
    stem, suffix = ("et0", "") if year is None else (f"et0_{year}", f" {year}")
    steps = tuple(
        Layer(
            f"{stem}_{month:02d}",
            f"ET0 {MONTH_NAMES[month - 1]}{suffix}",
            unit,
            "step",
            key=f"{month:02d}",
            days=float(days_in_month(month, year or np.nan)),
            start=date(year, month, 1) if year else None,
        )
        for month in rows["month"].astype(int)
    )
    start = date(year, 1, 1) if year else None
    total = Layer(f"{stem}_annual", f"ET0 annual{suffix}", "mm/year", "total", start=start)
    columns = slice(rows.index[0], rows.index[-1] + 1)
    return Run(columns, steps, total if len(steps) == 12 else None, year)


def _days(days: list[date]) -> Run:
    steps = tuple(
        Layer(f"et0_{day}", f"ET0 {day}", "mm/day", "step", key=str(day), start=day) for day in days
    )
    total = Layer("et0_total", f"ET0 total, {days[0]} to {days[-1]}", "mm", "total")
    consecutive = len(days) > 1 and (days[-1] - days[0]).days == len(days) - 1
    return Run(slice(0, len(days)), steps, total if consecutive else None)
