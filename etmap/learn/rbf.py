"""A radial basis function network, built by orthogonal least squares."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from etmap.learn.base import Learner, Settings
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.kernels import KERNELS, KernelSum
from etmap.learn.sample import Sample, choose

_CANDIDATE_CENTRES = 300
_TUNING_ROWS = 3_000
_LEAST_GAIN = 1e-3  # of the remaining error, for another neuron to be added


@dataclass(kw_only=True, repr=False, eq=False)
class RBFNetwork(Learner):
    """Gaussian neurons centred on training rows, added one at a time by how much they explain.

    This is Chen's regularised orthogonal least squares. Cross-validation chooses among the radii
    and penalties.

    Args:
        max_neurons: The most neurons.
        radii: The radii to try, in root-mean-square distances of a row from the mean.
        penalties: The ridge penalties to try.
        folds: For the cross-validation.
    """

    max_neurons: int = 100
    radii: tuple[float, ...] = (4.0, 2.0, 1.0, 0.5, 0.25)
    penalties: tuple[float, ...] = (10.0, 1.0, 0.1, 0.01, 0.001)
    folds: int = 4

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[KernelSum, Settings]:
        def fit(rows: Sample, setting: tuple[float, float]) -> KernelSum:
            radius, penalty = setting
            gamma = 1 / (2 * radius**2 * rows.width)
            centres = rows.thinned(_CANDIDATE_CENTRES, rng).x
            design = KERNELS["rbf"](rows.x, centres, gamma)
            means, y = design.mean(axis=0), rows.y - rows.y.mean()
            design -= means
            gram, moments = design.T @ design + penalty * np.eye(len(centres)), design.T @ y
            kept = _select(gram, moments, total=float(y @ y), most=self.max_neurons)
            weights = np.linalg.solve(gram[np.ix_(kept, kept)], moments[kept]).astype(np.float64)
            intercept = float(rows.y.mean() - means[kept] @ weights)
            return KernelSum("rbf", gamma, centres[kept], weights, intercept)

        settings = list(product(self.radii, self.penalties))
        best = choose(settings, fit, sample.thinned(_TUNING_ROWS, rng), folds=self.folds, rng=rng)
        network = fit(sample, best)
        return network, {"neurons": len(network.centres), "radius": best[0], "penalty": best[1]}


def _select(gram: Array, moments: Array, *, total: float, most: int) -> list[int]:
    """Forward selection, by Gram-Schmidt on the normal equations (a pivoted Cholesky factor)."""
    factor = np.zeros((min(most, len(gram)), len(gram)))
    norms, moments = gram.diagonal().copy(), moments.copy()
    kept: list[int] = []
    for row in factor:
        gains = moments**2 / np.maximum(norms, 1e-12)
        gains[kept] = -1
        best = int(gains.argmax())
        if kept and gains[best] <= _LEAST_GAIN * total:
            break
        kept.append(best)
        total -= gains[best]
        size = np.sqrt(max(norms[best], 1e-12))
        row[:] = (gram[best] - factor[:, best] @ factor) / size
        moments -= row * moments[best] / size
        norms -= row**2
    return kept
