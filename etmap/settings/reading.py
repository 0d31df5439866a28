"""How to read input. Each field is named as its command-line flag and its job-file key."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator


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
    lat: float | None = None
    lon: float | None = Field(default=None, ge=-180, le=360)
    elevation: float | None = Field(default=None, ge=-450, le=8850)
    wind_height: float | None = Field(default=None, ge=0.5, le=100)
    step: Literal["daily", "monthly"] | None = None
    wmo_source: str | None = None

    @field_validator("lat")
    @classmethod
    def _on_the_globe(cls, lat: float | None) -> float | None:
        if lat is not None and abs(lat) > 90:
            raise ValueError("it should be from -90 to 90. Are lat and lon swapped?")
        return lat
