"""The model's mean year at very many cells, from its answers at a few of them.

Among neighbouring cells the model is nearly linear in its features. So a sample is estimated in
full, half of it fits a plane for each month, and the other half tests the planes. Cells that fail
the test are split in two and tried again, down to estimating each one in full.
"""

import numpy as np

from etmap.arrays import Array
from etmap.estimate import drivers
from etmap.estimate.model.features import Features
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.normals import Normals
from etmap.maps.grids.tiles import Fields
from etmap.settings.estimating import MethodSettings
from etmap.spatial.places import Indices, Places

# The rows of a mean year's estimates: the drivers, ET0 to add, and half-width over (ET0 + 1).
DRIVERS, EXTRA, DOUBT = slice(0, 3), 3, 4
_SAMPLE = 600
_MOST_IN_FULL = 4096
_MOST_AT_ONCE = 16_384  # bounds the features' memory, and keeps the cells near one another
_TOLERANCE = 0.005  # of ET0, in 99 of 100 tested months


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
        _fill(year, settings, places, means, np.flatnonzero(usable & (patterns == kind)))
    rest = np.flatnonzero(usable & ~np.isin(patterns, common))
    for start in range(0, len(rest), _MOST_IN_FULL):
        some = rest[start : start + _MOST_IN_FULL]
        year[:, :, some] = _in_full(settings, _normals(places, means, some))
    return year


def _fill(
    year: Array, settings: MethodSettings, places: Places, means: Fields, cells: Indices
) -> None:
    if len(cells) <= _MOST_AT_ONCE:
        normals = _normals(places, means, cells)
        few = len(cells) <= _MOST_IN_FULL
        if (found := (_in_full if few else _by_planes)(settings, normals)) is not None:
            year[:, :, cells] = found
            return
    for half in np.array_split(cells, 2):
        _fill(year, settings, places, means, half)


def _normals(places: Places, means: Fields, cells: Indices) -> Normals:
    own = {name: values[:, cells].T for name, values in means.items()}
    lon, lat, elevation = (part[cells] for part in (places.lon, places.lat, places.elevation))
    return Normals.of(lon=lon, lat=lat, elevation=elevation, **own)


def _in_full(settings: MethodSettings, normals: Normals) -> Array:
    year = load_model(settings.model).mean_year(normals, settings, local=False)
    doubt = year.half_width / (year.et0 + 1)
    return np.dstack([drivers.drivers_of(year.weather), year.extra_et0, doubt]).T


def _by_planes(settings: MethodSettings, normals: Normals) -> Array | None:
    sample = np.random.default_rng(0).choice(len(normals), _SAMPLE, replace=False)
    fitted, tested = sample[: _SAMPLE * 2 // 3], sample[_SAMPLE * 2 // 3 :]
    exact = _in_full(settings, normals[sample])
    terms = _terms(normals)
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
    return year if np.quantile(np.abs(ours - right) / (right + 0.5), 0.99) < _TOLERANCE else None


def _terms(normals: Normals) -> Array:
    """By month, term and cell: a constant, then each feature with mean 0 and spread 1."""
    measured = np.moveaxis(drivers.drivers_of(normals.weather), -1, 0)
    columns = [
        *Features(normals).world.values(),
        *(part[:, None] for part in (normals.lon, normals.lat, normals.elevation)),
        *(np.nan_to_num(driver) for driver in measured if not np.isnan(driver).all()),
    ]
    terms = np.ones((12, len(columns) + 1, len(normals)), np.float32)
    for number, column in enumerate(columns, 1):
        terms[:, number] = column.T
    some = terms[:, 1:, :: len(normals) // _SAMPLE]
    middle, spread = some.mean(axis=2, keepdims=True), some.std(axis=2, keepdims=True)
    terms[:, 1:] -= middle
    terms[:, 1:] /= spread + 1e-3
    return terms
