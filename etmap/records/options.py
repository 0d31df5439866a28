"""How to read input. Each field is named as its command-line flag and its job-file key."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from etmap.errors import SettingsError, did_you_mean


class TableOptions(BaseModel):
    """What settles an ambiguous table, whatever it holds."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    column: dict[str, str] = Field(default_factory=dict)
    unit: dict[str, str] = Field(default_factory=dict)
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    missing: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    strict: bool = False

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """The options that a user gave, or a `SettingsError` that names the wrong one's flag."""
        try:
            return cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
        name = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            raise SettingsError(f"{name} is not an option.{did_you_mean(name, cls.model_fields)}")
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        swapped = " Are lat and lon swapped?" if name == "lat" else ""
        raise SettingsError(f"--{name.replace('_', '-')}: {reason}.{swapped}")

    @field_validator("column", "unit", mode="before")
    @classmethod
    def _split_pairs(cls, given: Any) -> Any:
        """Take `["tmax=TX"]`, as flags give it, for `{"tmax": "TX"}`."""
        if isinstance(given, str):
            given = [given]
        if not isinstance(given, list | tuple):
            return given
        pairs: dict[str, str] = {}
        for pair in given:
            name, equals, value = (part.strip() for part in str(pair).partition("="))
            if not (name and equals and value):
                raise ValueError(f"write NAME=VALUE, not {pair!r}")
            if pairs.setdefault(name, value) != value:
                raise ValueError(f"{name} is given twice")
        return pairs

    @field_validator("missing", mode="before")
    @classmethod
    def _as_texts(cls, given: Any) -> Any:
        return tuple(map(str, given if isinstance(given, list | tuple) else [given]))

    @field_validator("date_order", "decimal", mode="before")
    @classmethod
    def _plain_word(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        return {".": "point", ",": "comma"}.get(given, given.lower())


class ReadOptions(TableOptions):
    """What a station file may leave unsaid."""

    sites: Path | None = None
    lat: float | None = Field(default=None, ge=-90, le=90)
    lon: float | None = Field(default=None, ge=-180, le=360)
    elevation: float | None = Field(default=None, ge=-450, le=8850)
    wind_height: float | None = Field(default=None, ge=0.5, le=100)
    step: Literal["daily", "monthly"] | None = None
    wmo_source: str | None = None
