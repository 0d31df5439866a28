"""Which unit is proposed for a column whose variable is settled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from etmap.arrays import Array
from etmap.proposals import shapes
from etmap.proposals.samples import Excerpt
from etmap.proposals.shapes import FITS, Fit
from etmap.tables.names import Column
from etmap.variables import TEMPERATURE, Unit

_SYSTEM_BONUS = 3  # of misfit, for a unit that goes with that of the temperatures
# Units that tend to come with each unit of temperature.
_SAME_SYSTEM = {
    "°F": ("in/day", "mph", "miles/day", "langley/day"),
    "0.1 °C": ("0.1 mm", "0.1 m/s", "0.1 h"),
    "K": ("m/day", "J/m²/day"),
}


@dataclass(frozen=True)
class UnitJudge:
    """Ranks the units of a table's columns.

    Attributes
    ----------
    degrees
        The unit of the table's temperatures, if that is settled.
    daily_range
        Of the temperature, in °C.
    no_default_units
        Whether the table's layout comes in several systems of units.
    """

    sample: Excerpt
    degrees: Unit | None
    daily_range: Array | None
    no_default_units: bool

    def fits(self, column: Column) -> list[Fit]:
        """A column's fit in its stated unit or else in each likely one, best first."""
        name, variable = shapes.shape_name(column.variable.name), column.variable
        if name is None or column.position not in self.sample.columns:
            return [Fit(np.inf, column.unit or variable.units[0])]
        favoured = _SAME_SYSTEM.get(self.degrees.name, ()) if self.degrees else ()
        if column.unit:
            units = [column.unit]
        elif variable.units == TEMPERATURE and self.degrees:
            units = [self.degrees]  # one unit for all temperatures
        elif column.note:  # it has some unit, which may well be a rare one
            units = list(variable.units)
        else:
            units = shapes.common_units(name)
            units += [x for x in variable.units if x.name in favoured and x not in units]
        plain = shapes.unit_fits(self.sample, column.position, name, units, self.daily_range)
        fits = [
            Fit(misfit - _SYSTEM_BONUS if unit.name in favoured else misfit, unit)
            for misfit, unit in plain
        ]
        return sorted(fits, key=lambda fit: fit.misfit)

    def proposed(self, column: Column, *, is_named: bool) -> list[Fit]:
        """The units to propose. A named column keeps its usual one, unless that is far out."""
        fits = self.fits(column)
        usual = next((fit for fit in fits if fit.unit == column.variable.units[0]), None)
        if usual and is_named and not self.is_needed(column):
            is_far = usual.misfit > 2 * FITS and fits[0].misfit < FITS / 2
            if not (is_far or np.isinf(usual.misfit)):
                fits = [usual]
        return [fit for fit in fits if fit.misfit < 3 * FITS]

    def shared(self, columns: Sequence[Column]) -> list[Fit]:
        """The units to propose for one instrument's readings at several hours."""
        if len(columns) < 2:
            return []
        misfits: dict[Unit, list[float]] = {}
        for column in columns:
            for misfit, unit in self.fits(column):
                misfits.setdefault(unit, []).append(misfit)
        fits = [Fit(float(np.mean(each)), unit) for unit, each in misfits.items()]
        return sorted((fit for fit in fits if fit.misfit < 3 * FITS), key=lambda fit: fit.misfit)

    def is_needed(self, column: Column) -> bool:
        """Whether reading would not take etmap's own unit for granted."""
        name = column.variable.name
        if column.variable.needs_unit or column.note or column.rival_units:
            return True
        if self.no_default_units:
            return column.variable.unit != "%"
        if name == "rain":
            return self.degrees is not None and self.degrees.name != "°C"
        return name == "rs" and self.sample.step == "hourly"

    def typed(self, unit: Unit, name: str) -> str:
        """A unit in characters that any keyboard has, and that no shell minds."""
        text = unit.name
        if unit.amounts and (name == "rain" or self.sample.step == "hourly"):
            text = unit.amounts.partition(",")[0]
        return text.replace("°", "").replace("²", "2").replace("%", "percent").replace(" ", "")
