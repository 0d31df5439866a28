"""The crop coefficient."""

import numpy as np

from etmap.arrays import Array
from etmap.greenhouse.days import day_number
from etmap.settings.greenhouse import KcSettings


class Crop(KcSettings):
    """The crop coefficient through the season."""

    def coefficient(self, day: Array) -> Array:
        """Kc on each day (the paper's eq. 4, by the calendar and not by observation)."""
        if self.topping is None or self.end is None:
            return np.full(len(day), self.kc)
        span = [day_number(self.topping), day_number(self.end)]
        return np.asarray(np.interp(day, span, [self.kc, self.kc_end]))
