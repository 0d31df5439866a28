"""Every table's records in one set of arrays, each row still knowing where it came from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.messages import option, station_label
from etmap.physics.calendar import MONTH_NAMES, days_in_month, mid_month_day
from etmap.records.days import as_days
from etmap.records.stationset import STEPS
from etmap.tables.subdaily import RULE
from etmap.tables.table import Table
from etmap.variables import WEATHER

NORMAL, MONTHLY, DAILY = range(len(STEPS))
# For a station's dates to mean months: the day that they all fall on, and how many it takes.
_FEWEST_STAMPS = {"first": 2, "last": 2, "middle": 6}


@dataclass(frozen=True, eq=False)
class Rows:
    """Records under inspection. `station` counts into `sites`, and `source` into `tables`."""

    columns: dict[str, NDArray[Any]]
    sites: pd.DataFrame
    tables: list[Table]  # for their names and headers: their frames are emptied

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
        """Their day, or the middle of their month."""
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
        return str(MONTH_NAMES[month - 1]) + (f" {year}" if year else "")

    def describe(self, row: int) -> str:
        """`stations.csv, line 14: Multan, March`."""
        return f"{self.place(row)}: {self.label(self['station'][row])}, {self.when(row)}"


def gather(
    tables: list[Table], stations: list[NDArray[np.int32]], sites: pd.DataFrame, step: str | None
) -> tuple[Rows, list[Finding]]:
    """Join tables, given each row's station. The list's tables give up their frames."""
    parts, lon = [], sites["lon"].to_numpy()
    for source, table in enumerate(tables):
        table, stations[source] = as_days(table, stations[source], lon)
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
    rows = Rows(columns, sites, tables)
    return rows, _set_steps(rows, step)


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


def _set_steps(rows: Rows, step: str | None) -> list[Finding]:
    """Dated rows are days, unless a station's dates under one header only stamp whole months."""
    dated = rows["day"] > 0
    findings: list[Finding] = []
    if step == "monthly":
        stamps = dated
    elif step == "daily" or not dated.any():
        stamps = np.zeros(len(rows), dtype=bool)
    else:
        headers = [" ".join(own.header for own in table.columns.values()) for table in rows.tables]
        alike = pd.factorize(np.array(headers, dtype=object))[0]
        stamps = _month_stamps(rows, alike[rows["source"]], findings)
        if alike.max() + 1 < len(alike):  # a station's days and months may share a header
            stamps |= _month_stamps(rows, rows["source"], [])
        _refuse_longer_means(rows, stamps)
    rows.columns["day"] = np.where(stamps, 0, rows["day"]).astype(np.int16)
    steps = np.where(rows["day"] > 0, DAILY, np.where(rows["year"] > 0, MONTHLY, NORMAL))
    rows.columns["step"] = steps.astype(np.int8)
    return findings


def _month_stamps(rows: Rows, group: NDArray[Any], findings: list[Finding]) -> NDArray[np.bool_]:
    day, dated = rows["day"], rows["day"] > 0
    series = pd.factorize(group.astype(np.int64) * len(rows.sites) + rows["station"])[0]
    is_last = day >= 28
    is_last[is_last] = day[is_last] == days_in_month(rows["month"][is_last], rows["year"][is_last])
    stamps = np.zeros(len(rows), dtype=bool)
    for kind, on_day in {
        "first": day == 1,
        "last": is_last,
        "middle": (day >= 14) & (day <= 16),
    }.items():
        fits = dated & (np.bincount(series, dated & ~on_day) == 0)[series]
        if not fits.any():
            continue
        found = pd.DataFrame({"group": group[fits], "day": day[fits]})
        found["key"] = rows["year"][fits].astype(int) * 12 + rows["month"][fits]
        # Counted over the group, so that a station with one month goes with the others there.
        enough = found.groupby("group")["key"].transform("nunique") >= _FEWEST_STAMPS[kind]
        enough &= found.groupby([series[fits], "key"])["day"].transform("nunique") == 1
        stamps[fits] = enough
        first = int(np.flatnonzero(fits)[0])
        if kind == "middle" and enough.any():
            message = "is taken as its whole month, as are the other mid-month dates. For days"
            remedy = "daily"
        elif kind != "middle" and not enough.any():
            message, remedy = "is taken as one day. If it means its whole month", "monthly"
        else:
            continue
        findings.append(
            Finding("time-step", f"{rows.describe(first)} {message}, add {option('step', remedy)}.")
        )
    return stamps


def _refuse_longer_means(rows: Rows, stamps: NDArray[np.bool_]) -> None:
    """Means of years or quarters are dated on one of their days, and must not pass for a month."""
    has_month = np.zeros((len(rows.tables), 12), dtype=bool)
    has_month[rows["source"][stamps], rows["month"][stamps] - 1] = True
    repeats = (has_month == np.roll(has_month, 3, axis=1)).all(axis=1)
    quarterly = np.flatnonzero(repeats & (has_month.sum(axis=1) == 4))
    month, day = rows["month"][0], rows["day"][0]
    # Years are judged over all files, as one file may hold just the Januaries.
    if (month, day) in ((1, 1), (12, 31)) and stamps.all() and (rows["month"] == month).all():
        first, sign, span = 0, "every date is on this day of its year", "years"
    elif quarterly.size:
        first = int(np.argmax(stamps & (rows["source"] == quarterly[0])))
        sign, span = "the dates are all three months apart", "quarters or seasons"
    else:
        return
    raise InputError(
        f"{rows.describe(first)}: {sign}. ET0 needs months or days, not the means of {span}. "
        f"If each row is that month, add {option('step', 'monthly')}."
    )


def refuse_monthly_units_on_days(rows: Rows, per_month: dict[int, str]) -> None:
    """A month's total cannot stand on a day's row. `per_month` gives sources' such headers."""
    wrong = np.flatnonzero(np.isin(rows["source"], list(per_month)) & (rows["step"] == DAILY))
    if wrong.size:
        first = int(wrong[0])
        raise InputError(
            f"{rows.describe(first)} is a day, but {per_month[rows['source'][first]]!r} is "
            "a month's total. Correct the unit or, if the rows are months, add "
            f"{option('step', 'monthly')}."
        )
