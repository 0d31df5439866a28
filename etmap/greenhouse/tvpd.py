"""The TVPD model, with the search for its breakpoint and the test of whether there is one.

It is defined in "Using Machine Learning Algorithms to Evaluate the TVPD Evapotranspiration
Prediction Model for Use in Irrigation Management", called the TVPD study in this package.

The study takes the breakpoint from a separate segmented regression. Here it is the VPD that leaves
the least squared error in the model's own equation. The two lines need not meet.
"""

from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from etmap.arrays import Array, Values, floats
from etmap.greenhouse.days import Days, KcCurve, Stored
from etmap.metrics import rmse
from etmap.settings.greenhouse import TRAY_AREA

LATENT_HEAT = 2.45  # MJ per litre
LITRE_PRESSURE = 0.00980665  # kPa under a litre spread over 1 m²
_ERROR_BLOCKS = 5

SIGNIFICANCE = 0.05
_MOST_KNOTS = 50


class TvpdModel(Stored):
    """c1 and c2 hold below the breakpoint (kPa), d1 and d2 from it up."""

    model: Literal["tvpd"] = "tvpd"
    breakpoint: NonNegativeFloat | None
    c1: float
    c2: float
    d1: float
    d2: float
    area: PositiveFloat = TRAY_AREA
    held_out_rmse: NonNegativeFloat = 0

    @property
    def formula(self) -> str:
        """The model in a line of text."""
        regimes = ((self.c1, self.c2), (self.d1, self.d2))
        below, above = (f"Kc * ({air:.4g} VPD/PW + {sun:.4g} RN/LHW)" for air, sun in regimes)
        text = below if self.breakpoint is None else f"{below} below it, {above} from it up"
        return text.replace("+ -", "- ")

    def reference(self, *, vpd: Values, radiation: Values) -> Array:
        """Litres before the crop coefficient (eq. 2)."""
        air, sun = _terms(vpd=floats(vpd), radiation=floats(radiation), area=self.area)
        below = floats(vpd) < (self.breakpoint or 0)
        return np.where(below, self.c1 * air + self.c2 * sun, self.d1 * air + self.d2 * sun)

    def predict(self, days: Days, crop: KcCurve) -> Array:
        """Uptake in litres (eq. 3). Free coefficients can make it negative."""
        return crop.coefficient(days.day) * self.reference(vpd=days.vpd, radiation=days.radiation)


def fit_tvpd(days: Days, crop: KcCurve, *, area: float = TRAY_AREA) -> TvpdModel:
    """The breakpoint and the four free coefficients that minimise the error of uptake."""
    terms = np.column_stack(_terms(vpd=days.vpd, radiation=days.radiation, area=area))
    terms *= crop.coefficient(days.day)[:, None]
    # Two coefficients fit any two days exactly, so a regime gets three once there are six.
    fewest = 3 if len(days) >= 6 else 2
    split = best_breakpoint(terms=terms, target=days.uptake, vpd=days.vpd, fewest=fewest)
    everything = np.ones(len(days), dtype=bool)
    regimes = (everything, everything) if split is None else (days.vpd < split, days.vpd >= split)
    (c1, c2), (d1, d2) = (np.linalg.lstsq(terms[rows], days.uptake[rows])[0] for rows in regimes)
    return TvpdModel(breakpoint=split, c1=c1, c2=c2, d1=d1, d2=d2, area=area)


def held_out_rmse(days: Days, crop: KcCurve) -> float:
    """The error on runs of days left out in turn, the breakpoint being found anew each time."""
    rows = np.arange(len(days))
    predicted = [
        fit_tvpd(days[np.delete(rows, block)], crop).predict(days[block], crop)
        for block in np.array_split(rows, _ERROR_BLOCKS)
    ]
    return rmse(observed=days.uptake, predicted=np.concatenate(predicted))


def _terms(*, vpd: Array, radiation: Array, area: float) -> tuple[Array, Array]:
    """VPD / PW and RN / LHW. As in the study, the area enters PW alone."""
    return vpd / (LITRE_PRESSURE / area), radiation / LATENT_HEAT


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
    It can miss a jump that comes with no change of slope.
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
    # The correction for trying many knots grows with the hinge's path on the unit sphere.
    path = np.arccos(np.clip(np.sum(hinges[:, 1:] * hinges[:, :-1], axis=0), -1, 1)).sum()
    search = path / np.pi * unexplained ** ((freedom - 1) / 2)
    return min(1.0, float(2 * stdtr(freedom, -t) + search))


def _directions(null: Array, columns: Array) -> Array:
    """What the null model leaves of each column, at unit length; those it explains are dropped."""
    left = columns - null @ (np.linalg.pinv(null) @ columns)
    length = np.linalg.norm(left, axis=0)
    kept = length > 1e-9 * np.linalg.norm(columns, axis=0)
    return np.asarray(left[:, kept] / length[kept])
