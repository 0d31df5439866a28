"""The cells of a web page, which many sites send under a workbook's name."""

from typing import Any

import pandas as pd

from etmap.tables import limits
from etmap.tables.titles import Row

_TITLES = ("caption", "p", "h1", "h2", "h3", "h4", "h5", "h6")


def page_grid(name: str, text: str) -> pd.DataFrame:
    """A page's titles and tables one under another, as a spreadsheet shows them.

    Every cell stays text, so that `007` and `1,250` are read as they are in a CSV file.
    """
    from lxml import etree

    page = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8"))
    if page is None or page.find(".//tr") is None:
        return pd.DataFrame()
    for line_break in page.iter("br"):
        line_break.text = " "
    rows: list[Row] = []
    merged_until: dict[int, int] = {}  # by column: the first row under a merged cell
    for element in page.iter("tr", *_TITLES):
        if element.tag != "tr":
            if next(element.iterancestors("tr"), None) is None:
                rows.append([_text(element)])
        elif element.find(".//tr") is None:  # or it only lays the page out
            row: Row = []
            for cell in element.iterchildren("td", "th"):
                while merged_until.get(len(row), 0) > len(rows):
                    row.append("")
                end = len(row) + _span(cell, "colspan")
                limits.check_columns(name, end)
                under = len(rows) + _span(cell, "rowspan")
                merged_until |= dict.fromkeys(range(len(row), end), under)
                row += [_text(cell)] + [""] * (end - len(row) - 1)
            rows.append(row)
    width = max(map(len, rows))
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows], dtype=object)


def _text(element: Any) -> str:
    return " ".join("".join(element.itertext()).split())


def _span(cell: Any, attribute: str) -> int:
    span = cell.get(attribute, "").strip()
    return max(int(span), 1) if span.isdecimal() else 1
