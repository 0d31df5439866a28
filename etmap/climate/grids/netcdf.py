"""NetCDF files and xarray Datasets as cubes, by the CF conventions and the common lapses."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from pyproj import CRS
from pyproj.exceptions import CRSError

from etmap.arrays import Array, Indices, mean_known
from etmap.climate.grids.choices import MEMBER_AXES, Choices
from etmap.climate.grids.classic import is_cut_short
from etmap.climate.grids.cube import Cube
from etmap.climate.grids.lattice import GridLattice
from etmap.climate.grids.open_files import opened
from etmap.climate.grids.publishers import POWER_MONTHS, date_in, identify, period_in, variable_in
from etmap.climate.grids.sources import GridFile
from etmap.companions import open_netcdf
from etmap.errors import InputError
from etmap.messages import option
from etmap.spatial.grid import WGS84
from etmap.tables.formats.series import AXES
from etmap.tables.spelling import month_named
from etmap.variables import GRID_VARIABLES
from etmap.weather import dates

# Within its block, the values of a lazy Dataset can be read.
Opener = Callable[[], AbstractContextManager[None]]

_PARTS = "expver"  # ERA5's final and provisional values, of which each date has one
DESCRIPTIONS = ("standard_name", "long_name", "cell_methods", "description")
# What GDAL, R and xarray call an array that has no name.
_UNNAMED = ("Band1", "layer", "variable", "__xarray_dataarray_variable__")
_CALENDARS = {"noleap": "365_day", "365_day": "365_day", "360_day": "360_day"}
_REGULAR_GRIDS = "ERA5, AgERA5, E-OBS and CMIP's `gr` files are"


def file_cubes(file: GridFile, choose: Choices) -> list[Cube]:
    """A file's cubes. It is not held open, as a series may have thousands of files."""
    try:
        if is_cut_short(Path(file.readable)):
            raise InputError(
                f"{file.name}: is cut short, as by an unfinished download. Download it again."
            )
        manager = _OpenOnDemand(file)
        with manager.open():
            return _cubes(
                manager.dataset(),
                manager.open,
                path=file.name,
                label=file.label,
                file_name=file.base_name,
                choose=choose,
            )
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"{file.name}: cannot be read as NetCDF ({error}). Download it again."
        ) from error


def dataset_cubes(source: xr.Dataset | xr.DataArray, choose: Choices) -> list[Cube]:
    """The cubes of a Dataset, which stays as lazy as it was."""
    if isinstance(source, xr.DataArray):
        source = source.to_dataset(name=source.name or "unnamed")
    dataset = xr.decode_cf(source, decode_times=False, decode_timedelta=False)
    return _cubes(
        dataset,
        nullcontext,
        path="the Dataset",
        label="the Dataset",
        file_name="",
        choose=choose,
    )


class _OpenOnDemand(xr.backends.FileManager):
    """Lets a file's lazy arrays outlast its closing, so that xarray decodes its header once."""

    def __init__(self, file: GridFile) -> None:
        self._file = file
        self._netcdf: Any = None

    @contextmanager
    def open(self) -> Iterator[None]:
        path = self._file.readable
        with opened(path, partial(open_netcdf, Path(path))) as self._netcdf:
            try:
                yield
            finally:
                self._netcdf = None

    def dataset(self) -> xr.Dataset:
        store = xr.backends.NetCDF4DataStore(self, mode="r")  # type: ignore[no-untyped-call]
        with warnings.catch_warnings(action="ignore", category=xr.SerializationWarning):
            # Unlike `xr.open_dataset`, this neither loads every plugin nor keeps what is read.
            backend = xr.backends.StoreBackendEntrypoint()
            return backend.open_dataset(store, decode_times=False, decode_timedelta=False)

    def acquire(self, needs_lock: bool = True) -> Any:
        return self._netcdf

    def acquire_context(self, needs_lock: bool = True) -> AbstractContextManager[Any]:
        return nullcontext(self._netcdf)

    def close(self, needs_lock: bool = True) -> None:
        """That is left to `opened`."""


def _cubes(
    dataset: xr.Dataset, opener: Opener, *, path: str, label: str, file_name: str, choose: Choices
) -> list[Cube]:
    cubes, refusals = [], []
    for name, array in dataset.data_vars.items():
        descriptions = [str(array.attrs.get(key, "")) for key in DESCRIPTIONS]
        alone = sum(other.ndim >= array.ndim for other in dataset.data_vars.values()) == 1
        # A file's name tells of its array only if it has just one.
        telling_name = file_name if alone else ""
        called = variable_in(telling_name) if name in _UNNAMED else None
        variable = choose(str(name), telling_name) or identify(
            called or str(name), descriptions=descriptions, file_name=telling_name
        )
        if array.ndim < 2 and not variable:
            continue
        try:
            x, y, time = axes_of(array, label)
            lattice = _lattice(dataset, array, x=x, y=y, label=label)
            days, hours, calendar = times_of(dataset, time, file_name, label)
        except InputError as refusal:
            if variable:
                refusals.append(refusal)
            continue
        members = _members(array, choose, label) if variable in GRID_VARIABLES else {"": {}}
        # Among several arrays, a height may be that of another, such as the temperature's.
        height = stated_height(array) if alone else ""
        run = [
            dataset.attrs.get(key, "") for key in ("frequency", "experiment_id", "variant_label")
        ]
        about = [name, *descriptions, height, *run]
        model = dataset.attrs.get("source_id") or dataset.attrs.get("model_id") or ""
        cubes += [
            Cube(
                file=path,
                label=label,
                name=str(name),
                variable=variable,
                unit=str(array.attrs.get("units", array.attrs.get("unit", ""))),
                about=" ".join(map(str, [*about, file_name])).lower(),
                lattice=lattice,
                dates=days,
                reader=partial(_read, opener, array.variable, (time, y, x), at),
                hours=hours,
                calendar=calendar,
                climate_model=str(model),
                member=member,
                shares_file=not alone,
            )
            for member, at in members.items()
        ]
    # A file of surface weather may also hold winds aloft, which are no reason to refuse it.
    if refusals and not any(cube.variable for cube in cubes):
        raise refusals[0]
    return cubes


def axes_of(array: xr.DataArray, label: str) -> tuple[str, str, str | None]:
    """The names of the x and y dimensions, and that of time, which may be a lone coordinate."""

    def is_axis(name: Any, axis: str) -> bool:
        attrs = array[name].attrs
        said = {
            str(each).lower() for each in (name, attrs.get("standard_name"), attrs.get("units"))
        }
        dated = axis == "time" and " since " in str(attrs.get("units"))
        return dated or not said.isdisjoint(AXES[axis].split())

    x, y, time = (next((str(d) for d in array.dims if is_axis(d, axis)), None) for axis in AXES)
    if time is None and array.sizes.get("band") == 12:  # as rioxarray opens a stack
        time = "band"
    if not (x and y and x in array.coords and y in array.coords):
        if any(coordinate.ndim == 2 for coordinate in array.coords.values()):
            raise InputError(
                f"{label}: {array.name} is on a curvilinear grid. Download it on a regular grid "
                f"of latitude and longitude, as {_REGULAR_GRIDS}, or regrid it with `cdo remapbil`."
            )
        raise InputError(
            f"{label}: {array.name} has no grid of latitude and longitude; its axes are "
            f"{', '.join(map(str, array.dims)) or 'none'}. Download an area, or save these places "
            "as a CSV table of stations."
        )
    for other in set(map(str, array.dims)) - {x, y, time} - {_PARTS, *MEMBER_AXES}:
        if array.sizes[other] > 1:
            raise InputError(
                f"{label}: {array.name} has {array.sizes[other]} values of {other} in each cell. "
                "Download the weather at the surface, for one scenario."
            )
    lone = (str(name) for name, c in array.coords.items() if not c.ndim and is_axis(name, "time"))
    return x, y, time or next(lone, None)


def _members(array: xr.DataArray, choose: Choices, label: str) -> dict[str, dict[str, int]]:
    """Where the chosen members of an ensemble lie on its axes, by name. A lone one has no name."""
    axes = [axis for axis in MEMBER_AXES if array.sizes.get(axis, 1) > 1]
    if not axes:
        return {"": {}}
    every = [dict(zip(axes, at, strict=True)) for at in np.ndindex(*(array.sizes[x] for x in axes))]
    count, member = len(every), choose.member()
    if member is None and choose.every_member:
        return {_member_name(array, at, number): at for number, at in enumerate(every, 1)}
    if member is None or member > count:
        raise InputError(
            f"{label}: {array.name} has {count} members of an ensemble ({', '.join(axes)}), and "
            f"their mean is no real weather. Choose one from 1 to {count}, as in "
            f"{option('column', {'member': '1'})}, and run each in turn. A scenario with "
            f"stations and {option('baseline')} takes them all."
        )
    return {"": every[member - 1]}


def _member_name(array: xr.DataArray, at: dict[str, int], number: int) -> str:
    labels = [array[axis].to_numpy()[index] for axis, index in at.items()]
    return " ".join(x for x in labels if isinstance(x, str)) or f"member {number}"


def _lattice(
    dataset: xr.Dataset, array: xr.DataArray, *, x: str, y: str, label: str
) -> GridLattice:
    across, down = (array[axis].to_numpy().astype(float) for axis in (x, y))
    if across.size * down.size < 2 or not np.isfinite(np.r_[across, down]).all():
        raise InputError(
            f"{label}: {array.name} has one cell only, or gaps in its coordinates. Download a "
            "larger area, or save the place as a CSV table."
        )
    unit, said = str(array[x].attrs.get("units", "")).lower(), f"{x} {array[x].attrs}".lower()
    rotated = "rlon" in said or "grid_longitude" in said
    mapping = (array.encoding | array.attrs).get("grid_mapping", "spatial_ref")
    crs = None
    if mapping in dataset.variables and (rotated or not x.lower().startswith("lon")):
        attrs = {key: np.asarray(v).tolist() for key, v in dataset[mapping].attrs.items()}
        crs = _crs_of(json.dumps(attrs, default=str))
    if crs is None:
        curved = any(coordinate.ndim == 2 for coordinate in array.coords.values())
        lengths = unit in ("m", "km") or np.abs(down).max() > 90.001
        if rotated or lengths or (curved and "lon" not in x.lower()):
            raise InputError(
                f"{label}: {array.name} is on a rotated or projected grid, and the file does not "
                f"say which. Download it on a grid of latitude and longitude, as {_REGULAR_GRIDS}."
            )
        crs = WGS84
    scale = 1000 if crs.is_projected and unit.startswith(("km", "kilomet")) else 1
    return GridLattice.of(crs, x=across * scale, y=down * scale)


@lru_cache(maxsize=8)
def _crs_of(grid_mapping: str) -> CRS | None:
    try:
        return CRS.from_cf(json.loads(grid_mapping))
    except (CRSError, KeyError):
        return None


def times_of(
    dataset: xr.Dataset, name: str | None, file_name: str, label: str
) -> tuple[dates.Dates, Array | None, str]:
    """Each record's date and hour, and the calendar."""
    if name is None:
        return np.array([date_in(Path(file_name).stem) or 0]), None, "standard"
    axis = dataset[name]
    values, unit = np.atleast_1d(axis.to_numpy()), str(axis.attrs.get("units", ""))
    is_count = values.dtype.kind in "iuf" and " since " not in unit
    if len(values) == 12 and is_count and values.max() <= 12:
        from_one = sorted(values) == list(range(1, 13))
        return values.astype(int) * 100 if from_one else dates.NORMALS, None, "standard"
    if values.dtype.kind in "OU" and all(named := [month_named(str(each)) for each in values]):
        return np.array(named) * 100, None, "standard"
    # Normals are stamped with some year of their period, or with the year 0 or 1.
    first, last = period_in(file_name) or (0, 0)
    is_normal = "climatology" in axis.attrs or last - first > 1
    try:
        days, hours, calendar = _dated(dataset, axis, label, is_count=is_count)
    except InputError:
        if len(values) == 12 and (is_normal or "since 0000" in unit):
            return dates.NORMALS, None, "standard"
        raise
    if len(days) == len(set(dates.month_of(days))) == 12 and (
        is_normal or dates.year_of(days).max() < 2
    ):
        return dates.coarsened(days, "normal"), None, "standard"
    return days, hours, calendar


def _dated(
    dataset: xr.Dataset, axis: xr.DataArray, label: str, *, is_count: bool
) -> tuple[dates.Dates, Array | None, str]:
    values, unit = np.atleast_1d(axis.to_numpy()), str(axis.attrs.get("units", ""))
    if since := re.match(r"months since (\d+)-(\d+)", unit):
        months = int(since[1]) * 12 + int(since[2]) - 1 + np.floor(values).astype(int)
        return months // 12 * 10_000 + (months % 12 + 1) * 100, None, "standard"
    if is_count and values.min() > 18_000_000:  # as 19900315
        return values.astype(int), None, "standard"
    if is_count and 180_000 < values.min() <= values.max() < 230_000:  # as 199003
        if (values % 100).max() > 12:
            raise InputError(f"{label}: its years have 13 months. {POWER_MONTHS}")
        return values.astype(int) * 100, None, "standard"
    try:
        with warnings.catch_warnings(action="ignore", category=xr.SerializationWarning):
            return _decoded(dataset, axis)
    except (ValueError, TypeError, AttributeError, OverflowError):
        raise InputError(
            f"{label}: its axis {axis.name} (unit {unit!r}) holds neither dates nor twelve months."
        ) from None


def _decoded(dataset: xr.Dataset, axis: xr.DataArray) -> tuple[dates.Dates, Array, str]:
    values = np.atleast_1d(axis.to_numpy())
    if (bounds := (axis.encoding | axis.attrs).get("bounds")) in dataset.variables:
        # Some models stamp a month with the first instant of the next.
        start, end = dataset[bounds].to_numpy().reshape(-1, 2).T
        if start.dtype.kind == values.dtype.kind and (start < end).all():
            values = np.where(values == end, start + (end - start) / 2, values)
    attrs = {key: axis.attrs[key] for key in ("units", "calendar") if key in axis.attrs}
    if values.dtype.kind in "iuf" and all(isinstance(text, str) for text in attrs.values()):
        return _shared_times(values.tobytes(), values.dtype, **attrs)
    return _dates_and_hours(values, attrs)


@lru_cache(maxsize=256)
def _shared_times(
    content: bytes, dtype: np.dtype[Any], **attrs: str
) -> tuple[dates.Dates, Array, str]:
    """Decoding is slow, and every variable's file of a year has the same times."""
    return _dates_and_hours(np.frombuffer(content, dtype), attrs)


def _dates_and_hours(values: Array, attrs: dict[str, Any]) -> tuple[dates.Dates, Array, str]:
    import cftime

    times = xr.decode_cf(xr.Dataset({"times": ("record", values, attrs)}))["times"]
    year, month, day = (getattr(times.dt, part).to_numpy() for part in ("year", "month", "day"))
    days = year * 10_000 + month * 100 + day
    if not np.isfinite(days).all():
        raise ValueError("a date is missing")
    if times.dtype.kind == "M":
        hours = times.to_numpy().astype("datetime64[m]").astype(float) / 60
    else:
        hours = cftime.date2num(times.to_numpy(), "minutes since 1970-01-01") / 60
    return days.astype(int), hours, _CALENDARS.get(times.dt.calendar, "standard")


def stated_height(array: xr.DataArray) -> str:
    """The height that a coordinate gives, as a description would."""
    named = (c for name, c in array.coords.items() if str(name).startswith("height"))
    return next((f"at {c.item():g} m" for c in named if c.size == 1), "")


def _read(
    opener: Opener,
    lazy: xr.Variable,
    axes: tuple[str | None, str, str],
    member: dict[str, int],
    records: Indices,
    rows: slice,
    columns: slice,
) -> Array:
    time, y, x = axes
    with opener():
        array = lazy.isel({y: rows, x: columns, **member})
        if time in array.dims:
            consecutive = (np.diff(records) == 1).all()
            chosen = slice(records[0], records[-1] + 1) if consecutive else records
            array = array.isel({time: chosen})
        order = [dim for dim in axes if dim in array.dims]
        with np.errstate(over="ignore"):  # a mark for no data that the file does not declare
            values: Array = array.load().transpose(..., *order).to_numpy().astype(np.float32)
    parts = values.reshape(-1, len(records), *values.shape[-2:])
    return parts[0] if len(parts) == 1 else mean_known(parts, axis=0).astype(np.float32)
