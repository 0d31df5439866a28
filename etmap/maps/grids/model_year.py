"""The model's mean year at very many cells, from its answers at a few of them.

Among neighbouring cells the model is nearly linear in its features and its trees' answers. So a
sample is estimated in full, part of it fits a plane for each month, and the rest tests the planes.
Cells that fail the test are split by height and tried again, down to estimating each one in full.
"""

import numpy as np

from etmap.arrays import Array, Indices
from etmap.estimate import drivers
from etmap.estimate.model.boosted import Boosted
from etmap.estimate.model.features import Features
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.normals import Normals
from etmap.maps.grids.tiles import Fields
from etmap.settings.estimating import MethodSettings
from etmap.spatial.places import Places

# The rows of a mean year's estimates: the drivers, ET0 to add, and half-width over (ET0 + 1).
DRIVERS, EXTRA, DOUBT = slice(0, 3), 3, 4
_SAMPLE = 480
_MOST_IN_FULL = 4096
_MOST_AT_ONCE = 16_384  # bounds the features' memory, and keeps the cells near one another
_TOLERANCE = 0.01  # of ET0 or of 1 mm/day, in every tested month


def model_year(settings: MethodSettings, places: Places, means: Fields) -> Array:
    """Estimates by row, month and place, from `tmax`, `tmin` and any other monthly means."""
    year = np.full((DOUBT + 1, 12, len(places)), np.nan, np.float32)
    if not means:
        return year
    # Cells that lack different things are estimated by different routes.
    gaps = np.concatenate([np.isnan(values) for values in means.values()])
    patterns = (np.arange(1.0, len(gaps) + 1) ** 0.5).astype(np.float32) @ gaps
    usable = ~np.isnan(means["tmax"] + means["tmin"]).all(axis=0)
    kinds, counts = np.unique(patterns[usable], return_counts=True)
    common = kinds[counts > _MOST_IN_FULL]
    for kind in common:
        alike = np.flatnonzero(usable & (patterns == kind))
        for cells in np.array_split(alike, -(-len(alike) // _MOST_AT_ONCE)):
            normals = _normals(places, means, cells)
            year[:, :, cells] = _quickly(settings, normals, _terms(settings, normals))
    rest = np.flatnonzero(usable & ~np.isin(patterns, common))
    for start in range(0, len(rest), _MOST_IN_FULL):
        cells = rest[start : start + _MOST_IN_FULL]
        year[:, :, cells] = _in_full(settings, _normals(places, means, cells))
    return year


def _quickly(settings: MethodSettings, normals: Normals, terms: Array) -> Array:
    if len(normals) <= _MOST_IN_FULL:
        return _in_full(settings, normals)
    if (year := _by_planes(settings, normals, terms)) is None:
        year = np.empty((DOUBT + 1, 12, len(normals)), np.float32)
        for half in np.array_split(np.argsort(normals.elevation, kind="stable"), 2):
            year[:, :, half] = _quickly(settings, normals[half], terms[:, :, half])
    return year


def _normals(places: Places, means: Fields, cells: Indices) -> Normals:
    own = {name: values[:, cells].T for name, values in means.items()}
    lon, lat, elevation = (part[cells] for part in (places.lon, places.lat, places.elevation))
    return Normals.of(lon=lon, lat=lat, elevation=elevation, **own)


def _in_full(settings: MethodSettings, normals: Normals) -> Array:
    year = load_model(settings.model).mean_year(normals, settings, local=False)
    doubt = year.half_width / (year.et0 + 1)
    return np.dstack([drivers.drivers_of(year.weather), year.extra_et0, doubt]).T


def _by_planes(settings: MethodSettings, normals: Normals, terms: Array) -> Array | None:
    sample = np.random.default_rng(0).choice(len(normals), _SAMPLE, replace=False)
    sample[-2:] = normals.elevation.argmin(), normals.elevation.argmax()  # the hardest tests
    fitted, tested = sample[: _SAMPLE * 2 // 3], sample[_SAMPLE * 2 // 3 :]
    exact = _in_full(settings, normals[sample])
    known = terms[:, :, fitted].astype(float)
    # A slight ridge stops terms that say the same from cancelling each other wildly.
    squares = known @ known.mT + 1e-4 * np.eye(known.shape[1])
    slopes = np.linalg.solve(squares, known @ exact[:, :, : len(fitted)].transpose(1, 2, 0))
    year: Array = (slopes.mT.astype(np.float32) @ terms).swapaxes(0, 1)

    weather = normals.weather[tested].with_wind(settings.assume_wind)
    ours, right = (
        drivers.et0_from(weather, rows[DRIVERS].T) + rows[EXTRA].T
        for rows in (year[:, :, tested], exact[:, :, len(fitted) :])
    )
    return year if (np.abs(ours - right) < _TOLERANCE * np.maximum(right, 1)).all() else None


def _terms(settings: MethodSettings, normals: Normals) -> Array:
    """By month, term and cell: a constant, then each feature with mean 0 and spread 1."""
    features, predictor = Features(normals), load_model(settings.model).predictor
    monthly = []
    if isinstance(predictor, Boosted):
        monthly += list(predictor.from_trees(features).reshape(3, -1, 12))
    if (known := normals.weather[0].measured().any(axis=0)).any():
        measured = np.moveaxis(drivers.drivers_of(normals.weather), -1, 0)[known]
        monthly += list(np.nan_to_num(measured))
    yearly = [normals.lon, normals.lat, normals.elevation, *(x.mean(axis=1) for x in monthly)]
    columns = [*features.world.values(), *monthly, *(values[:, None] for values in yearly)]
    terms = np.ones((12, len(columns) + 1, len(normals)), np.float32)
    for number, column in enumerate(columns, 1):
        terms[:, number] = column.T
    some = terms[:, 1:, :: len(normals) // _SAMPLE]
    middle, spread = some.mean(axis=2, keepdims=True), some.std(axis=2, keepdims=True)
    terms[:, 1:] -= middle
    terms[:, 1:] /= spread + 1e-3
    return terms
