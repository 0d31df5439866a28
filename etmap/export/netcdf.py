"""The maps as CF variables: in an xarray Dataset, or streamed to a NetCDF file."""

import errno
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from etmap.arrays import Array
from etmap.errors import SettingsError
from etmap.export.geotiff import NODATA
from etmap.maps.layers import Layer
from etmap.maps.strips import STRIP_ROWS, Strip
from etmap.spatial.grid import Grid

if TYPE_CHECKING:
    import xarray as xr

_UNITS = {"mm/day": "mm day-1", "mm/month": "mm", "mm/year": "mm year-1"}


@dataclass(frozen=True)
class _Variable:
    name: str
    long_name: str
    axis: str | None  # the dimension along which its layers lie, if it has one
    layers: list[Layer]

    def dimensions(self, grid: Grid) -> tuple[str, ...]:
        plane = ("lat", "lon") if grid.crs.is_geographic else ("y", "x")
        return (self.axis, *plane) if self.axis else plane

    @property
    def attributes(self) -> dict[str, str]:
        unit = self.layers[0].unit
        return {"long_name": self.long_name, "units": _UNITS.get(unit, unit), "grid_mapping": "crs"}


def require_netcdf() -> None:
    """Stop before any work if the optional packages are missing."""
    if not (find_spec("xarray") and find_spec("netCDF4")):
        raise SettingsError("NetCDF and xarray output need: pip install xarray netCDF4")


def to_dataset(arrays: Mapping[Layer, Array], grid: Grid, tags: Mapping[str, str]) -> "xr.Dataset":
    """All layers in memory."""
    variables = _variables(list(arrays))
    dataset = _coordinates(variables, grid, tags)
    for variable in variables:
        values = np.stack([arrays[layer] for layer in variable.layers])
        values = values if variable.axis else values[0]
        dataset[variable.name] = (variable.dimensions(grid), values, variable.attributes)
    return dataset


class NetCdfWriter:
    """Takes the strips of any sheet; use it through `netcdf_writer`."""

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
def netcdf_writer(
    path: Path, layers: Sequence[Layer], grid: Grid, tags: Mapping[str, str]
) -> Iterator[NetCdfWriter]:
    """Open a file with room for all these layers."""
    import netCDF4

    variables = _variables(layers)
    try:
        _coordinates(variables, grid, tags).to_netcdf(path, engine="netcdf4")
        with netCDF4.Dataset(path, "a") as file:
            yield NetCdfWriter(file, variables, grid)
    except RuntimeError as error:
        if not str(error).startswith("NetCDF"):
            raise
        raise OSError(errno.EIO, f"{path.name} could not be completed") from error


def _variables(layers: Sequence[Layer]) -> list[_Variable]:
    def of(kind: str) -> list[Layer]:
        return [layer for layer in layers if layer.kind == kind]

    dated, daily = of("step")[0].start is not None, not of("step")[0].key.isdigit()
    what = "grass reference evapotranspiration"
    variables = [
        _Variable("et0", what, "time" if dated else "month", of("step")),
        _Variable("et0_total", f"total {what}", None, of("total"))
        if daily
        else _Variable("et0_annual", f"annual {what}", "year" if dated else None, of("total")),
        _Variable("uncertainty_annual", "half-width of the 90 % interval", None, of("uncertainty")),
        _Variable("station_distance", "distance to the nearest station", None, of("distance")),
    ]
    return [variable for variable in variables if variable.layers]


def _coordinates(
    variables: Sequence[_Variable], grid: Grid, tags: Mapping[str, str]
) -> "xr.Dataset":
    require_netcdf()
    import xarray as xr

    dataset = xr.Dataset(attrs={"Conventions": "CF-1.8", **{k.lower(): v for k, v in tags.items()}})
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
        if variable.axis == "month":
            dataset.coords["month"] = np.array([int(layer.key) for layer in layers], np.int32)
        elif variable.axis:
            starts = np.array([layer.start for layer in layers], "datetime64[s]")
            _add_time_axis(dataset, variable.axis, starts, [layer.days for layer in layers])
    return dataset


def _add_time_axis(dataset: "xr.Dataset", axis: str, starts: Any, days: list[float]) -> None:
    if axis == "year":
        dataset.coords["year"] = starts.astype("datetime64[Y]").astype(np.int32) + 1970
        return
    ends = starts + np.array(days, int).astype("timedelta64[D]")
    attributes = {"standard_name": "time", "axis": "T", "bounds": "time_bounds"}
    dataset.coords["time"] = ("time", starts, attributes)
    dataset["time_bounds"] = (("time", "bounds"), np.column_stack([starts, ends]))
    for name in ("time", "time_bounds"):
        dataset[name].encoding |= {"units": "days since 1900-01-01", "dtype": "int32"}
