"""What every interpolator offers, and the limits that keep its trends believable."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from etmap.arrays import Array
from etmap.errors import InputError
from etmap.spatial.elevation import open_dem
from etmap.spatial.places import Observations, Places


class Surface(Protocol):
    """An interpolator fitted to observations. A layer with no observation is NaN."""

    def predict(self, places: Places) -> Array:
        """Values at any places, a row for each layer."""

    def leave_one_out(self) -> Array:
        """Each observation as the other places predict it, shaped like the observations."""


class Interpolator(ABC):
    """A method with its settings. `fit` and `predict` work on plain coordinates and values."""

    name: ClassVar[str]  # as an option
    title: ClassVar[str]  # in words, without its settings
    uses_elevation: bool

    @abstractmethod
    def describe(self) -> str:
        """The method and its settings in words."""

    @abstractmethod
    def surface(self, observations: Observations) -> Surface:
        """The surface through or near the observations."""

    def fit(
        self, lon: ArrayLike, lat: ArrayLike, values: ArrayLike, elevation: ArrayLike | None = None
    ) -> Self:
        """Learn from the values at some stations.

        Parameters
        ----------
        lon, lat : array_like, shape (stations,)
            Longitude and latitude in degrees.
        values : array_like, shape (stations,) or (stations, layers)
            In any unit. A layer is a month, say. NaN is a missing value.
        elevation : array_like, shape (stations,), optional
            In m. The default is the ground's, by the bundled elevation model.

        Returns
        -------
        Interpolator
            This one, ready for `predict`.
        """
        places, table = self._places(lon, lat, elevation), np.asarray(values, dtype=float)
        if not len(places) or table.shape[:1] != (len(places),):
            raise InputError(f"There are {len(places)} places, and values shaped {table.shape}.")
        self._value_shape = table.shape[1:]
        self._fitted = self.surface(Observations(places, table.reshape(len(places), -1)))
        return self

    def predict(self, lon: ArrayLike, lat: ArrayLike, elevation: ArrayLike | None = None) -> Array:
        """Interpolate to other places.

        Parameters
        ----------
        lon, lat : array_like
            Longitude and latitude in degrees, of any shapes that broadcast.
        elevation : array_like, optional
            In m, one for each place. The default is the ground's, by the bundled elevation model.

        Returns
        -------
        ndarray
            In the unit of the fitted values, and shaped like the places. If layers were fitted,
            they are a further, last axis.
        """
        if not hasattr(self, "_fitted"):
            raise InputError("Call fit before predict.")
        values = self._fitted.predict(self._places(lon, lat, elevation)).T
        return values.reshape(np.broadcast_shapes(np.shape(lon), np.shape(lat)) + self._value_shape)

    def _places(self, lon: ArrayLike, lat: ArrayLike, elevation: ArrayLike | None) -> Places:
        lon, lat = np.asarray(lon, dtype=float), np.asarray(lat, dtype=float)
        if not (np.isfinite(lon).all() and (np.abs(lat) <= 90).all()):
            raise InputError("Every place needs a longitude, and a latitude from -90 to 90.")
        if elevation is None:
            elevation = open_dem(None).sample(lon=lon, lat=lat) if self.uses_elevation else np.nan
        return Places.at(lon=lon, lat=lat, elevation=np.asarray(elevation, dtype=float))


_MOST_EXTRAPOLATION = 1500.0  # m
_FLOOR, _CEILING = 0.4, 1.25  # times a layer's lowest and highest station


@dataclass(frozen=True)
class PhysicalLimits:
    """The range of elevation that the stations cover, and of values that a map may hold."""

    lowest: float
    highest: float
    floor: Array
    ceiling: Array

    @classmethod
    def of(cls, observations: Observations) -> "PhysicalLimits":
        """Limits for each layer of the observations."""
        heights = observations.places.elevation
        low, high = (extreme.reduce(observations.values, axis=0) for extreme in (np.fmin, np.fmax))
        if (low < 0).any():  # a quantity with both signs has no natural zero to scale from
            margin = (high - low) / 2
            floor, ceiling = low - margin, high + margin
        else:
            floor, ceiling = _FLOOR * low, _CEILING * high
        return cls(float(heights.min()), float(heights.max()), floor, ceiling)

    def damped(self, elevation: Array) -> Array:
        """Elevations that level off beyond the stations' range, at most that range beyond it."""
        within = np.clip(elevation, self.lowest, self.highest)
        reach = np.clip(self.highest - self.lowest, 1, _MOST_EXTRAPOLATION)
        return np.asarray(within + reach * np.tanh((elevation - within) / reach))

    def clip(self, values: Array) -> Array:
        """Hold values, a row for each layer, between floor and ceiling, in place."""
        return np.clip(values, self.floor[:, None], self.ceiling[:, None], out=values)
