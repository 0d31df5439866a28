"""The bundled crops and their names: FAO-56's Tables 11 and 12, and some further crops."""

import csv
import re
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import cache, cached_property, lru_cache
from importlib.resources import files

from etmap.tables.spelling import month_named, words

GROWTH_TEMPERATURE = 5.0  # °C, the daily mean below which grass and most crops stand still
KC_COLUMNS = ("kc_ini", "kc_mid", "kc_end")
STAGE_COLUMNS = ("days_ini", "days_dev", "days_mid", "days_late")
# Words that tell one planting from another, and say nothing of the crop: `kharif maize`.
_SEASON_WORDS = re.compile(
    r"\d+(st|nd|rd)?|i+|rabi|kharif|zaid|boro|aman|aus|spring|summer|autumn|fall|winter|wet|"
    r"sum|win|sown|rainy|season|main|early|late|first|second|third|crop|irrigated|hybrid|trees?|"
    r"drip|sprinkler|furrow"
)
_NOT_FLOODED = frozenset({"upland", "aerobic"})
_BRACKET = re.compile(r"[(\[]")
_COVER = re.compile(
    r"(\d+(?:\.\d+)?)\s*%\s*(?:canopy(?: cover)?|(?:ground )?cover)"
    r"|(?:canopy(?: cover)?|(?:ground )?cover)\W*(\d+(?:\.\d+)?)\s*%",
    re.IGNORECASE,
)
# Other ways to say what tells a crop's entries apart, in the order in which they are replaced.
_TRAITS = {
    "bare": r"no (ground cover|cover crop|grass|weeds)|bare (soil|ground)",
    "grass": r"(with )?(active ground cover|cover crop|grass cover|grassed|grass|weeds)",
    "frostless": r"no frosts?|frost free",
    "frost": r"(killing )?frosts?",
    "fodder": r"(green )?(fodder|forage|silage)",
    "seed": r"for seed",
    "year 1": r"(1st|first) year",
    "year 2": r"(2nd|second) year",
}


@dataclass(frozen=True)
class StageLengths:
    """One row of FAO-56 Table 11, or an estimate where the book has none that serves."""

    days: tuple[int, ...]
    planting: str  # as printed: `Oct/Nov`, `Mar-May`, `Rainy season`
    region: str
    is_estimate: bool = False

    @property
    def origin(self) -> str:
        """Where the lengths come from, in words."""
        origin = ", ".join(filter(None, [self.region, self.planting]))
        return f"etmap's estimate for {origin}" if self.is_estimate else origin

    @property
    def mid_day(self) -> int:
        """The days from planting to the middle of the mid-season."""
        return self.days[0] + self.days[1] + self.days[2] // 2

    @cached_property
    def months(self) -> list[int]:
        """The months of planting in the northern hemisphere, where the book names any."""
        months = [month for word in words(self.planting) if (month := month_named(word))]
        is_range = "-" in self.planting and len(months) == 2
        return list(range(months[0], months[1] + 1)) if is_range else months


@dataclass(frozen=True, eq=False)
class Crop:
    """One entry of FAO-56 Table 12, or a further crop."""

    name: str
    kc: tuple[float, ...]
    height: float
    growth: str  # annual, paddy, or a perennial: evergreen, orchard or forage
    other_names: tuple[str, ...]
    stage_lengths: tuple[StageLengths, ...]
    calendar: str = ""  # its name in the crop calendars, if they have it
    source: str = "FAO-56"  # of its coefficients
    coldest: float = GROWTH_TEMPERATURE  # °C, the coldest mid-season in which it ripens
    root_m: tuple[float, ...] = ()  # the least and the most of Table 22
    depletion: float | None = None  # p of Table 22
    ky: float | None = None  # Table 24
    tolerated_ec: float | None = None  # dS/m, the soil's threshold of Table 23

    @property
    def is_tree(self) -> bool:
        """Whether it is a tree, bush or vine, whose leaves follow the year and not the plan."""
        # A banana's cycle starts when its sucker is left to grow, in any month.
        return self.growth in ("evergreen", "orchard") and not self.name.startswith("banana")

    @cached_property
    def traits(self) -> frozenset[str]:
        """The words in its brackets, which tell it from the crop's other entries."""
        return frozenset(_remark(self.name))

    @property
    def variants(self) -> list["Crop"]:
        """All the entries that have its name before the brackets."""
        return [crop for crop in catalogue() if _head(crop.name) == _head(self.name)]

    def nearest_cover(self, cover: float | None) -> "Crop":
        """Of entries that differ only in their canopy, the nearest to a cover in %."""
        if cover is None or stated_cover(self.name) is None:
            return self
        alike = [crop for crop in self.variants if crop.traits == self.traits]
        return min(alike, key=lambda crop: abs((stated_cover(crop.name) or 0) - cover))

    @property
    def is_perennial(self) -> bool:
        """Whether it stays in the field, and so needs no planting date."""
        return self.growth not in ("annual", "paddy")


@cache
def catalogue() -> tuple[Crop, ...]:
    """Every bundled crop. Of a crop's entries, the usual one comes first."""
    lengths: dict[str, list[StageLengths]] = {}
    for table, is_estimate in (("fao56_crops", False), ("further_crops", True)):
        for row in _rows(f"{table}_stages.csv"):
            days = tuple(int(row[column]) for column in STAGE_COLUMNS)
            lengths.setdefault(row["crop"], []).append(
                StageLengths(days, row["planting"], row["region"], is_estimate)
            )
    return tuple(
        Crop(
            name=row["crop"],
            kc=tuple(float(row[column]) for column in KC_COLUMNS),
            height=float(row["height_m"]),
            growth=row["growth"],
            other_names=tuple(filter(None, row["other_names"].split(";"))),
            stage_lengths=tuple(
                each
                for name in (row["stages_of"] or row["crop"]).split(";")
                for each in lengths.get(name, ())
            ),
            calendar=row["calendar"],
            source=row.get("source", "FAO-56"),
            coldest=float(row["coldest_c"]),
            root_m=tuple(float(row[name]) for name in ("root_min_m", "root_max_m") if row[name]),
            depletion=_figure(row["p"]),
            ky=_figure(row["ky"]),
            tolerated_ec=_figure(row["ece"]),
        )
        for row in _rows("fao56_crops.csv") + _rows("further_crops.csv")
    )


@lru_cache
def crops_named(name: str) -> tuple[Crop, ...]:
    """The entries that a common name may mean: three for `wheat`, none for an unknown crop.

    Words in brackets choose among a crop's entries. If they fit none, the crop is unknown.
    """
    if "/" in name and len(meanings := {crops_named(part) for part in name.split("/")}) == 1:
        return meanings.pop()  # two names of one crop: `arhar/tur`
    if "%" in _COVER.sub("", name):
        return ()
    entries = _looked_up(words(_COVER.sub("", name))) or _chosen_by_remark(name)
    return tuple(crop.nearest_cover(stated_cover(name)) for crop in entries)


def stated_cover(name: str) -> float | None:
    """The ground cover in % that a name such as `citrus (20% canopy)` gives."""
    match = _COVER.search(name)
    return float(match[1] or match[2]) if match else None


def names_a_season(name: str) -> bool:
    """Whether a name tells of one planting among several, as `rabi maize` does."""
    is_known_whole = any(key in _index() for key in _keys(words(name)))
    said = words(_COVER.sub("", name))
    return not is_known_whole and _without_seasons(said) != said


def is_flooded(name: str) -> bool:
    """Whether a crop so named is paddy: `Super Kernel rice` is, and `upland rice` is not."""
    said = words(name)
    meant = crops_named(name) or [crop for word in said for crop in crops_named(word)]
    return {crop.growth for crop in meant} == {"paddy"} and _NOT_FLOODED.isdisjoint(said)


def shortest_season(name: str) -> int:
    """The days of the shortest season that the book gives for a crop, or 0 if it gives none."""
    sets = (lengths for crop in crops_named(name) for lengths in crop.stage_lengths)
    return min((sum(lengths.days) for lengths in sets), default=0)


def suggestions(name: str) -> str:
    """A sentence to append for an unknown crop: what its brackets may say, or a near spelling."""
    if entries := _looked_up(_head(name)):
        variants = dict.fromkeys(variant.name for crop in entries for variant in crop.variants)
        return (
            " The words in brackets fit none of its entries. Leave them out, or write "
            f"{' or '.join(map(repr, variants))}."
        )
    names = {known for crop in catalogue() for known in (*crop.other_names, crop.name)}
    said = " ".join(_without_seasons(_head(name)))
    near = get_close_matches(said, names, n=5, cutoff=0.75)
    near = [known for known in near if _is_misspelling(said, known)]
    one_per_crop = {crops_named(known): known for known in reversed(near)}
    best = sorted(one_per_crop.values(), key=near.index)[:3]
    return f" Did you mean {' or '.join(best)}?" if best else ""


def _is_misspelling(typed: str, known: str) -> bool:
    """Whether one letter is wrong, missing or added, or two are swapped; more in a long name."""
    if SequenceMatcher(None, typed, known).ratio() >= 0.87:
        return True
    while typed and known and typed[0] == known[0]:
        typed, known = typed[1:], known[1:]
    while typed and known and typed[-1] == known[-1]:
        typed, known = typed[:-1], known[:-1]
    return max(len(typed), len(known)) <= 1 or (len(typed) == 2 and typed == known[::-1])


def _looked_up(said: list[str]) -> tuple[Crop, ...]:
    said = [word for word in said if word not in _NOT_FLOODED]
    for key in (*_keys(said), *_keys(_without_seasons(said))):
        if key in _index():
            return _index()[key]
    return ()


def _chosen_by_remark(name: str) -> tuple[Crop, ...]:
    entries, remark = _looked_up(_head(name)), _remark(name)
    if "year" in remark:  # `banana (1st year)`
        return _looked_up([*_head(name), *remark])
    # The brackets may hold the crop's other name: `gram (chana)`, `wheat (durum)`.
    if same := tuple(crop for crop in _looked_up(remark) if crop in entries):
        return same
    wanted = set(_without_seasons(remark)) - _NOT_FLOODED
    if not wanted:
        return entries
    variants = (variant for crop in entries for variant in (crop, *crop.variants))
    return tuple(crop for crop in variants if wanted <= crop.traits)[:1]


def _head(name: str) -> list[str]:
    """The words before any bracket."""
    return words(_BRACKET.split(name)[0])


def _remark(name: str) -> list[str]:
    """The words from the first bracket on, without the cover, and each trait in one spelling."""
    remark = " ".join(words(" ".join(_BRACKET.split(_COVER.sub("", name))[1:])))
    for trait, spellings in _TRAITS.items():
        remark = re.sub(rf"\b({spellings})\b", trait, remark)
    return remark.split()


def _figure(cell: str) -> float | None:
    return float(cell) if cell else None


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((files("etmap") / "data" / name).read_text("utf-8").splitlines()))


@cache
def _index() -> dict[str, tuple[Crop, ...]]:
    index: dict[str, tuple[Crop, ...]] = {}
    for crop in catalogue():
        if crop.nearest_cover(100) is not crop:
            continue  # a thinner canopy is reached by its cover
        names = (_COVER.sub("", crop.name), *crop.other_names)
        keys = {key for name in names for key in _keys(words(name))}
        for key in keys:
            index[key] = (*index.get(key, ()), crop)
    return index


def _without_seasons(said: list[str]) -> list[str]:
    # `Dry` alone tells of the crop: dry peas are not fresh ones.
    said = " ".join(said).replace("dry season", "").split()
    return [word for word in said if not _SEASON_WORDS.fullmatch(word)]


def _keys(said: list[str]) -> tuple[str, str]:
    """One form for `Sugar cane` and `sugarcane`, and one for `Beans, green` and `green bean`."""
    singular = [re.sub(r"(?<=o)es$|(?<=ch)es$|s$", "", re.sub("ies$", "y", word)) for word in said]
    return "".join(singular), " ".join(sorted(singular))
