"""Ordinary kriging: a Gaussian process over ground distance and elevation."""

from dataclasses import dataclass, replace

import numpy as np

from etmap.arrays import Array
from etmap.spatial.interpolate.base import Interpolator, PhysicalLimits, Surface
from etmap.spatial.interpolate.covariance import Baseline, Covariance, fit_covariance
from etmap.spatial.interpolate.patchwork import MOST_IN_CORE, Patchwork
from etmap.spatial.places import Observations, Places
from etmap.threads import one_thread

_PAIRS = 65_536  # covariances worked out at a time, few enough to stay in the processor's cache


@dataclass
class Kriging(Interpolator):
    """A few hundred stations enter one system; more are kriged in patches that overlap."""

    covariance: Covariance | None = None  # by default, fitted to the observations

    name = "kriging"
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

        whole = len(observations) <= MOST_IN_CORE
        return fit(observations) if whole else Patchwork(fit, observations)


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
        places = replace(places, elevation=self._limits.temper(places.elevation))
        targets, stations = (
            self._baseline.terrain(p, np.float32) for p in (places, self._stations)
        )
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
