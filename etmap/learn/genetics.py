"""Ferreira's genetic operators on linear chromosomes, at the Pakistan study's rates.

A population is an array of symbol numbers, indexed by chromosome, gene and position. A gene's head
may hold any symbol, and its tail only terminals, so every gene is a whole expression.
"""

from dataclasses import dataclass

import numpy as np

from etmap.arrays import Indices
from etmap.learn.predictors.frame import Array

_MUTATION = 0.044  # of each symbol; the other rates are of each chromosome
_INVERSION = _IS_TRANSPOSITION = _RIS_TRANSPOSITION = _GENE_TRANSPOSITION = 0.1
_ONE_POINT = _TWO_POINT = 0.3
_GENE_RECOMBINATION = 0.1
_LONGEST_TRANSPOSON = 3
_TOURNAMENT = 3


@dataclass(frozen=True)
class Breeder:
    """Makes and varies chromosomes. Operators are numbered from 0 up to `operator_count`.

    A symbol that is listed twice in `operators` or `terminals` is drawn twice as often.
    """

    head: int
    operators: Indices
    terminals: Indices
    operator_count: int
    rng: np.random.Generator

    def random(self, chromosomes: int, genes: int) -> Indices:
        shape = (chromosomes, genes, 2 * self.head + 1)
        is_operator = self.rng.random(shape) < np.where(np.arange(shape[2]) < self.head, 0.65, 0)
        operators = self.rng.choice(self.operators, shape)
        return np.where(is_operator, operators, self.rng.choice(self.terminals, shape))

    def next_generation(self, population: Indices, errors: Array) -> Indices:
        """Varied copies of tournament winners, after the best chromosome unchanged."""
        count, genes, _ = population.shape
        rivals = self.rng.integers(count, size=(count, _TOURNAMENT))
        young = population[rivals[np.arange(count), errors[rivals].argmin(axis=1)]]
        young = np.where(self.rng.random(young.shape) < _MUTATION, self.random(count, genes), young)
        for rate, vary in (
            (_INVERSION, self._invert),
            (_IS_TRANSPOSITION, self._transpose_sequence),
            (_RIS_TRANSPOSITION, self._transpose_to_root),
            (_GENE_TRANSPOSITION, self._transpose_gene),
        ):
            for index in np.flatnonzero(self.rng.random(count) < rate):
                vary(young[index])
        self._recombine(young)
        young[0] = population[errors.argmin()]
        return young

    def _below(self, limit: int) -> int:
        return int(self.rng.random() * limit)

    def _invert(self, chromosome: Indices) -> None:
        gene = chromosome[self._below(len(chromosome))]
        start, last = sorted((self._below(self.head), self._below(self.head)))
        gene[start : last + 1] = gene[start : last + 1][::-1].copy()

    def _transpose_sequence(self, chromosome: Indices) -> None:
        source = chromosome[self._below(len(chromosome))]
        target = chromosome[self._below(len(chromosome))]
        self._insert(source[self._below(len(source)) :], target, at=1 + self._below(self.head - 1))

    def _transpose_to_root(self, chromosome: Indices) -> None:
        gene = chromosome[self._below(len(chromosome))]
        start = self._below(self.head)
        operators = np.flatnonzero(gene[start : self.head] < self.operator_count)
        if len(operators):
            self._insert(gene[start + operators[0] :], gene, at=0)

    def _insert(self, source: Indices, gene: Indices, *, at: int) -> None:
        """Copy the first few of `source` into the head, whose last symbols drop off."""
        transposon = source[: 1 + self._below(_LONGEST_TRANSPOSON)]
        gene[: self.head] = np.concatenate([gene[:at], transposon, gene[at:]])[: self.head]

    def _transpose_gene(self, chromosome: Indices) -> None:
        moved = self._below(len(chromosome))
        chromosome[: moved + 1] = chromosome[[moved, *range(moved)]]

    def _recombine(self, young: Indices) -> None:
        """Let each of the first half exchange stretches with one of the second."""
        count, genes, length = young.shape
        pairs, size = count // 2, genes * length
        position = np.arange(size).reshape(genes, length)
        cuts = self.rng.integers(size, size=(4, pairs, 1, 1))
        for rate, stretch in (
            (_ONE_POINT, position >= cuts[0]),
            (_TWO_POINT, (position >= cuts[1]) != (position >= cuts[2])),
            (_GENE_RECOMBINATION, position // length == cuts[3] // length),
        ):
            swapped = stretch & (self.rng.random((pairs, 1, 1)) < rate)
            first, second = young[:pairs], young[pairs : 2 * pairs]
            first[swapped], second[swapped] = second[swapped], first[swapped]
