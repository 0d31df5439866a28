"""Training thirteen models, and scoring them side by side at held-out stations."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etmap import metrics
from etmap.arrays import Array
from etmap.errors import Finding
from etmap.estimate.holdout import Holdout, Split
from etmap.estimate.model.boosted import fit_boosted
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.learned import fit_learner, learner_inputs
from etmap.estimate.model.training import from_temperatures
from etmap.messages import Progress, counted
from etmap.weather.arrays import Weather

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
    """The formula with the bounds that the model keeps to, so that it does not extrapolate far."""
    formula = learner.formula(inputs, target="et0")
    frame, target = learner.predictor_.inputs, learner.predictor_.target
    held = [
        f"{name} = min(max({name}, {low:.6g}), {high:.6g})"
        for name, low, high in zip(inputs, frame.low, frame.high, strict=True)
        if re.search(rf"\b{name}\b", formula)
    ]
    bounded = f"et0 = min(max(et0, {max(float(target.low), 0):.6g}), {target.high:.6g})"
    return "\n".join([*held, formula, bounded])


@dataclass(frozen=True, eq=False)
class Comparison:
    """How each model did. ET0 is in mm/day.

    Attributes
    ----------
    scores : DataFrame
        A row for each model, best first: held-out scores, then training scores (`train_`).
    predictions : DataFrame
        `observed` and `predicted` ET0, with a row for each model, held-out station and month.
    station_means : DataFrame
        A row for each held-out station, with the mean of each model.
    settings : DataFrame
        What each learner chose for itself in each fold.
    formulas : dict of str to str
        Those of `gep` and `gmdh`, as lines of Python.
    summary : str
        What was scored, in a phrase.
    findings : tuple of Finding
        The warnings and notes.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    station_means: pd.DataFrame
    settings: pd.DataFrame
    formulas: dict[str, str]
    summary: str
    findings: tuple[Finding, ...] = ()

    def formulas_text(self) -> str:
        """The formulas one after another, each under its model's name."""
        return "\n".join(f"# {model}\n{lines}\n" for model, lines in self.formulas.items())


@dataclass(frozen=True, eq=False)
class _Trial:
    """One model on one split."""

    held_out: pd.DataFrame
    training_scores: dict[str, float]
    inputs: str
    settings: dict[str, object]
    formula: str


def compare(
    examples: Examples,
    holdout: Holdout,
    *,
    names: "pd.Series[str]",
    models: Sequence[str],
    feature_set: str,
    seed: int,
    report: Progress,
) -> Comparison:
    """Train and test each model on each split. `names` are the stations' names, by id."""
    fit = partial(fit_model, feature_set=feature_set, seed=seed)
    trials: dict[str, list[_Trial]] = {model: [] for model in models}
    formulas = {}
    for position, model in enumerate(models):
        for fold, split in enumerate(holdout.splits):
            report(model, position * len(holdout.splits) + fold, len(models) * len(holdout.splits))
            trials[model].append(_trial(fit(model, examples[split.train]), examples, split))
        if model in WITH_FORMULA and holdout.fixed:
            formulas[model] = trials[model][0].formula
        elif model in WITH_FORMULA:
            # The folds' formulas differ, so the one to use is fitted to all the stations.
            formulas[model] = fit(model, examples).formula

    scores = pd.DataFrame([_scores(model, trials[model]) for model in models])
    scores = scores.sort_values("rmse", kind="stable", ignore_index=True)
    predictions = _predictions({model: trials[model] for model in scores["model"]}, names)
    means = _station_means(predictions)
    return Comparison(
        scores=scores,
        predictions=predictions,
        station_means=means,
        settings=_settings(trials),
        formulas=formulas,
        summary=f"{counted(len(means), 'station')} {holdout.description}",
    )


def _trial(fitted: Fitted, examples: Examples, split: Split) -> _Trial:
    tested, seen = examples[split.test], examples[split.train & examples.observed]
    station, month = np.nonzero(~np.isnan(tested.et0))
    held_out = pd.DataFrame(
        {
            "station": tested.ids[station],
            "month": month + 1,
            "observed": tested.et0[station, month],
            "predicted": fitted.predict(tested)[station, month],
        }
    )
    learned: Array = np.full(seen.et0.shape, np.nan)
    if fitted.trained and len(seen):
        learned = fitted.predict(seen)
    training_scores = metrics.scores(observed=seen.et0, predicted=learned)
    return _Trial(held_out, training_scores, fitted.inputs, fitted.settings, fitted.formula)


def _scores(model: str, trials: list[_Trial]) -> dict[str, object]:
    """Held-out scores of all folds pooled, and the mean of the folds' training scores."""
    held_out = pd.concat([trial.held_out for trial in trials])
    training = pd.DataFrame([trial.training_scores for trial in trials]).mean()
    return {
        "model": model,
        **metrics.scores(observed=held_out["observed"], predicted=held_out["predicted"]),
        **training.add_prefix("train_"),
        "stations": held_out["station"].nunique(),
        "records": len(held_out),
        "inputs": trials[0].inputs,
    }


def _predictions(trials: dict[str, list[_Trial]], names: "pd.Series[str]") -> pd.DataFrame:
    tables = []
    for model, folds in trials.items():
        table = pd.concat(trial.held_out.assign(fold=n) for n, trial in enumerate(folds, 1))
        tables.append(table.sort_values(["station", "month"]).assign(model=model))
    table = pd.concat(tables, ignore_index=True)
    table["name"] = table["station"].map(names)
    return table[["station", "name", "model", "fold", "month", "observed", "predicted"]]


def _station_means(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each station, as there may be a thousand of them."""
    means = predictions.groupby(["station", "name", "model"])["predicted"].mean().unstack()
    models = predictions["model"].unique()
    observed = predictions[predictions["model"] == models[0]].groupby(["station", "name"])
    truth = observed["observed"].agg(months="size", observed="mean")
    return truth.join(means[models]).reset_index()


def _settings(trials: dict[str, list[_Trial]]) -> pd.DataFrame:
    rows = [
        (model, fold, setting, _text(value))
        for model, folds in trials.items()
        for fold, trial in enumerate(folds, 1)
        for setting, value in trial.settings.items()
    ]
    return pd.DataFrame(rows, columns=["model", "fold", "setting", "value"])


def _text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return f"{value:.3g}" if isinstance(value, float) else str(value)
