"""The flags that say how to read input, shared by every command that reads it."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

Command = Callable[..., None]


def _flag(kind: Any, metavar: str, text: str) -> Any:
    option = typer.Option(metavar=metavar, help=text, rich_help_panel="Reading the input")
    return Annotated[kind | None, option]


_TABLE_FLAGS = {
    "column": _flag(list[str], "NAME=HEADER", "Which column is which: rh=HUM, or rh=none."),
    "unit": _flag(list[str], "NAME=UNIT", "A column's unit: temperature=F, radiation=W/m2."),
    "date_order": _flag(str, "dmy|mdy|ymd", "How to read a date such as 03/04/2020."),
    "decimal": _flag(str, "point|comma", "The decimal mark, where 1,250 could be either."),
    "missing": _flag(list[str], "CODE", "A further code for a missing value."),
    "sheet": _flag(str, "NAME", "Read only this sheet of a workbook, or layer of a GeoPackage."),
    "encoding": _flag(str, "NAME", "The text encoding, if names come out garbled."),
    "strict": Annotated[
        bool,
        typer.Option(
            "--strict",
            help="Stop at an impossible value instead of setting it aside.",
            rich_help_panel="Reading the input",
        ),
    ],
}
_STATION_FLAGS = {
    "sites": _flag(Path, "FILE", "A table or point layer with each station's position."),
    "lat": _flag(float, "DEGREES", "Latitude of a lone station, north positive."),
    "lon": _flag(float, "DEGREES", "Longitude of a lone station, east positive."),
    "elevation": _flag(float, "METRES", "Elevation of a lone station."),
    "wind_height": _flag(float, "METRES", "Height of the anemometer, if the header omits it."),
    "step": _flag(str, "daily|monthly", "Whether a dated row is a day or its whole month."),
    "wmo_source": _flag(str, "URL|FOLDER", "A mirror or local copy of the WMO normals."),
}


def with_reading_options(command: Command) -> Command:
    """Add the flags of `ReadOptions` to a command declared with `**reading`.

    Only the flags that the user gave are passed on.
    """
    return _with_flags(command, _STATION_FLAGS | _TABLE_FLAGS)


def with_table_options(command: Command) -> Command:
    """The same, with only the flags of `TableOptions`: for tables that are not stations."""
    return _with_flags(command, _TABLE_FLAGS)


def _with_flags(command: Command, flags: dict[str, Any]) -> Command:
    signature = inspect.signature(command, eval_str=True)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if name == "strict" else None,
            annotation=annotation,
        )
        for name, annotation in flags.items()
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name in flags:
            if given.get(name) is None or given[name] is False:
                given.pop(name, None)
        command(**given)

    run.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return run
