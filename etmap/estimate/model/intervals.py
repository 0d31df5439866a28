"""How wrong an estimate may be: the half-width of its 90 % interval, in mm/day.

The drivers' errors are carried through Penman-Monteith to a standard deviation, and a factor that
is fitted on held-out stations turns that into the half-width.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import product

import numpy as np

from etmap.arrays import Array, Mask, floats
from etmap.climate.world.lattice import NodeGrid
from etmap.estimate.model.features import Features
from etmap.estimate.normals import Normals
from etmap.metrics import INTERVAL_LEVEL
from etmap.spatial.neighbours import nearest_km
from etmap.spatial.places import distances_km, unit_vectors

# What one month or one day adds, in each driver's units: weather that temperatures do not show.
# A row for normals, months and days, as the five long records in benchmarks/accuracy.py show.
STEP_HALF_WIDTHS = np.array([[0, 0, 0], [0.067, 0.21, 0.059], [0.17, 0.57, 0.2]])
_OUTSIDE_FACTOR = 1.5  # a precaution: beyond the training range no error could be measured
_PART_YEAR_GROWTH = 0.65  # fits the held-out errors with 1, 3, 6 and 9 months known
_LEAST_SPREAD = 0.01
# The logarithm of the factor is linear in these terms. With too few stations to tell better, their
# coefficients stay as here: a normal law, wider when far.
PRIOR = {
    "constant": float(np.log(1.645)),
    "distance": 0.3,
    **dict.fromkeys(("elevation", "range", "warmth", "wind_measured", "et0"), 0.0),
}
_PRIOR_STATIONS = 3.0
# A place is half familiar with so many stations within about so far. Both were chosen with the
# tests of docs/accuracy.md in view.
_FAMILIAR_STATIONS, _FAMILIAR_KM = 3.5, 300.0


def spread_of(slopes: Array, covariance: Array) -> Array:
    """ET0's standard deviation, from its slope to each driver and the drivers' covariance."""
    covariance = covariance.astype(slopes.dtype)
    pairs = product(range(slopes.shape[-1]), repeat=2)
    variance = sum(slopes[..., a] * slopes[..., b] * covariance[..., a, b] for a, b in pairs)
    return np.asarray(np.sqrt(np.maximum(variance, 0) + _LEAST_SPREAD**2))


def factor_inputs(
    names: Collection[str],
    features: Features,
    normals: Normals,
    *,
    distance_km: Array,
    et0: Array,
    farm: Mask | bool = False,
) -> Array:
    """The named terms of the factor by station and month, along the last axis; each is about ±1.

    One whose name starts with `farm_` counts only where the wind is estimated for farmland.
    """
    year = normals.weather
    terms: dict[str, Callable[[], Array | Mask]] = {
        "constant": lambda: np.ones(len(normals)),
        "distance": lambda: np.log(np.maximum(distance_km, 100) / 100),
        "relief": lambda: features.terrain["relief_local"] - 1,
        "elevation": lambda: np.log1p(np.maximum(normals.elevation, 0) / 500) - 0.5,
        "range": lambda: ((year.tmax - year.tmin).mean(axis=1) - 10) / 4,
        "warmth": lambda: ((year.tmax + year.tmin).mean(axis=1) / 2 - 15) / 10,
        "wind_measured": normals.has_wind,
        "et0": lambda: np.log((et0 + 0.5) / 3.5),
    }
    inputs = np.empty((len(names), *et0.shape))
    for column, name in zip(inputs, names, strict=True):
        column[:] = terms[name.removeprefix("farm_")]().reshape(len(normals), -1)
        if name.startswith("farm_"):
            column *= np.reshape(farm, (-1, 1))
    return np.moveaxis(inputs, 0, -1)


def fit_factor(inputs: Array, ratios: Array, *, weights: Array, stations: int) -> dict[str, float]:
    """Coefficients whose factor covers nine in ten of the ratios of held-out error to spread."""
    from scipy.optimize import minimize

    logs, shares = np.log(np.maximum(ratios, 1e-6)), weights / weights.sum()
    prior, pull = np.array(list(PRIOR.values())), _PRIOR_STATIONS / stations

    def loss(coefficients: Array) -> tuple[float, Array]:
        above = logs - np.einsum("ij,j->i", inputs, coefficients)
        slope, away = shares * (INTERVAL_LEVEL - (above < 0)), (coefficients - prior)[1:]
        gradient = np.r_[0, 2 * pull * away] - np.einsum("i,ij->j", slope, inputs)
        return float((slope * above).sum() + pull * away @ away), gradient

    bounds: list[tuple[float | None, None]] = [(None, None)] * len(prior)
    bounds[1] = (prior[1] / 2, None)  # never surer far from the data
    return dict(zip(PRIOR, minimize(loss, prior, jac=True, bounds=bounds).x.tolist(), strict=True))


def familiarity_of(lon: Array, lat: Array) -> NodeGrid:
    """From 0 to 1 over the globe: how well some fully measured stations know each place."""
    grid = NodeGrid.zeros(per_degree=1, channels=1)
    node_lon, node_lat = grid.positions()
    stations = unit_vectors(lon=lon, lat=lat)
    for row, nodes in enumerate(unit_vectors(lon=node_lon, lat=node_lat)):
        near = np.exp(-((distances_km(nodes, stations) / _FAMILIAR_KM) ** 2)).sum(axis=1)
        grid.nodes[row, :, 0] = np.round(1 - 1 / (1 + (near / _FAMILIAR_STATIONS) ** 4), 2)
    return grid


def widened_abroad(half_width: Array, *, least: Array, familiarity: Array) -> Array:
    """The half-width, raised towards the `least` that holds where the model knows no network.

    Each weather service has its own instruments and sites, so all its stations err together. No
    error at another service's stations shows that.
    """
    return np.asarray(half_width + (1 - familiarity[:, None]) * np.maximum(least - half_width, 0))


def widening(normals: Normals, *, outside: Mask) -> Array:
    """A further factor for inputs beyond the training range, and for missing months."""
    missing = 1 - normals.recorded.mean(axis=1, keepdims=True)
    return floats(np.where(outside, _OUTSIDE_FACTOR, 1) * (1 + _PART_YEAR_GROWTH * missing**3))


CELL_DEGREES = 2
FAR_KM = 500.0
_SLACK = np.array([1.0, 1.0, 0.5, 1.0, 100.0])  # past the extremes, in the order of `_inputs`


@dataclass(frozen=True)
class Domain:
    """The extremes of the training inputs, and which cells of the globe held any station."""

    low: Array
    high: Array
    occupied: Mask  # south to north, and east from Greenwich

    @classmethod
    def around(cls, normals: Normals) -> "Domain":
        """The domain of these stations."""
        inputs = np.stack(_inputs(normals), axis=-1)[normals.recorded]
        occupied = np.zeros((180 // CELL_DEGREES, 360 // CELL_DEGREES), dtype=bool)
        rows = np.minimum((normals.lat + 90) // CELL_DEGREES, len(occupied) - 1).astype(int)
        occupied[rows, (normals.lon // CELL_DEGREES).astype(int) % occupied.shape[1]] = True
        # Rounded outwards, so that no station's own reading is given away.
        return cls(np.floor(inputs.min(axis=0)), np.ceil(inputs.max(axis=0)), occupied)

    def outside(self, normals: Normals) -> Mask:
        """The months in which an input is beyond anything that the model has seen."""
        beyond = np.zeros_like(normals.recorded)
        limits = zip(self.low - _SLACK, self.high + _SLACK, strict=True)
        for values, (low, high) in zip(_inputs(normals), limits, strict=True):
            beyond |= (values < low) | (values > high)
        return beyond

    def distance_km(self, normals: Normals) -> Array:
        """From each station to the middle of the nearest cell that held training data."""
        lat, lon = (np.argwhere(self.occupied).T + 0.5) * CELL_DEGREES
        return nearest_km(normals.xyz, unit_vectors(lon=lon, lat=lat - 90))


def _inputs(normals: Normals) -> list[Array]:
    year = normals.weather
    return [year.tmax, year.tmin, year.tmax - year.tmin, year.ra, year.elevation]
