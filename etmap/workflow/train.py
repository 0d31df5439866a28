"""`etmap train`: a model fitted to the user's stations, and tested beside etmap's methods."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from etmap import __version__
from etmap.errors import Finding, announce
from etmap.estimate.holdout import left_out
from etmap.estimate.model.boosted import FULL, QUICK, Boosted, fit_boosted
from etmap.estimate.model.examples import SEEN_STATIONS, Examples
from etmap.estimate.model.learned import fit_learned
from etmap.estimate.model.modelfile import load_model, model_bytes
from etmap.estimate.model.training import Fit, scores_on, train
from etmap.export.folder import staged_file
from etmap.messages import Progress, counted, silent, unused_option
from etmap.records.stationset import StationSet
from etmap.settings.base import with_keywords
from etmap.settings.estimating import MethodSettings, TrainSettings
from etmap.workflow.stations import files_read, load_stations

_RIVALS = {"bundled": "the bundled model", "hargreaves": "Hargreaves", "pmt": "pmt"}


@dataclass(frozen=True, eq=False)
class Training:
    """A saved model, and how well it estimates ET0 from temperatures alone.

    Attributes
    ----------
    path : Path
        The model file, which other functions take as `model`.
    scores : DataFrame
        A row each for `yours` at held-out stations, the `bundled` model, `hargreaves` and `pmt`.
        Errors are of monthly ET0, in mm/day.
    verdict : str
        Which of them to use, in a sentence or two.
    findings : tuple of Finding
        The warnings and notes.
    """

    path: Path
    scores: pd.DataFrame
    verdict: str
    findings: tuple[Finding, ...]


@with_keywords(TrainSettings, "stations", "output")
def train_model(settings: TrainSettings, *, progress: Progress = silent) -> Training:
    """Fit a model on stations whose ET0 is known, test it at held-out places, and save it.

    Each station needs a position, Tmax and Tmin, and either an `et0` column or all the inputs of
    Penman-Monteith. Series are averaged into monthly normals.

    Returns
    -------
    Training
        The model file's path, and its errors in mm/day beside those of etmap's methods.
    """
    fit, seed = _chosen_fit(settings), settings.seed
    inputs = files_read(settings.stations, settings)
    with staged_file(settings.output, overwrite=settings.overwrite, inputs=inputs) as temporary:
        examples, findings = _examples(load_stations(settings.stations, settings), settings)
        model = train(examples, fit, seed=seed, report=partial(progress, "Training"))
        model.about["etmap"] = __version__
        temporary.write_bytes(model_bytes(model))
    bare = replace(examples.normals, weather=examples.normals.weather.temperatures_only())
    bundled = load_model().mean_year(bare, MethodSettings(), local=False).et0
    scores = dict(model.about["scores"])
    scores = {"yours": scores.pop("model"), "bundled": scores_on(examples, bundled), **scores}
    table = pd.DataFrame.from_dict(scores, orient="index").rename_axis("model")
    verdict = _verdict(table["rmse"], model.about)
    return Training(settings.output, table.reset_index(), verdict, findings)


def _chosen_fit(settings: TrainSettings) -> Fit:
    if settings.learner == Boosted.name:
        return partial(fit_boosted, seed=settings.seed, recipe=QUICK if settings.quick else FULL)
    features = settings.features or "paper"
    return partial(fit_learned, name=settings.learner, feature_set=features, seed=settings.seed)


def _examples(
    stations: StationSet, settings: TrainSettings
) -> tuple[Examples, tuple[Finding, ...]]:
    announce(stations.findings)
    examples = Examples.of(stations)
    findings = [SEEN_STATIONS, *left_out(stations, examples, "not-trained-on")]
    if settings.quick and settings.learner != Boosted.name:
        findings.append(unused_option("quick", f"it is for boosted, not {settings.learner}"))
    announce(findings)
    return examples, (*stations.findings, *findings)


def _verdict(rmse: "pd.Series[float]", about: dict[str, Any]) -> str:
    test = (
        f"From temperatures alone, at {counted(about['scored_stations'], 'station')} held out by "
        f"{about['held_out_degrees']:g}° cells, your model's RMSE is {rmse['yours']:.3f} mm/day."
    )
    better = [name for name in _RIVALS if rmse[name] < rmse["yours"]]
    if not better:
        return f"{test} That is better than the bundled model, Hargreaves and pmt."
    rivals = " and ".join(f"{_RIVALS[name]} ({rmse[name]:.3f})" for name in better)
    return f"{test} That is WORSE than {rivals}, so use {_RIVALS[rmse[better].idxmin()]} instead."
