"""Following a crop whose size drifts while the weather changes from day to day.

    uptake = size × (s0 + s1 × radiation / usual radiation + s2 × VPD / usual VPD)

The shares s are never negative and add up to one. For given shares, noise and drift, log size
is a random walk seen through noise, which a scalar Kalman filter follows. One filter runs for
every combination on a grid, and they are averaged by how well each foresaw the next day.
Everything is relative, so no setting depends on the crop or on the unit of volume.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from etmap.arrays import Array

_STEPS = 20
_SHARES = np.array(
    [(_STEPS - sun - air, sun, air) for sun in range(_STEPS + 1) for air in range(_STEPS + 1 - sun)]
) / float(_STEPS)
# Until the days say otherwise, radiation drives about half of uptake, and no share is ruled out.
_PRIOR = np.log(_SHARES + 1 / _STEPS) @ np.array([1.0, 2.0, 1.0])
# Variances of log uptake: a day's own noise, and a day's drift in size. One filter a row.
_NOISE, _DRIFT = np.square([*product((0.02, 0.04, 0.08, 0.16), (0.005, 0.015, 0.04, 0.1))]).T[
    :, :, None
]
_FIRST_VARIANCE = 0.3**2
_MEMORY = 0.95  # the weight of a day's evidence, relative to the next day's
_SURPRISE = 2.0  # standard deviations past which a day pulls no harder
_DARKEST = 0.02  # of the usual value; keeps the logarithm of a zero finite
TAILS = 4  # degrees of freedom of the errors: blocked drippers and misread buckets happen


@dataclass(frozen=True)
class Track:
    """The last day's coefficients of 1, radiation and VPD, and how sure they are."""

    coefficients: Array
    covariance: Array
    noise: float
    drift: float
    log_evidence: float


def linear_terms(*, radiation: Array, vpd: Array) -> Array:
    """The columns 1, radiation and VPD."""
    return np.column_stack([np.ones(len(vpd)), radiation, vpd])


def track(*, day: Array, terms: Array, uptake: Array) -> Track:
    """Filter days in time order. `noise` and `drift` come back as relative deviations."""
    usual = np.maximum(terms.mean(axis=0), 1e-3)
    demand = np.maximum(terms / usual @ _SHARES.T, _DARKEST)
    floor = max(_DARKEST * float(np.median(uptake)), 1e-9)
    sizes = np.log(np.maximum(uptake, floor)[:, None] / demand)
    size, variance, fits = _filter(day, sizes)

    recent = np.tensordot(_MEMORY ** np.arange(len(day))[::-1], fits, axes=1) + _PRIOR
    weights = np.exp(recent - np.logaddexp.reduce(recent, axis=None))
    candidates = (np.exp(size)[:, :, None] * _SHARES / usual).reshape(-1, 3)
    return Track(
        coefficients=weights.ravel() @ candidates,
        covariance=np.cov(candidates.T, aweights=weights.ravel(), ddof=0),
        noise=float(np.sqrt(np.sum(weights * (_NOISE + variance)))),
        drift=float(np.sqrt(np.sum(weights * _DRIFT))),
        log_evidence=_log_mean(fits.sum(axis=0) + _PRIOR) - _log_mean(_PRIOR),
    )


def _filter(day: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """Each filter's last log size and its variance, and its log likelihood of every day."""
    size = np.tile(np.median(sizes[:5], axis=0), (len(_NOISE), 1))
    variance = np.full_like(size, _FIRST_VARIANCE)
    fits = []
    for seen, gap in zip(sizes, np.diff(day, prepend=day[0]), strict=True):
        variance = variance + _DRIFT * gap
        expected = variance + _NOISE
        error = seen - size
        surprise = np.abs(error) / np.sqrt(expected)
        fits.append(-np.log(expected) / 2 - (TAILS + 1) / 2 * np.log1p(surprise**2 / TAILS))
        gain = variance / expected / np.maximum(1, surprise / _SURPRISE)
        size = size + gain * error
        variance = variance * (1 - gain)
    return size, variance, np.array(fits)


def _log_mean(logs: Array) -> float:
    return float(logs.max() + np.log(np.mean(np.exp(logs - logs.max()))))
