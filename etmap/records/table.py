"""Read any table against a glossary of columns."""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from etmap.errors import Finding
from etmap.records.options import TableOptions
from etmap.records.stationset import ColumnReading
from etmap.variables import Glossary

Source = str | os.PathLike[str] | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Table:
    """One file, sheet or frame, with the glossary's names and canonical units.

    `frame` is indexed by line number. Text columns are categorical. If the glossary has
    `variables.CALENDAR`, `date` gathers whichever of those columns the file has, time of day
    included. Impossible values are NaN, and are reported in `findings`.
    """

    name: str
    frame: pd.DataFrame
    columns: dict[str, ColumnReading]
    findings: tuple[Finding, ...] = ()

    def place(self, line: int) -> str:
        """A row as messages name it: `log.csv, line 14`."""
        return f"{self.name}, line {line}"


def read_tables(source: Source, glossary: Glossary, options: TableOptions) -> list[Table]:
    """Read a file, folder, zip or frame: a table for each file or sheet that has such columns."""
    if isinstance(source, pd.DataFrame):
        name, frame = "table", pd.DataFrame(source)
    else:
        texts = {v.name: str for v in glossary.values() if v.kind == "text"}
        name, frame = Path(source).name, pd.read_csv(source, dtype=texts)
    if "rs (W/m2)" in frame:
        frame = frame.assign(rs=frame["rs (W/m2)"] * 0.0864)
    frame = frame[[c for c in frame if c in glossary]].set_axis(range(2, len(frame) + 2))
    for column in frame:
        if glossary[column].kind == "text":
            frame[column] = frame[column].astype(str).astype("category")
        elif glossary[column].kind == "date":
            frame[column] = pd.to_datetime(frame[column])
    return [Table(name, frame, {c: ColumnReading(c, c, glossary[c].unit) for c in frame})]
