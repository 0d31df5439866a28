"""`etmap interpolate`: ET0 at the user's places or over their polygons, as the maps have it."""

from functools import partial
from pathlib import Path

import pandas as pd

from etmap.climate.grids.open_files import files_kept_open
from etmap.errors import Finding, announce, most_serious_first
from etmap.export.folder import staged_file
from etmap.export.series import writer_for
from etmap.maps.grids.source import GridSource
from etmap.maps.heights import at_other_heights
from etmap.maps.inputs import Inputs
from etmap.maps.series.basins import Basins
from etmap.maps.series.table import series_table
from etmap.maps.series.values import area_means, at_places
from etmap.messages import unused_option
from etmap.quantities import MEASURED
from etmap.settings.base import with_keywords
from etmap.settings.interpolating import BasinSettings, InterpolateSettings
from etmap.spatial.boundaries import boundary_files, read_region
from etmap.spatial.elevation import open_dem
from etmap.spatial.places import Places
from etmap.workflow.inputs import open_inputs, read_values
from etmap.workflow.places import holds_polygons, places_at
from etmap.workflow.provenance import input_files


@with_keywords(InterpolateSettings, "stations", "at")
def interpolate_at(settings: InterpolateSettings) -> pd.DataFrame:
    """ET0 at places of your own, or its mean over polygons, by the code that draws the maps.

    A place without an elevation takes the DEM's, and its interval allows for the error of that.

    Returns
    -------
    DataFrame
        A row for each place and month (or day): `et0` in mm/day, its 90 % interval `et0_low` to
        `et0_high`, `nearest_km` to a station and, if a source has it, `rain` in mm for the step.
        `basis` says whether ET0 is ``penman-monteith`` or an ``estimate``. For a place,
        `elevation_source` says whether the height was ``given`` or is that of the ``dem``. For a
        polygon, `station` is its name, and `covered_percent` of its `area_km2` has an ET0. A
        scenario of several members gives their mean, with a column for each and for the spread.
        ``attrs["findings"]`` holds the warnings.
    """
    write = writer_for(settings.output, settings.method) if settings.output else None
    with files_kept_open():
        if holds_polygons(settings.at):
            table, findings = _over_polygons(BasinSettings.at_polygons(settings))
        else:
            table, findings = _at_places(settings)
    announce(findings)
    table.attrs["findings"] = most_serious_first(findings)
    if settings.output and write:
        inputs = [settings.at, *(path for _, path in input_files(settings))]
        if isinstance(settings.at, str | Path):
            inputs += boundary_files(settings.at)
        with staged_file(settings.output, overwrite=settings.overwrite, inputs=inputs) as path:
            write(table, path)
    return table


def findings_at(sites: pd.DataFrame, inputs: Inputs) -> list[Finding]:
    """What bears on the values at some places. It refuses places that cannot be meant."""
    places, names = Places.of(sites), list(sites["name"])
    findings = inputs.et0.findings_at(places, names)
    if inputs.settings.dem:
        findings += inputs.dem.check(lon=places.lon, lat=places.lat)[1]
    sources = [inputs.et0]
    for quantity in MEASURED:
        if source := inputs.source(quantity):
            sources.append(source)
            if not inputs.has_stations(quantity):  # gauges would repeat what the stations said
                findings += source.findings_at(places, names)
    return [*inputs.findings_near(places, sources), *findings]


def _at_places(settings: InterpolateSettings) -> tuple[pd.DataFrame, list[Finding]]:
    sites, findings = places_at(settings.at, settings, open_dem(settings.dem))
    for name in settings.changed(("zone_field", "resolution")):
        findings.append(unused_option(name, "the places are no polygons"))
    places = Places.of(sites)
    inputs = open_inputs(settings, read_values(settings), places.bounds)
    findings += findings_at(sites, inputs)
    other_heights = [
        at_places(inputs.et0, moved, values_only=True)["value"]
        for moved in at_other_heights(sites, inputs.dem)
    ]
    table, gaps = series_table(sites, inputs, partial(at_places, places=places), other_heights)
    return table, findings + gaps


def _over_polygons(settings: BasinSettings) -> tuple[pd.DataFrame, list[Finding]]:
    region = read_region(settings.at, label=settings.zone_field)
    inputs = open_inputs(settings, read_values(settings), region.bounds)
    basins = Basins.of(region, inputs.et0, inputs.dem, settings.resolution)
    means = partial(area_means, cells=basins.cells, weights=basins.weights)
    table, gaps = series_table(basins.sites, inputs, means)
    if isinstance(inputs.et0, GridSource):
        found = _findings_in_grids(inputs, inputs.et0, basins.cells)
    else:
        found = findings_at(basins.sites, inputs)
    return table, [*region.findings, *found, *gaps]


def _findings_in_grids(inputs: Inputs, grids: GridSource, cells: Places) -> list[Finding]:
    """Of every cell, since a fault in any of them goes into a mean."""
    findings = inputs.findings_near(cells, filter(None, map(inputs.source, MEASURED)))
    if inputs.settings.dem:
        findings += inputs.dem.check(lon=cells.lon, lat=cells.lat)[1]
    first = grids.timeline.spans[0]
    return findings + grids.findings_as_background(cells, first, "the polygons' cells")
