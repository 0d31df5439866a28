"""`etmap interpolate`: ET0 at the user's own places, by the code that draws the maps."""

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, announce, some_of
from etmap.export.tables import delivered
from etmap.maps.coverage import FAR_KM, OUT_OF_REACH_KM, refuse_out_of_reach
from etmap.maps.network import Network, mappable
from etmap.maps.station_values import station_values
from etmap.maps.stations import Field
from etmap.maps.timeline import Timeline
from etmap.records.site_lists import read_places
from etmap.settings.keywords import with_keywords
from etmap.settings.mapping import InterpolateSettings
from etmap.spatial.elevation import SUSPECT_GAP_M, open_dem
from etmap.spatial.interpolate.choice import choose
from etmap.spatial.interpolate.idw import Idw
from etmap.spatial.interpolate.uncertainty import Uncertainty
from etmap.spatial.neighbours import nearest_km
from etmap.spatial.places import Places
from etmap.spatial.region import Bounds
from etmap.spatial.sphere import wrap_longitude
from etmap.workflow.stations import files_read, load_stations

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
    announce(values.findings)
    table = mappable(values.table)
    timeline = Timeline.of(table)
    network = Network.of(table, timeline, dem)
    sites["nearest_km"] = nearest_km(places.xyz, network.observations.places.xyz)
    refuse_out_of_reach(sites["nearest_km"].min(), "the places")
    idw = Idw(settings.power, settings.neighbors)
    interpolator, notes = choose(settings.interpolator, idw, network.observations)
    if settings.dem:
        points = pd.concat([sites, network.stations])[["lon", "lat"]].to_numpy(float)
        notes += dem.check(lon=points[:, 0], lat=points[:, 1])[1]
    if interpolator.uses_elevation:
        notes += _odd_heights(sites, ground)
    announce([*network.findings(timeline), *notes, *_far(sites, settings.max_distance)])
    reach = settings.max_distance or OUT_OF_REACH_KM
    table = _table(sites, places, Field(network, timeline, interpolator, reach))
    others = settings.at, settings.model, settings.dem
    return delivered(
        table, values.findings, settings, inputs=lambda: files_read(stations, settings, *others)
    )


def _table(sites: pd.DataFrame, places: Places, field: Field) -> pd.DataFrame:
    network, timeline = field.network, field.timeline
    rates = np.concatenate([field.rates(run, field.surface(run), places) for run in timeline.runs])
    doubt = Uncertainty(network.observations, misses=field.misses, own_error=network.own_error)
    et0, half_width = (part.T.ravel().astype(float) for part in (rates, doubt.predict(places)))
    table = sites.merge(timeline.times, how="cross").assign(
        et0=et0,
        method=field.interpolator.name,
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
