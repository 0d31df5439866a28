"""How far an interpolated value may be off: the half-width of a 90 % interval."""

from statistics import NormalDist

import numpy as np

from etmap.arrays import Array, floats
from etmap.metrics import INTERVAL_LEVEL
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.neighbours import km_to_nearest, nearest_others
from etmap.spatial.places import Observations, Places

_RELIEF_SCALES = (150.0, 300.0, 600.0, 1200.0)  # m of rise that count like the usual spacing
_SPACING_OF_ONE = 50.0  # km, where a lone station gives no spacing
# A few stations can agree by chance, so one imagined miss of this share joins the real ones.
_PRIOR_MISS = 0.08
_MOST_GROWTH = 5.0  # of the variance, from that beside a station


class Uncertainty:
    """Interpolation error and the error of the stations' values, added as independent parts.

    Interpolation error grows with the distance to the nearest station and with the height above
    or below the stations around. Its size is set by the misses of stations that were left out.
    """

    def __init__(
        self,
        observations: Observations,
        *,
        misses: Array,
        value_error: Array,
        bounded: bool = False,
    ) -> None:
        """`misses` and the stations' 90 % half-widths `value_error` are shaped like the values.

        The error is `bounded` where a background carries the map beyond the stations.
        """
        self._layers = observations.values.shape[1]
        self._parts = []
        for stations, layers in observations.patterns():
            known, cells = observations[stations].layers(layers), np.ix_(stations, layers)
            part = _SharedStations(known, misses[cells], value_error[cells], bounded)
            self._parts.append((layers, part))

    def predict(self, places: Places) -> Array:
        """Half-widths at any places, a row for each layer."""
        result = np.full((self._layers, len(places)), np.nan, np.float32)
        for layers, part in self._parts:
            result[layers] = part.half_widths(places)
        return result


class _SharedStations:
    """The error of some layers that have the same stations."""

    def __init__(
        self, known: Observations, misses: Array, value_error: Array, bounded: bool
    ) -> None:
        self._stations, self._most = known.places, _MOST_GROWTH if bounded else np.inf
        # The stations' height and their errors are carried to a place in one pass.
        carried = np.column_stack([known.places.elevation, np.nan_to_num(value_error)])
        self._around = Idw().surface(Observations(known.places, carried))
        if len(known) > 1:
            km = nearest_others(known.places.xyz, 1)[1].ravel()
            self._spacing = max(float(np.median(km)), 1.0)
        else:
            km, self._spacing = np.zeros(1), _SPACING_OF_ONE
        rise = known.places.elevation - self._around.leave_one_out()[:, 0]
        by_layer = zip(known.values.T, misses.T, strict=True)
        self._fits = [self._fit(values, missed, km, rise) for values, missed in by_layer]

    def half_widths(self, places: Places) -> Array:
        ground, *station_errors = self._around.predict(places)
        km, rise = km_to_nearest(places, self._stations.xyz), places.elevation - ground
        variances = [scale**2 * self._shape(km, rise, relief) for scale, relief in self._fits]
        return floats(np.sqrt(np.square(station_errors) + variances))

    def _fit(self, values: Array, misses: Array, km: Array, rise: Array) -> tuple[float, float]:
        """One layer's half-width beside a station, and the rise that counts like the spacing."""
        judged, relief = np.isfinite(misses), _RELIEF_SCALES[1]
        shapes = {scale: self._shape(km[judged], rise[judged], scale) for scale in _RELIEF_SCALES}
        if judged.any():
            relief = min(shapes, key=lambda scale: _misfit(misses[judged], shapes[scale]))
        scaled = misses[judged] ** 2 / shapes[relief]
        prior = (_PRIOR_MISS * np.mean(np.abs(values))) ** 2 / 2
        variance = (scaled.sum() + prior) / (len(scaled) + 1)
        return student_factor(len(scaled) + 3) * float(np.sqrt(variance)), relief

    def _shape(self, km: Array, rise: Array, relief: float) -> Array:
        return floats(np.minimum(1 + km / self._spacing + (rise / relief) ** 2, self._most))


def student_factor(freedom: int) -> float:
    """Standard errors in a half-width. This is Fisher's series, as SciPy is slow to load."""
    z = NormalDist().inv_cdf((1 + INTERVAL_LEVEL) / 2)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + sum(term / freedom**order for order, term in enumerate(terms, start=1))


def _misfit(misses: Array, shape: Array) -> float:
    """Negative Gaussian log-likelihood of misses whose variance is in proportion to `shape`."""
    return float(np.log(np.mean(misses**2 / shape) + 1e-12) + np.mean(np.log(shape)))
