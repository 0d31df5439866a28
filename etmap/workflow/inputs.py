"""Opening what a command's SOURCE and places name: stations, grids, `wmo` or `world`."""

from etmap.climate.grids.sources import split_sources
from etmap.errors import SettingsError
from etmap.maps.area import Area
from etmap.maps.inputs import Inputs
from etmap.maps.job import MapJob
from etmap.maps.planning import plan_map
from etmap.maps.stations.values import StationValues
from etmap.maps.timeline import Timeline
from etmap.messages import option
from etmap.quantities import ET0
from etmap.records.stationset import StationSet
from etmap.settings.mapping import MapSettings, SourceSettings
from etmap.spatial.elevation import open_dem
from etmap.spatial.interpolate.choice import GUIDED
from etmap.spatial.region import Bounds
from etmap.workflow.scenario import (
    TodaysValues,
    of_today,
    open_scenario,
    refuse_cancelled_scenario,
    station_values_for,
)
from etmap.workflow.stations import is_word, load_stations


def read_records(settings: SourceSettings, *, need_position: bool = True) -> StationSet | None:
    """The station records among the sources, rain gauges too, if there are any."""
    tables, _ = split_sources(settings.stations)
    sources = [x for x in tables if not is_word(x, "world")]
    if not sources:
        return None
    return load_stations(sources, settings, need_position=need_position, gauges=True)


def read_values(settings: SourceSettings, *, need_position: bool = True) -> StationValues | None:
    """The values at those stations. The records, which may be far larger, are not kept."""
    records = read_records(settings, need_position=need_position)
    return station_values_for(records, settings) if records else None


def open_inputs(settings: SourceSettings, values: StationValues | None, bounds: Bounds) -> Inputs:
    """The sources for places within some bounds."""
    dem, (_, sources) = open_dem(settings.dem), split_sources(settings.stations)
    if isinstance(values, TodaysValues):
        scenario = open_scenario(sources, settings, dem, bounds)
        return Inputs(of_today(settings, values.period), dem, values, scenario=scenario)
    if settings.baseline and not settings.maps_a_change:
        raise SettingsError(
            f"Here {option('baseline')} is for a scenario, which needs stations, a climate model's "
            f"grids and a {option('period')}. Add those, or drop it."
        )
    if not sources:
        return Inputs(settings, dem, values)
    from etmap.climate.grids.read import open_grids
    from etmap.maps.grids.inputs import GridInputs

    months: set[int] = set()
    years = None
    if values and ET0 in values.tables:
        if settings.interpolator not in GUIDED:
            raise SettingsError(
                f"{option('interpolator', settings.interpolator)} uses the stations alone. Drop "
                "it, so that the climate grids guide the map, or leave the grids out."
            )
        months = {step.month for step in Timeline.of(values.table(ET0)).steps}
        years = values.tables[ET0].years
    grids = open_grids(sources, settings, bounds=bounds, with_stations=values is not None)
    if months:
        refuse_cancelled_scenario(grids, settings)
    return Inputs(settings, dem, values, GridInputs(grids, settings, dem, months, years))


def plan_job(settings: MapSettings, values: StationValues | None, area: Area) -> MapJob:
    """The map job of an area, for one run or for a batch."""
    inputs = open_inputs(settings, values, area.region.bounds)
    return plan_map(settings, inputs.et0.on_own_cells(area), inputs)
