"""Read the input with what is proposed, answer each question that comes, and judge the result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from etmap.errors import EtmapError, InputError, Question
from etmap.messages import option
from etmap.proposals import shapes
from etmap.proposals.preview import (
    ColumnPreview,
    TablePreview,
    column_key,
    preview_tables,
    proposed_options,
)
from etmap.proposals.samples import Excerpt, Place
from etmap.records.stationset import StationSet
from etmap.settings.reading import ReadOptions
from etmap.tables.read import TableSource

Reader = Callable[[ReadOptions], StationSet]
_MOST_QUESTIONS = 8
_MOST_DOUBTFUL = 3
_STATIONS_JUDGED = 5
_CLEARLY = 3.0  # less misfit, for an unusual answer to come before the usual one
_TOO_FAR = 9.0  # a misfit of three times the usual departure
_KEPT_AS = {"rs": "rs", "sunshine": "sunshine", "wind": "u2"}  # in the records
_LEAVES_NO_TRACE = {"wind_height"}  # the winds of nearby stations differ more than their masts do


class Answered(NamedTuple):
    """A question, the options that answer it, and whether the values chose those."""

    question: Question
    answer: Mapping[str, Any]
    by_values: bool


@dataclass(frozen=True)
class Trial:
    """A reading that was tried.

    Attributes
    ----------
    proposal
        The options that it adds to the user's.
    obstacle
        What stopped it all the same, if anything did.
    misfit
        How far its values lie from the climate of their places.
    """

    tables: list[TablePreview]
    proposal: dict[str, Any]
    answered: tuple[Answered, ...] = ()
    obstacle: EtmapError | None = None
    misfit: float = np.inf


def try_reading(sources: Sequence[TableSource], options: ReadOptions, read: Reader) -> Trial:
    """The best reading of some sources that further options can give."""
    return _tried(sources, options, read, {}, _MOST_QUESTIONS)


def try_doubtful_columns(
    trial: Trial, sources: Sequence[TableSource], options: ReadOptions, read: Reader
) -> Iterator[tuple[ColumnPreview, dict[str, Any]]]:
    """Each doubtful column that can be read too, with the options to add to the trial's for it."""
    given = with_options(options, trial.proposal)
    doubtful = [
        (column, {column.reading.variable: column_key(column, table, trial.tables)})
        for table in trial.tables
        for column in table.columns
        if column.reading and column.reading.is_doubtful
    ]
    for column, named in doubtful[:_MOST_DOUBTFUL]:
        if trial.obstacle:  # nothing can be tried until that is mended
            yield column, {"column": named}
            continue
        further = _tried(sources, given, read, {"column": named}, _MOST_QUESTIONS)
        if not further.obstacle and named.items() <= further.proposal["column"].items():
            yield column, further.proposal


def _tried(
    sources: Sequence[TableSource],
    options: ReadOptions,
    read: Reader,
    answers: dict[str, Any],
    questions_left: int,
) -> Trial:
    tables = preview_tables(sources, with_options(options, answers))
    proposal = _unanswered(_merged(proposed_options(tables), answers), options)
    trial = Trial(tables, proposal)
    for table in tables:
        if any(reading.fits_only_mirrored for _, reading in table.readings):
            doubt = Question(
                f"{table.name}: its position seems to lack an S or a W, as its temperatures do "
                "not fit the climate there.",
                f"Give the position with {option('lat')} and {option('lon')}. South and west are "
                "negative.",
            )
            return replace(trial, obstacle=doubt)
    try:
        stations = read(with_options(options, proposal))
    except Question as question:
        given = with_options(options, proposal)
        open_answers = [answer for answer in question.answers if _unanswered(answer, given)]
        if not (open_answers and questions_left):
            return replace(trial, obstacle=question)
        if _LEAVES_NO_TRACE & open_answers[0].keys():
            open_answers = open_answers[:1]
        trials = [
            _tried(sources, options, read, _merged(answers, answer), questions_left - 1)
            for answer in open_answers
        ]
        return _best(trials, question, open_answers)
    except EtmapError as error:
        return replace(trial, obstacle=error)
    trial, unfit = _judged(trial, stations)
    if unfit and unfit not in ("tmax", "tmin") and questions_left:
        doubt = Question(f"The values that were taken for {unfit} do not fit the place.")
        answer = {"column": {unfit: "none"}}
        without = _tried(sources, options, read, _merged(answers, answer), questions_left - 1)
        return _best([without], doubt, [answer])
    return trial


def _best(trials: list[Trial], question: Question, answers: list[Mapping[str, Any]]) -> Trial:
    """The usual answer's trial, unless another's fits clearly better."""
    least = min(trial.misfit for trial in trials)
    chosen = next(at for at, trial in enumerate(trials) if not trial.misfit > least + _CLEARLY)
    best = trials[chosen]
    by_values = all(
        other.misfit > best.misfit + shapes.CLOSE for other in trials if other is not best
    )
    if _LEAVES_NO_TRACE & answers[0].keys():
        by_values = False
    return replace(best, answered=(Answered(question, answers[chosen], by_values), *best.answered))


def _judged(trial: Trial, stations: StationSet) -> tuple[Trial, str]:
    """The trial with its misfit, or with an obstacle and the proposed variable that is unfit."""
    misfits = _misfits(stations)
    proposed = {
        reading.variable
        for table in trial.tables
        for _, reading in table.readings
        if reading.meaning_is_proposed or reading.typed_unit
    }
    if trial.proposal.keys() & {"column", "date_order", "calendar", "decimal"}:
        proposed |= {"tmax", "tmin"}
    for name in proposed & _KEPT_AS.keys():
        if _KEPT_AS[name] not in stations.records:  # the checks have set it all aside
            misfits[name] = np.inf
    for name in sorted(proposed & misfits.keys()):
        if misfits[name] > _TOO_FAR:
            message = (
                f"In the likeliest reading, {name} does not fit the climate of the place. Check "
                "the position and its signs, and say what the columns are."
            )
            return replace(trial, obstacle=InputError(message)), name
    # Or an answer that spoils a column would win, as a column that is left out has no misfit.
    left_out = list(trial.proposal.get("column", {}).values()).count("none")
    return replace(trial, misfit=sum(misfits.values()) + left_out * _TOO_FAR), ""


def _misfits(stations: StationSet) -> dict[str, float]:
    """By variable, the median misfit of the first few stations."""
    misfits: dict[str, list[float]] = {}
    for station, site in stations.sites.dropna(subset="lon").head(_STATIONS_JUDGED).iterrows():
        records = stations.records[stations.records["station"] == station]
        month = records["month"].to_numpy(np.intp)
        sample = Excerpt.of_months(month).at(Place(site["lat"], site["lon"], site["elevation"]))
        for name in records.columns.intersection(list(shapes.SHAPES)):
            if records[name].notna().any():
                misfit = shapes.level_misfit(sample, name, records[name].to_numpy(float))
                misfits.setdefault(name, []).append(misfit)
    return {name: float(np.median(values)) for name, values in misfits.items()}


def with_options(options: ReadOptions, more: Mapping[str, Any]) -> ReadOptions:
    """The user's options with some more."""
    given = {name: getattr(options, name) for name in ReadOptions.model_fields}
    return ReadOptions.checked(_merged(given, more))


def _merged(options: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(options)
    for name, value in more.items():
        if name == "column":
            columns = {key: _listed(texts) for key, texts in merged.get(name, {}).items()}
            for key, texts in value.items():
                columns[key] = [*columns.get(key, []), *_listed(texts)]
            merged[name] = {
                key: texts if len(texts) > 1 else texts[0] for key, texts in columns.items()
            }
        elif isinstance(value, Mapping):
            merged[name] = {**merged.get(name, {}), **value}
        else:
            merged[name] = value
    return merged


def _unanswered(proposal: Mapping[str, Any], options: ReadOptions) -> dict[str, Any]:
    """The part of a proposal that the options leave open. What the user states is believed."""
    left: dict[str, Any] = {}
    for name, value in _merged({}, proposal).items():
        given = getattr(options, name)
        if name == "column":
            value = {key: x for key, x in value.items() if (key, x) not in options.column_pairs}
        elif isinstance(value, Mapping):
            value = {key: text for key, text in value.items() if key not in given}
        elif given is not None:
            continue
        if value:
            left[name] = value
    return left


def _listed(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)
