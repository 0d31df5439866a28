"""Station input for every command: files or frames in, a checked `StationSet` out."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from etmap.records.options import ReadOptions
from etmap.records.stationset import STEPS, StationSet
from etmap.records.table import Source, read_tables
from etmap.variables import STATION_COLUMNS, WEATHER

Sources = Source | Sequence[Source]
Bounds = tuple[float, float, float, float]


def load_stations(
    sources: Sources,
    options: ReadOptions,
    *,
    need_position: bool = True,
    near: Bounds | None = None,
) -> StationSet:
    """Read and check station records."""
    frame = pd.concat([_frame(source, options) for source in _listed(sources)], ignore_index=True)
    frame["station"] = frame["station"].astype(str).astype("category")
    frame = frame.reindex(columns=frame.columns.union(["name", "lat", "lon", "elevation", "year"]))
    sites = frame.groupby("station")[["name", "lat", "lon", "elevation"]].first()
    sites.index = sites.index.astype(str)
    sites["name"] = sites["name"].astype(object).fillna(sites.index.to_series()).astype(str)
    sites = sites.astype({"elevation": float}).assign(elevation_source="given")
    date = frame["date"] if "date" in frame else pd.Series(pd.NaT, frame.index, "datetime64[us]")
    month = frame["month"].fillna(date.dt.month) if "month" in frame else date.dt.month
    year = frame["year"].fillna(date.dt.year).astype("Int64")
    step = pd.Categorical.from_codes(np.where(date.notna(), 2, year.notna()), pd.Index(STEPS))
    records = pd.DataFrame(
        {"station": frame["station"], "step": step, "month": month.astype("int64"), "year": year}
    ).assign(date=date, **{name: frame[name].astype(float) for name in WEATHER if name in frame})
    if "quality" in frame:
        records["quality"] = frame["quality"]
    order = ["station", "step", "year", "month", "date"]
    return StationSet(sites, records.sort_values(order, ignore_index=True))


def source_files(sources: Sources) -> list[Path]:
    """The files that a read would open."""
    return [Path(s) for s in _listed(sources) if not isinstance(s, pd.DataFrame)]


def _listed(sources: Sources) -> list[Source]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _frame(source: Source, options: ReadOptions) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame) or Path(source).suffix != ".pen":
        (table,) = read_tables(source, STATION_COLUMNS, options)
        return table.frame if "station" in table.frame else table.frame.assign(station=table.name)
    lines = Path(source).read_text(encoding="latin-1").splitlines()
    _, name, elevation, lat, _, lon, _ = next(csv.reader(lines))
    columns = ["tmax", "tmin", "rh", "u2", "sunshine", "rs", "et0"]
    frame = pd.DataFrame(np.loadtxt(lines[1:13]), columns=columns)
    site = {"lat": float(lat), "lon": float(lon), "elevation": float(elevation)}
    return frame.assign(u2=frame["u2"] / 86.4, month=range(1, 13), station=name, **site)
