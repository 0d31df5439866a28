"""The language of gene expression programming: its operators, and how a gene is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from etmap.learn.predictors.frame import Array

Value = TypeVar("Value")


@dataclass(frozen=True)
class Operator:
    arity: int
    apply: Callable[..., Any]
    text: str


def _function(name: str, apply: Callable[..., Any]) -> Operator:
    return Operator(1, apply, name + "({})")


OPERATORS = {
    "+": Operator(2, np.add, "({} + {})"),
    "-": Operator(2, np.subtract, "({} - {})"),
    "*": Operator(2, np.multiply, "({} * {})"),
    "/": Operator(2, np.divide, "({} / {})"),
    "square": Operator(1, np.square, "({}**2)"),
    "cube": Operator(1, lambda x: x * x * x, "({}**3)"),
    "fourth": Operator(1, lambda x: np.square(x * x), "({}**4)"),
    "ln": _function("log", np.log),
    "exp": _function("exp", np.exp),
    "sqrt": _function("sqrt", np.sqrt),
    "sin": _function("sin", np.sin),
    "cos": _function("cos", np.cos),
    "tan": _function("tan", np.tan),
    "sinh": _function("sinh", np.sinh),
    "cosh": _function("cosh", np.cosh),
    "tanh": _function("tanh", np.tanh),
    "asin": _function("asin", np.arcsin),
    "acos": _function("acos", np.arccos),
    "atan": _function("atan", np.arctan),
}
"""Every other symbol is a terminal: an input (`x0`, `x1`, ...) or a number."""


def express(
    gene: Sequence[str],
    *,
    of_input: Callable[[int], Value],
    of_number: Callable[[float], Value],
    of_operator: Callable[[str, list[Value]], Value],
) -> Value:
    """Work out a gene in Karva notation, where the tree is written level by level.

    Symbols beyond the end of the tree are not expressed.
    """
    children, end = [], 1
    for position, symbol in enumerate(gene):
        if position == end:
            break
        arity = OPERATORS[symbol].arity if symbol in OPERATORS else 0
        children.append(range(end, end + arity))
        end += arity

    def value(position: int) -> Value:
        symbol = gene[position]
        if symbol in OPERATORS:
            return of_operator(symbol, [value(child) for child in children[position]])
        return of_input(int(symbol[1:])) if symbol.startswith("x") else of_number(float(symbol))

    return value(0)


def gene_values(gene: Sequence[str], x: Array) -> Array:
    """The gene's value for each row of `x`."""
    return express(
        gene,
        of_input=lambda column: x[:, column],
        of_number=lambda number: np.full(len(x), number),
        of_operator=lambda symbol, arguments: np.asarray(OPERATORS[symbol].apply(*arguments)),
    )


def gene_text(gene: Sequence[str], names: Sequence[str]) -> str:
    """The gene as a Python expression."""
    return express(
        gene,
        of_input=lambda column: names[column],
        of_number=lambda number: f"{number:g}",
        of_operator=lambda symbol, arguments: OPERATORS[symbol].text.format(*arguments),
    )


@dataclass(frozen=True)
class Chromosome:
    """Genes, a row each, linked as a weighted sum or as a product with a single weight."""

    genes: NDArray[np.str_]
    linking: str
    weights: Array
    intercept: float

    def predict(self, x: Array) -> Array:
        values = np.column_stack([gene_values(gene, x) for gene in self.genes.tolist()])
        if self.linking == "multiply":
            values = values.prod(axis=1, keepdims=True)
        return np.asarray(values @ self.weights + self.intercept)
