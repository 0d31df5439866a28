"""A map job's result in Python."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, InputError, LimitError
from etmap.maps.accuracy import accuracy_of
from etmap.maps.atlas import Accuracy, Atlas
from etmap.maps.job import Plan
from etmap.maps.layers import Kind, Layer, Sheet
from etmap.maps.statistics import Statistics
from etmap.maps.strips import Strip, strips
from etmap.maps.summary import Survey
from etmap.spatial.grid import Grid

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

MAX_VALUES_IN_MEMORY = 500_000_000


class MapResult:
    """Maps that are worked out when first asked for, without touching the disk.

    Arrays are float32, north up, and NaN outside the region. `files` lists what was written.
    """

    def __init__(self, plan: Plan, *, threads: int) -> None:
        self.plan, self.threads = plan, threads
        self.files: list[Path] = []

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The warnings, as in `run.json`."""
        return self.plan.findings

    @property
    def grid(self) -> Grid:
        """The CRS, transform and cell centres (`x`, `y`) of the arrays."""
        return self.plan.grid

    @property
    def stations(self) -> pd.DataFrame:
        """The station values behind the maps, as in `stations.csv`."""
        return self.plan.values.table

    @property
    def layers(self) -> list[Layer]:
        """What each raster is."""
        field = self.plan.field
        errors = () if self.plan.settings.rasters_only else field.error_layers
        return [*(layer for run in field.timeline.runs for layer in run.layers), *errors]

    @property
    def arrays(self) -> dict[str, Array]:
        """Every layer, by the name that its file has: `et0_07`, `et0_annual`, ..."""
        return {layer.name: values for layer, values in self._arrays.items()}

    @property
    def monthly(self) -> Array:
        """The months (or days) in order, stacked on the first axis."""
        return np.stack(self._of_kind("step"))

    @property
    def annual(self) -> Array:
        """The total; with `each_year`, the whole years' totals stacked on the first axis."""
        totals = self._of_kind("total")
        return np.stack(totals) if self.plan.settings.each_year else totals[0]

    @property
    def zones(self) -> pd.DataFrame:
        """As in `zones.csv`."""
        return self.atlas.zone_table

    @cached_property
    def accuracy(self) -> Accuracy:
        """Leave-one-out errors: `rmse`, `by_step`, `by_station`, ..."""
        field = self.plan.field
        return accuracy_of(field.network, field.timeline, field.misses, self.plan.judges)

    def to_xarray(self) -> "xr.Dataset":
        """All layers as a CF dataset."""
        from etmap.export.netcdf import to_dataset

        return to_dataset(self._arrays, self.grid, self.plan.tags)

    def figure(self, *, monthly: bool = False) -> "Figure":
        """The annual map, or a panel for each month."""
        from etmap.export.figures.maps import panel_maps, single_map

        if monthly or "total" not in self.atlas.scales:
            return panel_maps(self.atlas)
        return single_map(self.atlas, "total")

    def sheets(self) -> Iterator[tuple[Sheet, Iterator[Strip]]]:
        """Each sheet with its strips, for maps too large to hold."""
        plan, field = self.plan, self.plan.field

        def streamed(sheet: Sheet) -> tuple[Sheet, Iterator[Strip]]:
            return sheet, strips(sheet, plan.area.footprint, plan.dem, threads=self.threads)

        for run in field.timeline.runs:
            yield streamed(field.et0_sheet(run))
        if not plan.settings.rasters_only:
            yield streamed(field.error_sheet())

    @cached_property
    def atlas(self) -> Atlas:
        """What the figures and the report draw on."""
        survey, statistics = Survey(self.plan), {layer: Statistics() for layer in self.layers}
        for sheet, pieces in self.sheets():
            for strip in pieces:
                survey.add(sheet, strip)
                for layer, values in zip(sheet.layers, strip.values, strict=True):
                    statistics[layer].add(values[np.isfinite(values)])
        return survey.atlas(statistics, self.accuracy)

    @cached_property
    def _arrays(self) -> dict[Layer, Array]:
        shape = (self.grid.height, self.grid.width)
        if (size := len(self.layers) * shape[0] * shape[1]) > MAX_VALUES_IN_MEMORY:
            raise LimitError(
                f"These maps hold {size:,} values, and the limit in memory is "
                f"{MAX_VALUES_IN_MEMORY:,}. Write them to a folder, or use a coarser resolution."
            )
        arrays: dict[Layer, Array] = {layer: np.empty(shape, np.float32) for layer in self.layers}
        for sheet, pieces in self.sheets():
            for strip in pieces:
                for layer, values in zip(sheet.layers, strip.values, strict=True):
                    arrays[layer][strip.rows.start : strip.rows.stop] = values
        return arrays

    def _of_kind(self, kind: Kind) -> list[Array]:
        arrays = [values for layer, values in self._arrays.items() if layer.kind == kind]
        if not arrays:
            raise InputError("There is no total, as some month or day has no station value.")
        return arrays
