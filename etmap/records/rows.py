"""Every table's records in one set of arrays, each row still knowing where it came from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import InputError, Question
from etmap.messages import option, station_label
from etmap.physics.calendar import MONTH_NAMES, days_in_month, mid_month_day
from etmap.records.days import as_days
from etmap.records.fixed_hours import DEPRESSION, at_elevation
from etmap.records.stationset import STEPS
from etmap.tables.table import Table
from etmap.tables.timing.subdaily import RULE
from etmap.variables import WEATHER

NORMAL = STEPS.index("normal")
MONTHLY = STEPS.index("monthly")
DAILY = STEPS.index("daily")


@dataclass(frozen=True, eq=False)
class Rows:
    """The records of all tables while they are checked. The checks change them in place.

    `rows[name]` is a column, `name in rows` says whether there is one, and `len(rows)` counts rows.

    Attributes
    ----------
    columns
        Arrays of shape (row,). `station` is a position in `sites`, `source` is one in `tables`,
        and `line` is the row's number in its file. `year`, `month` and `day` are 0 where a row
        has none, and `step` is `NORMAL`, `MONTHLY` or `DAILY`. The rest are `quality` and those of
        `variables.WEATHER` that some table has, in canonical units and with NaN for missing.
    sites
        `name`, `lat`, `lon` and `elevation`, by station id.
    tables
        The tables that the rows came from, for their names and headers. Their frames are empty.
    """

    columns: dict[str, NDArray[Any]]
    sites: pd.DataFrame
    tables: list[Table]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(self["station"])

    def take(self, rows: NDArray[Any]) -> None:
        """Keep or reorder rows, a column at a time to spare memory."""
        for name in self.columns:
            self.columns[name] = self.columns[name][rows]

    def blank(self, name: str, rows: NDArray[np.bool_]) -> None:
        """Set values aside as missing."""
        self.columns[name] = np.where(rows, np.nan, self[name])

    def per_station(self, weights: NDArray[Any]) -> NDArray[Any]:
        """Each station's total."""
        return np.bincount(self["station"], weights, minlength=len(self.sites))

    def lat(self, rows: Any = ...) -> NDArray[Any]:
        """The latitude of all rows, or of some."""
        lat: NDArray[Any] = self.sites["lat"].to_numpy()[self["station"][rows]]
        return lat

    def day_of_year(self, rows: Any = ...) -> NDArray[Any]:
        """The day of the year of all rows, or of some. A month has its middle day."""
        day = self["day"][rows]
        return np.asarray(np.where(day > 0, day - 15, 0) + mid_month_day(self["month"][rows]))

    def month_days(self) -> NDArray[Any]:
        """The length of each row's month, and NaN for a row that is a day."""
        days = np.full(len(self), np.nan)
        months = self["step"] != DAILY
        year = self["year"][months]
        days[months] = days_in_month(self["month"][months], np.where(year > 0, year, np.nan))
        return days

    def label(self, station: int | np.integer[Any]) -> str:
        """A station as messages name it."""
        return station_label(self.sites.index[station], self.sites["name"].iloc[station])

    def place(self, row: int) -> str:
        """A row's file and line."""
        return self.tables[int(self["source"][row])].place(self["line"][row])

    def when(self, row: int) -> str:
        """`2021-06-06`, `March 1990` or `March`."""
        year, month, day = (self[part][row] for part in ("year", "month", "day"))
        if day:
            return f"{year}-{month:02}-{day:02}"
        name = str(MONTH_NAMES[month - 1])
        return f"{name} {year}" if year else name

    def describe(self, row: int) -> str:
        """`stations.csv, line 14: Multan, March`."""
        return f"{self.place(row)}: {self.label(self['station'][row])}, {self.when(row)}"


def gather(
    tables: list[Table], stations: list[NDArray[np.int32]], sites: pd.DataFrame, *, strict: bool
) -> Rows:
    """Join tables, given each row's station. To spare memory, `tables` lose their frames."""
    parts, lon = [], sites["lon"].to_numpy()
    for source, table in enumerate(tables):
        if DEPRESSION in table.frame:
            table = at_elevation(table, sites["elevation"].to_numpy(float)[stations[source]])
        table, stations[source] = as_days(table, stations[source], lon, strict=strict)
        parts.append(_arrays(table, source, stations[source]))
        tables[source] = replace(table, frame=pd.DataFrame(index=range(len(table.frame))))
    if not any(map(len, stations)):
        raise InputError(f"{tables[0].name}: its readings cover no whole day. {RULE}")
    columns = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        pieces = [
            part.pop(name) if name in part else np.full(len(station), np.nan)
            for part, station in zip(parts, stations, strict=True)
        ]
        columns[name] = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    return Rows(columns, sites, tables)


def _arrays(table: Table, source: int, station: NDArray[np.int32]) -> dict[str, NDArray[Any]]:
    frame = table.frame
    arrays = {
        "station": station,
        "source": np.full(len(frame), source, dtype=np.int32),
        "line": frame.index.to_numpy(dtype=np.int32),
        "year": frame["year"].to_numpy(),
        "month": frame["month"].to_numpy(),
        "day": frame["date"].dt.day.fillna(0).to_numpy(dtype=np.int16),
    }
    arrays |= {name: frame[name].to_numpy() for name in WEATHER if name in frame}
    if "quality" in frame:
        arrays["quality"] = frame["quality"].to_numpy(dtype=object)
    return arrays


def refuse_monthly_units_on_days(rows: Rows, per_month: dict[int, str]) -> None:
    """A month's total cannot stand on a day's row. `per_month` gives sources' such headers."""
    wrong = np.flatnonzero(np.isin(rows["source"], list(per_month)) & (rows["step"] == DAILY))
    if wrong.size:
        first = int(wrong[0])
        raise Question(
            f"{rows.describe(first)} is a day, but {per_month[rows['source'][first]]!r} is "
            "a month's total.",
            f"Correct the unit or, if the rows are months, add {option('step', 'monthly')}.",
        )
