"""A region's name as a title shows it, where all that is known may be the name of a file."""

import re

from etmap.spatial.countries import find_country
from etmap.spatial.region import Region

# Words that say what kind of file it is, and not where.
_OF_FILES = re.compile(
    r"adm(in)?\d?|gadm\d*|geoboundaries|admbnda|ne|\d+m|aoi|boundar(y|ies)|bnd|borders?|outlines?"
    r"|provinces|districts|counties|regions|zones|areas|polygons?|shape(file)?|shp|layer"
    r"|extent|mask|clip(ped)?|dissolved?|simplified|final|copy|export|wgs84|utm\w*|v\d+|\d{8}",
    re.IGNORECASE,
)
_NO_PLACE = re.compile(r"(my |study |project )?(region|area|site|zone|input|map|data|\w?)", re.I)
_BOX = re.compile(r"[\d.]+°[EW]? to ")
_SMALL_WORDS = {"of", "and", "de", "del", "la", "du", "da", "do"}


def place_name(region: Region) -> str:
    """`Pakistan` for `pakistan_provinces` or `gadm41_PAK_1`; its position for `boundary`."""
    name = region.name
    if name not in (feature.name for feature in region.features) or name.islower():
        name = re.sub(r"^(gadm\d*_[A-Z]{3})_\d$", r"\1", name)  # its level of division
        words = re.split(r"[_\s]+" if re.search(r"[_\s]", name) else "-", name)
        name = " ".join(word for word in words if word and not _OF_FILES.fullmatch(word))
        if name.islower():
            name = " ".join(x if x in _SMALL_WORDS else x.capitalize() for x in name.split())
        elif re.fullmatch("[A-Z]{3}", name) and (country := find_country(name)):
            name = country.name if country.outline.intersects(region.outline.envelope) else name
    return _position(region) if _NO_PLACE.fullmatch(name) or _BOX.match(name) else name


def _position(region: Region) -> str:
    west, south, east, north = region.bounds
    lon, lat = ((west + east) / 2 + 180) % 360 - 180, (south + north) / 2
    return f"Area around {abs(lat):.1f}°{'NS'[lat < 0]}, {abs(lon):.1f}°{'EW'[lon < 0]}"
