"""From weather to ET0 and its interval, for stations' records and grids' cells alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from etmap.arrays import Array, Indices, Mask, Values
from etmap.estimate import drivers
from etmap.estimate.normals import Normals, thornthwaite_inputs
from etmap.methods import (
    INPUTS,
    METHODS,
    PENMAN_MONTEITH,
    THORNTHWAITE,
    UNMEASURED_RANGE_SHARES,
    Method,
    inputs_used,
    methods_to_try,
)
from etmap.settings.estimating import MethodSettings
from etmap.weather.arrays import Weather
from etmap.weather.dates import STEPS

if TYPE_CHECKING:
    from etmap.estimate.model.trained import MeanYear

_HARDLY_ANY_ET0 = 0.05  # mm/day; added to both sides of a ratio, to keep it near 1 in winter


@dataclass(frozen=True)
class Seasons:
    """Where each value of some weather stands in its place's mean year.

    `place` and `month` (from 0) broadcast to the weather's shape. The places' `normals`, and the
    model's view of them, are asked for only if some value needs them.
    """

    normals: Callable[[], Normals]
    mean_year: Callable[[], "MeanYear"]
    place: Indices
    month: Indices


@dataclass(frozen=True)
class _Part:
    """The values that one method gave."""

    method: Method
    chosen: Mask
    weather: Weather | None  # what went into Penman-Monteith
    growth: Values = 1.0  # from warming, where that is applied after the formula


class Solution:
    """ET0 of some weather, by the method that the settings ask for or the best that each allows.

    Parameters
    ----------
    measured
        Weather of any shape, with NaN for what is not known.
    settings
        The method, and any assumed wind and warming.
    seasons
        For the model.
    given
        Any ET0 that the records state themselves.
    usual
        Gives temperatures for those records, in case they have none and must be warmed.
    from_mean
        Where Tmax and Tmin come from a mean temperature. Any ET0 is an estimate there.

    Attributes
    ----------
    measured
        The weather, less what the method ignores.
    et0
        In mm/day, and NaN where no method has what it needs.
    """

    def __init__(
        self,
        measured: Weather,
        settings: MethodSettings,
        seasons: Seasons,
        *,
        given: Array | None = None,
        usual: Callable[[], Weather] | None = None,
        from_mean: Mask | bool = False,
    ) -> None:
        self._from_mean = from_mean
        self.measured = measured.only(inputs_used(settings.method))
        self._settings, self._seasons, self._given, self._usual = settings, seasons, given, usual
        self.et0: Array = np.full(measured.tmax.shape, np.nan, measured.tmax.dtype)
        self._parts: list[_Part] = []
        for method in methods_to_try(settings.method):
            wanted = np.isnan(self.et0) & self._could_use(method)
            if wanted.any():
                self._solve(method, wanted)

    def by(self, method: Method) -> Mask:
        """Which values a method gave."""
        for part in self._parts:
            if part.method is method:
                return part.chosen
        return np.zeros(self.et0.shape, bool)

    def method_numbers(self) -> np.ndarray:
        """Each value's method, as its position in `METHODS`."""
        numbers = np.zeros(self.et0.shape, np.uint8)
        for part in self._parts:
            numbers[part.chosen] = list(METHODS).index(part.method.name)
        return numbers

    def used(self, name: str) -> Array:
        """An input as it went into Penman-Monteith, measured or not; NaN under other equations."""
        values = np.full_like(self.et0, np.nan)
        for part in self._parts:
            if part.weather is not None:
                np.copyto(values, getattr(part.weather, name), where=part.chosen)
        return values

    def half_widths(self, step: Indices | int) -> Array:
        """Of each estimate's 90 % interval in mm/day, and NaN for values that are no estimates.

        `step` is the position in `STEPS` of the time that the values are to be averaged over.
        """
        half_widths = np.full_like(self.et0, np.nan)
        for part in self._parts:
            if part.method.is_estimate:
                np.copyto(half_widths, self._half_widths_of(part, step), where=part.chosen)
            if np.any(self._from_mean) and part.method.equation and part.method.is_reference:
                added = np.take(UNMEASURED_RANGE_SHARES, step) * self.et0
                wider = np.hypot(np.nan_to_num(half_widths), added)
                np.copyto(half_widths, wider, where=part.chosen & self._from_mean)
        return half_widths

    def _could_use(self, method: Method) -> Mask | bool:
        """A quick look, which spares the equations where a method can give nothing."""
        if method.equation is None:
            return self._given is not None and ~np.isnan(self._given)
        weather = self._with_wind(method)
        known = weather.has_temperatures()
        for name in method.measured:
            known = known & ~np.isnan(getattr(weather, name))
        return known

    def _with_wind(self, method: Method) -> Weather:
        if self._settings.method == "auto" and not method.is_estimate:
            return self.measured  # an assumed wind is left to the model, which gives an interval
        return self.measured.with_wind(self._settings.assume_wind)

    def _solve(self, method: Method, wanted: Mask) -> None:
        weather, warming = self._with_wind(method), self._settings.warming
        extra_et0: Values = 0.0
        if method.estimates_by == "model":
            year = self._seasons.mean_year()
            cells = year.cells(self._seasons.place, self._seasons.month)
            weather, extra_et0 = year.completed(weather, cells), year.extra_et0_at(cells)
        elif method.estimates_by == "stand-ins":
            weather = drivers.with_stand_ins(weather)

        used: Weather | None = None
        growth: Values = 1.0
        if method.equation == PENMAN_MONTEITH.equation:
            used = weather.warmed(warming)
            et0 = used.penman_monteith() + extra_et0
        elif not method.is_reference:
            et0 = self._potential(method, weather.warmed(warming))
        else:
            if warming:
                growth = warming_ratio(self._with_temperatures(), warming)
            et0 = self._plain_values(method, weather) * growth
        chosen = wanted & ~np.isnan(et0)
        if chosen.any():
            np.maximum(et0, 0, out=self.et0, where=chosen)
            self._parts.append(_Part(method, chosen, used, growth))

    def _potential(self, method: Method, weather: Weather) -> Array:
        assert method.equation is not None
        if method is not THORNTHWAITE:
            return weather.evaluate(method.equation)
        normals, cells = self._seasons.normals(), (self._seasons.place, self._seasons.month)
        tmean = (normals.weather.tmax + normals.weather.tmin) / 2 + self._settings.warming
        of_year = thornthwaite_inputs(tmean, lat=normals.lat)
        return weather.evaluate(method.equation, **{name: of_year[name][cells] for name in of_year})

    def _plain_values(self, method: Method, weather: Weather) -> Array:
        if method.equation is not None:
            return weather.evaluate(method.equation)
        assert self._given is not None
        return self._given

    def _with_temperatures(self) -> Weather:
        weather, known = self.measured, self.measured.has_temperatures()
        if self._usual is None or known.all():
            return weather
        usual = self._usual()
        return replace(
            weather,
            tmax=np.where(known, weather.tmax, usual.tmax),
            tmin=np.where(known, weather.tmin, usual.tmin),
        )

    def _half_widths_of(self, part: _Part, step: Indices | int) -> Array:
        if intervals := part.method.intervals:
            daily, monthly = intervals["daily"], intervals["monthly"]
            is_daily = np.equal(step, STEPS.index("daily"))
            floor = np.where(is_daily, daily.floor, monthly.floor)
            share = np.where(is_daily, daily.share, monthly.share)
            return np.asarray(floor * part.growth + share * self.et0)
        year = self._seasons.mean_year()
        cells = year.cells(self._seasons.place, self._seasons.month)
        estimated = [np.isnan(getattr(self.measured, name)) for name in INPUTS]
        return year.half_widths(self.et0, cells, step=step, estimated=estimated)


def warming_ratio(weather: Weather, degrees: float) -> Array:
    """How Penman-Monteith grows with warming, with FAO-56's stand-ins for what is not known."""
    whole = drivers.with_stand_ins(replace(weather, elevation=np.nan_to_num(weather.elevation)))
    before, after = whole.penman_monteith(), whole.warmed(degrees).penman_monteith()
    return (after + _HARDLY_ANY_ET0) / (before + _HARDLY_ANY_ET0)
