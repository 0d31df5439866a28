"""What the learners share: the scikit-learn interface, cross-validation and printed formulas."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from etmap.arrays import Indices
from etmap.learn.predictors.frame import Array, Core, Frame, Predictor

Setting = TypeVar("Setting")

Chosen = dict[str, object]  # the settings that a learner chose, by name


@dataclass(frozen=True)
class Sample:
    """Scaled inputs and targets. Rows of one group are always held out together."""

    x: Array
    y: Array
    groups: Indices

    def __len__(self) -> int:
        return len(self.y)

    @property
    def width(self) -> int:
        """The number of inputs."""
        return int(self.x.shape[1])

    def take(self, rows: Indices) -> Self:
        return type(self)(self.x[rows], self.y[rows], self.groups[rows])

    def thinned(self, limit: int | None, rng: np.random.Generator) -> Self:
        """At most `limit` rows, drawn at random and kept in order."""
        if limit is None or len(self) <= limit:
            return self
        return self.take(np.sort(rng.choice(len(self), limit, replace=False)))

    def units(self) -> Indices:
        """What is held out, numbered from 0: the groups or, with only one of them, the rows."""
        names, numbers = np.unique(self.groups, return_inverse=True)
        return numbers if len(names) > 1 else np.arange(len(self))

    def fold_numbers(self, folds: int, rng: np.random.Generator) -> Indices:
        """The fold of each row. There are fewer folds than asked where there are fewer groups."""
        units = self.units()
        return np.asarray(rng.permutation(units.max() + 1)[units] % folds, dtype=np.intp)

    def splits(self, folds: int, rng: np.random.Generator) -> Iterator[tuple[Self, Self]]:
        """The training and held-out rows of each fold; nothing for a single row."""
        if len(self) < 2:
            return
        numbers = self.fold_numbers(folds, rng)
        for fold in range(numbers.max() + 1):
            held = numbers == fold
            yield self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(held))

    def squared_error(self, predicted: Array) -> float:
        return float(np.sum((predicted - self.y) ** 2))


def choose(
    settings: Sequence[Setting],
    fit: Callable[[Sample, Setting], Core],
    sample: Sample,
    *,
    folds: int,
    rng: np.random.Generator,
) -> Setting:
    """The setting with the least held-out error; of equals, the first."""
    if len(settings) == 1:
        return settings[0]
    splits = list(sample.splits(folds, rng))

    def held_out_error(setting: Setting) -> float:
        return sum(held.squared_error(fit(rest, setting).predict(held.x)) for rest, held in splits)

    return min(settings, key=held_out_error)


@dataclass(kw_only=True, repr=False, eq=False)
class Learner(RegressorMixin, BaseEstimator, ABC):
    """A regressor that scales its own data and chooses its own settings.

    Parameters
    ----------
    random_state
        Seeds every random choice.
    max_rows
        A larger training set is thinned at random to this size.

    Attributes
    ----------
    predictor_
        The fit as plain arrays, which is what `storage` saves.
    settings_
        What the learner chose for itself.
    """

    random_state: int | None = 0
    max_rows: int | None = 20_000

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn `y` from `X`. While settings are chosen, each of `groups` is held out whole."""
        inputs, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        target = target.astype(np.float64)
        labels = np.arange(len(target)) if groups is None else np.asarray(groups)
        check_consistent_length(target, labels)

        self._inputs, self._target = self._frames(inputs, target)
        sample = Sample(
            self._inputs.scaled(inputs),
            self._target.scaled(target),
            np.unique(labels, return_inverse=True)[1],
        )
        rng = np.random.default_rng(self.random_state)
        core, self.settings_ = self._learn(sample.thinned(self.max_rows, rng), rng)
        self.predictor_ = Predictor(self._inputs, self._target, core)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """One prediction for each row of `X`."""
        check_is_fitted(self, "predictor_")
        return self.predictor_.predict(validate_data(self, X, reset=False, dtype=np.float64))

    def _frames(self, x: Array, y: Array) -> tuple[Frame, Frame]:
        return Frame.around(x), Frame.around(y)

    @abstractmethod
    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[Core, Chosen]:
        """The fitted function and the settings that were chosen for it."""


def alternatives(setting: str, value: str, known: Collection[str]) -> list[str]:
    """What to try for a setting: the one value given or, for "auto", all that are known."""
    if value == "auto":
        return list(known)
    if value not in known:
        raise ValueError(f"{setting} must be auto or one of {', '.join(known)}, not {value!r}.")
    return [value]


def weighted_sum(weights: Sequence[float], terms: Sequence[str]) -> str:
    """For example `1.5 - 2*a`. The term "1" is the constant, and zero weights are left out."""
    parts = [
        f"{weight:.7g}" if term == "1" else f"{weight:.7g}*{term}"
        for weight, term in zip(weights, terms, strict=True)
        if weight != 0
    ]
    text = parts[0] if parts else "0"
    for part in parts[1:]:
        text += f" - {part[1:]}" if part.startswith("-") else f" + {part}"
    return text


def input_names(names: Sequence[str] | None, count: int) -> Sequence[str]:
    """The caller's names for the inputs, or `x0`, `x1`, ..."""
    if names is None:
        return [f"x{column}" for column in range(count)]
    if len(names) != count:
        raise ValueError(f"Expected {count} names, got {len(names)}.")
    return names
