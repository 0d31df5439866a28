"""From what was read to the sources that maps, places and crops draw on."""

from dataclasses import dataclass

from etmap.errors import Finding
from etmap.maps.source import Source
from etmap.maps.stations.source import StationSource
from etmap.maps.stations.values import StationValues
from etmap.quantities import ET0
from etmap.settings.mapping import SourceSettings
from etmap.spatial.elevation import Dem, open_dem


@dataclass(frozen=True, eq=False)
class Inputs:
    """A command's sources, with what was found on the way and the time that they span."""

    et0: Source
    dem: Dem
    period: str
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, settings: SourceSettings, values: StationValues) -> "Inputs":
        """The sources that the settings ask for."""
        dem = open_dem(settings.dem)
        et0 = StationSource(ET0, values.table, settings, dem)
        return cls(et0, dem, values.period, values.findings)
