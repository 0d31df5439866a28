"""The dates in the names of files and bands."""

import re

from etmap.tables.spelling import month_named

# Versions and cell sizes: wc2.1, V.2.1, 2.5m, 30s.
_NOT_A_DATE = re.compile(r"(?<![a-z])(?:v\.?|wc|cru_?ts)\d+(?:\.\d+)?|\d+\.\d+(?:m|deg)")
_YEAR = r"(?:1[89]|2[0-2])\d\d"
_PERIOD = re.compile(rf"(?<!\d)({_YEAR})[-_]?({_YEAR})(?!\d)")


def period_in(name: str) -> tuple[int, int] | None:
    """The span of years in a name such as `tasmax_01_1981-2010`."""
    spans = ((int(first), int(last)) for first, last in _PERIOD.findall(name))
    return next(((first, last) for first, last in spans if first < last), None)


def date_in(name: str) -> int | None:
    """The date in the name of a file or a band, with 0 for the parts that it leaves out."""
    name = _NOT_A_DATE.sub("_", name.lower())
    if is_normal := period_in(name):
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
    return None if set(word) <= set("ivx") else month_named(word)
