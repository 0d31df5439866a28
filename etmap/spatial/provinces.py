"""The bundled outlines of provinces and states (Natural Earth 1:10 million)."""

import gzip
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import shapely
from shapely.affinity import translate
from shapely.geometry import shape

from etmap.errors import InputError, did_you_mean, some_of
from etmap.spatial.countries import find_country, folded
from etmap.spatial.region import Feature, Region

OUTLINES_PATH = Path(__file__).parents[1] / "data" / "provinces.geojson.gz"
PROVINCES = "provinces"  # the word for those of a region, as its zones
# Where two maps draw one border differently, a neighbour reaches a little into the region.
_SLIVER_DEGREES = 0.03
# Natural Earth has these pairs the wrong way round.
_CORRECTIONS = {
    "EC-N": {"name": "Tungurahua", "name_en": "Tungurahua", "iso_3166_2": "EC-T"},
    "EC-T": {"name": "Napo", "name_en": "Napo", "iso_3166_2": "EC-N"},
    "RU-MOW": {"name_en": "Moscow Oblast", "iso_3166_2": "RU-MOS"},
    "RU-MOS": {"iso_3166_2": "RU-MOW"},
}
_KINDS = ("province", "state", "region", "oblast", "governorate", "department")


@dataclass(frozen=True, eq=False)
class Province:
    """A first-level division of a country."""

    name: str
    code: str  # of ISO 3166-2
    country: str
    spellings: frozenset[str]
    parts: list[dict[str, Any]]  # as GeoJSON

    @property
    def outline(self) -> shapely.Geometry:
        """Its land, in longitude and latitude."""
        return shapely.union_all([shapely.make_valid(shape(part)) for part in self.parts])


@cache
def provinces() -> tuple[Province, ...]:
    """All of them."""
    features = json.loads(gzip.decompress(OUTLINES_PATH.read_bytes()))["features"]
    # A capital that has the name and the code of the province around it is a part of that.
    groups: dict[tuple[str, str, str], list[dict[str, Any]]] = defaultdict(list)
    for feature in features:
        fields = feature["properties"]
        fields |= _CORRECTIONS.get(fields["iso_3166_2"], {})
        if feature["geometry"]:
            name = fields["name_en"] or fields["name"] or ""
            groups[fields["admin"], name, fields["iso_3166_2"] or ""].append(feature)
    uses = Counter((country, name) for country, name, _ in groups)
    found = []
    for (country, name, code), group in groups.items():
        local = group[0]["properties"]["name"] or name
        shown = local if uses[country, name] > 1 else name
        spellings = frozenset(folded(text) for text in (shown, local, code) if text)
        found.append(
            Province(shown or code, code, country, spellings, [x["geometry"] for x in group])
        )
    return tuple(found)


def find_province(text: str) -> Province | None:
    """The one meant by `Punjab, Pakistan`, `PK-PB` or `Sindh`. It asks if that could be several."""
    name, _, country_name = text.rpartition(",")
    country = find_country(country_name) if name else None
    among = [x for x in provinces() if country is None or x.country == country.name]
    wanted = name.strip() if country else text
    if not _bare(wanted):
        return None
    matches = [x for x in among if folded(wanted) in x.spellings]
    matches = matches or [x for x in among if _bare(wanted) in map(_bare, x.spellings)]
    if len(matches) > 1:
        choices = (f'"{x.name}, {x.country}" ({x.code})' for x in matches)
        raise InputError(
            f"Which {wanted} is meant? Write one of {some_of(choices, 12)}, or its code."
        )
    if country and not matches:
        names = [x.name for x in among]
        hint = did_you_mean(wanted, names) or f" It has {some_of(sorted(names), 40)}."
        raise InputError(f"etmap knows no province {wanted} of {country.name}.{hint}")
    return matches[0] if matches else None


def provinces_in(region: Region) -> Region:
    """Those that have a real part of a region. A country's are its own."""
    country = find_country(region.name)
    if country and not country.outline.intersects(shapely.box(*region.bounds)):
        country = None
    candidates = [x for x in provinces() if country is None or x.country == country.name]
    chosen = [x for x in candidates if any(_overlaps(shape(part), region) for part in x.parts)]
    if not chosen:
        raise InputError(f"No province lies in {region.name}. Give the zones as a file.")
    names = [x.name for x in chosen]
    features = [
        Feature(f"{x.name} ({x.code})" if names.count(x.name) > 1 else x.name, x.outline)
        for x in sorted(chosen, key=lambda x: x.name)
    ]
    return Region.from_features(PROVINCES, features)


def _overlaps(outline: shapely.Geometry, region: Region) -> bool:
    west, south, east, north = region.bounds
    for turn in (0, 360, -360):  # the region's longitudes may run past 180
        if outline.envelope.intersects(shapely.box(west - turn, south, east - turn, north)):
            moved = shapely.make_valid(translate(outline, turn))
            shared = moved.intersection(region.outline)
            is_much = shared.area > 0.1 * min(outline.area, region.outline.area)
            if is_much or not shared.buffer(-_SLIVER_DEGREES).is_empty:
                return True
    return False


def _bare(name: str) -> str:
    """Without a word for its kind: `sindh` for `Sindh Province`."""
    return " ".join(word for word in folded(name).replace("-", " ").split() if word not in _KINDS)
