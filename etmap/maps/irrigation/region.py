"""A study of a region: its maps, and the tables of its zones."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from etmap.crops.commands import Command, ZoneFields, commands_of, has_zones, on_their_soils
from etmap.crops.demand import Columns, Delivery
from etmap.crops.local_seasons import MappedPlan, middle_place
from etmap.crops.plan import CroppingPlan
from etmap.crops.study import WaterStudy, ZoneGroup, cold_findings, weather_columns
from etmap.crops.supply import Supply
from etmap.errors import Finding, InputError, most_serious_first, some_of
from etmap.maps.area import Area, place_name
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.cells import Cropland, IrrigationMaps
from etmap.maps.irrigation.climate import ClimateSources
from etmap.maps.irrigation.zones import Samples, ZoneNeed, zone_needs
from etmap.maps.job import MapJob
from etmap.maps.planning import plan_map
from etmap.maps.zonal import area_km2
from etmap.messages import option, percent
from etmap.settings.water import WaterSettings
from etmap.spatial.places import Places, wrap_longitude

MOST_SITES = 20  # places or zones, for each to get files of its own
_SAMPLE_SIDE = 40
_WORTH_TELLING = 0.01  # of a zone
_MOST_BALANCES = 50_000
_SOIL_ON_LATTICE = Finding(
    "soil-on-lattice",
    f"The map has over {_MOST_BALANCES:,} cells, so the soil's balance is worked out every 10′ and "
    "500 m of height, and carried to the cells between. A cell can be out by half an irrigation, "
    "or by ten points of yield. The tables do not rest on the map.",
    "note",
)
_WHOLE_AREA_EACH = Finding(
    "whole-area-each",
    "Each zone's flow and volume are those of the whole scheme in that zone's climate, so they do "
    "not add up. For command areas, give the plan a `zone` column or the polygons an `area_ha`.",
    "note",
)


@dataclass(frozen=True, eq=False)
class RegionStudy:
    """A map job with the irrigation maps among its groups, and the study of its zones."""

    settings: WaterSettings
    job: MapJob
    maps: IrrigationMaps
    zones: Sequence[Command]  # each one's `site` is its number in the area, where 0 is the region
    add_up: bool
    supply: Supply | None = None
    members: Mapping[str, WaterStudy] = field(default_factory=dict)  # of a scenario

    @classmethod
    def plan(
        cls,
        settings: WaterSettings,
        plan: CroppingPlan,
        area: Area,
        inputs: Inputs,
        findings: Iterable[Finding],
        fields_of: Callable[[Sequence[str]], ZoneFields],
    ) -> Self:
        """A plan is refused only if it does not fit a typical place of its land."""
        cells = area.sample(inputs.dem, _SAMPLE_SIDE)
        sources = ClimateSources.of(inputs, settings, cells)
        stated = fields_of([area.zone_names[site] for site in _sites(area)])
        commands, about_commands = _commands(settings, plan, area, stated)
        add_up = has_zones(plan) or len(commands) > 1
        has_lands = has_zones(plan) or bool(stated.soils)
        if has_lands and not commands:
            sites = _sites(area)
            commands = [Command(area.zone_names[x], x, plan, settings.area_ha) for x in sites]
        findings = [*findings, *about_commands]

        def cropland(command: Command, places: Places) -> Cropland:
            (command,) = on_their_soils([command], area.zone_names, stated, settings)
            timings = sources.season_finder(places).timings(command.plan)
            typical = middle_place(timings)
            calendar = command.plan.calendar(timings, typical, command.area_ha, command.name)
            mapped = MappedPlan(command.plan, calendar.area_ha)
            return Cropland(mapped, calendar, sources, has_soil=bool(settings.soil))

        if has_lands:
            lands = []
            for command in commands:
                outline = area.zone_parts[command.site]
                land = cropland(command, Samples.of([outline], inputs.dem).places)
                lands.append(replace(land, outline=outline))
            pairs = zip(commands, lands, strict=True)
            zones = [replace(command, area_ha=land.calendar.area_ha) for command, land in pairs]
        else:
            area_ha = sum(command.area_ha or 0 for command in commands) or settings.area_ha
            lands = [cropland(Command(place_name(area.region), 0, plan, area_ha), cells)]
            area_ha = lands[0].calendar.area_ha
            zones = commands or [
                Command(name, site, plan, area_ha) for site, name in enumerate(area.zone_names)
            ]
        if len(zones) > 1 and not add_up and zones[0].area_ha:
            findings.append(_WHOLE_AREA_EACH)

        on_lattice = bool(settings.soil) and area.grid.width * area.grid.height > _MOST_BALANCES
        maps = IrrigationMaps(lands, Delivery.of(settings), on_lattice)
        if on_lattice:
            findings.append(_SOIL_ON_LATTICE)
        of_climate = settings
        if not settings.climate_maps:
            of_climate = settings.model_copy(update={"annual_only": True})
        job = plan_map(of_climate, area, inputs, more=[maps.group()])
        findings += [*job.findings, *sources.origins.findings]
        featured = tuple(quantity.name for quantity in maps.worth_showing)
        job = replace(job, findings=most_serious_first(findings), featured=featured)
        return cls(settings, job, maps, zones, add_up)

    @cached_property
    def study(self) -> WaterStudy:
        """The tables of the zones that have any value."""
        needs = self._needs()
        if not needs:
            raise InputError("No cell of the region has both ET0 and rain in all twelve months.")
        names = [zone.name for zone in self.zones]
        groups = [
            ZoneGroup(np.array([row]), found.need, self.zones[row].area_ha, self._weather(row))
            for row, found in needs.items()
        ]
        findings = [
            *self.job.findings,
            *_about_ripening(names, needs),
            *_about_seasons(names, needs),
        ]
        if empty := {name: name for row, name in enumerate(names) if row not in needs}:
            before = "These zones were left out, as no cell has ET0, rain and every crop's season: "
            after = ". The total lacks their water." if self.add_up else "."
            findings.append(Finding.listing("zone-without-need", before, empty, after))
        origins = self._sources.origins
        return (
            WaterStudy.of(
                self.settings,
                subject=self.job.title,
                names=names,
                groups=groups,
                places=pd.DataFrame(),
                et0_from=origins.et0,
                rain_from=origins.rain,
                findings=findings,
                add_up=self.add_up,
            )
            .with_supply(self.supply)
            .with_members(self.members)
        )

    def centre(self, row: int) -> "pd.Series[Any]":
        """A zone's name, with the mean position and height of its land."""
        samples = self._samples([row])
        west, _, east, _ = samples.places.bounds
        lon = float(wrap_longitude((west + east) / 2))
        lat, height = samples.mean(np.array([samples.places.lat, samples.places.elevation]))[:, 0]
        return pd.Series(
            {"zone": self.zones[row].name, "lat": lat, "lon": lon, "elevation": height}
        )

    @property
    def _sources(self) -> ClimateSources:
        return self.maps.lands[0].sources

    def _samples(self, rows: Sequence[int]) -> Samples:
        parts = self.job.area.zone_parts
        return Samples.of(
            [parts[self.zones[row].site] for row in rows],
            self.job.dem,
            few=bool(self.settings.soil),
        )

    def _needs(self) -> dict[int, ZoneNeed]:
        """By the zones' numbers."""
        parts, lands = self.job.area.zone_parts, self.maps.lands
        rows = [row for row, zone in enumerate(self.zones) if not parts[zone.site].is_empty]
        rows_by_land = [rows] if len(lands) == 1 else [[row] for row in rows]
        needs: dict[int, ZoneNeed | None] = {}
        for land, own in zip(lands, rows_by_land, strict=True):
            needs |= dict(zip(own, zone_needs(land, self._samples(own)), strict=True))
        return {row: need for row, need in needs.items() if need}

    def _weather(self, row: int) -> Columns:
        """A zone's mean weather, if it is to have a file of it."""
        if len(self.zones) > MOST_SITES:
            return {}
        samples = self._samples([row])
        weather = self._sources.inputs.weather(samples.places)
        means = {name: samples.mean(months) for name, months in weather.items()}
        return weather_columns(means, samples.mean(samples.places.lat))


def _about_ripening(names: Sequence[str], needs: Mapping[int, ZoneNeed]) -> Iterator[Finding]:
    """Where the maps are blank, and the zones that are too cold for a crop all over."""
    nowhere: dict[str, list[str]] = {}
    in_part: dict[str, list[str]] = {}
    for row, found in needs.items():
        for season, share in zip(found.need.seasons, found.ripe_shares, strict=True):
            if share == 0:
                nowhere.setdefault(season.crop, []).append(names[row])
            elif share < 1 - _WORTH_TELLING:
                in_part.setdefault(season.crop, []).append(f"{percent(1 - share)} of {names[row]}")
    yield from cold_findings(nowhere)
    for crop, parts in in_part.items():
        yield Finding(
            "cannot-ripen",
            f"It is too cold for {crop} to ripen in {some_of(parts)}. Its map and that of the duty "
            "are blank there, and its need in the tables is that of the rest.",
        )


def _about_seasons(names: Sequence[str], needs: Mapping[int, ZoneNeed]) -> Iterator[Finding]:
    """Where the crops overlap, and where a zone has more than one season of a crop."""
    crowded, mixed = [], []
    for row, found in needs.items():
        if found.crowded_share > _WORTH_TELLING:
            crowded.append(f"{percent(found.crowded_share)} of {names[row]}")
        for season, share in zip(found.need.seasons, found.other_season_shares, strict=True):
            if share > _WORTH_TELLING and season.is_local_date:
                mixed.append(f"{season.crop} in {percent(share)} of {names[row]}")
    if crowded:
        yield Finding(
            "plan-does-not-fit",
            f"The plan's seasons overlap in {some_of(crowded)}, so that the crops would take more "
            "than all the land. The map of the duty is blank there, and the tables' duty is too "
            "high. Give the plan its `planting` and `harvest` dates.",
        )
    if mixed:
        yield Finding(
            "mixed-seasons",
            f"The crop calendar plants {some_of(mixed)} at another time of year than the tables "
            "show. The maps have a step between the two, and the need is their mean. Give a "
            "`planting` date for the season that you mean.",
        )


def _sites(area: Area) -> list[int]:
    """The numbers of the zones that lie in the region, or else of the region."""
    return [site for site, part in enumerate(area.zone_parts) if site and not part.is_empty] or [0]


def _commands(
    settings: WaterSettings,
    plan: CroppingPlan,
    area: Area,
    stated: ZoneFields,
) -> tuple[list[Command], list[Finding]]:
    """The commands among the zones in the region, or the region as one. See `commands_of`."""
    sites = _sites(area)
    names = [area.zone_names[site] for site in sites]
    drawn_ha = (
        [100 * area_km2(area.zone_parts[site]) for site in sites] if has_zones(plan) else None
    )
    commands, findings = commands_of(plan, names, stated, settings, drawn_ha)
    if len(commands) > len(sites):
        raise InputError(
            f"{plan.name} has {len(commands)} zones, and the region is one polygon. Give theirs "
            f"with {option('zones')}, or work at one place with {option('at', 'LAT,LON')}."
        )
    return [replace(command, site=sites[command.site]) for command in commands], findings
