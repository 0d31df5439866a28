"""The lie of the land around a station, from the bundled elevation model."""

import numpy as np

from etmap.physics.arrays import Array
from etmap.spatial.elevation import bundled_dem
from etmap.spatial.sphere import EARTH_RADIUS_KM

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
