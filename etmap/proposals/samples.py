"""A station's first rows as plain numbers, with the climate that their place should have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices
from etmap.physics.air import dew_point, saturation_pressure
from etmap.physics.calendar import days_in_month, mid_month_day
from etmap.physics.radiation import daylight_hours, extraterrestrial_radiation
from etmap.spatial.elevation import open_dem
from etmap.tables.cells import Cells, distinct
from etmap.tables.numbers import MISSING_CODES, parse_numbers
from etmap.tables.timing.times import Times
from etmap.weather.expected import expected_normals

_CODES = (*MISSING_CODES, 8888, 9999, 32767, -32768)
_FEWEST_READINGS = 4  # in a day, for a logger's record
_USUAL_WIND = 2.2  # m/s. The climate knows little of a mast's exposure, so it is drawn towards this
_SAME_SERIES = 0.995  # a correlation
_ROWS_COMPARED, _FEWEST_CHANGES = 400, 10  # to tell a shifted copy of a column
_PAN = 1.2  # a pan loses more than grass does


class Place(NamedTuple):
    """A position in degrees and a height in m, each NaN if it is not known."""

    lat: float = np.nan
    lon: float = np.nan
    elevation: float = np.nan

    def ground(self) -> float:
        """The height of the bundled terrain there."""
        return float(open_dem(None).sample(lon=np.array([self.lon]), lat=np.array([self.lat]))[0])


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The columns of numbers, with a value for each day or month.

    Attributes
    ----------
    columns
        By position in the table. Readings through a day are averaged.
    ranges
        Of readings through a day, the day's highest less its lowest.
    written
        Each column's values as the rows have them.
    readings
        How many rows a day had.
    month, day
        Of the year. They are 0 and NaN if the table's times cannot be read.
    usual
        By variable, the climate's value for each row, with `ra` and `daylight`. It is empty until
        the sample is placed.
    """

    columns: dict[int, Array]
    ranges: dict[int, Array]
    written: dict[int, Array]
    step: Literal["hourly", "daily", "monthly"]
    readings: float
    month: Indices
    day: Array
    usual: dict[str, Array]

    @classmethod
    def of_months(cls, month: Indices) -> "Excerpt":
        """One with no columns, for the climate of some months."""
        return cls({}, {}, {}, "monthly", 1, month, mid_month_day(month), {})

    @property
    def month_days(self) -> Array:
        """The length of each row's month, or NaN if the rows are not months."""
        if self.step != "monthly":
            return np.full(len(self.month), np.nan)
        return np.asarray(days_in_month(np.maximum(self.month, 1)), dtype=float)

    def without_repeats(self, positions: Sequence[int]) -> list[int]:
        """Some columns, less each that only repeats another, as in a second unit."""
        kept: list[int] = []
        for at in filter(self.columns.__contains__, positions):
            values = pd.Series(self.columns[at])
            with np.errstate(invalid="ignore", divide="ignore"):
                ties = [
                    values.corr(pd.Series(self.columns[other]), min_periods=20) for other in kept
                ]
            if not any(tie > _SAME_SERIES for tie in ties):
                kept.append(at)
        return kept

    def at(self, place: Place) -> "Excerpt":
        """The same, with the climate of a place."""
        if not (abs(place.lat) <= 90 and self.month.all()):
            return self
        usual = {name: normal[self.month - 1] for name, normal in _normals(place).items()}
        usual["ra"] = extraterrestrial_radiation(lat=place.lat, day=self.day)
        usual["daylight"] = daylight_hours(lat=place.lat, day=self.day)
        return replace(self, usual=usual)


def numbers_in(cells: Cells) -> dict[int, Array]:
    """The columns that are mostly numbers, with NaN for any other cell and for the usual codes."""
    columns = {}
    for position in range(len(cells.headers)):
        if cells.body[position].dtype.kind in "Mmb":
            continue
        codes, written = distinct(cells.body[position])
        parsed = parse_numbers(written, decimal=cells.decimal or ".")
        values = parsed.values[codes]
        if np.count_nonzero(~np.isnan(values)) > np.count_nonzero(parsed.unreadable[codes]):
            columns[position] = np.where(np.isin(values, _CODES), np.nan, values)
    return columns


def is_shifted(values: Array, others: Array) -> bool:
    """Whether a column's changes from row to row are another's, a row earlier or later."""
    values, others = values[:_ROWS_COMPARED], others[:_ROWS_COMPARED]
    changes = np.abs(np.diff(values)) > 0
    if changes.sum() < _FEWEST_CHANGES or np.array_equal(values, others, equal_nan=True):
        return False
    is_later, is_earlier = values[1:] == others[:-1], values[:-1] == others[1:]
    return bool(max(is_later[changes].mean(), is_earlier[changes].mean()) > 0.9)


def sample_of(numbers: dict[int, Array], times: Times | None, rows: Indices) -> Excerpt:
    """Some rows of a table's numbers, which should be of one station."""
    frame = pd.DataFrame({at: values[rows] for at, values in numbers.items()}, index=rows)
    written = {at: values.dropna().to_numpy() for at, values in frame.items()}
    step: Literal["hourly", "daily", "monthly"] = "daily"
    readings, month, day = 1.0, np.zeros(len(rows), dtype=np.intp), np.full(len(rows), np.nan)
    ranges = {}
    if times is not None:
        dates = pd.DatetimeIndex(times.dates()[rows]).normalize()
        if dates.nunique() <= len(set(zip(times.year[rows], times.month[rows], strict=True))) > 1:
            step = "monthly"
        if step == "monthly" or dates.hasnans:
            step, month = "monthly", times.month[rows].astype(np.intp)
            day = mid_month_day(month)
        else:
            if len(dates) >= _FEWEST_READINGS * dates.nunique():
                step, readings = "hourly", float(dates.value_counts().median())
                # Some loggers leave the radiation blank by night.
                for at in frame.columns[frame.isna().mean().between(0.25, 0.7)]:
                    frame[at] = frame[at].fillna(0)
                    written[at] = frame[at].to_numpy()
                ranges = dict((frame.groupby(dates).max() - frame.groupby(dates).min()).items())
            frame = frame.groupby(dates).mean()
            month, day = frame.index.month.to_numpy(np.intp), frame.index.day_of_year.to_numpy()
    columns = {at: values.to_numpy() for at, values in frame.items() if values.notna().any()}
    spans = {at: values.to_numpy() for at, values in ranges.items()}
    return Excerpt(columns, spans, written, step, readings, month, day, {})


def _normals(place: Place) -> dict[str, Array]:
    """The twelve months of everything that a column may hold."""
    elevation = place.elevation
    if not -450 <= elevation <= 8850:
        elevation = 0.0 if np.isnan(place.lon) else place.ground()
    lat, lon, height = (np.array([value]) for value in (place.lat, place.lon, elevation))
    found = expected_normals(lon=lon, lat=lat, elevation=height)
    normals = {name: np.asarray(values[:, 0], dtype=float) for name, values in found.items()}
    normals["tmean"] = (normals["tmax"] + normals["tmin"]) / 2
    for name, temperature in {"rh": "tmean", "rh_max": "tmin", "rh_min": "tmax"}.items():
        saturated = saturation_pressure(normals[temperature])
        normals[name] = np.minimum(100 * normals["ea"] / saturated, 97)
    normals["tdew"] = dew_point(normals["ea"])
    normals["wind"] = normals["u2"] ** 0.7 * _USUAL_WIND**0.3
    normals["evaporation"] = _PAN * normals["et0"]
    normals["cloud"] = 1 - normals["sunshine"] / np.maximum(normals["daylight"], 0.1)
    return normals
