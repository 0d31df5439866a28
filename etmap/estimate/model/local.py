"""Learning from the user's own full stations: the model's errors there, passed on to those near."""

from dataclasses import dataclass

import numpy as np

from etmap import metrics
from etmap.arrays import Array, floats
from etmap.estimate import drivers
from etmap.estimate.normals import Normals
from etmap.spatial.neighbours import nearest

FEWEST_FULL_STATIONS = 5
_NEIGHBOURS = 32
_REACH_KM = 600.0
_PRIOR_WEIGHT = 1.0  # so one full station close by passes on half of the error seen there
_SAME_PLACE_KM = 1.0
_STANDARD_ERRORS = 0.5  # by which the gain must pass zero


@dataclass(frozen=True)
class LocalCheck:
    """How the correction did at the full stations, each left out in turn (RMSE, mm/day)."""

    stations: int
    before: float
    after: float
    used: bool


def local_shift(
    normals: Normals, expected: Array, extra_et0: Array
) -> tuple[Array, LocalCheck | None]:
    """What to add to each station's expected drivers: nothing, unless a test shows a gain."""
    nothing = np.zeros_like(expected)
    truth = normals.reference()
    is_full = ~np.isnan(truth).all(axis=1)
    if is_full.sum() < FEWEST_FULL_STATIONS:
        return nothing, None
    full, truth, prior = normals[is_full], truth[is_full], expected[is_full]
    wanted = truth - extra_et0[is_full]
    errors = drivers.matching(full.weather, wanted, start=prior) - prior

    bare = full.weather.temperatures_only()
    left_out = _passed_on(errors, full.xyz, full.xyz, beyond_km=_SAME_PLACE_KM)
    before, after = drivers.et0_from(bare, prior), drivers.et0_from(bare, prior + left_out)
    gains = np.nanmean(np.abs(before - wanted) - np.abs(after - wanted), axis=1)
    rmse_before, rmse_after = (metrics.rmse(observed=wanted, predicted=p) for p in (before, after))
    clear = gains.mean() > _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
    used = bool(clear and rmse_after < rmse_before)
    check = LocalCheck(len(full), rmse_before, rmse_after, used)
    if not used:
        return nothing, check
    shift = _passed_on(errors, full.xyz, normals.xyz, beyond_km=-1)
    shift[is_full] = left_out  # a full station's own measurements come in later, and only once
    return shift, check


def _passed_on(errors: Array, full: Array, targets: Array, *, beyond_km: float) -> Array:
    """A mean of the full stations' errors that fades with distance and with few of them."""
    which, km = nearest(targets, full, _NEIGHBOURS)
    weights = np.where(km > beyond_km, np.exp(-km / _REACH_KM), 0)
    known, values = ~np.isnan(errors), np.nan_to_num(errors)
    total, count = np.zeros((2, len(targets), *errors.shape[1:]))
    for station, weight in zip(which.T, weights.T[..., None, None], strict=True):
        total += weight * values[station]
        count += weight * known[station]
    return floats(total / (count + _PRIOR_WEIGHT))
