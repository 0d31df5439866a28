"""What the models and their calibration file share."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from etmap.arrays import Array
from etmap.greenhouse.days import day_number
from etmap.settings.greenhouse import KcSettings


class Stored(BaseModel):
    """Frozen and checked, so that a damaged file cannot turn into advice."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class KcCurve(KcSettings):
    """The crop coefficient through the season."""

    def coefficient(self, day: Array) -> Array:
        """Kc on each day (eq. 4 of the TVPD study, by the calendar and not by observation)."""
        if self.topping is None or self.end is None:
            return np.full(len(day), self.kc)
        span = [day_number(self.topping), day_number(self.end)]
        return np.asarray(np.interp(day, span, [self.kc, self.kc_end]))
