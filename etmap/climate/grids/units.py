"""A grid's unit: from the user or the file, else settled by its values, else asked for."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from etmap.arrays import Array, Indices, mean_known
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.series import AMOUNTS, GridSeries, is_mark
from etmap.climate.world import world_climate
from etmap.errors import Finding, InputError, SettingsError
from etmap.messages import option, percent
from etmap.physics import radiation
from etmap.tables.spelling import find_unit
from etmap.variables import GRID_VARIABLES, Unit
from etmap.weather import dates

# A probe reads one square of cells with this side, and keeps this many cells and dates.
_PATCH, _MOST_CELLS, _MOST_DATES = 128, 400, 24
# By etmap's own unit: those that files with no unit are known to have, the most usual first.
_UNSTATED = {
    "°C": ("°C", "0.1 °C", "K", "0.1 K", "°F", "0.01 °C"),
    "%": ("%", "fraction"),
    "kPa": ("kPa", "hPa", "Pa"),
    "kg/kg": ("kg/kg", "g/kg"),
    "MJ/m²/day": ("MJ/m²/day", "W/m²", "kJ/m²/day", "J/m²/day"),
    "mm/day": ("mm", "mm/s"),
}
# Impossible values that are no sign of a wrong unit: the sea floor, and the supersaturated air
# that climate models have in deep frost.
_TOLERATED = {
    **dict.fromkeys(("rh", "rh_max", "rh_min"), (0, 150)),
    "elevation": (-11_000, 9000),
}
# What a publisher's files are in once a GIS or Earth Engine has dropped their scales.
_UNSCALED = {
    "chelsa": ("0.01 %", "0.1 Pa", "0.001 m/s", "0.1 mm/month", "0.01 mm/month"),
    "terraclimate": ("0.01 m/s", "0.1 W/m²"),
}
# A variable's usual mean, and how many times more or less than that it can well be.
_USUAL = {
    **dict.fromkeys(("rh", "rh_max", "rh_min"), (30.0, 8.0)),
    "specific_humidity": (0.003, 25.0),
    "wind": (2.0, 5.0),
}
_BRIGHTEST_THIRD = 0.3  # of the radiation above the atmosphere: a third of a clear day's, or less
_NEAR_DEGREES = 6.0  # a grid in its right unit is seldom further from the world climate


@dataclass(frozen=True)
class Probe:
    """Some of a series' stored values in the region, by date and cell."""

    series: GridSeries
    which: Indices
    stored: Array
    lon: Array
    lat: Array

    @classmethod
    def take(cls, series: GridSeries, region: Block) -> "Probe | None":
        """From the most central patch that has values, or None if there is none."""
        which = np.arange(len(series.dates))
        if len(which) >= _MOST_DATES:
            # The golden ratio's multiples visit every season, however long the series is.
            which = np.unique((np.arange(_MOST_DATES) * 0.618034 % 1 * len(which)).astype(int))
        # One date finds the land quickly, but it may be a date that the series lacks.
        for dates_tried, patch in product((which[[len(which) // 2]], which), _patches(region)):
            if np.isnan(_known(series, dates_tried, patch)).all():
                continue
            series = series.with_totals_undone(patch)
            stored = _known(series, which, patch).reshape(len(which), -1)
            cells = np.flatnonzero(~np.isnan(stored).all(axis=0))
            cells = cells[:: math.ceil(len(cells) / _MOST_CELLS)]
            lon, lat = (part.ravel()[cells] for part in series.lattice.centres(patch))
            return cls(series, which, stored[:, cells], lon, lat)
        return None

    @property
    def is_brief(self) -> bool:
        """Whether it is of a few days, which may be unlike the climate anywhere."""
        return self.series.step == "daily" and len(self.which) < _MOST_DATES

    def values(self, unit: Unit) -> Array:
        """In etmap's unit, if they are stored in this one."""
        return self.series.converted(self.stored, self.which, unit, lat=self.lat)

    def possible(self, unit: Unit) -> bool:
        """Whether nearly all could be real in this unit."""
        name = self.series.variable
        lowest, highest = _TOLERATED.get(name, GRID_VARIABLES[name].limits)
        highest = self.series.model_ceiling or highest
        values = self.values(unit)[~np.isnan(self.stored)]
        return bool(((values >= lowest) & (values <= highest)).mean() > 0.9)

    def world(self, name: str) -> Array:
        """The bundled climate at the same places and months."""
        months = dates.month_of(self.series.dates[self.which])
        return np.asarray(getattr(self._world, name)[months - 1])

    def times_usual(self, unit: Unit) -> tuple[float, float]:
        """The mean as a multiple of what is usual here, and the multiple that is still likely."""
        variable = self.series.variable
        usual: Array | float
        if variable == "rs":
            day = dates.solar_day(self.series.dates[self.which])[:, None]
            usual = 0.35 * radiation.extraterrestrial_radiation(lat=self.lat, day=day)
            # One day can be very dull, but none is brighter than the top of the atmosphere.
            likely = 2.6 if len(self.which) > 5 or self.series.step != "daily" else 3.0
        elif variable in ("ea", "vpd"):
            usual, likely = self.world("ea"), 3.2 if variable == "ea" else 6.0
        elif variable == "rain":
            usual, likely = self.world("rain") + 0.05, 5.0
        elif variable in _USUAL:
            usual, likely = _USUAL[variable]
        else:
            return 1.0, math.inf
        values = self.values(unit)
        expected = mean_known(np.where(np.isnan(values), np.nan, usual))
        # In polar night nothing can be told, and nothing is lost.
        return float(mean_known(values) / expected) if expected > 1e-3 else 1.0, likely

    @cached_property
    def _world(self) -> object:
        elevation = np.full(len(self.lon), np.nan)  # that of the ground
        return world_climate(lon=self.lon, lat=self.lat, elevation=elevation)


def settle(probes: list[Probe], given: str | None, *, binding: bool) -> tuple[Unit, list[Finding]]:
    """The one unit of some series, such as Tmax and Tmin.

    The user's unit overrules the file's if it is `binding`; if not, it may be meant for stations.
    """
    series = probes[0].series
    variable = GRID_VARIABLES[series.variable]
    stated = _stated(series)
    asked = _spelled(given, series) if given else []
    if given and binding and not asked:
        raise SettingsError(
            f"{option('unit', {variable.name: given})}: unknown unit. "
            f"Choose from {_unit_names(series)}."
        )
    said = asked if asked and binding else stated
    findings: list[Finding] = []
    if not said and series.cubes[0].unit.strip() and series.variable in ("wind", "rain"):
        said, findings = asked, [_in_place_of_unknown(series, asked)]
    units = said or [*_unstated(series), *asked]
    units = [unit for unit in units if all(probe.possible(unit) for probe in probes)]
    if not units:
        unit = None
    elif variable.unit == "°C":
        unit = units[0] if said else _temperature_unit(probes, units)
    else:
        unit, doubts = _likely_unit(probes[0], units, trusted=len(said) == 1)
        findings += doubts
    if unit is None:
        raise InputError(_question(probes[0], said))
    if not asked:
        _require_every_hour(probes[0], unit)
        findings += _part_of_the_rain(probes[0], unit)
    if not said:
        findings += _assumption(series, unit)
    return unit, findings


def _in_place_of_unknown(series: GridSeries, asked: list[Unit]) -> Finding:
    """Values of wind or rain cannot tell a unit from one that is two or three times as large."""
    problem = f"{series} is in {series.cubes[0].unit.strip()!r}, which etmap does not know"
    if not asked:
        raise InputError(
            f"{problem}. Give {option('unit', {series.variable: 'UNIT'})} with one of "
            f"{_unit_names(series)}."
        )
    return Finding("grid-unit", f"{problem}. It is read in the stations' unit, {asked[0].name}.")


def _assumption(series: GridSeries, unit: Unit) -> list[Finding]:
    """What the user should know of a unit that neither they nor the file gave."""
    if unit != _unstated(series)[0]:
        message = f"{series} states no unit that etmap knows. By its values it is in {unit.name}."
        return [Finding("grid-unit", message, level="note")]
    return []


def _temperature_unit(probes: list[Probe], units: list[Unit]) -> Unit | None:
    """Of those that are possible where none is stated. Any but °C must fit the place's climate."""

    def misfit(unit: Unit) -> float:
        """The distance from the world climate, in °C. The range tells 300 K from 300 tenths."""
        gaps = []
        for probe in probes:
            usual = probe.world("tmax" if probe.series.variable == "tmax" else "tmin")
            gaps.append(mean_known(probe.values(unit) - usual))
        return float(np.abs(gaps).mean() + np.ptp(gaps))

    best, *others = sorted(units, key=misfit)
    if units[0].name == "°C":
        clearly_other = misfit(best) < _NEAR_DEGREES < misfit(units[0]) / 2
        return best if clearly_other else units[0]
    # A scenario, or the weather of a few days, is further from the world climate.
    fits = misfit(best) < _NEAR_DEGREES * (3 if probes[0].is_brief else 2)
    return best if fits and all(misfit(unit) > misfit(best) + 2 for unit in others) else None


def _require_every_hour(probe: Probe, unit: Unit) -> None:
    """ERA5's daily sums add up only the hours that were ordered, and do not say which those are."""
    series = probe.series
    if series.cubes[0].name != "ssrd" or series.step != "daily" or series.readings_a_day > 1:
        return
    day = dates.solar_day(series.dates[probe.which])[:, None]
    ra = radiation.extraterrestrial_radiation(lat=probe.lat, day=day)
    clearness = (probe.values(unit) / np.maximum(ra, 1))[(ra > 5) & ~np.isnan(probe.stored)]
    if clearness.size and 0 < clearness.max() < _BRIGHTEST_THIRD:
        raise InputError(
            f"{series}: its brightest day has only {percent(float(clearness.max()))} of the "
            "sunlight above the atmosphere. Is it the sum of every third or sixth hour? Then "
            "download it and the rain again, with the frequency 1-hourly. If all 24 hours are in "
            f"it, give {option('unit', {'rs': unit.name})}."
        )


def _part_of_the_rain(probe: Probe, unit: Unit) -> list[Finding]:
    """The same fault in ERA5's rain, where a drought would look no different."""
    series = probe.series
    is_daily_sum = series.step == "daily" and series.readings_a_day == 1 and unit.name == "m/day"
    if series.cubes[0].name != "tp" or not is_daily_sum or probe.is_brief:
        return []
    share, _ = probe.times_usual(unit)
    if share > 0.4:
        return []
    message = (
        f"{series}: the days that were sampled have {percent(share)} of the usual rain. If it was "
        "ordered as the sum of every third or sixth hour, download it again as 1-hourly."
    )
    return [Finding("grid-unit", message)]


def _likely_unit(
    probe: Probe, units: list[Unit], *, trusted: bool
) -> tuple[Unit | None, list[Finding]]:
    """The first unit if its values are likely here, else the likeliest one, else None."""
    multiples, limits = zip(*map(probe.times_usual, units), strict=True)
    # Up to 1 is within the likely range.
    off = np.abs(np.log(np.maximum(multiples, 1e-12))) / np.log(limits)
    series = probe.series
    # A few days may be dry or dull anywhere, so only too much tells against a unit then.
    if off[0] <= 1 or (probe.is_brief and trusted and 0.1 < multiples[0] < 1):
        return units[0], []
    if series.variable == "rain" and probe.is_brief:
        return units[0], []
    if off.min() <= 1:
        return units[int(off.argmin())], []
    if series.variable == "rain" or (trusted and series.variable in ("ea", "vpd", "wind")):
        message = (
            f"{series}: read in {units[0].name}, its {series.variable} is {multiples[0]:.2g} times "
            f"what is usual here. If the unit is another, give "
            f"{option('unit', {series.variable: 'UNIT'})}."
        )
        return units[0], [Finding("grid-unit", message)]
    return None, []


def _stated(series: GridSeries) -> list[Unit]:
    """What the unit in the files can mean. They may spell it differently, but must agree."""
    texts = {cube.unit: cube for cube in series.cubes}
    meanings = [_spelled(text, series) for text in texts]
    conversions = {tuple((u.scale, u.offset, u.per) for u in units) for units in meanings}
    if len(conversions) > 1:
        listed = "; ".join(f"{cube} is in {text or 'no unit'}" for text, cube in texts.items())
        raise InputError(f"The files of {series.variable} differ in unit: {listed}. Give one kind.")
    return meanings[0]


def _unstated(series: GridSeries) -> list[Unit]:
    canonical = GRID_VARIABLES[series.variable].unit
    names = list(_UNSTATED.get(canonical, [canonical]))
    if publisher := next((name for name in _UNSCALED if name in series.cubes[0].about), None):
        names += _UNSCALED[publisher]
    elif series.step != "daily":
        names.append("mm/day")
    return [unit for name in names for unit in _spelled(name, series)]


def _spelled(text: str, series: GridSeries) -> list[Unit]:
    """What a unit's text can mean for this series, the likeliest first."""
    text = re.sub(r"\*\*|\^", "", text)
    unit = find_unit(text, GRID_VARIABLES[series.variable].units) if text.strip() else None
    if unit is None:
        return []
    if unit.name == "W/m²" and "daylight" in series.cubes[0].about:  # Daymet
        return [Unit("W/m² in daylight", scale=unit.scale / 24, per="daylight")]
    if unit.is_amount and series.variable in AMOUNTS:
        return _as_rates(unit, series)
    return [unit]


def _as_rates(amount: Unit, series: GridSeries) -> list[Unit]:
    """An amount such as mm or J/m² over each period that it may be for, the likeliest first."""
    name, about = amount.name.removesuffix("/day"), series.cubes[0].about
    daily = Unit(f"{name}/day", scale=amount.scale)
    hourly = Unit(f"{name}/hour", scale=amount.scale * 24)
    monthly = Unit(f"{name}/month", scale=amount.scale, per="month")
    # ERA5's amounts are of one hour, whichever hours are downloaded, and of a day in its months.
    is_era5 = series.cubes[0].name in ("tp", "ssrd")
    readings = series.readings_a_day
    if readings > 1:
        if readings == 24 or (is_era5 and not series.running_total):
            return [hourly]
        return [Unit(f"{name}/{24 // readings} hours", scale=amount.scale * readings)]
    if series.step == "daily":
        if not is_era5 or "sum" in about:
            return [daily]
        return [hourly, daily] if "mean" in about else [daily, hourly]
    if series.variable == "rain" and not is_era5:
        return [monthly]
    return [daily, monthly]


def _unit_names(series: GridSeries) -> str:
    return ", ".join(dict.fromkeys(unit.name for unit in GRID_VARIABLES[series.variable].units))


def _question(probe: Probe, said: list[Unit]) -> str:
    series = probe.series
    lowest, highest = np.nanpercentile(probe.stored, [1, 99])
    if said:
        problem = f"which cannot be {series.variable} in {said[0].name}"
    else:
        problem = "and neither they nor the file tell the unit"
    return (
        f"{series}: its values run from {lowest:.4g} to {highest:.4g}, {problem}. Give "
        f"{option('unit', {series.variable: 'UNIT'})} with one of {_unit_names(series)}. If they "
        "are packed numbers that have lost their scale and offset, export them again unpacked."
    )


def _patches(region: Block) -> list[Block]:
    """A block in patches, from its middle outwards."""

    def parts(cells: range) -> list[range]:
        pieces = [cells[start : start + _PATCH] for start in range(0, len(cells), _PATCH)]
        return sorted(pieces, key=lambda p: abs(p.start + p.stop - cells.start - cells.stop))

    return [Block(*sides) for sides in product(parts(region.rows), parts(region.columns))]


def _known(series: GridSeries, which: Indices, patch: Block) -> Array:
    """Stored values less those that tell nothing of the unit: marks for no data, and most zeros."""
    stored = series.stored(which, patch)
    blank = is_mark(stored)
    zeros = blank | (stored == 0)
    if series.variable in ("rain", "elevation"):  # only those around a clipped raster are false
        zeros = zeros.all(axis=0)
    may_all_be_zero = series.variable in (*AMOUNTS, "elevation")
    if not (may_all_be_zero and zeros.all()):
        blank |= zeros
    return np.where(blank | np.isin(stored, _fill_codes(stored[~blank])), np.nan, stored)


def _fill_codes(stored: Array) -> list[float]:
    """The least or the greatest value, if it is frequent and stands far from all the others."""
    levels, counts = np.unique(stored, return_counts=True)
    if len(levels) < 10:
        return []
    far = (levels[-2] - levels[1]) / 2
    return [
        float(levels[end])
        for end, neighbour in ((0, 1), (-1, -2))
        if counts[end] > 0.05 * len(stored) and abs(levels[end] - levels[neighbour]) > far
    ]
