"""Positions and elevations that look wrong. These only warn: the user's values are kept."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from etmap.errors import Finding, some_of
from etmap.records.rows import DAILY, Rows
from etmap.records.wording import counted, station_label

# Ground elevation in m at longitudes and latitudes, and exactly 0 at sea.
Terrain = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]

FAR_FROM_TERRAIN = 400.0  # m beyond anything within about 10 km
_AROUND = np.array([(east, north) for east in (-0.1, 0, 0.1) for north in (-0.1, 0, 0.1)])
_FOOT = 0.3048


def contrary_seasons(rows: Rows) -> tuple[NDArray[np.bool_], list[Finding]]:
    """The stations whose summer falls in their hemisphere's winter."""
    lat = rows.sites["lat"].to_numpy()
    contrasts = [_july_less_january(rows, name) for name in ("tmax", "tmin") if name in rows]
    contrast = pd.DataFrame(contrasts, columns=range(len(lat)), dtype=float).mean().to_numpy()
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
    placed = sites.dropna(subset=["lat", "lon"])
    source = np.where(sites["elevation"].notna(), "given", "unknown")
    sites = sites.assign(elevation_source=source)
    findings = _minutes_as_decimals(placed)
    if terrain is None or placed.empty:
        return sites, findings
    placed = placed.assign(ground=terrain(placed["lon"].to_numpy(), placed["lat"].to_numpy()))
    lacking = placed[placed["elevation"].isna()]
    if not lacking.empty:
        sites.loc[lacking.index, "elevation"] = lacking["ground"].round()
        sites.loc[lacking.index, "elevation_source"] = "dem"
        names = some_of(map("{} {:.0f} m".format, _labels(lacking), lacking["ground"]))
        message = (
            f"Took the elevation of {counted(len(lacking), 'station')} from the elevation model, "
            f"which can be far off in mountains: {names}."
        )
        findings.append(Finding("elevation-from-dem", message))
    return sites, findings + _against_terrain(placed, terrain)


def _labels(sites: pd.DataFrame) -> list[str]:
    return [station_label(station, name) for station, name in sites["name"].items()]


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


def _against_terrain(placed: pd.DataFrame, terrain: Terrain) -> list[Finding]:
    off = (placed["elevation"] - placed["ground"]).abs() > FAR_FROM_TERRAIN
    suspects = placed[off | (placed["ground"] == 0) | _is_mirrored(placed)]
    if suspects.empty:
        return []
    lon, lat, elevation = (suspects[name].to_numpy() for name in ("lon", "lat", "elevation"))
    around = terrain(lon[:, None] + _AROUND[:, 0], np.clip(lat[:, None] + _AROUND[:, 1], -90, 90))
    at_sea = (around == 0).all(axis=1)
    # The model smooths deep valleys and peaks away, so rugged ground widens the margin.
    margin = FAR_FROM_TERRAIN + 0.75 * np.ptp(around, axis=1)
    low, high = around.min(axis=1) - margin, around.max(axis=1) + margin
    far = (elevation < low) | (elevation > high)
    in_feet = far & (elevation * _FOOT > low) & (elevation * _FOOT < high) & ~at_sea
    mirrored = _is_mirrored(placed)[suspects.index].to_numpy()
    guesses = _better_positions(lon, lat, elevation, terrain)
    # An island may be too small for the elevation model, so the sea alone proves nothing.
    misplaced = mirrored | (at_sea & ((guesses != "") | (elevation > 300)))
    findings, labels = [], _labels(suspects)
    if misplaced.any():
        names = some_of(
            f"{labels[at]} at latitude {lat[at]:g}, longitude {lon[at]:g}"
            + (" in the sea" if at_sea[at] else " far from the others")
            + (f" (on land with {guesses[at]})" if guesses[at] and at_sea[at] else "")
            for at in np.flatnonzero(misplaced)
        )
        message = f"The position looks wrong: {names}. South and west are negative."
        findings.append(Finding("position", message))
    if (far := far & ~misplaced).any():
        names = some_of(
            f"{labels[at]} {elevation[at]:g} m against {suspects['ground'].iloc[at]:.0f} m"
            for at in np.flatnonzero(far)
        )
        question = (
            "Is it in feet (--unit elevation=ft)?"
            if in_feet[far].all()
            else "Check it, and the position's signs."
        )
        message = f"The elevation is far from the elevation model's: {names}. {question}"
        findings.append(Finding("elevation", message))
    return findings


def _better_positions(
    lon: NDArray[Any], lat: NDArray[Any], elevation: NDArray[Any], terrain: Terrain
) -> NDArray[np.str_]:
    """The slip, if any, whose undoing puts a station on land at its own elevation."""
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


def _is_mirrored(placed: pd.DataFrame) -> pd.Series:
    """The few stations of a compact network that would lie among the rest with another sign."""
    mirrored = pd.Series(False, index=placed.index)
    for axis in ("lat", "lon") if len(placed) >= 4 else ():
        values = placed[axis]
        usual = values[np.sign(values) == np.sign(values.median())]
        if len(usual) >= 0.75 * len(values) and usual.abs().min() > 5 and np.ptp(usual) < 25:
            mirrored |= (-values).between(usual.min() - 2, usual.max() + 2) & (values.abs() < 170)
    return mirrored


def _minutes_as_decimals(placed: pd.DataFrame) -> list[Finding]:
    """30°45' typed as 30.45 gives itself away only in a network: no fraction passes .59."""
    fractions = np.unique((placed[["lat", "lon"]].abs().to_numpy() % 1).round(4))
    is_spread = min(np.ptp(placed["lat"]), np.ptp(placed["lon"])) > 2 if len(placed) else False
    if len(fractions) < 18 or not is_spread or fractions.max() >= 0.6:
        return []
    message = (
        "No coordinate has a fraction above .59. If 30.45 stands for 30°45', write it that way, "
        "or as 30.75."
    )
    return [Finding("position", message)]
