"""The scikit-learn interface that the learners share."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from etmap.learn.predictors.frame import Array, Core, Frame, Predictor
from etmap.learn.sample import Sample

Settings = dict[str, object]


@dataclass(kw_only=True, repr=False, eq=False)
class Learner(RegressorMixin, BaseEstimator, ABC):
    """A regressor that scales its own data and chooses its own settings.

    Args:
        random_state: Seeds every random choice.
        max_rows: A larger training set is thinned at random to this size.

    Attributes:
        predictor_: The fit as plain arrays, which is what `storage` saves.
        settings_: What the learner chose for itself.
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
    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[Core, Settings]:
        """The fitted function and the settings that were chosen for it."""


def alternatives(setting: str, value: str, known: Collection[str]) -> list[str]:
    """What to try for a setting: the one value given or, for "auto", all that are known."""
    if value == "auto":
        return list(known)
    if value not in known:
        raise ValueError(f"{setting} must be auto or one of {', '.join(known)}, not {value!r}.")
    return [value]
