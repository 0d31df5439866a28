"""Options of crop water requirements."""

import re
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import field_validator, model_validator

from etmap.errors import Finding, SettingsError, did_you_mean
from etmap.messages import option, unused_option
from etmap.settings.area import AreaSettings
from etmap.settings.base import REQUIRED, InMemory, Settings, declare
from etmap.settings.mapping import MapSettings
from etmap.settings.years import StudySettings

RAIN_FORMULAS = ("usda", "dependable")
_ONLY_FOR_MAPS = (*AreaSettings.model_fields, *StudySettings.model_fields, "netcdf")
_OF_RASTERS = ("monthly_unit", "colour_range", "rasters_only", "climate_maps")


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


class WaterSettings(SchemeSettings, MapSettings):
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
        "Map the need over a boundary file, a country or a box in degrees.",
        metavar="FILE|COUNTRY|W,S,E,N",
        main=True,
    )
    climate_maps: bool = declare(False, "Write the climate's monthly rasters too.")
    rasters_only: bool = declare(False, "Only the GeoTIFFs, their styles, the CSVs and run.json.")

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
    def other_table(self) -> object:
        return self.crops

    @property
    def wants_weather(self) -> bool:
        return True

    @property
    def why_year_by_year(self) -> str:
        return option("dry_year", True) if self.dry_year else super().why_year_by_year
