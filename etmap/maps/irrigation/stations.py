"""The climate that irrigation is planned for at each station, from its own record."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask, first_known
from etmap.crops.climate import TABLED_U2
from etmap.crops.local_seasons import SeasonFinder
from etmap.errors import Finding, InputError
from etmap.maps.heights import at_other_heights
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.climate import (
    Months,
    Origins,
    PointClimate,
    crop_climate,
    months_text,
    origin_of,
    rain_source,
    with_years,
    years_for,
)
from etmap.maps.irrigation.days import RealDays, record_of
from etmap.maps.irrigation.years import only_whole_years, with_unseen_variation
from etmap.maps.stations.values import StationTable, StationValues, unseen_shares
from etmap.maps.timeline import MEAN_YEAR
from etmap.maps.trends import FEWEST_YEARS
from etmap.messages import option
from etmap.quantities import ET0, RAIN, WEATHER, Quantity
from etmap.settings.water import WaterSettings
from etmap.spatial.places import Places
from etmap.spatial.region import Bounds

(_EA,) = (each for each in WEATHER if each.name == "ea")
_OWN_RECORD = "each station's own record"


def at_stations(inputs: Inputs, settings: WaterSettings) -> PointClimate:
    """Each station's own climate. Rain and weather that it lacks are those of its place."""
    values = inputs.stations
    assert values is not None  # `station_bounds` has seen to that
    sites = _station_sites(values, inputs)
    station_of_gauge, pairing = _unplaced_gauges(values, sites)

    def by_year(of: StationValues, quantity: Quantity) -> Array:
        today = _by_year(of.table(quantity), quantity.name, sites["station"], station_of_gauge)
        return _changed(today, quantity, inputs, sites)

    mean = {"et0": by_year(values, ET0)[0], "rain": by_year(values, RAIN)[0]}
    weather = {each.name: by_year(values, each)[0] for each in WEATHER}
    if _placed(sites).any():
        around = replace(inputs, stations=None).weather(Places.of(sites[_placed(sites)]))
        weather = {name: _filled(weather[name], around[name], sites) for name in weather}
    weather["u2"] = first_known(weather["u2"], TABLED_U2)
    measured_ea = _by_year(values.table(_EA), "measured_ea", sites["station"], {})[0]
    for_kc = weather | {"ea": _changed(measured_ea, _EA, inputs, sites)}

    period = values.tables[ET0].period
    origins = Origins(f"{_OWN_RECORD}, {period}" if period else _OWN_RECORD, _OWN_RECORD, ())
    mean["rain"], other_rains, origins = _with_rain_from_around(
        mean, origins, sites, values, inputs
    )
    design, record = mean, None
    numbers = _station_year_numbers(inputs, settings)
    if numbers:
        years = _station_years(inputs, settings, sites, mean, station_of_gauge, numbers)
        origins = with_years(origins, numbers, inputs, settings)
        if settings.soil:
            gauge_of = {station: gauge for gauge, station in station_of_gauge.items()}
            ids = {ET0: sites["station"], RAIN: sites["station"].replace(gauge_of)}
            days = (RealDays(inputs, x, numbers).at_stations(ids[x], Places.of(sites)) for x in ids)
            et0_days, rain_days = days
            record = record_of(numbers, years["et0"], years["rain"], et0_days, rain_days, settings)
        if settings.dry_year:
            design = years
            other_rains = [
                design["rain"] * rain / np.maximum(mean["rain"], 1e-6) for rain in other_rains
            ]
    findings = (*values.findings, *inputs.grid_findings, *pairing, *origins.findings)
    lat, lon = sites[["lat", "lon"]].to_numpy(float).T
    growing = crop_climate(mean | for_kc, settings.effective_rain).growing(lat, lon)
    return PointClimate(
        sites,
        design=crop_climate(design | for_kc, settings.effective_rain, record),
        season_finder=SeasonFinder(growing),
        weather=weather,
        origins=replace(origins, findings=findings),
        at_other_heights=[
            crop_climate(design | for_kc | {"rain": rain}, settings.effective_rain)
            for rain in other_rains
        ],
    )


def _station_year_numbers(inputs: Inputs, settings: WaterSettings) -> list[int]:
    """The years that have rain, if any are wanted."""
    series = inputs.stations.series if inputs.stations else None
    if series and RAIN in series.tables:
        return sorted(map(int, series.table(RAIN)["year"].unique()))
    years = years_for(inputs, settings, None)
    return years.numbers if years else []


def _station_years(
    inputs: Inputs,
    settings: WaterSettings,
    sites: pd.DataFrame,
    mean: Months,
    station_of_gauge: Mapping[str, str],
    numbers: list[int],
) -> dict[str, Array]:
    """Each station's own years. One with too few of rain takes those of the gauges around it."""
    values = inputs.stations
    assert values is not None
    series = values.series or replace(values, tables={})

    def own(quantity: Quantity) -> Array:
        table, stations = series.table(quantity), sites["station"]
        today = _by_year(table, quantity.name, stations, station_of_gauge, numbers)
        return _changed(today, quantity, inputs, sites)

    rain = own(RAIN)
    lacks_years = np.isnan(rain).all(axis=(0, 1))
    if settings.dry_year:
        lacks_years = np.isfinite(rain).all(axis=1).sum(axis=0) < FEWEST_YEARS
    if (borrows := lacks_years & _placed(sites)).any():
        places = Places.of(sites[borrows])
        if around := years_for(inputs, settings, places if lacks_years.all() else None):
            borrowed = around.rain_at(places, mean["rain"][:, borrows])
            borrowed[..., ~around.reaches(places)] = np.nan
            for year, months in zip(around.numbers, borrowed, strict=True):
                rain[np.searchsorted(numbers, year)][:, borrows] = months
    et0 = first_known(own(ET0), mean["et0"])
    if not settings.dry_year:
        return {"et0": et0, "rain": rain}
    unseen = sites["station"].map(unseen_shares(values.table(ET0))).fillna(0).to_numpy()
    return only_whole_years(with_unseen_variation(et0, numbers, unseen), rain)


def station_bounds(values: StationValues | None) -> Bounds:
    """Where the stations are. Refuses records that can give no station a year."""
    if values is None or ET0 not in values.tables:
        raise InputError(
            f"There is no station with ET0 to work at. Say where the scheme is, with "
            f"{option('at', 'LAT,LON')} or {option('region')}."
        )
    if "date" in values.table(ET0):
        raise InputError("Irrigation need takes a whole year of records, and these are a few days.")
    placed = values.sites.dropna()
    if placed.empty:
        return 0, 0, 0, 0
    return Places.at(lon=placed["lon"], lat=placed["lat"]).bounds


def _station_sites(values: StationValues, inputs: Inputs) -> pd.DataFrame:
    """A row for each station with ET0. One that states no elevation takes the DEM's."""
    sites = values.table(ET0).drop_duplicates("station")[
        ["station", "name", "lat", "lon", "elevation"]
    ]
    sites = sites.astype({"station": str, "name": str}).reset_index(drop=True)
    placed = sites[_placed(sites)]
    lon, lat = placed[["lon", "lat"]].to_numpy(float).T
    heights = pd.Series(inputs.dem.sample(lon=lon, lat=lat), placed.index)
    guessed = sites["elevation"].isna()
    for finding in values.findings:
        if finding.code == "elevation-from-dem" and finding.parts:  # filled in as they were read
            guessed |= sites["station"].isin(list(finding.parts.stations))
    source = np.select([guessed & _placed(sites), guessed], ["dem", "unknown"], "given")
    return sites.assign(elevation=sites["elevation"].fillna(heights), elevation_source=source)


def _changed(today: Array, quantity: Quantity, inputs: Inputs, sites: pd.DataFrame) -> Array:
    if inputs.scenario is None:
        return today
    return inputs.scenario.applied(quantity, Places.of(sites), today, MEAN_YEAR.months)


def _placed(sites: pd.DataFrame) -> Mask:
    return np.asarray(sites[["lat", "lon"]].notna().all(axis=1))


def _filled(measured: Array, around: Array, sites: pd.DataFrame) -> Array:
    """Values of (month, station), with gaps filled from those of the stations that are placed."""
    filled, placed = measured.copy(), _placed(sites)
    filled[:, placed] = first_known(measured[:, placed], around)
    return filled


def _by_year(
    table: pd.DataFrame,
    name: str,
    stations: "pd.Series[str]",
    station_of_gauge: Mapping[str, str],
    years: Sequence[int] = (0,),
) -> Array:
    """A column as (year, month, station), with NaN for gaps. Normals are of the year 0."""
    if name not in table:
        return np.full((len(years), 12, len(stations)), np.nan)
    year = table.reindex(columns=["year"])["year"].fillna(0)
    station = table["station"].astype(str).replace(station_of_gauge)
    wide = table[name].groupby([year, table["month"], station]).mean().unstack()
    months = pd.MultiIndex.from_product([years, range(1, 13)])
    values = np.array(wide.reindex(index=months, columns=stations), float)
    return values.reshape(len(years), 12, len(stations))


def _with_rain_from_around(
    months: Months, origins: Origins, sites: pd.DataFrame, values: StationValues, inputs: Inputs
) -> tuple[Array, list[Array], Origins]:
    """The stations' rain, with gaps filled from the gauges around or from the background.

    If any height is the DEM's, the same follows for the lowest and highest plausible heights.
    """
    gaps = np.isnan(months["rain"])
    lacks_rain = gaps.any(axis=0) & np.isfinite(months["et0"]).all(axis=0) & _placed(sites)
    if not lacks_rain.any():
        return months["rain"], [], origins
    gauges = {}
    if RAIN in values.tables and len(placed := values.table(RAIN).dropna(subset=["lat", "lon"])):
        gauges[RAIN] = StationTable(placed)
    inputs = replace(inputs, stations=replace(values, tables=gauges))
    source, findings = rain_source(inputs, Places.of(sites[lacks_rain]))
    located = sites[_placed(sites)]
    rain, *at_other_heights_too = [
        _filled(months["rain"], source.values(at, MEAN_YEAR), sites)
        for at in (Places.of(located), *at_other_heights(located, inputs.dem))
    ]
    other = origin_of(source)
    if gauges:
        names = {
            station: name + months_text(gaps[:, row])
            for row, station, name in sites.loc[lacks_rain, ["station", "name"]].itertuples()
        }
        before = f"Where a station has no rain of its own, it is taken from {other}: "
        findings = (Finding.listing("rain-from-elsewhere", before, names), *findings)
    rain_from = other if gaps.all() else f"{origins.rain}, or else {other}"
    return rain, at_other_heights_too, Origins(origins.et0, rain_from, findings)


def _unplaced_gauges(
    values: StationValues, sites: pd.DataFrame
) -> tuple[dict[str, str], list[Finding]]:
    """The station that a gauge with no position belongs to, and what to say of such gauges.

    As in CROPWAT, one file of rain goes with one file of weather, whatever they are called.
    """
    if RAIN not in values.tables:
        return {}, []
    gauges = values.table(RAIN).drop_duplicates("station").astype({"station": str, "name": str})
    apart = gauges["lat"].isna() & ~gauges["station"].isin(sites["station"])
    names = dict(gauges.loc[apart, ["station", "name"]].to_numpy())
    if not names:
        return {}, []
    if len(gauges) == len(sites) == 1:
        message = f"The rain of {gauges['name'].item()} is used for {sites['name'].item()}."
        return dict.fromkeys(names, sites["station"].item()), [Finding("rain-paired", message)]
    before = "This rain was not used, as it has no position, and no station has its name: "
    return {}, [Finding.listing("rain-unplaced", before, names)]
