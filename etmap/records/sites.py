"""Which station each row belongs to, and each station's name and position.

A position comes from the station's rows, from a table of sites or from the options. The later of
these overrules the earlier.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, InputError, Question, some_of
from etmap.messages import option
from etmap.settings.reading import ReadOptions
from etmap.tables import limits
from etmap.tables.spelling import plain, squashed
from etmap.tables.table import Table
from etmap.variables import SITE, STATION_COLUMNS

SAME_PLACE_DEGREES = 0.05  # about 5 km: rounding, or a mast moved across an airfield
_NamedBy = Literal["id", "name", "position", "file"]
_Value = TypeVar("_Value", str, float, tuple[float, float])
SAME_HEIGHT_METRES = 50
_MOST_SHEETS_TRIED = 12


@dataclass(frozen=True)
class SiteEntry:
    """One id, name and position, as some rows of a table give them. Unknown numbers are NaN.

    A station has several entries if it is in several tables, or if its rows disagree.
    """

    station: str
    name: str
    lat: float
    lon: float
    elevation: float
    rows: int  # how many say so
    where: str  # the first of them, for messages
    named_by: _NamedBy

    @property
    def is_placed(self) -> bool:
        """Whether it has both coordinates."""
        return not math.isnan(self.lat + self.lon)

    def is_near(self, other: "SiteEntry") -> bool:
        """Whether two entries can be of one place. One with no position can be anywhere."""
        east = abs((self.lon - other.lon + 180) % 360 - 180)
        return not (abs(self.lat - other.lat) > SAME_PLACE_DEGREES or east > SAME_PLACE_DEGREES)


def site_entries(table: Table) -> tuple[NDArray[np.int32], list[SiteEntry]]:
    """The number of each row's entry, and the table's distinct entries."""
    site, key = _site_columns(table)
    codes = _combinations(site.values(), len(table.frame))
    counts = np.bincount(codes)
    limits.check_stations(table.name, len(counts))
    firsts = np.zeros(len(counts), dtype=np.intp)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    unknown = [math.nan] * len(counts)
    values = {name: site[name].array[firsts].tolist() if name in site else unknown for name in SITE}
    named_by: _NamedBy = "file"
    if key == "station":
        named_by = "id"
    elif key == "name":
        named_by = "name"
    elif "lat" in site and len(set(zip(values["lat"], values["lon"], strict=True))) > 1:
        named_by = "position"
    entries = []
    rows = zip(counts.tolist(), table.frame.index[firsts], *values.values(), strict=True)
    for count, line, station, name, lat, lon, elevation in rows:
        station, name = (text if isinstance(text, str) else "" for text in (station, name))
        station = station or name or (f"{lat:g}, {lon:g}" if named_by == "position" else table.stem)
        where = table.place(line)
        _check_position(where, lat=lat, lon=lon)
        lon = lon - 360 if lon > 180 else lon
        entries.append(SiteEntry(station, name, lat, lon, elevation, count, where, named_by))
    return codes, entries


def _site_columns(table: Table) -> tuple[dict[str, pd.Series], str | None]:
    """The filled columns that tell of the station, and the one that identifies it, if any."""
    site = {name: table.frame[name] for name in SITE if name in table.frame}
    site = {name: column for name, column in site.items() if not pd.isna(column.array).all()}
    if _numbers_rows(table, site):
        del site["station"]
    key = next((name for name in ("station", "name") if name in site), None)
    # A station is often named, or placed, on its first row only.
    identifying = {key} if key else site.keys() & {"lat", "lon"}
    for name in identifying:
        if "month" in table.frame and site[name].hasnans:
            site[name] = site[name].ffill()
            if site[name].hasnans:
                place = table.place(table.frame.index[0])
                raise InputError(f"{place}: the {name} is blank. Fill it in.")
    return site, key


def with_zeros_restored(
    tables: list[list[SiteEntry]], lists: list[list[SiteEntry]]
) -> list[SiteEntry]:
    """The tables' entries. 412 is another file's 0412, unless some table or list has both."""
    alike: dict[str, list[SiteEntry]] = defaultdict(list)
    apart: set[str] = set()
    for table in (*tables, *lists):
        numbered = [entry for entry in table if entry.station.isdigit()]
        spellings = Counter(station.lstrip("0") for station in {m.station for m in numbered})
        apart.update(number for number, count in spellings.items() if count > 1)
    entries = [entry for table in tables for entry in table]
    for entry in entries:
        if entry.station.isdigit() and entry.named_by == "id":
            alike[entry.station.lstrip("0")].append(entry)
    full: dict[str, str] = {}
    for number, group in alike.items():
        ids = {entry.station for entry in group}
        if len(ids) > 1 and number not in apart and _are_one_place(group):
            full |= dict.fromkeys(ids, max(ids, key=len))
    return [replace(m, station=full[m.station]) if m.station in full else m for m in entries]


def identify(entries: Sequence[SiteEntry]) -> tuple[list[SiteEntry], list[Finding]]:
    """The entries with their final ids: one id to a station, and one station to an id."""
    ids = [entry.station for entry in entries]
    for indices in _repeated(map(_plain_name, ids)).values():
        group = [entries[index] for index in indices]
        if _are_one_place(group):
            spelling = _commonest((entry.station, entry.rows) for entry in group)
            for index in indices:
                ids[index] = spelling
    namesakes = {}
    for station, indices in _repeated(ids).items():
        group = [entries[index] for index in indices]
        if not _are_one_place(group):
            _refuse_shared_id(group)
            for index, entry in zip(indices, group, strict=True):
                ids[index] = f"{station} ({entry.lat:.2f}, {entry.lon:.2f})"
                namesakes[ids[index]] = ids[index]
    before = "The same name stands at more than one place, and each is a station of its own: "
    renamed = [
        m if m.station == new else replace(m, station=new)
        for m, new in zip(entries, ids, strict=True)
    ]
    findings = [Finding.listing("same-name", before, namesakes)] if namesakes else []
    return renamed, findings


def _commonest(weighted: Iterable[tuple[_Value, int]]) -> _Value:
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
    """A number for each row, which is the same where all columns are the same."""
    codes = np.zeros(rows, dtype=np.int64)
    for column in columns:
        column_codes, values = column.array.factorize(use_na_sentinel=False)
        if len(values) > 1:
            codes = pd.factorize(codes * len(values) + column_codes)[0]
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


def _plain_name(name: str) -> str:
    """One form for `San José`, `SAN JOSE` and `San  José.`."""
    return " ".join(plain(name).split()).rstrip(".")


def _repeated(keys: Iterable[str]) -> dict[str, list[int]]:
    """The positions of each key that comes more than once."""
    groups = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    return {key: indices for key, indices in groups.items() if len(indices) > 1}


def _are_one_place(group: list[SiteEntry]) -> bool:
    return _two_places(group) is None


def _two_places(group: list[SiteEntry]) -> tuple[SiteEntry, SiteEntry] | None:
    placed = sorted((m for m in group if m.is_placed), key=lambda m: (-m.rows, m.lat, m.lon))
    return next(((placed[0], other) for other in placed[1:] if not other.is_near(placed[0])), None)


def _refuse_shared_id(group: list[SiteEntry]) -> None:
    """Names repeat around the world, but an id that the user gave must not."""
    is_clear = all(entry.is_placed for entry in group)
    if pair := _two_places([m for m in group if m.named_by == "id" or not is_clear]):
        one, other = pair
        raise InputError(
            f"{other.where}: station {other.station} is at {other.lat:g}, {other.lon:g}, but at "
            f"{one.lat:g}, {one.lon:g} in {one.where}. Correct the position, or give each of the "
            "two stations an id of its own."
        )


def as_lone_station(entries: list[SiteEntry], options: ReadOptions) -> list[SiteEntry]:
    """Under `--lat`, files that name no station and no place are parts of one station's record."""
    nameless = [m.station for m in entries if m.named_by == "file" and not m.is_placed]
    if options.lat is None or not nameless:
        return entries
    first = min(nameless)
    return [
        replace(m, station=first) if m.named_by == "file" and not m.is_placed else m
        for m in entries
    ]


def which_sheet(sheets: Sequence[str], evidence: str) -> Question:
    """The question about sheets that cannot all be the record of the one station."""
    return Question(
        f"The sheets {some_of(map(repr, sheets))} {evidence}, so they are not of one station.",
        f"Choose one with {option('sheet')}, or give a table of all their names and positions with "
        f"{option('sites')}.",
        [{"sheet": sheet} for sheet in sheets[:_MOST_SHEETS_TRIED]],
    )


def site_table(
    entries: Sequence[SiteEntry], listed: Sequence[SiteEntry], options: ReadOptions
) -> tuple[pd.DataFrame, list[Finding]]:
    """A row for each station, in the order of their ids. What is not known is NaN."""
    findings: list[Finding] = []
    sites = _merged(entries, findings)
    if listed:
        sites = _with_listed(sites, _merged(listed, findings), findings)
    sites = _with_options(sites, options, findings)
    low, high = STATION_COLUMNS["elevation"].limits
    for site in sites:
        if site.elevation < low or site.elevation > high:
            raise InputError(
                f"{site.where}: an elevation of {site.elevation:g} m is impossible. Correct it, "
                f"leave it blank or, if it is in feet, add {option('unit', {'elevation': 'ft'})}."
            )
    table = pd.DataFrame(
        [(site.name or site.station, site.lat, site.lon, site.elevation) for site in sites],
        index=pd.Index([site.station for site in sites], name="station", dtype=str),
        columns=["name", "lat", "lon", "elevation"],
    )
    return table, findings


def _merged(entries: Sequence[SiteEntry], findings: list[Finding]) -> list[SiteEntry]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.station].append(entry)
    sites, uneven = [], {}
    for station, group in sorted(groups.items()):
        site = group[0]
        if len(group) > 1:
            names = [(m.name, m.rows) for m in group if m.name]
            places = [((m.lat, m.lon), m.rows) for m in group if m.is_placed]
            heights = [(m.elevation, m.rows) for m in group if not math.isnan(m.elevation)]
            lat, lon = _commonest(places) if places else (site.lat, site.lon)
            elevation = _commonest(heights) if heights else math.nan
            name = _commonest(names) if names else ""
            site = replace(site, name=name, lat=lat, lon=lon, elevation=elevation)
            if any(abs(height - elevation) > SAME_HEIGHT_METRES for height, _ in heights):
                uneven[station] = f"{station} ({elevation:g} m)"
        sites.append(site)
    if uneven:
        before = "Rows disagree on the elevation; the commonest is used: "
        findings.append(Finding.listing("elevations-differ", before, uneven))
    return sites


def _with_listed(
    sites: list[SiteEntry], listed: list[SiteEntry], findings: list[Finding]
) -> list[SiteEntry]:
    """Look each station up by id, then by id as a spreadsheet may have changed it, then by name."""
    by_id = {entry.station: entry for entry in listed}
    loosely = defaultdict(set)
    for entry in listed:
        for key in filter(None, (loose_id(entry.station), loose_id(entry.name))):
            loosely[key].add(entry.station)
    ids = {site.station for site in sites}
    result, moved, is_used = [], {}, False
    for site in sites:
        texts = [site.station, site.name]
        if site.named_by == "id" and site.is_placed:
            texts = [site.station]  # a namesake must not move a station that is fully described
        # An entry that is exactly another station's is not this one's.
        candidates = [loosely.get(loose_id(text), set()) - ids for text in texts]
        near_miss = next((by_id[min(found)] for found in candidates if len(found) == 1), None)
        if site.named_by == "file" and len(sites) == len(listed) == 1:
            near_miss = listed[0]
        found = by_id.get(site.station, near_miss)
        if found and not site.is_near(found):
            moved[site.station] = site.station
        result.append(_overlaid(site, found) if found else site)
        is_used = is_used or found is not None
    if not is_used:
        message = (
            f"The table of sites was not used: it lists {some_of(by_id, 3)}, but the records are "
            f"of {some_of(sorted(ids), 3)}."
        )
        findings.append(Finding("unused-sites", message))
    if moved:
        before = "The table of sites overrules the records' own position for "
        findings.append(Finding.listing("position-replaced", before, moved))
    return result


def loose_id(text: str) -> str:
    """An id or name without what typing or a spreadsheet may change."""
    return squashed(text).lstrip("0")


def _overlaid(site: SiteEntry, listed: SiteEntry) -> SiteEntry:
    place = listed if listed.is_placed else site
    high = site if math.isnan(listed.elevation) else listed
    return replace(
        site,
        name=site.name or listed.name,
        lat=place.lat,
        lon=place.lon,
        elevation=high.elevation,
        where=high.where,
    )


def _with_options(
    sites: list[SiteEntry], options: ReadOptions, findings: list[Finding]
) -> list[SiteEntry]:
    """An option is for the only station, or the only one that lacks the value."""
    sites = list(sites)
    for field in ("lat", "lon", "elevation"):
        if (value := getattr(options, field)) is None:
            continue
        lacking = [at for at, site in enumerate(sites) if math.isnan(getattr(site, field))]
        if len(lacking) != 1 and len(sites) > 1:
            concerned = [sites[at] for at in lacking] or sites
            raise InputError(
                f"{option(field)} is for one station, but there are {len(concerned):,}: "
                f"{some_of(site.station for site in concerned)}. Give a table of their "
                f"positions with {option('sites')}."
            )
        at = lacking[0] if lacking else 0
        value = value - 360 if field == "lon" and value > 180 else value
        stated = getattr(sites[at], field)
        if abs(stated - value) > (1 if field == "elevation" else 0.01):
            message = f"{option(field, value)} overrules the {stated:g} in {sites[at].where}."
            findings.append(Finding("position-replaced", message))
        sites[at] = replace(sites[at], **{field: value})
    return sites
