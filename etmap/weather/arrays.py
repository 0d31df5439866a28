"""The weather that the equations take, for stations' records and for grids' cells alike."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

import numpy as np

from etmap.arrays import Array, Mask, first_known
from etmap.methods import INPUTS
from etmap.physics import air, potential, reference


@dataclass(frozen=True)
class Weather:
    """Arrays that broadcast to one shape, such as (time, place), with NaN for what is not known.

    Attributes
    ----------
    tmax, tmin
        Highest and lowest temperature in °C; of a month, the means of its days'.
    ea
        Vapour pressure in kPa.
    u2
        Wind speed at 2 m in m/s.
    rs, ra
        Solar radiation at the ground and at the top of the atmosphere, in MJ/m²/day.
    elevation
        In m.
    soil_heat
        Soil heat flux in MJ/m²/day, which is 0 for days.
    """

    tmax: Array
    tmin: Array
    ea: Array
    u2: Array
    rs: Array
    ra: Array
    elevation: Array
    soil_heat: Array

    def __getitem__(self, which: Any) -> "Weather":
        return Weather(*(getattr(self, field.name)[which] for field in fields(self)))

    def evaluate(self, equation: str, **others: Array) -> Array:
        """A method's equation, given the fields that its arguments name and any `others`."""
        arguments = {name: getattr(self, name) for name in arguments_of(equation)}
        return _function(equation)(**arguments, **others)

    def penman_monteith(self) -> Array:
        """FAO-56 ET0, and NaN where an input is missing."""
        return reference.penman_monteith(**vars(self))

    def hargreaves(self) -> Array:
        """Hargreaves ET0."""
        return self.evaluate("hargreaves")

    def pmt(self) -> Array:
        """FAO's temperature-only Penman-Monteith."""
        return replace(self, u2=np.asarray(reference.DEFAULT_WIND)).evaluate("pmt")

    def with_wind(self, assumed: float | None) -> "Weather":
        """With this wind, if one is given, wherever none is known."""
        if assumed is None:
            return self
        return replace(self, u2=first_known(self.u2, assumed))

    def warmed(self, degrees: float) -> "Weather":
        """Warmer by so many °C, at the same relative humidity, wind and radiation."""
        if not degrees:
            return self
        tmax, tmin = self.tmax + degrees, self.tmin + degrees
        before = air.mean_saturation_pressure(tmax=self.tmax, tmin=self.tmin)
        after = air.mean_saturation_pressure(tmax=tmax, tmin=tmin)
        return replace(self, tmax=tmax, tmin=tmin, ea=self.ea * after / before)

    def has_temperatures(self) -> Mask:
        """Where Tmax and Tmin are both known and in order."""
        return self.tmax >= self.tmin

    def measured(self) -> Mask:
        """Whether humidity, wind and radiation are known, along a new last axis."""
        return np.stack([~np.isnan(getattr(self, name)) for name in INPUTS], axis=-1)

    def has_any_input(self) -> bool:
        """Whether humidity, wind or radiation is known anywhere."""
        return not all(np.isnan(getattr(self, name)).all() for name in INPUTS)

    def only(self, inputs: tuple[str, ...]) -> "Weather":
        """The same with temperatures and these of the `INPUTS`, and the others forgotten."""
        unknown = np.broadcast_to(np.array(np.nan, self.tmax.dtype), self.tmax.shape)
        return replace(self, **{name: unknown for name in INPUTS if name not in inputs})

    def temperatures_only(self) -> "Weather":
        """The same with humidity, wind and radiation forgotten."""
        return self.only(())


@cache
def arguments_of(equation: str) -> tuple[str, ...]:
    """The fields of `Weather` that a method's equation takes."""
    parameters = inspect.signature(_function(equation)).parameters
    return tuple(field.name for field in fields(Weather) if field.name in parameters)


def _function(equation: str) -> Callable[..., Array]:
    module = reference if hasattr(reference, equation) else potential
    function: Callable[..., Array] = getattr(module, equation)
    return function
