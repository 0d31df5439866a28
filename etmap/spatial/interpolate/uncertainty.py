"""How far an interpolated value may be off: the half-width of a 90 % interval."""

from statistics import NormalDist

import numpy as np

from etmap.arrays import Array, floats
from etmap.metrics import INTERVAL_LEVEL
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.neighbours import nearest_km, nearest_others
from etmap.spatial.places import Observations, Places

_RELIEF_SCALES = (150.0, 300.0, 600.0, 1200.0)  # m of rise that count like the usual spacing
_SPACING_OF_ONE = 50.0  # km, where a lone station gives no spacing
# A few stations can agree by chance, so one imagined miss of this share joins the real ones.
_PRIOR_MISS = 0.08
_MOST_GROWTH = 5.0  # of the variance, from that beside a station


class Uncertainty:
    """Interpolation error and the stations' own error, added as independent parts.

    Interpolation error grows with the distance to the nearest station and with the height above
    or below the stations around. Its size is set by the misses of stations that were left out.
    """

    def __init__(
        self, observations: Observations, *, misses: Array, own_error: Array, bounded: bool = False
    ) -> None:
        """`misses` and the stations' 90 % half-widths `own_error` are shaped like the values.

        The error is `bounded` where a background carries the map beyond the stations.
        """
        self._parts = [
            (layer, _Growth(observations[stations].layers(layer), misses[stations, layer], bounded))
            for stations, layers in observations.patterns()
            for layer in layers
        ]
        own_error = np.where(np.isfinite(observations.values), np.nan_to_num(own_error), np.nan)
        self._own = Idw().surface(Observations(observations.places, own_error))

    def predict(self, places: Places) -> Array:
        """Half-widths at any places, a row for each layer."""
        result = self._own.predict(places)
        for layer, growth in self._parts:
            result[layer] = np.hypot(result[layer], growth.half_width(places))
        return result


class _Growth:
    """One layer's interpolation error."""

    def __init__(self, layer: Observations, misses: Array, bounded: bool) -> None:
        self._stations, self._most = layer.places, _MOST_GROWTH if bounded else np.inf
        self._ground = Idw().surface(Observations(layer.places, layer.places.elevation[:, None]))
        self._spacing, self._relief = _SPACING_OF_ONE, _RELIEF_SCALES[1]
        scaled: Array = np.empty(0)
        if (judged := np.isfinite(misses)).any():
            km = nearest_others(layer.places.xyz, 1)[1][judged, 0]
            rise = (layer.places.elevation - self._ground.leave_one_out()[:, 0])[judged]
            self._spacing = max(float(np.median(km)), 1.0)
            shapes = {relief: self._shape(km, rise, relief) for relief in _RELIEF_SCALES}
            self._relief = min(shapes, key=lambda scale: _misfit(misses[judged], shapes[scale]))
            scaled = misses[judged] ** 2 / shapes[self._relief]
        prior = (_PRIOR_MISS * np.mean(np.abs(layer.values))) ** 2 / 2
        variance = (scaled.sum() + prior) / (len(scaled) + 1)
        self._scale = student_factor(len(scaled) + 3) * float(np.sqrt(variance))

    def half_width(self, places: Places) -> Array:
        km = nearest_km(places.xyz, self._stations.xyz)
        rise = places.elevation - self._ground.predict(places)[0]
        return floats(self._scale * np.sqrt(self._shape(km, rise, self._relief)))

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
