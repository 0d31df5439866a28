"""One variable over all of its files, as days, months or normals."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.climate.grids.cube import Cube
from etmap.climate.grids.lattice import Block, GridLattice
from etmap.errors import InputError
from etmap.messages import counted, option
from etmap.physics import radiation
from etmap.variables import GRID_VARIABLES, TOTALS, Unit
from etmap.weather import completeness, dates
from etmap.weather.dates import Dates, TimeStep

VALUES_AT_ONCE = 4_000_000  # of one variable, which bounds memory on a series of any length
LONGEST_HOURS = 3  # between readings; any further apart miss the day's extremes
AMOUNTS = ("rs", *TOTALS)  # these add up over time
_PACKING_ERROR = 0.1  # mm or MJ/m² a day; packed dry days and dark hours can be this far below zero
_NOISE = 1e-6  # in the file's unit: more than ERA5's packing error, less than any rain in metres
# No data, where a file does not declare it.
_MARKS = np.array([-9999, -999, -999.9, -99.9, -99, -32768, 32767, 65535], np.float32)
# A scenario can pass today's records of heat, and models have supersaturated air in deep frost.
_MODEL_CEILINGS = {"tmax": 70.0, "tmin": 55.0, "tdew": 42.0, "ea": 8.0}
_MODEL_CEILINGS |= dict.fromkeys(("rh", "rh_max", "rh_min"), 200.0)
_OVER_A_DAY: dict[str, Callable[..., Array]] = {
    **dict.fromkeys(("tmax", "rh_max"), np.max),
    **dict.fromkeys(("tmin", "rh_min"), np.min),
}


@dataclass(frozen=True, eq=False)
class GridSeries:
    """The cubes of one variable, in order of time.

    `records` has a row for each of the `dates`, which holds that date's one record or its hourly
    ones. Records are numbered through all the cubes, and `which` always means rows of `records`.
    """

    variable: str
    cubes: tuple[Cube, ...]
    step: TimeStep
    dates: Dates
    records: Indices
    unit: Unit = Unit("")  # noqa: RUF009 (frozen)
    running_total: bool = False  # each hour holds the sum since midnight UTC, as in ERA5-Land

    @classmethod
    def join(cls, variable: str, cubes: list[Cube], *, lon: float = 0.0) -> "GridSeries":
        """Put cubes in order of time. Hours are made into days by solar time at `lon`."""
        _check_alike(variable, cubes)
        stamps = np.concatenate([cube.dates for cube in cubes])
        hours = _hours(cubes)
        _refuse_repeats(variable, cubes, stamps if hours is None else hours)
        if hours is not None and len(np.unique(stamps)) < len(stamps):
            stamps, records = _whole_days(cubes[0], stamps, hours, lon)
        else:
            order = np.argsort(stamps)
            stamps, records = stamps[order], order[:, None]
        step = "normal" if variable == "elevation" else _step_of(cubes[0], stamps)
        return cls(variable, tuple(cubes), step, dates.coarsened(stamps, step), records)

    def __str__(self) -> str:
        return str(self.cubes[0])

    @property
    def lattice(self) -> GridLattice:
        """Its cells."""
        return self.cubes[0].lattice

    @property
    def calendar(self) -> str:
        """`standard`, `365_day` or `360_day`."""
        return self.cubes[0].calendar

    @property
    def readings_a_day(self) -> int:
        """1 unless the files hold hours."""
        return int(self.records.shape[1])

    @property
    def model_ceiling(self) -> float | None:
        """The most that it can be, if it is from a climate model and can pass a station's limit."""
        if self.cubes[0].climate_model or self.cubes[0].scenario:
            return _MODEL_CEILINGS.get(self.variable)
        return None

    def span(self) -> str:
        """`1990-01 to 1999-12`."""
        return dates.span_label(self.dates)

    def read(self, which: Indices, block: Block) -> Array:
        """Some dates' values in etmap's unit, by date, row and column; NaN if beyond all limits."""
        values = self._in_etmap_unit(self.stored(which, block), which, block)
        values[self._beyond_limits(values)] = np.nan
        return values

    def as_given(self, wanted: Dates, block: Block) -> Array:
        """The values for screening, which is to see the impossible ones. NaN marks no data."""
        rows = np.searchsorted(self.dates, wanted).clip(max=len(self.dates) - 1)
        held = self.dates[rows] == wanted
        values: Array = np.empty((0, *block.shape), np.float32)
        if held.any():
            which = rows[held]
            stored = self.stored(which, block)
            values = self._in_etmap_unit(stored, which, block)
            if (beyond := self._beyond_limits(values)).any():
                values[beyond] = np.where(is_mark(stored[beyond]), np.nan, values[beyond])
        if held.all():
            return values
        with_gaps = np.full((len(wanted), *block.shape), np.nan, np.float32)
        with_gaps[held] = values
        return with_gaps

    def on(self, wanted: Dates, step: TimeStep, block: Block) -> Array:
        """Values for dates of any step, by date, row and column.

        Coarser records are repeated. Finer ones are averaged, and give NaN where they make no
        whole month or too few years for a normal.
        """
        common = min(step, self.step, key=dates.STEPS.index)
        groups, places = np.unique(dates.coarsened(wanted, common), return_inverse=True)
        if common != self.step:
            means = [self._mean(int(group), common, block) for group in groups]
            return np.asarray(np.array(means)[places])
        held = np.isin(groups, self.dates)
        if held.all() and np.array_equal(groups, wanted):
            return self.read(np.searchsorted(self.dates, groups), block)
        values = np.full((len(groups), *block.shape), np.nan, np.float32)
        if held.any():
            values[held] = self.read(np.searchsorted(self.dates, groups[held]), block)
        return values[places]

    def stored(self, which: Indices, block: Block) -> Array:
        """Like `read`, but in the files' own unit."""
        if self.readings_a_day == 1:
            return self.raw(self.records[which, 0], block)
        over_a_day = _OVER_A_DAY.get(self.variable, np.mean)
        days = []
        for some in batches(which, block, each=self.readings_a_day):
            records = self.records[some]
            hours = self._hourly(records.ravel(), block).reshape(*records.shape, *block.shape)
            days.append(over_a_day(hours, axis=1))
        return np.concatenate(days)

    def converted(self, stored: Array, which: Indices, unit: Unit, *, lat: Array) -> Array:
        """Stored values in etmap's unit, if they are in the given one."""
        days = self.dates[which].reshape(-1, *[1] * (stored.ndim - 1))
        scale = np.asarray(unit.scale)
        if unit.per == "month":
            scale = scale / dates.month_lengths(days.ravel()).reshape(days.shape)
        elif unit.per == "daylight":
            scale = scale * radiation.daylight_hours(lat=lat, day=dates.solar_day(days))
        with np.errstate(over="ignore"):  # an undeclared mark for no data
            values = np.asarray(stored + np.float32(unit.offset))
            if (scale != 1).any():
                values *= scale.astype(np.float32)
        if self.variable in AMOUNTS and (negative := values < 0).any():
            values[negative & (values >= -_PACKING_ERROR)] = 0
        return values

    def raw(self, records: Indices, block: Block) -> Array:
        """Records as their files hold them."""
        owners = np.searchsorted(self._starts, records, side="right") - 1
        if (owners == owners[0]).all():
            owner = int(owners[0])
            return self.cubes[owner].read(records - self._starts[owner], block)
        values = np.empty((len(records), *block.shape), np.float32)
        for owner in np.unique(owners).tolist():
            values[owners == owner] = self.raw(records[owners == owner], block)
        return values

    def with_totals_undone(self, block: Block) -> "GridSeries":
        """The same with `running_total` set, if the hours of a block rise and hardly ever fall."""
        hours = self._clock
        if hours is None or self.readings_a_day == 1 or self.variable not in AMOUNTS:
            return self
        rises, falls, changing_days = 0.0, 0.0, 0
        stride = math.ceil(len(self.records) / 8)
        # A desert may have few wet days, so eight days at a time are read until four have rain.
        for first in range(stride):
            for day in self.records[first::stride]:
                change = np.diff(self.raw(day, block), axis=0)[~self._restarts(day[1:])]
                change = np.where(np.abs(change) > _NOISE, change, 0)
                rises += float(change.clip(min=0).sum())
                falls -= float(change.clip(max=0).sum())
                changing_days += bool(change.any())
            if changing_days > 3:
                break
        return replace(self, running_total=bool(falls < 0.02 * rises))

    @cached_property
    def _starts(self) -> Indices:
        return np.cumsum([0, *(len(cube.dates) for cube in self.cubes)])

    @cached_property
    def _clock(self) -> Array | None:
        return _hours(list(self.cubes))

    def _in_etmap_unit(self, stored: Array, which: Indices, block: Block) -> Array:
        lat: Array = np.zeros((1, 1))
        if self.unit.per == "daylight":
            _, lat = self.lattice.centres(block)
        return self.converted(stored, which, self.unit, lat=lat)

    def _beyond_limits(self, values: Array) -> Mask:
        lowest, highest = GRID_VARIABLES[self.variable].limits
        return np.asarray((values < lowest) | (values > (self.model_ceiling or highest)))

    def _restarts(self, records: Indices) -> Mask:
        """Which records are the first after midnight UTC."""
        assert self._clock is not None
        return np.asarray((self._clock[records] - 1e-3) % 24 < 24 / self.readings_a_day)

    def _hourly(self, records: Indices, block: Block) -> Array:
        """Each hour's own value: of a running total, its rise since the hour before."""
        if not self.running_total:
            return self.raw(records, block)
        assert self._clock is not None
        order = np.argsort(self._clock)
        ranks = np.argsort(order)[records]
        # The first hour of a series has no hour before it, so it gets the next hour's rise.
        gaps = np.diff(self._clock[order], prepend=-np.inf) > 24 / self.readings_a_day + 0.01
        ranks = np.where(gaps[ranks] & ~self._restarts(records), ranks + 1, ranks)
        needed, at = np.unique([np.maximum(ranks - 1, 0), ranks], return_inverse=True)
        before, after = self.raw(order[needed], block)[at.reshape(2, -1)]
        before[self._restarts(order[ranks])] = 0
        return np.asarray(after - before)

    def _mean(self, date: int, step: TimeStep, block: Block) -> Array:
        """One month's or one normal's mean in each cell."""
        within = self.dates[dates.coarsened(self.dates, step) == date]
        months = np.unique(dates.coarsened(within, "monthly"))
        if not months.size:
            return np.full(block.shape, np.nan, np.float32)
        total, years = np.zeros((2, *block.shape))
        for some in batches(months, block, each=31 if self.step == "daily" else 1):
            means = self._monthly_means(some, block)
            total += np.nansum(means, axis=0)
            years += np.isfinite(means).sum(axis=0)
        enough = years >= completeness.years_needed(np.array(len(months)))
        return np.asarray(total / np.where(enough, years, np.nan), np.float32)

    def _monthly_means(self, months: Dates, block: Block) -> Array:
        which = np.flatnonzero(np.isin(dates.coarsened(self.dates, "monthly"), months))
        values = self.read(which, block)
        if self.step != "daily":
            return values
        return completeness.monthly_means(
            self.variable,
            values,
            day=dates.day_of(self.dates[which]),
            starts=np.searchsorted(self.dates[which], months),
            lengths=dates.month_lengths(months, self.calendar),
        )


def is_mark(stored: Array) -> Mask:
    """Which values are the usual marks for no data."""
    return np.asarray(np.isin(stored, _MARKS) | ~(np.abs(stored) < 1e15))


def batches(which: Indices, block: Block, each: int = 1) -> list[Indices]:
    """Dates in runs that are small enough to hold at once."""
    size = max(VALUES_AT_ONCE // (each * len(block.rows) * len(block.columns)), 1)
    return np.split(which, range(size, len(which), size))


def _hours(cubes: list[Cube]) -> Array | None:
    clocks = [cube.hours for cube in cubes if cube.hours is not None]
    return np.concatenate(clocks) if len(clocks) == len(cubes) else None


def _check_alike(variable: str, cubes: list[Cube]) -> None:
    first = cubes[0]
    for cube in cubes:
        if variable != "elevation" and not dates.month_of(cube.dates).all():
            raise InputError(
                f"{cube}: the month or day of its {counted(len(cube.dates), 'layer')} is not "
                f"known. Name files like {variable}_07.tif, {variable}_1990-07.tif or "
                f"{variable}_1990-07-15.tif, or give one file of 12 bands. Sums of five or "
                "ten days cannot be used."
            )
        if not cube.lattice.same_as(first.lattice):
            raise InputError(
                f"{first} and {cube} both hold {variable}, on different cells. Give one "
                "resolution only, and join tiles into one file first."
            )
        if (dates.year_of(cube.dates[:1]) > 0) != (dates.year_of(first.dates[:1]) > 0):
            raise InputError(
                f"{first} and {cube} both hold {variable}, one as normals and one as a series. "
                "Give one of them."
            )


def _refuse_repeats(variable: str, cubes: list[Cube], times: Array | Dates) -> None:
    order = np.argsort(times, kind="stable")
    if (repeats := np.flatnonzero(np.diff(times[order]) == 0)).size:
        owners = np.repeat(np.arange(len(cubes)), [len(cube.dates) for cube in cubes])
        in_order, at = owners[order].tolist(), int(repeats[0])
        first, second = cubes[in_order[at]], cubes[in_order[at + 1]]
        if first.name != second.name and second.hours is not None:
            advice = f"Leave one out, as in {option('column', {second.name: 'none'})}."
        else:
            advice = "Give the files of one model, scenario and period at a time."
        raise InputError(f"{first} and {second} both hold {variable} for the same time. {advice}")


def _whole_days(cube: Cube, stamps: Dates, hours: Array, lon: float) -> tuple[Dates, Indices]:
    """The dates that have most of their readings, and 24 hours of records for each.

    A day starts at local midnight. At the ends of a series it is shifted to stay inside it.
    """
    order = np.argsort(hours)
    hours, stamps = hours[order], stamps[order]
    interval = float(np.median(np.diff(hours)))
    count = round(24 / interval)
    breaks = np.flatnonzero(np.abs(np.diff(hours) - interval) > 0.01) + 1
    days, starts = [], []
    for run in np.split(np.arange(len(hours)), breaks):
        if len(run) >= count and interval <= LONGEST_HOURS:
            held, first, readings = np.unique(stamps[run], return_index=True, return_counts=True)
            midnight = hours[run[first]] // 24 * 24 - lon / 15
            start = np.rint((midnight - hours[run[0]]) / interval).astype(int)
            start = np.clip(start, 0, len(run) - count)
            mostly_there = readings > count / 2
            days.append(held[mostly_there])
            starts.append(run[0] + start[mostly_there])
    if not days:
        raise InputError(
            f"{cube}: has no whole day of readings at most {LONGEST_HOURS} hours apart. Download "
            "all 24 hours, or daily values."
        )
    return np.concatenate(days), order[np.concatenate(starts)[:, None] + np.arange(count)]


def _step_of(cube: Cube, stamps: Dates) -> TimeStep:
    if not dates.year_of(stamps).any():
        return "normal"
    days_apart = np.diff(dates.year_of(stamps) * 365 + dates.solar_day(stamps, cube.calendar))
    if (days_apart < 25).any() or len(set(dates.coarsened(stamps, "monthly"))) < len(stamps):
        if days_apart.min() > 2 and len(stamps) > 3:
            raise InputError(f"{cube}: its dates are neither days nor months. Download either.")
        return "daily"
    if "annual" in cube.about and len(np.unique(dates.year_of(stamps))) == len(stamps):
        raise InputError(f"{cube}: holds whole years. Download its daily or monthly files.")
    lone_day = len(stamps) == 1 and dates.day_of(stamps).all() and "mon" not in cube.about
    return "daily" if lone_day else "monthly"
