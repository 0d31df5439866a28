"""Opening what a command's SOURCE and places name: stations, grids, `wmo` or `world`."""

import re

import pandas as pd

from etmap.climate.grids.read import open_grids
from etmap.climate.grids.sources import split_sources
from etmap.errors import Finding, SettingsError, some_of
from etmap.maps.area import Area
from etmap.maps.grids.inputs import grid_background, on_own_cells
from etmap.maps.inputs import Inputs
from etmap.maps.stations.values import StationValues, station_values
from etmap.messages import option
from etmap.records.site_lists import read_places
from etmap.records.stationset import StationSet
from etmap.settings.base import InMemory
from etmap.settings.mapping import MapSettings, SourceSettings
from etmap.settings.reading import TableOptions
from etmap.spatial.elevation import SUSPECT_GAP_M, Dem, open_dem
from etmap.spatial.interpolate.choice import GUIDED
from etmap.spatial.region import Bounds
from etmap.workflow.stations import load_stations

_UPLAND_M = 200.0
_COORDINATES = re.compile(
    r"[-+−.,;\d\s°'\"′″NSEWnsew]*\d[\s°]*[NSns]?\s*[,; ][-+−.,;\d\s°'\"′″NSEWmnsew]+"
)


def read_records(settings: SourceSettings, *, need_position: bool = True) -> StationSet | None:
    """The station records among the sources, rain gauges too, if there are any."""
    tables, _ = split_sources(settings.stations)
    sources = [x for x in tables if not (isinstance(x, str) and x.lower() == "world")]
    if not sources:
        return None
    return load_stations(sources, settings, need_position=need_position, gauges=True)


def read_values(settings: SourceSettings, *, need_position: bool = True) -> StationValues | None:
    """The values at those stations. The records, which may be far larger, are not kept."""
    records = read_records(settings, need_position=need_position)
    return records and station_values(records, settings)


def open_inputs(settings: SourceSettings, values: StationValues | None, bounds: Bounds) -> Inputs:
    """The sources for places within some bounds."""
    dem, (_, sources) = open_dem(settings.dem), split_sources(settings.stations)
    if not sources:
        return Inputs(settings, dem, values)
    guide = bool(values and len(values.table))
    if guide and settings.interpolator not in GUIDED:
        raise SettingsError(
            f"{option('interpolator', settings.interpolator)} uses the stations alone. Drop it, "
            "so that the climate grids guide the map, or leave the grids out."
        )
    grids = open_grids(sources, settings, bounds=bounds, with_stations=values is not None)
    return Inputs(settings, dem, values, grid_background(grids, settings, dem, guide=guide))


def open_area(
    settings: MapSettings, values: StationValues | None, area: Area
) -> tuple[Area, Inputs]:
    """The sources for an area, and the area on the cells of any grids that are mapped."""
    inputs = open_inputs(settings, values, area.region.bounds)
    return on_own_cells(area, inputs.et0, settings), inputs


def places_at(
    at: str | InMemory, settings: SourceSettings, dem: Dem
) -> tuple[pd.DataFrame, list[Finding]]:
    """`station`, `name`, `lat`, `lon` and `elevation`, from a table or from `LAT,LON`."""
    if isinstance(at, str) and _COORDINATES.fullmatch(at):
        parts = re.split(
            r"\s*;\s*" if ";" in at else r"\s*,\s*" if "," in at else r"\s+", at.strip()
        )
        if len(parts) not in (2, 3):
            raise SettingsError(f"{option('at', at)}: write LAT,LON or LAT,LON,ELEVATION.")
        place = dict(zip(("lat", "lon", "elevation"), parts, strict=False))
        sites = read_places(pd.DataFrame([place | {"name": ", ".join(parts[:2])}]), TableOptions())
    else:
        sites = read_places(at, settings)
    ground = dem.sample(lon=sites["lon"].to_numpy(float), lat=sites["lat"].to_numpy(float))
    stated = sites["elevation"].astype(float)
    # Phones and map exports write 0 for a height that they do not know.
    sites["elevation"] = stated.mask((stated == 0) & (ground > _UPLAND_M)).fillna(pd.Series(ground))
    odd = sites.assign(ground=ground)[(sites["elevation"] - ground).abs() > SUSPECT_GAP_M]
    wording = "{} ({:,.0f} m against {:,.0f} m)".format
    names = some_of(map(wording, odd["name"], odd["elevation"], odd["ground"]))
    message = f"These places' elevations are far from the DEM's: {names}. Are they in feet?"
    return sites, [Finding("place-elevation", message)] if len(odd) else []
