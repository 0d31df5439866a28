"""Rasters as cubes. Their variable and dates are in the names of their files or bands."""

import re
import warnings
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import rasterio
from pyproj import CRS
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from etmap.arrays import Array, Indices
from etmap.climate.grids.cube import Chooser, Cube
from etmap.climate.grids.lattice import GridLattice
from etmap.climate.grids.publishers import date_in, identify, period_in, variable_in, variable_named
from etmap.climate.grids.sources import GridFile
from etmap.errors import InputError
from etmap.spatial.grid import WGS84
from etmap.weather import dates

_crs_of = lru_cache(maxsize=8)(CRS.from_wkt)


def raster_cubes(file: GridFile, choose: Chooser) -> list[Cube]:
    """A cube for each variable among a raster's bands; none if it names no variable."""
    stem = file.stem
    try:
        with _open(file.readable) as raster:
            labels = [label or "" for label in raster.descriptions]
            variables = [_variable(file, label, choose) for label in labels]
            if not any(variables):
                return []
            lattice, tags = _lattice(raster, file), raster.tags()
            units = [
                unit or (tags | raster.tags(band)).get("units", "")
                for band, unit in enumerate(raster.units, 1)
            ]
    except RasterioError as error:
        raise InputError(f"{file.name}: cannot be read as a raster ({error}).") from error
    cubes = []
    for variable in filter(None, dict.fromkeys(variables)):
        bands = np.flatnonzero([other == variable for other in variables])
        timeless = variable == "elevation"
        cubes.append(
            Cube(
                file=file.name,
                label=file.label,
                name=stem,
                variable=variable,
                unit=units[bands[0]],
                about=f"{labels[bands[0]]} {stem}".lower(),
                lattice=lattice,
                dates=np.zeros(1, int) if timeless else _dates(file, [labels[b] for b in bands]),
                reader=partial(_read, file, bands + 1),
            )
        )
    # The other bands are listed without their dates, so that a finding can name them.
    others = (label for label, variable in zip(labels, variables, strict=True) if not variable)
    names = dict.fromkeys(re.sub(r"^[\d_-]+|[\d_-]+$", "", label) for label in others)
    return cubes + [replace(cubes[0], name=name, variable=None) for name in names if name]


def _open(path: str) -> rasterio.DatasetReader:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(path)


def _variable(file: GridFile, label: str, choose: Chooser) -> str | None:
    if chosen := choose(label, file.base_name):
        return chosen
    named = variable_in(label) or variable_in(file.stem)
    named = named or variable_named(file.folder)
    if named is None:
        return None
    return identify(named, descriptions=[label], file_name=file.stem)


def _lattice(raster: rasterio.DatasetReader, file: GridFile) -> GridLattice:
    width, skew, left, tilt, height, top = raster.transform[:6]
    x = left + (np.arange(raster.width) + 0.5) * width
    y = top + (np.arange(raster.height) + 0.5) * height
    in_degrees = np.abs(x).max() <= 360 and np.abs(y).max() <= 90
    if raster.transform.is_identity or skew or tilt or not (raster.crs or in_degrees):
        raise InputError(
            f"{file.label}: has no CRS, or is not north up. Mend it in QGIS (Raster > Projections)."
        )
    return GridLattice.of(_crs_of(raster.crs.to_wkt()) if raster.crs else WGS84, x=x, y=y)


def _dates(file: GridFile, labels: list[str]) -> dates.Dates:
    """Each band's date: its own if it has one, else counted on from that in the file's name."""
    count, stem = len(labels), file.stem
    of_bands = np.array([date_in(label) or 0 for label in labels])
    named, period = date_in(stem) or 0, period_in(stem)
    year = named // 10_000
    if count == 1 and dates.month_of(np.array(named)):
        return np.array([named])
    if dates.month_of(of_bands).all() and len(set(of_bands)) == count:
        return of_bands if dates.year_of(of_bands).all() else of_bands + year * 10_000
    if count == 12:
        return year * 10_000 + dates.NORMALS
    if period and count == 12 * (period[1] - period[0] + 1):
        return (np.arange(period[0], period[1] + 1)[:, None] * 10_000 + dates.NORMALS).ravel()
    if year and named == year * 10_000 and count in (365, 366):
        months = named + dates.NORMALS
        days = np.arange(1, 32)
        real = (months[:, None] + days)[days <= dates.month_lengths(months)[:, None]]
        if len(real) == count:
            return np.asarray(real)
    return np.zeros(count, int)


def _read(file: GridFile, bands: Indices, records: Indices, rows: slice, columns: slice) -> Array:
    chosen = bands[records]
    with rasterio.open(file.readable) as raster:
        stored = raster.read(chosen.tolist(), window=Window.from_slices(rows, columns), masked=True)
        scales, offsets = (
            np.array(each, np.float32)[chosen - 1, None, None]
            for each in (raster.scales, raster.offsets)
        )
    with np.errstate(over="ignore"):  # a float64 raster's mark for no data
        values: Array = stored.astype(np.float32).filled(np.nan)
    return np.asarray(values * scales + offsets)
