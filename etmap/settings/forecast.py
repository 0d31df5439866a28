"""The forecast models' names and settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from etmap.errors import Finding
from etmap.messages import option
from etmap.settings.base import REQUIRED, InMemory, Settings, Writing, declare, names_from
from etmap.settings.estimating import MethodName, MethodSettings, WindSettings
from etmap.settings.reading import ReadOptions

_LEARNERS = ("ann", "grnn", "anfis")
_HYBRIDS = ("arima-ann", "arima-grnn", "arima-anfis")
MODELS = ("auto", "arima", *_LEARNERS, *_HYBRIDS, "persistence", "climatology")
# The model that each option belongs to. A hybrid takes the options of both its parts.
_MODEL_OF = {
    "order": "arima",
    "hidden": "ann",
    "spread": "grnn",
    "membership": "anfis",
    "sets": "anfis",
}
MOST_DAYS = 60
_HIGHEST_ORDER = (7, 2, 7)
_PLOT_ENDINGS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


class ForecastSettings(Settings):
    """What the models need. Their defaults are those of the study that they come from."""

    heading = "The forecast models"

    days: int = declare(7, "How many days ahead.", metavar="N", main=True, ge=1, le=MOST_DAYS)
    order: tuple[int, int, int] | Literal["aic"] = declare(
        (1, 0, 1), "ARIMA's order, or aic to choose it.", metavar="P,D,Q|aic"
    )
    hidden: int = declare(5, "The ANN's hidden units.", metavar="N", ge=1, le=30)
    spread: float = declare(0.1, "The GRNN's spread, on values scaled 0 to 1.", ge=0.001, le=10)
    membership: Literal["triangular", "trapezoidal", "gaussian", "bell"] = declare(
        "triangular", "The shape of ANFIS's membership functions."
    )
    sets: int = declare(3, "ANFIS's membership functions per input.", metavar="N", ge=2, le=6)

    @field_validator("order", mode="before")
    @classmethod
    def _read_order(cls, given: Any) -> Any:
        text = str(given).lower().strip("()[] ")
        if text == "aic":
            return text
        parts = text.replace(",", " ").split()
        if len(parts) != 3 or not all(
            part.isdecimal() and int(part) <= most
            for part, most in zip(parts, _HIGHEST_ORDER, strict=True)
        ):
            highest = ",".join(map(str, _HIGHEST_ORDER))
            raise ValueError(f"write aic, or p,d,q from 0,0,0 to {highest}")
        return tuple(map(int, parts))

    def unused_by(self, models: Sequence[str]) -> list[Finding]:
        """A finding for each option that was changed, and that none of these models takes."""
        parts = {part for model in models for part in model.split("-")}
        findings = []
        for name, model in _MODEL_OF.items():
            default = ForecastSettings.model_fields[name].default
            if model not in parts and getattr(self, name) != default:
                message = f"{option(name)} has no effect: it is for {model}, which is not run."
                findings.append(Finding("unused-option", message))
        return findings


class SeriesSettings(Writing, ForecastSettings, WindSettings, ReadOptions):
    """The daily records that a forecast is made from."""

    heading = MethodSettings.heading

    series: tuple[str | InMemory, ...] = declare(
        REQUIRED, "Daily records: weather, or ET0 alone.", metavar="SERIES", main=True
    )
    method: MethodName = declare("auto", "How the record's ET0 is found.")
    et0_model: Path | None = declare(
        None, "A model from `etmap train`, for the record's ET0.", metavar="FILE"
    )

    @property
    def estimating(self) -> MethodSettings:
        """How the record's ET0 is found."""
        wind = WindSettings.of(self).model_dump()
        return MethodSettings.checked({"method": self.method, "model": self.et0_model, **wind})


class OutlookSettings(SeriesSettings):
    """The options of `forecast_et0`."""

    model: str = declare("auto", f"One of {', '.join(MODELS)}.", metavar="NAME", main=True)
    plot: Path | None = declare(
        None, "Draw the forecast: .png, .pdf or .svg.", metavar="FILE", main=True
    )
    diagnostics: Path | None = declare(
        None, "Write ARIMA's coefficients, ACF and PACF here.", metavar="DIR"
    )

    @field_validator("model")
    @classmethod
    def _one_model(cls, given: str) -> str:
        name, *others = names_from(given, "forecast model", MODELS)
        if others:
            raise ValueError("a forecast takes one model. To compare several, run a backtest")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.diagnostics and not self.model.startswith("arima"):
            raise ValueError(
                f"{option('diagnostics')} describes ARIMA. Add {option('model', 'arima')}, or a "
                "hybrid."
            )
        if self.plot and self.plot.suffix.lower() not in _PLOT_ENDINGS:
            raise ValueError(f"{option('plot')}: end the name in one of {', '.join(_PLOT_ENDINGS)}")
        if self.plot and self.output and self.plot.resolve() == self.output.resolve():
            raise ValueError(f"{self.plot} cannot be both the table and the plot")
        return self


class BacktestSettings(SeriesSettings):
    """The options of `backtest_forecasts`."""

    output: Path | None = declare(
        None, "The folder for the tables and figures.", metavar="DIR", main=True
    )
    models: tuple[str, ...] = declare(MODELS, "Which models to score.", metavar="A,B", main=True)

    @field_validator("models")
    @classmethod
    def _known(cls, given: Any) -> tuple[str, ...]:
        return names_from(given, "forecast model", MODELS)
