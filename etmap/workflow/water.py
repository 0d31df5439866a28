"""`etmap water`: a cropping plan's irrigation need, at stations, at places or over a region."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from etmap.crops import cautions
from etmap.crops.plan import CroppingPlan
from etmap.crops.plan_table import read_plan
from etmap.crops.rain import effective_rain
from etmap.crops.study import WaterStudy
from etmap.crops.zones import (
    MONTHS,
    Block,
    ZoneNeeds,
    by_zone,
    needs_at,
    table_of,
    water_columns,
    weather_columns,
)
from etmap.errors import Finding, InputError, announce, most_serious_first
from etmap.export.folder import RUN_RECORD, refuse_existing
from etmap.export.water_folder import (
    MOST_SITE_SHEETS,
    Destination,
    write_place_folder,
    write_region_folder,
)
from etmap.maps.area import Area, region_of
from etmap.maps.irrigation.cells import IrrigationMaps
from etmap.maps.irrigation.design_year import DesignYear, Months, Origins, crop_climate
from etmap.maps.irrigation.stations import at_stations
from etmap.maps.job import MapJob
from etmap.maps.stations.values import StationValues
from etmap.maps.strips import available_cores
from etmap.maps.summary import Summary
from etmap.maps.trends import FEWEST_YEARS
from etmap.messages import Progress, counted, option, percent, silent, station_label
from etmap.settings.keywords import with_keywords
from etmap.settings.water import WaterSettings
from etmap.spatial.elevation import open_dem
from etmap.spatial.places import Mask, Places
from etmap.spatial.region import Region
from etmap.workflow.inputs import open_area, open_inputs, places_at, read_values
from etmap.workflow.interpolate import findings_at, within_reach
from etmap.workflow.map_result import MapResult
from etmap.workflow.provenance import provenance_of

_SAMPLE_SIDE = 40
_POSITION = ["lat", "lon", "elevation"]


@dataclass(frozen=True, eq=False)
class WaterResult(WaterStudy):
    """A study of irrigation need, with its `maps` if it is of a region, and the `files` written."""

    maps: MapResult | None = field(default=None, repr=False)
    files: Sequence[Path] = field(default=(), repr=False)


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
        return _over_region(settings, plan, values, region, destination)
    sites, months, origins = (_at_places if settings.interpolates else _at_stations)(
        settings, values
    )
    result = _at_points(settings, plan, sites, months, origins)
    if destination:
        result = replace(result, files=write_place_folder(result, settings, destination))
    return result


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
    sites, months, origins = at_stations(values, open_inputs(settings, values, bounds), settings)
    return sites, months, origins.after(values.findings)


def _at_points(
    settings: WaterSettings,
    plan: CroppingPlan,
    sites: pd.DataFrame,
    months: Months,
    origins: Origins,
) -> WaterResult:
    """Each station or place as a zone."""
    sites = sites.assign(zone=_zone_names(sites))
    whole, findings = _with_whole_years(settings, sites, months)
    sites = sites[whole].reset_index(drop=True)
    months = {name: values[:, whole] for name, values in months.items()}
    climate = crop_climate(months, settings.effective_rain)
    names, lat = sites["zone"].to_numpy(object), sites["lat"].to_numpy(float)
    groups = needs_at(plan, climate, names=list(names), lat=lat, area_ha=settings.area_ha)

    cold: dict[str, list[str]] = {}
    for group in groups:
        for season in group.seasons:
            is_cold = cautions.too_cold(season, climate[group.zones].temperature)
            cold.setdefault(season.crop, []).extend(names[group.zones[is_cold]])
    findings += cautions.cold_findings(cold)
    if len(sites) > MOST_SITE_SHEETS:
        message = (
            f"Site sheets and CLIMWAT files are made for up to {MOST_SITE_SHEETS} places. Pick "
            f"those that you want with {option('at')}."
        )
        findings.append(Finding("no-site-sheets", message, "note"))
    by_month = weather_columns(months, lat) | water_columns(
        et0=climate.et0,
        rain_mm=climate.rain_mm,
        effective_rain_mm=effective_rain(climate.rain_mm, settings.effective_rain),
    )
    kind = "place" if settings.interpolates else "station"
    return _result(
        settings,
        subject=settings.title or (names[0] if len(names) == 1 else counted(len(names), kind)),
        names=list(names),
        groups=groups,
        climate={"zone": np.arange(len(names)), "month": MONTHS, **by_month},
        places=sites[["zone", "station", *_POSITION]],
        origins=origins,
        findings=[*plan.findings, *origins.findings, *findings],
    )


def _zone_names(sites: pd.DataFrame) -> "pd.Series[str]":
    """Each place's name; with its id, and then its number, where others have the same."""
    names = sites["name"].astype(str)
    labels = pd.Series(map(station_label, sites["station"].astype(str), names), sites.index)
    names = names.mask(names.duplicated(keep=False), labels)
    return names.mask(names.duplicated(keep=False), names + " " + (sites.index + 1).astype(str))


def _with_whole_years(
    settings: WaterSettings, sites: pd.DataFrame, months: Months
) -> tuple[Mask, list[Finding]]:
    """Which places have all that the crops need, and what the others lack."""
    lacks = {name: np.isnan(months[name]).any(axis=0) for name in ("et0", "rain", "tmax", "tmin")}
    whole: Mask = ~np.logical_or.reduce(list(lacks.values()))
    if whole.all():
        return whole, []
    lacking = {
        str(
            site.station
        ): f"{site.zone} (no {', '.join(name for name in lacks if lacks[name][row])})"
        for row, site in enumerate(sites.itertuples())
        if not whole[row]
    }
    years = f" of at least {FEWEST_YEARS} years" * settings.dry_year
    purpose = option("dry_year", True) if settings.dry_year else "Irrigation need"
    before = f"{purpose} takes values for all twelve months{years}, and these places lack some: "
    unplaced = sites.loc[~whole, ["lat", "lon"]].isna().any(axis=None) and not settings.dry_year
    remedy = f" With {option('lat')} and {option('lon')}, the world climate fills in all but ET0."
    after = "." + remedy * bool(unplaced) + " They were left out." * bool(whole.any())
    finding = Finding.listing("no-whole-year", before, lacking, after)
    if not whole.any():
        raise InputError(finding.message)
    return whole, [finding]


def _over_region(
    settings: WaterSettings,
    plan: CroppingPlan,
    values: StationValues | None,
    region: Region,
    destination: Destination | None,
) -> WaterResult:
    """One set of seasons for the whole region, so that its maps have no seams."""
    area, inputs = open_area(settings, values, Area.of(settings, region))
    sample = area.sample(inputs.dem, _SAMPLE_SIDE)
    year = DesignYear.of(inputs, settings, sample)
    climate = year.on_cells(sample)
    seasons, area_ha = plan.seasons(climate.typical(sample.lat), settings.area_ha, region.name)
    maps = IrrigationMaps(seasons, year.on_cells, settings.efficiency)
    job = MapJob.plan(settings, area, inputs, more=[maps.sheet()])
    cold = {
        season.crop: cautions.too_cold(season, climate.temperature).mean() for season in seasons
    }
    findings = [
        *plan.findings,
        *job.findings,
        *year.origins.findings,
        *cautions.cold_findings(
            {
                crop: [f"{percent(share)} of the region"]
                for crop, share in cold.items()
                if share > 0.05
            }
        ),
        *cautions.long_season_findings(seasons),
    ]
    job = replace(job, findings=most_serious_first(findings))

    @cache
    def study(summary: Summary) -> WaterResult:
        needs, by_month = maps.zone_means(summary)
        valued = np.flatnonzero(np.isfinite(needs[0].irrigation).all(axis=0))
        if not valued.size:
            raise InputError("No cell of the region has both ET0 and rain in all twelve months.")
        own = [need[valued] for need in needs]
        return _result(
            settings,
            subject=job.title,
            names=area.zone_names,
            groups=[ZoneNeeds(valued, seasons, own, area_ha)],
            climate={"zone": valued, "month": MONTHS}
            | {name: column[:, valued] for name, column in by_month.items()},
            places=pd.DataFrame(columns=["zone", "station", *_POSITION]),
            origins=year.origins,
            findings=job.findings,
        )

    written = write_region_folder(job, maps, study, settings, destination) if destination else ()
    result = MapResult(job, *written)
    return replace(study(result.summary), maps=result, files=result.files)


def _result(
    settings: WaterSettings,
    *,
    subject: str,
    names: Sequence[str],
    groups: Sequence[ZoneNeeds],
    climate: Block,
    places: pd.DataFrame,
    origins: Origins,
    findings: Iterable[Finding],
) -> WaterResult:
    seasons = {names[zone]: group.seasons for group in groups for zone in group.zones}
    long = cautions.long_season_findings(season for own in groups for season in own.seasons)
    area_ha = max(group.area_ha for group in groups)
    return WaterResult(
        subject=subject,
        author=settings.author,
        crops=table_of(names, groups, ZoneNeeds.crops),
        decades=table_of(names, groups, ZoneNeeds.decades),
        scheme=table_of(names, groups, partial(ZoneNeeds.scheme, efficiency=settings.efficiency)),
        climate=by_zone(names, [climate]),
        places=places,
        seasons=seasons,
        efficiency=settings.efficiency,
        area_ha=None if np.isnan(area_ha) else area_ha,
        effective_rain=settings.effective_rain,
        dry_year=settings.dry_year,
        warming=settings.warming,
        et0_from=origins.et0,
        rain_from=origins.rain,
        findings=most_serious_first([*findings, *long]),
    )
