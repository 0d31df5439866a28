"""How well the stations serve one area: which of them count, what they miss, and by how much."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from etmap.arrays import mean_known
from etmap.errors import Finding, InputError
from etmap.maps.area import RegionSample
from etmap.maps.layers import LayerGroup
from etmap.maps.stations.accuracy import Accuracy, accuracy_of, site_table
from etmap.maps.stations.surface import StationSurface
from etmap.messages import option, percent
from etmap.quantities import DISTANCE, ET0
from etmap.spatial.neighbours import lie_within, nearest_km
from etmap.spatial.places import wrap_longitude

FAR_KM = 150.0
OUT_OF_REACH_KM = 1000.0
SURROUNDINGS_KM = 300.0  # stations this near the region are shown with it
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
    """The stations in and around a region, their errors, and the ground that they miss."""

    def __init__(self, surface: StationSurface, sample: RegionSample) -> None:
        self.surface, self._sample = surface, sample
        xyz = surface.by_season.places.xyz
        is_near = lie_within(xyz, sample.places.xyz, SURROUNDINGS_KM)
        self._in_reach = surface.affecting(sample.places, sample.slack_km) | is_near
        self.network = surface.network.keeping(self._in_reach)
        # The errors that speak for the region are those around it, or the nearest.
        km = nearest_km(xyz[self._in_reach], sample.places.xyz)
        self._around = km <= max(_AROUND_KM + sample.slack_km, np.sort(km)[:_FEWEST_AROUND][-1])
        self.nearest_km = float(km.min())
        self._km = surface.distance_km(sample.places)

    def findings(self) -> list[Finding]:
        """Parts of the region that are far from the stations or above them, and any grids' bias."""
        return [*self._too_far(), *self._too_high(), *self._about_bias()]

    @property
    def world_share(self) -> float:
        """The share of the region that has the world climate as its guide, and no station near."""
        background = self.surface.background
        if background is None or background.is_local:
            return 0.0
        return self.extrapolation.far_from_stations

    @cached_property
    def background_bias(self) -> pd.DataFrame | None:
        """How any grids that guide the stations differ from each, in mm/day.

        `left_out_rmse` is that of the corrected map without the station.
        """
        bias = self._bias_by_station
        return None if bias is None else bias.dropna(subset="bias")

    @property
    def table(self) -> pd.DataFrame:
        """The values that are mapped, as in `stations.csv`. Of WMO's, only those in reach."""
        table = self.surface.table
        shown = table["station"].isin(self.network.stations["station"])
        return table[shown] if self.surface.settings.uses("wmo") else table

    @cached_property
    def accuracy(self) -> Accuracy:
        """The errors at stations that are left out in turn."""
        misses = self.surface.misses[self._in_reach]
        return accuracy_of(self.surface, self.network, misses, self._around)

    @cached_property
    def sites(self) -> pd.DataFrame:
        """A row for each station in reach: where its values came from, and its error."""
        return site_table(self.surface, self.accuracy)

    @property
    def tags(self) -> dict[str, str]:
        """For the rasters."""
        methods = sorted(map(str, self.table["method"].unique()))
        return {"STATION_METHODS": ", ".join(methods), "STATIONS": str(len(self.network.stations))}

    def distance_group(self) -> LayerGroup:
        """How far each cell is from a station."""
        group = LayerGroup.derived([DISTANCE], lambda places: [self.surface.distance_km(places)])
        return replace(group, uses_elevation=False)

    @cached_property
    def extrapolation(self) -> Extrapolation:
        """How much of the region the stations do not bracket."""
        sample, stations = self._sample, self.network.observations.places
        points, ground = sample.places, sample.ground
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
        sample, limit, km = self._sample, self.surface.settings.max_distance, self._km
        in_best_month = self.surface.distances_km(sample.places).min(axis=0)
        if limit and (nearest := in_best_month.min()) > limit + sample.slack_km:
            raise InputError(
                f"{option('max_distance', limit)} would blank the whole map: the nearest station "
                f"is {nearest:.0f} km from {sample.name}."
            )
        if min(float(km.max()), limit or math.inf) <= FAR_KM:
            return []
        share, background = self.extrapolation.far_from_stations, self.surface.background
        outcome = f"depend more on {background.origin}" if background else "are a guess"
        seasonal = (in_best_month < km / 2).mean() > 0.5
        parts = "In some months, parts" if seasonal else "Parts"
        message = (
            f"{parts} of {sample.name} are up to {km.max():,.0f} km from the nearest station, "
            f"and {percent(share)} of it is over {FAR_KM:.0f} km from one. Values there {outcome}; "
            f"{option('max_distance')} blanks them."
        )
        return [Finding("far-from-stations", message, "serious" if share > 0.5 else "warning")]

    def _too_high(self) -> list[Finding]:
        beyond, background = self.extrapolation, self.surface.background
        outcome = f"follow {background.origin}" if background else "are extrapolated"
        message = (
            f"{percent(beyond.above_highest)} of {self._sample.name} lies above the highest "
            f"station ({beyond.highest_station:,.0f} m), so the values there {outcome}."
        )
        found = Finding("above-stations", message, "note" if background else "warning")
        return [found] if beyond.above_highest >= _NOTABLE_SHARE else []

    @cached_property
    def _bias_by_station(self) -> pd.DataFrame | None:
        background, known = self.surface.background, self.network.observations
        if background is None or not background.is_local or self.surface.quantity != ET0:
            return None
        spans = self.surface.timeline.spans
        errors = np.hstack([background.values(known.places, x).T for x in spans]) - known.values
        observed = mean_known(np.where(np.isnan(errors), np.nan, known.values), axis=1)
        bias = mean_known(errors, axis=1)
        by_place = pd.DataFrame(
            {
                "station_et0": observed,
                "grid_et0": observed + bias,
                "bias": bias,
                "bias_percent": 100 * bias / np.where(observed > 0, observed, np.nan),
                "grid_rmse": np.sqrt(mean_known(errors**2, axis=1)),
            }
        )
        table = self.network.stations.join(by_place, on="place")[["station", "name", *by_place]]
        return table.assign(left_out_rmse=self.accuracy.by_station["rmse"])

    def _about_bias(self) -> list[Finding]:
        if self._bias_by_station is None or (table := self.background_bias) is None:
            return []
        findings = []
        outside = self._bias_by_station.drop(table.index)
        if len(outside):
            names = dict(zip(outside["station"], outside["name"], strict=True))
            before = "The grids have no value at these stations, which therefore correct nothing: "
            findings.append(Finding.listing("outside-grids", before, names, "."))
        if table["station_et0"].sum() > 0:
            share = 100 * table["bias"].sum() / table["station_et0"].sum()
            alone, corrected = np.sqrt((table[["grid_rmse", "left_out_rmse"]] ** 2).mean())
            message = (
                f"At the stations, the grids' ET0 is {abs(share):.1f} % too "
                f"{'high' if share > 0 else 'low'}, and its RMSE is {alone:.2f} mm/day."
            )
            if len(table) > 1:
                message += f" Corrected by the other stations, the RMSE is {corrected:.2f}."
            findings.append(Finding("grid-bias", message, "note"))
        return findings


def refuse_out_of_reach(nearest_km: float, where: str) -> None:
    """Stop if even the nearest station is so far that a sign or the region must be wrong."""
    if nearest_km > OUT_OF_REACH_KM:
        raise InputError(
            f"The nearest station is {nearest_km:,.0f} km from {where}. Check that lat and lon "
            "are not swapped and are negative in the south and west."
        )
