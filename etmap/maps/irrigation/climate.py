"""The climate that irrigation is planned for: at stations, at places and in cells.

This is the one part of crop water that knows the sources and the stations' tables.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask, first_known
from etmap.crops.climate import TABLED_U2, CropClimate
from etmap.crops.local_seasons import SeasonFinder
from etmap.errors import Finding, InputError
from etmap.maps.heights import at_other_heights, widened
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.years import Years, only_whole_years, with_unseen_variation
from etmap.maps.source import Source
from etmap.maps.stations.review import FAR_KM, OUT_OF_REACH_KM
from etmap.maps.stations.values import StationTable, StationValues, unseen_shares
from etmap.maps.timeline import MEAN_YEAR
from etmap.maps.trends import FEWEST_YEARS
from etmap.messages import between, option, percent
from etmap.physics.calendar import MONTH_NAMES
from etmap.quantities import ET0, RAIN, WEATHER, Quantity
from etmap.settings.water import WaterSettings
from etmap.spatial.interpolate.choice import GUIDED
from etmap.spatial.lattice import Lattice
from etmap.spatial.places import Places
from etmap.spatial.region import Bounds

# Arrays of (month, place) by the name of their quantity. ET0 and rain are in mm/day.
Months = Mapping[str, Array]
_FOR_KC = ("tmax", "tmin", "u2")
(_EA,) = (each for each in WEATHER if each.name == "ea")
_OWN_RECORD = "each station's own record"
_FROM_WORLD = "etmap's world climate, with no local record"
_ROUGH_RAIN = "Its rain is rough, so add a rain gauge before you design with it."


@dataclass(frozen=True)
class Origins:
    """Where ET0 and rain come from, in words, and what the user should know of them."""

    et0: str
    rain: str
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class PointClimate:
    """The climate of stations or places, which are the rows of `sites` in order."""

    sites: pd.DataFrame  # station, name, lat, lon, elevation and elevation_source
    design: CropClimate  # the mean year or, for a dry year, every year
    season_finder: SeasonFinder
    weather: Months  # the mean year's, to be shown
    origins: Origins
    # The design year at the lowest and highest plausible heights, if any height is the DEM's.
    at_other_heights: Sequence[CropClimate] = ()


@dataclass(frozen=True, eq=False)
class ClimateSources:
    """The sources of the mean year and of the year that is designed for, at any places."""

    inputs: Inputs
    mean: Mapping[str, Source]  # of `et0` and `rain`
    years: Years | None  # for a dry year
    rain_method: str
    origins: Origins

    @classmethod
    def of(
        cls, inputs: Inputs, settings: WaterSettings, near: Places, moved: Sequence[Places] = ()
    ) -> Self:
        """The sources for places like those `near`, which may lie at the heights of `moved`."""
        et0 = inputs.et0
        rain, findings = _rain_source(inputs, near)
        if MEAN_YEAR not in et0.timeline.spans:
            raise InputError(
                f"Irrigation need takes a whole year, and there is no ET0{_absent_months(et0)}."
            )
        period = f", {et0.period}" if et0.period else ""
        origins = Origins(
            _origin_of(et0) + period + _error_of(et0, near, moved),
            _origin_of(rain) + _error_of(rain, near, moved),
            findings,
        )
        years = Years.of(inputs, settings.years, near) if settings.dry_year else None
        if years:
            origins = _with_years(origins, years.numbers, has_et0=years.et0 is not None)
        return cls(inputs, {"et0": et0, "rain": rain}, years, settings.effective_rain, origins)

    @property
    def year_count(self) -> int:
        """How many years the design rests on. The mean year is one."""
        return len(self.years.spans) if self.years else 1

    def _design(self, places: Places) -> dict[str, Array]:
        """The mean year's ET0 and rain or, for a dry year, those of every year."""
        mean = _values(self.mean, places)
        if self.years is None:
            return mean
        et0 = self.years.et0_at(places, self.mean["et0"])
        return only_whole_years(et0, self.years.rain_at(places, mean["rain"]))

    def at_places(
        self, sites: pd.DataFrame, places: Places, moved: Sequence[Places]
    ) -> PointClimate:
        """The climate of a few places. Those that are out of reach get no ET0."""
        weather = self.inputs.weather(places)
        for_kc = {name: weather[name] for name in self._for_kc}
        design = self._design(places)
        design["et0"] = np.where(self.inputs.et0.reaches(places, MEAN_YEAR), design["et0"], np.nan)
        return PointClimate(
            sites,
            design=_climate(design | for_kc, self.rain_method),
            season_finder=self.season_finder(places),
            weather=weather,
            origins=self.origins,
            at_other_heights=[
                _climate(self._design(at) | for_kc, self.rain_method) for at in moved
            ],
        )

    @property
    def _for_kc(self) -> tuple[str, ...]:
        return (*_FOR_KC, "ea") if self.inputs.measures_humidity else _FOR_KC

    def in_cells(self, cells: Places) -> CropClimate:
        """The design year in many cells."""
        # The weather only adjusts Kc a little, so a coarse lattice serves for it.
        lattice = Lattice.around(cells)
        at_nodes = self._weather(lattice.nodes)
        weather = np.split(
            lattice.interpolate(np.concatenate(list(at_nodes.values()))), len(at_nodes)
        )
        water = self._design(cells)
        return _climate(water | dict(zip(at_nodes, weather, strict=True)), self.rain_method)

    def season_finder(self, places: Places) -> SeasonFinder:
        """Seasons are fitted to the mean year, as farmers keep their calendar in a dry one."""
        lattice = Lattice.around(places)
        nodes = lattice.nodes
        climate = _climate(_values(self.mean, nodes) | self._weather(nodes), self.rain_method)
        return SeasonFinder(climate.growing(nodes.lat, nodes.lon), lattice)

    def _weather(self, places: Places) -> dict[str, Array]:
        return places.remembered(self, None, lambda: self.inputs.weather(places, *self._for_kc))


def at_stations(inputs: Inputs, settings: WaterSettings) -> PointClimate:
    """Each station's own climate. Rain and weather that it lacks are those of its place."""
    values = inputs.stations
    assert values is not None  # `station_bounds` has seen to that
    sites = _station_sites(values, inputs)
    station_of_gauge, pairing = _unplaced_gauges(values, sites)

    def by_year(of: StationValues, quantity: Quantity) -> Array:
        return _by_year(of.table(quantity), quantity.name, sites["station"], station_of_gauge)

    mean = {"et0": by_year(values, ET0)[0], "rain": by_year(values, RAIN)[0]}
    weather = {each.name: by_year(values, each)[0] for each in WEATHER}
    if _placed(sites).any():
        around = replace(inputs, stations=None).weather(Places.of(sites[_placed(sites)]))
        weather = {name: _filled(weather[name], around[name], sites) for name in weather}
    weather["u2"] = first_known(weather["u2"], TABLED_U2)
    humidity = values.table(_EA)
    for_kc = weather | {"ea": _by_year(humidity, "measured_ea", sites["station"], {})[0]}

    period = values.tables[ET0].period
    origins = Origins(f"{_OWN_RECORD}, {period}" if period else _OWN_RECORD, _OWN_RECORD, ())
    mean["rain"], other_rains, origins = _with_rain_from_around(
        mean, origins, sites, values, inputs
    )
    design = mean
    if settings.dry_year:
        design, origins = _station_years(inputs, settings, sites, mean, station_of_gauge, origins)
        other_rains = [
            design["rain"] * rain / np.maximum(mean["rain"], 1e-6) for rain in other_rains
        ]
    findings = (*values.findings, *inputs.grid_findings, *pairing, *origins.findings)
    lat, lon = sites[["lat", "lon"]].to_numpy(float).T
    growing = _climate(mean | for_kc, settings.effective_rain).growing(lat, lon)
    return PointClimate(
        sites,
        design=_climate(design | for_kc, settings.effective_rain),
        season_finder=SeasonFinder(growing),
        weather=weather,
        origins=replace(origins, findings=findings),
        at_other_heights=[
            _climate(design | for_kc | {"rain": rain}, settings.effective_rain)
            for rain in other_rains
        ],
    )


def _station_years(
    inputs: Inputs,
    settings: WaterSettings,
    sites: pd.DataFrame,
    mean: Months,
    station_of_gauge: Mapping[str, str],
    origins: Origins,
) -> tuple[dict[str, Array], Origins]:
    """Each station's own years. One with too few of rain takes those of the gauges around it."""
    values = inputs.stations
    assert values is not None
    series = values.series or replace(values, tables={})
    if RAIN in series.tables:
        numbers = sorted(map(int, series.table(RAIN)["year"].unique()))
    else:
        numbers = Years.of(inputs, settings.years, None).numbers

    def own(quantity: Quantity) -> Array:
        table, stations = series.table(quantity), sites["station"]
        return _by_year(table, quantity.name, stations, station_of_gauge, numbers)

    rain = own(RAIN)
    lacks_years = np.isfinite(rain).all(axis=1).sum(axis=0) < FEWEST_YEARS
    if (borrows := lacks_years & _placed(sites)).any():
        places = Places.of(sites[borrows])
        around = Years.of(inputs, settings.years, places if lacks_years.all() else None)
        borrowed = around.rain_at(places, mean["rain"][:, borrows])
        borrowed[..., ~around.reaches(places)] = np.nan
        rain[np.ix_(np.searchsorted(numbers, around.numbers), np.arange(12), borrows)] = borrowed
    unseen = sites["station"].map(unseen_shares(values.table(ET0))).fillna(0).to_numpy()
    et0 = with_unseen_variation(first_known(own(ET0), mean["et0"]), numbers, unseen)
    return only_whole_years(et0, rain), _with_years(origins, numbers, has_et0=ET0 in series.tables)


def _with_years(origins: Origins, years: Sequence[int], *, has_et0: bool) -> Origins:
    period = between(years[0], years[-1])
    rain = f"{origins.rain}; the dry year is from the {len(years)} years {period}"
    et0 = origins.et0 if has_et0 else f"{origins.et0}; the mean year stands for every year"
    return replace(origins, et0=et0, rain=rain)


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


def months_text(chosen: Iterable[object]) -> str:
    """` in Jun, Jul` for a flag for each month, and nothing if all are set or none."""
    names = [name[:3] for name, flag in zip(MONTH_NAMES, chosen, strict=True) if flag]
    return f" in {', '.join(names)}" if 0 < len(names) < 12 else ""


def _climate(months: Months, rain_method: str) -> CropClimate:
    """From arrays of (month, place), and any of (year, month, place)."""
    names = [name for name in ("et0", "rain", *_FOR_KC, "ea") if name in months]
    shape = np.broadcast_shapes((1, 1, 1), *(months[name].shape for name in names))
    arrays = {name: np.broadcast_to(months[name], shape) for name in names}
    return CropClimate(**arrays, rain_method=rain_method)


def _values(sources: Mapping[str, Source], places: Places) -> dict[str, Array]:
    return {name: source.values(places, MEAN_YEAR) for name, source in sources.items()}


def _absent_months(source: Source) -> str:
    known = {month for span in source.timeline.spans for month in span.months}
    return months_text(month not in known for month in range(12))


def _rain_source(inputs: Inputs, near: Places) -> tuple[Source, tuple[Finding, ...]]:
    """Recorded rain if there is a whole year of it within reach, or else the world climate's."""
    rain, why = inputs.source(RAIN), "There is no usable rain record"
    km = np.zeros(1)
    if rain and MEAN_YEAR not in rain.timeline.spans:
        why, rain = f"The records have no rain{_absent_months(rain)}", inputs.background(RAIN)
    elif rain:
        km = np.asarray(np.nan_to_num(rain.nearest_km(near, MEAN_YEAR).max(axis=0)))
    if km.min() > OUT_OF_REACH_KM:
        why, rain, km = "There is no rain record near", inputs.background(RAIN), np.zeros(1)
    if rain is None or not rain.is_local or MEAN_YEAR not in rain.timeline.spans:
        message = f"{why}, so the world climate's rain is used. {_ROUGH_RAIN}"
        return inputs.world[RAIN], (Finding("world-rain", message),)
    far = float(np.mean(km > FAR_KM))
    if not far:
        return rain, ()
    message = f"There is no rain record within {FAR_KM:g} km"
    if far < 1:
        message += f" of {percent(far)} of the places"
    if inputs.settings.interpolator in GUIDED and (background := inputs.background(RAIN)):
        message += f", so rain there is mainly that of {background.origin}"
    return rain, (Finding("far-from-gauges", f"{message}.", "warning" if far > 0.2 else "note"),)


def _origin_of(source: Source) -> str:
    return source.origin if source.is_local else _FROM_WORLD


def _error_of(source: Source, places: Places, moved: Sequence[Places]) -> str:
    """How far the annual total may be out at a typical one of the places, if that is known."""
    if not source.has_annual_error:
        return ""
    totals = MEAN_YEAR.days @ source.values(places, MEAN_YEAR)
    others = [MEAN_YEAR.days @ source.values(at, MEAN_YEAR) for at in moved]
    errors = np.maximum(*widened(totals, source.annual_half_width(places), others))
    known = np.isfinite(totals + errors)
    if not known.any():
        return ""
    total, error = np.median(totals[known]), np.median(errors[known])
    typically = "typically " if len(places) > 1 else ""
    return (
        f"; {typically}{total:,.0f} mm in the mean year, within {error:,.0f} mm nine times in ten"
    )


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
    source, findings = _rain_source(inputs, Places.of(sites[lacks_rain]))
    located = sites[_placed(sites)]
    rain, *at_other_heights_too = [
        _filled(months["rain"], source.values(at, MEAN_YEAR), sites)
        for at in (Places.of(located), *at_other_heights(located, inputs.dem))
    ]
    other = _origin_of(source)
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
