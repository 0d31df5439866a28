"""Gene expression programming: a formula evolved on linear chromosomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from sklearn.utils.validation import check_is_fitted

from etmap.arrays import Indices
from etmap.learn.base import Learner, Settings, alternatives
from etmap.learn.formula import input_names, weighted_sum
from etmap.learn.genetics import Breeder
from etmap.learn.intervals import Interval, gene_bounds
from etmap.learn.predictors.frame import Array, Frame
from etmap.learn.predictors.genes import OPERATORS, Chromosome, gene_text, gene_values
from etmap.learn.sample import Sample

_NUMBERS = ("0.5", "1", "2", "3", "5")
_EVOLUTION_ROWS = 2_000
_COST_PER_SYMBOL = 0.001  # as a share of the error: of two equal formulas, the shorter wins


@dataclass(kw_only=True, repr=False, eq=False)
class GEP(Learner):
    """Gene expression programming, with root relative squared error as its fitness.

    Evolution finds the genes and least squares their weights. A gene is silent unless interval
    arithmetic shows that it is finite over the whole range of the inputs, so the formula needs no
    "protected" operators and can be used as it is printed.

    Args:
        linking: How genes are joined: "add", "multiply", or "auto" to evolve both.
        operators: Names from `OPERATORS`; by default all nineteen.
        population: Chromosomes in each generation.
        genes: Genes in each chromosome.
        head: Symbols in the head of each gene.
        generations: For each linking function.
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

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[Chromosome, Settings]:
        if not self.operators or not set(self.operators) <= set(OPERATORS):
            raise ValueError(f"operators must be some of {', '.join(OPERATORS)}.")
        inputs = [f"x{column}" for column in range(sample.width)]
        symbols = [*self.operators, *inputs, *_NUMBERS]
        ranges = self._inputs.scaled(np.stack([self._inputs.low, self._inputs.high])).T.tolist()
        judge = _Judge(sample.thinned(_EVOLUTION_ROWS, rng), symbols, ranges)
        breeder = self._breeder(sample.width, rng)
        champions = [
            _weighted(self._evolve(breeder, judge, linking), linking, sample)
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

    def _evolve(self, breeder: Breeder, judge: "_Judge", linking: str) -> list[list[str]]:
        """The expressed genes of the best chromosome."""
        population = breeder.random(self.population, self.genes)
        errors = judge.errors(population, linking)
        for _ in range(self.generations):
            population = breeder.next_generation(population, errors)
            errors = judge.errors(population, linking)
        return judge.expressed(population[errors.argmin()])


class _Judge:
    """Scores populations, remembering genes, as most pass unchanged to the next generation."""

    def __init__(self, sample: Sample, symbols: list[str], ranges: list[Interval]) -> None:
        self._sample, self._symbols, self._ranges = sample, symbols, ranges
        self._arities = np.array([OPERATORS[s].arity if s in OPERATORS else 0 for s in symbols])
        self._values = lru_cache(maxsize=2_000)(self._work_out)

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
        """A gene's tree ends where no argument is still owed."""
        owed = 1 + np.cumsum(self._arities[genes] - 1, axis=-1)
        return np.asarray((owed == 0).argmax(axis=-1) + 1)

    def _work_out(self, numbers: tuple[int, ...]) -> Array:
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
