"""Which stations a comparison trains on, and which it tests on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from etmap.errors import Finding, InputError, SettingsError, did_you_mean, some_of
from etmap.estimate.model.examples import FOLDS, Examples, folds_of
from etmap.estimate.weather import Indices, Mask
from etmap.messages import counted
from etmap.records.stationset import StationSet
from etmap.spatial.sphere import EARTH_RADIUS_KM

SAME_PLACE_KM = 5.0  # a site often appears twice, under two ids and with rounded positions
FEWEST_PLACES = 3
_CELL_DEGREES = (1.0, 0.1, 0.01)


@dataclass(frozen=True)
class Split:
    """Masks over the stations of `Examples`. Only observed stations are ever tested."""

    train: Mask
    test: Mask


@dataclass(frozen=True)
class Plan:
    """The splits, and a phrase that says how they were made."""

    splits: tuple[Split, ...]
    description: str
    fixed: bool = False
    findings: tuple[Finding, ...] = ()


def cross_validation(examples: Examples, *, seed: int) -> Plan:
    """Hold out every observed station once, by the widest grid cells that fill the folds."""
    grids = {size: _joined(examples.places(size), _twins(examples)) for size in _CELL_DEGREES}
    degrees = max(grids, key=lambda size: min(int(grids[size].max()) + 1, FOLDS))
    places = grids[degrees]
    count = int(places.max()) + 1
    if count < FEWEST_PLACES:
        raise InputError(
            f"A comparison needs stations with a known ET0 at {FEWEST_PLACES} places or more, "
            f"over {SAME_PLACE_KM:g} km apart, so that each can be held out; these are at "
            f"{counted(count, 'place')}. Add stations."
        )
    folds = folds_of(places, seed)
    splits = tuple(
        Split(train=folds != fold, test=(folds == fold) & examples.observed)
        for fold in np.unique(folds[examples.observed])
    )
    return Plan(splits, f"held out by {degrees:g}° cells in {counted(len(splits), 'fold')}")


def fixed_split(examples: Examples, stations: StationSet, names: Sequence[str]) -> Plan:
    """Test on the stations with these ids or names, and train on those at other places."""
    chosen = _matching(stations.sites, names)
    if unfit := sorted(chosen.difference(examples.ids[examples.observed])):
        raise InputError(
            f"Cannot test on {some_of(map(stations.label, unfit))}: a test station needs Tmax, "
            "Tmin and an observed ET0 to score against. Remove it from --test-stations."
        )
    test = np.isin(examples.ids, list(chosen))
    pairs, near = _twins(examples), test.copy()
    near[pairs[test[pairs].any(axis=1)]] = True
    if (left := int((~near).sum())) < FEWEST_PLACES - 1:
        raise InputError(
            f"--test-stations leaves {counted(left, 'station')} to train on, and it takes "
            f"{FEWEST_PLACES - 1} or more. Name fewer, or add stations."
        )
    findings = []
    if len(twins := examples.ids[near & ~test]):
        message = (
            f"Left {counted(len(twins), 'station')} out of training for being within "
            f"{SAME_PLACE_KM:g} km of a test station: {some_of(map(stations.label, twins))}."
        )
        findings.append(Finding("beside-test-station", message))
    description = f"held out from training on {left:,} others"
    return Plan((Split(train=~near, test=test),), description, True, tuple(findings))


def _twins(examples: Examples) -> Indices:
    """Pairs of stations that stand at one place."""
    tree = KDTree(examples.climate.xyz)
    return np.asarray(tree.query_pairs(SAME_PLACE_KM / EARTH_RADIUS_KM, output_type="ndarray"))


def _joined(cells: Indices, twins: Indices) -> Indices:
    """The cells, with any two that share a pair of twins made one."""
    size = int(cells.max()) + 1
    links = coo_array((np.ones(len(twins)), tuple(cells[twins].T)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][cells], dtype=np.intp)


def _matching(sites: pd.DataFrame, entries: Sequence[str]) -> set[str]:
    """The ids that the entries name. An entry is a list with commas, unless it is itself a name."""
    known: dict[str, set[str]] = {}
    for station, name in sites["name"].items():
        known.setdefault(name.casefold(), set()).add(station)
        known.setdefault(station.casefold(), set()).add(station)
    chosen: set[str] = set()
    for entry in entries:
        parts = [entry] if entry.strip().casefold() in known else entry.split(",")
        for word in filter(None, map(str.strip, parts)):
            if word.casefold() not in known:
                hint = did_you_mean(word, [*sites.index, *sites["name"]])
                raise SettingsError(f"--test-stations: no station is called '{word}'.{hint}")
            chosen |= {word} if word in sites.index else known[word.casefold()]
    if not chosen:
        raise SettingsError("--test-stations names no station. Give ids or names, with commas.")
    return chosen
