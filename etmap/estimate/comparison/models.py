"""The thirteen models of a comparison, behind one interface."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from etmap.arrays import Array
from etmap.estimate.model.boosted import fit_boosted
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.learned import fit_learner, learner_inputs
from etmap.estimate.model.training import from_temperatures
from etmap.estimate.weather import Weather

if TYPE_CHECKING:
    from etmap.learn.base import Learner

_EQUATIONS = {"hargreaves": Weather.hargreaves, "pmt": Weather.pmt}
WITH_FORMULA = ("gep", "gmdh")


@dataclass(frozen=True)
class Fitted:
    """A model after training. `predict` gives ET0 by station and month."""

    predict: Callable[[Examples], Array]
    inputs: str
    trained: bool = True
    settings: dict[str, object] = field(default_factory=dict)
    formula: str = ""


def fit_model(name: str, training: Examples, *, feature_set: str, seed: int) -> Fitted:
    """Train a model on these stations and no others."""
    if name in _EQUATIONS:
        equation = _EQUATIONS[name]
        return Fitted(lambda at: equation(at.normals.weather), "tmax tmin position", trained=False)
    if name == "boosted":
        boosted = fit_boosted(training, seed=seed)
        return Fitted(lambda at: from_temperatures(boosted, at.features), "etmap")
    return _fitted_learner(name, training, feature_set=feature_set, seed=seed)


def _fitted_learner(name: str, training: Examples, *, feature_set: str, seed: int) -> Fitted:
    learner = fit_learner(training, name=name, feature_set=feature_set, seed=seed)
    inputs = list(learner_inputs(training.features, feature_set))

    def predict(at: Examples) -> Array:
        et0 = learner.predict(at.features.table(inputs))
        return np.maximum(et0, 0).reshape(at.et0.shape)

    return Fitted(
        predict=predict,
        inputs=" ".join(inputs) if feature_set == "paper" else feature_set,
        settings=learner.settings_,
        formula=_formula(learner, inputs) if name in WITH_FORMULA else "",
    )


def _formula(learner: "Learner", inputs: Sequence[str]) -> str:
    """The formula with the bounds that the model keeps to, beyond which it would run wild."""
    formula = learner.formula(inputs, target="et0")
    frame, target = learner.predictor_.inputs, learner.predictor_.target
    held = [
        f"{name} = min(max({name}, {low:.6g}), {high:.6g})"
        for name, low, high in zip(inputs, frame.low, frame.high, strict=True)
        if re.search(rf"\b{name}\b", formula)
    ]
    bounded = f"et0 = min(max(et0, {max(float(target.low), 0):.6g}), {target.high:.6g})"
    return "\n".join([*held, formula, bounded])
