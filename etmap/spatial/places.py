"""Points on the ground, and the values known at some of them."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from etmap.arrays import Array, Indices, Values, floats

if TYPE_CHECKING:
    import pandas as pd

Kept = TypeVar("Kept")
EARTH_RADIUS_KM = 6371.0088
KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180


def unit_vectors(*, lon: Values, lat: Values) -> Array:
    """Points on the unit sphere, with x, y and z along a new last axis."""
    lam, phi = np.radians(floats(lon)), np.radians(floats(lat))
    parts = np.broadcast_arrays(np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi))
    return np.stack(parts, axis=-1)


def arc_km(chord: Values) -> Array:
    """Great-circle distance for a straight-line distance between unit vectors."""
    return floats(2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(floats(chord) / 2, 1)))


def distances_km(origins: Array, targets: Array) -> Array:
    """Great-circle distance from each of one set of unit vectors to each of another."""
    squared = sum((origins[:, None, axis] - targets[None, :, axis]) ** 2 for axis in range(3))
    return arc_km(np.sqrt(squared))


def wrap_longitude(lon: Values, *, west: float = -180.0) -> Array:
    """The same longitudes, in the 360° that start at `west`."""
    return floats(lon - 360 * np.floor((floats(lon) - west) / 360))


@dataclass(frozen=True, eq=False)
class Places:
    """Points in degrees, with elevations in m and as unit vectors, one to a row."""

    lon: Array
    lat: Array
    elevation: Array
    xyz: Array
    _memory: dict[Hashable, tuple[object, Any]] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def at(cls, *, lon: Values, lat: Values, elevation: Values = np.nan) -> "Places":
        """Places from coordinates, which may broadcast. Only terrain needs the elevation."""
        xyz = unit_vectors(lon=lon, lat=lat).reshape(-1, 3)
        east, north = (part.ravel() for part in np.broadcast_arrays(floats(lon), floats(lat)))
        return cls(east, north, np.broadcast_to(floats(elevation).ravel(), len(xyz)), xyz)

    @classmethod
    def of(cls, table: "pd.DataFrame") -> "Places":
        """From the columns `lon`, `lat` and `elevation`."""
        return cls.at(**{name: table[name].to_numpy(float) for name in ("lon", "lat", "elevation")})

    @property
    def coordinates(self) -> dict[str, Any]:
        """`lon`, `lat` and `elevation`, as keywords."""
        return {"lon": self.lon, "lat": self.lat, "elevation": self.elevation}

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north; east passes 180 if that keeps them together."""
        together = wrap_longitude(self.lon, west=float(self.lon[0]) - 180)
        west = float(wrap_longitude(float(together.min())))
        return west, float(self.lat.min()), west + float(np.ptp(together)), float(self.lat.max())

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, which: Any) -> "Places":
        return Places(self.lon[which], self.lat[which], self.elevation[which], self.xyz[which])

    def remembered(self, owner: Hashable, about: object, work_out: Callable[[], Kept]) -> Kept:
        """Cache the result of `work_out` with these places.

        Each `owner` has one entry, which is worked out again when its key, `about`, changes.
        """
        if owner not in self._memory or self._memory[owner][0] != about:
            self._memory[owner] = about, work_out()
        return cast(Kept, self._memory[owner][1])


@dataclass(frozen=True)
class Observations:
    """Values at distinct places: a row for each place, a column for each layer, NaN if unknown."""

    places: Places
    values: Array

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, which: Any) -> "Observations":
        return Observations(self.places[which], self.values[which])

    def layers(self, which: Any) -> "Observations":
        """Some of the columns."""
        return Observations(self.places, self.values[:, which])

    def thinned(self, most: int) -> "Observations":
        """At most so many layers, on a stride that passes through every season of a series."""
        stride = math.ceil(self.values.shape[1] / most)
        while np.gcd(stride, 12) > 1:
            stride += 1
        return self.layers(slice(None, None, stride))

    def patterns(self) -> Iterator[tuple[Indices, Indices]]:
        """Each set of places that have a value, with the layers that share that set."""
        known = np.isfinite(self.values)
        sharing: dict[bytes, list[int]] = {}
        for layer in np.flatnonzero(known.any(axis=0)):
            sharing.setdefault(known[:, layer].tobytes(), []).append(int(layer))
        for layers in sharing.values():
            yield np.flatnonzero(known[:, layers[0]]), np.array(layers)
