"""Inverse distance weighting on great-circle distance."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.spatial.interpolate.base import Interpolator
from etmap.spatial.neighbours import Tile, nearest_others, tiles
from etmap.spatial.places import EARTH_RADIUS_KM, Observations, Places

Weighed = TypeVar("Weighed")
_MANY_PATTERNS = 8  # from which ranking the stations pays, even if the ranks are used only once
_RANKED = 52  # stations whose order a `_RankedTile` knows at each target
_TOUCHING = 1e-18  # squared chord of 6 mm, which keeps the weight finite on a station
_FLOAT32_ERROR = 4e-6  # how far rounding may move a squared chord, relative to the tile's largest
_SHORT_CHORD = 0.05  # squared chord of 1,400 km; below it two terms give the arc to 3 in 100,000
_LEAST_WEIGHT = 1e-30  # below it, single precision loses digits


@dataclass
class Idw(Interpolator):
    """A mean of the nearest stations that have a value, weighted by 1 / distance ** power.

    Parameters
    ----------
    power : float
        The power of the great-circle distance. A higher one favours the nearest station.
    neighbors : int
        How many stations are used. They are the nearest over the ground, whatever their height.
    height_weight : float
        The km of distance that a difference in height of 1 km counts for in the weights.

    References
    ----------
    Shepard (1968), A two-dimensional interpolation function for irregularly-spaced data.

    Examples
    --------
    >>> Idw().fit(lon=[70, 72], lat=[30, 30], values=[4, 6]).predict(lon=71, lat=30).round(2)
    np.float32(5.0)
    """

    power: float = 2.0
    neighbors: int = 12
    height_weight: float = 0.0

    name = "idw"
    title = "inverse distance weighting"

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
        if self.height_weight:
            km = np.hypot(km, self.height_weight / 1000 * rise_m)
        km = np.maximum(km[:, : self.neighbors], 1e-6)
        weights = (km.min(axis=1, keepdims=True) / km) ** self.power
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


class IdwSurface:
    """Layers that have the same stations share their weights.

    With `keep_weights` they are cached with the places, for other surfaces of the same stations,
    such as the years of a series.
    """

    def __init__(self, method: Idw, observations: Observations, keep_weights: bool = False) -> None:
        self._method, self._keep_weights = method, keep_weights
        self._observations = observations
        self._patterns = list(observations.patterns())

    def predict(self, places: Places) -> Array:
        values, method = self._observations.values, self._method
        counts = np.isfinite(values).sum(axis=0)
        recurring = self._keep_weights and counts.min() < len(values)
        ranking_pays = recurring or len(self._patterns) >= _MANY_PATTERNS
        enough_ranks = 4 * method.neighbors <= _RANKED
        if not (ranking_pays and enough_ranks):
            return self._pattern_by_pattern(places)

        def rank(tile: Tile, rise: Array | None) -> _RankedTile:
            return _RankedTile(tile, method.power, rise)

        result = np.empty((len(counts), len(places)), np.float32)
        for tile in self._tiles(places, np.arange(len(values)), _RANKED, rank):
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
            weights = _nearest_weights(tile, method.neighbors, method.power, rise)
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
        target_heights = self._scaled_heights(places)
        station_heights = self._scaled_heights(known[stations])

        def rise(tile: Tile) -> Array | None:
            if target_heights is None or station_heights is None:
                return None
            return np.subtract.outer(station_heights[tile.candidates], target_heights[tile.targets])

        weighed = (weigh(x, rise(x)) for x in tiles(places.xyz, known.xyz[stations], count))
        if not self._keep_weights:
            return weighed
        about = self._method, count, stations.tobytes()
        return places.remembered(known, about, lambda: list(weighed))

    def _scaled_heights(self, places: Places) -> Array | None:
        """Heights as the distances that they count for, on the unit sphere."""
        scale = self._method.height_weight / 1000 / EARTH_RADIUS_KM
        return (places.elevation * scale).astype(np.float32) if scale else None


def _nearest_weights(tile: Tile, count: int, power: float, rise: Array | None) -> Array:
    """Unscaled weights by candidate and target, zero beyond each target's `count` nearest."""
    squared = tile.squared_chords(np.float32)
    count = min(count, len(squared))
    ranked = np.array(squared.T, order="C")
    ranked.sort(axis=1)
    closest, last = ranked[:, 0].copy(), ranked[:, count - 1].copy()
    # Single precision cannot settle a near tie for the last place, or a very short distance.
    rounding = _FLOAT32_ERROR * ranked[:, -1].max()
    unsure = closest < 20 * rounding
    if count < len(squared):
        unsure |= ranked[:, count] - last <= rounding
    chosen = squared <= last
    if rise is not None:
        squared += np.square(rise, out=rise)
        closest = squared.min(axis=0)
    weights = _falloff(squared, closest, power)
    weights *= chosen
    if unsure.any():
        squared_rise = 0 if rise is None else rise[:, unsure]
        weights[:, unsure] = _exact_weights(tile, unsure, count, power, squared_rise)
    return weights


class _RankedTile:
    """For layers that each lack other stations: ranking them once is quicker than many searches."""

    def __init__(self, tile: Tile, power: float, rise: Array | None) -> None:
        squared = tile.squared_chords()
        order = np.argsort(squared.T, axis=1).T[:_RANKED]
        ranks = np.full(squared.shape, _RANKED, np.uint8)
        np.put_along_axis(ranks, order, np.arange(len(order))[:, None], axis=0)
        used = ranks.min(axis=1) < _RANKED
        squared = squared[used]
        if rise is not None:
            squared += rise[used] ** 2
        self.targets = tile.targets
        self._candidates, self._ranks = tile.candidates[used], ranks[used]
        self._order = (np.cumsum(used) - 1).astype(np.min_scalar_type(len(squared)))[order]
        self._weights = _falloff(squared, squared.min(axis=0), power).astype(np.float32)

    def means(self, values: Array, counts: Indices) -> Array:
        """Each layer's mean of its `counts` nearest stations, or NaN if too few are ranked."""
        nearby = values[self._candidates].astype(np.float32)
        spare = -len(counts) % 16  # NumPy copies rows of 16 bytes much sooner than rows of 12
        has = np.pad(np.isfinite(nearby), [(0, 0), (0, spare)]).astype(np.int8, order="C")
        lacking = np.tile(np.pad(counts, (0, spare)).astype(np.int8), (self._ranks.shape[1], 1))
        last = np.zeros(lacking.shape, np.uint8)  # the rank of the farthest that counts
        for candidates in self._order:
            lacking -= has.take(candidates, axis=0)
            unfinished = lacking > 0
            if not unfinished.any():
                break
            last += unfinished.view(np.uint8)
        best_rank, means = self._ranks.min(axis=1), []
        for layer, farthest in zip(nearby.T, last.T[: len(counts)].copy(), strict=True):
            rows = np.flatnonzero(np.isfinite(layer) & (best_rank <= farthest.max()))
            weights = self._weights[rows]
            weights *= self._ranks[rows] <= farthest
            sums, total = np.array([layer[rows], np.ones(len(rows), np.float32)]) @ weights
            enough = (farthest < len(self._order)) & (total > _LEAST_WEIGHT)
            means.append(sums / np.where(enough, total, np.nan))
        return np.array(means)


def _exact_weights(
    tile: Tile, which: Mask, count: int, power: float, squared_rise: Array | float
) -> Array:
    gaps = tile.candidate_offsets[:, :, None] - tile.target_offsets[:, None, which]
    squared = np.einsum("acb,acb->cb", gaps, gaps)
    rank = np.argsort(np.argsort(squared, axis=0, kind="stable"), axis=0)
    squared += squared_rise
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
