"""Where a job maps: its region, cells and zones."""

import math
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

import numpy as np
import shapely
from pyproj import CRS

from etmap.arrays import Array
from etmap.errors import Finding, some_of
from etmap.maps.zonal import ZoneCells, ZoneIndex, parts_in
from etmap.settings.area import AreaSettings, Resolution
from etmap.spatial.boundaries import read_region
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid
from etmap.spatial.places import Mask, Places
from etmap.spatial.region import Feature, Region

_MOSTLY_INSIDE = 0.95  # two sources' versions of one border never quite agree
_FIRST_THREAD = Lock()  # a prepared geometry is not safe to share while it is in use


@dataclass(frozen=True)
class Area:
    """The region, its cells, and the zones that are summarised."""

    region: Region
    grid: Grid
    zones: tuple[Feature, ...] = ()

    @classmethod
    def of(cls, settings: AreaSettings, region: Region, grid: Grid | None = None) -> "Area":
        """A region with the cells and zones that the settings ask for, unless it has a `grid`."""
        resolution = Resolution.parse(settings.resolution) if settings.resolution else None
        crs = CRS.from_user_input(settings.crs) if settings.crs else None
        zones = region.features if len(region.features) > 1 else ()
        if settings.zones is not None:
            zones = read_region(settings.zones, label=settings.zone_field).beside(region).features
        return cls(region, grid or Grid.covering(region, resolution, crs), zones)

    @cached_property
    def outline(self) -> shapely.Geometry:
        """The region in the grid's CRS."""
        return self.grid.project(self.region.outline)

    def mask(self, rows: range) -> Mask:
        """The cells of some rows whose centre is in the region.

        A part too thin to be sure of holding a centre takes every cell that it touches.
        """
        window = self.grid.window(rows)
        return window.burn(self.outline) | window.burn(self._thin_parts, touching=True)

    @cached_property
    def _thin_parts(self) -> shapely.Geometry:
        parts = shapely.get_parts(self.outline)
        thin = shapely.area(parts) < shapely.length(parts) * self.grid.cell / 2
        return shapely.MultiPolygon(list(parts[thin]))

    def sample(self, dem: Dem, side: int) -> Places:
        """Places spread evenly over the region, at most `side` each way, and at least one."""
        grid = self.grid.coarsened(math.ceil(max(self.grid.width, self.grid.height) / side))
        rows, columns = np.nonzero(grid.burn(self.outline))
        inner = self.outline.point_on_surface() if not len(rows) else None
        x, y = shapely.get_coordinates(inner).T if inner else (grid.x[columns], grid.y[rows])
        lon, lat = grid.to_degrees(x, y)
        return Places.at(lon=lon, lat=lat, elevation=dem.sample(lon=lon, lat=lat))

    @property
    def zone_names(self) -> list[str]:
        """The region's name, and then those of its zones."""
        names = [zone.name for zone in self.zones]
        return [self.region.name + " (all)" * (self.region.name in names), *names]

    @cached_property
    def zone_parts(self) -> list[shapely.Geometry]:
        """The region, and then the part of each zone that is in it."""
        whole = self.region.outline
        zones = np.array([zone.outline for zone in self.zones], dtype=object)
        are_its_own = self.zones in ((), self.region.features)
        return [whole, *(zones if are_its_own else parts_in(whole, zones))]

    @cached_property
    def zone_shares(self) -> Array:
        """Of the region and of each zone, the share that is in the region."""
        outlines = [self.region.outline, *(zone.outline for zone in self.zones)]
        return np.asarray(shapely.area(self.zone_parts) / shapely.area(outlines))

    def zone_cells(self, window: Grid, covered: Mask) -> list[ZoneCells]:
        """What the region and each zone hold of some cells."""
        with _FIRST_THREAD:
            index = self._zone_index
        return index.cells(window, covered)

    @cached_property
    def _zone_index(self) -> ZoneIndex:
        return ZoneIndex(self.zone_parts, self.grid)

    def findings(self) -> list[Finding]:
        """Zones that reach out of the region."""
        shares = zip(self.zone_names, self.zone_shares, strict=True) if self.zones else ()
        names = [f"{name} ({100 * x:.0f} %)" for name, x in shares if x < _MOSTLY_INSIDE]
        message = f"These zones' figures cover only their part in the region: {some_of(names)}."
        return [Finding("zones-partly-mapped", message)] if names else []


def region_of(settings: AreaSettings) -> Region:
    """The region that the settings name."""
    label = settings.zone_field if settings.zones is None else None
    return read_region(settings.region, where=settings.where, label=label)
