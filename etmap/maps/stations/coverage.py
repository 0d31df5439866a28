"""How well a network covers a region, judged on a coarse sample of the region's cells."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from etmap.arrays import Array
from etmap.errors import Finding, InputError
from etmap.maps.area import Area
from etmap.messages import option, percent
from etmap.spatial.elevation import Dem
from etmap.spatial.neighbours import nearest_km, within_reach
from etmap.spatial.places import Mask, Observations, Places
from etmap.spatial.sphere import wrap_longitude

FAR_KM = 150.0
OUT_OF_REACH_KM = 1000.0
SURROUNDINGS_KM = 300.0  # stations this near the region always count towards trends
_AROUND_KM, _FEWEST_AROUND = 50.0, 12
_SAMPLE_SIDE = 120
_NOTABLE_SHARE = 0.1
_LEVEL_M = 25.0  # a shore is not extrapolated for being this much lower than its station


@dataclass(frozen=True)
class Extrapolation:
    """Shares of the region's area that the stations do not bracket."""

    above_highest: float
    below_lowest: float
    outside_network: float
    far_from_stations: float
    highest_station: float
    lowest_station: float

    def findings(self, region: str) -> list[Finding]:
        """A warning if much of the region is higher than any station."""
        message = (
            f"{percent(self.above_highest)} of {region} lies above the highest station "
            f"({self.highest_station:,.0f} m), so the values there are extrapolated."
        )
        return [Finding("above-stations", message)] if self.above_highest >= _NOTABLE_SHARE else []


class RegionSample:
    """Points spread evenly over a region; no part of it is over `slack_km` from one of them."""

    def __init__(self, area: Area) -> None:
        full = area.grid
        grid = full.coarsened(math.ceil(max(full.width, full.height) / _SAMPLE_SIDE))
        covered = grid.burn(area.outline, touching=True).T
        centres = np.broadcast_arrays(*grid.to_degrees(grid.x[:, None], grid.y[None, :]))
        self.lon, self.lat = (part[covered] for part in centres)
        self.places = Places.at(lon=self.lon, lat=self.lat)
        self.slack_km = 1.5 * grid.cell_km
        # Points just off the region, in the sea perhaps, count only where there are no others.
        weights = np.where(grid.burn(area.outline), 1, 1e-6)
        self._areas = (grid.cell_areas() * weights).T[covered]

    def distance_km(self, stations: Places) -> Array:
        """About how far each station is from the region."""
        return nearest_km(stations.xyz, self.places.xyz)

    def in_reach(self, observations: Observations, neighbours: int) -> Mask:
        """The stations around the region, and any others that are among some cell's nearest."""
        away, xyz = self.distance_km(observations.places), observations.places.xyz
        keep: Mask = away <= SURROUNDINGS_KM
        for stations, _ in observations.patterns():
            if not keep[stations].all():
                near = within_reach(
                    self.places.xyz, xyz[stations], neighbours, slack_km=self.slack_km
                )
                keep[stations[near]] = True
        return keep

    def representative(self, stations: Places) -> Mask:
        """The stations whose errors speak for the region: those around it, or the nearest."""
        away = self.distance_km(stations)
        reach = max(_AROUND_KM + self.slack_km, float(np.sort(away)[:_FEWEST_AROUND][-1]))
        return away <= reach

    def nearest_km(self, stations: Places) -> Array:
        """How far each point is from a station."""
        return nearest_km(self.places.xyz, stations.xyz)

    def check_distance(self, km: Array, region: str, limit: float | None) -> list[Finding]:
        """Warn of ground far from any station, and refuse a region that is all out of reach."""
        nearest, farthest = float(km.min()), float(km.max())
        refuse_out_of_reach(nearest, region)
        if limit and nearest > limit + self.slack_km:
            raise InputError(
                f"{option('max_distance', limit)} would blank the whole map: the nearest "
                f"station is {nearest:.0f} km from {region}."
            )
        if min(farthest, limit or math.inf) <= FAR_KM:
            return []
        message = (
            f"Parts of {region} are up to {farthest:,.0f} km from the nearest station, and "
            f"{percent(self._share(km > FAR_KM))} of it is over {FAR_KM:.0f} km from one. Values "
            f"there are a guess; {option('max_distance')} blanks them."
        )
        return [Finding("far-from-stations", message)]

    def check_dem(self, dem: Dem) -> list[Finding]:
        """Refuse a DEM that misses the region or is not in metres; report its gaps."""
        if dem.fallback is None:
            return []
        known, found = dem.check(lon=self.lon, lat=self.lat, cell_km=self.slack_km / 1.5)
        gaps = self._share(~known)
        message = f"{dem.path.name} lacks {percent(gaps)} of the region; the bundled DEM fills in."
        return [*found, Finding("dem-gaps", message)] if gaps >= 0.01 else found

    def extrapolation(self, stations: Places, km: Array, *, dem: Dem) -> Extrapolation:
        """`km` is each point's distance from the stations."""
        lon, lat = wrap_longitude(stations.lon, west=float(np.median(self.lon)) - 180), stations.lat
        ground = dem.sample(lon=self.lon, lat=self.lat, cell_km=self.slack_km / 1.5)
        highest, lowest = float(stations.elevation.max()), float(stations.elevation.min())
        hull = shapely.multipoints(np.column_stack([lon, lat])).convex_hull
        beside = self.lon + 360 * np.round((np.median(lon) - self.lon) / 360)
        return Extrapolation(
            above_highest=self._share(ground > highest),
            below_lowest=self._share(ground < lowest - _LEVEL_M),
            outside_network=self._share(~shapely.intersects_xy(hull, beside, self.lat)),
            far_from_stations=self._share(km > FAR_KM),
            highest_station=highest,
            lowest_station=lowest,
        )

    def _share(self, chosen: Mask) -> float:
        return float(self._areas[chosen].sum() / self._areas.sum())


def refuse_out_of_reach(nearest_km: float, where: str) -> None:
    """Stop if even the nearest station is so far that a sign or the region must be wrong."""
    if nearest_km > OUT_OF_REACH_KM:
        raise InputError(
            f"The nearest station is {nearest_km:,.0f} km from {where}. Check that lat and lon "
            "are not swapped and are negative in the south and west."
        )
