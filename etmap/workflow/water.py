"""`etmap water`: a cropping plan's irrigation need, at stations, at places or over a region."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
import pandas as pd

from etmap.crops.plan import CroppingPlan
from etmap.crops.plan_table import read_plan
from etmap.crops.study import WaterStudy
from etmap.errors import InputError, announce
from etmap.export.folder import RUN_RECORD, refuse_existing
from etmap.export.water_folder import (
    Destination,
    write_place_folder,
    write_region_folder,
)
from etmap.maps.area import Area, region_of
from etmap.maps.irrigation.design_year import DesignYear, Months, Origins
from etmap.maps.irrigation.points import study_at
from etmap.maps.irrigation.region import RegionStudy
from etmap.maps.irrigation.stations import at_stations
from etmap.maps.stations.values import StationValues
from etmap.maps.strips import available_cores
from etmap.messages import Progress, option, silent
from etmap.settings.base import with_keywords
from etmap.settings.water import WaterSettings
from etmap.spatial.elevation import open_dem
from etmap.spatial.places import Places
from etmap.spatial.region import Region
from etmap.workflow.inputs import open_area, open_inputs, read_values
from etmap.workflow.interpolate import findings_at, within_reach
from etmap.workflow.map_result import MapResult
from etmap.workflow.places import places_at
from etmap.workflow.provenance import provenance_of


@dataclass(frozen=True, eq=False)
class WaterResult(WaterStudy):
    """A study of irrigation need, with its `maps` if it is of a region, and the `files` written."""

    maps: MapResult | None = field(default=None, repr=False)
    files: Sequence[Path] = field(default=(), repr=False)

    @classmethod
    def with_files(
        cls, study: WaterStudy, files: Sequence[Path], maps: MapResult | None = None
    ) -> "WaterResult":
        """A study, with what was made of it."""
        own = {each.name: getattr(study, each.name) for each in fields(study)}
        return cls(**own, maps=maps, files=files)


@with_keywords(WaterSettings, "stations", "crops")
def estimate_irrigation(settings: WaterSettings, *, progress: Progress = silent) -> WaterResult:
    """Work out irrigation need and canal duty, and write a folder if there is an `output`.

    The zones are those of `region`, or the places `at`, or else the stations.
    """
    destination = None
    if folder := settings.output:
        refuse_existing(folder, [RUN_RECORD], overwrite=settings.overwrite)
        provenance = provenance_of(settings, folder)
        destination = Destination(folder, provenance, available_cores(), progress=progress)
    progress("Reading", 0, 1)
    plan = read_plan(settings.crops, settings.date_order)
    region = None if settings.region is None else region_of(settings)
    values = read_values(settings, need_position=settings.interpolates)
    result = study_water(settings, plan, values, region, destination)
    announce(result.findings)
    return result


def study_water(
    settings: WaterSettings,
    plan: CroppingPlan,
    values: StationValues | None,
    region: Region | None,
    destination: Destination | None,
) -> WaterResult:
    """The same from what was read already."""
    if region:
        planned = RegionStudy.plan(
            settings, plan, *open_area(settings, values, Area.of(settings, region))
        )
        maps = MapResult(
            planned.job, *(write_region_folder(planned, destination) if destination else ())
        )
        return WaterResult.with_files(planned.study(maps.summary), maps.files, maps)
    read_year = _at_places if settings.interpolates else _at_stations
    study = study_at(settings, plan, *read_year(settings, values))
    files = write_place_folder(study, settings, destination) if destination else []
    return WaterResult.with_files(study, files)


def _at_places(
    settings: WaterSettings, values: StationValues | None
) -> tuple[pd.DataFrame, Months, Origins]:
    assert settings.at is not None
    sites, odd_heights = places_at(settings.at, settings, open_dem(settings.dem))
    places = Places.of(sites)
    inputs = open_inputs(settings, values, places.bounds)
    findings = [*findings_at(sites, inputs), *odd_heights]
    year = DesignYear.of(inputs, settings, places)
    months = year.at(places)
    months["et0"] = np.where(within_reach(inputs.et0, places), months["et0"], np.nan)
    return sites, months, year.origins.after(findings)


def _at_stations(
    settings: WaterSettings, values: StationValues | None
) -> tuple[pd.DataFrame, Months, Origins]:
    if values is None or values.table.empty:
        raise InputError(
            f"There is no station with ET0 to work at. Say where the scheme is, with "
            f"{option('at', 'LAT,LON')} or {option('region')}."
        )
    if values.table.get("date", pd.Series()).notna().any():
        raise InputError("Irrigation need takes a whole year of records, and these are a few days.")
    placed = values.sites.dropna()
    bounds = Places.at(lon=placed["lon"], lat=placed["lat"]).bounds if len(placed) else (0, 0, 0, 0)
    inputs = open_inputs(settings, values, bounds)
    sites, months, origins = at_stations(values, inputs, settings)
    return sites, months, origins.after([*values.findings, *inputs.background.findings])
