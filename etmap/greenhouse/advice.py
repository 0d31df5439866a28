"""From predicted uptake to the water to give."""

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, some_of
from etmap.greenhouse.auto import TAILS, AutoModel
from etmap.greenhouse.calibration import CalibrationRange, ZoneCalibration
from etmap.greenhouse.days import Days, KcCurve, day_number
from etmap.metrics import INTERVAL_LEVEL

_STALE_DAYS = 7
_WIDEST = np.log(3)  # auto's interval reaches at most a factor of 3 each way


def irrigation_for(uptake: Array, drainage_fraction: float) -> Array:
    """The volume of which that fraction drains. Adding 20 % to uptake would drain only 16.7 %."""
    return uptake / (1 - drainage_fraction)


def limit_uptake(uptake: Array, days: Days, seen: CalibrationRange) -> Array:
    """Hold uptake between half the lowest and 1.5 times the highest that was calibrated on.

    On a day darker or brighter than any of those, the limit moves in step, up to threefold.
    """
    darkest, brightest = np.maximum(seen.radiation, 0.1)
    floor = 0.5 * seen.uptake[0] * np.clip(days.radiation / darkest, 1 / 3, 1)
    ceiling = 1.5 * seen.uptake[1] * np.clip(days.radiation / brightest, 1, 3)
    return np.asarray(np.clip(uptake, floor, ceiling))


def advise_zone(
    name: str, zone: ZoneCalibration, days: Days, *, crop: KcCurve, drainage_fraction: float
) -> tuple[pd.DataFrame, list[Finding]]:
    """Each day's uptake and irrigation with 90 % intervals, and the reasons for caution."""
    raw = zone.equation.predict(days, crop)
    uptake = limit_uptake(raw, days, zone.seen)
    age = np.abs(days.day - day_number(zone.seen.last_day))
    low, high = _interval(zone, days, uptake, age)
    cautions = _cautions(zone, days, limited=uptake != raw)
    flags = [
        " ".join(code for code, (applies, _) in cautions.items() if applies[row])
        for row in range(len(days))
    ]
    table = pd.DataFrame(
        {
            "zone": name,
            "date": days.dates,
            "radiation": days.radiation,
            "vpd": days.vpd,
            "uptake": uptake,
            "uptake_low": low,
            "uptake_high": high,
            "irrigation": irrigation_for(uptake, drainage_fraction),
            "irrigation_low": irrigation_for(low, drainage_fraction),
            "irrigation_high": irrigation_for(high, drainage_fraction),
            "drainage_fraction": drainage_fraction,
            "model": zone.equation.model,
            "flags": flags,
        }
    )
    findings = []
    for code, (applies, text) in cautions.items():
        if applies.any():
            where = f"{name}, {some_of(days.dates[applies], 3)}"
            findings.append(Finding(code, f"{where}: {text}", subject=where))
    return table, findings


def _interval(zone: ZoneCalibration, days: Days, uptake: Array, age: Array) -> tuple[Array, Array]:
    from scipy.special import stdtrit

    quantile = (1 + INTERVAL_LEVEL) / 2
    if isinstance(zone.equation, AutoModel):
        reach = stdtrit(TAILS, quantile) * zone.equation.spread(days, age)
        factor = np.exp(np.minimum(reach, _WIDEST))
        return uptake / factor, uptake * factor
    margin = stdtrit(zone.seen.days - 1, quantile) * zone.equation.held_out_rmse
    return np.maximum(uptake - margin, 0), limit_uptake(uptake + margin, days, zone.seen)


def _cautions(
    zone: ZoneCalibration, days: Days, *, limited: np.ndarray
) -> dict[str, tuple[np.ndarray, str]]:
    seen = zone.seen

    def outside(what: str, values: Array, span: tuple[float, float]) -> tuple[np.ndarray, str]:
        text = f"{what} lies outside the calibration's {span[0]:.3g} to {span[1]:.3g}."
        return (values < span[0]) | (values > span[1]), f"{text} Watch the drainage."

    return {
        "radiation-outside": outside("radiation (MJ/m²/day)", days.radiation, seen.radiation),
        "vpd-outside": outside("VPD (kPa)", days.vpd, seen.vpd),
        "stale": (
            days.day > day_number(seen.last_day) + _STALE_DAYS,
            f"the calibration ends on {seen.last_day}, and crops change. Calibrate on recent days.",
        ),
        "before-calibration": (
            days.day < day_number(seen.first_day),
            f"the calibration only starts on {seen.first_day}. Check the date.",
        ),
        "limited": (
            limited,
            "the model's uptake is far from any that it was calibrated on, and was held to a "
            "limit. Do not rely on it.",
        ),
    }
