"""What a study shows of the soil: each season's balance, the schedule, and a season's course."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices, mean_known, quantile_known
from etmap.crops.decades import YEAR, date_label, month_and_day
from etmap.crops.demand import Delivery
from etmap.crops.need import SchemeNeed
from etmap.crops.plan import CroppingPlan
from etmap.crops.season import CropSeason
from etmap.crops.soil.roots import SOIL_COLUMNS
from etmap.crops.soil.seasons import FieldBalance
from etmap.errors import Finding, some_of
from etmap.messages import option, unused_option
from etmap.quantities import DRY_YEAR_SHARE
from etmap.settings.water import WaterSettings

FAILED_CROP_PERCENT = 50  # of the yield, lost
_LEAST_IRRIGATION_MM = 0.005
_HEAVY_LEACHING, _WASTED = 0.3, 0.2  # of the irrigation
_FEW_SEASONS = 5


@dataclass(frozen=True, eq=False)
class SoilTables:
    """The results of the soil's balance. See `WaterStudy` for the first two.

    Attributes
    ----------
    summary : DataFrame
        By `zone` and `crop`: the figures that were used, the seasons' means, and the share of
        seasons in which the crop fails.
    course : DataFrame
        By `zone`, `crop` and `day` since planting, for one season like that of the design:
        `depletion_mm`, `raw_mm`, `taw_mm`, `rain_mm` and `irrigation_mm`.
    """

    balance: pd.DataFrame
    schedule: pd.DataFrame
    summary: pd.DataFrame
    course: pd.DataFrame

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        needs: Iterable[tuple[Indices, SchemeNeed]],
        settings: WaterSettings,
    ) -> Self | None:
        """From needs whose places are zones of these numbers, or None if no crop has a soil."""
        by_zone = {
            int(zone): [
                _CropOnSoil(names[zone], season, crop.field, place, settings)
                for season, crop in zip(need.seasons, need.crops, strict=True)
                if crop.field
            ]
            for zones, need in needs
            for place, zone in enumerate(zones)
        }
        crops = [crop for zone in sorted(by_zone) for crop in by_zone[zone]]
        if not crops:
            return None
        return cls(
            balance=pd.concat([crop.balance() for crop in crops], ignore_index=True),
            schedule=pd.concat([crop.schedule() for crop in crops], ignore_index=True),
            summary=pd.DataFrame([crop.summary() for crop in crops]),
            course=pd.concat([crop.course() for crop in crops], ignore_index=True),
        )

    def findings(self) -> Iterator[Finding]:
        """What makes a balance doubtful, or its irrigation unwise."""
        crops = self.summary
        if guessed := some_of(
            crops["crop"][crops["is_usual_ky"] & (crops["yield_loss_percent"] > 0.5)].unique()
        ):
            yield Finding(
                "no-ky",
                f"FAO-56 has no Ky for {guessed}, so the yield is taken to fall in proportion to "
                "the crop's ET. Give a `ky` in the plan if you know it.",
            )
        # The first and the last year of a record often hold only part of a season.
        few = crops[
            (crops["years"] > 0) & (crops["seasons"] < np.maximum(crops["years"] - 2, _FEW_SEASONS))
        ]
        if len(few):
            wording = "{} in {} ({} of {} years)".format
            listed = some_of(map(wording, few["crop"], few["zone"], few["seasons"], few["years"]))
            yield Finding(
                "few-seasons",
                "The balance rests on few seasons, or on only those whose every month has a record "
                f"of rain: {listed}. Other years may need much more or less.",
            )
        spilled = crops["drainage_mm"] - crops["leaching_mm"] - crops["rain_mm"]
        if wasted := some_of(crops["crop"][spilled > _WASTED * crops["irrigation_mm"]].unique()):
            yield Finding(
                "irrigation-drains",
                f"Much of the irrigation of {wasted} drains away, because the root zone cannot "
                f"hold it. Try a smaller {option('depth')}.",
            )
        heavy = crops["leaching_mm"] > _HEAVY_LEACHING * crops["irrigation_mm"]
        if salty := some_of(crops["crop"][heavy].unique()):
            yield Finding(
                "heavy-leaching",
                f"Over {100 * _HEAVY_LEACHING:g} % of the irrigation of {salty} is for leaching, "
                "which only a well-drained soil can take.",
            )


@dataclass(frozen=True, eq=False)
class _CropOnSoil:
    zone: str
    season: CropSeason
    field: FieldBalance
    place: int
    settings: WaterSettings

    @property
    def _totals(self) -> dict[str, Array]:
        return {
            name: x[:, self.place].astype(float) for name, x in self.field.totals._asdict().items()
        }

    @property
    def _known(self) -> Indices:
        return np.flatnonzero(np.isfinite(self._totals["etc_mm"]))

    @property
    def _planting(self) -> int:
        return (self.season.planting + self.season.to_middle_planting) % YEAR

    def _rows(self, seasons: Indices, **columns: object) -> pd.DataFrame:
        """Rows that are each of one of the seasons."""
        years = np.array(self.field.years)[seasons] if self.field.years else [None] * len(seasons)
        table = pd.DataFrame({"year": pd.array(years, "Int64"), **columns})
        table.insert(0, "crop", self.season.crop)
        table.insert(0, "zone", self.zone)
        return table

    def _irrigation(self) -> Array:
        """By season and day, with its leaching. A zone's adds up to the zone's mean."""
        assert self.field.course
        days = self.field.course.irrigation[:, : self.season.days, self.place].astype(float)
        scale = self._totals["irrigation_mm"] / np.maximum(days.sum(axis=1), 1e-9)
        return np.asarray(days * scale[:, None])

    def balance(self) -> pd.DataFrame:
        totals = {name: values[self._known] for name, values in self._totals.items()}
        del totals["leaching_mm"]
        return self._rows(self._known, **totals)

    def schedule(self) -> pd.DataFrame:
        net = self._irrigation()
        seasons, days = np.nonzero(net > _LEAST_IRRIGATION_MM)
        dates = list(map(self._date, seasons.tolist(), (self._planting + days).tolist()))
        efficiency = Delivery.of(self.settings).overall_efficiency(self.season)
        depths = net[seasons, days]
        return self._rows(
            seasons, date=pd.array(dates, "string"), net_mm=depths, gross_mm=depths / efficiency
        )

    def _date(self, season: int, day: int) -> str:
        if not self.field.years:
            return date_label(day)
        month, day_of_month = month_and_day(day)
        return f"{self.field.years[season] + day // YEAR}-{month:02d}-{day_of_month:02d}"

    def summary(self) -> dict[str, object]:
        roots, totals = self.season.roots, self._totals
        assert roots
        losses = totals["yield_loss_percent"][self._known]
        root_m = roots.grown_m(irrigated=self.settings.irrigates)
        is_series = bool(self.field.years)
        return {
            "zone": self.zone,
            "crop": self.season.crop,
            "soil_mm_m": roots.soil_mm_m,
            "root_m": root_m,
            "taw_mm": roots.soil_mm_m * root_m,
            "depletion": roots.depletion,
            "ky": roots.ky,
            "is_usual_ky": roots.is_usual_ky,
            "seasons": len(losses) if is_series else 0,
            "years": len(self.field.years),
            "irrigations": (self._irrigation() > _LEAST_IRRIGATION_MM).sum() / len(losses),
            **{name: float(mean_known(values)) for name, values in totals.items()},
            "dry_year_loss_percent": np.quantile(losses, DRY_YEAR_SHARE) if is_series else np.nan,
            "failed_percent": 100 * np.mean(losses > FAILED_CROP_PERCENT) if is_series else np.nan,
        }

    def course(self) -> pd.DataFrame:
        assert self.field.course
        totals, length = self._totals, self.season.days
        shortage = totals["irrigation_mm"] + totals["etc_mm"] - totals["eta_mm"]
        wanted = quantile_known(shortage, DRY_YEAR_SHARE if self.settings.dry_year else 0.5)
        shown = int(np.nanargmin(abs(shortage - wanted)))
        days = {
            f"{name}_mm": x[shown, :length, self.place]
            for name, x in self.field.course._asdict().items()
        }
        days["irrigation_mm"] = self._irrigation()[shown]
        day = np.arange(length)
        return self._rows(np.full(length, shown), day=day, day_of_year=self._planting + day, **days)


def about_soil(plan: CroppingPlan, settings: WaterSettings) -> Iterator[Finding]:
    """The options and the plan's figures that the soil, or the lack of one, leaves unused."""
    idle = {name for crop in plan.crops for name in SOIL_COLUMNS if name in crop.figures}
    if not settings.soil:
        if idle:
            message = (
                f"{plan.name}: {some_of(sorted(idle))} was not used, as there is no soil. Add "
                f"{option('soil')} for a daily balance."
            )
            yield Finding("plan-column-unused", message)
        return
    if flooded := some_of(dict.fromkeys(crop.label for crop in plan.crops if crop.is_flooded)):
        yield Finding(
            "paddy-has-no-balance",
            f"The field of {flooded} is flooded, so it keeps its own method: it is irrigated in "
            f"full, and has no balance, schedule or leaching, whatever {option('soil')} is.",
            "note" if settings.irrigates else "warning",
        )
    elif settings.changed(["effective_rain"]):
        yield unused_option("effective_rain", "the soil's balance decides how much rain is used")
    if "ece" in idle and not settings.water_ec:
        message = f"{plan.name}: ece was not used, as there is no {option('water_ec')}."
        yield Finding("plan-column-unused", message, "note")
