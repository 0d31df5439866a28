"""ET0 of many cells' steps at once, by the routes that a station's records take."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from etmap.arrays import Array, Values
from etmap.estimate import drivers
from etmap.estimate.methods import warming_ratio
from etmap.estimate.model import intervals
from etmap.estimate.normals import shape_of
from etmap.estimate.weather import INPUT_FIELDS, Weather, first_known
from etmap.maps.grids.means import TWELVE_NORMALS, Steps
from etmap.maps.grids.model_year import DOUBT, DRIVERS, EXTRA
from etmap.settings.estimating import MethodSettings
from etmap.spatial.places import Mask


@dataclass(frozen=True, eq=False)
class ModelledYear:
    """Some cells' mean year, and the rows that `model_year` gives for it."""

    measured: Weather
    rows: Array

    @cached_property
    def weather(self) -> Weather:
        """With nothing missing."""
        whole = drivers.completed(self.measured, np.moveaxis(self.rows[DRIVERS], 0, -1))
        inputs = {name: getattr(whole, name).astype(np.float32) for name in INPUT_FIELDS}
        return replace(whole, **inputs)

    @cached_property
    def levels(self) -> dict[str, Array]:
        """What each input is in proportion to its `shape_of`."""
        year = self.weather
        return {
            name: (getattr(year, name) / shape_of(name, year)).astype(np.float32)
            for name in INPUT_FIELDS
        }


@dataclass(frozen=True, eq=False)
class Solution:
    """Weather by step and cell, and all that follows. The model is asked only if it is needed."""

    settings: MethodSettings
    measured: Weather
    steps: Steps
    modelled: Callable[[], ModelledYear]
    rest: Values = 0.0  # what the ET0 of averaged records has beyond that of their mean weather

    @cached_property
    def lacking(self) -> Mask:
        """Which steps have temperatures but not every other input."""
        return _lacking(self.measured)

    @cached_property
    def weather(self) -> Weather:
        """With what is lacking estimated, and after any warming."""
        whole = self.measured.with_wind(self.settings.assume_wind)
        if self._uses_model:
            year = self.modelled()
            if self.steps == TWELVE_NORMALS:
                guesses = {name: getattr(year.weather, name) for name in INPUT_FIELDS}
            else:
                levels = {name: level[self.steps.months] for name, level in year.levels.items()}
                guesses = {name: levels[name] * shape_of(name, whole) for name in levels}
            whole = drivers.filled(whole, **guesses)
        if self.settings.method != "penman-monteith" and _lacking(whole).any():
            whole = drivers.with_stand_ins(whole)  # for pmt, or too few days for the model
        return whole.warmed(self.settings.warming)

    @cached_property
    def et0(self) -> Array:
        """In mm/day."""
        if self.settings.method == "hargreaves":
            warming = self.settings.warming
            growth = warming_ratio(self.measured, warming) if warming else 1
            return np.asarray(self.measured.hargreaves() * growth, np.float32)
        et0 = self.weather.penman_monteith()
        if self._uses_model and (extra := np.nan_to_num(self.modelled().rows[EXTRA])).any():
            et0 = np.maximum(et0 + extra[self.steps.months] * self.lacking, 0)
        return np.asarray(et0, np.float32)

    @property
    def with_rest(self) -> Array:
        """ET0 as the mean of the records' own."""
        return np.maximum(self.et0 + self.rest, 0, dtype=np.float32)

    def half_widths(self) -> Array:
        """Of the 90 % interval that estimating the lacking inputs adds; NaN if none lacks."""
        step = self.steps.step
        half_width = intervals.formula_half_width(self.et0, daily=np.array(step == "daily"))
        if self._uses_model:
            year = self.modelled()
            doubt = year.rows[DOUBT][self.steps.months]
            if step != "normal":  # one month or day has weather that its temperatures do not show
                slopes = drivers.sensitivities(year.weather, drivers.drivers_of(year.weather))
                noise = slopes[self.steps.months] * intervals.STEP_HALF_WIDTHS[step]
                noise = np.linalg.norm(noise * ~self.measured.measured(), axis=-1)
                doubt = np.hypot(
                    doubt, noise / (year.weather.penman_monteith()[self.steps.months] + 1)
                )
            half_width = first_known(doubt * (self.et0 + 1), half_width)
        return np.where(self.lacking, half_width, np.nan).astype(np.float32)

    @property
    def _uses_model(self) -> bool:
        return self.settings.method in ("auto", "boosted") and bool(self.lacking.any())


def _lacking(weather: Weather) -> Mask:
    return np.asarray(np.isnan(weather.ea + weather.u2 + weather.rs) & weather.has_temperatures())
