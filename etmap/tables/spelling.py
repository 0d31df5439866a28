"""Names, units and months as people spell them, reduced to forms that can be compared."""

import re
import unicodedata
from dataclasses import replace
from functools import cache, lru_cache

from etmap.variables import SYNONYMS, Unit

# English, Spanish, French, Portuguese and Roman numerals, each of which may be cut to 3 letters.
_MONTHS = (
    "january enero janvier janeiro i",
    "february febrero fevrier fevereiro ii",
    "march marzo mars marco iii",
    "april abril avril iv",
    "may mayo mai maio v",
    "june junio juin junho vi",
    "july julio juillet julho vii",
    "august agosto aout viii",
    "september septiembre setiembre septembre setembro ix",
    "october octubre octobre outubro x",
    "november noviembre novembre novembro xi",
    "december diciembre decembre dezembro xii",
)
_MONTH_NUMBERS = {
    name[:length]: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(3, 11)
    if name[:length] not in ("jui", "vii") or name == "vii"  # these could be either of two
}
_UNIT_WORDS = {
    **dict.fromkeys(["day", "days", "dia", "jour", "daily"], "d"),
    **dict.fromkeys(["hr", "hrs", "hour", "hours", "hora", "horas", "heure", "heures"], "h"),
    **dict.fromkeys(["mo", "mon", "mes", "mois", "monthly"], "month"),
    **dict.fromkeys(["sec", "second", "seconds", "seg"], "s"),
    **dict.fromkeys(["meter", "meters", "metre", "metres", "metros"], "m"),
    **dict.fromkeys(["per", "por", "par", "deg", "degree", "degrees", "grados", "degres"], ""),
    "degc": "c",
    "degf": "f",
    "degk": "k",
    "degn": "n",
    "dege": "e",
}
_SUMMARY_WORDS = (
    "annual, ann, year, yearly, total, totals, sum, mean, average, avg, ave, all, max, min, "
    "maximum, minimum, anual, ano, media, promedio, annuel, annuelle, annee, an, moyenne"
)
_TOTAL = re.compile(
    r"\W*(?:(?:grand\W*)?totals?|sum|mean|average|promedio|moyenne)\W*", re.IGNORECASE
)
_NOTE = re.compile(
    r"\*|\W*(?:(?:page|pagina) \d|cont(?:d|inued|inua\w*)\b|(?:source|fuente|fonte|not[ea])s? ?:)"
)
PERIOD = re.compile(r"\d{4}\s*[-–/]\s*\d{4}")
MISSING_WORDS = ("NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "M", "-", "--", "---")
_MISSING_KEYS = frozenset({"", "na", "nan", "null", "none", "m", "nd", "sd", "nodata", "missing"})


def split_list(text: str) -> list[str]:
    """The items of one of the glossary's comma-separated lists."""
    return [item.strip() for item in text.split(",") if item.strip()]


_SYNONYM_OF = {word: meaning for meaning, words in SYNONYMS.items() for word in split_list(words)}


def plain(text: str) -> str:
    """Lower case without accents; `m²` becomes `m2`."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.replace("º", "°").replace("Â", "").replace("ª", ""))
    return "".join(part for part in parts if not unicodedata.combining(part)).casefold()


def words(text: str) -> list[str]:
    """The plain words and numbers of a text."""
    return re.findall(r"[^\W_]+", plain(text))


@lru_cache(maxsize=4096)
def squashed(text: str) -> str:
    """Only the plain letters and digits."""
    return "".join(words(text))


@lru_cache(maxsize=4096)
def meaning(text: str) -> str:
    """The words that matter, in one language and one order: `Max. Temp` as `temperatura máxima`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    return " ".join(sorted({_SYNONYM_OF.get(word, word) for word in words(spaced)} - {""}))


def find_unit(text: str, units: tuple[Unit, ...]) -> Unit | None:
    """The unit that a text spells, if any."""
    return _by_spelling(units).get(_unit_key(text))


@cache
def _by_spelling(units: tuple[Unit, ...]) -> dict[str, Unit]:
    found: dict[str, Unit] = {}
    for unit in reversed(units):
        found |= dict.fromkeys(map(_unit_key, [unit.name, *split_list(unit.spellings)]), unit)
        amount = replace(unit, is_amount=True)
        found |= dict.fromkeys(map(_unit_key, split_list(unit.amounts)), amount)
    return found


def _unit_key(text: str) -> str:
    """One form for `MJ m-2 d-1`, `MJ/m²/day` and `in MJ per m^2 per day`."""
    text = re.sub(r"^\s*(in|en|em)\s+(?!per\b|d\b|day|month)(?=\S)", "", plain(text))
    text = re.sub(r"(?<=[a-z])\^?[-−]1\b", "", text)
    text = re.sub(r"\bsq(?:uare)?\.? ?(c?m)(?:et(?:er|re)s?)?\b", r"\g<1>2", text)
    text = re.sub(r"/j$", "/d", text.strip())  # jour, where J is otherwise a joule
    return "".join(_UNIT_WORDS.get(part, part) for part in re.findall(r"[a-z]+|\d+|%", text))


def month_named(text: str) -> int | None:
    """The number of a month's name or abbreviation."""
    return _MONTH_NUMBERS.get(squashed(text))


def is_summary(text: str) -> bool:
    """Whether a cell labels a row of totals or means, such as `Annual`."""
    return not set(words(text)).isdisjoint(split_list(_SUMMARY_WORDS))


def is_note(text: str) -> bool:
    """Whether a cell is a footnote or marks a page, as `Source: yearbook` and `Page 2` do."""
    return bool(_NOTE.match(plain(text)))


def is_total(text: str) -> bool:
    """Whether a station's name is only the label of a row that sums or averages the stations."""
    return bool(_TOTAL.fullmatch(text))


def is_blank(text: str) -> bool:
    """Whether a cell that should hold a number says only that there is none."""
    return squashed(text) in _MISSING_KEYS
