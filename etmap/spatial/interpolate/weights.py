"""Inverse-distance weights of a tile's candidates, a row for each, at the tile's targets."""

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.spatial.neighbours import Tile

RANKED = 52  # stations whose order a `RankedTile` knows at each target
_TOUCHING = 1e-18  # squared chord of 6 mm, which keeps a station's own weight finite
_FLOAT32_DOUBT = 4e-6  # how far rounding may move a squared chord, relative to the tile's largest
_SHORT_CHORD = 0.05  # squared chord of 1,400 km; below it two terms give the arc to 3 in 100,000
_LEAST_WEIGHT = 1e-30  # below it, single precision loses digits


def nearest_weights(tile: Tile, count: int, power: float, rise: Array | None) -> Array:
    """Unscaled weights, zero beyond each target's `count` nearest."""
    squared = tile.squared_chords(np.float32)
    count = min(count, len(squared))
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
    weights = _falloff(squared, closest, power)
    weights *= chosen
    if unsure.any():
        weights[:, unsure] = _exact_weights(
            tile, unsure, count, power, 0 if rise is None else rise[:, unsure]
        )
    return weights


class RankedTile:
    """For layers that each lack other stations: ranking them once is quicker than many searches."""

    def __init__(self, tile: Tile, power: float, rise: Array | None) -> None:
        squared = tile.squared_chords()
        order = np.argsort(squared.T, axis=1).T[:RANKED]
        ranks = np.full(squared.shape, RANKED, np.uint8)
        np.put_along_axis(ranks, order, np.arange(len(order))[:, None], axis=0)
        used = ranks.min(axis=1) < RANKED
        squared = squared[used] + (0 if rise is None else rise[used] ** 2)
        self.targets, self._candidates, self._ranks = (
            tile.targets,
            tile.candidates[used],
            ranks[used],
        )
        self._order = (np.cumsum(used) - 1).astype(np.min_scalar_type(len(squared)))[order]
        self._weights = _falloff(squared, squared.min(axis=0), power).astype(np.float32)

    def means(self, values: Array, counts: Indices) -> Array:
        """Of so many nearest that have each layer; NaN where the ranked ones are too few."""
        own = values[self._candidates].astype(np.float32)
        spare = -len(counts) % 16  # NumPy copies rows of 16 bytes much sooner than rows of 12
        has = np.pad(np.isfinite(own), [(0, 0), (0, spare)]).astype(np.int8, order="C")
        lacking = np.tile(np.pad(counts, (0, spare)).astype(np.int8), (self._ranks.shape[1], 1))
        last = np.zeros(lacking.shape, np.uint8)  # the rank of the farthest that counts
        for candidates in self._order:
            lacking -= has.take(candidates, axis=0)
            if not (unfinished := lacking > 0).any():
                break
            last += unfinished.view(np.uint8)
        best_rank, means = self._ranks.min(axis=1), []
        for layer, farthest in zip(own.T, last.T[: len(counts)].copy(), strict=True):
            rows = np.flatnonzero(np.isfinite(layer) & (best_rank <= farthest.max()))
            weights = self._weights[rows]
            weights *= self._ranks[rows] <= farthest
            sums, total = np.array([layer[rows], np.ones(len(rows), np.float32)]) @ weights
            enough = (farthest < len(self._order)) & (total > _LEAST_WEIGHT)
            means.append(sums / np.where(enough, total, np.nan))
        return np.array(means)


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
