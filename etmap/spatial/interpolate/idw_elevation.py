"""A trend on elevation, with inverse distance weighting of what it leaves over."""

from dataclasses import dataclass, field

import numpy as np

from etmap.arrays import Array, Indices
from etmap.spatial.interpolate.base import Interpolator, PhysicalLimits
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.neighbours import nearest_others
from etmap.spatial.places import Observations, Places

# The ridge penalty, worth one station that stands this far above its neighbours and shows no trend.
_SHRINKAGE_KM = 0.3


@dataclass
class IdwElevation(Interpolator):
    """A linear trend on elevation, plus inverse distance weighting of the residuals.

    Each layer has one slope, which ridge regression shrinks towards zero where the land is flat.
    The slope is fitted to how stations differ from their neighbours, so a regional gradient that
    happens to follow the terrain, such as mountains in the cooler north, is not taken for it.

    Parameters
    ----------
    idw : Idw
        Interpolates the residuals, and chooses and weighs each station's neighbours.

    References
    ----------
    Hoerl and Kennard (1970), Ridge regression: biased estimation for nonorthogonal problems.
    """

    idw: Idw = field(default_factory=Idw)

    name = "idw-elevation"
    title = "a trend on elevation, with inverse distance weighting of its residuals"
    uses_elevation = True

    def describe(self) -> str:
        return f"a trend on elevation, with {self.idw.describe()} of its residuals"

    def surface(self, observations: Observations) -> "IdwElevationSurface":
        return IdwElevationSurface(self.idw, observations)


class IdwElevationSurface:
    """`slopes` holds each layer's change per km of elevation."""

    def __init__(self, idw: Idw, observations: Observations) -> None:
        self._idw, self._observations = idw, observations
        self._limits = PhysicalLimits.of(observations)
        self.slopes = np.zeros(observations.values.shape[1])
        for stations, layers in observations.patterns():
            if len(stations) > 1:
                self.slopes[layers] = _Contrasts(idw, observations[stations].layers(layers)).slopes
        trend = np.outer(observations.places.elevation / 1000, self.slopes)
        self._residuals = idw.surface(
            Observations(observations.places, observations.values - trend)
        )

    def predict(self, places: Places) -> Array:
        values = self._residuals.predict(places)
        height = (self._limits.damped(places.elevation) / 1000).astype(np.float32)
        values += np.outer(self.slopes.astype(np.float32), height)
        return self._limits.clip(values)

    def leave_one_out(self) -> Array:
        result = np.full(self._observations.values.shape, np.nan)
        for stations, layers in self._observations.patterns():
            if len(stations) > 1:
                contrasts = _Contrasts(self._idw, self._observations[stations].layers(layers))
                result[np.ix_(stations, layers)] = contrasts.leave_one_out()
        return self._limits.clip(result.T).T


class _Contrasts:
    """How each station differs from the weighted mean of its neighbours, in height and value."""

    def __init__(self, idw: Idw, complete: Observations) -> None:
        self._idw = idw
        # One neighbour to spare, to step in when another is left out.
        self._others, self._km = nearest_others(complete.places.xyz, idw.neighbors + 1)
        self._table = np.column_stack([complete.places.elevation / 1000, complete.values])
        self._contrasts = self._contrast(np.arange(self._km.shape[1]))
        self._moments = self._contrasts[:, :1] * self._contrasts
        self.slopes = self._solve(self._moments.sum(axis=0))

    def leave_one_out(self) -> Array:
        """Predictions with slopes refitted as if each station had never been there."""
        moments = self._moments.sum(axis=0) - self._moments
        ranks = np.arange(self._km.shape[1])
        for rank in ranks[: self._idw.neighbors]:
            if len(ranks) > 1:
                without = self._contrast(np.delete(ranks, rank))
            else:
                without = np.zeros_like(self._contrasts)
            np.add.at(moments, self._others[:, rank], without[:, :1] * without - self._moments)
        from_neighbours = self._table[:, 1:] - self._contrasts[:, 1:]
        return np.asarray(from_neighbours + self._solve(moments) * self._contrasts[:, :1])

    def _contrast(self, ranks: Indices) -> Array:
        ranks = ranks[: self._idw.neighbors]
        rise_km = self._table[self._others[:, ranks], 0] - self._table[:, :1]
        weights = self._idw.weights(self._km[:, ranks], 1000 * rise_km)
        around = np.einsum("sn,snl->sl", weights, self._table[self._others[:, ranks]])
        return np.asarray(self._table - around)

    @staticmethod
    def _solve(moments: Array) -> Array:
        return moments[..., 1:] / (moments[..., :1] + _SHRINKAGE_KM**2)
