"""Kc of a young or thin stand, which shades less of the ground than the tabled one."""

from etmap.crops.catalogue import Crop, stated_cover

# The % of the ground that the stands of FAO-56 Table 12 shade. The book states it for citrus, and
# gives 40 to 60 for olives; other trees are taken to be like grown citrus, and vines like olives.
_TREE_COVER = 70
_OPEN_COVER = 50
_OPEN_STANDS = ("olive", "table grape", "wine grape")
# Kc of the ground between the plants. The first two give the book's citrus at 20 % canopy.
_BARE_KC, _GRASS_KC, _FLOODED_KC = 0.3, 0.85, 1.05


def kc_under_cover(crop: Crop, cover: float) -> tuple[float, ...]:
    """Kc ini, mid and end of a crop that shades `cover` % of the ground when it is grown.

    What the plants add to the ground's own Kc follows their density (FAO-56 eq. 98).
    """
    ground = _BARE_KC
    if crop.growth == "paddy":
        ground = _FLOODED_KC
    elif "grass" in crop.traits:
        ground = _GRASS_KC
    scale = _density(cover, crop.height) / _density(_tabled_cover(crop), crop.height)
    initial, middle, end = (min(kc, ground) + max(kc - ground, 0) * scale for kc in crop.kc)
    # A field crop's Kc ini is that of wet soil, whatever the stand becomes.
    return initial if crop.is_tree else crop.kc[0], middle, end


def _density(cover: float, height: float) -> float:
    shaded = cover / 100
    return float(min(2 * shaded, shaded ** (1 / (1 + height))))


def _tabled_cover(crop: Crop) -> float:
    if crop.name in _OPEN_STANDS:
        return _OPEN_COVER
    return stated_cover(crop.name) or (_TREE_COVER if crop.is_tree else 100)
