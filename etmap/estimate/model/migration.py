"""Model files of format 1, which did not name their features, as format 2 would hold them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from etmap.estimate import drivers
from etmap.estimate.model.boosted import Boosted, trees_from_ubj

_STATION = """
    tmax tmin range ra formula_mean formula_ratio sea_level_tmean warming curvature brightening
    range_before range_after tmean_anomaly range_anomaly tmax_below_peak tmin_below_peak
    elevation abs_lat annual_tmean annual_swing highest_tmax highest_tmin lowest_tmin mean_range
    least_range greatest_range range_swing range_with_warmth range_with_sun seasonal_lag
    continentality sea_local exposure_local relief_local sea_district exposure_district
    relief_district sea_region exposure_region relief_region sea_far
"""
_FEATURE_SETS = {"paper": "tmax tmin", "etmap": f"{_STATION} x y z"}
_BOOSTED_INPUTS = {
    "start": "",
    "trees": f"{_STATION} x y z x+1y x-1y x+1z x-1z y+1z y-1z",
    "trend": f"stand_in_humidity stand_in_wind stand_in_radiation {_STATION}",
}
_FACTOR_TERMS = "constant distance relief elevation range warmth wind_measured et0"
_RENAMED = {
    "smooth.trend_low": "trend.low",
    "smooth.trend_high": "trend.high",
    "smooth.trend": "trend.coefficients",
}


def from_format_1(
    header: dict[str, Any], arrays: dict[str, Any], read: Callable[[str], bytes]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header and arrays. `read` gives the file's other members."""
    factor = dict(zip(_FACTOR_TERMS.split(), arrays["factor"].tolist(), strict=True))
    header = header | {"factor": factor, "open_wind": False}
    if header["learner"] != Boosted.name:
        return header | {"features": _FEATURE_SETS[header["features"]].split()}, arrays
    arrays = {_RENAMED.get(name, name).replace("smooth", "waves"): v for name, v in arrays.items()}
    for driver in drivers.NAMES:
        trees = trees_from_ubj(read(f"trees/{driver}.ubj"))
        arrays |= {f"trees.{driver}.{name}": np.asarray(v) for name, v in vars(trees).items()}
    features = {part: names.split() for part, names in _BOOSTED_INPUTS.items()}
    return header | {"features": features}, arrays
