"""Planting and harvest dates as people type them: `15 Nov`, `mid-November`, `15/11`, `1-20 Nov`."""

import calendar
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from etmap.crops.decades import YEAR, date_label, day_of_year
from etmap.errors import InputError
from etmap.messages import option
from etmap.physics.calendar import MONTH_NAMES
from etmap.tables.spelling import month_named
from etmap.tables.timing.dates import DateOrderError, parse_dates, split_clock

_PARTS_OF_MONTH = {"early": 5, "start": 1, "beginning": 1, "mid": 15, "middle": 15, "late": 25}
_PARTS_OF_MONTH |= {"end": 28}
_ORDERS = ("dmy", "mdy")
_FILLERS = frozenset({"st", "nd", "rd", "th", "er", "of", "de", "the"})
_BETWEEN_DATES = re.compile(r"[-–—]|\bto\b|(?<=[a-z])/(?=[a-z])")
_LONGEST_RANGE = YEAR // 2  # a longer one is likelier to be written backwards
_SPLIT_DATES = {
    "planting": ("planting_day", "planting_month"),
    "harvest": ("harvest_day", "harvest_month"),
}
_ALL_YEAR = re.compile(r"perenn\w*|permanent|evergreen|(all|whole).(the.)?year|year.round")


@dataclass(frozen=True)
class _Date:
    day: int  # of the year, from 0
    year: int = 0
    days: int = 1  # of a range, which starts on `day`

    @property
    def middle(self) -> int:
        """The day that stands for a range."""
        return self.day + (self.days - 1) // 2


def says_all_year(text: str) -> bool:
    """Whether a cell for a date says that the crop is always there, as `perennial` does."""
    return bool(_ALL_YEAR.fullmatch(text.lower()))


def is_date(text: str) -> bool:
    """Whether a cell is a date, in either order of day and month."""
    return bool(_readings(text))


def with_whole_dates(rows: Mapping[int, Mapping[str, str]]) -> dict[int, dict[str, str]]:
    """The rows with each date in one cell, where it was in two or was a day of the year."""
    joined = {line: dict(row) for line, row in rows.items()}
    for row in joined.values():
        for column, (day_column, month_column) in _SPLIT_DATES.items():
            if column in row:
                continue
            day, month = row.pop(day_column, ""), row.pop(month_column, "")
            if month.isdecimal() and 1 <= int(month) <= 12:
                month = MONTH_NAMES[int(month) - 1]
            if day or month:
                row[column] = day if is_date(day) else f"{day} {month}".strip()
    numbers = [
        (row, column, int(row[column]))
        for row in joined.values()
        for column in _SPLIT_DATES
        if re.fullmatch(r"[1-9]\d{0,2}", row.get(column, "")) and int(row[column]) <= YEAR
    ]
    if any(number > 31 for *_, number in numbers):  # smaller ones alone may be months or their days
        for row, column, number in numbers:
            row[column] = date_label(number - 1)
    return joined


def unread_dates(row: Mapping[str, str]) -> list[str]:
    """The columns of a row that should hold a date, and do not."""
    filled = [column for column in ("planting", "harvest") if column in row]
    return [column for column in filled if not (is_date(row[column]) or says_all_year(row[column]))]


def read_days(
    rows: Mapping[int, Mapping[str, str]], place: Callable[[int], str], date_order: str | None
) -> tuple[dict[int, range], dict[int, int]]:
    """For the lines that give them: the planting days of the year, and the days until harvest."""
    texts = {
        (line, column): row[column]
        for line, row in rows.items()
        for column in ("planting", "harvest")
        if column in row and not says_all_year(row[column])
    }
    readings = {cell: _readings(text) for cell, text in texts.items()}
    _refuse_half_converted(texts, place)
    orders = set(_ORDERS)
    for (line, column), found in readings.items():
        orders &= found.keys()
        if not orders:
            raise InputError(
                f"{place(line)}: {column} {texts[line, column]!r} is not in the same order as "
                "the dates above. Write it as 15 Nov."
            )
    if date_order in orders:
        orders = {date_order}
    for (line, column), found in readings.items():
        days = {found[order].day for order in orders}
        if len(days) > 1:
            raise InputError(
                f"{place(line)}: {column} {texts[line, column]!r} could be "
                f"{' or '.join(map(date_label, sorted(days)))}. Write the month's name, or add "
                f"{option('date_order', 'dmy')} or {option('date_order', 'mdy')}."
            )
    dates = {cell: found[min(orders)] for cell, found in readings.items()}
    planting = {line: date for (line, column), date in dates.items() if column == "planting"}
    lengths = {
        line: _season_length(planting[line], date)
        for (line, column), date in dates.items()
        if column == "harvest" and line in planting
    }
    return {line: range(date.day, date.day + date.days) for line, date in planting.items()}, lengths


def _refuse_half_converted(
    texts: Mapping[tuple[int, str], str], place: Callable[[int], str]
) -> None:
    """A spreadsheet set to the other order leaves `15/11` as text, and makes `01/11` 11 January."""
    typed = [text for text in texts.values() if re.fullmatch(r"\d\d?[/.-]\d\d?([/.-]\d+)?", text)]
    if not typed:
        return
    for (line, column), text in texts.items():
        date = re.match(r"\d{4}-(\d\d)-(0\d|1[0-2])", text)
        if date and date[1] != date[2]:
            raise InputError(
                f"{place(line)}: {column} is the date {date[0]}, while {typed[0]!r} stayed text, "
                "as when a spreadsheet swaps day and month. Write dates as 15 Nov."
            )


def _season_length(planting: _Date, harvest: _Date) -> int:
    """The days from planting to harvest, both counted. Only years can show more than a year."""
    days = harvest.middle - planting.middle
    if planting.year and harvest.year:
        dated = days + YEAR * (harvest.year - planting.year)
        # A spreadsheet gives a date typed without a year the present one, even after New Year.
        if dated > 0:
            return dated + 1
    days_until_harvest = days % YEAR or YEAR
    return min(days_until_harvest + 1, YEAR)


def _readings(text: str) -> dict[str, _Date]:
    """The date, or the range of dates, in each order of day and month in which the text is one."""
    if days := re.fullmatch(r"(\d\d?) *(?:-|–|to) *(\d\d?)( +[a-z].*)", text.lower()):  # 1-15 Nov
        return _range(days[1] + days[3], days[2] + days[3])
    if days := re.fullmatch(r"([a-z]+\.? +)(\d\d?) *(?:-|–|to) *(\d\d?)", text.lower()):
        return _range(days[1] + days[2], days[1] + days[3])
    if single := _single_date(text):
        return single
    for mark in _BETWEEN_DATES.finditer(text.lower()):
        if found := _range(text[: mark.start()].strip(), text[mark.end() :].strip()):
            return found
    return {}


def _range(first: str, last: str) -> dict[str, _Date]:
    """From one date to another. A month that is named alone counts whole."""
    starts, ends = _single_date(first, usual_day=1), _single_date(last, usual_day=31)
    ranges = {
        order: replace(start, days=(ends[order].day - start.day) % YEAR + 1)
        for order, start in starts.items()
        if order in ends
    }
    return {order: dates for order, dates in ranges.items() if dates.days <= _LONGEST_RANGE}


def _single_date(text: str, usual_day: int = 15) -> dict[str, _Date]:
    if not text:
        return {}
    text = split_clock(text)[0]
    tokens = [token for token in re.findall(r"\d+|[a-z]+", text) if token not in _FILLERS]
    numbers = [int(token) for token in tokens if token.isdigit()]
    names = [token for token in tokens if not token.isdigit()]
    months = [month for name in names if (month := month_named(name))]
    parts = [_PARTS_OF_MONTH[name] for name in names if name in _PARTS_OF_MONTH]
    found: dict[str, tuple[int, int, int] | None]
    if len(months) == 1 and len(names) == 1 + len(parts) and len(parts + numbers) <= 1:
        usual_day = min(usual_day, calendar.monthrange(2000, months[0])[1])
        day = next((number for number in parts + numbers if number < 1000), usual_day)
        found = dict.fromkeys(_ORDERS, (0, months[0], day))
    elif len(numbers) == 2 and not names and not re.fullmatch(r"\d+\.1", text):
        # The exception is a spreadsheet's number 15.1, which may have been typed as 15.10.
        found = {"dmy": (0, numbers[1], numbers[0]), "mdy": (0, numbers[0], numbers[1])}
    else:
        try:
            found = {order: parse_dates([text], order, from_sheet=True)[0][0] for order in _ORDERS}
        except DateOrderError:
            found = {}
    return {
        order: _Date(day_of_year(date[1], date[2]), date[0])
        for order, date in found.items()
        if date and 1 <= date[1] <= 12 and 1 <= date[2] <= calendar.monthrange(2000, date[1])[1]
    }
