"""What is mapped, where and for when."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from etmap.messages import option
from etmap.settings.base import REQUIRED, InMemory, Settings, Writing, declare
from etmap.settings.box import Box
from etmap.settings.estimating import MethodSettings
from etmap.settings.presentation import Presentation
from etmap.settings.reading import StationInput, named_values

_YEARS = re.compile(r"(\d{4})(?:\s*[-–/:]\s*(\d{4}))?")
_DAYS = re.compile(r"(\d{4}-\d\d-\d\d)(?:\s*(?:/|\.\.|:)\s*(\d{4}-\d\d-\d\d))?")
_MONTHS = " jan feb mar apr may jun jul aug sep oct nov dec "
# A word, but none that another layer's name has after `et0_`.
_SEASON_NAME = re.compile(
    r"(?i)(?!(annual|total|trend|change|monthly|daily)($|_))[^\W\d_][\w-]{0,30}"
)
_SIZE = re.compile(r"\s*(\d*[.,]?\d+(?:e[+-]?\d+)?)\s*(km|m|°|deg(?:rees?)?|)\s*", re.IGNORECASE)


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

    @property
    def years(self) -> tuple[int, int]:
        """The first and the last."""
        return self.first.year, self.last.year


@dataclass(frozen=True)
class Season:
    """From one calendar month to another, which may be in the next year."""

    first: int
    last: int

    @classmethod
    def parse(cls, text: str) -> "Season":
        """Read `4-9`, `Nov-Mar` or `7`."""
        words = re.split(r"\s*(?:[-–:/]|\.\.| to )\s*", text.strip().lower())
        months = [int(x) if x.isdecimal() else _MONTHS.find(f" {x[:3]} ") // 4 + 1 for x in words]
        if len(months) > 2 or not all(1 <= month <= 12 for month in months):
            raise ValueError(f"write a season's first and last month, as 4-9, and not {text!r}")
        return cls(months[0], months[-1])

    @property
    def months(self) -> list[int]:
        """In order."""
        return [(self.first + n - 1) % 12 + 1 for n in range((self.last - self.first) % 12 + 1)]


@dataclass(frozen=True)
class Resolution:
    """The side of a cell, in metres or in degrees."""

    size: float
    metric: bool

    @classmethod
    def parse(cls, text: str) -> "Resolution":
        """Read `0.01`, `1km` or `250m`."""
        match = _SIZE.fullmatch(text)
        # In 1,000m the comma could be either mark.
        if not match or re.match(r"[1-9]\d*,\d{3}$", match[1]):
            raise ValueError("it is neither degrees (0.01) nor a length (1km)")
        size, unit = float(match[1].replace(",", ".")), match[2].lower()
        if not 1e-9 <= size <= 1e9:
            raise ValueError("it must be above zero, and a size that a cell can have")
        if unit not in ("km", "m") and size > 10:
            raise ValueError(f"that means degrees. For metres, write {text}m")
        return cls(size * 1000 if unit == "km" else size, metric=unit in ("km", "m"))


class TimeSettings(Settings):
    """Which years or days of a series are used, and whether each is kept apart."""

    heading = "Years and days"

    period: str | None = declare(
        None, "Years of a series (1991-2020), or days (2024-07-01/2024-07-07).", metavar="SPAN"
    )
    each_year: bool = declare(False, "Every month of every year, not the mean year.")
    each_day: bool = declare(False, "Every day of a daily record, not the mean year.")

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
            raise ValueError(
                f"{option('each_year')} goes with neither {option('each_day')} nor a period of days"
            )
        return self

    @property
    def span(self) -> Period | None:
        """The period, parsed."""
        return Period.parse(self.period) if self.period else None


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

    @field_validator("max_distance", mode="before")
    @classmethod
    def _in_km(cls, given: Any) -> Any:
        return given.lower().removesuffix("km") if isinstance(given, str) else given


class SourceSettings(TimeSettings, MethodSettings, InterpolationSettings, StationInput):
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
    def wants_weather(self) -> bool:
        """Whether the mean year's temperatures are needed, beside ET0."""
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
        return SourceSettings.of(self).model_copy(update={"each_year": True})


class InterpolateSettings(Writing, SourceSettings):
    """The options of `interpolate_at`."""

    at: str | InMemory = declare(
        REQUIRED,
        "A table or point layer of places, or one place as LAT,LON or LAT,LON,ELEVATION.",
        metavar="FILE|LAT,LON",
        main=True,
    )

    @field_validator("at", mode="before")
    @classmethod
    def _place_as_text(cls, given: Any) -> Any:
        return ",".join(map(str, given)) if isinstance(given, list | tuple) else given


class AreaSettings(Settings):
    """The region, its zones and its cells."""

    heading = "Region and cells"

    region: str | InMemory = declare(
        REQUIRED,
        "A boundary file, a country's name or ISO code, or a box in degrees.",
        metavar="FILE|COUNTRY|W,S,E,N",
        main=True,
    )
    resolution: str | None = declare(
        None, "Cell size, in degrees (0.01) or as 1km or 250m.", metavar="SIZE", main=True
    )
    crs: str | None = declare(None, "The maps' CRS, such as EPSG:32643.", metavar="CRS")
    where: str | None = declare(
        None, "Pick the region's features: name=Punjab, or SQL.", metavar="FILTER"
    )
    zones: str | InMemory | None = declare(
        None, "Polygons to summarise in zones.csv.", metavar="FILE"
    )
    zone_field: str | None = declare(None, "The field that names the zones.", metavar="FIELD")

    @field_validator("region", mode="before")
    @classmethod
    def _readable_box(cls, given: Any) -> Any:
        if isinstance(given, Collection) and not isinstance(given, str | InMemory):
            given = ",".join(map(str, given))
        if isinstance(given, str):
            Box.parse(given)
        return given

    @field_validator("resolution", mode="before")
    @classmethod
    def _readable_size(cls, given: Any) -> str | None:
        return None if given is None else Resolution.parse(str(given)) and str(given)

    @field_validator("crs", mode="before")
    @classmethod
    def _known_crs(cls, given: Any) -> str | None:
        if given is None:
            return None
        from pyproj import CRS
        from pyproj.exceptions import CRSError

        try:
            crs = CRS.from_user_input(str(given))
        except CRSError:
            raise ValueError("it is not known. Write it like EPSG:32643") from None
        if not (crs.is_geographic or crs.is_projected):
            raise ValueError("it is neither geographic nor projected")
        return str(given)

    @model_validator(mode="after")
    def _exact_cells(self) -> Self:
        if self.resolution and self.crs:
            from pyproj import CRS

            crs = CRS.from_user_input(self.crs)
            if Resolution.parse(self.resolution).metric == crs.is_geographic:
                unit, example = ("degrees", "0.01") if crs.is_geographic else ("lengths", "1km")
                raise ValueError(f"{crs.name} is in {unit}, so give a resolution such as {example}")
        return self


class StudySettings(Settings):
    """What is mapped beside the months and the year."""

    heading = TimeSettings.heading

    annual_only: bool = declare(False, "Write no monthly rasters.")
    season: dict[str, str] = declare(
        {}, "Also map a season's total: kharif=4-9, or rabi=10-3.", metavar="NAME=MONTHS"
    )
    variability: bool = declare(
        False, "Also map a series' trend, its significance, and a dry year."
    )
    baseline: str | None = declare(
        None, "Also map the period's change from these years (1961-1990).", metavar="YEARS"
    )

    @field_validator("season", mode="before")
    @classmethod
    def _readable_seasons(cls, given: Any) -> Any:
        if not isinstance(seasons := named_values(given), dict):
            return seasons
        texts = {
            str(name): "-".join(map(str, x)) if isinstance(x, list | tuple) else str(x)
            for name, x in seasons.items()
        }
        for name, months in texts.items():
            Season.parse(months)
            if not _SEASON_NAME.fullmatch(name):
                raise ValueError(
                    f"{name!r} cannot name a season's file. Use a word, such as kharif"
                )
        if len({name.lower() for name in texts}) < len(texts):
            raise ValueError("a season is given twice")
        return texts

    @field_validator("baseline", mode="before")
    @classmethod
    def _readable_baseline(cls, given: Any) -> str | None:
        if given is None:
            return None
        text = "/".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        if not _YEARS.fullmatch(text.strip()):
            raise ValueError("write years, as 1961-1990")
        return Period.parse(text) and text

    @property
    def seasons(self) -> dict[str, Season]:
        """The seasons, parsed."""
        return {name: Season.parse(months) for name, months in self.season.items()}

    @property
    def baseline_years(self) -> tuple[int, int] | None:
        """The baseline's first and last."""
        return Period.parse(self.baseline).years if self.baseline else None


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


class BatchSettings(Settings):
    """The options of `run_batch`."""

    job_file: Path = declare(REQUIRED, "The job file.", metavar="JOBS.toml", main=True)
    workers: int | None = declare(None, "Run in N local processes.", metavar="N", main=True, ge=1)
    scheduler: str | None = declare(
        None, "Run on a Dask cluster that sees the same files.", metavar="ADDRESS", main=True
    )
    overwrite: bool = declare(False, "Also replace results that were edited since.", main=True)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.workers and self.scheduler:
            raise ValueError(f"Give {option('workers')} or {option('scheduler')}, not both")
        return self


class InitSettings(Settings):
    """The options of `init_example`."""

    folder: Path = declare(REQUIRED, "Where to put the example.", metavar="DIR", main=True)
    made_up: bool = declare(
        False, "In its place, write invented years and days to practise on.", main=True
    )
    overwrite: bool = declare(False, "Replace an earlier copy.", main=True)
