"""The year that irrigation is planned for, from each station's own records."""

from dataclasses import replace

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.crops.coefficients import TABLED_U2
from etmap.errors import Finding
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.design_year import Months, Origins, months_text, origin_of, rain_source
from etmap.maps.stations.values import StationValues
from etmap.maps.timeline import MEAN_YEAR
from etmap.maps.trends import DEPENDABLE, FEWEST_YEARS
from etmap.quantities import WEATHER
from etmap.settings.water import WaterSettings
from etmap.spatial.places import Places


def at_stations(
    values: StationValues, inputs: Inputs, settings: WaterSettings
) -> tuple[pd.DataFrame, Months, Origins]:
    """Each station's own year. Rain and weather that it lacks are those of its place."""
    sites = values.table.drop_duplicates("station")[["station", "name", "lat", "lon", "elevation"]]
    sites = sites.astype({"station": str, "name": str}).reset_index(drop=True)

    def own(table: pd.DataFrame, name: str, quantile: float | None = None) -> Array:
        if name not in table:
            return np.full((12, len(sites)), np.nan)
        each = table[name].groupby([table["month"], table["station"].astype(str).replace(alias)])
        found = (
            each.quantile(quantile).where(each.count() >= FEWEST_YEARS) if quantile else each.mean()
        )
        found = found.unstack().reindex(index=range(1, 13), columns=sites["station"])
        return np.array(found, float)

    alias, pairing = _unplaced_gauges(values, sites)
    months = {"et0": own(values.table, "et0"), "rain": own(values.rain, "rain")}
    months |= {quantity.name: own(values.weather, quantity.name) for quantity in WEATHER}
    placed = np.flatnonzero(sites[["lat", "lon"]].notna().all(axis=1))
    lon, lat = sites.loc[placed, ["lon", "lat"]].to_numpy(float).T
    sites["elevation"] = sites["elevation"].fillna(
        pd.Series(inputs.dem.sample(lon=lon, lat=lat), placed)
    )
    places = Places.of(sites.loc[placed])
    gaps = np.isnan(months["rain"])
    no_gauge = gaps.any(axis=0) & np.isfinite(months["et0"]).all(axis=0) & sites.index.isin(placed)
    around = dict(inputs.background.weather(places)) if len(placed) else {}
    rain_from, findings = "each station's own record", tuple[Finding, ...]()
    if settings.dry_year and values.series:
        months |= {"mean_et0": months["et0"], "mean_rain": months["rain"]}
        months["et0"] = own(values.series.table, "et0", DEPENDABLE)
        months["rain"] = own(values.series.rain, "rain", 1 - DEPENDABLE)
    elif no_gauge.any():
        gauges = values.rain.dropna(subset=["lat", "lon"]) if len(values.rain) else values.rain
        inputs = replace(inputs, stations=replace(values, rain=gauges))
        rain, findings = rain_source(inputs, Places.of(sites[no_gauge]))
        around["rain"], other = rain.values(places, MEAN_YEAR), origin_of(rain, "rain gauges")
        rain_from = other if gaps.all() else f"{rain_from}, or else {other}"
        if len(gauges):
            names = {
                station: name + months_text(gaps[:, row])
                for row, station, name in sites.loc[no_gauge, ["station", "name"]].itertuples()
            }
            before = f"Where a station has no rain of its own, it is taken from {other}: "
            findings = (Finding.listing("rain-from-elsewhere", before, names), *findings)
    for name, filler in around.items():
        known = months[name][:, placed]
        months[name][:, placed] = np.where(np.isnan(known), filler, known)
    months["u2"] = np.nan_to_num(months["u2"], nan=TABLED_U2)
    period = f", {values.period}" if values.period else ""
    origins = Origins(f"each station's own record{period}", rain_from, findings)
    return sites, months, origins.after(pairing)


def _unplaced_gauges(
    values: StationValues, sites: pd.DataFrame
) -> tuple[dict[str, str], list[Finding]]:
    """The station that a gauge with no position belongs to, and what to say of such gauges.

    As in CROPWAT, one file of rain goes with one file of weather, whatever they are called.
    """
    if values.rain.empty:
        return {}, []
    gauges = values.rain.drop_duplicates("station").astype({"station": str, "name": str})
    apart = gauges["lat"].isna() & ~gauges["station"].isin(sites["station"])
    names = dict(gauges.loc[apart, ["station", "name"]].to_numpy())
    if not names:
        return {}, []
    if len(gauges) == len(sites) == 1:
        message = f"The rain of {gauges['name'].item()} is used for {sites['name'].item()}."
        return dict.fromkeys(names, sites["station"].item()), [Finding("rain-paired", message)]
    before = "This rain was not used, as it has no position, and no station has its name: "
    return {}, [Finding.listing("rain-unplaced", before, names)]
