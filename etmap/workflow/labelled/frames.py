"""The table of `estimate_et0` under the labels of the DataFrame that it came from."""

import numpy as np
import pandas as pd

from etmap.arrays import Indices
from etmap.errors import Finding, announce
from etmap.records.stationset import StationSet


def labelled_like(frame: pd.DataFrame, records: StationSet, table: pd.DataFrame) -> pd.DataFrame:
    """The table with an index by which pandas can only align it rightly with the frame.

    If the frame's rows are records, it has their labels. If they are not, its index is the
    station and the time, which labels no row of the frame.
    """
    if not records.is_row_by_row:
        return _by_station_and_time(table)
    rows = table_rows(records, table, len(frame))
    # A level that has a column's name would make `groupby` and `sort_values` ambiguous.
    names = [None if name in table.columns else name for name in frame.index.names]
    index = frame.index.set_names(names)
    if index.is_unique:
        kept = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
        return table.take(rows[kept]).set_axis(index[kept])
    return table.reindex(rows).set_axis(index)  # repeated labels align only row by row


def _by_station_and_time(table: pd.DataFrame) -> pd.DataFrame:
    # A day is a period here, as a timestamp would be the label of its first hour too.
    levels = [table[name] for name in ("station", "year", "month") if name in table]
    if "date" in table:
        levels.append(table["date"].dt.to_period("D"))
    table = table.set_axis(pd.MultiIndex.from_arrays(levels, names=[None] * len(levels)))
    message = (
        "The result's rows are not those of the table, so it cannot be assigned to a column of "
        "that. It is indexed by station and time."
    )
    announce([Finding("other-rows", message)])
    table.attrs["findings"] = (*table.attrs["findings"], Finding("other-rows", message, "note"))
    return table


def table_rows(records: StationSet, table: pd.DataFrame, size: int) -> Indices:
    """For each of the input's rows, the position of its record in the table, or -1 for none."""
    given = records.input_rows
    assert given is not None
    parts = table.reindex(columns=["year", "month", "day"]).astype(float)
    if "date" in table:
        for name in parts:
            parts[name] = getattr(table["date"].dt, name).fillna(parts[name])
    ids = given["station"].cat.categories
    station = ids.get_indexer(table["station"].cat.categories)[table["station"].cat.codes]
    held = pd.Index(_keys(station, parts.fillna(0)))
    rows = np.full(size, -1)
    rows[given.index] = held.get_indexer(_keys(given["station"].cat.codes.to_numpy(), given))
    return rows


def _keys(station: Indices, times: pd.DataFrame) -> Indices:
    year, month, day = (times[name].to_numpy(np.int64) for name in ("year", "month", "day"))
    return np.asarray(((station.astype(np.int64) * 10_000 + year) * 100 + month) * 100 + day)
