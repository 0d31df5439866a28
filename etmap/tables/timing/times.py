"""The time of each row, from whichever of the calendar's columns a table has."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import InputError, Question
from etmap.messages import option
from etmap.physics.calendar import days_in_month
from etmap.physics.other_calendars import COMMON_YEARS, is_year_of, to_gregorian
from etmap.tables.cells import Cells, cell_text, distinct, where_text
from etmap.tables.headers import BY_SERVICE, Lexicon
from etmap.tables.names import Column
from etmap.tables.spelling import PERIOD, month_named
from etmap.tables.timing.dates import (
    YEARS,
    DateOrderError,
    are_days_in_a_row,
    full_year,
    is_packed_date,
    parse_dates,
    split_clock,
    western_digits,
    words_in,
)
from etmap.tables.timing.month_names import months_among, months_of_calendar
from etmap.variables import DATE, DAY, TIMING

_WRONG = -1  # a cell that is filled, but not with what its column should hold
_DATE_SHAPE = re.compile(
    r"(?<![^\W_])\d{5}|\d[-/. ]+\w+[-/. ]+\d|\d{4}[-/. ]\w|\w[-/. ]\d{4}|[a-z][-/ ]\d\d"
)
_IN_UTC = re.compile(r"(?:z|utc|gmt|\+00(?::?00)?)$", re.IGNORECASE)
_SOLAR_HIJRI_YEAR = re.compile(r"^1[34]\d\d(?:\D|$|[01]\d[0-3]\d$)|[-/.]1[34]\d\d$")
# Headers that say how the dates under them are written, or nothing: `PKT`, `GMT+5`, `Year-DOY`.
_OVER_DATES = re.compile(
    r"|Unnamed.*|[A-Z]{1,4}T|MSK|WI(?:B|TA)|(?:UTC|GMT)? ?[-+]\d\d?(?::?\d\d)?|UTC"
    r"|(?:Africa|America|Asia|Australia|Europe|Pacific)/\w+"
    r"|(?i:y(?:ea)?r\W?doy|(?:unix|epoch)[\w ()]*)"
)
# Unix times from 1973 to 2100, in seconds. In milliseconds they are a thousand times as much.
_UNIX_SECONDS = (1e8, 4.1e9)
_ONE_DAY = np.timedelta64(1, "D")
_Numbers = NDArray[np.int16]


class UnclearDatesError(Question):
    """A table's dates can be read in more than one way. Other files may yet show which."""


@dataclass(frozen=True)
class Times:
    """Year, month and day of each row, with 0 for what it does not say."""

    year: _Numbers
    month: _Numbers
    day: _Numbers
    seconds: NDArray[Any] | None = None
    in_utc: bool = False
    past_end: NDArray[np.bool_] | None = None  # `past_month_end`, as another calendar has it
    calendar: str = ""  # another one; its months stand under the month in which they begin

    @property
    def past_month_end(self) -> NDArray[np.bool_]:
        """The rows of a day that their month lacks, such as 30 February."""
        if self.past_end is not None:
            return self.past_end
        is_month = (self.year > 0) & (self.month >= 1) & (self.month <= 12)
        return np.asarray(is_month & (self.day > 28) & (self.day <= 31) & ~self.valid)

    @property
    def valid(self) -> NDArray[np.bool_]:
        """The rows that name a month, a month of a year, or a day that exists."""
        valid: NDArray[np.bool_] = (
            (self.month >= 1) & (self.month <= 12) & (self.year >= 0) & (self.day >= 0)
        )
        late = np.flatnonzero(valid & (self.day > 28))
        valid[late] = self.day[late] <= days_in_month(self.month[late], self.year[late])
        valid &= (self.day == 0) | (self.year > 0)
        return valid

    def dates(self) -> NDArray[np.datetime64]:
        """Each row's day and time of day, or NaT."""
        dates = dates_from(self.year, self.month, self.day)
        return dates if self.seconds is None else dates + self.seconds.astype("timedelta64[s]")


def times_of(stamps: NDArray[np.datetime64], *, in_utc: bool = False) -> Times:
    """The parts of time stamps, with 0 for NaT."""
    known = ~np.isnat(stamps)
    stamps = np.where(known, stamps, np.datetime64(0, "s"))
    days = stamps.astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    count = months.astype(np.int64)
    parts = (count // 12 + 1970, count % 12 + 1, (days - months).astype(np.int64) + 1)
    year, month, day = ((part * known).astype(np.int16) for part in parts)
    return Times(year, month, day, (stamps - days) // np.timedelta64(1, "s"), in_utc)


def dates_from(year: _Numbers, month: _Numbers, day: _Numbers) -> NDArray[np.datetime64]:
    """Dates from their parts, and NaT where the day is 0."""
    months = ((year.astype(np.int32) - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = (months + (day - 1) * _ONE_DAY).astype("datetime64[us]")
    dates[day <= 0] = np.datetime64("NaT", "us")
    return np.asarray(dates)


def time_columns(cells: Cells, columns: Mapping[str, Column]) -> dict[str, Column]:
    """The calendar's columns, by what they hold.

    Dates also go under `time`, `day`, `month`, a time zone or no header at all, and `date` beside
    `month` may be the day of the month.
    """
    found = {name: column for name, column in columns.items() if name in TIMING}
    if "date" in found:
        if "month" in found and not holds_dates(cells, found["date"].position):
            found.setdefault("day", replace(found.pop("date"), variable=DAY))
        return found
    for name in ("time", "day", "month"):
        if name in found and holds_dates(cells, found[name].position):
            found["date"] = replace(found.pop(name), variable=DATE)
            return found
    taken = {column.position for column in columns.values()}
    has_calendar = bool(found.keys() & {"month", "doy"})
    for position, header in enumerate(cells.headers[:1] if has_calendar else cells.headers):
        may_be_dates = position not in taken and _OVER_DATES.fullmatch(header)
        if may_be_dates and holds_dates(cells, position):
            return found | {"date": Column(header, DATE, rank=0, position=position)}
    return found


def read_times(cells: Cells, columns: Mapping[str, Column], lexicon: Lexicon) -> Times | None:
    """The rows' times, or None if no column holds any."""
    found = {name: cells.body[column.position] for name, column in columns.items()}
    if {"date", "time"} <= found.keys():
        found["date"] = _dates_filled_down(found["date"], found["time"])
    if times := _in_other_calendar(cells, found, lexicon):
        return times
    if "month" in found:
        # Only normals are still to be carried from another calendar.
        calendar = None if "year" in found else lexicon.options.calendar
        found["month"] = _numbered_months(cells, found["month"], calendar)
    if "date" in found:
        order, shown = _order_in(columns["date"].note), lexicon.date_orders[tuple(cells.headers)]
        if columns["date"].rank == BY_SERVICE and order and order != "yyddd":
            # A spreadsheet may have saved the file in another order since, which the dates show.
            shown, order = {order}, None
        if not pd.api.types.is_datetime64_any_dtype(found["date"]):
            lexicon.note_used("date_order")
        order = lexicon.options.date_order or order
        times = _from_dates(cells, found["date"], order, shown, has_clock="time" in found)
    if times is None or not times.year.all():
        times = _coalesced(times, _from_parts(cells, found))
    if times is None:
        if "doy" in found:
            raise _no_year_error(cells)
        return None
    yearless = (times.year == 0) & (times.month > 0)
    if "date" in found and yearless.any():
        if "year" in found:
            years = _years_filled_down(_mapped(found["year"], _year), times.month, times.day)
            times = replace(times, year=np.where(yearless, years, times.year))
        elif times.day[yearless].any():
            raise _no_year_error(cells)
    return times


def _dates_filled_down(dates: pd.Series, clocks: pd.Series) -> pd.Series:
    """A date that is typed once stands for the times of day under it."""
    is_blank = dates.isna().to_numpy()
    if not pd.api.types.is_datetime64_any_dtype(dates):
        is_blank = ~where_text(dates, bool)
    if 2 * is_blank.sum() < len(dates):
        return dates
    rows = np.arange(len(dates))
    last_dated = np.maximum.accumulate(np.where(is_blank, 0, rows))
    is_timed = where_text(clocks, lambda text: text[:1].isdigit())
    return dates.iloc[np.where(is_timed, last_dated, rows)].set_axis(dates.index)


def _in_other_calendar(
    cells: Cells, found: Mapping[str, pd.Series], lexicon: Lexicon
) -> Times | None:
    """The Gregorian times of rows that are dated in the calendar that `--calendar` names."""
    calendar = lexicon.options.calendar
    if cells.meanings:  # a known service's dates are Gregorian
        return None
    if "date" in found and not pd.api.types.is_datetime64_any_dtype(found["date"]):
        parts = [found["date"]]
    elif "date" not in found and {"year", "month"} <= found.keys():
        parts = [found[name] for name in ("year", "month", "day") if name in found]
    else:
        return None
    if calendar is None:
        first = [split_clock(cell_text(cell))[0] for cell in parts[0].iloc[:20]]
        _refuse_solar_hijri(cells, first)
        named = [date for date in first if len(re.findall(r"\d+", date)) < 3]
        _refuse_other_months(cells, words_in(" ".join(named)))
        return None
    codes, texts = pd.factorize(
        np.array([" ".join(map(cell_text, row)) for row in zip(*parts, strict=True)], dtype=object)
    )
    stamps = np.full(len(texts), np.datetime64("NaT", "s"))
    past_end, is_month, is_first = np.zeros((3, len(texts)), dtype=bool)
    for at, text in enumerate(texts):
        date, seconds = split_clock(text)
        numbers = _year_month_day(date, lexicon.options.date_order)
        if len(numbers) < 3 and (words := words_in(date)):
            months = list(months_of_calendar(words, calendar).values())
            if numbers and len(months) == 1:
                numbers = [max(numbers), months[0], *sorted(numbers)[:-1]]
            elif len(numbers) == 2:
                raise InputError(f"{cells.first_place(codes == at)}: write the month as a number.")
        if len(numbers) == 2 and is_year_of(calendar, numbers[0]):
            is_month[at] = True
            # Ethiopia's thirteenth month has five or six days, and is no month of a series.
            numbers = [*numbers, 1] if numbers[1] <= 12 else []
        if len(numbers) == 3 and (day := to_gregorian(calendar, *numbers)):
            stamps[at] = np.datetime64(day, "s") + np.timedelta64(int(seconds), "s")
            is_first[at] = numbers[2] == 1 and not seconds
        elif len(numbers) == 3 and numbers[2] <= 31:
            past_end[at] = bool(to_gregorian(calendar, numbers[0], numbers[1], 1))
    if np.isnat(stamps).all():
        return None
    lexicon.note_used("calendar")
    if "date" in found:
        lexicon.note_used("date_order")
    if is_first.sum() == np.count_nonzero(~np.isnat(stamps)) > 2:  # each stands for its month
        is_month = is_first
    times = replace(times_of(stamps[codes]), past_end=past_end[codes])
    if not is_month.any():
        return times
    return replace(times, day=np.where(is_month[codes], 0, times.day), calendar=calendar)


def _year_month_day(text: str, order: str | None) -> list[int]:
    """A date's numbers, from the year down. A year at the end follows the day and the month."""
    if packed := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        return [int(part) for part in packed.groups()]
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if not numbers or numbers[0] > 31:
        return numbers
    if order == "mdy":
        return [numbers[-1], *numbers[:-1]]
    return numbers[::-1]


def _numbered_months(cells: Cells, column: pd.Series, calendar: str | None) -> pd.Series:
    """A column of months, with numbers for their names."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    codes, written = distinct(column)
    texts = [cell_text(cell) for cell in written]
    months = months_among(texts)
    if calendar:
        months = max(months_of_calendar(texts, calendar), months, key=len)
    else:
        _refuse_other_months(cells, texts)
    numbered = np.array([str(months.get(text, text)) for text in texts], dtype=object)
    return pd.Series(numbered[codes], index=column.index)


def _refuse_other_months(cells: Cells, words: list[str]) -> None:
    """Ask about names such as Farvardin or Meskerem."""
    if any(map(month_named, words)):
        return
    unknown = {word for word in words if word[:1].isalpha()}
    for calendar in COMMON_YEARS:
        # Few consonants tell these names, so a short word alone may match by chance.
        named = months_of_calendar(unknown, calendar)
        if 2 * len(named) > len(unknown) and len(name := max(sorted(named), key=len)) > 4:
            raise Question(
                f"{cells.name}: {name!r} is no Gregorian month.",
                f"If the dates are in its calendar, add {option('calendar', calendar)}.",
                [{"calendar": calendar}],
            )


def _refuse_solar_hijri(cells: Cells, texts: list[str]) -> None:
    """Ask about years such as 1395, which no Gregorian record has."""
    dated = [text for text in texts if _SOLAR_HIJRI_YEAR.search(text)]
    if 2 * len(dated) > len(texts):
        raise Question(
            f"{cells.name}: {dated[0]!r} is no Gregorian date.",
            f"If it is in the Solar Hijri calendar, add {option('calendar', 'solar-hijri')}.",
            [{"calendar": "solar-hijri"}],
        )


def holds_dates(cells: Cells, position: int) -> bool:
    """Whether a column holds dates, whatever heads it."""
    if pd.api.types.is_datetime64_any_dtype(column := cells.body[position]):
        return True
    texts = [cell_text(cell) for cell in distinct(column.iloc[:2000])[1][:50]]
    dates = [split_clock(text)[0] for text in texts if text]
    return 2 * sum(bool(_DATE_SHAPE.search(date)) for date in dates) > len(dates)


def holds_times_of_day(cells: Cells, position: int) -> bool:
    """Whether a column holds times such as `14:30`, `2:30p` or `2 PM`, whatever heads it."""
    texts = [cell_text(cell) for cell in distinct(cells.body[position].iloc[:2000])[1][:50]]
    clock = re.compile(r"\d\d?(?:[:h]\d\d[\w :.]*| ?[ap]\.? ?m\.?)", re.IGNORECASE)
    are_times = [bool(clock.fullmatch(text)) for text in texts if text]
    return 2 * sum(are_times) > len(are_times)


def _order_in(note: str) -> str | None:
    """The order that a header such as `Date (dd/mm/yyyy)` spells out."""
    letters = note.lower().translate(str.maketrans("aj", "yd"))  # año or année, and jour
    order = "".join(dict.fromkeys(re.findall("[dmy]", letters)))
    if re.fullmatch("yy+ddd", letters):
        return "yyddd"
    if re.fullmatch(r"[dmy\W]+", letters) and order in ("dmy", "mdy", "ymd"):
        return order
    return None


def _from_dates(
    cells: Cells, column: pd.Series, order: str | None, shown: set[str], *, has_clock: bool
) -> Times:
    if pd.api.types.is_datetime64_any_dtype(column):
        index = pd.DatetimeIndex(column)
        return times_of(index.tz_localize(None).to_numpy(), in_utc=str(index.tz) == "UTC")
    codes, distinct_cells = distinct(column)
    in_file_order = pd.unique(codes)
    texts = [cell_text(distinct_cells[code]) for code in in_file_order]
    if (stamps := _unix_times(texts)) is not None:
        by_code = np.full(len(distinct_cells), np.datetime64("NaT", "s"))
        by_code[in_file_order] = stamps
        return times_of(by_code[codes], in_utc=True)
    try:
        days, clocks = parse_dates(texts, order, from_sheet=bool(cells.origin.sheet), shown=shown)
    except DateOrderError as error:
        cell, cause, orders = error.args
        index = next(index for index, text in enumerate(texts) if split_clock(text)[0] == cell)
        place = cells.first_place(codes == in_file_order[index])
        message = f"{place}: the date {texts[index]} {cause}."
        if orders:
            remedy = " or ".join(option("date_order", order) for order in orders)
            message += f" Write dates as 2020-04-03, or add {remedy}."
        if has_clock or len({split_clock(text)[1] for text in texts}) > 1:
            # Readings through the day run on into the next day, and not into the next month.
            orders = sorted(orders, key=lambda order: not are_days_in_a_row(texts, order))
        raise UnclearDatesError(message, answers=[{"date_order": x} for x in orders]) from None
    table = np.zeros((3, len(distinct_cells)), dtype=np.int16)
    table[:, in_file_order] = np.array([day or (0, 0, 0) for day in days]).reshape(-1, 3).T
    clock = np.zeros(len(distinct_cells), dtype=np.int32)
    clock[in_file_order] = clocks
    in_utc = bool(texts and _IN_UTC.search(texts[0]))
    return Times(table[0][codes], table[1][codes], table[2][codes], clock[codes], in_utc)


def _unix_times(texts: list[str]) -> NDArray[np.datetime64] | None:
    """The times, if most texts count seconds or milliseconds since 1970."""
    ends = texts[:25] + texts[-25:]
    counts = [text for text in ends if re.fullmatch(r"\d{9,13}(?:\.\d+)?|1\.\d+[eE]\+?\d+", text)]
    if 2 * (len(counts) - sum(map(is_packed_date, counts))) <= len(ends) // 2:
        return None
    numbers = np.array(pd.to_numeric(np.array(texts, dtype=object), errors="coerce"), float)
    low, high = _UNIX_SECONDS
    for seconds in (numbers, numbers / 1000):
        if low <= np.nanquantile(seconds, 0.9) <= high:
            return np.where(np.abs(seconds) <= high, seconds.round(), np.nan).astype(
                "datetime64[s]"
            )
    return None


def _from_parts(cells: Cells, found: Mapping[str, pd.Series]) -> Times | None:
    nothing = np.zeros(len(cells.body), dtype=np.int16)
    year = _mapped(found["year"], _year) if "year" in found else nothing
    day_column = found.get("day")
    if "month" in found and (day_column is not None or "doy" not in found):
        month = _mapped(found["month"], _whole)
        day = nothing if day_column is None else _mapped(day_column, _whole)
        if day.any() and not year.any():
            raise _no_year_error(cells)
        if day_column is not None and day.any():
            day = np.where(day == 0, _WRONG, day)  # a month's summary among its days
        return Times(_years_filled_down(year, month, day), month, day)
    number_column = found.get("doy", day_column)
    if number_column is None or "year" not in found:
        return None
    number = _mapped(number_column, _whole)
    dates = (year - 1970).astype("datetime64[Y]") + (number - 1) * _ONE_DAY
    months = dates.astype("datetime64[M]")
    exists = (number > 0) & (year > 0) & (months.astype(int) // 12 + 1970 == year)
    month = np.where(exists, months.astype(int) % 12 + 1, _WRONG).astype(np.int16)
    return Times(year, month, ((dates - months).astype(int) + 1).astype(np.int16))


def _no_year_error(cells: Cells) -> Question:
    return Question(
        f"{cells.name}: has days but no year.",
        "Add a year column, or a line such as 'Year: 2020' above the header.",
    )


def _years_filled_down(year: _Numbers, month: _Numbers, day: _Numbers) -> _Numbers:
    """A year that is typed once stands for the rows under it, while their months run on."""
    if year.all() or not year.any():
        return year
    order = month.astype(int) * 32 + day
    starts = (year != 0) | np.r_[True, order[1:] <= order[:-1]]
    starts &= month > 0
    return year[np.maximum.accumulate(np.where(starts, np.arange(len(year)), 0))]


def _coalesced(dated: Times | None, parts: Times | None) -> Times | None:
    """Dates where rows have them, and otherwise year and month: a table may mix time steps."""
    if dated is None or parts is None:
        return dated or parts
    use = dated.month > 0
    return Times(
        np.where(use & (dated.year > 0), dated.year, parts.year),
        np.where(use, dated.month, parts.month),
        np.where(use, dated.day, parts.day),
        dated.seconds,
        dated.in_utc,
    )


def read_clock(cells: Cells, column: pd.Series) -> NDArray[np.timedelta64]:
    """A column of times of day, written as `14:30`, `2:30p`, `14h` or as numbers."""
    codes, distinct_cells = distinct(column)
    seconds = np.zeros(len(distinct_cells), dtype=np.int64)
    texts = [_IN_UTC.sub("", cell_text(cell)).strip().removesuffix("h") for cell in distinct_cells]
    numbers = {
        t: float(t.replace(",", ".")) for t in texts if re.fullmatch(r"\d{1,6}([.,]\d+)?", t)
    }
    from_numbers = dict(zip(numbers, _as_seconds(np.array([*numbers.values()])), strict=True))
    for code in pd.unique(codes):
        text = texts[code]
        if text in from_numbers:
            seconds[code] = from_numbers[text]
        elif ":" in text or re.search(r"(?i)\dh\d|^\d\d? ?[ap]\.? ?m\.?$", text):
            seconds[code] = split_clock(text)[1]
        elif re.search(r"\d", text):
            seconds[code] = -1
        if not 0 <= seconds[code] <= 86400:
            raise InputError(
                f"{cells.first_place(codes == code)}: {text!r} is no time of day. "
                "Write it as 14:30."
            )
    return np.asarray(np.take(seconds, codes).astype("timedelta64[s]"))


def _as_seconds(clocks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Times of day that are numbers. Together they show their form: among `1430`, `30` is 0:30."""
    latest, decimals = clocks.max(initial=0), np.round(clocks % 1 * 100)
    if latest >= 10_000 and 2 * (clocks >= 10_000).sum() >= len(clocks):  # 143000
        seconds = clocks // 10_000 * 3600 + clocks // 100 % 100 * 60 + clocks % 100
    elif latest >= 100:  # 1430
        seconds = clocks // 100 * 3600 + clocks % 100 * 60
    elif latest <= 1 and decimals.any():  # a share of the day, as a spreadsheet holds a time
        seconds = np.round(clocks * 1440) * 60
    elif decimals.max(initial=0) < 60 and (decimals % 25).any():  # 14.30
        seconds = clocks // 1 * 3600 + decimals * 60
    else:  # 14, 14.25, 14.5
        seconds = np.round(clocks * 60) * 60
    return np.asarray(seconds)


def _mapped(column: pd.Series, read: Callable[[str], int]) -> _Numbers:
    codes, cells = distinct(column)
    texts = (western_digits(cell_text(cell)).removeprefix("'") for cell in cells)
    numbers = np.array([read(text) if text else 0 for text in texts], dtype=np.int16)
    return np.asarray(numbers[codes])


def _whole(text: str) -> int:
    found = re.fullmatch(r"([0-9]{1,4})(?:[.,]0*)?", text)
    return int(found[1]) if found and int(found[1]) > 0 else _WRONG


def _year(text: str) -> int:
    if PERIOD.fullmatch(text):
        return 0  # 1991-2020 in place of a year marks normals
    found = re.fullmatch(r"([0-9]{1,2}|[0-9](?:[.,]?[0-9]{3}))(?:[.,]0*)?", text)
    year = full_year(re.sub("[.,]", "", found[1])) if found else _WRONG
    return year if year in YEARS else _WRONG
