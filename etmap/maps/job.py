"""Everything about a map job that is settled before a cell is worked out."""

from dataclasses import dataclass

from etmap import __version__
from etmap.errors import Finding
from etmap.maps.area import Area
from etmap.maps.coverage import Extrapolation, RegionSample
from etmap.maps.network import Network, mappable
from etmap.maps.station_values import StationValues
from etmap.maps.stations import Field
from etmap.maps.timeline import Timeline
from etmap.settings.mapping import MapSettings
from etmap.spatial.elevation import Dem, open_dem
from etmap.spatial.grid import Grid
from etmap.spatial.interpolate.choice import choose
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.places import Mask

_MOST_NEIGHBOURS_TRIED = 24


@dataclass(frozen=True)
class Plan:
    """An area and the field that is drawn on it."""

    settings: MapSettings
    area: Area
    values: StationValues
    field: Field
    dem: Dem
    extrapolation: Extrapolation
    judges: Mask
    findings: tuple[Finding, ...]

    @classmethod
    def make(cls, settings: MapSettings, area: Area, values: StationValues) -> "Plan":
        """Pick the stations in reach and the interpolator, and check that they suit the region."""
        table, dem = mappable(values.table), open_dem(settings.dem)
        timeline = Timeline.of(table, settings.monthly_unit)
        network, sample = Network.of(table, timeline, dem), RegionSample(area.footprint)
        neighbours = max(settings.neighbors, _MOST_NEIGHBOURS_TRIED)
        network = network.keeping(sample.in_reach(network.observations, neighbours))
        places = network.observations.places
        km = sample.nearest_km(places)
        far = sample.check_distance(km, area.region.name, settings.max_distance)
        lon, lat = network.stations[["lon", "lat"]].to_numpy().T
        lon = area.region.nearby_longitudes(lon)
        dem_notes = sample.check_dem(dem)
        extrapolation = sample.extrapolation(places, km, lon=lon, lat=lat, dem=dem)
        judges = sample.judges(places)
        idw = Idw(settings.power, settings.neighbors)
        interpolator, notes = choose(
            settings.interpolator, idw, network.observations, judges=judges
        )
        if settings.dem and settings.interpolator == "idw":
            why = "Plain IDW ignores --dem. For terrain, add --interpolator auto."
            notes.append(Finding("dem-unused", why))
        findings = (
            *values.findings,
            *timeline.findings(),
            *network.findings(timeline),
            *far,
            *extrapolation.findings(area.region.name),
            *area.findings(),
            *dem_notes,
            *notes,
        )
        field = Field(network, timeline, interpolator, settings.max_distance)
        return cls(settings, area, values, field, dem, extrapolation, judges, findings)

    @property
    def grid(self) -> Grid:
        """The cells of every layer."""
        return self.area.footprint.grid

    @property
    def tags(self) -> dict[str, str]:
        """Provenance for rasters. It has no path or time, so equal input gives equal bytes."""
        methods = sorted(map(str, mappable(self.values.table)["method"].unique()))
        tags = {
            "SOURCE": f"etmap {__version__}",
            "REFERENCE_SURFACE": "grass (FAO-56)",
            "STATION_METHODS": ", ".join(methods),
            "STATIONS": str(len(self.field.network.stations)),
            "INTERPOLATION": self.field.interpolator.describe(),
            "PERIOD": self.values.period,
        }
        return {key: text for key, text in tags.items() if text}
