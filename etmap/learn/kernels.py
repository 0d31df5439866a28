"""The three kernel models: the GRNN, the radial basis function network and the SVM."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from etmap.arrays import Indices
from etmap.learn.base import Chosen, Learner, Sample, alternatives, choose
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.kernels import (
    KERNELS,
    WEIGHTS,
    KernelAverage,
    KernelSum,
    blocks,
    squared_distances,
)

_NARROWEST, _WIDEST = 1e-4, 10.0  # a GRNN's spread, in standard deviations
_SPREADS = np.concatenate([[_NARROWEST, 1e-3], np.geomspace(0.01, _WIDEST, 18)])
_MOST_LEFT_OUT = 600  # rows scored in the search, which keeps its cost linear in the patterns
_FAR = 1e20  # the squared distance to a pattern that is left out

_CANDIDATE_CENTRES = 300
_RBF_TUNING_ROWS = 3_000
_LEAST_GAIN = 1e-3  # of the remaining error, for another neuron to be added

_SVM_TUNING_ROWS = 800
# Each kernel's costs, and gammas for one input. Beyond these the linear and polynomial kernels
# take minutes to converge, and the sigmoid is no longer a kernel.
_SVM_GRIDS = {
    "linear": ((0.1, 1.0), (1.0,)),
    "rbf": ((0.3, 3.0, 30.0), (0.05, 0.3, 2.0)),
    "polynomial": ((0.1, 1.0), (0.1, 0.5)),
    "sigmoid": ((1.0, 10.0), (0.02, 0.1)),
}


@dataclass(kw_only=True, repr=False, eq=False)
class GRNN(Learner):
    """Specht's general regression neural network: a kernel-weighted mean of the targets.

    The spread is chosen by leaving one row out. Given `groups`, its whole group goes with it.

    Parameters
    ----------
    kernel
        "gaussian", "reciprocal", or "auto" for the better of the two.
    spread
        In standard deviations of each input. None searches from 0.0001 to 10.
    per_input
        Go on from the best shared spread to one for each input.

    Attributes
    ----------
    spreads_
        The spread of each input.
    """

    kernel: str = "gaussian"
    spread: float | None = None
    per_input: bool = False

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[KernelAverage, Chosen]:
        kernels = alternatives("kernel", self.kernel, WEIGHTS)
        if self.spread is not None and not self.spread > 0:
            raise ValueError(f"spread must be positive, not {self.spread}.")
        if self.spread is not None and len(kernels) == 1:
            kernel, self.spreads_ = kernels[0], np.full(sample.width, float(self.spread))
        else:
            trial = _LeaveOut(sample, sample.units(), rng.permutation(len(sample))[:_MOST_LEFT_OUT])
            found = {kernel: self._search(trial, kernel) for kernel in kernels}
            kernel = min(found, key=lambda name: found[name][0])
            self.spreads_ = found[kernel][1]
        core = KernelAverage(kernel, self.spreads_, sample.x, sample.y)
        return core, {"kernel": kernel, "spreads": self.spreads_.tolist()}

    def _search(self, trial: "_LeaveOut", kernel: str) -> tuple[float, Array]:
        """The least leave-one-out error with this kernel, and the spreads that give it."""
        shared = _SPREADS if self.spread is None else np.array([float(self.spread)])
        errors = trial.errors(kernel, shared)
        spreads = np.full(trial.sample.width, shared[errors.argmin()])
        if self.spread is not None or not self.per_input:
            return float(errors.min()), spreads
        best = minimize(
            trial.error_and_gradient,
            np.log(spreads),
            args=(kernel,),
            jac=True,
            method="L-BFGS-B",
            bounds=[(np.log(_NARROWEST), np.log(_WIDEST))] * len(spreads),
            options={"maxfun": 15, "ftol": 1e-6},
        )
        return float(best.fun), np.exp(best.x)


@dataclass(frozen=True)
class _LeaveOut:
    """Predicts each of `rows` from the patterns outside its group."""

    sample: Sample
    units: Indices
    rows: Indices

    def errors(self, kernel: str, spreads: Array) -> Array:
        """The sum of squared errors for each shared spread."""
        y = self.sample.y.astype(np.float32)  # single precision is twice as quick, and ranks alike
        totals = np.zeros(len(spreads))
        for rows, squared in self._distances(self.sample.x):
            single = squared.astype(np.float32)
            for index, spread in enumerate(spreads.tolist()):
                weights = WEIGHTS[kernel](single / spread**2)
                totals[index] += np.sum((weights @ y / weights.sum(axis=1) - y[rows]) ** 2)
        return totals

    def error_and_gradient(self, log_spreads: Array, kernel: str) -> tuple[float, Array]:
        """The sum of squared errors, and its slope along the logarithm of each input's spread."""
        x, y = self.sample.x / np.exp(log_spreads), self.sample.y
        squares = x**2
        error, gradient = 0.0, np.zeros(len(log_spreads))
        for rows, squared in self._distances(x):
            weights = WEIGHTS[kernel](squared)
            total = weights.sum(axis=1)
            predicted = weights @ y / total
            miss = predicted - y[rows]
            error += float(miss @ miss)
            # A weight grows with log spread k at the rate `slope` times (x_ik - x_jk)².
            slope = weights if kernel == "gaussian" else 2 * weights**2
            pull = slope * (y - predicted[:, None]) * (2 * miss / total)[:, None]
            gradient += pull.sum(axis=1) @ squares[rows] + pull.sum(axis=0) @ squares
            gradient -= 2 * np.sum(x[rows] * (pull @ x), axis=0)
        return error, gradient

    def _distances(self, x: Array) -> Iterator[tuple[Indices, Array]]:
        for block in blocks(len(self.rows), patterns=len(x)):
            rows = self.rows[block]
            squared = squared_distances(x[rows], x)
            squared[self.units[rows, None] == self.units] = _FAR
            yield rows, squared


@dataclass(kw_only=True, repr=False, eq=False)
class RBFNetwork(Learner):
    """Gaussian neurons centred on training rows, added one at a time by how much they explain.

    This is Chen's regularised orthogonal least squares. Cross-validation chooses among the radii
    and penalties.

    Parameters
    ----------
    max_neurons
        The most neurons.
    radii
        The radii to try, in root-mean-square distances of a row from the mean.
    penalties
        The ridge penalties to try.
    folds
        For the cross-validation.
    """

    max_neurons: int = 100
    radii: tuple[float, ...] = (4.0, 2.0, 1.0, 0.5, 0.25)
    penalties: tuple[float, ...] = (10.0, 1.0, 0.1, 0.01, 0.001)
    folds: int = 4

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[KernelSum, Chosen]:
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
        tuning = sample.thinned(_RBF_TUNING_ROWS, rng)
        best = choose(settings, fit, tuning, folds=self.folds, rng=rng)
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


class _SvmSetting(NamedTuple):
    kind: str
    kernel: str
    cost: float
    gamma: float


@dataclass(kw_only=True, repr=False, eq=False)
class SVM(Learner):
    """Epsilon and nu support vector regression with four kernels.

    Parameters
    ----------
    kind
        "epsilon", "nu", or "auto" to try both.
    kernel
        "linear", "rbf", "polynomial" (cubic), "sigmoid", or "auto" to try all.
    epsilon
        The error that costs nothing, in standard deviations of the target.
    nu
        The least share of the rows that become support vectors.
    folds
        For the cross-validation.
    """

    kind: str = "auto"
    kernel: str = "auto"
    epsilon: float = 0.05
    nu: float = 0.5
    folds: int = 3
    max_rows: int | None = 4_000

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[KernelSum, Chosen]:
        settings = [
            _SvmSetting(kind, kernel, cost, gamma / sample.width)
            for kind in alternatives("kind", self.kind, ("epsilon", "nu"))
            for kernel in alternatives("kernel", self.kernel, _SVM_GRIDS)
            for cost, gamma in product(*_SVM_GRIDS[kernel])
        ]
        tuning = sample.thinned(_SVM_TUNING_ROWS, rng)
        best = choose(settings, self._solve, tuning, folds=self.folds, rng=rng)
        return self._solve(sample, best), best._asdict()

    def _solve(self, sample: Sample, setting: _SvmSetting) -> KernelSum:
        from sklearn.svm import SVR, NuSVR

        machine = SVR(epsilon=self.epsilon) if setting.kind == "epsilon" else NuSVR(nu=self.nu)
        cubic = setting.kernel == "polynomial"
        machine.set_params(
            kernel="poly" if cubic else setting.kernel,
            coef0=1.0 if cubic else 0.0,
            C=setting.cost,
            gamma=setting.gamma,
        ).fit(sample.x, sample.y)
        return KernelSum(
            setting.kernel,
            setting.gamma,
            machine.support_vectors_,
            machine.dual_coef_[0],
            float(machine.intercept_[0]),
        )
