"""`etmap interpolate`: ET0 at the user's own places, by the code that draws the maps."""

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.errors import Finding, announce, some_of
from etmap.export.tables import delivered
from etmap.maps.grids.review import grid_gaps
from etmap.maps.inputs import Inputs
from etmap.maps.source import Source
from etmap.maps.stations.review import (
    FAR_KM,
    OUT_OF_REACH_KM,
    about_nearby,
    affecting,
    refuse_out_of_reach,
)
from etmap.maps.stations.source import StationSource
from etmap.maps.timeline import TimeSpan
from etmap.settings.base import with_keywords
from etmap.settings.mapping import InterpolateSettings
from etmap.spatial.elevation import open_dem
from etmap.spatial.places import Places
from etmap.workflow.inputs import open_inputs, read_values
from etmap.workflow.places import places_at
from etmap.workflow.provenance import input_files


@with_keywords(InterpolateSettings, "stations", "at")
def interpolate_at(settings: InterpolateSettings) -> pd.DataFrame:
    """ET0 in mm/day at each place and month, with a 90 % interval, and rain if there is any.

    A place without an elevation takes the DEM's. `attrs["findings"]` holds the warnings.
    """
    sites, odd_heights = places_at(settings.at, settings, open_dem(settings.dem))
    places = Places.of(sites)
    inputs = open_inputs(settings, read_values(settings), places.bounds)
    findings = findings_at(sites, inputs) + (odd_heights if inputs.et0.uses_elevation else [])
    announce(findings)
    others = settings.at, *(path for _, path in input_files(settings))
    return delivered(_table(sites, places, inputs), findings, settings, inputs=lambda: others)


def findings_at(sites: pd.DataFrame, inputs: Inputs) -> list[Finding]:
    """What bears on the values at some places. It refuses places that cannot be meant."""
    source, places, findings = inputs.et0, Places.of(sites), inputs.findings
    if inputs.settings.dem:
        findings += inputs.dem.check(lon=places.lon, lat=places.lat)[1]
    findings += grid_gaps(inputs, places, "the places")
    if not isinstance(source, StationSource):
        return findings
    km, near = source.distance_km(places), affecting(source, places)
    if not source.worldwide:
        refuse_out_of_reach(float(source.distances_km(places).min()), "the places")
    findings = about_nearby(findings, inputs, places, [(source, near)])
    findings += [*source.network.keeping(near).findings(source), *source.findings]
    reach = _reach_km(source)
    guided = f", so they rest mainly on {source.background.meaning}" if source.background else ""
    for limit, far, outcome in (
        (FAR_KM, (km > FAR_KM) & (km <= reach), guided),
        (reach, km > reach, ", so they get no value"),
    ):
        names = some_of(map("{} ({:,.0f} km)".format, sites["name"][far], km[far]))
        message = f"These places are over {limit:,g} km from any station{outcome}: {names}."
        findings += [Finding("far-from-stations", message)] if far.any() else []
    return findings


def within_reach(source: Source, places: Places) -> Mask:
    """Which places get a value in every month or day."""
    if isinstance(source, StationSource):
        return source.distance_km(places) <= _reach_km(source)
    return np.ones(len(places), bool)


def _reach_km(source: StationSource) -> float:
    """A place far from all of the user's own stations is nearly always one with a wrong sign."""
    return source.settings.max_distance or (np.inf if source.worldwide else OUT_OF_REACH_KM)


def _table(sites: pd.DataFrame, places: Places, inputs: Inputs) -> pd.DataFrame:
    source, rain, timeline = inputs.et0, inputs.rain, inputs.et0.timeline

    def by_place(rows: list[Array]) -> Array:
        return np.concatenate(rows).T.ravel().astype(float)

    et0 = by_place([source.values(places, span) for span in timeline.spans])
    half_width = by_place([source.half_widths(places, span) for span in timeline.spans])
    nearest = np.full(len(et0), np.nan)
    if isinstance(source, StationSource):
        seasons = np.unique([step.key for step in timeline.steps], return_inverse=True)[1]
        nearest = by_place([source.distances_km(places)[seasons]])
        et0[nearest > _reach_km(source)] = np.nan
    columns = {
        "et0": et0,
        "method": source.name,
        "et0_low": np.maximum(et0 - half_width, 0),
        "et0_high": et0 + half_width,
    }
    table = sites.merge(timeline.times, how="cross").assign(**columns)
    table = table.assign(name=table.pop("name"), nearest_km=nearest)
    if rain and set(rain.timeline.spans) & set(timeline.spans):
        table["rain"] = by_place([_depths(rain, places, span) for span in timeline.spans])
    return table


def _depths(rain: Source, places: Places, span: TimeSpan) -> Array:
    """In mm for each step, as files hold rain."""
    if span not in rain.timeline.spans:
        return np.full((len(span.steps), len(places)), np.nan)
    return rain.values(places, span) * span.days[:, None]
