"""The days that the soil meets: real ones where there are any, and otherwise made from months."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from etmap.arrays import GOLDEN_STEP, Array, Indices, Mask, first_known, mean_known, normal_scores
from etmap.crops.decades import DECADE_OF_DAY, MONTH_OF_DAY, YEAR, day_of_year, decade_rates
from etmap.physics.calendar import DAYS_IN_MONTH

INVENTED_YEARS = 8
# Round figures, which `benchmarks/soil.py` tests. A month's rain falls on three days.
_EVENT_SHARES = (0.5, 0.3, 0.2)
_EVENT_DAYS = (14, 4, 23)  # in January of the first year; they move from month to month
# A month's rain varies between years as if it came in storms of this size, at random.
_STORM_MM = 25.0
_PERSISTENCE = 0.1  # the share of that variance that a year's months have in common


@dataclass(frozen=True, eq=False)
class Record:
    """The ET0 and rain of some years at some places.

    Attributes
    ----------
    years : tuple of int
        In order. It is empty for a mean year, and for years that are invented from one.
    et0, rain : ndarray, shape (year, month, place)
        In mm/day, and NaN in a month that a place lacks.
    et0_days, rain_days : ndarray, shape (year, 365, place), optional
        Each real day's ratio to its month's mean, and NaN in months that have no days.
    """

    years: tuple[int, ...]
    et0: Array
    rain: Array
    et0_days: Array | None = None
    rain_days: Array | None = None

    def at(self, places: slice | Indices | list[int]) -> Self:
        """The same years at some of the places."""
        arrays = {name: getattr(self, name) for name in ("et0", "rain", "et0_days", "rain_days")}
        return replace(
            self, **{name: x[..., places] for name, x in arrays.items() if x is not None}
        )

    def with_invented_years(self) -> Self:
        """A mean year as wetter and drier years of the same mean, since rain is never average."""
        # The years go from dry to wet, and each month has an order of its own on top of that.
        of_year = normal_scores(np.arange(INVENTED_YEARS) / INVENTED_YEARS)[:, None]
        months = np.arange(1, 12 * INVENTED_YEARS + 1).reshape(INVENTED_YEARS, 12)
        of_month = normal_scores(months**2 * GOLDEN_STEP)
        scores = _PERSISTENCE**0.5 * of_year + (1 - _PERSISTENCE) ** 0.5 * of_month
        month_mm = self.rain * DAYS_IN_MONTH.astype(np.float32)[:, None]
        spread = np.sqrt(np.log1p(_STORM_MM / np.maximum(month_mm, 1)))  # of a log-normal law
        factors = np.exp(scores[..., None] * spread, dtype=np.float32)
        rain = self.rain * factors / factors.mean(axis=0)
        return replace(self, et0=np.broadcast_to(self.et0, rain.shape), rain=rain)

    @cached_property
    def is_known(self) -> Mask:
        """By year, month and place."""
        return np.isfinite(self.et0 + self.rain)

    @cached_property
    def daily_et0(self) -> Array:
        """In mm, (day of all the years, place)."""
        months = self._filled(self.et0)
        days = decade_rates(months)[:, DECADE_OF_DAY]
        if self.et0_days is not None:
            days = first_known(self.et0_days * months[:, MONTH_OF_DAY], days)
        return days.reshape(-1, days.shape[-1]).astype(np.float32)

    @cached_property
    def daily_rain(self) -> Array:
        """In mm, (day of all the years, place)."""
        ratios = _rain_events(len(self.rain))[..., None]
        if self.rain_days is not None:
            ratios = first_known(self.rain_days, ratios)
        days = ratios * self._filled(self.rain)[:, MONTH_OF_DAY]
        return np.asarray(days.reshape(-1, days.shape[-1]), np.float32)

    def _filled(self, months: Array) -> Array:
        """The soil is carried through a missing month by the other years' mean."""
        return np.nan_to_num(first_known(months, mean_known(months, axis=0)))


def _rain_events(years: int) -> Array:
    """Each day's ratio to its month's mean rain, (year, day)."""
    ratios = np.zeros((years, YEAR), np.float32)
    for year, month in np.ndindex(years, 12):
        shift = 11 * year + 3 * month
        for share, day in zip(_EVENT_SHARES, _EVENT_DAYS, strict=True):
            date = day_of_year(month + 1, (day + shift) % 28 + 1)
            ratios[year, date] = share * DAYS_IN_MONTH[month]
    return ratios
