"""Different towns under one pair of coordinates, of which at most one can be there."""

from itertools import combinations

import numpy as np
import pandas as pd

from etmap.arrays import Array, Indices, Mask, mean_known
from etmap.errors import Finding, InputError
from etmap.messages import option
from etmap.records.checks import named
from etmap.records.checks.climates import StationClimates, monthly_means
from etmap.records.checks.positions import Terrain
from etmap.records.rows import Rows
from etmap.tables.spelling import words
from etmap.weather.measures import TEMPERATURES

# The most by which two records of one place differ: in m, in °C, and in mm/day.
_SAME_PLACE = {"elevation": 100.0, "tmax": 1.5, "tmin": 2.0, "et0": 1.0}
_LARGEST_GROUP = 20  # more at one point were put there on purpose


def copied_positions(
    rows: Rows, climate: StationClimates, terrain: Terrain | None, *, strict: bool
) -> tuple[Mask, list[Finding]]:
    """The stations that have another town's position. One station twice is none of them."""
    sites = rows.sites
    copied, partner = np.zeros(len(sites), dtype=bool), {}
    point = (sites["lon"].to_numpy(float) + 1j * sites["lat"].to_numpy(float)).round(4)
    shared = np.flatnonzero(pd.Index(point).duplicated(keep=False) & ~np.isnan(point))
    if not shared.size:
        return copied, []
    means = _monthly_means(rows, shared)
    names = [name or station for station, name in sites["name"].iloc[shared].items()]
    usual = {name: climate.normals[name][:, shared] for name in TEMPERATURES}
    if terrain:
        usual["elevation"] = terrain(point[shared].real, point[shared].imag)[None]
    misfit = mean_known(_apart(means, usual), axis=0)
    for group in pd.Series(shared).groupby(pd.factorize(point[shared])[0]).indices.values():
        if len(group) > _LARGEST_GROUP:
            continue
        for one, other in combinations(group, 2):
            differ = (_apart(_of_station(means, one), _of_station(means, other)) > 1).any()
            if not (differ and _are_two_names(names[one], names[other])):
                continue
            for town, rival in ((one, other), (other, one)):
                clearly_fits = misfit[town] < min(0.6 * misfit[rival], 1.5)
                if not clearly_fits:
                    copied[shared[town]], partner[shared[town]] = True, names[rival]
    if not copied.any():
        return copied, []
    listed = named(sites, copied, lambda at: f" has those of {partner[at]}")
    after = f". Correct the position, or add {option('no_screening', True)} to average them."
    problem = "Different towns have the same coordinates, and "
    if strict:
        raise InputError(
            Finding.listing("", f"{problem}cannot both be there: ", listed, after).message
        )
    before = f"{problem}those that do not clearly fit the place are left out: "
    return copied, [Finding.listing("copied-position", before, listed, after)]


def _monthly_means(rows: Rows, stations: Indices) -> dict[str, Array]:
    """Some stations' means by calendar month, shaped (12, stations), and their elevations."""
    means = {"elevation": rows.sites["elevation"].to_numpy(float)[None, stations]}
    names = [name for name in _SAME_PLACE if name in rows]
    for name, of_all in monthly_means(rows, names).items():
        year = of_all[:, stations]
        # One figure for every month is assumed, and tells nothing of a place.
        means[name] = np.where(np.ptp(year, axis=0) == 0, np.nan, year)
    return means


def _of_station(means: dict[str, Array], station: int) -> dict[str, Array]:
    return {name: values[:, station] for name, values in means.items()}


def _apart(one: dict[str, Array], other: dict[str, Array]) -> Array:
    """For each thing that both have, the mean difference as a share of what one place allows."""
    shares = np.full((len(_SAME_PLACE), *one["elevation"].shape[1:]), np.nan)
    for row, (name, most) in enumerate(_SAME_PLACE.items()):
        if name in one and name in other:
            shares[row] = mean_known(np.abs(one[name] - other[name]), axis=0) / most
    return shares


def _are_two_names(one: str, other: str) -> bool:
    """Whether both are names, not codes, and neither is within the other as in `Raipur Mana`."""
    ours, theirs = _stems(one), _stems(other)
    return not (ours <= theirs or theirs <= ours)


def _stems(name: str) -> set[str]:
    """The first letters of each true word, which spellings of one name mostly share."""
    return {word[:4] for word in words(name) if word.isalpha() and len(word) > 2}
