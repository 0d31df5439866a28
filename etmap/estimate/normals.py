"""Each station's mean year. Models see only this, never a single day as if it were a mean."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from etmap.arrays import Array, Indices, Mask, first_known, floats
from etmap.estimate.weather import INPUT_FIELDS, Weather, is_daily
from etmap.physics import air, radiation
from etmap.physics.calendar import mid_month_day
from etmap.records.stationset import StationSet
from etmap.spatial.places import unit_vectors

DAYS_FOR_A_MEAN = 20  # of one calendar month, from any years
_CALMING = 0.035  # wind falls by this share for each °C of extra range, as five long records show
_MONTHS = np.arange(1, 13)
# Temperature follows the previous month's Ra at about this rate, in °C for each MJ/m²/day.
_SEASONAL_RESPONSE = {"tmax": 0.75, "tmin": 0.6}
_RESPONSE_FIRMNESS = 30.0  # the sum of squares of Ra at which a station's own rate counts as much


@dataclass(frozen=True)
class Normals:
    """A row for each station and, but for the position, a column for each month.

    Temperatures are filled in for months that are not `recorded`; nothing else is.
    """

    lat: Array
    lon: Array
    weather: Weather
    recorded: Mask
    given: Array  # the records' own ET0
    rain: Array
    # At a station with no monthly mean of wind: how many days have wind, and its mean square root.
    odd_days: Array
    odd_root_wind: Array

    @classmethod
    def of(cls, *, lon: Array, lat: Array, elevation: Array, **means: Array) -> "Normals":
        """From monthly means by station and month. Only `tmax` and `tmin` must be given."""
        shape, unknown = (len(lat), 12), np.full((len(lat), 12), np.nan)
        ra = radiation.extraterrestrial_radiation(lat=lat[:, None], day=mid_month_day(_MONTHS))
        recorded = means["tmax"] >= means["tmin"]
        known = {name: np.where(recorded, means[name], np.nan) for name in _SEASONAL_RESPONSE}
        tmax, tmin = (_whole_year(known[name], ra, _SEASONAL_RESPONSE[name]) for name in known)
        if (soil_heat := means.get("soil_heat")) is None:
            soil_heat = soil_heat_of_year((known["tmax"] + known["tmin"]) / 2, axis=1)
        weather = Weather(
            tmax=tmax,
            tmin=np.where(recorded, tmin, np.minimum(tmin, tmax - 1)),
            **{name: means.get(name, unknown) for name in INPUT_FIELDS},
            ra=ra,
            elevation=np.broadcast_to(elevation[:, None], shape),
            soil_heat=np.nan_to_num(soil_heat),
        )
        rain = np.maximum(means.get("rain", unknown), 0)
        return cls(
            lat, lon, weather, recorded, means.get("et0", unknown), rain, np.zeros(shape), unknown
        )

    def __len__(self) -> int:
        return len(self.lat)

    def __getitem__(self, which: Any) -> "Normals":
        return Normals(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def elevation(self) -> Array:
        """Of each station, in m."""
        return self.weather.elevation[:, 0]

    @property
    def xyz(self) -> Array:
        """Each station on the unit sphere."""
        return unit_vectors(lon=self.lon, lat=self.lat)

    def usable(self) -> Mask:
        """The stations that a model can work on: placed, and with a month of temperatures."""
        placed = np.isfinite(self.lat + self.lon + self.elevation)
        return np.asarray(placed & self.recorded.any(axis=1))

    def reference(self) -> Array:
        """The ET0 to learn from and score on: Penman-Monteith, or else the records' own."""
        known = first_known(self.weather.penman_monteith(), self.given)
        return np.where(self.recorded, known, np.nan)

    def without_given(self) -> "Normals":
        """The same stations as if their records stated no ET0."""
        return replace(self, given=np.full_like(self.given, np.nan))


def soil_heat_of_year(tmean: Array, *, axis: int) -> Array:
    """Soil heat flux in the twelve months of a mean year, which lie along `axis`."""
    return radiation.monthly_soil_heat(
        previous=np.roll(tmean, 1, axis), current=tmean, following=np.roll(tmean, -1, axis)
    )


def cells_of(stations: StationSet) -> Indices:
    """For each record, its place in a flattened table of stations by months."""
    months: Indices = stations.records["month"].to_numpy(dtype=np.intp)
    return stations.site_rows() * 12 + months - 1


def shape_of(name: str, weather: Weather) -> Array:
    """What `ea`, `u2` or `rs` is in proportion to, from one day or year to the next."""
    if name == "ea":
        return air.saturation_pressure(weather.tmin)  # FAO-56 eq. 48
    spread = np.abs(weather.tmax - weather.tmin)
    if name == "u2":
        return floats(np.exp(-_CALMING * spread))
    # FAO-56 eq. 50, kept above zero in polar night and on a day with no range.
    return floats((weather.ra + 0.01) * np.sqrt(spread + 0.1))


def normals_of(stations: StationSet, weather: Weather) -> Normals:
    """The mean year of every station in `stations.sites`, from the weather of its records."""
    cells, shape = cells_of(stations), (len(stations.sites), 12)
    lengths = np.where(is_daily(stations), 1.0, 30.0)
    days = lengths * weather.has_temperatures()

    def mean(values: Array, *, where: Array | None = None, days: Array = days) -> Array:
        if np.isnan(values).all():
            return np.full(shape, np.nan)
        weights = np.where(np.isnan(values if where is None else where), 0, days)
        count = np.bincount(cells, weights, minlength=shape[0] * 12)
        total = np.bincount(cells, np.where(weights > 0, values * weights, 0), minlength=len(count))
        return floats(total / np.where(count >= DAYS_FOR_A_MEAN, count, np.nan)).reshape(shape)

    lat, lon, elevation = stations.sites[["lat", "lon", "elevation"]].to_numpy(dtype=float).T
    means = {name: mean(getattr(weather, name)) for name in ("tmax", "tmin", "soil_heat")}
    means["et0"] = mean(np.maximum(stations.values("et0"), 0))
    means["rain"] = mean(stations.values("rain"), days=lengths)  # it may have rows of its own
    normals = Normals.of(lon=lon, lat=lat, elevation=elevation, **means)
    # Means are taken relative to their shapes, so that a few odd years of one input still fit the
    # mean temperatures, and so that spreading a mean back over the records keeps that mean.
    levels = {
        name: mean(values) / mean(shape_of(name, weather), where=values)
        for name in INPUT_FIELDS
        if not np.isnan(values := getattr(weather, name)).all()
    }
    inputs = {name: level * shape_of(name, normals.weather) for name, level in levels.items()}
    normals = replace(normals, weather=replace(normals.weather, **inputs))
    if "u2" not in inputs:
        return normals
    no_mean = np.asarray(np.isnan(inputs["u2"]).all(axis=1))
    odd = ~np.isnan(weather.u2) & no_mean[cells // 12]
    count, total = (
        np.bincount(cells[odd], weights, minlength=shape[0] * 12).reshape(shape)
        for weights in (None, np.sqrt(weather.u2[odd]))
    )
    return replace(normals, odd_days=floats(count), odd_root_wind=total / np.maximum(count, 1))


def _whole_year(temperature: Array, ra: Array, response: float) -> Array:
    """Fill missing months with the sun's seasonal cycle, bent to pass through the known ones."""
    filled = temperature.copy()
    known = ~np.isnan(temperature)
    for row in np.flatnonzero(known.any(axis=1) & ~known.all(axis=1)):
        have = known[row]
        sun = np.roll(ra[row], 1)
        sun -= sun[have].mean()
        rate = (sun[have] @ temperature[row, have] + _RESPONSE_FIRMNESS * response) / (
            sun[have] @ sun[have] + _RESPONSE_FIRMNESS
        )
        rest = (temperature[row] - rate * sun)[have]
        guess = rate * sun + np.interp(_MONTHS, _MONTHS[have], rest, period=12)
        filled[row, ~have] = guess[~have]
    return filled
