"""The models' names and settings, and the limits of a forecast."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from etmap.errors import check_choice

MODELS = (
    "auto",
    "arima",
    "ann",
    "grnn",
    "anfis",
    "arima-ann",
    "arima-grnn",
    "arima-anfis",
    "persistence",
    "climatology",
)
MOST_DAYS = 60
_HIGHEST_ORDER = (7, 2, 7)


class ForecastSettings(BaseModel):
    """Each field is named as its flag. The models' defaults are the paper's."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    days: int = Field(default=7, ge=1, le=MOST_DAYS)
    order: tuple[int, int, int] | Literal["aic"] = (1, 0, 1)
    hidden: int = Field(default=5, ge=1, le=30)
    spread: float = Field(default=0.1, ge=0.001, le=10)
    membership: Literal["triangular", "trapezoidal", "gaussian", "bell"] = "triangular"
    sets: int = Field(default=3, ge=2, le=6)

    @field_validator("membership", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return given.strip().lower() if isinstance(given, str) else given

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


def model_names(given: str | Iterable[str]) -> list[str]:
    """Checked names, without repeats, from a list or from `a,b`. `all` stands for every model."""
    words = (given if isinstance(given, str) else ",".join(given)).replace(",", " ").split()
    names = list(dict.fromkeys(word.lower().replace("_", "-") for word in words))
    if names == ["all"]:
        return list(MODELS)
    for name in names or [""]:
        check_choice("forecast model", name, MODELS)
    return names
