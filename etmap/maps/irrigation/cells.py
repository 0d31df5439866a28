"""The need in the cells of a map, each with its own climate and its own seasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from etmap.arrays import Array, Indices, Mask
from etmap.crops.climate import CropClimate
from etmap.crops.decades import monthly_totals
from etmap.crops.demand import Delivery, over_years
from etmap.crops.local_seasons import LocalPlan, MappedPlan
from etmap.crops.need import SchemeNeed, too_cold
from etmap.crops.plan import CropCalendar
from etmap.crops.plan_tables.read import file_stem
from etmap.maps.irrigation.climate import ClimateSources
from etmap.maps.layers import LayerGroup
from etmap.maps.summary import Summary
from etmap.quantities import BROWNS, MAGMA, Quantity
from etmap.spatial.places import Places

_CELLS_AT_A_TIME = 4096  # so that their decades stay in the processor's cache
_FEWEST_AT_A_TIME = 128  # with many years
_CELL_YEARS_IN_MEMORY = 2**18


@dataclass(frozen=True, eq=False)
class CellNeed:
    """The need of some cells, with the seasons that it rests on."""

    cells: slice
    plan: LocalPlan
    need: SchemeNeed
    ripens: Sequence[Mask]  # for each crop, in which cells

    @classmethod
    def of(cls, cells: slice, plan: LocalPlan, climate: CropClimate) -> "CellNeed":
        """From the cells' own seasons and climate."""
        ripens = [season.is_known & ~too_cold(season, climate) for season in plan.seasons]
        return cls(cells, plan, SchemeNeed.of(plan.seasons, climate), ripens)


@dataclass(frozen=True, eq=False)
class Cropland:
    """The land on which one plan is grown: a command area, or else all the region."""

    plan: MappedPlan
    calendar: CropCalendar  # of a typical place
    sources: ClimateSources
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
        return self.plan.at(self.sources.season_finder(places)), self.sources.in_cells(places)

    @property
    def most_in_memory(self) -> int:
        """How many places can have all their years worked out at one time."""
        return max(_CELL_YEARS_IN_MEMORY // self.sources.year_count, _FEWEST_AT_A_TIME)

    def needs(self, places: Places) -> Iterator[CellNeed]:
        """The need of many places, a few at a time."""
        in_cache = max(_CELLS_AT_A_TIME // self.sources.year_count, _FEWEST_AT_A_TIME)
        for first in range(0, len(places), self.most_in_memory):
            # The places themselves remember what other maps have worked out for them.
            batch = places
            if len(places) > self.most_in_memory:
                batch = places[first : first + self.most_in_memory]
            plan, climate = self.seasons_and_climate(batch)
            for start in range(0, len(batch), in_cache):
                few = slice(start, min(start + in_cache, len(batch)))
                cells = slice(first + few.start, first + few.stop)
                yield CellNeed.of(cells, plan.at(few), climate.at(few))


@dataclass(frozen=True, eq=False)
class IrrigationMaps:
    """The rasters of the peak duty and of each crop's need, blank where it cannot ripen."""

    lands: Sequence[Cropland]
    delivery: Delivery

    @cached_property
    def quantities(self) -> list[Quantity]:
        """What the rasters show: the peak duty, and then each crop's need."""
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
        return [peak, *map(_need_of, crops.values())]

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
            for found in land.needs(places if len(on_land) == len(places) else places[on_land]):
                for name, raster in self._rasters(found).items():
                    values[name][on_land[found.cells]] = raster
        return list(values.values())

    def _rasters(self, found: CellNeed) -> dict[str, Array]:
        """The values of the design year, by the name of their quantity."""

        def where_ripe(by_year: Array, ripens: Mask) -> Array:
            return np.where(ripens, over_years(by_year)[0], np.nan)

        need = found.need
        gross = monthly_totals(self.delivery.scheme_gross_mm(need))
        peak = self.delivery.duty(gross).max(axis=1)
        rasters = {
            "duty_peak": where_ripe(peak, np.logical_and.reduce([*found.ripens, found.plan.fits]))
        }
        for season, crop, ripens in zip(need.seasons, need.crops, found.ripens, strict=True):
            rasters[_need_of(season.crop).name] = where_ripe(crop.irrigation.sum(axis=1), ripens)
        return rasters


def _need_of(crop: str) -> Quantity:
    return Quantity(
        f"irrigation_{file_stem(crop)}",
        f"Net need of {crop}",
        f"net irrigation need of {crop}",
        "mm/season",
        BROWNS,
        levels=16,
    )
