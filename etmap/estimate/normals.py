"""The mean year of a station or a cell. Models see only this, and never a single day."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from etmap.arrays import Array, Mask, first_known
from etmap.methods import INPUTS
from etmap.physics import air, potential, radiation
from etmap.physics.calendar import mid_month_day
from etmap.physics.precision import reals
from etmap.spatial.places import unit_vectors
from etmap.weather.arrays import Weather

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
        shape, dtype = (len(lat), 12), means["tmax"].dtype
        unknown = np.broadcast_to(np.array(np.nan, dtype), shape)
        if (ra := means.get("ra")) is None:
            ra = radiation.extraterrestrial_radiation(lat=lat[:, None], day=mid_month_day(_MONTHS))
        tmax, tmin = means["tmax"], means["tmin"]
        recorded = tmax >= tmin
        if not recorded.all():
            tmax, tmin = np.where(recorded, tmax, np.nan), np.where(recorded, tmin, np.nan)
        if (soil_heat := means.get("soil_heat")) is None:
            soil_heat = soil_heat_of_year((tmax + tmin) / 2, axis=1)
        if not recorded.all():
            tmax = _whole_year(tmax, ra, _SEASONAL_RESPONSE["tmax"])
            guess = np.minimum(_whole_year(tmin, ra, _SEASONAL_RESPONSE["tmin"]), tmax - 1)
            tmin, soil_heat = np.where(recorded, tmin, guess), np.where(recorded, soil_heat, 0)
        weather = Weather(
            tmax=tmax,
            tmin=tmin,
            **{name: means.get(name, unknown) for name in INPUTS},
            ra=ra,
            elevation=np.broadcast_to(elevation[:, None].astype(dtype), shape),
            soil_heat=soil_heat,
        )
        rain = np.maximum(means["rain"], 0) if "rain" in means else unknown
        no_days = np.broadcast_to(0.0, shape)
        return cls(lat, lon, weather, recorded, means.get("et0", unknown), rain, no_days, unknown)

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

    def has_wind(self) -> Mask:
        """The stations that measured wind in some month."""
        return np.asarray(~np.isnan(self.weather.u2).all(axis=1))

    def reference(self) -> Array:
        """The ET0 to learn from and score on: Penman-Monteith, or else the records' own."""
        known = first_known(self.weather.penman_monteith(), self.given)
        return np.where(self.recorded, known, np.nan)


def thornthwaite_inputs(tmean: Array, *, lat: Array) -> dict[str, Array]:
    """Day length and heat index by place and month, from a mean year's `tmean` in that shape."""
    daylight = radiation.daylight_hours(lat=lat[:, None], day=mid_month_day(_MONTHS))
    heat_index = potential.annual_heat_index(tmean, axis=1)[:, None]
    return {"daylight": daylight, "heat_index": np.broadcast_to(heat_index, daylight.shape)}


def soil_heat_of_year(tmean: Array, *, axis: int) -> Array:
    """Soil heat flux in the twelve months of a mean year, which lie along `axis`."""
    return radiation.monthly_soil_heat(
        previous=np.roll(tmean, 1, axis), current=tmean, following=np.roll(tmean, -1, axis)
    )


def shape_of(name: str, weather: Weather) -> Array:
    """What `ea`, `u2` or `rs` is in proportion to, from one day or year to the next."""
    if name == "ea":
        return air.saturation_pressure(weather.tmin)  # FAO-56 eq. 48
    spread = np.abs(weather.tmax - weather.tmin)
    if name == "u2":
        return reals(np.exp(-_CALMING * spread))
    # FAO-56 eq. 50, kept above zero in polar night and on a day with no range.
    return reals((weather.ra + 0.01) * np.sqrt(spread + 0.1))


def things_to_average(weather: Weather) -> Iterator[tuple[str, Array]]:
    """What is averaged by calendar month, over the records that have it, to make a mean year.

    An input comes with its `shape_of`. Its mean is taken relative to that, so that a few odd years
    of it still fit the mean temperatures, and so that spreading it back over the records keeps it.
    """
    lacking = ~weather.has_temperatures()
    for name in ("tmax", "tmin", "soil_heat"):
        yield name, np.where(lacking, np.nan, getattr(weather, name))
    for name in INPUTS:
        values = getattr(weather, name)
        if not (unknown := lacking | np.isnan(values)).all():
            yield name, np.where(unknown, np.nan, values)
            yield f"shape of {name}", np.where(unknown, np.nan, shape_of(name, weather))


def means_from(averages: Mapping[str, Array], ra: Array) -> dict[str, Array]:
    """The mean year's weather, from the averages of `things_to_average` and each month's Ra."""
    means = {name: averages[name] for name in ("tmax", "tmin", "soil_heat")}
    unknown = np.array(np.nan)
    year = Weather(**means, **dict.fromkeys(INPUTS, unknown), ra=ra, elevation=unknown)
    for name in INPUTS:
        if name in averages:
            means[name] = averages[name] / averages[f"shape of {name}"] * shape_of(name, year)
    return means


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
