"""The smooth half of the model: stations that are alike, or near, get alike corrections.

It is kernel ridge regression from a station's whole year to its 12 × 3 drivers, on top of a linear
trend. The kernel is expanded in random cosines (Rahimi and Recht, "Random Features for
Large-Scale Kernel Machines"), so the fit is a table of wave weights and holds no station.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from etmap.arrays import Array, floats
from etmap.estimate.model.features import Features, matrix
from etmap.spatial.sphere import EARTH_RADIUS_KM

WAVES_A_BLOCK = 1024
_NOISE = 0.08  # variance of what no kernel can foresee, for a station of weight 1
_LIKENESS_SCALE = 1.5  # in root mean square differences between two stations
# The kernel is likeness times a sum of three nearnesses: each one's reach in km, variance, and
# share of the waves.
_REACH_KM = np.array([np.inf, 800.0, 4000.0])
_VARIANCE = np.array([1.0, 0.3, 0.3])
_SHARE = np.array([0.3, 0.45, 0.25])
_TERRAIN_WEIGHT, _SEASON_WEIGHT = 0.7, 1.6
_TREND_PENALTY = 1.0  # for each row: the trend is held back hard, as it is what extrapolates


@dataclass(frozen=True)
class Smooth:
    """A fitted smooth model, as plain arrays."""

    seed: int
    trend_low: Array
    trend_high: Array
    trend: Array  # by input and driver, with the intercept last
    centre: Array
    scale: Array
    weights: Array  # by wave, then by month and driver

    def predict(self, features: Features, stand_ins: Array) -> Array:
        """Drivers by station and month, given FAO-56's stand-ins for them."""
        corrections = np.zeros((len(stand_ins), self.weights.shape[1]))
        starts = range(0, len(self.weights), WAVES_A_BLOCK)
        with threadpool_limits(1):  # sums then come out the same on any number of cores
            for start, waves in zip(starts, self._waves(features), strict=False):
                block = self.weights[start : start + WAVES_A_BLOCK]
                corrections += waves @ block.astype(np.float32)
            corrections = corrections.reshape(stand_ins.shape) / np.sqrt(len(self.weights))
            return self._trend(features, stand_ins) + _by_season(corrections, features)

    def _trend(self, features: Features, stand_ins: Array) -> Array:
        inputs = np.clip(_trend_inputs(features, stand_ins), self.trend_low, self.trend_high)
        return floats(inputs @ self.trend[:-1] + self.trend[-1]).reshape(stand_ins.shape)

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


def fit_smooth(
    features: Features, stand_ins: Array, *, targets: Array, weights: Array, blocks: int, seed: int
) -> Smooth:
    """Fit to drivers by station and month (NaN if unknown), with a weight for each station."""
    with threadpool_limits(1):
        model = _with_trend(features, stand_ins, targets, seed)
        rest = targets - model._trend(features, stand_ins)
        rest = np.where(np.isnan(rest), np.nanmean(rest, axis=1, keepdims=True), rest)
        seasonal = _by_season(rest, features).reshape(len(rest), -1)
        count = blocks * WAVES_A_BLOCK
        kernel: Array = np.diag(_NOISE * count / weights).astype(np.float32)
        for _, waves in zip(range(blocks), model._waves(features), strict=False):
            kernel += waves @ waves.T
        dual = np.linalg.solve(kernel.astype(float), seasonal).astype(np.float32)
        parts = [w.T @ dual for _, w in zip(range(blocks), model._waves(features), strict=False)]
    # Half precision halves the file and moves ET0 by less than 0.001 mm/day.
    return replace(model, weights=(np.vstack(parts) * np.sqrt(count)).astype(np.float16))


def _with_trend(features: Features, stand_ins: Array, targets: Array, seed: int) -> Smooth:
    """A model with its scales and trend, and no waves yet."""
    known = ~np.isnan(targets).any(axis=-1).ravel()
    inputs = _trend_inputs(features, stand_ins)[known]
    wanted = targets.reshape(len(known), -1)[known]
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    scaled = (inputs - centre) / spread
    penalty = _TREND_PENALTY * len(inputs) * np.eye(len(centre))
    slopes = np.linalg.solve(scaled.T @ scaled + penalty, scaled.T @ wanted) / spread[:, None]

    descriptors, scale = _descriptors(features)
    typical = np.sqrt(2 * (descriptors / scale).var(axis=0).sum()) + 1e-6
    return Smooth(
        seed=seed,
        trend_low=inputs.min(axis=0),
        trend_high=inputs.max(axis=0),
        trend=np.vstack([slopes, wanted.mean(axis=0) - centre @ slopes]),
        centre=descriptors.mean(axis=0),
        scale=scale * typical * _LIKENESS_SCALE,
        weights=np.empty((0, 0)),
    )


def _trend_inputs(features: Features, stand_ins: Array) -> Array:
    columns = matrix(features.columns(position=False))
    return np.hstack([stand_ins.reshape(len(columns), -1), columns])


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
