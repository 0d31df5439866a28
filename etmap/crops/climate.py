"""What crops need to know of the year at some places."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from etmap.arrays import Array
from etmap.crops.choice import GrowingClimate
from etmap.crops.coefficients import TABLED_RH_MIN, minimum_humidity
from etmap.crops.decades import decade_rates, decade_totals
from etmap.crops.rain import effective_rain
from etmap.physics.calendar import DAYS_IN_MONTH


@dataclass(frozen=True, eq=False, kw_only=True)
class CropClimate:
    """Arrays of (12 months, places)."""

    et0: Array  # mm/day
    rain_mm: Array
    tmax: Array  # °C
    tmin: Array
    u2: Array  # m/s
    rain_method: str

    def __getitem__(self, places: Any) -> "CropClimate":
        months = {name: getattr(self, name) for name in ("et0", "rain_mm", "tmax", "tmin", "u2")}
        picked = {name: values[:, places] for name, values in months.items()}
        return CropClimate(**picked, rain_method=self.rain_method)

    @cached_property
    def decade_et0(self) -> Array:
        """ET0 in mm/day, (36, places)."""
        return decade_rates(self.et0)

    @cached_property
    def decade_rain(self) -> Array:
        """Effective rain in mm, (36, places)."""
        return decade_totals(effective_rain(self.rain_mm, self.rain_method))

    @cached_property
    def rh_min(self) -> Array:
        """The day's lowest humidity in %, which comes from the temperatures as in CROPWAT."""
        rh_min = minimum_humidity(tmax=self.tmax, tmin=self.tmin)
        return np.where(np.isnan(rh_min), TABLED_RH_MIN, rh_min)

    @property
    def temperature(self) -> Array:
        """The months' means in °C."""
        return (self.tmax + self.tmin) / 2

    def typical(self, lat: Array) -> GrowingClimate:
        """The places' median, which a few high mountains do not sway."""
        covered = self.rain_mm.sum(axis=0) / np.maximum(DAYS_IN_MONTH @ self.et0, 1)
        known = np.isfinite(covered) | np.isnan(covered).all()
        dryness = max(1 - float(np.median(covered[known])), 0)
        # With no latitude, the season of the highest ET0 shows the hemisphere.
        north = np.where(np.isnan(lat), self.et0[6] - self.et0[0], lat)
        temperature = np.median(self.temperature[:, known], axis=1)
        return GrowingClimate(temperature, dryness, is_southern=bool(np.median(north) < 0))
