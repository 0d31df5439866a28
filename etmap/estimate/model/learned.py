"""One of the ten learners in the place of the `boosted` predictor."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from etmap.arrays import Array
from etmap.estimate import drivers
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.features import Features
from etmap.learn.catalog import make_learner
from etmap.learn.predictors.frame import Predictor

if TYPE_CHECKING:
    from etmap.learn.base import Learner


@dataclass(frozen=True)
class Learned:
    """A learner that goes straight from features to ET0."""

    name: str
    inputs: tuple[str, ...]
    regressor: Predictor
    levelled: bool  # it sees stations as `Features.levelled` gives them

    def predict(self, features: Features) -> tuple[Array, Array]:
        """The drivers that come nearest to the learner's ET0, and the ET0 that they leave over."""
        if self.levelled:
            features = features.levelled()
        normals, et0 = features.normals, self.regressor.predict(features.table(self.inputs))
        et0 = np.maximum(et0, 0).reshape(normals.recorded.shape)
        weather = normals.weather.temperatures_only()
        start = drivers.drivers_of(drivers.with_stand_ins(weather))
        nearest = drivers.matching(weather, et0, start=start)
        return nearest, et0 - drivers.et0_from(weather, nearest)


def fit_learned(examples: Examples, *, name: str, feature_set: str, seed: int = 0) -> Learned:
    """`fit_learner`, reduced to what a model file holds.

    The paper's inputs are not levelled, so that its model stays a formula of Tmax and Tmin.
    """
    levelled = feature_set != "paper"
    if levelled:
        features = examples.features.levelled()
        et0_levelled = drivers.et0_from(features.normals.weather, examples.drivers)
        et0_as_is = drivers.et0_from(examples.normals.weather, examples.drivers)
        et0 = examples.et0 + et0_levelled - et0_as_is
        examples = replace(examples, features=features, et0=et0)
    learner = fit_learner(examples, name=name, feature_set=feature_set, seed=seed)
    inputs = learner_inputs(examples.features, feature_set)
    return Learned(name, inputs, learner.predictor_, levelled)


def fit_learner(examples: Examples, *, name: str, feature_set: str, seed: int = 0) -> "Learner":
    """Fit one of the ten on every month with a known ET0."""
    known = ~np.isnan(examples.et0)
    return make_learner(name, seed=seed).fit(
        examples.features.table(learner_inputs(examples.features, feature_set))[known.ravel()],
        examples.et0[known],
        groups=examples.cells(0.01)[np.nonzero(known)[0]],
    )


def learner_inputs(features: Features, feature_set: str) -> tuple[str, ...]:
    """Tmax and Tmin, or all the features that owe nothing to the world climate."""
    if feature_set == "paper":
        return ("tmax", "tmin")
    return features.names("monthly", "annual", "terrain", "position")
