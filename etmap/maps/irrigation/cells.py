"""Irrigation need over a region, worked out in every cell before any average is taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from etmap.arrays import Array
from etmap.crops.climate import CropClimate
from etmap.crops.need import CropNeed, crop_need, season_rain
from etmap.crops.plan_table import file_stem
from etmap.crops.scheme import duty, net_need
from etmap.crops.season import CropSeason
from etmap.crops.zones import Block, water_columns
from etmap.maps.layers import Layer, LayerGroup
from etmap.maps.summary import Summary
from etmap.quantities import BROWNS, MAGMA, Quantity
from etmap.spatial.places import Places

_CELLS_AT_A_TIME = 2048  # so that their decades stay in the processor's cache


@dataclass(frozen=True, eq=False)
class IrrigationMaps:
    """The rasters of each crop's seasonal need and of the peak duty, and the zones' decades."""

    seasons: Sequence[CropSeason]
    climate_at: Callable[[Places], CropClimate]
    efficiency: float

    @property
    def quantities(self) -> list[Quantity]:
        """The peak duty, and then each crop's need."""
        at_efficiency = f"at {100 * self.efficiency:.4g} % efficiency"
        peak = Quantity(
            "duty_peak",
            f"Peak duty {at_efficiency}",
            f"duty in the peak month, {at_efficiency}",
            "l/s/ha",
            MAGMA,
        )
        needs = (
            Quantity(
                f"irrigation_{file_stem(season.crop)}",
                f"Net need of {season.crop}",
                f"net irrigation need of {season.crop}",
                "mm/season",
                BROWNS,
                levels=16,
            )
            for season in self.seasons
        )
        return [peak, *needs]

    def group(self) -> LayerGroup:
        """The layers, with all that the zones' tables need as further rows."""
        quantities = self.quantities
        levels = np.array([[quantity.levels] for quantity in quantities], np.float32)

        def evaluate(places: Places) -> Array:
            climate = self.climate_at(places)
            values = np.empty((len(quantities) + self._rows[-1], len(places)), np.float32)
            for start in range(0, len(places), _CELLS_AT_A_TIME):
                some = slice(start, start + _CELLS_AT_A_TIME)
                values[:, some] = self._every_row(climate[some])
            layers = values[: len(quantities)]
            layers[:] = np.rint(layers * levels) / levels
            return values

        averaged = tuple((self, row) for row in range(self._rows[-1]))
        return LayerGroup(tuple(map(Layer.single, quantities)), evaluate, averaged=averaged)

    def zone_means(self, summary: Summary) -> tuple[list[CropNeed], Block]:
        """Each zone's area-weighted needs, and its ET0 and rain by month."""
        means = np.array([summary.zone_values.mean[self, row] for row in range(self._rows[-1])])
        et0, rain_mm, decade_rain, *parts = np.split(means, self._rows[:-1])
        needs = [
            CropNeed(kc, etc, season_rain(season, decade_rain), irrigation)
            for season, kc, etc, irrigation in zip(
                self.seasons, parts[::3], parts[1::3], parts[2::3], strict=True
            )
        ]
        effective = decade_rain.reshape(12, 3, -1).sum(axis=1)
        return needs, water_columns(et0=et0, rain_mm=rain_mm, effective_rain_mm=effective)

    def left_out_of(self, summary: Summary) -> Summary:
        """A finished job as if it had only its other maps."""
        job, own = summary.job, self.quantities
        groups = (group.writing(lambda layer: layer.quantity not in own) for group in job.groups)
        return replace(summary, job=replace(job, groups=tuple(groups)))

    def _every_row(self, climate: CropClimate) -> Array:
        needs = [crop_need(season, climate) for season in self.seasons]
        net = net_need(self.seasons, (need.irrigation for need in needs))
        peak = duty(net).max(axis=0) / self.efficiency
        totals = (need.irrigation.sum(axis=0) for need in needs)
        by_crop = (part for need in needs for part in (need.kc, need.etc, need.irrigation))
        return np.vstack(
            [peak, *totals, climate.et0, climate.rain_mm, climate.decade_rain, *by_crop]
        )

    @property
    def _rows(self) -> list[int]:
        """Where each part ends: ET0, rain, effective rain, and each crop's Kc, crop ET and need."""
        decades = (len(season.decades.days) for season in self.seasons)
        sizes = [12, 12, 36, *(size for count in decades for size in (3, count, count))]
        return list(accumulate(sizes))
