"""Text whose columns are lined up with spaces, where a name may hold spaces and a cell be blank."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from etmap.tables.header_row import HEAD_ROWS, HEADER_HEIGHT, first_record, is_rule, is_value

_Span = tuple[int, int]  # a start and an end, in characters
_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*")
_TWO_NUMBERS = re.compile(r"(?<!\S)[-+]?[\d.,]+ +[-+]?[\d.,]+(?!\S)")


def with_tabs(lines: Sequence[str]) -> list[str] | None:
    """The same lines with a tab between cells, or None if they do not stand in columns."""
    lines = [line.expandtabs().rstrip() for line in lines]
    start = first_record([line.split() for line in lines[:HEAD_ROWS]])
    if start is None:
        return None
    counts = [sum(map(is_value, line.split())) for line in lines[start:]]
    fewest = max(2, max(counts[:10]) / 2)
    records = [line for line, count in zip(lines[start:], counts, strict=True) if count >= fewest]
    spans = _filled_spans(records)
    # With the same gap everywhere, a row that ends early may lack any one of its cells.
    gaps = {gap for line in records[:HEAD_ROWS] for gap in re.findall(" +", line.lstrip())}
    is_ragged = len(gaps) < 2 and len({len(line.split()) for line in records}) > 1
    if len(spans) < 2 or len(records) < 2 or is_ragged:
        return None

    header = _header_lines(lines, start)
    spans = _columns(spans, records, [lines[at] for at in header])
    if header and "  " not in lines[header[0]] and len(lines[header[0]].split()) != len(spans):
        return None  # the header was not lined up with the values
    names = {lines[at]: _names(lines[at], spans) for at in header}
    if names and not all(map(any, zip(*names.values(), strict=True))):
        return None
    tabbed = lines[:start]
    for at in header:
        tabbed[at] = "\t".join(names[lines[at]])
    for line, count in zip(lines[start:], counts, strict=True):
        if line in names:
            cells = names[line]
        elif count >= fewest:
            cells = [line[first:end].strip() for first, end in spans]
            if any(map(_TWO_NUMBERS.search, cells)):
                return None
        else:
            cells = _cut(line, spans) if count else [line]
        tabbed.append("\t".join(cells))
    return tabbed


def _filled_spans(lines: Sequence[str]) -> list[_Span]:
    """The stretches in which any of the lines has a character."""
    patterns = {re.sub(r"\S", "x", line) for line in lines}
    filled = {at for pattern in patterns for at, mark in enumerate(pattern) if mark == "x"}
    starts = sorted(at for at in filled if at - 1 not in filled)
    ends = sorted(at + 1 for at in filled if at + 1 not in filled)
    return list(zip(starts, ends, strict=True))


def _header_lines(lines: Sequence[str], start: int) -> list[int]:
    """The lines of names above the first record, the lowest first. A title has no wide gaps."""
    header: list[int] = []
    for at in reversed(range(start)):
        line = lines[at]
        if is_rule([line]):
            if header:
                break
            continue
        is_title = re.search(r"[:=](\s|$)", line) or (header and "  " not in line)
        if is_title or len(header) == HEADER_HEIGHT:
            break
        header.append(at)
    return header


def _columns(spans: list[_Span], records: Sequence[str], header: Sequence[str]) -> list[_Span]:
    """The spans, with the words of one cell joined, and one more for each name with no values."""
    if not header or len(header[0].split()) == len(spans):
        return spans
    phrases = [found.span() for line in header for found in _PHRASE.finditer(line)]
    words = [found.span() for line in header for found in _WORD.finditer(line)]
    owners = {_nearest(word, spans) for word in words}
    columns = spans[:1]
    for at, (left, span) in enumerate(pairwise(spans), 1):
        is_text = not any(is_value(line[slice(*span)].strip()) for line in records[:HEAD_ROWS])
        if is_text and span[0] == left[1] + 1 and not {at - 1, at} <= owners:
            columns[-1] = (columns[-1][0], span[1])  # El Aliso, or 9:00 AM
        else:
            columns.append(span)
    if len(_PHRASE.findall(header[0])) == len(columns):
        return columns
    for phrase in phrases:
        if all(_overlap(phrase, column) <= 0 for column in columns):
            columns.append(phrase)
    return sorted(columns)


def _names(line: str, spans: list[_Span]) -> list[str]:
    """A line of the header, with a cell for each column."""
    for pattern in (_PHRASE, _WORD):
        if len(names := pattern.findall(line)) == len(spans):
            return names
    return _cut(line, spans)


def _cut(line: str, spans: list[_Span]) -> list[str]:
    """Each word in the column that it stands over, or else in that of the word beside it."""
    cells: list[list[str]] = [[] for _ in spans]
    for phrase in _PHRASE.finditer(line):
        under = [span for span in spans if _overlap(phrase.span(), span) > 0] or spans
        ends = [end for _, end in under]
        for word in _WORD.finditer(line, *phrase.span()):
            span = under[_nearest(word.span(), under)]
            follows_a_name = phrase.start() < under[0][0] and word.start() - 1 in ends[:-1]
            if _overlap(word.span(), span) <= 0 and (follows_a_name or phrase.end() == ends[-1]):
                span = under[bisect_right(ends, word.start())]  # names are set flush right
            cells[spans.index(span)].append(word[0])
    return [" ".join(words) for words in cells]


def _nearest(word: _Span, spans: list[_Span]) -> int:
    return max(range(len(spans)), key=lambda at: _overlap(word, spans[at]))


def _overlap(one: _Span, other: _Span) -> int:
    """The characters that two spans share. If they are apart, it is the gap, as a negative."""
    return min(one[1], other[1]) - max(one[0], other[0])
