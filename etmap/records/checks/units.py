"""Wrong units that leave every single value possible, and show only in the whole column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from etmap.arrays import Array, Indices, Mask, Values
from etmap.errors import Finding, InputError, Question
from etmap.messages import option, options_text
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.physics.radiation import daylight_hours
from etmap.records.checks import named
from etmap.records.checks.climates import StationClimates, doubt
from etmap.records.rows import DAILY, Rows
from etmap.tables.bounds import Bounded, unit_answer
from etmap.tables.names import ColumnReading
from etmap.tables.spelling import squashed
from etmap.variables import STATION_COLUMNS
from etmap.weather.levels import MONTH_DAYS
from etmap.weather.measures import TEMPERATURES, possible_range

BOUND_BY_THE_SUN = ("rs", "sunshine")
_TEMPERATURES = (*TEMPERATURES, "tmean")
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
    """One table's column, or one station's part of it, beside the climate of each of its rows."""

    rows: Rows
    part: slice | Indices
    name: str  # in the rows, where any wind is `u2`
    table: str
    reading: ColumnReading
    data: Bounded
    usual: Array

    def misfit(self, values: Array) -> float:
        """How far some values for these rows are from the climate. Over 1 is not plausible."""
        # Units that fit about as well tie, so that the glossary's order puts the commoner first.
        return float(np.maximum(abs(self._side(values)), _TIE))

    def question(self) -> Question | None:
        """What to ask about a column that is not plausible in its unit, but is in another."""
        reading, values = self.reading, self.data.values
        variable = STATION_COLUMNS[reading.variable]
        # The question about tmax covers tmin.
        if self.name == "tmin" or (reading.declared and reading.unit == variable.unit):
            return None
        where = f"{self.table}: column {reading.header!r}"
        if self._may_be_hours():
            return Question(
                f"{where} never passes 24, so it may be hours.",
                f"If it is relative humidity, add {option('unit', {'rh': '%'})}; if not, "
                f"{option('column', {'rh': 'none'})}.",
                [{"column": {"rh": "none"}}],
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
            return Question(
                problem,
                f"If it is in {variable.unit}, write that in its header, as "
                f"'{variable.name} ({variable.unit})': {option('unit')} applies to every file "
                "whose header has no unit.",
            )
        answers = [unit_answer(reading, unit) for unit in likely[:2]]
        return Question(
            problem,
            f"Is it in {' or '.join(likely[:2])}? Then add {options_text(answers[0])}; if not, "
            f"{options_text(unit_answer(reading, reading.unit))}.",
            answers,
        )

    def other_unit(self) -> str | None:
        """The unit that would explain a level far from the climate, if none is stated."""
        side = self._side(self.data.values)
        if self.reading.declared or not abs(side) > 1 or not self._tells(side):
            return None
        return next(iter(self._likely_units()), None)

    def set_aside(self, question: Question | None) -> list[Finding]:
        """Blank the column until a question about it is answered, unless its unit is declared."""
        if not question or self.reading.declared:
            return []
        self.rows.blank(self.name, self.rows["source"] == self.rows["source"][self.part][0])
        return [Finding("unit", f"{question} Until then it is set aside.", subject=self.table)]

    def _side(self, values: Array) -> float:
        """The misfit, negative for values that are too low, and NaN if nothing is expected."""
        known = ~np.isnan(values + self.usual)
        if self.name != "rain":
            known &= self.data.values != 0  # which may stand for missing
        if not known.any():
            return np.nan
        values, usual = values[known], self.usual[known]
        if self.name in _TEMPERATURES:
            apart = values - usual
            return float(np.copysign(np.median(np.abs(apart)), np.median(apart))) / FAR_DEGREES
        below, above, offset = _FAR[self.name]
        if self.name == "rain":  # most days have none, so their median says nothing
            level, normal = float(np.mean(values)), float(np.mean(usual))
        else:
            level, normal = float(np.median(values)), float(np.median(usual))
        ratio = (max(level, 0) + offset) / (normal + offset)
        return float(np.log(ratio) / np.log(above if ratio > 1 else below))

    def _tells(self, side: float) -> bool:
        """Whether there is enough of the column to rule out unusual weather."""
        known = ~np.isnan(self.data.values)
        values, daily = self.data.values[known], self.rows["step"][self.part][known] == DAILY
        if self.name in _TEMPERATURES and values.max() > 38 and side > 0:
            return True
        if self._may_be_a_design(known, side):
            return False
        return bool(np.where(daily, 1, MONTH_DAYS).sum() >= _FEWEST_DAYS.get(self.name, 14))

    def _may_be_a_design(self, known: Mask, side: float) -> bool:
        """Figures that are assumed for a trial or a design need not be those of the place."""
        if self.name not in (*_TEMPERATURES, "u2", "et0", "rain") or self.reading.declared:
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
        assumed = next(unit for unit in units if unit.name == self.reading.unit)
        if self.reading.declared:
            units = units[:1]  # etmap's own
        elif self.name in _TEMPERATURES:
            units = units[:2]  # °C and °F; any other would have made the values impossible
        if self.name == "rain":  # whose tenths are always those of the row's own period
            units = tuple(u if "/" in u.name else replace(u, per=assumed.per) for u in units)
        converted = self.data.reread(assumed, units)
        scores = {unit: self.misfit(values) for unit, values in converted.items()}
        likely = (u for u in units if scores[u] < _CLEARLY and self._mends(converted[u]))
        return [u.name for u in sorted(likely, key=lambda u: (scores[u], u.per != assumed.per))]

    def _mends(self, values: Array) -> bool:
        """Whether most rows come nearer the climate. If a unit changed half way, half would not."""
        known = (values > 0) & (self.usual > 0)
        if self.name in (*_TEMPERATURES, "rain") or not known.any():
            return True
        before, after = (each[known] / self.usual[known] for each in (self.data.values, values))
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


def bounded(rows: Rows, name: str, climate: StationClimates) -> Bounded:
    """A variable's values, with the least and the most that each can be."""
    lat: Values = np.nan
    day: Values = np.nan
    if name in BOUND_BY_THE_SUN:
        lat, day = climate.lat[rows["station"]], rows.day_of_year()
    low, high = possible_range(name, lat=lat, day=day, is_day=rows["step"] == DAILY)
    periods = {unit.per for unit in STATION_COLUMNS[name].units}
    month_days = rows.month_days() if "month" in periods else np.nan
    daylight = daylight_hours(lat=lat, day=day) if "daylight" in periods else np.nan
    return Bounded(rows[name], low, high, month_days, daylight)


def columns_of(
    rows: Rows, name: str, data: Bounded, climate: StationClimates
) -> Iterator[PlacedColumn]:
    """A variable's column in each table. The rows must still be in the order of their tables."""
    usual = _usual(rows, name, climate)
    edges = np.searchsorted(rows["source"], np.arange(len(rows.tables) + 1))
    for table, start, end in zip(rows.tables, edges, edges[1:], strict=False):
        if name in table.columns and end > start:
            part = slice(start, end)
            yield PlacedColumn(
                rows, part, name, table.name, table.columns[name], data.part(part), usual[part]
            )


def _units_at_stations(
    rows: Rows, name: str, stations: Mask, climate: StationClimates
) -> dict[int, str]:
    """Ask about the stations that another unit would bring near their climate.

    Wind headed `u2` is believed, and rain stops no run, because a wind corridor and a rain shadow
    look just like another unit. For these, the units are returned by each station's position in
    `sites`. The rows must be sorted.
    """
    units: dict[int, str] = {}
    sources = [
        source
        for source, table in enumerate(rows.tables)
        if name in table.columns and not table.columns[name].declared
    ]
    if not sources or not stations.any():
        return units
    data, usual = bounded(rows, name, climate), _usual(rows, name, climate)
    for station in np.flatnonzero(stations).tolist():
        at = np.arange(*np.searchsorted(rows["station"], [station, station + 1]))
        for source in np.intersect1d(rows["source"][at], sources):
            table, part = rows.tables[source], at[rows["source"][at] == source]
            reading = table.columns[name]
            column = PlacedColumn(
                rows, part, name, table.name, reading, data.part(part), usual[part]
            )
            unit = column.other_unit()
            if unit is None:
                continue
            if name != "rain" and squashed(reading.header) != "u2":
                raise InputError(
                    f"{table.name}: column {reading.header!r} is far from the climate at "
                    f"{rows.label(station)}. Is it in {unit} there? Then move that station to a "
                    f"file of its own, with the header '{reading.variable} ({unit})'; if not, add "
                    f"{options_text(unit_answer(reading, reading.unit))}."
                )
            units[station] = unit
    return units


def unusual_levels(rows: Rows, climate: StationClimates) -> list[Finding]:
    """Name the stations that are far from the climate, or ask if it may be by their unit."""
    far, findings = climate.compare(rows)
    for name, stations in far.items():
        units = _units_at_stations(rows, name, stations, climate)
        listed = named(rows.sites, stations)
        for at, unit in units.items():
            listed[rows.sites.index[at]] += f" (is it in {unit}?)"
        before = f"The {name} is far from the world climate's at "
        findings += doubt("unusual-level", before, listed)
    return findings


def _usual(rows: Rows, name: str, climate: StationClimates) -> Array:
    """The climate's value for each row, or NaN for a variable whose unit it cannot tell."""
    if name in _FAR or name in _TEMPERATURES:
        return np.asarray(climate.normals[name][rows["month"] - 1, rows["station"]])
    return np.full(len(rows), np.nan)
