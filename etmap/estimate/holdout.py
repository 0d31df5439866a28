"""Which stations a model is trained on, and which it is tested on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from etmap.arrays import Indices, Mask
from etmap.errors import Finding, InputError, SettingsError, did_you_mean, some_of
from etmap.estimate.model.examples import Examples
from etmap.messages import counted, option
from etmap.records.stationset import StationSet
from etmap.spatial.places import EARTH_RADIUS_KM, wrap_longitude

SAME_PLACE_KM = 5.0  # a site often appears twice, under two ids and with rounded positions
FOLDS = 5
FEWEST_PLACES = 3
_CELL_DEGREES = (1.0, 0.1, 0.01)


@dataclass(frozen=True)
class Split:
    """Masks over the stations of `Examples`. Only observed stations are ever tested."""

    train: Mask
    test: Mask


@dataclass(frozen=True)
class Holdout:
    """The splits, and a phrase that says how they were made."""

    splits: tuple[Split, ...]
    description: str
    fixed: bool = False
    findings: tuple[Finding, ...] = ()


def places_of(examples: Examples) -> tuple[Indices, float]:
    """Each station's place, from 0 up, and the size of the widest cells that fill the folds."""
    grids = {size: joined(examples, examples.cells(size)) for size in _CELL_DEGREES}
    degrees = max(grids, key=lambda size: min(int(grids[size].max()) + 1, FOLDS))
    return grids[degrees], degrees


def countries_of(examples: Examples) -> Indices:
    """For each station, the number from 0 up of the country that it is in, or nearest to."""
    import shapely

    from etmap.spatial.countries import countries

    land, owner = shapely.get_parts([c.outline for c in countries()], return_index=True)
    points = shapely.points(wrap_longitude(examples.normals.lon), examples.normals.lat)
    return np.asarray(
        np.unique(owner[shapely.STRtree(land).nearest(points)], return_inverse=True)[1]
    )


def joined(examples: Examples, groups: Indices) -> Indices:
    """The stations' groups, with any two that share a place made one."""
    size, twins = int(groups.max()) + 1, _twins(examples)
    links = coo_array((np.ones(len(twins)), tuple(groups[twins].T)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups], dtype=np.intp)


def folds_of(places: Indices, seed: int) -> Indices:
    """For each station, the fold in which it is held out, along with all others of its place."""
    order: Indices = np.random.default_rng(seed).permutation(int(places.max()) + 1)
    return order[places] % FOLDS


def cross_validation(examples: Examples, *, seed: int) -> Holdout:
    """Hold out every observed station once, with all the others of its place."""
    places, degrees = places_of(examples)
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
    return Holdout(splits, f"held out by {degrees:g}° cells in {counted(len(splits), 'fold')}")


def fixed_split(examples: Examples, stations: StationSet, names: Sequence[str]) -> Holdout:
    """Test on the stations with these ids or names, and train on those at other places."""
    chosen = _matching(stations.sites, names)
    unfit = sorted(chosen.difference(examples.ids[examples.observed]))
    if unfit:
        raise InputError(
            f"Cannot test on {some_of(map(stations.label, unfit))}: a test station needs Tmax, "
            f"Tmin and an observed ET0 to score against. Remove it from {option('test_stations')}."
        )
    test = np.isin(examples.ids, list(chosen))
    pairs, near = _twins(examples), test.copy()
    near[pairs[test[pairs].any(axis=1)]] = True
    left = int((~near).sum())
    if left < FEWEST_PLACES - 1:
        raise InputError(
            f"{option('test_stations')} leaves {counted(left, 'station')} to train on, and it "
            f"takes {FEWEST_PLACES - 1} or more. Name fewer, or add stations."
        )
    findings = []
    twins = examples.ids[near & ~test]
    if len(twins):
        message = (
            f"Left {counted(len(twins), 'station')} out of training for being within "
            f"{SAME_PLACE_KM:g} km of a test station: {some_of(map(stations.label, twins))}."
        )
        findings.append(Finding("beside-test-station", message))
    description = f"held out from training on {left:,} others"
    return Holdout((Split(train=~near, test=test),), description, True, tuple(findings))


def left_out(stations: StationSet, examples: Examples, code: str) -> list[Finding]:
    """A finding with this code that names the stations which gave no examples, if any."""
    unused = stations.sites.index.difference(examples.ids)
    if unused.empty:
        return []
    message = (
        f"Left out {counted(len(unused), 'station')} with no month of both temperatures and a "
        f"known ET0: {some_of(map(stations.label, unused))}."
    )
    return [Finding(code, message)]


def _twins(examples: Examples) -> Indices:
    """Pairs of stations that stand at one place."""
    tree = KDTree(examples.normals.xyz)
    return np.asarray(tree.query_pairs(SAME_PLACE_KM / EARTH_RADIUS_KM, output_type="ndarray"))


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
                raise SettingsError(
                    f"{option('test_stations')}: no station is called '{word}'.{hint}"
                )
            chosen |= {word} if word in sites.index else known[word.casefold()]
    if not chosen:
        raise SettingsError(
            f"{option('test_stations')} names no station. Give ids or names, with commas."
        )
    return chosen
