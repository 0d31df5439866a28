"""What the world climate leads one to expect at a place, and how far a record departs from it."""

import numpy as np

from etmap.arrays import Array, Indices
from etmap.climate.world import world_climate
from etmap.physics import radiation
from etmap.physics.calendar import mid_month_day
from etmap.physics.reference import penman_monteith
from etmap.spatial.elevation import open_dem
from etmap.weather.measures import Element, Fields

_WEATHER = ("tmax", "tmin", "ea", "u2", "rs")
_MERIDIANS = np.arange(-170.0, 180, 20)


def expected_normals(*, lon: Array, lat: Array, elevation: Array) -> dict[str, Array]:
    """Look up the world climate of some places.

    Returns
    -------
    `tmax`, `tmin`, `ea`, `u2`, `rs`, `sunshine`, `et0`, `rain`, `ra` and `daylight` in etmap's
    units, each shaped (12, places). A place with no longitude gets the median of its latitude,
    and no rain. One with no latitude gets NaN.
    """
    normals = {name: np.full((12, len(lat)), np.nan) for name in (*_WEATHER, "rain")}
    placed, zonal = ~np.isnan(lon + lat), np.isnan(lon) & ~np.isnan(lat)
    if placed.any():
        climate = world_climate(lon=lon[placed], lat=lat[placed], elevation=elevation[placed])
        for name, values in normals.items():
            values[:, placed] = getattr(climate, name)
    if zonal.any():
        count = len(_MERIDIANS)
        climate = world_climate(
            lon=np.tile(_MERIDIANS, zonal.sum()),
            lat=lat[zonal].repeat(count),
            elevation=elevation[zonal].repeat(count),
        )
        for name in _WEATHER:
            around = getattr(climate, name).reshape(12, -1, count)
            normals[name][:, zonal] = np.median(around, axis=-1)
    normals |= monthly_sun(lat)
    weather = {name: normals[name] for name in (*_WEATHER, "ra")}
    normals["et0"] = penman_monteith(**weather, elevation=elevation)
    # Ångström's formula (FAO-56 eq. 35), reversed.
    clearness = normals["rs"] / np.maximum(normals["ra"], 1e-9)
    normals["sunshine"] = np.clip((clearness - 0.25) / 0.5, 0.02, 0.95) * normals["daylight"]
    return normals


def monthly_sun(lat: Array) -> dict[str, Array]:
    """`ra` in MJ/m²/day and `daylight` in hours, each shaped (12, places)."""
    lats, which = np.unique(lat, return_inverse=True)  # a row of cells shares its sun
    day = mid_month_day(np.arange(1, 13))[:, None]
    sun = {
        "ra": radiation.extraterrestrial_radiation(lat=lats, day=day),
        "daylight": radiation.daylight_hours(lat=lats, day=day),
    }
    return {name: values.astype(np.float32).take(which, axis=1) for name, values in sun.items()}


class Surroundings:
    """The world climate at the ground around some places, looked up only where it is asked for.

    Positions are rounded to 0.1°, so the cells of a fine grid share a few look-ups.
    """

    def __init__(self, *, lon: Array, lat: Array) -> None:
        self.lon, self.lat = lon, lat
        self._normals: dict[str, Array] = {}
        self._column = np.full(len(lat), -1)  # of each place in `_normals`

    def at(self, places: Indices) -> dict[str, Array]:
        """Like `expected_normals`, with the ground's `elevation` in m."""
        new = places[self._column[places] < 0]
        if new.size:
            self._look_up(new)
        return {name: normal[..., self._column[places]] for name, normal in self._normals.items()}

    def _look_up(self, places: Indices) -> None:
        rounded = np.round([self.lon[places], self.lat[places]], 1)
        keys = np.nan_to_num(rounded, nan=999)
        _, first, which = np.unique(keys[0] + 1j * keys[1], return_index=True, return_inverse=True)
        lon, lat = rounded[:, first]
        ground, placed = np.zeros(len(first)), ~np.isnan(lon + lat)
        if placed.any():
            ground[placed] = open_dem(None).sample(lon=lon[placed], lat=lat[placed])
        found = expected_normals(lon=lon, lat=lat, elevation=ground) | {"elevation": ground}
        self._column[places] = self._column.max() + 1 + which
        for name, values in found.items():
            earlier = self._normals.get(name, values[..., :0])
            self._normals[name] = np.concatenate([earlier, values], axis=-1, dtype=np.float32)


def scaled(element: Element, values: Array) -> Array:
    """Values on the scale on which a departure is a difference."""
    if element.offset is None:
        return values
    return np.log(np.maximum(values, 0) + element.offset)


def departure(element: Element, values: Array, witnesses: Fields, climate: Fields) -> Array:
    """How far monthly means lie beyond what either the climate or their temperatures explain.

    A dull month has a narrow daily range, and a warmer climate holds more vapour. So any value
    between the climate's and the one that follows from the temperatures departs by 0.

    Parameters
    ----------
    values
        Monthly means of the element, with month and place as the last two axes.
    witnesses
        The same months' `tmax` and `tmin`, NaN where unknown, and their `ra`.
    climate
        From `expected_normals`.
    """
    apart = scaled(element, values) - scaled(element, climate[element.name])
    if element.guide is None:
        return apart
    explained = scaled(element, element.guide(witnesses)) - scaled(element, element.guide(climate))
    return np.asarray(apart - np.clip(apart, np.fmin(explained, 0), np.fmax(explained, 0)))


def median_known(values: Array, axis: int, fewest: int = 1) -> Array:
    """The median along an axis, which is kept. It is NaN where too few values are known."""
    ordered = np.sort(values, axis=axis)
    count = np.count_nonzero(~np.isnan(values), axis=axis, keepdims=True)
    lower = np.take_along_axis(ordered, np.maximum(count - 1, 0) // 2, axis)
    upper = np.take_along_axis(ordered, count // 2, axis)
    return np.where(count >= fewest, (lower + upper) / 2, np.nan)
