"""One of the paper's ten learners in the place of the `boosted` predictor."""

from dataclasses import dataclass

import numpy as np

from etmap.errors import SettingsError
from etmap.estimate import drivers
from etmap.estimate.climate import Climate
from etmap.estimate.examples import Examples
from etmap.estimate.features import Features, matrix
from etmap.learn.catalog import make_learner
from etmap.learn.predictors.frame import Predictor
from etmap.physics.arrays import Array

FEATURE_SETS = ("paper", "etmap")


@dataclass(frozen=True)
class Learned:
    """A learner that goes straight from features to ET0."""

    name: str
    feature_set: str
    regressor: Predictor

    def predict(self, climate: Climate, features: Features) -> tuple[Array, Array]:
        """The drivers that come nearest to the learner's ET0, and the ET0 that they leave over."""
        et0 = self.regressor.predict(_table(features, self.feature_set))
        et0 = np.maximum(et0, 0).reshape(climate.recorded.shape)
        weather = climate.weather.temperatures_only()
        start = drivers.drivers_of(drivers.with_stand_ins(weather))
        nearest = drivers.matching(weather, et0, start=start)
        return nearest, et0 - drivers.et0_from(weather, nearest)


def fit_learned(examples: Examples, *, name: str, feature_set: str, seed: int = 0) -> Learned:
    """Fit a learner on the paper's two inputs or on etmap's features."""
    if feature_set not in FEATURE_SETS:
        raise SettingsError(f"Features are {' or '.join(FEATURE_SETS)}, not '{feature_set}'.")
    known = ~np.isnan(examples.et0)
    learner = make_learner(name, seed=seed).fit(
        _table(examples.features, feature_set)[known.ravel()],
        examples.et0[known],
        groups=examples.places(0.01)[np.nonzero(known)[0]],
    )
    return Learned(name, feature_set, learner.predictor_)


def _table(features: Features, feature_set: str) -> Array:
    columns = features.columns()
    if feature_set == "paper":
        columns = {name: columns[name] for name in ("tmax", "tmin")}
    return matrix(columns)
