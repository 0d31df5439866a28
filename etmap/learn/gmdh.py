"""Ivakhnenko's group method of data handling: a polynomial grown layer by layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import combinations, product

import numpy as np
from sklearn.utils.validation import check_is_fitted

from etmap.learn.base import Chosen, Learner, Sample, input_names, weighted_sum
from etmap.learn.predictors.frame import Array
from etmap.learn.predictors.networks import TERMS, PolynomialNetwork, terms

_LINEAR, _PRODUCT, _QUADRATIC = 3, 4, 6  # how many of TERMS each kind of neuron uses
# The share of the held-out squared error that another layer must remove. The best of hundreds of
# neurons gains a percent or two by luck alone.
_LEAST_GAIN = 0.04


@dataclass(frozen=True, eq=False)
class _Signal:
    """An input or a neuron. `values` has a row for each fold's fit, then one for the full fit."""

    values: Array
    order: int = 1
    error: float = np.inf
    sources: tuple["_Signal", ...] = ()
    coefficients: Array | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class GMDH(Learner):
    """A self-organising network of linear, product and quadratic neurons with two inputs each.

    Each layer pairs the survivors of the last with each other and with the original inputs. The
    neurons with the least cross-validated error survive, and growth stops when that stops falling.

    Parameters
    ----------
    neurons
        Survivors in each layer.
    max_layers
        The most layers to grow.
    max_order
        The highest order of the whole polynomial.
    folds
        For the cross-validation.
    """

    neurons: int = 20
    max_layers: int = 20
    max_order: int = 16
    folds: int = 4
    max_rows: int | None = 4_000

    def formula(self, names: Sequence[str] | None = None, *, target: str = "y") -> str:
        """The polynomial as lines of Python, a neuron a line, in the units of the training data."""
        check_is_fitted(self, "predictor_")
        inputs, frame, network = self.predictor_.inputs, self.predictor_.target, self.network_
        names = input_names(names, len(inputs.centre))
        signals = [f"z{n}" for n in range(1, len(names) + 1)]
        signals += [f"n{n}" for n in range(1, len(network.sources) + 1)]
        lines = {
            signals[i]: weighted_sum([1 / scale, -centre / scale], [names[i], "1"])
            for i, (centre, scale) in enumerate(zip(inputs.centre, inputs.scale, strict=True))
            if i in network.sources
        }
        for i, (a, b) in enumerate(network.sources):
            used = [term.format(a=signals[a], b=signals[b]) for term in TERMS]
            lines[signals[len(names) + i]] = weighted_sum(network.coefficients[i], used)
        lines[target] = weighted_sum([float(frame.centre), float(frame.scale)], ["1", signals[-1]])
        return "\n".join(f"{name} = {text}" for name, text in lines.items())

    def _learn(self, sample: Sample, rng: np.random.Generator) -> tuple[PolynomialNetwork, Chosen]:
        numbers = sample.fold_numbers(self.folds, rng)
        # Each fold carries its own copy of every neuron, so that no layer sees its held-out rows.
        trains = (numbers != np.arange(numbers.max() + 2)[:, None]).astype(np.float64)
        inputs = [_Signal(np.tile(column, (len(trains), 1))) for column in sample.x.T]

        first = list(combinations(inputs, 2)) or [(inputs[0], inputs[0])]
        survivors, layers = self._layer(first, sample.y, trains), 1
        while layers < self.max_layers:
            pairs = [*combinations(survivors, 2), *product(survivors, inputs)]
            following = self._layer(pairs, sample.y, trains)
            if following[0].error >= (1 - _LEAST_GAIN) * survivors[0].error - 1e-8 * len(sample):
                break
            survivors, layers = following, layers + 1
        self.network_ = _network(survivors[0], inputs)
        return self.network_, {"layers": layers, "order": survivors[0].order}

    def _layer(
        self, pairs: list[tuple[_Signal, _Signal]], y: Array, trains: Array
    ) -> list[_Signal]:
        """The best neurons that can be made from these pairs, best first."""
        neurons = (
            min(self._neurons(a, b, y, trains), key=lambda neuron: neuron.error) for a, b in pairs
        )
        return nsmallest(self.neurons, neurons, key=lambda neuron: neuron.error)

    def _neurons(self, a: _Signal, b: _Signal, y: Array, trains: Array) -> Iterator[_Signal]:
        """Each kind of neuron on two signals that keeps within the order allowed."""
        design = terms(a.values, b.values)
        seen = (design * trains[..., None]).swapaxes(1, 2)
        # A slight ridge, as survivors are nearly copies of each other.
        gram = seen @ design + 1e-4 * np.eye(len(TERMS))
        moments = seen @ y
        highest = max(a.order, b.order)
        orders = {_LINEAR: highest, _PRODUCT: a.order + b.order, _QUADRATIC: 2 * highest}
        for used, order in orders.items():
            if order > self.max_order:
                continue
            coefficients = np.zeros((len(trains), len(TERMS), 1))
            coefficients[:, :used] = np.linalg.solve(gram[:, :used, :used], moments[:, :used, None])
            values = (design @ coefficients)[..., 0]
            error = float(np.sum((1 - trains) * (values - y) ** 2))
            yield _Signal(values, order, error, (a, b), coefficients[-1, :, 0])


def _network(output: _Signal, inputs: list[_Signal]) -> PolynomialNetwork:
    """Only the neurons that `output` depends on, each after its sources."""
    signals = list(inputs)

    def number(signal: _Signal) -> int:
        if signal not in signals:
            for source in signal.sources:
                number(source)
            signals.append(signal)
        return signals.index(signal)

    number(output)
    neurons = signals[len(inputs) :]
    return PolynomialNetwork(
        np.array([[number(source) for source in neuron.sources] for neuron in neurons]),
        np.round(np.array([neuron.coefficients for neuron in neurons]), 6),  # for a short formula
    )
