"""What a model is told about a station: only what follows from its temperatures and its place."""

from dataclasses import dataclass, fields, replace
from itertools import combinations
from typing import Any

import numpy as np

from etmap.arrays import Array
from etmap.estimate.normals import Normals
from etmap.estimate.weather import Weather
from etmap.spatial.elevation import bundled_dem
from etmap.spatial.sphere import EARTH_RADIUS_KM

Columns = dict[str, Array]


@dataclass(frozen=True)
class Features:
    """Named features of usable stations: `monthly` by station and month, the rest by station."""

    monthly: Columns
    annual: Columns
    terrain: Columns
    position: Columns

    @classmethod
    def of(cls, normals: Normals) -> "Features":
        """The features of each station; none is ever NaN."""
        return cls(
            monthly=_monthly(normals.weather),
            annual=_annual(normals),
            terrain=terrain_features(lon=normals.lon, lat=normals.lat, elevation=normals.elevation),
            position=dict(zip("xyz", normals.xyz.T, strict=True)),
        )

    def __getitem__(self, which: Any) -> "Features":
        groups = (getattr(self, field.name) for field in fields(self))
        return Features(*({name: v[which] for name, v in group.items()} for group in groups))

    def columns(self, *, position: bool = True) -> Columns:
        """Every feature, with a value for each station and month in turn."""
        fixed = self.annual | self.terrain | (self.position if position else {})
        columns = {name: values.ravel() for name, values in self.monthly.items()}
        return columns | {name: np.repeat(values, 12) for name, values in fixed.items()}

    def diagonals(self) -> Columns:
        """Position along oblique axes, without which trees could only cut the globe into boxes."""
        return {
            f"{first}{sign:+}{second}": np.repeat(
                self.position[first] + sign * self.position[second], 12
            )
            for first, second in combinations(self.position, 2)
            for sign in (1, -1)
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


def terrain_features(*, lon: Array, lat: Array, elevation: Array) -> dict[str, Array]:
    """At each reach: the share of sea, the station's height above the land, and the relief."""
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
