"""Stations that have a mean temperature, and at most one of Tmax and Tmin.

A station that has both extremes goes by them alone. So in checked records, `tmean` has a value
just where the daily range was not measured.
"""

import numpy as np
import pandas as pd

from etmap.arrays import Mask
from etmap.climate.world import world_climate
from etmap.errors import Finding, Question
from etmap.messages import option
from etmap.records.checks import named
from etmap.records.rows import Rows
from etmap.tables.cells import Cells
from etmap.tables.names import Column
from etmap.tables.table import Table
from etmap.variables import WEATHER
from etmap.weather.daily_range import HOW, extremes_around
from etmap.weather.measures import TEMPERATURES

_FARTHEST_EXTREME = 25.0  # degrees from the mean, which allows for °F
_ROWS_JUDGED = 400


def lacks_extremes(table: Table) -> bool:
    """Whether any station of a table has no Tmax or no Tmin at all."""
    frame = table.frame
    if not {*TEMPERATURES} <= {*frame}:
        return True
    known = frame[list(TEMPERATURES)].notna()
    if "station" not in frame:
        return not known.any().all()
    return not known.groupby(frame["station"], observed=True).any().all(axis=None)


def ask_about_unread_extremes(cells: Cells, table: Table, mean: Column) -> None:
    """Stop where columns that were not read lie around the mean, as the lacking extremes would."""

    def numbers(position: int) -> "pd.Series[float]":
        texts = cells.body[position].iloc[:_ROWS_JUDGED].astype(str).str.replace(",", ".")
        return pd.to_numeric(texts, errors="coerce")

    tmean = numbers(mean.position)
    farthest = _FARTHEST_EXTREME * (10 if table.columns["tmean"].unit == "0.1 °C" else 1)
    read = {column.header for column in table.columns.values()}
    unread = {
        header: numbers(at)
        for at, header in enumerate(cells.headers)
        if header not in read and at in cells.body
    }
    found = []
    for name, side in (("tmax", 1), ("tmin", -1)):
        if name in table.columns:
            continue
        for header, values in unread.items():
            beyond = (side * (values - tmean)).dropna()
            is_beside = beyond.between(0, farthest, inclusive="right").mean() > 0.8
            moves_along = ((values - values.mean()) * (tmean - tmean.mean())).sum() > 0
            if is_beside and moves_along:
                found.append(repr(header))
                break
        else:
            return
    if found:
        answer = {"column": {"tmean": mean.header}}
        raise Question(
            f"{cells.name}: has a mean temperature, and {' and '.join(found)} may hold the day's "
            "extremes, which give a surer ET0.",
            f"If so, point to them, as in {option('column', {'tmin': 'HEADER'})}. To go by the "
            f"mean, add {option('column', answer['column'])}.",
            [answer],
        )


def drop_spare_means(rows: Rows) -> list[Finding]:
    """Forget the means of stations that have both extremes, and any rows that had nothing else."""
    if "tmean" not in rows or not all(name in rows for name in TEMPERATURES):
        return []
    has_both = np.all([rows.per_station(~np.isnan(rows[x])) > 0 for x in TEMPERATURES], axis=0)
    spare = has_both[rows["station"]] & ~np.isnan(rows["tmean"])
    rows.blank("tmean", spare)
    emptied = spare & np.all([np.isnan(rows[name]) for name in WEATHER if name in rows], axis=0)
    listed = named(rows.sites, rows.per_station(emptied) > 0)
    if np.isnan(rows["tmean"]).all():
        del rows.columns["tmean"]
    if not listed:
        return []
    rows.take(~emptied)
    before = "The mean temperature is not used where there are records of Tmax and Tmin: "
    return [Finding.listing("mean-unused", before, listed, level="note")]


def fill_extremes(rows: Rows, sites: pd.DataFrame) -> list[Finding]:
    """Give Tmax and Tmin to the rows that have a mean. The rows of one time must be merged."""
    if "tmean" not in rows:
        return []
    climate = world_climate(**sites[["lon", "lat", "elevation"]].astype(float))
    usual_range = climate.fields["range"][rows["month"] - 1, rows["station"]]
    known = {name: rows[name] for name in TEMPERATURES if name in rows}
    extremes = extremes_around(rows["tmean"], usual_range=usual_range, **known)
    filled: Mask = ~np.isnan(extremes[0])
    for name, values in zip(TEMPERATURES, extremes, strict=True):
        rows.columns[name] = np.where(filled, values, known.get(name, np.nan))
    if not filled.any():
        return []
    listed = named(sites, rows.per_station(filled) > 0)
    before = "There is a mean temperature, but not both extremes, at "
    return [Finding.listing("mean-temperature", before, listed, f". So {HOW}.")]
