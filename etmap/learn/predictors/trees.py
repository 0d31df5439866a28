"""Predictions from regression trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.kernels import blocks

LEAF = -1
_SHALLOW, _MANY_ROWS = 3, 2048  # so shallow a tree has under 8 forks, whose answers fit in a byte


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

    @classmethod
    def of(cls, trees: Sequence[Sequence[Any]], *, intercept: float) -> "TreeSum":
        """From each tree's `left`, `right`, `feature`, `threshold` and `value`."""
        sizes = [len(tree[0]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        left, right, feature, threshold, value = map(np.concatenate, zip(*trees, strict=True))
        left, right = np.where(left < 0, LEAF, np.stack([left, right]) + np.repeat(roots, sizes))
        roots, left, right, feature = (n.astype(np.int32) for n in (roots, left, right, feature))
        return cls(roots, left, right, feature, threshold, value * (left == LEAF), intercept)

    def __post_init__(self) -> None:
        forks = np.flatnonzero(self.left != LEAF)
        children = np.stack([self.left[forks], self.right[forks]])
        if np.any(children <= forks) or np.any(children >= len(self.value)):
            raise ValueError("Every branch must lead to a later node.")

    def predict(self, x: NDArray[np.floating[Any]]) -> Array:
        # A leaf leads back to itself, so that every row can take the same number of steps.
        is_leaf, nodes = self.left == LEAF, np.arange(len(self.left))
        children = np.where(is_leaf, nodes, [self.left, self.right]).T.ravel()
        feature, depth = np.where(is_leaf, 0, self.feature).astype(np.intp), self._depth()
        if feature.max() >= x.shape[1]:
            raise ValueError("The trees need more inputs.")
        if depth <= _SHALLOW and len(x) >= _MANY_ROWS:
            return self._by_columns(np.ascontiguousarray(x.T, dtype=np.float32))
        single = np.ascontiguousarray(x, dtype=np.float32)  # as when the thresholds were chosen
        result = np.empty(len(x))
        for rows in blocks(len(x), patterns=4 * len(self.roots)):
            block, at = single[rows], self.roots[:, None].astype(np.intp)
            starts = np.arange(0, block.size, x.shape[1])
            for _ in range(depth):
                goes_right = block.take(starts + feature.take(at)) > self.threshold.take(at)
                at = children.take(2 * at + goes_right)
            result[rows] = self.value.take(at).sum(axis=0)
        return result + self.intercept

    def _by_columns(self, columns: NDArray[np.float32]) -> Array:
        """Test all forks for all rows, and look up each leaf: quicker than walking the trees."""
        total = np.zeros(columns.shape[1])
        for forks, values in self._answer_tables:
            answers = np.zeros(len(total), np.uint8)
            for fork in forks:
                answers += answers  # a shift by one bit
                answers += (columns[self.feature[fork]] > self._float32_thresholds[fork]).view("u1")
            total += values.take(answers)
        return total + self.intercept

    @cached_property
    def _float32_thresholds(self) -> NDArray[np.float32]:
        """Rounded down, so that they split float32 inputs just as the exact ones do."""
        rounded = self.threshold.astype(np.float32)
        return np.where(rounded > self.threshold, np.nextafter(rounded, -np.inf), rounded)

    @cached_property
    def _answer_tables(self) -> list[tuple[NDArray[np.intp], Array]]:
        """Each tree's forks, and its value for each pattern of their answers."""
        tables = []
        for root, end in pairwise([*self.roots, len(self.left)]):
            forks = root + np.flatnonzero(self.left[root:end] != LEAF)
            patterns = np.arange(2 ** len(forks))
            at = np.full(len(patterns), root)
            for bit, fork in zip(range(len(forks))[::-1], forks, strict=True):
                branch = np.where(patterns >> bit & 1, self.right[fork], self.left[fork])
                at = np.where(at == fork, branch, at)
            tables.append((forks, self.value[at]))
        return tables

    def _depth(self) -> int:
        depth, level = 0, self.roots
        while np.any(self.left[level] != LEAF):
            forks = level[self.left[level] != LEAF]
            depth, level = depth + 1, np.unique([self.left[forks], self.right[forks]])
        return depth
