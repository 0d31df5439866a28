"""Inverse distance weighting on great-circle distance."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from etmap.arrays import Array, Indices
from etmap.spatial.interpolate.base import Interpolator
from etmap.spatial.interpolate.weights import RANKED, RankedTile, nearest_weights
from etmap.spatial.neighbours import Tile, nearest_others, tiles
from etmap.spatial.places import EARTH_RADIUS_KM, Observations, Places

Weighed = TypeVar("Weighed")
_MANY_PATTERNS = 8  # from which ranking the stations pays, even if the ranks are used only once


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
        values, method = self._observations.values, self._method
        counts = np.isfinite(values).sum(axis=0)
        recurring = self._keep_weights and counts.min() < len(values)
        if 4 * method.neighbors > RANKED or not (
            recurring or len(self._patterns) >= _MANY_PATTERNS
        ):
            return self._pattern_by_pattern(places)

        def rank(tile: Tile, rise: Array | None) -> RankedTile:
            return RankedTile(tile, method.power, rise)

        result = np.empty((len(counts), len(places)), np.float32)
        for tile in self._tiles(places, np.arange(len(values)), RANKED, rank):
            result[:, tile.targets] = tile.means(values, np.minimum(counts, method.neighbors))
        # Where few of the stations around report, the search has to go farther.
        missed = np.isnan(result) & (counts > 0)[:, None]
        for layer in np.flatnonzero(missed.any(axis=1)):
            alone = method.surface(self._observations.layers([layer]))
            result[layer, missed[layer]] = alone.predict(places[missed[layer]])[0]
        return result

    def _pattern_by_pattern(self, places: Places) -> Array:
        known, method = self._observations, self._method

        def weigh(tile: Tile, rise: Array | None) -> tuple[slice | Indices, Indices, Array]:
            weights = nearest_weights(tile, method.neighbors, method.power, rise)
            return tile.targets, tile.candidates, weights

        result = np.full((known.values.shape[1], len(places)), np.nan, np.float32)
        for stations, layers in self._patterns:
            # A last row of ones makes the same product give the sum of the weights.
            values = np.ones((len(layers) + 1, len(stations)), np.float32)
            values[:-1] = known.values[np.ix_(stations, layers)].T
            whole = len(layers) == len(result)
            part = result if whole else np.empty((len(layers), len(places)), np.float32)
            for targets, candidates, weights in self._tiles(
                places, stations, method.neighbors, weigh
            ):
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

    def _tiles(
        self,
        places: Places,
        stations: Indices,
        count: int,
        weigh: Callable[[Tile, Array | None], Weighed],
    ) -> Iterable[Weighed]:
        """What `weigh` makes of each tile of the places, and of its candidates' rise above them."""
        known = self._observations.places
        ours, theirs = self._lifted(places), self._lifted(known[stations])

        def rise(tile: Tile) -> Array | None:
            if ours is None or theirs is None:
                return None
            return np.subtract.outer(theirs[tile.candidates], ours[tile.targets])

        weighed = (weigh(x, rise(x)) for x in tiles(places.xyz, known.xyz[stations], count))
        if not self._keep_weights:
            return weighed
        about = self._method, count, stations.tobytes()
        return places.remembered(known, about, lambda: list(weighed))

    def _lifted(self, places: Places) -> Array | None:
        """Heights as the distances that they count for, on the unit sphere."""
        scale = self._method.height_weight / 1000 / EARTH_RADIUS_KM
        return (places.elevation * scale).astype(np.float32) if scale else None
