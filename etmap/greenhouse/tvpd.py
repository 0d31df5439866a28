"""The TVPD model, as defined in "Using Machine Learning Algorithms to Evaluate the TVPD
Evapotranspiration Prediction Model for Use in Irrigation Management"."""

from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from etmap.arrays import Array, Values, floats
from etmap.greenhouse.base import KcCurve, Stored
from etmap.greenhouse.breakpoint import best_breakpoint
from etmap.greenhouse.days import Days
from etmap.metrics import rmse
from etmap.settings.greenhouse import TRAY_AREA

LATENT_HEAT = 2.45  # MJ per litre
LITRE_PRESSURE = 0.00980665  # kPa under a litre spread over 1 m²
_ERROR_BLOCKS = 5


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
