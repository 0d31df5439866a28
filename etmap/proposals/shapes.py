"""What each kind of weather looks like, and which kind and unit a column of numbers fits.

A misfit is a sum of squared departures, each in units of what is usual. The bounds come from daily
records in Arizona, California, Spain, the Netherlands and Brazil, and are somewhat widened.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from etmap.arrays import Array
from etmap.proposals.samples import Excerpt
from etmap.variables import KNOT, MILE_AN_HOUR, STATION_COLUMNS, TEMPERATURE, Unit

Bounds = tuple[float, float]

FITS = 6.0  # the most misfit with which a column is taken for something
CLOSE = 1.0  # misfits that differ by less than this decide nothing
_ANY: Bounds = (-np.inf, np.inf)
_IMPOSSIBLE_SHARE = 0.03
_NEARLY_ALL_DAY = 0.88  # of the day's length, as the sun shines on a cloudless day
_COUNTED_SPEEDS = (MILE_AN_HOUR, KNOT)
_FEWEST_SPEEDS = 8  # different ones, to show such steps
_PAIRS_TRIED = 60
_PAIR_COLUMNS = 3  # apart, as with a mean and two times of day between them
_USUAL_RANGE: Bounds = (4, 20)  # °C from minimum to maximum, where the place is not known


@dataclass(frozen=True)
class Shape:
    """What is usual for one kind of weather, in etmap's unit.

    Attributes
    ----------
    spread
        How far a month's mean lies from the climate's: in °C, or else as the log of their ratio.
    anywhere
        The mean of a record, for a place that is not known.
    change
        The mean change from one day to the next: in °C, or else as a share of the mean.
    with_range
        How that change correlates with the change in the daily range of temperature.
    zeros
        The share of days with 0.
    bound_by, clearest
        What the sun allows (`ra` or `daylight`), and the share of it on the clearest days.
    units
        Those in which it may stand under an unknown header, each with a misfit for its rarity.
    """

    spread: float
    anywhere: Bounds
    units: Mapping[str, float]
    change: Bounds = _ANY
    with_range: Bounds = _ANY
    zeros: Bounds = (0, 0.02)
    bound_by: str = ""
    clearest: Bounds = _ANY


_DEGREES = {"°C": 0.0, "°F": 0.5, "K": 0.5, "0.1 °C": 1.0}
_SPEEDS = {"m/s": 0.0, "km/h": 0.7, "km/day": 0.3, "knots": 1.8, "mph": 2.0}
# fmt: off
SHAPES = {
    "tmax": Shape(3.0, (0, 45), _DEGREES, (0.4, 5), zeros=(0, 0.1)),
    "tmin": Shape(3.0, (-15, 30), _DEGREES, (0.4, 5), zeros=(0, 0.1)),
    "tmean": Shape(3.0, (-8, 36), _DEGREES, (0.3, 4), zeros=(0, 0.1)),
    "tdew": Shape(4.0, (-15, 26), _DEGREES, (0.4, 5), (-0.8, 0.2), zeros=(0, 0.1)),
    "rh": Shape(0.22, (30, 92), {"%": 0.0, "fraction": 1.0}, (0.02, 0.3), (-0.8, 0.1)),
    "rh_max": Shape(0.2, (55, 100), {"%": 1.5}, (0.0, 0.25), (-0.6, 0.6)),
    "rh_min": Shape(0.3, (10, 70), {"%": 1.5}, (0.04, 0.45), (-0.9, 0.0)),
    "ea": Shape(0.22, (0.4, 3.4), {"hPa": 1.0, "kPa": 1.5}, (0.03, 0.25), (-0.7, 0.1)),
    "wind": Shape(0.55, (0.8, 5), _SPEEDS, (0.12, 0.7), (-0.7, 0.15), zeros=(0, 0.15)),
    "sunshine": Shape(0.25, (2, 12), {"h/day": 0.0, "h/month": 0.0}, (0.06, 1.0),
                      (0.15, 0.9), (0, 0.45), "daylight", (0.68, 1.0)),
    "rs": Shape(0.16, (5, 30), {"MJ/m²/day": 0.0, "W/m²": 0.0, "kWh/m²/day": 1.0,
                                "langley/day": 1.0, "J/cm²/day": 1.0, "J/m²/day": 1.0,
                                "kW/m²": 1.0},
                (0.03, 0.55), (0.15, 0.9), (0, 0.02), "ra", (0.58, 0.82)),
    "rain": Shape(0.9, (0, 12), {"mm/day": 1.0, "in/day": 3.0}, (0.9, 2.1), (-0.6, 0.2),
                  zeros=(0.15, 1)),
    "evaporation": Shape(0.3, (1, 12), {"mm/day": 1.1, "mm/month": 1.1}, (0.05, 0.4), (-0.3, 0.7)),
    "cloud": Shape(0.45, (0.1, 0.9), {"oktas": 2.0, "%": 2.5}, (0.15, 1.3), (-0.9, -0.2), (0, 0.6)),
}
# fmt: on
# Known only so that they are not taken for something else. A dew point is too like a night's
# minimum, and evaporation too like ET0, for the values to tell.
LOOKALIKES = ("tmean", "tdew", "ea", "evaporation", "cloud")
_ALIKE = {"u2": "wind", "et0": "evaporation"}
_CLOUD = (Unit("oktas", scale=1 / 8), Unit("%", scale=0.01))
_SMALLEST = {"rain": 0.3, "sunshine": 0.6, "cloud": 0.1}  # keeps a ratio of small values in bounds
_ZEROS_IN_READINGS = {"rs": (0.2, 0.7), "sunshine": (0.3, 0.9), "rain": (0.6, 1), "wind": (0, 0.5)}


class Fit(NamedTuple):
    """How well a column fits a variable in one unit."""

    misfit: float
    unit: Unit


def shape_name(variable: str) -> str | None:
    """The shape that a variable has, if one is known."""
    name = _ALIKE.get(variable, variable)
    return name if name in SHAPES else None


def unit_fits(
    sample: Excerpt, position: int, name: str, units: Iterable[Unit], daily_range: Array | None
) -> list[Fit]:
    """A column's fit in each of some units, the best first. A rare unit fits a little worse."""
    rarity = SHAPES[name].units
    fits = [
        Fit(_misfit(sample, position, name, unit, daily_range) + rarity.get(unit.name, 2.0), unit)
        for unit in units
    ]
    return sorted(fits, key=lambda fit: fit.misfit)


def units_of(name: str) -> tuple[Unit, ...]:
    """All the units that a shape's values may be in."""
    if name == "cloud":
        return _CLOUD
    return STATION_COLUMNS["et0" if name == "evaporation" else name].units


def common_units(name: str) -> list[Unit]:
    """The units that are tried where no header says what a column is."""
    return [unit for unit in units_of(name) if unit.name in SHAPES[name].units]


class Extremes(NamedTuple):
    """The columns of the maximum and the minimum temperature."""

    misfit: float
    high: int
    low: int
    units: tuple[Unit, Unit]

    def daily_range(self, sample: Excerpt) -> Array:
        """In °C."""
        high = converted(sample, self.high, "tmax", self.units[0])
        return high - converted(sample, self.low, "tmin", self.units[1])


def best_extremes(
    sample: Excerpt, pairs: Sequence[tuple[int, int]], stated: Mapping[int, Unit]
) -> Extremes | None:
    """The pair of columns that fits best. Those with no `stated` unit share one."""

    @cache
    def alone(position: int, name: str, unit: Unit) -> float:
        return unit_fits(sample, position, name, [unit], None)[0].misfit

    likely = []
    for (high, low), unit in product(pairs, TEMPERATURE):
        units = stated.get(high, unit), stated.get(low, unit)
        misfit = (alone(high, "tmax", units[0]) + alone(low, "tmin", units[1])) / 2
        if high != low and np.isfinite(misfit):
            likely.append(Extremes(misfit, high, low, units))
    likely.sort(key=lambda pair: pair.misfit)
    fits = [
        pair._replace(misfit=pair.misfit + _pair_misfit(sample, pair))
        for pair in likely[:_PAIRS_TRIED]
    ]
    return min(fits, key=lambda pair: pair.misfit, default=None)


def _pair_misfit(sample: Excerpt, pair: Extremes) -> float:
    """The two stand near each other in a table, and rise and fall together."""
    misfit = _range_misfit(sample, pair.daily_range(sample))
    if abs(pair.high - pair.low) > _PAIR_COLUMNS:
        misfit += CLOSE
    return misfit + _tie_misfit(sample.columns[pair.high], sample.columns[pair.low], (0.2, 1))


def _range_misfit(sample: Excerpt, apart: Array) -> float:
    """How unusual a daily range of temperature is."""
    known = ~np.isnan(apart)
    if not known.any() or np.mean(apart[known] <= 0) > _IMPOSSIBLE_SHARE:
        return np.inf
    usual = _USUAL_RANGE
    if sample.usual:
        normal = float(np.mean((sample.usual["tmax"] - sample.usual["tmin"])[known]))
        usual = (normal, normal)
    return _beyond(float(np.log(np.mean(apart[known]))), (np.log(usual[0]), np.log(usual[1])), 0.25)


def assigned(
    sample: Excerpt, choices: Mapping[int, Mapping[str, Sequence[Unit]]], daily_range: Array | None
) -> tuple[dict[int, str], dict[int, str]]:
    """The variable that fits each column: where that is clear, and where another fits too.

    `choices` has the variables that each column may be, with the units to try.
    """
    names = sorted({name for allowed in choices.values() for name in allowed} - {*LOOKALIKES})
    # Each column has a further slot of its own, for a lookalike or for nothing at all.
    misfits = np.full((len(choices), len(names) + len(choices)), 10 * FITS)
    for row, (position, allowed) in enumerate(choices.items()):
        values = sample.columns[position]
        misfits[row, len(names) + row] = 0 if _is_no_weather(values) else FITS
        for name, units in allowed.items():
            if name == "wind" and len(allowed) > 1 and _may_be_directions(values):
                continue
            slot = names.index(name) if name in names else len(names) + row
            best = unit_fits(sample, position, name, units, daily_range)[0].misfit
            misfits[row, slot] = min(misfits[row, slot], best)
    as_variable = misfits[:, : len(names)].min(axis=1, initial=np.inf)
    if (as_variable > misfits[:, len(names) :].diagonal() + CLOSE).all():
        return {}, {}
    from scipy.optimize import linear_sum_assignment

    rows, slots = linear_sum_assignment(misfits)
    least, clear, doubtful = misfits[rows, slots].sum(), {}, {}
    for position, row, slot in zip(choices, rows, slots, strict=True):
        otherwise = misfits.copy()
        otherwise[row, slot] = 10 * FITS
        other_slots = linear_sum_assignment(otherwise)[1]
        if otherwise[rows, other_slots].sum() > least + CLOSE:
            if slot < len(names):
                clear[position] = names[slot]
        elif min(slot, other_slots[row]) < len(names) and np.ptp(sample.written[position]):
            doubtful[position] = names[slot if slot < len(names) else other_slots[row]]
    return clear, doubtful


def _is_no_weather(values: Array) -> bool:
    """Whether a column is a constant or the air's pressure."""
    low, high = np.nanmin(values), np.nanmax(values)
    return bool(low == high != 0 or (500 < low <= high < 1090 and high < 1.08 * low))


def _may_be_directions(values: Array) -> bool:
    """Degrees from north look much like a day's run of wind in km."""
    return bool(np.nanmin(values) >= 0 and 280 < np.nanmax(values) <= 360)


def converted(sample: Excerpt, position: int, name: str, unit: Unit) -> Array:
    """A column in etmap's unit."""
    values = (sample.columns[position] + unit.offset) * unit.scale
    is_total = unit.is_amount or (name == "rain" and bool(unit.amounts))
    if unit.per == "daylight":
        return values * sample.usual.get("daylight", 12)
    if unit.per == "month" or (is_total and name == "rain" and sample.step == "monthly"):
        return values / sample.month_days
    if sample.step == "hourly" and unit.amounts:
        return values * sample.readings
    return values


def _misfit(
    sample: Excerpt, position: int, name: str, unit: Unit, daily_range: Array | None
) -> float:
    if name == "wind" and unit.amounts and sample.step == "hourly":
        return np.inf  # each hour's run is its speed
    values, shape = converted(sample, position, name, unit), SHAPES[name]
    known = ~np.isnan(values)
    low, high = _limits(sample, name)
    is_impossible = (values < low) | (values > high)
    if not known.any() or is_impossible.sum() > _IMPOSSIBLE_SHARE * known.sum():
        return np.inf
    values, known = np.where(is_impossible, np.nan, values), known & ~is_impossible
    misfit = level_misfit(sample, name, values)
    if sample.step == "monthly":
        return misfit
    zeros = _ZEROS_IN_READINGS.get(name, shape.zeros) if sample.step == "hourly" else shape.zeros
    misfit += _beyond(np.mean(sample.written[position] == 0), zeros, 0.05)
    if name == "wind" and _are_converted_counts(sample.written[position], unit):
        misfit -= FITS
    if shape.bound_by in sample.usual:
        share = values / np.maximum(sample.usual[shape.bound_by], 0.1)
        misfit += _beyond(np.quantile(share[known], 0.95), shape.clearest, 0.05)
        if name == "sunshine" and _NEARLY_ALL_DAY < share[known].max() <= 1:
            misfit -= CLOSE  # nothing else has a reason to stop just short of the day's length
    if name == "tmean" and position in sample.ranges:
        misfit += _range_misfit(sample, sample.ranges[position] * unit.scale)
    return misfit + _change_misfit(name, values, daily_range)


def _are_converted_counts(written: Array, unit: Unit) -> bool:
    """Many anemometers count whole miles an hour or knots, whose steps show in a metric unit."""
    levels = np.unique(written)
    if unit.name not in ("m/s", "km/h") or len(levels) < _FEWEST_SPEEDS:
        return False
    rounding = 0.06 if (levels % 1).any() else 0.5
    for speed in _COUNTED_SPEEDS:
        step = speed / unit.scale
        counts = np.round(levels / step)
        misses = np.abs(levels - counts * step)
        # Any number is near a step that is no wider than its rounding.
        if step > 3 * rounding and misses.max() < rounding:
            return True
    return False


def _limits(sample: Excerpt, name: str) -> tuple[float, Array | float]:
    if name == "cloud":
        return 0, 1
    low, high = STATION_COLUMNS["et0" if name == "evaporation" else name].limits
    if SHAPES[name].bound_by in sample.usual:
        return low, sample.usual[SHAPES[name].bound_by] + 0.5
    return low, high


def level_misfit(sample: Excerpt, name: str, values: Array) -> float:
    """How far the months' means lie from the climate's."""
    shape, known = SHAPES[name], ~np.isnan(values)

    def scaled(level: Array | float) -> Array:
        if shape.units is _DEGREES:
            return np.asarray(level)
        return np.asarray(np.log(np.maximum(level, 0) + _SMALLEST.get(name, 0.01)))

    usual = sample.usual.get(name)
    if usual is None or np.isnan(usual).any():
        low, high = map(float, map(scaled, shape.anywhere))
        return _beyond(float(scaled(float(values[known].mean()))), (low, high), shape.spread)
    month = sample.month[known]
    rows = np.bincount(month)
    given, normal = (np.bincount(month, each[known])[rows > 0] for each in (values, usual))
    apart = scaled(given / rows[rows > 0]) - scaled(normal / rows[rows > 0])
    level = np.average(apart, weights=rows[rows > 0])
    # A place may differ from the climate in its level, but far less in the course of its seasons.
    seasons = 3 * np.average((apart - level) ** 2, weights=rows[rows > 0])
    return float(level**2 + seasons) / shape.spread**2


def _change_misfit(name: str, values: Array, daily_range: Array | None) -> float:
    """How unusual the changes from day to day are, alone and beside those of the daily range."""
    shape, changes = SHAPES[name], np.diff(values)
    known = ~np.isnan(changes)
    if known.sum() < 5 or (name == "rain" and not changes[known].any()):
        return 0.0
    change = float(np.abs(changes[known]).mean())
    if shape.units is not _DEGREES:
        change /= max(float(np.nanmean(values)), 1e-9)
    low, high = np.log(np.add(shape.change, 1e-3))
    misfit = _beyond(float(np.log(change + 1e-3)), (low, high), 0.3)
    if daily_range is not None:
        misfit += _tie_misfit(changes, np.diff(daily_range), shape.with_range)
    return misfit


def _tie_misfit(one: Array, other: Array, usual: Bounds) -> float:
    """How unusual the correlation of two series is, allowing for chance."""
    pairs = np.array([one, other])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    if pairs.shape[1] < 5 or not pairs.std(axis=1).all():
        return 0.0
    return _beyond(np.corrcoef(pairs)[0, 1], usual, 0.08 + 1 / np.sqrt(pairs.shape[1]))


def _beyond(value: float, bounds: Bounds, step: float) -> float:
    """The square of how many steps a value lies outside its bounds."""
    return float(max(bounds[0] - value, value - bounds[1], 0) / step) ** 2
