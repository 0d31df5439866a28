"""Tmax and Tmin from a mean temperature, by one rule for stations and for grids' cells."""

import numpy as np

from etmap.arrays import Array, Values

HOW = (
    "the daily range is taken from the mean and one extreme, or else from the world climate. "
    "Records of Tmax and Tmin would give a surer result"
)


def extremes_around(
    tmean: Array, *, usual_range: Values, tmax: Values = np.nan, tmin: Values = np.nan
) -> tuple[Array, Array]:
    """Tmax and Tmin in °C, with the mean midway between them.

    Parameters
    ----------
    tmean
        Mean temperature in °C. The other arguments broadcast to its shape.
    usual_range
        The world climate's daily range in °C, for the place and the calendar month.
    tmax, tmin
        One of them, where it is known. It gives the range, unless it is on the wrong side.
    """
    half_range = np.fmax(tmax - tmean, tmean - tmin)
    half_range = np.where(half_range > 0, half_range, np.divide(usual_range, 2))
    return tmean + half_range, tmean - half_range
