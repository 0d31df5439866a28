"""Predictions from regression trees."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.kernels import blocks

LEAF = -1


@dataclass(frozen=True)
class TreeSum:
    """The sum of several trees, whose nodes lie end to end in the same arrays.

    A row goes `left` where its input number `feature` is at most `threshold`. At a leaf, `left`
    is -1 and `value` is the tree's share of the sum.
    """

    roots: NDArray[np.int32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: Array
    value: Array
    intercept: float

    def __post_init__(self) -> None:
        forks = np.flatnonzero(self.left != LEAF)
        children = np.stack([self.left[forks], self.right[forks]])
        if np.any(children <= forks) or np.any(children >= len(self.value)):
            raise ValueError("Every branch must lead to a later node.")

    def predict(self, x: Array) -> Array:
        single = x.astype(np.float32)  # as when the thresholds were chosen
        result = np.empty(len(x))
        for rows in blocks(len(x), patterns=len(self.roots)):
            result[rows] = self.value[self._leaves(single[rows])].sum(axis=1)
        return result + self.intercept

    def _leaves(self, x: NDArray[np.float32]) -> NDArray[np.int32]:
        """The leaf that each row reaches in each tree."""
        nodes = np.tile(self.roots, (len(x), 1))
        while (moving := self.left[nodes] != LEAF).any():
            here = nodes[moving]
            goes_left = x[moving.nonzero()[0], self.feature[here]] <= self.threshold[here]
            nodes[moving] = np.where(goes_left, self.left[here], self.right[here])
        return nodes
