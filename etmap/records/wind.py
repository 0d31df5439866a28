"""A table's wind: which columns hold it, its speed from u and v, and its speed at 2 m."""

import re
from dataclasses import replace

import numpy as np

from etmap.arrays import Array
from etmap.errors import Finding, InputError, Question
from etmap.messages import option
from etmap.physics.air import wind_at_2m
from etmap.settings.reading import ReadOptions
from etmap.tables.cells import Cells
from etmap.tables.headers import BY_OPTION, Lexicon, unnumbered
from etmap.tables.names import Column, header_key, names_pollutant, unit_in, without_height
from etmap.tables.spelling import meaning, words
from etmap.tables.table import Table
from etmap.tables.titles import wind_height_in
from etmap.variables import KNOT, SPEED

_MAST_UNITS = ("m/s", "km/h", "knots", "mph", "0.1 m/s", "ft/s")
_AXES = {"wind_east": "u|eastward|zonal", "wind_north": "v|northward|meridional"}
# The names that weather models give a component, in m/s: u10, 10u, U2M, uas, uwnd, ugrd10m.
_IN_MODELS = r"(?:{0})(?:grd|wnd)?(?P<height>2|10)m?|10(?:{0})|(?:{0})as"
_IN_WORDS = (
    r"(?:10m)?(?:wind(?:speed)?(?:10m)?(?:{0})(?:comp(?:onent)?)?"
    r"|(?:{0})(?:comp(?:onent)?)?(?:of)?(?:nearsurface)?wi?nd)(?:at)?(?:\d\d?m)?"
)
_COMPONENT_LIMITS = (-75, 75)  # m/s


def wind_components(cells: Cells, lexicon: Lexicon) -> dict[str, Column]:
    """The columns `wind_east` and `wind_north`, if a table has both and the wind is wanted."""
    found: dict[str, Column] = {}
    for name, letters in _AXES.items():
        for position, header in enumerate(cells.headers):
            if column := _component(header, letters, lexicon):
                found.setdefault(name, replace(column, position=position))
        if name not in found:
            return {}
    return found


def _component(header: str, letters: str, lexicon: Lexicon) -> Column | None:
    key, unit = header_key(header), unit_in(unnumbered(header), SPEED)
    height = without_height(header)[1]
    if named := re.fullmatch(_IN_MODELS.format(letters), key):
        height, unit = float(named["height"] or 10), unit or SPEED[0]
    elif re.fullmatch(_IN_WORDS.format(letters), key):
        if "componentofwind" in key:  # ERA5's long name
            unit = unit or SPEED[0]
    elif not (unit and re.fullmatch(letters, key)):  # a bare U is the humidity in many countries
        return None
    column = lexicon.with_meanings({key: "wind"}).columns([header], header).get("wind")
    if column is None:
        return None
    variable = replace(column.variable, limits=_COMPONENT_LIMITS)
    if not column.note:
        column = replace(column, unit=column.unit or unit)
    return replace(column, variable=variable, height=column.height or height)


def with_speed_from_components(table: Table) -> Table:
    """The speed on each row. It is taken before any mean, in which opposite winds would cancel."""
    if not _AXES.keys() <= table.columns.keys():
        return table
    speed = np.hypot(table.frame["wind_east"], table.frame["wind_north"])
    return table.with_merged(list(_AXES), "wind", speed)


def has_u2(headers: list[str], lexicon: Lexicon) -> bool:
    """Whether wind at 2 m is there, and no other wind was asked for."""
    columns = lexicon.matches(headers).values()
    asked = any(column.variable.name == "wind" and column.rank == BY_OPTION for column in columns)
    return not asked and any(column.variable.name == "u2" for column in columns)


def is_mean_wind(cells: Cells, column: Column) -> bool:
    """Whether a column is not of gusts. One that `--column` gives as the wind must not be."""
    gusts = {"max", "gust", "gusts", "mxspd", "wpgt", "vvmax"} & set(meaning(column.header).split())
    if gusts and column.rank == BY_OPTION:
        raise InputError(
            f"{cells.name}: {column.header!r} is a maximum wind, and ET0 needs the day's mean, "
            f"which is far lower. Drop that {option('column')}, and etmap estimates the wind."
        )
    return not gusts


def with_wind_at_2m(table: Table, cells: Cells, options: ReadOptions) -> Table:
    """The table with its wind as `u2`. A height that nothing states is asked for."""
    name = next((name for name in ("u2", "wind") if name in table.frame), None)
    if name is None:
        if "wind_max" not in table.columns:
            return table
        message = (
            f"{table.name}: {table.columns['wind_max'].header!r} is a daily maximum, not the mean "
            "wind that ET0 needs, so it is not used. Download the mean wind speed too."
        )
        return table.with_findings([Finding("maximum-wind", message, subject=table.name)])
    reading, findings = table.columns[name], table.findings
    height = (
        reading.height
        or options.wind_height
        or wind_height_in([*cells.preamble, *cells.notes])
        or cells.wind_height
    )
    if height is None and name == "wind" and table.frame[name].notna().any():
        problem = f"{table.name}: {reading.header!r} does not say how high the wind was measured"
        # Loggers, and the stations that keep a wind run, have low masts.
        is_low = cells.meanings or any("run" in words(header) for header in cells.headers)
        if reading.unit in _MAST_UNITS and not is_low:
            likeliest_first = (2, 10) if _is_likely_at_2m(table, cells.headers) else (10, 2)
            raise Question(
                f"{problem}, which changes ET0 by about a tenth.",
                f"Add {option('wind_height', 10)} for a weather service's mast, or "
                f"{option('wind_height', 2)} for a farm station.",
                [{"wind_height": height} for height in likeliest_first],
            )
        message = f"{problem}, and 2 m is assumed. For another height, add {option('wind_height')}."
        findings = (*findings, Finding("wind-height", message, subject=table.name))
    height = height or 2.0
    if not 0.5 <= height <= 100:
        raise InputError(f"{table.name}: {reading.header!r}: wind must be from 0.5 to 100 m up.")
    frame = table.frame
    if (name, height) != ("u2", 2):
        frame = frame.drop(columns=name).assign(
            u2=wind_at_2m(frame[name].to_numpy(), height=height)
        )
    columns = {"u2" if key == name else key: other for key, other in table.columns.items()}
    columns["u2"] = replace(reading, height=height)
    return replace(table, frame=frame, columns=columns, findings=findings)


def _is_likely_at_2m(table: Table, headers: list[str]) -> bool:
    """Whether the wind's header hints at that, as `W2AVG` does, or it is a farm logger's."""
    if re.findall(r"\d+", unnumbered(table.columns["wind"].header)) == ["2"]:
        return True
    # Airports and stations for air quality report hourly too, from tall masts.
    if _are_whole_knots(table.frame["wind"].to_numpy()) or any(map(names_pollutant, headers)):
        return False
    # Readings through the day are mostly a farm logger's, unless three hours apart.
    dates = table.frame["date"]
    return dates.dt.hour.nunique() > 8 or ("time" in table.frame and bool(dates.duplicated().any()))


def _are_whole_knots(speeds: Array) -> bool:
    """Whether most speeds were reported in knots, as airports do, and then rounded to 0.1 m/s."""
    knots = speeds[speeds > 2] / KNOT  # below that, steps of 0.5 m/s look the same
    misses = np.abs(knots - knots.round())
    return len(np.unique(knots)) > 4 and bool(np.mean(misses < 0.1) > 0.6)
