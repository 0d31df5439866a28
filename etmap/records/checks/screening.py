"""Values that are possible but not true: find them, set them aside, and say so."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array
from etmap.errors import Finding
from etmap.messages import counted, option
from etmap.records.checks import series
from etmap.records.checks.departures import TOLERANCES, Departures, departure
from etmap.records.checks.expected import HUMIDITY, RADIATION, TEMPERATURES, Expected, Records
from etmap.records.checks.months import Months
from etmap.records.checks.naming import named
from etmap.records.rows import Rows
from etmap.spatial.places import unit_vectors
from etmap.tables.bounds import set_aside
from etmap.variables import STATION_COLUMNS

# Each is judged with the help of those before it, once they are clean.
ORDER = (TEMPERATURES, HUMIDITY, RADIATION, ("u2",), ("et0",), ("rain",))
REASONS = {
    "stuck-value": "it keeps one value for too long, as a stuck sensor does",
    "false-zero": "its zeros stand for missing values",
    "spike": "a day is too far from the rest of its month",
    "odd-station": "it is far from the place's climate and from the other stations",
    "odd-column": "it fits neither the place nor the station's other columns",
    "odd-year": "a year is far from the place's climate and from the station's other years",
    "odd-month": "a month is far from the place's climate and from the station's other months",
    "wide-range": "the daily range is too wide for means, and fits the month's extremes",
}
WIDE_RANGE, WIDEST_RANGE = 17.0, 23.0  # °C between tmax and tmin
BEYOND_MEANS = 3.0  # °C by which a month's extremes pass the climate, on both sides
BEYOND_ANY_WEATHER = 0.7  # the departure of an ET0 more than twice the usual one
_DAY_MEANS = ("ea", "tdew", "rh", *RADIATION)  # which another route to them can outvote
DESERT_RAIN = 0.8  # mm/day
_Mask = NDArray[np.bool_]


@dataclass
class Screening:
    """One pass over rows that are sorted by station and time."""

    rows: Rows
    climate: Expected
    strict: bool
    findings: list[Finding] = field(default_factory=list)
    means: dict[str, Array] = field(default_factory=dict)  # by month, of the columns so far

    @cached_property
    def months(self) -> Months:
        """The rows by station and month."""
        return Months.of(self.rows)

    @cached_property
    def records(self) -> Records:
        """The monthly means, beside what is expected of them."""
        return self.climate.of(self.months.station, self.months.month, self.means)

    def run(self) -> list[Finding]:
        """Blank what is not true."""
        # Stations whose temperatures are those of their place, so that its climate is theirs.
        at_home = np.zeros(len(self.rows.sites), dtype=bool)
        for group in ORDER:
            names = list(filter(self.rows.__contains__, group))
            for name in names:
                self._set_aside("false-zero", name, self._false_zeros(name))
                self._set_aside("stuck-value", name, self._stuck(name, names))
                self._set_aside("spike", name, series.spikes(self.rows, name, self.months))
                self.means[name] = self.months.mean(self.rows[name])
            found = {name: self._departures(name) for name in names}
            if names == list(TEMPERATURES):
                at_home = found["tmax"].follows_climate() & found["tmin"].follows_climate()
                self._wide_ranges(**found)
            for name, own in found.items():
                others = [found[other] for other in names if other != name and name in _DAY_MEANS]
                for code, wrong in self._verdicts(name, own, others, at_home):
                    self._set_aside(code, name, self.months.on_rows(wrong))
        return self.findings

    def _false_zeros(self, name: str) -> _Mask:
        wrong = series.false_zeros(self.rows, name, self.months, self.records)
        if name == "rain" and wrong.any() and not np.nanmax(self.rows[name]):
            # A design may leave rain out on purpose, and then does so at every station.
            self._doubt("no-rain", "The rain is always 0 at ", self.rows.per_station(wrong) > 0)
            wrong[:] = False
        return wrong

    def _stuck(self, name: str, group: list[str]) -> _Mask:
        wrong = series.stuck(self.rows, name)
        if name in TEMPERATURES and wrong.any():  # a trial may hold both, and one of them at 0 °C
            held = np.all([self.months.never_changes(self.rows[own]) for own in group], axis=0)
            wrong &= ~held[self.rows["station"]]
        return wrong

    def _departures(self, name: str) -> Departures:
        months, values = self.months, self.rows[name]
        placed = self.climate.placed[months.station]
        is_desert = self.climate.normals["rain"].mean(axis=0) < DESERT_RAIN
        return Departures(
            values=np.where(placed, departure(name, self.records), np.nan),
            days=months.count(values) * months.row_days,
            tolerance=TOLERANCES[name],
            months=months,
            # The climate knows the humidity of deserts least well, and it errs on the moist side.
            leeway=np.where(is_desert & (name in HUMIDITY), 1.35, 1),
            assumed=months.never_changes(values),
            positions=self._positions,
        )

    @cached_property
    def _positions(self) -> Array:
        lon, lat = (self.rows.sites[axis].to_numpy(float) for axis in ("lon", "lat"))
        return unit_vectors(lon=lon, lat=lat)

    def _verdicts(
        self, name: str, own: Departures, others: list[Departures], at_home: _Mask
    ) -> Iterator[tuple[str, _Mask]]:
        """Why some months are wrong, and which. `others` measure the same thing in another way."""
        station = self.months.station
        odd, far = own.odd_stations(), own.far_stations()
        yield "odd-station", odd[station]
        # Temperatures tell of humidity, radiation and ET0, but not of wind or rain.
        refuted = far & at_home & (name in (*HUMIDITY, *RADIATION, "et0"))
        if name == "et0":
            refuted |= far & (own.level > BEYOND_ANY_WEATHER)
        refuted = own.with_the_same_fault(refuted)
        outvoted = np.any([own.outvoted_by(other) for other in others], axis=0)
        yield "odd-column", refuted[station] | outvoted
        if name not in (*TEMPERATURES, "rain"):  # which drift far in a scenario, or a drought
            by_year = self.months.by_year
            is_round_figure = by_year.never_changes(self.rows[name])[by_year.station]
            yield "odd-year", own.odd_years() & ~is_round_figure
        yield "odd-month", own.odd_months()
        if name == "u2":  # in a wrong unit, an assumed wind does as much harm as a measured one
            far = far | (own.assumed & (np.abs(own.level) > own.limit))
        before = f"The {name} is far from the world climate's at "
        self._doubt("unusual-level", before, far & ~odd & ~refuted)

    def _wide_ranges(self, *, tmax: Departures, tmin: Departures) -> None:
        spread = self.months.median(self.means["tmax"] - self.means["tmin"])
        if not (spread > WIDE_RANGE).any():
            return
        extremes = (np.minimum(tmax.level, -tmin.level) > BEYOND_MEANS) & (spread > WIDE_RANGE)
        extremes &= (tmax.count >= 6) & (tmax.scatter + tmin.scatter < 2 * BEYOND_MEANS)
        extremes &= ~self.months.never_changes(self.rows["tmax"] - self.rows["tmin"])
        self._set_aside("wide-range", "tmax", extremes[self.rows["station"]], "tmin")
        wide = (spread > WIDEST_RANGE) & ~extremes & (self.months.total(tmax.days) >= 28)
        self._doubt("wide-range", "The daily range fits °F, or the month's extremes, at ", wide)

    def _doubt(self, code: str, before: str, stations: _Mask) -> None:
        if not stations.any():
            return
        after = ". It is used as given. Check its unit, and the station's position."
        self.findings.append(
            Finding.listing(code, before, named(self.rows.sites, stations), after, level="serious")
        )

    def _set_aside(self, code: str, name: str, wrong: _Mask, *also: str) -> None:
        rows = self.rows
        if not wrong.any() or not (at := np.flatnonzero(wrong & ~np.isnan(rows[name]))).size:
            return
        what, keep = " and ".join([name, *also]), option("no_screening", True)
        if self.strict and name != "rain":  # which must not stop a run that needs only ET0
            problem = f"{rows.describe(int(at[0]))}: {what} cannot be true: {REASONS[code]}"
            set_aside(code, problem, count=at.size, strict=True, remedy=f"If it is, add {keep}.")
        station, unit = rows["station"][at], STATION_COLUMNS[name].unit
        counts = np.bincount(station, minlength=len(rows.sites))
        means = np.bincount(station, rows[name][at], len(rows.sites)) / np.maximum(counts, 1)
        ends = np.cumsum(counts)

        def detail(index: int) -> str:
            own = at[ends[index] - counts[index] : ends[index]]
            first, last = rows.when(int(own[0])), rows.when(int(own[-1]))
            if counts[index] == 1:
                return f" ({means[index]:.3g} {unit}, {first})"
            values = counted(int(counts[index]), "value")
            return f" ({values} around {means[index]:.3g} {unit}, {first} to {last})"

        before = f"Set aside {what} where {REASONS[code]}: "
        listed = named(rows.sites, counts > 0, detail)
        self.findings.append(Finding.listing(code, before, listed, f". To keep it, add {keep}."))
        for column in (name, *also, f"{name}_low", f"{name}_high"):
            if column in rows:
                rows.blank(column, wrong)
                self.means[column] = self.months.mean(rows[column])
