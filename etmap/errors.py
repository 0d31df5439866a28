"""What can go wrong: errors that stop a run, and findings that do not."""

import logging
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple, Self, get_args

Level = Literal["serious", "warning", "note"]


class EtmapError(Exception):
    """A problem that the user can fix; the message names the place and the remedy."""


class InputError(EtmapError):
    """An input file or value is missing, ambiguous or impossible."""


class Question(InputError):
    """Input that can be read in more than one way, or that lacks a fact.

    Attributes
    ----------
    problem : str
        The message without its remedy.
    answers : sequence of dict
        Options that would settle it, the usual ones first. There are none for a missing fact.
    """

    def __init__(
        self, problem: str, remedy: str = "", answers: Sequence[Mapping[str, Any]] = ()
    ) -> None:
        super().__init__(f"{problem} {remedy}".rstrip())
        self.problem, self.answers = problem, answers

    @classmethod
    def of_all(cls, questions: Sequence["Question"]) -> "Question":
        """Several as one, with a line for each. Its answers are those to the first."""
        joined = cls("\n".join(map(str, questions)), answers=questions[0].answers)
        joined.problem = "\n".join(question.problem for question in questions)
        return joined


class UnreadTableError(Question):
    """A station table that cannot be read as it is, with all that is known of how it could be.

    Attributes
    ----------
    proposal : dict
        Further options with which the table was read, and its values fitted their place. It is
        empty if a fact is missing that etmap cannot propose.
    report : str
        The message, without its last line that gives the proposal.
    preview : dict
        For a dialog: the `cause`, the open `questions`, the names of the options that are
        `asked_for`, the `tables` with what each column is taken for, and the `options` that were
        proposed, even if they are not enough.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.report = message
        self.proposal: dict[str, Any] = {}
        self.preview: dict[str, Any] = {}


class LimitError(InputError):
    """The job is past one of etmap's stated limits."""


class SettingsError(EtmapError):
    """An option or a job file is wrong."""


class ModelError(EtmapError):
    """A model or calibration cannot be read or fitted."""


class OutputError(EtmapError):
    """Results cannot be written."""


class DownloadError(EtmapError):
    """The WMO normals cannot be fetched."""


class Listing(NamedTuple):
    """The parts of a message that names stations, from which it can be made for fewer of them."""

    before: str
    stations: Mapping[str, str]  # the text for each station, by its id
    after: str


@dataclass(frozen=True)
class Finding(dict[str, str]):
    """Something that the user should know, but that does not stop the run.

    It is also a plain mapping of its code, message and level, so that it passes into JSON, and
    into Parquet with its table.

    Attributes
    ----------
    code : str
        The kind of finding, such as ``far-from-stations``. Programs test this, not the message.
    message : str
        Whole sentences for the user. They go into reports, so name a file by `file_label`.
    level : {"serious", "warning", "note"}
        A note goes to the report, and not to the terminal.
    parts : Listing, optional
        Set by `Finding.listing`.
    subject : str, optional
        The file, station or zone that it is about. Give it only if all findings of this code say
        the same apart from their figures: the terminal then shows one, and names the others.
    idle_option : str, optional
        The option that had nothing to act on, if that is what it says.
    """

    code: str
    message: str
    level: Level = "warning"
    parts: Listing | None = field(default=None, repr=False, compare=False)
    subject: str = field(default="", repr=False, compare=False, kw_only=True)
    idle_option: str = field(default="", repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        self.update(code=self.code, message=self.message, level=self.level)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # pandas copies a table's findings at every step

    @classmethod
    def listing(
        cls,
        code: str,
        before: str,
        stations: Mapping[str, str],
        after: str = ".",
        *,
        level: Level = "warning",
    ) -> Self:
        """A finding that names stations, given each one's text by its id."""
        message = before + some_of(stations.values()) + after
        return cls(code, message, level, Listing(before, stations, after))

    def prefixed(self, prefix: str, level: Level) -> Self:
        """The same at another level, with some words in front."""
        parts = self.parts
        if parts:
            parts = parts._replace(before=prefix + parts.before)
        return replace(self, message=prefix + self.message, level=level, parts=parts)

    def among(self, stations: Container[str]) -> Self | None:
        """The same about these stations alone, or None if it is only about others."""
        if self.parts is None:
            return self
        before, listed, after = self.parts
        kept = {station: text for station, text in listed.items() if station in stations}
        if not kept:
            return None
        return self.listing(self.code, before, kept, after, level=self.level)


def most_serious_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The findings by level, each once."""
    return tuple(sorted(dict.fromkeys(findings), key=lambda f: get_args(Level).index(f.level)))


def announce(findings: Iterable[Finding]) -> None:
    """Log findings to the `etmap` logger. By default, Python shows all but the notes on stderr."""
    for finding in _grouped(most_serious_first(findings)):
        level = logging.INFO if finding.level == "note" else logging.WARNING
        logging.getLogger("etmap").log(level, "%s", finding.message, extra={"finding": finding})


def _grouped(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Three or more findings of one kind become the first, with the subjects of the others."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        kind = (finding.code, finding.level) if finding.subject else finding
        groups.setdefault(kind, []).append(finding)
    for first, *others in groups.values():
        if len(others) < 2:
            yield from (first, *others)
            continue
        # Of `log.csv, zone A` and `log.csv, zone B`, the file is named once.
        named = first.subject.split(", ")
        subjects = [
            ", ".join(part for part in other.subject.split(", ") if part not in named)
            for other in others
        ]
        rest = some_of(filter(None, dict.fromkeys(subjects)), 10) or f"{len(others)} more"
        yield replace(first, message=f"{first.message} Likewise, with their own figures: {rest}.")


def some_of(names: Iterable[object], most: int = 5) -> str:
    """The first few names for a message: `a, b and 3 more`."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    if len(texts) > most:
        return f"{shown} and {len(texts) - most} more"
    return shown


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append that suggests near misses, or nothing if there are none."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word.casefold(), by_folded, n=3, cutoff=0.7)
    if not near:
        return ""
    return f" Did you mean {' or '.join(by_folded[match] for match in near)}?"


def check_choice(kind: str, name: str, choices: Collection[str]) -> None:
    """Refuse a name that is not one of the choices, and list them."""
    if name not in choices:
        raise SettingsError(
            f"There is no {kind} '{name}'.{did_you_mean(name, choices)} "
            f"Choose from {', '.join(choices)}."
        )
