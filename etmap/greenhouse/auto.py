"""The default model: a non-negative line in radiation and VPD that follows the recent days."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from etmap.arrays import Array
from etmap.greenhouse.base import KcCurve, Stored
from etmap.greenhouse.breakpoint import best_breakpoint
from etmap.greenhouse.days import Days
from etmap.greenhouse.tracking import Track, linear_terms, track

RECENT_DAYS = 30
_FEWEST_IN_REGIME = 7
# The Bayes factor that two regimes must reach. It is high because the split was searched for,
# and because a growing crop can pass for a change with VPD.
_DECISIVE = np.log(1e5)
_Row = tuple[float, float, float]


class Line(Stored):
    """Uptake / Kc = base + per_radiation × radiation + per_vpd × VPD."""

    base: NonNegativeFloat
    per_radiation: NonNegativeFloat
    per_vpd: NonNegativeFloat
    noise: NonNegativeFloat
    drift: NonNegativeFloat
    covariance: tuple[_Row, _Row, _Row]

    def value(self, terms: Array) -> Array:
        return np.asarray(terms @ [self.base, self.per_radiation, self.per_vpd])

    def spread(self, terms: Array, age: Array) -> Array:
        """The scale of the error in log uptake, `age` days after the calibration."""
        doubt = np.einsum("ni,ij,nj->n", terms, np.array(self.covariance), terms)
        relative = np.maximum(doubt, 0) / np.maximum(self.value(terms), 1e-12) ** 2
        return np.asarray(np.sqrt(relative + self.noise**2 + self.drift**2 * age))


class AutoModel(Stored):
    """One line, or two: below the breakpoint (kPa) and from it up."""

    model: Literal["auto"] = "auto"
    breakpoint: NonNegativeFloat | None
    lines: Annotated[tuple[Line, ...], Field(min_length=1, max_length=2)]

    @model_validator(mode="after")
    def _check_lines(self) -> Self:
        if (self.breakpoint is None) != (len(self.lines) == 1):
            raise ValueError("a breakpoint goes with two lines")
        return self

    @property
    def formula(self) -> str:
        """The model in a line of text."""
        texts = [
            f"Kc * ({line.base:.3g} + {line.per_radiation:.3g} radiation + {line.per_vpd:.3g} VPD)"
            for line in self.lines
        ]
        return texts[0] if len(texts) == 1 else f"{texts[0]} below it, {texts[1]} from it up"

    def predict(self, days: Days, crop: KcCurve) -> Array:
        """Uptake in litres."""
        values = [line.value(_terms(days)) for line in self.lines]
        return crop.coefficient(days.day) * self._by_regime(days, values)

    def spread(self, days: Days, age: Array) -> Array:
        """The scale of the error in log uptake."""
        return self._by_regime(days, [line.spread(_terms(days), age) for line in self.lines])

    def _by_regime(self, days: Days, values: list[Array]) -> Array:
        return np.where(days.vpd < (self.breakpoint or 0), values[0], values[-1])


def fit_auto(days: Days, crop: KcCurve, *, around: float | None = None) -> AutoModel:
    """Calibrate for the days that follow, or for the day `around` in the midst of them."""
    days = replace(days, uptake=days.uptake / crop.coefficient(days.day))
    if around is not None:
        days = replace(days, day=-np.abs(days.day - around))
        days = days[np.argsort(days.day, kind="stable")]
    days = days[-RECENT_DAYS:]
    whole = _track(days)
    split = best_breakpoint(
        terms=_terms(days), target=days.uptake, vpd=days.vpd, fewest=_FEWEST_IN_REGIME
    )
    if split is not None:
        below, above = _track(days[days.vpd < split]), _track(days[days.vpd >= split])
        if below.log_evidence + above.log_evidence - whole.log_evidence > _DECISIVE:
            return AutoModel(breakpoint=split, lines=(_line(below), _line(above)))
    return AutoModel(breakpoint=None, lines=(_line(whole),))


def _terms(days: Days) -> Array:
    return linear_terms(radiation=days.radiation, vpd=days.vpd)


def _track(days: Days) -> Track:
    return track(day=days.day, terms=_terms(days), uptake=days.uptake)


def _line(found: Track) -> Line:
    base, per_radiation, per_vpd = found.coefficients
    return Line(
        base=base,
        per_radiation=per_radiation,
        per_vpd=per_vpd,
        noise=found.noise,
        drift=found.drift,
        covariance=found.covariance.tolist(),
    )
