"""One surface from many, for a method whose work grows faster than its number of stations.

The patches depend on the stations alone, so a place gets one value however it is asked for.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from etmap.arrays import Array, Indices
from etmap.spatial.interpolate.base import Surface
from etmap.spatial.neighbours import nearest, nearest_others
from etmap.spatial.places import Observations, Places

MOST_IN_CORE = 500
_MARGIN = 48  # neighbours of each of its stations that a patch takes in as well
_BLENDED = 6  # stations whose patches share a place


class Patchwork:
    """Each station belongs to the core of one patch. Between two cores, the patches are blended."""

    def __init__(self, fit: Callable[[Observations], Surface], observations: Observations) -> None:
        self._xyz, self._shape = observations.places.xyz, observations.values.shape
        self._cores = list(_halved(self._xyz, np.arange(len(observations))))
        self._patch_of = np.empty(len(observations), np.intp)
        for patch, core in enumerate(self._cores):
            self._patch_of[core] = patch
        margins = nearest_others(self._xyz, _MARGIN)[0]
        self._members = [np.union1d(core, margins[core]) for core in self._cores]
        self._surface = cache(lambda patch: fit(observations[self._members[patch]]))

    def predict(self, places: Places) -> Array:
        stations, km = nearest(places.xyz, self._xyz, _BLENDED + 1)
        # A station's say falls to nothing as it stops being among the nearest, so there is no seam.
        closeness = 1 / np.maximum(km, 1e-6)
        say = (closeness[:, :-1] - closeness[:, -1:]) ** 2 + 1e-30
        say /= say.sum(axis=1, keepdims=True)
        patches = self._patch_of[stations[:, :-1]]
        sums, weights = np.zeros((2, self._shape[1], len(places)), np.float32)
        for patch in np.flatnonzero(np.bincount(patches.ravel())):
            share = (say * (patches == patch)).sum(axis=1)
            within = np.flatnonzero(share)
            values = self._surface(patch).predict(places[within])
            sums[:, within] += np.nan_to_num(values) * share[within]
            weights[:, within] += np.isfinite(values) * share[within]
        return np.asarray(sums / np.where(weights, weights, np.nan))

    def leave_one_out(self) -> Array:
        result = np.empty(self._shape)
        for patch, (core, members) in enumerate(zip(self._cores, self._members, strict=True)):
            result[core] = self._surface(patch).leave_one_out()[np.searchsorted(members, core)]
        return result


def _halved(xyz: Array, stations: Indices) -> Iterator[Indices]:
    """Groups of neighbouring stations, cut across their longest side until each is small."""
    if len(stations) <= MOST_IN_CORE:
        yield stations
        return
    along = xyz[stations, np.argmax(np.ptp(xyz[stations], axis=0))]
    for half in np.array_split(stations[np.argsort(along, kind="stable")], 2):
        yield from _halved(xyz, half)
