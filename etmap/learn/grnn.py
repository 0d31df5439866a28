"""Specht's general regression neural network: a kernel-weighted mean of the training targets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from etmap.arrays import Indices
from etmap.learn.base import Learner, Settings, alternatives
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.kernels import WEIGHTS, KernelAverage, blocks, squared_distances
from etmap.learn.sample import Sample

_NARROWEST, _WIDEST = 1e-4, 10.0
_SPREADS = np.concatenate([[_NARROWEST, 1e-3], np.geomspace(0.01, _WIDEST, 18)])
_MOST_LEFT_OUT = 600  # rows scored in the search, which keeps its cost linear in the patterns
_FAR = 1e20  # the squared distance to a pattern that is left out


@dataclass(kw_only=True, repr=False, eq=False)
class GRNN(Learner):
    """General regression neural network, with its spread chosen by leaving one out.

    Given `groups`, a row's whole group is left out with it.

    Args:
        kernel: "gaussian", "reciprocal", or "auto" for the better of the two.
        spread: In standard deviations of each input. None searches from 0.0001 to 10.
        per_input: Go on from the best shared spread to one for each input.

    Attributes:
        spreads_: The spread of each input.
    """

    kernel: str = "gaussian"
    spread: float | None = None
    per_input: bool = False

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[KernelAverage, Settings]:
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
    """Predicts each of `rows` from the patterns outside its own unit."""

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
