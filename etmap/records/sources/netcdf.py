"""NetCDF series of points or basins as a table of stations.

They are `time` alone or `station × time`, as Caravan and xclim write them, or one of CF's ragged
arrays. Names, units and calendars mean what they mean in grids.
"""

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from etmap.climate.grids.choices import Choices
from etmap.climate.grids.classic import is_cut_short
from etmap.climate.grids.netcdf import DESCRIPTIONS, stated_height, times_of
from etmap.climate.grids.publishers import identify, variable_named
from etmap.climate.grids.read import AT_STANDARD_HEIGHT, STANDARD_WIND_HEIGHT, STATED_HEIGHT
from etmap.errors import Finding, InputError, Question
from etmap.messages import option
from etmap.methods import METHODS, potential_method
from etmap.records.sources.reanalysis import copernicus
from etmap.settings.reading import ReadOptions
from etmap.spatial.elevation import open_dem
from etmap.tables import limits
from etmap.tables.cells import Cells, Clock, cell_text
from etmap.tables.files import InputFile, NoRecordsError
from etmap.tables.formats.series import as_dataset, opened, time_name
from etmap.tables.headers import Lexicon
from etmap.tables.names import header_key
from etmap.tables.spelling import find_unit, squashed
from etmap.variables import GRID_VARIABLES, STATION_COLUMNS
from etmap.weather import dates
from etmap.weather.humidity import routes_among, vapour_pressure

_STATISTIC = re.compile(r"_(mean|sum)$")  # which Caravan adds to ERA5's names
_POSITIONS = {"lat": "latitude degrees_north", "lon": "longitude degrees_east"}
_COMPONENTS = ("wind_east", "wind_north")
_COMPONENTS_AT_10_M = ("uas", "10u")
_ERA5_AMOUNTS = ("tp", "ssrd")
_HIGHEST_FRACTION = 1.5  # of relative humidity; no air stays below this in per cent


@dataclass(frozen=True, eq=False)
class _Series:
    """One array, with a value for each row of the table."""

    name: str
    variable: str
    unit: str
    about: str  # its descriptions, in lower case
    values: Any

    @property
    def header(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def in_etmap_unit(self) -> Any:
        unit = find_unit(self.unit, GRID_VARIABLES[self.variable].units)
        return (self.values + unit.offset) * unit.scale if unit else self.values


def series_file_cells(file: InputFile, lexicon: Lexicon) -> Cells:
    """The table in a NetCDF file of series."""
    if not file.is_packed and is_cut_short(file.path):
        raise InputError(f"{file.label}: is cut short, as by an unfinished download.")
    try:
        with opened(file.read_bytes() if file.is_packed else file.path) as netcdf:
            store = xr.backends.NetCDF4DataStore(netcdf)  # type: ignore[no-untyped-call]
            dataset = xr.open_dataset(store, decode_cf=False)
            return series_cells(dataset, lexicon, file.label, file.stem)
    except (OSError, RuntimeError) as error:
        raise InputError(f"{file.label}: is damaged or cut short. Copy it again.") from error


def series_cells(source: Any, lexicon: Lexicon, name: str, stem: str) -> Cells:
    """The table in a Dataset of series. Its rows are the values of `records_of`, from 1."""
    dataset = _decoded(source)
    records = records_of(dataset)
    limits.check_rows(name, records.size)
    options = ReadOptions.model_construct(**dict(lexicon.options))
    site = _site(dataset, records, name)
    when, is_dated, findings = _when(dataset, records, name, stem)
    series, unused = _weather(dataset, records, lexicon, options)
    if not series.keys() - {"elevation"}:
        raise NoRecordsError(
            f"{name}: holds no weather that etmap knows (found: {', '.join(unused[:8])}). Name "
            f"its arrays with {option('column', {'tmax': 'NAME'})}."
        )
    is_hourly = "valid_time" in when
    findings += _add_wind_speed(series, name, is_hourly=is_hourly, is_monthly="month" in when)
    findings += _add_vapour_pressure(series, site, options, name)
    read = [each for each in series.values() if each.variable in STATION_COLUMNS]
    read = [_in_table_unit(each, options, name, when) for each in read]

    columns = site | when | {each.header: each.values for each in read}
    meanings = {each.header: each.variable for each in read} | {"valid_time": "date"}
    body = pd.DataFrame(dict(enumerate(columns.values())), pd.RangeIndex(1, records.size + 1))
    has_values = np.any([~np.isnan(x.values) for x in read if x.variable != "elevation"], axis=0)
    height = _wind_height(series.get("wind"))
    cells = Cells(
        name,
        stem,
        list(columns),
        body[is_dated & has_values],
        row_word="record",
        findings=tuple(findings),
        unused=tuple(unused),
        layout="NetCDF series",
        meanings={header_key(header): meant for header, meant in meanings.items()},
        wind_height=height,
        clock=Clock(in_utc=is_hourly),
    )
    if is_hourly and any(each.name in _ERA5_AMOUNTS for each in read):
        return copernicus(cells)
    return cells


def records_of(source: Any) -> xr.DataArray:
    """An array with the dimensions and coordinates of the series: a value for each record."""
    dataset = _decoded(source)
    time = dataset[time_name(dataset)]
    arrays = [x for name, x in dataset.data_vars.items() if _is_series(dataset, str(name), time)]
    return max(arrays, key=lambda array: (array.size, array.ndim), default=time)


def _decoded(source: Any) -> xr.Dataset:
    """Unpacked, and with each record of a ragged array given its station's name and position."""
    with warnings.catch_warnings(action="ignore", category=xr.SerializationWarning):
        dataset = xr.decode_cf(as_dataset(source), decode_times=False, decode_timedelta=False)
    time = str(time_name(dataset))
    if not dataset[time].ndim:
        return dataset.set_coords(time).expand_dims(time)
    for name, array in dataset.variables.items():
        if array.attrs.get("sample_dimension") in dataset.dims:
            stations, records = array.dims[0], array.attrs["sample_dimension"]
            owners = np.repeat(np.arange(array.size), array.to_numpy().astype(int))
        elif array.attrs.get("instance_dimension") in dataset.dims:
            stations, records = array.attrs["instance_dimension"], array.dims[0]
            owners = array.to_numpy().astype(int)
        else:
            continue
        return dataset.drop_vars([name]).isel({stations: xr.Variable(records, owners)})
    return dataset


def _is_series(dataset: xr.Dataset, name: str, time: xr.DataArray) -> bool:
    array = dataset.variables[name]
    is_bounds = name == (time.encoding | time.attrs).get("bounds") or name.endswith("bnds")
    return array.dtype.kind in "fiu" and set(time.dims) <= set(array.dims) and not is_bounds


def _by_row(array: Any, records: xr.DataArray) -> Any:
    """A Variable's value for each record."""
    lone = {dim: 0 for dim, size in array.sizes.items() if size == 1}
    return array.isel(lone).set_dims(dict(records.sizes)).to_numpy().ravel()


def _fits(array: xr.Variable, records: xr.DataArray) -> bool:
    return all(size == 1 or dim in records.dims for dim, size in array.sizes.items())


def _site(dataset: xr.Dataset, records: xr.DataArray, label: str) -> dict[str, Any]:
    """Each row's `station`, `lat` and `lon`, as far as the file has them."""
    time = str(time_name(dataset))
    arrays = {str(n): x for n, x in dataset.variables.items() if n != time and _fits(x, records)}
    site: dict[str, xr.Variable] = {}
    for axis, spellings in _POSITIONS.items():
        for name, array in arrays.items():
            said = [*name.lower().split("_"), *map(array.attrs.get, ("standard_name", "units"))]
            if "rlat" not in said and "rlon" not in said and {axis, *spellings.split()} & {*said}:
                site.setdefault(axis, array)
    across = [dim for dim in records.dims if records.sizes[dim] > 1]
    across = [dim for dim in across if dim not in dataset[time].dims[-1:]]
    if across and "lat" in site and across[0] not in site["lat"].dims:
        raise InputError(
            f"{label}: has {records.sizes[across[0]]} values of {across[0]} at one place. Give "
            "one member, level or scenario at a time."
        )
    columns = {axis: _by_row(array, records).astype(float).round(5) for axis, array in site.items()}
    ids = [x for x in arrays.values() if x.attrs.get("cf_role") == "timeseries_id"]
    ids += [arrays[str(dim)] for dim in across if dim in arrays]
    ids += [
        array
        for array in arrays.values()
        if array.dtype.kind in "OSU" and [d for d, n in array.sizes.items() if n > 1] == across
    ]
    if ids:
        codes, names = pd.factorize(_by_row(ids[0], records), use_na_sentinel=False)
        columns["station"] = np.array(list(map(cell_text, names)), dtype=object)[codes]
    elif len(site) == 2:  # so that the files of a place's variables complete each other
        codes, places = pd.MultiIndex.from_arrays([columns["lat"], columns["lon"]]).factorize()
        columns["station"] = np.array([f"{y:g}, {x:g}" for y, x in places], dtype=object)[codes]
    elif across:
        columns["station"] = _by_row(dataset[across[0]].variable, records) + 1
    return columns


def _when(
    dataset: xr.Dataset, records: xr.DataArray, label: str, stem: str
) -> tuple[dict[str, Any], Any, list[Finding]]:
    """The columns of time, and which rows have a time that the real calendar has too."""
    name = str(time_name(dataset))
    time = dataset.variables[name]
    codes = np.arange(time.size)
    if time.dims != (name,):  # each station has times of its own
        codes, distinct = pd.factorize(time.to_numpy().ravel(), sort=True)
        dataset = xr.Dataset(coords={name: (name, distinct, time.attrs)})
    rows = _by_row(xr.Variable(time.dims, codes.reshape(time.shape)), records)
    stamps, hours, calendar = times_of(dataset, name, stem, label)
    year, month = dates.year_of(stamps), dates.month_of(stamps)
    if not year.any():
        return {"month": month[rows]}, rows >= 0, []
    months_apart = np.diff(np.sort(year * 12 + month))
    is_monthly = len(stamps) > 2 and months_apart.min() == 1
    if is_monthly or not dates.day_of(stamps).any():
        return {"year": year[rows], "month": month[rows]}, rows >= 0, []
    days = pd.to_datetime(stamps.astype(str), format="%Y%m%d", errors="coerce")
    findings = []
    if calendar == "360_day":
        message = (
            f"{label}: its months all have 30 days. Days that the real calendar lacks are left "
            "out, and there is no value for the 31st of a month."
        )
        findings.append(Finding("grid-calendar", message))
    is_dated = (rows >= 0) & days.notna()[rows]
    if hours is None or len(np.unique(stamps)) == len(stamps):
        return {"date": days.to_numpy()[rows]}, is_dated, findings
    times = days + pd.to_timedelta(np.round(hours % 24 * 60), unit="min")
    return {"valid_time": times.to_numpy()[rows]}, is_dated, findings


def _weather(
    dataset: xr.Dataset, records: xr.DataArray, lexicon: Lexicon, options: ReadOptions
) -> tuple[dict[str, _Series], list[str]]:
    """The array of each variable that is known, and the names of the other arrays."""
    choose, time = Choices(options, with_stations=True), dataset[time_name(dataset)]
    found: dict[str, _Series] = {}
    unused = []
    for name in sorted(map(str, dataset.variables), key=lambda name: choose(name, "") is None):
        array = dataset[name]
        if name == time.name or array.dtype.kind not in "fiu" or not _fits(array.variable, records):
            continue
        descriptions = [str(array.attrs.get(key, "")) for key in DESCRIPTIONS]
        variable = choose(name, "")
        if variable in (None, "none"):  # the table's reader leaves out what the user has ruled out
            variable = _variable_of(name, descriptions, lexicon)
        if variable != "elevation" and not _is_series(dataset, name, time):
            continue
        if variable in found and variable in ("tmax", "tmin") and not options.column:
            raise Question(
                f"{found[variable].name} and {name} both hold {variable}.",
                f"Choose one, as in {option('column', {variable: name})}.",
            )
        if variable is None or variable in found:
            unused.append(name)
            continue
        unit = re.sub(r"\*\*|\^", "", str(array.attrs.get("units", array.attrs.get("unit", ""))))
        about = " ".join([name, *descriptions]).lower()
        if variable == "wind" and len(dataset.data_vars) == 1:
            about += f" {stated_height(array)}"
        values = _by_row(array.variable, records).astype(float)
        found[variable] = _Series(name, variable, unit.strip(), about, values)
    return found, unused


def _variable_of(name: str, descriptions: list[str], lexicon: Lexicon) -> str | None:
    """By the names of grids, or else by those of tables for what grids do not hold."""
    if any(
        method.meaning in descriptions for method in filter(None, map(potential_method, METHODS))
    ):
        return None  # etmap's own result by a potential formula, which is no ET0
    name = name if variable_named(name) else _STATISTIC.sub("", name)
    if variable := identify(name, descriptions=descriptions, file_name=""):
        return variable
    if squashed(name) == "totalprecipitation":
        return "rain"
    column = lexicon.match(name)
    if column and column.variable.name in ("et0", "sunshine"):
        return column.variable.name if column.rank < 0 or name == column.variable.name else None
    return None


def _in_table_unit(
    series: _Series, options: ReadOptions, label: str, when: dict[str, Any]
) -> _Series:
    """With a unit that tables have, or with none if the user gives this array's."""
    variable = STATION_COLUMNS[series.variable]
    if squashed(series.name) in map(squashed, options.unit):
        return replace(series, unit="")
    if not series.unit:
        is_fraction = variable.unit == "%" and not (series.values > _HIGHEST_FRACTION).any()
        return replace(series, unit="fraction") if is_fraction else series
    unit = find_unit(series.unit, GRID_VARIABLES.get(variable.name, variable).units)
    if unit is None:
        return series  # the table's reader asks
    if unit.is_amount and series.name in _ERA5_AMOUNTS and "valid_time" not in when:
        if "date" in when and "sum" not in series.about:
            raise Question(
                f"{label}: ERA5's daily {series.name} may be the sum of its hours, or their mean.",
                f"For sums, add {option('unit', {series.name: unit.name})}.",
            )
        return replace(series, unit=unit.name)  # its months hold a day's amount
    if find_unit(series.unit, variable.units):
        return series
    if unit.is_amount:
        return replace(series, unit="mm")
    per_month = f"{variable.unit.removesuffix('/day')}/month"
    values = series.in_etmap_unit()
    if variable.name == "rain":
        values = np.where((values < 0) & (values > -0.1), 0, values)  # packing leaves a trace
    return replace(series, unit=per_month if unit.per == "month" else variable.unit, values=values)


def _add_wind_speed(
    series: dict[str, _Series], label: str, *, is_hourly: bool, is_monthly: bool
) -> list[Finding]:
    """From its components, as for a table, if no array holds it."""
    if "wind" in series or not all(name in series for name in _COMPONENTS):
        return []
    east, north = (series[name] for name in _COMPONENTS)
    names = f"{east.name} and {north.name}"
    if is_monthly:
        message = f"{label}: {names} are not used, as opposite winds cancel in a month's means."
        return [Finding("wind-components", message)]
    speed = np.hypot(east.values, north.values)
    unit = east.unit or "m/s"
    about = "10 m" if east.name in _COMPONENTS_AT_10_M else east.about
    series["wind"] = _Series("wind speed", "wind", unit, about, speed)
    message = (
        f"{label}: the wind is from the daily means {names}. That understates its speed on days "
        f"when it turns, and so ET0 too. To estimate it, add {option('column', {'wind': 'none'})}."
    )
    return [] if is_hourly else [Finding("wind-components", message, subject=label)]


def _wind_height(wind: _Series | None) -> float | None:
    """If nothing tells, the table's reader asks."""
    if wind is None:
        return None
    for text in (wind.name.lower(), wind.about):
        if stated := STATED_HEIGHT.search(text) or re.search(r"\b(?:u|si)(2|10)(?!\d)", text):
            return float(stated[1])
    return STANDARD_WIND_HEIGHT if AT_STANDARD_HEIGHT.search(wind.about) else None


def _add_vapour_pressure(
    series: dict[str, _Series], site: dict[str, Any], options: ReadOptions, label: str
) -> list[Finding]:
    """From specific humidity or the deficit, which tables lack, if that is the best route."""
    routes = routes_among(series)
    if not routes or routes[0][0] in STATION_COLUMNS:
        return []
    humidity = series[routes[0][0]]
    values = {name: x.in_etmap_unit() for name, x in series.items() if name in GRID_VARIABLES}
    if options.elevation is not None:
        values["elevation"] = options.elevation
    lat, lon = (site.get(axis, getattr(options, axis)) for axis in ("lat", "lon"))
    if "elevation" not in values and lat is not None and lon is not None:
        values["elevation"] = open_dem(None).sample(lon=np.atleast_1d(lon), lat=np.atleast_1d(lat))
    needs = ["tmax", "tmin"] if humidity.variable == "vpd" else ["elevation"]
    has_unit = find_unit(humidity.unit, GRID_VARIABLES[humidity.variable].units)
    if not (has_unit and all(name in values for name in needs)):
        message = (
            f"{label}: {humidity.name} is not used. It needs a known unit, and "
            f"{' and '.join(needs)} in the same file."
        )
        return [Finding("humidity-unused", message, subject=label)]
    ea = vapour_pressure(values.__getitem__, routes[0])
    series["ea"] = _Series(f"ea from {humidity.name}", "ea", "kPa", "", ea)
    return []
