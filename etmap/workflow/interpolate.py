"""`etmap interpolate`: ET0 at the user's own places, by the code that draws the maps."""

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, announce, some_of
from etmap.export.tables import delivered
from etmap.maps.source import Source
from etmap.maps.stations.coverage import FAR_KM, OUT_OF_REACH_KM, refuse_out_of_reach
from etmap.maps.stations.source import StationSource
from etmap.maps.stations.values import station_values
from etmap.quantities import ET0
from etmap.records.site_lists import read_places
from etmap.settings.keywords import with_keywords
from etmap.settings.mapping import InterpolateSettings
from etmap.spatial.elevation import SUSPECT_GAP_M, open_dem
from etmap.spatial.places import Places
from etmap.spatial.region import Bounds
from etmap.spatial.sphere import wrap_longitude
from etmap.workflow.provenance import input_files
from etmap.workflow.stations import load_stations

_UPLAND_M = 200.0


@with_keywords(InterpolateSettings, "stations", "at")
def interpolate_at(settings: InterpolateSettings) -> pd.DataFrame:
    """ET0 in mm/day at each place and month, with a 90 % interval.

    A place without an elevation takes the DEM's. `attrs["findings"]` holds the warnings.
    """
    stations = settings.stations
    sites, dem = read_places(settings.at, settings), open_dem(settings.dem)
    lon, lat = sites["lon"].to_numpy(float), sites["lat"].to_numpy(float)
    ground, stated = pd.Series(dem.sample(lon=lon, lat=lat)), sites["elevation"].astype(float)
    # Phones and map exports write 0 for a height that they do not know.
    sites["elevation"] = stated.mask((stated == 0) & (ground > _UPLAND_M)).fillna(ground)
    places = Places.at(lon=lon, lat=lat, elevation=sites["elevation"].to_numpy())

    values = station_values(load_stations(stations, settings, near=_bounds(lon, lat)), settings)
    settings = settings.model_copy(
        update={"max_distance": settings.max_distance or OUT_OF_REACH_KM}
    )
    source = StationSource(ET0, values.table, settings, dem)
    sites["nearest_km"] = source.distance_km(places)
    refuse_out_of_reach(sites["nearest_km"].min(), "the places")
    findings = [*values.findings, *source.network.findings(source.timeline), *source.findings]
    if settings.dem:
        points = pd.concat([sites, source.network.stations])[["lon", "lat"]].to_numpy(float)
        findings += dem.check(lon=points[:, 0], lat=points[:, 1])[1]
    if source.uses_elevation:
        findings += _odd_heights(sites, ground)
    findings += _far(sites, settings.max_distance)
    announce(findings)
    others = settings.at, *(path for _, path in input_files(settings))
    return delivered(_table(sites, places, source), findings, settings, inputs=lambda: others)


def _table(sites: pd.DataFrame, places: Places, source: Source) -> pd.DataFrame:
    et0, half_width = (
        np.concatenate([part(places, span) for span in source.timeline.spans])
        .T.ravel()
        .astype(float)
        for part in (source.values, source.half_widths)
    )
    table = sites.merge(source.timeline.times, how="cross").assign(
        et0=et0,
        method=source.name,
        et0_low=np.maximum(et0 - half_width, 0),
        et0_high=et0 + half_width,
    )
    trailing = ["name", "nearest_km"]
    return table[[*table.columns.drop(trailing), *trailing]]


def _bounds(lon: Array, lat: Array) -> Bounds:
    together = wrap_longitude(lon, west=float(lon[0]) - 180)
    west = float(wrap_longitude(float(together.min())))
    return west, float(lat.min()), west + float(np.ptp(together)), float(lat.max())


def _far(sites: pd.DataFrame, max_distance: float | None) -> list[Finding]:
    km, reach = sites["nearest_km"], max_distance or OUT_OF_REACH_KM
    found = []
    for limit, far, outcome in (
        (FAR_KM, sites[(km > FAR_KM) & (km <= reach)], ""),
        (reach, sites[km > reach], ", so they get no value"),
    ):
        names = some_of(map("{} ({:,.0f} km)".format, far["name"], far["nearest_km"]))
        message = f"These places are over {limit:,g} km from any station{outcome}: {names}."
        found += [Finding("far-from-stations", message)] if len(far) else []
    return found


def _odd_heights(sites: pd.DataFrame, ground: pd.Series) -> list[Finding]:
    odd = sites.assign(ground=ground)[(sites["elevation"] - ground).abs() > SUSPECT_GAP_M]
    wording = "{} ({:,.0f} m against {:,.0f} m)".format
    names = some_of(map(wording, odd["name"], odd["elevation"], odd["ground"]))
    message = f"These places' elevations are far from the DEM's: {names}. Are they in feet?"
    return [Finding("place-elevation", message)] if len(odd) else []
