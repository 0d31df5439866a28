"""The error for a table that cannot be read: its cause, its columns and every open question."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from etmap.errors import Finding, InputError, LimitError, Question, UnreadTableError, some_of
from etmap.messages import aligned, option, options_text
from etmap.proposals.columns import Meaning
from etmap.proposals.preview import (
    ColumnPreview,
    TablePreview,
    as_plain,
    preview_tables,
    unit_group,
)
from etmap.proposals.trial import Answered, Reader, Trial, try_doubtful_columns, try_reading
from etmap.settings.reading import ReadOptions
from etmap.tables.files import NoRecordsError
from etmap.tables.read import TableSource
from etmap.variables import MEASURED, STATION_COLUMNS

_MOST_TABLES, _MOST_COLUMNS = 3, 60  # that are shown
_LONGEST_HEADER, _LONGEST_VALUE = 44, 19
_Doubtful = Iterable[tuple[ColumnPreview, dict[str, Any]]]


def complete_answer(
    error: InputError, sources: Sequence[TableSource], options: ReadOptions, read: Reader
) -> InputError:
    """All that the user needs to get past an error of reading, or that error if it says all.

    Parameters
    ----------
    error
        What `read` raised with the user's `options`.
    read
        Reads the `sources` with any options.
    """
    if isinstance(error, LimitError) or options.strict:
        return error
    trial = try_reading(sources, options, read)
    is_settled = trial.obstacle is None
    is_about_reading = isinstance(trial.obstacle, Question | NoRecordsError) or trial.proposal
    if not (trial.tables and is_about_reading):
        return error
    cause = _cause(error, trial)
    lines = [cause, *_previews(trial.tables)]
    if questions := list(_questions(trial, try_doubtful_columns(trial, sources, options, read))):
        lines += ["", "Open questions:", *(f"  - {question}" for question in questions)]
    if is_settled:
        lines += ["", "With these answers the table is read, and its values fit the place."]
    report = "\n".join(lines)
    if is_settled:
        lines.append(f"Try adding: {options_text(trial.proposal)}")
    answer = UnreadTableError("\n".join(lines))
    answer.report, answer.proposal = report, trial.proposal if is_settled else {}
    asked = "\n".join([cause, *questions])
    answer.preview = {
        "cause": cause,
        "questions": questions,
        "asked_for": [name for name in ReadOptions.model_fields if option(name) in asked],
        "tables": as_plain(trial.tables),
        "options": trial.proposal,
    }
    return answer


def unread_inputs(
    sources: Sequence[TableSource], options: ReadOptions, read: Reader
) -> list[Finding]:
    """Propose the columns that were not read, and whose values fit an input that is lacking."""
    columns = (column for table in preview_tables(sources, options) for column in table.columns)
    if not any(map(_is_open, columns)):
        return []
    trial = try_reading(sources, options, read)
    if trial.obstacle:
        return []
    found = {
        f"{column.header or column.number!r} ({STATION_COLUMNS[reading.variable].meaning})": None
        for table in trial.tables
        for column, reading in table.readings
        if _is_open(column)
    }
    sentences = []
    if found:
        sentences.append(
            f"By their values, these columns could be used: {some_of(found, 8)}. If that is what "
            f"they hold, add {options_text(trial.proposal)}."
        )
        sentences += _units(trial, only_undecided=True)
        sentences += (_answered(answered) for answered in trial.answered if not answered.by_values)
    else:
        trial = replace(trial, proposal={})
    sentences += _doubtful(try_doubtful_columns(trial, sources, options, read))
    return [Finding("column-proposed", " ".join(sentences))] if sentences else []


def _is_open(column: ColumnPreview) -> bool:
    """Whether only its values say that a column may hold weather."""
    reading = column.reading
    if reading is None or reading.variable not in MEASURED:
        return False
    return reading.meaning_is_proposed or reading.is_doubtful


def _cause(error: InputError, trial: Trial) -> str:
    """What no option mends, or else why the run stopped, without a remedy that is untried."""
    if trial.obstacle and "column" in trial.proposal and str(trial.obstacle) != str(error):
        return f"{trial.obstacle}\nThat is so if the columns are what they are taken for below."
    if trial.obstacle:
        return str(trial.obstacle)
    if isinstance(error, Question):
        return error.problem
    if isinstance(error, NoRecordsError):
        return f"{trial.tables[0].name}: has no header that names the columns that etmap needs."
    return str(error)


def _previews(tables: Sequence[TablePreview]) -> Iterator[str]:
    """The tables with most proposals come first."""

    def proposals(table: TablePreview) -> int:
        return sum(r.meaning_is_proposed or bool(r.typed_unit) for _, r in table.readings)

    for table in sorted(tables, key=proposals, reverse=True)[:_MOST_TABLES]:
        columns = [column for column in table.columns if column.header or column.values]
        yield from ("", table.name)
        yield from aligned(
            [("", "header", "values", "taken for"), *map(_row, columns[:_MOST_COLUMNS])]
        )
        if len(columns) > _MOST_COLUMNS:
            yield f"  and {len(columns) - _MOST_COLUMNS:,} more columns"
    if len(tables) > _MOST_TABLES:
        yield from ("", f"There are {len(tables) - _MOST_TABLES} more kinds of table.")


def _row(column: ColumnPreview) -> tuple[str, str, str, str]:
    values = " | ".join(_cut(value, _LONGEST_VALUE) for value in column.values)
    taken_for = "-"
    if column.reading and not column.reading.is_doubtful:
        taken_for = _in_words(column.reading)
    return str(column.number or ""), _cut(column.header, _LONGEST_HEADER), values, taken_for


def _cut(text: str, longest: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def _in_words(reading: Meaning) -> str:
    """A question mark shows what is only proposed."""
    text = STATION_COLUMNS[reading.variable].meaning
    if reading.meaning_is_proposed:
        text += "?"
    if reading.unit:
        text += f" ({reading.unit}{'?' if reading.typed_unit else ''})"
    return text


def _questions(trial: Trial, doubtful: _Doubtful) -> Iterator[str]:
    if "column" in trial.proposal:
        yield "Is each meaning with a question mark right? Only the values say so."
    yield from _units(trial, only_undecided=False)
    yield from _doubtful(doubtful)
    yield from map(_answered, trial.answered)


def _units(trial: Trial, *, only_undecided: bool) -> Iterator[str]:
    readings: dict[tuple[str, str], Meaning] = {}  # by each key and unit that `--unit` may give
    for table in trial.tables:
        for column, meant in table.readings:
            for key in (column.header, unit_group(meant.variable)):
                readings.setdefault((key, meant.typed_unit), meant)
    for key, typed in trial.proposal.get("unit", {}).items():
        reading = readings.get((key, typed))
        if reading is None or (only_undecided and not reading.rival_unit):
            continue
        reason = "The values fit that"
        if reading.rival_unit:
            reason = f"The values cannot decide, and {reading.rival_unit} fits too"
        yield f"Is the {key} in {reading.unit}? {reason}: {option('unit', {key: typed})}."


def _doubtful(doubtful: _Doubtful) -> Iterator[str]:
    for column, options in doubtful:
        if column.reading:
            yield (
                f"Is column {column.number or repr(column.header)} the "
                f"{STATION_COLUMNS[column.reading.variable].meaning}? Its values fit other things "
                f"too, so it is left out. If it is, add {options_text(options)}."
            )


def _answered(answered: Answered) -> str:
    question, answer, by_values = answered
    options = options_text(answer)
    if "none" in answer.get("column", {}).values():
        return f"{question} It is left out, unless you answer otherwise."
    if by_values:
        return f"{question.problem} The values fit {options}."
    choice = "the first" if "sheet" in answer else "the usual answer"
    return f"{question} The values cannot decide, so {choice} is proposed: {options}."
