"""The station, position and time that stand above a table, and the tables that titles part.

Several tables may stand one under another, each with a title and the same header.
"""

import re
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from etmap.records.layouts.wide import variable_in
from etmap.tables.cells import Cells, cell_text, distinct, is_number, text_rows, where_text
from etmap.tables.header_row import HEAD_ROWS, find_header, month_columns, times_across
from etmap.tables.headers import Lexicon
from etmap.tables.spelling import any_word, is_note, plain, plain_in_place, spaced
from etmap.tables.timing.times import holds_dates
from etmap.tables.titles import Label, Row, states_units, time_in
from etmap.variables import MEASURED, SITE, TIMING, vocabulary

_PART = r"\d+(?:[.,]\d+)?"
_MARKS = "°º'\"′″’”"
_DEGREES = rf"[-−]?{_PART}(?:[{_MARKS}: ]+{_PART}(?= ?[{_MARKS}:NSEWO]))*[{_MARKS}]*"
_MOST_SIDE_NOTES = 60  # rows
_CHINESE_MARKS = str.maketrans("分秒", "'\"")


def _words(*meanings: str) -> str:
    return any_word("title", *meanings)


@cache
def _labelled(name: str) -> re.Pattern[str]:
    """The label, number and unit of `lat`, `lon` or `elevation`. Cells are joined by tabs.

    The unit may stand in brackets after the label, before the number or after it.
    """
    number, units = {
        "lat": (_DEGREES, _words("N", "S")),
        "lon": (_DEGREES, _words("E", "W")),
        "elevation": (r"-?\d[\d.,]*(?<![.,])", f"{any_word('unit', 'm')}|m|{_words('ft')}"),
    }[name]
    no_unit = rf"°|(?:{_words('degrees')}|dec|met)[\w .]*"
    return re.compile(
        rf"(?>\b({_words(name)})\b\.?(?: *\(°?(?:({units})|{no_unit})\))?"
        rf"(?:,?[\s:=]*({units}))?[\s:=]*"
        rf"({number})(?:[ \t(°]*({units})\b)?)"
        r"(?![ \t/–-]*\d)",  # more digits mean that the value was not understood whole
        re.IGNORECASE,
    )


def side_notes_at(cells: Cells, lexicon: Lexicon) -> int | None:
    """Where labels such as `Station` and `Latitude` run down a column, beyond an empty one."""
    headers, body = _all_headers(cells), cells.body
    for at in range(2, len(headers) - 1):
        if not _is_empty(cells, at - 1):
            continue
        labels = [headers[at], *map(cell_text, body[at].iloc[:_MOST_SIDE_NOTES])]
        named = lexicon.positions([label.rstrip(": ") for label in labels if label])
        runs_on = where_text(body[at].iloc[_MOST_SIDE_NOTES:], bool).any()
        if len(named.keys() & SITE) > 1 and not runs_on:
            return at
    return None


def with_side_notes_as_title(cells: Cells, lexicon: Lexicon) -> Cells:
    """Labels and their values that stand beside a table say what they would above it."""
    if (at := side_notes_at(cells, lexicon)) is None:
        return cells
    if "lat" in _position_in(cells.preamble) or "lat" in lexicon.positions(cells.headers[:at]):
        return cells
    end = _end_of_side_notes(cells, at)
    beside, body = list(range(at, end)), cells.body.copy(deep=False)
    notes = [_all_headers(cells)[at:end], *text_rows(body[beside].iloc[:_MOST_SIDE_NOTES])]
    body[beside] = ""
    headers = ["" if column in beside else name for column, name in enumerate(cells.headers)]
    title = [*cells.preamble, *filter(any, notes)]
    return replace(cells, headers=headers, body=body, preamble=title)


def _end_of_side_notes(cells: Cells, at: int) -> int:
    """A value may run on, as `0.85, W` does. Numbers beside no label are the table's own."""
    unlabelled = cells.body[~where_text(cells.body[at], bool)].iloc[:HEAD_ROWS]
    for column in range(at + 2, cells.body.shape[1]):
        if _is_empty(cells, column) or where_text(unlabelled[column], is_number).any():
            return column
    return int(cells.body.shape[1])


def _is_empty(cells: Cells, column: int) -> bool:
    top = cells.body[column].iloc[:HEAD_ROWS]
    return not _all_headers(cells)[column] and not where_text(top, bool).any()


def _all_headers(cells: Cells) -> Row:
    return [*cells.headers, *[""] * (cells.body.shape[1] - len(cells.headers))]


def with_site_from_title(cells: Cells, lexicon: Lexicon, *, is_placed: bool = False) -> Cells:
    """Add `Latitude: 30.2 N` and the like as columns, to one station's table that lacks them.

    If options have placed the station, a latitude that lost its decimal point is passed over.
    """
    if not cells.preamble:
        return cells
    columns = lexicon.positions(cells.headers)
    for at in (columns[name] for name in {"station", "name"} & columns.keys()):
        names = cells.body[at]
        if timing := [columns[name] for name in TIMING & columns.keys()]:
            names = names[where_text(cells.body[max(timing)], bool)]  # a footnote has no time
        if len({cell_text(name) for name in names.unique()} - {""}) > 1:
            return cells
    site = {
        name: text for name, text in _position_in(cells.preamble).items() if name not in columns
    }
    # A latitude may stand alone, but not beside a longitude that was not understood.
    lon_is_unread = "lon" not in site and re.search(rf"\b{_words('lon')}\b", _plain(cells.title))
    if "lat" not in site or lon_is_unread:
        site = {}
    if is_placed and re.match(r"[-−]?[1-9]\d\d", site.get("lat", "")):
        site = {name: text for name, text in site.items() if name == "elevation"}
    if (station := _name_in(cells.preamble)) and "name" not in columns:
        if "station" in columns:
            site["name"] = station
        cells = replace(cells, origin=replace(cells.origin, station=station))
    return cells.with_columns(site)


def with_time_from_labels(cells: Cells, lexicon: Lexicon) -> Cells:
    """Give days their month and year from the title, or the name of the sheet or file."""
    cells = replace(cells, origin=replace(cells.origin, title=time_in(cells.preamble)))
    known = {name: at for name, at in lexicon.positions(cells.headers).items() if name in TIMING}
    lacking = [part for part in ("year", "month") if part not in known]
    if not lacking or {"date", "day", "doy"}.isdisjoint(known):
        return cells
    if any(holds_dates(cells, at) for at in known.values()):
        return cells
    days = known.get("day", known.get("date"))
    if "month" in lacking and (
        days is None or where_text(cells.body[days], lambda day: day == "32").any()
    ):
        lacking.remove("month")  # they are days of the year
    parts = {part: cells.origin.time(part, cells.name) for part in lacking}
    if not all(parts.values()):
        return cells
    return cells.with_columns({part: str(number) for part, number in parts.items()})


def _position_in(title: list[Row]) -> dict[str, str]:
    """The `lat`, `lon` and `elevation` that a title gives once each, with their units."""
    site = {}
    text = _plain(_text(title))
    for name in ("lat", "lon", "elevation"):
        if text and len(hits := set(_labelled(name).findall(text))) == 1:
            label, in_label, before, number, after = hits.pop()
            site[name] = f"{number.strip()} {_unit(after or before or in_label, label)}".strip()
    return site


def _unit(word: str, label: str) -> str:
    """N, S, E, W, ft or m, for the word that goes with a label's number."""
    if not word:
        return ""
    if word == "o":  # Ost in German, but oeste, ouest and ovest elsewhere
        return "E" if label in map(plain, vocabulary("title", "de")["lon"]) else "W"
    return next((unit for unit in (*"NSEW", "ft") if re.fullmatch(_words(unit), word)), "m")


def _plain(text: str) -> str:
    """A title in plain letters, with signs for the words in `30 degrees` and `30度12分`."""
    if not text:
        return ""
    text = plain(text.replace("degs", "deg")).translate(_CHINESE_MARKS)  # but `degS` is south
    text = re.sub(rf"(?<=\d) ?{_words('degrees')}\.?(?: (?:and|و)(?= \d))?", "°", text)
    return spaced(text)


def _name_in(title: list[Row]) -> str | None:
    """What follows `Station:` in a title. `Code of station:` is taken for want of that."""
    if not (text := _text(title)):
        return None
    names = re.finditer(
        rf"(\b{_words('code', 'elevation')} )?(?:\b{_words('station')}|^{_words('name')})"
        r"(?:[ \t]*[:=]\s*|\t+)([^\t\n:=]+?)"
        rf"(?= *(?:$|[\t\n]|(?:[,;] *| +)(?:[^\s,;]+ *:|{_words('lat')} ?-?\d)))",
        plain_in_place(text),
    )
    found = min(names, key=lambda name: bool(name[1]), default=None)
    return text[found.start(2) : found.end(2)] if found else None


def _text(title: list[Row]) -> str:
    """The title with tabs between its cells. A row of labels is paired with the values below."""
    rows = list(title)
    for at, (labels, values) in enumerate(pairwise(title)):
        if _are_bare_labels(labels):
            pairs = zip(labels, values, strict=False)
            rows[at : at + 2] = [[f"{label}: {value}\n" for label, value in pairs], []]
    return "\n".join("\t".join(row)[:500] for row in rows)


def _are_bare_labels(row: Row) -> bool:
    """Whether a row names the latitude and longitude, and gives no values of its own."""
    label = rf"{_words('lat', 'lon')}\b"
    if sum(bool(re.match(label, plain(cell))) for cell in row) != 2:
        return False
    return not any(map(is_number, row)) and not _labelled("lat").search(
        _plain("\t".join(row)[:500])
    )


def split_at_titles(cells: Cells, lexicon: Lexicon) -> list[Cells]:
    """A table for each title or header that tells of another station, time, variable or unit."""
    blocks, block, start = [], cells, 0
    for at in _repeated_headers(cells):
        title = _title_above(cells, cells.body.iloc[max(start, at - HEAD_ROWS) : at], lexicon)
        headers, height = _header_at(cells, at, lexicon)
        is_retitled = _lone_title(title) not in (None, _lone_title(block.preamble[-1:]))
        is_again = is_retitled and _repeats_times(cells, at, at + height, lexicon)
        if headers != block.headers or _starts_a_table(title, headers, lexicon) or is_again:
            blocks.append(replace(block, body=cells.body.iloc[start : at - len(title)]))
            title = title if any(map(any, title)) else block.preamble
            block, start = replace(cells, headers=headers, preamble=title), at + height
    if not blocks:
        return [cells]
    blocks.append(replace(block, body=cells.body.iloc[start:]))
    blocks = [block for block in blocks if len(block.body)] or [cells]
    titles = [cell for block in blocks for row in block.preamble for cell in row]
    if variable_in([cells.stem], lexicon) and variable_in(titles, lexicon):
        # The rain under a title of its own is not what the file is named after.
        blocks = [replace(block, stem="station") for block in blocks]
    return _with_stations(blocks, lexicon)


def _repeated_headers(cells: Cells) -> list[int]:
    named = {at: name for at, name in enumerate(cells.headers) if name}
    if any(pd.api.types.is_float_dtype(cells.body[at]) for at in named):
        return []
    same = np.zeros(len(cells.body), dtype=np.int16)
    for at, name in named.items():
        if pd.api.types.is_datetime64_any_dtype(cells.body[at]):
            return []
        codes, texts = distinct(cells.body[at])
        same += np.take([_bare(cell_text(text)) == _bare(name) for text in texts], codes)
    return np.flatnonzero(same > max(1, len(named) / 2)).tolist()


def _bare(header: str) -> str:
    return header.partition("(")[0].strip().casefold()


def _header_at(cells: Cells, at: int, lexicon: Lexicon) -> tuple[Row, int]:
    """The header that starts in a row, and its height. What it leaves unsaid is as in the first."""
    header = find_header(text_rows(cells.body.iloc[at : at + 4]), lexicon)
    if header is None or header.first:
        return cells.headers, 1
    names = [
        first if later.casefold() in ("", first.casefold(), _bare(first)) else later
        for first, later in zip(cells.headers, header.names, strict=False)
    ]
    return names, header.body_start


def _title_above(cells: Cells, body: pd.DataFrame, lexicon: Lexicon) -> list[Row]:
    """The rows between a header and the records of the table before it."""
    columns = lexicon.matches(cells.headers)
    values = [at for at, column in columns.items() if column.variable.name in MEASURED]
    values += month_columns(cells.headers)
    title: list[Row] = []
    for row in reversed(text_rows(body)):
        if any(is_number(row[at]) for at in values) and not _position_in([row]):
            break
        title.insert(0, row)
    return title


def _starts_a_table(title: list[Row], headers: Row, lexicon: Lexicon) -> bool:
    """Whether a repeated header starts another table, rather than another page of the same."""
    if _name_in(title) or _position_in(title) or time_in(title) != Label("") or states_units(title):
        return True
    texts = [cell for row in title for cell in row if cell]
    is_wide = bool(month_columns(headers))  # then any title but a note may name a variable
    return is_wide and bool(variable_in(texts, lexicon) or not all(map(is_note, texts)))


def _lone_title(title: list[Row]) -> str | None:
    """A title's only text, which may be the name of a station."""
    texts = [cell for row in title for cell in row if cell]
    return texts[0] if len(texts) == 1 and not is_note(texts[0]) else None


def _repeats_times(cells: Cells, header_row: int, first_row: int, lexicon: Lexicon) -> bool:
    """Whether the first record under a header has the time of one above, as a next page has not."""
    timing = [at for name, at in lexicon.positions(cells.headers).items() if name in TIMING]
    if not timing or first_row >= len(cells.body):
        return False
    times = cells.body[timing]
    return bool((times.iloc[:header_row] == times.iloc[first_row]).all(axis="columns").any())


def _are_of_the_same_weather(blocks: list[Cells], lexicon: Lexicon) -> bool:
    """Whether long tables have the same columns, under titles that give no time or unit."""
    headers = blocks[0].headers
    return not times_across(headers) and all(
        block.headers == headers and not _starts_a_table(block.preamble, headers, lexicon)
        for block in blocks
    )


def _with_stations(blocks: list[Cells], lexicon: Lexicon) -> list[Cells]:
    """Name each table's station. One whose title tells of none continues the one before it."""
    known = lexicon.positions(blocks[0].headers).keys()
    names = [_name_in(block.preamble) for block in blocks]
    if not any(names) and _are_of_the_same_weather(blocks, lexicon):
        names = [_lone_title(block.preamble[-1:]) for block in blocks]
    if known & {"station", "name"} or len(set(names) - {None}) < 2:
        return blocks
    named, name = [], None
    for block, in_title in zip(blocks, names, strict=True):
        if in_title or _position_in(block.preamble):
            name = in_title
        named.append(block.with_columns({"name": name}) if name else block)
    return named
