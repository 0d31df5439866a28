"""What Penman-Monteith needs of each record, by the best route that the record allows."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from etmap.arrays import Array, Indices, Mask, first_known, floats
from etmap.physics import air, radiation, reference
from etmap.physics.calendar import mid_month_day
from etmap.records.humidity import vapour_pressure
from etmap.records.stationset import StationSet

INPUT_FIELDS = ("ea", "u2", "rs")  # humidity, wind and radiation: what a station may lack
_BLOCK = 65_536  # records computed at a time, which keeps the equations' scratch arrays small


@dataclass(frozen=True)
class Weather:
    """Arrays of one shape, in canonical units, with NaN for what is not known."""

    tmax: Array
    tmin: Array
    ea: Array
    u2: Array
    rs: Array
    ra: Array
    elevation: Array
    soil_heat: Array

    def __getitem__(self, which: Any) -> "Weather":
        return Weather(*(getattr(self, field.name)[which] for field in fields(self)))

    def penman_monteith(self) -> Array:
        """FAO-56 ET0, and NaN where an input is missing."""
        return reference.penman_monteith(**vars(self))

    def hargreaves(self) -> Array:
        """Hargreaves ET0."""
        return reference.hargreaves(tmax=self.tmax, tmin=self.tmin, ra=self.ra)

    def pmt(self) -> Array:
        """FAO's temperature-only Penman-Monteith."""
        return reference.pmt(
            tmax=self.tmax,
            tmin=self.tmin,
            ra=self.ra,
            elevation=self.elevation,
            soil_heat=self.soil_heat,
        )

    def with_wind(self, assumed: float | None) -> "Weather":
        """With this wind, if one is given, wherever none is known."""
        return self if assumed is None else replace(self, u2=first_known(self.u2, floats(assumed)))

    def warmed(self, degrees: float) -> "Weather":
        """Warmer by so many °C, at the same relative humidity, wind and radiation."""
        if not degrees:
            return self
        tmax, tmin = self.tmax + degrees, self.tmin + degrees
        before = air.mean_saturation_pressure(tmax=self.tmax, tmin=self.tmin)
        after = air.mean_saturation_pressure(tmax=tmax, tmin=tmin)
        return replace(self, tmax=tmax, tmin=tmin, ea=self.ea * after / before)

    def has_temperatures(self) -> Mask:
        """Where Tmax and Tmin are both known and in order."""
        return self.tmax >= self.tmin

    def measured(self) -> Mask:
        """Whether humidity, wind and radiation are known, along a new last axis."""
        return np.stack([~np.isnan(getattr(self, name)) for name in INPUT_FIELDS], axis=-1)

    def temperatures_only(self) -> "Weather":
        """The same with humidity, wind and radiation forgotten."""
        unknown = np.broadcast_to(np.nan, self.tmax.shape)
        return replace(self, ea=unknown, u2=unknown, rs=unknown)


def blocks(chosen: Mask) -> Iterator[Indices]:
    """The positions of the chosen records, a block at a time."""
    for start in range(0, len(chosen), _BLOCK):
        if (rows := np.flatnonzero(chosen[start : start + _BLOCK])).size:
            yield rows + start


def weather_of(stations: StationSet) -> Weather:
    """The weather of each record."""
    tmax, tmin = stations.values("tmax"), stations.values("tmin")
    ra, daylight = _sun(stations)
    rs: Array = stations.values("rs")
    if "sunshine" in stations.records:
        sunshine = stations.values("sunshine")
        derived = radiation.radiation_from_sunshine(sunshine=sunshine, daylight=daylight, ra=ra)
        rs = first_known(rs, derived)
    previous, following = neighbouring_months(stations)
    return Weather(
        tmax=tmax,
        tmin=tmin,
        ea=vapour_pressure(stations.values),
        u2=stations.values("u2"),
        rs=rs,
        ra=ra,
        elevation=stations.site_values("elevation"),
        soil_heat=radiation.monthly_soil_heat(
            previous=previous, current=(tmax + tmin) / 2, following=following
        ),
    )


def is_daily(stations: StationSet) -> Mask:
    """Which records are days."""
    return np.asarray(stations.records["step"] == "daily")


def neighbouring_months(stations: StationSet) -> tuple[Array, Array]:
    """Mean temperature of the month before and after each record; NaN if absent, and for days."""
    sides = np.full((2, len(stations.records)), np.nan)
    rows = np.flatnonzero(~is_daily(stations))
    if rows.size:
        month, year = stations.values("month")[rows] - 1, stations.values("year")[rows]
        tmean = (stations.values("tmax")[rows] + stations.values("tmin")[rows]) / 2
        site = stations.site_rows()[rows]

        def key(shift: int) -> Array:
            # Normals wrap round the year, and sort before the station's series.
            time = np.where(np.isnan(year), (month + shift) % 12, 12 * (year + 2) + month + shift)
            return np.asarray(site * 1e6 + time)

        own = key(0)
        for side, wanted in zip(sides, (key(-1), key(1)), strict=True):
            found = np.minimum(np.searchsorted(own, wanted), len(own) - 1)
            side[rows] = np.where(own[found] == wanted, tmean[found], np.nan)
    return sides[0], sides[1]


def _sun(stations: StationSet) -> tuple[Array, Array]:
    """Extraterrestrial radiation and day length, worked out once for each station and day."""
    dated = stations.records["date"].dt.day_of_year.to_numpy(dtype=float, na_value=np.nan)
    day = first_known(dated, mid_month_day(stations.values("month"))).astype(np.intp)
    days = np.flatnonzero(np.bincount(day))
    cell = stations.site_rows() * len(days) + np.searchsorted(days, day)
    lat = stations.sites["lat"].to_numpy(dtype=float)[:, None]
    return (
        radiation.extraterrestrial_radiation(lat=lat, day=days).take(cell),
        radiation.daylight_hours(lat=lat, day=days).take(cell),
    )
