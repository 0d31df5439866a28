"""Screen stations' rows as arrays by time and place, and say what is set aside."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.errors import Finding
from etmap.messages import counted, option
from etmap.records.checks import named
from etmap.records.checks.climates import StationClimates
from etmap.records.checks.stored_et0 import spoilt_et0
from etmap.records.rows import DAILY, Rows
from etmap.tables.bounds import set_aside
from etmap.variables import STATION_COLUMNS
from etmap.weather.dates import STEPS, Dates, month_of, year_of
from etmap.weather.faults import REASONS
from etmap.weather.measures import MEASURES
from etmap.weather.screening import screen
from etmap.weather.survey import TimeAxis

# Columns of the rows, which mark the impossible values that cast doubt on those around them.
DOUBTS = {name: f"{name} was impossible" for name in MEASURES}
_VALUES_AT_ONCE = 500_000  # of one variable, with its gaps


def screen_stations(rows: Rows, climates: StationClimates, *, strict: bool) -> list[Finding]:
    """Blank the values that are possible but not true. The rows must be sorted."""
    names = [name for name in MEASURES if name in rows]
    findings = []
    if "rain" in rows and np.fmax.reduce(rows["rain"]) == 0:
        # A design may leave rain out on purpose, and then does so at every station.
        names.remove("rain")
        findings += climates.rainless(rows)
    parts: dict[tuple[str, str], list[Indices]] = defaultdict(list)
    for batch in _batches(rows):
        for name, code, wrong in batch.false_rows(names, climates):
            parts[name, code].append(wrong)
    found = {key: np.sort(np.concatenate(pieces)) for key, pieces in parts.items()}
    if "et0" in rows:
        found["et0", "spoilt-et0"] = spoilt_et0(rows, found)
    for name in names:
        for code in REASONS:
            if (name, code) in found:
                findings += _set_aside(rows, name, code, found[name, code], strict=strict)
    return findings


@dataclass(frozen=True, eq=False)
class _Batch:
    """Some stations' rows of one time step."""

    rows: Rows
    chosen: Indices
    stations: Indices
    column: Indices  # of each chosen row's station among `stations`
    axis: TimeAxis

    def false_rows(
        self, names: list[str], climates: StationClimates
    ) -> Iterator[tuple[str, str, Indices]]:
        """Each variable, the code of a fault, and the rows that have it."""
        rows, dates = self.rows, self.axis.dates
        values = {name: self._spread(rows[name], np.float32(np.nan)) for name in names}
        doubted = [name for name in names if DOUBTS[name] in rows]
        doubts = {name: self._spread(rows[DOUBTS[name]], np.False_) for name in doubted}

        def read(wanted: Dates) -> tuple[dict[str, Array], dict[str, Mask]]:
            start = np.searchsorted(dates, wanted[0])
            part = slice(start, start + len(wanted))
            return {n: values[n][part] for n in values}, {n: doubts[n][part] for n in doubts}

        lon, lat = climates.lon[self.stations], climates.lat[self.stations]
        for name, found in screen(read, names, self.axis, lon=lon, lat=lat).items():
            for faults in found:
                yield name, faults.code, self._row_numbers[faults.among(values[name], dates)]

    @cached_property
    def _cells(self) -> Indices:
        year, month, day = (self.rows[part][self.chosen] for part in ("year", "month", "day"))
        first = self.axis.months[:1]
        months = (year.astype(np.intp) - year_of(first)) * 12 + month - month_of(first)
        time = self.axis.starts[months] + np.maximum(day - 1, 0)
        return np.asarray(time * len(self.stations) + self.column)

    @cached_property
    def _row_numbers(self) -> Indices:
        return self._spread(np.arange(len(self.rows)), np.intp(-1))

    def _spread(self, column: np.ndarray, blank: np.generic) -> np.ndarray:
        """A column of the rows by date and station."""
        cells = np.full((len(self.axis.dates), len(self.stations)), blank)
        cells.reshape(-1)[self._cells] = column[self.chosen]
        return cells


def _batches(rows: Rows) -> Iterator[_Batch]:
    """Stations of like years go together, so that their arrays have few gaps."""
    station, step = rows["station"], rows["step"]
    changes = (station[1:] != station[:-1]) | (step[1:] != step[:-1])
    starts = np.flatnonzero(np.r_[True, changes])
    sizes = np.diff(starts, append=len(rows))
    first, last = (
        rows["year"][at].astype(np.intp) * 12 + rows["month"][at] - 1
        for at in (starts, starts + sizes - 1)
    )
    for kind in np.unique(step[starts]):
        waiting = np.flatnonzero(step[starts] == kind)
        waiting = waiting[np.lexsort((last[waiting], first[waiting]))]
        rows_a_month = 31 if kind == DAILY else 1
        while waiting.size:
            months = np.maximum.accumulate(last[waiting]) - first[waiting[0]] + 1
            values = months * rows_a_month * np.arange(1, len(waiting) + 1)
            taken, waiting = np.split(waiting, [max(np.sum(values <= _VALUES_AT_ONCE), 1)])
            column = np.arange(len(taken)).repeat(sizes[taken])
            shift = starts[taken] + sizes[taken] - np.cumsum(sizes[taken])
            year, month = np.divmod([first[taken].min(), last[taken].max()], 12)
            axis = TimeAxis.spanning(year * 10_000 + (month + 1) * 100, STEPS[kind])
            chosen = np.arange(len(column)) + shift[column]
            yield _Batch(rows, chosen, station[starts[taken]], column, axis)


def _set_aside(rows: Rows, name: str, code: str, at: Indices, *, strict: bool) -> list[Finding]:
    at = np.unique(at[~np.isnan(rows[name][at])])
    if not at.size:
        return []
    keep = option("no_screening", True)
    if strict and name != "rain":  # which must not stop a run that needs only ET0
        problem = f"{rows.describe(int(at[0]))}: {name} cannot be true: {REASONS[code]}"
        set_aside(code, problem, count=at.size, strict=True, remedy=f"If it is, add {keep}.")
    station, unit = rows["station"][at], STATION_COLUMNS[name].unit
    counts = np.bincount(station, minlength=len(rows.sites))
    means = np.bincount(station, rows[name][at], len(rows.sites)) / np.maximum(counts, 1)
    ends = np.cumsum(counts)

    def detail(index: int) -> str:
        lost = at[ends[index] - counts[index] : ends[index]]
        first, last = rows.when(int(lost[0])), rows.when(int(lost[-1]))
        if counts[index] == 1:
            return f" ({means[index]:.3g} {unit}, {first})"
        values = counted(int(counts[index]), "value")
        return f" ({values} around {means[index]:.3g} {unit}, {first} to {last})"

    listed = named(rows.sites, counts > 0, detail)
    wrong = np.zeros(len(rows), bool)
    wrong[at] = True
    for column in (name, f"{name}_low", f"{name}_high"):
        if column in rows:
            rows.blank(column, wrong)
    before = f"Set aside {name} where {REASONS[code]}: "
    return [Finding.listing(code, before, listed, f". To keep it, add {keep}.")]
