"""Where a regression changes with VPD, and whether it does."""

import numpy as np

from etmap.arrays import Array

SIGNIFICANCE = 0.05
_MOST_KNOTS = 50


def best_breakpoint(*, terms: Array, target: Array, vpd: Array, fewest: int) -> float | None:
    """The split at which separate least-squares fits leave the least squared error.

    The error is a step function of the split, so every gap between VPDs is tried and the best
    one's midpoint returned. None if no split leaves `fewest` days on each side.
    """
    order = np.argsort(vpd)
    terms, target, vpd = terms[order], target[order], vpd[order]
    below = np.arange(fewest, len(vpd) - fewest + 1)
    below = below[vpd[below] > vpd[below - 1]]
    if not below.size:
        return None
    errors = (
        _running_errors(terms, target)[below - 1]
        + _running_errors(terms[::-1], target[::-1])[len(vpd) - below - 1]
    )
    best = below[np.argmin(errors)]
    return float(vpd[best - 1] + vpd[best]) / 2


def _running_errors(terms: Array, target: Array) -> Array:
    """The squared error left by a fit to the first row, the first two rows, and so on."""
    terms = terms / np.maximum(np.abs(terms).max(axis=0), 1e-12)
    gram = np.cumsum(terms[:, :, None] * terms[:, None, :], axis=0)
    moment = np.cumsum(terms * target[:, None], axis=0)
    inverse = np.linalg.pinv(gram, rcond=1e-12, hermitian=True)
    return np.asarray(np.cumsum(target**2) - np.einsum("ni,nij,nj->n", moment, inverse, moment))


def davies_test(*, uptake: Array, vpd: Array, radiation: Array) -> float | None:
    """The p-value for a change in uptake's slope on VPD, or None with too few days.

    The null model is linear in VPD and radiation. This is Davies' (2002) bound for a linear
    model of unknown variance, which holds on few days, where the normal form of 1987 does not.
    """
    from scipy.special import stdtr

    null = np.column_stack([np.ones(len(vpd)), vpd, radiation])
    knots = np.unique(vpd)[1:-1]
    knots = knots[:: len(knots) // _MOST_KNOTS + 1]
    hinges = _directions(null, np.maximum(vpd[:, None] - knots, 0))
    residual = _directions(null, uptake[:, None])
    freedom = len(vpd) - int(np.linalg.matrix_rank(null)) - 1
    if freedom < 1 or not hinges.size:
        return None
    if not residual.size:
        return 1.0
    unexplained = max(1 - float(np.max((residual.T @ hinges) ** 2)), 1e-300)
    t = np.sqrt(freedom * (1 - unexplained) / unexplained)
    # The price of the search is the length of the path that the hinge traces on the unit sphere.
    path = np.arccos(np.clip(np.sum(hinges[:, 1:] * hinges[:, :-1], axis=0), -1, 1)).sum()
    search = path / np.pi * unexplained ** ((freedom - 1) / 2)
    return min(1.0, float(2 * stdtr(freedom, -t) + search))


def _directions(null: Array, columns: Array) -> Array:
    """What the null model leaves of each column, at unit length; those it explains are dropped."""
    left = columns - null @ (np.linalg.pinv(null) @ columns)
    length = np.linalg.norm(left, axis=0)
    kept = length > 1e-9 * np.linalg.norm(columns, axis=0)
    return np.asarray(left[:, kept] / length[kept])
