"""The options of the greenhouse commands, each named as its flag."""

import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from etmap.errors import did_you_mean
from etmap.greenhouse.backtest import MODELS, SCHEMES
from etmap.greenhouse.columns import BRIGHTEST_DAY, VOLUMES, Basis
from etmap.greenhouse.crop import Crop
from etmap.greenhouse.stored import Stored
from etmap.greenhouse.tvpd import PAPER_AREA
from etmap.settings.reading import TableOptions


def _folded(given: Any) -> Any:
    return given.strip().lower() if isinstance(given, str) else given


def _fraction(given: float) -> float:
    if not 0 <= given <= 0.8:
        raise ValueError(f"give a fraction from 0 to 0.8, such as 0.2 for 20 %, not {given:g}")
    return given


DrainageFraction = Annotated[float, AfterValidator(_fraction)]
AdvisingModel = Annotated[Literal["auto", "tvpd"], BeforeValidator(_folded)]


class LogOptions(TableOptions):
    """Which rows of a log to take, and what its volumes are for if no header says."""

    zone: str | None = None
    since: datetime.date | None = None
    basis: Basis | None = None

    @field_validator("basis", mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        return {"m2": "m²"}.get(_folded(given), _folded(given))

    def without_volumes(self) -> Self:
        """For a table of conditions, which lacks the columns that options name in the log."""
        kept = {
            option: {
                key: value
                for key, value in getattr(self, option).items()
                if key.lower() not in VOLUMES and value.lower() not in VOLUMES
            }
            for option in ("column", "unit")
        }
        return self.model_copy(update=kept)


class CalibrateSettings(Stored):
    """How to calibrate."""

    model: AdvisingModel = "auto"
    area: float | None = Field(default=None, gt=0)

    def area_for(self, basis: str | None) -> float:
        """Square metres for each volume: the paper's tray, unless volumes are per m²."""
        return self.area or (1.0 if basis == "m²" else PAPER_AREA)


class AdviseSettings(Stored):
    """The target, and one day's conditions if they are not in a table."""

    drainage_fraction: DrainageFraction = 0.2
    date: datetime.date | None = None
    radiation: float | None = Field(default=None, ge=0)
    vpd: float | None = Field(default=None, ge=0, le=10)
    temperature: float | None = Field(default=None, ge=-10, le=55)
    rh: float | None = Field(default=None, ge=2, le=100)

    @field_validator("date", mode="before")
    @classmethod
    def _whatever_the_time(cls, given: Any) -> Any:
        return given.date() if isinstance(given, datetime.datetime) else given

    @field_validator("radiation")
    @classmethod
    def _in_megajoules(cls, given: float | None) -> float | None:
        if given is not None and given > BRIGHTEST_DAY:
            raise ValueError(
                "give the day's sum in MJ/m². Divide J/cm² by 100, or multiply a 24-hour mean in "
                "W/m² by 0.0864"
            )
        return given


class CompareSettings(Stored):
    """What to compare. `classify` is the model whose rolling advice the classifiers study."""

    models: tuple[str, ...] = MODELS
    schemes: tuple[str, ...] = SCHEMES
    all_drivers: bool = False
    drainage_fraction: DrainageFraction = 0.2
    classify: AdvisingModel = "auto"
    crop: Crop = Crop()

    @field_validator("models", "schemes", mode="before")
    @classmethod
    def _chosen(cls, given: Any, about: Any) -> tuple[str, ...]:
        known = cls.model_fields[about.field_name].default
        names = [_folded(name) for name in (given.split(",") if isinstance(given, str) else given)]
        for name in names or [""]:
            if name not in known:
                choices = f"choose from {', '.join(known)}."
                raise ValueError(f"{name!r} is unknown; {choices}{did_you_mean(name, known)}")
        return tuple(name for name in known if name in names)
