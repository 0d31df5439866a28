"""Effective rain: the part of a month's rain that crops can use."""

import numpy as np

from etmap.arrays import Array, Values
from etmap.settings.water import rain_method


def effective_rain(rain_mm: Values, method: str = "usda") -> Array:
    """Effective rain in mm from monthly totals in mm. Single precision stays single.

    `method` is `usda` (the USDA Soil Conservation Service's formula), `dependable` (FAO/AGLW) or a
    share such as `80%`. All three are as CROPWAT has them.
    """
    rain: Array = np.maximum(rain_mm, 0.0)
    method = rain_method(method)
    if method == "usda":
        return np.where(rain <= 250, rain * (1 - 0.2 / 125 * rain), 125 + 0.1 * rain)
    if method == "dependable":
        # The two lines cross at 70 mm, so the higher one is the one that applies.
        higher: Array = np.maximum(0.6 * rain - 10, 0.8 * rain - 24)
        return higher.clip(min=0.0)
    return rain * (float(method.removesuffix("%")) / 100)
