"""Options of crop water requirements."""

import re
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import field_validator, model_validator

from etmap.errors import Finding, SettingsError, did_you_mean
from etmap.messages import option, unused_option
from etmap.methods import potential_method
from etmap.settings.area import AreaSettings
from etmap.settings.base import REQUIRED, InMemory, Settings, declare
from etmap.settings.estimating import MethodName
from etmap.settings.mapping import MapSettings
from etmap.settings.years import StudySettings

RAIN_FORMULAS = ("usda", "dependable")
# The available water in mm per metre: the middle of each range of FAO-56's Table 19.
SOILS = {
    "sand": 80.0,
    "loamy sand": 90.0,
    "sandy loam": 130.0,
    "loam": 155.0,
    "silt loam": 160.0,
    "silt": 180.0,
    "silty clay loam": 155.0,
    "silty clay": 160.0,
    "clay": 160.0,
    # The book lacks these, which are from Table 3 of Saxton and Rawls (2006).
    "sandy clay loam": 100.0,
    "clay loam": 140.0,
    "sandy clay": 110.0,
}
OWN_SOILS = "own"  # for `soil`, where the plan or the zones give them all
_SOIL_BY_WORDS = {name.replace("silty", "silt"): name for name in SOILS}
_LEAST_MM_M, _MOST_MM_M = 20, 400
_LONGEST_TURN = 120  # days
_ONLY_FOR_MAPS = (*AreaSettings.model_fields, *StudySettings.model_fields, "netcdf")
_OF_RASTERS = ("monthly_unit", "colour_range", "rasters_only", "climate_maps")


def texture_named(soil: object) -> str | None:
    """The one of the `SOILS` that some words mean."""
    text = " ".join(re.split(r"[\s_-]+", str(soil).strip().casefold().removesuffix(" soil")))
    return _SOIL_BY_WORDS.get(text.replace("silty", "silt"))


def available_water(soil: object) -> float:
    """In mm per metre, for a texture's name or for a number."""
    if name := texture_named(soil):
        return SOILS[name]
    number = re.fullmatch(r"(\d+(?:[.,]\d+)?) ?(mm ?/ ?m)?", str(soil).strip().casefold())
    if number and _LEAST_MM_M <= (mm := float(number[1].replace(",", "."))) <= _MOST_MM_M:
        return mm
    raise SettingsError(
        f"There is no soil '{soil}'.{did_you_mean(str(soil), SOILS)} Choose {', '.join(SOILS)}, "
        f"or give its available water, from {_LEAST_MM_M} to {_MOST_MM_M} mm per metre."
    )


def rain_method(written: str) -> str:
    """A method of effective rain in its plain spelling: `usda`, `dependable` or `80%`."""
    text = str(written).strip().casefold()
    if text in RAIN_FORMULAS:
        return text
    if (share := _share(text)) is not None:
        return f"{100 * share:g}%"
    raise SettingsError(
        f"There is no method of effective rain '{written}'.{did_you_mean(text, RAIN_FORMULAS)} "
        "Choose usda, dependable, or a share of the rain from 0% to 100%."
    )


def _share(written: object) -> float | None:
    """From 0 to 1, for `0.6`, `60` or `60%`."""
    match = re.fullmatch(r"(\d*[.,]?\d+)\s*(%?)", str(written).strip())
    if not match:
        return None
    number = float(match[1].replace(",", "."))
    share = number / 100 if match[2] or number > 1 else number
    return share if share <= 1 else None


class SchemeSettings(Settings):
    """What is grown, and how it gets its water."""

    heading = "The scheme"

    crops: Path | InMemory = declare(
        REQUIRED,
        "The cropping plan: a table with the columns crop, planting and share.",
        metavar="FILE",
        main=True,
    )
    efficiency: float = declare(
        0.6,
        "The share of the water at the intake that reaches the roots; with a conveyance, of the "
        "water at the field.",
        metavar="SHARE",
        main=True,
    )
    conveyance: float | None = declare(
        None, "The share of the water at the intake that reaches the fields.", metavar="SHARE"
    )
    hours: float = declare(24.0, "How long the canal runs each day.", metavar="HOURS", ge=1, le=24)
    area_ha: float | None = declare(
        None, "The scheme's area, for flow and volume.", metavar="HA", main=True, gt=0, le=1e9
    )
    supply: Path | InMemory | None = declare(
        None,
        "The flow that can be had: a table by month or decade, in m3/s, l/s or cusecs.",
        metavar="FILE",
    )
    effective_rain: str = declare(
        "usda",
        "How much of the rain crops use: usda, dependable or a share, as 80%.",
        metavar="METHOD",
    )
    dry_year: bool = declare(False, "Design for the need that is passed in one year of five.")

    @field_validator("efficiency", "conveyance", mode="before")
    @classmethod
    def _as_share(cls, given: Any) -> float | None:
        if given is None:
            return None
        # Below this it is a slip, such as 1.5 for the inverse of the efficiency.
        if (share := _share(given)) is None or share < 0.1:
            raise ValueError("write a share from 0.1 to 1, such as 0.6 or 60%")
        return share

    @field_validator("effective_rain", mode="before")
    @classmethod
    def _known_method(cls, given: Any) -> str:
        try:
            return rain_method(given)
        except SettingsError as error:
            raise ValueError(str(error)) from None  # pydantic lists only these among the mistakes


class SoilSettings(Settings):
    """The soil, and how a field is irrigated."""

    heading = "The soil"

    soil: str | None = declare(
        None,
        "Keep a daily water balance in this soil: a texture such as loam, or the available water "
        "in mm per metre.",
        metavar="NAME|MM_PER_M",
    )
    irrigate: str = declare(
        "depletion",
        "When: depletion, once the readily available water is used; every:DAYS; or none.",
        metavar="RULE",
    )
    depth: float | None = declare(
        None,
        "The net depth of each irrigation. By default, it refills.",
        metavar="MM",
        ge=1,
        le=500,
    )
    start_depletion: float | None = declare(
        None,
        "How much of the soil's water is gone at each planting. By default, the climate decides.",
        metavar="PERCENT",
        ge=0,
        le=100,
    )
    water_ec: float | None = declare(
        None, "The water's salinity, for leaching.", metavar="DS_PER_M", ge=0, le=30
    )

    @field_validator("soil", mode="before")
    @classmethod
    def _known_soil(cls, given: Any) -> str | None:
        if given not in (None, OWN_SOILS):
            try:
                available_water(given)
            except SettingsError as error:
                raise ValueError(str(error)) from None
        return None if given is None else str(given)

    @field_validator("irrigate", mode="before")
    @classmethod
    def _known_rule(cls, given: Any) -> str:
        rule = str(given).strip().casefold()
        turn = re.fullmatch(r"every[\s:=]*(\d{1,3})\s*(?:d|days?)?", rule)
        if turn and 1 <= int(turn[1]) <= _LONGEST_TURN:
            return f"every:{int(turn[1])}"
        if rule not in ("depletion", "none"):
            raise ValueError(
                f"write depletion, none, or a turn of 1 to {_LONGEST_TURN} days such as every:14"
            )
        return rule

    @field_validator("start_depletion", mode="before")
    @classmethod
    def _as_percent(cls, given: Any) -> Any:
        text = str(given).strip()
        if re.fullmatch(r"0?\.\d*[1-9]\d*", text):
            raise ValueError("it is in %, so write half of the soil's water as 50")
        return given if given is None else text.removesuffix("%")

    @model_validator(mode="after")
    def _no_water_without_irrigation(self) -> Self:
        given = self.changed(["depth", "water_ec"])
        if given and not self.irrigates:
            raise ValueError(f"{option(given[0])} does not go with {option('irrigate', 'none')}")
        return self

    @property
    def soil_mm_m(self) -> float | None:
        """The available water of the soil that is given for all the land."""
        return None if self.soil in (None, OWN_SOILS) else available_water(self.soil)

    @property
    def irrigates(self) -> bool:
        """Whether the crops are other than rain-fed."""
        return self.irrigate != "none"

    @property
    def turn_days(self) -> int:
        """The days between irrigations, or 0 if there is no fixed turn."""
        return int(self.irrigate.partition(":")[2] or 0)

    def watering_in_words(self) -> str:
        """When and how much a field is irrigated, and how wet it starts."""
        how_much = f"{self.depth:g} mm" if self.depth else "the root zone is refilled"
        words = f"{how_much} whenever its readily available water is used"
        if self.turn_days:
            words = f"{how_much} every {self.turn_days} days from planting"
        if not self.irrigates:
            words = "none"
        if self.water_ec:
            words += f", with leaching for water of {self.water_ec:g} dS/m"
        if self.start_depletion is None:
            return f"{words}; at planting, the soil has the water that the climate has left"
        return f"{words}; at planting, {self.start_depletion:g} % of the soil's water is gone"


class WaterSettings(SoilSettings, SchemeSettings, MapSettings):
    """The options of `estimate_irrigation`."""

    heading = MapSettings.heading
    # The need is that of one year, the mean or the dry one.
    each_year: ClassVar[bool] = False  # type: ignore[misc]
    each_day: ClassVar[bool] = False  # type: ignore[misc]

    at: str | InMemory | None = declare(
        None,
        "Work at these places: a table or point layer, or LAT,LON or LAT,LON,ELEVATION.",
        metavar="FILE|LAT,LON",
        main=True,
    )
    region: str | InMemory | None = declare(  # type: ignore[assignment]
        None,
        "Map the need over a boundary file, a country, a province or a box in degrees.",
        metavar="FILE|COUNTRY|W,S,E,N",
        main=True,
    )
    climate_maps: bool = declare(False, "Write the climate's monthly rasters too.")
    rasters_only: bool = declare(False, "Only the GeoTIFFs, their styles, the CSVs and run.json.")

    method: MethodName = declare(
        "auto", "How ET0 is found; auto takes the best that a record allows."
    )

    @field_validator("method", mode="before")
    @classmethod
    def _gives_et0(cls, given: Any) -> Any:
        if method := potential_method(str(given)):
            raise ValueError(
                f"crop coefficients are for grass-reference ET0, and this is {method.meaning}. "
                "Drop it"
            )
        return given

    @field_validator("at", mode="before")
    @classmethod
    def _place_as_text(cls, given: Any) -> Any:
        return ",".join(map(str, given)) if isinstance(given, list | tuple) else given

    @model_validator(mode="after")
    def _one_kind_of_zone(self) -> Self:
        if self.region is not None and self.at is not None:
            raise ValueError(f"Give {option('region')} or {option('at')}, not both")
        if self.span and self.span.of_days:
            raise ValueError(
                f"Irrigation need is for whole years. Write {option('period', '1991-2020')}"
            )
        for_maps = self.changed(_ONLY_FOR_MAPS)
        if for_maps and self.region is None:
            raise ValueError(f"{option(for_maps[0])} is for maps, and needs {option('region')}")
        return self

    def unused_options(self) -> list[Finding]:
        """Warnings of options that do little or nothing for this kind of zone."""
        reasons: dict[str, str] = {}
        if self.region is None:
            why = f"there are no maps without {option('region')}"
            reasons |= dict.fromkeys(_OF_RASTERS, why)
        elif not self.climate_maps:
            why = f"the monthly rasters come only with {option('climate_maps', True)}"
            reasons |= dict.fromkeys(["monthly_unit", "annual_only"], why)
        elif self.annual_only:
            reasons["climate_maps"] = f"{option('annual_only', True)} leaves the months out"
        if not self.interpolates:
            why = (
                "no ET0 is carried between stations, as each one has its own record. Add "
                f"{option('at')} or {option('region')} to work between them"
            )
            reasons |= dict.fromkeys(["interpolator", "power", "neighbors", "max_distance"], why)
        return [unused_option(name, reasons[name]) for name in self.changed(reasons)]

    @property
    def interpolates(self) -> bool:
        """Whether the zones are other than the stations themselves."""
        return self.region is not None or self.at is not None

    @property
    def needs_positions(self) -> bool:
        """Whether the stations must say where they are."""
        return self.interpolates or self.baseline is not None

    @property
    def other_table(self) -> object:
        return self.crops

    @property
    def wants_weather(self) -> bool:
        return True

    @property
    def why_year_by_year(self) -> str:
        if self.dry_year:
            return option("dry_year", True)
        return option("soil") if self.soil else super().why_year_by_year

    @property
    def wants_real_days(self) -> bool:
        return self.soil is not None
