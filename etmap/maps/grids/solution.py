"""ET0 of many cells' steps at once, by the routes that a station's records take.

Nothing here is a `cached_property`. In Python 3.11 each has one lock for all instances, and asking
for the model under it could wait for ever on a thread that is working out a tile.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from etmap.arrays import Array, Mask, Values, first_known
from etmap.estimate import drivers
from etmap.estimate.methods import warming_ratio
from etmap.estimate.model import intervals
from etmap.estimate.normals import shape_of
from etmap.methods import INPUTS
from etmap.estimate.weather import Weather
from etmap.maps.grids.means import TWELVE_NORMALS, Steps
from etmap.maps.grids.model_year import DOUBT, DRIVERS, EXTRA
from etmap.settings.estimating import MethodSettings


class ModelledYear:
    """Some cells' mean year, completed from the rows that `model_year` gives for it."""

    def __init__(self, measured: Weather, rows: Array) -> None:
        whole = drivers.completed(measured, np.moveaxis(rows[DRIVERS], 0, -1))
        inputs = {name: getattr(whole, name).astype(np.float32) for name in INPUTS}
        self.weather, self.rows = replace(whole, **inputs), rows
        self._levels: dict[str, Array] = {}

    def inputs_for(self, weather: Weather, steps: Steps) -> dict[str, Array]:
        """Humidity, wind and radiation, moved from their means by each step's temperatures."""
        means = {name: getattr(self.weather, name) for name in INPUTS}
        if steps == TWELVE_NORMALS:
            return means
        levels = self._levels = self._levels or {
            name: means[name] / shape_of(name, self.weather).astype(np.float32) for name in means
        }
        return {
            name: level[steps.months] * shape_of(name, weather).astype(np.float32)
            for name, level in levels.items()
        }


class Solution:
    """From weather by step and cell: that `weather` completed and warmed, and its `et0` in mm/day.

    The model is asked only if it is needed. `rest` is what the ET0 of averaged records has beyond
    that of their mean weather.
    """

    def __init__(
        self,
        settings: MethodSettings,
        measured: Weather,
        steps: Steps,
        modelled: Callable[[], ModelledYear],
        rest: Values = 0.0,
    ) -> None:
        self.measured, self._steps, self._lacking = measured, steps, _lacking(measured)
        uses_model = settings.method in ("auto", "boosted") and self._lacking.any()
        self._year = year = modelled() if uses_model else None

        whole = measured.with_wind(settings.assume_wind)
        if year:
            whole = drivers.filled(whole, **year.inputs_for(whole, steps))
        if settings.method != "penman-monteith" and _lacking(whole).any():
            whole = drivers.with_stand_ins(whole)  # for pmt, or too few days for the model
        self.weather = whole.warmed(settings.warming)

        if settings.method == "hargreaves":
            growth = warming_ratio(measured, settings.warming) if settings.warming else 1
            et0 = measured.hargreaves() * growth
        else:
            et0 = self.weather.penman_monteith()
        if year and (extra := np.nan_to_num(year.rows[EXTRA])).any():
            et0 = np.maximum(et0 + extra[steps.months] * self._lacking, 0)
        self.et0: Array = np.maximum(et0 + rest, 0).astype(np.float32, copy=False)

    def half_widths(self) -> Array:
        """Of the 90 % interval that estimating the lacking inputs adds; NaN if none lacks."""
        step, months = self._steps.step, self._steps.months
        half_width = intervals.formula_half_width(self.et0, daily=np.array(step == "daily"))
        if year := self._year:
            doubt = year.rows[DOUBT][months]
            if step != "normal":  # one month or day has weather that its temperatures do not show
                slopes = drivers.sensitivities(year.weather, drivers.drivers_of(year.weather))
                noise = slopes[months] * intervals.STEP_HALF_WIDTHS[step]
                noise = np.linalg.norm(noise * ~self.measured.measured(), axis=-1)
                doubt = np.hypot(doubt, noise / (year.weather.penman_monteith()[months] + 1))
            half_width = first_known(doubt * (self.et0 + 1), half_width)
        return np.where(self._lacking, half_width, np.nan).astype(np.float32)


def _lacking(weather: Weather) -> Mask:
    """Which steps have temperatures but not every other input."""
    return np.asarray(np.isnan(weather.ea + weather.u2 + weather.rs) & weather.has_temperatures())
