"""The bundled country outlines (Natural Earth 1:50 million, de facto borders)."""

import gzip
import json
import unicodedata
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import mapping, shape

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
    # ISO 3166 codes that differ from Natural Earth's.
    "ssd": "SDS",
    "pse": "PSX",
    "esh": "SAH",
    "ala": "ALD",
}
# Territories with separate ISO codes, which Natural Earth draws as part of a distant
# country: that country, their spellings, and a box around them.
_OVERSEAS: dict[str, tuple[Any, ...]] = {
    "French Guiana": ("France", "gf,guf,guyane", (-56, 1, -50, 7)),
    "Guadeloupe": ("France", "gp,glp", (-62, 15.5, -60, 17)),
    "Martinique": ("France", "mq,mtq", (-62, 14, -60, 15.2)),
    "Mayotte": ("France", "yt,myt", (44, -14, 46, -12)),
    "Réunion": ("France", "re,reu,la reunion", (54, -22, 57, -20)),
    "Caribbean Netherlands": ("Netherlands", "bq,bes", (-69, 11, -62, 18)),
    "Svalbard and Jan Mayen": ("Norway", "sj,sjm,svalbard", (-10, 70, 0, 72), (0, 73, 35, 81)),
    "Tokelau": ("New Zealand", "tk,tkl", (-173, -10, -171, -8)),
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
    wanted = folded(_COMMON_NAMES.get(folded(text), text))
    for name, (sovereign, spellings, *boxes) in _OVERSEAS.items():
        if wanted in (folded(name), *spellings.split(",")):
            whole = next(country for country in countries() if country.name == sovereign)
            return replace(_part(whole, boxes, inside=True), name=name)
    matches = [country for country in countries() if wanted in country.spellings]
    # Small territories share their sovereign's two-letter code.
    found = max(matches, key=lambda country: country.outline.area, default=None)
    if found is None:
        return None
    overseas = []
    for sovereign, _, *boxes in _OVERSEAS.values():
        if sovereign == found.name:
            overseas += boxes
    return _part(found, overseas, inside=False) if overseas else found


def _part(country: Country, boxes: list[Any], *, inside: bool) -> Country:
    """A country's polygons that are in the boxes, or all the others."""
    polygons = shapely.get_parts(country.outline)
    within = shapely.intersects(polygons, shapely.union_all(shapely.box(*np.transpose(boxes))))
    return replace(country, geojson=mapping(shapely.multipolygons(polygons[within == inside])))


def _country(feature: dict[str, Any]) -> Country:
    fields = feature["properties"]
    spellings = frozenset(folded(text) for text in fields.values() if text != "-99")
    return Country(fields["ADMIN"], spellings, feature["geometry"])


def folded(text: str) -> str:
    """A name in lower case and without accents, as names are compared."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return " ".join(plain.casefold().replace("_", " ").split())
