"""The climatological summaries of a month or a year that WeatherLink writes in NOAA's style."""

import re
from dataclasses import replace

from etmap.errors import InputError
from etmap.tables.cells import Cells
from etmap.tables.files import InputFile, NoRecordsError, Text
from etmap.tables.formats.delimited import read_delimited
from etmap.tables.headers import Lexicon

# By how the last line of its header starts, the columns of each table that are used.
_TABLES = {
    "DAY TEMP HIGH TIME LOW TIME DAYS DAYS RAIN SPEED": {
        "day": 0, "tmax": 2, "tmin": 4, "rain": 8, "wind": 9,
    },
    "YR MO MAX MIN MEAN": {"year": 0, "month": 1, "tmax": 2, "tmin": 3},
    "YR MO TOTAL": {"year": 0, "month": 1, "rain": 2},
    "YR MO AVG": {"year": 0, "month": 1, "wind": 2},
}  # fmt: skip
_UNIT_AFTER = {
    "tmax": "TEMPERATURE",
    "tmin": "TEMPERATURE",
    "rain": "RAIN|PRECIPITATION",
    "wind": "WIND SPEED",
}
_TIME = ("year", "month", "day")


def is_summary_report(start: str) -> bool:
    """Whether a text starts as such a summary does."""
    return "CLIMATOLOGICAL SUMMARY" in start and any(map(_columns_under, start.split("\n")))


def read_summary_report(file: InputFile, text: Text, lexicon: Lexicon) -> Cells:
    """Its tables side by side. Each record keeps the number of its first line."""
    whole = text.open().read()
    lines = whole.split("\n")
    records = _records(lines, file.label)
    if not records:
        raise NoRecordsError(f"{file.label}: has a header but no records under it.")
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    rows = [[_header(name, whole) for name in names]]
    rows += [[record.get(name, "") for name in names] for record in records.values()]
    cells = read_delimited(file, Text("\n".join(map("\t".join, rows)).encode(), "utf-8"), lexicon)
    site = [line.replace("NAME:", "Station:") for line in lines if re.match("NAME:|ELEV:", line)]
    title = [re.split(" +(?=[A-Z]+:)", line) for line in site]
    if month := re.search(r"MONTHLY CLIMATOLOGICAL SUMMARY for (.+)", whole):
        title.append([month[1].strip()])
    return replace(
        cells,
        body=cells.body.set_axis(list(records)),
        preamble=title,
        layout="climatological summary",
        meanings={"wind": "wind"},
        no_default_units=True,
    )


def _columns_under(line: str) -> dict[str, int]:
    header = " ".join(line.split())
    return next((columns for start, columns in _TABLES.items() if header.startswith(start)), {})


def _records(lines: list[str], label: str) -> dict[int, dict[str, str]]:
    """The values of each day or month, by the number of the line that first has it."""
    records: dict[int, dict[str, str]] = {}
    first_lines: dict[tuple[str, ...], int] = {}
    columns: dict[str, int] = {}
    width = rules = 0
    for number, line in enumerate(lines, 1):
        words = line.split()
        if headed := _columns_under(line):
            columns, width, rules = headed, len(words), 0
        elif line.lstrip().startswith("-----"):
            rules += 1  # records stand between two rules, and their totals under the second
        elif rules == 1 and columns and words:
            time = tuple(words[: len(columns.keys() & _TIME)])
            if len(words) == len(time):  # still to come, or not recorded
                continue
            if len(words) < width:
                raise InputError(
                    f"{label}, line {number}: has fewer values than the header's {width}. "
                    "Write NA in each gap."
                )
            record = records.setdefault(first_lines.setdefault(time, number), {})
            record.update({name: words[at] for name, at in columns.items()})
    return records


def _header(name: str, whole: str) -> str:
    """A column's name, with the unit that a title gives it."""
    if name in _TIME:
        return name
    unit = re.search(rf"(?:{_UNIT_AFTER[name]}) +\(([^)\n]+)\)", whole)
    return f"{name} ({unit[1]})" if unit else name
