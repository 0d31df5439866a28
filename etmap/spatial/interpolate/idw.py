"""Inverse distance weighting on great-circle distance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from etmap.arrays import Array
from etmap.spatial.interpolate.base import Interpolator
from etmap.spatial.neighbours import Tile, nearest_others, tiles
from etmap.spatial.places import Indices, Mask, Observations, Places
from etmap.spatial.sphere import EARTH_RADIUS_KM

_TOUCHING = 1e-18  # squared chord of 6 mm, which keeps a station's own weight finite
_FLOAT32_DOUBT = 4e-6  # how far rounding may move a squared chord, relative to the tile's largest
_SHORT_CHORD = 0.05  # squared chord of 1,400 km; below it two terms give the arc to 3 in 100,000


@dataclass
class Idw(Interpolator):
    """A mean of the nearest stations that have a value, weighted by 1 / distance ** power."""

    power: float = 2.0
    neighbors: int = 12  # the nearest over the ground
    height_weight: float = 0.0  # km of distance that 1 km of height counts for in the weights

    name = "idw"

    def __post_init__(self) -> None:
        self.uses_elevation = self.height_weight > 0

    def describe(self) -> str:
        height = f", 1 km of height as {self.height_weight:g} km" if self.height_weight else ""
        nearest = f"{self.neighbors} nearest stations"
        return f"inverse distance weighting (power {self.power:g}, {nearest}{height})"

    def surface(self, observations: Observations) -> "IdwSurface":
        return IdwSurface(self, observations)

    def weights(self, km: Array, rise_m: Array) -> Array:
        """Weights that sum to one, for rows of stations with the nearest first."""
        km = np.hypot(km, self.height_weight / 1000 * rise_m) if self.height_weight else km
        km = np.maximum(km[:, : self.neighbors], 1e-6)
        weights = (km.min(axis=1, keepdims=True) / km) ** self.power
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


class IdwSurface:
    """Layers that have the same stations share their weights.

    So do surfaces with `keep_weights`, such as the years of a series: the places keep them.
    """

    def __init__(self, method: Idw, observations: Observations, keep_weights: bool = False) -> None:
        self._method, self._keep_weights = method, keep_weights
        self._observations = observations
        self._patterns = list(observations.patterns())

    def predict(self, places: Places) -> Array:
        known = self._observations
        result = np.full((known.values.shape[1], len(places)), np.nan, np.float32)
        for stations, layers in self._patterns:
            # A last row of ones makes the same product give the sum of the weights.
            values = np.ones((len(layers) + 1, len(stations)), np.float32)
            values[:-1] = known.values[np.ix_(stations, layers)].T
            whole = len(layers) == len(result)
            part = result if whole else np.empty((len(layers), len(places)), np.float32)
            for targets, candidates, weights in self._weights(places, stations):
                sums = values[:, candidates] @ weights
                part[:, targets] = sums[:-1] / sums[-1]
            if not whole:
                result[layers] = part
        return result

    def leave_one_out(self) -> Array:
        known = self._observations
        result = np.full(known.values.shape, np.nan)
        for stations, layers in self._patterns:
            if len(stations) > 1:
                others, km = nearest_others(known.places.xyz[stations], self._method.neighbors)
                cells = np.ix_(stations, layers)
                heights = known.places.elevation[stations]
                weights = self._method.weights(km, heights[others] - heights[:, None])
                result[cells] = np.einsum("sn,snl->sl", weights, known.values[cells][others])
        return result

    def _weights(
        self, places: Places, stations: Indices
    ) -> Iterable[tuple[slice | Indices, Indices, Array]]:
        """Each tile's targets, its candidates among these stations, and their weights."""
        method, known = self._method, self._observations.places
        ours, theirs = self._lifted(places), self._lifted(known[stations])

        def weigh(tile: Tile) -> tuple[slice | Indices, Indices, Array]:
            rise = None
            if ours is not None and theirs is not None:
                rise = np.subtract.outer(theirs[tile.candidates], ours[tile.targets])
            return tile.targets, tile.candidates, _tile_weights(tile, method, rise)

        weighed = map(weigh, tiles(places.xyz, known.xyz[stations], method.neighbors))
        if not self._keep_weights:
            return weighed
        return places.remembered(known, (method, stations.tobytes()), lambda: list(weighed))

    def _lifted(self, places: Places) -> Array | None:
        """Heights as the distances that they count for, on the unit sphere."""
        scale = self._method.height_weight / 1000 / EARTH_RADIUS_KM
        return (places.elevation * scale).astype(np.float32) if scale else None


def _tile_weights(tile: Tile, method: Idw, rise: Array | None) -> Array:
    """Unscaled weights, a row for each candidate, zero beyond each target's nearest."""
    squared = tile.squared_chords(np.float32)
    count = min(method.neighbors, len(squared))
    ranked = np.array(squared.T, order="C")
    ranked.sort(axis=1)
    closest, last = ranked[:, 0].copy(), ranked[:, count - 1].copy()
    # Single precision cannot settle a near tie for the last place, or a very short distance.
    doubt = _FLOAT32_DOUBT * ranked[:, -1].max()
    unsure = closest < 20 * doubt
    if count < len(squared):
        unsure |= ranked[:, count] - last <= doubt
    chosen = squared <= last
    if rise is not None:
        squared += np.square(rise, out=rise)
        closest = squared.min(axis=0)
    weights = _falloff(squared, closest, method.power)
    weights *= chosen
    if unsure.any():
        weights[:, unsure] = _exact_weights(
            tile, unsure, count, method.power, 0 if rise is None else rise[:, unsure]
        )
    return weights


def _exact_weights(tile: Tile, which: Mask, count: int, power: float, lift: Array | float) -> Array:
    gaps = tile.candidate_offsets[:, :, None] - tile.target_offsets[:, None, which]
    squared = np.einsum("acb,acb->cb", gaps, gaps)
    rank = np.argsort(np.argsort(squared, axis=0, kind="stable"), axis=0)
    squared += lift
    return np.asarray(_falloff(squared, squared.min(axis=0), power) * (rank < count))


def _falloff(squared: Array, closest: Array, power: float) -> Array:
    """Weights from squared chords, which it overwrites. The closest gets about 1: no overflow."""
    np.maximum(squared, _TOUCHING, out=squared)
    if squared.max() < _SHORT_CHORD:
        squared *= squared * (1 / 12) + 1
    else:
        squared = (2 * np.arcsin(np.minimum(np.sqrt(squared) / 2, 1))) ** 2
    np.divide(np.maximum(closest, _TOUCHING), squared, out=squared)
    return squared if power == 2 else squared ** (power / 2)
