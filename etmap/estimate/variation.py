"""How much ET0 varies from year to year through the inputs that are estimated.

A year can be windy, dry or sunny without its temperatures showing it. So an estimated series is
too even, and its dry year too mild, unless this is added. The figures are from the 31 long records
of benchmarks/years.py.
"""

from collections.abc import Mapping

import numpy as np

from etmap.arrays import Array, Mask, Values

# Of the variance that temperatures cannot show, the share that comes from each input.
_SHARES = {"ea": 0.28, "u2": 0.55, "rs": 0.17}
# Its standard deviation in mm/day, over the square root of the mean ET0 in mm/day.
SPREADS = {"month": 0.14, "year": 0.07}


def unseen_share(is_measured: Mapping[str, bool | Mask]) -> Array:
    """From 0 where all the `INPUTS` are measured, to 1 for temperatures alone."""
    lacking = {name: np.logical_not(is_measured.get(name, False)) for name in _SHARES}
    return np.asarray(sum(share * lacking[name] for name, share in _SHARES.items()))


def unseen_spread(mean_et0: Array, share: Values, *, over: str) -> Array:
    """The standard deviation of a `month` or a `year`, in mm/day, that an estimate lacks."""
    return np.asarray(SPREADS[over] * np.sqrt(mean_et0 * share))
