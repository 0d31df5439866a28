"""Scoring models side by side at stations that they were not trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from etmap import metrics
from etmap.arrays import Array
from etmap.errors import Finding
from etmap.estimate.comparison.models import WITH_FORMULA, Fitted, fit_model
from etmap.estimate.holdout import Holdout, Split
from etmap.estimate.model.examples import Examples
from etmap.messages import counted

Report = Callable[[str, int, int], None]  # called with the model, the fits done and the fits in all


@dataclass(frozen=True, eq=False)
class Comparison:
    """How each model did. ET0 is in mm/day.

    Attributes:
        scores: A row for each model, best first: held-out scores, then training scores.
        predictions: A row for each model, held-out station and month.
        station_means: A row for each held-out station, with the mean of each model.
        settings: What each learner chose for itself in each fold.
        formulas: Those of `gep` and `gmdh`, as lines of Python.
        summary: What was scored, in a phrase.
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
    report: Report,
) -> Comparison:
    """Train and test each model on each split. `names` are the stations' names, by id."""
    fit = partial(fit_model, feature_set=feature_set, seed=seed)
    trials: dict[str, list[_Trial]] = {model: [] for model in models}
    formulas = {}
    for position, model in enumerate(models):
        for fold, split in enumerate(holdout.splits):
            report(model, position * len(holdout.splits) + fold, len(models) * len(holdout.splits))
            trials[model].append(_trial(fit(model, examples[split.train]), examples, split))
        if model in WITH_FORMULA:
            # Each fold has a formula of its own; the one to use is fitted to all the stations.
            formulas[model] = (trials[model][0] if holdout.fixed else fit(model, examples)).formula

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
    learned: Array = fitted.predict(seen) if fitted.trained and len(seen) else seen.et0 * np.nan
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
