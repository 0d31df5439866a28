"""Positions and elevations that look wrong. These only warn: the user's values are kept."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, some_of
from etmap.messages import counted, station_label
from etmap.records.rows import DAILY, Rows
from etmap.variables import FOOT

# Ground elevation in m at longitudes and latitudes, and exactly 0 at sea.
Terrain = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]

FAR_FROM_TERRAIN = 400.0  # m beyond anything within about 10 km
_AROUND = np.array([(east, north) for east in (-0.1, 0, 0.1) for north in (-0.1, 0, 0.1)])


class _Sites(NamedTuple):
    label: NDArray[Any]
    lon: NDArray[Any]
    lat: NDArray[Any]
    elevation: NDArray[Any]

    def at(self, rows: NDArray[Any]) -> "_Sites":
        return _Sites(*(column[rows] for column in self))


def contrary_seasons(rows: Rows) -> tuple[NDArray[np.bool_], list[Finding]]:
    """The stations whose summer falls in their hemisphere's winter."""
    lat = rows.sites["lat"].to_numpy()
    contrasts = [_july_less_january(rows, name) for name in ("tmax", "tmin") if name in rows]
    known = np.isfinite(np.array(contrasts)).sum(axis=0)
    contrast = np.nansum(contrasts, axis=0) / np.maximum(known, 1)
    # A monsoon makes summer up to about 3 °C cooler than winter.
    contrary = contrast * np.sign(lat) < np.where(np.abs(lat) < 20, -4.5, -2.5)
    if not contrary.any():
        return contrary, []
    names = some_of(f"{rows.label(at)} at {lat[at]:g}" for at in np.flatnonzero(contrary))
    message = (
        f"The seasons are those of the other hemisphere: {names}. Is the latitude's sign wrong? "
        "South is negative."
    )
    return contrary, [Finding("season", message)]


def check_sites(sites: pd.DataFrame, terrain: Terrain | None) -> tuple[pd.DataFrame, list[Finding]]:
    """Fill missing elevations from the terrain, and compare the given ones with it."""
    lon, lat, elevation = (sites[name].to_numpy(copy=True) for name in ("lon", "lat", "elevation"))
    labels = np.array(list(map(station_label, sites.index, sites["name"])), dtype=object)
    source = np.where(np.isnan(elevation), "unknown", "given")
    own = np.flatnonzero(~np.isnan(lon + lat))
    placed = _Sites(labels[own], lon[own], lat[own], elevation[own])
    findings = _minutes_as_decimals(placed)
    if terrain is not None and own.size:
        ground = terrain(placed.lon, placed.lat)
        findings += _against_terrain(placed, ground, terrain)
        if (lacking := own[np.isnan(placed.elevation)]).size:
            elevation[lacking], source[lacking] = ground[np.isnan(placed.elevation)].round(), "dem"
            names = some_of(f"{labels[at]} {elevation[at]:.0f} m" for at in lacking)
            message = (
                f"Took the elevation of {counted(lacking.size, 'station')} from the elevation "
                f"model, which can be far off in mountains: {names}."
            )
            findings.append(Finding("elevation-from-dem", message))
    return sites.assign(elevation=elevation, elevation_source=source), findings


def _july_less_january(rows: Rows, name: str) -> NDArray[Any]:
    means = []
    for months in ((6, 7, 8), (12, 1, 2)):
        own = np.flatnonzero(np.isin(rows["month"], months) & (np.abs(rows[name]) < 130))
        station, size = rows["station"][own], len(rows.sites)
        days = np.bincount(station, np.where(rows["step"][own] == DAILY, 1, 30), size)
        count = np.maximum(np.bincount(station, minlength=size), 1)
        means.append(
            np.where(days >= 28, np.bincount(station, rows[name][own], size) / count, np.nan)
        )
    return np.asarray(means[0] - means[1])


def _against_terrain(sites: _Sites, ground: NDArray[Any], terrain: Terrain) -> list[Finding]:
    mirrored = _is_mirrored(sites)
    suspect = mirrored | (ground == 0) | (np.abs(sites.elevation - ground) > FAR_FROM_TERRAIN)
    if not suspect.any():
        return []
    sites, ground, mirrored = sites.at(suspect), ground[suspect], mirrored[suspect]
    east, north = sites.lon[:, None] + _AROUND[:, 0], sites.lat[:, None] + _AROUND[:, 1]
    around = terrain(east, np.clip(north, -90, 90))
    at_sea = (around == 0).all(axis=1)
    slips = np.full(len(ground), "", dtype=object)
    if at_sea.any():
        slips[at_sea] = _likely_slips(sites.at(at_sea), terrain)
    # An island may be too small for the elevation model, so the sea alone proves nothing.
    misplaced = mirrored | (at_sea & ((slips != "") | (sites.elevation > 300)))
    findings = []
    if misplaced.any():
        names = some_of(
            f"{sites.label[at]} at latitude {sites.lat[at]:g}, longitude {sites.lon[at]:g}"
            + (" in the sea" if at_sea[at] else " far from the others")
            + (f" (on land with {slips[at]})" if slips[at] else "")
            for at in np.flatnonzero(misplaced)
        )
        message = f"The position looks wrong: {names}. South and west are negative."
        findings.append(Finding("position", message))
    rest = ~misplaced
    return findings + _far_from_ground(sites.at(rest), ground[rest], around[rest])


def _far_from_ground(sites: _Sites, ground: NDArray[Any], around: NDArray[Any]) -> list[Finding]:
    # The model smooths deep valleys and peaks away, so rugged ground widens the margin.
    margin = FAR_FROM_TERRAIN + 0.75 * np.ptp(around, axis=1)
    low, high = around.min(axis=1) - margin, around.max(axis=1) + margin
    far = np.flatnonzero((sites.elevation < low) | (sites.elevation > high))
    if not far.size:
        return []
    names = some_of(
        f"{sites.label[at]} {sites.elevation[at]:g} m against {ground[at]:.0f} m" for at in far
    )
    in_feet = np.abs(sites.elevation * FOOT - ground) < 0.2 * ground + np.ptp(around, axis=1)
    remedy = "Check it, and the position's signs."
    remedy = "Is it in feet (--unit elevation=ft)?" if in_feet[far].all() else remedy
    message = f"The elevation is far from the elevation model's: {names}. {remedy}"
    return [Finding("elevation", message)]


def _likely_slips(sites: _Sites, terrain: Terrain) -> NDArray[np.str_]:
    """The slip, if any, whose undoing puts a station on land at its own elevation."""
    _, lon, lat, elevation = sites
    slips = {
        "the latitude's sign changed": (lon, -lat),
        "the longitude's sign changed": (-lon, lat),
        "both signs changed": (-lon, -lat),
        "lat and lon swapped": (lat, np.clip(lon, -90, 90)),
    }
    east, north = (np.array(axis) for axis in zip(*slips.values(), strict=True))
    ground = terrain(east, north)
    apart = np.nan_to_num(np.abs(ground - elevation))
    fits = (ground != 0) & ~(apart > 30 + 0.3 * np.abs(elevation))
    fits[-1] &= np.abs(lon) <= 90
    closest = np.array(list(slips))[np.argmin(np.where(fits, apart, np.inf), axis=0)]
    return np.where(fits.any(axis=0), closest, "")


def _is_mirrored(sites: _Sites) -> NDArray[np.bool_]:
    """The few stations of a compact network that would lie among the rest with another sign."""
    mirrored = np.zeros(len(sites.lat), dtype=bool)
    for values in (sites.lat, sites.lon) if len(mirrored) >= 4 else ():
        usual = values[np.sign(values) == np.sign(np.median(values))]
        if len(usual) >= 0.75 * len(values) and np.abs(usual).min() > 5 and np.ptp(usual) < 25:
            among = (-values > usual.min() - 2) & (-values < usual.max() + 2)
            mirrored |= among & (np.abs(values) < 170)  # or the network spans the date line
    return mirrored


def _minutes_as_decimals(sites: _Sites) -> list[Finding]:
    """30°45' typed as 30.45 gives itself away only in a network: no fraction passes .59."""
    fractions = np.unique((np.abs([sites.lat, sites.lon]) % 1).round(4))
    if (
        len(fractions) < 18
        or fractions.max() >= 0.6
        or min(np.ptp(sites.lat), np.ptp(sites.lon)) < 2
    ):
        return []
    message = (
        "No coordinate has a fraction above .59. If 30.45 stands for 30°45', write it that way, "
        "or as 30.75."
    )
    return [Finding("position", message)]
