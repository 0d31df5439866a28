"""Crop ET and net irrigation need (FAO-56 chapter 6, by decade as in CROPWAT 8).

Every array is shaped (year, time, place), and no place or year affects another.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from etmap.arrays import Array, Mask, Values
from etmap.crops.climate import TABLED_RH_MIN, TABLED_U2, CropClimate
from etmap.crops.decades import YEAR, monthly_totals
from etmap.crops.season import LATE_SEASON, MID_SEASON, CropSeason
from etmap.crops.stages import GROWTH_TEMPERATURE

M3_PER_MM_HA = 10
LOWEST_ADJUSTED_KC_END = 0.45  # a crop that dries in the field does not answer to the air
_EACH_DECADE = np.eye(36, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class CropNeed:
    """One crop's water, on its own land.

    Attributes
    ----------
    kc : ndarray, shape (year, 3, place)
        Kc initial, mid-season and end, adjusted for the climate.
    etc, irrigation : ndarray, shape (year, decade of the season, place)
        Crop ET and the net need, in mm.
    """

    kc: Array
    etc: Array
    irrigation: Array


@dataclass(frozen=True, eq=False)
class SchemeNeed:
    """The water of all a plan's crops, with the ET0 and rain that it rests on.

    The mean of its arrays over some places is the need of those places together. That is not so
    of the climate, because spare rain in one place does not water another.

    Attributes
    ----------
    seasons, crops : sequence
        Each crop's season and its need, in the plan's order.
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
    def of(cls, seasons: Sequence[CropSeason], climate: CropClimate) -> Self:
        """Work out the need of every season at every place."""
        crops = [crop_need(season, climate) for season in seasons]
        return cls(
            seasons, crops, climate.monthly_et0, climate.monthly_rain_mm, climate.decade_rain
        )

    def arrays(self) -> dict[str, Array]:
        """Every array by a name of its own, so that a map can average them by zone."""
        arrays = {"et0": self.et0, "rain_mm": self.rain_mm, "decade_rain": self.decade_rain}
        for number, crop in enumerate(self.crops):
            arrays |= {f"{name} {number}": values for name, values in vars(crop).items()}
        return arrays

    def with_arrays(self, arrays: Mapping[str, Array]) -> Self:
        """The same seasons with other values, under the names that `arrays()` gives."""
        crops = [
            CropNeed(**{name: arrays[f"{name} {number}"] for name in vars(crop)})
            for number, crop in enumerate(self.crops)
        ]
        return type(self)(
            self.seasons, crops, arrays["et0"], arrays["rain_mm"], arrays["decade_rain"]
        )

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
        weights = [
            season.share * _EACH_DECADE[:, season.decades.decade] * season.decades.to_months.sum(0)
            for season in self.seasons
        ]
        return np.asarray(np.hstack(weights) @ np.concatenate(depths, axis=1))


def crop_need(season: CropSeason, climate: CropClimate) -> CropNeed:
    """Crop ET less effective rain in each decade. As in CROPWAT, no rain is carried over."""
    decades, kc = season.decades, adjusted_kc(season, climate)
    etc = decades.kc_days @ kc
    etc *= climate.decade_et0.take(decades.decade, axis=1)
    rain = season_rain(season, climate.decade_rain)
    irrigation = np.subtract(etc, rain, out=rain)  # in place, which is quicker on a large map
    if season.paddy:
        irrigation += decades.paddy_mm[:, None]
    return CropNeed(kc, etc, np.maximum(irrigation, 0, out=irrigation))


def season_rain(season: CropSeason, decade_rain: Array) -> Array:
    """Of the effective rain in the year's 36 decades, what falls while the field takes water."""
    rain = decade_rain.take(season.decades.decade, axis=1)
    rain *= season.decades.rain_share[:, None]
    return rain


def adjusted_kc(season: CropSeason, climate: CropClimate) -> Array:
    """Kc ini, mid and end, (year, 3, place), with the mean wind and humidity of their stages."""

    def adjustment(stage: int) -> Array:
        months = season.stage_months(stage)
        u2, rh_min = months @ climate.monthly_u2, months @ climate.monthly_rh_min
        return climate_adjustment(u2=u2, rh_min=rh_min, height=season.height)

    years, _, places = climate.u2.shape
    kc = np.empty((years, 3, places), np.float32)
    kc[:] = np.array(season.kc)[:, None]
    kc[:, 1] += adjustment(MID_SEASON)
    if season.kc[2] >= LOWEST_ADJUSTED_KC_END:
        kc[:, 2] += adjustment(LATE_SEASON)
    return np.maximum(kc, 0, out=kc)


def climate_adjustment(*, u2: Values, rh_min: Values, height: float) -> Array:
    """What to add to a tabled Kc mid or Kc end (FAO-56 eqs. 62 and 65).

    Wind is in m/s, humidity in % and the crop's height in m. Each is held to the range for which
    the book gives the equation, and a crop under 0.1 m is not adjusted.
    """
    roughness = (min(height, 10) / 3) ** 0.3 if height >= 0.1 else 0.0
    air = 0.04 * (np.clip(u2, 1, 6) - TABLED_U2) - 0.004 * (np.clip(rh_min, 20, 80) - TABLED_RH_MIN)
    return np.asarray(air * roughness)


def too_cold(season: CropSeason, climate: CropClimate) -> Mask:
    """At which places the mid-season is too cold for growth. The need there looks safely low."""
    # A crop that stands all year rests in the cold, and only frost harms it.
    limit = GROWTH_TEMPERATURE if season.days < YEAR else 0
    return np.asarray(season.stage_months(MID_SEASON) @ climate.normal_temperature < limit)
