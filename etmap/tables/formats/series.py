"""Whether NetCDF holds series of points or basins, which are stations, or holds a grid."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from etmap.companions import open_netcdf

# An axis goes by its name, its standard name or its unit.
AXES = {
    "x": "lon longitude x rlon grid_longitude projection_x_coordinate degrees_east easting",
    "y": "lat latitude y rlat grid_latitude projection_y_coordinate degrees_north northing",
    "time": "time valid_time date day month months t",
}


class _Array(NamedTuple):
    sizes: Mapping[str, int]
    attrs: Mapping[str, Any]
    holds_dates: bool = False


def file_holds_series(file: Path | bytes) -> bool:
    """From the header of a file, or of its content. This does not load xarray, which is slow."""
    with opened(file) as netcdf:
        arrays = {
            name: _Array(dict(zip(array.dimensions, array.shape, strict=True)), array.__dict__)
            for name, array in netcdf.variables.items()
        }
    return _are_series(arrays)


def dataset_holds_series(source: Any) -> bool:
    """The same for an xarray Dataset or DataArray."""
    return _are_series(_arrays_of(as_dataset(source)))


def time_name(dataset: Any) -> str | None:
    """The variable of a Dataset that holds its times."""
    return _time_among(_arrays_of(dataset))


def as_dataset(source: Any) -> Any:
    """A DataArray as a Dataset."""
    if hasattr(source, "data_vars"):
        return source
    return source.to_dataset(name=source.name or "unnamed")


@contextmanager
def opened(file: Path | bytes) -> Iterator[Any]:
    """A `netCDF4.Dataset` of a file, or of its content."""
    import netCDF4

    if isinstance(file, Path):
        with open_netcdf(file) as netcdf:
            yield netcdf
    else:
        with netCDF4.Dataset("content.nc", memory=file) as netcdf:
            yield netcdf


def _arrays_of(dataset: Any) -> dict[str, _Array]:
    return {
        str(name): _Array(array.sizes, array.attrs, array.dtype.kind == "M")
        for name, array in dataset.variables.items()
    }


def _is_axis(name: str, array: _Array | None, axis: str) -> bool:
    attrs = array.attrs if array else {}
    said = {str(each).lower() for each in (name, attrs.get("standard_name"), attrs.get("units"))}
    return not said.isdisjoint(AXES[axis].split())


def _time_among(arrays: Mapping[str, _Array]) -> str | None:
    """Dates come before a count, such as `month` beside `time`, and an axis before its bounds."""
    merits = {}
    for name, array in arrays.items():
        is_dated = array.holds_dates or " since " in str(array.attrs.get("units"))
        is_named = _is_axis(name, array, "time")
        is_dimension = name in array.sizes
        if is_dated or (is_named and is_dimension):
            merits[name] = (is_dimension, is_named, is_dated, bool(array.sizes), -len(array.sizes))
    return max(merits, key=merits.__getitem__, default=None)


def _are_series(arrays: Mapping[str, _Array]) -> bool:
    """Beside time, a series has at most one dimension, and that is no axis of a grid."""
    time = _time_among(arrays)
    if time is None:
        return False
    for name, array in arrays.items():
        if array.sizes.get(name, 1) > 1 and any(_is_axis(name, array, axis) for axis in "xy"):
            return False
        others = [d for d, size in array.sizes.items() if size > 1 and d not in arrays[time].sizes]
        if len(others) > 1 and array.sizes.keys() >= arrays[time].sizes.keys():
            return False
    return True
