"""The names of months in any language or calendar, settled for a whole column or header.

One word does not show its language: `listopad` is October in Croatian and November in Czech, and
many short words are a month somewhere. So the language is the one that knows the most of them.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from etmap.tables.spelling import is_blank, is_summary, month_named, plain

GREGORIAN = "gregorian"
_NAMES = Path(__file__).parents[2] / "data" / "world_months.csv"


def months_among(texts: Iterable[str], *, fewest: int = 1) -> dict[str, int]:
    """The Gregorian month of each text that names one.

    A language that `words.csv` lacks must know half of the texts, at least `fewest`, and more of
    them than its languages do.
    """
    names = {text for text in texts if text and not text[0].isdigit()}
    usual = {name: month for name in names if (month := month_named(name))}
    if len(names) < fewest or len(usual) == len(names) or len(set(usual.values())) == 12:
        return usual
    readings = _best_readings(names, GREGORIAN)
    if not readings or len(readings[0]) < max(fewest, len(usual) + 1, len(names) / 2):
        return usual
    # Avg is also August in Slovene, so it does not show the language.
    if all(map(_is_common_word, readings[0].keys() - usual.keys())):
        return usual
    return _agreed(readings)


def months_of_calendar(texts: Iterable[str], calendar: str) -> dict[str, int]:
    """The number of each text that names a Solar Hijri or Ethiopian month."""
    names = {text for text in texts if text and not text[0].isdigit()}
    readings = _best_readings(names, calendar) if names else []
    return _agreed(readings) if readings else {}


def name_key(name: str, calendar: str) -> str:
    """The form in which `world_months.csv` holds a name. Vowel signs, as in Hindi, are kept."""
    key = re.sub(r"[\s.,'’॰-]", "", plain(name))
    if calendar == GREGORIAN:
        return key
    # In Latin letters, only the consonants of these months are settled: Tekemt, Tikimt.
    return re.sub(r"([a-z])\1+", r"\1", re.sub("[aeiouy]", "", key))


def _is_common_word(word: str) -> bool:
    return is_summary(word) or is_blank(word) or (word.isascii() and len(word) < 3)


def _best_readings(names: set[str], calendar: str) -> list[dict[str, int]]:
    """The months of some names, in each of the languages that know the most of them."""
    readings: dict[str, dict[str, int]] = defaultdict(dict)
    for name in names:
        for language, month in _meanings(calendar).get(name_key(name, calendar), ()):
            readings[language][name] = month
    most = max(map(len, readings.values()), default=0)
    return [reading for reading in readings.values() if len(reading) == most]


def _agreed(readings: list[dict[str, int]]) -> dict[str, int]:
    return {
        name: month
        for name, month in readings[0].items()
        if all(other.get(name) == month for other in readings)
    }


@cache
def _meanings(calendar: str) -> dict[str, list[tuple[str, int]]]:
    """For each name, the languages that have it and its month in each."""
    meanings = defaultdict(list)
    with _NAMES.open(encoding="utf-8-sig", newline="") as file:
        rows = [row[1:] for row in csv.reader(file) if row[0] == calendar]
    for language, *months in rows:
        for month, names in enumerate(months, 1):
            for name in names.split():
                meanings[name].append((language, month))
    return dict(meanings)
