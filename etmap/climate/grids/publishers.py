"""What a publisher's names tell of an array: its variable and its dates. And what to download."""

import re
from itertools import pairwise

from etmap.tables.spelling import is_month_among_words, month_named, split_list, squashed
from etmap.variables import GRID_VARIABLES

# fmt: off
_DOWNLOADS = {
    "t2m, 2t, tp, ssrd, d2m": "From ERA5, download the hourly 2 m temperature, or the daily "
        "maximum and minimum of its daily statistics, or AgERA5.",
    "Temperature_Air_2m_Mean_24h, Temperature_Air_2m_Max_Day_Time, "
    "Temperature_Air_2m_Min_Night_Time": "From AgERA5, download the 24-hour maximum and minimum.",
    "T2M, T2M_MAX, T2M_MIN": "From NASA POWER, download the daily T2M_MAX and T2M_MIN.",
    "tas, tasmax, tasmin, pr": "From CMIP, CORDEX or CHELSA, download tasmax and tasmin.",
    "tg, tx, tn, rr": "From E-OBS, download tx and tn.",
    "tmp, tmx, tmn, pre": "From CRU TS, download tmx and tmn.",
}
POWER_MONTHS = (
    "NASA POWER's monthly T2M_MAX and T2M_MIN are the hottest and coldest hours of a month, and "
    "not the means of its days. Download the daily files."
)
# fmt: on

_VARIABLE_OF = {
    squashed(name): variable.name
    for variable in GRID_VARIABLES.values()
    for name in [variable.name, *split_list(variable.grid_names)]
}
# A name may tell of several variables, and the first of these counts. The short names of rain and
# elevation are the likeliest to mean something else, as in `pre_monsoon_temp` and `tmax_alt`.
_RANKS = {"tmax": -1, "tmin": -1, "tmean": -1, "rain": 1, "elevation": 2}
VARIABLES = tuple(sorted(GRID_VARIABLES, key=lambda name: _RANKS.get(name, 0)))
# What the daily extremes of a variable are, where a file gives them the variable's own name.
# Those of any other variable are of no use, and must not pass for its mean.
_EXTREMES = {"tmean": ("tmax", "tmin"), "rh": ("rh_max", "rh_min")}
_HAS_NO_EXTREMES = (None, "elevation", *_EXTREMES["tmean"], *_EXTREMES["rh"])
# Words that mark a spread, a change or a record, and not the weather itself.
_NOT_WEATHER = re.compile(
    r"(?<![a-z])(spread|anomaly|anomalies|anom|stdev|gust|(soil|skin)[ _]temperature)(?![a-z])"
)
# Radiation that is not all of the sunlight that reaches the ground.
_NOT_INCOMING = re.compile(
    r"(?<![a-z])((net|direct|(?<!and )diffuse|reflected|upward|upwelling)[ _-]"
    r"(solar|short|rad|srad|sw|down|surface)|(radiation|srad)[ _-](net|upwards?)(?![a-z])"
    r"|clear[ _-]?sky|toa[ _-]|top[ _-]of[ _-]|extraterrestrial)"
)
_ARC_MINUTES = re.compile(r"(\d|(?<!\d)(5|10)[ _-]|arc[ _-]?)min(?![a-z])")
# Versions and cell sizes: wc2.1, V.2.1, 2.5m, 30s.
_NOT_A_DATE = re.compile(r"(?<![a-z])(?:v\.?|wc|cru_?ts)\d+(?:\.\d+)?|\d+\.\d+(?:m|deg)")
_YEAR = r"(?:1[89]|2[0-2])\d\d"
_PERIOD = re.compile(rf"(?<!\d)({_YEAR})[-_]?({_YEAR})(?!\d)")


def variable_named(name: str) -> str | None:
    """The variable that a publisher's name stands for."""
    return _VARIABLE_OF.get(squashed(name))


def variable_in(text: str) -> str | None:
    """The variable that the name of a raster or of a band tells of, as in `tmax_01`."""
    words = re.findall(r"(?<![a-z\d])[a-z][a-z\d]*", text.lower())
    # Two words say more than one: a dewpoint temperature is no temperature.
    named = {variable_named(first + second) for first, second in pairwise(words)} - {None}
    if not named:
        named = {variable_named(w) or variable_named(w.rstrip("0123456789")) for w in words}
    return next((variable for variable in VARIABLES if variable in named), None)


def identify(name: str, *, descriptions: list[str], file_name: str) -> str | None:
    """The variable that an array holds, from its name, its descriptions and its file's name."""
    variable = next(filter(None, map(variable_named, [name, *descriptions])), None)
    about = " ".join([name, *descriptions, file_name]).lower()
    if _NOT_WEATHER.search(about) or re.search(r"(maximum|minimum) over (days|years)", about):
        return None
    if variable == "rs" and _NOT_INCOMING.search(about):
        return None
    if variable in _HAS_NO_EXTREMES:
        return variable
    if name in ("tas", "tasAdjust"):
        # CMIP's name for the mean. NEX-GDDP copies the cell methods of `tasmax` to it.
        descriptions = [text for text in descriptions if "time:" not in text]
    highest, lowest = _EXTREMES.get(str(variable), (None, None))
    for text in [name, *descriptions, file_name]:
        words = re.findall(r"[a-z]+", _ARC_MINUTES.sub(" ", text.lower()))
        named = {variable_named(word) for word in words} - {None}
        high = highest in named or not {"max", "maximum"}.isdisjoint(words)
        low = lowest in named or not {"min", "minimum"}.isdisjoint(words)
        if high != low:
            return highest if high else lowest
    return variable


def period_in(name: str) -> tuple[int, int] | None:
    """The span of years in a name such as `tasmax_01_1981-2010`."""
    spans = ((int(first), int(last)) for first, last in _PERIOD.findall(name))
    return next(((first, last) for first, last in spans if first < last), None)


def date_in(name: str) -> int | None:
    """The date in the name of a file or a band, with 0 for the parts that it leaves out."""
    name = _NOT_A_DATE.sub("_", name.lower())
    is_normal = period_in(name) is not None
    if is_normal:
        name = _PERIOD.sub("_", name)
    parts = re.findall(r"[a-z\d]+", name)
    numbers = [part for part in parts if part.isdigit()]
    numbers += [str(month) for part in parts if len(part) > 2 and (month := _month_word(part))]
    # A number joined to a word is the month in tmax7, but not in CHELSA's tmax10_07.
    joined = [match[1] for part in parts if (match := re.fullmatch(r"[a-z]{2,}(\d+)", part))]
    # A normal has only a month, which comes after any numbers of a model, such as MPI-ESM1-2.
    if is_normal and all(len(number) < 3 for number in numbers):
        numbers = numbers[-1:]
    text = "-".join(numbers or joined[-1:])
    if "chirps" in name and re.fullmatch(rf"{_YEAR}-\d\d-\d", text):
        return None  # a third or a sixth of a month; its days have two digits
    for pattern in (
        rf"(?P<y>{_YEAR})(?:-?(?P<m>\d\d?)(?:-?(?P<d>\d\d?))??)?",
        rf"(?:(?P<d>\d\d?)-)?(?P<m>\d\d?)(?:-(?P<y>{_YEAR}))?",
    ):
        if match := re.fullmatch(pattern, text):
            year, month, day = (int(match[part] or 0) for part in "ymd")
            if month <= 12 and day <= 31 and (year or (month and not day)):
                return year * 10_000 + month * 100 + day
    return None


def _month_word(word: str) -> int | None:
    if set(word) <= set("ivx") or not is_month_among_words(word):
        return None
    return month_named(word)


def where_to_download(names: list[str]) -> str:
    """Where to get both temperatures, for someone who has arrays of these names."""
    for known, advice in _DOWNLOADS.items():
        if not set(split_list(known)).isdisjoint(names):
            return advice
    return "Download the publisher's tmax and tmin."
