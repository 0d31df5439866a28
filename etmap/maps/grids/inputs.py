"""From a command's grid sources to what maps, places and crops draw on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pyproj import CRS

from etmap.climate.grids import dates
from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.lattice import Lattice
from etmap.climate.grids.read import open_grids
from etmap.errors import Finding, InputError
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.notes import warming_note, wind_note
from etmap.estimate.weather import INPUT_FIELDS, Weather
from etmap.maps.grids.cells import GridCells
from etmap.maps.grids.means import GridRecords
from etmap.maps.grids.source import GridEt0, GridRain
from etmap.maps.grids.tiles import Tiles
from etmap.maps.timeline import Timeline
from etmap.messages import option
from etmap.settings.estimating import MethodSettings
from etmap.settings.mapping import AreaSettings, Resolution, SourceSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid
from etmap.spatial.places import Places
from etmap.spatial.region import Bounds, Region
from etmap.spatial.sphere import KM_PER_DEGREE

_INPUT_WORDS = {"ea": "humidity", "u2": "wind", "rs": "radiation"}


@dataclass(frozen=True, eq=False)
class GridInputs:
    """The sources that some climate grids give, and what was found on the way."""

    grids: ClimateGrids
    et0: GridEt0
    rain: GridRain | None
    period: str
    findings: tuple[Finding, ...]

    @classmethod
    def of(
        cls, grids: ClimateGrids, settings: SourceSettings, dem: Dem, *, guide: bool = False
    ) -> "GridInputs":
        """Grids that `guide` stations need not have the times that are mapped."""
        grids, findings = for_method(grids, settings, guide=guide)
        records = GridRecords(grids.dates, grids.step, grids.calendar)
        if guide:
            records, timeline, notes = records.as_guide(settings)
        else:
            records, timeline, notes = records.mapped(settings)
        own_cells = not guide and _maps_own_cells(grids.lattice, settings)
        rain, rain_notes = _rain(grids, settings, timeline, own_cells=own_cells)
        et0 = GridEt0(GridCells(grids, records, dem, own_cells=own_cells), settings, timeline, rain)
        period = "{}-{}".format(*grids.period) if grids.period else records.label(timeline)
        findings = [*grids.findings, *notes, *findings, *rain_notes]
        return cls(grids, et0, None if rain_notes else rain, period, tuple(findings))

    def weather(self, places: Places) -> Weather:
        """The mean year's, by month and place."""
        return self.et0.weather(places)

    def own_grid(self, region: Region, settings: AreaSettings) -> Grid | None:
        """The map's cells: those of the grids, unless the settings ask for others."""
        crs, cell, origin = self.grids.lattice.own_cells()
        if self.et0.tiles.own_cells:
            size = Resolution(cell * _metres(crs), metric=crs.is_projected)
            return Grid.covering(region, size, crs, origin=origin)
        if settings.resolution or not settings.crs:
            return None
        crs, km = CRS.from_user_input(settings.crs), self.grids.lattice.cell_km
        size = Resolution(km * 1000 if crs.is_projected else km / KM_PER_DEGREE, crs.is_projected)
        return Grid.covering(region, size, crs)


def grid_inputs(
    sources: Sequence[Any],
    settings: SourceSettings,
    bounds: Bounds | None,
    dem: Dem,
    *,
    with_stations: bool = False,
) -> GridInputs:
    """Open files, folders, zips and Datasets of climate grids, for a box of degrees."""
    grids = open_grids(sources, settings, bounds=bounds, with_stations=with_stations)
    return GridInputs.of(grids, settings, dem, guide=with_stations)


def for_method(
    grids: ClimateGrids, settings: MethodSettings, *, guide: bool
) -> tuple[ClimateGrids, list[Finding]]:
    """The grids less what the method does not use, and what the user should know of it."""
    method = settings.method
    if method in ("boosted", "hargreaves", "pmt"):
        kept = ("tmax", "tmin", "rain", "elevation")
        grids = replace(grids, series={k: v for k, v in grids.series.items() if k in kept})
    lacking = [name for name in INPUT_FIELDS if name not in grids.inputs]
    estimated = [name for name in lacking if name != "u2" or settings.assume_wind is None]
    words = " and ".join(", ".join(_INPUT_WORDS[name] for name in estimated).rsplit(", ", 1))
    if method == "given" or (method == "penman-monteith" and estimated):
        needs = "stations with an et0 column" if method == "given" else f"grids of {words}"
        raise InputError(f"{option('method', method)} needs {needs}. Drop it, or add those.")
    findings = [warming_note(settings.warming)] if settings.warming else []
    if method in ("auto", "boosted") and lacking and not guide:
        load_model(settings.model)  # a bad file should stop the job before any cell is read
        if method == "auto" and estimated:
            message = f"The grids lack {words}, which the boosted model estimates."
            findings.append(Finding("estimated-inputs", message))
        findings += [wind_note(settings)] if "u2" in lacking else []
    return grids, findings


def _rain(
    grids: ClimateGrids, settings: SourceSettings, timeline: Timeline, *, own_cells: bool
) -> tuple[GridRain | None, list[Finding]]:
    """Rain, with a finding if it can only help the model and cannot be mapped."""
    if (series := grids.series.get("rain")) is None:
        return None, []
    records = GridRecords(series.dates, series.step, series.calendar)
    if series.step != "normal" and grids.step != "normal":  # the same years as the temperatures
        years = np.isin(dates.year_of(series.dates), dates.year_of(grids.dates))
        records = replace(records, dates=series.dates[years])
    if timeline.step == "month":
        records = records.within(settings.span)
    own_cells &= series.lattice.same_as(grids.lattice)
    tiles = Tiles(series.lattice, grids.bounds, own_cells=own_cells)
    message = f"Rain is not mapped, as its grids ({series.span()}) lack some of the map's time."
    findings = [] if all(map(records.covers, timeline.spans)) else [Finding("grid-dates", message)]
    return GridRain(series, records, timeline, tiles), findings


def _maps_own_cells(lattice: Lattice, settings: SourceSettings) -> bool:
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
