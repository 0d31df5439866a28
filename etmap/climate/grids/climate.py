"""A set of climate grids as the weather of each of their cells."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.climate.grids.lattice import FILL_CELLS, Block, GridLattice, Sampler, spread
from etmap.climate.grids.series import GridSeries
from etmap.errors import Finding, some_of
from etmap.physics import air
from etmap.spatial.elevation import LOWEST_LAND, Dem
from etmap.spatial.region import Bounds
from etmap.weather.dates import Dates, TimeStep

# The ways to vapour pressure, in FAO-56's order of preference.
HUMIDITY_ROUTES = (
    *(("ea",), ("tdew",), ("rh_max", "rh_min"), ("specific_humidity",)),
    *(("rh_max",), ("rh",), ("vpd",)),
)
_STEP_WORDS = {"normal": "normals", "monthly": "months", "daily": "days"}


@dataclass(frozen=True, eq=False)
class ClimateGrids:
    """The series that are used, by variable. Those of temperature set the cells and the dates."""

    series: Mapping[str, GridSeries]
    dates: Dates
    bounds: Bounds | None  # of the region, in degrees
    wind_height: float
    period: tuple[int, int] | None  # of normals, where their names give it
    findings: tuple[Finding, ...]

    @property
    def lattice(self) -> GridLattice:
        """The cells on which ET0 is worked out."""
        return self.series["tmax"].lattice

    @property
    def step(self) -> TimeStep:
        """Whether the records are days, months or normals."""
        return self.series["tmax"].step

    @property
    def calendar(self) -> str:
        """`standard`, `365_day` or `360_day`."""
        return self.series["tmax"].calendar

    @property
    def inputs(self) -> tuple[str, ...]:
        """Which of `ea`, `u2` and `rs` the grids give."""
        humidity = any(route[0] in self.series for route in HUMIDITY_ROUTES)
        held = {"ea": humidity, "u2": "wind" in self.series, "rs": "rs" in self.series}
        return tuple(name for name in held if held[name])

    def table(self) -> pd.DataFrame:
        """How each variable was read."""
        return pd.DataFrame(
            {
                "variable": name,
                "unit": series.unit.name + (f" at {self.wind_height:g} m" * (name == "wind")),
                "cells": "{1:,} × {0:,} cells of ".format(*series.lattice.whole.shape)
                + series.lattice.cell_size,
                "time": "" if name == "elevation" else _time_words(series),
                "read from": _file_words(series),
            }
            for name, series in self.series.items()
        )

    def heights(self, block: Block, dem: Dem) -> Array:
        """The height that each cell's weather is for: the grids' own, or else the DEM's mean."""
        lon, lat = self.lattice.centres(block)
        side = 1.001 * self.lattice.cell_km  # so that rounding cannot make it a pixel narrower
        ground = dem.sample(lon=lon, lat=lat, cell_km=side).astype(np.float32)
        if "elevation" not in self.series:
            return ground
        own = self._on_cells("elevation", np.zeros(1, int), block)[0]
        # Some publishers average the sea floor into coastal cells.
        return np.where(own > np.maximum(np.minimum(ground, 0) - 100, LOWEST_LAND), own, ground)

    def temperatures(self, dates: Dates, block: Block) -> tuple[Array, Array]:
        """Tmax and Tmin by date, row and column."""
        first, second = (self._on_cells(name, dates, block) for name in ("tmax", "tmin"))
        # A GIS that clips a raster often sets it in zeros, and does not mark them as no data.
        first[(first == 0) & (second == 0)] = np.nan
        # They are interpolated or corrected apart, so on a dull day they can cross.
        return np.maximum(first, second), np.minimum(first, second)

    def weather(self, dates: Dates, block: Block, heights: Array) -> dict[str, Array]:
        """`tmax`, `tmin` and the `inputs`, by date, row and column."""
        tmax, tmin = self.temperatures(dates, block)
        weather = {"tmax": tmax, "tmin": tmin}
        if "ea" in self.inputs:
            weather["ea"] = self._vapour_pressure(dates, block, heights, tmax=tmax, tmin=tmin)
        if "u2" in self.inputs:
            wind = self._on_cells("wind", dates, block)
            weather["u2"] = air.wind_at_2m(wind, height=self.wind_height)
        if "rs" in self.inputs:
            weather["rs"] = self._on_cells("rs", dates, block)
        blank = np.isnan(tmax)
        for name in self.inputs if blank.any() else ():
            weather[name][blank & (weather[name] == 0)] = np.nan
        return weather

    def _vapour_pressure(
        self, dates: Dates, block: Block, heights: Array, *, tmax: Array, tmin: Array
    ) -> Array:
        route = next(route for route in HUMIDITY_ROUTES if set(route) <= set(self.series))
        first, *rest = (self._on_cells(name, dates, block) for name in route)
        match route:
            case ("tdew",):
                return air.saturation_pressure(first)
            case ("rh_max", "rh_min"):
                rh_max, rh_min = np.minimum(first, 100), np.minimum(rest[0], 100)
                return air.vapour_pressure_from_rh_extremes(
                    tmax=tmax, tmin=tmin, rh_max=rh_max, rh_min=rh_min
                )
            case ("specific_humidity",):
                pressure = air.air_pressure(heights)
                return air.vapour_pressure_from_specific_humidity(first, pressure=pressure)
            case ("rh_max",):
                return air.vapour_pressure_from_rh_max(tmin=tmin, rh_max=np.minimum(first, 100))
            case ("rh",):
                rh = np.minimum(first, 100)
                return air.vapour_pressure_from_rh_mean(tmax=tmax, tmin=tmin, rh=rh)
            case ("vpd",):
                return np.maximum(air.mean_saturation_pressure(tmax=tmax, tmin=tmin) - first, 0)
        return first

    def _on_cells(self, name: str, dates: Dates, block: Block) -> Array:
        """A variable on the temperatures' cells, whatever its own are."""
        series = self.series[name]

        def read(own: Block) -> Array:
            if name == "elevation":
                return series.read(np.zeros(1, int), own)
            return series.on(dates, self.step, own)

        if series.lattice.same_as(self.lattice):
            return read(block)
        lon, lat = (part.ravel() for part in self.lattice.centres(block))
        rows, columns = series.lattice.positions(lon=lon, lat=lat)
        inside = series.lattice.reaches(rows, columns)
        values = np.full((len(dates), len(lon)), np.nan, np.float32)
        if inside.any():
            rows, columns = rows[inside], series.lattice.gathered(columns[inside])
            own = series.lattice.around(rows, columns, FILL_CELLS)
            sampler = Sampler(own, rows=rows, columns=columns)
            cells = read(own)
            values[:, inside] = sampler(cells if sampler.on_centres else spread(cells))
        return values.reshape(len(dates), *block.shape)


def _file_words(series: GridSeries) -> str:
    files = list(dict.fromkeys(PurePath(cube.file).name for cube in series.cubes))
    name = series.cubes[0].name
    return some_of(files, 1) + ("" if name in files[0] else f" ({name})")


def _time_words(series: GridSeries) -> str:
    hours = " from hours" if series.readings_a_day > 1 else ""
    return f"{len(series.dates):,} {_STEP_WORDS[series.step]}{hours}, {series.span()}"
