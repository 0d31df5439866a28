"""Tables as CSV, with ISO days and with users' text kept as text."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from etmap.errors import Finding, most_serious_first
from etmap.export.folder import staged_file
from etmap.settings.base import Writing

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
DECIMALS = 3
_COORDINATE_DECIMALS = {"lat": 6, "lon": 6}


def csv_text(table: pd.DataFrame, *, decimals: int = DECIMALS) -> str:
    """The table as CSV without its index. Coordinates keep six decimals."""
    return str(_for_csv(table, decimals).to_csv(index=False, lineterminator="\n"))


def write_csv(table: pd.DataFrame, path: Path, *, decimals: int = DECIMALS) -> None:
    """Write `csv_text` to a file as UTF-8."""
    _for_csv(table, decimals).to_csv(path, index=False, lineterminator="\n", encoding="utf-8")


def delivered(
    table: pd.DataFrame,
    findings: Iterable[Finding],
    settings: Writing,
    *,
    inputs: Callable[[], Collection[object]],
) -> pd.DataFrame:
    """Attach the findings to a command's table, write it to any output, and return it."""
    table.attrs["findings"] = most_serious_first(findings)
    if settings.output:
        with staged_file(settings.output, overwrite=settings.overwrite, inputs=inputs()) as path:
            write_csv(table, path)
    return table


def _for_csv(table: pd.DataFrame, decimals: int) -> pd.DataFrame:
    columns = {}
    for name, column in table.items():
        if pd.api.types.is_float_dtype(column):
            # Adding zero turns -0.0 into 0.0.
            column = _spelled(column.round(_COORDINATE_DECIMALS.get(name, decimals)) + 0.0)
        elif pd.api.types.is_datetime64_any_dtype(column):
            column = column.dt.normalize()
        elif not pd.api.types.is_numeric_dtype(column):
            column = column.astype("category").map(_as_text, na_action="ignore")
        columns[_as_text(name)] = column
    return pd.DataFrame(columns)


def _spelled(numbers: "pd.Series[float]") -> "pd.Series[str]":
    """Numbers as text. Rounded ones repeat, so converting each once is much quicker."""
    codes, distinct = pd.factorize(numbers.to_numpy())
    texts = np.append(distinct.astype(str), "").astype(object)  # a missing one has the code -1
    return pd.Series(texts[codes], numbers.index, dtype=object)


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
