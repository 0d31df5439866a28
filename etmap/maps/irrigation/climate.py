"""The climate that irrigation is planned for, at places and in cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.crops.climate import CropClimate
from etmap.crops.local_seasons import SeasonFinder
from etmap.crops.soil.days import INVENTED_YEARS, Record
from etmap.errors import Finding, InputError
from etmap.maps.heights import widened
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.days import RealDays, record_of
from etmap.maps.irrigation.years import Years, only_whole_years
from etmap.maps.source import Source
from etmap.maps.stations.review import FAR_KM, OUT_OF_REACH_KM
from etmap.maps.timeline import MEAN_YEAR
from etmap.messages import between, counted, percent
from etmap.physics.calendar import MONTH_NAMES
from etmap.quantities import ET0, RAIN
from etmap.settings.water import WaterSettings
from etmap.spatial.interpolate.choice import GUIDED
from etmap.spatial.lattice import Lattice
from etmap.spatial.places import Places

# Arrays of (month, place) by the name of their quantity. ET0 and rain are in mm/day.
Months = Mapping[str, Array]
_FOR_KC = ("tmax", "tmin", "u2")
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
    years: Years | None  # for a dry year, or for a soil
    settings: WaterSettings
    origins: Origins

    @classmethod
    def of(
        cls, inputs: Inputs, settings: WaterSettings, near: Places, moved: Sequence[Places] = ()
    ) -> Self:
        """The sources for places like those `near`, which may lie at the heights of `moved`."""
        et0 = inputs.et0
        rain, findings = rain_source(inputs, near)
        if MEAN_YEAR not in et0.timeline.spans:
            raise InputError(
                f"Irrigation need takes a whole year, and there is no ET0{_absent_months(et0)}."
            )
        period = f", {et0.period}" if et0.period else ""
        origins = Origins(
            origin_of(et0) + period + _error_of(et0, near, moved),
            origin_of(rain) + _error_of(rain, near, moved),
            findings,
        )
        years = years_for(inputs, settings, near)
        if years:
            origins = with_years(origins, years.numbers, inputs, settings)
        return cls(inputs, {"et0": et0, "rain": rain}, years, settings, origins)

    @property
    def year_count(self) -> int:
        """How many years are worked out. The mean year is one, and a soil invents more."""
        if self.years:
            return len(self.years.spans)
        return INVENTED_YEARS if self.settings.soil else 1

    def _design(self, places: Places, for_kc: Months, *, with_record: bool = True) -> CropClimate:
        """The mean year or, for a dry year, every year. A soil gets every year as its record."""
        water, record = _values(self.mean, places), None
        wants_record = with_record and self.settings.soil
        if self.years and (self.settings.dry_year or wants_record):
            et0 = self.years.et0_at(places, self.mean["et0"])
            rain = self.years.rain_at(places, water["rain"])
            if self.settings.dry_year:
                water = only_whole_years(et0, rain)
                et0, rain = water["et0"], water["rain"]
            if wants_record:
                et0_days, rain_days = (each.at(places) for each in self._real_days)
                record = record_of(
                    self.years.numbers, et0, rain, et0_days, rain_days, self.settings
                )
        return crop_climate({**water, **for_kc}, self.settings.effective_rain, record)

    @cached_property
    def _real_days(self) -> list[RealDays]:
        assert self.years
        return [RealDays(self.inputs, quantity, self.years.numbers) for quantity in (ET0, RAIN)]

    def at_places(
        self, sites: pd.DataFrame, places: Places, moved: Sequence[Places]
    ) -> PointClimate:
        """The climate of a few places. Those that are out of reach get no ET0."""
        weather = self.inputs.weather(places)
        for_kc = {name: weather[name] for name in self._for_kc}
        design = self._design(places, for_kc)
        in_reach = self.inputs.et0.reaches(places, MEAN_YEAR)
        return PointClimate(
            sites,
            design=replace(design, et0=np.where(in_reach, design.et0, np.nan)),
            season_finder=self.season_finder(places),
            weather=weather,
            origins=self.origins,
            at_other_heights=[self._design(at, for_kc, with_record=False) for at in moved],
        )

    @property
    def _for_kc(self) -> tuple[str, ...]:
        return (*_FOR_KC, "ea") if self.inputs.measures_humidity else _FOR_KC

    def in_cells(self, cells: Places, *, with_record: bool = True) -> CropClimate:
        """The design year in many cells."""
        # The weather only adjusts Kc a little, so a coarse lattice serves for it.
        lattice = Lattice.around(cells)
        at_nodes = self._weather(lattice.nodes)
        weather = np.split(
            lattice.interpolate(np.concatenate(list(at_nodes.values()))), len(at_nodes)
        )
        return self._design(
            cells, dict(zip(at_nodes, weather, strict=True)), with_record=with_record
        )

    def season_finder(self, places: Places) -> SeasonFinder:
        """Seasons are fitted to the mean year, as farmers keep their calendar in a dry one."""
        lattice = Lattice.around(places)
        nodes = lattice.nodes
        climate = crop_climate(
            _values(self.mean, nodes) | self._weather(nodes), self.settings.effective_rain
        )
        return SeasonFinder(climate.growing(nodes.lat, nodes.lon), lattice)

    def _weather(self, places: Places) -> dict[str, Array]:
        return places.remembered(self, None, lambda: self.inputs.weather(places, *self._for_kc))


def years_for(inputs: Inputs, settings: WaterSettings, near: Places | None) -> Years | None:
    """The years that a dry year must have, or any that a soil can use."""
    if settings.dry_year:
        return Years.of(inputs, inputs.settings.years, near)
    return Years.if_any(inputs, inputs.settings.years, near) if settings.soil else None


def with_years(
    origins: Origins, years: Sequence[int], inputs: Inputs, settings: WaterSettings
) -> Origins:
    """The same words, with the years that are used."""
    these = f"the {counted(len(years), 'year')} {between(years[0], years[-1])}"
    et0, rain = origins.et0, origins.rain
    if settings.dry_year:
        rain += f"; the dry year is from {these}"
    if settings.soil:
        has_days = RealDays(inputs, RAIN, years).exist
        rain += (
            f"; the soil goes through {these}, {'day by day' if has_days else 'by their months'}"
        )
    if not inputs.has_years(ET0):
        et0 += "; the mean year stands for every year"
    return replace(origins, et0=et0, rain=rain)


def months_text(chosen: Iterable[object]) -> str:
    """` in Jun, Jul` for a flag for each month, and nothing if all are set or none."""
    names = [name[:3] for name, flag in zip(MONTH_NAMES, chosen, strict=True) if flag]
    return f" in {', '.join(names)}" if 0 < len(names) < 12 else ""


def crop_climate(months: Months, rain_method: str, record: Record | None = None) -> CropClimate:
    """From arrays of (month, place), and any of (year, month, place)."""
    names = [name for name in ("et0", "rain", *_FOR_KC, "ea") if name in months]
    shape = np.broadcast_shapes((1, 1, 1), *(months[name].shape for name in names))
    arrays = {name: np.broadcast_to(months[name], shape) for name in names}
    return CropClimate(**arrays, rain_method=rain_method, record=record)


def _values(sources: Mapping[str, Source], places: Places) -> dict[str, Array]:
    return {name: source.values(places, MEAN_YEAR) for name, source in sources.items()}


def _absent_months(source: Source) -> str:
    known = {month for span in source.timeline.spans for month in span.months}
    return months_text(month not in known for month in range(12))


def rain_source(inputs: Inputs, near: Places) -> tuple[Source, tuple[Finding, ...]]:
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
        return inputs.changed(inputs.world[RAIN]), (Finding("world-rain", message),)
    far = float(np.mean(km > FAR_KM))
    if not far:
        return rain, ()
    message = f"There is no rain record within {FAR_KM:g} km"
    if far < 1:
        message += f" of {percent(far)} of the places"
    if inputs.settings.interpolator in GUIDED and (background := inputs.background(RAIN)):
        message += f", so rain there is mainly that of {background.origin}"
    return rain, (Finding("far-from-gauges", f"{message}.", "warning" if far > 0.2 else "note"),)


def origin_of(source: Source) -> str:
    """As a study's assumptions name it."""
    return (
        source.origin
        if source.is_local
        else source.origin.replace("the world climate", _FROM_WORLD)
    )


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
