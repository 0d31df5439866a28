"""Support vector regression, with its kind, kernel and constants chosen by a grid search."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.svm import SVR, NuSVR

from etmap.learn.base import Learner, Settings, alternatives
from etmap.learn.predictors.kernels import KernelSum
from etmap.learn.sample import Sample, choose

_TUNING_ROWS = 800

# Each kernel's costs, and gammas for one input. Beyond these the linear and polynomial kernels
# take minutes to converge, and the sigmoid is no longer a kernel.
_GRIDS = {
    "linear": ((0.1, 1.0), (1.0,)),
    "rbf": ((0.3, 3.0, 30.0), (0.05, 0.3, 2.0)),
    "polynomial": ((0.1, 1.0), (0.1, 0.5)),
    "sigmoid": ((1.0, 10.0), (0.02, 0.1)),
}


class _Setting(NamedTuple):
    kind: str
    kernel: str
    cost: float
    gamma: float


@dataclass(kw_only=True, repr=False, eq=False)
class SVM(Learner):
    """Epsilon and nu support vector regression with four kernels.

    Args:
        kind: "epsilon", "nu", or "auto" to try both.
        kernel: "linear", "rbf", "polynomial" (cubic), "sigmoid", or "auto" to try all.
        epsilon: The error that costs nothing, in standard deviations of the target.
        nu: The least share of the rows that become support vectors.
        folds: For the cross-validation.
    """

    kind: str = "auto"
    kernel: str = "auto"
    epsilon: float = 0.05
    nu: float = 0.5
    folds: int = 3
    max_rows: int | None = 4_000

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[KernelSum, Settings]:
        settings = [
            _Setting(kind, kernel, cost, gamma / sample.width)
            for kind in alternatives("kind", self.kind, ("epsilon", "nu"))
            for kernel in alternatives("kernel", self.kernel, _GRIDS)
            for cost, gamma in product(*_GRIDS[kernel])
        ]
        tuning = sample.thinned(_TUNING_ROWS, rng)
        best = choose(settings, self._solve, tuning, folds=self.folds, rng=rng)
        return self._solve(sample, best), best._asdict()

    def _solve(self, sample: Sample, setting: _Setting) -> KernelSum:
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
