"""From what was read to a source of each quantity, which maps, places and crops draw on."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, InputError
from etmap.maps import world
from etmap.maps.scenario import ChangedSource, Scenario
from etmap.maps.source import Source
from etmap.maps.stations.review import SURROUNDINGS_KM
from etmap.maps.stations.source import StationSource
from etmap.maps.stations.values import StationValues
from etmap.maps.timeline import MEAN_YEAR
from etmap.messages import option, unused_option
from etmap.methods import PENMAN_MONTEITH
from etmap.quantities import ET0, MEASURED, WEATHER, Quantity
from etmap.settings.mapping import SourceSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.interpolate.choice import GUIDED
from etmap.spatial.neighbours import lie_within
from etmap.spatial.places import Places

if TYPE_CHECKING:
    from etmap.maps.grids.inputs import GridInputs

_FOR_RECORDS_ONLY = ("period", "each_year", "each_day", "model", "max_distance")
_FOR_STATIONS_ONLY = (
    *("interpolator", "power", "neighbors", "max_distance"),
    *("sites", "lat", "lon", "elevation", "step", "wmo_source", "strict", "blank_rain"),
)


@dataclass(frozen=True, eq=False)
class Inputs:
    """A command's sources: its stations, on top of its grids or else of the world climate."""

    settings: SourceSettings
    dem: Dem
    stations: StationValues | None
    grids: "GridInputs | None" = None
    scenario: Scenario | None = None  # which changes every source
    _between_stations: dict[Quantity, Source] = field(default_factory=dict, init=False)
    _changed: dict[Source, Source] = field(default_factory=dict, init=False)

    def source(self, quantity: Quantity) -> Source | None:
        """From the first of the user's stations, grids and `world` that has the quantity."""
        today = self.today(quantity)
        return self.changed(today) if today else None

    def today(self, quantity: Quantity) -> Source | None:
        """The same before any scenario."""
        if self.has_stations(quantity):
            return self._from_stations(quantity)
        if quantity in self._from_grids or self.settings.uses("world"):
            return self.background(quantity)
        return None

    def changed(self, today: Source) -> Source:
        """A source as any scenario changes it."""
        if self.scenario is None or not self.scenario.changes(today.quantity):
            return today
        return self._changed.setdefault(today, ChangedSource(today, self.scenario))

    @cached_property
    def members(self) -> dict[str, "Inputs"]:
        """The same under each member of a scenario alone, if it has several."""
        scenarios = self.scenario.each_member() if self.scenario else {}
        members = {name: replace(self, scenario=each) for name, each in scenarios.items()}
        for member in members.values():  # the stations are fitted once for all
            member._between_stations.update(self._fitted_to_stations())
        return members

    def _fitted_to_stations(self) -> dict[Quantity, Source]:
        return {x: self._from_stations(x) for x in (ET0, *MEASURED) if self.has_stations(x)}

    def background(self, quantity: Quantity) -> Source | None:
        """What is known of a quantity with no station: from the grids, or else from the world."""
        return self._from_grids.get(quantity) or self.world.get(quantity)

    def has_stations(self, quantity: Quantity) -> bool:
        """Whether any station has the quantity."""
        return self.stations is not None and quantity in self.stations.tables

    @cached_property
    def world(self) -> Mapping[Quantity, Source]:
        """The world climate, whether or not the user named it."""
        return world.world_sources(self.settings)

    @cached_property
    def et0(self) -> Source:
        """The one source that every command needs."""
        source = self.source(ET0)
        if source is None:
            raise InputError(
                "The stations have only rain, and ET0 needs tmax and tmin. Add stations that have "
                "them, or the word world to take ET0 from the world climate."
            )
        if not source.is_local:
            self._refuse_what_the_world_lacks()
        return source

    def weather(self, places: Places, *only: str) -> dict[str, Array]:
        """The mean year's `tmax`, `tmin`, `ea`, `u2` and `rs`, each shaped (12, places)."""
        weather = {}
        for quantity in WEATHER:
            if quantity.name in only or not only:
                source = self.source(quantity) or self.changed(self.world[quantity])
                weather[quantity.name] = source.values(places, MEAN_YEAR)
        return weather

    @cached_property
    def measures_humidity(self) -> bool:
        """Whether the vapour pressure of `weather` rests on any measurement."""
        tables = self.stations.tables.values() if self.stations else ()
        measured = [
            table.mapped["measured_ea"] for table in tables if "measured_ea" in table.mapped
        ]
        if measured:
            return bool(measured[0].notna().any())
        return bool(self.grids and self.grids.has("ea"))

    def series_of(self, quantity: Quantity) -> Source | None:
        """A quantity year by year, if any stations or grids have it so."""
        return self._by_year.source(quantity) if self.has_years(quantity) else None

    def has_years(self, quantity: Quantity) -> bool:
        """Whether any stations or grids have a quantity year by year."""
        return self._by_year.has_stations(quantity) or quantity in self._by_year._from_grids

    @cached_property
    def _by_year(self) -> "Inputs":
        yearly = self.settings.year_by_year
        assert yearly is not None
        stations = self.stations.series if self.stations else None
        grids = self.grids if self.grids and self.grids.can_give_years else None
        return replace(self, settings=yearly, stations=stations, grids=grids)

    @cached_property
    def series(self) -> "Inputs":
        """The same year by year, for settings that want that."""
        series, why = self._by_year, self.settings.why_year_by_year
        if series.has_stations(ET0) or (series.grids and not self.has_stations(ET0)):
            return series
        if self.has_stations(ET0) or self.grids:
            raise InputError(
                f"{why} needs records with their years, and these are normals: a mean year says "
                "nothing of how years differ."
            )
        raise InputError(
            f"{why} needs records or grids with their years. The world climate is one mean year, "
            "and says nothing of how years differ."
        )

    def findings_near(
        self, places: Places, sources: Iterable[Source], slack_km: float = 0.0
    ) -> list[Finding]:
        """What was found on the way to some sources, as far as it bears on these places."""
        findings = [*self._unused_options(), *self.grid_findings]
        if self.stations is None:
            return findings
        affecting = [source.stations_affecting(places, slack_km) for source in sources]
        affecting = [stations for stations in affecting if len(stations)]
        if not affecting:
            return [*self.stations.findings, *findings]
        idle = self._idle_stations(self.stations.sites, places, affecting)
        return [*self._without_idle(self.stations.findings, idle), *findings]

    @cached_property
    def _grid_sources(self) -> tuple[Mapping[Quantity, Source], Sequence[Finding]]:
        return self.grids.sources(self.settings, self.world) if self.grids else ({}, ())

    @property
    def _from_grids(self) -> Mapping[Quantity, Source]:
        return self._grid_sources[0]

    @property
    def grid_findings(self) -> Sequence[Finding]:
        """What was found on the way to any grids' sources."""
        if self.scenario:
            return self.scenario.findings
        return self._grid_sources[1]

    def _from_stations(self, quantity: Quantity) -> Source:
        assert self.stations
        if quantity not in self._between_stations:
            settings = self.settings
            if quantity in WEATHER:  # plain IDW would carry a valley's air up a mountain
                update = {"interpolator": "idw-climate", "max_distance": None}
                settings = settings.model_copy(update=update)
            table, background = self.stations.tables[quantity], self.background(quantity)
            source = StationSource(quantity, table, settings, self.dem, background)
            self._between_stations[quantity] = source
        return self._between_stations[quantity]

    def _refuse_what_the_world_lacks(self) -> None:
        for name in self.settings.changed(_FOR_RECORDS_ONLY):
            raise InputError(
                f"{option(name)} needs records of your own. The world climate is one mean year, "
                f"of {world.PERIOD}, and rests on no station."
            )
        if self.settings.method not in ("auto", PENMAN_MONTEITH.name):
            raise InputError(
                f"The world climate gives Penman-Monteith ET0. Drop {option('method')}."
            )

    def _unused_options(self) -> list[Finding]:
        if self.stations is not None:
            return []
        names, other_table = list(_FOR_STATIONS_ONLY), self.settings.other_table
        if not isinstance(other_table, str | Path):
            names += ["date_order", "calendar", "decimal", "sheet", "encoding"]
        if not self.grids:
            names += ["wind_height", "no_screening", "missing", "rh_mean"]
            if other_table is None:
                names += ["column", "unit"]
        return [unused_option(x, "there are no stations") for x in self.settings.changed(names)]

    def _idle_stations(
        self, sites: pd.DataFrame, places: Places, affecting: list["pd.Series[bool]"]
    ) -> set[str]:
        """Those that do not affect the places, and would not if they were usable."""
        sites = sites.dropna()
        xyz = Places.at(lon=sites["lon"].to_numpy(), lat=sites["lat"].to_numpy()).xyz
        distant = set(sites.index[~lie_within(xyz, places.xyz, SURROUNDINGS_KM)])
        counts = pd.concat(affecting)
        idle = distant.union(counts.index).difference(counts.index[counts])
        if self.settings.uses("wmo") and self.settings.interpolator in GUIDED:
            idle |= distant  # their ratios have faded, and the user cannot mend their records
        return idle

    def _without_idle(self, findings: Iterable[Finding], idle: set[str]) -> list[Finding]:
        """A station of the user's may be far by a mistake, so what is said of it becomes a note."""
        of_wmo, kept = self.settings.uses("wmo"), []
        for finding in findings:
            if finding.parts is None or (finding.level == "serious" and not of_wmo):
                kept.append(finding)
                continue
            if near := finding.among(_AllBut(idle)):
                kept.append(near)
            if not of_wmo and (far := finding.among(idle)):
                kept.append(far.prefixed("", "note"))
        return kept


@dataclass(frozen=True)
class _AllBut(Container[str]):
    others: set[str]

    def __contains__(self, station: object) -> bool:
        return station not in self.others
