"""Training a model: hold places out to learn its errors, then fit it on everything."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, product

import numpy as np

from etmap import metrics
from etmap.arrays import Array, Indices, floats
from etmap.errors import InputError
from etmap.estimate import drivers
from etmap.estimate.holdout import FOLDS, countries_of, folds_of, joined, places_of
from etmap.estimate.model import intervals
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.features import Features
from etmap.estimate.model.intervals import Domain
from etmap.estimate.model.measurements import (
    conditioned,
    error_covariance,
    remaining_covariance,
)
from etmap.estimate.model.trained import Model, Predictor
from etmap.estimate.normals import Normals
from etmap.messages import counted
from etmap.methods import INPUTS

Fit = Callable[[Examples], Predictor]
Report = Callable[[int, int], None]  # called with the fits done and the fits in all


@dataclass(frozen=True)
class HeldOut:
    """For each station, what a predictor that never saw its place made of it."""

    drivers: Array
    extra_et0: Array
    distance_km: Array


def train(examples: Examples, fit: Fit, *, seed: int, report: Report) -> Model:
    """A model with calibrated intervals, and its held-out scores in `about`."""
    places, degrees = places_of(examples)
    if places.max() + 1 < FOLDS:
        raise InputError(
            f"Training needs stations with a known ET0 at {FOLDS} places or more, so that some can "
            f"be held out to test it; these are at {counted(int(places.max()) + 1, 'place')}. "
            "Add stations, or use the bundled model."
        )
    splits = [folds_of(places, seed)]
    # Each weather service has its own habits, so whole countries show the error far from the data.
    countries = joined(examples, countries_of(examples))
    abroad = folds_of(countries, seed)
    if countries.max() + 1 >= 2 * FOLDS and np.bincount(abroad).max() <= len(examples) / 2:
        splits.append(abroad)
    fits = count()

    def reported_fit(training: Examples) -> Predictor:
        report(next(fits), FOLDS * len(splits) + 1)
        return fit(training)

    trials = [held_out(examples, folds, reported_fit) for folds in splits]
    return calibrated(reported_fit(examples), examples, trials, held_out_degrees=degrees, seed=seed)


def calibrated(
    predictor: Predictor, examples: Examples, trials: list[HeldOut], **about: object
) -> Model:
    """The predictor with intervals that cover the trials' errors. The first trial is scored."""
    covariance = error_covariance((examples.drivers - trials[0].drivers)[examples.observed])
    weather = examples.normals.weather
    estimates = {
        "model": _et0(examples.normals, trials[0].drivers, trials[0].extra_et0),
        "hargreaves": weather.hargreaves(),
        "pmt": weather.pmt(),
    }
    about |= {
        "stations": len(examples),
        "scored_stations": int(examples.observed.sum()),
        "scores": {name: scores_on(examples, et0) for name, et0 in estimates.items()},
    }
    factor = interval_factor(examples, trials, covariance, evidence=int(examples.observed.sum()))
    return Model(predictor, Domain.around(examples.normals), covariance, factor, about)


def scores_on(examples: Examples, et0: Array) -> dict[str, float]:
    """RMSE, MAE and bias of estimates by station and month, at the observed stations."""
    scored = examples.observed
    scores = metrics.scores(observed=examples.et0[scored], predicted=et0[scored])
    return {name: round(scores[name], 4) for name in ("rmse", "mae", "bias")}


def from_temperatures(predictor: Predictor, features: Features) -> Array:
    """A predictor's ET0 by station and month, as if no driver were measured."""
    return _et0(features.normals, *predictor.predict(features))


def _et0(normals: Normals, expected: Array, extra_et0: Array) -> Array:
    et0 = drivers.et0_from(normals.weather.temperatures_only(), expected)
    return floats(np.maximum(et0 + extra_et0, 0))


def held_out(examples: Examples, folds: Indices, fit: Fit) -> HeldOut:
    """Each fold's stations, as seen by a predictor that is fitted to the others."""
    held = HeldOut(
        np.empty_like(examples.drivers), np.empty_like(examples.et0), np.empty(len(examples))
    )
    for fold in range(FOLDS):
        out = folds == fold
        training, tested = examples[~out], examples[out]
        held.drivers[out], held.extra_et0[out] = fit(training).predict(tested.features)
        held.distance_km[out] = Domain.around(training.normals).distance_km(tested.normals)
    return held


def interval_factor(
    examples: Examples, trials: list[HeldOut], covariance: Array, *, evidence: int
) -> dict[str, float]:
    """What covers the errors at the observed stations, which count as `evidence` stations."""
    scored = examples.observed[:, None] & ~np.isnan(examples.et0)
    inputs, ratios, weights = [], [], []
    for trial, (normals, weight) in product(trials, _with_inputs_hidden(examples.normals)):
        measured = drivers.drivers_of(normals.weather)
        best = conditioned(trial.drivers, measured=measured, covariance=covariance)
        remaining = remaining_covariance(normals.weather.measured(), covariance)
        et0 = drivers.et0_from(normals.weather, best)
        error = np.abs(np.maximum(et0 + trial.extra_et0, 0) - examples.et0)
        spread = intervals.spread_of(drivers.sensitivities(normals.weather, best), remaining)
        terms = intervals.factor_inputs(
            intervals.PRIOR, examples.features, normals, distance_km=trial.distance_km, et0=et0
        )
        inputs.append(terms[scored])
        ratios.append((error / spread)[scored])
        weights.append(weight * np.sqrt(examples.weights)[np.nonzero(scored)[0]])
    return intervals.fit_factor(
        np.vstack(inputs),
        np.concatenate(ratios),
        weights=np.concatenate(weights),
        stations=evidence,
    )


def _with_inputs_hidden(normals: Normals) -> Iterator[tuple[Normals, float]]:
    """Each way to lack some drivers, with its weight: lacking all counts as much as the rest."""
    unknown = normals.weather.temperatures_only().ea
    for hidden in product((True, False), repeat=3):
        if any(hidden):
            gone = {name: unknown for name, h in zip(INPUTS, hidden, strict=True) if h}
            weather = replace(normals.weather, **gone)
            yield replace(normals, weather=weather), 1.0 if all(hidden) else 1 / 6
