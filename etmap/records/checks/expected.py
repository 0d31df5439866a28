"""What a record should hold, by the world climate at its place and its own other columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array, floats
from etmap.climate.world import world_climate
from etmap.physics import air, radiation
from etmap.physics.calendar import mid_month_day
from etmap.physics.reference import penman_monteith

TEMPERATURES = ("tmax", "tmin")
HUMIDITY = ("ea", "tdew", "rh_max", "rh_min", "rh")
RADIATION = ("rs", "sunshine")
_CLIMATE = ("tmax", "tmin", "ea", "u2", "rs", "rain")
_MERIDIANS = np.arange(-170.0, 180, 20)


@dataclass(frozen=True)
class Expected:
    """The climate of each station and calendar month. NaN where the latitude is not known."""

    normals: dict[str, Array]  # each shaped (12, stations)
    lat: Array
    placed: NDArray[np.bool_]  # the others have only the climate of their latitude

    @classmethod
    def at(
        cls, sites: pd.DataFrame, *, doubtful_lat: NDArray[np.bool_], misplaced: NDArray[np.bool_]
    ) -> "Expected":
        """Look the sites up, passing over coordinates that are in doubt."""
        lon, lat, elevation = (sites[name].to_numpy(float) for name in ("lon", "lat", "elevation"))
        lon, lat = np.where(misplaced, np.nan, lon), np.where(doubtful_lat, np.nan, lat)
        elevation = np.where(misplaced, 0, np.nan_to_num(elevation))
        placed, zonal = ~np.isnan(lon + lat), np.isnan(lon) & ~np.isnan(lat)
        normals = {name: np.full((12, len(sites)), np.nan) for name in _CLIMATE}
        if placed.any():
            climate = world_climate(lon=lon[placed], lat=lat[placed], elevation=elevation[placed])
            for name in _CLIMATE:
                normals[name][:, placed] = getattr(climate, name)
        if zonal.any():
            count = len(_MERIDIANS)
            climate = world_climate(
                lon=np.tile(_MERIDIANS, zonal.sum()),
                lat=lat[zonal].repeat(count),
                elevation=elevation[zonal].repeat(count),
            )
            for name in _CLIMATE[:-1]:  # a latitude says nothing of rain
                around = getattr(climate, name).reshape(12, -1, count)
                normals[name][:, zonal] = np.median(around, axis=-1)
        day = mid_month_day(np.arange(1, 13))[:, None]
        normals["ra"] = radiation.extraterrestrial_radiation(lat=lat, day=day)
        normals["daylight"] = radiation.daylight_hours(lat=lat, day=day)
        normals["elevation"] = np.tile(elevation, (12, 1))
        return cls(normals, lat, placed)

    def usual(self, name: str) -> Array:
        """A variable's normals, shaped (12, stations), in its own unit."""
        records = Records(self, np.arange(self.normals["ra"].size).reshape(12, -1), {})
        if name == "sunshine":
            return records.sunny_share() * self.normals["daylight"]
        return records.expected(name)

    def of(self, station: NDArray[Any], month: NDArray[Any], own: Mapping[str, Array]) -> "Records":
        """The same for some records, given their stations, months and own values."""
        return Records(self, (month.astype(np.intp) - 1) * len(self.placed) + station, own)


@dataclass(frozen=True)
class Records:
    """Days or months, whose columns can each be set beside what the others lead one to expect."""

    climate: Expected
    cell: NDArray[np.intp]
    own: Mapping[str, Array]

    def normal(self, name: str) -> Array:
        """The world climate's value."""
        return self.climate.normals[name].take(self.cell)

    def expected(self, name: str) -> Array:
        """A variable's likely value. For any humidity that is `ea`, and for sunshine `rs`."""
        if name in HUMIDITY:
            # The dew point follows the night's temperature, in a warm year as in a scenario.
            warming = air.saturation_pressure(self.best("tmin"))
            return self.normal("ea") * warming / air.saturation_pressure(self.normal("tmin"))
        if name != "et0":
            return self.normal("rs" if name in RADIATION else name)
        weather = {name: self.best(name) for name in (*TEMPERATURES, "u2")}
        return penman_monteith(
            **weather,
            ea=self.best(*HUMIDITY),
            rs=self.best(*RADIATION),
            ra=self.normal("ra"),
            elevation=self.normal("elevation"),
        )

    def comparable(self, name: str, values: Array) -> Array:
        """Values in the terms of `expected`."""
        if name == "tdew":
            return air.saturation_pressure(np.clip(values, -100, 100))
        if name == "sunshine":
            daylight, ra = self.normal("daylight"), self.normal("ra")
            return radiation.radiation_from_sunshine(sunshine=values, daylight=daylight, ra=ra)
        if name.startswith("rh"):
            at = {"rh": TEMPERATURES, "rh_max": ["tmin"], "rh_min": ["tmax"]}[name]
            temperature = np.mean([self.best(own) for own in at], axis=0)
            return floats(air.saturation_pressure(temperature) * values / 100)
        return values

    def sunny_share(self) -> Array:
        """The usual share of the daylight that has sunshine, by Ångström's formula reversed."""
        clearness = self.normal("rs") / np.maximum(self.normal("ra"), 1e-9)
        return np.asarray(np.clip((clearness - 0.25) / 0.5, 0.02, 0.95))

    def best(self, *names: str) -> Array:
        """The first of these that a record has, and otherwise what is expected."""
        values = self.expected(names[0])
        for name in reversed(names):
            if name in self.own:
                own = self.comparable(name, self.own[name])
                values = np.where(np.isnan(own), values, own)
        return values
