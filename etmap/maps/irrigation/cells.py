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
from etmap.maps.layers import Layer, Sheet
from etmap.maps.summary import Summary
from etmap.quantities import BROWNS, MAGMA, Quantity
from etmap.spatial.places import Places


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

    def sheet(self) -> Sheet:
        """The layers, with all that the zones' tables need as further rows."""
        quantities = self.quantities
        levels = np.array([[quantity.levels] for quantity in quantities], np.float32)

        def evaluate(places: Places) -> Array:
            climate = self.climate_at(places)
            values = np.empty((len(quantities) + self._rows[-1], len(places)), np.float32)
            layers, parts = values[: len(quantities)], self._parts(values[len(quantities) :])
            for rows, own in zip(
                parts, (climate.et0, climate.rain_mm, climate.decade_rain), strict=False
            ):
                rows[:] = own
            kcs, etcs, irrigations = parts[3::3], parts[4::3], parts[5::3]
            for season, kc, etc, irrigation in zip(
                self.seasons, kcs, etcs, irrigations, strict=True
            ):
                need = crop_need(season, climate)
                kc[:], etc[:], irrigation[:] = need.kc, need.etc, need.irrigation
            layers[0] = duty(net_need(self.seasons, irrigations)).max(axis=0) / self.efficiency
            layers[1:] = [irrigation.sum(axis=0) for irrigation in irrigations]
            layers[:] = np.rint(layers * levels) / levels
            return values

        averaged = tuple((self, row) for row in range(self._rows[-1]))
        return Sheet(tuple(map(Layer.single, quantities)), evaluate, averaged=averaged)

    def zone_means(self, summary: Summary) -> tuple[list[CropNeed], Block]:
        """Each zone's area-weighted needs, and its ET0 and rain by month."""
        means = np.array([summary.zone_values.mean[self, row] for row in range(self._rows[-1])])
        et0, rain_mm, decade_rain, *parts = self._parts(means)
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
        sheets = (sheet.writing(lambda layer: layer.quantity not in own) for sheet in job.sheets)
        return replace(summary, job=replace(job, sheets=tuple(sheets)))

    @property
    def _rows(self) -> list[int]:
        """Where each part ends: ET0, rain, effective rain, and each crop's Kc, crop ET and need."""
        decades = (len(season.decades.days) for season in self.seasons)
        sizes = [12, 12, 36, *(size for count in decades for size in (3, count, count))]
        return list(accumulate(sizes))

    def _parts(self, rows: Array) -> list[Array]:
        return np.split(rows, self._rows[:-1])
