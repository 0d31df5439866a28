"""Learning from the user's own full stations: the model's errors there, passed on to those near."""

from dataclasses import dataclass

import numpy as np

from etmap import metrics
from etmap.arrays import Array, floats
from etmap.estimate import drivers
from etmap.estimate.normals import Climate
from etmap.spatial.neighbours import nearest

FEWEST_TEACHERS = 5
_NEIGHBOURS = 32
_REACH_KM = 600.0
_DOUBT = 1.0  # in teachers close by: one such teacher passes on half of the error seen there
_SAME_PLACE_KM = 1.0
_STANDARD_ERRORS = 0.5  # by which the gain must pass zero


@dataclass(frozen=True)
class LocalCheck:
    """How the correction did at the full stations, each left out in turn (RMSE, mm/day)."""

    teachers: int
    before: float
    after: float
    used: bool


def local_shift(
    climate: Climate, expected: Array, extra_et0: Array
) -> tuple[Array, LocalCheck | None]:
    """What to add to each station's expected drivers: nothing, unless a test shows a gain."""
    nothing = np.zeros_like(expected)
    truth = climate.reference()
    teaches = ~np.isnan(truth).all(axis=1)
    if teaches.sum() < FEWEST_TEACHERS:
        return nothing, None
    teachers, truth, prior = climate[teaches], truth[teaches], expected[teaches]
    wanted = truth - extra_et0[teaches]
    errors = drivers.matching(teachers.weather, wanted, start=prior) - prior

    bare = teachers.weather.temperatures_only()
    left_out = _passed_on(errors, teachers.xyz, teachers.xyz, beyond_km=_SAME_PLACE_KM)
    before, after = drivers.et0_from(bare, prior), drivers.et0_from(bare, prior + left_out)
    gains = np.nanmean(np.abs(before - wanted) - np.abs(after - wanted), axis=1)
    rmse_before, rmse_after = (metrics.rmse(observed=wanted, predicted=p) for p in (before, after))
    clear = gains.mean() > _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
    used = bool(clear and rmse_after < rmse_before)
    check = LocalCheck(len(teachers), rmse_before, rmse_after, used)
    if not used:
        return nothing, check
    shift = _passed_on(errors, teachers.xyz, climate.xyz, beyond_km=-1)
    shift[teaches] = left_out  # a teacher's own measurements come in later, and only once
    return shift, check


def _passed_on(errors: Array, teachers: Array, targets: Array, *, beyond_km: float) -> Array:
    """A mean of the teachers' errors that fades with distance and with few teachers."""
    which, km = nearest(targets, teachers, _NEIGHBOURS)
    weights = np.where(km > beyond_km, np.exp(-km / _REACH_KM), 0)
    known, values = ~np.isnan(errors), np.nan_to_num(errors)
    total, count = np.zeros((2, len(targets), *errors.shape[1:]))
    for teacher, weight in zip(which.T, weights.T[..., None, None], strict=True):
        total += weight * values[teacher]
        count += weight * known[teacher]
    return floats(total / (count + _DOUBT))
