"""A trained model: a predictor, with what it takes to use measurements and to state the error."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from etmap.arrays import Array, floats
from etmap.estimate import drivers
from etmap.estimate.model import intervals
from etmap.estimate.model.boosted import Boosted
from etmap.estimate.model.domain import FAR_KM, Domain
from etmap.estimate.model.features import Features
from etmap.estimate.model.learned import Learned
from etmap.estimate.model.local import LocalCheck, local_shift
from etmap.estimate.model.measured_drivers import conditioned
from etmap.estimate.normals import Normals, shape_of
from etmap.estimate.weather import INPUT_FIELDS, Indices, Mask, Weather

Predictor = Boosted | Learned


@dataclass(frozen=True)
class MeanYear:
    """A model's view of each station's mean year, by station and month."""

    weather: Weather  # with nothing missing
    extra_et0: Array
    half_width: Array
    slopes: Array  # of ET0 to each driver
    outside: Mask
    far: Mask  # by station
    shift: Array  # of the drivers, learned from full stations nearby
    local_check: LocalCheck | None

    @cached_property
    def et0(self) -> Array:
        """In mm/day."""
        return floats(np.maximum(self.weather.penman_monteith() + self.extra_et0, 0))

    @cached_property
    def _levels(self) -> dict[str, Array]:
        year = self.weather
        return {name: getattr(year, name) / shape_of(name, year) for name in INPUT_FIELDS}

    def at_records(
        self, records: Weather, *, cells: Indices, step_half_widths: Array
    ) -> tuple[Array, Array]:
        """ET0 and its half-width for single days or months, each on its own temperatures.

        Humidity, wind and radiation move from their monthly means with the record's temperatures.
        """
        levels = self._levels
        guesses = {name: levels[name].take(cells) * shape_of(name, records) for name in levels}
        whole = drivers.filled(records, **guesses)
        et0 = np.maximum(whole.penman_monteith() + self.extra_et0.take(cells), 0)
        weather_noise = self.slopes.reshape(-1, 3)[cells] * step_half_widths * ~records.measured()
        squared = self.half_width.take(cells) ** 2 + (weather_noise**2).sum(axis=1)
        return et0, np.sqrt(squared) * (et0 + 1) / (self.et0.take(cells) + 1)


@dataclass(frozen=True)
class Model:
    """What a model file holds."""

    predictor: Predictor
    domain: Domain
    covariance: Array  # of the drivers' errors at held-out stations
    factor: Array  # coefficients for `intervals.factor_inputs`
    about: dict[str, Any]  # how it was trained and how it scored

    def mean_year(self, normals: Normals) -> MeanYear:
        """Estimates for usable stations, from all that they and their neighbours have measured."""
        features = Features.of(normals)
        expected, extra_et0 = self.predictor.predict(normals, features)
        shift, local_check = local_shift(normals, expected, extra_et0)
        best, covariance = conditioned(
            expected + shift,
            measured=drivers.drivers_of(normals.weather),
            covariance=self.covariance,
        )
        weather = drivers.completed(normals.weather, best)
        slopes = drivers.sensitivities(weather, best)
        distance_km, outside = self.domain.distance_km(normals), self.domain.outside(normals)
        inputs = intervals.factor_inputs(
            normals, features, distance_km=distance_km, et0=weather.penman_monteith()
        )
        half_width = intervals.spread_of(slopes, covariance) * np.exp(inputs @ self.factor)
        half_width *= intervals.widening(normals, outside=outside)
        far = distance_km > FAR_KM
        return MeanYear(weather, extra_et0, half_width, slopes, outside, far, shift, local_check)
