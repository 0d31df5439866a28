"""Reading an input part by part: a folder's files, a workbook's sheets, a sheet's stacked tables.

Only one part need hold records. The others are skipped, and a finding names them.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from etmap.errors import Finding, some_of
from etmap.tables.files import NoRecordsError

_Part = TypeVar("_Part")
_Read = TypeVar("_Read")
Refusals = dict[str, NoRecordsError]  # by the part's name in messages


def read_each(
    parts: Iterable[tuple[str, _Part]], read: Callable[[_Part], list[_Read]]
) -> tuple[list[_Read], Refusals]:
    """What the named parts hold, and why some hold nothing. It is an error if all do."""
    results: list[_Read] = []
    refusals: Refusals = {}
    for name, part in parts:
        try:
            results += read(part)
        except NoRecordsError as error:
            refusals[name] = error
    if refusals and not results:
        raise next(iter(refusals.values()))
    return results, refusals


def skipped(refusals: Mapping[str, NoRecordsError]) -> list[Finding]:
    """A finding that names the skipped parts, with the reason for the first."""
    if not refusals:
        return []
    reason = next(iter(refusals.values()))
    return [Finding("file-skipped", f"{reason} Skipped {some_of(refusals, 12)}.")]
