"""`estimate_et0` of an xarray Dataset, as a Dataset on the same coordinates."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from etmap.arrays import Array
from etmap.climate.grids.climate import ClimateGrids
from etmap.climate.grids.lattice import Block
from etmap.climate.grids.netcdf import axes_of
from etmap.climate.grids.read import open_grids
from etmap.errors import Finding, InputError, SettingsError, announce, most_serious_first
from etmap.export.netcdf import cf_attributes
from etmap.maps.grids.cells import GridCells
from etmap.maps.grids.et0 import GridEt0
from etmap.maps.grids.inputs import for_method
from etmap.maps.grids.source import GridMeasure
from etmap.maps.grids.tiles import TileCache, Tiles
from etmap.maps.grids.times import GridTimes, Steps
from etmap.maps.timeline import NORMALS, TimeSpan
from etmap.messages import option, unused_option
from etmap.methods import METHODS, potential_method
from etmap.quantities import ET0, RAIN
from etmap.records.sources.netcdf import records_of
from etmap.records.stationset import StationSet
from etmap.settings.estimating import Et0Settings
from etmap.spatial.elevation import open_dem
from etmap.tables.formats.series import as_dataset, time_name
from etmap.weather import dates
from etmap.workflow.labelled.frames import table_rows

_UNITS = "mm day-1"
_STEPS_AT_ONCE = 32
_FOR_STATIONS_ONLY = ("sites", "lat", "lon", "elevation", "step", "strict", "blank_rain")
_INTERVAL = {"et0_low": "low", "et0_high": "high"}


def et0_on_series(source: Any, records: StationSet, table: pd.DataFrame) -> xr.Dataset:
    """The stations' table in the shape of their Dataset. Hours become days."""
    like = records_of(source)
    rows = table_rows(records, table, like.size).reshape(like.shape)
    if not records.is_row_by_row:
        time = time_name(as_dataset(source))
        if time not in like.dims:
            raise InputError(
                "Hours in a ragged array have no coordinates for their days. Save the Dataset as "
                "NetCDF and give the file, whose result is a table."
            )
        days, day_of_row = np.unique(table["date"], return_inverse=True)
        places, rows = list(np.nonzero(rows >= 0)), rows[rows >= 0]
        places[like.dims.index(time)] = day_of_row[rows]
        like = _on_days(like, str(time), days)
        by_day = np.full(like.shape, -1)
        by_day[tuple(places)] = rows
        rows = by_day
    values = {name: np.append(table[name], np.nan)[rows] for name in ("et0", *_INTERVAL)}
    result = _dataset(values, like, table["method"].unique(), table.attrs["findings"])
    return result.squeeze([dim for dim in like.dims if dim not in source.dims])  # a lone time


def et0_on_grid(source: Any, settings: Et0Settings) -> xr.Dataset:
    """ET0 for each cell and time of some grids, as a map on their own cells has it."""
    if settings.output:
        raise SettingsError(
            f"{option('output')} writes a table, and these are grids. Save the result with its "
            "method to_netcdf, or use make_maps."
        )
    grids, findings = for_method(open_grids([source], settings), settings, guide=False)
    for name in settings.changed(_FOR_STATIONS_ONLY):
        findings.append(unused_option(name, "the Dataset holds grids, and no stations"))
    et0, lattice, series = _source(grids, settings), grids.lattice, grids.series["tmax"]
    block = Block(range(len(lattice.y)), range(len(lattice.x)))
    places = et0.cells.places(block)

    like = as_dataset(source)[series.cubes[0].name]
    x, y, time = axes_of(like, "the Dataset")
    like = like.isel({dim: 0 for dim in like.dims if dim not in (time, y, x)}, drop=True)
    records = series.records[np.searchsorted(series.dates, grids.dates), 0]
    if series.readings_a_day > 1:
        days = np.maximum(grids.dates, dates.coarsened(grids.dates, "monthly") + 1)
        like = _on_days(like, str(time), pd.to_datetime(days.astype(str), format="%Y%m%d"))
        records = np.arange(len(days))
    order = [dim for dim in (time, y, x) if dim in like.dims]
    shape = (like.sizes.get(str(time), 1), like.sizes[y], like.sizes[x])
    mean, half_width = np.full((2, *shape), np.nan, np.float32)
    for first in range(0, len(records), _STEPS_AT_ONCE):
        some = slice(first, first + _STEPS_AT_ONCE)
        steps = Steps(tuple(grids.dates[some].tolist()), grids.step)
        cells = np.ix_(records[some], lattice.file_rows, lattice.file_columns)
        solved = [(s.et0, s.half_widths(grids.step)) for s in et0.solved_in_batches(places, steps)]
        for whole, parts in zip((mean, half_width), zip(*solved, strict=True), strict=True):
            whole[cells] = np.hstack(parts).reshape(-1, *block.shape)
    has_values = ~np.isnan(mean).all(axis=0)[np.ix_(lattice.file_rows, lattice.file_columns)]
    gaps = et0.findings_as_background(places[has_values.ravel()], _first_span(grids), "the cells")
    findings = [*grids.findings, *findings, *gaps]
    announce(findings)
    low, high = np.maximum(mean - half_width, 0), mean + half_width
    values = {"et0": mean, "et0_low": low, "et0_high": high}
    ordered = like.transpose(*order)
    values = {name: array.reshape(ordered.shape) for name, array in values.items()}
    return _dataset(values, ordered, [et0.method.name], findings).transpose(*like.dims)


def _source(grids: ClimateGrids, settings: Et0Settings) -> GridEt0:
    """It has no timeline of its own, as it is asked for the grids' dates, however many."""
    cache = TileCache(grids.step)

    def tiles(name: str) -> Tiles:
        lattice, has_record = grids.series[name].lattice, partial(grids.has_record, name)
        return Tiles(lattice, lattice.bounds, cache, has_record, own_cells=True)

    rain = None
    if series := grids.series.get(RAIN.name):
        times = GridTimes.of(RAIN.name, series.dates, series.step, series.calendar, None)
        rain = GridMeasure(RAIN, grids, times, NORMALS, tiles(RAIN.name))
    times = GridTimes.of(ET0.name, grids.dates, grids.step, grids.calendar, None)
    cells = GridCells(grids, times, open_dem(None), tiles("tmax"))
    return GridEt0(cells, settings, NORMALS, rain, lambda area: area)


def _first_span(grids: ClimateGrids) -> TimeSpan:
    """The steps in which gaps are looked for, as they are for a map."""
    if grids.step != "daily":
        return TimeSpan.of_months(range(1, 13), int(dates.year_of(grids.dates)[0]) or None)
    days = pd.to_datetime(grids.dates[:_STEPS_AT_ONCE].astype(str), errors="coerce")
    return TimeSpan.of_days(list(days.dropna().date))


def _on_days(hourly: xr.DataArray, time: str, days: Any) -> xr.DataArray:
    daily = hourly.isel({time: 0}, drop=True).expand_dims({time: days})
    return daily.transpose(*hourly.dims)


def _dataset(
    values: Mapping[str, Array],
    like: xr.DataArray,
    methods: Collection[str],
    findings: Iterable[Finding],
) -> xr.Dataset:
    """Its attributes are all text, so that it can be saved as NetCDF."""
    titles = [METHODS[name].title if name in METHODS else name for name in methods]
    potential = next(filter(None, map(potential_method, methods)), None)
    rate = {"units": _UNITS, **cf_attributes(ET0, _UNITS)}
    about = {**rate, "long_name": (potential or ET0).meaning, "method": "; ".join(titles)}
    arrays = {"et0": (like.dims, values["et0"], about)}
    for name, end in _INTERVAL.items():
        meaning = f"{end} end of the 90 % interval of an estimate of et0"
        arrays[name] = (like.dims, values[name], {**rate, "long_name": meaning})
    said = "\n".join(finding.message for finding in most_serious_first(findings))
    return xr.Dataset(arrays, like.coords, {"Conventions": "CF-1.8", "findings": said})
