"""Stations and months that depart from what is expected, with nothing to bear them out.

A departure is a difference for temperatures, and the logarithm of a ratio for the rest. The climate
alone never condemns a value: the station's other columns, its other months or its neighbours must
speak against it too.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.physics.air import saturation_pressure
from etmap.records.checks.expected import HUMIDITY, RADIATION, TEMPERATURES, Records
from etmap.records.checks.months import MONTH_DAYS, Months
from etmap.spatial.neighbours import nearest


class Tolerance(NamedTuple):
    """How far true values depart, at the very most."""

    place: tuple[float, float]  # a station's long-term level, downwards and upwards
    weather: float  # one month of one year, from that level
    offset: float = 0.0  # added before a ratio is taken, so that small values do not count
    # The share of `weather` that neighbours leave unexplained, downwards and upwards.
    local: tuple[float, float] = (0.65, 0.65)
    reach: float = np.inf  # km within which another station's level is a full witness


TOLERANCES = {
    "tmax": Tolerance((8, 8), 13),
    "tmin": Tolerance((8, 8), 16, local=(1, 0.65)),  # cold air pools in one hollow, over snow
    **dict.fromkeys(HUMIDITY, Tolerance((0.55, 0.3), 0.7, 0.1)),
    **dict.fromkeys(RADIATION, Tolerance((0.35, 0.3), 0.5, 2.0)),
    "u2": Tolerance((1.3, 0.8), 1.1, 0.3),
    "et0": Tolerance((0.42, 0.42), 0.55, 0.5),
    "rain": Tolerance((2.0, 1.7), np.inf, 0.05, reach=600),
}
NEIGHBOURS, NEAR_KM = 6, 300.0
NEARLY = 0.6  # the share of a tolerance that is enough if others speak against a value too
SCATTERS = 4  # times the median absolute deviation of those that a value is compared with
_Mask = NDArray[np.bool_]


def departure(name: str, records: Records) -> Array:
    """How far each record's value is from the expected one."""
    values, expected = records.comparable(name, records.own[name]), records.expected(name)
    if name in TEMPERATURES:
        return values - expected
    if name in HUMIDITY:
        # Irrigation, even in a desert, can raise the dew point as far as the night's temperature.
        tmin = records.best("tmin")
        expected = np.fmax(expected, np.minimum(values, saturation_pressure(tmin)))
    offset = TOLERANCES[name].offset
    return np.log((np.maximum(values, 0) + offset) / (expected + offset))


@dataclass(frozen=True)
class Departures:
    """One variable's departure in each station-month."""

    values: Array
    days: Array  # of weather behind each
    tolerance: Tolerance
    months: Months
    leeway: Array  # by which each station's downward tolerance is multiplied
    assumed: _Mask  # the stations whose value never changes
    positions: Array  # of the stations, as unit vectors

    @cached_property
    def level(self) -> Array:
        """Each station's median departure."""
        return self.months.median(self.values)

    @cached_property
    def scatter(self) -> Array:
        """How far each station's months are from its level: small if it follows the seasons."""
        return self.months.median(np.abs(self.values - self.level[self.months.station]))

    @cached_property
    def count(self) -> Array:
        """Each station's number of months."""
        return self.months.total(~np.isnan(self.values))

    @cached_property
    def limit(self) -> Array:
        """How far each station's level may be from the climate, on its side of it."""
        days, (down, up) = np.maximum(self.months.total(self.days), 1), self.tolerance.place
        place = np.where(self.level < 0, self.leeway * down, up)
        weather = min(self.tolerance.weather, max(self.tolerance.place))
        return np.asarray(np.hypot(place, weather * np.sqrt(MONTH_DAYS / days)))

    @cached_property
    def month_limit(self) -> Array:
        """How far each month may be from its station's level."""
        return np.asarray(self.tolerance.weather * (MONTH_DAYS / np.maximum(self.days, 1)) ** 0.25)

    def follows_climate(self) -> _Mask:
        """The stations near the expected level, and with the expected seasons."""
        near = (np.abs(self.level) < self.limit) & (self.scatter < self.tolerance.weather / 4)
        return near & ~self.assumed

    def far_stations(self) -> _Mask:
        """Measured columns that follow the seasons, but at a level far from the expected one."""
        far = np.abs(self.level) > np.maximum(self.limit, 2.5 * self.scatter)
        enough = (self.count >= 3) | (self.months.total(self.months.sizes) >= MONTH_DAYS / 2)
        return np.asarray(far & enough & ~self.assumed)

    def with_the_same_fault(self, wrong: _Mask) -> _Mask:
        """Some wrong stations, and those among them that lean the same way: one service's error."""
        if wrong.sum() < NEIGHBOURS / 2:
            return wrong
        leaning = np.flatnonzero(np.abs(self.level) > self.limit / 3)
        others, km = self._neighbours(leaning)
        alike = (
            (others >= 0)
            & (km < 2 * NEAR_KM)
            & (self.level[others] * self.level[leaning, None] > 0)
        )
        wrong = wrong.copy()
        for _ in range(3):
            wrong[leaning] |= (wrong[others] & alike).sum(axis=1) >= NEIGHBOURS / 2
        return wrong

    def outvoted_by(self, other: "Departures") -> _Mask:
        """Months in which another measure of the same thing disagrees, and is much likelier."""
        limit = self.tolerance.weather / 2
        apart = (np.abs(self.values) > limit) & (np.abs(self.values - other.values) > limit)
        likelier = np.abs(other.values) < np.abs(self.values) / 2
        return np.where(self.assumed[self.months.station], False, apart & likelier)

    def odd_stations(self) -> _Mask:
        """Stations far from both the climate and their neighbours, which agree with each other."""
        odd = np.abs(self.level) > NEARLY * self.limit
        if not odd.any():
            return odd
        others, km = self._neighbours(np.flatnonzero(odd))
        levels, scatters = (np.r_[own, np.nan][others] for own in (self.level, self.scatter))
        usual, limit = _median(levels), self.limit[odd]
        spread = _median(np.abs(levels - usual[:, None])) + _median(scatters)
        # Few or distant neighbours count for less, and only if the climate is on their side.
        witnesses = ((others >= 0) & (km < self.tolerance.reach)).sum(axis=1)
        caution = np.interp(witnesses, (1, 2, 4), (2, 1.4, 1))
        credible = np.r_[self.count, 0][others].sum(axis=1) >= NEIGHBOURS
        credible &= (caution == 1) | (np.abs(usual) < limit / 2)
        limit = np.maximum(caution * limit, 3 * spread)
        odd[odd] = credible & (np.abs(self.level[odd] - usual) > limit)
        return odd

    def odd_years(self) -> _Mask:
        """The months of years in which a station left its own level, as with a new unit."""
        months, by_year = self.months, self.months.by_year
        if by_year.stations == months.stations:
            return np.zeros(len(self.values), dtype=bool)
        level = by_year.median(self.values)[by_year.station]
        level[(by_year.total(~np.isnan(self.values)) < 6)[by_year.station]] = np.nan
        limit = np.where(level < 0, *self.tolerance.place)
        # The good years may be the fewer, so the climate says which they are.
        far = np.abs(level) > NEARLY * limit
        usual = months.median(np.where(far, np.nan, level))[months.station]
        return np.asarray(far & (np.abs(level - usual) > limit) & ~self.assumed[months.station])

    def odd_months(self) -> _Mask:
        """Months far from the station's other months, unless its neighbours had the same."""
        station, limit = self.months.station, self.month_limit
        odd = np.abs(self.values) > limit / 2
        if not odd.any():
            return odd
        anomaly = self.values - self.level[station]
        odd &= np.abs(anomaly) > np.maximum(limit / 2, SCATTERS * self.scatter[station])
        odd &= ((self.count >= 5) & ~self.assumed)[station]
        if not odd.any():
            return odd
        shared = self._at_neighbours(anomaly, np.flatnonzero(odd))
        witnesses, usual = (~np.isnan(shared)).sum(axis=1), np.nan_to_num(_median(shared))
        # Weather is shared with the neighbours, so what is left beside them must be smaller.
        spread = np.nan_to_num(_median(np.abs(shared - usual[:, None])))
        local = np.where(anomaly[odd] < 0, *self.tolerance.local)
        limit = np.maximum(np.where(witnesses >= 3, local, 1) * limit[odd], SCATTERS * spread)
        apart = np.abs([self.values[odd], anomaly[odd], anomaly[odd] - usual]).min(axis=0)
        odd[odd] = apart > limit
        return odd

    def _neighbours(self, stations: NDArray[np.intp]) -> tuple[NDArray[np.intp], Array]:
        """The nearest others that measure the variable, with -1 for none, and their distances."""
        measuring = np.flatnonzero(~np.isnan(self.level) & ~self.assumed)
        if not measuring.size:
            return np.full((len(stations), 1), -1), np.zeros((len(stations), 1))
        which, km = nearest(self.positions[stations], self.positions[measuring], NEIGHBOURS + 1)
        return np.where(measuring[which] == stations[:, None], -1, measuring[which]), km

    def _at_neighbours(self, values: Array, months: NDArray[np.intp]) -> Array:
        """For each of some months, the values of the same month at the stations near by."""
        stations, place = np.unique(self.months.station[months], return_inverse=True)
        others, km = self._neighbours(stations)
        others = np.where(km < NEAR_KM, others, -1)[place]
        span = self.months.time.max() + 1
        keys = self.months.station * span + self.months.time
        order = np.argsort(keys, kind="stable")
        wanted = others * span + self.months.time[months, None]
        found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
        return np.where(keys[found] == wanted, values[found], np.nan)


def _median(values: Array) -> Array:
    """Each row's median over its known values, and quietly NaN if it has none."""
    ordered, count = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1)
    row = np.arange(len(values))
    return np.asarray((ordered[row, (count - 1) // 2] + ordered[row, count // 2]) / 2)
