"""The default model: a non-negative line in radiation and VPD that follows the recent days.

    uptake = size × (s0 + s1 × radiation / usual radiation + s2 × VPD / usual VPD)

The shares s are never negative and add up to one. For given shares, noise and drift, the crop's log
size is a random walk seen through noise, which a scalar Kalman filter follows. One filter runs for
every combination on a grid, and they are averaged by how well each predicted the next day.
Everything is relative, so no setting depends on the crop or on the unit of volume. The constants
were chosen with the two records that docs/accuracy.md names.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from etmap.arrays import Array
from etmap.greenhouse.days import Days, KcCurve, Stored
from etmap.greenhouse.tvpd import best_breakpoint

_STEPS = 20
_SHARES = np.array(
    [(_STEPS - sun - air, sun, air) for sun in range(_STEPS + 1) for air in range(_STEPS + 1 - sun)]
) / float(_STEPS)
# The prior: radiation drives about half of uptake, and no share is ruled out.
_PRIOR = np.log(_SHARES + 1 / _STEPS) @ np.array([1.0, 2.0, 1.0])
# Variances of log uptake: a day's noise, and a day's drift in size. One filter a row.
_DEVIATIONS = np.array(list(product((0.02, 0.04, 0.08, 0.16), (0.005, 0.015, 0.04, 0.1))))
_NOISE, _DRIFT = _DEVIATIONS[:, :1] ** 2, _DEVIATIONS[:, 1:] ** 2
_FIRST_VARIANCE = 0.3**2
_MEMORY = 0.95  # the weight of a day's evidence, relative to the next day's
_SURPRISE = 2.0  # standard deviations; a larger error moves the filter no further
_DARKEST = 0.02  # of the usual value; keeps the logarithm of a zero finite
TAILS = 4  # degrees of freedom of the errors: blocked drippers and misread buckets happen

RECENT_DAYS = 30
_FEWEST_IN_REGIME = 7
# The Bayes factor that two regimes must reach. It is high because the split was searched for,
# and because a growing crop can pass for a change with VPD.
_DECISIVE = np.log(1e5)
_Row = tuple[float, float, float]


@dataclass(frozen=True)
class Track:
    """The last day's coefficients of 1, radiation and VPD, and how sure they are."""

    coefficients: Array
    covariance: Array
    noise: float
    drift: float
    log_evidence: float


def _track(days: Days) -> Track:
    """Filter days in time order. `noise` and `drift` come back as relative deviations."""
    day, terms, uptake = days.day, _terms(days), days.uptake
    usual = np.maximum(terms.mean(axis=0), 1e-3)
    demand = np.maximum(terms / usual @ _SHARES.T, _DARKEST)
    floor = max(_DARKEST * float(np.median(uptake)), 1e-9)
    sizes = np.log(np.maximum(uptake, floor)[:, None] / demand)
    size, variance, likelihoods = _filter(day, sizes)

    recent = np.tensordot(_MEMORY ** np.arange(len(day))[::-1], likelihoods, axes=1) + _PRIOR
    weights = np.exp(recent - np.logaddexp.reduce(recent, axis=None))
    candidates = (np.exp(size)[:, :, None] * _SHARES / usual).reshape(-1, 3)
    return Track(
        coefficients=weights.ravel() @ candidates,
        covariance=np.cov(candidates.T, aweights=weights.ravel(), ddof=0),
        noise=float(np.sqrt(np.sum(weights * (_NOISE + variance)))),
        drift=float(np.sqrt(np.sum(weights * _DRIFT))),
        log_evidence=_log_mean(likelihoods.sum(axis=0) + _PRIOR) - _log_mean(_PRIOR),
    )


def _filter(day: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """Each filter's last log size and its variance, and its log likelihood of every day."""
    size = np.tile(np.median(sizes[:5], axis=0), (len(_NOISE), 1))
    variance = np.full_like(size, _FIRST_VARIANCE)
    likelihoods = []
    for observed, gap in zip(sizes, np.diff(day, prepend=day[0]), strict=True):
        variance = variance + _DRIFT * gap
        expected = variance + _NOISE
        error = observed - size
        surprise = np.abs(error) / np.sqrt(expected)
        misfit = (TAILS + 1) / 2 * np.log1p(surprise**2 / TAILS)  # Student's t
        likelihoods.append(-np.log(expected) / 2 - misfit)
        gain = variance / expected / np.maximum(1, surprise / _SURPRISE)
        size = size + gain * error
        variance = variance * (1 - gain)
    return size, variance, np.array(likelihoods)


def _log_mean(logs: Array) -> float:
    return float(logs.max() + np.log(np.mean(np.exp(logs - logs.max()))))


class Line(Stored):
    """Uptake / Kc = base + per_radiation × radiation (MJ/m²/day) + per_vpd × VPD (kPa).

    `noise` and `drift` (in one day) are shares of uptake. `covariance` is of the coefficients.
    """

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
        variance = np.einsum("ni,ij,nj->n", terms, np.array(self.covariance), terms)
        relative = np.maximum(variance, 0) / np.maximum(self.value(terms), 1e-12) ** 2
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
    """The columns 1, radiation and VPD."""
    return np.column_stack([np.ones(len(days)), days.radiation, days.vpd])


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
