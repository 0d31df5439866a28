"""What a study of irrigation need gives: its tables, and what they rest on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from etmap.crops.cautions import season_findings
from etmap.crops.season import CropSeason
from etmap.crops.zones import Block, ZoneNeeds, by_zone, peak_table, table_of
from etmap.errors import Finding, most_serious_first
from etmap.settings.water import WaterSettings

# In the files, a decade's row has these; the workbook adds its stage and a paddy's water.
DECADE_COLUMNS = [
    *("zone", "crop", "month", "decade", "days", "kc"),
    *("etc_mm", "effective_rain_mm", "irrigation_mm"),
]


@dataclass(frozen=True, eq=False)
class WaterStudy:
    """A cropping plan's irrigation need in each zone: a station, a place, or part of a region.

    Attributes:
        crops: By zone and crop, the figures that were used and the season's totals in mm.
        decades: By zone, crop and ten-day period, Kc, crop ET, effective rain and net need.
        scheme: By zone and month, the net and gross need, duty, flow and volume of all crops.
        climate: By zone and month, the ET0 and rain that were used, and a place's weather.
        places: The position of each zone that is a point. It is empty for a region.
    """

    subject: str
    author: str | None
    crops: pd.DataFrame = field(repr=False)
    decades: pd.DataFrame = field(repr=False)
    scheme: pd.DataFrame = field(repr=False)
    climate: pd.DataFrame = field(repr=False)
    places: pd.DataFrame = field(repr=False)
    seasons: Mapping[str, Sequence[CropSeason]] = field(repr=False)  # by zone
    efficiency: float
    area_ha: float | None
    effective_rain: str
    dry_year: bool
    warming: float
    et0_from: str
    rain_from: str
    findings: tuple[Finding, ...] = field(repr=False)

    @classmethod
    def of(
        cls,
        settings: WaterSettings,
        *,
        subject: str,
        names: Sequence[str],
        groups: Sequence[ZoneNeeds],
        climate: Block,
        places: pd.DataFrame,
        et0_from: str,
        rain_from: str,
        findings: Iterable[Finding],
    ) -> "WaterStudy":
        """Gather the groups of zones, which number the `names`."""
        seasons = {names[zone]: group.seasons for group in groups for zone in group.zones}
        cautions = season_findings([season for own in groups for season in own.seasons])
        area_ha = max(group.area_ha for group in groups)
        return cls(
            subject=subject,
            author=settings.author,
            crops=table_of(names, groups, ZoneNeeds.crops),
            decades=table_of(names, groups, ZoneNeeds.decades),
            scheme=table_of(
                names, groups, partial(ZoneNeeds.scheme, efficiency=settings.efficiency)
            ),
            climate=by_zone(names, [climate]),
            places=places,
            seasons=seasons,
            efficiency=settings.efficiency,
            area_ha=None if np.isnan(area_ha) else area_ha,
            effective_rain=settings.effective_rain,
            dry_year=settings.dry_year,
            warming=settings.warming,
            et0_from=et0_from,
            rain_from=rain_from,
            findings=most_serious_first([*findings, *cautions]),
        )

    @cached_property
    def peaks(self) -> pd.DataFrame:
        """By zone, the month of the highest duty and the year's totals, beside the efficiency."""
        return peak_table(self.scheme).assign(efficiency=self.efficiency)

    @property
    def main_zone(self) -> str:
        """The zone that stands for the study: the whole region, or the place of highest duty."""
        row = 0 if self.places.empty else self.peaks["peak_duty_l_s_ha"].idxmax()
        return str(self.peaks.loc[row, "zone"])

    @property
    def assumptions(self) -> dict[str, str]:
        """What every figure rests on, in words, to be shown beside the results."""
        formulas = {
            "usda": "the USDA Soil Conservation Service's formula",
            "dependable": "the FAO/AGLW formula for dependable rain",
        }
        dry = "a dry year: each month's ET₀ is higher, and its rain lower, in one year of five"
        return {
            "Irrigation efficiency": f"{100 * self.efficiency:.4g} %",
            "Scheme area": f"{self.area_ha:,.10g} ha" if self.area_ha else "not given",
            "Year": dry if self.dry_year else "the mean year",
            **({"Scenario": f"the air is changed by {self.warming:+g} °C"} if self.warming else {}),
            "ET₀": self.et0_from,
            "Rain": self.rain_from,
            "Effective rain": formulas.get(self.effective_rain, f"{self.effective_rain} of rain"),
        }


def of_zone(table: pd.DataFrame, zone: str) -> pd.DataFrame:
    """One zone's rows of a study's table."""
    return table[table["zone"] == zone]
