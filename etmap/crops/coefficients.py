"""The single crop coefficient Kc (FAO-56 chapter 6)."""

from collections.abc import Sequence

import numpy as np

from etmap.arrays import Array, Values

TABLED_U2, TABLED_RH_MIN = 2.0, 45.0  # m/s and %: the climate for which the book gives Kc
LOWEST_ADJUSTED_KC_END = 0.45  # a crop that dries in the field no longer answers to the air


def minimum_humidity(*, tmax: Array, tmin: Array) -> Array:
    """Mean daily minimum relative humidity in % from temperatures in °C (FAO-56 eq. 64)."""
    # The ratio of two saturation pressures (eq. 11), in one exponential.
    return np.asarray(100 * np.exp(17.27 * (tmin / (tmin + 237.3) - tmax / (tmax + 237.3))))


def climate_adjustment(*, u2: Values, rh_min: Values, height: float) -> Array:
    """What to add to a tabled Kc mid or Kc end (FAO-56 eqs. 62 and 65).

    Wind is in m/s, humidity in % and the crop's height in m. Each is held to the range for which
    the book gives the equation, and a crop under 0.1 m is not adjusted.
    """
    roughness = (min(height, 10) / 3) ** 0.3 if height >= 0.1 else 0.0
    air = 0.04 * (np.clip(u2, 1, 6) - TABLED_U2) - 0.004 * (np.clip(rh_min, 20, 80) - TABLED_RH_MIN)
    return np.asarray(air * roughness)


def curve_weights(stage_days: Sequence[int]) -> Array:
    """The weights of Kc ini, mid and end on each day of a season, (days, 3) (FAO-56 eq. 66).

    The first row is the planting day. The curve itself is `weights @ (kc_ini, kc_mid, kc_end)`.
    """
    initial, development, middle, late = stage_days
    day = np.arange(1, sum(stage_days) + 1)
    risen = np.clip((day - initial) / max(development, 1), 0, 1)
    fallen = np.clip((day - initial - development - middle) / max(late, 1), 0, 1)
    return np.column_stack([1 - risen, risen - fallen, fallen])
