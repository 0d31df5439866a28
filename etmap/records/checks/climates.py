"""Stations beside the world climate. One that is far from it is named, and as a rule is kept."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.errors import Finding, Question, some_of
from etmap.messages import option
from etmap.physics.other_calendars import shared_days
from etmap.records.checks import named
from etmap.records.rows import DAILY, Rows
from etmap.weather.dates import STEPS
from etmap.weather.expected import departure, expected_normals, median_known
from etmap.weather.levels import MONTH_DAYS
from etmap.weather.measures import MEASURES, TEMPERATURES, WIND, Element, Fields
from etmap.weather.survey import DAYS_BEHIND

WIDE_RANGE, WIDEST_RANGE = 17.0, 23.0  # °C between tmax and tmin
BEYOND_MEANS = 3.0  # °C by which a month's extremes pass the climate, on both sides
_HIGH_MAXIMA = 1.8  # °C above the climate; in Bangladesh, monthly extremes are 2 to 3 above
_FEWEST_IN_NETWORK = 5  # stations
_OUT_OF_SEASON = 1.5  # °C, root mean square, between a yearly cycle and that of the climate
DESERT_RAIN = 0.8  # mm/day
MISSED_RAIN = 100.0  # mm that usually fall in the time of a record; less can fail to


@dataclass(frozen=True)
class StationClimates:
    """Each station's position, NaN where it is in doubt, and its `expected_normals`."""

    lon: Array
    lat: Array
    normals: Fields

    @classmethod
    def at(cls, sites: pd.DataFrame, *, doubtful_lat: Mask, misplaced: Mask) -> "StationClimates":
        """Look the sites up, passing over coordinates that are in doubt."""
        lon, lat, elevation = (sites[name].to_numpy(float) for name in ("lon", "lat", "elevation"))
        lon, lat = np.where(misplaced, np.nan, lon), np.where(doubtful_lat, np.nan, lat)
        elevation = np.where(misplaced, 0, np.nan_to_num(elevation))
        normals = expected_normals(lon=lon, lat=lat, elevation=elevation)
        return cls(lon, lat, {**normals, "tmean": (normals["tmax"] + normals["tmin"]) / 2})

    def rainless(self, rows: Rows) -> list[Finding]:
        """Name the stations outside deserts, given that all rain is 0."""
        is_wet = self.normals["rain"].mean(axis=0) >= DESERT_RAIN
        usual = self.normals["rain"][rows["month"] - 1, rows["station"]]
        days = np.where(rows["step"] == DAILY, 1, MONTH_DAYS) * (rows["rain"] == 0)
        is_long = rows.per_station(usual * days) > MISSED_RAIN
        return doubt("no-rain", "The rain is always 0 at ", named(rows.sites, is_wet & is_long))

    def refuse_shifted_seasons(self, rows: Rows) -> None:
        """Ask about a table whose stations have the climate's seasons only in another calendar."""
        if not all(name in rows for name in TEMPERATURES):
            return
        means = monthly_means(rows, list(TEMPERATURES))
        given = np.array([means[name] for name in TEMPERATURES])
        expected = np.array([self.normals[name] for name in TEMPERATURES])

        def misfit(year: Array) -> Array:
            return np.asarray(np.sqrt((year - expected).var(axis=1).mean(axis=0)))

        # Seasons that are half a year out point to the latitude's sign, which has its own warning.
        as_given = np.minimum(misfit(given), misfit(np.roll(given, 6, axis=1)))
        is_off = (as_given > _OUT_OF_SEASON) & ~np.isnan(self.lon + self.lat)

        def in_most_rows(stations: Mask) -> Mask:
            """By table."""
            counts = np.bincount(rows["source"], stations[rows["station"]])
            return np.asarray(2 * counts > np.bincount(rows["source"]))

        if not (is_off.any() and in_most_rows(is_off).any()):
            return
        for calendar, shift in (("solar-hijri", "80 days early"), ("ethiopian", "110 days late")):
            shared = shared_days(calendar)
            carried = (shared / shared.sum(axis=1, keepdims=True)) @ given
            mostly = in_most_rows(is_off & (misfit(carried) < as_given / 2))
            if mostly.any():
                raise Question(
                    f"{rows.tables[int(np.argmax(mostly))].name}: the seasons are about "
                    f"{shift} for the place.",
                    "If the months are those of another calendar, "
                    f"add {option('calendar', calendar)}. If month 1 is January, check the "
                    f"position, or add {option('no_screening', True)}.",
                    [{"calendar": calendar}],
                )

    def compare(self, rows: Rows) -> tuple[dict[str, Mask], list[Finding]]:
        """By variable, the stations far from the climate all year; and findings on wide ranges."""
        days = np.array([DAYS_BEHIND[step] for step in STEPS])[rows["step"]]
        days = rows.per_station(days)
        means = monthly_means(rows, [name for name in MEASURES if name in rows])
        witnesses = {name: np.full_like(self.normals["ra"], np.nan) for name in TEMPERATURES}
        witnesses = {**self.normals, **witnesses, **means}
        far = {}
        for name, values in means.items():
            measure = MEASURES[name]
            if measure.element is None:
                continue
            # One figure is an assumption, but a wind in the wrong unit does harm all the same.
            is_judged = (np.ptp(values, axis=0) != 0) | (measure.element is WIND)
            if measure.as_element:
                values = measure.as_element(values, witnesses)
            far[name] = self._is_far(measure.element, values, witnesses, days) & is_judged
        return far, self._wide_ranges(rows, witnesses, days >= 28) + self._high_maxima(rows, means)

    def _is_far(self, element: Element, values: Array, witnesses: Fields, days: Array) -> Mask:
        departures = departure(element, values, witnesses, self.normals)
        level = median_known(departures, axis=0)[0]
        one_month = min(max(element.month), max(element.place))
        weather = one_month * np.sqrt(MONTH_DAYS / np.maximum(days, 1))
        far = np.abs(level) > np.hypot(np.where(level < 0, *element.place), weather)
        if element is WIND and np.count_nonzero(~np.isnan(level)) >= _FEWEST_IN_NETWORK:
            # A network of sheltered farms lies below the climate, which hides a wrong unit there.
            far |= level - min(np.nanmedian(level), 0) > np.hypot(element.place[1], weather)
        far &= (days >= MONTH_DAYS / 2) & ~np.isnan(self.lon)
        # With other seasons than the climate's, the median says little.
        scatter = median_known(np.abs(departures[:, far] - level[far]), axis=0)[0]
        far[far] = np.abs(level[far]) > 3 * scatter
        return np.asarray(far)

    def _wide_ranges(self, rows: Rows, witnesses: Fields, enough: Mask) -> list[Finding]:
        spread = median_known(witnesses["tmax"] - witnesses["tmin"], axis=0)[0]
        warmer = median_known(witnesses["tmax"] - self.normals["tmax"], axis=0)[0]
        colder = median_known(self.normals["tmin"] - witnesses["tmin"], axis=0)[0]
        beyond_means = (np.minimum(warmer, colder) > BEYOND_MEANS) & ~np.isnan(self.lon)
        wide = (spread > WIDEST_RANGE) | ((spread > WIDE_RANGE) & beyond_means)
        self._refuse_monthly_extremes(rows, witnesses, wide & beyond_means & enough)
        before = "The daily range fits a high desert, or else °F or the month's extremes, at "
        return doubt("wide-range", before, named(rows.sites, wide & enough))

    def _high_maxima(self, rows: Rows, means: Fields) -> list[Finding]:
        """Doubt a network of monthly records whose tmax alone lies above the climate all year.

        In the tropics, a month's highest is so near the mean that one station would not show it.
        """
        if not means.keys() >= {*TEMPERATURES}:
            return []
        high, low = (means[name] - self.normals[name] for name in ("tmax", "tmin"))
        by_month = rows.per_station(rows["step"] == DAILY) == 0
        judged = by_month & ~np.isnan(high + low + self.lon).any(axis=0)
        is_high = judged & (high.mean(axis=0) > _HIGH_MAXIMA) & (high.min(axis=0) > 0)
        is_high &= np.abs(low.mean(axis=0)) < _HIGH_MAXIMA / 2
        if is_high.sum() < max(_FEWEST_IN_NETWORK, 2 / 3 * judged.sum()):
            return []
        before = "Tmax is above the climate all year while Tmin is not, at "
        after = (
            ". If it is each month's highest temperature, ET0 comes out too high: give the mean "
            "of the daily maxima."
        )
        stations = named(rows.sites, is_high)
        return [Finding.listing("wide-range", before, stations, after, level="serious")]

    def _refuse_monthly_extremes(self, rows: Rows, means: Fields, too_wide: Mask) -> None:
        """Stop if most monthly records are too wide. In a desert, true means can be that wide."""
        if not too_wide.any():
            return
        by_month = rows.per_station(rows["step"] == DAILY) == 0
        is_wet = self.normals["rain"].mean(axis=0) >= DESERT_RAIN
        is_one_figure = np.any([np.ptp(means[name], axis=0) == 0 for name in TEMPERATURES], axis=0)
        suspect = too_wide & by_month & is_wet & ~is_one_figure
        if 2 * suspect.sum() > by_month.sum():
            raise Question(
                f"At {some_of(named(rows.sites, suspect).values(), 3)}, tmax and tmin lie far "
                "above and below the climate of the place, as each month's highest and lowest "
                "temperature would. Those give too high an ET0.",
                "Give the means of the daily maxima and minima. If that is what they are, check "
                f"the position, or add {option('no_screening', True)}.",
            )


def monthly_means(rows: Rows, names: list[str]) -> dict[str, Array]:
    """Some variables' means by calendar month, shaped (12, stations)."""
    stations = len(rows.sites)
    cell = (rows["month"].astype(np.intp) - 1) * stations + rows["station"]
    starts = np.flatnonzero(np.r_[True, cell[1:] != cell[:-1]])  # summing days first is quicker
    means: dict[str, Array] = {}
    for name in names:
        known = ~np.isnan(rows[name])
        totals = np.add.reduceat(np.where(known, rows[name], 0), starts)
        counts = np.add.reduceat(known, starts, dtype=np.int32)
        total, count = (np.bincount(cell[starts], sums, 12 * stations) for sums in (totals, counts))
        mean = total / np.where(count, count, np.nan)
        means[name] = mean.astype(np.float32).reshape(12, stations)
    return means


def doubt(code: str, before: str, stations: dict[str, str]) -> list[Finding]:
    """A warning about values that are kept, if there are any stations to name."""
    if not stations:
        return []
    after = ". It is used as given. Check its unit, and the station's position."
    return [Finding.listing(code, before, stations, after, level="serious")]
