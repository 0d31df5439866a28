"""Fields under crops, day by day from planting: all that does not change with the weather."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array, Indices, Mask, Values
from etmap.crops.decades import DECADE_OF_DAY, MONTH_OF_DAY, YEAR
from etmap.crops.local_seasons import LocalSeason
from etmap.crops.season import LONGEST_SEASON, CropSeason, curve_weights
from etmap.crops.soil.balance import Depletion, depletion_fraction, leaching_fraction
from etmap.crops.soil.days import Record
from etmap.crops.soil.roots import SEEDLING_ROOT_M
from etmap.errors import InputError
from etmap.messages import option
from etmap.settings.water import SoilSettings

# Bare soil, between FAO-56's Kc ini for rare and for frequent wetting. It dries freely until it has
# lost about the readily evaporable water of Table 19.
_FALLOW_KC, _FALLOW_DEPLETION = 0.6, 0.25
_MOST_LEACHING = 0.75  # of the irrigation


@dataclass(frozen=True, eq=False)
class Fields:
    """One field for each crop and place. Of a range of planting, it is the middle one.

    The last axis of every array is the field, and `kc` and `taw` have a first axis of days. After
    the harvest, they are those of the fallow.
    """

    settings: SoilSettings
    place: Indices
    planting: Indices  # day of the year
    days: Indices  # of the season
    first_row: Indices  # the planting's, among the decades of the crop's table
    kc: Array
    taw: Array  # mm
    grown_taw: Array
    depletion: Array  # p
    is_tabled_depletion: Mask
    ky: Array
    leaching_fraction: Array
    before_planting_mm: Array  # of an irrigation that the plan asks for

    @classmethod
    def of(
        cls, seasons: Sequence[LocalSeason], kcs: Sequence[Array], settings: SoilSettings
    ) -> Self:
        """From each crop's seasons and its adjusted Kc, (3, place)."""
        length = max(YEAR, *(int(season.days.max()) for season in seasons))
        parts = [_of_crop(*pair, length, settings) for pair in zip(seasons, kcs, strict=True)]
        joined = {name: np.concatenate([x[name] for x in parts], axis=-1) for name in parts[0]}
        return cls(settings, **joined)

    @cached_property
    def _age(self) -> Indices:
        return np.arange(len(self.kc))[:, None]

    @cached_property
    def dates(self) -> Indices:
        """The days since the year of planting began, (day, field)."""
        return self.planting + self._age

    @cached_property
    def in_season(self) -> Mask:
        """By day and field."""
        return self._age < self.days

    @cached_property
    def rows(self) -> Indices:
        """The row of each day among the decades of the crop's table."""
        decades = DECADE_OF_DAY[self.dates % YEAR] + 36 * (self.dates // YEAR)
        return np.asarray(decades - decades[0] + self.first_row)

    @cached_property
    def row_count(self) -> int:
        """How many rows take in every season."""
        return int(self.rows[self.in_season].max()) + 1

    def months_lacking(self, record: Record) -> Indices:
        """By year of planting and field, how many of the season's months the record lacks."""
        years = np.array(record.years or range(len(record.et0)))
        lacking = []
        for later in range(LONGEST_SEASON // YEAR + 1):
            known = np.roll(record.is_known, -later, axis=0)
            if record.years:  # invented years go round and round
                known &= (np.roll(years, -later) == years + later)[:, None, None]
            lacking.append(~known[..., self.place])
        first, last = (
            MONTH_OF_DAY[x % YEAR] + 12 * (x // YEAR)
            for x in (self.planting, self.planting + self.days - 1)
        )
        months = np.arange(12 * len(lacking))[:, None]
        in_season = (months >= first) & (months <= last)
        return np.asarray((np.concatenate(lacking, axis=1) & in_season).sum(axis=1))

    def depleted_by(self, share: Values) -> Depletion:
        """A soil that lacks this share of its available water at every depth."""
        taw = self.taw[0]
        return Depletion(share * taw, share * (self.grown_taw - taw), taw)

    def readily_available(self, etc: Array) -> Array:
        """In mm, by day and field."""
        adjusted = depletion_fraction(self.depletion, etc)
        share = np.where(self.is_tabled_depletion, adjusted, self.depletion)
        return np.asarray(self.taw * np.where(self.in_season, share, np.float32(_FALLOW_DEPLETION)))

    def trigger(self, raw: Array) -> Array:
        """The depletion at which each field is irrigated on each day."""
        if turn := self.settings.turn_days:
            return np.where(self.in_season & (self._age % turn == 0), -np.inf, np.inf)
        return np.where(self.in_season & self.settings.irrigates, raw, np.float32(np.inf))


def _of_crop(
    season: LocalSeason, kc: Array, length: int, settings: SoilSettings
) -> dict[str, NDArray[Any]]:
    """The arrays of `Fields` for one crop."""
    crop, places = season.any_kind, kc.shape[1]
    roots = crop.roots
    assert roots
    kinds, kind = np.unique(np.broadcast_to(season.kind, places), return_inverse=True)
    curves = [_curves(season.kinds.seasons[each], length, settings) for each in kinds.tolist()]
    *weights, is_fallow, depth = np.stack(curves, axis=-1).take(kind, axis=-1)
    planting = (season.planting + crop.to_middle_planting) % YEAR
    if crop.paddy and not settings.irrigates:
        raise InputError(
            f"{crop.crop} has an irrigation before planting, which does not go with "
            f"{option('irrigate', 'none')}. Remove its `preparation_mm`."
        )
    figures = {
        "planting": planting,
        "days": season.days,
        "first_row": (DECADE_OF_DAY[planting] - season.decades.decade[0]) % 36,
        "grown_taw": np.float32(roots.soil_mm_m * roots.grown_m(irrigated=settings.irrigates)),
        "depletion": np.float32(roots.depletion),
        "is_tabled_depletion": roots.is_tabled_depletion,
        "ky": np.float32(roots.ky),
        "leaching_fraction": np.float32(needed_leaching(crop, settings)),
        "before_planting_mm": np.float32(crop.paddy.preparation_mm if crop.paddy else 0),
    }
    return {name: np.broadcast_to(np.asarray(x), places) for name, x in figures.items()} | {
        "place": np.arange(places),
        "kc": np.einsum("kdp,kp->dp", weights, np.nan_to_num(kc)) + _FALLOW_KC * is_fallow,
        "taw": depth * roots.soil_mm_m,
    }


def _curves(season: CropSeason, length: int, settings: SoilSettings) -> Array:
    """By day: the weights of Kc ini, mid and end, whether it is fallow, and the roots' depth."""
    assert season.roots
    grown = season.roots.grown_m(irrigated=settings.irrigates)
    start = min(season.roots.start_m or grown, grown)
    # Roots grow evenly from planting until the crop covers the ground.
    growing_days = max(sum(season.stage_days[:2]), 1)
    curves = np.zeros((5, length), np.float32)
    curves[:3, : season.days] = curve_weights(season.stage_days).T
    curves[3, season.days :] = 1
    curves[4] = np.interp(np.arange(length), [0, growing_days], [start, grown])
    curves[4, season.days :] = min(SEEDLING_ROOT_M, grown)
    return curves


def needed_leaching(season: CropSeason, settings: SoilSettings) -> float:
    """The crop's leaching fraction. Water that is too salty for it is refused."""
    assert season.roots
    if not settings.water_ec:
        return 0.0
    if (tolerated := season.roots.tolerated_ec) is None:
        raise InputError(
            f"{option('water_ec')} needs the salinity that {season.crop} bears, and FAO-56 has "
            "none. Give it in dS/m, in a column `ece` of the plan."
        )
    fraction = leaching_fraction(water_ec=settings.water_ec, tolerated_ec=tolerated)
    if fraction > _MOST_LEACHING:
        raise InputError(
            f"Water of {settings.water_ec:g} dS/m is too salty for {season.crop}, whose yield "
            f"falls from {tolerated:g} dS/m in the soil. No workable leaching keeps it below that. "
            "To accept a lower yield, give a higher figure in a column `ece` of the plan."
        )
    return fraction
