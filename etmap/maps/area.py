"""Where a job maps: its region, cells and zones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from pyproj import CRS

from etmap.arrays import Array, floats
from etmap.errors import Finding, some_of
from etmap.maps.strips import Footprint
from etmap.settings.mapping import AreaSettings, Resolution
from etmap.spatial.boundaries import read_region
from etmap.spatial.grid import Grid
from etmap.spatial.region import Feature, Region

_MOSTLY_INSIDE = 0.95  # two sources' versions of one border never quite agree


@dataclass(frozen=True)
class Area:
    """The region, its cells, and the zones that are summarised."""

    region: Region
    footprint: Footprint
    zones: tuple[Feature, ...]

    @classmethod
    def read(cls, settings: AreaSettings, region: Region | None = None) -> "Area":
        """From what the settings name. A batch passes the one feature that is its `region`."""
        zones = settings.zones
        if region is None:
            label = settings.zone_field if zones is None else None
            region = read_region(settings.region, where=settings.where, label=label)
        resolution = Resolution.parse(settings.resolution) if settings.resolution else None
        grid = Grid.covering(
            region, resolution, CRS.from_user_input(settings.crs) if settings.crs else None
        )
        parts = region.features if len(region.features) > 1 else ()
        if zones is not None:
            parts = read_region(zones, label=settings.zone_field).beside(region).features
        return cls(region, Footprint(region, grid), parts)

    @cached_property
    def zone_parts(self) -> list[shapely.Geometry]:
        """The part of each zone that is in the region."""
        whole = self.region.outline
        shapely.prepare(whole)
        return [z.outline if whole.covers(z.outline) else z.outline & whole for z in self.zones]

    @property
    def zone_shares(self) -> Array:
        """The share of each zone that is in the region."""
        parts = zip(self.zone_parts, self.zones, strict=True)
        return floats(np.array([part.area / zone.outline.area for part, zone in parts]))

    def findings(self) -> list[Finding]:
        """Zones that reach out of the region."""
        shares = zip(self.zones, self.zone_shares, strict=True)
        names = [f"{zone.name} ({100 * x:.0f} %)" for zone, x in shares if x < _MOSTLY_INSIDE]
        message = f"These zones' figures cover only their part in the region: {some_of(names)}."
        return [Finding("zones-partly-mapped", message)] if names else []
