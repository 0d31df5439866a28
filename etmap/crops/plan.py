"""A cropping plan, and the seasons that it gives in a climate."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np

from etmap.crops.catalogue import (
    KC_COLUMNS,
    STAGE_COLUMNS,
    Crop,
    crops_named,
    is_flooded,
    shortest_season,
    suggestions,
)
from etmap.crops.choice import GrowingClimate, best_fits
from etmap.crops.decades import YEAR, days_after
from etmap.crops.scheme import check_land, land_in_use, overuse
from etmap.crops.season import CropSeason, Paddy
from etmap.errors import Finding, InputError

PADDY_COLUMNS = tuple(figure.name for figure in fields(Paddy))
LONGEST_SEASON = 2 * YEAR
# Less than either is a slip, such as a length in weeks or months.
_FEWEST_DAYS, _LEAST_OF_TABLED = 20, 0.4
GROWTH_TEMPERATURE = 5.0  # °C, the daily mean below which grass and most crops stand still
# For a crop that Table 11 lacks: the stages as parts of the season, as most field crops have them.
_USUAL_STAGES = (17, 26, 37, 20)
_EVERGREEN_STAGES = (60, 90, 120, 95)  # those of citrus
_FORAGE_RISE_AND_FALL = (10, 30, 10)  # Table 11 gives alfalfa's first two stages
# A zone's seasons, and the scheme's area in ha, which is NaN if unknown.
Calendar = tuple[tuple[CropSeason, ...], float]


@dataclass(frozen=True)
class PlannedCrop:
    """One row of a cropping plan."""

    crop: str
    label: str  # `crop`, with the planting date where the plan has the crop twice
    planting: int | None  # day of the year, from 0
    share: float
    figures: Mapping[str, float] = field(default_factory=dict)  # that override FAO-56's
    place: str = "the plan"  # as messages name the row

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
            yield self._season(crop, *_forage_season(self.planting, climate), origin)
        elif crop.growth == "evergreen":
            yield self._season(crop, self.planting or 0, _EVERGREEN_STAGES, "all year")
        else:
            yield self._season(crop, self.planting or 0, _USUAL_STAGES, "usual proportions")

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
        )

    def _stage_days(self, tabled: tuple[int, ...]) -> tuple[int, ...]:
        """The plan's stage lengths. The others stretch to fill the season, if it gives one."""
        own = np.array([self.figures.get(name, np.nan) for name in STAGE_COLUMNS])
        is_open = np.isnan(own)
        days = np.where(is_open, tabled, own)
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

    def seasons(self, climate: GrowingClimate, area_ha: float | None, zone: str) -> Calendar:
        """The seasons in a zone's climate, with the scheme's area."""
        options = [crop.seasons(climate) for crop in self.crops]
        seasons, land = [next(each) for each in options], 1.0
        if self.in_hectares:
            land = area_ha = area_ha or float(land_in_use(seasons).max())
        # A plan that sows the next crop says that the last one is off the field by then.
        fitted = list(seasons)
        for row, others in enumerate(options):
            for other in others if (crowding := overuse(fitted, land)) else ():
                tried = [*fitted[:row], replace(other, shortened=True), *fitted[row + 1 :]]
                if other.days < fitted[row].days and overuse(tried, land) < crowding:
                    fitted, crowding = tried, overuse(tried, land)
        chosen = seasons if overuse(fitted, land) else fitted
        shared = tuple(replace(season, share=season.share / land) for season in chosen)
        check_land(shared, f"{self.name}, for {zone}")
        return shared, area_ha or np.nan


def _forage_season(start: int | None, climate: GrowingClimate) -> tuple[int, tuple[int, ...]]:
    """A standing forage grows all year, or from its start in spring until the cold stops it."""
    temperature = climate.temperatures_from(0)[:YEAR]
    grows = ~(temperature < GROWTH_TEMPERATURE)  # all year, where the temperature is unknown
    if grows.all():
        return start or 0, (0, 0, YEAR, 0)
    spring = (
        int(np.argmax(grows & ~np.roll(grows, 1))) if grows.any() else int(temperature.argmax())
    )
    # A stand that was sown in summer or autumn still grows from spring in all its later years.
    days_late = 0 if start is None else days_after(spring, start)
    days_late = days_late if abs(days_late) <= 60 else 0
    initial, development, late = _FORAGE_RISE_AND_FALL
    middle = int(grows.sum()) - days_late - initial - development - late
    return (spring + days_late) % YEAR, (initial, development, max(middle, 0), late)
