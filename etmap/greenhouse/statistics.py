"""The TVPD study's statistics: agreement with the 1:1 line, and how uptake follows each driver."""

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.greenhouse.days import Days
from etmap.greenhouse.learners import FIVE_DRIVERS

_LINE = ("intercept", "slope", "p_intercept", "p_slope", "p_line")
_ROUNDING = 1e-9


def one_to_one(*, observed: Array, predicted: Array) -> dict[str, float]:
    """Predicted regressed on observed, with Wald tests of intercept 0, slope 1, and both."""
    from scipy.special import fdtrc

    result = dict.fromkeys(_LINE, np.nan)
    freedom = len(observed) - 2
    if freedom < 1 or not _varies(observed):
        return result
    design = np.column_stack([np.ones(len(observed)), observed])
    line = np.linalg.lstsq(design, predicted)[0]
    result.update(intercept=line[0], slope=line[1])
    variance = np.sum((predicted - design @ line) ** 2) / freedom
    if np.sqrt(variance) > _ROUNDING * np.abs(observed).max():
        departure, inverse = line - (0, 1), np.linalg.pinv(design)
        each = fdtrc(1, freedom, departure**2 / (variance * np.sum(inverse**2, axis=1)))
        both = fdtrc(2, freedom, np.sum((design @ departure) ** 2) / (2 * variance))
        result.update(p_intercept=each[0], p_slope=each[1], p_line=both)
    return result


def correlations(days: Days) -> pd.DataFrame:
    """Pearson's r of each driver with uptake, its p-value, and its r with the other drivers."""
    from scipy.special import betainc

    table = pd.DataFrame({name: getattr(days, name) for name in ("uptake", *FIVE_DRIVERS)})
    matrix = table.corr(min_periods=3).drop("uptake")
    count = table.count().drop("uptake")
    r = matrix.pop("uptake")
    p = betainc((count - 2) / 2, 0.5, (1 - r**2).clip(lower=0))
    found = pd.DataFrame({"days": count, "r": r, "p": p}).join(matrix.add_prefix("r_"))
    return found[count > 0].rename_axis("driver").reset_index()


def _varies(values: Array) -> bool:
    return bool(np.ptp(values) > _ROUNDING * np.abs(values).max())
