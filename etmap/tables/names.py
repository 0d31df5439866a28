"""What a header says by its own words: a variable, a unit and the height of a sensor."""
# ruff: noqa: RUF001

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from etmap.tables.spelling import (
    CHINESE,
    PERIOD,
    any_word,
    find_unit,
    meaning,
    plain,
    plain_in_place,
    spaced,
    split_list,
    squashed,
    words,
)
from etmap.variables import FOOT, Unit, Variable, vocabulary

BRACKETS = re.compile(r"[(\[{（［【]([^()\[\]{}（）［］【】]*)[)\]}）］】]")
_SIGNS = str.maketrans({"℃": "°C", "℉": "°F", "％": "%", "٪": "%", "，": ",", "،": ",", "／": "/"})
# What a logger adds to a name, and which says nothing of the quantity.
_LOGGER_MARKS = re.compile(
    r"""^\s*(?:[a-z]|port\ ?|ch(?:annel)?[ .]?)\d{1,2}\s*:      # its port
    | \b(?:(?:LGR|SEN)\ )?(?:S/N|serial(?:\ no\.?|\ number)?)[ :#]*\d{4,}(?:-\d+)?
    | \b[a-z]+-[a-z-]+\ \d{4,}:\d{4,}(?:-\d+)?                  # a model and its serial numbers
    | \b(?:GMT|UTC)\ ?[-+−]\ ?\d\d?(?::?\d\d)?                  # its clock
    """,
    re.IGNORECASE | re.VERBOSE,
)
_YEARS_LAST = re.compile(r" (?:for|from) (?:the )?(?:years |period )?\d{4} ?(?:to|[-–]) ?\d{4} *$")
_STATISTIC_LAST = re.compile(r"(.+)[ _](avg|max|min|tot)\s*", re.IGNORECASE)
_UNIT_FIRST = re.compile(r"\s*(\S*[°%/]\S*|mm|kPa|hPa) (.+)")
_SHORTEST_GLUED_NAME = 4  # `TXK` and `ppm` are no temperature in kelvin and no rain in metres
_GLUED_HEIGHT = re.compile(r"^([a-z]{4,})(\d{1,2}m)(avg|mean|max|min)$", re.IGNORECASE)  # TEMP2MMAX
_DEPTH = re.compile(r"\d ?cm\b", re.IGNORECASE)
# The numbers beside ET0 and rain in etmap's tables of stations, forecasts, zones and crops.
_OWN_RESULT = re.compile(
    r"""horizon | observed | predicted | total(_low|_high)? | \w+_used | nearest_km | area_km2
    | (covered|mapped|share|yield_loss)_percent | decade | days(_\w+)? | kc | efficiency
    | (et[ac]|paddy|effective_rain|irrigation|gross|drainage|storage_change|preparation|layer)_mm
    | (annual|percolation|deficit)_\w+ | peak_(month|decade|duty|flow|grass)\w*
    | (mean|min|max)_\d\d_mm_day
    """,
    re.VERBOSE,
)
_CENTIMETRES = re.compile(r"(?<![^\W_])(\d{2,4}) ?cm(?![^\W_]|/)", re.IGNORECASE)
_PERIOD_BEFORE_UNIT = re.compile(r"(.+)/ ?(\w+) ?\((\w+)\)\s*")  # `Rain/hour (mm)`
_SENSOR_NUMBER = re.compile(r" \d (?=\()")  # `Temp 1 (°C)`
_HEIGHT_IN_NAME = re.compile(r"^(u|ws|wind)_?(\d{1,2})m?(?![^\W_]|[.,]\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A header that names a variable."""

    header: str
    variable: Variable
    rank: int  # of two columns the lower is preferred: 0 by canonical name, then its aliases
    unit: Unit | None = None
    note: str = ""  # what its brackets hold, if that is no unit
    height: float | None = None  # of the sensor, in m
    position: int = 0  # in its table, from 0
    rival_units: tuple[str, ...] = ()  # that a title names, without saying which is this one's
    implied: Unit | None = None  # the service's unit, which holds unless another is declared

    @property
    def reading(self) -> "ColumnReading":
        """What it was taken to be."""
        unit = self.unit or Unit(self.variable.unit)
        return ColumnReading(
            self.header, self.variable.name, unit.name, bool(self.unit), self.height, unit.is_amount
        )


@dataclass(frozen=True)
class ColumnReading:
    """What one column of a file was taken to be."""

    header: str
    variable: str
    unit: str = ""
    declared: bool = False  # by the header, the format or an option, rather than assumed
    height: float | None = None  # of the sensor, in m
    is_amount: bool = False  # of the row's own interval, rather than a rate


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """A header's letters and digits, less what its brackets hold."""
    return squashed(BRACKETS.sub("", plain(header)))


class NameIndex:
    """A glossary's variables under the spelling and the meaning of each of their names."""

    def __init__(self, variables: tuple[Variable, ...]) -> None:
        self._ranked: dict[str, tuple[Variable, int]] = {}
        for variable in variables:
            for rank, alias in enumerate([variable.name, *split_list(variable.aliases)]):
                for key in filter(None, (squashed(alias), meaning(alias))):
                    self._ranked.setdefault(key, (variable, rank))
        self.match = lru_cache(maxsize=4096)(self._match)

    def variable(self, name: str) -> Variable | None:
        """The variable of that name."""
        return self._find(name)[0]

    def _find(self, name: str) -> tuple[Variable | None, int]:
        """The variable of that name, and the name's rank among its aliases."""
        return self._ranked.get(squashed(name)) or self._ranked.get(meaning(name)) or (None, 0)

    def _match(self, header: str) -> Column | None:
        text, height = without_height(_GLUED_HEIGHT.sub(r"\1 \2 \3", header))
        text = _SENSOR_NUMBER.sub(" ", text)
        for name, unit_text, note in _splits(text):
            variable, rank = self._find(name)
            unit = find_unit(unit_text, variable.units) if variable and unit_text else None
            if variable and (unit or not unit_text):
                return Column(header, variable, rank, unit, note, height)
        return self._match_position(header)

    def _match_position(self, header: str) -> Column | None:
        """A position may say whose it is, as in `Station.Latitude` and `site_elev`."""
        owner = re.search(_owner_pattern(), plain_in_place(header))
        if owner is None:
            return None
        column = self.match(f"{header[: owner.start()]} {header[owner.end() :]}".strip(" ._"))
        if column and column.variable.name in ("lat", "lon", "elevation"):
            return replace(column, header=header)
        return None


@cache
def _owner_pattern() -> str:
    return rf"(?<![^\W_])(?:{any_word('title', 'station')}|stn|site|gauge)"


index_of = cache(NameIndex)


@lru_cache(maxsize=4096)
def names_something_else(header: str) -> bool:
    """Whether an unknown header is of a result, a pollutant, a depth or a thing such as `soil`."""
    if _OWN_RESULT.fullmatch(header) or names_pollutant(header):
        return True
    others = {squashed(word) for kind in vocabulary("other").values() for word in kind}
    stems = tuple(word for word in others if len(word) > 3)  # which may start a compound
    said = words(spaced(header))
    return bool(_DEPTH.search(header)) or any(x in others or x.startswith(stems) for x in said)


def names_pollutant(header: str) -> bool:
    """Whether a header is of something that a station for air quality measures."""
    return bool(re.search(_pollutant_pattern(), plain(header)))


@cache
def _pollutant_pattern() -> str:
    return rf"(?<![a-z\d]){any_word('other', 'pollutant')}(?![a-z\d])"


def unit_in(header: str, units: tuple[Unit, ...]) -> Unit | None:
    """The one of some units that a header states, whether or not its name is known."""
    text = without_height(header)[0]
    stated = (unit for _, unit, _ in _splits(text) if unit and not _only_ends_a_word(unit, text))
    return next(filter(None, (find_unit(unit, units) for unit in stated)), None)


def _only_ends_a_word(letters: str, header: str) -> bool:
    """Whether letters are a word's last, as the `ly` of `monthly` is, rather than a glued unit.

    A capital or a known word before it sets a unit off, as in `SpeedKmh` and `dailyrainin`.
    """
    if not letters.isalpha():
        return False
    stems = re.findall(rf"([^\W\d_]*){letters}(?![^\W_])", spaced(header.translate(_SIGNS)))
    for stem in stems:
        is_capitalised = stem[-1:].islower() and letters[0].isupper()
        if not stem or is_capitalised or squashed(stem).endswith(_weather_words()):
            return False
    return bool(stems)


@cache
def _weather_words() -> tuple[str, ...]:
    spellings = (
        squashed(word)
        for meant, others in vocabulary("word").items()
        if meant
        for word in (meant, *others)
    )
    return tuple(word for word in spellings if len(word) > 2)


def without_height(header: str) -> tuple[str, float | None]:
    """The header as it is, or with a sensor's height taken out of it."""
    if found := _HEIGHT_IN_NAME.match(header):
        name = "u2" if found[2] == "2" and found[1].lower() != "wind" else "wind"
        return name + header[found.end() :], float(found[2])
    text = spaced(header)
    # Beside any other variable, centimetres are a depth in the soil.
    if (found := _CENTIMETRES.search(text)) and "wind" in meaning(text).split():
        return f"{text[: found.start()]} {text[found.end() :]}", float(found[1]) / 100
    if found := re.search(_height_pattern(), plain_in_place(text)):
        rest = f"{text[: found.start()]} {text[found.end() :]}"
        return rest, float(found[1].replace(",", ".")) * (FOOT if found[2] else 1)
    return header, None


@cache
def _height_pattern() -> str:
    metres, feet = any_word("unit", "m"), any_word("title", "ft")
    return (
        r"(?<![^\W_])(?<!\.)(\d{1,3}(?:[.,]\d+)?)[ _]?"
        rf"(?:m|{metres}|({feet}))(?![^\W_{CHINESE}]|/)"
    )


def _splits(text: str) -> Iterator[tuple[str, str, str]]:
    """The ways to cut a header into name, unit and note, the likeliest first."""
    text = _LOGGER_MARKS.sub(" ", spaced(text.translate(_SIGNS)))
    text = _YEARS_LAST.sub("", text).replace("(m*m)", "m2")
    rate = _PERIOD_BEFORE_UNIT.fullmatch(text)
    # Only of an hour: a logger's rain of the day or month is a running total.
    if rate and re.fullmatch(f"h|{any_word('unit', 'h')}", plain(rate[2])):
        text = f"{rate[1]} ({rate[3]}/h)"
    outside = BRACKETS.sub(" ", text)
    parts = [part.strip() for inside in BRACKETS.findall(text) for part in inside.split(",")]
    parts = [part for part in parts if not PERIOD.fullmatch(part)]
    parts = [part for part in dict.fromkeys(parts) if meaning(part) or "%" in part or "°" in part]
    for index, part in enumerate(parts):
        yield " ".join([outside, *parts[:index], *parts[index + 1 :]]), part, ""
    # `Tmax %` must not lose its unit as if that were punctuation.
    for cut in re.finditer(r"(?=[%°º])", outside):
        yield " ".join([outside[: cut.start()], *parts]), outside[cut.start() :], ""
    yield " ".join([outside, *parts]), "", ""
    for name, unit in _cuts(outside):
        yield " ".join([name, *parts]), unit, ""
    if found := _STATISTIC_LAST.fullmatch(outside):  # `WS_ms_Avg`, `AirTC_Max`
        for name, unit in _cuts(found[1]):
            yield " ".join([name, found[2], *parts]), unit, ""
    if parts:
        yield outside, "", ", ".join(parts)


def _cuts(text: str) -> Iterator[tuple[str, str]]:
    """The ways to cut a text without brackets into a name and a unit."""
    for cut in re.finditer(r"[\s_,/.-]+(?=\S)", text):
        yield text[: cut.start()], text[cut.end() :]
    if found := _UNIT_FIRST.fullmatch(text):  # `°C Air Temperature`
        yield found[2], found[1]
    # A unit that is glued on: `TemperatureC`, `SpeedKm/h`. A lone letter is more often a flag.
    text = text.strip()
    for cut in re.finditer(r"(?i)(?<=[a-z]{3})(?=[a-z][\w/²]{1,8}$|[cfk]$)", text):
        if cut.start() >= _SHORTEST_GLUED_NAME:
            yield text[: cut.start()], text[cut.start() :]
