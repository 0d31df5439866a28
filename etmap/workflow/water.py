"""`etmap water`: a cropping plan's irrigation need, at stations, at places or over a region."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path

import pandas as pd

from etmap.crops.plan import CroppingPlan
from etmap.crops.plan_tables.read import read_plan
from etmap.crops.soil.tables import about_soil
from etmap.crops.study import WaterStudy
from etmap.crops.supply import read_supply
from etmap.errors import Finding, SettingsError, announce
from etmap.export.folder import RUN_RECORD, refuse_existing
from etmap.export.water_folder import (
    Destination,
    write_place_folder,
    write_region_folder,
)
from etmap.maps.area import Area, region_of
from etmap.maps.heights import at_other_heights
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.climate import ClimateSources, PointClimate
from etmap.maps.irrigation.points import study_at
from etmap.maps.irrigation.region import RegionStudy
from etmap.maps.irrigation.stations import at_stations, station_bounds
from etmap.maps.stations.values import StationValues
from etmap.messages import Progress, option, silent
from etmap.processes import available_cores
from etmap.settings.base import with_keywords
from etmap.settings.water import OWN_SOILS, SoilSettings, WaterSettings
from etmap.spatial.elevation import open_dem
from etmap.spatial.places import Places
from etmap.spatial.region import Region
from etmap.workflow.inputs import open_inputs, read_values
from etmap.workflow.interpolate import findings_at
from etmap.workflow.map_result import MapResult
from etmap.workflow.places import places_at
from etmap.workflow.provenance import provenance_of
from etmap.workflow.zone_fields import have_soils, zone_fields

_FINEST_CELL_M = 100  # unless the user asks; no climate is known in more detail
_SOIL_CELLS_ACROSS = 200  # likewise, so that each can have a balance of its own


@dataclass(frozen=True, eq=False)
class WaterResult(WaterStudy):
    """A study of irrigation need, with its maps and files.

    Its tables, such as `scheme`, `peaks`, `crops` and `schedule`, are those of `WaterStudy`.

    Attributes
    ----------
    maps : MapResult or None
        For a region, the maps of ET0 and rain, with `duty_peak` in l/s/ha and each
        `irrigation_CROP` in mm for the season. With a soil, each `yield_loss_CROP` is in %.
    files : sequence of Path
        What was written, if there was an `output`.
    """

    maps: MapResult | None = field(default=None, repr=False)
    files: Sequence[Path] = field(default=(), repr=False)

    @classmethod
    def with_files(
        cls, study: WaterStudy, files: Sequence[Path], maps: MapResult | None = None
    ) -> "WaterResult":
        """A study, with what was made of it."""
        tables = {each.name: getattr(study, each.name) for each in fields(study)}
        return cls(**tables, maps=maps, files=files)


@with_keywords(WaterSettings, "stations", "crops")
def estimate_irrigation(settings: WaterSettings, *, progress: Progress = silent) -> WaterResult:
    """Work out irrigation need and canal duty, and write a folder if there is an `output`.

    The zones are those of `region`, or the places `at`, or else the stations.
    """
    destination = None
    folder = settings.output
    if folder:
        refuse_existing(folder, [RUN_RECORD], overwrite=settings.overwrite)
        provenance = provenance_of(settings, folder)
        destination = Destination(folder, provenance, available_cores(), progress=progress)
    progress("Reading", 0, 1)
    plan = read_plan(settings.crops, settings.date_order, reading=settings)
    region = None if settings.region is None else region_of(settings)
    settings = with_own_soils(settings, plan)
    values = read_values(settings, need_position=settings.needs_positions)
    result = study_water(settings, plan, values, region, destination)
    announce(result.findings)
    return result


def with_own_soils(settings: WaterSettings, plan: CroppingPlan) -> WaterSettings:
    """The settings with a `soil`, if the plan or the zones have any. Its options need one."""
    if settings.soil:
        return settings
    if plan.has_soil or have_soils(settings):
        return settings.model_copy(update={"soil": OWN_SOILS})
    if given := settings.changed(SoilSettings.model_fields):
        raise SettingsError(
            f"{option(given[0])} needs a soil. Add {option('soil')} with its texture, such as loam."
        )
    return settings


def study_water(
    settings: WaterSettings,
    plan: CroppingPlan,
    values: StationValues | None,
    region: Region | None,
    destination: Destination | None,
) -> WaterResult:
    """The same from what was read already."""
    findings = [*plan.findings, *settings.unused_options(), *about_soil(plan, settings)]
    supply = None if settings.supply is None else read_supply(settings.supply)
    fields_of = partial(zone_fields, settings)
    if region:
        inputs = open_inputs(settings, values, region.bounds)
        area = inputs.et0.on_own_cells(_area_of(settings, region))

        def plan_with(inputs: Inputs) -> RegionStudy:
            return RegionStudy.plan(settings, plan, area, inputs, findings, fields_of)

        members = {name: plan_with(each).study for name, each in inputs.members.items()}
        planned = plan_with(inputs)
        job = replace(planned.job, findings=_still_true(planned.job.findings, plan))
        planned = replace(planned, job=job, supply=supply, members=members)
        maps = MapResult(planned.job)
        if destination:
            maps = MapResult(planned.job, *write_region_folder(planned, destination))
        return WaterResult.with_files(planned.study, maps.files, maps)

    climate_of: Callable[[Inputs], PointClimate] = partial(at_stations, settings=settings)
    if settings.at is None:
        inputs = open_inputs(settings, values, station_bounds(values))
    else:
        sites, about_places = places_at(settings.at, settings, open_dem(settings.dem))
        inputs = open_inputs(settings, values, Places.of(sites).bounds)
        findings += [*findings_at(sites, inputs), *about_places]
        climate_of = partial(_at_places, settings=settings, sites=sites)

    def study_with(inputs: Inputs) -> WaterStudy:
        return study_at(settings, plan, climate_of(inputs), findings, fields_of)

    members = {name: study_with(each) for name, each in inputs.members.items()}
    study = study_with(inputs).with_supply(supply).with_members(members)
    study = replace(study, findings=_still_true(study.findings, plan))
    files = write_place_folder(study, settings, destination) if destination else []
    return WaterResult.with_files(study, files)


def _area_of(settings: WaterSettings, region: Region) -> Area:
    area = Area.of(settings, region)
    if settings.resolution:
        return area
    across_m = 1000 * area.grid.cell_km * max(area.grid.width, area.grid.height)
    for_soil = across_m / _SOIL_CELLS_ACROSS if settings.soil else 0
    return area.no_finer_than(max(_FINEST_CELL_M, for_soil))


def _at_places(inputs: Inputs, settings: WaterSettings, sites: pd.DataFrame) -> PointClimate:
    places, moved = Places.of(sites), at_other_heights(sites, inputs.dem)
    return ClimateSources.of(inputs, settings, places, moved).at_places(sites, places, moved)


def _still_true(findings: Sequence[Finding], plan: CroppingPlan) -> tuple[Finding, ...]:
    """An option that the records had no use for is not idle if the plan was read by it."""
    return tuple(finding for finding in findings if finding.idle_option not in plan.used_options)
