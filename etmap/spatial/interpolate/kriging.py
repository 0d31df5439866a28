"""Ordinary kriging: a Gaussian process over ground distance and elevation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from etmap.arrays import Array, Indices
from etmap.spatial.interpolate.base import Interpolator, PhysicalLimits, Surface
from etmap.spatial.interpolate.covariance import Baseline, Covariance, fit_covariance
from etmap.spatial.neighbours import nearest, nearest_others
from etmap.spatial.places import Observations, Places
from etmap.threads import one_thread

_PAIRS = 65_536  # covariances worked out at a time, few enough to stay in the processor's cache
_MOST_IN_CORE = 500  # stations; the work grows with the cube of their number
_MARGIN = 48  # neighbours of each of its stations that a patch takes in as well
_BLENDED = 6  # stations whose patches share a place


@dataclass
class Kriging(Interpolator):
    """Ordinary kriging over ground distance, elevation and nearness to the sea.

    Up to 500 stations enter one system. More are kriged in patches that overlap.

    Parameters
    ----------
    covariance : Covariance, optional
        The ranges (km over the ground, m of height) and the relative variances. By default they
        are fitted to the stations by restricted maximum likelihood.

    References
    ----------
    Cressie (1993), Statistics for spatial data, chapter 3. Leave-one-out values follow Dubrule
    (1983), Cross validation of kriging in a unique neighborhood.
    """

    covariance: Covariance | None = None

    name = "kriging"
    title = "kriging"
    uses_elevation = True

    def describe(self) -> str:
        model = self.covariance or Covariance()
        return (
            f"kriging over distance, elevation and coast (ranges {model.range_km:g} km and "
            f"{model.range_m:g} m, nugget {model.nugget:g})"
        )

    def surface(self, observations: Observations) -> Surface:
        covariance = self.covariance or fit_covariance(observations)

        def fit(some: Observations) -> Surface:
            # Threads would change the last bits, and with them the bytes of the maps.
            with one_thread("blas"):
                return KrigingSurface(covariance, some)

        if len(observations) <= _MOST_IN_CORE:
            return fit(observations)
        return Patchwork(fit, observations)


class KrigingSurface:
    """One matrix inverse serves every layer, whichever stations it lacks."""

    def __init__(self, covariance: Covariance, observations: Observations) -> None:
        self._covariance, self._stations = covariance, observations.places
        self._baseline = Baseline(observations.places)
        self._limits = PhysicalLimits.of(observations)
        inverse = self._inverse_system()
        count, layers = observations.values.shape
        # A weight for each station's covariance, and in the last row the layer's mean.
        self._weights = np.full((count + 1, layers), np.nan)
        self._left_out = np.full((count, layers), np.nan)
        for stations, sharing in observations.patterns():
            values = np.zeros((count + 1, len(sharing)))
            values[stations] = observations.values[np.ix_(stations, sharing)]
            weights, diagonal = inverse @ values, inverse.diagonal()
            absent = np.setdiff1d(np.arange(count), stations)
            if len(absent):
                # The inverse of the system without those stations, by the Schur complement.
                shift = np.linalg.solve(inverse[np.ix_(absent, absent)], inverse[absent])
                weights -= shift.T @ weights[absent]
                diagonal = diagonal - np.einsum("ij,ij->j", shift, inverse[absent])
            self._weights[:, sharing] = weights
            if len(stations) > 1:
                misses = weights[stations] / diagonal[stations, None]
                self._left_out[np.ix_(stations, sharing)] = values[stations] - misses

    def predict(self, places: Places) -> Array:
        places = replace(places, elevation=self._limits.damped(places.elevation))
        targets = self._baseline.terrain(places, np.float32)
        stations = self._baseline.terrain(self._stations, np.float32)
        weights = self._weights[:-1].astype(np.float32)
        result = np.empty((weights.shape[1], len(places)), np.float32)
        step = max(_PAIRS // len(self._stations), 1)
        for start in range(0, len(places), step):
            run = slice(start, start + step)
            near = self._covariance.between(targets[run], stations)
            result[:, run] = (near @ weights + self._weights[-1]).T
        return self._limits.clip(result)

    def leave_one_out(self) -> Array:
        return self._limits.clip(self._left_out.T.copy()).T

    def _inverse_system(self) -> Array:
        """The inverse of the covariance matrix bordered by ones."""
        stations = self._baseline.terrain(self._stations)
        matrix = self._covariance.between(stations, stations)
        matrix[np.diag_indices_from(matrix)] += self._covariance.nugget
        bordered = np.pad(matrix, (0, 1), constant_values=1)
        bordered[-1, -1] = 0
        return np.linalg.inv(bordered)


class Patchwork:
    """One surface from many. Each station is in the core of one patch, and patches are blended.

    The patches depend on the stations alone, so a place gets one value however it is asked for.
    """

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
        # A station's weight falls to zero as it stops being among the nearest, so there is no seam.
        closeness = 1 / np.maximum(km, 1e-6)
        blend = (closeness[:, :-1] - closeness[:, -1:]) ** 2 + 1e-30
        blend /= blend.sum(axis=1, keepdims=True)
        patches = self._patch_of[stations[:, :-1]]
        sums, weights = np.zeros((2, self._shape[1], len(places)), np.float32)
        for patch in np.flatnonzero(np.bincount(patches.ravel())):
            share = (blend * (patches == patch)).sum(axis=1)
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
    if len(stations) <= _MOST_IN_CORE:
        yield stations
        return
    along = xyz[stations, np.argmax(np.ptp(xyz[stations], axis=0))]
    for half in np.array_split(stations[np.argsort(along, kind="stable")], 2):
        yield from _halved(xyz, half)
