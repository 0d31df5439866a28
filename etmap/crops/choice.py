"""Which of FAO-56's entries and stage lengths fit a planting date and a climate.

Table 11 gives each set of stage lengths with a region and a month of planting. A crop develops by
the warmth that it meets, so the best set is the one whose first months were most like the place's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from etmap.arrays import Array, Values
from etmap.crops.catalogue import Crop, StageLengths
from etmap.crops.decades import YEAR, day_of_year, days_after

# The book's regions in round figures: the mean temperature of the coldest and of the warmest
# month in °C, and the share of ET0 that rain leaves uncovered.
_REGIONS = {
    r"desert|(?<!\) )arid|pakis|egypt|arizona": (13, 33, 0.9),
    r"\(semi\) arid": (13, 29, 0.7),
    r"med|calif(?!\. desert)|italy|spain|lebanon": (9, 26, 0.6),
    r"europe": (3, 19, 0.0),
    r"mid latitudes|^$": (4, 22, 0.3),
    r"high latitudes": (-4, 18, 0.1),
    r"continental|central usa|^usa|35-45": (-2, 24, 0.3),
    r"idaho|utah": (-3, 22, 0.8),
    r"japan|china": (3, 27, 0.0),
    r"texas": (5, 28, 0.7),
    r"low latitudes": (16, 29, 0.5),
    r"india": (19, 32, 0.5),
    r"tropic|philippines|nigeria|hawaii": (25, 28, 0.0),
    r"west africa": (24, 30, 0.6),
    r"yemen": (25, 33, 0.9),
    r"east africa": (17, 20, 0.3),
}
_COMPARED_DAYS = np.arange(0, 151, 15)[:, None]
_MID_MONTHS = np.array([day_of_year(month, 15) for month in range(1, 13)])
_WARMEST_DAY = day_of_year(7, 20)
# What counts as much as one degree of difference in temperature.
_DAYS_PER_DEGREE = 25
_DRYNESS_PER_DEGREE = 0.25


@dataclass(frozen=True, eq=False)
class GrowingClimate:
    """A place, or a region's mean, as far as the choice of stage lengths goes."""

    temperature: Array  # (12,), the months' means in °C
    dryness: float  # the share of the year's ET0 that rain leaves uncovered
    is_southern: bool

    def temperature_on(self, days: Values) -> Array:
        """The mean temperature on days of the year."""
        return np.asarray(np.interp(days, _MID_MONTHS, self.temperature, period=YEAR))

    def as_northern(self, day: int) -> int:
        """The day of the same season in the north, where the book's months hold; and back."""
        return (day + self.is_southern * (YEAR // 2)) % YEAR


@dataclass(frozen=True)
class Choice:
    """An entry with one of its sets of stage lengths, planted on a day of the year."""

    crop: Crop
    lengths: StageLengths
    planting: int


def best_fit(crops: Sequence[Crop], planting: int | None, climate: GrowingClimate) -> Choice:
    """The best of the crops' stage lengths; of equals, the first in the book.

    With no planting day, as for an orchard, each set is tried from the start of its own month.
    """
    choices, tabled_days, regions = [], [], []
    for crop in crops:
        for lengths in crop.stage_lengths:
            for month, region in product(lengths.months or [0], region_climates(lengths.region)):
                usual = climate.as_northern(day_of_year(month or 1, 1))
                own = usual if planting is None else planting
                choices.append(Choice(crop, lengths, own))
                tabled_days.append(day_of_year(month, 15) if month else climate.as_northern(own))
                regions.append(region)
    planted, tabled = np.array([choice.planting for choice in choices]), np.array(tabled_days)
    coldest, warmest, dryness = np.transpose(regions)
    wave = np.cos(2 * np.pi * (tabled + _COMPARED_DAYS - _WARMEST_DAY) / YEAR)
    in_region = (warmest + coldest) / 2 + (warmest - coldest) / 2 * wave
    at_place = climate.temperature_on(planted + _COMPARED_DAYS)
    misfit = (
        np.sqrt(np.mean((at_place - in_region) ** 2, axis=0))
        + np.abs(days_after(tabled, planted + climate.as_northern(0))) / _DAYS_PER_DEGREE
        + np.abs(climate.dryness - dryness) / _DRYNESS_PER_DEGREE
    )
    return choices[int(misfit.round(6).argmin())]


@cache
def region_climates(region: str) -> list[tuple[int, int, float]]:
    """The climates of the places that one of the book's regions names."""
    return [climate for names, climate in _REGIONS.items() if re.search(names, region.lower())]
