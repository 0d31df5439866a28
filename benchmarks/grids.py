"""The equations beside pyet and refet, and the time and memory of maps from climate grids.

    python benchmarks/grids.py maps
    uv run --no-project --with pyet --with refet python benchmarks/grids.py equations

pyet needs an environment of its own, as it holds pandas below 3. All grids are made up.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xarray as xr
from timing import ETMAP, ROOT, STATIONS, hardware, timed

sys.path.insert(0, str(ROOT))
from etmap.physics import air, radiation, reference

WEST, SOUTH, SIDE = -109.0, 35.0, 6.0  # the southern Rockies, in degrees
BOX = f"--region={WEST},{SOUTH},{WEST + SIDE},{SOUTH + SIDE}"


def daily_weather(days: pd.DatetimeIndex, side: int, dtype: type) -> xr.Dataset:
    """Every input, on a square of cells."""
    chance = np.random.default_rng(days[0].year)
    shape, centres = (len(days), side, side), (np.arange(side) + 0.5) * SIDE / side
    day = days.day_of_year.to_numpy()[:, None, None]
    ra = radiation.extraterrestrial_radiation(lat=SOUTH + centres[:, None], day=day)
    tmin = 5 - 10 * np.cos(2 * np.pi * (day - 15) / 365) + chance.uniform(-4, 4, shape)
    fields = {
        "tmax": (tmin + chance.uniform(6, 18, shape), "degC"),
        "tmin": (tmin, "degC"),
        "ea": (air.saturation_pressure(tmin) * chance.uniform(0.5, 1, shape), "kPa"),
        "u2": (chance.uniform(0.5, 5, shape), "m/s"),
        "rs": (ra * chance.uniform(0.25, 0.75, shape), "MJ/m2/day"),
    }
    return xr.Dataset(
        {
            name: (("time", "lat", "lon"), values.astype(dtype), {"units": unit})
            for name, (values, unit) in fields.items()
        },
        {"time": days, "lat": SOUTH + centres, "lon": WEST + centres},
    )


def quickest(job: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """The least processor time of five runs, and the result."""
    seconds = []
    for _ in range(5):
        start = time.process_time()
        result = job()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def race(dtype: type) -> None:
    import pyet
    import refet

    weather = daily_weather(pd.date_range("2001-01-01", "2001-12-31"), 100, dtype)
    plane = xr.zeros_like(weather["tmax"].isel(time=0, drop=True))
    elevation = plane + np.random.default_rng(0).uniform(0, 2500, plane.shape).astype(dtype)
    radians = plane + np.radians(weather["lat"])
    arrays = {name: weather[name].to_numpy() for name in weather}
    lat, heights = weather["lat"].to_numpy()[:, None], elevation.to_numpy()
    day = weather["time"].dt.dayofyear.to_numpy()[:, None, None]

    def by_etmap() -> np.ndarray:
        ra = radiation.extraterrestrial_radiation(lat=lat, day=day)
        return reference.penman_monteith(**arrays, ra=ra, elevation=heights)

    def by_pyet() -> np.ndarray:
        given = {name: weather[name] for name in ("tmax", "tmin", "ea", "rs")}
        tmean = (weather["tmax"] + weather["tmin"]) / 2
        return pyet.pm_fao56(tmean, weather["u2"], **given, elevation=elevation, lat=radians).values

    def by_refet() -> np.ndarray:
        given = {name: arrays[name] for name in ("tmax", "tmin", "ea", "rs")}
        return refet.Daily(**given, uz=arrays["u2"], zw=2, elev=heights, lat=lat, doy=day).eto()

    ours, et0 = quickest(by_etmap)
    print(f"{et0.size:,} cell-days of {dtype.__name__}: etmap {ours:.3f} s")
    for name, job in {"pyet": by_pyet, "refet": by_refet}.items():
        seconds, theirs = quickest(job)
        gap = np.abs(et0 - np.maximum(theirs, 0)).max()
        print(f"  {name}: {seconds:.3f} s, {seconds / ours:.1f} times; within {gap:.4f} mm/day")


def write_normals(folder: Path, side: int) -> None:
    """Tmax and Tmin as the world climate has them, with a fine pattern added."""
    import rasterio

    from etmap.climate.world import world_climate
    from etmap.spatial.elevation import open_dem

    centres = (np.arange(side) + 0.5) * SIDE / side
    lon, lat = (part.ravel() for part in np.meshgrid(WEST + centres, SOUTH + SIDE - centres))
    world = world_climate(lon=lon, lat=lat, elevation=open_dem(None).sample(lon=lon, lat=lat))
    pattern = np.sin(lon * 9) * np.cos(lat * 7)
    transform = rasterio.Affine(SIDE / side, 0, WEST, 0, -SIDE / side, SOUTH + SIDE)
    for name, values in {"tmax": world.tmax + pattern / 2, "tmin": world.tmin - pattern}.items():
        profile = {"count": 12, "dtype": "float32", "crs": "EPSG:4326", "transform": transform}
        with rasterio.open(folder / f"{name}.tif", "w", width=side, height=side, **profile) as file:
            file.write(values.reshape(12, side, side))


def write_years(folder: Path, years: int) -> None:
    for year in range(1991, 1991 + years):
        days = pd.date_range(f"{year}-01-01", f"{year}-12-31")
        daily_weather(days, 60, np.float32).to_netcdf(folder / f"{year}.nc")


def against_stations(normals: Path) -> None:
    """Compare some of a million cells with stations that have the same temperatures."""
    import rasterio

    import etmap

    cells = etmap.make_maps(normals, (WEST, SOUTH, WEST + SIDE, SOUTH + SIDE)).to_xarray()["et0"]
    rows, columns = np.divmod(np.random.default_rng(0).choice(1000**2, 4000, replace=False), 1000)
    table = {
        "station": np.arange(len(rows)),
        "lon": WEST + (columns + 0.5) * SIDE / 1000,
        "lat": SOUTH + SIDE - (rows + 0.5) * SIDE / 1000,
    }
    table = {name: np.repeat(values, 12) for name, values in table.items()}
    table["month"] = np.tile(np.arange(1, 13), len(rows))
    for name in ("tmax", "tmin"):
        with rasterio.open(normals / f"{name}.tif") as file:
            table[name] = file.read()[:, rows, columns].T.ravel()
    stations = etmap.estimate_et0(pd.DataFrame(table), no_screening=True)
    stations = stations.astype({"station": int}).sort_values(["station", "month"])["et0"]
    gaps = 100 * np.abs(cells.to_numpy()[:, rows, columns].T.ravel() / stations.to_numpy() - 1)
    print(f"Cells differ from stations by {gaps.mean():.2f} %, and at most by {gaps.max():.2f} %.")


def maps() -> None:
    with TemporaryDirectory() as scratch:

        def written(name: str, write: Callable[[Path, int], None], size: int) -> Path:
            # In another process, since a child's peak memory starts from its parent's.
            (folder := Path(scratch, name)).mkdir()
            with get_context("spawn").Pool(1) as pool:
                pool.apply(write, (folder, size))
            return folder

        thirty = written("thirty", write_years, 30)
        stations = [STATIONS, "--resolution", SIDE / 1000]
        normals = written("normals", write_normals, 1000)
        jobs = {
            "a million cells from stations": stations,
            "a million cells from Tmax and Tmin": [normals],
            "from stations, rasters only": [*stations, "--rasters-only"],
            "from Tmax and Tmin, rasters only": [normals, "--rasters-only"],
            "3 years of days, 3,600 cells": [thirty, "--period", "1991-1993"],
            "30 years of days, 3,600 cells": [thirty],
            "the same by the model": [thirty, "--method", "boosted"],
        }
        for name, job in jobs.items():
            before = sum(os.times()[2:4])
            timing = timed(*ETMAP, "map", *job, BOX, "-o", Path(scratch, "out"), "--overwrite")
            seconds = sum(os.times()[2:4]) - before  # of the processor, on all cores
            print(f"| {name} | {seconds:.1f} s | {timing.megabytes:.0f} MB |", flush=True)
        against_stations(normals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["equations", "maps"])
    print(hardware())
    if parser.parse_args().part == "maps":
        maps()
    else:
        race(np.float64)
        race(np.float32)


if __name__ == "__main__":
    main()
