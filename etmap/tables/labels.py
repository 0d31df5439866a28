"""The year or month in the name of a sheet, file or folder, or in a title."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass

from etmap.errors import InputError
from etmap.tables.spelling import month_named

_YEAR = r"(?<!\d)((?:19|20)\d\d)"
_SPAN = re.compile(rf"{_YEAR}(?:[-–/_ ]+|[ _]?to[ _]?)(?:19|20)\d\d(?!\d)")
_YEAR_AND_MORE = re.compile(rf"{_YEAR}(?:[-–/_. ](\d\d?))?(?!\d)")
_MONTH_AND_YEAR = re.compile(rf"(?<![^\W_])(0[1-9]|1[0-2])[-/_.]{_YEAR}(?!\d)")
_WHOLE_DATE = re.compile(r"\d[-/_.]\d\d?[-/_.]\d")
_YEAR_WORDS = "year|año|ano|année|annee"
_SAID = re.compile(
    rf"(?<!start )(?<!end )(?<!first )(?<!last )\b(?:{_YEAR_WORDS}|month|mes|mês|mois)\b[\s:=]+"
    r"((?:[^\W\d]+[ ,]*)?\d[\d–/-]*|[^\W\d]+)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Label:
    """A name cut into its time and the rest. A span of years is a time, but gives no `year`."""

    rest: str
    year: int = 0
    month: int = 0
    span: range = range(0)


@dataclass(frozen=True)
class Origin:
    """The names under which a table was kept."""

    title: Label = Label("")
    sheet: str = ""
    file: str = ""
    folders: tuple[str, ...] = ()  # the nearest first
    station: str = ""  # as the title names it
    found: bool = False  # in a folder or zip, rather than named by the user

    def labels(self) -> list[Label]:
        """What each says, the nearest first. `Project 2024` is no folder of that year's records."""
        folders = [label for label in map(label_of, self.folders[:2]) if not label.rest]
        return [self.title, label_of(self.sheet), label_of(self.file), *folders]

    def time(self, part: str, where: str) -> int:
        """The `year` or `month` of the nearest label that has one, or 0."""
        in_title, in_sheet, *outer = (getattr(label, part) for label in self.labels())
        if in_title and in_sheet and in_title != in_sheet:  # as when a sheet was copied
            raise InputError(
                f"{where}: the title says {part} {in_title}, but the sheet is named "
                f"{self.sheet!r}. Correct one of them."
            )
        return int(next(filter(None, [in_title, in_sheet, *outer]), 0))


def label_of(name: str) -> Label:
    """Read `Multan_2019`, `March 2019`, `2019-03` or `1991-2020`."""
    year, month, span, rest = 0, 0, range(0), name
    if _WHOLE_DATE.search(name):  # the day on which it was saved
        return Label(name)
    if found := _SPAN.search(name):
        span = range(int(found[1]), int(found[0][-4:]) + 1)
    elif found := _MONTH_AND_YEAR.search(name):
        month, year = int(found[1]), int(found[2])
    elif found := _YEAR_AND_MORE.search(name):
        year, month = int(found[1]), int(found[2] or 0)
        if month > 12:
            year, month, span = 0, 0, range(year, year + 2)
    if year > datetime.date.today().year:
        return Label(name)
    if found:
        rest = f"{name[: found.start()]} {name[found.end() :]}"
        rest = re.sub(rf"(?i)(?<![^\W_])(?:{_YEAR_WORDS}|de)\W*$", "", rest.strip(" _"))
    for word in re.finditer(r"[^\W\d_]{3,}", rest):
        if not month and (month := month_named(word[0]) or 0):
            rest = rest[: word.start()] + rest[word.end() :]
    rest = " ".join(rest.split()).strip(" _-.,()") if found or month else name
    return Label(rest, year, month, span or (range(year, year + 1) if year else span))


def time_in(title: Iterable[list[str]]) -> Label:
    """The time that a title gives as `Year: 2019`, or on a line of its own."""
    lines = [" ".join(filter(None, row))[:500] for row in title]
    texts = [*lines, *(text for line in lines for text in _SAID.findall(line))]
    labels = [label for label in map(label_of, texts) if not label.rest]
    years, months = ({getattr(own, part) for own in labels} - {0} for part in ("year", "month"))
    year, month = (min(found) if len(found) == 1 else 0 for found in (years, months))
    return Label("", year, month, range(year, year + 1) if year else range(0))
