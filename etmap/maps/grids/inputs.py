"""From climate grids to a source of each quantity that they have."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from pyproj import CRS

from etmap.arrays import Array, first_known
from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.lattice import GridLattice
from etmap.errors import Finding, InputError
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.notes import potential_note, unused_options, warming_note, wind_note
from etmap.maps.area import Area
from etmap.maps.grids.cells import GridCells
from etmap.maps.grids.et0 import GridBackground, GridEt0
from etmap.maps.grids.source import GridMeasure
from etmap.maps.grids.tiles import TileCache, Tiles
from etmap.maps.grids.times import GridTimes
from etmap.maps.source import Source
from etmap.maps.timeline import MEAN_YEAR, NORMALS, Timeline
from etmap.maps.world import MeanYearSource
from etmap.messages import option
from etmap.methods import BOOSTED, INPUT_WORDS, INPUTS, inputs_used, methods_to_try
from etmap.quantities import ET0, MEASURED, RAIN, WEATHER, Quantity
from etmap.settings.area import AreaSettings, Resolution
from etmap.settings.estimating import MethodSettings
from etmap.settings.mapping import SourceSettings
from etmap.settings.years import Period
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid
from etmap.spatial.places import KM_PER_DEGREE, Places
from etmap.weather import dates


class GridInputs:
    """A command's grids. The calendar months and the years are those of any stations with ET0."""

    def __init__(
        self,
        grids: ClimateGrids,
        settings: SourceSettings,
        dem: Dem,
        station_months: Collection[int] = (),
        station_years: tuple[int, int] | None = None,
    ) -> None:
        self._guides_stations = bool(station_months)
        self._grids, self._findings = for_method(grids, settings, guide=self._guides_stations)
        self._settings, self._dem, self._station_months = settings, dem, station_months
        self._own_cells = not station_months and _maps_own_cells(grids.lattice, settings)
        self._station_period = None
        if station_years:
            self._station_period = Period.parse("{}-{}".format(*station_years))
        self._cache = TileCache(grids.step)

    def has(self, name: str) -> bool:
        """Whether the grids give one of the inputs of Penman-Monteith."""
        return name in self._grids.inputs

    def has_days(self, quantity: Quantity) -> bool:
        """Whether they have ET0's weather, or a measured quantity, day by day."""
        if quantity == ET0:
            return self._grids.step == "daily"
        series = self._grids.series.get(quantity.name)
        return series is not None and series.step == "daily"

    @property
    def can_give_years(self) -> bool:
        """Whether they serve for a series: by their own years, or by guiding those of stations."""
        return self._guides_stations or self._grids.step != "normal"

    def sources(
        self, settings: SourceSettings, world: Mapping[Quantity, Source]
    ) -> tuple[dict[Quantity, Source], list[Finding]]:
        """For the period and step of some settings, with what was found on the way."""
        grids = self._grids
        times = GridTimes.of(
            ET0.name, grids.dates, grids.step, grids.calendar, self._period(settings)
        )
        times, timeline, findings = self._timed(times, settings)
        measured: dict[Quantity, GridMeasure] = {}
        for quantity in MEASURED:
            if quantity.name in grids.series:
                try:
                    measured[quantity], found = self._measure(quantity, settings)
                except InputError as error:
                    message = f"The grids' {quantity.short_name} is not used. {error}"
                    findings.append(Finding(f"no-{quantity.name}-map", message))
                else:
                    findings += [each.prefixed(f"{quantity.label}: ", "note") for each in found]

        cells = GridCells(grids, times, self._dem, self._tiles("tmax"))
        kind = GridBackground if self._guides_stations else GridEt0
        et0 = kind(cells, settings, timeline, measured.get(RAIN), self._on_own_cells)
        sources: dict[Quantity, Source] = {ET0: et0, **measured}
        for quantity in WEATHER:
            sources[quantity] = MeanYearSource(quantity, partial(_weather, et0, world[quantity]))
        return sources, [*grids.findings, *findings, *self._findings]

    def _period(self, settings: SourceSettings) -> Period | None:
        """Unless one is asked for, the grids' mean year is of the stations' own years."""
        return settings.span or self._station_period

    def _timed(
        self, times: GridTimes, settings: SourceSettings
    ) -> tuple[GridTimes, Timeline, list[Finding]]:
        if not self._guides_stations:
            return times, *times.timeline(settings)
        times = times.as_background(self._station_months)
        if times.variable != ET0.name:  # it is mapped itself, unless there are gauges
            with suppress(InputError):
                return times, *times.timeline(settings)
        return times, NORMALS, []

    def _measure(
        self, quantity: Quantity, settings: SourceSettings
    ) -> tuple[GridMeasure, list[Finding]]:
        grids, series = self._grids, self._grids.series[quantity.name]
        times = GridTimes.of(
            quantity.name, series.dates, series.step, series.calendar, self._period(settings)
        )
        if "normal" not in (series.step, grids.step):  # the same years as the temperatures
            shared = np.isin(dates.year_of(times.in_period), dates.year_of(grids.dates))
            if shared.any():
                times = replace(times, in_period=times.in_period[shared])
        times, timeline, findings = self._timed(times, settings)
        return GridMeasure(quantity, grids, times, timeline, self._tiles(quantity.name)), findings

    def _tiles(self, variable: str) -> Tiles:
        lattice = self._grids.series[variable].lattice
        has_record = partial(self._grids.has_record, variable)
        own_cells = self._own_cells and lattice.same_as(self._grids.lattice)
        return Tiles(lattice, self._grids.bounds, self._cache, has_record, own_cells=own_cells)

    def _on_own_cells(self, area: Area) -> Area:
        lattice = self._grids.lattice
        if self._own_cells:
            crs, cell, origin = lattice.own_cells()
            size = Resolution(cell * _metres(crs), metric=crs.is_projected)
            return replace(area, grid=Grid.covering(area.region, size, crs, origin=origin))
        if isinstance(self._settings, AreaSettings) and self._settings.resolution:
            return area
        crs = area.grid.crs  # another CRS was asked for, so only the cells' size can be kept
        side = lattice.cell_km * (1000 if crs.is_projected else 1 / KM_PER_DEGREE)
        size = Resolution(float(f"{side:.2g}"), metric=crs.is_projected)
        return replace(area, grid=Grid.covering(area.region, size, crs))


def for_method(
    grids: ClimateGrids, settings: MethodSettings, *, guide: bool
) -> tuple[ClimateGrids, list[Finding]]:
    """The grids less what the method does not use, and what the user should know of it."""
    asked, methods = option("method", settings.method), methods_to_try(settings.method)
    if methods[-1].equation is None:
        raise InputError(f"{asked} needs stations with an et0 column. Drop it, or add those.")
    if not inputs_used(settings.method):
        kept = ("tmax", "tmin", "elevation", *(quantity.name for quantity in MEASURED))
        grids = replace(grids, series={k: v for k, v in grids.series.items() if k in kept})
    lacking = [name for name in INPUTS if name not in grids.inputs]
    estimated = [name for name in lacking if name != "u2" or settings.assume_wind is None]
    if not methods[-1].estimates_by:
        estimated = [name for name in estimated if name in methods[-1].measured]
    words = " and ".join(", ".join(INPUT_WORDS[name] for name in estimated).rsplit(", ", 1))
    if estimated and not methods[-1].estimates_by:
        raise InputError(f"{asked} needs grids of {words}. Drop it, or add those.")
    if guide:
        return grids, []  # the stations' own findings tell of the method
    findings = potential_note(settings)
    if settings.warming:
        findings.append(warming_note(settings))
    used = methods if lacking else methods[:1]
    findings += unused_options(settings, used, used if "u2" in lacking else ())
    if BOOSTED in methods and lacking:
        load_model(settings.model)  # a bad file should stop the job before any cell is read
        if settings.method == "auto" and estimated:
            message = f"The grids lack {words}, which the boosted model estimates."
            findings.append(Finding("estimated-inputs", message))
        if "u2" in lacking:
            findings.append(wind_note(settings))
    return grids, findings


def _weather(et0: GridEt0, world: Source, places: Places) -> Array:
    """Crops need the weather a little beyond the grids too, where the world's serves."""
    weather = places.remembered((et0, "weather"), None, lambda: et0.mean_weather(places))
    return first_known(weather[world.quantity.name], world.values(places, MEAN_YEAR))


def _maps_own_cells(lattice: GridLattice, settings: SourceSettings) -> bool:
    """Whether the settings make a map, and leave its cells to the grids or name the same."""
    if not isinstance(settings, AreaSettings) or settings.region is None:
        return False
    crs, cell, _ = lattice.own_cells()
    if settings.crs and not CRS.from_user_input(settings.crs).equals(crs, ignore_axis_order=True):
        return False
    if not settings.resolution:
        return True
    asked = Resolution.parse(settings.resolution)
    return asked.metric == crs.is_projected and abs(asked.size / cell / _metres(crs) - 1) < 1e-3


def _metres(crs: CRS) -> float:
    """In a projection's unit; 1 for degrees."""
    return float(crs.axis_info[0].unit_conversion_factor) if crs.is_projected else 1.0
