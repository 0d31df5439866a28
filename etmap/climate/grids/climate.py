"""A set of climate grids as the weather of each of their cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np
import pandas as pd

from etmap.arrays import Array, Mask
from etmap.climate.grids.from_mean import ExtremeFromMean
from etmap.climate.grids.lattice import FILL_CELLS, Block, GridLattice, Sampler, spread
from etmap.climate.grids.screening import ScreenedGrids
from etmap.climate.grids.series import GridSeries, batches
from etmap.errors import Finding, some_of
from etmap.quantities import MEASURED
from etmap.spatial.elevation import LOWEST_LAND, Dem
from etmap.spatial.region import Bounds
from etmap.weather.dates import Dates, TimeStep
from etmap.weather.humidity import routes_among, vapour_pressure
from etmap.weather.measures import TEMPERATURES

# These need no witness, and are often read without the rest.
_ON_THEIR_OWN = [quantity.name for quantity in MEASURED]
_DATES_FOR_LAND = 12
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
    no_screening: bool = False  # set aside only what is impossible
    rh_mean: str = "asce"  # or "fao56": how `rh` gives vapour pressure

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
        humidity = bool(routes_among(self.series))
        held = {"ea": humidity, "u2": "wind" in self.series, "rs": "rs" in self.series}
        return tuple(name for name in held if held[name])

    @property
    def from_mean(self) -> bool:
        """Whether Tmax or Tmin comes from a mean temperature."""
        return any(isinstance(self.series[name], ExtremeFromMean) for name in TEMPERATURES)

    def table(self) -> pd.DataFrame:
        """How each variable was read."""
        return pd.DataFrame(
            {
                "variable": name,
                "unit": self._unit_words(name),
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
        given = self._on_cells(self.series["elevation"], np.zeros(1, int), block)[0]
        # Some publishers average the sea floor into coastal cells.
        return np.where(given > np.maximum(np.minimum(ground, 0) - 100, LOWEST_LAND), given, ground)

    def temperatures(self, dates: Dates, block: Block) -> tuple[Array, Array]:
        """Screened Tmax and Tmin in °C, by date, row and column."""
        values = self._read(TEMPERATURES, dates, block)
        return values["tmax"], values["tmin"]

    def weather(self, dates: Dates, block: Block, heights: Array) -> dict[str, Array]:
        """Read the screened weather of some of the temperatures' cells.

        Parameters
        ----------
        dates
            In order, and of the grids' `step`.
        heights
            In m, by row and column.

        Returns
        -------
        `tmax`, `tmin` and the `inputs` by date, row and column, with NaN for what is missing or
        set aside. They are in °C, kPa, m/s at 2 m and MJ/m²/day.
        """
        values = self._read(
            [name for name in self._screened if name not in _ON_THEIR_OWN], dates, block
        )
        if "ea" in self.inputs:
            given = values | {"elevation": heights}
            values["ea"] = vapour_pressure(given.__getitem__, values, rh_mean=self.rh_mean)
        return {name: values[name] for name in (*TEMPERATURES, *self.inputs)}

    def measured(self, name: str, dates: Dates, block: Block) -> Array:
        """A variable such as rain, screened, by date, row and column of its own step and cells."""
        return self._screened[name].read([name], dates, block)[name]

    def has_record(self, name: str, block: Block) -> Mask:
        """Which cells of a variable have any value. The others are sea, or outside its area."""
        series = self.series[name]
        some = np.unique(np.linspace(0, len(series.dates) - 1, _DATES_FOR_LAND).astype(int))
        known = np.zeros(block.shape, bool)
        for few in batches(some, block):
            values = series.read(few, block)
            is_margin = (values == 0) & (name in TEMPERATURES)  # of a raster that was clipped
            known |= (~np.isnan(values) & ~is_margin).any(axis=0)
        return known

    def screening_findings(self, *, lon: Array, lat: Array) -> list[Finding]:
        """Say what is set aside in the cells that hold some places, given in degrees.

        This takes a pass over those cells' whole record, unless they have been read already.
        """
        groups = dict.fromkeys(self._screened.values())
        return [finding for group in groups for finding in group.findings(lon=lon, lat=lat)]

    @cached_property
    def _screened(self) -> dict[str, ScreenedGrids]:
        """Each variable's screening: with the temperatures if it is laid out like them."""

        def screened(series: Mapping[str, GridSeries]) -> ScreenedGrids:
            return ScreenedGrids(
                series, wind_height=self.wind_height, no_screening=self.no_screening
            )

        alike, apart = {}, {}
        for variable, series in self.series.items():
            if variable == "elevation":
                continue
            name = "u2" if variable == "wind" else variable
            same_times = (series.step, series.calendar) == (self.step, self.calendar)
            if name not in _ON_THEIR_OWN and same_times and series.lattice.same_as(self.lattice):
                alike[name] = series
            else:
                apart[name] = screened({name: series})
        return dict.fromkeys(alike, screened(alike)) | apart

    def _read(self, names: Sequence[str], dates: Dates, block: Block) -> dict[str, Array]:
        together = self._screened["tmax"]
        values = together.read([name for name in names if name in together.series], dates, block)
        for name in names:
            if name not in values:
                values[name] = self._on_cells(self._screened[name].as_series(name), dates, block)
        return values

    def _unit_words(self, name: str) -> str:
        unit = self.series[name].unit.name
        return f"{unit} at {self.wind_height:g} m" if name == "wind" else unit

    def _on_cells(self, series: GridSeries, dates: Dates, block: Block) -> Array:
        """A variable on the temperatures' cells, whatever its own are."""

        def read(cells: Block) -> Array:
            if series.variable == "elevation":
                return series.read(np.zeros(1, int), cells)
            return series.on(dates, self.step, cells)

        if series.lattice.same_as(self.lattice):
            return read(block)
        lon, lat = (part.ravel() for part in self.lattice.centres(block))
        rows, columns = series.lattice.positions(lon=lon, lat=lat)
        inside = series.lattice.reaches(rows, columns)
        values = np.full((len(dates), len(lon)), np.nan, np.float32)
        if inside.any():
            rows, columns = rows[inside], series.lattice.gathered(columns[inside])
            around = series.lattice.around(rows, columns, FILL_CELLS)
            sampler = Sampler(around, rows=rows, columns=columns)
            cells = read(around)
            values[:, inside] = sampler(cells if sampler.on_centres else spread(cells))
        return values.reshape(len(dates), *block.shape)


def _file_words(series: GridSeries) -> str:
    files = list(dict.fromkeys(PurePath(cube.file).name for cube in series.cubes))
    name = series.cubes[0].name
    return some_of(files, 1) + ("" if name in files[0] else f" ({name})")


def _time_words(series: GridSeries) -> str:
    hours = " from hours" if series.readings_a_day > 1 else ""
    return f"{len(series.dates):,} {_STEP_WORDS[series.step]}{hours}, {series.span()}"
