"""Positions and elevations that look wrong. The user's values are never changed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.arrays import Array, Mask
from etmap.errors import Finding, Question
from etmap.messages import option
from etmap.records.checks import named
from etmap.records.rows import DAILY, Rows
from etmap.settings.reading import ReadOptions
from etmap.spatial.neighbours import nearest
from etmap.spatial.places import unit_vectors
from etmap.variables import FOOT

# Ground elevation in m at longitudes and latitudes, and exactly 0 at sea.
Terrain = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]

FAR_FROM_TERRAIN = 400.0  # m beyond anything within about 10 km
NEAR_KM = 300.0  # within which an island belongs with the stations ashore
_DOUBTS = ("position", "elevation")
_AROUND = np.array([(east, north) for east in (-0.1, 0, 0.1) for north in (-0.1, 0, 0.1)])


def contrary_seasons(rows: Rows) -> tuple[Mask, list[Finding]]:
    """The stations whose summer falls in their hemisphere's winter."""
    lat = rows.sites["lat"].to_numpy()
    contrasts = [_july_less_january(rows, name) for name in ("tmax", "tmin") if name in rows]
    known = np.isfinite(np.array(contrasts)).sum(axis=0)
    contrast = np.nansum(contrasts, axis=0) / np.maximum(known, 1)
    # A monsoon makes summer up to about 3 °C cooler than winter.
    contrary = contrast * np.sign(lat) < np.where(np.abs(lat) < 20, -4.5, -2.5)
    if not contrary.any():
        return contrary, []
    listed = named(rows.sites, contrary, lambda at: f" at {lat[at]:g}")
    before = "The seasons are those of the other hemisphere: "
    after = ". Is the latitude's sign wrong? South is negative."
    return contrary, [Finding.listing("season", before, listed, after, level="serious")]


def check_sites(
    sites: pd.DataFrame, terrain: Terrain | None
) -> tuple[pd.DataFrame, Mask, list[Finding]]:
    """The sites with missing elevations filled from the terrain, and those that seem misplaced."""
    lon, lat, elevation = _coordinates(sites)
    placed, lacking = ~np.isnan(lon + lat), np.isnan(elevation)
    source = np.where(lacking, "unknown", "given")
    findings = []
    if terrain is not None and placed.any():
        ground = np.full(len(sites), np.nan)
        ground[placed] = terrain(lon[placed], lat[placed])
        findings += _against_terrain(sites[placed], ground[placed], terrain)
        filled = lacking & placed
        if filled.any():
            elevation = np.where(filled, ground.round(), elevation)
            source[filled] = "dem"
            listed = named(sites, filled, lambda at: f" {elevation[at]:.0f} m")
            before = "The elevation model, which can be far off in mountains, gave the height of "
            findings.append(Finding.listing("elevation-from-dem", before, listed, "."))
    misplaced = np.zeros(len(sites), dtype=bool)
    for finding in findings:
        if finding.code in _DOUBTS and finding.parts:
            misplaced |= sites.index.isin(list(finding.parts.stations))
    return sites.assign(elevation=elevation, elevation_source=source), misplaced, findings


def _coordinates(sites: pd.DataFrame) -> list[NDArray[Any]]:
    return [sites[name].to_numpy() for name in ("lon", "lat", "elevation")]


def _july_less_january(rows: Rows, name: str) -> NDArray[Any]:
    means = []
    for months in ((6, 7, 8), (12, 1, 2)):
        at = np.flatnonzero(np.isin(rows["month"], months) & (np.abs(rows[name]) < 130))
        station, size = rows["station"][at], len(rows.sites)
        days = np.bincount(station, np.where(rows["step"][at] == DAILY, 1, 30), size)
        count = np.maximum(np.bincount(station, minlength=size), 1)
        means.append(
            np.where(days >= 28, np.bincount(station, rows[name][at], size) / count, np.nan)
        )
    return np.asarray(means[0] - means[1])


def _against_terrain(sites: pd.DataFrame, ground: NDArray[Any], terrain: Terrain) -> list[Finding]:
    lon, lat, elevation = _coordinates(sites)
    mirrored = _is_mirrored(lat) | _is_mirrored(lon)
    suspect = mirrored | (ground == 0) | (np.abs(elevation - ground) > FAR_FROM_TERRAIN)
    if not suspect.any():
        return []
    ashore = unit_vectors(lon=lon, lat=lat)[~suspect]
    sites, ground, mirrored = sites[suspect], ground[suspect], mirrored[suspect]
    lon, lat, elevation = _coordinates(sites)
    east, north = lon[:, None] + _AROUND[:, 0], lat[:, None] + _AROUND[:, 1]
    around = terrain(east, north.clip(-90, 90))
    at_sea = (around == 0).all(axis=1)
    # Flat coasts and polders are at sea level too, so for low stations land may be further off.
    low = at_sea & (elevation < 30)
    if low.any():
        east, north = lon[low, None] + 4 * _AROUND[:, 0], lat[low, None] + 4 * _AROUND[:, 1]
        at_sea[low] = (terrain(east, north.clip(-90, 90)) == 0).all(axis=1)
    slips = np.full(len(ground), "", dtype=object)
    if at_sea.any():
        slips[at_sea] = _likely_slips(sites[at_sea], terrain, ashore)

    def position(at: int) -> str:
        where = "in the sea" if at_sea[at] else "far from the others"
        mended = f" (on land with {slips[at]})" if slips[at] else ""
        return f" at latitude {lat[at]:g}, longitude {lon[at]:g} {where}{mended}"

    # An island may be too small for the elevation model, so the sea alone proves nothing.
    misplaced = mirrored | (at_sea & ((slips != "") | (elevation > 300)))
    findings = _far_from_ground(sites[~misplaced], ground[~misplaced], around[~misplaced])
    if misplaced.any():
        before, after = "The position looks wrong: ", ". South and west are negative."
        listed = named(sites, misplaced, position)
        findings.insert(0, Finding.listing("position", before, listed, after, level="serious"))
    return findings


def _far_from_ground(
    sites: pd.DataFrame, ground: NDArray[Any], around: NDArray[Any]
) -> list[Finding]:
    elevation, relief = sites["elevation"].to_numpy(), np.ptp(around, axis=1)
    # The model smooths deep valleys and peaks away, so rugged ground widens the margin.
    margin = FAR_FROM_TERRAIN + 0.75 * relief
    far = (elevation < around.min(axis=1) - margin) | (elevation > around.max(axis=1) + margin)
    if not far.any():
        return []
    listed = named(sites, far, lambda at: f" {elevation[at]:g} m against {ground[at]:.0f} m")
    after = ". Check it, and the position's signs."
    if (np.abs(elevation * FOOT - ground) < 0.2 * ground + relief)[far].all():
        after = f". Is it in feet ({option('unit', {'elevation': 'ft'})})?"
    before = "The elevation is far from the elevation model's: "
    return [Finding.listing("elevation", before, listed, after)]


def _likely_slips(sites: pd.DataFrame, terrain: Terrain, ashore: Array) -> NDArray[np.str_]:
    """The slip, if any, whose undoing puts a station on land at its own elevation.

    `ashore` holds the unit vectors of the stations that are not in doubt.
    """
    lon, lat, elevation = _coordinates(sites)
    slips = {
        "the latitude's sign changed": (lon, -lat),
        "the longitude's sign changed": (-lon, lat),
        "both signs changed": (-lon, -lat),
        "lat and lon swapped": (lat, np.clip(lon, -90, 90)),
    }
    east, north = np.array(list(slips.values())).transpose(1, 0, 2)  # each by slip and station
    ground = terrain(east, north)
    apart = np.nan_to_num(np.abs(ground - elevation))
    fits = (ground != 0) & ~(apart > 30 + 0.3 * np.abs(elevation))
    fits[-1] &= np.abs(lon) <= 90  # only such a longitude can have been a latitude
    if len(ashore):  # an island near other stations does not belong in another part of the world
        is_offshore = nearest(unit_vectors(lon=lon, lat=lat), ashore, 1)[1][:, 0] < NEAR_KM
        fits &= ~is_offshore | (np.hypot(east - lon, north - lat) < 15)
    closest = np.array(list(slips))[np.argmin(np.where(fits, apart, np.inf), axis=0)]
    return np.where(fits.any(axis=0), closest, "")


def _is_mirrored(degrees: NDArray[Any]) -> Mask:
    """The few stations of a compact network that would lie among the rest with another sign."""
    usual = degrees[np.sign(degrees) == np.sign(np.median(degrees))]
    most_agree = len(usual) >= max(3, 0.75 * len(degrees))
    is_compact = most_agree and np.abs(usual).min() > 5 and np.ptp(usual) < 25
    if not is_compact:
        return np.zeros(len(degrees), dtype=bool)
    among = (-degrees > usual.min() - 2) & (-degrees < usual.max() + 2)
    return np.asarray(among & (np.abs(degrees) < 170))  # or the network spans the date line


def minutes_as_decimals(sites: pd.DataFrame, options: ReadOptions, *, stop: bool) -> list[Finding]:
    """30°45' typed as 30.45 gives itself away only in a network: no fraction passes .59."""
    lon, lat, _ = _coordinates(sites)
    axes = np.abs([lat, lon])[:, ~np.isnan(lat + lon)]
    # Only coordinates on both sides of a whole degree have had the chance to pass .59.
    degrees = np.unique(np.round([axis for axis in axes if len(np.unique(axis // 1)) > 1], 4))
    fractions = (degrees % 1).round(4)
    is_answered = any(key.lower().startswith(("lat", "lon")) for key in options.unit)
    if is_answered or len(degrees) < 14 or len(set(fractions)) < 10 or fractions.max() >= 0.6:
        return []
    message = (
        f"Are the coordinates degrees and minutes? None of their {axes.size} fractions reaches "
        ".60, and read as decimal degrees a station could be 60 km out of place. If 30.45 stands "
        f"for 30°45', add {option('unit', {'lat': 'dd.mm', 'lon': 'dd.mm'})}; if not, "
        f"{option('unit', {'lat': 'decimal'})}."
    )
    if stop and len(degrees) >= 20:  # by chance, one network in 27,000
        raise Question(message, answers=[{"unit": {"lat": "dd.mm", "lon": "dd.mm"}}])
    return [Finding("position", message, "serious")]
