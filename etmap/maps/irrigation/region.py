"""A study whose zones are a region and its parts."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from etmap.crops import cautions
from etmap.crops.plan import CroppingPlan
from etmap.crops.study import WaterStudy
from etmap.crops.zones import (
    MONTHS,
    ZoneNeeds,
)
from etmap.errors import InputError, most_serious_first
from etmap.maps.area import Area, place_name
from etmap.maps.inputs import Inputs
from etmap.maps.irrigation.cells import IrrigationMaps
from etmap.maps.irrigation.design_year import DesignYear, Origins
from etmap.maps.job import MapJob
from etmap.maps.summary import Summary
from etmap.messages import percent
from etmap.settings.water import WaterSettings

_SAMPLE_SIDE = 40
_WORTH_TELLING = 0.05  # of the region


@dataclass(frozen=True, eq=False)
class RegionStudy:
    """A map job with the irrigation maps among its groups, and the study that follows from it."""

    settings: WaterSettings
    job: MapJob
    maps: IrrigationMaps
    area_ha: float
    origins: Origins

    @classmethod
    def plan(
        cls, settings: WaterSettings, plan: CroppingPlan, area: Area, inputs: Inputs
    ) -> "RegionStudy":
        """One set of seasons serves the whole region, so that its maps have no seams."""
        sample = area.sample(inputs.dem, _SAMPLE_SIDE)
        year = DesignYear.of(inputs, settings, sample)
        climate, name = (year.mean or year).on_cells(sample), place_name(area.region)
        seasons, area_ha = plan.seasons(climate.typical(sample.lat), settings.area_ha, name)
        maps = IrrigationMaps(seasons, year.on_cells, settings.efficiency)
        job = MapJob.plan(settings, area, inputs, more=[maps.group()])
        cold = {
            season.crop: [f"{percent(share)} of the region"]
            for season in seasons
            if (share := cautions.too_cold(season, climate.temperature).mean()) > _WORTH_TELLING
        }
        findings = [*plan.findings, *job.findings, *year.origins.findings]
        findings += [*cautions.cold_findings(cold), *cautions.season_findings(seasons)]
        job = replace(job, findings=most_serious_first(findings))
        return cls(settings, job, maps, area_ha, year.origins)

    def study(self, summary: Summary) -> WaterStudy:
        """The tables of the zones that have any value, once the job is done."""
        needs, by_month = self.maps.zone_means(summary)
        valued = np.flatnonzero(np.isfinite(needs[0].irrigation).all(axis=0))
        if not valued.size:
            raise InputError("No cell of the region has both ET0 and rain in all twelve months.")
        zones = ZoneNeeds(valued, self.maps.seasons, [x[valued] for x in needs], self.area_ha)
        return WaterStudy.of(
            self.settings,
            subject=self.job.title,
            names=self.job.area.zone_names,
            groups=[zones],
            climate={"zone": valued, "month": MONTHS}
            | {name: column[:, valued] for name, column in by_month.items()},
            places=pd.DataFrame(),
            et0_from=self.origins.et0,
            rain_from=self.origins.rain,
            findings=self.job.findings,
        )
