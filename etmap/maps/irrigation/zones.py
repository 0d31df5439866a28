"""The need of a region's zones: that of places spread over each, and only then its mean.

The places follow from the zone's outline alone, so the region and the cells do not move its need.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import shapely

from etmap.arrays import Array, Indices, Mask, mean_known
from etmap.crops.climate import CropClimate
from etmap.crops.decades import days_after
from etmap.crops.local_seasons import LocalSeason
from etmap.crops.need import SchemeNeed
from etmap.crops.season import CropSeason
from etmap.crops.soil.need import scheme_need
from etmap.maps.irrigation.cells import CellNeed, Cropland
from etmap.settings.water import SoilSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Places, wrap_longitude

_MOST_ACROSS, _FEW_ACROSS = 48, 20
_CLOSEST_DEGREES = 0.002
_PLACES_AT_A_TIME = 2**14
_OTHER_SEASON_DAYS = 60


@dataclass(frozen=True, eq=False)
class Samples:
    """Places spread evenly over some zones, one zone after another."""

    places: Places
    starts: Indices  # the number of each zone's first place

    @classmethod
    def of(cls, outlines: Sequence[shapely.Geometry], dem: Dem, *, few: bool = False) -> "Samples":
        """At least one place in each outline. A soil takes long, so it is given only a `few`."""
        points = [
            _spread_over(outline, _FEW_ACROSS if few else _MOST_ACROSS) for outline in outlines
        ]
        lon, lat = np.hstack(points)
        lon = wrap_longitude(lon)
        places = Places.at(lon=lon, lat=lat, elevation=dem.sample(lon=lon, lat=lat))
        return cls(places, np.cumsum([0, *(each.shape[1] for each in points[:-1])]))

    @property
    def counts(self) -> Indices:
        """How many places each zone has."""
        return np.diff(self.starts, append=len(self.places))

    def batches(self, most: int) -> Iterator["Samples"]:
        """Whole zones with about so many places."""
        for starts in np.split(self.starts, np.flatnonzero(np.diff(self.starts // most)) + 1):
            stop = starts[-1] + self.counts[np.searchsorted(self.starts, starts[-1])]
            yield Samples(self.places[starts[0] : stop], starts - starts[0])

    def mean(self, values: Array, among: Mask | bool = True) -> Array:
        """From a last axis of places to one of zones, by area. Unknown values are left out."""
        weights = np.cos(np.radians(self.places.lat)) * (np.isfinite(values) & among)
        total = np.add.reduceat(weights, self.starts, axis=-1)
        sums = np.add.reduceat(np.nan_to_num(values) * weights, self.starts, axis=-1)
        return np.asarray(sums / np.where(total > 0, total, np.nan))


@dataclass(frozen=True, eq=False)
class ZoneNeed:
    """One zone's mean need, with each crop's typical season in it."""

    need: SchemeNeed  # of one place
    ripe_shares: Sequence[float]  # of the zone, for each crop
    other_season_shares: Sequence[float]  # where it is planted at quite another time of year
    crowded_share: float  # where the crops overlap, even when they give way


def zone_needs(land: Cropland, samples: Samples) -> Iterator[ZoneNeed | None]:
    """The need of each zone, or None for one that lacks ET0, rain or a crop's season."""
    settings = land.sources.settings
    for batch in samples.batches(min(land.most_in_memory(), _PLACES_AT_A_TIME)):
        plan, climate = land.seasons_and_climate(batch.places)
        found = CellNeed.of(slice(None), plan, climate, settings)
        has_climate = np.asarray(np.isfinite(found.need.net_mm).all(axis=1).any(axis=0))
        usable = has_climate & np.logical_and.reduce([each.is_known for each in plan.seasons])
        shares = [batch.mean(ripens.astype(float), usable) for ripens in found.ripens]
        # A crop is grown where it ripens. If that is nowhere, the plan is believed, as at a place.
        grown = [
            usable & (ripens | np.repeat(share == 0, batch.counts))
            for ripens, share in zip(found.ripens, shares, strict=True)
        ]
        all_grow: Mask = np.all(grown, axis=0)
        crops = [
            crop.changed(partial(batch.mean, among=among))
            for crop, among in zip(found.need.crops, grown, strict=True)
        ]
        means = replace(replace(found.need, crops=[]).changed(batch.mean), crops=crops)
        for zone, (start, count) in enumerate(zip(batch.starts, batch.counts, strict=True)):
            own = np.arange(start, start + count)
            if not usable[own].any():
                yield None
                continue
            typical, other_season = [], []
            for season, among, given_up in zip(plan.seasons, grown, plan.given_up, strict=True):
                places = own[among[own]]
                shortened = int(given_up[places].max())
                typical.append(replace(season.typical(places), shortened=shortened))
                apart = days_after(typical[-1].planting, season.at(places).planting)
                other_season.append(float(np.mean(abs(apart) > _OTHER_SEASON_DAYS)))
            with_all_crops, with_values = own[all_grow[own]], own[usable[own]]
            middle = _middle(found.need, with_all_crops, with_values)
            yield ZoneNeed(
                _with_course(_of_zone(means, zone, typical), climate.at([middle]), settings),
                ripe_shares=[share[zone] for share in shares],
                other_season_shares=other_season,
                crowded_share=float(np.mean(~plan.fits[own[usable[own]]])),
            )


def _of_zone(means: SchemeNeed, zone: int, seasons: Sequence[CropSeason]) -> SchemeNeed:
    need = means.changed(lambda values: values[..., zone : zone + 1])
    return replace(need, seasons=seasons, crops=[crop.without_idle_rows() for crop in need.crops])


def _middle(need: SchemeNeed, *candidates: Indices) -> int:
    """The place of middling need, among the first of some sets that has any."""
    places = next(each for each in candidates if len(each))
    annual = mean_known(need.decade_net_mm[..., places].sum(axis=1), axis=0)
    if (annual > 0).any():  # a zone that needs any water is to have a schedule
        places, annual = places[annual > 0], annual[annual > 0]
    return int(places[np.argsort(annual)[len(places) // 2]])


def _with_course(need: SchemeNeed, middle: CropClimate, settings: SoilSettings) -> SchemeNeed:
    """Irrigation dates have no mean, so a zone has those of its middle place."""
    if not any(crop.field for crop in need.crops):
        return need
    seasons = [LocalSeason.everywhere(season) for season in need.seasons]
    crops = []
    for mean, one in zip(
        need.crops, scheme_need(seasons, middle, settings, with_days=True).crops, strict=True
    ):
        if mean.field and one.field:
            mean = replace(mean, field=replace(mean.field, course=one.field.course))
        crops.append(mean)
    return replace(need, crops=crops)


def _spread_over(outline: shapely.Geometry, across: int) -> Array:
    """Longitudes and latitudes in two rows."""
    west, south, east, north = outline.bounds
    # An outline that fills little of its box, such as a strip along a canal, gets as many places.
    step = max(math.sqrt(outline.area), max(east - west, north - south) / 10) / across
    step = max(step, _CLOSEST_DEGREES)

    def centres(low: float, high: float) -> Array:
        count = 2 * math.ceil((high - low) / step / 2)
        return low + (np.arange(count) + 0.5) * (high - low) / count

    lon, lat = np.meshgrid(centres(west, east), centres(south, north))
    inside = shapely.contains_xy(outline, lon, lat)
    if not inside.any():
        return np.asarray(shapely.get_coordinates(outline.point_on_surface()).T)
    return np.array([lon[inside], lat[inside]])
