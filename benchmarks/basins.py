"""Daily series for 100 basins from a 0.1° grid: etmap beside xarray with pyet and area weights.

    python benchmarks/basins.py FOLDER --rival PYTHON [--years 30] [--side 80]

pyet pins an older pandas, so PYTHON is that of an environment of its own, with pyet, xarray,
netCDF4 and scipy. The rival is handed its weights and heights ready made, and screens nothing.
The weather is made up, with a file for each variable and year, and is kept in FOLDER.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

WEST, SOUTH, CELL = -102.0, 36.0, 0.1
UNITS = {
    "tmax": "degC",
    "tmin": "degC",
    "rh": "%",
    "u2": "m s-1",
    "rs": "MJ m-2 day-1",
    "rain": "mm/day",
}


def make_inputs(folder: Path, years: int, side: int) -> None:
    import shapely

    from etmap.physics.radiation import extraterrestrial_radiation
    from etmap.spatial.elevation import open_dem

    (folder / "grids").mkdir(parents=True)
    rng = np.random.default_rng(0)
    lon, lat = (edge + CELL * (np.arange(side) + 0.5) for edge in (WEST, SOUTH))
    for year in range(2021 - years, 2021):
        time = pd.date_range(f"{year}-01-01", f"{year}-12-31")
        day = time.day_of_year.to_numpy()[:, None, None]

        def noise(days: int = len(time)) -> np.ndarray:
            return 0.8 * rng.random((days, 1, 1)) + 0.2 * rng.random((days, side, side))

        tmax = 15 - 13 * np.cos(2 * np.pi * (day - 15) / 365) + 10 * noise()
        fields = {
            "tmax": tmax,
            "tmin": tmax - 9 - 8 * noise(),
            "rh": 40 + 40 * noise(),
            "u2": 1.5 + 3 * noise(),
            "rs": extraterrestrial_radiation(lat=lat[:, None], day=day) * (0.4 + 0.33 * noise()),
            "rain": np.maximum(50 * noise() - 35, 0),
        }
        for name, values in fields.items():
            about = {"units": UNITS[name], "long_name": "wind at 2 m" if name == "u2" else name}
            array = (("time", "lat", "lon"), values.astype("f4"), about)
            dataset = xr.Dataset({name: array}, {"time": time, "lat": lat, "lon": lon})
            dataset.to_netcdf(folder / "grids" / f"{name}_{year}.nc")

    box = shapely.box(WEST, SOUTH, WEST + CELL * side, SOUTH + CELL * side)
    seeds = shapely.multipoints([WEST, SOUTH] + CELL * side * rng.random((100, 2)))
    basins = shapely.intersection(shapely.voronoi_polygons(seeds, extend_to=box).geoms, box)
    features = [
        {"type": "Feature", "properties": {"name": f"B{n}"}, "geometry": basin.__geo_interface__}
        for n, basin in enumerate(basins)
    ]
    collection = {"type": "FeatureCollection", "features": features}
    (folder / "basins.geojson").write_text(json.dumps(collection))
    x, y = np.meshgrid(lon, lat)
    cells = shapely.box(x - CELL / 2, y - CELL / 2, x + CELL / 2, y + CELL / 2).ravel()
    areas = shapely.area(shapely.intersection(basins[:, None], cells)) * np.cos(
        np.radians(y.ravel())
    )
    heights = open_dem(None).sample(lon=x, lat=y, cell_km=111.3 * CELL)
    np.savez(folder / "ready.npz", weights=areas / areas.sum(axis=1)[:, None], heights=heights)


def with_pyet(folder: Path) -> None:
    """A year at a time, which keeps its memory down too."""
    import pyet
    from scipy.sparse import csr_array

    ready = np.load(folder / "ready.npz")
    weights, means = csr_array(ready["weights"]), []
    for first in sorted((folder / "grids").glob("tmax_*.nc")):
        files = (first.with_name(first.name.replace("tmax", name)) for name in UNITS)
        year = xr.merge([xr.load_dataset(file) for file in files])
        plane = year["tmax"].isel(time=0, drop=True)
        et0 = pyet.pm_fao56(
            (year["tmax"] + year["tmin"]) / 2,
            year["u2"],
            rs=year["rs"],
            tmax=year["tmax"],
            tmin=year["tmin"],
            rh=year["rh"],
            elevation=plane.copy(data=ready["heights"]),
            lat=np.radians(year["lat"]).broadcast_like(plane),
        )
        variables = {}
        for name, array in (("et0", et0), ("rain", year["rain"])):
            flat = array.transpose("time", "lat", "lon").to_numpy().reshape(len(year["time"]), -1)
            variables[name] = (("station", "time"), weights @ flat.T)
        means.append(xr.Dataset(variables, {"time": year["time"]}))
    xr.concat(means, "time").to_netcdf(folder / "pyet.nc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rival", help="a Python that has pyet; without it, this one is the rival")
    parser.add_argument("--years", type=int, default=30)
    parser.add_argument("--side", type=int, default=80, help="cells along each side")
    given = parser.parse_args()
    folder = given.folder
    if given.rival is None:
        return with_pyet(folder)
    from timing import ETMAP, hardware, timed

    if not folder.exists():
        make_inputs(folder, given.years, given.side)
    at = ["--at", folder / "basins.geojson", "--each-day", "--wind-height", 2, "--rh-mean", "fao56"]
    output = ["-o", folder / "etmap.nc", "--overwrite"]
    runs = {
        "etmap": timed(*ETMAP, "interpolate", folder / "grids", *at, *output),
        "xarray and pyet": timed(given.rival, __file__, folder),
    }
    print(hardware())
    for name, run in runs.items():
        print(f"{name}: {run.processor:.1f} s of CPU, {run.seconds:.1f} s, {run.megabytes:.0f} MB")
    ours, theirs = (xr.load_dataset(folder / name) for name in ("etmap.nc", "pyet.nc"))
    for name in ("et0", "rain"):
        apart = np.abs(ours[name].to_numpy() - theirs[name].to_numpy())
        print(f"{name}: {apart.mean():.4f} mm/day apart on average, and at most {apart.max():.4f}")
    return None


if __name__ == "__main__":
    sys.exit(main())
