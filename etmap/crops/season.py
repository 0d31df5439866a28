"""One crop's season, with every figure settled, and its days gathered into decades."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from etmap.arrays import Array, Indices
from etmap.crops.catalogue import GROWTH_TEMPERATURE
from etmap.crops.decades import (
    DAYS_IN_DECADE,
    DECADE_OF_DAY,
    MONTH_OF_DAY,
    YEAR,
    date_label,
    days_after,
)
from etmap.crops.soil.roots import RootZone

STAGES = ("initial", "development", "mid-season", "late")
MID_SEASON, LATE_SEASON = 2, 3  # among the STAGES
PREPARATION_DAYS = 30
LONGEST_SEASON = 2 * YEAR
_BY_ROW = ("days", "kc_days", "rain_share", "paddy_mm", "land")


@dataclass(frozen=True)
class Paddy:
    """The water that a flooded field takes besides crop ET (FAO Training Manual 3)."""

    preparation_mm: float = 200.0  # saturates the soil in the month before planting
    layer_mm: float = 100.0  # floods the field at transplanting
    percolation_mm_day: float = 6.0


PADDY_COLUMNS = tuple(figure.name for figure in fields(Paddy))


@dataclass(frozen=True)
class CropSeason:
    """A crop from planting to harvest, on a share of a scheme's land."""

    crop: str  # as the plan names it
    planting: int  # day of the year, from 0
    stage_days: tuple[int, ...]  # of the four STAGES
    kc: tuple[float, ...]  # initial, mid-season and end, before adjustment for the climate
    height: float = 0.0  # m
    share: float = 1.0
    paddy: Paddy | None = None
    entry: str = ""  # FAO-56's name for the crop
    stages_from: str = ""  # where the stage lengths come from
    shortened: int = 0  # the days that it gave up to the next crop
    sown: int | None = None  # the plan's date, if the season does not start on it
    efficiency: float | None = None  # of irrigation, if the plan gives the crop one
    planting_days: int = 1  # planting is spread evenly over so many days, from `planting`
    is_local_date: bool = False  # the plan has no planting date, so it is the crop calendar's
    picked_after: int | None = None  # the plan's days for a tree, if it stays in leaf for longer
    coldest: float = GROWTH_TEMPERATURE  # °C, the coldest mid-season in which it ripens
    overwinters: bool = False  # it can wait through a cold mid-season, and ripen after it
    roots: RootZone | None = None  # if its need comes from the balance of a soil

    @property
    def days(self) -> int:
        """The season's length."""
        return sum(self.stage_days)

    @property
    def harvest(self) -> str:
        """The first planting's last day in the field, as people write it."""
        label = date_label(self.planting + self.days - 1)
        return f"{label} a year later" if self.days > YEAR else label

    @property
    def to_middle_planting(self) -> int:
        """The days from the first planting to the one that stands for them all."""
        return self.planting_days // 2

    @property
    def preparation_days(self) -> int:
        """How long before planting the field takes water."""
        return PREPARATION_DAYS if self.paddy and self.paddy.preparation_mm else 0

    def land_in_use(self) -> Array:
        """The part of the crop's land that is under it on each day of the year."""
        return land_in_use(self.planting, self.days, self.planting_days)

    def spread(self, daily: NDArray[np.generic]) -> Array:
        """The first planting's daily values as the mean of all plantings, which lasts longer."""
        return np.asarray(
            np.convolve(daily.astype(float), np.ones(self.planting_days)) / self.planting_days
        )

    def stage_months(self, stage: int) -> Array:
        """The share of a stage's days that falls in each month."""
        start = self.planting + sum(self.stage_days[:stage])
        in_stage = self.spread(np.ones(max(self.stage_days[stage], 1)))
        months = MONTH_OF_DAY[(start + np.arange(in_stage.size)) % YEAR]
        return np.asarray(np.bincount(months, in_stage, minlength=12) / in_stage.sum(), np.float32)

    def stages_in(self, decades: Indices) -> Indices:
        """The middle planting's stage as each of a run of decades ends; -1 before planting."""
        first_end = np.cumsum(DAYS_IN_DECADE)[decades[0]] - 1
        elapsed = days_after(self.planting, first_end) + np.cumsum(DAYS_IN_DECADE[decades])
        elapsed -= DAYS_IN_DECADE[decades[0]]
        age = np.where(elapsed < 0, -1, np.maximum(elapsed - self.to_middle_planting, 0))
        starts = np.cumsum([0, *self.stage_days[:3]])
        return np.asarray(np.searchsorted(starts, age, side="right") - 1)

    @cached_property
    def decades(self) -> "SeasonDecades":
        """The decades that the season touches, in order."""
        return SeasonDecades.of(self)


@dataclass(frozen=True, eq=False)
class SeasonDecades:
    """All that a crop's need takes from its season, with one row for each of its decades.

    Each array but `decade` has a last axis of places, which is 1 long if they do not differ.
    """

    decade: Indices  # of the year, from 0
    days: Array  # with any of the crop in the field
    kc_days: Array  # (3, row, place): the weights of Kc ini, mid and end, summed over those days
    rain_share: Array  # of the decade's rain, which counts while the field takes water
    paddy_mm: Array
    land: Array  # the share of the crop's land that a row is for; under 1 in a season over a year
    stage_months: Array  # (2, month, place): each month's share of the mid and the late season
    kc: Array  # (3, place), as tabled
    height: Array  # (place,), in m

    @property
    def land_days(self) -> Array:
        """Its `days`, each weighted by the share of the crop's land that is planted."""
        return np.asarray(self.kc_days.sum(axis=0))

    @classmethod
    def of(cls, season: CropSeason) -> "SeasonDecades":
        """Gather a season's days and those of a paddy's preparation, over all its plantings."""
        age = np.arange(-season.preparation_days, season.days)  # in days since planting
        planted = age >= 0
        # The days until the last planting is harvested, counted from the first planting.
        elapsed = np.arange(age[0], season.days + season.planting_days - 1)
        decade_of_day = DECADE_OF_DAY[(season.planting + elapsed) % YEAR]
        starts = np.flatnonzero(np.diff(decade_of_day, prepend=-1))  # of each decade's days
        decade = decade_of_day[starts]

        def summed(daily: NDArray[np.generic]) -> Array:
            return np.add.reduceat(season.spread(daily), starts)

        weights = np.zeros((3, age.size))
        weights[:, planted] = curve_weights(season.stage_days).T
        paddy = season.paddy or Paddy(0, 0, 0)
        preparation = paddy.preparation_mm / PREPARATION_DAYS
        flooding = np.where(planted, paddy.percolation_mm_day, preparation)
        flooding = np.where(age == 0, flooding + paddy.layer_mm, flooding)
        watered_days = summed(np.ones(age.size))
        # Where a season passes a year, the young and the old crop share the land.
        has_company = planted & ((age >= YEAR) | (age + YEAR < season.days))
        arrays: dict[str, ArrayLike] = {
            "days": np.add.reduceat((elapsed >= 0).astype(int), starts),
            "kc_days": [summed(each) for each in weights],
            "rain_share": watered_days / DAYS_IN_DECADE[decade],
            "paddy_mm": summed(flooding),
            "land": summed(np.where(has_company, 0.5, 1)) / watered_days,
            "stage_months": [season.stage_months(stage) for stage in (MID_SEASON, LATE_SEASON)],
            "kc": season.kc,
            "height": season.height,
        }
        return cls(
            decade, **{name: np.array(x, np.float32)[..., None] for name, x in arrays.items()}
        )

    @classmethod
    def side_by_side(cls, parts: Sequence["SeasonDecades"]) -> "SeasonDecades":
        """Single seasons as the places of one table, on rows that take in all their decades."""
        starts = np.array([part.decade[0] for part in parts])
        first = min(set(starts.tolist()), key=lambda start: ((starts - start) % 36).max())
        offsets = (starts - first) % 36
        rows = max(offset + len(part.decade) for offset, part in zip(offsets, parts, strict=True))
        arrays = {}
        for name, sample in parts[0]._arrays.items():
            if name in _BY_ROW:
                outside = 1 if name == "land" else 0
                values = np.full((*sample.shape[:-2], rows, len(parts)), outside, np.float32)
                for place, (offset, part) in enumerate(zip(offsets, parts, strict=True)):
                    own = slice(offset, offset + len(part.decade))
                    values[..., own, place] = getattr(part, name)[..., 0]
            else:
                values = np.concatenate([getattr(part, name) for part in parts], axis=-1)
            arrays[name] = values[..., :1] if (values == values[..., :1]).all() else values
        return cls((first + np.arange(rows)) % 36, **arrays)

    def changed(self, change: Callable[[Array], Array]) -> "SeasonDecades":
        """With each array that differs between places changed, as by choosing some of them."""
        differing = {name: x for name, x in self._arrays.items() if x.shape[-1] > 1}
        return replace(self, **{name: change(x) for name, x in differing.items()})  # type: ignore[arg-type]

    def rows(self, chosen: slice) -> "SeasonDecades":
        """Only some of the rows."""
        arrays = {name: getattr(self, name)[..., chosen, :] for name in _BY_ROW}
        return replace(self, decade=self.decade[chosen], **arrays)

    @property
    def _arrays(self) -> dict[str, Array]:
        return {name: values for name, values in vars(self).items() if name != "decade"}


@lru_cache(maxsize=4096)
def land_in_use(planting: int, days: int, planting_days: int) -> Array:
    """The part of a crop's land that is under it on each day of the year."""
    stands = (np.arange(1 - planting_days, YEAR) - planting) % YEAR < days
    in_use: Array = np.convolve(stands, np.ones(planting_days), "valid") / planting_days
    in_use.flags.writeable = False
    return in_use


def stretched(stage_days: Sequence[float], days: float) -> tuple[int, ...]:
    """Stage lengths in whole days that keep their proportions and add up to a season."""
    ends = np.cumsum(stage_days) * (days / sum(stage_days))
    return tuple(int(length) for length in np.diff(ends.round(), prepend=0))


def curve_weights(stage_days: Sequence[int]) -> Array:
    """The weights of Kc ini, mid and end on each day of a season, (days, 3) (FAO-56 eq. 66).

    The first row is the planting day. The curve itself is `weights @ (kc_ini, kc_mid, kc_end)`.
    """
    initial, development, middle, late = stage_days
    day = np.arange(1, sum(stage_days) + 1)
    risen = np.clip((day - initial) / max(development, 1), 0, 1)
    fallen = np.clip((day - initial - development - middle) / max(late, 1), 0, 1)
    return np.column_stack([1 - risen, risen - fallen, fallen])
