"""Which of FAO-56's entries and stage lengths fit a planting date and a climate.

Table 11 gives each set of stage lengths with a region and a month of planting. A crop develops by
the warmth that it meets, so the best set is the one whose first months were most like the place's.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np

from etmap.arrays import Array
from etmap.crops.catalogue import Crop, StageLengths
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
GROWTH_TEMPERATURE = 5.0  # °C, the daily mean below which grass and most crops stand still
# For a crop that Table 11 lacks: the stages in % of the season, as most field crops have them.
USUAL_STAGES = (17, 26, 37, 20)
EVERGREEN_STAGES = (60, 90, 120, 95)  # days; those of citrus
_FORAGE_RISE_AND_FALL = (10, 30, 10)  # days; Table 11 gives alfalfa's first two stages
_LATEST_FORAGE_START = 60  # days from spring; a date that is farther off is that of sowing
_LEAFING_DAYS = (-30, 60)  # from the usual day; a date that is farther off is that of planting
_NO_WINTER = 18  # °C in the coldest month (Köppen's tropics), where pruning starts the season
_COMPARED_DAYS = 150
_MID_MONTHS = np.array([day_of_year(month, 15) for month in range(1, 13)])
# What counts as much as one degree of difference in temperature.
_DAYS_PER_DEGREE = 25
_LENGTH_PER_DEGREE = 10  # days
_DRYNESS_PER_DEGREE = 0.25
_COLDEST_MID_SEASON = 10  # °C; in colder months a crop waits, so a longer set must be meant
_SAME_MID_SEASON = 3  # °C; what is more than this counts


@dataclass(frozen=True, eq=False)
class GrowingClimate:
    """A place, or a region's mean, as far as the choice of stage lengths goes."""

    temperature: Array  # (12,), the months' means in °C; NaN if unknown
    dryness: float  # the share of the year's ET0 that rain leaves uncovered
    is_southern: bool
    lat: float = math.nan
    lon: float = math.nan

    @cached_property
    def _by_day(self) -> Array:
        days = np.arange(3 * YEAR)
        return np.asarray(np.interp(days, _MID_MONTHS, self.temperature, period=YEAR))

    def temperatures_from(self, day: int) -> Array:
        """The mean temperature on each day of two years."""
        return self._by_day[day : day + 2 * YEAR]

    def as_northern(self, day: int) -> int:
        """The day of the same season in the north, where the book's months hold; and back."""
        return (day + YEAR // 2) % YEAR if self.is_southern else day


@dataclass(frozen=True)
class Choice:
    """An entry with one of its sets of stage lengths, planted on a day of the year."""

    crop: Crop
    lengths: StageLengths
    planting: int


def best_fit(
    crops: Sequence[Crop], planting: int | None, climate: GrowingClimate, days: int | None = None
) -> Choice:
    """The best of the crops' stage lengths, of which there must be some.

    Of equals, it is the first in the book. With no planting day, as for an orchard, each set is
    tried from the start of its own month. Sets that are near the season's `days` are preferred.
    """
    misfits: dict[Choice, float] = {}
    for crop in crops:
        for lengths in crop.stage_lengths:
            for month, region in product(lengths.months or [0], region_climates(lengths.region)):
                usual = climate.as_northern(day_of_year(month or 1, 1))
                choice = Choice(crop, lengths, usual if planting is None else planting)
                misfit = _misfit(choice, climate, month, region)
                if days:
                    misfit += abs(sum(lengths.days) - days) / _LENGTH_PER_DEGREE
                misfits[choice] = min(misfit, misfits.get(choice, misfit))
    return min(misfits, key=misfits.__getitem__)


def _misfit(choice: Choice, climate: GrowingClimate, month: int, region: GrowingClimate) -> float:
    """In °C, how unlike the place's season is to one that the book gives for a month and region."""
    northern, mid_day = climate.as_northern(choice.planting), choice.lengths.mid_day
    tabled = day_of_year(month, 15) if month else northern
    here = climate.temperatures_from(choice.planting)
    warmer = here - region.temperatures_from(tabled)
    by_warmth = (
        math.sqrt((warmer[:_COMPARED_DAYS] ** 2).sum() / _COMPARED_DAYS)
        + max(abs(warmer[mid_day]) - _SAME_MID_SEASON, 0)
        + 2 * max(_COLDEST_MID_SEASON - here[mid_day], 0)
    )
    if math.isnan(by_warmth):  # the place has no temperatures
        by_warmth = 0
    by_date = abs(days_after(tabled, northern)) / _DAYS_PER_DEGREE
    by_dryness = abs(climate.dryness - region.dryness) / _DRYNESS_PER_DEGREE
    return float(by_warmth + by_date + by_dryness)


@cache
def region_climates(region: str) -> list[GrowingClimate]:
    """The climates of the places that one of the book's regions names."""
    return [
        GrowingClimate(np.array(months.split(), float), dryness, is_southern=False)
        for names, dryness, months in _REGIONS
        if re.search(names, region.lower())
    ]


def tree_season(crop: Crop, date: int | None, climate: GrowingClimate) -> Choice:
    """A tree's year in leaf. It starts on the plan's date only if leaves can come out then."""
    if not crop.stage_lengths:
        return Choice(crop, StageLengths(EVERGREEN_STAGES, "", "all year"), climate.as_northern(0))
    usual = best_fit([crop], None, climate)
    if date is None or crop.growth == "evergreen":
        return usual
    in_spring = _LEAFING_DAYS[0] <= days_after(usual.planting, date) <= _LEAFING_DAYS[1]
    if in_spring or climate.temperature.min() > _NO_WINTER:
        return best_fit([crop], date, climate)
    return usual


def forage_season(start: int | None, climate: GrowingClimate) -> tuple[int, tuple[int, ...]]:
    """The first day and the stage lengths of a standing forage, which grows while it is warm."""
    temperature = climate.temperatures_from(0)[:YEAR]
    grows = ~(temperature < GROWTH_TEMPERATURE)  # all year, where the temperature is unknown
    if grows.all():
        return start or 0, (0, 0, YEAR, 0)
    if grows.any():
        spring = int(np.argmax(grows & ~np.roll(grows, 1)))
    else:
        spring = int(temperature.argmax())
    # A stand that was sown in summer or autumn still grows from spring in all its later years.
    days_late = 0
    if start is not None and abs(days_after(spring, start)) <= _LATEST_FORAGE_START:
        days_late = days_after(spring, start)
    initial, development, late = _FORAGE_RISE_AND_FALL
    middle = int(grows.sum()) - days_late - initial - development - late
    return (spring + days_late) % YEAR, (initial, development, max(middle, 0), late)
