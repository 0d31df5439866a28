"""What a model is told about a station: what follows from its temperatures, rain and place.

Model files name their features, so a feature's meaning must never change. Add a new one instead.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from etmap.arrays import Array, first_known, mean_known
from etmap.climate.world import WorldClimate, world_climate
from etmap.estimate import drivers
from etmap.estimate.normals import Normals
from etmap.physics import air
from etmap.spatial.places import EARTH_RADIUS_KM
from etmap.weather.arrays import Weather

Columns = dict[str, Array]

GROUPS = ("world", "monthly", "annual", "position", "diagonals", "stand_ins", "terrain")
# Beyond these, a departure says more about a wrong height, one wet year or a future climate.
_MOST_WARMTH, _MOST_RAIN = 2.5, 0.6


class Features:
    """Usable stations' features, by station or by station and month. None is ever NaN.

    They come in `GROUPS`, cheapest first, and a group is worked out when it is first needed.
    """

    def __init__(self, normals: Normals, climate: WorldClimate | None = None) -> None:
        self.normals, self._climate = normals, climate
        self._levelled: Features | None = None

    def __getitem__(self, which: Any) -> "Features":
        part = Features(self.normals[which])
        if self._climate is not None:
            part._climate = self._climate.at(which)
        if self._levelled is not None:
            part._levelled = self._levelled[which]
        for group in set(GROUPS).intersection(vars(self)):
            setattr(part, group, {name: v[which] for name, v in getattr(self, group).items()})
        return part

    @property
    def climate(self) -> WorldClimate:
        """The world climate at the stations."""
        if self._climate is None:
            at, dtype = self.normals, self.normals.weather.tmax.dtype
            self._climate = world_climate(
                lon=at.lon, lat=at.lat, elevation=at.elevation, dtype=dtype
            )
        return self._climate

    def levelled(self) -> "Features":
        """Of the same stations, each made as warm over the year as the world climate is there.

        A station that is warmer all year may be a drier place, or the same place in a warmer time.
        Nothing tells the two apart, so a model that sees only these takes neither for the other.
        """
        if self._levelled is None:
            year, recorded = self.normals.weather, self.normals.recorded
            cooler_by = self.climate.fields["tmean"].T - (year.tmax + year.tmin) / 2
            shift = np.mean(cooler_by, axis=1, keepdims=True, where=recorded, dtype=year.tmax.dtype)
            weather = replace(
                year.temperatures_only(), tmax=year.tmax + shift, tmin=year.tmin + shift
            )
            self._levelled = Features(replace(self.normals, weather=weather), self.climate)
        return self._levelled

    def names(self, *groups: str) -> tuple[str, ...]:
        """Those of the features in some groups."""
        return tuple(name for group in groups for name in getattr(self, group))

    def table(self, names: Sequence[str]) -> Array:
        """A column for each name, and a row for each station and month in turn."""
        return self.stacked(names).T.reshape(-1, len(names))

    def stacked(self, names: Sequence[str]) -> Array:
        """By name, month and station, in the precision of the stations' temperatures."""
        stack = np.empty((len(names), 12, len(self.normals)), self.normals.weather.tmax.dtype)
        for layer, name in zip(stack, names, strict=True):
            layer[:] = self._named(name).reshape(len(self.normals), -1).T
        return stack

    def _named(self, name: str) -> Array:
        for group in GROUPS:
            columns: Columns = getattr(self, group)
            if name in columns:
                return columns[name]
        raise KeyError(name)

    @cached_property
    def world(self) -> Columns:
        return beside_world(self.normals, self.climate)

    @cached_property
    def monthly(self) -> Columns:
        return _monthly(self.normals.weather)

    @cached_property
    def annual(self) -> Columns:
        return _annual(self.normals)

    @cached_property
    def position(self) -> Columns:
        return dict(zip("xyz", self.normals.xyz.T, strict=True))

    @cached_property
    def diagonals(self) -> Columns:
        """Position along oblique axes, without which trees could only cut the globe into boxes."""
        return {
            f"{first}{sign:+}{second}": self.position[first] + sign * self.position[second]
            for first, second in combinations(self.position, 2)
            for sign in (1, -1)
        }

    @cached_property
    def stand_ins(self) -> Columns:
        guesses = drivers.drivers_of(
            drivers.with_stand_ins(self.normals.weather.temperatures_only())
        )
        return {f"stand_in_{name}": guesses[..., at] for at, name in enumerate(drivers.NAMES)}

    @cached_property
    def terrain(self) -> Columns:
        return _terrain(self.normals)


def beside_world(normals: Normals, world: WorldClimate) -> Columns:
    """What the world climate expects at each station, and how the station departs from it."""
    year = normals.weather
    usual = {name: values.T for name, values in world.fields.items()}
    spread = year.tmax - year.tmin

    def departure(values: Array, name: str) -> tuple[Array, Array]:
        """By month and for the year. A month that is not known departs as the others do."""
        monthly = values - usual[name]
        if normals.recorded.all() and not np.isnan(annual := monthly.mean(1, keepdims=True)).any():
            return monthly, annual
        monthly = np.where(normals.recorded, monthly, np.nan)
        annual = np.nan_to_num(mean_known(monthly, axis=1))[:, None].astype(monthly.dtype)
        return first_known(monthly, annual), annual

    extra_range, annual_extra_range = departure(spread, "range")
    extra_warmth, annual_extra_warmth = departure((year.tmax + year.tmin) / 2, "tmean")
    extra_rain, annual_extra_rain = departure(np.sqrt(normals.rain), "rain")
    saturated = air.mean_saturation_pressure(tmax=year.tmax, tmin=year.tmin)
    return {
        **{f"world_{name}": usual[name] for name in (*drivers.NAMES, "shelter")},
        "own_range": spread,
        "extra_range": extra_range,
        "annual_extra_range": annual_extra_range,
        "seasonal_extra_warmth": extra_warmth - annual_extra_warmth,
        "annual_extra_warmth": np.clip(annual_extra_warmth, -_MOST_WARMTH, _MOST_WARMTH),
        "extra_rain": np.clip(extra_rain, -_MOST_RAIN, _MOST_RAIN),
        "annual_extra_rain": np.clip(annual_extra_rain, -_MOST_RAIN, _MOST_RAIN),
        # How FAO-56's eqs. 48 and 50 would have to be scaled to agree with the world climate.
        "dawn_saturation": usual["humidity"] * saturated / air.saturation_pressure(year.tmin),
        "radiation_coefficient": usual["radiation"] / np.sqrt(spread + 1),
    }


def matrix(columns: Columns) -> Array:
    """Columns side by side."""
    return np.column_stack(list(columns.values()))


def _monthly(weather: Weather) -> Columns:
    tmean, spread = (weather.tmax + weather.tmin) / 2, weather.tmax - weather.tmin
    # With the soil's heat left out, features are the same from days as from their means.
    hargreaves = weather.hargreaves()
    pmt = replace(weather, soil_heat=np.zeros_like(tmean)).pmt()
    return {
        "tmax": weather.tmax,
        "tmin": weather.tmin,
        "range": spread,
        "ra": weather.ra,
        "formula_mean": (hargreaves + pmt) / 2,
        "formula_ratio": (hargreaves + 0.5) / (pmt + 0.5),
        "sea_level_tmean": tmean + 0.0065 * weather.elevation,
        "warming": _next(tmean) - _previous(tmean),
        "curvature": _next(tmean) + _previous(tmean) - 2 * tmean,
        "brightening": _next(weather.ra) - _previous(weather.ra),
        "range_before": _previous(spread) - spread,
        "range_after": _next(spread) - spread,
        "tmean_anomaly": _anomaly(tmean),
        "range_anomaly": _anomaly(spread),
        "tmax_below_peak": weather.tmax - weather.tmax.max(axis=1, keepdims=True),
        "tmin_below_peak": weather.tmin - weather.tmin.max(axis=1, keepdims=True),
    }


def _annual(normals: Normals) -> Columns:
    weather = normals.weather
    tmean, spread = (weather.tmax + weather.tmin) / 2, weather.tmax - weather.tmin
    # Softened, as near the equator there is hardly a season to divide by.
    warmth = _anomaly(tmean) / (tmean.std(axis=1, keepdims=True) + 0.5)
    sun = _anomaly(weather.ra) / (weather.ra.std(axis=1, keepdims=True) + 0.5)
    return {
        "elevation": normals.elevation,
        "abs_lat": np.abs(normals.lat),
        "annual_tmean": tmean.mean(axis=1),
        "annual_swing": np.ptp(tmean, axis=1),
        "highest_tmax": weather.tmax.max(axis=1),
        "highest_tmin": weather.tmin.max(axis=1),
        "lowest_tmin": weather.tmin.min(axis=1),
        "mean_range": spread.mean(axis=1),
        "least_range": spread.min(axis=1),
        "greatest_range": spread.max(axis=1),
        "range_swing": np.ptp(spread, axis=1),
        "range_with_warmth": (spread * warmth).mean(axis=1),
        "range_with_sun": (spread * sun).mean(axis=1),
        "seasonal_lag": (warmth * (_previous(sun) - _next(sun))).mean(axis=1),
        "continentality": tmean.std(axis=1) / (weather.ra.std(axis=1) + 1),
    }


def _previous(values: Array) -> Array:
    return np.roll(values, 1, axis=1)


def _next(values: Array) -> Array:
    return np.roll(values, -1, axis=1)


def _anomaly(values: Array) -> Array:
    return np.asarray(values - values.mean(axis=1, keepdims=True))


_RINGS_KM = {"local": (5, 10, 20), "district": (40, 80), "region": (160, 320), "far": (640, 1280)}
_BEARINGS = np.linspace(0, 2 * np.pi, 16, endpoint=False)


def _terrain(normals: Normals) -> Columns:
    """At each reach: the share of sea, the station's height above the land, and the relief."""
    from etmap.spatial.elevation import bundled_dem

    lon, lat, elevation = normals.lon, normals.lat, normals.elevation
    radii = np.concatenate(list(_RINGS_KM.values()))
    ring_lon, ring_lat = _rings(lon=lon, lat=lat, radii_km=radii)
    heights = bundled_dem().sample(lon=ring_lon, lat=ring_lat)
    features: dict[str, Array] = {}
    for reach, rings in _RINGS_KM.items():
        around = heights[:, np.isin(radii, rings)].reshape(len(lon), -1)
        features[f"sea_{reach}"] = (around == 0).mean(axis=1)  # no land cell is exactly 0
        if reach != "far":
            features[f"exposure_{reach}"] = np.arcsinh((elevation - around.mean(axis=1)) / 100)
            features[f"relief_{reach}"] = np.log1p(around.std(axis=1) / 30)
    return features


def _rings(*, lon: Array, lat: Array, radii_km: Array) -> tuple[Array, Array]:
    """Longitudes and latitudes by station, radius and bearing."""
    phi, arc = np.radians(lat)[:, None, None], radii_km[:, None] / EARTH_RADIUS_KM
    sine = np.sin(phi) * np.cos(arc) + np.cos(phi) * np.sin(arc) * np.cos(_BEARINGS)
    east = np.arctan2(
        np.sin(_BEARINGS) * np.sin(arc) * np.cos(phi), np.cos(arc) - np.sin(phi) * sine
    )
    return lon[:, None, None] + np.degrees(east), np.degrees(np.arcsin(np.clip(sine, -1, 1)))
