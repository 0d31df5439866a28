"""Crop ET and net irrigation need by decade, at any number of places at once."""

from dataclasses import dataclass

import numpy as np

from etmap.arrays import Array
from etmap.crops.coefficients import LOWEST_ADJUSTED_KC_END, climate_adjustment, minimum_humidity
from etmap.crops.decades import decade_rates, decade_totals
from etmap.crops.rain import effective_rain
from etmap.crops.season import Season


@dataclass(frozen=True, eq=False)
class CropClimate:
    """What crops need to know of a mean year. Places run along the last axis."""

    et0: Array  # (36, places), mm/day
    effective_rain: Array  # (36, places), mm
    u2: Array  # (12, places), m/s
    rh_min: Array  # (12, places), %

    @classmethod
    def from_months(
        cls, *, et0: Array, rain_mm: Array, tmax: Array, tmin: Array, u2: Array, rain_method: str
    ) -> "CropClimate":
        """From arrays of (12, places): ET0 in mm/day, rain in mm a month, °C and m/s."""
        et0, rain_mm, tmax, tmin, u2 = (
            np.asarray(values, dtype=np.float32) for values in (et0, rain_mm, tmax, tmin, u2)
        )
        return cls(
            et0=decade_rates(et0),
            effective_rain=decade_totals(effective_rain(rain_mm, rain_method)),
            u2=u2,
            rh_min=minimum_humidity(tmax=tmax, tmin=tmin),
        )


@dataclass(frozen=True, eq=False)
class CropNeed:
    """A season's water in mm, as arrays of (the season's decades, places)."""

    kc: Array  # (3, places): initial, mid-season and end, adjusted for the climate
    etc: Array
    effective_rain: Array
    irrigation: Array


def adjusted_kc(season: Season, climate: CropClimate) -> Array:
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


def crop_need(season: Season, climate: CropClimate) -> CropNeed:
    """Crop ET less effective rain in each decade. As in CROPWAT, no rain is carried over."""
    rows, kc = season.decades, adjusted_kc(season, climate)
    etc = rows.kc_days @ kc
    etc *= climate.et0[rows.decade]
    rain = climate.effective_rain[rows.decade]
    rain *= rows.rain_share[:, None]
    irrigation = etc - rain
    if season.paddy:
        irrigation += rows.paddy_mm[:, None]
    return CropNeed(kc, etc, rain, np.maximum(irrigation, 0, out=irrigation))
