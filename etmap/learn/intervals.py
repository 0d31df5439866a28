"""Interval arithmetic, to prove that an evolved formula has no pole between its data points."""

import math
from collections.abc import Sequence

from etmap.learn.predictors.genes import OPERATORS, express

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
