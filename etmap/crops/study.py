"""A study's tables, by zone. A zone is a station, a place or part of a region."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array, Indices, mean_known
from etmap.crops.catalogue import KC_COLUMNS, STAGE_COLUMNS
from etmap.crops.commands import TOTAL
from etmap.crops.decades import date_label, monthly_totals
from etmap.crops.demand import MONTHS, Columns, Delivery, Demand, over_years
from etmap.crops.need import SchemeNeed, percolation_mm, summed_kc
from etmap.crops.plan import season_findings
from etmap.crops.season import PADDY_COLUMNS, STAGES, CropSeason
from etmap.crops.soil.tables import SoilTables
from etmap.crops.supply import Supply, short_periods, supply_verdict
from etmap.errors import Finding, InputError, most_serious_first, some_of
from etmap.messages import option
from etmap.physics.air import saturation_pressure
from etmap.physics.calendar import DAYS_IN_MONTH, mid_month_day
from etmap.physics.radiation import daylight_hours, extraterrestrial_radiation
from etmap.quantities import DRY_YEAR_SHARE
from etmap.settings.water import WaterSettings

# In the files, a decade's row has these; the workbook has the other columns too.
DECADE_COLUMNS = [
    *("zone", "crop", "month", "decade", "days", "kc"),
    *("etc_mm", "effective_rain_mm", "irrigation_mm"),
]
_LOW_WHEN_DRY = ("rain_mm", "effective_rain_mm")
_STAGE_NAMES = np.array([*STAGES, "preparation"])  # the last is stage -1


@dataclass(frozen=True, eq=False)
class ZoneGroup:
    """Zones that share their seasons. They are the places of the need's arrays."""

    zones: Indices  # their numbers among all the study's zones
    need: SchemeNeed
    area_ha: float | None
    weather: Mapping[str, Array] = field(default_factory=dict)  # further columns by month

    def crop_rows(self, delivery: Delivery) -> Iterator[Columns]:
        """A row for each crop: the season's totals, and the figures that were used."""
        for season, crop in zip(self.need.seasons, self.need.crops, strict=True):
            kc = np.split(crop.kc, 3, axis=1)
            yield {
                "zone": self.zones,
                "crop": season.crop,
                "share_percent": 100.0 * season.share,
                "planting": date_label(season.planting),
                "harvest": season.harvest,
                "days": season.days,
                "etc_mm": crop.etc.sum(axis=1, keepdims=True),
                "paddy_mm": crop.decades.paddy_mm.sum(axis=0),
                "effective_rain_mm": crop.rain.sum(axis=1, keepdims=True),
                "irrigation_mm": crop.season_mm,
                "fao56_entry": season.entry,
                "stages_from": season.stages_from,
                **dict(zip(STAGE_COLUMNS, season.stage_days, strict=True)),
                **{f"{name}_used": used for name, used in zip(KC_COLUMNS, kc, strict=True)},
                "height": float(season.height),
                **{name: getattr(season.paddy, name, 0.0) for name in PADDY_COLUMNS},
                "efficiency": delivery.efficiency_of(season),
                "gross_mm": delivery.season_gross_mm(season, crop),
            }

    def decade_rows(self) -> Iterator[Columns]:
        """A row for each crop and decade, from planting to harvest."""
        for season, crop in zip(self.need.seasons, self.need.crops, strict=True):
            decades, decade = crop.decades, crop.decades.decade[:, None]
            yield {
                "zone": self.zones,
                "crop": season.crop,
                "month": decade // 3 + 1,
                "decade": decade % 3 + 1,
                "stage": _STAGE_NAMES[season.stages_in(decades.decade)[:, None]],
                "days": np.rint(decades.days).astype(int),
                "kc": summed_kc(decades, crop.kc) / np.maximum(decades.land_days, 1e-9),
                "etc_mm": crop.etc,
                "paddy_mm": decades.paddy_mm,
                "effective_rain_mm": crop.rain,
                "irrigation_mm": crop.irrigation,
                "percolation_mm": percolation_mm(season, crop),
                "land_share": decades.land,
            }

    def climate_rows(self) -> Columns:
        """A row for each month, with the ET0 and rain that were used."""
        et0_mm = _as_one_year(self.need.et0 * DAYS_IN_MONTH[:, None], DRY_YEAR_SHARE)
        effective_mm = monthly_totals(self.need.decade_rain)
        return {
            "zone": self.zones,
            "month": MONTHS,
            **self.weather,
            "et0_mm_day": et0_mm / DAYS_IN_MONTH[:, None],
            "et0_mm": et0_mm,
            "rain_mm": _as_one_year(self.need.rain_mm, 1 - DRY_YEAR_SHARE),
            "effective_rain_mm": _as_one_year(effective_mm, 1 - DRY_YEAR_SHARE),
        }


@dataclass(frozen=True, eq=False)
class WaterStudy:
    """A cropping plan's irrigation need in each zone: a station, a place, or part of a region.

    Attributes
    ----------
    scheme : DataFrame
        By `zone` and `month`, for all crops over the scheme's whole area: `net_mm`, `gross_mm`,
        `duty_l_s_ha`, `flow_m3_s`, `volume_m3` and `area_ha`. The last three are NaN if there is
        no area. Duty and flow are those of the hours in which the canal runs.
    scheme_decades : DataFrame
        The same depths, duty and flow by `zone`, `month` and ten-day period (`decade`, 1-3).
    peaks : DataFrame
        By zone, the month and the decade of the highest duty, each with its duty and flow, and
        the year's totals. In a dry year every result is its own 80th percentile over the years,
        so the months do not add up to the year, and the peak may pass every month's duty.
    crops : DataFrame
        By `zone` and `crop`: the dates, stage lengths and Kc that were used, and the season's
        `etc_mm`, `paddy_mm`, `effective_rain_mm` and `irrigation_mm` on the crop's own land.
    decades : DataFrame
        The same depths with `kc`, by `zone`, `crop`, `month` and ten-day period (`decade`, 1-3).
    climate : DataFrame
        By `zone` and `month`: `et0_mm_day`, `et0_mm`, `rain_mm` and `effective_rain_mm`. A station
        or place also has `tmin` and `tmax` (°C), `rh` (%), `u2` (m/s), `sunshine` (hours a day)
        and `rs` (MJ/m²/day).
    places : DataFrame
        The `lat`, `lon` and `elevation` (m) of each zone that is a point, and whether the
        `elevation_source` is ``given`` or the ``dem``. Empty for a region.
    supply : DataFrame or None
        If a supply was given, for the `main_zone` by `month` and any `decade`: `supply_m3_s`,
        `demand_m3_s`, `shortfall_m3_s`, and the `served_ha` that the period's supply can water.
    balance : DataFrame or None
        With a soil, by `zone`, `crop` and `year` of planting, which is empty for a mean year:
        `etc_mm`, `eta_mm`, `rain_mm`, `irrigation_mm`, `drainage_mm`, `storage_change_mm` and
        `yield_loss_percent`.
    schedule : DataFrame or None
        With a soil, each irrigation of a field: `zone`, `crop`, `year`, `date`, `net_mm` and
        `gross_mm`.
    members : DataFrame or None
        For a scenario of several members, each one's `peaks`. The rest is for their mean change.
    soil : SoilTables or None
        Those two, with a summary of the seasons and the days of one.
    has_total : bool
        Whether the zones are command areas with their own plans or areas. Their sum at the
        headworks is then the last zone, ``Total``, of all tables but `crops` and `decades`.
    efficiency : float
        The share of the water at the intake that reaches the roots, from 0.1 to 1. With a
        `conveyance`, it is the share of the water at the field. A crop may have its own.
    conveyance : float or None
        The share of the water at the intake that reaches the fields, if it was given apart.
    hours : float
        How long the canal runs each day.
    area_ha : float or None
        The scheme's area, as it was given or as the plan's areas imply.
    assumptions : dict of str
        What every figure rests on, in words.
    findings : tuple of Finding
        The warnings and notes, the most serious first.
    """

    subject: str
    author: str | None
    crops: pd.DataFrame = field(repr=False)
    decades: pd.DataFrame = field(repr=False)
    scheme: pd.DataFrame = field(repr=False)
    scheme_decades: pd.DataFrame = field(repr=False)
    peaks: pd.DataFrame = field(repr=False)
    climate: pd.DataFrame = field(repr=False)
    places: pd.DataFrame = field(repr=False)
    seasons: Mapping[str, Sequence[CropSeason]] = field(repr=False)  # by zone
    has_total: bool
    efficiency: float
    conveyance: float | None
    hours: float
    area_ha: float | None
    effective_rain: str
    dry_year: bool
    warming: float
    et0_from: str
    rain_from: str
    findings: tuple[Finding, ...] = field(repr=False)
    supply: pd.DataFrame | None = field(default=None, repr=False)
    members: pd.DataFrame | None = field(default=None, repr=False)
    soil: SoilTables | None = field(default=None, repr=False)
    watering: str = ""  # how the soil is irrigated, in words
    is_rainfed: bool = False  # no crop is irrigated, so the yield matters and there is no canal

    @classmethod
    def of(
        cls,
        settings: WaterSettings,
        *,
        subject: str,
        names: Sequence[str],
        groups: Sequence[ZoneGroup],
        places: pd.DataFrame,
        et0_from: str,
        rain_from: str,
        findings: Iterable[Finding],
        add_up: bool = False,
    ) -> "WaterStudy":
        """Gather the groups of zones, which number the `names`. Commands `add_up` to a total."""
        every_season = [season for group in groups for season in group.need.seasons]
        areas = [group.area_ha for group in groups if group.area_ha]
        delivery = Delivery.of(settings)
        demands = [Demand.of(group.zones, group.need, group.area_ha, delivery) for group in groups]
        climates = [group.climate_rows() for group in groups]
        seasons = {names[zone]: group.need.seasons for group in groups for zone in group.zones}
        if add_up:
            total = Demand.total(demands, len(names))
            if np.isnan(total.net_mm).all():
                raise InputError("The zones cannot be added up, as they have no year in common.")
            shares = [demand.area_ha / total.area_ha for demand in demands]
            climates.append(_mean_climate(climates, shares) | {"zone": total.zones})
            seasons[TOTAL] = _pooled_seasons(groups, shares)
            names, demands, areas = [*names, TOTAL], [*demands, total], [total.area_ha]
        findings = [*findings, *season_findings(every_season)]
        findings += _about_percolation(every_season, delivery)
        soil = SoilTables.of(names, ((group.zones, group.need) for group in groups), settings)
        if soil:
            findings += soil.findings()
        return cls(
            subject=subject,
            author=settings.author,
            crops=_table(names, (rows for group in groups for rows in group.crop_rows(delivery))),
            decades=_table(names, (rows for group in groups for rows in group.decade_rows())),
            scheme=_table(names, map(Demand.month_rows, demands)),
            scheme_decades=_table(names, map(Demand.decade_rows, demands)),
            peaks=_table(names, map(Demand.peak_rows, demands)),
            climate=_table(names, climates),
            places=places,
            seasons=seasons,
            has_total=add_up,
            efficiency=settings.efficiency,
            conveyance=settings.conveyance,
            hours=settings.hours,
            area_ha=max(areas, default=None),
            effective_rain=settings.effective_rain,
            dry_year=settings.dry_year,
            warming=settings.warming,
            et0_from=et0_from,
            rain_from=rain_from,
            findings=most_serious_first(findings),
            soil=soil,
            is_rainfed=not settings.irrigates and all(season.roots for season in every_season),
            watering=settings.watering_in_words(),
        )

    @property
    def balance(self) -> pd.DataFrame | None:
        """Each season's water, if there is a soil."""
        return self.soil.balance if self.soil else None

    @property
    def schedule(self) -> pd.DataFrame | None:
        """The dates and depths of the irrigations, if there is a soil."""
        return self.soil.schedule if self.soil else None

    def with_supply(self, supply: Supply | None) -> "WaterStudy":
        """The same, with any supply set against the demand of the main zone."""
        if supply is None:
            return self
        demand = self.scheme if len(supply.flow_m3_s) == 12 else self.scheme_decades
        table = supply.against(of_zone(demand, self.main_zone))
        findings = [*self.findings, *supply.findings]
        if short_periods(table):
            findings.append(Finding("supply-short", f"{self.main_zone}: {supply_verdict(table)}"))
        return replace(self, supply=table, findings=most_serious_first(findings))

    def with_members(self, members: Mapping[str, "WaterStudy"]) -> "WaterStudy":
        """The same, with the studies of a scenario's members and what they span."""
        if not members:
            return self
        peaks = {name: study.peaks for name, study in members.items()}
        table = pd.concat(peaks, names=["member"]).reset_index("member").reset_index(drop=True)
        main = of_zone(table, self.main_zone)
        need, duty = main["annual_net_mm"], main["peak_duty_l_s_ha"]
        message = (
            f"The {len(members)} runs give {self.main_zone} a net need of {need.min():,.0f} to "
            f"{need.max():,.0f} mm a year, and a peak duty of {duty.min():.2f} to {duty.max():.2f} "
            "l/s/ha. The other figures are for their mean change."
        )
        findings = most_serious_first([*self.findings, Finding("members", message)])
        return replace(self, members=table, findings=findings)

    @property
    def main_zone(self) -> str:
        """The zone that stands for the study: the total, the region or the thirstiest place."""
        if self.has_total:
            return TOTAL
        if self.soil and self.is_rainfed and not self.places.empty:
            crops = self.soil.summary
            return str(crops.loc[crops["yield_loss_percent"].idxmax(), "zone"])
        row = 0 if self.places.empty else self.peaks["peak_duty_l_s_ha"].idxmax()
        return str(self.peaks.loc[row, "zone"])

    @property
    def assumptions(self) -> dict[str, str]:
        """What every figure rests on, in words, to be shown beside the results."""
        formulas = {
            "usda": "the USDA Soil Conservation Service's formula",
            "dependable": "the FAO/AGLW formula for dependable rain",
        }
        dry = "a dry year: each figure of need is passed in one year of five"
        assumptions = {
            "Irrigation efficiency": f"{100 * self.efficiency:.4g} %",
            "Scheme area": f"{self.area_ha:,.10g} ha" if self.area_ha else "not given",
            "Year": dry if self.dry_year else "the mean year",
        }
        if own := self._own_efficiencies():
            assumptions["Efficiency by crop"] = own
        if self.conveyance:
            assumptions["Conveyance efficiency"] = f"{100 * self.conveyance:.4g} %"
        if self.hours < 24:
            assumptions["Running time"] = f"{self.hours:g} hours a day"
        if self.warming:
            assumptions["Scenario"] = f"the air is changed by {self.warming:+g} °C"
        if heights := self._heights_from_dem():
            assumptions["Height"] = f"not given, so taken from the DEM for {heights}"
        if self.soil:
            assumptions["Irrigation"] = self.watering
            if all(season.roots for zone in self.seasons.values() for season in zone):
                formulas = {self.effective_rain: "what the soil keeps of it"}
        return assumptions | {
            "ET₀": self.et0_from,
            "Rain": self.rain_from,
            "Effective rain": formulas.get(self.effective_rain, f"{self.effective_rain} of rain"),
        }

    def _own_efficiencies(self) -> str:
        own = self.crops[self.crops["efficiency"] != self.efficiency]
        texts = map("{} {:.4g} %".format, own["crop"], 100 * own["efficiency"])
        return ", ".join(dict.fromkeys(texts))

    def _heights_from_dem(self) -> str:
        if self.places.empty:
            return ""
        guessed = self.places[self.places["elevation_source"] == "dem"]
        return some_of(map("{} ({:,.0f} m)".format, guessed["zone"], guessed["elevation"]))


def of_zone(table: pd.DataFrame, zone: str) -> pd.DataFrame:
    """One zone's rows of a study's table."""
    return table[table["zone"] == zone]


def _table(names: Sequence[str], parts: Iterable[Columns]) -> pd.DataFrame:
    """One long table in the order of the zones, from parts whose `zone` numbers the names."""
    columns: dict[str, list[NDArray[Any]]] = {}
    for part in parts:
        design = [_in_design_year(name, values) for name, values in part.items()]
        for name, values in zip(part, np.broadcast_arrays(*design), strict=True):
            columns.setdefault(name, []).append(values.ravel())
    table = pd.DataFrame({name: np.concatenate(pieces) for name, pieces in columns.items()})
    table = table.sort_values("zone", kind="stable", ignore_index=True)
    table = table.astype(dict.fromkeys(table.select_dtypes("float32"), float))
    return table.assign(zone=np.array(names)[table["zone"]])


def _mean_climate(climates: Sequence[Columns], shares: Sequence[float]) -> Columns:
    """The climate of the whole scheme, given the share of it that a zone of each group has."""
    mean: Columns = {"month": MONTHS}
    for climate, share in zip(climates, shares, strict=True):
        for name in [name for name in climate if name not in ("zone", "month")]:
            mean[name] = mean.get(name, 0) + share * climate[name].sum(axis=-1, keepdims=True)
    return mean


def _pooled_seasons(groups: Sequence[ZoneGroup], shares: Sequence[float]) -> list[CropSeason]:
    """Every different season, with its share of the whole scheme."""
    pooled: dict[CropSeason, float] = {}
    for group, share in zip(groups, shares, strict=True):
        for season in group.need.seasons:
            alike = replace(season, share=1.0)
            pooled[alike] = pooled.get(alike, 0) + season.share * share * len(group.zones)
    return [replace(season, share=share) for season, share in pooled.items()]


def _as_one_year(months_mm: Array, share: float) -> Array:
    """The mean months, scaled to a quantile of the years' totals. No year has twelve dry months."""
    if len(months_mm) == 1:
        return months_mm
    totals = months_mm.sum(axis=1, keepdims=True)
    mean = mean_known(np.where(np.isnan(totals), np.nan, months_mm), axis=0)
    return np.asarray(mean * over_years(totals, share) / np.maximum(mean.sum(axis=0), 1e-9))


def _in_design_year(column: str, values: Any) -> Any:
    """Of several years, the rain that four in five reach, or any other value that one passes."""
    if np.ndim(values) < 3:
        return values
    return over_years(values, 1 - DRY_YEAR_SHARE if column in _LOW_WHEN_DRY else DRY_YEAR_SHARE)


def _about_percolation(seasons: Iterable[CropSeason], delivery: Delivery) -> Iterator[Finding]:
    """One efficiency for the whole way does not tell what the canals lose of the percolation."""
    flooded = [
        season.crop for season in seasons if season.paddy and season.paddy.percolation_mm_day
    ]
    if flooded and delivery.conveyance is None:
        yield Finding(
            "percolation-and-efficiency",
            f"The percolation of {some_of(dict.fromkeys(flooded))} is divided by the whole "
            "efficiency, though it is itself a loss in the field. Give the canals' efficiency "
            f"apart, with {option('conveyance')}, and it is counted once.",
            "note",
        )


def weather_columns(months: Mapping[str, Array], lat: Array) -> Columns:
    """Weather of (month, place), with the humidity and sunshine that give its `ea` and `rs`."""
    tmax, tmin, rs = months["tmax"], months["tmin"], months["rs"]
    sun = {"lat": lat, "day": mid_month_day(MONTHS)}
    clearness = rs / np.maximum(extraterrestrial_radiation(**sun), 1e-9)
    return {
        "tmin": tmin,
        "tmax": tmax,
        "rh": np.minimum(100 * months["ea"] / saturation_pressure((tmax + tmin) / 2), 100),
        "u2": months["u2"],
        # FAO-56 eq. 35, the other way round.
        "sunshine": np.clip((clearness - 0.25) / 0.5, 0, 1) * daylight_hours(**sun),
        "rs": rs,
    }


def cold_findings(where: Mapping[str, Sequence[str]]) -> list[Finding]:
    """A warning for each crop that is too cold somewhere, given those places by crop."""
    return [
        Finding(
            "too-cold",
            f"It is too cold for {crop} to grow in its mid-season in {some_of(places)}, so its "
            "need there means little. Check its planting date.",
        )
        for crop, places in where.items()
        if places
    ]
