"""One pass over a variable's record, which keeps the little that screening needs of it.

The record comes a few months at a time, so decades of a grid's days are never held at once.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array, Indices, Mask, mean_known
from etmap.weather.completeness import each_month
from etmap.weather.dates import Dates, TimeStep, month_lengths, month_of, year_of
from etmap.weather.measures import MEASURES, NEVER

SHORTEST_STUCK_RUN = 5
NEARLY_CALM = 0.5  # m/s
# The variables in which a run of zeros may be true, and the fewest days that could show it false.
SHORTEST_ZERO_RUN = {"et0": 1, "sunshine": 4, "rain": 28}
# The days of weather behind a value. A normal may be the mean of only a few years.
DAYS_BEHIND: dict[TimeStep, int] = {"daily": 1, "monthly": 30, "normal": 120}


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """Every day or month from a record's first month to its last, whether or not it has them."""

    months: Dates
    step: TimeStep
    calendar: str = "standard"

    @classmethod
    def spanning(cls, dates: Dates, step: TimeStep, calendar: str = "standard") -> "TimeAxis":
        """The axis that holds some dates."""
        ends = np.array([dates.min(), dates.max()])
        first, last = year_of(ends) * 12 + month_of(ends) - 1
        year, month = np.divmod(np.arange(first, last + 1), 12)
        return cls(year * 10_000 + (month + 1) * 100, step, calendar)

    @cached_property
    def starts(self) -> Indices:
        """The first row of each month, and then the number of rows."""
        if self.step != "daily":
            return np.arange(len(self.months) + 1)
        return np.cumsum(np.append(0, month_lengths(self.months, self.calendar)), dtype=np.intp)

    @cached_property
    def dates(self) -> Dates:
        """The date of each row."""
        if self.step != "daily":
            return self.months
        before = (self.months + 1 - self.starts[:-1]).repeat(np.diff(self.starts))
        return before + np.arange(len(before))

    @property
    def whole_years(self) -> tuple[int, slice]:
        """The number of calendar years that it touches, and its months' place among theirs."""
        first = int(month_of(self.months)[0]) - 1
        stop = first + len(self.months)
        return -(-stop // 12), slice(first, stop)


class Runs(NamedTuple):
    """Stretches of rows, sorted by place and time."""

    place: Indices
    first: Indices
    stop: Indices  # the row after the last
    value: Array

    def where(self, chosen: Mask) -> "Runs":
        """Only some of them."""
        return Runs(self.place[chosen], self.first[chosen], self.stop[chosen], self.value[chosen])


class RunFinder:
    """Finds where something holds for several rows on end, in rows that come in batches."""

    def __init__(self, shortest: int, places: int) -> None:
        self._shortest, self._rows = shortest, 0
        self._tail: Mask = np.zeros((shortest, places), bool)
        self._edges: list[tuple[Indices, Indices, Array]] = []

    def add(self, holds: Mask, values: Array) -> None:
        """Take the next rows. A run is given the value at which it became long enough."""
        window = np.concatenate([self._tail, holds])
        self._tail = window[-self._shortest :].copy()
        width = 1
        while width < self._shortest:  # each turn doubles the rows that a window covers
            shift = min(width, self._shortest - width)
            window, width = window[shift:] & window[:-shift], width + shift
        row, place = np.divmod(np.flatnonzero(window[1:] != window[:-1]), holds.shape[1])
        self._edges.append((self._rows + row, place, values[row, place]))
        self._rows += len(holds)

    def finish(self) -> Runs:
        """All the runs that are long enough."""
        after = np.zeros((1, self._tail.shape[1]), np.float32)
        self.add(after > 0, after)
        row, place, value = (np.concatenate(part) for part in zip(*self._edges, strict=True))
        order = np.argsort(place, kind="stable")
        start, stop = order[::2], order[1::2]
        return Runs(place[start], row[start] - self._shortest + 1, row[stop], value[start])


class Extreme(NamedTuple):
    """Months whose highest or lowest day stands far out."""

    month: Indices
    place: Indices
    mean: Array
    value: Array
    shared: Array  # how far that day's other temperature is from its own mean, on the same side


class Survey:
    """A variable's statistics: a few for each month, a few for each place, and its long runs.

    `means`, `counts` and `impossible` are shaped (years, 12, places). The last two count values.
    """

    def __init__(self, name: str, axis: TimeAxis, places: int) -> None:
        self.name, self.measure, self.axis = name, MEASURES[name], axis
        # Verkhoyansk's true February wind is 0.075 m/s, so a mean gets less room.
        self.noise = self.measure.noise if axis.step == "daily" else self.measure.noise / 3
        shape = (axis.whole_years[0], 12, places)
        self.means = np.full(shape, np.nan, np.float32)
        self.counts, self.impossible = np.zeros((2, *shape), np.uint8)
        self.repeats, self.turns, self.zeros = np.zeros((3, places), np.int64)
        # Of the winds above zero: the lightest, its count, and the count of the nearly calm.
        self.lightest = np.full(places, np.inf, np.float32)
        self.at_lightest, self.nearly_calm = np.zeros((2, places), np.int64)
        self.range_total = np.zeros(places)  # of each month's highest less its lowest
        self.extremes: list[Extreme] = []
        self.repeated = RunFinder(SHORTEST_STUCK_RUN - 1, places)
        zero_days = SHORTEST_ZERO_RUN.get(name, 1)
        self.zero_runs = RunFinder(zero_days if axis.step == "daily" else 1, places)
        self._last_two: Array = np.full((2, places), np.nan, np.float32)

    def by_month(self, statistic: NDArray[Any]) -> NDArray[Any]:
        """A view of a monthly statistic with a row for each month of the axis."""
        return statistic.reshape(-1, statistic.shape[-1])[self.axis.whole_years[1]]

    def add(
        self, months: slice, values: Array, impossible: Mask | None, partner: Array | None = None
    ) -> None:
        """Take the next months' values by row and place, and where impossible ones were.

        The `partner` of one temperature is the other, in the same shape.
        """
        edges = self.axis.starts[months.start : months.stop + 1] - self.axis.starts[months.start]
        known = ~np.isnan(values)
        counts = each_month(np.add, known.view(np.uint8), edges)
        means = values
        if self.axis.step == "daily":
            filled = values if known.all() else np.where(known, values, 0)
            with np.errstate(invalid="ignore"):
                means = each_month(np.add, filled, edges) / counts
            if self.measure.spike != NEVER:
                sure_means = np.where(counts < 10, np.nan, means)
                self._add_extremes(months.start, values, edges, sure_means, partner)
        self.by_month(self.means)[months] = means
        self.by_month(self.counts)[months] = counts
        if impossible is not None:
            faulty = each_month(np.add, impossible.view(np.uint8), edges)
            self.by_month(self.impossible)[months] = faulty
        if self.noise:
            values = np.where(values <= self.noise, 0, values)
        if self.name == "u2" or self.name in SHORTEST_ZERO_RUN:
            self.zeros += _count(values == 0)
        if self.name == "u2":
            self._add_light_winds(values)
        if self.name in SHORTEST_ZERO_RUN:
            self.zero_runs.add((values == 0) | ~known, values)
        if self.measure.moves:
            self._add_changes(values)

    def _add_light_winds(self, values: Array) -> None:
        winds = np.where(values > 0, values, np.inf)
        lightest = np.minimum(self.lightest, winds.min(axis=0))
        self.at_lightest[lightest < self.lightest] = 0
        self.at_lightest += _count(values == lightest)
        self.lightest = lightest
        self.nearly_calm += _count(winds <= NEARLY_CALM)

    def _add_changes(self, values: Array) -> None:
        joined = np.concatenate([self._last_two, values])
        self._last_two = joined[-2:].copy()
        repeated = values == joined[1:-1]
        self.repeated.add(repeated, values)
        self.repeats += _count(repeated)
        if self.axis.step == "normal":  # which has seasons, and no weather
            return
        rises, falls = joined[1:] > joined[:-1], joined[1:] < joined[:-1]
        self.turns += _count((rises[1:] & falls[:-1]) | (falls[1:] & rises[:-1]))

    def _add_extremes(
        self, first_month: int, values: Array, edges: Indices, means: Array, partner: Array | None
    ) -> None:
        lowest, highest = each_month(np.fmin, values, edges), each_month(np.fmax, values, edges)
        self.range_total += np.where(np.isnan(means), 0, highest - lowest).sum(axis=0, dtype=float)
        for extreme, least in zip((lowest, highest), self.measure.spike, strict=True):
            month, place = np.nonzero(standing_out(extreme, means) > least)
            mean, value = means[month, place], extreme[month, place]
            shared = np.zeros_like(value)
            if partner is not None and month.size:
                days, beside = (_days_of(of, edges, month, place) for of in (values, partner))
                that_day = beside[np.argmax(days == value, axis=0), np.arange(len(place))]
                apart = that_day - mean_known(beside, axis=0)
                shared = np.fmax(apart * np.sign(value - mean), 0)
            self.extremes.append(Extreme(first_month + month, place, mean, value, shared))


def _days_of(values: Array, edges: Indices, month: Indices, place: Indices) -> Array:
    """A column of 31 days for each pair of month and place, with NaN after the month's end."""
    rows = edges[month] + np.arange(31)[:, np.newaxis]
    stop = edges[month + 1]
    return np.where(rows < stop, values[np.minimum(rows, stop - 1), place], np.nan)


def standing_out(values: Array, means: Array) -> Array:
    """How far days are from their months' means. An exact zero is suspect, and counts for more."""
    apart = np.abs(values - means)
    return np.where(values == 0, 1.5 * apart, apart)


def _count(holds: Mask) -> NDArray[np.int32]:
    return np.asarray(np.add.reduce(holds.view(np.uint8), axis=0, dtype=np.int32))
