"""The yearly cycle of a variable, and each day's departure from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from etmap.arrays import Array

_HARMONICS = 6
_STIFFNESS = 4.0
_MOST_SPREADS = 4.0  # a wilder departure is as likely to be a faulty sensor


def waves(phase: Array, harmonics: int) -> Array:
    """Along a new last axis, the sine and then the cosine of each harmonic of the year."""
    angles = 2 * np.pi * phase[..., None] * np.arange(1, harmonics + 1)
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)


@dataclass(frozen=True, eq=False)
class YearlyCurve:
    """A smooth function of the time of year."""

    mean: float
    amplitudes: Array

    @classmethod
    def fit(cls, phase: Array, values: Array, *, stiffness: float = _STIFFNESS) -> Self:
        """Least squares with a penalty on bending: only a long record earns a detailed curve."""
        known = np.isfinite(values)
        design = np.column_stack([np.ones(known.sum()), waves(phase[known], _HARMONICS)])
        # The yearly wave itself goes almost free.
        bending = stiffness * (np.arange(1, _HARMONICS + 1) ** 4 - 0.99)
        penalty = np.diag(np.concatenate([[0], bending, bending]))
        terms = np.linalg.solve(design.T @ design + penalty, design.T @ values[known])
        return cls(float(terms[0]), terms[1:])

    def at(self, phase: Array) -> Array:
        return np.asarray(self.mean + waves(phase, _HARMONICS) @ self.amplitudes)


@dataclass(frozen=True, eq=False)
class SeasonalCycle:
    """A variable's usual value and usual spread through the year."""

    usual: YearlyCurve
    deviation: YearlyCurve

    @classmethod
    def fit(cls, phase: Array, values: Array) -> Self:
        usual = YearlyCurve.fit(phase, values)
        departures = np.abs(values - usual.at(phase))
        return cls(usual, YearlyCurve.fit(phase, departures, stiffness=3 * _STIFFNESS))

    def mean_departure(self, phase: Array) -> Array:
        """The mean size of a departure, kept clear of zero in seasons when nothing varies."""
        return np.maximum(self.deviation.at(phase), max(self.deviation.mean / 4, 1e-6))

    def spread(self, phase: Array) -> Array:
        """The standard deviation, were departures normal."""
        return np.asarray(np.sqrt(np.pi / 2) * self.mean_departure(phase))

    def anomalies(self, phase: Array, values: Array) -> Array:
        """Departures from the usual value, in spreads."""
        departures = (values - self.usual.at(phase)) / self.spread(phase)
        return np.clip(departures, -_MOST_SPREADS, _MOST_SPREADS)
