"""The real days of a place: how its nearest daily record spreads each month over its days.

Rain that was interpolated between gauges would be a drizzle that no field gets. So only the
months' totals are interpolated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices, first_known
from etmap.crops.decades import YEAR, day_of_year
from etmap.crops.soil.days import Record
from etmap.maps.inputs import Inputs
from etmap.maps.stations.review import FAR_KM
from etmap.maps.timeline import TimeSpan
from etmap.quantities import Quantity
from etmap.settings.water import WaterSettings
from etmap.spatial.neighbours import nearest
from etmap.spatial.places import Places

_LAST_OF_FEBRUARY = day_of_year(2, 28)
_MOST_MISSING_DAYS = 3


@dataclass(frozen=True, eq=False)
class RealDays:
    """A quantity's days, (year, 366, place), or None. Most years do not use the last."""

    inputs: Inputs
    quantity: Quantity
    years: Sequence[int]

    def at(self, places: Places) -> Array | None:
        """From the nearest station within reach, or else from daily grids."""
        if self._table is None:
            return self._from_grids(places)
        return self._of(self._nearest(places))

    def at_stations(self, ids: Sequence[str], places: Places) -> Array | None:
        """Each station's own, or else the nearest one's."""
        if self._table is None:
            return None
        own = self._table.columns.get_indexer(ids)
        return self._of(np.where(own >= 0, own, self._nearest(places)))

    @property
    def exist(self) -> bool:
        """Whether there are any."""
        return self._table is not None or self._grids_have_days

    @cached_property
    def _table(self) -> pd.DataFrame | None:
        """A row for each date and a column for each station."""
        tables = self.inputs.stations.tables if self.inputs.stations else {}
        if self.quantity not in tables or (days := tables[self.quantity].days) is None:
            return None
        days = days.astype({"station": str})
        return days.pivot_table(self.quantity.name, "date", "station", dropna=False)

    @cached_property
    def _by_year(self) -> Array:
        """Of every station, with a last column of NaN for places that have none."""
        assert self._table is not None
        table = self._table.assign(**{"": np.nan})
        return np.array([_padded(table.reindex(_dates(year)).to_numpy()) for year in self.years])

    def _of(self, stations: Indices) -> Array:
        return self._by_year[..., stations]

    def _nearest(self, places: Places) -> Indices:
        """The number of each place's station, or -1."""
        assert self._table is not None and self.inputs.stations
        sites = self.inputs.stations.sites.rename(index=str).reindex(self._table.columns)
        lon, lat = sites[["lon", "lat"]].to_numpy(float).T
        placed, asked = np.flatnonzero(np.isfinite(lon + lat)), np.isfinite(places.xyz).all(axis=1)
        found = np.full(len(places), -1)
        if placed.size and asked.any():
            which, km = nearest(places.xyz[asked], Places.at(lon=lon, lat=lat).xyz[placed], 1)
            found[asked] = np.where(km[:, 0] <= 2 * FAR_KM, placed[which[:, 0]], -1)
        return found

    @property
    def _grids_have_days(self) -> bool:
        grids = self.inputs.grids
        return bool(grids and grids.has_days(self.quantity))

    def _from_grids(self, places: Places) -> Array | None:
        source = self.inputs.background(self.quantity)
        if source is None or not self._grids_have_days:
            return None
        spans = [TimeSpan.of_days(list(_dates(year).date)) for year in self.years]
        return np.array([_padded(source.values(places, span)) for span in spans])


def record_of(
    years: Sequence[int],
    et0: Array,
    rain: Array,
    et0_days: Array | None,
    rain_days: Array | None,
    settings: WaterSettings,
) -> Record:
    """What a soil goes through, from each year's months and any of `RealDays`."""
    if et0_days is not None:
        et0_days = _ratios_and_means(et0_days, years, is_rain=False)[0]
    if rain_days is not None:
        rain_days, means = _ratios_and_means(rain_days, years, is_rain=True)
        if not settings.dry_year:  # whose years are chosen already
            rain = first_known(rain, means)
    return Record(tuple(years), et0, rain, et0_days, rain_days)


def _ratios_and_means(days: Array, years: Sequence[int], *, is_rain: bool) -> tuple[Array, Array]:
    """Each day's ratio to its month's mean, and that mean where nearly every day is known.

    A missing day is dry, or has the month's ET0. The year gets 365 days, and keeps all its rain.
    """
    all_ratios, all_means = [], []
    for year, values in zip(years, days, strict=True):
        month = np.asarray(_dates(year).month) - 1
        values, in_month = values[: len(month)], np.eye(12, dtype=np.float32)[:, month]
        known, lengths = np.isfinite(values), in_month.sum(axis=1, keepdims=True)
        counts = in_month @ known
        means = in_month @ np.nan_to_num(values) / (lengths if is_rain else np.maximum(counts, 1))
        ratios = first_known(values, 0 if is_rain else means[month])
        ratios = ratios / np.where(means > 0, means, np.nan)[month]
        if len(month) > YEAR:
            if is_rain:
                ratios[_LAST_OF_FEBRUARY] += ratios[_LAST_OF_FEBRUARY + 1]
            ratios = np.delete(ratios, _LAST_OF_FEBRUARY + 1, axis=0)
        all_ratios.append(ratios)
        all_means.append(np.where(counts >= lengths - _MOST_MISSING_DAYS, means, np.nan))
    return np.array(all_ratios, np.float32), np.array(all_means, np.float32)


def _padded(days: Array) -> Array:
    return np.pad(days.astype(np.float32), [(0, YEAR + 1 - len(days)), (0, 0)])


def _dates(year: int) -> pd.DatetimeIndex:
    return pd.date_range(f"{year}-01-01", f"{year}-12-31")
