"""Months and years whose mean is contradicted by the same place's other months, years or columns.

The case against a value must come from its own record, and `suspects` looks for one. The world
climate is heard only after that, and only in the value's defence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from etmap.arrays import Array, Mask, first_known, mean_known
from etmap.weather.expected import departure, median_known, scaled
from etmap.weather.measures import ET0, HUMIDITY, NEVER, TEMPERATURES, Element, Fields, Sides

YEARS, MONTHS = 0, 1  # the axes of monthly statistics; the last is that of places
MONTH_DAYS = 30
_CACHED_VALUES = 100_000  # arrays of this size stay in the processor's cache
_SCATTERS = 4  # times the median absolute deviation of the months that one is compared with
_DISAGREEMENT = 0.35  # between two measures of one element
_MILD_DAY = {"tmax": 22.5, "tmin": 11.5}  # stands in where a record has no temperatures
_HIGHLAND, _COLDER_THAN_GROUND = 2000.0, 4.0  # m, and °C by which a summit's nights are colder
# Room for dry air, fitted to WMO's normals: Najran and Izaña are true, and Fes is false.
_DRIER_PER_DEGREE, _DRIER_ON_SUMMITS = 0.055, 0.4
_SHARED_SPELL = 5.0  # °C more for a month that is as odd by day as by night


def suspects(element: Element, values: Array, witnesses: Fields) -> Mask:
    """The places whose own record has a sudden month, a step between years, or an odd level.

    `values` are monthly means by year, month and place, and `witnesses` is as for `departure`.
    """
    found = np.zeros(values.shape[-1], bool)
    at_once = max(_CACHED_VALUES // values[..., 0].size, 256)
    for start in range(0, len(found), at_once):
        some = slice(start, start + at_once)
        fields = {name: field[..., some] for name, field in witnesses.items()}
        found[some] = _are_suspect(element, scaled(element, values[..., some]), fields)
    return found


def _are_suspect(element: Element, level: Array, witnesses: Fields) -> Mask:
    """The limits here are a part of those in `Levels`, which leaves room for the climate."""
    found = np.zeros(level.shape[-1], bool)
    if element.year != NEVER and len(level) > 1:
        years = mean_known(level, axis=MONTHS)
        found |= np.fmax.reduce(years) - np.fmin.reduce(years) > min(element.year) / 2
    sudden = _are_sudden(element, level)
    if element.guide is not None:
        if element is ET0:
            witnesses = {
                **witnesses,
                **{name: first_known(witnesses[name], t) for name, t in _MILD_DAY.items()},
            }
        apart = level - scaled(element, element.guide(witnesses))
        if sudden.any():  # the sun and the temperatures explain the sharp turns of many seasons
            sudden &= _are_sudden(element, apart) | np.isnan(apart)
        down, up = element.columns
        room: Array | float = 0
        if element is HUMIDITY:
            daily_range = mean_known(witnesses["tmax"] - witnesses["tmin"], axis=MONTHS)
            room = _room_for_range(daily_range)
        yearly = mean_known(apart, axis=MONTHS)
        found |= ((yearly < -0.6 * (down + room)) | (yearly > 0.6 * up)).any(axis=0)
    return np.asarray(found | sudden.any(axis=(YEARS, MONTHS)))


def _are_sudden(element: Element, level: Array) -> Mask:
    """The months that stand out from the two beside them, or from the one that is known."""
    months = level.reshape(-1, level.shape[-1])
    # The ends are joined, because normals go round the year.
    steps = np.diff(months, axis=0, prepend=months[-1:], append=months[:1])
    bumps = np.abs(steps[:-1] - steps[1:]) / 2
    if (gaps := np.isnan(bumps)).any():
        sizes = np.abs(steps)
        larger = np.fmax(sizes[:-1], sizes[1:])
        bumps = np.where(gaps, larger, bumps)
    return np.asarray(bumps > min(element.month) / 3).reshape(level.shape)


def _room_for_range(daily_range: Array) -> Array:
    """Truly dry air comes with a wide daily range."""
    return np.asarray(_DRIER_PER_DEGREE * np.maximum(daily_range - 10, 0))


def disagree(element: Element, one: Array, other: Array) -> Mask:
    """The months in which two measures of one element cannot both be true."""
    return np.asarray(np.abs(scaled(element, one) - scaled(element, other)) > _DISAGREEMENT)


@dataclass(frozen=True, eq=False)
class Levels:
    """A variable's monthly means at the suspect places. Arrays are by year, month and place."""

    element: Element
    values: Array
    days: Array  # of weather behind each mean
    witnesses: Fields
    climate: Fields

    @cached_property
    def departures(self) -> Array:
        """From what the climate or the place's temperatures explain."""
        return departure(self.element, self.values, self.witnesses, self.climate)

    @cached_property
    def yearly(self) -> Array:
        """Each year's median departure."""
        return median_known(self.departures, MONTHS)

    @cached_property
    def _months_in_year(self) -> Array:
        return np.asarray(np.sum(~np.isnan(self.departures), axis=MONTHS, keepdims=True))

    def against_temperatures(self) -> Mask:
        """Years of air too dry for their nights, or of too little sun for their daily range."""
        element = self.element
        if element.columns == NEVER:
            return np.zeros(self.yearly.shape, bool)
        down, up = element.columns
        daily_range = median_known(self.witnesses["tmax"] - self.witnesses["tmin"], MONTHS)
        limit = np.where(self.yearly < 0, down, up)
        if element is HUMIDITY:
            limit = limit + np.maximum(_room_for_range(daily_range), self._dry_summits)
        days = np.sum(self.days * ~np.isnan(self.departures), axis=MONTHS, keepdims=True)
        weather = max(element.month) * np.sqrt(MONTH_DAYS / np.maximum(days, 1))
        far = (np.abs(self.yearly) > np.hypot(limit, weather)) & (days >= MONTH_DAYS / 2)
        if element is ET0:  # whose limits are beyond what any weather gives under that sun
            return np.asarray(far)
        return np.asarray(far & ~np.isnan(daily_range))

    @cached_property
    def _dry_summits(self) -> Array:
        """The room for drier air at places that may lie above the moist layer."""
        colder = median_known(self.climate["tmin"] - self.witnesses["tmin"], MONTHS)
        is_high = (self.climate["elevation"] > _HIGHLAND) | (colder > _COLDER_THAN_GROUND)
        return np.where(is_high, np.float32(_DRIER_ON_SUMMITS), np.float32(0))

    def against_other_years(self) -> Mask:
        """Years that left the place's own level, as they do with a new unit."""
        level = np.where(self._months_in_year >= 6, self.yearly, np.nan)
        if self.element.name in TEMPERATURES:
            # A scenario warms the days and the nights together, so what they share does not count.
            other = "tmin" if self.element.name == "tmax" else "tmax"
            shared = median_known(self.witnesses[other] - self.climate[other], MONTHS)
            level = level - np.clip(level, np.minimum(shared, 0), np.maximum(shared, 0))
        limit = _on_its_side(level, self.element.year)
        # The good years may be the fewer, so the climate says which they are.
        far = np.abs(level) > 0.6 * limit
        near = np.where(far, np.nan, level)
        enough = 2 * np.sum(~np.isnan(near), axis=YEARS) >= np.sum(far, axis=YEARS)
        return np.asarray(far & enough & (np.abs(level - median_known(near, YEARS)) > limit))

    def against_other_months(self) -> Mask:
        """Months far from the rest of their year, and from the same month of other years."""
        anomalies = np.where(self._months_in_year >= 5, self.departures - self.yearly, np.nan)
        limit = _on_its_side(anomalies, self.element.month)
        room = self._room_for_month(limit)
        limit = limit * (MONTH_DAYS / np.maximum(self.days, 1)) ** 0.25 + room
        odd = np.minimum(np.abs(anomalies), np.abs(self.departures)) > limit
        places = np.flatnonzero(odd.any(axis=(YEARS, MONTHS)))
        anomalies, limit = anomalies[..., places], limit[..., places]
        scatter = median_known(np.abs(anomalies), MONTHS)
        usual = np.nan_to_num(median_known(anomalies, YEARS, fewest=3))
        odd[..., places] &= np.abs(anomalies - usual) > np.maximum(limit, _SCATTERS * scatter)
        return np.asarray(odd)

    def _room_for_month(self, limit: Array) -> Array | float:
        if self.element is HUMIDITY:
            return self._dry_summits / 2
        if self.element.name in TEMPERATURES:
            spread, usual = (of["tmax"] - of["tmin"] for of in (self.witnesses, self.climate))
            return np.where(np.abs(spread - usual) < limit / 3, np.float32(_SHARED_SPELL), 0)
        return 0

    def outvoted_by(self, other: Array) -> Mask:
        """Months in which another measure of the element disagrees, and is much likelier."""
        ours = np.abs(self.departures)
        theirs = np.abs(departure(self.element, other, self.witnesses, self.climate))
        apart = disagree(self.element, self.values, other)
        return np.asarray(apart & (ours > _DISAGREEMENT) & (theirs < ours / 2))


def _on_its_side(departures: Array, limits: Sides) -> Array:
    return np.where(departures < 0, np.float32(limits[0]), np.float32(limits[1]))
