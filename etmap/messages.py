"""Small pieces of messages, and how long jobs tell their caller where they are."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath

from etmap.errors import Finding, some_of

# Called with the stage's name, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]
# Writes an option's name, with a value unless that is None, as one kind of caller would.
Spelling = Callable[[str, object], str]
_WRITTEN_OUT = {
    "at": "places",
    "ec": "EC",
    "ha": "(ha)",
    "lat": "latitude",
    "lon": "longitude",
    "crs": "CRS",
    "dem": "DEM",
    "netcdf": "NetCDF",
    "wmo": "WMO",
}


def silent(stage: str, done: int, total: int) -> None:
    """Show no progress."""


def as_flag(name: str, value: object) -> str:
    """`--wind-height 10`, `--strict` or `--unit wind=km/day`."""
    flag = f"--{name.replace('_', '-')}"
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        return " ".join(as_flag(name, pair) for pair in pairs_of(value))
    text = f"{value:.10g}" if isinstance(value, float) else str(value)
    if re.search(r"[\s()|&<>;]", text):
        return f'{flag} "{text}"'
    if isinstance(value, str) and text.startswith("-"):
        return f"{flag}={text}"  # or it would be taken for another flag
    return f"{flag} {text}"


def as_keyword(name: str, value: object) -> str:
    """`wind_height=10`, `strict=True` or `unit={"wind": "km/day"}`."""
    if value is None:
        return f"`{name}`"
    if isinstance(value, bool):
        return f"{name}={value}"
    return f"{name}={_literal(value)}"


def as_job_key(name: str, value: object) -> str:
    """`wind_height = 10`, `strict = true` or `unit = { "wind" = "km/day" }`."""
    if value is None:
        return f"`{name}`"
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_literal(key)} = {_literal(text)}" for key, text in value.items())
        return f"{name} = {{ {pairs} }}"
    return f"{name} = {_literal(value)}"


def as_field(name: str, value: object) -> str:
    """`“Wind height” = 10` or `“Strict”`, as the QGIS dialogs label them."""
    label = f"“{field_label(name)}”"
    if isinstance(value, Mapping):
        return f"{label}: {' and '.join(pairs_of(value))}"
    if value is None or value is True:
        return label
    if isinstance(value, str):
        return f"{label} = {value}"
    return f"{label} = {_literal(value)}"


def pairs_of(values: Mapping[str, object]) -> list[str]:
    """`tmax=TX` for each name, and for each of several values of one name."""
    return [
        f"{name}={value}"
        for name, given in values.items()
        for value in (given if isinstance(given, list | tuple) else [given])
    ]


def field_label(name: str) -> str:
    """What a dialog calls an option."""
    words = " ".join(_WRITTEN_OUT.get(word, word) for word in name.split("_"))
    return sentence(words)


def _literal(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return json.dumps(value, ensure_ascii=False, default=str)


_SPELLING: ContextVar[Spelling] = ContextVar("spelling", default=as_keyword)


def option(name: str, value: object = None) -> str:
    """An option, with a value if one is given, as the caller would write it."""
    return _SPELLING.get()(name, value)


def options_text(options: Mapping[str, object]) -> str:
    """Several options with their values, as the caller would write them."""
    between_them = " " if _SPELLING.get() is as_flag else ", "
    return between_them.join(option(name, value) for name, value in options.items())


@contextmanager
def spelling(style: Spelling) -> Iterator[None]:
    """Have the messages of a block name options in one front end's way."""
    token = _SPELLING.set(style)
    try:
        yield
    finally:
        _SPELLING.reset(token)


def unused_option(name: str, reason: str, value: object = None) -> Finding:
    """The finding for an option that had nothing to act on."""
    message = f"{option(name, value)} was not used: {reason}."
    return Finding("unused-option", message, idle_option=name)


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def between(first: object, last: object, link: str = "-") -> str:
    """`1961-1990`, or `1995` if that is both the first and the last."""
    return str(first) if first == last else f"{first}{link}{last}"


def sentence(text: str) -> str:
    """With a capital first letter, and the others as they are."""
    return text[:1].upper() + text[1:]


def subscripted(text: str) -> str:
    """For pictures and pages, which can show what file names and terminals may not."""
    return text.replace("ET0", "ET₀")


def percent(share: float) -> str:
    """A share in words that never round something to nothing."""
    return "under 1 %" if 0 < share < 0.01 else f"{100 * share:.0f} %"


def aligned(
    rows: Sequence[Sequence[str]], *, numbers_from: int | None = None, gap: int = 2
) -> Iterator[str]:
    """Rows of text as indented lines, in columns. Those of numbers are set to the right."""
    from rich.cells import cell_len  # a Chinese letter is as wide as two Latin ones

    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [
        max(cell_len(row[at]) for row in cells if at < len(row)) for at in range(len(cells[0]))
    ]
    for row in cells:
        padded = []
        for at, (cell, width) in enumerate(zip(row, widths, strict=False)):
            space = " " * (width - cell_len(cell))
            is_number = numbers_from is not None and at >= numbers_from
            padded.append(space + cell if is_number else cell + space)
        yield ("  " + (" " * gap).join(padded)).rstrip()


def station_label(station: str, name: str) -> str:
    """A station as messages name it: `Multan (41675)`."""
    return station if name in ("", station) else f"{name} ({station})"


def file_label(path: str | os.PathLike[str], folder: PurePath | None = None) -> str:
    """A file as findings name it. Reports get passed on, so it is never an absolute path.

    A relative path stays as the user typed it. Any other is cut to its name or, if it was found in
    a `folder` that the user gave, to what tells it from its namesakes there.
    """
    file = PurePath(path)
    if not file.anchor:
        return str(file)
    if folder is not None and folder in file.parents:
        return file.relative_to(folder).as_posix()
    return file.name


def missing_temperatures(name: str, lacking: Sequence[str], *, unused: Sequence[str]) -> str:
    """Say that ET0 needs both temperatures, and how to point at them."""
    message = (
        f"{name}: has no {' and '.join(lacking)}, and no et0. ET0 needs both the maximum and the "
        "minimum temperature, or the mean (tmean)."
    )
    if unused:
        message += f" Columns not recognised: {some_of(unused, 8)}."
    remedy = option("column", {lacking[0]: "HEADER"})
    return f"{message} Add what is missing, or point to it with {remedy}."
