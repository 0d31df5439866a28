"""Crop ET and net irrigation need (FAO-56 chapter 6, by decade as in CROPWAT 8).

Every array is shaped (year, time, place), and no place or year affects another.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from etmap.arrays import Array, Mask, Values
from etmap.crops.catalogue import GROWTH_TEMPERATURE
from etmap.crops.climate import TABLED_RH_MIN, TABLED_U2, CropClimate
from etmap.crops.decades import YEAR, monthly_totals
from etmap.crops.local_seasons import LocalSeason
from etmap.crops.season import CropSeason, SeasonDecades
from etmap.crops.soil.seasons import FieldBalance

M3_PER_MM_HA = 10
LOWEST_ADJUSTED_KC_END = 0.45  # a crop that dries in the field does not answer to the air
# °C below a tender perennial's coldest mid-season, so that citrus bears a month of 3 °C.
_BEARABLE_WINTER = 7
_EACH_DECADE = np.eye(36, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class CropNeed:
    """One crop's water, on its own land.

    Attributes
    ----------
    decades : SeasonDecades
        The season at each place.
    kc : ndarray, shape (year, 3, place)
        Kc initial, mid-season and end, adjusted for the climate.
    etc, rain, irrigation : ndarray, shape (year, decade of the season, place)
        Crop ET, effective rain and the net need, in mm.
    season_mm : ndarray, shape (year, 1, place)
        The net need of a season.
    field : FieldBalance or None
        The balance of its soil, if the need comes from that.
    """

    decades: SeasonDecades
    kc: Array
    etc: Array
    rain: Array
    irrigation: Array
    season_mm: Array
    field: FieldBalance | None = None

    def changed(self, change: Callable[[Array], Array]) -> Self:
        """With each array changed along its places, as by choosing or averaging some of them."""
        arrays = map(change, (self.kc, self.etc, self.rain, self.irrigation, self.season_mm))
        kc, etc, rain, irrigation, season_mm = arrays
        field = self.field.changed(change) if self.field else None
        return type(self)(self.decades.changed(change), kc, etc, rain, irrigation, season_mm, field)

    def without_idle_rows(self) -> Self:
        """Without the first and last decades, if the crop takes no water in them at any place."""
        used = np.flatnonzero((self.decades.rain_share > 0).any(axis=1))
        rows = slice(used[0], used[-1] + 1)
        etc, rain, irrigation = self.etc[:, rows], self.rain[:, rows], self.irrigation[:, rows]
        decades = self.decades.rows(rows)
        return replace(self, decades=decades, etc=etc, rain=rain, irrigation=irrigation)


@dataclass(frozen=True, eq=False)
class SchemeNeed:
    """The water of all a plan's crops, with the ET0 and rain that it rests on.

    The mean of its arrays over some places is the need of those places together. That is not so
    of the climate, because spare rain in one place does not water another.

    Attributes
    ----------
    seasons, crops : sequence
        Each crop's season and its need, in the plan's order. Where the places have seasons of
        their own, this is a typical one, and the need has them all.
    et0, rain_mm : ndarray, shape (year, month, place)
        In mm/day and in mm.
    decade_rain : ndarray, shape (year, decade, place)
        Effective rain in mm.
    """

    seasons: Sequence[CropSeason]
    crops: Sequence[CropNeed]
    et0: Array
    rain_mm: Array
    decade_rain: Array

    @classmethod
    def of(cls, seasons: Sequence[LocalSeason], climate: CropClimate) -> Self:
        """Work out the need of every season at every place."""
        crops = [crop_need(season.decades, climate) for season in seasons]
        water = climate.monthly_et0, climate.monthly_rain_mm, climate.decade_rain
        return cls([season.any_kind for season in seasons], crops, *water)

    def changed(self, change: Callable[[Array], Array]) -> Self:
        """With each array changed along its places, as by choosing or averaging some of them."""
        crops = [crop.changed(change) for crop in self.crops]
        water = map(change, (self.et0, self.rain_mm, self.decade_rain))
        return type(self)(self.seasons, crops, *water)

    @cached_property
    def decade_net_mm(self) -> Array:
        """The net need over the scheme's whole area, (year, decade, place)."""
        return self.over_scheme([crop.irrigation for crop in self.crops])

    @property
    def net_mm(self) -> Array:
        """The same by month."""
        return monthly_totals(self.decade_net_mm)

    def over_scheme(self, depths: Sequence[Array]) -> Array:
        """Each crop's depths in its season's decades, as one depth in each of the year's 36."""
        pairs = zip(self.seasons, self.crops, depths, strict=True)
        return np.asarray(
            sum(
                (season.share * _EACH_DECADE[:, crop.decades.decade]) @ (depth * crop.decades.land)
                for season, crop, depth in pairs
            )
        )


def crop_need(decades: SeasonDecades, climate: CropClimate) -> CropNeed:
    """Crop ET less effective rain in each decade. As in CROPWAT, no rain is carried over."""
    kc = adjusted_kc(decades, climate)
    etc = summed_kc(decades, kc)
    etc *= climate.decade_et0.take(decades.decade, axis=1)
    rain = climate.decade_rain.take(decades.decade, axis=1)
    rain *= decades.rain_share  # in place, which is quicker on a large map
    irrigation = etc - rain
    if decades.paddy_mm.any():
        irrigation += decades.paddy_mm
    np.maximum(irrigation, 0, out=irrigation)
    return CropNeed(decades, kc, etc, rain, irrigation, irrigation.sum(axis=1, keepdims=True))


def summed_kc(decades: SeasonDecades, kc: Array) -> Array:
    """The sum of Kc over each decade's days, (year, decade of the season, place)."""
    return np.asarray(np.einsum("kd...,yk...->yd...", decades.kc_days, kc))


def percolation_mm(season: CropSeason, need: CropNeed) -> Array:
    """The part of a paddy's net need that makes up for percolation."""
    rate = season.paddy.percolation_mm_day if season.paddy else 0.0
    return np.asarray(np.minimum(need.irrigation, rate * need.decades.land_days))


def adjusted_kc(decades: SeasonDecades, climate: CropClimate) -> Array:
    """Kc ini, mid and end, (year, 3, place), with the mean wind and humidity of their stages."""
    u2, rh_min = (
        np.einsum("sm...,ym...->ys...", decades.stage_months, monthly)
        for monthly in (climate.monthly_u2, climate.monthly_rh_min)
    )
    adjustment = climate_adjustment(u2=u2, rh_min=rh_min, height=decades.height)
    adjustment[:, 1] *= decades.kc[2] >= np.float32(LOWEST_ADJUSTED_KC_END)
    years, _, places = climate.u2.shape
    kc = np.empty((years, 3, places), np.float32)
    kc[:] = decades.kc
    kc[:, 1:] += adjustment
    return np.maximum(kc, 0, out=kc)


def climate_adjustment(*, u2: Values, rh_min: Values, height: Values) -> Array:
    """What to add to a tabled Kc mid or Kc end (FAO-56 eqs. 62 and 65).

    Wind is in m/s, humidity in % and the crop's height in m. Each is held to the range for which
    the book gives the equation, and a crop under 0.1 m is not adjusted.
    """
    roughness = np.where(height >= 0.1, (np.minimum(height, 10) / 3) ** 0.3, 0)
    air = 0.04 * (np.clip(u2, 1, 6) - TABLED_U2) - 0.004 * (np.clip(rh_min, 20, 80) - TABLED_RH_MIN)
    return np.asarray(air * roughness)


def too_cold(season: LocalSeason, climate: CropClimate) -> Mask:
    """At which places the mid-season is too cold to ripen in. The need there looks safely low."""
    crop = season.any_kind
    middle, late = np.einsum(
        "sm...,m...->s...", season.decades.stage_months, climate.normal_temperature
    )
    ripening = np.maximum(middle, late) if crop.overwinters else middle
    # A crop that stands all year rests in the cold, and a hardy one until frost.
    when_resting = middle < crop.coldest - GROWTH_TEMPERATURE
    if crop.coldest > GROWTH_TEMPERATURE:
        when_resting |= climate.normal_temperature.min(axis=0) < crop.coldest - _BEARABLE_WINTER
    return np.asarray(np.where(season.days >= YEAR, when_resting, ripening < crop.coldest))
