"""The smooth half of the model: stations that are alike, or near, get alike corrections.

It is a linear trend and, on top of that, kernel ridge regression from a station's whole year to its
12 × 3 drivers. The kernel is expanded in random cosines (Rahimi and Recht, "Random Features for
Large-Scale Kernel Machines"), so the fit is a table of wave weights and holds no station.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from etmap.arrays import Array, floats
from etmap.estimate.model.features import Features, matrix
from etmap.spatial.places import EARTH_RADIUS_KM
from etmap.threads import one_thread

WAVES_A_BLOCK = 1024
_NOISE = 1.0  # variance of what no kernel can foresee, for a station of weight 1
_LIKENESS_SCALE = 1.5  # in root mean square differences between two stations
# The kernel is likeness times a sum of three nearnesses: each one's reach in km, variance, and
# share of the waves.
_REACH_KM = np.array([np.inf, 800.0, 4000.0])
_VARIANCE = np.array([1.0, 0.3, 0.3])
_SHARE = np.array([0.3, 0.45, 0.25])
_TERRAIN_WEIGHT, _SEASON_WEIGHT = 0.7, 1.6
# For each row: the trend is held back, as it is what extrapolates, and hard if stations are few.
_TREND_PENALTY, _TREND_PENALTY_STATIONS = 0.01, 20.0


@dataclass(frozen=True)
class Trend:
    """A linear function of features, which are held to the range that it was fitted on."""

    low: Array
    high: Array
    coefficients: Array  # by feature and driver, with the intercept last

    @classmethod
    def fit(cls, table: Array, targets: Array, weights: Array) -> "Trend":
        """By ridge regression, to targets by row and driver. Those that weigh 0 may be NaN."""
        used = weights.any(axis=1)
        table, targets, weights = table[used], np.nan_to_num(targets[used]), weights[used]
        centre, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
        scaled = np.column_stack([(table - centre) / spread, np.ones(len(table))])
        penalty = _TREND_PENALTY + _TREND_PENALTY_STATIONS * 12 / len(table)
        ridge, columns = np.diag([penalty] * len(centre) + [0]), []
        for target, weight in zip(targets.T, weights.T / weights.sum(axis=0)[:, None], strict=True):
            weighted = scaled.T * weight
            *slopes, level = np.linalg.solve(weighted @ scaled + ridge, weighted @ target)
            columns.append([*(slopes / spread), level - centre @ (slopes / spread)])
        return cls(table.min(axis=0), table.max(axis=0), np.array(columns).T)

    def predict(self, table: Array) -> Array:
        """By row and driver."""
        low, high, weights = (
            x.astype(table.dtype) for x in (self.low, self.high, self.coefficients)
        )
        raised = np.maximum(table.T, low[:, None])
        held = np.minimum(raised, high[:, None])
        by_driver: Array = np.einsum("fd,fr->dr", weights[:-1], held) + weights[-1][:, None]
        return by_driver.T


@dataclass(frozen=True)
class Waves:
    """A fitted kernel regression, as plain arrays."""

    seed: int
    centre: Array
    scale: Array
    weights: Array  # by wave, then by month and driver

    @classmethod
    def fit(
        cls, features: Features, targets: Array, *, weights: Array, blocks: int, seed: int
    ) -> "Waves":
        """To drivers by station and month (NaN if unknown), with a weight for each station."""
        descriptors, scale = _descriptors(features)
        typical = np.sqrt(2 * (descriptors / scale).var(axis=0).sum()) + 1e-6
        blank = cls(seed, descriptors.mean(axis=0), scale * typical * _LIKENESS_SCALE, np.empty(0))
        targets = np.where(np.isnan(targets), np.nanmean(targets, axis=1, keepdims=True), targets)
        seasonal = _by_season(targets, features).reshape(len(targets), -1)
        count = blocks * WAVES_A_BLOCK
        kernel: Array = np.diag(_NOISE * count / weights).astype(np.float32)
        for waves in islice(blank._waves(features), blocks):
            kernel += waves @ waves.T
        dual = np.linalg.solve(kernel.astype(float), seasonal).astype(np.float32)
        parts = [waves.T @ dual for waves in islice(blank._waves(features), blocks)]
        # Half precision halves the file and moves ET0 by less than 0.001 mm/day.
        return replace(blank, weights=(np.vstack(parts) * np.sqrt(count)).astype(np.float16))

    def predict(self, features: Features) -> Array:
        """By station, month and driver."""

        total = np.zeros((len(features.normals), self.weights.shape[1]))
        starts = range(0, len(self.weights), WAVES_A_BLOCK)
        with one_thread():  # sums then come out the same on any number of cores
            for start, waves in zip(starts, self._waves(features), strict=False):
                total += waves @ self.weights[start : start + WAVES_A_BLOCK].astype(np.float32)
        return _by_season(total.reshape(-1, 12, 3) / np.sqrt(len(self.weights)), features)

    def _waves(self, features: Features) -> Iterator[Array]:
        """Endless blocks of waves at each station; their mean product is the kernel."""
        likeness = (_descriptors(features)[0] - self.centre) / self.scale
        points = np.hstack([likeness, matrix(features.position)]).astype(np.float32)
        # The waves are drawn again and not stored: NumPy never changes this generator's stream.
        random = np.random.RandomState(self.seed)
        while True:
            kind = random.choice(len(_SHARE), WAVES_A_BLOCK, p=_SHARE)
            # Student's t with 3 and 1 degrees of freedom gives the Matérn 3/2 and 1/2 kernels.
            frequencies = np.vstack(
                [
                    _student(random, size=likeness.shape[1], freedom=3),
                    _student(random, size=3, freedom=1) * EARTH_RADIUS_KM / _REACH_KM[kind],
                ]
            )
            phases = random.uniform(0, 2 * np.pi, WAVES_A_BLOCK).astype(np.float32)
            amplitudes = np.sqrt(2 * _VARIANCE / _SHARE)[kind].astype(np.float32)
            yield np.cos(points @ frequencies.astype(np.float32) + phases) * amplitudes


def _descriptors(features: Features) -> tuple[Array, Array]:
    """What makes stations alike, and a scale for each that evens out their say."""
    monthly = features.monthly
    means = ("tmax", "tmin", "ra", "formula_mean", "formula_ratio", "sea_level_tmean")
    swings = ("tmax", "tmin", "range", "formula_mean")
    climate = np.column_stack(
        [
            *features.annual.values(),
            *(monthly[name].mean(axis=1) for name in means),
            *(monthly[name].std(axis=1) for name in swings),
        ]
    )
    terrain = matrix(features.terrain)
    ranges, warmth = (_harmonics(monthly[name], features) for name in ("range", "tmean_anomaly"))
    shapes = [ranges, warmth[:, :1], warmth[:, 1:]]
    scales = [climate.std(axis=0), terrain.std(axis=0) / _TERRAIN_WEIGHT]
    # Harmonics share a scale, so that the faint ones stay faint.
    scales += [np.full(s.shape[1], s.var(axis=0).mean() ** 0.5 / _SEASON_WEIGHT) for s in shapes]
    return np.hstack([climate, terrain, *shapes]), np.concatenate(scales) + 0.01


def _harmonics(values: Array, features: Features) -> Array:
    """The yearly and half-yearly waves of a monthly feature, the yearly cosine first."""
    waves = np.fft.rfft(_by_season(values, features), axis=1)[:, 1:3] / 12
    return np.hstack([waves.real, waves.imag])


def _by_season(values: Array, features: Features) -> Array:
    """Swap the halves of the year at southern stations, so that winter comes first; or back."""
    south = features.position["z"] < 0
    swapped = values.copy()
    swapped[south] = np.roll(values[south], 6, axis=1)
    return swapped


def _student(random: np.random.RandomState, *, size: int, freedom: int) -> Array:
    normal = random.standard_normal((size, WAVES_A_BLOCK))
    return floats(normal / np.sqrt(random.chisquare(freedom, WAVES_A_BLOCK) / freedom))
