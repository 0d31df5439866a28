"""The year that irrigation is planned for: at any places, or from the stations' own records."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.crops.climate import CropClimate
from etmap.errors import Finding, InputError
from etmap.maps import world
from etmap.maps.derived import DryYear, whole_years
from etmap.maps.inputs import Inputs
from etmap.maps.source import Source
from etmap.maps.stations.review import FAR_KM, OUT_OF_REACH_KM
from etmap.maps.stations.source import StationSource
from etmap.maps.stations.values import StationValues
from etmap.maps.timeline import MEAN_YEAR
from etmap.maps.trends import DEPENDABLE, FEWEST_YEARS
from etmap.messages import option, percent
from etmap.settings.water import WaterSettings
from etmap.spatial.lattice import on_lattice
from etmap.spatial.places import Places

# ET0 and rain in mm/day, and the weather, each shaped (12, places).
Months = dict[str, Array]
_FOR_KC = ("tmax", "tmin", "u2")
_FROM_WORLD = "etmap's world climate, with no local record"
_ROUGH_RAIN = "Its rain is rough, so add a rain gauge before you design with it."


@dataclass(frozen=True)
class Origins:
    """Where ET0 and rain come from, in words, and what the user should know of that."""

    et0: str
    rain: str
    findings: tuple[Finding, ...]

    def after(self, findings: Iterable[Finding]) -> "Origins":
        """The same, with earlier findings in front."""
        return replace(self, findings=(*findings, *self.findings))


@dataclass(frozen=True, eq=False)
class DesignYear:
    """The mean or the dry year, at any places."""

    inputs: Inputs
    et0: Source
    rain: Source
    rain_method: str
    origins: Origins

    @classmethod
    def of(cls, inputs: Inputs, settings: WaterSettings, near: Places) -> "DesignYear":
        """The sources for places like those `near`."""
        et0, (rain, findings) = inputs.et0, _rain_source(inputs, near)
        if MEAN_YEAR not in et0.timeline.spans:
            raise InputError("Irrigation need takes ET0 in all twelve months, and some have none.")
        period = f", {inputs.period}" if inputs.period else ""
        origins = Origins(_origin(et0, "stations") + period, _origin(rain, "rain gauges"), findings)
        if settings.dry_year:
            series, years = inputs.series, settings.span and settings.span.years
            et0, rain = (
                DryYear(own, whole_years(own, years, purpose=option("dry_year", True)), high=high)
                for own, high in ((series.et0, True), (series.rain or world.rain_of_world(), False))
            )
        return cls(inputs, et0, rain, settings.effective_rain, origins)

    def at(self, places: Places) -> Months:
        """At a few places."""
        return self._water(places) | self.inputs.weather(places)

    def on_cells(self, places: Places) -> CropClimate:
        """At many. The weather only adjusts Kc a little, so a coarse lattice serves for it."""

        def weather(nodes: Places) -> Array:
            return np.concatenate(list(map(self.inputs.weather(nodes).__getitem__, _FOR_KC)))

        parts = np.split(on_lattice(weather, places), len(_FOR_KC))
        months = self._water(places) | dict(zip(_FOR_KC, parts, strict=True))
        return crop_climate(months, self.rain_method)

    def _water(self, places: Places) -> Months:
        return {own.quantity.name: own.values(places, MEAN_YEAR) for own in (self.et0, self.rain)}


def crop_climate(months: Months, rain_method: str) -> CropClimate:
    """What of a year the crops need."""
    return CropClimate(
        **{name: months[name] for name in ("et0", *_FOR_KC)},
        rain_mm=months["rain"] * MEAN_YEAR.days[:, None],
        rain_method=rain_method,
    )


def at_stations(
    values: StationValues, inputs: Inputs, settings: WaterSettings
) -> tuple[pd.DataFrame, Months, Origins]:
    """Each station's own year. Rain and weather that it lacks are those of its place."""
    sites = values.table.drop_duplicates("station")[["station", "name", "lat", "lon", "elevation"]]
    sites = sites.astype({"station": str, "name": str}).reset_index(drop=True)

    def own(table: pd.DataFrame, name: str, quantile: float | None = None) -> Array:
        if name not in table:
            return np.full((12, len(sites)), np.nan)
        each = table[name].groupby([table["month"], table["station"].astype(str)])
        found = (
            each.quantile(quantile).where(each.count() >= FEWEST_YEARS) if quantile else each.mean()
        )
        found = found.unstack().reindex(index=range(1, 13), columns=sites["station"])
        return np.array(found, float)

    months = {"et0": own(values.table, "et0"), "rain": own(values.rain, "rain")}
    months |= {name: own(values.temperatures, name) + settings.warming for name in ("tmax", "tmin")}
    months |= {name: own(values.table, f"{name}_used") for name in ("ea", "u2", "rs")}
    placed = np.flatnonzero(sites[["lat", "lon"]].notna().all(axis=1))
    lon, lat = sites.loc[placed, ["lon", "lat"]].to_numpy(float).T
    sites["elevation"] = sites["elevation"].fillna(
        pd.Series(inputs.dem.sample(lon=lon, lat=lat), placed)
    )
    places = Places.of(sites.loc[placed])
    no_gauge = np.isnan(months["rain"]).any(axis=0) & sites.index.isin(placed)
    around = dict(inputs.background.weather(places)) if len(placed) else {}
    rain_from, findings = "each station's own record", tuple[Finding, ...]()
    if settings.dry_year and values.series:
        months["et0"] = own(values.series.table, "et0", DEPENDABLE)
        months["rain"] = own(values.series.rain, "rain", 1 - DEPENDABLE)
    elif no_gauge.any():
        gauges = values.rain.dropna(subset=["lat", "lon"]) if len(values.rain) else values.rain
        inputs = replace(inputs, stations=replace(values, rain=gauges))
        rain, findings = _rain_source(inputs, Places.of(sites[no_gauge]))
        around["rain"], other = rain.values(places, MEAN_YEAR), _origin(rain, "rain gauges")
        rain_from = other if np.isnan(months["rain"]).all() else f"{rain_from}, or else {other}"
        if len(gauges):
            names = dict(sites.loc[no_gauge, ["station", "name"]].to_numpy())
            before = f"These stations lack rain in some or all months, and take it from {other}: "
            findings = (Finding.listing("rain-from-elsewhere", before, names), *findings)
    for name, filler in around.items():
        known = months[name][:, placed]
        months[name][:, placed] = np.where(np.isnan(known), filler, known)
    # FAO-56 takes this where the wind is unknown, and it leaves Kc as it is.
    months["u2"] = np.nan_to_num(months["u2"], nan=2.0)
    period = f", {values.period}" if values.period else ""
    return sites, months, Origins(f"each station's own record{period}", rain_from, findings)


def _rain_source(inputs: Inputs, near: Places) -> tuple[Source, tuple[Finding, ...]]:
    """Recorded rain if there is a whole year of it within reach, or else the world climate's."""
    rain, why = inputs.rain, "There is no rain record"
    km = rain.distance_km(near) if isinstance(rain, StationSource) else np.zeros(1)
    if rain and MEAN_YEAR not in rain.timeline.spans:
        rain, why = inputs.background.rain, "The rain records lack some months"
    elif km.min() > OUT_OF_REACH_KM:
        rain, why = inputs.background.rain, "There is no rain record near"
    if rain is None or rain.name == "world":
        message = f"{why}, so the world climate's rain is used. {_ROUGH_RAIN}"
        return world.rain_of_world(), (Finding("world-rain", message),)
    if isinstance(rain, StationSource) and (far := np.mean(km > FAR_KM)):
        part = f" of {percent(float(far))} of the places" if far < 1 else ""
        guide = (
            f", so rain there is mainly that of {rain.background.meaning}"
            if rain.background
            else ""
        )
        message = f"There is no rain record within {FAR_KM:g} km{part}{guide}."
        return rain, (Finding("far-from-gauges", message, "warning" if far > 0.2 else "note"),)
    return rain, ()


def _origin(source: Source, stations: str) -> str:
    if isinstance(source, StationSource):
        guide = f", guided by {source.background.meaning}" if source.background else ""
        return f"{stations}{guide}"
    return _FROM_WORLD if source.name == "world" else "climate grids"
