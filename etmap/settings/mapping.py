"""A job's settings. Flags, job files and Python calls all build these, and they hold only paths."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from etmap.errors import SettingsError
from etmap.settings.reading import ReadOptions
from etmap.spatial.grid import Resolution, check_units, parse_crs

_YEARS = re.compile(r"(\d{4})(?:\s*[-–/:]\s*(\d{4}))?")
_DAYS = re.compile(r"(\d{4}-\d\d-\d\d)(?:\s*(?:/|\.\.|:)\s*(\d{4}-\d\d-\d\d))?")


@dataclass(frozen=True)
class Period:
    """Whole years, or particular days."""

    first: date
    last: date
    of_days: bool

    @classmethod
    def parse(cls, text: str) -> "Period":
        """Read `1991-2020`, `1995`, `2024-07-01` or `2024-07-01/2024-07-07`."""
        if years := _YEARS.fullmatch(text.strip()):
            first, last = int(years[1]), int(years[2] or years[1])
            period = cls(date(first, 1, 1), date(last, 12, 31), of_days=False)
        elif days := _DAYS.fullmatch(text.strip()):
            start, end = map(date.fromisoformat, (days[1], days[2] or days[1]))
            period = cls(start, end, of_days=True)
        else:
            raise ValueError("write years (1991-2020) or days (2024-07-01/2024-07-07)")
        if period.last < period.first:
            raise ValueError("it ends before it starts")
        return period


class EstimateSettings(ReadOptions):
    """What decides ET0 at the stations."""

    method: Literal["auto", "penman-monteith", "boosted", "hargreaves", "pmt", "given"] = "auto"
    model: Path | None = None
    period: str | None = None
    each_year: bool = False
    each_day: bool = False

    @field_validator("period", mode="before")
    @classmethod
    def _readable_period(cls, given: Any) -> str | None:
        text = "/".join(map(str, given)) if isinstance(given, list | tuple) else given
        if text is not None:
            Period.parse(str(text))
        return None if text is None else str(text)

    @model_validator(mode="after")
    def _one_step(self) -> Self:
        if self.each_year and (self.each_day or (self.span and self.span.of_days)):
            raise ValueError("each_year goes with neither each_day nor a period of days")
        return self

    @property
    def span(self) -> Period | None:
        """The period, parsed."""
        return Period.parse(self.period) if self.period else None


class SurfaceSettings(EstimateSettings):
    """What decides ET0 between the stations."""

    interpolator: Literal["idw", "idw-elevation", "kriging", "auto"] = "idw"
    power: float = Field(default=2.0, gt=0, le=10)
    neighbors: int = Field(default=12, ge=1)
    dem: Path | None = None
    max_distance: float | None = Field(default=None, gt=0)

    @field_validator("method", "interpolator", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return given.strip().lower() if isinstance(given, str) else given

    @field_validator("max_distance", mode="before")
    @classmethod
    def _in_km(cls, given: Any) -> Any:
        return given.lower().removesuffix("km") if isinstance(given, str) else given


class MapSettings(SurfaceSettings):
    """One map job."""

    stations: tuple[str, ...] = Field(min_length=1)
    region: str = Field(min_length=1)
    output: Path | None = None
    where: str | None = None
    zones: str | None = None
    zone_field: str | None = None
    resolution: str | None = None
    crs: str | None = None
    monthly_unit: Literal["mm/day", "mm/month"] = "mm/day"
    rasters_only: bool = False
    netcdf: bool = False
    overwrite: bool = False

    @field_validator("stations", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        sources = given if isinstance(given, list | tuple) else [given]
        return [str(source) if isinstance(source, Path) else source for source in sources]

    @field_validator("monthly_unit", mode="before")
    @classmethod
    def _unit_in_any_case(cls, given: Any) -> Any:
        return given.replace(" ", "").lower() if isinstance(given, str) else given

    @field_validator("resolution", "crs", mode="before")
    @classmethod
    def _readable(cls, given: Any, info: Any) -> str | None:
        if given is None:
            return None
        _as_value_error(parse_crs if info.field_name == "crs" else Resolution.parse, str(given))
        return str(given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.resolution and self.crs:
            _as_value_error(check_units, Resolution.parse(self.resolution), parse_crs(self.crs))
        if self.rasters_only and self.zones:
            raise ValueError("zones are not worked out with rasters_only; drop one of the two")
        return self


def _as_value_error(check: Any, *arguments: Any) -> None:
    """Pydantic gathers only ValueErrors into its list."""
    try:
        check(*arguments)
    except SettingsError as error:
        raise ValueError(str(error)) from None
