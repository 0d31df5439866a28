"""A cropping plan, and how its crops share the land through the year."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from etmap.arrays import Array
from etmap.crops.catalogue import (
    STAGE_COLUMNS,
)
from etmap.crops.decades import YEAR, date_label
from etmap.crops.planned import PlannedCrop, Timing
from etmap.crops.season import (
    CropSeason,
    land_in_use,
    stretched,
)
from etmap.errors import Finding, InputError, some_of

_MOST_GIVEN_UP = 0.3  # of a season, to the next crop: about what an early variety saves
_ROUNDING = 0.005  # three shares typed as 33.4 % are meant to fill the land


class LandError(InputError):
    """The crops of a plan take more than all the land at one time."""


@dataclass(frozen=True)
class CropCalendar:
    """What a plan comes to in one climate."""

    seasons: tuple[CropSeason, ...]
    area_ha: float | None  # of the scheme, if it is known


@dataclass(frozen=True)
class CroppingPlan:
    """What is grown when, and on how much of a scheme."""

    name: str
    crops: tuple[PlannedCrop, ...]
    in_hectares: bool = False  # its shares are areas, which the scheme's area has yet to divide
    findings: tuple[Finding, ...] = ()
    used_options: frozenset[str] = frozenset()  # those of reading that acted on its table

    @property
    def has_soil(self) -> bool:
        """Whether any of its crops has a soil."""
        return any("soil" in crop.figures for crop in self.crops)

    def on_soil(self, mm_per_m: float | None) -> "CroppingPlan":
        """With this soil under each crop that has none of its own."""
        if mm_per_m is None:
            return self
        crops = [replace(x, figures={"soil": mm_per_m, **x.figures}) for x in self.crops]
        return replace(self, crops=tuple(crops))

    def calendar(
        self, timings: Sequence[Timing], place: int, area_ha: float | None, zone: str
    ) -> CropCalendar:
        """The seasons at one place of the crops' timings. `LandError` if they overfill the land."""
        best = [crop.season(each, place) for crop, each in zip(self.crops, timings, strict=True)]
        land = 1.0
        if self.in_hectares:
            # A few days' overlap after a harvest that etmap chose is no sign of more land.
            cleared = [
                replace(season, stage_days=stretched(season.stage_days, round(0.9 * season.days)))
                if crop.can_give_way
                else season
                for crop, season in zip(self.crops, best, strict=True)
            ]
            area_ha = area_ha or float(_land_in_use(cleared).max())
            land = area_ha
        fitted = self.shortened_to_fit(best, land)
        seasons = tuple(replace(season, share=season.share / land) for season in fitted)
        check_land(seasons, f"{self.name}, for {zone}")
        return CropCalendar(seasons, area_ha)

    def shortened_to_fit(self, best: list[CropSeason], land: float) -> list[CropSeason]:
        """The crops' best seasons, or shorter ones if those clear the land for the next crop."""
        if not overuse(best, land):
            return best
        crowded = _land_in_use(best) / land > 1 + _ROUNDING

        def precedence(row: int) -> tuple[float, str]:
            return float(best[row].land_in_use() @ crowded), best[row].crop

        # The crop that is nearest to its harvest gives way first, whatever the order of the rows.
        fitted = list(best)
        rows = [row for row, crop in enumerate(self.crops) if crop.can_give_way]
        for row in sorted(rows, key=precedence):
            fitted[row] = _giving_way(fitted[row], fitted[:row] + fitted[row + 1 :], land)
        return best if overuse(fitted, land) else fitted


def _giving_way(season: CropSeason, others: list[CropSeason], land: float) -> CropSeason:
    """The longest season that crowds the land no more than its earliest harvest would."""
    free = land * (1 + _ROUNDING) - _land_in_use(others)

    def crowding(days: int) -> float:
        in_use = season.share * land_in_use(season.planting, days, season.planting_days)
        return round(float(np.maximum(in_use - free, 0).sum()) / land, 9)

    lengths = range(round(season.days * (1 - _MOST_GIVEN_UP)), season.days + 1)
    days = lengths[bisect_right(lengths, crowding(lengths[0]), key=crowding) - 1]
    if days == season.days:
        return season
    stage_days = stretched(season.stage_days, days)
    return replace(season, stage_days=stage_days, shortened=season.days - days)


def _land_in_use(seasons: Sequence[CropSeason]) -> Array:
    """The share of the scheme's land that is under a crop on each day of the year."""
    return np.asarray(sum(season.share * season.land_in_use() for season in seasons))


def overuse(seasons: Sequence[CropSeason], land: float = 1.0) -> float:
    """By how much the shares pass the land, summed over the days of the year."""
    return float(np.maximum(_land_in_use(seasons) / land - 1 - _ROUNDING, 0).sum())


def check_land(seasons: Sequence[CropSeason], where: str) -> None:
    """Refuse shares that pass 100 % at one time."""
    if not overuse(seasons):
        return
    used = _land_in_use(seasons)
    fullest = np.isclose(used, used.max())
    first = int(np.argmax(fullest & ~np.roll(fullest, 1)))
    last = first + int(np.argmin(np.roll(fullest, -first))) - 1
    when = "all year" if fullest.all() else f"from {date_label(first)} to {date_label(last)}"
    crops = ", ".join(
        f"{season.crop} {100 * season.share:.4g} % "
        f"({date_label(season.planting)} to {season.harvest})"
        for season in seasons
        if season.land_in_use()[first]
    )
    raise LandError(
        f"{where}: the crops take {100 * used.max():.4g} % of the land {when}: {crops}. Shares "
        "cannot pass 100 % at one time. Lower a share, plant later, or end a season earlier with "
        "a `harvest` column."
    )


def season_findings(seasons: Sequence[CropSeason]) -> Iterator[Finding]:
    """Seasons that were shortened or moved, and how the scheme counts those of over a year."""
    shortened = dict.fromkeys(season.crop for season in seasons if season.shortened)
    long = dict.fromkeys(season.crop for season in seasons if season.days > YEAR)
    if shortened:
        yield Finding(
            "shortened-season",
            f"The usual season would keep {some_of(shortened)} on the land after the next crop is "
            f"planted, so it ends up to {max(season.shortened for season in seasons)} days earlier "
            "where that happens. Give a `harvest` date to settle it.",
        )
    local = dict.fromkeys(
        f"{season.crop} on {date_label(season.planting)}"
        for season in seasons
        if season.is_local_date
    )
    if local:
        yield Finding(
            "local-planting",
            "Where the plan has no planting date, that of a world crop calendar is used: "
            f"{some_of(local)}. The calendar is rough, and has dates even where a crop is not "
            "grown. Give a `planting` date if you know it.",
        )
    sown = {season.crop: season.sown for season in seasons if season.sown is not None}
    for crop, day in sown.items():
        yield Finding(
            "forage-season",
            f"The planting date of {crop}, {date_label(day)}, was taken for that of its first "
            "year. Its need is that of later years, when it grows from spring or all year.",
            "note",
        )
    picked = dict.fromkeys(season.crop for season in seasons if season.picked_after is not None)
    if picked:
        yield Finding(
            "tree-season",
            f"The harvest date or length given for {some_of(picked)} does not end its season: a "
            "tree or vine needs water for as long as it has leaves. To set the season yourself, "
            f"add the columns {', '.join(STAGE_COLUMNS)}.",
            "note",
        )
    if long:
        yield Finding(
            "long-season",
            f"The season of {some_of(long)} is longer than a year. Its own figures are for the "
            "whole season. In the scheme, its land is under the crop all year, and where the old "
            "and the young crop stand at one time each has half of that land.",
            "note",
        )
