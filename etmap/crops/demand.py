"""What a scheme asks of its canal: gross need, duty and flow, year by year and in the design year.

Arrays are shaped (year, time, zone). The design year is not one of the years: each result is
worked out for every year, and its own 80th percentile is taken last.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from etmap.arrays import Array, Indices, quantile_known
from etmap.crops.decades import DAYS_IN_DECADE, monthly_totals
from etmap.crops.need import M3_PER_MM_HA, CropNeed, SchemeNeed, percolation_mm
from etmap.crops.season import CropSeason
from etmap.physics.calendar import DAYS_IN_MONTH
from etmap.quantities import DRY_YEAR_SHARE
from etmap.settings.water import SchemeSettings

# Some rows of a table, by column. The columns broadcast to (year, row, zone).
Columns = dict[str, Any]
MONTHS = np.arange(1, 13)[:, None]
_DECADES = np.arange(36)[:, None]


def over_years(values: Array, share: float = DRY_YEAR_SHARE) -> Array:
    """A quantile of the years, whose axis is kept."""
    if len(values) == 1:
        return values
    return np.asarray(quantile_known(values, share), values.dtype)


@dataclass(frozen=True)
class Delivery:
    """How water gets from the intake to the roots.

    Attributes
    ----------
    efficiency : float
        Of the crops that have none of their own. It is the field's if there is a `conveyance`,
        and otherwise that of the whole way.
    conveyance : float or None
        The share of the water at the intake that reaches the fields.
    hours : float
        How long the canal runs each day.
    """

    efficiency: float
    conveyance: float | None = None
    hours: float = 24.0

    @classmethod
    def of(cls, settings: SchemeSettings) -> Self:
        """As the options give it."""
        return cls(settings.efficiency, settings.conveyance, settings.hours)

    def efficiency_of(self, season: CropSeason) -> float:
        """The crop's own efficiency, or else the scheme's."""
        return season.efficiency or self.efficiency

    def overall_efficiency(self, season: CropSeason) -> float:
        """From the intake to the crop's roots."""
        return self.efficiency_of(season) * (self.conveyance or 1)

    def gross_mm(self, season: CropSeason, need: CropNeed) -> Array:
        """The water at the intake for a crop, (year, decade of the season, place)."""
        if self.conveyance is None or season.paddy is None:
            return need.irrigation / self.overall_efficiency(season)
        # Percolation is the field's loss, so only the canals can lose any more of it.
        percolated = percolation_mm(season, need)
        at_field = (need.irrigation - percolated) / self.efficiency_of(season) + percolated
        return np.asarray(at_field / self.conveyance)

    def season_gross_mm(self, season: CropSeason, need: CropNeed) -> Array:
        """The same for a whole season, (year, 1, place)."""
        if need.field:
            return need.season_mm / self.overall_efficiency(season)
        return np.asarray(self.gross_mm(season, need).sum(axis=1, keepdims=True))

    def scheme_gross_mm(self, need: SchemeNeed) -> Array:
        """The gross need over the scheme's whole area, (year, decade, place)."""
        pairs = zip(need.seasons, need.crops, strict=True)
        return need.over_scheme([self.gross_mm(season, crop) for season, crop in pairs])

    def duty(self, gross_mm: Array) -> Array:
        """The flow in l/s/ha that delivers the depths of 12 months or of 36 decades."""
        days = DAYS_IN_MONTH if gross_mm.shape[1] == 12 else DAYS_IN_DECADE
        per_mm = 1000 * M3_PER_MM_HA / (days * self.hours * 3600)
        return np.asarray(gross_mm * per_mm.astype(gross_mm.dtype)[:, None])


@dataclass(frozen=True, eq=False)
class Demand:
    """The water of some zones, over each one's whole area."""

    zones: Indices  # their numbers among all the study's zones
    net_mm: Array  # (year, decade, zone)
    gross_mm: Array
    area_ha: float  # of each zone; NaN if it is unknown
    delivery: Delivery

    @classmethod
    def of(
        cls, zones: Indices, need: SchemeNeed, area_ha: float | None, delivery: Delivery
    ) -> Self:
        """The demand of zones that are the places of a need."""
        net, gross = need.decade_net_mm, delivery.scheme_gross_mm(need)
        return cls(zones, net.astype(float), gross.astype(float), area_ha or np.nan, delivery)

    @classmethod
    def total(cls, parts: Sequence[Self], zone: int) -> Self:
        """All the zones as one. They are added up year by year, as their dry years may differ."""
        area_ha = sum(part.area_ha * len(part.zones) for part in parts)
        net = sum(part.area_ha * part.net_mm.sum(axis=2, keepdims=True) for part in parts)
        gross = sum(part.area_ha * part.gross_mm.sum(axis=2, keepdims=True) for part in parts)
        net, gross = np.asarray(net / area_ha), np.asarray(gross / area_ha)
        return cls(np.array([zone]), net, gross, area_ha, parts[0].delivery)

    def month_rows(self) -> Columns:
        """A row for each month."""
        gross = monthly_totals(self.gross_mm)
        return {
            "zone": self.zones,
            "month": MONTHS,
            **self._flows(monthly_totals(self.net_mm), gross),
            "volume_m3": gross * M3_PER_MM_HA * self.area_ha,
            "area_ha": self.area_ha,
        }

    def decade_rows(self) -> Columns:
        """A row for each decade."""
        when = {"month": _DECADES // 3 + 1, "decade": _DECADES % 3 + 1}
        return {"zone": self.zones, **when, **self._flows(self.net_mm, self.gross_mm)}

    def peak_rows(self) -> Columns:
        """One row, with the month and the decade that size the canal, and the year's totals."""
        month, duty = _peak(self.delivery.duty(monthly_totals(self.gross_mm)))
        decade, decade_duty = _peak(self.delivery.duty(self.gross_mm))
        gross = self.gross_mm.sum(axis=1, keepdims=True)
        return {
            "zone": self.zones,
            "peak_month": month + 1,
            "peak_duty_l_s_ha": duty,
            "peak_flow_m3_s": duty * self.area_ha / 1000,
            "annual_net_mm": self.net_mm.sum(axis=1, keepdims=True),
            "annual_gross_mm": gross,
            "annual_volume_m3": gross * M3_PER_MM_HA * self.area_ha,
            "efficiency": self.delivery.efficiency,
            "area_ha": self.area_ha,
            "peak_decade_month": decade // 3 + 1,
            "peak_decade": decade % 3 + 1,
            "peak_decade_duty_l_s_ha": decade_duty,
            "peak_decade_flow_m3_s": decade_duty * self.area_ha / 1000,
        }

    def _flows(self, net_mm: Array, gross_mm: Array) -> Columns:
        duty = self.delivery.duty(gross_mm)
        return {
            "net_mm": net_mm,
            "gross_mm": gross_mm,
            "duty_l_s_ha": duty,
            "flow_m3_s": duty * self.area_ha / 1000,
        }


def _peak(duty: Array) -> tuple[Indices, Array]:
    """When the design year's duty is highest, and each year's highest duty whenever it comes."""
    return over_years(duty).argmax(axis=1, keepdims=True), duty.max(axis=1, keepdims=True)
