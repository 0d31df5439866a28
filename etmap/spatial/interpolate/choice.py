"""From an interpolator's name to one with its settings fixed."""

from dataclasses import replace
from itertools import product

import numpy as np

from etmap.errors import Finding
from etmap.spatial.interpolate.base import Interpolator
from etmap.spatial.interpolate.covariance import complete_samples, fit_covariance
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.interpolate.idw_elevation import IdwElevation
from etmap.spatial.interpolate.kriging import Kriging
from etmap.spatial.places import Observations

GUIDED = ("idw-climate", "kriging", "auto")  # these work on ratios to a background
FEWEST_TO_CHOOSE = 10
_KM_PER_KM_OF_HEIGHT = 100.0
_POWERS = (1.0, 2.0, 3.0)
_NEIGHBOUR_COUNTS = (6, 12, 24)
_MOST_LAYERS = 36
# The best of many IDW settings wins partly by luck, so it must beat kriging by a margin.
_KRIGING_ALLOWANCE = 0.92


def choose(
    name: str, idw: Idw, observations: Observations, *, guided: bool = False
) -> tuple[Interpolator, list[Finding]]:
    """The named interpolator; for `auto`, the one that best predicts stations that are left out."""
    if guided:
        idw = replace(idw, height_weight=_KM_PER_KM_OF_HEIGHT)
    if name in ("idw", "idw-climate"):
        return idw, []
    if name == "idw-elevation":
        return IdwElevation(idw), []
    if name == "kriging":
        return Kriging(fit_covariance(observations)), []
    if np.median(np.isfinite(observations.values).sum(axis=0)) < FEWEST_TO_CHOOSE:
        why = f"Choosing an interpolator takes {FEWEST_TO_CHOOSE} stations, so IDW is used."
        return idw, [Finding("too-few-to-choose", why)]
    sample = observations.thinned(_MOST_LAYERS)
    tables = complete_samples(sample)
    return min(_candidates(idw, sample), key=lambda candidate: _error(candidate, tables)), []


def _candidates(idw: Idw, observations: Observations) -> list[Interpolator]:
    plain = [idw]
    for power, count in product(_POWERS, _NEIGHBOUR_COUNTS):
        plain.append(replace(idw, power=power, neighbors=count))
    return [*plain, *map(IdwElevation, plain), Kriging(fit_covariance(observations))]


def _error(candidate: Interpolator, tables: list[Observations]) -> float:
    squared = sum(np.sum((candidate.surface(x).leave_one_out() - x.values) ** 2) for x in tables)
    allowance = _KRIGING_ALLOWANCE if candidate.name == "kriging" else 1
    return allowance * float(np.sqrt(squared))
