"""From climate grids to what maps, places and crops draw on."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from pyproj import CRS

from etmap.arrays import Array, first_known
from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.lattice import GridLattice
from etmap.errors import Finding, InputError
from etmap.estimate.model.modelfile import load_model
from etmap.estimate.notes import warming_note, wind_note
from etmap.methods import INPUTS
from etmap.maps.area import Area
from etmap.maps.grids.cells import GridCells
from etmap.maps.grids.means import GridRecords
from etmap.maps.grids.review import INPUT_WORDS
from etmap.maps.grids.source import GridEt0, GridGuide, GridRain
from etmap.maps.grids.tiles import TileCache, Tiles
from etmap.maps.inputs import Background
from etmap.maps.source import Source
from etmap.maps.timeline import NORMALS, Timeline
from etmap.maps.world import weather_of_world
from etmap.messages import option
from etmap.settings.area import AreaSettings, Resolution
from etmap.settings.estimating import MethodSettings
from etmap.settings.mapping import SourceSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid
from etmap.spatial.places import KM_PER_DEGREE, Places
from etmap.weather import dates

_Timed = tuple[GridRecords, Timeline, list[Finding]]


def grid_background(
    grids: ClimateGrids, settings: SourceSettings, dem: Dem, *, guided: Collection[int] = ()
) -> Background:
    """What climate grids give. With stations, `guided` holds the stations' calendar months."""
    guide = bool(guided)
    own_cells = not guide and _maps_own_cells(grids.lattice, settings)
    cache = TileCache(grids.step)

    def tiles(lattice: GridLattice) -> Tiles:
        own = own_cells and lattice.same_as(grids.lattice)
        return Tiles(lattice, grids.bounds, cache, own_cells=own)

    def timed(records: GridRecords, settings: SourceSettings) -> _Timed:
        return (
            (records.as_guide(settings, guided), NORMALS, []) if guide else records.mapped(settings)
        )

    def background(settings: SourceSettings) -> Background:
        used, findings = for_method(grids, settings, guide=guide)
        records = GridRecords(used.dates, used.step, used.calendar)
        records, timeline, notes = timed(records, settings)
        rain, rain_notes = _rain(used, partial(timed, settings=settings), tiles)
        cells = GridCells(used, records, dem, tiles(used.lattice))
        et0 = (GridGuide if guide else GridEt0)(cells, settings, timeline, rain)
        return Background(
            et0=et0,
            rain=rain,
            weather=partial(_weather, et0, weather_of_world(settings)),
            period="{}-{}".format(*used.period) if used.period else records.label(timeline),
            findings=(*used.findings, *notes, *findings, *rain_notes),
            files=used.table(),
        )

    yearly = settings.year_by_year if guide or grids.step != "normal" else None
    return replace(background(settings), series=background(yearly) if yearly else None)


def on_own_cells(area: Area, source: Source, settings: AreaSettings) -> Area:
    """An area with the cells of the grids that are mapped, unless the settings ask for others."""
    if not isinstance(source, GridEt0):
        return area
    lattice = source.tiles.lattice
    if source.tiles.own_cells:
        crs, cell, origin = lattice.own_cells()
        size = Resolution(cell * _metres(crs), metric=crs.is_projected)
        return replace(area, grid=Grid.covering(area.region, size, crs, origin=origin))
    if settings.resolution:
        return area
    crs = area.grid.crs  # another CRS was asked for, so only the cells' size can be kept
    side = lattice.cell_km * (1000 if crs.is_projected else 1 / KM_PER_DEGREE)
    size = Resolution(float(f"{side:.2g}"), metric=crs.is_projected)
    return replace(area, grid=Grid.covering(area.region, size, crs))


def for_method(
    grids: ClimateGrids, settings: MethodSettings, *, guide: bool
) -> tuple[ClimateGrids, list[Finding]]:
    """The grids less what the method does not use, and what the user should know of it."""
    method = settings.method
    if method in ("boosted", "hargreaves", "pmt"):
        kept = ("tmax", "tmin", "rain", "elevation")
        grids = replace(grids, series={k: v for k, v in grids.series.items() if k in kept})
    lacking = [name for name in INPUTS if name not in grids.inputs]
    estimated = [name for name in lacking if name != "u2" or settings.assume_wind is None]
    words = " and ".join(", ".join(INPUT_WORDS[name] for name in estimated).rsplit(", ", 1))
    if method == "given" or (method == "penman-monteith" and estimated):
        needs = "stations with an et0 column" if method == "given" else f"grids of {words}"
        raise InputError(f"{option('method', method)} needs {needs}. Drop it, or add those.")
    findings = [warming_note(settings.warming)] if settings.warming and not guide else []
    if method in ("auto", "boosted") and lacking and not guide:
        load_model(settings.model)  # a bad file should stop the job before any cell is read
        if method == "auto" and estimated:
            message = f"The grids lack {words}, which the boosted model estimates."
            findings.append(Finding("estimated-inputs", message))
        findings += [wind_note(settings)] if "u2" in lacking else []
    return grids, findings


def _rain(
    grids: ClimateGrids,
    timed: Callable[[GridRecords], _Timed],
    tiles: Callable[[GridLattice], Tiles],
) -> tuple[GridRain | None, list[Finding]]:
    if (series := grids.series.get("rain")) is None:
        return None, []
    records = GridRecords(series.dates, series.step, series.calendar)
    if "normal" not in (series.step, grids.step):  # the same years as the temperatures
        years = np.isin(dates.year_of(series.dates), dates.year_of(grids.dates))
        records = replace(records, dates=series.dates[years] if years.any() else series.dates)
    try:
        records, timeline, _ = timed(records)
    except InputError as error:
        return None, [Finding("no-rain-map", f"The grids' rain is not used. {error}")]
    return GridRain(series, records, timeline, tiles(series.lattice)), []


def _weather(
    source: GridEt0, world: Callable[[Places], Mapping[str, Array]], places: Places
) -> dict[str, Array]:
    """The mean year's. Crops need it a little beyond the grids too, where the world's serves."""
    own = source.weather(places)
    return {name: first_known(getattr(own, name), usual) for name, usual in world(places).items()}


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
