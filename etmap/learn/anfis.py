"""Jang's adaptive neuro-fuzzy inference system: first-order Sugeno rules on a grid."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from etmap.learn.base import Chosen, Learner, Sample
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.networks import with_bias

MOST_COEFFICIENTS = 4000
_FLOOR = 1e-6  # of a membership, so that some rule fires even in a hole between two triangles
_FIRST_STEP, _NUDGE = 0.1, 1e-5


def _triangular(offset: Array, left: Array, right: Array) -> Array:
    return _trapezoidal(offset, left, right, np.zeros_like(left))


def _trapezoidal(offset: Array, left: Array, right: Array, top: Array) -> Array:
    fall = np.maximum((-offset - top) / left, (offset - top) / right)
    return np.asarray(np.clip(1 - fall, 0, 1))


def _gaussian(offset: Array, width: Array) -> Array:
    return np.exp(-0.5 * (offset / width) ** 2)


def _bell(offset: Array, width: Array, steepness: Array) -> Array:
    return np.asarray(1 / (1 + np.abs(offset / width) ** (2 * steepness)))


# Each shape, and the first sizes that make neighbours cross at one half. Offsets and widths are
# in units of the first distance between centres.
SHAPES: dict[str, tuple[Callable[..., Array], tuple[float, ...]]] = {
    "triangular": (_triangular, (1.0, 1.0)),
    "trapezoidal": (_trapezoidal, (0.6, 0.6, 0.2)),
    "gaussian": (_gaussian, (0.4247,)),
    "bell": (_bell, (0.5, 2.0)),
}


@dataclass(frozen=True)
class FuzzyRules:
    """One rule for each combination of the inputs' fuzzy sets, each with a linear conclusion.

    `premises` is indexed by parameter, input and set. The centres come first; the sizes follow as
    logarithms, so that no step of learning can turn a shape inside out.
    """

    shape: str
    low: Array
    high: Array
    premises: Array
    conclusions: Array

    def predict(self, x: Array) -> Array:
        strengths = _strengths(self.memberships(x))
        return np.asarray(np.sum(strengths * (with_bias(x) @ self.conclusions.T), axis=1))

    def memberships(self, x: Array) -> Array:
        """By row, input and set. Beyond the training range, the rules at its edge still hold."""
        share = np.clip((x - self.low) / np.maximum(self.high - self.low, _FLOOR), 0, 1)
        offset = share[:, :, None] * (self.premises.shape[2] - 1) - self.premises[0]
        return SHAPES[self.shape][0](offset, *np.exp(self.premises[1:])) + _FLOOR

    def gradient(self, sample: Sample) -> Array:
        """The slope of half the squared error along each premise."""
        memberships = self.memberships(sample.x)
        strengths = _strengths(memberships)
        outputs = with_bias(sample.x) @ self.conclusions.T
        predicted = np.sum(strengths * outputs, axis=1, keepdims=True)
        by_rule = (predicted - sample.y[:, None]) * strengths * (outputs - predicted)
        rows, inputs, sets = memberships.shape
        by_set = [by_rule.reshape(rows, sets**i, sets, -1).sum(axis=(1, 3)) for i in range(inputs)]
        by_membership = np.stack(by_set, axis=1) / memberships
        # A set depends on its own parameters alone, so one nudge serves all sets at once.
        slopes = []
        for nudge in _NUDGE * np.eye(len(self.premises))[:, :, None, None]:
            nudged = replace(self, premises=self.premises + nudge).memberships(sample.x)
            slopes.append(np.sum(by_membership * (nudged - memberships), axis=0) / _NUDGE)
        return np.array(slopes)


@dataclass(kw_only=True, repr=False, eq=False)
class ANFIS(Learner):
    """ANFIS with hybrid learning: least squares for conclusions, gradient descent for premises.

    Parameters
    ----------
    shape
        "triangular", "trapezoidal", "gaussian" or "bell".
    sets
        Membership functions for each input. There are `sets ** inputs` rules.
    epochs
        Rounds of hybrid learning.
    shrinkage
        Pulls each rule towards the plain linear fit, which is then the answer of a rule
        that no training row fires.
    """

    shape: str = "triangular"
    sets: int = 3
    epochs: int = 30
    shrinkage: float = 0.1

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[FuzzyRules, Chosen]:
        rules, error = self._concluded(self._grid(sample), sample)
        step, gradient = _FIRST_STEP, rules.gradient(sample)
        for _ in range(self.epochs):
            if not gradient.any():
                break
            premises = rules.premises - step * gradient / np.linalg.norm(gradient)
            moved, moved_error = self._concluded(replace(rules, premises=premises), sample)
            if moved_error < error:
                rules, error, step = moved, moved_error, step * 1.1
                gradient = rules.gradient(sample)
            else:
                step /= 2
        return rules, {"rules": len(rules.conclusions)}

    def _grid(self, sample: Sample) -> FuzzyRules:
        """Sets spread evenly over each input's range."""
        if self.shape not in SHAPES:
            raise ValueError(f"shape must be one of {', '.join(SHAPES)}, not {self.shape!r}.")
        if self.sets < 2:
            raise ValueError(f"sets must be at least 2, not {self.sets}.")
        size = (self.sets**sample.width, sample.width + 1)
        if size[0] * size[1] > MOST_COEFFICIENTS:
            raise ValueError(f"{size[0]} rules are too many. Use fewer inputs or sets.")
        sizes = np.log(SHAPES[self.shape][1])
        premises = np.empty((1 + len(sizes), sample.width, self.sets))
        premises[0], premises[1:] = np.arange(self.sets), sizes[:, None, None]
        low, high = sample.x.min(axis=0), sample.x.max(axis=0)
        return FuzzyRules(self.shape, low, high, premises, np.zeros(size))

    def _concluded(self, rules: FuzzyRules, sample: Sample) -> tuple[FuzzyRules, float]:
        """The rules with the best conclusions for their premises, and their squared error."""
        inputs = with_bias(sample.x)
        linear = np.linalg.lstsq(inputs, sample.y)[0]
        strengths = _strengths(rules.memberships(sample.x))
        design = _products(strengths, inputs)
        rest = sample.y - inputs @ linear
        gram = design.T @ design + self.shrinkage * np.eye(design.shape[1])
        departures = np.linalg.solve(gram, design.T @ rest)
        conclusions = linear + departures.reshape(rules.conclusions.shape)
        error = float(np.sum((design @ departures - rest) ** 2))
        return replace(rules, conclusions=conclusions), error


def _strengths(memberships: Array) -> Array:
    """How strongly each rule fires, as a share of all."""
    shares = memberships / memberships.sum(axis=2, keepdims=True)
    return reduce(_products, list(shares.transpose(1, 0, 2)))


def _products(a: Array, b: Array) -> Array:
    """Row by row, every column of `a` times every column of `b`."""
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)
