"""One row of a cropping plan, and the season that it gives in a climate."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from etmap.arrays import Array, Indices, first_known
from etmap.crops.catalogue import (
    GROWTH_TEMPERATURE,
    KC_COLUMNS,
    STAGE_COLUMNS,
    Crop,
    StageLengths,
    crops_named,
    is_flooded,
    names_a_season,
    shortest_season,
    stated_cover,
    suggestions,
)
from etmap.crops.cover import kc_under_cover
from etmap.crops.decades import YEAR
from etmap.crops.local_calendar import LAYERS, OVERWINTERING, season_length, usual_planting
from etmap.crops.season import LONGEST_SEASON, PADDY_COLUMNS, CropSeason, Paddy, stretched
from etmap.crops.soil.roots import RootZone
from etmap.crops.stages import (
    EVERGREEN_STAGES,
    USUAL_STAGES,
    GrowingClimate,
    best_fit,
    forage_season,
    forage_stages,
    leafing,
)
from etmap.errors import InputError

# A season below either limit is a slip, such as a length in weeks or months.
_FEWEST_DAYS = 20
_LEAST_OF_TABLED = 0.4  # of the crop's shortest season in FAO-56


class Timing(NamedTuple):
    """A crop's season at each of some places."""

    row: Indices  # of the crop's rows in FAO-56's Table 11
    planting: Indices  # day of the year, from 0
    days: Array  # not yet rounded; 0 where the season is unknown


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
        has_length = self._states_length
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
    def is_flooded(self) -> bool:
        """Whether water stands on its field, so that its soil has no balance."""
        ponding = self.figures.get("layer_mm") or self.figures.get("percolation_mm_day")
        return bool(ponding) or is_flooded(self.crop)

    @property
    def _states_length(self) -> bool:
        return "days" in self.figures or self.figures.keys() >= set(STAGE_COLUMNS)

    @cached_property
    def can_give_way(self) -> bool:
        """Whether etmap chooses its harvest date, and so may bring it forward."""
        has_length = self.figures.keys() & {"days", *STAGE_COLUMNS}
        return not has_length and not any(crop.is_perennial for crop in crops_named(self.crop))

    @cached_property
    def _entries(self) -> list[Crop]:
        """The catalogue's entries that the row may mean. The first tells the kind of crop."""
        entries = [crop.nearest_cover(self.cover) for crop in crops_named(self.crop)]
        if entries and entries[0].is_tree:
            return entries[:1]
        return entries or [Crop("", (0, 0, 0), 0, "annual", (), ())]

    @cached_property
    def _tabled(self) -> list[tuple[Crop, StageLengths]]:
        """The rows of Table 11 that a place may choose among, or else usual stages."""
        crop = self._entries[0]
        if crop.stage_lengths:
            return [(entry, row) for entry in self._entries for row in entry.stage_lengths]
        if crop.is_tree:
            return [(crop, StageLengths(EVERGREEN_STAGES, "", "all year"))]
        return [(crop, StageLengths(USUAL_STAGES, "", "usual proportions"))]

    def timing(self, climate: GrowingClimate) -> Timing:
        """What the climate of each place settles of the row's season."""
        crop, rows = self._entries[0], [row for _, row in self._tabled]
        row, days = np.zeros(len(climate), np.intp), np.full(len(climate), np.nan)
        planting = np.full(len(climate), self.planting or 0)
        is_known = np.ones(len(climate), bool)
        if crop.growth == "forage":
            planting, growing_days = forage_season(self.planting, climate)
            return Timing(row, planting, growing_days.astype(float))
        if crop.is_tree and not crop.stage_lengths:
            planting = climate.as_northern(0)
        elif crop.is_tree:
            date = None if crop.growth == "evergreen" else self.planting
            row, planting = leafing(rows, date, climate)
        elif self.planting is None and crop.is_perennial:
            if crop.stage_lengths:
                row, planting = best_fit(rows, None, climate)
        else:
            if self.planting is None:
                local = self._local_planting(climate)
                planting, is_known = np.nan_to_num(local).astype(np.intp), np.isfinite(local)
            if "days" not in self.figures:
                days = season_length(crop.calendar, planting + self.planting_days // 2, climate)
            if crop.stage_lengths:
                row, _ = best_fit(rows, planting, climate, days)
        if crop.stage_lengths or crop.is_tree or self._states_length:
            days = first_known(days, np.array([sum(each.days) for each in rows])[row])
        return Timing(row, planting, np.where(is_known, np.nan_to_num(days), 0))

    def _local_planting(self, climate: GrowingClimate) -> Array:
        kinds = {crop.name.startswith("winter") for crop in self._entries}
        winter = kinds.pop() if len(kinds) == 1 else None
        return usual_planting(self._entries[0].calendar, climate, winter=winter)

    def season(self, timing: Timing, place: int = 0) -> CropSeason:
        """The row's season at one of the places of its timing."""
        row, planting, days = (each[place].item() for each in timing)
        if days:
            return self.season_of(row, planting, round(days))
        if self.planting is None:
            raise InputError(
                f"{self.place}: {self.crop} has no planting date, and the crop calendar has none "
                "for this place. Write it as 15 Nov."
            )
        raise InputError(
            f"{self.place}: without temperatures, the season of {self.crop} is unknown. "
            "Add a `harvest` date."
        )

    def season_of(self, row: int, planting: int, days: int) -> CropSeason:
        """The season that one place's `Timing` stands for."""
        crop, tabled = self._tabled[row]
        if crop.growth == "forage":
            origin = f"the days above {GROWTH_TEMPERATURE:g} °C"
            return self._season(crop, planting, forage_stages(days), origin)
        stage_days, origin = stretched(tabled.days, days), tabled.origin
        if days != sum(tabled.days):
            origin += "; fitted to the local season"
        if crop.is_tree:
            return self._tree_season(crop, planting, stage_days, origin)
        return self._season(crop, planting, stage_days, origin)

    def _tree_season(
        self, crop: Crop, start: int, stage_days: tuple[int, ...], origin: str
    ) -> CropSeason:
        """A tree drinks while it has leaves, so only all four stages can end its season early."""
        row, picked_after = replace(self, planting_days=1), None
        if self.figures.keys() >= set(STAGE_COLUMNS):
            start = start if self.planting is None else self.planting
        elif "days" in self.figures:
            days = self.figures["days"]
            if self.planting not in (None, start) or not sum(stage_days) <= days <= YEAR:
                figures = {name: value for name, value in self.figures.items() if name != "days"}
                row, picked_after = replace(row, figures=figures), round(days)
        return replace(row._season(crop, start, stage_days, origin), picked_after=picked_after)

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
        has_balance = "soil" in given and not self.is_flooded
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
            coldest=crop.coldest,
            roots=RootZone.of(crop, given, self.place) if has_balance else None,
            overwinters=crop.calendar in OVERWINTERING,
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
