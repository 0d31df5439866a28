"""The ET0 and rain of every year, from which a dry year's need is found.

Arrays are in mm/day, shaped (year, month, place). The years are those of the rain, because a long
gauge is what most schemes have. Where a year has no ET0 of its own, it gets the mean year's.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from etmap.arrays import GOLDEN_STEP, Array, Mask, first_known, mean_known, normal_scores
from etmap.errors import InputError
from etmap.estimate.variation import unseen_spread
from etmap.maps.derived import whole_years
from etmap.maps.inputs import Inputs
from etmap.maps.source import Source
from etmap.maps.stations.review import FAR_KM
from etmap.maps.timeline import MEAN_YEAR, TimeSpan
from etmap.maps.trends import FEWEST_YEARS
from etmap.messages import option
from etmap.quantities import ET0, RAIN
from etmap.spatial.places import Places
from etmap.weather.completeness import leap_day_factor

_REACH_KM = 2 * FAR_KM
_PLASTIC = 0.7548776662  # a step like the golden one, and unrelated to it


@dataclass(frozen=True, eq=False)
class Years:
    """The sources that have years, and the years that are used."""

    rain: Source
    et0: Source | None
    spans: list[TimeSpan]
    for_dry_year: bool = True  # so there must be enough, and they must vary as real years do

    @classmethod
    def if_any(
        cls, inputs: Inputs, within: tuple[int, int] | None, near: Places | None
    ) -> Self | None:
        """However few and broken they are, for a soil's balance."""
        rain = inputs.series_of(RAIN)
        if rain is None:
            return None
        first, last = within or (0, 9999)
        spans = [span for span in rain.timeline.spans if first <= (span.year or -1) <= last]
        if not spans:
            return None
        years = cls(rain, inputs.series_of(ET0), spans, for_dry_year=False)
        return years if near is None or years.reaches(near).any() else None

    @classmethod
    def of(cls, inputs: Inputs, within: tuple[int, int] | None, near: Places | None) -> Self:
        """Those of some inputs. Refuses too few years, and gauges far from the places `near`."""
        purpose, rain = option("dry_year", True), inputs.series_of(RAIN)
        if rain is None:
            raise InputError(
                f"{purpose} needs at least {FEWEST_YEARS} years of rain. There is none, or these "
                "are normals, which say nothing of how years differ. Add one long rain gauge."
            )
        spans = whole_years(rain, within, purpose=purpose)
        years = cls(rain, inputs.series_of(ET0), spans)
        if near is not None and not years.reaches(near).any():
            raise InputError(
                f"{purpose} needs a rain gauge with years within {_REACH_KM:g} km. Those that are "
                "farther away say little of how the years differ here."
            )
        return years

    def reaches(self, places: Places) -> Mask:
        """Which places have a gauge with years near enough. Grids reach all."""
        km = self.rain.nearest_km(places, self.spans[len(self.spans) // 2])
        return np.asarray(~(km.min(axis=0) > _REACH_KM))

    @property
    def numbers(self) -> list[int]:
        """The years themselves."""
        return [span.year or 0 for span in self.spans]

    def rain_at(self, places: Places, mean: Array) -> Array:
        """A gauge gives how the years differ, and the `mean` year gives their level."""
        return self._at_level(self.rain, places, mean)

    def et0_at(self, places: Places, mean: Source) -> Array:
        """Each year's own or else the `mean` year's, with the variation that they cannot show."""
        normal = mean.values(places, MEAN_YEAR)
        et0 = np.broadcast_to(normal, (len(self.spans), *normal.shape))
        if self.et0:
            et0 = first_known(self._at_level(self.et0, places, normal), normal)
        if not self.for_dry_year:
            return et0
        share = mean.unseen_share(places) if mean.is_local else np.ones(len(places))
        return with_unseen_variation(et0, self.numbers, share)

    def _at_level(self, series: Source, places: Places, mean: Array) -> Array:
        """Years that differ as a series' do, about another mean. It may be of another place."""
        held = {span.year: span for span in series.timeline.spans}
        numbers = [*self.numbers, *(year for year in held if year not in self.numbers)]
        values = np.full((len(numbers), 12, len(places)), np.nan, np.float32)
        for row, span in enumerate(map(held.get, numbers)):
            if span:
                values[row, span.months] = series.values(places, span)
        # Its other months count too, so that a record's own years keep their own values.
        years = values[: len(self.spans)]
        counted: Array = np.ones((len(numbers), 12))
        if series.quantity == RAIN:  # as a normal counts it
            counted = leap_day_factor(np.arange(1, 13), np.array(numbers)[:, None])
        own_mean = mean_known(values * counted[..., None], axis=0)
        shares = np.divide(years, own_mean, out=np.ones_like(years), where=own_mean > 0)
        return np.asarray(np.where(np.isnan(years), np.nan, shares * mean), np.float32)


def with_unseen_variation(et0: Array, years: list[int], share: Array) -> Array:
    """ET0 whose years and months differ as they would if all its inputs were measured.

    Nothing tells which year was the windy one. So the departures follow a normal law, and are dealt
    to the years in a fixed order that has nothing to do with their weather.
    """
    if not np.any(share):
        return et0
    monthly = mean_known(et0, axis=0)
    annual = np.maximum(monthly.mean(axis=0), 1e-6)
    of_year = unseen_spread(annual, share, over="year") * monthly / annual
    of_month = unseen_spread(np.abs(monthly), share, over="month")
    of_month_alone = np.sqrt(np.maximum(of_month**2 - of_year**2, 0))
    year_scores = normal_scores(np.array(years) * GOLDEN_STEP)
    month_scores = normal_scores(np.outer(years, np.arange(2, 14)) * _PLASTIC)
    month_scores -= month_scores.mean(axis=1, keepdims=True)
    departures = year_scores[:, None, None] * of_year + month_scores[..., None] * of_month_alone
    return np.asarray(np.maximum(et0 + departures, 0), np.float32)


def only_whole_years(et0: Array, rain: Array) -> dict[str, Array]:
    """Both, with no rain in a place's years that lack a month, nor in any if too few are left."""
    is_whole = np.isfinite(et0 + rain).all(axis=1, keepdims=True)
    is_whole &= is_whole.sum(axis=0) >= FEWEST_YEARS
    return {
        "et0": np.where(is_whole | ~is_whole.any(axis=0), et0, np.nan),
        "rain": np.where(is_whole, rain, np.nan),
    }
