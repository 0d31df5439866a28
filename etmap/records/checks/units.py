"""Wrong units that leave every single value possible, and show only in the whole column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from etmap.arrays import Array, Mask
from etmap.errors import Finding
from etmap.messages import option
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.records.checks.climates import StationClimates
from etmap.records.rows import DAILY, Rows
from etmap.tables.bounds import Bounded, unit_option
from etmap.tables.headers import ColumnReading
from etmap.tables.spelling import squashed
from etmap.variables import STATION_COLUMNS
from etmap.weather.levels import MONTH_DAYS
from etmap.weather.measures import TEMPERATURES

FAR_DEGREES = 18.0  # from the climate, on average
# The factors below and above the climate that no true column reaches, and an offset that keeps
# small values from counting.
_FAR = {
    "ea": (7.5, 4.0, 0.01),
    "u2": (8.0, 2.5, 0.1),
    "rs": (2.4, 2.4, 0.3),
    "sunshine": (3.5, 2.5, 0.6),
    "et0": (4.0, 4.0, 0.1),
    "rain": (7.0, 6.0, 0.05),
}
_FEWEST_DAYS = {"rain": 180, "et0": 3}  # for a column to tell, if not 14
_TIE = 0.35
_CLEARLY = 0.5  # the misfit under which another unit explains a column


@dataclass(frozen=True)
class PlacedColumn:
    """One table's column, beside the climate of each of its rows."""

    rows: Rows
    part: slice
    name: str  # in the rows, where any wind is `u2`
    table: str
    reading: ColumnReading
    data: Bounded
    usual: Array

    def misfit(self, values: Array) -> float:
        """How far some values for these rows are from the climate. Over 1 is not plausible."""
        # Units that fit about as well tie, so that the glossary's order puts the commoner first.
        return float(np.maximum(abs(self._side(values)), _TIE))

    def question(self) -> str | None:
        """What to ask about a column that is not plausible in its unit, but is in another."""
        reading, values = self.reading, self.data.values
        variable = STATION_COLUMNS[reading.variable]
        # The question about tmax covers tmin.
        if self.name == "tmin" or (reading.declared and reading.unit == variable.unit):
            return None
        where = f"{self.table}: column {reading.header!r}"
        if self._may_be_hours():
            return (
                f"{where} never passes 24, so it may be hours. If it is relative humidity, add "
                f"{option('unit', {'rh': '%'})}; if not, {option('column', {'rh': 'none'})}."
            )
        side = self._side(values)
        is_far = abs(side) > 1
        likely = self._likely_units() if is_far else self._monthly_inches()
        if not likely or not self._tells(side):
            return None
        verdict = "too high" if side > 0 else "too low"
        if is_far:
            verdict = f"far {verdict}"
        problem = (
            f"{where} is {verdict} for {variable.meaning} in {reading.unit} at that place and "
            "season."
        )
        if reading.declared:  # which happens when an option meant for one file reaches another
            return (
                f"{problem} If it is in {variable.unit}, write that in its header, as "
                f"'{variable.name} ({variable.unit})': {option('unit')} applies to every file "
                "whose header has no unit."
            )
        return (
            f"{problem} Is it in {' or '.join(likely[:2])}? Then add "
            f"{unit_option(reading, likely[0])}; if not, {unit_option(reading, reading.unit)}."
        )

    def set_aside(self, question: str | None) -> list[Finding]:
        """Blank the column until a question about it is answered, unless its unit is declared."""
        if not question or self.reading.declared:
            return []
        self.rows.blank(self.name, self.rows["source"] == self.rows["source"][self.part.start])
        return [Finding("unit", f"{question} Until then it is set aside.")]

    def _side(self, values: Array) -> float:
        """The misfit, negative for values that are too low, and NaN if nothing is expected."""
        known = ~np.isnan(values + self.usual)
        if self.name != "rain":
            known &= self.data.values != 0  # which may stand for missing
        if not known.any():
            return np.nan
        values, usual = values[known], self.usual[known]
        if self.name in TEMPERATURES:
            apart = values - usual
            return float(np.copysign(np.median(np.abs(apart)), np.median(apart))) / FAR_DEGREES
        below, above, offset = _FAR[self.name]
        if self.name == "rain":  # most days have none, so their median says nothing
            own, normal = float(np.mean(values)), float(np.mean(usual))
        else:
            own, normal = float(np.median(values)), float(np.median(usual))
        ratio = (max(own, 0) + offset) / (normal + offset)
        return float(np.log(ratio) / np.log(above if ratio > 1 else below))

    def _tells(self, side: float) -> bool:
        """Whether there is enough of the column to rule out unusual weather."""
        known = ~np.isnan(self.data.values)
        values, daily = self.data.values[known], self.rows["step"][self.part][known] == DAILY
        if self.name in TEMPERATURES and values.max() > 38 and side > 0:
            return True
        if self._may_be_a_design(known, side):
            return False
        return bool(np.where(daily, 1, MONTH_DAYS).sum() >= _FEWEST_DAYS.get(self.name, 14))

    def _may_be_a_design(self, known: Mask, side: float) -> bool:
        """Figures that are assumed for a trial or a design need not be those of the place."""
        if self.name not in (*TEMPERATURES, "u2", "et0", "rain") or self.reading.declared:
            return False
        values = self.data.values[known]
        station, month, step = (
            self.rows[n][self.part][known] for n in ("station", "month", "step")
        )
        pairs = len(np.unique(station + 1j * values))
        one_figure_each = pairs == len(np.unique(station)) < len(values)
        if one_figure_each and (values % 1 == 0).all() and values.all():
            return True
        peak_months = self.name == "et0" and len(np.unique(month)) < 3 and (step != DAILY).all()
        # A design errs on the safe side: towards more demand, and any rain.
        return bool((side > 0 or self.name == "rain") and (one_figure_each or peak_months))

    def _likely_units(self) -> list[str]:
        """The units that make the column plausible, best first."""
        units = STATION_COLUMNS[self.reading.variable].units
        own = next(unit for unit in units if unit.name == self.reading.unit)
        if self.reading.declared:
            units = units[:1]  # etmap's own
        elif self.name in TEMPERATURES:
            units = units[:2]  # °C and °F; any other would have made the values impossible
        with np.errstate(divide="ignore", invalid="ignore"):
            written = self.data.values / self.data.factor(own) - own.offset
        if self.name == "rain":  # whose tenths are always those of the row's own period
            units = tuple(u if "/" in u.name else replace(u, per=own.per) for u in units)
        converted = {u.name: (written + u.offset) * self.data.factor(u) for u in units}
        scores = {name: self.misfit(values) for name, values in converted.items()}
        likely = (u for u in units if scores[u.name] < _CLEARLY and self._mends(converted[u.name]))
        return [u.name for u in sorted(likely, key=lambda u: (scores[u.name], u.per != own.per))]

    def _mends(self, values: Array) -> bool:
        """Whether most rows come nearer the climate. If a unit changed half way, half would not."""
        known = (values > 0) & (self.usual > 0)
        if self.name in (*TEMPERATURES, "rain") or not known.any():
            return True
        before, after = (own[known] / self.usual[known] for own in (self.data.values, values))
        return bool(np.mean(np.abs(np.log(after)) < np.abs(np.log(before))) > 0.7)

    def _monthly_inches(self) -> list[str]:
        """Inches a month are only a fifth more than mm a day, but long months stand out in them."""
        if self.name != "et0" or self.reading.declared or np.isnan(self.data.month_days).any():
            return []
        known = (self.data.values > 0) & ~np.isnan(self.usual)
        month = self.rows["month"][self.part][known] - 1
        given = np.bincount(month, self.data.values[known], 12)
        usual = np.bincount(month, self.usual[known], 12)
        if not usual.all() or given.sum() < 1.1 * usual.sum():
            return []
        bumps, lengths = _bumps(given / usual), _bumps(DAYS_IN_MONTH)
        slope = bumps @ lengths / (lengths @ lengths)
        error = np.std(bumps - slope * lengths) / np.linalg.norm(lengths)
        return ["in/month"] if max(0.6, 3 * error) < slope < 1.6 else []

    def _may_be_hours(self) -> bool:
        """`Hr` is humidity in Spanish and French, and the hour in English."""
        is_bare = squashed(self.reading.header) == "hr" and not self.reading.declared
        return is_bare and not (self.data.values > 24).any()


def _bumps(months: Array) -> Array:
    """Each month's log ratio to the two beside it, which leaves little of the seasons."""
    level = np.log(months)
    return np.asarray(level - (np.roll(level, 1) + np.roll(level, -1)) / 2)


def columns_of(
    rows: Rows, name: str, data: Bounded, climate: StationClimates
) -> Iterator[PlacedColumn]:
    """A variable's column in each table. The rows must still be in the order of their tables."""
    usual = np.full(len(rows), np.nan)
    if name in _FAR or name in TEMPERATURES:
        usual = climate.normals[name][rows["month"] - 1, rows["station"]]
    edges = np.searchsorted(rows["source"], np.arange(len(rows.tables) + 1))
    for table, start, end in zip(rows.tables, edges, edges[1:], strict=False):
        if name in table.columns and end > start:
            part = slice(start, end)
            yield PlacedColumn(
                rows, part, name, table.name, table.columns[name], data.part(part), usual[part]
            )
