"""The real days of a place: how its nearest daily record spreads each month over its days.

Rain that was interpolated between gauges would be a drizzle that no field gets. So only the
months' totals are interpolated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices
from etmap.crops.decades import MONTH_OF_DAY, YEAR, day_of_year
from etmap.maps.inputs import Inputs
from etmap.maps.stations.review import FAR_KM
from etmap.maps.timeline import TimeSpan
from etmap.quantities import RAIN, Quantity
from etmap.spatial.neighbours import nearest
from etmap.spatial.places import Places

_LAST_OF_FEBRUARY = day_of_year(2, 28)


@dataclass(frozen=True, eq=False)
class RealDays:
    """Each day's ratio to its month's mean, (year, 365, place), or None if there are no days."""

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
    def _ratios(self) -> Array:
        """Of every station, with a last column of NaN for places that have none."""
        assert self._table is not None
        table = self._table.assign(**{"": np.nan})
        return np.array(
            [self._of_year(table.reindex(_dates(year)).to_numpy()) for year in self.years]
        )

    def _of(self, stations: Indices) -> Array:
        return self._ratios[..., stations]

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
        return np.array([self._of_year(source.values(places, span)) for span in spans])

    def _of_year(self, days: Array) -> Array:
        """From the 365 or 366 days of a year. A missing day is dry, or has the month's ET0."""
        month = MONTH_OF_DAY
        if is_leap := len(days) > YEAR:
            month = np.insert(month, _LAST_OF_FEBRUARY, 1)
        known = np.isfinite(days)
        counted = np.ones_like(known) if self.quantity == RAIN else known
        in_month = np.eye(12)[:, month]
        sums = in_month @ np.nan_to_num(days)
        means = np.where(sums > 0, sums, np.nan) / np.maximum(in_month @ counted, 1)
        ratios = np.where(known, days, 0 if self.quantity == RAIN else means[month]) / means[month]
        if is_leap:  # the year has 365 days, and the soil is to get all its rain
            if self.quantity == RAIN:
                ratios[_LAST_OF_FEBRUARY] += ratios[_LAST_OF_FEBRUARY + 1]
            ratios = np.delete(ratios, _LAST_OF_FEBRUARY + 1, axis=0)
        return ratios.astype(np.float32)


def _dates(year: int) -> pd.DatetimeIndex:
    return pd.date_range(f"{year}-01-01", f"{year}-12-31")
