"""What a station's own measurements say about the ones that it lacks.

A model's errors at a station hang together: if it is windier than expected in March it is in April
too, and if it is drier it is sunnier. With the covariance of the 12 × 3 errors, the measured
drivers move the estimates of the others as a Gaussian's conditional mean does.
"""

from collections.abc import Iterator

import numpy as np

from etmap.arrays import Array, Indices, Mask, first_known, floats

_MOST_SURPRISE = 3.0  # standard deviations; a faulty sensor must not drag the other drivers along
_SHRINKAGE_STATIONS = 5.0
_LEAST_VARIANCE = 1e-6


def error_covariance(errors: Array) -> Array:
    """The 36 × 36 mean products of held-out errors, taken to depend only on the months between."""
    known, values = ~np.isnan(errors), np.nan_to_num(errors)
    # Dividing every lag by one count keeps the matrix positive definite when months are missing.
    count = np.maximum(known.all(axis=-1).sum(), 1)
    by_lag = np.stack(
        [np.einsum("sma,smb->ab", values, np.roll(values, -lag, axis=1)) for lag in range(12)]
    )
    lags = (np.arange(12) - np.arange(12)[:, None]) % 12
    covariance = (by_lag[lags] / count).transpose(0, 2, 1, 3).reshape(36, 36)
    doubt = _SHRINKAGE_STATIONS / (_SHRINKAGE_STATIONS + len(errors))
    alone = np.diag(doubt * np.diag(covariance) + _LEAST_VARIANCE)
    return floats((1 - doubt) * covariance + alone)


def conditioned(expected: Array, *, measured: Array, covariance: Array) -> Array:
    """Drivers by station and month, given those that were measured (NaN for the others)."""
    limit = _MOST_SURPRISE * np.sqrt(np.diag(covariance))
    surprise = np.clip((measured - expected).reshape(-1, 36), -limit, limit)
    shift = np.zeros_like(surprise)
    for stations, known, gain in _gains(~np.isnan(surprise), covariance):
        shift[stations] = np.einsum("sk,kd->sd", surprise[np.ix_(stations, known)], gain)
    moved = expected + shift.reshape(expected.shape).astype(expected.dtype)
    return first_known(measured, moved)


def remaining_covariance(is_measured: Mask, covariance: Array) -> Array:
    """The 3 × 3 covariance of the drivers' errors by station and month, given those measured."""
    patterns = list(_gains(is_measured.reshape(-1, 36), covariance))
    remaining = np.empty((len(is_measured) if len(patterns) > 1 else 1, 12, 3, 3))
    for stations, known, gain in patterns:
        whole_year = (covariance - covariance[:, known] @ gain).reshape(12, 3, 12, 3)
        remaining[stations if len(patterns) > 1 else 0] = np.einsum("mamb->mab", whole_year)
    return remaining


def _gains(is_known: Mask, covariance: Array) -> Iterator[tuple[Indices, Mask, Array]]:
    """Stations that measured the same drivers and months, which those are, and their weights."""
    patterns = is_known @ (1 << np.arange(36, dtype=np.int64))
    for pattern in np.unique(patterns):
        stations = np.flatnonzero(patterns == pattern)
        known = is_known[stations[0]]
        yield stations, known, np.linalg.solve(covariance[np.ix_(known, known)], covariance[known])
