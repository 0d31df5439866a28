"""What a station's own measurements say about the ones that it lacks.

A model's errors at a station hang together: if it is windier than expected in March it is in April
too, and if it is drier it is sunnier. With the covariance of the 12 × 3 errors, the measured
drivers move the estimates of the others as a Gaussian's conditional mean does. Records that are
too few or too indirect to be a mean move them by a smaller step.
"""

from collections.abc import Iterator

import numpy as np

from etmap.arrays import Array, Indices, Mask, first_known, floats
from etmap.estimate import drivers
from etmap.estimate.normals import Normals
from etmap.weather.arrays import Weather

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
    shrinkage = _SHRINKAGE_STATIONS / (_SHRINKAGE_STATIONS + len(errors))
    alone = np.diag(shrinkage * np.diag(covariance) + _LEAST_VARIANCE)
    return floats((1 - shrinkage) * covariance + alone)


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


_DAYS_LIKE_THE_MODEL = 2.0  # so many days of wind are about as sure as the model's estimate
_GIVEN_NOISE = 0.15  # mm/day


def towards_given(expected: Array, weather: Weather, given: Array) -> Array:
    """The drivers, all moved by one step a station towards the ET0 that some months state."""
    if np.isnan(given).all():
        return expected
    et0 = drivers.et0_from(weather, expected)
    slopes = drivers.et0_from(weather, expected + drivers.TYPICAL_STEP) - et0
    slopes = np.where(np.isnan(given), 0, slopes)
    steps = np.nansum(slopes * (given - et0), axis=1) / ((slopes**2).sum(axis=1) + _GIVEN_NOISE**2)
    return floats(expected + steps[:, None, None] * drivers.TYPICAL_STEP)


def towards_odd_days(expected: Array, normals: Normals) -> Array:
    """The drivers, with their wind drawn to that of the few days that have one."""
    days = normals.odd_days
    if not days.any():
        return expected
    surprise = np.nansum(days * (normals.odd_root_wind - expected[..., drivers.WIND]), axis=1)
    moved = expected.copy()
    moved[..., drivers.WIND] += (surprise / (days.sum(axis=1) + _DAYS_LIKE_THE_MODEL))[:, None]
    return moved
