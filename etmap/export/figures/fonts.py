"""Finding an installed font for names in scripts that Matplotlib's default font lacks."""

from functools import cache, lru_cache

from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.ft2font import FT2Font

DEFAULT_FAMILY = "DejaVu Sans"
# Fonts that have a sign for every letter, but not the letter itself.
_PLACEHOLDERS = ("Last Resort", "LastResort", "Adobe Blank")
_BEYOND_LATIN = "\N{GREEK CAPITAL LETTER HETA}"


@lru_cache(maxsize=1024)
def families_for(text: str) -> list[str]:
    """The font families in which to write a text, best first.

    A font that has the whole text's script goes ahead of the default, because Arabic letters
    from two fonts do not join.
    """
    letters = {ord(letter) for letter in text if letter >= _BEYOND_LATIN and letter.isprintable()}
    families = []
    while not letters <= _letters_of(DEFAULT_FAMILY):
        missing = letters - _letters_of(DEFAULT_FAMILY)
        best = next((family for family in _installed() if letters <= _letters_of(family)), None)
        if best is None:
            best = max(_installed(), key=lambda family: len(missing & _letters_of(family)))
        if not missing & _letters_of(best):
            break
        families.append(best)
        letters -= _letters_of(best)
    return [*families, DEFAULT_FAMILY]


@cache
def _installed() -> dict[str, FontEntry]:
    """Each family's regular face. Plain sans-serif families come first."""

    def rank(font: FontEntry) -> tuple[object, ...]:
        words = set(font.name.split())
        plain = bool(words & {"Sans", "UI", "Arial", "YaHei", "PingFang"}) and "Mono" not in words
        likely = bool(words & {"SC", "YaHei", "Arabic", "Segoe"})
        upright = font.style == "normal" and font.stretch == "normal"
        return not upright, font.weight != 400, not plain, not likely, font.name

    families: dict[str, FontEntry] = {}
    for font in sorted(fontManager.ttflist, key=rank):
        if not font.name.lstrip(".").startswith(_PLACEHOLDERS):
            families.setdefault(font.name, font)
    return families


@cache
def _letters_of(family: str) -> frozenset[int]:
    try:
        font = FT2Font(_installed()[family].fname)
    except (OSError, RuntimeError):  # it was removed after Matplotlib listed it
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
