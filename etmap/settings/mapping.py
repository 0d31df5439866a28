"""What a map or a place draws on, and what is written of it."""

import math
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from etmap.messages import option
from etmap.settings.area import AreaSettings
from etmap.settings.base import REQUIRED, InMemory, Settings, Writing, declare
from etmap.settings.estimating import MethodSettings
from etmap.settings.reading import StationInput
from etmap.settings.years import ChangeSettings, StudySettings, TimeSettings

_LONGEST_TEXT = 200


class Presentation(Settings):
    """What changes the look of the pictures, the report and the QGIS project, and no value."""

    heading = "Titles and colours"

    title: str | None = declare(
        None,
        "The heading of maps and reports, in place of the region's name.",
        metavar="TEXT",
        max_length=_LONGEST_TEXT,
    )
    author: str | None = declare(
        None, "Who prepared the maps and reports.", metavar="NAME", max_length=_LONGEST_TEXT
    )
    colour_range: str | None = declare(
        None,
        "Fix the ends of the annual colour scale (1000,2000) or of the monthly one (0,10).",
        metavar="LOW,HIGH",
    )

    @field_validator("title", "author", mode="before")
    @classmethod
    def _one_line(cls, given: Any) -> str | None:
        text = re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", "" if given is None else str(given))
        return " ".join(text.split()) or None

    @field_validator("colour_range", mode="before")
    @classmethod
    def _readable_range(cls, given: Any) -> str | None:
        text = ",".join(map(str, given)) if isinstance(given, list | tuple) else given
        return None if text is None else "{:.10g},{:.10g}".format(*_limits(str(text)))

    @property
    def colour_limits(self) -> tuple[float, float] | None:
        """The colour range, parsed."""
        return _limits(self.colour_range) if self.colour_range else None


def _limits(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, re.split(r"\s*[,;]\s*|(?<=\d)\s*[-–:\s]\s*", text.strip()))
    except ValueError:
        raise ValueError("write two numbers with no thousands mark, such as 1000,2000") from None
    if not (math.isfinite(high - low) and high - low >= 0.01):
        raise ValueError("the first number must be below the second")
    return low, high


class InterpolationSettings(Settings):
    """What decides the values between the stations."""

    heading = "Between the stations"

    interpolator: Literal["idw-climate", "idw", "idw-elevation", "kriging", "auto"] = declare(
        "idw-climate", "How values are carried from the stations to each place."
    )
    power: float = declare(2.0, "IDW's power of distance.", gt=0, le=10)
    neighbors: int = declare(12, "How many of the nearest stations IDW uses.", metavar="N", ge=1)
    dem: Path | None = declare(
        None, "An elevation raster, in place of the bundled one.", metavar="FILE"
    )
    max_distance: float | None = declare(
        None, "Give no value farther than this from a station.", metavar="KM", gt=0
    )

    @property
    def fills_gaps(self) -> bool:
        """Whether a series is mapped as normals and anomalies. Plain IDW takes it as it is."""
        return self.interpolator != "idw"

    @field_validator("max_distance", mode="before")
    @classmethod
    def _in_km(cls, given: Any) -> Any:
        return given.lower().removesuffix("km") if isinstance(given, str) else given


class SourceSettings(
    ChangeSettings, TimeSettings, MethodSettings, InterpolationSettings, StationInput
):
    """All that decides the value at a place."""

    stations: tuple[str | InMemory, ...] = declare(
        REQUIRED,
        "Station files, folders or zips; climate grids; the word wmo for the WMO's normals; or the "
        "word world for the bundled world climate.",
        metavar="SOURCE",
        main=True,
        min_length=1,
    )

    def uses(self, word: str) -> bool:
        """Whether `wmo` or `world` is among the sources."""
        return any(isinstance(source, str) and source.lower() == word for source in self.stations)

    @property
    def other_table(self) -> object:
        """Any table beside the sources that the reading options apply to, such as the places."""
        return None

    @property
    def wants_weather(self) -> bool:
        """Whether the mean year's temperatures are needed, beside ET0."""
        return False

    @property
    def maps_a_change(self) -> bool:
        """Whether a baseline can be compared with the period in a map, outside a scenario."""
        return False

    @property
    def wants_real_days(self) -> bool:
        """Whether any daily records are needed, beside their months."""
        return False

    @property
    def why_year_by_year(self) -> str:
        """The option that needs every year as well as what is mapped, if one does."""
        return ""

    @property
    def year_by_year(self) -> "SourceSettings | None":
        """The settings for those years."""
        if not self.why_year_by_year:
            return None
        return SourceSettings.of(self).model_copy(update={"each_year": True, "baseline": None})


class MapSettings(StudySettings, AreaSettings, Presentation, Writing, SourceSettings):
    """The options of `make_maps`, and the keys of a job file."""

    heading = "The map folder"

    output: Path | None = declare(None, "The folder for the results.", metavar="DIR", main=True)
    monthly_unit: Literal["mm/day", "mm/month"] = declare("mm/day", "The unit of monthly ET0.")
    rasters_only: bool = declare(False, "Only the GeoTIFFs, their styles and run.json.")
    netcdf: bool = declare(False, "Also write et0.nc.")

    @field_validator("monthly_unit", mode="before")
    @classmethod
    def _without_spaces(cls, given: Any) -> Any:
        return given.replace(" ", "") if isinstance(given, str) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        monthly = ("annual_only", "season", "variability", "baseline")
        if self.each_day or (self.span and self.span.of_days):
            for name in filter(lambda name: getattr(self, name), monthly):
                raise ValueError(f"{option(name)} is for months and years, and not for single days")
        if self.rasters_only and self.zones is not None:
            raise ValueError(
                f"zones are not worked out with {option('rasters_only')}; drop one of the two"
            )
        return self

    @property
    def maps_a_change(self) -> bool:
        return self.region is not None

    @property
    def why_year_by_year(self) -> str:
        if self.baseline:
            return option("baseline")
        return option("variability", True) if self.variability and not self.each_year else ""

    @property
    def year_by_year(self) -> SourceSettings | None:
        """One series spans both the period and the baseline, so that they share their normals."""
        yearly = super().year_by_year
        if yearly and self.span and self.baseline_years:
            years = (*self.span.years, *self.baseline_years)
            return yearly.model_copy(update={"period": f"{min(years)}-{max(years)}"})
        return yearly
