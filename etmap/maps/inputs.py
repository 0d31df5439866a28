"""From what was read to the sources that maps, places and crops draw on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, InputError
from etmap.estimate.notes import warming_note, wind_note
from etmap.maps import world
from etmap.maps.source import Source
from etmap.maps.stations.period import Cut, PeriodSource
from etmap.maps.stations.source import StationSource
from etmap.maps.stations.values import StationValues
from etmap.maps.timeline import MEAN_YEAR
from etmap.messages import option
from etmap.quantities import ET0, RAIN, WEATHER, Quantity
from etmap.settings.mapping import SourceSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.places import Places


@dataclass(frozen=True, eq=False)
class Background:
    """What is known of every place without any station: the world climate, or climate grids."""

    et0: Source
    rain: Source | None
    weather: Callable[[Places], Mapping[str, Array]]  # as `Inputs.weather` gives it
    period: str
    findings: tuple[Finding, ...] = ()
    series: "Background | None" = None  # year by year, if the settings want that too
    files: pd.DataFrame | None = None  # how each variable of the grids was read

    @classmethod
    def world(cls, settings: SourceSettings) -> "Background":
        """The bundled world climate."""
        et0, rain = world.et0_of_world(settings), world.rain_of_world()
        return cls(et0, rain, world.weather_of_world(settings), world.PERIOD)


@dataclass(frozen=True, eq=False)
class Inputs:
    """A command's sources: stations where it has any, on top of their background."""

    settings: SourceSettings
    dem: Dem
    stations: StationValues | None
    grids: Background | None = None

    @cached_property
    def background(self) -> Background:
        """The climate grids if there are any, and otherwise the world climate."""
        return self.grids or Background.world(self.settings)

    @cached_property
    def et0(self) -> Source:
        """At the step that the settings ask for."""
        settings = self.settings
        if self.stations and len(self.stations.table):
            return self._between_stations(ET0, self.stations.table, self.background.et0)
        if self.grids:
            return self.grids.et0
        if not settings.uses("world"):
            raise InputError(
                "The stations have only rain, and ET0 needs tmax and tmin. Add stations that have "
                "them, or the word world to take ET0 from the world climate."
            )
        for name in ("period", "each_year", "each_day", "model", "max_distance"):
            if getattr(settings, name):
                raise InputError(
                    f"{option(name)} needs records of your own. The world climate is one mean "
                    f"year, of {world.PERIOD}, and rests on no station."
                )
        if settings.method not in ("auto", "penman-monteith"):
            raise InputError(
                f"The world climate gives Penman-Monteith ET0. Drop {option('method')}."
            )
        return self.background.et0

    @cached_property
    def rain(self) -> Source | None:
        """From gauges or grids, or from the world climate if that is all there is."""
        guide = self.background.rain
        if self.stations and len(self.stations.rain):
            return self._between_stations(RAIN, self.stations.rain, guide or world.rain_of_world())
        return guide if self.grids or self.settings.uses("world") else None

    @cached_property
    def series(self) -> "Inputs":
        """The same year by year, for settings that want that."""
        stations = self.stations and self.stations.series
        grids = self.grids and self.grids.series
        if not (stations or grids) or not (yearly := self.settings.year_by_year):
            raise InputError(
                f"{self.settings.why_year_by_year} needs records or grids with their years. The "
                "world climate is one mean year, and says nothing of how years differ."
            )
        return replace(self, settings=yearly, stations=stations, grids=grids)

    @property
    def period(self) -> str:
        """The time that the values are of, or nothing for normals of no stated period."""
        recorded = self.stations and len(self.stations.table)
        return self.stations.period if self.stations and recorded else self.background.period

    @property
    def findings(self) -> list[Finding]:
        """All that was found on the way to the sources."""
        found = [*(self.stations.findings if self.stations else ()), *self.background.findings]
        if self.et0.name == "world":
            message = (
                "ET0 rests on no local station. It comes from etmap's world climate alone, so heed "
                "its interval, and add local records before you design with it."
            )
            found.append(Finding("world-climate", message, "serious"))
            found += [wind_note(self.settings)]
            found += [warming_note(self.settings.warming)] if self.settings.warming else []
        return found

    def weather(self, places: Places, *only: str) -> dict[str, Array]:
        """The mean year's `tmax`, `tmin`, `ea`, `u2` and `rs`, each shaped (12, places)."""
        own, around = self._station_weather, self.background.weather(places)
        return {
            name: own[name].values(places, MEAN_YEAR) if name in own else around[name]
            for name in only or around
        }

    def _between_stations(self, quantity: Quantity, table: pd.DataFrame, guide: Source) -> Source:
        assert self.stations
        if len(widened := self.stations.widened.get(quantity.name, pd.DataFrame())):
            return PeriodSource(quantity, Cut(table, widened), self.settings, self.dem, guide)
        return StationSource(quantity, table, self.settings, self.dem, guide)

    @cached_property
    def _station_weather(self) -> dict[str, Source]:
        """Always by the default method, as plain IDW would carry a valley's air up a mountain."""
        if not self.stations:
            return {}
        update = {"interpolator": "idw-climate", "max_distance": None}
        guided, sources = self.settings.model_copy(update=update), dict[str, Source]()
        for quantity in WEATHER:
            name, table = quantity.name, self.stations.weather
            if name in table and table.loc[table[name].notna(), "month"].nunique() == 12:
                guide = world.MeanYearSource(quantity, partial(self._background_weather, name))
                sources[name] = StationSource(quantity, table, guided, self.dem, guide)
        return sources

    def _background_weather(self, name: str, places: Places) -> Array:
        return self.background.weather(places)[name]
