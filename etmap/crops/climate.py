"""The weather that crops meet, as named arrays over (year, time, place)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from etmap.arrays import Array, Indices, first_known
from etmap.crops.decades import decade_rates, decade_totals, monthly_means
from etmap.crops.rain import effective_rain
from etmap.crops.soil.days import Record
from etmap.crops.stages import GrowingClimate
from etmap.physics.air import saturation_pressure
from etmap.physics.calendar import DAYS_IN_MONTH

TABLED_U2, TABLED_RH_MIN = 2.0, 45.0  # m/s and %: the climate for which FAO-56 gives Kc
_ARRAYS = ("et0", "rain", "tmax", "tmin", "u2", "ea")
_JANUARY, _JULY = 0, 6


@dataclass(frozen=True, eq=False, kw_only=True)
class CropClimate:
    """The weather of some years at some places.

    Each array is shaped (year, time, place), and time is 12 months or 365 days. A mean or a dry
    year is one year. Each year stands alone: a season that passes 31 December goes on in January
    of the same year.

    Attributes
    ----------
    et0, rain : ndarray
        In mm/day.
    tmax, tmin : ndarray
        In °C, or NaN where they are unknown.
    u2 : ndarray
        Wind at 2 m, in m/s.
    ea : ndarray, optional
        Vapour pressure in kPa, and NaN where it is not measured.
    rain_method : str
        How much of the rain is effective, as `effective_rain` takes it.
    record : Record, optional
        The years that a soil goes through, if the records have any.
    """

    et0: Array
    rain: Array
    tmax: Array
    tmin: Array
    u2: Array
    ea: Array | None = None
    rain_method: str
    record: Record | None = None

    def at(self, places: slice | Indices | list[int]) -> Self:
        """The same years at some of the places."""
        arrays = {name: x for name in _ARRAYS if (x := getattr(self, name)) is not None}
        chosen = {name: values[..., places] for name, values in arrays.items()}
        return replace(self, **chosen, record=self.record.at(places) if self.record else None)

    @property
    def soil_record(self) -> Record:
        """The years that a soil goes through, or else the mean year."""
        return self.record or Record((), self.monthly_et0, monthly_means(self.rain))

    @cached_property
    def monthly_et0(self) -> Array:
        """ET0 in mm/day, (year, month, place)."""
        return monthly_means(self.et0)

    @cached_property
    def monthly_rain_mm(self) -> Array:
        """Rain in mm, (year, month, place)."""
        return monthly_means(self.rain) * DAYS_IN_MONTH.astype(self.rain.dtype)[:, None]

    @cached_property
    def monthly_u2(self) -> Array:
        """Wind in m/s, (year, month, place)."""
        return monthly_means(self.u2)

    @cached_property
    def monthly_rh_min(self) -> Array:
        """The day's lowest humidity in %, (year, month, place).

        It is from the measured vapour pressure (FAO-56 eq. 63), or else from the temperatures.
        """
        tmax = monthly_means(self.tmax)
        rh_min = minimum_humidity(tmax=tmax, tmin=monthly_means(self.tmin))
        if self.ea is not None:
            rh_min = first_known(100 * monthly_means(self.ea) / saturation_pressure(tmax), rh_min)
        return first_known(rh_min, TABLED_RH_MIN)

    @cached_property
    def decade_et0(self) -> Array:
        """ET0 in mm/day, (year, decade, place)."""
        return decade_rates(self.monthly_et0)

    @cached_property
    def decade_rain(self) -> Array:
        """Effective rain in mm, (year, decade, place)."""
        return decade_totals(effective_rain(self.monthly_rain_mm, self.rain_method))

    @cached_property
    def normal_temperature(self) -> Array:
        """The mean of all years in °C, (month, place)."""
        return np.asarray(monthly_means((self.tmax + self.tmin) / 2).mean(axis=0))

    def growing(self, lat: Array, lon: Array) -> GrowingClimate:
        """Each place's mean year, as far as the choice of seasons goes."""
        et0, rain_mm = self.monthly_et0.mean(axis=0), self.monthly_rain_mm.mean(axis=0)
        aridity = rain_mm.sum(axis=0) / np.maximum(DAYS_IN_MONTH @ et0, 1)
        # With no latitude, the season of the highest ET0 shows the hemisphere.
        north = first_known(lat, et0[_JULY] - et0[_JANUARY])
        return GrowingClimate(
            self.normal_temperature, np.maximum(1 - aridity, 0), north < 0, lat, lon
        )


def minimum_humidity(*, tmax: Array, tmin: Array) -> Array:
    """Mean daily minimum relative humidity in % from temperatures in °C (FAO-56 eq. 64)."""
    # The ratio of two saturation pressures (eq. 11), in one exponential.
    return np.asarray(100 * np.exp(17.27 * (tmin / (tmin + 237.3) - tmax / (tmax + 237.3))))
