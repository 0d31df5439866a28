"""Dates as people write them. The order of day and month is settled for a whole column."""

import calendar
import datetime
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from etmap.tables.spelling import is_summary, plain
from etmap.tables.timing.month_names import months_among

Day = tuple[int, int, int]  # year, month, day; 0 for what the cell does not say

YEARS = range(1700, 2301)
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_CLOCK = re.compile(
    r"(?<!\d)(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,:]\d+)?)?\s*(?:([ap])\.? ?(?:m\.?)?)?"
    r"\s*(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)?$"
)
_CLOCK_IN_PHRASE = re.compile(
    r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?![\d:])(?: ?([ap])\.? ?m\b\.?)?"
    r"(?: ?(?:utc|gmt)?[-+]\d\d:?\d\d)?"
)
# After a whole date, an hour needs no colon: `2021-06-14T09`, `14/06/2021 09.30`.
_HOUR_AFTER_DATE = re.compile(
    r"(\d+[-/.年]\w+[-/.月]\d+)(?:[t日] ?| +)"
    r"([01]?\d|2[0-4])(?:\.([0-5]\d)[\d.]*)?( ?[ap]m)?[hz时]?"
)
_WORD = re.compile(r"[^\d\s!-@\[-`{-~]+")  # unlike \w, it takes the vowel signs of Indic scripts
_WHOLE_HOUR = re.compile(r"(?<![\d:./-])(\d\d?)(?= ?[ap]\.? ?m\.?$)")
_LONE_DIGIT = re.compile(r"(?<=\d:)\d(?=:\d\d?$)|(?<=:\d:)\d$|(?<=:\d\d:)\d$")  # in `10:5:0`
_YEAR_AND_DAY = re.compile(r"(\d{4})[-/_ ](\d{1,3})")
_WESTERN_DIGITS = {zero + digit: str(digit) for zero in (0x660, 0x6F0) for digit in range(10)}
_FILLERS = re.compile(r"(?<=\d)(?:st|nd|rd|th|er|t$)|\b(?:de|del|of|at)\b")
_WEEKDAY = re.compile(
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[a-z]+-feira|(?:lun|mar|mercre|jeu|vendre|same)di"
    r"|dimanche|lunes|martes|miercoles|jueves|viernes|sabado|domingo)"
)
_DAY_AND_MONTH = re.compile(r"(\d{0,2})\W*([a-z]+)\W*(\d{0,2})")
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
_POSITIONS = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}


class DateOrderError(ValueError):
    """A column of dates does not show how to read it."""

    def __init__(self, cell: str, cause: str, orders: Collection[str] = tuple(_POSITIONS)) -> None:
        super().__init__(cell, cause, orders)


@dataclass(frozen=True)
class _AnyOrder:
    """Three numbers that may be in any order."""

    parts: tuple[str, ...]

    def read(self, order: str) -> Day | None:
        year, month, day = (self.parts[position] for position in _POSITIONS[order])
        return _day(year, int(month), int(day)) if len(day) <= 2 and int(day) else None


def parse_dates(
    texts: list[str], order: str | None, *, from_sheet: bool = False, shown: set[str] | None = None
) -> tuple[list[Day | None], list[float]]:
    """The day (None if there is none) and the seconds into it, for texts in the file's order.

    `shown` holds the orders that files with the same header have shown, and gains this one's.
    """
    split = [split_clock(text) for text in texts]
    dates = dict.fromkeys(date for date, _ in split)
    words = [words_in(_without_fillers(date)) for date in dates if _WORD.search(date)]
    months = months_among(word for of_date in words for word in of_date)
    # Among plain dates, one with words is a footnote: `Printed 05/01/2020`.
    in_phrase = 2 * sum(not months.keys() >= set(of_date) for of_date in words) > len(dates)
    forms = {date: _parse(date, months, in_phrase=in_phrase) for date in dates}
    forms |= _five_digit_days(forms, order, from_sheet=from_sheet)
    forms |= _days_without_year(forms, months)
    forms |= _numbered_days([text for text, form in forms.items() if not form or len(text) < 8])
    unsettled = {text: form for text, form in forms.items() if isinstance(form, _AnyOrder)}
    if unsettled:
        _refuse_year_first_conversion(forms)
    if unsettled and order not in _POSITIONS:
        _refuse_half_converted(forms)
        order = _settle(unsettled, set() if shown is None else shown)
    days = {
        text: form.read(order or "") if isinstance(form, _AnyOrder) else form
        for text, form in forms.items()
    }
    return [days[date] for date, _ in split], [seconds for _, seconds in split]


def are_days_in_a_row(texts: list[str], order: str) -> bool:
    """Whether dates of three numbers, read in one order, each lie a day from the one before."""
    forms = (_parse(date, {}) for date in dict.fromkeys(split_clock(text)[0] for text in texts))
    if order not in _POSITIONS:
        return False
    days = [form.read(order) for form in forms if isinstance(form, _AnyOrder)]
    numbers = [datetime.date(*day).toordinal() for day in days if day]
    return len(numbers) == len(days) and all(abs(a - b) == 1 for a, b in pairwise(numbers))


def split_clock(text: str) -> tuple[str, float]:
    """A cell without its time of day, and that time in seconds. A time zone is dropped."""
    text = plain(western_digits(text)).strip().removeprefix("'")
    if text.endswith(("m", "m.")):
        text = _WHOLE_HOUR.sub(r"\1:00", text)
    if serial := re.fullmatch(r"(\d{5})[.,](\d+)", text):
        return serial[1], round(float(f"0.{serial[2]}") * 86400)
    if packed := re.fullmatch(r"([12]\d{7})t?([0-2]\d):?([0-5]\d)?(?:[0-5]\d)?", text):
        return packed[1], int(packed[2]) * 3600 + int(packed[3] or 0) * 60
    text = re.sub(r"^(\d{6,8})[.,]0+$", r"\1", text)
    if loose := _HOUR_AFTER_DATE.fullmatch(text):
        text = f"{loose[1]} {loose[2]}:{loose[3] or '00'}{loose[4] or ''}"
    found = None
    if ":" in text or "h" in text:
        text = _LONE_DIGIT.sub(r"0\g<0>", text)
        found = _CLOCK.search(text) or _CLOCK_IN_PHRASE.search(text)
    if not found:
        return text, 0
    hour = int(found[1])
    if found[4] == "a":
        hour = hour % 12
    elif found[4] == "p":
        hour = hour % 12 + 12
    date = f"{text[: found.start()]} {text[found.end() :]}".strip(" ,")
    return date, hour * 3600 + int(found[2]) * 60 + int(found[3] or 0)


def words_in(date: str) -> list[str]:
    """The words of a date, in any script."""
    return _WORD.findall(date)


def western_digits(text: str) -> str:
    """A text with 0 to 9 for its Persian or Arabic digits."""
    return text if text.isascii() else text.translate(_WESTERN_DIGITS)


def is_packed_date(text: str) -> bool:
    """Whether digits are a date and its hour, as 2019070113 is."""
    date = split_clock(text)[0]
    return len(date) == 8 and date.startswith(("19", "20")) and _parse(date, {}) is not None


def full_year(digits: str) -> int:
    """A year of two digits is the latest one that is not past next year."""
    if len(digits) > 2:
        return int(digits)
    next_year = datetime.date.today().year + 1
    return next_year - (next_year - int(digits)) % 100


def _parse(
    text: str, months: Mapping[str, int], *, in_phrase: bool = False
) -> Day | _AnyOrder | None:
    """A date's parts. With `in_phrase`, a weekday or other words may stand around a whole date."""
    if found := _ISO.fullmatch(text):
        return _day(found[1], int(found[2]), int(found[3])) if int(found[3]) else None
    numbers = re.findall("[0-9]+", text)
    words = words_in(_without_fillers(text)) if _WORD.search(text) else []
    named = [months[word] for word in words if word in months]
    # Other scripts put words for year, month and day among the numbers.
    has_other_words = any(word.isascii() and word not in months for word in words)
    is_whole_date = len(numbers) + len(named) == 3
    if has_other_words and not (in_phrase and is_whole_date and not is_summary(text)):
        return None
    if len(named) > 1 or any(len(number) > 8 for number in numbers):
        return None
    if named:
        return _with_named_month(numbers, named[0])
    if words and len(numbers) == 2 and not text.endswith(("月", "월")):
        return None  # a word may be its month, and `5 ... 2020` is then not May
    match [len(number) for number in numbers]:
        case [_]:
            return _from_one_number(numbers[0])
        case [4, 1 | 2]:
            return _day(numbers[0], int(numbers[1]), 0)
        case [1 | 2, 4]:
            return _day(numbers[1], int(numbers[0]), 0)
        case [4, 1 | 2, 1 | 2]:
            return _AnyOrder(tuple(numbers)).read("ymd")
        case [1 | 2, 1 | 2, 2 | 4]:
            return _AnyOrder(tuple(numbers))
    return None


def _without_fillers(date: str) -> str:
    return _FILLERS.sub(" ", _WEEKDAY.sub("", date))


def _five_digit_days(
    texts: Collection[str], order: str | None, *, from_sheet: bool
) -> dict[str, Day | None]:
    """`21152` is a spreadsheet's count of days, or day 152 of 2021."""
    numbers = [text for text in texts if len(text) == 5 and text.isdecimal()]
    by_year = {text: day_of_year(full_year(text[:2]), int(text[2:])) for text in numbers}
    if order == "yyddd":
        return by_year
    # In a workbook they are its count of days, unless all could be days of 2000 to 2029.
    could_be_by_year = all(by_year.values()) and min(numbers, default="") < "3"
    if order == "excel" or not numbers or (from_sheet and not could_be_by_year):
        days = (_SPREADSHEET_EPOCH + datetime.timedelta(days=int(text)) for text in numbers)
        return {text: (d.year, d.month, d.day) for text, d in zip(numbers, days, strict=True)}
    if 2 * len(numbers) < len(texts):
        return {}
    if all(by_year.values()):
        cause = "may be a year and its day, or a spreadsheet's count of days"
        raise DateOrderError(numbers[0], cause, ("yyddd", "excel"))
    raise DateOrderError(numbers[0], "may be a spreadsheet's count of days", ("excel",))


def _numbered_days(texts: list[str]) -> dict[str, Day | None]:
    """`2021-152` is day 152 of 2021. In its column, `2021-5` is a day too, and not May."""
    found = [match for match in map(_YEAR_AND_DAY.fullmatch, texts) if match]
    # One slip of the keys must not turn a column of months into days.
    are_past_months = [len(match[2]) == 3 or int(match[2]) > 12 for match in found]
    if 2 * sum(are_past_months) <= len(found) or all(len(match[2]) < 3 for match in found):
        return {}
    return {match[0]: day_of_year(int(match[1]), int(match[2])) for match in found}


def _days_without_year(texts: Collection[str], months: Mapping[str, int]) -> dict[str, Day]:
    """`05-Mar` is a day, and not March 2005, in a column where `06-Mar` comes next."""
    days: dict[str, Day] = {}
    for text in texts:
        found = _DAY_AND_MONTH.fullmatch(text)
        if found and (month := months.get(found[2])) and bool(found[1]) != bool(found[3]):
            days[text] = 0, month, int(found[1] or found[3])
    follow = sum(b == (0, a[1], a[2] + 1) for a, b in pairwise(days.values()))
    are_days = 2 * follow >= len(days) and all(1 <= day <= 31 for _, _, day in days.values())
    return days if are_days else {}


def _with_named_month(numbers: list[str], month: int) -> Day | None:
    match [len(number) for number in numbers]:
        case []:
            return 0, month, 0
        case [2 | 4]:  # Jan-20 is how spreadsheets show January 2020
            return _day(numbers[0], month, 0)
        case [4, 1 | 2]:
            return _day(numbers[0], month, int(numbers[1]))
        case [1 | 2, 2 | 4]:
            return _day(numbers[1], month, int(numbers[0]))
    return None


def _from_one_number(digits: str) -> Day | None:
    if len(digits) == 7:
        return day_of_year(int(digits[:4]), int(digits[4:]))
    if len(digits) in (6, 8):
        return _day(digits[:4], int(digits[4:6]), int(digits[6:] or 0))
    return None


def day_of_year(year: int, number: int) -> Day | None:
    """The day that has this number in its year."""
    if year not in YEARS or not 1 <= number <= 365 + calendar.isleap(year):
        return None
    day = datetime.date(year, 1, 1) + datetime.timedelta(days=number - 1)
    return year, day.month, day.day


def _day(year_digits: str, month: int, day: int) -> Day | None:
    year = full_year(year_digits)
    if year in YEARS and 1 <= month <= 12 and day <= calendar.monthrange(year, month)[1]:
        return year, month, day
    return None


def _settle(unsettled: dict[str, _AnyOrder], shown: set[str]) -> str:
    """The one order in which the dates exist, or in which they follow each other."""
    readings = {order: [form.read(order) for form in unsettled.values()] for order in _POSITIONS}
    regular = {order: _regularity(days) for order, days in readings.items()}
    best, second = sorted(regular, key=regular.__getitem__, reverse=True)[:2]
    # Up to twelve dates are as regular taken as days of a month as they are as months.
    too_close = regular[best] if len(unsettled) > 12 else 0.2
    if regular[best] >= 0.8 and regular[second] < too_close:
        orders = [best]
    else:
        lost = {order: days.count(None) for order, days in readings.items()}
        # A typing error in a long column must not decide for another order.
        most_lost = min(lost.values()) + len(unsettled) // 50
        orders = [order for order in lost if lost[order] <= most_lost]
    if len(shown) == 1 and shown <= set(orders):
        orders = list(shown)
    chosen = readings[orders[0]]
    for index, text in enumerate(unsettled):
        if len({readings[order][index] for order in orders}) > 1:
            cause = "could be in more than one order, and no other date shows which"
            raise DateOrderError(text, cause, orders)
        if chosen[index] is None and (readings["dmy"][index] or readings["mdy"][index]):
            raise DateOrderError(text, "is not in the same order as the other dates")
    if len(orders) == 1:
        shown.update(orders)
    return orders[0]


def _regularity(days: list[Day | None]) -> float:
    """The share of steps that go to the next day, or to the next month."""
    steps = [a is not None and b is not None and _are_neighbours(a, b) for a, b in pairwise(days)]
    return sum(steps) / len(steps) if len(steps) > 1 else 0.0


def _are_neighbours(one: Day, other: Day) -> bool:
    apart = abs((datetime.date(*one) - datetime.date(*other)).days)
    return apart == 1 or (28 <= apart <= 31 and (one[2] == other[2] or min(one[2], other[2]) > 27))


def _refuse_year_first_conversion(forms: dict[str, Day | _AnyOrder | None]) -> None:
    """A spreadsheet that expects the year first turns 04/01/19 into 2004-01-19, where it can."""
    settled = [form for form in forms.values() if isinstance(form, tuple)]
    texts = {text: form for text, form in forms.items() if isinstance(form, _AnyOrder)}
    if len(settled) < 2 or any(form.read("ymd") for form in texts.values()):
        return
    # A record may start or end in a year of which every date was converted.
    years = {int(form.parts[2]) + step for form in texts.values() for step in (-1, 0, 1)}
    are_days = len({form.parts[1] for form in texts.values()}) > 1
    if are_days and all(day in years and year % 100 <= 12 for year, _, day in settled):
        cause = (
            "stayed text among dates such as {}-{:02}-{:02}, as when a spreadsheet takes the month "
            "for the year on opening a file. Take the dates from the original"
        )
        raise DateOrderError(next(iter(texts)), cause.format(*settled[0]), ())


def _refuse_half_converted(forms: dict[str, Day | _AnyOrder | None]) -> None:
    """A spreadsheet set to the other order converts only days up to 12, and swaps those."""
    settled = [form for form in forms.values() if isinstance(form, tuple)]
    texts = {text: form for text, form in forms.items() if isinstance(form, _AnyOrder)}
    only_late = all(max(map(int, form.parts[:2])) > 12 for form in texts.values())
    if len(settled) > 1 and only_late and all(day <= 12 for _, _, day in settled):
        cause = (
            "stayed text while days up to 12 became dates, as when a spreadsheet swaps day and "
            "month on opening a file. Check the dates against the original"
        )
        raise DateOrderError(next(iter(texts)), cause)
