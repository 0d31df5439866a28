"""How much ET0 varies from year to year through the inputs that are estimated.

A year can be windy, dry or sunny without its temperatures showing it. So an estimated series is
too even, and its dry year too mild, unless this is added. The figures are from the 31 long records
of benchmarks/years.py.
"""

from collections.abc import Container

import numpy as np

from etmap.arrays import Array, Values

# Of the variance that temperatures cannot show, the share that comes from each input.
_SHARES = {"ea": 0.28, "u2": 0.55, "rs": 0.17}
# Its standard deviation in mm/day, over the square root of the mean ET0 in mm/day.
SPREADS = {"month": 0.14, "year": 0.07}


def unseen_share(measured: Container[str]) -> float:
    """From 0 if all the `INPUTS` are measured, to 1 for temperatures alone."""
    return sum(share for name, share in _SHARES.items() if name not in measured)


def unseen_spread(mean_et0: Array, share: Values, *, over: str) -> Array:
    """The standard deviation of a `month` or a `year`, in mm/day, that an estimate lacks."""
    return np.asarray(SPREADS[over] * np.sqrt(mean_et0 * share))
