"""How well the stations serve one area: which of them count, what they miss, and by how much."""

from dataclasses import replace
from functools import cached_property

import pandas as pd

from etmap.maps.area import Area
from etmap.maps.layers import Sheet
from etmap.maps.stations.accuracy import Accuracy, accuracy_of, site_table
from etmap.maps.stations.coverage import RegionSample
from etmap.maps.stations.source import StationSource
from etmap.quantities import DISTANCE
from etmap.spatial.elevation import Dem


class StationReview:
    """It refuses stations that cannot be meant for the area."""

    def __init__(self, source: StationSource, area: Area, dem: Dem) -> None:
        self._source, sample, name = source, RegionSample(area), area.region.name
        self._in_reach = sample.in_reach(source.network.observations, source.settings.neighbors)
        self.network = source.network.keeping(self._in_reach)
        places = self.network.observations.places
        km = sample.nearest_km(places)
        far = sample.check_distance(km, name, source.settings.max_distance)
        dem_notes = sample.check_dem(dem)
        self.extrapolation = sample.extrapolation(places, km, dem=dem)
        self._representative = sample.representative(places)
        self.findings = [
            *self.network.findings(source.timeline),
            *far,
            *self.extrapolation.findings(name),
            *dem_notes,
            *source.findings,
        ]

    @property
    def table(self) -> pd.DataFrame:
        """The values that are mapped, as in `stations.csv`."""
        return self._source.table

    @cached_property
    def accuracy(self) -> Accuracy:
        """The errors at stations that are left out in turn."""
        source = self._source
        return accuracy_of(
            source, self.network, source.misses[self._in_reach], self._representative
        )

    @cached_property
    def sites(self) -> pd.DataFrame:
        """A row for each station in reach: where its values came from, and its error."""
        return site_table(self._source, self.accuracy)

    @property
    def tags(self) -> dict[str, str]:
        """For the rasters."""
        methods = sorted(map(str, self.table["method"].unique()))
        return {"STATION_METHODS": ", ".join(methods), "STATIONS": str(len(self.network.stations))}

    def distance_sheet(self) -> Sheet:
        """How far each cell is from a station."""
        sheet = Sheet.derived([DISTANCE], lambda places: [self._source.distance_km(places)])
        return replace(sheet, uses_elevation=False)
