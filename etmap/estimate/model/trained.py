"""A trained model: a predictor, with what it takes to use measurements and to state the error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from etmap.arrays import Array, Indices, Mask, Values
from etmap.climate.world import sheltered
from etmap.climate.world.lattice import NodeGrid
from etmap.estimate import drivers
from etmap.estimate.model import intervals
from etmap.estimate.model.boosted import Boosted
from etmap.estimate.model.features import Features
from etmap.estimate.model.intervals import FAR_KM, Domain
from etmap.estimate.model.learned import Learned
from etmap.estimate.model.local import LocalCheck, local_shift
from etmap.estimate.model.measurements import (
    conditioned,
    remaining_covariance,
    towards_given,
    towards_odd_days,
)
from etmap.estimate.normals import Normals, shape_of
from etmap.estimate.world import world_half_width
from etmap.methods import INPUTS
from etmap.settings.estimating import MethodSettings
from etmap.weather.arrays import Weather

Predictor = Boosted | Learned
_HARGREAVES_SHARE = 0.3


@dataclass(frozen=True)
class Expectation:
    """What a model makes of the mean year at some usable stations, by station and month."""

    drivers: Array  # along a last axis, with the measured ones as they are
    extra_et0: Array  # what a learner's ET0 has beyond that of any drivers
    local_shift: Array | None = None  # of the drivers, learned from full stations nearby
    local_check: LocalCheck | None = None


@dataclass(frozen=True)
class Errors:
    """How far an expectation may be out, by station and month."""

    half_width: Array  # of the mean year's ET0, in mm/day
    slopes: Array  # of ET0 to each driver
    outside: Mask  # of the range that the model was trained on
    far: Mask  # by station: from all that it was trained on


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
    familiarity: NodeGrid | None = None  # of a model for the whole world; see `widened_abroad`

    def mean_year(
        self, normals: Normals, settings: MethodSettings, *, local: bool = True
    ) -> "MeanYear":
        """Complete the mean year of some stations or cells.

        Parameters
        ----------
        normals
            What is known of them. Those that are not `usable` get NaN.
        settings
            For the kind of site, and any assumed wind.
        local
            Whether stations with a known ET0 may correct the others.
        """
        return MeanYear(self, normals, settings, local=local)

    def expect(self, normals: Normals, settings: MethodSettings, *, local: bool) -> Expectation:
        """The drivers at usable stations, from the predictor and from what was measured."""
        features = Features(normals)
        in_the_open, extra_et0 = self.predictor.predict(features)
        expected = in_the_open
        if self._is_for_farms(settings) and isinstance(self.predictor, Boosted):
            expected = on_farmland(in_the_open, self.predictor.view(features))
        shift, check = None, None
        if local:
            shift, check = local_shift(normals, expected, extra_et0)
            expected = expected + shift
        if self.open_wind:  # an anemometer shows the exposure, so `site` has no say
            has_wind = normals.has_wind()
            expected[has_wind, :, drivers.WIND] = in_the_open[has_wind, :, drivers.WIND]
        if normals.weather.has_any_input():
            measured = drivers.drivers_of(normals.weather)
            expected = conditioned(expected, measured=measured, covariance=self.covariance)
        # Models of format 1 never had these steps, and keep their numbers.
        if isinstance(self.predictor, Boosted) and self.predictor.inputs["start"]:
            weather = normals.weather.with_wind(settings.assume_wind)
            expected = towards_odd_days(expected, normals)
            expected = towards_given(expected, weather, normals.given)
        return Expectation(expected, extra_et0, shift, check)

    def errors(
        self, normals: Normals, settings: MethodSettings, *, expected: Array, et0: Array
    ) -> Errors:
        """Of the `expected` drivers at usable stations, which give this `et0`."""
        slopes = drivers.sensitivities(normals.weather, expected)
        covariance = remaining_covariance(normals.weather.measured(), self.covariance)
        distance_km, outside = self.domain.distance_km(normals), self.domain.outside(normals)
        inputs = intervals.factor_inputs(
            self.factor,
            Features(normals),
            normals,
            distance_km=distance_km,
            et0=et0,
            farm=self._is_for_farms(settings) & ~normals.has_wind(),
        )
        factor = np.exp(np.einsum("smt,t->sm", inputs, list(self.factor.values())))
        spread = intervals.spread_of(slopes, covariance)
        half_width = spread * factor
        if self.familiarity:
            # Thermometers alone are no surer there than the world climate is.
            least = world_half_width(et0, elevation=normals.elevation[:, None])
            if normals.weather.has_any_input():
                nothing = remaining_covariance(np.zeros((1, 12, 3), bool), self.covariance)
                least *= spread / intervals.spread_of(slopes, nothing)
            familiarity = self.familiarity.at(lon=normals.lon, lat=normals.lat)[:, 0]
            half_width = intervals.widened_abroad(half_width, least=least, familiarity=familiarity)
        half_width *= intervals.widening(normals, outside=outside)
        return Errors(half_width, slopes, outside, far=distance_km > FAR_KM)

    def _is_for_farms(self, settings: MethodSettings) -> bool:
        return self.open_wind and settings.site == "farm"


class MeanYear:
    """A model's view of some places' mean year, and of their single days and months.

    Its arrays have a row for each usable place. An earlier `expectation` saves asking the model.
    """

    def __init__(
        self,
        model: Model,
        normals: Normals,
        settings: MethodSettings,
        *,
        local: bool = False,
        expectation: Expectation | None = None,
    ) -> None:
        usable = normals.usable()
        self.model, self._settings = model, settings
        self.normals = normals if usable.all() else normals[usable]
        self._rows = np.where(usable, np.cumsum(usable) - 1, len(self.normals))
        if expectation is None and usable.any():
            expectation = model.expect(self.normals, settings, local=local)
        self.expectation = expectation or Expectation(np.empty((0, 12, 3)), np.empty((0, 12)))
        measured = self.normals.weather.with_wind(settings.assume_wind)
        self.weather = drivers.completed(measured, self.expectation.drivers)
        self._levels = {
            name: getattr(self.weather, name) / shape_of(name, self.weather) for name in INPUTS
        }
        # Not cached properties, which in Python 3.11 share one lock among all threads.
        self._plain_et0: Array | None = None
        self._errors: Errors | None = None

    @property
    def et0(self) -> Array:
        """In mm/day."""
        return np.maximum(self._penman_monteith() + self.expectation.extra_et0, 0)

    @property
    def errors(self) -> Errors:
        """They cost more than the values, so they are worked out only when asked for."""
        if self._errors is None:
            self._errors = self.model.errors(
                self.normals,
                self._settings,
                expected=self.expectation.drivers,
                et0=self._penman_monteith(),
            )
        return self._errors

    def cells(self, place: Indices, month: Indices) -> Indices:
        """Where some of the places and months (from 0) are, for the methods below."""
        return np.asarray(self._rows[place] * 12 + month)

    def completed(self, records: Weather, cells: Indices) -> Weather:
        """Single days or months, with what they lack moved from its mean by their temperatures."""
        guesses = {
            name: _at(level, cells) * shape_of(name, records)
            for name, level in self._levels.items()
        }
        return drivers.filled(records, **guesses)

    def extra_et0_at(self, cells: Indices) -> Values:
        """What to add to Penman-Monteith; NaN where the place is not usable."""
        return _at(self.expectation.extra_et0, cells)

    def half_widths(
        self, et0: Array, cells: Indices, *, step: Indices | int, estimated: Sequence[Mask]
    ) -> Array:
        """For the ET0 of single days or months, given which of their drivers are estimated."""
        squared = _at(self.errors.half_width, cells) ** 2
        if np.any(step):  # one day or month has weather that its temperatures do not show
            for driver, is_estimated in enumerate(estimated):
                slope = _at(self.errors.slopes[..., driver], cells)
                squared += (slope * intervals.STEP_HALF_WIDTHS[step, driver] * is_estimated) ** 2
        return np.asarray(np.sqrt(squared) * (et0 + 1) / (_at(self.et0, cells) + 1))

    def _penman_monteith(self) -> Array:
        if self._plain_et0 is None:
            self._plain_et0 = self.weather.penman_monteith()
        return self._plain_et0


def _at(by_place: Array, cells: Indices) -> Array:
    """Values by usable place and month at some cells. The unusable places share a row of NaN."""
    padded = np.concatenate([by_place, np.full((1, 12), np.nan, by_place.dtype)])
    return padded.take(cells)


def on_farmland(in_the_open: Array, features: Features) -> Array:
    """The drivers with their wind sheltered."""
    open_root, farm = np.maximum(in_the_open[..., drivers.WIND], 0.3), in_the_open.copy("K")
    root = np.sqrt(sheltered(open_root.T**2, shelter=features.world["world_shelter"].T)).T
    farm[..., drivers.WIND] = root
    # Hargreaves' formula was fitted over watered grass, so it is a second opinion on a farm's wind.
    weather = drivers.bare_year(features.normals.weather)
    et0 = drivers.et0_from(weather, farm)
    slope = (drivers.et0_from(weather, drivers.nudged(farm, drivers.WIND, 0.1)) - et0) / 0.1
    step = (slope * (weather.hargreaves() - et0)).mean(axis=1) / ((slope**2).mean(axis=1) + 1)
    farm[..., drivers.WIND] = np.minimum(root + _HARGREAVES_SHARE * step[:, None], open_root)
    return farm
