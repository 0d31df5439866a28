"""A cropping plan, and the seasons that it gives in a climate."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from etmap.arrays import Array
from etmap.crops.catalogue import (
    KC_COLUMNS,
    STAGE_COLUMNS,
    Crop,
    crops_named,
    is_flooded,
    shortest_season,
    suggestions,
)
from etmap.crops.decades import YEAR, date_label
from etmap.crops.season import LONGEST_SEASON, PADDY_COLUMNS, CropSeason, Paddy
from etmap.crops.stages import (
    EVERGREEN_STAGES,
    GROWTH_TEMPERATURE,
    USUAL_STAGES,
    GrowingClimate,
    best_fits,
    forage_season,
)
from etmap.errors import Finding, InputError, some_of

# A season below either limit is a slip, such as a length in weeks or months.
_FEWEST_DAYS = 20
_LEAST_OF_TABLED = 0.4  # of the crop's shortest season in FAO-56
_ROUNDING = 0.005  # three shares typed as 33.4 % are meant to fill the land


class LandError(InputError):
    """The crops of a plan take more than all the land at one time."""


@dataclass(frozen=True)
class CropCalendar:
    """What a plan comes to in one climate."""

    seasons: tuple[CropSeason, ...]
    area_ha: float | None  # of the scheme, if it is known


@dataclass(frozen=True)
class PlannedCrop:
    """One row of a cropping plan."""

    crop: str
    label: str  # `crop`, with the planting date where the plan has the crop twice
    planting: int | None  # day of the year, from 0
    share: float
    figures: Mapping[str, float] = field(default_factory=dict)  # that override FAO-56's
    place: str = "the plan"  # as messages name the row
    planting_days: int = 1  # planting is spread evenly over so many days, from `planting`
    zone: str = ""  # the command area that the row is for; empty for all of them

    def __post_init__(self) -> None:
        entries, given = crops_named(self.crop), self.figures.keys()
        has_length = "days" in given or given >= set(STAGE_COLUMNS)
        if not entries and not (has_length and given >= set(KC_COLUMNS)):
            raise InputError(
                f"{self.place}: there is no crop {self.crop!r}.{suggestions(self.crop)} "
                "`etmap crops` lists the names. For a crop of your own, add the columns "
                f"{', '.join(KC_COLUMNS + STAGE_COLUMNS)}."
            )
        days, tabled = self.figures.get("days", YEAR), shortest_season(self.crop)
        if days < max(_FEWEST_DAYS, _LEAST_OF_TABLED * tabled) and not given >= set(STAGE_COLUMNS):
            usual = f", whose shortest in FAO-56 has {tabled}" if tabled else ""
            raise InputError(
                f"{self.place}: a season of {days:g} days is too short for {self.crop}{usual}. "
                "Check the harvest date, or the length and its unit. If it is right, add the "
                f"columns {', '.join(STAGE_COLUMNS)}."
            )
        if entries and entries[0].is_perennial:
            return
        if self.planting is None:
            raise InputError(f"{self.place}: {self.crop} has no planting date. Write it as 15 Nov.")
        if not (has_length or entries[0].stage_lengths):
            raise InputError(
                f"{self.place}: FAO-56 gives no stage lengths for {self.crop}. Add a `harvest` "
                f"date, or the columns {', '.join(STAGE_COLUMNS)}."
            )

    def seasons(self, climate: GrowingClimate) -> Iterator[CropSeason]:
        """The season that best fits the climate, and then any that fit nearly as well."""
        entries = crops_named(self.crop)
        crop = entries[0] if entries else Crop("", (0, 0, 0), 0, "annual", (), ())
        if crop.stage_lengths:
            for choice in best_fits(entries, self.planting, climate):
                lengths = choice.lengths
                origin = ", ".join(filter(None, [lengths.region, lengths.planting]))
                yield self._season(choice.crop, choice.planting, lengths.days, origin)
        elif crop.growth == "forage":
            origin = f"the days above {GROWTH_TEMPERATURE:g} °C"
            yield self._season(crop, *forage_season(self.planting, climate), origin)
        elif crop.growth == "evergreen":
            yield self._season(crop, self.planting or 0, EVERGREEN_STAGES, "all year")
        else:
            yield self._season(crop, self.planting or 0, USUAL_STAGES, "usual proportions")

    def _season(self, crop: Crop, planting: int, days: tuple[int, ...], origin: str) -> CropSeason:
        """FAO-56's figures, with the row's own in place of any of them."""
        given = self.figures
        if given.keys() >= set(STAGE_COLUMNS):
            origin = "the plan"
        elif given.keys() & {"days", *STAGE_COLUMNS}:
            origin += "; fitted to the plan"
        flooding = {name: given[name] for name in PADDY_COLUMNS if name in given}
        paddy = Paddy(**flooding) if is_flooded(self.crop) else None
        if paddy is None and any(flooding.values()):
            paddy = replace(Paddy(0.0, 0.0, 0.0), **flooding)
        return CropSeason(
            crop=self.label,
            planting=planting,
            stage_days=self._stage_days(days),
            kc=tuple(given.get(name, kc) for name, kc in zip(KC_COLUMNS, crop.kc, strict=True)),
            height=given.get("height", crop.height),
            share=self.share,
            paddy=paddy,
            entry=crop.name,
            stages_from=origin,
            sown=None if self.planting == planting else self.planting,
            efficiency=given.get("efficiency"),
            planting_days=self.planting_days,
        )

    def _stage_days(self, tabled: tuple[int, ...]) -> tuple[int, ...]:
        """The plan's stage lengths. The others stretch to fill the season, if it gives one."""
        planned = np.array([self.figures.get(name, np.nan) for name in STAGE_COLUMNS])
        is_open = np.isnan(planned)
        days = np.where(is_open, tabled, planned)
        if "days" in self.figures:
            rest = self.figures["days"] - days[~is_open].sum()
            if rest >= 0 and days[is_open].any():
                days[is_open] *= rest / days[is_open].sum()
            elif abs(rest) > 1:  # a harvest date may or may not count as a day in the field
                raise InputError(
                    f"{self.place}: the stages add up to {days[~is_open].sum():g} days, but the "
                    f"season has {self.figures['days']:g}. Correct one of them."
                )
        if not 1 <= round(days.sum()) <= LONGEST_SEASON:
            raise InputError(
                f"{self.place}: a season of {days.sum():g} days is impossible. "
                f"It should have from 1 to {LONGEST_SEASON}."
            )
        return tuple(int(length) for length in np.diff(days.cumsum().round(), prepend=0))


@dataclass(frozen=True)
class CroppingPlan:
    """What is grown when, and on how much of a scheme."""

    name: str
    crops: tuple[PlannedCrop, ...]
    in_hectares: bool = False  # its shares are areas, which the scheme's area has yet to divide
    findings: tuple[Finding, ...] = ()
    used_options: frozenset[str] = frozenset()  # those of reading that acted on its table

    def calendar(self, climate: GrowingClimate, area_ha: float | None, zone: str) -> CropCalendar:
        """The seasons in a zone's climate. Raises `LandError` if they overfill the land."""
        candidates = [crop.seasons(climate) for crop in self.crops]
        best = [next(seasons) for seasons in candidates]
        land = 1.0
        if self.in_hectares:
            area_ha = area_ha or float(_land_in_use(best).max())
            land = area_ha
        fitted = _shortened_to_fit(best, candidates, land)
        seasons = tuple(replace(season, share=season.share / land) for season in fitted)
        check_land(seasons, f"{self.name}, for {zone}")
        return CropCalendar(seasons, area_ha)


def _shortened_to_fit(
    best: list[CropSeason], alternatives: Sequence[Iterator[CropSeason]], land: float
) -> list[CropSeason]:
    """The best seasons, or shorter ones if those clear the land for the next crop."""
    fitted, crowding = best, _overuse(best, land)
    for row, others in enumerate(alternatives):
        if not crowding:
            break
        for other in others:
            tried = [*fitted[:row], replace(other, shortened=True), *fitted[row + 1 :]]
            if other.days < fitted[row].days and _overuse(tried, land) < crowding:
                fitted, crowding = tried, _overuse(tried, land)
    return best if crowding else fitted


def _land_in_use(seasons: Sequence[CropSeason]) -> Array:
    """The share of the scheme's land that is under a crop on each day of the year."""
    return np.asarray(sum(season.share * (season.stands() > 0) for season in seasons))


def _overuse(seasons: Sequence[CropSeason], land: float = 1.0) -> float:
    """By how much the shares pass the land, summed over the days of the year."""
    return float(np.maximum(_land_in_use(seasons) / land - 1 - _ROUNDING, 0).sum())


def check_land(seasons: Sequence[CropSeason], where: str) -> None:
    """Refuse shares that pass 100 % at one time."""
    if not _overuse(seasons):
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
        if season.stands()[first]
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
            f"The stage lengths that best fit the climate would keep {some_of(shortened)} on the "
            "land after the next crop is planted, so a shorter set of FAO-56's is used where "
            "that happens. Give a `harvest` date to settle it.",
        )
    for season in seasons:
        if season.sown is not None:
            yield Finding(
                "forage-season",
                f"The planting date of {season.crop}, {date_label(season.sown)}, was taken for "
                "that of its first sowing. Its need is that of later years, when it grows from "
                "spring.",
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
