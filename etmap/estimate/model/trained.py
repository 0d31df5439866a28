"""A trained model: a predictor, with what it takes to use measurements and to state the error."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from etmap.arrays import Array, Indices, Mask, floats
from etmap.climate.world import sheltered
from etmap.estimate import drivers
from etmap.estimate.model import intervals
from etmap.estimate.model.boosted import Boosted
from etmap.estimate.model.domain import FAR_KM, Domain
from etmap.estimate.model.features import Features
from etmap.estimate.model.learned import Learned
from etmap.estimate.model.local import LocalCheck, local_shift
from etmap.estimate.model.measured_drivers import conditioned
from etmap.estimate.model.own_records import towards_given, towards_odd_days
from etmap.estimate.normals import Normals, shape_of
from etmap.estimate.weather import INPUT_FIELDS, Weather
from etmap.settings.estimating import MethodSettings

Predictor = Boosted | Learned
_HARGREAVES_SHARE = 0.3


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

    def completed(self, records: Weather, *, cells: Indices) -> Weather:
        """Single days or months, with what they lack moved from its mean by their temperatures."""
        levels = self._levels
        guesses = {name: levels[name].take(cells) * shape_of(name, records) for name in levels}
        return drivers.filled(records, **guesses)

    def half_width_of(self, et0: Array, *, cells: Indices, step_half_widths: Array) -> Array:
        """For the ET0 of single days or months, given what their step adds to each driver's."""
        weather_noise = self.slopes.reshape(-1, 3)[cells] * step_half_widths
        squared = self.half_width.take(cells) ** 2 + np.einsum("rd,rd->r", *[weather_noise] * 2)
        return floats(np.sqrt(squared) * (et0 + 1) / (self.et0.take(cells) + 1))


@dataclass(frozen=True)
class Model:
    """What a model file holds."""

    predictor: Predictor
    domain: Domain
    covariance: Array  # of the drivers' errors at held-out stations
    factor: dict[str, float]  # coefficients of `intervals.factor_inputs`
    about: dict[str, Any]  # how it was trained and how it scored
    # Whether its wind is that of open sites. Users' models give the wind of their own stations.
    open_wind: bool = False

    def mean_year(
        self, normals: Normals, settings: MethodSettings, *, local: bool = True
    ) -> MeanYear:
        """Estimates for usable stations, from what they and, if `local`, the others measured."""
        features, measured = Features(normals), drivers.drivers_of(normals.weather)
        in_the_open, extra_et0 = self.predictor.predict(features)
        farm = self.open_wind and settings.site == "farm"
        expected = on_farmland(in_the_open, features) if farm else in_the_open
        shift, check = np.zeros_like(expected), None
        if local:
            shift, check = local_shift(normals, expected, extra_et0)
        expected = expected + shift
        has_wind = np.asarray(~np.isnan(normals.weather.u2).all(axis=1))
        if self.open_wind:  # an anemometer shows the exposure, so `site` has no say
            expected[has_wind, :, drivers.WIND] = in_the_open[has_wind, :, drivers.WIND]
        best, covariance = conditioned(expected, measured=measured, covariance=self.covariance)
        weather = normals.weather.with_wind(settings.assume_wind)
        # Models of format 1 never had these steps, and keep their numbers.
        if isinstance(self.predictor, Boosted) and self.predictor.inputs["start"]:
            best = towards_odd_days(best, root_wind=normals.odd_root_wind, days=normals.odd_days)
            best = towards_given(best, weather, normals.given)
        weather = drivers.completed(weather, best)
        slopes = drivers.sensitivities(weather, best)
        distance_km, outside = self.domain.distance_km(normals), self.domain.outside(normals)
        inputs = intervals.factor_inputs(
            self.factor,
            features,
            normals,
            distance_km=distance_km,
            et0=weather.penman_monteith(),
            farm=farm & ~has_wind,
        )
        factor = np.exp(np.einsum("smt,t->sm", inputs, list(self.factor.values())))
        half_width = intervals.spread_of(slopes, covariance) * factor
        half_width *= intervals.widening(normals, outside=outside)
        far = distance_km > FAR_KM
        return MeanYear(weather, extra_et0, half_width, slopes, outside, far, shift, check)


def on_farmland(in_the_open: Array, features: Features) -> Array:
    """The drivers with their wind sheltered."""
    open_root, farm = np.maximum(in_the_open[..., drivers.WIND], 0.3), in_the_open.copy()
    root = np.sqrt(sheltered(open_root.T**2, shelter=features.world["world_shelter"].T)).T
    farm[..., drivers.WIND] = root
    # Hargreaves' formula was fitted over watered grass, so it is a second opinion on a farm's wind.
    weather = features.normals.weather.temperatures_only()
    et0 = drivers.et0_from(weather, farm)
    slope = (drivers.et0_from(weather, farm + 0.1 * np.eye(3)[drivers.WIND]) - et0) / 0.1
    step = (slope * (weather.hargreaves() - et0)).mean(axis=1) / ((slope**2).mean(axis=1) + 1)
    farm[..., drivers.WIND] = np.minimum(root + _HARGREAVES_SHARE * step[:, None], open_root)
    return farm
