"""Which years, months or days are mapped."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar, Self

from pydantic import field_validator, model_validator

from etmap.messages import between, option
from etmap.settings.base import Settings, declare
from etmap.settings.reading import named_values

_YEARS = re.compile(r"(\d{4})(?:\s*[-–/:]\s*(\d{4}))?")
# Both ends are needed, as 2010-11 alone could be November or a water year.
_YEAR_MONTHS = re.compile(r"(\d{4})-(\d\d?)\s*(?:/|\.\.|:)\s*(\d{4})-(\d\d?)")
_DAYS = re.compile(r"(\d{4}-\d\d-\d\d)(?:\s*(?:/|\.\.|:)\s*(\d{4}-\d\d-\d\d))?")
_MONTHS = " jan feb mar apr may jun jul aug sep oct nov dec "
# A word, but none that another layer's name has after `et0_`.
_SEASON_NAME = re.compile(
    r"(?i)(?!(annual|total|trend|change|monthly|daily)($|_))[^\W\d_][\w-]{0,30}"
)


@dataclass(frozen=True)
class Period:
    """Whole years, whole months, or particular days."""

    first: date
    last: date
    of_days: bool

    @classmethod
    def of_years(cls, first: int, last: int) -> "Period":
        """From the start of one year to the end of another."""
        return cls(date(first, 1, 1), date(last, 12, 31), of_days=False)

    @classmethod
    def parse(cls, text: str) -> "Period":
        """Read `1991-2020`, `1990-10/2020-09` or `2024-07-01/2024-07-07`, or one year or day."""
        if years := _YEARS.fullmatch(text.strip()):
            period = cls.of_years(int(years[1]), int(years[2] or years[1]))
        elif months := _YEAR_MONTHS.fullmatch(text.strip()):
            first_year, first_month, year, month = map(int, months.groups())
            end = date(year, month, monthrange(year, month)[1])
            period = cls(date(first_year, first_month, 1), end, of_days=False)
        elif days := _DAYS.fullmatch(text.strip()):
            start, end = map(date.fromisoformat, (days[1], days[2] or days[1]))
            period = cls(start, end, of_days=True)
        else:
            raise ValueError(
                "write years (1991-2020), months (1990-10/2020-09) or days (2024-07-01/2024-07-07)"
            )
        if period.last < period.first:
            raise ValueError("it ends before it starts")
        return period

    @property
    def years(self) -> tuple[int, int]:
        """The first and the last."""
        return self.first.year, self.last.year

    @property
    def splits_years(self) -> bool:
        """Whether it starts after January or ends before December."""
        return (self.first.month, self.last.month) != (1, 12)

    @property
    def label(self) -> str:
        """`1991-2020`, or `1990-10 to 2020-09`."""
        if self.splits_years:
            return between(f"{self.first:%Y-%m}", f"{self.last:%Y-%m}", " to ")
        return between(*self.years)

    def holds(self, year: Any, month: Any) -> Any:
        """Which of some months it touches, given as arrays. A year of NaN is in no period."""
        first, last = (12 * end.year + end.month for end in (self.first, self.last))
        counted = 12.0 * year + month
        return (counted >= first) & (counted <= last)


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


class TimeSettings(Settings):
    """Which years or days of a series are used, and whether each is kept apart."""

    heading = "Years and days"
    gives_series: ClassVar[bool] = False  # a table, which can hold far more steps than maps can

    period: str | None = declare(
        None,
        "Years (1991-2020), months (1990-10/2020-09) or days (2024-07-01/2024-07-07).",
        metavar="SPAN",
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

    @property
    def years(self) -> tuple[int, int] | None:
        """The period's first and last."""
        return self.span.years if self.span else None


class ChangeSettings(Settings):
    """The years that a period is compared with."""

    heading = TimeSettings.heading

    baseline: str | None = declare(
        None,
        "The years that the period has changed from (1991-2020). With stations and a climate "
        "model's grids, it makes a scenario.",
        metavar="YEARS",
    )

    @field_validator("baseline", mode="before")
    @classmethod
    def _readable_baseline(cls, given: Any) -> str | None:
        if given is None:
            return None
        text = "/".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        if not _YEARS.fullmatch(text.strip()):
            raise ValueError("write years, as 1961-1990")
        Period.parse(text)
        return text

    @property
    def baseline_years(self) -> tuple[int, int] | None:
        """The baseline's first and last."""
        return Period.parse(self.baseline).years if self.baseline else None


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

    @property
    def seasons(self) -> dict[str, Season]:
        """The seasons, parsed."""
        return {name: Season.parse(months) for name, months in self.season.items()}
