"""Tmax and Tmin for grids that have a mean temperature, and at most one of the two."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache, partial

import numpy as np

from etmap.arrays import Array, Indices
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.series import GridSeries
from etmap.climate.world import world_climate
from etmap.errors import Finding, InputError
from etmap.messages import option
from etmap.spatial.elevation import LOWEST_LAND, open_dem
from etmap.weather import dates
from etmap.weather.daily_range import HOW, extremes_around
from etmap.weather.measures import TEMPERATURES

_BLOCKS_KEPT = 64


@dataclass(frozen=True, eq=False, kw_only=True)
class ExtremeFromMean(GridSeries):
    """A series whose files hold the mean, and whose readings are the extreme that it is named."""

    other: GridSeries | None  # the opposite extreme, if the grids have it
    usual_range: Callable[[Block], Array]  # by calendar month, row and column

    def _in_etmap_unit(self, stored: Array, which: Indices, block: Block) -> Array:
        tmean, days = super()._in_etmap_unit(stored, which, block), self.dates[which]
        known = {self.other.variable: self.other.on(days, self.step, block)} if self.other else {}
        usual_range = self.usual_range(block)[dates.month_of(days) - 1]
        tmax, tmin = extremes_around(tmean, usual_range=usual_range, **known)
        return tmax if self.variable == "tmax" else tmin


def extremes_from_mean(
    used: Mapping[str, GridSeries], lacking: list[str]
) -> tuple[dict[str, GridSeries], Finding]:
    """Series for the `lacking` extremes, under whose names `used` holds the mean."""
    mean = used[lacking[0]]
    _refuse_one_hour(mean)
    other = next((used[name] for name in TEMPERATURES if name not in lacking), None)
    if other and not (other.step == mean.step and other.lattice.same_as(mean.lattice)):
        raise InputError(
            f"{mean} and {other} differ in their cells or their time step. Give both extremes, or "
            "the mean alone."
        )
    usual_range = lru_cache(_BLOCKS_KEPT)(partial(_usual_range, mean, used.get("elevation")))
    extremes: dict[str, GridSeries] = {}
    for name in lacking:
        parts = {part.name: getattr(used[name], part.name) for part in fields(GridSeries)}
        extremes[name] = ExtremeFromMean(**parts, other=other, usual_range=usual_range)
    message = (
        f"The grids have a mean temperature, {mean}, but no {' and no '.join(lacking)}. So {HOW}. "
        f"If they are there under other names, add {option('column', {lacking[0]: 'NAME'})}."
    )
    return extremes, Finding("mean-temperature", message)


def _refuse_one_hour(mean: GridSeries) -> None:
    """ERA5 stamps its means at midnight, and has the same name for the readings of one hour."""
    cube = mean.cubes[0]
    if cube.name in ("t2m", "2t") and cube.hours is not None and np.any(cube.hours % 24):
        raise InputError(
            f"{mean}: holds one hour of each day, which is not the day's mean. Download all 24 "
            "hours, the daily statistics or the monthly means."
        )


def _usual_range(mean: GridSeries, elevation: GridSeries | None, block: Block) -> Array:
    lon, lat = mean.lattice.centres(block)
    heights = open_dem(None).sample(lon=lon, lat=lat, cell_km=1.001 * mean.lattice.cell_km)
    if elevation and elevation.lattice.same_as(mean.lattice):
        given = elevation.read(np.zeros(1, int), block)[0]
        heights = np.where(given > LOWEST_LAND, given, heights)
    climate = world_climate(lon=lon, lat=lat, elevation=heights, dtype=np.float32)
    usual_range = climate.fields["range"].reshape(12, *block.shape)
    if len(mean.dates) == 1:
        return usual_range
    # A GIS sets a clipped raster in zeros. With no range they stay zeros, and are screened out.
    some = np.unique(np.linspace(0, len(mean.dates) - 1, 3).astype(int))
    return np.where((mean.stored(some, block) == 0).all(axis=0), 0, usual_range)
