"""ET0 from the world climate alone, where there is no station. Arrays are shaped (12, places)."""

import numpy as np

from etmap.arrays import Array, Values, floats
from etmap.climate.world import sheltered, world_climate
from etmap.estimate.normals import soil_heat_of_year
from etmap.weather.arrays import Weather


def world_weather(
    *,
    lon: Values,
    lat: Values,
    elevation: Values,
    site: str = "farm",
    assume_wind: float | None = None,
    warming: float = 0.0,
) -> Weather:
    """The inputs of Penman-Monteith, with the wind of a kind of `site` and after any `warming`."""
    climate = world_climate(lon=lon, lat=lat, elevation=elevation)
    u2 = sheltered(climate.u2, shelter=climate.fields["shelter"]) if site == "farm" else climate.u2
    tmean = climate.fields["tmean"]
    return Weather(
        tmax=climate.tmax,
        tmin=climate.tmin,
        ea=climate.ea,
        u2=u2 if assume_wind is None else np.full_like(u2, assume_wind),
        rs=climate.rs,
        ra=climate.ra,
        elevation=np.broadcast_to(np.ravel(floats(elevation)), tmean.shape),
        soil_heat=soil_heat_of_year(tmean, axis=0),
    ).warmed(warming)


def world_half_width(et0: Array, *, elevation: Values) -> Array:
    """The half-width of the 90 % interval of the world climate's ET0, in mm/day."""
    return floats((0.08 + 0.14 * et0) * (1 + np.maximum(elevation, 0) / 5000))


def world_rain_factor(rain: Array) -> Array:
    """Nine times in ten, a month's true rain is between `rain` (mm/day) over and times this."""
    return floats(1.35 + 0.4 / np.sqrt(rain + 0.02))
