"""A cropping plan, and the seasons that it gives in a climate."""

from bisect import bisect_right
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
    names_a_season,
    shortest_season,
    stated_cover,
    suggestions,
)
from etmap.crops.cover import kc_under_cover
from etmap.crops.decades import YEAR, date_label
from etmap.crops.local_calendar import LAYERS, season_length, usual_planting
from etmap.crops.season import LONGEST_SEASON, PADDY_COLUMNS, CropSeason, Paddy, stretched
from etmap.crops.stages import (
    GROWTH_TEMPERATURE,
    USUAL_STAGES,
    GrowingClimate,
    best_fit,
    forage_season,
    tree_season,
)
from etmap.errors import Finding, InputError, some_of

# A season below either limit is a slip, such as a length in weeks or months.
_FEWEST_DAYS = 20
_LEAST_OF_TABLED = 0.4  # of the crop's shortest season in FAO-56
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
        if self.cover is not None and not 1 < self.cover <= 100:
            raise InputError(
                f"{self.place}: a cover of {self.cover:g} % is not plausible for {self.crop}. "
                "Give the percentage of the ground that the grown crop shades, such as 40."
            )
        if entries and entries[0].is_tree:
            return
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
        calendar = entries[0].calendar if entries else ""
        # The calendar's date is that of the main season, which a second planting does not share.
        if self.planting is None and (calendar not in LAYERS or names_a_season(self.crop)):
            raise InputError(f"{self.place}: {self.crop} has no planting date. Write it as 15 Nov.")
        if not (has_length or entries[0].stage_lengths or calendar):
            raise InputError(
                f"{self.place}: FAO-56 gives no stage lengths for {self.crop}. Add a `harvest` "
                f"date, or the columns {', '.join(STAGE_COLUMNS)}."
            )

    @property
    def cover(self) -> float | None:
        """The % of the ground that the grown crop shades, if its column or its name says so."""
        return self.figures.get("cover", stated_cover(self.crop))

    @property
    def can_give_way(self) -> bool:
        """Whether etmap chooses its harvest date, and so may bring it forward."""
        has_length = self.figures.keys() & {"days", *STAGE_COLUMNS}
        return not has_length and not any(crop.is_perennial for crop in crops_named(self.crop))

    def season(self, climate: GrowingClimate) -> CropSeason:
        """The row's season at a place."""
        entries = [crop.nearest_cover(self.cover) for crop in crops_named(self.crop)]
        crop = entries[0] if entries else Crop("", (0, 0, 0), 0, "annual", (), ())
        if crop.is_tree:
            return self._tree_season(crop, climate)
        if crop.growth == "forage":
            origin = f"the days above {GROWTH_TEMPERATURE:g} °C"
            return self._season(crop, *forage_season(self.planting, climate), origin)
        planting = self.planting
        if planting is None and not crop.is_perennial:
            planting = self._local_planting(entries, climate)
        length = None
        if planting is not None and "days" not in self.figures:
            middle = (planting + self.planting_days // 2) % YEAR
            length = season_length(crop.calendar, middle, climate)
        days: tuple[int, ...]
        if crop.stage_lengths:
            choice = best_fit(entries, planting, climate, length)
            crop, planting = choice.crop, choice.planting
            days, origin = choice.lengths.days, choice.lengths.origin
        elif length or "days" in self.figures or self.figures.keys() >= set(STAGE_COLUMNS):
            days, origin = USUAL_STAGES, "usual proportions"
        else:
            raise InputError(
                f"{self.place}: without temperatures, the season of {self.crop} is unknown. "
                "Add a `harvest` date."
            )
        if length:
            days, origin = stretched(days, length), f"{origin}; fitted to the local season"
        return self._season(crop, planting or 0, days, origin)

    def _local_planting(self, entries: Sequence[Crop], climate: GrowingClimate) -> int:
        kinds = {crop.name.startswith("winter") for crop in entries}
        winter = kinds.pop() if len(kinds) == 1 else None
        planting = usual_planting(entries[0].calendar, climate, winter=winter)
        if planting is None:
            raise InputError(
                f"{self.place}: {self.crop} has no planting date, and the crop calendar has none "
                "for this place. Write it as 15 Nov."
            )
        return planting

    def _tree_season(self, crop: Crop, climate: GrowingClimate) -> CropSeason:
        """A tree drinks while it has leaves, so only all four stages can end its season early."""
        choice = tree_season(crop, self.planting, climate)
        start, lengths = choice.planting, choice.lengths
        row, picked_after = replace(self, planting_days=1), None
        if self.figures.keys() >= set(STAGE_COLUMNS):
            start = start if self.planting is None else self.planting
        elif "days" in self.figures:
            days = self.figures["days"]
            if self.planting not in (None, start) or not sum(lengths.days) <= days <= YEAR:
                figures = {name: value for name, value in self.figures.items() if name != "days"}
                row, picked_after = replace(row, figures=figures), round(days)
        season = row._season(crop, start, lengths.days, lengths.origin)
        return replace(season, picked_after=picked_after)

    def _season(self, crop: Crop, planting: int, days: tuple[int, ...], origin: str) -> CropSeason:
        """The catalogue's figures, with the row's own in place of any of them."""
        given = self.figures
        if given.keys() >= set(STAGE_COLUMNS):
            origin = "the plan"
        elif given.keys() & {"days", *STAGE_COLUMNS}:
            origin += "; fitted to the plan"
        flooding = {name: given[name] for name in PADDY_COLUMNS if name in given}
        paddy = Paddy(**flooding) if is_flooded(self.crop) else None
        if paddy is None and any(flooding.values()):
            paddy = replace(Paddy(0.0, 0.0, 0.0), **flooding)
        tabled = crop.kc if self.cover is None else kc_under_cover(crop, self.cover)
        return CropSeason(
            crop=self.label,
            planting=planting,
            stage_days=self._stage_days(days),
            kc=tuple(given.get(name, kc) for name, kc in zip(KC_COLUMNS, tabled, strict=True)),
            height=given.get("height", crop.height),
            share=self.share,
            paddy=paddy,
            entry=crop.name,
            stages_from=origin,
            sown=None if self.planting == planting else self.planting,
            efficiency=given.get("efficiency"),
            planting_days=self.planting_days,
            is_local_date=self.planting is None and not crop.is_perennial,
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
        return stretched(days.tolist(), days.sum())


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
        best = [crop.season(climate) for crop in self.crops]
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
        fitted = _shortened_to_fit(best, [crop.can_give_way for crop in self.crops], land)
        seasons = tuple(replace(season, share=season.share / land) for season in fitted)
        check_land(seasons, f"{self.name}, for {zone}")
        return CropCalendar(seasons, area_ha)


def _shortened_to_fit(
    best: list[CropSeason], can_give_way: Sequence[bool], land: float
) -> list[CropSeason]:
    """The best seasons, or shorter ones if those clear the land for the next crop."""
    if not _overuse(best, land):
        return best
    crowded = _land_in_use(best) / land > 1 + _ROUNDING

    def precedence(row: int) -> tuple[float, str]:
        return float(best[row].land_in_use() @ crowded), best[row].crop

    # The crop that is nearest to its harvest gives way first, whatever the order of the rows.
    fitted = list(best)
    for row in sorted(np.flatnonzero(can_give_way).tolist(), key=precedence):
        fitted[row] = _giving_way(fitted[row], fitted[:row] + fitted[row + 1 :], land)
    return best if _overuse(fitted, land) else fitted


def _giving_way(season: CropSeason, others: list[CropSeason], land: float) -> CropSeason:
    """The longest season that crowds the land no more than its earliest harvest would."""

    def lasting(days: int) -> CropSeason:
        stage_days = stretched(season.stage_days, days)
        return replace(season, stage_days=stage_days, shortened=season.days - days)

    def crowding(days: int) -> float:
        return round(_overuse([lasting(days), *others], land), 9)

    lengths = range(round(season.days * (1 - _MOST_GIVEN_UP)), season.days + 1)
    return lasting(lengths[bisect_right(lengths, crowding(lengths[0]), key=crowding) - 1])


def _land_in_use(seasons: Sequence[CropSeason]) -> Array:
    """The share of the scheme's land that is under a crop on each day of the year."""
    return np.asarray(sum(season.share * season.land_in_use() for season in seasons))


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
