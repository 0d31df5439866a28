"""Names, units and months as people spell them, reduced to forms that can be compared."""
# ruff: noqa: RUF001, RUF002

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from functools import cache, lru_cache

from etmap.variables import Unit, vocabulary

CHINESE = "\u4e00-\u9fff"  # its characters, as a range for a pattern
# Letters and digits that one keyboard types in place of another's.
_VARIANTS = str.maketrans(
    "ıيىكةە٫،؛٪٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹\u200c",  # the last is Persian's zero-width non-joiner
    "iییکهه.,;%01234567890123456789 ",
    "ـ\u200e\u200f",  # the stroke that stretches Arabic words, and marks of direction
)
_ARABIC_ARTICLE = "ال"
_ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
# These cut a month's name anywhere. Elsewhere that would make months of Aral, Mare and Otto.
_FREELY_SHORTENED = ("en", "es", "fr", "pt")
_LONGEST_PHRASE = 4  # in words
_LONGEST_COMPOUND = 40  # in letters
PERIOD = re.compile(r"\d{4}\s*[-–/]\s*\d{4}")
MISSING_WORDS = ("NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None", "M", "-", "--", "---")
_MISSING_KEYS = frozenset({"", "na", "nan", "null", "none", "m", "nd", "sd", "nodata", "missing"})


def split_list(text: str) -> list[str]:
    """The items of one of the glossary's comma-separated lists."""
    return [item.strip() for item in text.split(",") if item.strip()]


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character)
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    return bare.casefold().translate(_VARIANTS)


def plain(text: str) -> str:
    """Lower case without accents; `m²` becomes `m2`."""
    if text.isascii():
        return text.lower()
    text = text.replace("º", "°").replace("ª", "")
    text = re.sub("Â(?![A-Z])", "", text)  # as in `Â°C`, which is UTF-8 read as Windows-1252
    return "".join(map(_plain_character, text))


def plain_in_place(text: str) -> str:
    """As `plain`, with each character left at its index, so that a match can be cut from `text`."""
    if text.isascii():
        return text.lower()
    return "".join(_plain_character(character)[:1] or character for character in text)


def spaced(text: str) -> str:
    """A text with a space wherever Chinese meets other letters or digits."""
    if text.isascii():
        return text
    other = rf"[^\W{CHINESE}]"
    return re.sub(rf"(?<=[{CHINESE}])(?={other})|(?<={other})(?=[{CHINESE}])", " ", text)


@cache
def any_word(kind: str, *meanings: str) -> str:
    """A pattern for the words with some meanings, to search `plain` text with."""
    spellings = {plain(word) for each in meanings for word in vocabulary(kind)[each]}
    patterns = [
        re.escape(word.rstrip(".")).replace(r"\ ", "[ _]").replace(r"\.", r"\.? ?")
        for word in sorted(spellings, key=lambda word: (-len(word), word))
    ]
    return f"(?:{'|'.join(patterns)})"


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
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    return " ".join(sorted(set(_translated(parted, "word"))))


def _terms(text: str, kind: str) -> list[str]:
    """A text's words. In a unit, signs count too: `°С` is Celsius where `/с` is per second."""
    pattern = r"[^\W\d_]+|\d+|[%°/]" if kind == "unit" else r"[^\W_]+"
    terms = re.findall(pattern, spaced(plain(text)))
    return [term.removeprefix(_ARABIC_ARTICLE) or term for term in terms]


@cache
def _dictionary(kind: str) -> dict[str, list[str]]:
    """The English words for each word or phrase of a kind. A phrase may be typed as one word."""
    english: dict[str, list[str]] = {}
    for meant, phrases in vocabulary(kind).items():
        english |= {word: [word] for word in meant.split()}
        for phrase in phrases:
            terms = _terms(phrase, kind)
            english[" ".join(terms)] = english["".join(terms)] = meant.split()
    return english


def _translated(text: str, kind: str) -> list[str]:
    """A text's words in English, taking the longest phrase first. Unknown words are kept."""
    english, terms = _dictionary(kind), _terms(text, kind)
    translated = []
    while terms:
        length = min(len(terms), _LONGEST_PHRASE)
        while length > 1 and " ".join(terms[:length]) not in english:
            length -= 1
        phrase, terms = " ".join(terms[:length]), terms[length:]
        parts = _compound(phrase, kind)
        translated += [phrase] if parts is None else parts
    return translated


@lru_cache(maxsize=4096)
def _compound(word: str, kind: str) -> list[str] | None:
    """The English for `Lufttemperatur` or `最高气温`, only if every part of it is known."""
    english = _dictionary(kind)
    if word in english:
        return english[word]
    if len(word) > _LONGEST_COMPOUND:
        return None
    shortest = 3
    if not word.isascii() and re.match(f"[{CHINESE}]", word):
        shortest = 1
    for cut in range(len(word) - shortest, shortest - 1, -1):
        if word[:cut] in english and (rest := _compound(word[cut:], kind)) is not None:
            return english[word[:cut]] + rest
    return None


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
    return "".join(part for part in _translated(text, "unit") if part not in ("°", "/"))


def month_named(text: str) -> int | None:
    """The number of a month's name or abbreviation, or of a Roman numeral."""
    return _month_numbers().get(squashed(text))


def is_month_among_words(word: str) -> bool:
    """Whether a word is a month even within a longer name, as `Des` in `Des Moines` is not."""
    if len(word) > 3:
        return month_named(word) is not None
    return squashed(word) in _month_numbers(*_FREELY_SHORTENED)


@cache
def _month_numbers(*languages: str) -> dict[str, int]:
    """The month of each spelling. One that could be either of two, such as `jui`, is left out."""
    months = defaultdict(set)
    for number, numeral in enumerate(_ROMAN_MONTHS, 1):
        spellings = [numeral, *map(squashed, vocabulary("month", *languages)[str(number)])]
        for name in map(squashed, vocabulary("month", *_FREELY_SHORTENED)[str(number)]):
            spellings += [name[:length] for length in range(3, len(name))]
        for spelling in spellings:
            months[spelling].add(number)
    return {spelling: min(numbers) for spelling, numbers in months.items() if len(numbers) == 1}


def is_summary(text: str) -> bool:
    """Whether a cell labels a row of totals or means, such as `Annual`."""
    return bool(re.search(rf"\b{any_word('row', 'summary', 'total')}\b", " ".join(words(text))))


def is_note(text: str) -> bool:
    """Whether a cell is a footnote or marks a page, as `Source: yearbook` and `Page 2` do."""
    page, note = any_word("row", "page"), any_word("row", "note")
    return bool(re.match(rf"\*|\W*(?:{page} \d|cont(?:d|inued|inua\w*)\b|{note} ?:)", plain(text)))


def is_total(text: str) -> bool:
    """Whether a station's name is only the label of a row that sums or averages the stations."""
    return squashed(text) in _totals()


@cache
def _totals() -> frozenset[str]:
    return frozenset(map(squashed, vocabulary("row")["total"]))


def is_blank(text: str) -> bool:
    """Whether a cell that should hold a number says only that there is none."""
    return squashed(text) in _MISSING_KEYS
