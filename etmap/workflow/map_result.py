"""A map job's result in Python."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from etmap.arrays import Array
from etmap.errors import Finding, InputError, LimitError
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer, LayerGroup
from etmap.maps.stations.accuracy import Accuracy
from etmap.maps.statistics import Statistics
from etmap.maps.strips import AreaCells, Strip
from etmap.maps.summary import Summariser, Summary
from etmap.messages import counted
from etmap.processes import available_cores
from etmap.spatial.grid import Grid

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

MAX_VALUES_IN_MEMORY = 500_000_000


class MapResult:
    """Maps that are worked out when first asked for, without touching the disk.

    Arrays are float32, north up, and NaN outside the region.

    Attributes
    ----------
    annual : ndarray, shape (rows, columns)
        ET0 in mm/year; with `each_year`, shaped (years, rows, columns).
    monthly : ndarray, shape (months or days, rows, columns)
        ET0 in mm/day, or in mm with ``monthly_unit="mm/month"``.
    arrays : dict of str to ndarray
        Every layer, by the name of its file. `layers` gives their units.
    grid : Grid
        Where the cells are.
    zones, stations : DataFrame
        As in ``zones.csv`` and ``stations.csv``.
    accuracy : Accuracy or None
        The errors at stations that were left out in turn.
    findings : tuple of Finding
        The warnings and notes.
    files : list of Path
        What was written.
    """

    def __init__(
        self, job: MapJob, files: Sequence[Path] = (), summary: Summary | None = None
    ) -> None:
        self.job, self.files, self._summary = job, list(files), summary

    def __repr__(self) -> str:
        job, grid = self.job, self.grid
        parts = [
            f"{job.source.quantity.label} of {job.subject}",
            f"{counted(len(job.layers), 'layer')} of {grid.width} x {grid.height} cells",
        ]
        if job.stations:
            parts.append(counted(len(job.stations.network.stations), "station"))
        parts += [job.source.name, counted(len(job.findings), "finding")]
        if self.files:
            parts.append(f"written to {self.files[0].parent}")
        return f"<MapResult: {'; '.join(parts)}>"

    def _repr_png_(self) -> bytes:
        from etmap.export.figures.canvas import image_of
        from etmap.export.figures.drawing import png_of

        return png_of(image_of(self.figure(), dpi=100), dpi=100)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The warnings and notes, most serious first, as in `run.json`."""
        return self.job.findings

    @property
    def grid(self) -> Grid:
        """The CRS, transform and cell centres (`x`, `y`) of the arrays."""
        return self.job.area.grid

    @property
    def stations(self) -> pd.DataFrame:
        """The station values behind the maps, as in `stations.csv`; empty if there are none."""
        return self.job.stations.table if self.job.stations else pd.DataFrame()

    @property
    def accuracy(self) -> Accuracy | None:
        """Leave-one-out errors (`rmse`, `by_step`, `by_station`), or None with no stations."""
        return self.job.stations.accuracy if self.job.stations else None

    @property
    def layers(self) -> list[Layer]:
        """What each raster is."""
        return self.job.layers

    @property
    def arrays(self) -> dict[str, Array]:
        """Every layer, by the name that its file has: `et0_07`, `et0_annual`, ..."""
        return {layer.name: values for layer, values in self._arrays.items()}

    @property
    def monthly(self) -> Array:
        """The months (or days) in order, stacked on the first axis."""
        return np.stack(self._series(self.job.source.quantity.name))

    @property
    def annual(self) -> Array:
        """The total; with `each_year`, the whole years' totals stacked on the first axis."""
        totals = self._series(self.job.total_series)
        return np.stack(totals) if self.job.source.timeline.spans[0].year else totals[0]

    @property
    def zones(self) -> pd.DataFrame:
        """As in `zones.csv`."""
        return self.summary.zone_table

    def to_xarray(self) -> "xr.Dataset":
        """All layers as a CF dataset."""
        from etmap.export.netcdf import to_dataset

        return to_dataset(self._arrays, self.job)

    def figure(self, *, monthly: bool = False) -> "Figure":
        """The annual map, or a panel for each month."""
        from etmap.export.figures.maps import series_map
        from etmap.export.pictures import picture_of

        series = self.job.total_series
        if monthly or series not in self.job.series:
            series = self.job.source.quantity.name
        return series_map(picture_of(self.summary, series))

    def sheets(self) -> Iterator[tuple[LayerGroup, Iterator[Strip]]]:
        """Each group with its strips, for maps too large to hold."""
        return self._groups(by_zone=False)

    @property
    def summary(self) -> Summary:
        """What the figures and the report draw on."""
        if self._summary is None:
            summariser = Summariser(self.job)
            statistics = {layer: Statistics() for layer in self.layers}
            for group, strips in self._groups(by_zone=True):
                for strip in strips:
                    summariser.add(group, strip)
                    for layer, values in zip(group.layers, strip.values, strict=True):
                        statistics[layer].add(values[np.isfinite(values)])
            self._summary = summariser.summary(statistics)
        return self._summary

    def _groups(self, *, by_zone: bool) -> Iterator[tuple[LayerGroup, Iterator[Strip]]]:
        cells = AreaCells(
            self.job.area,
            self.job.dem,
            threads=available_cores(),
            by_zone=by_zone,
            groups=len(self.job.groups),
        )
        return ((group, cells.strips(group)) for group in self.job.groups)

    @cached_property
    def _arrays(self) -> dict[Layer, Array]:
        shape = (self.grid.height, self.grid.width)
        if (size := len(self.layers) * shape[0] * shape[1]) > MAX_VALUES_IN_MEMORY:
            raise LimitError(
                f"These maps hold {size:,} values, and the limit in memory is "
                f"{MAX_VALUES_IN_MEMORY:,}. Write them to a folder, or use a coarser resolution."
            )
        arrays: dict[Layer, Array] = {layer: np.empty(shape, np.float32) for layer in self.layers}
        for group, strips in self.sheets():
            for strip in strips:
                for layer, values in zip(group.layers, strip.values, strict=True):
                    arrays[layer][strip.rows.start : strip.rows.stop] = values
        return arrays

    def _series(self, name: str) -> list[Array]:
        if name not in self.job.series:
            raise InputError(f"These maps have no {name}, only {', '.join(self.job.series)}.")
        return [self._arrays[layer] for layer in self.job.series[name]]
