"""The bundled world climate as a source of each quantity."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from etmap.arrays import Array
from etmap.climate.world import world_climate
from etmap.errors import Finding
from etmap.estimate.normals import thornthwaite_inputs
from etmap.estimate.notes import warming_note, wind_note
from etmap.estimate.world import world_half_width, world_rain_factor, world_weather
from etmap.maps.source import Source
from etmap.maps.timeline import MEAN_YEAR, NORMALS, TimeSpan
from etmap.methods import THORNTHWAITE, potential_method
from etmap.quantities import ET0, RAIN, WEATHER, Quantity
from etmap.settings.estimating import MethodSettings
from etmap.spatial.lattice import on_lattice
from etmap.spatial.places import Places
from etmap.weather.arrays import Weather

PERIOD = "about 1991-2020"


class MeanYearSource(Source):
    """One quantity's mean year, which stands for any year or day that is asked for."""

    name, origin, period = "world", "the world climate", PERIOD
    description = summary = "etmap's world climate, at each place's own height"
    timeline, is_local = NORMALS, False

    def __init__(self, quantity: Quantity, mean_year: Callable[[Places], Array]) -> None:
        self.quantity, self._mean_year = quantity, mean_year

    def _values(self, places: Places, span: TimeSpan) -> Array:
        year = places.remembered(self._mean_year, None, lambda: self._mean_year(places))
        return year if span.months == MEAN_YEAR.months else year[span.months]


class WorldEt0(MeanYearSource):
    """Penman-Monteith on the world climate, with the settings' wind and warming.

    Stations of a potential formula are guided by that formula, or their map would fade into ET0.
    """

    def __init__(self, settings: MethodSettings) -> None:
        def at_nodes(nodes: Places) -> Array:
            weather, method = _weather(nodes, settings), potential_method(settings.method)
            if method is None or method.equation is None:
                return weather.penman_monteith()
            if method is not THORNTHWAITE:
                return weather.evaluate(method.equation)
            of_year = thornthwaite_inputs((weather.tmax + weather.tmin).T / 2, lat=nodes.lat)
            return weather.evaluate(method.equation, **{name: of_year[name].T for name in of_year})

        super().__init__(ET0, partial(on_lattice, at_nodes))
        self._settings = settings

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        et0 = self.values(places, span)
        return world_half_width(et0, elevation=places.elevation).astype(np.float32)

    def findings_at(self, places: Places, names: Sequence[str]) -> list[Finding]:
        message = (
            "ET0 rests on no local station. It comes from etmap's world climate alone, so heed "
            "its interval, and add local records before you design with it."
        )
        findings = [Finding("world-climate", message, "serious"), wind_note(self._settings)]
        if self._settings.warming:
            findings.append(warming_note(self._settings))
        return findings


class WorldRain(MeanYearSource):
    """The world climate's rain."""

    def __init__(self) -> None:
        def at_nodes(nodes: Places) -> Array:
            return world_climate(**nodes.coordinates).rain

        super().__init__(RAIN, partial(on_lattice, at_nodes))

    def half_widths(self, places: Places, span: TimeSpan) -> Array:
        rain = self.values(places, span)
        factor = world_rain_factor(rain)
        return np.asarray(rain * (factor - 1 / factor) / 2, np.float32)


def world_sources(settings: MethodSettings) -> dict[Quantity, Source]:
    """ET0, rain, and the inputs of Penman-Monteith."""

    def at_nodes(nodes: Places) -> Array:
        weather = _weather(nodes, settings)
        return np.concatenate([getattr(weather, quantity.name) for quantity in WEATHER])

    def mean_year(number: int, places: Places) -> Array:
        every = places.remembered(at_nodes, None, lambda: on_lattice(at_nodes, places))
        return every[12 * number : 12 * (number + 1)]

    sources: dict[Quantity, Source] = {ET0: WorldEt0(settings), RAIN: WorldRain()}
    for number, quantity in enumerate(WEATHER):
        sources[quantity] = MeanYearSource(quantity, partial(mean_year, number))
    return sources


def _weather(places: Places, settings: MethodSettings) -> Weather:
    return world_weather(
        **places.coordinates,
        site=settings.site,
        assume_wind=settings.assume_wind,
        warming=settings.warming,
    )
