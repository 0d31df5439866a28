"""Ten learners and two formulas beside etmap's model, scored at held-out stations."""

from dataclasses import replace
from pathlib import Path

from etmap.errors import Finding, InputError, LimitError, announce, some_of
from etmap.estimate.comparison import Comparison, compare
from etmap.estimate.holdout import cross_validation, fixed_split, left_out
from etmap.estimate.model.examples import SEEN_STATIONS, Examples
from etmap.export.figures.canvas import ET0, save_figure
from etmap.export.figures.skill import scatter_panels, score_heat_map, taylor_diagram
from etmap.export.folder import staged_results
from etmap.export.tables import write_csv
from etmap.learn.catalog import LEARNERS
from etmap.messages import Progress, counted, silent, unused_option
from etmap.records.stationset import StationSet
from etmap.settings.base import with_keywords
from etmap.settings.estimating import CompareSettings
from etmap.threads import one_thread
from etmap.workflow.stations import files_read, load_stations

MOST_STATIONS = 3_000
_TABLES = ("scores", "predictions", "station_means", "settings")
_FIGURES = ("scatter.png", "heatmap.png", "taylor.png")
_FORMULAS = "formulas.txt"
FILES = (*(f"{table}.csv" for table in _TABLES), *_FIGURES, _FORMULAS)


@with_keywords(CompareSettings, "stations", "output")
def compare_models(settings: CompareSettings, *, progress: Progress = silent) -> Comparison:
    """Score temperature-only models on the mean year of stations that they were not trained on.

    Each station needs a position, Tmax and Tmin, and either an `et0` column or all the inputs of
    Penman-Monteith. Series are averaged into monthly normals.

    Returns
    -------
    Comparison
        Each model's monthly ET0 and its errors in mm/day, best model first.
    """
    with staged_results(settings, FILES, files_read(settings.stations, settings)) as stage:
        records = load_stations(settings.stations, settings)
        announce(records.findings)
        examples = _examples(records)
        if settings.test_stations:
            holdout = fixed_split(examples, records, settings.test_stations)
        else:
            holdout = cross_validation(examples, seed=settings.seed)
        findings = [*_unscored(records, examples), *holdout.findings]
        if "boosted" in settings.models:
            findings.append(SEEN_STATIONS)
        if settings.features != "paper" and set(settings.models).isdisjoint(LEARNERS):
            findings.append(unused_option("features", "none of the ten learners is run"))
        announce(findings)
        # The learners' matrices are so small that threads only wait for each other.
        with one_thread():
            comparison = compare(
                examples,
                holdout,
                names=records.sites["name"],
                models=settings.models,
                feature_set=settings.features,
                seed=settings.seed,
                report=progress,
            )
        if stage is not None:
            _write(comparison, stage)
    return replace(comparison, findings=(*records.findings, *findings))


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
    findings = left_out(records, examples, "not-compared")
    doubtful = examples.ids[~examples.observed]
    if len(doubtful):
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
