"""Ordinary kriging: a Gaussian process over ground distance and elevation."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from etmap.arrays import Array
from etmap.errors import LimitError
from etmap.messages import option
from etmap.spatial.interpolate.base import Interpolator, PhysicalLimits
from etmap.spatial.interpolate.covariance import Baseline, Covariance, fit_covariance
from etmap.spatial.places import Observations, Places

MAX_STATIONS = 7000
_PAIRS = 65_536  # covariances worked out at a time, few enough to stay in the processor's cache


@dataclass
class Kriging(Interpolator):
    """All stations enter one system, so the surface has no seams."""

    covariance: Covariance | None = None  # by default, fitted to the observations

    name = "kriging"
    uses_elevation = True

    def describe(self) -> str:
        model = self.covariance or Covariance()
        return (
            f"kriging over distance, elevation and coast (ranges {model.range_km:g} km and "
            f"{model.range_m:g} m, nugget {model.nugget:g})"
        )

    def surface(self, observations: Observations) -> "KrigingSurface":
        if len(observations) > MAX_STATIONS:
            raise LimitError(
                f"Kriging takes up to {MAX_STATIONS:,} stations, and {len(observations):,} are in "
                f"the input. Use {option('interpolator', 'idw-elevation')}, or fewer stations."
            )
        # Threads would change the last bits, and with them the bytes of the maps.
        with threadpool_limits(1, user_api="blas"):
            return KrigingSurface(self.covariance or fit_covariance(observations), observations)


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
        for run in self._runs(len(places)):
            near = self._covariance.between(targets[run], stations)
            result[:, run] = (near @ weights + self._weights[-1]).T
        return self._limits.clip(result)

    def leave_one_out(self) -> Array:
        return self._limits.clip(self._left_out.T.copy()).T

    def _inverse_system(self) -> Array:
        """The inverse of the covariance matrix bordered by ones, in the space of one matrix."""
        from scipy.linalg.lapack import dpotrf, dpotri

        count, stations = len(self._stations), self._baseline.terrain(self._stations)
        matrix = np.diag(np.append(np.full(count, self._covariance.nugget), 1))
        for run in self._runs(count):
            matrix[run, :count] += self._covariance.between(stations[run], stations)
        # The transpose is the same matrix in the order that LAPACK can overwrite.
        root, _ = dpotrf(matrix.T, lower=True, overwrite_a=True)
        inverse: Array = dpotri(root, lower=True, overwrite_c=True)[0].T
        for row in range(1, count):
            inverse[row, :row] = inverse[:row, row]
        # Bordering changes the inverse by one outer product.
        inverse[count, count] = 0
        sums = inverse.sum(axis=1)
        border = np.append(sums[:-1], -1)
        for run in self._runs(count + 1):
            inverse[run] -= np.outer(border[run], border / sums.sum())
        return inverse

    def _runs(self, count: int) -> list[slice]:
        step = max(_PAIRS // len(self._stations), 1)
        return [slice(start, min(start + step, count)) for start in range(0, count, step)]
