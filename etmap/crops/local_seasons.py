"""A plan's seasons at places and in the cells of a map, where each has its own.

The rules are applied at the nodes of the fixed lattice, and a place's dates lie between those of
the nodes around it. So they change by single days, and no region or cell size moves them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from etmap.arrays import Array, Indices, Mask
from etmap.crops.decades import YEAR
from etmap.crops.plan import CroppingPlan, overuse
from etmap.crops.planned import Timing
from etmap.crops.season import LONGEST_SEASON, CropSeason, SeasonDecades
from etmap.crops.stages import GrowingClimate
from etmap.spatial.lattice import Lattice

_RADIANS_PER_DAY = 2 * np.pi / YEAR
# The mean of an autumn and a spring sowing would be a date on which no one sows. So where the
# nodes' dates lie more than these days from their mean, a cell takes those of the nearest.
_WIDEST_SCATTER_DAYS = 25


@dataclass(frozen=True, eq=False)
class SeasonKinds:
    """The different seasons that one crop has."""

    seasons: Sequence[CropSeason]

    @cached_property
    def days(self) -> Indices:
        """The length of each."""
        return np.array([season.days for season in self.seasons])

    @cached_property
    def decades(self) -> SeasonDecades:
        """A table whose places are the kinds."""
        return SeasonDecades.side_by_side([season.decades for season in self.seasons])


@dataclass(frozen=True, eq=False)
class LocalSeason:
    """One crop's season at each of some places."""

    kinds: SeasonKinds
    kind: Indices  # of each place
    is_known: Mask  # where it is not, the kind is arbitrary

    @classmethod
    def everywhere(cls, season: CropSeason) -> Self:
        """The same season at any number of places."""
        return cls(SeasonKinds([season]), np.zeros(1, np.intp), np.ones(1, bool))

    def at(self, places: slice | Indices) -> Self:
        """At some of the places."""
        return replace(self, kind=self.kind[places], is_known=self.is_known[places])

    @property
    def any_kind(self) -> CropSeason:
        """A season to take the crop's name, share and other fixed figures from."""
        return self.kinds.seasons[0]

    @property
    def planting(self) -> Indices:
        """Each place's day of planting."""
        return np.array([season.planting for season in self.kinds.seasons])[self.kind]

    @property
    def days(self) -> Indices:
        """The length of each place's season."""
        return self.kinds.days[self.kind]

    @cached_property
    def decades(self) -> SeasonDecades:
        """The decades of each place."""
        return self.kinds.decades.changed(lambda values: values.take(self.kind, axis=-1))

    def typical(self, places: Indices) -> CropSeason:
        """Among those of some places, the season of middling length."""
        kinds = self.kind[places]
        by_length = np.argsort(self.kinds.days[kinds], kind="stable")
        return self.kinds.seasons[int(kinds[by_length[len(kinds) // 2]])]


@dataclass(frozen=True, eq=False)
class LocalPlan:
    """A plan's seasons at each of some places."""

    seasons: Sequence[LocalSeason]
    given_up: Indices  # (crop, place): the days by which a season ends early for the next crop
    fits: Mask  # whether the crops then take no more than all the land

    def at(self, places: slice) -> Self:
        """At some of the places."""
        seasons = [season.at(places) for season in self.seasons]
        return type(self)(seasons, self.given_up[:, places], self.fits[places])


@dataclass(frozen=True, eq=False)
class SeasonFinder:
    """Finds crops' timings at some places, from their own climate or that of a lattice's nodes."""

    climate: GrowingClimate
    lattice: Lattice | None = None

    def timings(self, plan: CroppingPlan) -> list[Timing]:
        """Each crop's, before any gives way to the next."""
        return self.at_places([crop.timing(self.climate) for crop in plan.crops])

    def at_places(self, timings: list[Timing]) -> list[Timing]:
        """From the timings where the climate is."""
        if self.lattice is None:
            return timings
        return [_between(timing, self.lattice) for timing in timings]


class MappedPlan:
    """A plan on a scheme of a known area. It remembers the seasons that it has worked out."""

    def __init__(self, plan: CroppingPlan, area_ha: float | None) -> None:
        self._plan = plan
        self._land = area_ha if plan.in_hectares and area_ha else 1.0
        self._season = cache(self._season_of)
        self._fitted = cache(self._fit)

    def at(self, finder: SeasonFinder) -> LocalPlan:
        """At the finder's places."""
        timings = [crop.timing(finder.climate) for crop in self._plan.crops]
        given_up, fits = self._giving_way(timings)
        timings = [
            timing._replace(days=np.where(days > 0, timing.days.round() - days, timing.days))
            for timing, days in zip(timings, given_up, strict=True)
        ]
        seasons = [self._local(crop, each) for crop, each in enumerate(finder.at_places(timings))]
        nearest = finder.lattice.nearest if finder.lattice else slice(None)
        return LocalPlan(seasons, given_up[:, nearest], fits[nearest])

    def _season_of(self, crop: int, row: int, planting: int, days: int) -> CropSeason:
        season = self._plan.crops[crop].season_of(row, planting, days)
        return replace(season, share=season.share / self._land)

    def _giving_way(self, timings: list[Timing]) -> tuple[Indices, Mask]:
        """The days that each crop gives up for the next, and whether they then all fit the land."""
        whole = np.array([(timing.row, timing.planting, _whole(timing.days)) for timing in timings])
        if sum(crop.share for crop in self._plan.crops) <= self._land:
            return np.zeros_like(whole[:, 0]), np.ones(whole.shape[-1], bool)
        nodes = whole.transpose(2, 0, 1).tolist()
        given_up, fits = zip(*(self._fitted(tuple(map(tuple, x))) for x in nodes), strict=True)
        return np.array(given_up).T, np.array(fits)

    def _fit(self, node: tuple[tuple[int, int, int], ...]) -> tuple[list[int], bool]:
        if any(days == 0 for _, _, days in node):
            return [0] * len(node), True
        best = [self._season(crop, *timing) for crop, timing in enumerate(node)]
        fitted = self._plan.shortened_to_fit(best, 1.0)
        return [season.shortened for season in fitted], not overuse(fitted)

    def _local(self, crop: int, timing: Timing) -> LocalSeason:
        is_known = timing.days > 0
        days = np.where(is_known, _whole(timing.days), YEAR)
        shape = (timing.row.max() + 1, YEAR, LONGEST_SEASON + 1)
        codes = np.ravel_multi_index((timing.row, timing.planting, days), shape)
        kinds, kind = np.unique(codes, return_inverse=True)
        timings = np.transpose(np.unravel_index(kinds, shape)).tolist()
        seasons = [self._season(crop, *each) for each in timings]
        return LocalSeason(SeasonKinds(seasons), kind, is_known)


def middle_place(timings: Sequence[Timing]) -> int:
    """The number of a place whose seasons are known, and are together of middling length."""
    days = np.array([timing.days for timing in timings])
    is_known = (days > 0).all(axis=0)
    by_length = np.argsort(np.where(is_known, days.sum(axis=0), np.inf))
    return int(by_length[is_known.sum() // 2])


def _between(timing: Timing, lattice: Lattice) -> Timing:
    """From the nodes to the places between them."""
    nearest = lattice.nearest
    row, planting, days = timing.row[nearest], timing.planting[nearest], timing.days[nearest]
    is_known = timing.days > 0
    if is_known.all() and not np.ptp(timing.planting):  # the usual case, which is quicker
        return Timing(row, planting, lattice.interpolate([timing.days])[0])
    angle = timing.planting * _RADIANS_PER_DAY
    layers = np.array([np.ones(len(angle)), timing.days, np.cos(angle), np.sin(angle)])
    weight, summed_days, x, y = lattice.interpolate(layers * is_known)
    agree = np.hypot(x, y) > weight * np.cos(_WIDEST_SCATTER_DAYS * _RADIANS_PER_DAY)
    planting = np.where(agree, _whole(np.arctan2(y, x) / _RADIANS_PER_DAY) % YEAR, planting)
    return Timing(row, planting, np.where(agree, summed_days / np.maximum(weight, 1e-9), days))


def _whole(days: Array) -> Indices:
    return np.rint(days).astype(np.intp)
