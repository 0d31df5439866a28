"""From station records to one daily series each, and running a job on every one of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from etmap.errors import Finding, InputError, ModelError, some_of
from etmap.forecast.auto import WEATHER_USED
from etmap.forecast.series import DailySeries
from etmap.records.stationset import StationSet

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class DailyRecords:
    """Stations with daily records, and each one's series by id."""

    stations: StationSet
    series: dict[str, DailySeries]

    @classmethod
    def of(cls, stations: StationSet, et0: pd.DataFrame) -> "DailyRecords":
        """Join daily records to their ET0, a table of station, date and et0.

        A series runs from its first day with ET0 to the station's last record.
        """
        weather = [name for name in WEATHER_USED if name in stations.records]
        keys = ["station", "date"]
        days = stations.records[[*keys, *weather]].astype({"station": str})
        days = days.merge(et0[[*keys, "et0"]].astype({"station": str}), on=keys, how="left")
        return cls(stations, {str(id_): _series(rows) for id_, rows in days.groupby("station")})

    def each(
        self, job: Callable[[str, DailySeries], Result]
    ) -> tuple[dict[str, Result], list[Finding]]:
        """The job's result by station. Stations that it refuses are reported, unless all are."""
        results, refusals = {}, []
        for station, series in self.series.items():
            try:
                results[station] = job(station, series)
            except (InputError, ModelError) as error:
                refusals.append((self.stations.label(station), error))
        if not results:
            label, cause = refusals[0]
            others = " No other station can be used either." if len(refusals) > 1 else ""
            raise type(cause)(f"{label}: {cause}{others}")
        return results, [
            Finding("station-left-out", f"{label} is left out. {cause}")
            for label, cause in refusals
        ]

    def note(self, code: str, message: str, details: dict[str, str]) -> Iterator[Finding]:
        """One finding that lists the stations concerned with a detail each, if there are any."""
        if details:
            listed = (f"{self.stations.label(id_)}: {detail}" for id_, detail in details.items())
            yield Finding(code, f"{message} ({some_of(listed)}).")

    def gaps(self, used: dict[str, DailySeries]) -> Iterator[Finding]:
        """Say how many days have no ET0."""
        yield from self.note(
            "gaps",
            "Days without ET0 are kept as gaps, and nothing is learned from them",
            {
                station: f"{len(series) - series.count} of {len(series)} days"
                for station, series in used.items()
                if series.count < len(series)
            },
        )


def _series(rows: pd.DataFrame) -> DailySeries:
    table = rows.drop(columns="station").set_index("date").sort_index().asfreq("D").astype(float)
    table = table.loc[table["et0"].first_valid_index() :]
    columns = {str(name): column.to_numpy() for name, column in table.items()}
    return DailySeries(np.datetime64(table.index[0], "D"), columns.pop("et0"), columns)
