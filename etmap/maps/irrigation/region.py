"""A study of a region: the need in every cell, and only then its mean in each zone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.crops.climate import CropClimate
from etmap.crops.decades import monthly_totals
from etmap.crops.demand import Delivery, over_years
from etmap.crops.need import SchemeNeed, too_cold
from etmap.crops.plan import CroppingPlan, season_findings
from etmap.crops.plan_table import file_stem
from etmap.crops.study import WaterStudy, ZoneGroup, cold_findings
from etmap.errors import Finding, InputError, most_serious_first
from etmap.maps.area import Area, place_name
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.climate import ClimateSources, Origins
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer, LayerGroup
from etmap.maps.planning import plan_map
from etmap.maps.summary import Summary
from etmap.messages import percent
from etmap.quantities import BROWNS, MAGMA, Quantity
from etmap.settings.water import WaterSettings
from etmap.spatial.places import Places

_CELLS_AT_A_TIME = 2048  # so that their decades stay in the processor's cache
_FEWEST_AT_A_TIME = 128  # with many years
_SAMPLE_SIDE = 40
_WORTH_TELLING = 0.05  # of the region


@dataclass(frozen=True, eq=False)
class IrrigationMaps:
    """The rasters of the peak duty and of each crop's need, and the zones' means of the rest."""

    sample: SchemeNeed  # at any few cells: it gives the seasons, and each array's name and shape
    climate_in: Callable[[Places], CropClimate]
    delivery: Delivery

    @cached_property
    def quantities(self) -> list[Quantity]:
        """What the rasters show: the peak duty, and then each crop's need."""
        overall = self.delivery.efficiency * (self.delivery.conveyance or 1)
        at_efficiency = f"at {100 * overall:.4g} % efficiency"
        if any(season.efficiency for season in self.sample.seasons):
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
        return [peak, *(_need_of(season.crop) for season in self.sample.seasons)]

    def group(self) -> LayerGroup:
        """The rasters' layers, and a row to be averaged for each year and time of each array."""
        averaged = tuple(row for rows in self._rows.values() for row in rows)

        def evaluate(places: Places) -> Array:
            climate = self.climate_in(places)
            values = np.empty((len(self.quantities) + len(averaged), len(places)), np.float32)
            step = max(_CELLS_AT_A_TIME // len(climate.et0), _FEWEST_AT_A_TIME)
            for start in range(0, len(places), step):
                cells = slice(start, start + step)
                need = SchemeNeed.of(self.sample.seasons, climate.at(cells))
                rasters = [
                    np.rint(raster * quantity.levels) / quantity.levels
                    for quantity, raster in zip(self.quantities, self._rasters(need), strict=True)
                ]
                arrays = [array.reshape(-1, array.shape[-1]) for array in need.arrays().values()]
                np.concatenate([*rasters, *arrays], out=values[:, cells])
            return values

        return LayerGroup(tuple(map(Layer.single, self.quantities)), evaluate, averaged=averaged)

    def zone_means(self, summary: Summary) -> dict[str, Array]:
        """The need's arrays as area-weighted means, each shaped (year, time, zone)."""
        means = {}
        for name, array in self.sample.arrays().items():
            rows = [summary.zone_values.mean[row] for row in self._rows[name]]
            means[name] = np.reshape(rows, (*array.shape[:-1], -1))
        return means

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
    area_ha: float | None
    origins: Origins

    @classmethod
    def plan(
        cls,
        settings: WaterSettings,
        plan: CroppingPlan,
        area: Area,
        inputs: Inputs,
        findings: Iterable[Finding],
    ) -> Self:
        """One set of seasons serves the whole region, so that its maps have no seams."""
        cells = area.sample(inputs.dem, _SAMPLE_SIDE)
        sources = ClimateSources.of(inputs, settings, cells)
        climate = sources.in_cells(cells, mean=True)
        typical = climate.typical(cells.lat)
        calendar = plan.calendar(typical, settings.area_ha, place_name(area.region))
        sample = SchemeNeed.of(calendar.seasons, sources.in_cells(cells[:1]))
        maps = IrrigationMaps(sample, sources.in_cells, Delivery.of(settings))
        of_climate = settings
        if not settings.climate_maps:
            of_climate = settings.model_copy(update={"annual_only": True})
        job = plan_map(of_climate, area, inputs, more=[maps.group()])

        cold = {}
        for season in calendar.seasons:
            share = too_cold(season, climate).mean()
            if share > _WORTH_TELLING:
                cold[season.crop] = [f"{percent(share)} of the region"]
        findings = [*findings, *job.findings, *sources.origins.findings]
        findings += [*cold_findings(cold), *season_findings(calendar.seasons)]
        job = replace(job, findings=most_serious_first(findings))
        return cls(settings, job, maps, calendar.area_ha, sources.origins)

    def study(self, summary: Summary) -> WaterStudy:
        """The tables of the zones that have any value, once the job is done."""
        means, names = self.maps.zone_means(summary), self.job.area.zone_names
        has_value = np.isfinite(self.maps.sample.with_arrays(means).net_mm).all(axis=1).any(axis=0)
        if not has_value.any():
            raise InputError("No cell of the region has both ET0 and rain in all twelve months.")
        findings = list(self.job.findings)
        if not has_value.all():
            before = "These zones were left out, as none of their cells has both ET0 and rain: "
            empty = {names[zone]: names[zone] for zone in np.flatnonzero(~has_value)}
            findings.append(Finding.listing("zone-without-need", before, empty))
        need = self.maps.sample.with_arrays({name: x[..., has_value] for name, x in means.items()})
        return WaterStudy.of(
            self.settings,
            subject=self.job.title,
            names=names,
            groups=[ZoneGroup(np.flatnonzero(has_value), need, self.area_ha)],
            places=pd.DataFrame(),
            et0_from=self.origins.et0,
            rain_from=self.origins.rain,
            findings=findings,
        )
