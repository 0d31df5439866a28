"""The maps as CF variables: in an xarray Dataset, or streamed to a NetCDF file."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from etmap import __version__
from etmap.arrays import Array
from etmap.companions import open_netcdf
from etmap.export.geotiff import NODATA
from etmap.maps.captions import named_truly
from etmap.maps.job import MapJob
from etmap.maps.layers import Layer
from etmap.maps.strips import STRIP_ROWS, Strip
from etmap.quantities import Quantity
from etmap.spatial.grid import Grid

if TYPE_CHECKING:
    import xarray as xr

_UNITS = {"mm/day": "mm day-1", "mm/month": "mm", "mm/year": "mm year-1", "°C": "degC", "": "1"}

_FULL_DISK_BYTES = 2**20


@dataclass(frozen=True)
class _Variable:
    name: str
    axis: str | None  # the dimension along which its layers lie, if it has one
    layers: list[Layer]
    meaning: str

    def dimensions(self, grid: Grid) -> tuple[str, ...]:
        plane = ("lat", "lon") if grid.crs.is_geographic else ("y", "x")
        return (self.axis, *plane) if self.axis else plane

    @property
    def attributes(self) -> dict[str, str]:
        layer = self.layers[0]
        total = f"{self.name.rpartition('_')[2]} " if layer.kind == "total" else ""
        attributes = {
            "long_name": total + self.meaning,
            "units": _UNITS.get(layer.unit, layer.unit),
            "grid_mapping": "crs",
        }
        attributes |= cf_attributes(layer.quantity, attributes["units"])
        return {key: text for key, text in attributes.items() if text}


def cf_attributes(quantity: Quantity, units: str) -> dict[str, str]:
    """The `standard_name` and `cell_methods` of a quantity in some CF units, if it has them."""
    if quantity.cf_names is None:
        return {}
    rate, depth = quantity.cf_names
    if units == "mm":
        return {"standard_name": depth, "cell_methods": "time: sum"}
    return {"standard_name": rate, "cell_methods": "time: mean"}


def to_dataset(arrays: Mapping[Layer, Array], job: MapJob) -> "xr.Dataset":
    """All layers in memory."""
    variables, grid = _variables(job), job.area.grid
    dataset = _coordinates(variables, job)
    for variable in variables:
        values = np.stack([arrays[layer] for layer in variable.layers])
        values = values if variable.axis else values[0]
        dataset[variable.name] = (variable.dimensions(grid), values, variable.attributes)
    return dataset


class NetCdfWriter:
    """Takes the strips of any group; use it through `netcdf_writer`."""

    def __init__(self, file: Any, variables: Sequence[_Variable], grid: Grid) -> None:
        self._slots: dict[Layer, tuple[Any, tuple[int, ...]]] = {}
        for variable in variables:
            dimensions = variable.dimensions(grid)
            chunk = (1, min(STRIP_ROWS, grid.height), min(1024, grid.width))[-len(dimensions) :]
            stored = file.createVariable(
                variable.name,
                "f4",
                dimensions,
                fill_value=NODATA,
                compression="zlib",
                complevel=1,
                chunksizes=chunk,
            )
            stored.setncatts(variable.attributes)
            for index, layer in enumerate(variable.layers):
                self._slots[layer] = (stored, (index,) if variable.axis else ())

    def add(self, layers: tuple[Layer, ...], strip: Strip) -> None:
        """Store one strip."""
        for layer, values in zip(layers, strip.values, strict=True):
            stored, index = self._slots[layer]
            rows = slice(strip.rows.start, strip.rows.stop)
            stored[(*index, rows)] = np.nan_to_num(values, nan=NODATA)


@contextmanager
def netcdf_writer(path: Path, job: MapJob) -> Iterator[NetCdfWriter]:
    """Open a file with room for all of a job's layers."""
    from xarray.backends import NetCDF4DataStore

    variables = _variables(job)
    with new_netcdf(path) as file:
        _coordinates(variables, job).dump_to_store(NetCDF4DataStore(file))  # type: ignore[no-untyped-call]
        yield NetCdfWriter(file, variables, job.area.grid)


@contextmanager
def new_netcdf(path: Path) -> Iterator[Any]:
    """Open a file to write. Its library calls a full disk "Permission denied", or an HDF error."""
    try:
        with open_netcdf(path, "w") as file:
            yield file
    except (PermissionError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not str(error).startswith("NetCDF"):
            raise
        if shutil.disk_usage(path.parent).free < _FULL_DISK_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        if isinstance(error, PermissionError):
            raise
        raise OSError(errno.EIO, f"{path.name} could not be completed") from error


def _variables(job: MapJob) -> list[_Variable]:
    """One for each series. Series share an axis only if they have the same times."""
    variables, axes = [], dict[str, list[Any]]()
    for name, layers in job.series.items():
        first, times = layers[0], [(layer.key, layer.start) for layer in layers]
        axis: str | None
        if first.kind == "step":
            axis = "time" if first.start else "month"
        else:
            axis = "year" if first.start else None
        if axis and axes.setdefault(axis, times) != times:
            axis = f"{axis}_{name}"
        variables.append(_Variable(name, axis, layers, named_truly(job, first.quantity.meaning)))
    return variables


def _coordinates(variables: Sequence[_Variable], job: MapJob) -> "xr.Dataset":
    import xarray as xr

    grid, meaning = job.area.grid, named_truly(job, job.source.quantity.meaning)
    about = {
        "Conventions": "CF-1.8",
        "title": f"{job.subject}: {meaning}",
        # With no time or path, so that equal input gives equal bytes.
        "history": f"Made by etmap {__version__}. Its settings and inputs are in run.json.",
    }
    dataset = xr.Dataset(attrs=about | {key.lower(): text for key, text in job.tags.items()})
    axes = {axis["axis"]: axis for axis in grid.crs.cs_to_cf()}
    if "X" not in axes:  # pyproj calls any axis but an easting Y, South Africa's westing too
        axes["X"] = axes["Y"] | {"axis": "X", "standard_name": "projection_x_coordinate"}
        axes["X"]["long_name"], axes["Y"]["long_name"] = "x", "y"
    y, x = variables[0].dimensions(grid)[-2:]
    for name, centres, axis in ((y, grid.y, "Y"), (x, grid.x, "X")):
        dataset.coords[name] = (name, centres, axes[axis])
        dataset[name].encoding["_FillValue"] = None
    placement = {"GeoTransform": " ".join(map(str, grid.transform.to_gdal()))}
    dataset["crs"] = ((), np.int32(0), grid.crs.to_cf() | placement)
    for variable in variables:
        layers = variable.layers
        if variable.axis and variable.axis.startswith("month"):
            months = np.array([int(layer.key) for layer in layers], np.int32)
            dataset.coords[variable.axis] = (variable.axis, months, _counted("month of the year"))
        elif variable.axis:
            starts = np.array([layer.start for layer in layers], "datetime64[s]")
            add_time_axis(dataset, variable.axis, starts, [layer.days for layer in layers])
    return dataset


def _counted(long_name: str) -> dict[str, str]:
    return {"long_name": long_name, "units": "1"}


def add_time_axis(dataset: "xr.Dataset", axis: str, starts: Any, days: list[float]) -> None:
    """Give a Dataset an axis of steps that have these first days and lengths."""
    if axis.startswith("year"):
        years = starts.astype("datetime64[Y]").astype(np.int32) + 1970
        dataset.coords[axis] = (axis, years, _counted("year"))
        return
    ends = starts + np.array(days, int).astype("timedelta64[D]")
    attributes = {"standard_name": "time", "axis": "T", "bounds": f"{axis}_bounds"}
    dataset.coords[axis] = (axis, starts, attributes)
    dataset[f"{axis}_bounds"] = ((axis, "bounds"), np.column_stack([starts, ends]))
    for name in (axis, f"{axis}_bounds"):
        dataset[name].encoding |= {"units": "days since 1900-01-01", "dtype": "int32"}
