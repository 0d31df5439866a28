"""What can go wrong: errors that stop a run, and findings that do not."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches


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
class Finding:
    """Something the user should know, kept as data for `run.json` and the report."""

    code: str
    message: str


def announce(findings: Iterable[Finding]) -> None:
    """Log findings as warnings of the `etmap` logger, which Python shows on stderr by default."""
    for finding in findings:
        logging.getLogger("etmap").warning("%s", finding.message)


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
