"""Finding the nearest stations of many targets without a search for each one.

Targets that lie close together share a short list of candidates. If a centre's k-th nearest station
is at distance `d`, then the k nearest of any target within `r` of it are within `d + 2r` of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from etmap.arrays import Array, Indices, Mask, floats
from etmap.spatial.places import EARTH_RADIUS_KM, Places, arc_km

TILE = 4096  # targets that share a list; a strip of a grid is ordered so that they form a square
_WORTH_SPLITTING = 90_000  # target-candidate pairs
_WORTH_A_TREE = 1_000_000  # pairs; fewer are compared sooner than SciPy loads


@dataclass(frozen=True)
class Tile:
    """Some targets and their candidates, both as offsets from the targets' centre."""

    targets: slice | Indices
    candidates: Indices
    target_offsets: Array  # shape (3, targets)
    candidate_offsets: Array  # shape (3, candidates)

    def squared_chords(self, dtype: type = np.float64) -> Array:
        """Squared straight-line distances, a row for each candidate, as one matrix product."""
        targets, candidates = self.target_offsets, self.candidate_offsets
        left: Array = np.ones((5, candidates.shape[1]), dtype)
        left[:3], left[3] = -2 * candidates, (candidates**2).sum(axis=0)
        right: Array = np.ones((5, targets.shape[1]), dtype)
        right[:3], right[4] = targets, np.einsum("ij,ij->j", targets, targets)
        return np.asarray(left.T @ right)


def tiles(targets: Array, stations: Array, count: int, slack: float = 0.0) -> Iterator[Tile]:
    """Tiles whose candidates include the `count` nearest of all within `slack` of a target."""
    everyone = np.arange(len(stations))
    by_axis = np.ascontiguousarray(stations.T)
    for start in range(0, len(targets), TILE):
        run = slice(start, min(start + TILE, len(targets)))
        points = np.ascontiguousarray(targets[run].T)
        yield from _split(run, points, by_axis, everyone, count, slack)


def nearest(targets: Array, stations: Array, count: int) -> tuple[Indices, Array]:
    """Each target's `count` nearest stations and their distances in km, nearest first."""
    count = min(count, len(stations))
    if len(targets) * len(stations) > _WORTH_A_TREE:
        from scipy.spatial import KDTree

        chords, which = KDTree(stations).query(targets, range(1, count + 1))
        return which, arc_km(chords)
    which = np.argpartition(-targets @ stations.T, count - 1, axis=1)[:, :count]
    # From differences, as the matrix product loses the last metres of a very short distance.
    squared = np.square(targets[:, None] - stations[which]).sum(axis=-1)
    order = np.lexsort((which, squared))
    which, squared = (np.take_along_axis(x, order, axis=1) for x in (which, squared))
    return which, arc_km(np.sqrt(squared))


def nearest_others(stations: Array, count: int) -> tuple[Indices, Array]:
    """Like `nearest`, for the stations themselves, each leaving itself out.

    A map's values, fading and interval ask the same, so the arrays are shared and read-only.
    """
    return _nearest_others(floats(stations).tobytes(), count)


@lru_cache(maxsize=24)  # two counts for each month's stations
def _nearest_others(xyz: bytes, count: int) -> tuple[Indices, Array]:
    stations = np.frombuffer(xyz).reshape(-1, 3)
    which, km = nearest(stations, stations, count + 1)
    itself_last = np.argsort(which == np.arange(len(stations))[:, None], axis=1, kind="stable")
    keep = itself_last[:, :-1]
    which, km = np.take_along_axis(which, keep, axis=1), np.take_along_axis(km, keep, axis=1)
    which.flags.writeable = km.flags.writeable = False
    return which, km


def nearest_km(targets: Array, stations: Array) -> Array:
    """Each target's distance to its nearest station."""
    squared = np.empty(len(targets))
    for tile in tiles(targets, stations, 1):
        squared[tile.targets] = tile.squared_chords().min(axis=0)
    return floats(arc_km(np.sqrt(np.maximum(squared, 0))))


def lie_within(targets: Array, stations: Array, km: float) -> Mask:
    """The targets that are at most this far from a station."""
    margin = km / EARTH_RADIUS_KM
    low, high = stations.min(axis=0) - margin, stations.max(axis=0) + margin
    is_near: Mask = ((targets >= low) & (targets <= high)).all(axis=1)
    is_near[is_near] = nearest_km(targets[is_near], stations) <= km
    return is_near


def km_to_nearest(places: Places, stations: Array) -> Array:
    """`nearest_km`, cached for all the layers of a map, so the array must not be changed."""
    return places.remembered(
        nearest_km, stations.tobytes(), lambda: nearest_km(places.xyz, stations)
    )


def within_reach(targets: Array, stations: Array, count: int, *, slack_km: float) -> Indices:
    """The stations that may be among the `count` nearest of any point near a target."""
    slack, wanted = slack_km / EARTH_RADIUS_KM, np.zeros(len(stations), bool)
    for tile in tiles(targets, stations, count, slack):
        chords = np.sqrt(np.maximum(tile.squared_chords(), 0))
        last = np.sort(chords, axis=0)[:count][-1]
        wanted[tile.candidates] |= (chords <= last + 2 * slack).any(axis=1)
    return np.flatnonzero(wanted)


def _split(
    which: slice | Indices,
    points: Array,
    stations: Array,
    candidates: Indices,
    count: int,
    slack: float,
) -> Iterator[Tile]:
    """Drop the candidates that are too far, and halve the targets until few candidates remain."""
    low, high = points.min(axis=1), points.max(axis=1)
    centre, radius = (low + high)[:, None] / 2, np.linalg.norm(high - low) / 2 + slack
    offsets = stations - centre
    if len(candidates) > count:
        reach = np.sqrt(np.einsum("ij,ij->j", offsets, offsets))
        near = reach <= np.partition(reach, count - 1)[count - 1] + 2 * radius + 1e-12
        candidates, stations, offsets = candidates[near], stations[:, near], offsets[:, near]
    size = points.shape[1]
    # Halving helps only while the list is long because the tile is wide.
    if size * len(candidates) < _WORTH_SPLITTING or len(candidates) <= 2 * count + 12 or size < 2:
        yield Tile(which, candidates, points - centre, offsets)
        return
    positions = np.arange(which.start, which.stop) if isinstance(which, slice) else which
    for half in np.array_split(np.argpartition(points[np.argmax(high - low)], size // 2), 2):
        yield from _split(
            positions[half], points.take(half, axis=1), stations, candidates, count, slack
        )
