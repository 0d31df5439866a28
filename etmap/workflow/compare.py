"""The paper's ten models beside etmap's own, scored at held-out stations."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from etmap.errors import (
    Finding,
    InputError,
    LimitError,
    SettingsError,
    announce,
    some_of,
)
from etmap.estimate.comparison.models import MODELS, chosen_models
from etmap.estimate.comparison.scoring import Comparison, compare
from etmap.estimate.holdout import cross_validation, fixed_split
from etmap.estimate.model.examples import Examples
from etmap.estimate.model.learned import FEATURE_SETS
from etmap.export.figures.canvas import ET0, save_figure
from etmap.export.figures.comparison import score_heat_map
from etmap.export.figures.skill import scatter_panels, taylor_diagram
from etmap.export.folder import staged_folder
from etmap.export.tables import write_csv
from etmap.messages import Progress, counted, silent
from etmap.records.stationset import StationSet
from etmap.settings.base import validated
from etmap.settings.reading import ReadOptions
from etmap.workflow.stations import Sources, files_read, load_stations

MOST_STATIONS = 3_000
_TABLES = ("scores", "predictions", "station_means", "settings")
_FIGURES = ("scatter.png", "heatmap.png", "taylor.png")
_FORMULAS = "formulas.txt"
FILES = (*(f"{table}.csv" for table in _TABLES), *_FIGURES, _FORMULAS)


def compare_models(
    stations: Sources,
    output: Path | str | None = None,
    *,
    models: str | Sequence[str] | None = None,
    features: str = "paper",
    test_stations: str | Sequence[str] | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> Comparison:
    """Score temperature-only models on the mean year of stations that they were not trained on.

    Args:
        stations: Files, folders, zips or (Geo)DataFrames with a known ET0, at any time step.
        output: A folder for the tables and figures; with None, nothing is written.
        models: Some of the paper's ten, `hargreaves`, `pmt` and `boosted`; by default all.
        features: For the paper's ten, `paper` (Tmax and Tmin) or `etmap`.
        test_stations: Ids or names for one fixed split, in place of cross-validation.
        seed: The same stations and seed give the same scores.
        overwrite: Replace earlier results in `output`.
        progress: Told of each fit.
        **reading: The fields of `ReadOptions`.
    """
    models = chosen_models(MODELS if models is None else _listed(models))
    if features not in FEATURE_SETS:
        raise SettingsError(f"--features is {' or '.join(FEATURE_SETS)}, not '{features}'.")
    if not 0 <= seed < 2**31:
        raise SettingsError(f"--seed runs from 0 to {2**31 - 1}.")
    options = validated(ReadOptions, reading)
    staging = (
        nullcontext()
        if output is None
        else staged_folder(
            Path(output), overwrite=overwrite, names=FILES, inputs=files_read(stations, reading)
        )
    )
    with staging as stage:
        records = load_stations(stations, options)
        announce(records.findings)
        examples = _examples(records)
        plan = (
            cross_validation(examples, seed=seed)
            if test_stations is None
            else fixed_split(examples, records, _listed(test_stations))
        )
        findings = (*_unscored(records, examples), *plan.findings)
        announce(findings)
        # The learners' matrices are so small that threads only wait for each other.
        with threadpool_limits(1):
            comparison = compare(
                examples,
                plan,
                names=records.sites["name"],
                models=models,
                feature_set=features,
                seed=seed,
                report=progress,
            )
        if stage is not None:
            _write(comparison, stage)
    return replace(comparison, findings=(*records.findings, *findings))


def _listed(entries: str | Sequence[str]) -> list[str]:
    return [entries] if isinstance(entries, str) else [str(entry) for entry in entries]


def _examples(records: StationSet) -> Examples:
    try:
        examples = Examples.of(records)
    except LimitError:
        raise
    except InputError as error:
        raise InputError(
            "No station has an ET0 to score against. A comparison needs stations with a position, "
            "Tmax and Tmin, and either humidity, wind and radiation or an et0 column."
        ) from error
    if len(examples) > MOST_STATIONS:
        raise LimitError(
            f"A comparison takes up to {MOST_STATIONS:,} stations, not {len(examples):,}. "
            "Compare on a sample of them: a few hundred rank the models well."
        )
    return examples


def _unscored(records: StationSet, examples: Examples) -> list[Finding]:
    findings = []
    if len(unused := records.sites.index.difference(examples.ids)):
        message = (
            f"Left out {counted(len(unused), 'station')} with no month of both temperatures and a "
            f"known ET0: {some_of(map(records.label, unused))}."
        )
        findings.append(Finding("not-compared", message))
    if len(doubtful := examples.ids[~examples.observed]):
        message = (
            f"Trained on but did not score {counted(len(doubtful), 'station')} whose quality is "
            f"not 'observed': {some_of(map(records.label, doubtful))}."
        )
        findings.append(Finding("not-scored", message))
    return findings


def _write(comparison: Comparison, folder: Path) -> None:
    for table in _TABLES:
        write_csv(getattr(comparison, table), folder / f"{table}.csv", decimals=4)
    if comparison.formulas:
        (folder / _FORMULAS).write_text(comparison.formulas_text(), encoding="utf-8")
    pairs = {
        str(model): (rows["observed"], rows["predicted"])
        for model, rows in comparison.predictions.groupby("model", sort=False)
    }
    title = f"Monthly {ET0} at {comparison.summary}"
    figures = (
        scatter_panels(pairs, title=title, unit="mm/day"),
        score_heat_map(comparison.scores, title=title),
        taylor_diagram(pairs, title=title),
    )
    for name, figure in zip(_FIGURES, figures, strict=True):
        save_figure(figure, folder / name)
