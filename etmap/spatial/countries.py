"""The bundled country outlines (Natural Earth 1:50 million, de facto borders)."""

import gzip
import json
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import shape

OUTLINES_PATH = Path(__file__).parents[1] / "data" / "countries.geojson.gz"
_COMMON_NAMES = {
    "uk": "GBR",
    "turkiye": "TUR",
    "viet nam": "VNM",
    "swaziland": "SWZ",
    "burma": "MMR",
    "uae": "ARE",
    "drc": "COD",
    "dr congo": "COD",
    # ISO 3166 codes where Natural Earth has its own.
    "ssd": "SDS",
    "pse": "PSX",
    "esh": "SAH",
    "ala": "ALD",
}


@dataclass(frozen=True)
class Country:
    """A country or territory with the names and codes that it answers to."""

    name: str
    spellings: frozenset[str]
    geojson: dict[str, Any]

    @property
    def outline(self) -> shapely.Geometry:
        """Its land, in longitude and latitude."""
        return shape(self.geojson)


@cache
def countries() -> tuple[Country, ...]:
    """All countries and territories."""
    features = json.loads(gzip.decompress(OUTLINES_PATH.read_bytes()))["features"]
    return tuple(_country(feature) for feature in features)


def find_country(text: str) -> Country | None:
    """The country with this name or ISO code, in any letter case, with or without accents."""
    wanted = _fold(_COMMON_NAMES.get(_fold(text), text))
    matches = [country for country in countries() if wanted in country.spellings]
    # Small territories share their sovereign's two-letter code.
    return max(matches, key=lambda country: country.outline.area, default=None)


def _country(feature: dict[str, Any]) -> Country:
    fields = feature["properties"]
    spellings = frozenset(_fold(text) for text in fields.values() if text != "-99")
    return Country(fields["ADMIN"], spellings, feature["geometry"])


def _fold(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return " ".join(plain.casefold().replace("_", " ").split())
