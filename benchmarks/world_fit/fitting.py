"""Fitting the world climate: first to a gridded climatology, then to what stations add to it.

`benchmarks/rebuild.py` runs this. The terms were chosen by marginal likelihood, and then pruned by
leaving out whole countries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy import inf
from numpy.typing import NDArray
from scipy import ndimage

from etmap.arrays import Array
from etmap.climate.world import sheltered
from etmap.climate.world.lattice import NodeGrid
from etmap.climate.world.splines import FIELDS, Splines
from world_fit.points import Points, surroundings
from world_fit.process import Process, Term


def _terms(**covariates: dict[float, float]) -> list[Term]:
    """From each covariate's standard deviations by reach."""
    return [Term(name, *pair) for name, pairs in covariates.items() for pair in pairs.items()]


_GRID = _terms(
    **{f"zone{power}": {inf: 150.0} for power in (1, 2, 3, 4)},
    level={inf: 150, 1000: 22, 120: 5},
    height={inf: 50, 1000: 7, 120: 1.25},
    rise={inf: 10},
    coast={inf: 10, 1000: 7.5, 120: 2},
    sea={inf: 10, 1000: 15},
    relief={inf: 5, 1000: 1.5},
)
# Each weather service exposes its anemometers in its own way, so wind says little far away.
_WIND = _terms(record={3: 0.75}, level={150: 0.6, 30: 0.5}, rise={1000: 1.1}, coast={1000: 0.55})
_WEATHER = _terms(
    record={3: 0.75},
    level={inf: 0.5, 1000: 0.6, 150: 0.6, 30: 0.5},
    height={1000: 0.3},
    rise={inf: 1, 1000: 0.7},
    coast={inf: 1, 1000: 0.6, 150: 0.4},
    relief={1000: 0.35},
)
_WARMTH = _WEATHER + _terms(past={inf: 2, 1000: 0.8}, level={inf: 2})
_SHELTER = _terms(level={150: 0.35, 30: 0.9})
_STATION_TERMS = {
    ("tmean",): _WARMTH,
    ("range", "humidity", "radiation", "rain"): _WEATHER,
    ("wind",): _WIND,
}
_WIND_FIELD, _SHELTER_FIELD = FIELDS.index("wind"), FIELDS.index("shelter")


def fit_grid(points: Points, values: Array) -> Splines:
    """Splines through a climatology's values by point, field (but for shelter) and month."""
    coasts = replace(Splines.zeros(), coast=NodeGrid(surroundings().nodes[..., :1]))
    process = Process(_GRID, points, values.reshape(len(values), -1))
    return _plus(coasts, process, FIELDS[:_SHELTER_FIELD])


def fit_stations(
    grid: Splines,
    points: Points,
    values: Array,
    *,
    farm: NDArray[np.bool_],
    near: Points | None = None,
) -> Splines:
    """The splines, drawn towards stations' values. NaN is not known.

    With `near`, the result holds only round those points, and takes far less time.
    """
    splines, farms = grid, points[farm]
    near = near and Points.at(lon=np.r_[near.lon, farms.lon], lat=np.r_[near.lat, farms.lat])
    for names, process in _processes(grid, points, values, farm):
        splines = _plus(splines, process, names, near)
    if not farm.any():
        return splines
    shelter = _shelter(farms, values[farm], expected=_at(splines, farms))
    return _plus(splines, shelter, ["shelter"], near)


def left_out(
    grid: Splines,
    points: Points,
    values: Array,
    *,
    farm: NDArray[np.bool_],
    groupings: Sequence[NDArray[np.intp]],
) -> Array:
    """For each grouping, what `fit_stations` would give at a station without its group.

    The field `shelter` is left at 0.
    """
    results = np.stack([_at(grid, points)] * len(groupings))
    for names, process in _processes(grid, points, values, farm):
        chosen = [FIELDS.index(name) for name in names]
        results[:, :, chosen] += process.left_out(groupings).reshape(*results.shape[:2], -1, 12)
    return results


def _processes(
    grid: Splines, points: Points, values: Array, farm: NDArray[np.bool_]
) -> Iterator[tuple[Sequence[str], Process]]:
    departures = values - _at(grid, points)[:, :_SHELTER_FIELD]
    departures[farm, _WIND_FIELD] = np.nan
    for names, terms in _STATION_TERMS.items():
        chosen = departures[:, [FIELDS.index(name) for name in names]]
        yield names, Process(terms, points, chosen.reshape(len(values), -1))


def _shelter(farms: Points, values: Array, *, expected: Array) -> Process:
    usual = np.sqrt(sheltered(expected[:, _WIND_FIELD].T ** 2)).T
    return Process(_SHELTER, farms, values[:, _WIND_FIELD] - usual)


def _at(splines: Splines, points: Points) -> Array:
    return splines.at(lon=points.lon, lat=points.lat, elevation=points.height * 1000)


def _plus(
    splines: Splines,
    process: Process,
    names: Sequence[str],
    near: Points | None = None,
) -> Splines:
    """The splines plus a process whose outputs are the months of the named fields."""
    predict = process.predictor()
    added = replace(Splines.zeros(), coast=splines.coast)
    channels = np.concatenate([FIELDS.index(name) * 12 + np.arange(12) for name in names])
    detailed = _by_land(added.detail) if near is None else _round(added.detail, near)
    nodes = _nodes(added.detail, detailed)
    wanted = np.ones(added.broad.nodes.shape[:2], bool)
    if near is not None:
        wanted = _round(added.broad, nodes)
    broad = _nodes(added.broad, wanted)
    usual = predict(broad)
    lapse = predict(replace(broad, height=broad.height + 1)) - usual
    marine = predict(replace(broad, coast=broad.coast + 1)) - usual
    level = usual - lapse * broad.height[:, None] - marine * broad.coast[:, None]
    rows, columns = (index[:, None] for index in np.nonzero(wanted))
    for number, part in enumerate((level, lapse, marine)):
        added.broad.nodes[rows, columns, number * len(FIELDS) * 12 + channels] = part

    so_far = _at(added, nodes)
    rows, columns = (index[:, None] for index in np.nonzero(detailed))
    rest = predict(nodes) - so_far.reshape(len(rows), -1)[:, channels]
    added.detail.nodes[rows, columns, channels] = rest
    added.broad.nodes += splines.broad.nodes
    added.detail.nodes += splines.detail.nodes
    return added


def _nodes(lattice: NodeGrid, chosen: NDArray[np.bool_]) -> Points:
    lon, lat = lattice.positions()
    return Points.at(lon=lon[chosen], lat=lat[chosen])


def _round(lattice: NodeGrid, points: Points) -> NDArray[np.bool_]:
    """The nodes that some points lie between."""
    chosen = np.zeros(lattice.nodes.shape[:2], bool)
    chosen.flat[lattice.corners(lon=points.lon, lat=points.lat)[0]] = True
    return chosen


def _by_land(lattice: NodeGrid) -> NDArray[np.bool_]:
    """The nodes on or beside land, but for Antarctica, of which the data know nothing."""
    lon, lat = lattice.positions()
    coast = surroundings().at(lon=lon.ravel(), lat=lat.ravel())[:, 0].reshape(lon.shape)
    return np.asarray(ndimage.binary_dilation(coast < 0.999) & (lat > -60))
