"""What a full run learns from the strips as they go by: pictures, zones and ranges."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from etmap.errors import Finding
from etmap.maps.coverage import Extrapolation
from etmap.maps.layers import Kind
from etmap.maps.scales import Scale
from etmap.maps.statistics import Previews
from etmap.physics.calendar import MONTH_NAMES
from etmap.spatial.region import Feature, Region


@dataclass(frozen=True)
class Accuracy:
    """Errors at stations that were left out in turn, in mm/day, and for totals in mm."""

    by_step: pd.DataFrame  # month or date, stations, rmse, mae, bias, and rmse as % of the mean
    by_station: pd.DataFrame
    rmse: float
    total_rmse: float
    total_rmse_percent: float
    stations: int


@dataclass(frozen=True)
class Atlas:
    """A finished set of maps, less the rasters themselves."""

    region: Region
    zones: tuple[Feature, ...]
    step: str  # "month" or "day"
    period: str  # such as "1991-2020", or empty for normals of no stated period
    averaged: bool  # whether the pictures are means of several years' maps
    resolution: str
    interpolation: str
    chosen_by_trial: bool
    uses_elevation: bool
    previews: Previews
    scales: Mapping[Kind, Scale]
    sites: pd.DataFrame  # a row for each station in use
    zone_table: pd.DataFrame
    accuracy: Accuracy
    extrapolation: Extrapolation
    findings: tuple[Finding, ...]

    @property
    def zone_means(self) -> pd.DataFrame:
        """The mean over the years of the region, and of each zone that has any value."""
        numbers = self.zone_table.set_index("zone").select_dtypes("number").astype(float)
        means = numbers.groupby("zone", sort=False).mean()
        valued = means.filter(regex="^mean_").notna().any(axis=1)
        return means[valued | (means.index == means.index[0])]

    @property
    def subject(self) -> str:
        """The place and time, for titles."""
        when = f"mean of {self.period}" if self.averaged else self.period
        return f"{self.region.name}, {when}" if when else self.region.name


def step_name(key: str) -> str:
    """`July` for the key `07`; a day's key is its own name."""
    return MONTH_NAMES[int(key) - 1] if key.isdigit() else key
