"""How well the stations serve one area: which of them count, what they miss, and by how much."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from etmap.arrays import Mask
from etmap.errors import Finding, InputError
from etmap.maps.area import RegionSample
from etmap.maps.inputs import Inputs
from etmap.maps.layers import LayerGroup
from etmap.maps.source import Source
from etmap.maps.stations.accuracy import Accuracy, accuracy_of, site_table
from etmap.maps.stations.source import StationSource
from etmap.messages import option, percent
from etmap.quantities import DISTANCE
from etmap.spatial.elevation import Dem
from etmap.spatial.neighbours import nearest_km, within_reach
from etmap.spatial.places import Places, wrap_longitude

FAR_KM = 150.0
OUT_OF_REACH_KM = 1000.0
_SURROUNDINGS_KM = 300.0  # stations this near the region are shown with it
_AROUND_KM, _FEWEST_AROUND = 50.0, 12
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


class StationReview:
    """It refuses stations that cannot be meant for the area."""

    def __init__(self, source: StationSource, sample: RegionSample, dem: Dem) -> None:
        self._source, self._sample = source, sample
        away = nearest_km(source.by_season.places.xyz, sample.places.xyz)
        self._affecting = affecting(source, sample.places, slack_km=sample.slack_km)
        self._in_reach = self._affecting | (away <= _SURROUNDINGS_KM)
        self.network = source.network.keeping(self._in_reach)
        # The errors that speak for the region are those around it, or the nearest.
        away = away[self._in_reach]
        self._around = away <= max(_AROUND_KM + sample.slack_km, np.sort(away)[:_FEWEST_AROUND][-1])
        self._km = source.distance_km(sample.places)
        if not source.worldwide:
            refuse_out_of_reach(float(away.min()), sample.name)
        self.extrapolation = self._extrapolation(dem)
        self.findings = [
            *source.network.keeping(self._affecting).findings(source),
            *self._too_far(),
            *self._too_high(),
            *source.findings,
        ]

    @classmethod
    def of(cls, source: Source, sample: RegionSample, inputs: Inputs) -> "StationReview | None":
        """The review of a source that has stations."""
        if not isinstance(source, StationSource):
            return None
        return cls(source, sample, inputs.dem)

    @staticmethod
    def concerning(
        reviews: Sequence["StationReview"], findings: list[Finding], inputs: Inputs
    ) -> list[Finding]:
        """The findings, less what they say of stations that do not affect the maps."""
        used = [(each._source, each._affecting) for each in reviews]
        return about_nearby(findings, inputs, reviews[0]._sample.places, used) if used else findings

    @property
    def table(self) -> pd.DataFrame:
        """The values that are mapped, as in `stations.csv`. Of WMO's, only those in reach."""
        table = self._source.table
        shown = table["station"].isin(self.network.stations["station"])
        return table[shown] if self._source.settings.uses("wmo") else table

    @cached_property
    def accuracy(self) -> Accuracy:
        """The errors at stations that are left out in turn."""
        misses = self._source.misses[self._in_reach]
        return accuracy_of(self._source, self.network, misses, self._around)

    @cached_property
    def sites(self) -> pd.DataFrame:
        """A row for each station in reach: where its values came from, and its error."""
        return site_table(self._source, self.accuracy)

    @property
    def tags(self) -> dict[str, str]:
        """For the rasters."""
        methods = sorted(map(str, self.table["method"].unique()))
        return {"STATION_METHODS": ", ".join(methods), "STATIONS": str(len(self.network.stations))}

    def distance_group(self) -> LayerGroup:
        """How far each cell is from a station."""
        group = LayerGroup.derived([DISTANCE], lambda places: [self._source.distance_km(places)])
        return replace(group, uses_elevation=False)

    def _extrapolation(self, dem: Dem) -> Extrapolation:
        sample, stations = self._sample, self.network.observations.places
        points, ground = sample.places, sample.ground(dem)
        west = float(np.median(points.lon)) - 180
        corners = np.column_stack([wrap_longitude(stations.lon, west=west), stations.lat])
        hull = shapely.multipoints(corners).convex_hull
        inside = shapely.intersects_xy(hull, wrap_longitude(points.lon, west=west), points.lat)
        highest, lowest = float(stations.elevation.max()), float(stations.elevation.min())
        return Extrapolation(
            above_highest=sample.share(ground > highest),
            below_lowest=sample.share(ground < lowest - _LEVEL_M),
            outside_network=sample.share(~inside),
            far_from_stations=sample.share(self._km > FAR_KM),
            highest_station=highest,
            lowest_station=lowest,
        )

    def _too_far(self) -> list[Finding]:
        sample, limit, km = self._sample, self._source.settings.max_distance, self._km
        nearest = self._source.distances_km(sample.places).min() if limit else 0
        if limit and nearest > limit + sample.slack_km:
            raise InputError(
                f"{option('max_distance', limit)} would blank the whole map: the nearest station "
                f"is {nearest:.0f} km from {sample.name}."
            )
        if min(float(km.max()), limit or math.inf) <= FAR_KM:
            return []
        share, background = self.extrapolation.far_from_stations, self._source.background
        outcome = f"rest mainly on {background.meaning}" if background else "are a guess"
        seasonal = (self._source.distances_km(sample.places).min(axis=0) < km / 2).mean() > 0.5
        parts = "In some months, parts" if seasonal else "Parts"
        message = (
            f"{parts} of {sample.name} are up to {km.max():,.0f} km from the nearest station, "
            f"and {percent(share)} of it is over {FAR_KM:.0f} km from one. Values there {outcome}; "
            f"{option('max_distance')} blanks them."
        )
        return [Finding("far-from-stations", message, "serious" if share > 0.5 else "warning")]

    def _too_high(self) -> list[Finding]:
        beyond, background = self.extrapolation, self._source.background
        outcome = f"follow {background.meaning}" if background else "are extrapolated"
        message = (
            f"{percent(beyond.above_highest)} of {self._sample.name} lies above the highest "
            f"station ({beyond.highest_station:,.0f} m), so the values there {outcome}."
        )
        found = Finding("above-stations", message, "note" if background else "warning")
        return [found] if beyond.above_highest >= _NOTABLE_SHARE else []


def affecting(source: StationSource, places: Places, *, slack_km: float = 0.0) -> Mask:
    """The network's places that are among the nearest of any point close to these places."""
    known, count = source.by_season, source.settings.neighbors
    chosen = np.zeros(len(known), bool)
    for stations, _ in known.patterns():
        near = within_reach(places.xyz, known.places.xyz[stations], count, slack_km=slack_km)
        chosen[stations[near]] = True
    return chosen


def about_nearby(
    findings: list[Finding],
    inputs: Inputs,
    places: Places,
    used: Sequence[tuple[StationSource, Mask]],
) -> list[Finding]:
    """Findings about the stations that affect some places, or would have if they were usable.

    Of the user's own stations, a far one may be far by a mistake, so nothing is dropped: what is
    not serious becomes a note.
    """
    assert inputs.stations
    sites = inputs.stations.sites.dropna()
    xyz = Places.at(lon=sites["lon"].to_numpy(), lat=sites["lat"].to_numpy()).xyz
    distant = set(sites.index[nearest_km(xyz, places.xyz) > _SURROUNDINGS_KM])
    idle = distant.union(*(source.network.stations["station"] for source, _ in used))
    idle = idle.difference(*(x.network.keeping(mask).stations["station"] for x, mask in used))
    of_wmo = inputs.settings.uses("wmo")
    if of_wmo and all(source.background for source, _ in used):
        idle |= distant  # their ratios have faded, and the user cannot mend their records
    kept = []
    for finding in findings:
        if finding.level == "serious" and not of_wmo:
            kept.append(finding)
            continue
        near, far = finding.among(_Without(idle)), finding.among(idle)
        kept += [near] if near else []
        if far and far is not near and not of_wmo:
            kept.append(far.prefixed("", "note"))
    return kept


@dataclass(frozen=True)
class _Without(Container[str]):
    others: set[str]

    def __contains__(self, station: object) -> bool:
        return station not in self.others


def refuse_out_of_reach(nearest_km: float, where: str) -> None:
    """Stop if even the nearest station is so far that a sign or the region must be wrong."""
    if nearest_km > OUT_OF_REACH_KM:
        raise InputError(
            f"The nearest station is {nearest_km:,.0f} km from {where}. Check that lat and lon "
            "are not swapped and are negative in the south and west."
        )
