"""Gene expression programming: a formula evolved on linear chromosomes.

A population is an array of symbol numbers, indexed by chromosome, gene and position. A gene's head
may hold any symbol, and its tail only terminals, so every gene is a whole expression. Interval
arithmetic proves that a formula has no pole between its data points.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from sklearn.utils.validation import check_is_fitted

from etmap.arrays import Indices
from etmap.learn.base import Chosen, Learner, Sample, alternatives, input_names, weighted_sum
from etmap.learn.predictors.frame import Array, Frame
from etmap.learn.predictors.genes import OPERATORS, Chromosome, express, gene_text, gene_values

# The rates of Ferreira's genetic operators, as in the Pakistan study (Water 14(10), 1666).
_MUTATION = 0.044  # of each symbol; the other rates are of each chromosome
_INVERSION = _IS_TRANSPOSITION = _RIS_TRANSPOSITION = _GENE_TRANSPOSITION = 0.1
_ONE_POINT = _TWO_POINT = 0.3
_GENE_RECOMBINATION = 0.1
_LONGEST_TRANSPOSON = 3
_TOURNAMENT = 3

Interval = tuple[float, float]
_LARGEST = 1e6
_EVEN = {"square", "fourth", "cosh"}
_DOMAINS = {
    "ln": (1e-6, math.inf),
    "sqrt": (0.0, math.inf),
    "asin": (-1.0, 1.0),
    "acos": (-1.0, 1.0),
    "tan": (-1.5, 1.5),
    "exp": (-math.inf, 14.0),
    "sinh": (-14.0, 14.0),
    "cosh": (-14.0, 14.0),
}

_NUMBERS = ("0.5", "1", "2", "3", "5")
_EVOLUTION_ROWS = 2_000
_COST_PER_SYMBOL = 0.001  # as a share of the error: of two equal formulas, the shorter wins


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
        offspring = population[rivals[np.arange(count), errors[rivals].argmin(axis=1)]]
        mutated = self.rng.random(offspring.shape) < _MUTATION
        offspring = np.where(mutated, self.random(count, genes), offspring)
        for rate, vary in (
            (_INVERSION, self._invert),
            (_IS_TRANSPOSITION, self._transpose_sequence),
            (_RIS_TRANSPOSITION, self._transpose_to_root),
            (_GENE_TRANSPOSITION, self._transpose_gene),
        ):
            for index in np.flatnonzero(self.rng.random(count) < rate):
                vary(offspring[index])
        self._recombine(offspring)
        offspring[0] = population[errors.argmin()]
        return offspring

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

    def _recombine(self, offspring: Indices) -> None:
        """Let each of the first half exchange stretches with one of the second."""
        count, genes, length = offspring.shape
        pairs, size = count // 2, genes * length
        position = np.arange(size).reshape(genes, length)
        cuts = self.rng.integers(size, size=(4, pairs, 1, 1))
        for rate, stretch in (
            (_ONE_POINT, position >= cuts[0]),
            (_TWO_POINT, (position >= cuts[1]) != (position >= cuts[2])),
            (_GENE_RECOMBINATION, position // length == cuts[3] // length),
        ):
            swapped = stretch & (self.rng.random((pairs, 1, 1)) < rate)
            first, second = offspring[:pairs], offspring[pairs : 2 * pairs]
            first[swapped], second[swapped] = second[swapped], first[swapped]


def gene_bounds(gene: Sequence[str], inputs: Sequence[Interval]) -> Interval | None:
    """Bounds on a gene while each input stays in its interval; None if it may be undefined."""
    return express(
        gene,
        of_input=lambda column: inputs[column],
        of_number=lambda number: (number, number),
        of_operator=_operator_bounds,
    )


def _operator_bounds(symbol: str, arguments: list[Interval | None]) -> Interval | None:
    known = [argument for argument in arguments if argument is not None]
    if len(known) < len(arguments):
        return None
    extremes = _binary_extremes(symbol, *known) if len(known) == 2 else _extremes(symbol, *known)
    if not extremes or max(map(abs, extremes)) > _LARGEST:
        return None
    return min(extremes), max(extremes)


def _binary_extremes(symbol: str, left: Interval, right: Interval) -> list[float]:
    if symbol == "/" and right[0] < 1e-6 and right[1] > -1e-6:
        return []
    return [float(OPERATORS[symbol].apply(a, b)) for a in left for b in right]


def _extremes(symbol: str, argument: Interval) -> list[float]:
    low, high = argument
    least, most = _DOMAINS.get(symbol, (-math.inf, math.inf))
    if low < least or high > most:
        return []
    if symbol in {"sin", "cos"}:
        # Defined everywhere, but many turns across the data would only chase its noise.
        return [-1.0, 1.0] if high - low <= 2 * math.tau else []
    points = [low, high, 0.0] if symbol in _EVEN and low < 0 < high else [low, high]
    return [float(OPERATORS[symbol].apply(point)) for point in points]


@dataclass(kw_only=True, repr=False, eq=False)
class GEP(Learner):
    """Gene expression programming, with root relative squared error as its fitness.

    Evolution finds the genes and least squares their weights. A gene is silent unless interval
    arithmetic shows that it is finite over the whole range of the inputs, so the formula needs no
    "protected" operators and can be used as it is printed.

    Parameters
    ----------
    linking
        How genes are joined: "add", "multiply", or "auto" to evolve both.
    operators
        Names from `OPERATORS`; by default all nineteen.
    population
        Chromosomes in each generation.
    genes
        Genes in each chromosome.
    head
        Symbols in the head of each gene.
    generations
        For each linking function.
    """

    linking: str = "auto"
    operators: tuple[str, ...] = tuple(OPERATORS)
    population: int = 50
    genes: int = 4
    head: int = 8
    generations: int = 250

    def formula(self, names: Sequence[str] | None = None, *, target: str = "y") -> str:
        """The evolved formula as lines of Python, in the units of the training data."""
        check_is_fitted(self, "predictor_")
        scales, frame = self.predictor_.inputs.scale, self.predictor_.target
        inputs = [
            name if scale == 1 else f"({name}/{scale:g})"
            for name, scale in zip(input_names(names, len(scales)), scales, strict=True)
        ]
        best = self.chromosome_
        genes = {f"g{n}": gene_text(gene, inputs) for n, gene in enumerate(best.genes.tolist(), 1)}
        terms = list(genes) if best.linking == "add" else ["*".join(genes)]
        weights = [float(best.intercept * frame.scale + frame.centre), *best.weights * frame.scale]
        lines = {**genes, target: weighted_sum(weights, ["1", *terms])}
        return "\n".join(f"{name} = {text}" for name, text in lines.items())

    def _frames(self, x: Array, y: Array) -> tuple[Frame, Frame]:
        # Powers of ten keep the signs that roots and logarithms need, and a readable formula.
        size = np.abs(x).mean(axis=0)
        scale = 10.0 ** np.floor(np.log10(np.where(size > 0, size, 0.5) * 2))
        return replace(Frame.around(x), centre=np.zeros(len(scale)), scale=scale), Frame.around(y)

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[Chromosome, Chosen]:
        if not self.operators or not set(self.operators) <= set(OPERATORS):
            raise ValueError(f"operators must be some of {', '.join(OPERATORS)}.")
        inputs = [f"x{column}" for column in range(sample.width)]
        symbols = [*self.operators, *inputs, *_NUMBERS]
        ranges = self._inputs.scaled(np.stack([self._inputs.low, self._inputs.high])).T.tolist()
        fitness = _Fitness(sample.thinned(_EVOLUTION_ROWS, rng), symbols, ranges)
        breeder = self._breeder(sample.width, rng)
        champions = [
            _weighted(self._evolve(breeder, fitness, linking), linking, sample)
            for linking in alternatives("linking", self.linking, ("add", "multiply"))
        ]
        self.chromosome_ = min(champions, key=lambda c: sample.squared_error(c.predict(sample.x)))
        return self.chromosome_, {"linking": self.chromosome_.linking}

    def _breeder(self, inputs: int, rng: np.random.Generator) -> Breeder:
        """Draws arithmetic four times as often as any function, and mostly inputs, not numbers."""
        count = len(self.operators)
        operator_odds = [4 if OPERATORS[name].arity == 2 else 1 for name in self.operators]
        terminal_odds = [3 * len(_NUMBERS)] * inputs + [inputs] * len(_NUMBERS)
        return Breeder(
            head=self.head,
            operators=np.repeat(np.arange(count), operator_odds),
            terminals=np.repeat(count + np.arange(len(terminal_odds)), terminal_odds),
            operator_count=count,
            rng=rng,
        )

    def _evolve(self, breeder: Breeder, fitness: "_Fitness", linking: str) -> list[list[str]]:
        """The expressed genes of the best chromosome."""
        population = breeder.random(self.population, self.genes)
        errors = fitness.errors(population, linking)
        for _ in range(self.generations):
            population = breeder.next_generation(population, errors)
            errors = fitness.errors(population, linking)
        return fitness.expressed(population[errors.argmin()])


class _Fitness:
    """Scores populations, remembering genes, as most pass unchanged to the next generation."""

    def __init__(self, sample: Sample, symbols: list[str], ranges: list[Interval]) -> None:
        self._sample, self._symbols, self._ranges = sample, symbols, ranges
        self._arities = np.array([OPERATORS[s].arity if s in OPERATORS else 0 for s in symbols])
        self._values = lru_cache(maxsize=2_000)(self._evaluate)

    def errors(self, population: Indices, linking: str) -> Array:
        """Each chromosome's root relative squared error with the best weights for its genes."""
        lengths = self._lengths(population)
        genes = population.reshape(lengths.size, -1).tolist()
        values = np.array(
            [self._values(tuple(g[:n])) for g, n in zip(genes, lengths.flat, strict=True)]
        ).reshape(*lengths.shape, -1)
        if linking == "multiply":
            values = values.prod(axis=1, keepdims=True)
        y = self._sample.y - self._sample.y.mean()
        explained = np.sum(_least_squares(values, y) * (values @ y), axis=1)
        relative = np.sqrt(np.maximum(1 - explained / max(y @ y, 1e-300), 1e-8))
        return np.asarray(relative * (1 + _COST_PER_SYMBOL * lengths.sum(axis=1)))

    def expressed(self, chromosome: Indices) -> list[list[str]]:
        """The symbols of each gene that is not silent."""
        genes = zip(chromosome.tolist(), self._lengths(chromosome), strict=True)
        return [
            [self._symbols[number] for number in gene]
            for gene, length in genes
            if np.ptp(self._values(tuple(gene[:length]))) > 0
        ]

    def _lengths(self, genes: Indices) -> Indices:
        """How many symbols of each gene are expressed: its tree ends when no argument is open."""
        open_arguments = 1 + np.cumsum(self._arities[genes] - 1, axis=-1)
        return np.asarray((open_arguments == 0).argmax(axis=-1) + 1)

    def _evaluate(self, numbers: tuple[int, ...]) -> Array:
        """A gene's values; ones if it is silent, which changes neither a sum nor a product."""
        gene = [self._symbols[number] for number in numbers]
        if gene_bounds(gene, self._ranges) is not None:
            values = gene_values(gene, self._sample.x)
            if np.ptp(values) > 1e-4 * max(np.abs(values).max(), 1e-4):
                return values
        return np.ones(len(self._sample))


def _least_squares(values: Array, y: Array) -> Array:
    """Weights for terms, indexed by (chromosome,) term and row, beside a free intercept."""
    centred = values - values.mean(axis=-1, keepdims=True)
    gram = centred @ centred.swapaxes(-1, -2)
    diagonal = np.arange(gram.shape[-1])
    # A slight ridge, as genes are often copies of each other.
    gram[..., diagonal, diagonal] *= 1 + 1e-6
    gram[..., diagonal, diagonal] += 1e-12
    return np.asarray(np.linalg.solve(gram, (centred @ y)[..., None])[..., 0], dtype=np.float64)


def _weighted(genes: list[list[str]], linking: str, sample: Sample) -> Chromosome:
    """The genes with their weights fitted to all the rows."""
    genes = genes or [["1"]]
    values = np.array([gene_values(gene, sample.x) for gene in genes])
    if linking == "multiply":
        values = values.prod(axis=0, keepdims=True)
    weights = _least_squares(values, sample.y)
    intercept = float(np.mean(sample.y - weights @ values))
    return Chromosome(np.array(genes), linking, weights, intercept)
