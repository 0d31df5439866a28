"""A study of a region: the need in every cell, and only then its mean in each zone."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import shapely

from etmap.arrays import Array, Indices
from etmap.crops.climate import CropClimate
from etmap.crops.commands import Command, StatedAreas, commands_of, has_zones
from etmap.crops.decades import days_after, monthly_totals
from etmap.crops.demand import Delivery, over_years
from etmap.crops.need import SchemeNeed, too_cold
from etmap.crops.plan import CropCalendar, CroppingPlan, season_findings
from etmap.crops.plan_table import file_stem
from etmap.crops.season import CropSeason
from etmap.crops.study import WaterStudy, ZoneGroup, cold_findings
from etmap.crops.supply import Supply
from etmap.errors import Finding, InputError, most_serious_first, some_of
from etmap.maps.area import Area, place_name
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.climate import ClimateSources, Origins
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer, LayerGroup
from etmap.maps.planning import plan_map
from etmap.maps.summary import Summary
from etmap.maps.zonal import area_km2
from etmap.messages import option, percent
from etmap.quantities import BROWNS, MAGMA, Quantity
from etmap.settings.water import WaterSettings
from etmap.spatial.elevation import Dem
from etmap.spatial.grid import Grid
from etmap.spatial.places import Places
from etmap.spatial.region import Feature, Region

_CELLS_AT_A_TIME = 2048  # so that their decades stay in the processor's cache
_FEWEST_AT_A_TIME = 128  # with many years
_CELL_YEARS_IN_MEMORY = 2**18
_SAMPLE_SIDE = 40
_WORTH_TELLING = 0.05  # of the region
_PLACES_TRIED = 24
_OTHER_SEASON = 0.15  # of its length, by which a season starts or lasts otherwise
_WHOLE_AREA_EACH = Finding(
    "whole-area-each",
    "Each zone's flow and volume are those of the whole scheme in that zone's climate, so they do "
    "not add up. For command areas, give the plan a `zone` column or the polygons an `area_ha`.",
    "note",
)


@dataclass(frozen=True, eq=False)
class Cropland:
    """The land on which one set of seasons is grown: a command area, or else all the region."""

    seasons: Sequence[CropSeason]
    outline: shapely.Geometry | None = None

    def cells_among(self, places: Places) -> Indices:
        """The numbers of the places that lie on it."""
        if self.outline is None:
            return np.arange(len(places))
        outline = shapely.from_wkb(self.outline.wkb)  # threads cannot share a prepared geometry
        shapely.prepare(outline)
        west = outline.bounds[0]
        lon = (places.lon - west) % 360 + west
        return np.flatnonzero(shapely.intersects_xy(outline, lon, places.lat))


@dataclass(frozen=True, eq=False)
class IrrigationMaps:
    """The rasters of the peak duty and of each crop's need, and the zones' means of the rest."""

    lands: Sequence[Cropland]
    climate_in: Callable[[Places], CropClimate]
    delivery: Delivery
    years: int
    # The need at any cell, for the names and shapes of the arrays that the map job averages by
    # zone. With many years or plans they would fill the memory, and there is none.
    sample: SchemeNeed | None

    @cached_property
    def quantities(self) -> list[Quantity]:
        """What the rasters show: the peak duty, and then each crop's need."""
        seasons = [season for land in self.lands for season in land.seasons]
        overall = self.delivery.efficiency * (self.delivery.conveyance or 1)
        at_efficiency = f"at {100 * overall:.4g} % efficiency"
        if any(season.efficiency for season in seasons):
            at_efficiency = "at each crop's efficiency"
        if self.delivery.hours < 24:
            at_efficiency += f", {self.delivery.hours:g} hours a day"
        peak = Quantity(
            "duty_peak",
            f"Peak duty {at_efficiency}",
            f"duty in the peak month, {at_efficiency}",
            "l/s/ha",
            MAGMA,
        )
        crops = {file_stem(season.crop): season.crop for season in seasons}
        return [peak, *map(_need_of, crops.values())]

    def group(self) -> LayerGroup:
        """The rasters' layers, and a row to be averaged for each year and time of each array."""
        averaged = tuple(row for rows in self._rows.values() for row in rows)

        row_of = {quantity.name: row for row, quantity in enumerate(self.quantities)}

        def evaluate(places: Places) -> Array:
            values = np.full((len(row_of) + len(averaged), len(places)), np.nan, np.float32)
            for land in self.lands:
                shown = [self.quantities[0], *(_need_of(season.crop) for season in land.seasons)]
                for cells, need in self._needs(land, places):
                    for quantity, raster in zip(shown, self._rasters(need), strict=True):
                        rounded = np.rint(raster[0] * quantity.levels) / quantity.levels
                        values[row_of[quantity.name], cells] = rounded
                    if averaged:
                        arrays = [x.reshape(-1, x.shape[-1]) for x in need.arrays().values()]
                        np.concatenate(arrays, out=values[len(row_of) :, cells])
            return values

        return LayerGroup(tuple(map(Layer.single, self.quantities)), evaluate, averaged=averaged)

    def _needs(
        self, land: Cropland, places: Places
    ) -> Iterator[tuple[slice | Indices, SchemeNeed]]:
        """The need of the places on a piece of land, a few at a time."""
        on_land = land.cells_among(places)
        is_all = len(on_land) == len(places)
        in_memory = max(_CELL_YEARS_IN_MEMORY // self.years, _FEWEST_AT_A_TIME)
        in_cache = max(_CELLS_AT_A_TIME // self.years, _FEWEST_AT_A_TIME)
        for first in range(0, len(on_land), in_memory):
            batch = on_land[first : first + in_memory]
            # The places themselves remember what other maps have worked out for them.
            climate = self.climate_in(places if len(batch) == len(places) else places[batch])
            for start in range(0, len(batch), in_cache):
                few = slice(start, min(start + in_cache, len(batch)))
                cells = slice(first + few.start, first + few.stop) if is_all else batch[few]
                yield cells, SchemeNeed.of(land.seasons, climate.at(few))

    def zone_need(self, summary: Summary, zones: Sequence[int]) -> SchemeNeed:
        """The area-weighted mean of each zone's cells, as the map job found it."""
        assert self.sample
        means = {}
        for name, array in self.sample.arrays().items():
            rows = np.array([summary.zone_values.mean[row] for row in self._rows[name]])
            means[name] = rows[:, zones].reshape(*array.shape[:-1], -1)
        return self.sample.with_arrays(means)

    def mean_need(self, seasons: Sequence[CropSeason], zones: Sequence[Places]) -> SchemeNeed:
        """The same from places that are spread evenly over each zone."""
        means: dict[str, list[Array]] = {}
        for places in zones:
            need = SchemeNeed.of(seasons, self.climate_in(places))
            weights = np.cos(np.radians(places.lat)).astype(np.float32)
            for name, values in need.arrays().items():
                known = np.isfinite(values) @ weights
                mean = np.nan_to_num(values) @ weights / np.where(known > 0, known, np.nan)
                means.setdefault(name, []).append(mean)
        return need.with_arrays({name: np.stack(each, axis=-1) for name, each in means.items()})

    def left_out_of(self, summary: Summary) -> Summary:
        """A finished job as if it had only its other maps."""
        groups = tuple(
            group.writing(lambda layer: layer.quantity not in self.quantities)
            for group in summary.job.groups
        )
        return replace(summary, job=replace(summary.job, groups=groups))

    @cached_property
    def _rows(self) -> dict[str, list[tuple[object, ...]]]:
        """For each of the need's arrays, the names under which a map job averages its rows."""
        if self.sample is None:
            return {}
        return {
            name: [("irrigation", name, year, time) for year, time in np.ndindex(array.shape[:-1])]
            for name, array in self.sample.arrays().items()
        }

    def _rasters(self, need: SchemeNeed) -> list[Array]:
        """The values of the `quantities` in the design year, each shaped (1, cell)."""
        gross = monthly_totals(self.delivery.scheme_gross_mm(need))
        peak = self.delivery.duty(gross).max(axis=1)
        return [
            over_years(x) for x in (peak, *(crop.irrigation.sum(axis=1) for crop in need.crops))
        ]


def _need_of(crop: str) -> Quantity:
    return Quantity(
        f"irrigation_{file_stem(crop)}",
        f"Net need of {crop}",
        f"net irrigation need of {crop}",
        "mm/season",
        BROWNS,
        levels=16,
    )


@dataclass(frozen=True, eq=False)
class RegionStudy:
    """A map job with the irrigation maps among its groups, and the study that follows from it."""

    settings: WaterSettings
    job: MapJob
    maps: IrrigationMaps
    names: Sequence[str]  # of the study's zones
    sites: Sequence[int]  # for each of them, its number among the area's zones; 0 is the region
    calendars: Sequence[CropCalendar]  # likewise
    add_up: bool
    origins: Origins
    supply: Supply | None = None

    @classmethod
    def plan(
        cls,
        settings: WaterSettings,
        plan: CroppingPlan,
        area: Area,
        inputs: Inputs,
        findings: Iterable[Finding],
        areas_of: Callable[[Sequence[str]], StatedAreas],
    ) -> Self:
        """One set of seasons serves all the land of a plan, so that its maps have no seams."""
        cells = area.sample(inputs.dem, _SAMPLE_SIDE)
        sources = ClimateSources.of(inputs, settings, cells)
        commands, about_commands = _commands(settings, plan, area, areas_of)
        cold: dict[str, list[str]] = {}

        def calendar_of(command: Command, places: Places, where: str) -> CropCalendar:
            climate = sources.in_cells(places, mean=True)
            typical = climate.typical(places.lat, places.lon)
            calendar = command.plan.calendar(typical, command.area_ha, command.name)
            about_commands.extend(_other_seasons(command, calendar, climate, places, where))
            for season in calendar.seasons:
                if (share := too_cold(season, climate).mean()) > _WORTH_TELLING:
                    cold.setdefault(season.crop, []).append(f"{percent(share)} of {where}")
            return calendar

        if has_zones(plan):
            outlines = [area.zone_parts[command.site] for command in commands]
            calendars = [
                calendar_of(command, _spread_over(outline, inputs.dem), command.name)
                for command, outline in zip(commands, outlines, strict=True)
            ]
            lands = list(map(Cropland, (each.seasons for each in calendars), outlines))
        else:
            area_ha = sum(command.area_ha or 0 for command in commands) or settings.area_ha
            whole = Command(place_name(area.region), 0, plan, area_ha)
            calendar = calendar_of(whole, cells, "the region")
            calendars = [replace(calendar, area_ha=command.area_ha) for command in commands]
            calendars = calendars or [calendar] * len(area.zone_names)
            lands = [Cropland(calendar.seasons)]

        climate = sources.in_cells(cells[:1])
        years, sample = len(climate.et0), None
        if years == 1 and not has_zones(plan):
            sample = SchemeNeed.of(lands[0].seasons, climate)
        maps = IrrigationMaps(lands, sources.in_cells, Delivery.of(settings), years, sample)
        of_climate = settings
        if not settings.climate_maps:
            of_climate = settings.model_copy(update={"annual_only": True})
        job = plan_map(of_climate, area, inputs, more=[maps.group()])

        findings = [*findings, *about_commands, *job.findings, *sources.origins.findings]
        findings += cold_findings(cold)
        findings += season_findings([season for land in lands for season in land.seasons])
        if area.zones and not commands and calendars[0].area_ha:
            findings.append(_WHOLE_AREA_EACH)
        return cls(
            settings,
            replace(job, findings=most_serious_first(findings)),
            maps,
            names=[command.name for command in commands] or area.zone_names,
            sites=[command.site for command in commands] or range(len(area.zone_names)),
            calendars=calendars,
            add_up=has_zones(plan) or len(commands) > 1,
            origins=sources.origins,
        )

    def study(self, summary: Summary) -> WaterStudy:
        """The tables of the zones that have any value, once the job is done."""
        zones_by_calendar: dict[CropCalendar, list[int]] = {}
        for zone, calendar in enumerate(self.calendars):
            if not self.job.area.zone_parts[self.sites[zone]].is_empty:
                zones_by_calendar.setdefault(calendar, []).append(zone)
        groups = []
        for calendar, zones in zones_by_calendar.items():
            need = self._need(summary, calendar, [self.sites[zone] for zone in zones])
            has_value = np.isfinite(need.net_mm).all(axis=1).any(axis=0)
            if has_value.any():
                need = need.with_arrays(
                    {name: x[..., has_value] for name, x in need.arrays().items()}
                )
                groups.append(ZoneGroup(np.array(zones)[has_value], need, calendar.area_ha))
        if not groups:
            raise InputError("No cell of the region has both ET0 and rain in all twelve months.")
        findings = list(self.job.findings)
        valued = {zone for group in groups for zone in group.zones}
        if empty := {name: name for zone, name in enumerate(self.names) if zone not in valued}:
            before = "These zones were left out, as none of their cells has both ET0 and rain: "
            after = ". The total lacks their water." if self.add_up else "."
            findings.append(Finding.listing("zone-without-need", before, empty, after))
        return WaterStudy.of(
            self.settings,
            subject=self.job.title,
            names=self.names,
            groups=groups,
            places=pd.DataFrame(),
            et0_from=self.origins.et0,
            rain_from=self.origins.rain,
            findings=findings,
            add_up=self.add_up,
        ).with_supply(self.supply)

    def _need(self, summary: Summary, calendar: CropCalendar, sites: Sequence[int]) -> SchemeNeed:
        if self.maps.sample:
            return self.maps.zone_need(summary, sites)
        places = [_spread_over(self.job.area.zone_parts[site], self.job.dem) for site in sites]
        return self.maps.mean_need(calendar.seasons, places)


def _commands(
    settings: WaterSettings,
    plan: CroppingPlan,
    area: Area,
    areas_of: Callable[[Sequence[str]], StatedAreas],
) -> tuple[list[Command], list[Finding]]:
    """The commands among the zones in the region, or the region as one. See `commands_of`."""
    sites = [site for site, part in enumerate(area.zone_parts) if site and not part.is_empty] or [0]
    names = [area.zone_names[site] for site in sites]
    drawn_ha = (
        [100 * area_km2(area.zone_parts[site]) for site in sites] if has_zones(plan) else None
    )
    commands, findings = commands_of(plan, names, areas_of(names), settings, drawn_ha)
    if len(commands) > len(sites):
        raise InputError(
            f"{plan.name} has {len(commands)} zones, and the region is one polygon. Give theirs "
            f"with {option('zones')}, or work at one place with {option('at', 'LAT,LON')}."
        )
    return [replace(command, site=sites[command.site]) for command in commands], findings


def _other_seasons(
    command: Command, calendar: CropCalendar, climate: CropClimate, places: Places, where: str
) -> Iterator[Finding]:
    """Warn if the seasons that serve a whole map are far from those of some places in it."""
    differs: Counter[str] = Counter()
    tried = np.unique(np.linspace(0, len(places) - 1, _PLACES_TRIED).astype(int))
    for place in tried:
        here = slice(place, place + 1)
        if np.isnan(climate.et0[..., here]).any():
            continue
        with suppress(InputError):  # the plan is refused only if it does not fit the whole
            typical = climate.at(here).typical(places.lat[here], places.lon[here])
            own = command.plan.calendar(typical, command.area_ha, command.name)
            for shared, local in zip(calendar.seasons, own.seasons, strict=True):
                moved = abs(days_after(shared.planting, local.planting))
                if max(moved, abs(shared.days - local.days)) > _OTHER_SEASON * shared.days:
                    differs[shared.crop] += 1
    if crops := some_of(crop for crop in differs if differs[crop] > _WORTH_TELLING * len(tried)):
        yield Finding(
            "one-season",
            f"One season serves all of {where}, but that of {crops} is much longer, shorter or "
            "at another time in parts of it, where the mapped need may be far out. For a scheme, "
            f"use its own boundary or {option('at')}, or give the plan its planting and harvest.",
        )


def _spread_over(outline: shapely.Geometry, dem: Dem) -> Places:
    """Places that stand for a zone, whatever the region and the cells of the map."""
    region = Region("", (Feature("", outline),))
    return Area(region, Grid.covering(region)).sample(dem, _SAMPLE_SIDE)
