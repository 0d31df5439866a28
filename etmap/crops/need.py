"""Crop ET and net irrigation need by decade, at any number of places at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from etmap.arrays import Array
from etmap.crops.climate import CropClimate
from etmap.crops.coefficients import LOWEST_ADJUSTED_KC_END, climate_adjustment
from etmap.crops.season import CropSeason


@dataclass(frozen=True, eq=False)
class CropNeed:
    """A season's water in mm, as arrays of (the season's decades, places)."""

    kc: Array  # (3, places): initial, mid-season and end, adjusted for the climate
    etc: Array
    effective_rain: Array
    irrigation: Array

    def __getitem__(self, places: Any) -> "CropNeed":
        return CropNeed(*(values[:, places] for values in vars(self).values()))


def adjusted_kc(season: CropSeason, climate: CropClimate) -> Array:
    """Kc ini, mid and end at each place, with the mean wind and humidity of their stages."""

    def adjustment(stage: int) -> Array:
        months = season.stage_months(stage)
        return climate_adjustment(
            u2=months @ climate.u2, rh_min=months @ climate.rh_min, height=season.height
        )

    kc = np.repeat(np.array(season.kc, dtype=np.float32)[:, None], climate.u2.shape[1], axis=1)
    kc[1] += adjustment(2)
    if season.kc[2] >= LOWEST_ADJUSTED_KC_END:
        kc[2] += adjustment(3)
    return np.maximum(kc, 0, out=kc)


def season_rain(season: CropSeason, decade_rain: Array) -> Array:
    """Of the effective rain in the year's 36 decades, what falls while the field takes water."""
    return decade_rain[season.decades.decade] * season.decades.rain_share[:, None]


def crop_need(season: CropSeason, climate: CropClimate) -> CropNeed:
    """Crop ET less effective rain in each decade. As in CROPWAT, no rain is carried over."""
    rows, kc = season.decades, adjusted_kc(season, climate)
    etc = rows.kc_days @ kc
    etc *= climate.decade_et0[rows.decade]
    rain = season_rain(season, climate.decade_rain)
    irrigation = etc - rain
    if season.paddy:
        irrigation += rows.paddy_mm[:, None]
    return CropNeed(kc, etc, rain, np.maximum(irrigation, 0, out=irrigation))
