"""Gaussian processes on the globe.

A process is a sum of terms. Each is a covariate, such as height, times a coefficient that varies
smoothly over a given reach.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from etmap.arrays import Array
from etmap.spatial.places import EARTH_RADIUS_KM, unit_vectors
from world_fit.points import Points

_BLOCK = 64  # places at a time


class Term(NamedTuple):
    """A covariate of `Points`, and the reach and standard deviation of its coefficient."""

    covariate: str
    reach_km: float
    deviation: float  # in standard deviations of the noise


@dataclass(frozen=True)
class Process:
    """A process fitted to values by point and output, with NaN for what is not known."""

    terms: Sequence[Term]
    points: Points
    values: Array

    def predictor(self) -> Callable[[Points], Array]:
        """A function that gives values by point and output."""
        weights = np.zeros_like(self.values)
        for rows, outputs, factor in self._systems():
            known = rows[:, None], np.flatnonzero(outputs)
            weights[known] = linalg.cho_solve(factor, self.values[known], check_finite=False)
        return lambda at: np.vstack([part @ weights for part in self._covariances(at, self.points)])

    def left_out(self, groupings: Sequence[NDArray[np.intp]]) -> Array:
        """For each grouping, what `predictor` would give at a point without that point's group."""
        covariance = np.vstack(list(self._covariances(self.points.today(), self.points)))
        results = np.zeros((len(groupings), *self.values.shape))
        for rows, outputs, factor in self._systems():
            upper = np.triu(linalg.lapack.dpotri(factor[0])[0])
            inverse, links = upper + np.triu(upper, 1).T, covariance[:, rows]
            weights = inverse @ self.values[np.ix_(rows, outputs)]
            for result, groups in zip(results, groupings, strict=True):
                for group in np.unique(groups):
                    held, there = groups[rows] == group, groups == group
                    # Leaving a group out is the same as taking its errors off its values.
                    errors = np.linalg.solve(inverse[np.ix_(held, held)], weights[held])
                    near = links[there]
                    predicted = near @ weights - near @ inverse[held].T @ errors
                    result[np.ix_(there, outputs)] = predicted
        return results

    def _systems(self) -> Iterator[tuple[NDArray[np.intp], NDArray[np.bool_], tuple[Array, bool]]]:
        """For each set of outputs known at the same points, the Cholesky factor of those."""
        patterns, which = np.unique(~np.isnan(self.values), axis=1, return_inverse=True)
        for number, known in enumerate(patterns.T):
            points, matrix = self.points[known], np.eye(known.sum())
            for block, part in enumerate(self._covariances(points, points)):
                matrix[block * _BLOCK : (block + 1) * _BLOCK] += part
            factor = linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
            yield np.flatnonzero(known), which.ravel() == number, factor

    def _covariances(self, first: Points, second: Points) -> Iterator[Array]:
        """Blocks of rows, with the Matérn 3/2 kernel over each term's reach."""
        first_xyz, second_xyz = (
            unit_vectors(lon=side.lon, lat=side.lat) for side in (first, second)
        )
        left, right = (
            np.array([side.covariate(term.covariate) * term.deviation for term in self.terms])
            for side in (first, second)
        )
        reaches = np.array([term.reach_km for term in self.terms])
        for start in range(0, len(first_xyz), _BLOCK):
            block = slice(start, start + _BLOCK)
            km = np.sqrt(np.maximum(2 - 2 * first_xyz[block] @ second_xyz.T, 0)) * EARTH_RADIUS_KM
            total = np.zeros_like(km)
            for reach in np.unique(reaches[left[:, block].any(axis=1)]):
                part = left[reaches == reach, block].T @ right[reaches == reach]
                total += part * (1 + km / reach) * np.exp(km / -reach) if reach < np.inf else part
            yield total
