"""The need in the cells of a map, each with its own climate and its own seasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from etmap.arrays import Array, Indices, Mask, mean_known
from etmap.crops.climate import CropClimate
from etmap.crops.decades import YEAR, monthly_totals
from etmap.crops.demand import Delivery, over_years
from etmap.crops.local_seasons import LocalPlan, MappedPlan
from etmap.crops.need import SchemeNeed, too_cold
from etmap.crops.plan import CropCalendar
from etmap.crops.plan_tables.read import file_stem
from etmap.crops.soil.need import scheme_need
from etmap.maps.irrigation.climate import ClimateSources
from etmap.maps.layers import LayerGroup
from etmap.maps.summary import Summary
from etmap.quantities import BROWNS, MAGMA, Quantity
from etmap.settings.water import SoilSettings
from etmap.spatial.lattice import Lattice
from etmap.spatial.places import Places

_CELLS_AT_A_TIME = 4096  # so that their decades stay in the processor's cache
_FEWEST_AT_A_TIME = 128  # with many years
_CELL_YEARS_IN_MEMORY = 2**18
_CELL_DAYS_IN_MEMORY, _DAILY_ARRAYS = 2**25, 8  # with a soil, and for each crop
_LITTLE_MM, _LITTLE_DUTY = 100.0, 0.2
# By the name of its quantity: each raster's values in the design year, and where they are shown.
_Rasters = dict[str, tuple[Array, Mask]]


@dataclass(frozen=True, eq=False)
class CellNeed:
    """The need of some cells, with the seasons that it rests on."""

    cells: slice
    plan: LocalPlan
    need: SchemeNeed
    ripens: Sequence[Mask]  # for each crop, in which cells

    @classmethod
    def of(
        cls, cells: slice, plan: LocalPlan, climate: CropClimate, settings: SoilSettings | None
    ) -> "CellNeed":
        """From the cells' own seasons and climate. With no `settings`, any soil is left out."""
        ripens = [season.is_known & ~too_cold(season, climate) for season in plan.seasons]
        if settings is None:
            return cls(cells, plan, SchemeNeed.of(plan.seasons, climate), ripens)
        return cls(cells, plan, scheme_need(plan.seasons, climate, settings), ripens)


@dataclass(frozen=True, eq=False)
class Cropland:
    """The land on which one plan is grown: a command area, or else all the region."""

    plan: MappedPlan
    calendar: CropCalendar  # of a typical place
    sources: ClimateSources
    has_soil: bool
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

    def seasons_and_climate(self, places: Places) -> tuple[LocalPlan, CropClimate]:
        """Each crop's seasons at some places, and the design year there."""
        return self.plan.at(self.sources.season_finder(places)), self.sources.in_cells(
            places, with_record=self.has_soil
        )

    def most_in_memory(self) -> int:
        """How many places can have all their years worked out at one time."""
        if self.has_soil:
            days = YEAR * (self.sources.year_count + _DAILY_ARRAYS * len(self.calendar.seasons))
            return _CELL_DAYS_IN_MEMORY // days
        return max(_CELL_YEARS_IN_MEMORY // self._design_years, _FEWEST_AT_A_TIME)

    @property
    def _design_years(self) -> int:
        return self.sources.year_count if self.sources.settings.dry_year else 1

    def needs(self, places: Places) -> Iterator[CellNeed]:
        """The need of many places, a few at a time."""
        settings = self.sources.settings if self.has_soil else None
        most = self.most_in_memory()
        in_cache = max(_CELLS_AT_A_TIME // self._design_years, _FEWEST_AT_A_TIME)
        if self.has_soil:
            in_cache = most
        for first in range(0, len(places), most):
            # The places themselves remember what other maps have worked out for them.
            batch = places[first : first + most] if len(places) > most else places
            plan, climate = self.seasons_and_climate(batch)
            for start in range(0, len(batch), in_cache):
                few = slice(start, min(start + in_cache, len(batch)))
                cells = slice(first + few.start, first + few.stop)
                yield CellNeed.of(cells, plan.at(few), climate.at(few), settings)


@dataclass(frozen=True, eq=False)
class IrrigationMaps:
    """The rasters of the peak duty and of each crop's need, blank where it cannot ripen."""

    lands: Sequence[Cropland]
    delivery: Delivery
    soil_on_lattice: bool = False  # the map has too many cells for a balance in each

    @cached_property
    def quantities(self) -> list[Quantity]:
        """What the rasters show: the peak duty, each crop's need, and any crop's yield loss."""
        seasons = [season for land in self.lands for season in land.calendar.seasons]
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
        on_soil = {file_stem(season.crop): season.crop for season in seasons if season.roots}
        return [peak, *map(_need_of, crops.values()), *map(_loss_of, on_soil.values())]

    @property
    def worth_showing(self) -> list[Quantity]:
        """Those that the way of irrigating does not make zero everywhere."""
        settings = self.lands[0].sources.settings
        losses = [each for each in self.quantities if each.name.startswith("yield_loss")]
        if not settings.irrigates:
            return losses or self.quantities
        if settings.turn_days or settings.depth:
            return self.quantities
        return [each for each in self.quantities if each not in losses]

    def group(self) -> LayerGroup:
        """The rasters' layers."""
        return LayerGroup.derived(self.quantities, self._values)

    def left_out_of(self, summary: Summary) -> Summary:
        """A finished job as if it had only its other maps."""
        groups = tuple(
            group.writing(lambda layer: layer.quantity not in self.quantities)
            for group in summary.job.groups
        )
        return replace(summary, job=replace(summary.job, groups=groups))

    def _values(self, places: Places) -> list[Array]:
        values = {each.name: np.full(len(places), np.nan, np.float32) for each in self.quantities}
        for land in self.lands:
            on_land = land.cells_among(places)
            if not len(on_land):
                continue
            own = places if len(on_land) == len(places) else places[on_land]
            work_out = self._between_nodes if self.soil_on_lattice else self._rasters
            for name, (raster, is_shown) in work_out(land, own).items():
                values[name][on_land] = np.where(is_shown, raster, np.nan)
        return list(values.values())

    def _rasters(self, land: Cropland, places: Places) -> _Rasters:
        parts = [self._of_cells(found) for found in land.needs(places)]
        return {
            name: (
                np.concatenate([x[name][0] for x in parts]),
                np.concatenate([x[name][1] for x in parts]),
            )
            for name in parts[0]
        }

    def _of_cells(self, found: CellNeed) -> _Rasters:
        need, is_dry = found.need, self.lands[0].sources.settings.dry_year
        gross = monthly_totals(self.delivery.scheme_gross_mm(need))
        peak = over_years(self.delivery.duty(gross).max(axis=1))[0]
        rasters = {"duty_peak": (peak, np.logical_and.reduce([*found.ripens, found.plan.fits]))}
        for season, crop, ripens in zip(need.seasons, need.crops, found.ripens, strict=True):
            rasters[_need_of(season.crop).name] = over_years(crop.season_mm)[0, 0], ripens
            if crop.field:
                losses = crop.field.totals.yield_loss_percent
                loss = over_years(losses)[0] if is_dry else mean_known(losses, axis=0)
                rasters[_loss_of(season.crop).name] = loss, ripens
        return rasters

    def _between_nodes(self, land: Cropland, places: Places) -> _Rasters:
        """The balance at the lattice's nodes, carried to each cell by its need without a soil."""
        lattice, without_soil = Lattice.around(places), replace(land, has_soil=False)
        at_nodes = self._rasters(land, lattice.nodes)
        plain_at_nodes = self._rasters(without_soil, lattice.nodes)
        rasters = self._rasters(without_soil, places)
        for season in land.calendar.seasons:
            if season.roots:
                name = _loss_of(season.crop).name
                need, ripens = rasters[_need_of(season.crop).name]
                rasters[name] = (
                    _known_between(lattice, at_nodes[name][0]),
                    ripens & np.isfinite(need),
                )
        for name, (plain, _) in plain_at_nodes.items():
            # Where little is needed, a ratio would magnify its noise.
            floor = _LITTLE_DUTY if name == "duty_peak" else _LITTLE_MM
            in_cells, is_shown = rasters[name]
            ratio = (in_cells + floor) / _known_between(lattice, plain + floor)
            rasters[name] = ratio * _known_between(lattice, at_nodes[name][0]), is_shown
        return rasters


def _known_between(lattice: Lattice, at_nodes: Array) -> Array:
    weight, total = lattice.interpolate([np.isfinite(at_nodes), np.nan_to_num(at_nodes)])
    return np.asarray(total / np.where(weight > 0, weight, np.nan))


def _loss_of(crop: str) -> Quantity:
    return Quantity(
        f"yield_loss_{file_stem(crop)}",
        f"Yield loss of {crop}",
        f"yield that {crop} loses for lack of water",
        "%",
        MAGMA,
        levels=16,
    )


def _need_of(crop: str) -> Quantity:
    return Quantity(
        f"irrigation_{file_stem(crop)}",
        f"Net need of {crop}",
        f"net irrigation need of {crop}",
        "mm/season",
        BROWNS,
        levels=16,
    )
