"""Training rows, and the choice of settings by cross-validation inside them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from etmap.arrays import Indices
from etmap.learn.predictors.frame import Array, Core

Setting = TypeVar("Setting")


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
