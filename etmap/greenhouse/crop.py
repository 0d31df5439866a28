"""The crop coefficient."""

from datetime import date
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from etmap.arrays import Array
from etmap.greenhouse.days import day_number
from etmap.greenhouse.stored import Stored


class Crop(Stored):
    """Kc is `kc` until `topping`, then falls in a straight line to `kc_end` on `end`."""

    kc: PositiveFloat = 1.4
    kc_end: PositiveFloat = 0.7
    topping: date | None = None
    end: date | None = None

    @model_validator(mode="after")
    def _check_decline(self) -> Self:
        if (self.topping is None) != (self.end is None):
            raise ValueError("a falling crop coefficient needs both --topping and --end")
        if self.topping and self.end and self.end <= self.topping:
            raise ValueError(f"--end {self.end} must come after --topping {self.topping}")
        if self.topping and self.kc_end > self.kc:
            raise ValueError(f"--kc-end {self.kc_end:g} must not be above --kc {self.kc:g}")
        return self

    def coefficient(self, day: Array) -> Array:
        """Kc on each day (the paper's eq. 4, by the calendar and not by observation)."""
        if self.topping is None or self.end is None:
            return np.full(len(day), self.kc)
        span = [day_number(self.topping), day_number(self.end)]
        return np.asarray(np.interp(day, span, [self.kc, self.kc_end]))
