"""Impossible values: a few are set aside, and a column full of them stops the run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, Question
from etmap.messages import option, options_text
from etmap.tables.names import ColumnReading
from etmap.tables.spelling import squashed
from etmap.variables import TEMPERATURE, Unit, Variable

# A wrong unit may spoil only part of a column: read as °C, a winter in °F looks like a summer.
SUSPICIOUS_SHARE = 0.2
_MILD = 18  # °C
_Values = NDArray[Any] | float


@dataclass(frozen=True)
class Bounded:
    """A column in canonical units, with the least and most that each of its values can be."""

    values: NDArray[np.float64]
    low: _Values
    high: _Values
    month_days: _Values = np.nan  # NaN where a row is not a month
    daylight: _Values = np.nan

    @property
    def impossible(self) -> NDArray[np.bool_]:
        """Which values are out of bounds."""
        return (self.values < self.low) | (self.values > self.high)

    def part(self, rows: Any) -> "Bounded":
        """The same for some of the rows."""
        bounds = (self.low, self.high, self.month_days, self.daylight)
        return Bounded(
            self.values[rows],
            *(np.broadcast_to(bound, self.values.shape)[rows] for bound in bounds),
        )

    def as_written(self, unit: Unit) -> NDArray[np.float64]:
        """The numbers in the file, which was read in a unit."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.values / self._factor(unit) - unit.offset

    def reread(self, assumed: Unit, units: Iterable[Unit]) -> dict[Unit, NDArray[np.float64]]:
        """What the values would be in each of some units, in place of the one that was assumed."""
        written = self.as_written(assumed)
        return {unit: (written + unit.offset) * self._factor(unit) for unit in units}

    def could_be(self, values: NDArray[np.float64]) -> bool:
        """Whether other values for the same rows are nearly all within the bounds."""
        inside = (values >= self.low) & (values <= self.high)
        if np.mean(inside[~np.isnan(self.values)]) < 0.95:
            return False
        # Dividing by a thousand makes anything fit, but leaves nothing like weather.
        level = np.nanmedian(values) / np.nanmedian(self.high)
        return bool(np.min(self.low) < -10 or level > 0.01)

    def _factor(self, unit: Unit) -> _Values:
        """What a value in a unit is multiplied by, after its offset."""
        if unit.per == "month":
            return unit.scale / self.month_days
        return unit.scale * (self.daylight if unit.per == "daylight" else 1)


def set_aside(
    code: str, problem: str, *, count: int, strict: bool, remedy: str = "", subject: str = ""
) -> Finding:
    """Report values that are dropped, by the first of them. Under `--strict`, stop instead."""
    remedy = f" {remedy}" if remedy else ""
    if strict:
        more = f" There are {count - 1:,} more like it." if count > 1 else ""
        raise InputError(
            f"{problem}.{remedy}{more} Correct it, or drop {option('strict')} to set it aside."
        )
    more = f", with {count - 1:,} more like it" if count > 1 else ""
    return Finding(code, f"{problem}.{remedy} Set aside as missing{more}.", subject=subject)


def wrong_column(
    where: str,
    variable: Variable,
    reading: ColumnReading,
    data: Bounded,
    misfit: Callable[[NDArray[np.float64]], float] | None = None,
) -> Question | None:
    """The question about a column that is in another unit or holds something else, if it is.

    `misfit` scores values in the canonical unit, and is over 1 where they are not plausible.
    """
    impossible, present = data.impossible, int(np.count_nonzero(~np.isnan(data.values)))
    count = int(impossible.sum())
    if count <= SUSPICIOUS_SHARE * present:
        return None
    unit = next((unit for unit in variable.units if unit.name == reading.unit), Unit(""))
    others = data.reread(unit, (other for other in variable.units if other is not unit))
    likely = [other for other, values in others.items() if data.could_be(values)]
    if reading.declared:  # under `ETo (in)`, inches a month come before mm a day
        likely.sort(key=lambda other: other.scale != unit.scale)
    elif variable.units == TEMPERATURE:  # 245 is a mild day in tenths, and a polar one in K
        likely.sort(key=lambda other: abs(np.nanmedian(others[other]) - _MILD))
    if misfit:
        scores = {other: misfit(others[other]) for other in likely}
        likely = sorted((x for x in likely if not scores[x] > 1), key=scores.__getitem__)
    # A broken thermometer does not give numbers that fit °F, so that fit outweighs a declared °C.
    believed = reading.declared and variable.units != TEMPERATURE
    if 2 * count <= present and (believed or not likely or count < 3):
        return None
    share = f"{count:,} of its {present:,} values" if present > 1 else "its value"
    problem = (
        f"{where}: column {reading.header!r} cannot be {variable.meaning} in {reading.unit}: "
        f"{share} would be impossible, such as {data.as_written(unit)[impossible][0]:.6g}."
    )
    if not likely:
        without = {"column": {variable.name: "none"}}
        return Question(
            problem,
            f"Is it another variable, or a code for missing values ({option('missing', 'CODE')})? "
            f"To go on without it, add {options_text(without)}.",
            [] if variable.name in ("tmax", "tmin") else [without],
        )
    names = " or ".join(other.name for other in likely[:2])
    answers = [unit_answer(reading, other.name) for other in likely[:2]]
    return Question(problem, f"Is it in {names}? Then add {options_text(answers[0])}.", answers)


def unit_answer(reading: ColumnReading, unit: str) -> dict[str, Any]:
    """The option that gives a column a unit, in characters that any keyboard has."""
    overrules = reading.declared and squashed(reading.header) != squashed(reading.variable)
    # In winter only tmax gives °F away, and tmin must not stay behind in °C.
    name = "temperature" if reading.variable in ("tmax", "tmin") else reading.variable
    typed = unit.replace("°", "").replace("²", "2")
    return {"unit": {reading.header if overrules else name: typed}}
