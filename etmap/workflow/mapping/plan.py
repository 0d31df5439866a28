"""Everything about a map job that is settled before a cell is worked out."""

from dataclasses import dataclass

from etmap import __version__
from etmap.errors import Finding, InputError
from etmap.spatial.boundaries import Boundary, read_region
from etmap.spatial.choice import choose
from etmap.spatial.elevation import Dem, open_dem
from etmap.spatial.grid import Grid, Mask, Resolution, parse_crs
from etmap.spatial.idw import Idw
from etmap.spatial.region import Feature, Region
from etmap.spatial.strips import Footprint
from etmap.spatial.support import RegionSample
from etmap.workflow.mapping.field import Field
from etmap.workflow.mapping.network import Network, mappable
from etmap.workflow.mapping.settings import MapSettings
from etmap.workflow.mapping.timeline import Timeline
from etmap.workflow.mapping.values import StationValues

_MOST_NEIGHBOURS_TRIED = 24


@dataclass(frozen=True)
class Area:
    """The region, its cells, and the zones that are summarised."""

    region: Region
    footprint: Footprint
    zones: tuple[Feature, ...]

    @classmethod
    def read(
        cls,
        settings: MapSettings,
        region: "Boundary | Region | None" = None,
        zones: "Boundary | None" = None,
    ) -> "Area":
        """From the files that the settings name, unless a region or zones are passed."""
        zones = settings.zones if zones is None else zones
        if not isinstance(region, Region):
            label = settings.zone_field if zones is None else None
            source = settings.region if region is None else region
            region = read_region(source, where=settings.where, label=label)
        resolution = Resolution.parse(settings.resolution) if settings.resolution else None
        grid = Grid.covering(region, resolution, parse_crs(settings.crs) if settings.crs else None)
        parts = region.features if len(region.features) > 1 else ()
        if zones is not None:
            parts = read_region(zones, label=settings.zone_field).beside(region).features
        return cls(region, Footprint(region, grid), parts)


@dataclass(frozen=True)
class Plan:
    """An area and the field that is drawn on it."""

    settings: MapSettings
    area: Area
    values: StationValues
    field: Field
    dem: Dem
    sample: RegionSample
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
        far = sample.check_distance(places, area.region.name)
        if settings.max_distance:
            far = []
            if (
                nearest := sample.distance_km(places).min()
            ) > settings.max_distance + sample.slack_km:
                raise InputError(
                    f"--max-distance {settings.max_distance:g} would blank the whole map: the "
                    f"nearest station is {nearest:.0f} km from {area.region.name}."
                )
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
            *sample.check_dem(dem),
            *notes,
        )
        field = Field(network, timeline, interpolator, settings.max_distance)
        return cls(settings, area, values, field, dem, sample, judges, findings)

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
