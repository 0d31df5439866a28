"""How to read input."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from etmap.settings.base import REQUIRED, InMemory, Settings, declare


class TableOptions(Settings):
    """What settles an ambiguous table, whatever it holds."""

    heading = "Reading the input"

    column: dict[str, str | tuple[str, ...]] = declare(
        {},
        "Which column is which, by header or number: rh=HUM, tmax=5, or rh=none to ignore one.",
        metavar="NAME=HEADER|NUMBER",
    )
    unit: dict[str, str] = declare(
        {}, "A column's unit: temperature=F, radiation=W/m2.", metavar="NAME=UNIT"
    )
    date_order: Literal["dmy", "mdy", "ymd", "yyddd", "excel"] | None = declare(
        None, "How to read a date such as 03/04/2020, or one of five digits."
    )
    calendar: Literal["solar-hijri", "ethiopian"] | None = declare(
        None, "The calendar of the dates and months, if it is not the Gregorian."
    )
    decimal: Literal["point", "comma"] | None = declare(
        None, "The decimal mark, where 1,250 could be either."
    )
    missing: tuple[str, ...] = declare((), "A further code for a missing value.", metavar="CODE")
    sheet: str | None = declare(
        None, "Read only this sheet of a workbook, or layer of a GeoPackage.", metavar="NAME"
    )
    encoding: str | None = declare(
        None, "The text encoding, if names come out garbled.", metavar="NAME"
    )
    strict: bool = declare(False, "Stop at a wrong value instead of setting it aside.")

    @property
    def column_pairs(self) -> list[tuple[str, str]]:
        """Each `--column` as its two sides. A name comes once for each of its headers."""
        return [
            (key, value)
            for key, values in self.column.items()
            for value in ([values] if isinstance(values, str) else values)
        ]

    @field_validator("column", mode="before")
    @classmethod
    def _gather_headers(cls, given: Any) -> Any:
        if isinstance(given, str | list | tuple):
            pairs = _split(given)
        elif isinstance(given, Mapping):
            pairs = [
                (name, value)
                for name, values in given.items()
                for value in (values if isinstance(values, list | tuple) else [values])
            ]
        else:
            return given
        headers: dict[str, dict[Any, None]] = {}
        for name, value in pairs:
            headers.setdefault(str(name), {})[str(value) if type(value) is int else value] = None
        return {
            name: tuple(values) if len(values) > 1 else next(iter(values))
            for name, values in headers.items()
        }

    @field_validator("unit", mode="before")
    @classmethod
    def _split_pairs(cls, given: Any) -> Any:
        return named_values(given)

    @field_validator("missing", mode="before")
    @classmethod
    def _as_texts(cls, given: Any) -> Any:
        return tuple(map(str, given if isinstance(given, list | tuple) else [given]))

    @field_validator("decimal", mode="before")
    @classmethod
    def _mark_as_word(cls, given: Any) -> Any:
        return {".": "point", ",": "comma"}.get(given, given) if isinstance(given, str) else given


class ReadOptions(TableOptions):
    """What a station file may leave unsaid."""

    heading = TableOptions.heading

    sites: Path | InMemory | None = declare(
        None, "A table or point layer with each station's position.", metavar="FILE"
    )
    lat: float | None = declare(
        None, "Latitude of a lone station, north positive.", metavar="DEGREES"
    )
    lon: float | None = declare(
        None, "Longitude of a lone station, east positive.", metavar="DEGREES", ge=-180, le=360
    )
    elevation: float | None = declare(
        None, "Elevation of a lone station.", metavar="METRES", ge=-450, le=8850
    )
    wind_height: float | None = declare(
        None, "Height of the anemometer, if the header omits it.", metavar="METRES", ge=0.5, le=100
    )
    step: Literal["daily", "monthly"] | None = declare(
        None, "Whether a dated row is a day or its whole month."
    )
    blank_rain: Literal["dry", "missing"] | None = declare(
        None, "What a blank or a dash means in a column of rain."
    )
    rh_mean: Literal["asce", "fao56"] | None = declare(
        None, "Mean humidity by ASCE, or by FAO-56 eq. 19 as in CLIMWAT and CROPWAT files."
    )
    no_screening: bool = declare(False, "Keep every possible value as given, however unlikely.")
    wmo_source: str | None = declare(
        None, "A mirror or local copy of the WMO normals.", metavar="URL|FOLDER"
    )

    @field_validator("lat")
    @classmethod
    def _on_the_globe(cls, lat: float | None) -> float | None:
        if lat is not None and abs(lat) > 90:
            raise ValueError("it should be from -90 to 90. Are lat and lon swapped?")
        return lat


class StationInput(ReadOptions):
    """The records that a command works from."""

    stations: tuple[str | InMemory, ...] = declare(
        REQUIRED,
        "Station files, folders or zips, or the word wmo for the WMO's normals.",
        metavar="SOURCE",
        main=True,
        min_length=1,
    )


def named_values(given: Any) -> Any:
    """Take `["tmax=TX"]`, as flags give it, for `{"tmax": "TX"}`."""
    if not isinstance(given, str | list | tuple):
        return given
    pairs: dict[str, str] = {}
    for name, value in _split(given):
        if pairs.setdefault(name, value) != value:
            raise ValueError(f"{name} is given twice")
    return pairs


def _split(given: str | Sequence[Any]) -> list[tuple[str, Any]]:
    pairs = []
    for pair in [given] if isinstance(given, str) else given:
        name, equals, value = (part.strip() for part in str(pair).partition("="))
        if not (name and equals and value):
            raise ValueError(f"write NAME=VALUE, not {pair!r}")
        pairs.append((name, value))
    return pairs
