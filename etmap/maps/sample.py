"""A coarse sample of a region's cells, on which a job is judged before it is worked out."""

import math

import numpy as np

from etmap.arrays import Array
from etmap.errors import Finding
from etmap.maps.area import Area
from etmap.maps.place_name import place_name
from etmap.messages import percent
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Mask, Places

_SAMPLE_SIDE = 120


class RegionSample:
    """Points spread evenly over a region; no part of it is over `slack_km` from one of them."""

    def __init__(self, area: Area) -> None:
        full, self.name = area.grid, place_name(area.region)
        grid = full.coarsened(math.ceil(max(full.width, full.height) / _SAMPLE_SIDE))
        covered = grid.burn(area.outline, touching=True).T
        lon, lat = np.broadcast_arrays(*grid.to_degrees(grid.x[:, None], grid.y[None, :]))
        self.places = Places.at(lon=lon[covered], lat=lat[covered])
        self._cell_km, self.slack_km = grid.cell_km, 1.5 * grid.cell_km
        # Points just off the region, in the sea perhaps, count only where there are no others.
        inside = grid.burn(area.outline).T[covered]
        areas = np.broadcast_to(grid.cell_areas(), covered.T.shape).T[covered]
        self._areas = areas * np.where(inside, 1, 1e-6)

    def ground(self, dem: Dem) -> Array:
        """The elevation around each point."""
        return dem.sample(lon=self.places.lon, lat=self.places.lat, cell_km=self._cell_km)

    def share(self, chosen: Mask) -> float:
        """Of the region's area, by its points."""
        return float(self._areas[chosen].sum() / self._areas.sum())

    def check_dem(self, dem: Dem) -> list[Finding]:
        """Refuse a DEM that misses the region or is not in metres; report its gaps."""
        if dem.fallback is None:
            return []
        known, found = dem.check(lon=self.places.lon, lat=self.places.lat, cell_km=self._cell_km)
        gaps = self.share(~known)
        message = f"{dem.path.name} lacks {percent(gaps)} of the region; the bundled DEM fills in."
        return [*found, Finding("dem-gaps", message)] if gaps >= 0.01 else found
