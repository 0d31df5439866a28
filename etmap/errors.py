"""What can go wrong: errors that stop a run, and findings that do not."""

import logging
import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Literal, Self, get_args

Level = Literal["serious", "warning", "note"]


class EtmapError(Exception):
    """A problem that the user can fix; the message names the place and the remedy."""


class InputError(EtmapError):
    """An input file or value is missing, ambiguous or impossible."""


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


@dataclass(frozen=True)
class Finding(dict[str, str]):
    """Something the user should know. A note goes to the report, and not to the terminal.

    It is also a plain mapping, so that it passes into JSON, and into Parquet with its table.
    """

    code: str
    message: str
    level: Level = "warning"
    # For a listing: the text before it, each station's own text by id, and the text after it.
    parts: tuple[str, Mapping[str, str], str] | None = field(
        default=None, repr=False, compare=False
    )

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
        return cls(
            code, before + some_of(stations.values()) + after, level, (before, stations, after)
        )

    def prefixed(self, prefix: str, level: Level) -> Self:
        """The same at another level, with some words in front."""
        parts = self.parts and (prefix + self.parts[0], self.parts[1], self.parts[2])
        return type(self)(self.code, prefix + self.message, level, parts)

    def among(self, stations: Container[str]) -> Self | None:
        """The same about these stations alone, or None if it is only about others."""
        if self.parts is None:
            return self
        before, listed, after = self.parts
        kept = {station: text for station, text in listed.items() if station in stations}
        return self.listing(self.code, before, kept, after, level=self.level) if kept else None


def most_serious_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The findings by level, each once."""
    return tuple(sorted(dict.fromkeys(findings), key=lambda f: get_args(Level).index(f.level)))


def announce(findings: Iterable[Finding]) -> None:
    """Log findings to the `etmap` logger. By default, Python shows all but the notes on stderr."""
    for finding in _grouped(most_serious_first(findings)):
        level = logging.INFO if finding.level == "note" else logging.WARNING
        logging.getLogger("etmap").log(level, "%s", finding.message, extra={"finding": finding})


def _grouped(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Findings of the form `who: what` that differ only in who and in their figures, as one."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        what = finding.message.partition(": ")[2]
        alike = finding.code, finding.level, re.sub(r"\(.*?\)|-?\d[\d.,]*", "", what)
        groups.setdefault(alike if what and not finding.parts else finding, []).append(finding)
    for first, *others in groups.values():
        if len(others) < 2:
            yield from (first, *others)
            continue
        said, *whos = (each.message.partition(": ")[0].split(", ") for each in (first, *others))
        names = dict.fromkeys(", ".join(x for x in who if x not in said) for who in whos)
        rest = some_of(filter(None, names), 10) or f"{len(others)} more"
        yield Finding(
            first.code, f"{first.message} Likewise, with their own figures: {rest}.", first.level
        )


def some_of(names: Iterable[object], most: int = 5) -> str:
    """The first few names for a message: `a, b and 3 more`."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append that suggests near misses, or nothing if there are none."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word.casefold(), by_folded, n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(by_folded[match] for match in near)}?" if near else ""


def check_choice(kind: str, name: str, choices: Collection[str]) -> None:
    """Refuse a name that is not one of the choices, and list them."""
    if name not in choices:
        raise SettingsError(
            f"There is no {kind} '{name}'.{did_you_mean(name, choices)} "
            f"Choose from {', '.join(choices)}."
        )
