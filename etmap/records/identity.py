"""Which rows belong to which station, within a table and between files."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError
from etmap.tables import limits
from etmap.tables.spelling import plain
from etmap.tables.table import Table
from etmap.variables import SITE

SAME_PLACE_DEGREES = 0.05  # about 5 km: rounding, or a mast moved across an airfield
_NamedBy = Literal["id", "name", "position", "file"]
_Value = TypeVar("_Value", str, float, tuple[float, float])


@dataclass(frozen=True)
class Mention:
    """What some rows of a table say about their station. Unknown numbers are NaN."""

    station: str
    name: str
    lat: float
    lon: float
    elevation: float
    rows: int
    where: str
    named_by: _NamedBy

    @property
    def is_placed(self) -> bool:
        """Whether it has both coordinates."""
        return not math.isnan(self.lat + self.lon)

    def is_near(self, other: "Mention") -> bool:
        """Whether two mentions can be of one place. One with no position can be anywhere."""
        east = abs((self.lon - other.lon + 180) % 360 - 180)
        return not (abs(self.lat - other.lat) > SAME_PLACE_DEGREES or east > SAME_PLACE_DEGREES)


def mentions_in(table: Table) -> tuple[NDArray[np.int32], list[Mention]]:
    """The distinct things that a table says about stations, and which of them each row says."""
    site, key = _site_columns(table)
    codes = _combinations(site.values(), len(table.frame))
    counts = np.bincount(codes)
    limits.check_stations(table.name, len(counts))
    firsts = np.zeros(len(counts), dtype=np.intp)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    unknown = [math.nan] * len(counts)
    said = {name: site[name].array[firsts].tolist() if name in site else unknown for name in SITE}
    named_by: _NamedBy = "id" if key == "station" else "name" if key else "file"
    if key is None and "lat" in site and len(set(zip(said["lat"], said["lon"], strict=True))) > 1:
        named_by = "position"
    mentions = []
    rows = zip(counts.tolist(), table.frame.index[firsts], *said.values(), strict=True)
    for count, line, station, name, lat, lon, elevation in rows:
        station, name = (text if isinstance(text, str) else "" for text in (station, name))
        station = station or name or (f"{lat:g}, {lon:g}" if named_by == "position" else table.stem)
        where = table.place(line)
        _check_position(where, lat=lat, lon=lon)
        lon = lon - 360 if lon > 180 else lon
        mentions.append(Mention(station, name, lat, lon, elevation, count, where, named_by))
    return codes, mentions


def _site_columns(table: Table) -> tuple[dict[str, pd.Series], str | None]:
    """The filled columns that tell of the station, and the one that identifies it, if any."""
    site = {name: table.frame[name] for name in SITE if name in table.frame}
    site = {name: column for name, column in site.items() if not pd.isna(column.array).all()}
    if _numbers_rows(table, site):
        del site["station"]
    key = next((name for name in ("station", "name") if name in site), None)
    # A station is often named, or placed, on its first row only.
    for name in [key] if key else site.keys() & {"lat", "lon"}:
        if "month" in table.frame and site[name].hasnans:
            site[name] = site[name].ffill()
            if site[name].hasnans:
                place = table.place(table.frame.index[0])
                raise InputError(f"{place}: the {name} is blank. Fill it in.")
    return site, key


def with_zeros_restored(tables: list[list[Mention]], lists: list[list[Mention]]) -> list[Mention]:
    """The tables' mentions. 412 is another file's 0412, unless some table or list has both."""
    alike: dict[str, list[Mention]] = defaultdict(list)
    apart: set[str] = set()
    for table in (*tables, *lists):
        numbered = [mention for mention in table if mention.station.isdigit()]
        spellings = Counter(station.lstrip("0") for station in {m.station for m in numbered})
        apart.update(number for number, count in spellings.items() if count > 1)
    mentions = [mention for table in tables for mention in table]
    for mention in mentions:
        if mention.station.isdigit() and mention.named_by == "id":
            alike[mention.station.lstrip("0")].append(mention)
    full: dict[str, str] = {}
    for number, group in alike.items():
        ids = {mention.station for mention in group}
        if len(ids) > 1 and number not in apart and _are_one_place(group):
            full |= dict.fromkeys(ids, max(ids, key=len))
    return [replace(m, station=full[m.station]) if m.station in full else m for m in mentions]


def identify(mentions: Sequence[Mention]) -> tuple[list[Mention], list[Finding]]:
    """The mentions with their final ids: one id to a station, and one station to an id."""
    ids = [mention.station for mention in mentions]
    for indices in _repeated(map(_without_slips, ids)).values():
        group = [mentions[index] for index in indices]
        if _are_one_place(group):
            spelling = commonest((mention.station, mention.rows) for mention in group)
            for index in indices:
                ids[index] = spelling
    namesakes = {}
    for station, indices in _repeated(ids).items():
        group = [mentions[index] for index in indices]
        if not _are_one_place(group):
            _refuse_shared_id(group)
            for index, mention in zip(indices, group, strict=True):
                ids[index] = f"{station} ({mention.lat:.2f}, {mention.lon:.2f})"
                namesakes[ids[index]] = ids[index]
    before = "The same name stands at more than one place, and each is a station of its own: "
    renamed = [
        m if m.station == new else replace(m, station=new)
        for m, new in zip(mentions, ids, strict=True)
    ]
    return renamed, [Finding.listing("same-name", before, namesakes)] if namesakes else []


def commonest(weighted: Iterable[tuple[_Value, int]]) -> _Value:
    """The value with the most rows; of equals the lowest, so that row order changes nothing."""
    totals: Counter[_Value] = Counter()
    for value, rows in weighted:
        totals[value] += rows
    return min(totals, key=lambda value: (-totals[value], value))


def _numbers_rows(table: Table, site: dict[str, pd.Series]) -> bool:
    """Whether `id` only numbers the rows, as in a GIS layer."""
    if "station" not in site or table.columns["station"].header.lower() != "id":
        return False
    if "month" not in table.frame or len(table.frame) < 2 or not site["station"].is_unique:
        return False
    others = pd.DataFrame(site).drop(columns="station")
    return others.columns.empty or bool(others.duplicated().any())


def _combinations(columns: Iterable[pd.Series], rows: int) -> NDArray[np.int32]:
    codes = np.zeros(rows, dtype=np.int64)
    for column in columns:
        own, values = column.array.factorize(use_na_sentinel=False)
        if len(values) > 1:
            codes = pd.factorize(codes * len(values) + own)[0]
    return codes.astype(np.int32)


def _check_position(where: str, *, lat: float, lon: float) -> None:
    if not (abs(lat) > 90 or lon < -180 or lon > 360):
        return
    if abs(lat) > 1000 or abs(lon) > 1000:
        remedy = (
            "They must be degrees. For projected coordinates, give a point layer (GeoPackage or "
            "shapefile), which knows its CRS."
        )
    elif abs(lat) > 90 and not abs(lon) > 90:
        remedy = "Are lat and lon swapped?"
    else:
        remedy = "Latitude runs from -90 to 90, and longitude from -180 to 180. Are they swapped?"
    raise InputError(f"{where}: latitude {lat:.10g}, longitude {lon:.10g} is impossible. {remedy}")


def _without_slips(name: str) -> str:
    """One form for `San José`, `SAN JOSE` and `San  José.`."""
    return " ".join(plain(name).split()).rstrip(".")


def _repeated(keys: Iterable[str]) -> dict[str, list[int]]:
    """The positions of each key that comes more than once."""
    groups = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    return {key: own for key, own in groups.items() if len(own) > 1}


def _are_one_place(group: list[Mention]) -> bool:
    return _two_places(group) is None


def _two_places(group: list[Mention]) -> tuple[Mention, Mention] | None:
    placed = sorted((m for m in group if m.is_placed), key=lambda m: (-m.rows, m.lat, m.lon))
    return next(((placed[0], other) for other in placed[1:] if not other.is_near(placed[0])), None)


def _refuse_shared_id(group: list[Mention]) -> None:
    """Names repeat around the world, but an id that the user gave must not."""
    is_clear = all(mention.is_placed for mention in group)
    if pair := _two_places([m for m in group if m.named_by == "id" or not is_clear]):
        one, other = pair
        raise InputError(
            f"{other.where}: station {other.station} is at {other.lat:g}, {other.lon:g}, but at "
            f"{one.lat:g}, {one.lon:g} in {one.where}. Correct the position, or give each of the "
            "two stations an id of its own."
        )
