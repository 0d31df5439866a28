"""The bundled world climate as a source of maps."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from etmap.arrays import Array
from etmap.climate.world import world_climate
from etmap.estimate.world import world_et0, world_half_width, world_rain_factor, world_weather
from etmap.maps.source import Source
from etmap.maps.timeline import MEAN_YEAR, NORMALS, TimeSpan
from etmap.quantities import ET0, RAIN, WEATHER, Quantity
from etmap.settings.estimating import MethodSettings
from etmap.spatial.lattice import on_lattice
from etmap.spatial.places import Places

PERIOD = "about 1991-2020"


class MeanYearSource(Source):
    """One quantity's mean year, which stands for any year or day that is asked for."""

    name, meaning = "world", "the world climate"
    description = "etmap's world climate, at each place's own height"
    timeline = NORMALS

    def __init__(
        self,
        quantity: Quantity,
        mean_year: Callable[[Places], Array],
        error: Callable[[Array, Places], Array] | None = None,
    ) -> None:
        self.quantity, self._mean_year, self._error = quantity, mean_year, error

    def _values(self, places: Places, span: TimeSpan) -> Array:
        year = places.remembered(self._mean_year, None, lambda: self._mean_year(places))
        return year if span.months == MEAN_YEAR.months else year[span.months]

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        if self._error is None:
            return super().half_widths(places, span)
        return np.asarray(self._error(self.values(places, span), places), np.float32)


def et0_of_world(settings: MethodSettings) -> Source:
    """Penman-Monteith on the world climate, with the settings' wind and warming."""
    return MeanYearSource(
        ET0,
        partial(on_lattice, lambda nodes: world_et0(**nodes.coordinates, **_assumed(settings))),
        lambda et0, places: world_half_width(et0, elevation=places.elevation),
    )


def rain_of_world() -> Source:
    """The world climate's rain."""

    def error(rain: Array, places: Places) -> Array:
        factor = world_rain_factor(rain)
        return rain * (factor - 1 / factor) / 2

    mean_year = partial(on_lattice, lambda nodes: world_climate(**nodes.coordinates).rain)
    return MeanYearSource(RAIN, mean_year, error)


def weather_of_world(settings: MethodSettings) -> Callable[[Places], Mapping[str, Array]]:
    """The inputs of Penman-Monteith at any places, by name."""
    names = [quantity.name for quantity in WEATHER]

    def at_nodes(nodes: Places) -> Array:
        weather = world_weather(**nodes.coordinates, **_assumed(settings))
        return np.concatenate([getattr(weather, name) for name in names])

    def weather(places: Places) -> dict[str, Array]:
        return dict(zip(names, np.split(on_lattice(at_nodes, places), len(names)), strict=True))

    return lambda places: places.remembered(weather, None, lambda: weather(places))


def _assumed(settings: MethodSettings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in ("site", "assume_wind", "warming")}
