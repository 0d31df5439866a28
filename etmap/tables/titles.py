"""What a table leaves to the text around it: its year or month, its units and the wind's height.

That text is its title, its footnotes, and the names of its sheet, file and folders.
"""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from etmap.errors import InputError
from etmap.tables.headers import Lexicon
from etmap.tables.names import Column
from etmap.tables.spelling import (
    any_word,
    find_unit,
    is_month_among_words,
    month_named,
    plain,
    plain_in_place,
    squashed,
)
from etmap.variables import FOOT, RADIATION, SPEED, TEMPERATURE, Unit

Row = list[str]

_YEAR = r"(?<!\d)((?:19|20)\d\d)"
_SPAN = re.compile(rf"{_YEAR}(?:[-–/_ ]+|[ _]?to[ _]?)(?:19|20)\d\d(?!\d)")
_YEAR_AND_MORE = re.compile(rf"{_YEAR}(?:[-–/_. 年](\d\d?)月?)?(?!\d)")
_MONTH_AND_YEAR = re.compile(rf"(?<![^\W_])(0[1-9]|1[0-2])[-/_.]{_YEAR}(?!\d)")
_WHOLE_DATE = re.compile(r"\d[-/_.年]\d\d?[-/_.月]\d")
_YEAR_WORD = any_word("title", "year")
# Patterns with the words of every language are left for `re` to compile when a table needs them.
_SAID = (
    rf"(?<!start )(?<!end )(?<!first )(?<!last )\b{any_word('title', 'year', 'month')}\b[\s:=]+"
    r"((?:[^\W\d]+[ ,]*)?\d[\d–/-]*|[^\W\d]+)"
)
# Units that show what they measure. Inches and hPa do not: they may be of snow or air pressure.
_UNMISTAKABLE = (TEMPERATURE, SPEED, RADIATION)
_UNIT = re.compile(
    r"(?<![\w.])(?<!\d )(?:0[.,]1 ?)?"  # `over 90 °F` is a quantity
    # U+0441 is the Cyrillic letter that looks like c.
    r"(?:(?:°|deg[a-z]*\.?|grados) ?(?:fahrenheit|celsius|[cf\u0441]\b)|fahrenheit|celsius"
    r"|(?:knots|nudos|mph|kph|kmph|langleys)\b|[^\W\d_]+(?: ?/ ?| per )(?:[^\W_]|[/^])+)"
)
# In South Asia, `M/s Khan` is the name of a firm and no speed.
_MESSRS = re.compile(r"M/[sS]\.? (?=[A-Z][a-z])")
_WIND_HEIGHT = (
    rf"\b{any_word('title', 'wind')}\b[^,;\n]{{0,40}}?\b{any_word('title', 'at')}:? "
    rf"(\d{{1,2}}(?:\.\d+)?) ?(?:m|{any_word('unit', 'm')}|({any_word('title', 'ft')}))\b(?!/)"
)
# Directly after the wind's height, so that `not converted` and other variables do not count.
_BROUGHT_TO_2M = re.compile(
    r"(?:[\s,;.(]|\b(?:height|above|the|ground|and|but|then|it|is|was|has|been|already)\b)*"
    r"(?:converted|adjusted|corrected|reduced) to 2(?:\.0)? ?m(?:et(?:er|re)s)?\b(?!/)"
)


@dataclass(frozen=True)
class Label:
    """A name, cut into the time that it gives and the rest. 0 is a year or month not given."""

    rest: str
    year: int = 0
    month: int = 0
    span: range = range(0)  # its years: `1991-2020` has a span, but no `year`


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
        """Its labels, the nearest first. A folder counts as `2024`, but not as `Project 2024`."""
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
        if month > 12:  # 2019-20
            year, month, span = 0, 0, range(year, year + 2)
    if year > datetime.date.today().year:
        return Label(name)
    if found:
        rest = f"{name[: found.start()]} {name[found.end() :]}".strip(" _")
        if label := re.search(rf"(?<![^\W_])(?:{_YEAR_WORD}|de)\W*$", plain_in_place(rest)):
            rest = rest[: label.start()]
    if not month:
        month, rest = _cut_month(rest)
    if not found and not month:
        return Label(name)
    if year:
        span = range(year, year + 1)
    return Label(" ".join(rest.split()).strip(" _-.,()"), year, month, span)


def _cut_month(name: str) -> tuple[int, str]:
    """The first month that is named in a name, or 0, and the name without it."""
    could_be_numeral = name.isascii() and len(squashed(name)) < 3
    if not could_be_numeral and (month := month_named(name)):
        return month, ""
    for word in re.finditer(r"[^\W\d_]{3,}", name):
        if is_month_among_words(word[0]) and (month := month_named(word[0])):
            return month, name[: word.start()] + name[word.end() :]
    return 0, name


def time_in(title: Iterable[list[str]]) -> Label:
    """The time that a title gives as `Year: 2019`, or on a line of its own."""
    lines = [plain(" ".join(filter(None, row))[:500]) for row in title]
    texts = [*lines, *(text for line in lines for text in re.findall(_SAID, line))]
    labels = [label for label in map(label_of, texts) if not label.rest]
    years = {label.year for label in labels if label.year}
    months = {label.month for label in labels if label.month}
    year = years.pop() if len(years) == 1 else 0
    month = months.pop() if len(months) == 1 else 0
    return Label("", year, month, range(year, year + 1) if year else range(0))


def states_units(title: Sequence[Row]) -> bool:
    """Whether a title names a unit of temperature, speed or radiation."""
    return any(_units_in(_text(title), units) for units in _UNMISTAKABLE)


def with_units_from(
    title: Sequence[Row], columns: Mapping[str, Column], lexicon: Lexicon
) -> dict[str, Column]:
    """The columns, with the title's unit for each that neither header nor option gave one."""
    result = dict(columns)
    if not (text := _text(title)):
        return result
    clauses = re.split(r"[;,\n]|\. | and |\bunits?:|\bnotes?:", text)
    named = [lexicon.match_alias(clause.strip(" .*#")) for clause in clauses if len(clause) < 80]
    stated = [(clause.variable, clause.unit) for clause in named if clause and clause.unit]
    for name, column in columns.items():
        variable = column.variable
        if column.unit or column.note or variable.kind != "number":
            continue
        units = {unit for other, unit in stated if other is variable}
        if not units and variable.units in _UNMISTAKABLE:
            units = {unit for other, unit in stated if other.units == variable.units}
            units |= _units_in(text, variable.units)
        if len(units) == 1:
            result[name] = replace(column, unit=units.pop(), rival_units=())
        else:
            result[name] = replace(column, rival_units=tuple(sorted(unit.name for unit in units)))
    return result


def wind_height_in(title: Sequence[Row]) -> float | None:
    """The height in `Wind in km/h at 10 m`."""
    text = _text(title)
    if not text or not (found := re.search(_WIND_HEIGHT, text)):
        return None
    if _BROUGHT_TO_2M.match(text, found.end()):
        return 2.0
    return float(found[1]) * (FOOT if found[2] else 1)


def _units_in(text: str, units: tuple[Unit, ...]) -> set[Unit]:
    return set(filter(None, (find_unit(spelling, units) for spelling in _UNIT.findall(text))))


def _text(title: Sequence[Row]) -> str:
    lines = ("; ".join(filter(None, row))[:500] for row in title)
    return plain(_MESSRS.sub("", "\n".join(filter(None, lines))))
