"""A model of one's own, tested beside the formulas and the bundled model."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from etmap import __version__
from etmap.errors import Finding, SettingsError, announce, check_choice, some_of
from etmap.estimate.model.boosted import Boosted, fit_boosted
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.learned import FEATURE_SETS, fit_learned
from etmap.estimate.model.modelfile import load_model, model_bytes
from etmap.estimate.model.training import Fit, from_temperatures, scores_on, train
from etmap.export.folder import staged_file
from etmap.learn.catalog import LEARNERS
from etmap.messages import Progress, counted, silent
from etmap.records.stationset import StationSet
from etmap.settings.base import validated
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import Sources, files_read, load_stations

_RIVALS = {"bundled": "the bundled model", "hargreaves": "Hargreaves", "pmt": "pmt"}


@dataclass(frozen=True, eq=False)
class Training:
    """A saved model, its temperature-only scores in mm/day beside its rivals', and the verdict."""

    path: Path
    scores: pd.DataFrame
    verdict: str


def train_model(
    stations: Sources,
    output: Path | str,
    *,
    learner: str = Boosted.name,
    features: str | None = None,
    seed: int = 0,
    quick: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> Training:
    """Fit a model on stations whose ET0 is known, test it at held-out places, and save it.

    Args:
        stations: Files, folders, zips or (Geo)DataFrames, at any time step.
        output: The model file to write.
        learner: `boosted`, or one of the paper's ten.
        features: For the paper's learners, `paper` (Tmax and Tmin, the default) or `etmap`.
        seed: The same stations and seed give the same model.
        quick: A smaller `boosted` model, in about a fifth of the time.
        overwrite: Replace `output` if it exists.
        progress: Told of each fit.
        **reading: The fields of `ReadOptions`.
    """
    fit = _chosen_fit(learner, features, seed=seed, quick=quick)
    inputs = files_read(stations, reading)
    with staged_file(Path(output), overwrite=overwrite, inputs=inputs) as temporary:
        examples = _examples(load_stations(stations, validated(ReadOptions, reading)))
        model = train(examples, fit, seed=seed, report=partial(progress, "Training"))
        model.about["etmap"] = __version__
        bundled = from_temperatures(load_model().predictor, examples.climate, examples.features)
        temporary.write_bytes(model_bytes(model))
    scores = dict(model.about["scores"])
    scores = {"yours": scores.pop("model"), "bundled": scores_on(examples, bundled), **scores}
    table = pd.DataFrame.from_dict(scores, orient="index").rename_axis("model")
    return Training(Path(output), table.reset_index(), _verdict(table["rmse"], model.about))


def _chosen_fit(learner: str, features: str | None, *, seed: int, quick: bool) -> Fit:
    check_choice("learner", learner, (Boosted.name, *LEARNERS))
    if features not in (None, *FEATURE_SETS):
        raise SettingsError(f"--features is {' or '.join(FEATURE_SETS)}, not '{features}'.")
    if not 0 <= seed < 2**31:
        raise SettingsError(f"--seed runs from 0 to {2**31 - 1}.")
    if learner != Boosted.name:
        return partial(fit_learned, name=learner, feature_set=features or "paper", seed=seed)
    if features == "paper":
        raise SettingsError(
            "boosted always uses etmap's features. Drop --features, or add --learner."
        )
    return partial(fit_boosted, seed=seed, quick=quick)


def _examples(stations: StationSet) -> Examples:
    announce(stations.findings)
    examples = Examples.of(stations)
    if len(unused := stations.sites.index.difference(examples.ids)):
        message = (
            f"Left out {counted(len(unused), 'station')} with no month of both temperatures and a "
            f"known ET0: {some_of(map(stations.label, unused))}."
        )
        announce([Finding("not-trained-on", message)])
    return examples


def _verdict(rmse: "pd.Series[float]", about: dict[str, Any]) -> str:
    test = (
        f"From temperatures alone, at {counted(about['scored_stations'], 'station')} held out by "
        f"{about['held_out_degrees']:g}° cells, your model's RMSE is {rmse['yours']:.3f} mm/day."
    )
    better = [name for name in _RIVALS if rmse[name] < rmse["yours"]]
    if not better:
        return f"{test} That is better than the bundled model, Hargreaves and pmt."
    rivals = " and ".join(f"{_RIVALS[name]} ({rmse[name]:.3f})" for name in better)
    verdict = (
        f"{test} That is WORSE than {rivals}, so use {_RIVALS[rmse[better].idxmin()]} instead."
    )
    if "bundled" in better:
        verdict += " (If these are WMO stations, the bundled model may have seen them in training.)"
    return verdict
