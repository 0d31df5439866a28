"""Which of FAO-56's entries and stage lengths fit a planting date and a climate.

Table 11 gives each set of stage lengths with a region and a month of planting. A crop develops by
the warmth that it meets, so the best set is the one whose first months were most like the place's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from etmap.arrays import Array, Indices, Mask, first_known
from etmap.crops.catalogue import GROWTH_TEMPERATURE, StageLengths
from etmap.crops.decades import YEAR, day_of_year, days_after

# The book's regions, each by a town that is typical of it: the share of ET0 that rain leaves
# uncovered, and the months' mean temperatures in °C. The figures are the world climate's.
_REGIONS = (
    (r"pakis", 0.7, "12 16 21 27 32 34 33 32 30 26 20 14"),  # Faisalabad
    (r"desert|arizona|(?<!\) )arid", 1.0, "13 15 18 21 24 29 32 32 29 24 17 13"),  # El Centro
    (r"egypt|(?<!\) )arid", 1.0, "14 15 18 22 26 28 29 29 27 25 20 15"),  # Cairo
    (r"\(semi\) arid", 0.9, "13 14 17 18 22 25 29 29 25 22 17 13"),  # Marrakesh
    (r"med|italy|spain|lebanon", 0.1, "9 9 12 14 18 22 25 25 22 18 13 10"),  # Naples
    (r"calif(?!\. desert)|spain", 0.8, "9 11 14 17 20 25 27 27 23 18 13 8"),  # Fresno
    (r"europe", 0.1, "2 3 6 11 15 18 20 20 15 10 6 2"),  # Frankfurt
    (r"mid latitudes|^$", 0.1, "4 5 9 12 16 20 22 22 18 13 8 4"),  # Lyon
    (r"high latitudes", 0.0, "-5 -4 1 8 13 17 19 18 13 7 2 -3"),  # Minsk
    (r"continental|central usa|^usa|35-45", 0.3, "-5 -2 5 12 17 23 26 24 19 13 5 -3"),  # Lincoln
    (r"idaho|utah", 0.8, "-1 1 5 9 13 18 22 21 16 10 4 -2"),  # Twin Falls
    (r"japan|china", 0.0, "3 6 10 16 22 25 29 28 24 18 12 6"),  # Nanjing
    (r"texas", 0.7, "4 7 11 17 21 25 27 26 22 17 10 5"),  # Lubbock
    (r"low latitudes", 0.6, "15 17 21 25 27 29 29 29 27 23 18 16"),  # Monterrey
    (r"india", 0.4, "18 21 25 30 33 30 27 25 26 25 22 19"),  # Indore
    (r"tropic|philippines|nigeria|hawaii", 0.0, "26 27 28 29 30 29 28 28 28 28 27 26"),  # Manila
    (r"west africa", 0.6, "26 29 31 33 33 30 28 27 28 29 27 26"),  # Bamako
    (r"yemen", 0.9, "27 28 29 31 33 34 35 35 33 31 29 27"),  # Hodeidah
    (r"east africa", 0.4, "18 19 19 19 18 18 17 17 18 18 18 18"),  # Nakuru
)
# For a crop that Table 11 lacks: the stages in % of the season, as most field crops have them.
USUAL_STAGES = (17, 26, 37, 20)
EVERGREEN_STAGES = (60, 90, 120, 95)  # days; those of citrus
_FORAGE_RISE_AND_FALL = (10, 30, 10)  # days; Table 11 gives alfalfa's first two stages
_LATEST_FORAGE_START = 60  # days from spring; a date that is farther off is that of sowing
_LEAFING_DAYS = (-30, 60)  # from the usual day; a date that is farther off is that of planting
_NO_WINTER = 18  # °C in the coldest month (Köppen's tropics), where pruning starts the season
_COMPARED_DAYS = np.arange(2, 150, 5)[:, None]  # after planting
_MID_MONTHS = np.array([day_of_year(month, 15) for month in range(1, 13)])
_MONTHS_TO_DAYS = np.column_stack(
    [np.interp(np.arange(YEAR), _MID_MONTHS, month, period=YEAR) for month in np.eye(12)]
)
# What counts as much as one degree of difference in temperature.
_DAYS_PER_DEGREE = 25
_LENGTH_PER_DEGREE = 10  # days
_DRYNESS_PER_DEGREE = 0.25
_COLDEST_MID_SEASON = 10  # °C; in colder months a crop waits, so a longer set must be meant
_SAME_MID_SEASON = 3  # °C; what is more than this counts


@dataclass(frozen=True, eq=False)
class GrowingClimate:
    """Some places, as far as the choice of seasons goes. The last axis is always the place."""

    temperature: Array  # (12, place), the months' means in °C; NaN if unknown
    dryness: Array  # the share of the year's ET0 that rain leaves uncovered
    is_southern: Mask
    lat: Array
    lon: Array

    @classmethod
    def of_one(
        cls, temperature: ArrayLike, dryness: float, lat: float = np.nan, lon: float = np.nan
    ) -> "GrowingClimate":
        """One place, from its twelve temperatures."""
        months = np.asarray(temperature, float).reshape(12, 1)
        lats = np.array([lat])
        return cls(months, np.array([dryness]), lats < 0, lats, np.array([lon]))

    def __len__(self) -> int:
        return len(self.dryness)

    @cached_property
    def _by_day(self) -> Array:
        return np.asarray(_MONTHS_TO_DAYS @ self.temperature)

    def temperatures_on(self, days: Indices) -> Array:
        """The mean temperature on days of the year, which are shaped (day, place or 1)."""
        if (days == days[:, :1]).all():  # which is much quicker
            return self._by_day[days[:, 0] % YEAR]
        return self._by_day[days % YEAR, np.arange(len(self))]

    def as_northern(self, day: Indices | int) -> Indices:
        """The day of the same season in the north, where the book's months hold; and back."""
        return np.where(self.is_southern, (day + YEAR // 2) % YEAR, day)


def best_fit(
    rows: Sequence[StageLengths],
    planting: Indices | None,
    climate: GrowingClimate,
    days: Array | None = None,
) -> tuple[Indices, Indices]:
    """At each place, the number of the best of some rows of Table 11, and its planting day.

    Of equals, it is the first. With no planting day, as for an orchard, each row is tried from the
    start of its own month. Rows that are near the season's `days` are preferred.
    """
    numbers, plantings, misfits = [], [], []
    for number, row in enumerate(rows):
        for month, region in product(row.months or [0], region_climates(row.region)):
            usual = climate.as_northern(day_of_year(month or 1, 1))
            tried = usual if planting is None else planting
            misfit = _misfit(row, tried, climate, month, region)
            if days is not None:
                misfit += np.nan_to_num(abs(sum(row.days) - days)) / _LENGTH_PER_DEGREE
            numbers.append(number)
            plantings.append(tried)
            misfits.append(misfit)
    best = np.argmin(misfits, axis=0)
    return np.array(numbers)[best], np.array(plantings)[best, np.arange(len(climate))]


def _misfit(
    row: StageLengths,
    planting: Indices,
    climate: GrowingClimate,
    month: int,
    region: GrowingClimate,
) -> Array:
    """In °C, how unlike each place's season is to the book's for a month and region."""
    northern = climate.as_northern(planting)
    tabled = np.array([day_of_year(month, 15)]) if month else northern
    ages = np.vstack([[row.mid_day], _COMPARED_DAYS])
    here = climate.temperatures_on(planting + ages)
    warmer = here - region.temperatures_on(tabled + ages)
    by_warmth = (
        np.sqrt((warmer[1:] ** 2).mean(axis=0))
        + np.maximum(abs(warmer[0]) - _SAME_MID_SEASON, 0)
        + 2 * np.maximum(_COLDEST_MID_SEASON - here[0], 0)
    )
    by_date = abs(days_after(tabled, northern)) / _DAYS_PER_DEGREE
    by_dryness = abs(climate.dryness - region.dryness) / _DRYNESS_PER_DEGREE
    # What is unknown of a place counts for nothing.
    return np.asarray(first_known(by_warmth, 0) + by_date + first_known(by_dryness, 0))


@cache
def region_climates(region: str) -> list[GrowingClimate]:
    """The climates of the places that one of the book's regions names."""
    return [
        GrowingClimate.of_one(months.split(), dryness)
        for names, dryness, months in _REGIONS
        if re.search(names, region.lower())
    ]


def leafing(
    rows: Sequence[StageLengths], date: int | None, climate: GrowingClimate
) -> tuple[Indices, Indices]:
    """As `best_fit`, for a tree. It starts on the plan's date only if leaves can come out then."""
    usual_row, usual = best_fit(rows, None, climate)
    if date is None:
        return usual_row, usual
    late = days_after(usual, date)
    in_spring = (late >= _LEAFING_DAYS[0]) & (late <= _LEAFING_DAYS[1])
    is_possible = in_spring | (climate.temperature.min(axis=0) > _NO_WINTER)
    row, _ = best_fit(rows, np.full(len(climate), date), climate)
    return np.where(is_possible, row, usual_row), np.where(is_possible, date, usual)


def forage_season(start: int | None, climate: GrowingClimate) -> tuple[Indices, Indices]:
    """The first day and the length of a standing forage, which grows while it is warm."""
    temperature = climate.temperatures_on(np.arange(YEAR)[:, None])
    grows = ~(temperature < GROWTH_TEMPERATURE)  # all year, where the temperature is unknown
    thaw = np.argmax(grows & ~np.roll(grows, 1, axis=0), axis=0)
    spring = np.where(grows.any(axis=0), thaw, temperature.argmax(axis=0))
    # A stand that was sown in summer or autumn still grows from spring in all its later years.
    late = days_after(spring, spring if start is None else start)
    late = np.where(abs(late) <= _LATEST_FORAGE_START, late, 0)
    days = np.clip(grows.sum(axis=0) - late, sum(_FORAGE_RISE_AND_FALL), YEAR)
    all_year = grows.all(axis=0)
    return np.where(all_year, start or 0, (spring + late) % YEAR), np.where(all_year, YEAR, days)


def forage_stages(days: int) -> tuple[int, ...]:
    """The stage lengths of a forage's season."""
    if days == YEAR:
        return 0, 0, YEAR, 0
    initial, development, late = _FORAGE_RISE_AND_FALL
    return initial, development, days - initial - development - late, late
