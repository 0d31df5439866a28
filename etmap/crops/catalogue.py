"""The bundled crops: FAO-56's coefficients (Table 12) and stage lengths (Table 11)."""

import csv
import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from importlib.resources import files

from etmap.tables.spelling import month_named, words

KC_COLUMNS = ("kc_ini", "kc_mid", "kc_end")
STAGE_COLUMNS = ("days_ini", "days_dev", "days_mid", "days_late")
# Words that tell one planting from another, and say nothing of the crop: `kharif maize`.
_SEASON_WORDS = re.compile(
    r"\d+(st|nd|rd)?|i+|rabi|kharif|zaid|boro|aman|aus|spring|summer|autumn|fall|winter|wet|"
    r"rainy|season|main|early|late|first|second|third|crop|irrigated|hybrid|trees?"
)
_NOT_FLOODED = frozenset({"upland", "aerobic"})


@dataclass(frozen=True)
class StageLengths:
    """One row of FAO-56 Table 11."""

    days: tuple[int, ...]
    planting: str  # as printed: `Oct/Nov`, `Mar-May`, `Rainy season`
    region: str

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
    """One entry of FAO-56 Table 12."""

    name: str
    kc: tuple[float, ...]
    height: float
    growth: str  # annual, paddy, or a perennial: evergreen, orchard or forage
    other_names: tuple[str, ...]
    stage_lengths: tuple[StageLengths, ...]

    @property
    def is_perennial(self) -> bool:
        """Whether it stays in the field, and so needs no planting date."""
        return self.growth not in ("annual", "paddy")


@cache
def catalogue() -> tuple[Crop, ...]:
    """Every bundled crop, in the book's order."""
    lengths: dict[str, list[StageLengths]] = {}
    for row in _rows("fao56_crops_stages.csv"):
        days = tuple(int(row[column]) for column in STAGE_COLUMNS)
        lengths.setdefault(row["crop"], []).append(
            StageLengths(days, row["planting"], row["region"])
        )
    return tuple(
        Crop(
            name=row["crop"],
            kc=tuple(float(row[column]) for column in KC_COLUMNS),
            height=float(row["height_m"]),
            growth=row["growth"],
            other_names=tuple(filter(None, row["other_names"].split(";"))),
            stage_lengths=tuple(lengths.get(row["crop"], ())),
        )
        for row in _rows("fao56_crops.csv")
    )


@lru_cache
def crops_named(name: str) -> tuple[Crop, ...]:
    """The entries that a common name may mean: three for `wheat`, none for an unknown crop."""
    whole = [word for word in words(name) if word not in _NOT_FLOODED]
    before_remark = words(re.split(r"[(\[]", name)[0])
    for said in (whole, _without_seasons(whole), before_remark, _without_seasons(before_remark)):
        for key in _keys(said):
            if key in _index():
                return _index()[key]
    return ()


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
    """A sentence to append that names the crops that are spelled much like an unknown one."""
    names = {known for crop in catalogue() for known in (*crop.other_names, crop.name)}
    said = _without_seasons(words(name))
    near = get_close_matches(" ".join(said), names, n=5, cutoff=0.7)
    near += [word for word in said if crops_named(word)]
    one_per_crop = {crops_named(known): known for known in reversed(near)}
    best = sorted(one_per_crop.values(), key=near.index)[:3]
    return f" Did you mean {' or '.join(best)}?" if best else ""


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((files("etmap") / "data" / name).read_text("utf-8").splitlines()))


@cache
def _index() -> dict[str, tuple[Crop, ...]]:
    index: dict[str, tuple[Crop, ...]] = {}
    for crop in catalogue():
        keys = {key for name in (crop.name, *crop.other_names) for key in _keys(words(name))}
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
