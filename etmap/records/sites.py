"""Each station's name and position: from its own rows, a table of sites, or the options."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from etmap.errors import Finding, InputError, some_of
from etmap.messages import option
from etmap.records.identity import Mention, commonest
from etmap.settings.reading import ReadOptions
from etmap.tables.spelling import squashed
from etmap.variables import STATION_COLUMNS

SAME_HEIGHT_METRES = 50


def as_lone_station(mentions: list[Mention], options: ReadOptions) -> list[Mention]:
    """Under `--lat`, files that name no station and no place are parts of one station's record."""
    nameless = [m.station for m in mentions if m.named_by == "file" and not m.is_placed]
    if options.lat is None or not nameless:
        return mentions
    first = min(nameless)
    return [
        replace(m, station=first) if m.named_by == "file" and not m.is_placed else m
        for m in mentions
    ]


def site_table(
    mentions: Sequence[Mention], listed: Sequence[Mention], options: ReadOptions
) -> tuple[pd.DataFrame, list[Finding]]:
    """A row for each station, in the order of their ids. What is not known is NaN."""
    findings: list[Finding] = []
    sites = _merged(mentions, findings)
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


def _merged(mentions: Sequence[Mention], findings: list[Finding]) -> list[Mention]:
    groups = defaultdict(list)
    for mention in mentions:
        groups[mention.station].append(mention)
    sites, uneven = [], {}
    for station, group in sorted(groups.items()):
        site = group[0]
        if len(group) > 1:
            names = [(m.name, m.rows) for m in group if m.name]
            places = [((m.lat, m.lon), m.rows) for m in group if m.is_placed]
            heights = [(m.elevation, m.rows) for m in group if not math.isnan(m.elevation)]
            lat, lon = commonest(places) if places else (site.lat, site.lon)
            elevation = commonest(heights) if heights else math.nan
            name = commonest(names) if names else ""
            site = replace(site, name=name, lat=lat, lon=lon, elevation=elevation)
            if any(abs(height - elevation) > SAME_HEIGHT_METRES for height, _ in heights):
                uneven[station] = f"{station} ({elevation:g} m)"
        sites.append(site)
    if uneven:
        before = "Rows disagree on the elevation; the commonest is used: "
        findings.append(Finding.listing("elevations-differ", before, uneven))
    return sites


def _with_listed(
    sites: list[Mention], listed: list[Mention], findings: list[Finding]
) -> list[Mention]:
    """Look each station up by id, then by id as a spreadsheet may have changed it, then by name."""
    by_id = {entry.station: entry for entry in listed}
    loosely = defaultdict(set)
    for entry in listed:
        for key in filter(None, (loose_id(entry.station), loose_id(entry.name))):
            loosely[key].add(entry.station)
    ids = {site.station for site in sites}
    result, moved = [], {}
    for site in sites:
        # An entry that is exactly another station's is not this one's.
        options = [loosely.get(loose_id(text), set()) - ids for text in (site.station, site.name)]
        if site.named_by == "id" and site.is_placed:
            del options[1]
        near_miss = next((by_id[min(found)] for found in options if len(found) == 1), None)
        if site.named_by == "file" and len(sites) == len(listed) == 1:
            near_miss = listed[0]
        found = by_id.get(site.station, near_miss)
        if found and not site.is_near(found):
            moved[site.station] = site.station
        result.append(_overlaid(site, found) if found else site)
    if moved:
        before = "The table of sites overrules the records' own position for "
        findings.append(Finding.listing("position-replaced", before, moved))
    return result


def loose_id(text: str) -> str:
    """An id or name without what typing or a spreadsheet may change."""
    return squashed(text).lstrip("0")


def _overlaid(site: Mention, listed: Mention) -> Mention:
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
    sites: list[Mention], options: ReadOptions, findings: list[Finding]
) -> list[Mention]:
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
        own = getattr(sites[at], field)
        if abs(own - value) > (1 if field == "elevation" else 0.01):
            message = f"{option(field, value)} overrules the {own:g} in {sites[at].where}."
            findings.append(Finding("position-replaced", message))
        sites[at] = replace(sites[at], **{field: value})
    return sites
