"""The options of the greenhouse commands."""

import datetime
from pathlib import Path
from typing import Any, Literal, Protocol, Self, runtime_checkable

from pydantic import ValidationInfo, field_validator, model_validator

from etmap.messages import option
from etmap.settings.base import REQUIRED, InMemory, Settings, Writing, declare, names_from
from etmap.settings.reading import TableOptions

Basis = Literal["tray", "plant", "m²"]
AdvisingModel = Literal["auto", "tvpd"]
MODELS = ("tvpd", "forest", "knn", "auto", "yesterday")
SCHEMES = ("first-5", "first-10", "first-15", "first-20", "first-25", "rolling", "10-fold")
VOLUMES = ("uptake", "irrigation", "drainage")
BRIGHTEST_DAY = 45.0  # MJ/m², more than any day brings outdoors
TRAY_AREA = 1.5  # m², in the study that tvpd comes from


@runtime_checkable
class SavedCalibration(Protocol):
    """What `calibrate_greenhouse` returns."""

    def to_json(self) -> str: ...


class LogOptions(TableOptions):
    """Which rows of a log to take, and what its volumes are for if no header says."""

    heading = TableOptions.heading

    zone: str | None = declare(None, "Only this zone.", metavar="NAME", main=True)
    since: datetime.date | None = declare(None, "Leave out days before this one.", metavar="DAY")
    basis: Basis | None = declare(None, "What the log's litres are for.", metavar="tray|plant|m2")

    @field_validator("basis", mode="before")
    @classmethod
    def _typed_square(cls, given: Any) -> Any:
        return "m²" if str(given).strip().lower() == "m2" else given

    def without_volumes(self) -> Self:
        """For a table of conditions, which lacks the columns that options name in the log."""
        kept = {
            name: {
                key: value
                for key, value in getattr(self, name).items()
                if key.lower() not in VOLUMES and value.lower() not in VOLUMES
            }
            for name in ("column", "unit")
        }
        return self.model_copy(update=kept | dict.fromkeys(("zone", "since", "basis")))


class KcSettings(Settings):
    """Kc is `kc` until `topping`, then falls in a straight line to `kc_end` on `end`."""

    heading = "The crop coefficient"

    kc: float = declare(1.4, "The crop coefficient.", gt=0)
    kc_end: float = declare(0.7, "The crop coefficient on the last day.", gt=0)
    topping: datetime.date | None = declare(None, "When Kc starts to fall.", metavar="DAY")
    end: datetime.date | None = declare(None, "When Kc has fallen in full.", metavar="DAY")

    @model_validator(mode="after")
    def _check_decline(self) -> Self:
        topping, end = option("topping", self.topping), option("end", self.end)
        if (self.topping is None) != (self.end is None):
            both = f"{option('topping')} and {option('end')}"
            raise ValueError(f"a falling crop coefficient needs both {both}")
        if self.topping and self.end and self.end <= self.topping:
            raise ValueError(f"{end} must come after {topping}")
        if self.topping and self.kc_end > self.kc:
            last, first = option("kc_end", self.kc_end), option("kc", self.kc)
            raise ValueError(f"{last} must not be above {first}")
        if not self.topping and self.kc_end != KcSettings.model_fields["kc_end"].default:
            raise ValueError(
                f"{option('kc_end')} needs {topping} and {end}, between which Kc falls"
            )
        return self


class _Draining(Settings):
    drainage_fraction: float = declare(
        0.2, "The share of irrigation to drain: irrigation = uptake / (1 - fraction)."
    )

    @field_validator("drainage_fraction")
    @classmethod
    def _fraction(cls, given: float) -> float:
        if not 0 <= given <= 0.8:
            raise ValueError(f"give a fraction from 0 to 0.8, such as 0.2 for 20 %, not {given:g}")
        return given


class _LogInput(Writing, KcSettings, LogOptions):
    log: Path | InMemory = declare(
        REQUIRED,
        "date, uptake (or irrigation and drainage), radiation, vpd (or temperature and rh).",
        metavar="LOG",
        main=True,
    )


class CalibrateSettings(_LogInput):
    """The options of `calibrate_greenhouse`."""

    output: Path | None = declare(None, "Save the calibration here.", metavar="FILE", main=True)
    model: AdvisingModel = declare(
        "auto", "tvpd is a free fit of four coefficients, unsafe on few days.", main=True
    )
    area: float | None = declare(
        None, f"m² per tray or plant, for tvpd. The default is {TRAY_AREA}.", gt=0
    )


class AdviseSettings(Writing, _Draining, LogOptions):
    """The options of `advise_irrigation`."""

    calibration: Path | InMemory | SavedCalibration = declare(
        REQUIRED,
        "A saved calibration, or the log itself, to calibrate on its latest days.",
        metavar="CALIBRATION|LOG",
        main=True,
    )
    conditions: Path | InMemory | None = declare(
        None, "A table of days to advise: date, radiation and vpd.", metavar="CONDITIONS", main=True
    )
    radiation: float | None = declare(None, "The day's sum, in MJ/m².", main=True, ge=0)
    vpd: float | None = declare(None, "The day's mean, in kPa.", main=True, ge=0, le=10)
    temperature: float | None = declare(
        None, "The day's mean in °C, in place of the VPD.", main=True, ge=-10, le=55
    )
    rh: float | None = declare(
        None, "The day's mean in %, with the temperature.", main=True, ge=2, le=100
    )
    date: datetime.date | None = declare(
        None, "The day to advise. The default is today.", metavar="DAY", main=True
    )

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


class TrialSettings(_Draining, KcSettings):
    """Which greenhouse models are scored, and how."""

    models: tuple[str, ...] = declare(MODELS, "Which to score.", metavar="A,B", main=True)
    schemes: tuple[str, ...] = declare(SCHEMES, "How to hold days out.", metavar="A,B", main=True)
    all_drivers: bool = declare(False, "Give forest and knn day of year, temperature and rh too.")
    classify: AdvisingModel = declare("auto", "Whose rolling advice the classifiers study.")

    @field_validator("models", "schemes")
    @classmethod
    def _known(cls, given: Any, info: ValidationInfo) -> tuple[str, ...]:
        kind, known = ("model", MODELS) if info.field_name == "models" else ("scheme", SCHEMES)
        return tuple(sorted(names_from(given, kind, known), key=known.index))


class CompareGreenhouseSettings(TrialSettings, _LogInput):
    """The options of `compare_greenhouse`."""

    output: Path | None = declare(
        None, "The folder for the tables and figures.", metavar="DIR", main=True
    )
