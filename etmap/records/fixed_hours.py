"""A day's humidity and wind, from columns of readings at fixed hours such as 9 am and 3 pm.

The relative humidity swings through the day, but the vapour pressure hardly does. So each hour
gives a vapour pressure at its own temperature, and the day has the mean of those.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etmap.arrays import Array, Values
from etmap.errors import Finding
from etmap.physics.air import air_pressure, saturation_pressure, vapour_pressure_from_psychrometer
from etmap.tables.cells import Cells, where_text
from etmap.tables.headers import Lexicon, unnumbered
from etmap.tables.names import Column, header_key
from etmap.tables.spelling import plain
from etmap.tables.table import Table
from etmap.variables import STATION_COLUMNS

_COOLEST, _WARMEST = 6.0, 15.0  # hours
_SCREEN = 0.0008  # per °C, for a psychrometer that is naturally ventilated (FAO-56 eq. 16)
DEPRESSION = "wet_bulb_depression"  # °C; a frame's column until the elevation is known
_CLOCKS = [
    re.compile(rf"(?<![\d.:/-]){clock}(?: ?(?:ist|lst|lmt|pst|wib|utc|gmt|z))?(?![^\W_]|/)")
    for clock in (
        r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))?[ _]?(?P<half>[ap])\.? ?m\.?",
        r"(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?: ?h(?:rs|ours)?)?",
        r"(?P<hour>[01]\d|2[1-3])\.?(?P<minute>[0-5][05]|2\d)(?: ?h(?:rs|ours)?)?",
        r"(?P<hour>\d\d?)(?: ?(?:h|hs|hrs?|uhr)|(?= ?(?:utc|gmt|z)))",
    )
]
# India's agromet stations are read near 7:20 (I) and 14:20 (II), to catch the day's extremes.
_PARTS_OF_DAY = {
    re.compile(rf"(?<![a-z])(?:{names})(?![a-z])|(?<=^rh)[ _-]?(?:{numerals})\b(?! ?m)"): hour
    for hour, names, numerals in (
        (_COOLEST, "morning|morn?|am|i|pagi|matin", "i|1"),
        (_WARMEST, "afternoon|evening|even?|pm|ii|siang", "ii|2"),
    )
}
_BARE_HOUR = re.compile(r"(?<![\d.])([01]\d|2[0-3]|(?<=[ _])\d)(?= *(?:$|[(\[%]))")
_BULB = re.compile(r"(?<![a-z])(?:(wet|dry)(?:[ _-]?bulb)?|([wd])\.?b\.?t?|t([w])b?)(?![a-z])")
_HUMIDITY = frozenset({"rh", "tdew", "ea", "twet"})
_WINDS = ("u2", "wind")


@dataclass(frozen=True)
class Reading:
    """A column that holds one variable at one hour."""

    name: str  # the variable's, or `twet` for a wet bulb
    hour: float
    column: Column

    @property
    def key(self) -> str:
        """Its name in a table's frame."""
        return f"{self.name} at {self.hour:g}"


def readings_at_hours(cells: Cells, lexicon: Lexicon) -> list[Reading]:
    """The columns whose headers name an hour, and a temperature, a humidity or a wind."""
    clocked, numbered = [], []
    for position, header in enumerate(cells.headers):
        text = plain(unnumbered(header))
        if found := _without_hour(text):
            clocked.append(_reading(header, position, *found, lexicon))
        elif bare := _BARE_HOUR.search(text):
            rest = text[: bare.start()] + text[bare.end() :]
            numbered.append(_reading(header, position, rest, float(bare[1]), lexicon))
    # RH07, RH14 and RH21 are hours. Other numbers count sensors, or give heights and depths.
    hours = {reading.hour for reading in numbered if reading and reading.name in _HUMIDITY}
    if not (1 < len(hours) <= 8 and max(hours) > 12 and any(hour % 5 for hour in hours)):
        numbered = []
    readings = [reading for reading in (*clocked, *numbered) if reading]
    keys = [reading.key for reading in readings]
    humid = [reading.column.header for reading in readings if reading.name in _HUMIDITY]
    if len(humid) == 1 and header_key(humid[0]) in ("rh1", "rh2"):  # a sensor, or a height
        return []
    if len(keys) == 1 and lexicon.match(readings[0].column.header):
        return []
    return [reading for reading in readings if keys.count(reading.key) == 1]


def _without_hour(text: str) -> tuple[str, float] | None:
    """A header less the hour that it names, and that hour."""
    for clock in _CLOCKS:
        if found := clock.search(text.replace("-", " ")):
            parts = found.groupdict()
            hour = int(parts["hour"]) + int(parts.get("minute") or 0) / 60
            if parts.get("half"):
                hour = hour % 12 + 12 * (parts["half"] == "p")
            if hour < 24:  # `24h` is the whole day
                return f"{text[: found.start()]} {text[found.end() :]}", hour
    for part, hour in _PARTS_OF_DAY.items():
        if part.search(text):
            return part.sub(" ", text), hour
    return None


def _reading(
    header: str, position: int, rest: str, hour: float, lexicon: Lexicon
) -> Reading | None:
    if bulb := _BULB.search(rest):
        rest = "temperature " + _BULB.sub(" ", rest)
    plainly = lexicon.match_alias(rest)
    if plainly is None or plainly.variable.name not in {*_HUMIDITY, *_WINDS, "tmean"}:
        return None
    if (known := lexicon.match(header)) and known.rank < 0:  # the user or a service has named it
        return None
    name = plainly.variable.name
    column = lexicon.with_meanings({header_key(header): rest}).columns([header], header).get(name)
    if column is None:
        return None
    if bulb and "".join(bulb.groups("")).startswith("w"):
        name = "twet"
    return Reading(name, hour, replace(column, position=position, note=plainly.note))


def of_use(readings: list[Reading], columns: dict[str, Column]) -> list[Reading]:
    """The readings that give what a table's other columns lack."""
    wanted = []
    humid = [reading for reading in readings if reading.name in _HUMIDITY]
    if columns.keys().isdisjoint({"ea", "tdew", "rh", "rh_max"}):
        dry = {reading.hour: reading for reading in readings if reading.name == "tmean"}
        humid = [reading for reading in humid if reading.name != "twet" or reading.hour in dry]
        wanted += humid
        wanted += [dry[hour] for hour in dry.keys() & {reading.hour for reading in humid}]
    winds = [reading for reading in readings if reading.name in _WINDS]
    # The wind of one hour is not the day's: afternoons are far windier than nights.
    are_alike = len({(reading.name, reading.column.height) for reading in winds}) == 1
    are_runs = any(reading.column.reading.is_amount for reading in winds)
    if columns.keys().isdisjoint(_WINDS) and len(winds) > 1 and are_alike and not are_runs:
        wanted += winds
    return wanted


def with_calms_as_zero(cells: Cells, readings: list[Reading]) -> Cells:
    """Observers write `Calm` for no wind."""
    body = cells.body.copy(deep=False)
    for at in (reading.column.position for reading in readings if reading.name in _WINDS):
        is_calm = where_text(body[at], lambda text: text.lower() in ("calm", "calma", "calme"))
        if is_calm.any():
            body[at] = body[at].astype(object).mask(is_calm, "0")
    return replace(cells, body=body)


def with_means_of_hours(table: Table, readings: list[Reading]) -> Table:
    """A table with the day's vapour pressure and wind in place of its readings."""
    readings = [reading for reading in readings if reading.key in table.frame]
    if winds := [reading for reading in readings if reading.name in _WINDS]:
        keys = [reading.key for reading in winds]
        speeds = table.frame[keys].where(table.frame[keys] >= 0)
        table = table.with_merged(keys, winds[0].name, speeds.mean(axis="columns", skipna=False))
    others = [reading for reading in readings if reading.name not in _WINDS]
    if any(reading.name in _HUMIDITY for reading in others):
        table = _with_humidity(table, sorted(others, key=lambda reading: reading.name == "tmean"))
    return table


def _with_humidity(table: Table, readings: list[Reading]) -> Table:
    frame, keys = table.frame, [reading.key for reading in readings]
    by_hour: dict[float, dict[str, pd.Series]] = {}
    for reading in readings:
        values = frame[reading.key]
        is_possible = values.between(*reading.column.variable.limits)
        if values.count() > 2 * is_possible.sum():  # a wrong unit, which the checks will name
            is_possible[:] = True
        elif count := int(values.count() - is_possible.sum()):
            place = table.place(frame.index[values.notna() & ~is_possible][0])
            message = f"{place}: {reading.column.header} is impossible. Set aside {count} in all."
            table = table.with_findings([Finding("impossible-value", message)])
        by_hour.setdefault(reading.hour, {})[reading.name] = values.where(is_possible)

    unmeasured = [hour for hour, given in by_hour.items() if given.keys() == {"rh"}]
    if unmeasured and not _follows_the_sun(frame, by_hour, readings):
        return _with_mean_rh(table, readings)
    for hour in unmeasured:
        by_hour[hour]["tmean"] = temperature_at(hour, tmax=frame["tmax"], tmin=frame["tmin"])
    pressures, depressions = zip(*map(_vapour_pressure, by_hour.values()), strict=True)
    with_both = table.with_merged(keys, "ea", _row_means(pressures))
    reading_of_ea = replace(with_both.columns["ea"], unit=STATION_COLUMNS["ea"].unit, declared=True)
    table = replace(with_both, columns=with_both.columns | {"ea": reading_of_ea})
    if any(reading.name == "twet" for reading in readings):
        table = replace(table, frame=table.frame.assign(**{DEPRESSION: _row_means(depressions)}))
    if not unmeasured:
        return table
    return table.with_findings([daily_curve_note(table.name)])


def daily_curve_note(name: str) -> Finding:
    """Says that a table's humidity rests on `temperature_at`."""
    message = (
        f"{name}: the humidity was read at fixed hours, without the temperature. That is "
        "taken as tmin at dawn and tmax in mid-afternoon, and on the day's usual curve between."
    )
    return Finding("fixed-hours", message, "note", subject=name)


def _row_means(columns: tuple[Array, ...]) -> Array:
    return np.asarray(pd.DataFrame(np.column_stack(columns)).mean(axis="columns"))


def _follows_the_sun(
    frame: pd.DataFrame, by_hour: dict[float, dict[str, pd.Series]], readings: list[Reading]
) -> bool:
    """Whether an hour's temperature can be told from tmax and tmin. It must be a local hour."""
    if "tmax" not in frame or "tmin" not in frame:
        return False
    if any(re.search(r"(?i)utc|gmt|\dz\b", reading.column.header) for reading in readings):
        return False
    return dries_by_day({hour: x["rh"].mean() for hour, x in by_hour.items() if "rh" in x})


def dries_by_day(mean_rh: Mapping[float, float]) -> bool:
    """Whether the warmest hour is no moister than the coolest, as it is by a local clock."""
    hours = sorted(mean_rh, key=_warmth)
    return not mean_rh[hours[0]] < mean_rh[hours[-1]]


def temperature_at(hours: Values, *, tmax: pd.Series, tmin: pd.Series) -> pd.Series:
    """The temperature in °C on the day's usual curve, at one local hour or at each row's."""
    return tmin + np.vectorize(_warmth)(hours) * (tmax - tmin)


def _with_mean_rh(table: Table, readings: list[Reading]) -> Table:
    """With no temperatures to go by, the mean of several hours stands for the day's."""
    keys = [reading.key for reading in readings if reading.name == "rh"]
    if len(keys) > 1:
        mean = table.frame[keys].mean(axis="columns", skipna=False)
        table = table.with_merged(keys, "rh", mean)
    for reading in readings:
        if reading.key in table.columns:
            table = replace(
                table.without(reading.key), unused=(*table.unused, reading.column.header)
            )
    return table


def _warmth(hour: float) -> float:
    """How far an hour's temperature is from tmin (0) to tmax (1).

    It follows a sine by day and decays by night, with the coefficient of Parton and Logan (1981).
    At dawn and mid-afternoon, the vapour pressure is then that of FAO-56 eq. 17.
    """
    sunset = _COOLEST + 12
    if _COOLEST <= hour <= sunset:
        return float(np.sin(np.pi / 2 * (hour - _COOLEST) / (_WARMEST - _COOLEST)))
    return _warmth(sunset) * float(np.exp(-2.2 * ((hour - sunset) % 24) / 12))


def _vapour_pressure(given: dict[str, pd.Series]) -> tuple[Array, Array]:
    """An hour's vapour pressure at sea level, and the wet bulb's depression if that gave it."""
    values = {name: column.to_numpy() for name, column in given.items()}
    depression = np.zeros(len(next(iter(values.values()))))
    if "ea" in values:
        pressure = values["ea"]
    elif "tdew" in values:
        pressure = saturation_pressure(values["tdew"])
    elif "rh" in values:
        pressure = saturation_pressure(values["tmean"]) * np.minimum(values["rh"], 100) / 100
    else:
        dry = values["tmean"]
        wet = np.minimum(values["twet"], dry)
        depression = dry - wet
        pressure = vapour_pressure_from_psychrometer(
            tdry=dry, twet=wet, pressure=air_pressure(0), coefficient=_SCREEN
        )
    return pressure, np.where(np.isnan(pressure), np.nan, depression)


def at_elevation(table: Table, elevation: Array) -> Table:
    """Correct a wet bulb's vapour pressure for thinner air, given each row's elevation in m."""
    thinner = air_pressure(0) - air_pressure(np.nan_to_num(elevation))
    ea = table.frame["ea"] + _SCREEN * thinner * table.frame[DEPRESSION]
    return replace(table, frame=table.frame.drop(columns=DEPRESSION).assign(ea=ea))
