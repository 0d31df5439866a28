"""Training a model: hold places out to learn its errors, then fit it on everything."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, product

import numpy as np

from etmap import metrics
from etmap.arrays import Array, floats
from etmap.errors import InputError
from etmap.estimate import drivers
from etmap.estimate.model import intervals
from etmap.estimate.model.domain import Domain
from etmap.estimate.model.examples import FOLDS, Examples, folds_of
from etmap.estimate.model.features import Features
from etmap.estimate.model.measured_drivers import conditioned, error_covariance
from etmap.estimate.model.trained import Model, Predictor
from etmap.estimate.normals import Climate
from etmap.estimate.weather import INPUT_FIELDS, Indices
from etmap.messages import counted

Fit = Callable[[Examples], Predictor]
Report = Callable[[int, int], None]  # called with the fits done and the fits in all

FEWEST_PLACES = FOLDS
_CELL_DEGREES = (1.0, 0.1, 0.01)  # the widest that still gives enough places is held out


@dataclass(frozen=True)
class HeldOut:
    """For each station, what a predictor that never saw its place made of it."""

    drivers: Array
    extra_et0: Array
    distance_km: Array

    def et0(self, climate: Climate) -> Array:
        """From temperatures alone."""
        return _et0(climate, self.drivers, self.extra_et0)


def train(examples: Examples, fit: Fit, *, seed: int, report: Report) -> Model:
    """A model with calibrated intervals, and its held-out scores in `about`."""
    degrees = _cell_degrees(examples)
    splits = [folds_of(examples.places(degrees), seed)]
    # Each weather service has its own habits, so whole countries show the error far from the data.
    countries = examples.countries()
    abroad = folds_of(countries, seed)
    if countries.max() + 1 >= 2 * FOLDS and np.bincount(abroad).max() <= len(examples) / 2:
        splits.append(abroad)
    fits = count()

    def reported_fit(taught: Examples) -> Predictor:
        report(next(fits), FOLDS * len(splits) + 1)
        return fit(taught)

    trials = [_held_out(examples, folds, reported_fit) for folds in splits]
    covariance = error_covariance((examples.drivers - trials[0].drivers)[examples.observed])
    about = {
        "stations": len(examples),
        "scored_stations": int(examples.observed.sum()),
        "held_out_degrees": degrees,
        "seed": seed,
        "scores": {
            "model": scores_on(examples, trials[0].et0(examples.climate)),
            "hargreaves": scores_on(examples, examples.climate.weather.hargreaves()),
            "pmt": scores_on(examples, examples.climate.weather.pmt()),
        },
    }
    factor = _interval_factor(examples, trials, covariance)
    return Model(reported_fit(examples), Domain.around(examples.climate), covariance, factor, about)


def scores_on(examples: Examples, et0: Array) -> dict[str, float]:
    """RMSE, MAE and bias of estimates by station and month, at the observed stations."""
    scored = examples.observed
    scores = metrics.scores(observed=examples.et0[scored], predicted=et0[scored])
    return {name: round(scores[name], 4) for name in ("rmse", "mae", "bias")}


def from_temperatures(predictor: Predictor, climate: Climate, features: Features) -> Array:
    """A predictor's ET0 by station and month, as if nothing but temperatures were known."""
    return _et0(climate, *predictor.predict(climate, features))


def _et0(climate: Climate, expected: Array, extra_et0: Array) -> Array:
    et0 = drivers.et0_from(climate.weather.temperatures_only(), expected)
    return floats(np.maximum(et0 + extra_et0, 0))


def _cell_degrees(examples: Examples) -> float:
    for degrees in _CELL_DEGREES:
        if (places := int(examples.places(degrees).max()) + 1) >= FEWEST_PLACES:
            return degrees
    raise InputError(
        f"Training needs stations with a known ET0 at {FEWEST_PLACES} places or more, so that some "
        f"can be held out to test it; these are at {counted(places, 'place')}. "
        "Add stations, or use the bundled model."
    )


def _held_out(examples: Examples, folds: Indices, fit: Fit) -> HeldOut:
    held = HeldOut(
        np.empty_like(examples.drivers), np.empty_like(examples.et0), np.empty(len(examples))
    )
    for fold in range(FOLDS):
        out = folds == fold
        taught, tested = examples[~out], examples[out]
        held.drivers[out], held.extra_et0[out] = fit(taught).predict(
            tested.climate, tested.features
        )
        held.distance_km[out] = Domain.around(taught.climate).distance_km(tested.climate)
    return held


def _interval_factor(examples: Examples, trials: list[HeldOut], covariance: Array) -> Array:
    scored = examples.observed[:, None] & ~np.isnan(examples.et0)
    inputs, ratios, weights = [], [], []
    for trial in trials:
        for climate, weight in _with_inputs_hidden(examples.climate):
            best, spread = conditioned(
                trial.drivers, measured=drivers.drivers_of(climate.weather), covariance=covariance
            )
            et0 = drivers.et0_from(climate.weather, best)
            error = np.abs(np.maximum(et0 + trial.extra_et0, 0) - examples.et0)
            spread = intervals.spread_of(drivers.sensitivities(climate.weather, best), spread)
            ratios.append((error / spread)[scored])
            inputs.append(
                intervals.factor_inputs(
                    climate, examples.features, distance_km=trial.distance_km, et0=et0
                )[scored]
            )
            weights.append(np.full(scored.sum(), weight))
    return intervals.fit_factor(
        np.vstack(inputs),
        np.concatenate(ratios),
        weights=np.concatenate(weights),
        stations=int(examples.observed.sum()),
    )


def _with_inputs_hidden(climate: Climate) -> Iterator[tuple[Climate, float]]:
    """Each way to lack some drivers, with its weight: lacking all counts as much as the rest."""
    unknown = climate.weather.temperatures_only().ea
    for hidden in product((True, False), repeat=3):
        if any(hidden):
            gone = {name: unknown for name, h in zip(INPUT_FIELDS, hidden, strict=True) if h}
            weather = replace(climate.weather, **gone)
            yield replace(climate, weather=weather), 1.0 if all(hidden) else 1 / 6
