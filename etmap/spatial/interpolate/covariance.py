"""How values at two places vary together, and fitting that to a network."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from etmap.arrays import Array
from etmap.spatial.elevation import sea_share
from etmap.spatial.neighbours import nearest
from etmap.spatial.places import EARTH_RADIUS_KM, Observations, Places
from etmap.threads import one_thread

_PATCH = 250  # stations whose likelihood is worked out together
_MOST_PATCHES = 3
_MOST_PATTERNS = 12
_PRIOR_SPREAD = 1.2  # of each setting's logarithm
_PRIOR_WEIGHT = 3.0  # independent layers that a year of monthly maps is taken to be worth


@dataclass(frozen=True)
class Terrain:
    """Places, with how much higher and more maritime they are than the usual station."""

    xyz: Array
    rise_km: Array
    sea: Array

    def __getitem__(self, which: slice) -> "Terrain":
        return Terrain(self.xyz[which], self.rise_km[which], self.sea[which])


class Baseline:
    """A network's usual elevation and exposure to the sea, on which slopes pivot."""

    def __init__(self, stations: Places) -> None:
        self._elevation = stations.elevation.mean()
        sea = sea_share(stations.xyz)
        self._sea, self._sea_range = sea.mean(), (sea.min(), sea.max())

    def terrain(self, places: Places, dtype: type = float) -> Terrain:
        """No place counts as more or less maritime than any station is."""
        sea = np.clip(sea_share(places.xyz), *self._sea_range) - self._sea
        rise_km = (places.elevation - self._elevation) / 1000
        return Terrain(places.xyz, rise_km.astype(dtype), sea.astype(dtype))


@dataclass(frozen=True)
class Covariance:
    """Variances are relative to that of the local part, so one model serves every layer.

    local:    exp(-d), where d² = (ground distance / range_km)² + (rise / range_m)²
    regional: a smooth field over `regional_km`, with smooth slopes on elevation and on the sea
    nugget:   what is peculiar to a station, and is not carried into the map
    """

    range_km: float = 700.0
    range_m: float = 2500.0
    nugget: float = 0.12
    regional: float = 3.0
    regional_km: float = 1200.0
    lapse: float = 1.0  # variance of the slope per km of elevation
    coast: float = 2.0  # variance of the change from inland to open sea

    def between(self, first: Terrain, second: Terrain) -> Array:
        """The covariance matrix, less the nugget, in the terrain's precision."""
        # Distance is the chord, with which these kernels stay valid on a sphere; it is within
        # 0.1 % of the ground distance up to 1,000 km.
        ground: Array = (2 - 2 * first.xyz @ second.xyz.T).astype(first.sea.dtype)
        np.maximum(ground, 0, out=ground)
        ground *= EARTH_RADIUS_KM**2
        local: Array = np.subtract.outer(first.rise_km, second.rise_km)
        local *= local
        local *= (1000 / self.range_m) ** 2
        local += ground / self.range_km**2
        np.exp(-np.sqrt(local, out=local), out=local)
        smooth = np.sqrt(ground, out=ground)
        smooth *= -(3**0.5) / self.regional_km
        smooth = (1 - smooth) * np.exp(smooth)  # Matérn 3/2
        slopes = np.column_stack([self.lapse * first.rise_km, self.coast * first.sea])
        smooth *= slopes @ np.array([second.rise_km, second.sea]) + self.regional
        local += smooth
        return local


def fit_covariance(observations: Observations) -> Covariance:
    """The most probable settings by restricted likelihood; few stations keep the defaults."""
    from scipy.optimize import minimize

    samples = complete_samples(observations)
    prior = np.log(astuple(Covariance()))
    if not samples:
        return Covariance()
    baseline = Baseline(observations.places)
    tables = [(baseline.terrain(sample.places), sample.values) for sample in samples]
    layers = sum(sample.values.shape[1] for sample in samples)
    patches = min(math.ceil(len(observations) / _PATCH), _MOST_PATCHES)

    def cost(logs: Array) -> float:
        model = Covariance(*np.exp(logs).tolist())
        misfit = sum(_misfit(model, *table) for table in tables) * patches / layers
        return float(_PRIOR_WEIGHT * misfit + np.sum((logs - prior) ** 2) / (2 * _PRIOR_SPREAD**2))

    bounds = np.column_stack([prior - 4, prior + 4])
    with one_thread("blas"):
        best = minimize(cost, prior, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4})
    return Covariance(*(float(f"{value:.2g}") for value in np.exp(best.x)))


def complete_samples(observations: Observations) -> list[Observations]:
    """Complete tables to learn from: a few patches of neighbouring stations, and a few layers."""
    xyz = observations.places.xyz
    patches = [np.arange(len(xyz))]
    if len(xyz) > _PATCH:
        count = min(math.ceil(len(xyz) / _PATCH), _MOST_PATCHES)
        along = np.argsort(xyz[:, np.argmax(xyz.std(axis=0))], kind="stable")
        centres = along[((np.arange(count) + 0.5) * len(xyz) / count).astype(int)]
        patches = list(nearest(xyz[centres], xyz, _PATCH)[0])
    samples = []
    for patch in patches:
        local = observations[patch]
        known = np.isfinite(local.values)
        whole = known.all(axis=1)
        if whole.sum() >= 0.7 * known.any(axis=1).sum():
            samples.append(local[whole])
        else:
            local = local.thinned(_MOST_PATTERNS)
            samples += [local[stations].layers(layers) for stations, layers in local.patterns()]
    # Three stations, or a layer that is the same everywhere, say nothing of the covariance.
    samples = [sample for sample in samples if len(sample) > 3]
    varied = [sample.layers(np.ptp(sample.values, axis=0) > 1e-6) for sample in samples]
    return [sample for sample in varied if sample.values.size]


def _misfit(model: Covariance, terrain: Terrain, observed: Array) -> float:
    """Negative restricted log-likelihood, with a mean and a variance for each layer fitted."""
    from scipy.linalg import cholesky, solve_triangular

    count, layers = observed.shape
    matrix = model.between(terrain, terrain)
    matrix[np.diag_indices(count)] += model.nugget
    root = cholesky(matrix, lower=True, check_finite=False)
    table = np.column_stack([np.ones(count), observed])
    white = solve_triangular(root, table, lower=True, check_finite=False)
    ones, values = white[:, 0], white[:, 1:]
    residuals = values - np.outer(ones, ones @ values) / (ones @ ones)
    spread = (count - 1) * np.log((residuals**2).sum(axis=0)).sum()
    return float(spread + layers * (2 * np.log(np.diag(root)).sum() + np.log(ones @ ones))) / 2
