"""Checked station records in canonical units: what every reader gives and every method takes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding
from etmap.messages import station_label
from etmap.tables.names import ColumnReading

STEPS = ("normal", "monthly", "daily")


@dataclass(frozen=True)
class SourceReading:
    """What was read from one file, sheet or frame."""

    name: str
    layout: str
    rows: int
    columns: tuple[ColumnReading, ...]
    unused: tuple[str, ...] = ()
    unused_numeric: tuple[str, ...] = ()  # those of them that may be measurements


@dataclass(frozen=True, eq=False)
class StationSet:
    """Stations and their checked records, in canonical units.

    Attributes
    ----------
    sites
        A row for each station, indexed by id in sorted order: `name`, `lat` and `lon` (degrees),
        `elevation` (m) and `elevation_source` (`given`, `dem` or `unknown`).
    records
        A row for each station and time, sorted by station, step and time: `station` (categorical,
        with the ids of `sites`), `step` (one of `STEPS`), `month`, `year` (NA for normals) and
        `date` (NaT unless daily). Then come those of `variables.WEATHER` that the input holds, with
        NaN where a value is missing, and `quality` if the input has it. Temperatures are in °C,
        `u2` in m/s at 2 m, and `et0` and `rain` in mm/day at every step.
    findings
        What was set aside, skipped or assumed in reading.
    sources
        How each file was understood.
    set_aside
        The `lat` and `lon`, by id, of the stations that were left out.
    input_rows
        For a lone DataFrame or Dataset, the record that each of its rows went into: `station`,
        `year`, `month` and `day` (0 where it has none), indexed by the row's position.
    is_row_by_row
        Whether each of those rows is a whole record, as an hour or a row of twelve months is not.
    """

    sites: pd.DataFrame
    records: pd.DataFrame
    findings: tuple[Finding, ...] = ()
    sources: tuple[SourceReading, ...] = ()
    set_aside: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["lat", "lon"], dtype=float)
    )
    input_rows: pd.DataFrame | None = None
    is_row_by_row: bool = False

    def values(self, variable: str) -> NDArray[np.float64]:
        """One variable for each record; all NaN if the input lacks it."""
        if variable not in self.records:
            return np.full(len(self.records), np.nan)
        return np.asarray(self.records[variable].to_numpy(dtype=np.float64, na_value=np.nan))

    def site_rows(self) -> NDArray[np.intp]:
        """For each record, the position of its station in `sites`."""
        station = self.records["station"].cat
        return np.asarray(self.sites.index.get_indexer(station.categories)[station.codes])

    def site_values(self, column: str) -> NDArray[np.float64]:
        """`lat`, `lon` or `elevation` for each record."""
        return np.asarray(self.sites[column], dtype=np.float64)[self.site_rows()]

    def where(self, keep: "NDArray[np.bool_] | pd.Series[bool]") -> "StationSet":
        """The records that a mask keeps, and only their stations."""
        if np.all(keep):
            return self
        return self.with_records(self.records[np.asarray(keep)])

    def select(self, stations: Iterable[str]) -> "StationSet":
        """Only the stations with these ids."""
        return self.where(self.records["station"].isin(list(stations)))

    def with_records(self, records: pd.DataFrame) -> "StationSet":
        """The same set with other records, less the stations that then have none."""
        station = records["station"].cat.remove_unused_categories()
        has_records = station.cat.categories.get_indexer(self.sites.index) >= 0  # isin is slow
        return replace(
            self,
            sites=self.sites[has_records],
            records=records.assign(station=station).reset_index(drop=True),
        )

    def with_findings(self, findings: Iterable[Finding]) -> "StationSet":
        """The same set with more findings."""
        return replace(self, findings=(*self.findings, *findings))

    def by_step(self) -> dict[str, "StationSet"]:
        """A set for each time step that is present."""
        masks = {step: (self.records["step"] == step).to_numpy() for step in STEPS}
        return {step: self.where(mask) for step, mask in masks.items() if mask.any()}

    def label(self, station: str) -> str:
        """A station as messages name it: `Multan (41675)`."""
        return station_label(station, self.sites.at[station, "name"])
