"""Tables that name their variables in cells, or run their times across: one a variable."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.errors import InputError, Question
from etmap.messages import option
from etmap.tables import limits
from etmap.tables.cells import Cells, cell_text, distinct, holds_numbers, label_text, where_text
from etmap.tables.files import NoRecordsError
from etmap.tables.header_row import day_columns, hour_columns, month_columns
from etmap.tables.headers import BY_OPTION, Lexicon
from etmap.tables.spelling import meaning, month_named, squashed, words
from etmap.tables.timing.times import holds_dates, read_times, time_columns
from etmap.tables.titles import label_of
from etmap.variables import MEASURED, TIMING

WIDE = "wide table"
_UNIT_HEADERS = frozenset({"unit", "units", "unidad", "unidades", "unite", "unidade"})
_VALUE_HEADERS = frozenset({"value", "values", "datavalue", "obs", "valor", "valeur"})
_MONTH_LAST = re.compile(
    r"(?P<name>.+?)(?:[ _.-]?(?P<number>\d\d?)|[ _.-](?P<month>[^\W\d_]+))(?P<unit> *[(\[].*)?"
)
_MONTH_FIRST = re.compile(r"(?P<month>[^\W\d_]{3,})[ _.-](?P<name>.+)")
_SPLIT_YEAR = re.compile(r"(\d{4}) ?[-–/] ?(?:\d\d)?(\d\d)")
_NUMBERING = re.compile(
    r"^(?:table|tabla|tableau|tabela|cuadro)\W*\d[\d.]*\W+|[\s,_]*\(?\d{4}(?:\W+\d{4})?\)?",
    re.IGNORECASE,
)
_NORMAL = frozenset({"normal", "normals", "normale", "normales", "normais"})
# A column's position and its month, day or hour, or 0 where rows have their own time.
_Across = dict[int, int]


class UnnamedVariableError(NoRecordsError, Question):
    """Nothing says what a wide table's values are, or of which day."""


def unstack(cells: Cells, lexicon: Lexicon) -> list[Cells]:
    """A long table for each variable of a wide one. A long table comes back alone."""
    if day_columns(cells.headers):
        return _days_across(cells, lexicon)
    if month_columns(cells.headers):
        cells = _with_days_named(cells, lexicon)
    columns = lexicon.matches(cells.headers)
    known = {at: column.variable.name for at, column in columns.items()}
    keys = [at for at, name in known.items() if name not in MEASURED]  # the station and the time
    is_by_day = not {"date", "day", "doy"}.isdisjoint(known.values())
    if len(keys) == len(known) and (hours := hour_columns(cells.headers)):
        if not is_by_day:
            raise _undated_hours(cells, hours)
        return _by_label(cells, [at for at in keys if known[at] != "time"], hours, lexicon)
    if months := month_columns(cells.headers):  # Jan, Feb, ...
        # A `Year` after December holds the year's mean or total.
        totals = [
            at
            for at in keys
            if known[at] == "year" and at >= max(months) and columns[at].rank != BY_OPTION
        ]
        keys = [at for at in keys if known[at] != "month" and at not in totals]
        cells = _filled_down(cells, {at: name for at, name in known.items() if name != "day"})
        groups = _under_two_headers(cells, months)
        return _by_group(cells, keys, groups, lexicon) or _by_label(cells, keys, months, lexicon)
    if (TIMING - {"year"}).isdisjoint(known.values()):  # tmax_1, tmax_2, ...
        return _by_group(cells, keys, _month_groups(cells.headers), lexicon) or [cells]
    values = [at for at, name in enumerate(cells.headers) if squashed(name) in _VALUE_HEADERS]
    if len(values) == 1 and MEASURED.isdisjoint(known.values()):  # date, variable, value
        return _by_label(cells, keys, {values[0]: 0}, lexicon)
    return [cells]


def variable_in(texts: Iterable[str], lexicon: Lexicon) -> str | None:
    """The first of some titles that names a variable, less its number and years."""
    labels = (_NUMBERING.sub("", text[:200]) for text in texts)
    return next((label for label in labels if _is_weather(label, lexicon)), None)


def group_labels(cells: Cells) -> list[str]:
    """The labels of any groups of columns that each hold the months of one variable."""
    if months := month_columns(cells.headers):
        return list(_under_two_headers(cells, months))
    return list(_month_groups(cells.headers))


def without_impossible_days(cells: Cells, lexicon: Lexicon) -> Cells:
    """A grid of days and months has a cell for 30 February, whatever is typed in it."""
    if cells.layout != WIDE or {"day", "date"}.isdisjoint(lexicon.positions(cells.headers)):
        return cells
    timing = time_columns(cells, lexicon.columns(cells.headers, cells.name, only=TIMING))
    times = read_times(cells, timing, lexicon)
    return replace(cells, body=cells.body[~times.past_month_end]) if times else cells


def _undated_hours(cells: Cells, hours: _Across) -> Question:
    """The question for hours with no day, which offers each column that looks like dates."""
    dated = [at for at in range(min(hours)) if holds_dates(cells, at)]
    return UnnamedVariableError(
        f"{cells.name}: has hours across, but no column that is known to give their day.",
        f"Add one, or say which it is with {option('column', {'date': 'HEADER'})}.",
        [{"column": {"date": cells.headers[at] or str(at + 1)}} for at in dated],
    )


def _days_across(cells: Cells, lexicon: Lexicon) -> list[Cells]:
    """A row for each month, with one run of 31 days or with a run for each variable."""
    runs: dict[str, _Across] = {}
    headers = list(cells.headers)
    while days := day_columns(headers):
        runs[headers[min(days)].rstrip("0123456789_-. ")] = days
        headers = ["" if at in days else header for at, header in enumerate(headers)]
    known = {at: column.variable.name for at, column in lexicon.matches(headers).items()}
    known = {at: name for at, name in known.items() if name not in {*MEASURED, "doy"}}
    if {"month", "date"}.isdisjoint(known.values()):
        # The corner over the months' names may be blank, or say `Day` of the row beside it.
        for at in range(min(map(min, runs.values()))):
            if where_text(cells.body[at], month_named).mean() > 0.5:
                cells, known[at] = _headed(cells, at, "month"), "month"
                break
    known = {at: name for at, name in known.items() if name != "day"}
    cells, keys = _with_year_and_month(_filled_down(cells, known), list(known), lexicon)
    if tables := _by_group(cells, keys, runs, lexicon):
        return tables
    # The other runs hold flags.
    named = [days for word, days in runs.items() if squashed(word) in _VALUE_HEADERS]
    numeric = [days for days in runs.values() if holds_numbers(cells.body[min(days)])]
    return _by_label(cells, keys, [*named, *numeric, *runs.values()][0], lexicon)


def _with_year_and_month(
    cells: Cells, keys: list[int], lexicon: Lexicon
) -> tuple[Cells, list[int]]:
    """Where a date such as 2001-01 stands for a row's month, its year and month take its place."""
    headers = [header if at in keys else "" for at, header in enumerate(cells.headers)]
    timing = time_columns(cells, lexicon.columns(headers, cells.name))
    times = read_times(cells, timing, lexicon) if "date" in timing else None
    if times is None:
        return cells, keys
    parts = {"month": times.month, "year": times.year}
    parts = {name: numbers for name, numbers in parts.items() if numbers.any()}
    keys = [at for at in keys if at not in {column.position for column in timing.values()}]
    return cells.with_columns(parts), [*keys, *range(len(headers), len(headers) + len(parts))]


def _with_days_named(cells: Cells, lexicon: Lexicon) -> Cells:
    """Right before the months, 1 to 31 are days under any header, unless they number stations."""
    at, known = min(month_columns(cells.headers)) - 1, lexicon.positions(cells.headers)
    if at < 0 or "day" in known or at in (known.get("station"), known.get("year")):
        return cells
    top = cells.body.iloc[:33]
    numbers = [text.lstrip("0") for text in map(cell_text, top[at]) if text.isdecimal()]
    sites = [known[name] for name in ("station", "name", "lat") if name in known]
    if numbers[:31] != [str(day) for day in range(1, 32)] or numbers[31:32] == ["32"]:
        return cells
    if any(_texts(top[site].iloc[:31]).nunique() > 1 for site in sites):
        return cells
    return _headed(cells, at, "day")


def _headed(cells: Cells, at: int, header: str) -> Cells:
    return replace(cells, headers=[*cells.headers[:at], header, *cells.headers[at + 1 :]])


def _under_two_headers(cells: Cells, months: _Across) -> dict[str, _Across]:
    """Variables side by side: each over its own twelve months, or Max and Min under each month."""
    groups: dict[str, _Across] = {}
    above = cells.preamble[-1] if cells.preamble else []
    width = min(np.diff(list(months)))
    if len(months) > 12:
        for at, month in months.items():
            label = next(filter(None, above[min(months) : at + 1][::-1]), "")
            groups.setdefault(label, {})[at] = month
    elif len(cells.body) and width > 1:
        for first, month in months.items():
            for at in cells.body.columns[first : first + width]:
                groups.setdefault(cell_text(cells.body[at].iloc[0]), {})[at] = month
    return groups


def _by_group(
    cells: Cells, keys: list[int], groups: dict[str, _Across], lexicon: Lexicon
) -> list[Cells]:
    """A table for each group of columns whose label names a variable."""
    unused = tuple(label for label in groups if label and not _is_weather(label, lexicon))
    return [
        _long(replace(cells, unused=unused), keys, months, label, lexicon)
        for label, months in groups.items()
        if _is_weather(label, lexicon)
    ]


def _by_label(cells: Cells, keys: list[int], months: _Across, lexicon: Lexicon) -> list[Cells]:
    """A table for each variable that a column of labels names, or for the one in the title."""
    others = [at for at in range(len(cells.headers)) if at not in keys and at not in months]
    counts = {
        at: sum(_is_weather(cell_text(cell), lexicon) for cell in distinct(cells.body[at])[1][:500])
        for at in others
    }
    of_means = _rows_of_means(cells, keys, others, lexicon) if len(months) > 1 else None
    if of_means or not any(counts.values()):
        cells = of_means or cells
        label = _label_of_whole(cells, lexicon)
        long = _with_year_of_title(_long(cells, keys, months, label, lexicon), label, lexicon)
        # The sheet or file is named after its variable, which is no name for a station.
        return [replace(long, stem="station") if label in cells.stem else long]
    labels = _texts(cells.body[max(counts, key=counts.__getitem__)]).ffill()
    for at in others:
        if squashed(cells.headers[at]) in _UNIT_HEADERS:
            units = _texts(cells.body[at]).groupby(labels).ffill().str.strip("()[] ")
            labels = (labels + " (" + units + ")").fillna(labels)
    unused = tuple(label for label in labels.dropna().unique() if not _is_weather(label, lexicon))
    return [
        _long(replace(cells, body=rows, unused=unused[:50]), keys, months, label, lexicon)
        for label, rows in cells.body.groupby(labels, sort=False)
        if _is_weather(label, lexicon)
    ]


def _rows_of_means(
    cells: Cells, keys: list[int], others: list[int], lexicon: Lexicon
) -> Cells | None:
    """The rows of normals or means, where the rows are statistics of the title's variable.

    A `Maximum` beside them is a record, and no tmax. Only under `Temperature` are Max, Min and Mean
    three variables.
    """
    title = lexicon.match(variable_in(_titles(cells), lexicon) or "")
    is_dated = bool(TIMING & lexicon.positions([cells.headers[at] for at in keys]).keys())
    for at in others:
        labels = [text for text in map(cell_text, distinct(cells.body[at])[1][:500]) if text]
        named = [label for label in labels if _is_weather(label, lexicon)]
        if any(meaning(label) not in ("max", "min") for label in named):
            return None
        kept = [label for label in labels if _NORMAL.issuperset(words(label)[:1] or [""])]
        if is_dated or not kept:
            if not (named and title) or title.variable.name == "tmean":
                continue
            kept = [label for label in labels if len(squashed(label)) > 2 and not meaning(label)]
        if not kept:
            raise UnnamedVariableError(
                f"{cells.name}: {named[0]!r} could be the extreme of its title's variable.",
                "Name the variable in full on each row, as in 'tmax' or 'rh_max'.",
            )
        rows = cells.body[where_text(cells.body[at], kept.__contains__)]
        return replace(cells, body=rows, unused=tuple(x for x in labels if x not in kept)[:50])
    return None


def _titles(cells: Cells) -> list[str]:
    """What may name a whole table, the nearest first."""
    above = [cell for row in reversed(cells.preamble) for cell in row]
    return [*above, cells.stem, cells.origin.file]


def _with_year_of_title(long: Cells, label: str, lexicon: Lexicon) -> Cells:
    """Days have their year from a title such as `Maximum temperature, 2001`."""
    known = lexicon.positions(long.headers)
    if "year" in known or "day" not in known:
        return long
    title = next(text for text in _titles(long) if variable_in([text], lexicon) == label)
    year = label_of(title).year
    return long.with_columns({"year": str(year)}) if year else long


def _label_of_whole(cells: Cells, lexicon: Lexicon) -> str:
    """The one variable of a table, from its title or the name of its sheet or file."""
    if label := variable_in(_titles(cells), lexicon):
        return label
    raise UnnamedVariableError(
        f"{cells.name}: no cell says whether its values are tmax, tmin or another variable that "
        "etmap uses.",
        "Add a column that names each row's variable, or say what the whole table "
        f"is with {option('column', {'tmax': cells.stem})}. ET0 needs both the maximum and the "
        "minimum temperature; a table of means is not enough.",
    )


def _month_groups(headers: list[str]) -> dict[str, _Across]:
    """Columns such as `tmax_1` or `Jan Tmax`, as a point layer has them."""
    groups: dict[str, _Across] = {}
    for position, header in enumerate(headers):
        for found in filter(None, (_MONTH_LAST.fullmatch(header), _MONTH_FIRST.fullmatch(header))):
            part = found.groupdict("")
            month = int(part["number"]) if part.get("number") else month_named(part["month"])
            label = part["name"] + part.get("unit", "")
            if month and month <= 12:
                groups.setdefault(label, {})[position] = month
    return {label: months for label, months in groups.items() if len(months) >= 3}


def _long(cells: Cells, keys: list[int], months: _Across, label: str, lexicon: Lexicon) -> Cells:
    """One variable with a row for each time. The `keys` columns are repeated on each."""
    limits.check_rows(cells.name, len(cells.body) * len(months))
    has_values = np.any(
        [where_text(cells.body[at], lambda text: text not in ("", label)) for at in months], axis=0
    )
    cells = replace(cells, body=cells.body[has_values])
    body = cells.body[keys].iloc[np.repeat(np.arange(len(cells.body)), len(months))]
    headers = [cells.headers[at] for at in keys]
    crosses_new_year = set(np.diff(list(months.values()))) == {1, -11}
    for at, column in lexicon.matches(cells.headers).items():
        if crosses_new_year and at in keys and column.variable.name == "year":
            body[at] = _in_calendar_years(cells, months, at)
    long = replace(cells, headers=headers, body=body.set_axis(range(len(keys)), axis="columns"))
    added = {label: cells.body[list(months)].to_numpy(dtype=object).ravel()}
    if hour_columns(cells.headers):
        added["time"] = np.tile([f"{hour:02}:00" for hour in months.values()], len(cells.body))
    elif all(months.values()):
        part = "day" if max(months.values()) > 12 else "month"
        added[part] = np.tile(list(months.values()), len(cells.body))
    return replace(long.with_columns(added), layout=WIDE if len(months) > 1 else "table")


def _in_calendar_years(cells: Cells, months: _Across, at: int) -> list[str]:
    """Each value's year, where a row runs from one year into the next, as July to June does."""
    first = next(iter(months.values()))
    years = []
    for line, cell in cells.body[at].items():
        found = _SPLIT_YEAR.fullmatch(text := cell_text(cell))
        if found and (int(found[1]) + 1) % 100 == int(found[2]):
            years += [str(int(found[1]) + (month < first)) for month in months.values()]
        elif text.isdigit():
            raise InputError(
                f"{cells.place(line)}: the months run into a second year, so {text} could be "
                f"either. Write both years, as {text}-{int(text) + 1} or {int(text) - 1}-{text}."
            )
        else:
            years += [text] * len(months)
    return years


def _filled_down(cells: Cells, known: dict[int, str]) -> Cells:
    """Yearbooks name a station, and give its position and year, on the first of its rows only."""
    body = cells.body.copy()
    columns = {name: at for at, name in reversed(known.items()) if name not in MEASURED}
    leader = next((columns[name] for name in ("station", "name", "lat") if name in columns), None)
    blocks = np.zeros(len(body)) if leader is None else _texts(body[leader]).ffill().fillna("")
    for at in columns.values():
        is_blank = _texts(body[at]).isna()
        body[at] = body[at].astype(object).mask(is_blank).groupby(blocks).ffill()
    return replace(cells, body=body)


def _texts(column: pd.Series) -> pd.Series:
    codes, cells = distinct(column)
    texts = np.array([label_text(cell) or None for cell in cells], dtype=object)
    return pd.Series(texts[codes], index=column.index, dtype=str)


def _is_weather(label: str, lexicon: Lexicon) -> bool:
    column = lexicon.match(label)
    return column is not None and column.variable.name in MEASURED
