"""Some years or days of a longer record.

The records around the period tell what the stations that miss it would have read. Without them,
maps of two periods would differ wherever a station opened or closed in between.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, some_of
from etmap.maps.source import Source
from etmap.maps.stations.source import StationSource
from etmap.maps.timeline import MAX_DAYS, MAX_MONTHS, TimeSpan
from etmap.messages import between
from etmap.quantities import Quantity
from etmap.records.aggregate import linked_groups
from etmap.settings.mapping import SourceSettings
from etmap.settings.years import Period
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Places

_DAYS_AROUND = 30  # a station's level changes with the season


class Cut(NamedTuple):
    """A table of months or days, cut to a period."""

    inside: pd.DataFrame
    widened: pd.DataFrame  # empty if it would add nothing

    @classmethod
    def of(cls, table: pd.DataFrame, period: Period | None, *, daily: bool) -> "Cut":
        """Widened by the rows that stations link to the period, as far as one run can hold."""
        if period is None or table.empty:
            return cls(table, pd.DataFrame())
        if daily:
            time, first, last = table["date"], pd.Timestamp(period.first), pd.Timestamp(period.last)
            margin = pd.Timedelta(days=min(_DAYS_AROUND, (MAX_DAYS - (last - first).days - 1) // 2))
        else:
            time, (first, last) = table["year"], period.years
            margin = (MAX_MONTHS // 12 - (last - first) - 1) // 2
        inside, near = time.between(first, last), time.between(first - margin, last + margin)
        if not inside.any() or near.sum() <= inside.sum():
            return cls(table[inside], pd.DataFrame())
        groups = linked_groups(table[near], "date" if daily else "year")
        return cls(table[inside], table[near][np.isin(groups, groups[inside[near]])])


class PeriodSource(StationSource):
    """Values from the widened table. Distances and errors are those of the period's stations."""

    def __init__(
        self, quantity: Quantity, cut: Cut, settings: SourceSettings, dem: Dem, background: Source
    ) -> None:
        super().__init__(quantity, cut.inside, settings, dem, background)
        self._widened = wide = StationSource(quantity, cut.widened, settings, dem, background)
        self.name, self.description = wide.name, wide.description
        self.uses_elevation = wide.uses_elevation

    def _values(self, places: Places, span: TimeSpan) -> Array:
        return self._widened.values(places, span)


def about_years(table: pd.DataFrame, *, studied: bool) -> list[Finding]:
    """What keeps a monthly series from showing how its years differ."""
    if table.empty:
        return []
    found = []
    groups = linked_groups(table.assign(month=1), "year")
    if groups.max() > 0:
        years = table["year"].groupby(groups).agg(["min", "max"]).sort_values("min").to_numpy()
        message = (
            f"No station's record links these years: {some_of(between(*x) for x in years)}. The "
            "maps cannot show how they differ, so a trend or a change across them means nothing."
        )
        found.append(Finding("unlinked-years", message, "serious" if studied else "warning"))
    if (~table["method"].isin(["penman-monteith", "given"])).mean() > 0.5:
        message = (
            "Changes in humidity, wind or radiation are not seen where those are not measured. "
            "From temperatures alone, years differ about half as much as they really do, so trends "
            "and the excess of a dry year tend to be too small."
        )
        found.append(Finding("estimated-years", message, "warning" if studied else "note"))
    return found
