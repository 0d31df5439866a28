"""One crop's season, with every figure settled, and its days gathered into decades."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from etmap.arrays import Array, Indices
from etmap.crops.decades import DAYS_IN_DECADE, DECADE_OF_DAY, MONTH_OF_DAY, YEAR, date_label

STAGES = ("initial", "development", "mid-season", "late")
MID_SEASON, LATE_SEASON = 2, 3  # among the STAGES
PREPARATION_DAYS = 30
LONGEST_SEASON = 2 * YEAR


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
    def preparation_days(self) -> int:
        """How long before planting the field takes water."""
        return PREPARATION_DAYS if self.paddy and self.paddy.preparation_mm else 0

    def stands(self) -> Indices:
        """How many plantings stand on each day of the year: two, where a season passes a year."""
        return np.bincount((self.planting + np.arange(self.days)) % YEAR, minlength=YEAR)

    def land_in_use(self) -> Array:
        """The part of the crop's land that is under it on each day of the year."""
        stands = self.stands() > 0
        wrapped = np.concatenate([stands[YEAR + 1 - self.planting_days :], stands])
        return np.convolve(wrapped, np.ones(self.planting_days), "valid") / self.planting_days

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

    @cached_property
    def decades(self) -> "SeasonDecades":
        """The decades that the season touches, in order."""
        return SeasonDecades.of(self)


@dataclass(frozen=True, eq=False)
class SeasonDecades:
    """All that a season's need takes from the calendar, with one row for each of its decades."""

    decade: Indices  # of the year, from 0
    stage: Indices  # of the middle planting, on the decade's last day; -1 before planting
    days: Indices  # with any of the crop in the field
    kc_days: Array  # (rows, 3): the weights of Kc ini, mid and end, summed over those days
    rain_share: Array  # of the decade's rain, which counts while the field takes water
    paddy_mm: Array
    to_months: Array  # (12, rows): sums rows into the months of a year on the crop's land

    @property
    def land_days(self) -> Array:
        """Its `days`, each weighted by the share of the crop's land that is planted."""
        return np.asarray(self.kc_days.sum(axis=1))

    @classmethod
    def of(cls, season: CropSeason) -> "SeasonDecades":
        """Gather a season's days and those of a paddy's preparation, over all its plantings."""
        age = np.arange(-season.preparation_days, season.days)  # in days since planting
        planted = age >= 0
        # The days until the last planting is harvested, counted from the first planting.
        elapsed = np.arange(age[0], season.days + season.planting_days - 1)
        decade_of_day = DECADE_OF_DAY[(season.planting + elapsed) % YEAR]
        starts = np.flatnonzero(np.diff(decade_of_day, prepend=-1))  # of each decade's days
        ends = np.append(starts[1:], elapsed.size) - 1
        decade = decade_of_day[starts]

        def summed(daily: NDArray[np.generic]) -> Array:
            return np.add.reduceat(season.spread(daily), starts).astype(np.float32)

        weights = np.pad(curve_weights(season.stage_days), [(season.preparation_days, 0), (0, 0)])
        paddy = season.paddy or Paddy(0, 0, 0)
        preparation = paddy.preparation_mm / PREPARATION_DAYS
        flooding = np.where(planted, paddy.percolation_mm_day, preparation)
        flooding = np.where(age == 0, flooding + paddy.layer_mm, flooding)
        watered_days = summed(np.ones(age.size))
        # Where a season passes a year, the young and the old crop share the land.
        stands = np.maximum(season.stands()[(season.planting + age) % YEAR], 1)
        land = summed(np.where(planted, 1 / stands, 1)) / watered_days
        stage_starts = np.cumsum([0, *season.stage_days[:3]])
        middle_age = np.where(elapsed < 0, -1, np.maximum(elapsed - season.planting_days // 2, 0))
        return cls(
            decade=decade,
            stage=np.searchsorted(stage_starts, middle_age[ends], side="right") - 1,
            days=np.add.reduceat((elapsed >= 0).astype(np.intp), starts),
            kc_days=np.column_stack([summed(column) for column in weights.T]),
            rain_share=(watered_days / DAYS_IN_DECADE[decade]).astype(np.float32),
            paddy_mm=summed(flooding),
            to_months=(np.eye(12)[:, decade // 3] * land).astype(np.float32),
        )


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
